"""What a fitted estimator remembers of its training rows, to tell later whether other rows are new to it."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.table.cases import Cases
from roughcut.table.column import Column
from roughcut.table.row_keys import add_columns
from roughcut.table.table import Table

# How many standard errors above chance the number of matching rows must be.
_BEYOND_CHANCE = 3.0
# If new rows would all match less often than this, rows that all match are taken for old ones.
_ALL_MATCH = 0.2
# To know the training rows again after rounding, numbers are also hashed in this many bins.
_COARSE_BINS = 50
# That proves something only where rows seldom match by chance, and for this many rows.
_COARSE_CHANCE = 0.15
_COARSE_LEAST = 20
# With more rows than this, a model scores its own hardly better than new ones.
_COARSE_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class _CoarseRows:
    """Hashes of the rows with each number cut to a multiple of its column's `step`, which survive rounding."""

    keys: Array
    steps: tuple[float, ...]

    @classmethod
    def of(cls, columns: list[Column]) -> Self:
        steps = tuple(map(_coarse_step, columns))
        return cls(_coarse_keys(columns, steps), steps)

    def match_most(self, columns: list[Column]) -> bool:
        """Whether most of these rows match one, where few new rows would."""
        times_seen = np.unique(self.keys, return_counts=True)[1]
        chance = 1 - np.count_nonzero(times_seen == 1) / len(self.keys)
        matches = np.isin(_coarse_keys(columns, self.steps), self.keys)
        return bool(chance < _COARSE_CHANCE and len(matches) >= _COARSE_LEAST and matches.mean() > 0.5)


def _coarse_step(column: Column) -> float:
    """0 leaves a column as it is."""
    finite = column.floats()[np.isfinite(column.floats())] if column.attribute.kind == "number" else np.zeros(0)
    return float(finite.max() / _COARSE_BINS - finite.min() / _COARSE_BINS) if len(finite) else 0.0


def _coarse_keys(columns: list[Column], steps: tuple[float, ...]) -> Array:
    keys = np.zeros(len(columns[0].values), dtype=np.uint64)
    for column, step in zip(columns, steps, strict=True):
        is_cut = step and column.attribute.kind == "number"
        with np.errstate(over="ignore"):
            add_columns(keys, [replace(column, values=np.floor(column.floats() / step)) if is_cut else column])
    return keys


@dataclass(frozen=True, eq=False)
class SeenRows:
    """A hash of each training row, over the `columns` (position, name and kind). No model file holds these."""

    keys: Array
    columns: tuple[tuple[int, str, str], ...]
    named: bool
    copied: bool
    coarse: _CoarseRows | None

    @classmethod
    def of(cls, cases: Cases) -> Self:
        attributes = cases.table.attributes
        columns = tuple((at, attributes[at].name, attributes[at].kind) for at in cases.keys.positions)
        hashed = [cases.table.columns[at] for at in cases.keys.positions]
        coarse = _CoarseRows.of(hashed) if hashed and len(cases) <= _COARSE_ROWS else None
        return cls(cases.keys.of_row, columns, cases.table.named, cases.copies is not None, coarse)

    def are_new(self, table: Table) -> bool:
        """Whether these rows match the training rows no more often than other cases from the same source would."""
        columns = self._hashed_columns(table)
        if columns is None or (self.coarse and self.coarse.match_most(columns)):
            return False
        keys = np.zeros(table.n_rows, dtype=np.uint64)
        add_columns(keys, columns)
        known, times_seen = np.unique(self.keys, return_counts=True)
        n_rows, n_matches = len(keys), int(np.isin(keys, known).sum())
        if self._are_beyond_chance(n_matches, n_rows):
            return False
        if n_matches < n_rows:
            return True
        # In a very coarse table every row matches. Only more rows of some kind than training had are then surely new.
        distinct, times = np.unique(keys, return_counts=True)
        if (times > times_seen[np.searchsorted(known, distinct)]).any():
            return True
        return n_rows < len(self.keys) and self._chance**n_rows > _ALL_MATCH

    def share_seen(self, table: Table) -> float:
        """The share of these rows that are training rows, or 0 if chance could account for the matches."""
        if (columns := self._hashed_columns(table)) is None:
            return 0.0
        keys = np.zeros(table.n_rows, dtype=np.uint64)
        add_columns(keys, columns)
        n_matches = int(np.isin(keys, self.keys).sum())
        is_same = np.array_equal(keys, self.keys)
        return n_matches / len(keys) if is_same or self._are_beyond_chance(n_matches, len(keys)) else 0.0

    @property
    def _chance(self) -> float:
        """A new row repeats an old one about as often as an old one repeats another (Good and Turing)."""
        times_seen = np.unique(self.keys, return_counts=True)[1]
        return 0.0 if self.copied else 1 - int(np.count_nonzero(times_seen == 1)) / len(self.keys)

    def _are_beyond_chance(self, n_matches: int, n_rows: int) -> bool:
        chance = self._chance
        spread = math.sqrt(n_rows * chance * (1 - chance) * (1 + n_rows / len(self.keys)))
        return n_matches > n_rows * chance + _BEYOND_CHANCE * spread

    def _hashed_columns(self, table: Table) -> list[Column] | None:
        """Those of another table, or None if its columns are not those of training."""
        by_name = self.named and table.named
        present = {own.name if by_name else at: own for at, own in enumerate(table)}
        columns = []
        for position, name, kind in self.columns:
            column = present.get(name if by_name else position)
            if column is None or (column.attribute.kind != kind and not column.missing.all()):
                return None
            columns.append(column)
        return columns
