"""The groups of `by=`. They are called segments here, as `groups` are the rows that stay in one fold."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, unknown_name
from roughcut._core.text import counted, exact
from roughcut.evaluation.metrics import equal_bands
from roughcut.evaluation.wrappers import final_learner
from roughcut.rules import RuleSet
from roughcut.table import Column, Table, label_text
from roughcut.table.column import infer_column
from roughcut.table.gaps import round_dates, short_decimals
from roughcut.table.partition import as_list
from roughcut.table.schema import FEWEST_ROWS
from roughcut.table.special import on_the_scale, with_special_codes

# A column of more numbers or dates than this is cut into bands.
_MOST_VALUES, _BANDS = 20, 5
_GAPS = "(missing)"


def column_of(by: Any, X: Any, n_rows: int, model: Any = None) -> Column:
    """Each row's group, from a column of `X` or from values of their own, with the model's special codes for it."""
    column = _column(by, X, n_rows)
    if column.attribute.kind != "number":
        return column
    special = {own.name: own.special for own in model.attributes} if isinstance(model, RuleSet) else _special(model, X)
    codes = special.get(column.name)
    return with_special_codes(Table((column,), n_rows), {column.name: codes}).columns[0] if codes else column


def _special(learner: Any, X: Any) -> dict[str, list[Any]]:
    """A learner's setting, by the names of the columns. If it is faulty, the learner will say so."""
    special = getattr(final_learner(learner), "special", None)
    if not isinstance(special, Mapping):
        return {}
    names = list(X) if isinstance(X, pd.DataFrame | Mapping) else []

    def name_of(key: Any) -> str:
        if not isinstance(key, int) or key in names:
            return str(key)
        return str(names[key]) if 0 <= key < len(names) else f"x{key}"

    return {name_of(key): as_list(codes) for key, codes in special.items()}


def _column(by: Any, X: Any, n_rows: int) -> Column:
    if isinstance(by, str | int):
        if not isinstance(X, pd.DataFrame | Mapping) or (isinstance(by, int) and by not in X):
            table = Table.of(X)
            return table.columns[table.position(by)]
        if by not in X:
            raise unknown_name("column", by, list(X))
        by = pd.Series(X[by], name=by)  # The other columns may hold anything.
    if np.ndim(by) != 1:
        raise RoughcutError("by is the name of one column, or a value for each row.")
    if len(by) != n_rows:
        raise RoughcutError(
            f"by is the name of one column, or a value for each of the {n_rows:,} rows, not {len(by):,}."
        )
    return infer_column(str(getattr(by, "name", None) or "group"), by if isinstance(by, pd.Series) else pd.Series(by))


@dataclass(frozen=True, eq=False)
class Segments:
    """Each tested row's segment, as a position in `labels`. `remarks` say what was banded or pooled."""

    name: str
    labels: tuple[str, ...]
    codes: Array
    remarks: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: Column, cases: Array) -> Self:
        """From the tested rows' values, and how many different cases each row stands for."""
        if round(cases.sum()) < FEWEST_ROWS:
            raise RoughcutError(f"Figures by group need at least {FEWEST_ROWS} rows, not counting copies.")
        known, remarks = ~on_the_scale(column).missing, tuple[str, ...]()
        values, levels = column.values[known], column.attribute.levels or column.levels
        distinct, inverse = np.unique(values, return_inverse=True)
        if column.attribute.kind not in ("number", "date"):
            labels = [label_text(levels[int(code)]) for code in distinct]
        elif len(distinct) <= _MOST_VALUES:
            labels = [_value_text(column, value) for value in distinct]
        else:
            inverse, labels = _bands(column, values.astype(np.float64), cases[known])
            remarks = (f"{column.name} has {len(distinct):,} values, so it was cut into bands of about equal size.",)
        codes = np.zeros(len(known), dtype=np.intp)
        codes[known] = inverse
        apart = {f"code {exact(code)}": column.floats() == code for code in column.attribute.special}
        for label, rows in (apart | {_GAPS: column.missing}).items():
            if rows.any():
                codes[rows] = len(labels)
                labels.append(label)
        return cls(column.name, tuple(labels), codes, remarks)._pooled(cases)

    def take(self, rows: Array, cases: Array) -> Self:
        """Those of some of the rows. `cases` is for all of them."""
        return replace(self, codes=self.codes[rows])._pooled(cases[rows])

    def _pooled(self, cases: Array) -> Self:
        """With the tiny segments as one, so that no figure tells of a handful of rows."""
        sizes = np.bincount(self.codes, cases, len(self.labels)).round(6)
        is_pooled = sizes < FEWEST_ROWS
        if not is_pooled.any():
            return self
        kept = [label for label, pooled in zip(self.labels, is_pooled, strict=True) if not pooled]
        if (n_pooled := sizes[is_pooled].sum()) < FEWEST_ROWS and kept:
            host = int(sizes[~is_pooled].argmin())
            kept[host] += f", with {counted(max(round(n_pooled), 1), 'other row')}"
        else:
            host = len(kept)
            kept.append(f"({counted(int(is_pooled.sum()), 'group')} pooled)")
        codes = np.where(is_pooled, host, np.cumsum(~is_pooled) - 1)[self.codes]
        remark = f"The smallest groups are pooled, so that none of under {FEWEST_ROWS} rows is shown."
        return type(self)(self.name, tuple(kept), codes, tuple(dict.fromkeys((*self.remarks, remark))))

    def members(self) -> list[Array]:
        """The rows of each segment."""
        return np.split(np.argsort(self.codes, kind="stable"), np.cumsum(np.bincount(self.codes))[:-1])


def _bands(column: Column, values: Array, cases: Array) -> tuple[Array, list[str]]:
    bands = np.unique(equal_bands(values, cases, _BANDS), return_inverse=True)[1]
    ends = pd.Series(values).groupby(bands).agg(["min", "max"])
    below, above = ends["max"].to_numpy()[:-1], ends["min"].to_numpy()[1:]
    if column.attribute.kind == "date":
        cuts = round_dates(below, above)
    else:
        are_neighbours = (values == values.round()).all() & (above - below == 1)  # No whole number lies between.
        cuts = np.where(are_neighbours, below, short_decimals(below, above))
    texts = [_value_text(column, cut) for cut in cuts]
    if not texts:
        return bands, ["any value"]
    return bands, [
        f"up to {texts[0]}",
        *(f"over {low} to {high}" for low, high in pairwise(texts)),
        f"over {texts[-1]}",
    ]


def _value_text(column: Column, value: float) -> str:
    if column.attribute.kind == "date":
        return str(np.datetime64(int(value), "s")).removesuffix("T00:00:00")
    return exact(value)
