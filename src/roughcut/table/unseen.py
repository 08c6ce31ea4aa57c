"""Categories in new rows that a model has never seen, and special codes of which it has learned nothing."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import listing
from roughcut._core.text import counted, exact
from roughcut.table.attribute import label_text
from roughcut.table.schema import FEWEST_ROWS, ColumnSchema, Schema
from roughcut.table.table import Table

# In fewer rows than this, a majority of new values can be chance.
_ROWS_TO_JUDGE = 20
_MOST_REMEMBERED = 1000
_COLUMNS_NAMED = 5


def watched_columns(schema: Schema) -> list[ColumnSchema]:
    """The used columns whose categories the model knows."""
    return [own for own in schema.used if own.kind == "category" and own.learned]


def can_be_unseen(schema: Schema) -> bool:
    return bool(watched_columns(schema)) or any(own.unlearned_codes for own in schema.used)


@dataclass
class Unseen:
    """A tally, over one table or several batches, of the rows that hold an unseen category in a used column.

    Unlearned codes are counted apart, as they are no sign of a misspelled file. They show only before they are filled.
    """

    schema: Schema
    n_rows: int = 0
    n_marked: int = 0
    rows_by_column: Counter[str] = field(default_factory=Counter)
    values: dict[str, Counter[str]] = field(default_factory=dict)
    rows_by_code: Counter[tuple[str, float]] = field(default_factory=Counter)

    def add(self, table: Table) -> dict[str, Array]:
        """Count these rows. Returns which of them hold an unseen value, for each column that has any."""
        columns, found = {column.name: column for column in table}, {}
        for own in watched_columns(self.schema):
            column = columns[own.name]
            is_new = np.array([*(label_text(level) not in own.labels for level in column.levels), False])
            if is_new.any() and (marked := is_new[column.values]).any():
                found[own.name] = marked
                self.rows_by_column[own.name] += int(marked.sum())
                sizes, values = np.bincount(column.values[marked]), self.values.setdefault(own.name, Counter())
                for code in np.flatnonzero(sizes):
                    if len(values) < _MOST_REMEMBERED or label_text(column.levels[code]) in values:
                        values[label_text(column.levels[code])] += int(sizes[code])
        self.n_rows += table.n_rows
        self.n_marked += int(np.logical_or.reduce(list(found.values())).sum()) if found else 0
        for own in self.schema.used:
            for special in own.unlearned_codes:
                if (marked := columns[own.name].floats() == special).any():
                    found[own.name] = marked | found.get(own.name, False)
                    self.rows_by_code[own.name, special] += int(marked.sum())
        return found

    def __add__(self, other: "Unseen") -> "Unseen":
        values = {name: self.values.get(name, Counter()) + own for name, own in other.values.items()}
        values = {name: Counter(dict(own.most_common(_MOST_REMEMBERED))) for name, own in values.items()}
        by_column = self.rows_by_column + other.rows_by_column
        return Unseen(
            self.schema,
            self.n_rows + other.n_rows,
            self.n_marked + other.n_marked,
            by_column,
            self.values | values,
            self.rows_by_code + other.rows_by_code,
        )

    @property
    def is_news(self) -> bool:
        """False if there is none, or if these are the training rows again, with the same share of rare categories."""
        for (name, code), count in self.rows_by_code.items():
            own = self.schema[name]
            shares = dict(zip(own.attribute.special, own.profile.special if own.profile else (), strict=False))
            if not shares.get(code) or abs(count / self.n_rows - shares[code]) > 1e-6:
                return True
        return any(
            abs(count / self.n_rows - self._unlisted_share(name)) > 1e-12 for name, count in self.rows_by_column.items()
        )

    @property
    def are_most(self) -> bool:
        """Whether over half of the rows hold one, beyond the share that training had in categories too rare to list."""
        expected = min(1.0, sum(self._unlisted_share(own.name) for own in watched_columns(self.schema)))
        return self.n_rows >= _ROWS_TO_JUDGE and self.n_marked / self.n_rows > (1 + expected) / 2

    def __str__(self) -> str:
        return " ".join([self._of_categories()] * bool(self.n_marked) + [self._of_codes()] * bool(self.rows_by_code))

    @property
    def shareable(self) -> str:
        """The text without any category."""
        columns = listing([name for name, _ in self.rows_by_column.most_common()], _COLUMNS_NAMED)
        of_categories = (
            f"{self.n_marked:,} of {counted(self.n_rows, 'row')} {'holds' if self.n_marked == 1 else 'hold'} a value "
            f"that the model does not know, in column {columns}."
        )
        return " ".join([of_categories] * bool(self.n_marked) + [self._of_codes()] * bool(self.rows_by_code))

    def _of_codes(self) -> str:
        commonest = self.rows_by_code.most_common(_COLUMNS_NAMED)
        parts = [f"{exact(code)} in column {name!r} ({counted(count, 'row')})" for (name, code), count in commonest]
        parts += ["and others"] * (len(self.rows_by_code) > len(parts))
        opening = "The model has learned nothing of these special codes, so each counts as the typical value"
        return f"{opening}: {'; '.join(parts)}."

    def _of_categories(self) -> str:
        columns = [name for name, _ in self.rows_by_column.most_common(_COLUMNS_NAMED)]
        parts = []
        for name in columns:
            new = listing([value for value, _ in self.values[name].most_common()], 4)
            parts.append(f"{new} in column {name!r}, where it knows {listing(self.schema[name].categories, 4)}")
        if len(self.rows_by_column) > len(columns):
            parts.append(f"and others in {counted(len(self.rows_by_column) - len(columns), 'more column')}")
        rare = f", or saw in fewer than {FEWEST_ROWS} rows" if any(map(self._unlisted_share, columns)) else ""
        return (
            f"{self.n_marked:,} of {counted(self.n_rows, 'row')} {'holds' if self.n_marked == 1 else 'hold'} an "
            f"unseen value, which the model never saw{rare}: {'; '.join(parts)}."
        )

    def _unlisted_share(self, name: str) -> float:
        profile = self.schema[name].profile
        return profile.unlisted if profile else 0.0
