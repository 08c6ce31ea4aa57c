"""The groups of `by=`. They are called segments here, as `groups` are the rows that stay in one fold."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, unknown_name
from roughcut._core.text import counted, exact
from roughcut.evaluation.metrics import equal_bands
from roughcut.table import Column, Table, label_text
from roughcut.table.column import infer_column
from roughcut.table.gaps import round_dates, short_decimals
from roughcut.table.schema import FEWEST_ROWS

# A column of more numbers or dates than this is cut into bands.
_MOST_VALUES, _BANDS = 20, 5
_GAPS = "(missing)"


def column_of(by: Any, X: Any, n_rows: int) -> Column:
    """Each row's group, from a column of `X` or from values of their own."""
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
        """From the tested rows' values, and how many cases each row stands for."""
        if round(cases.sum()) < FEWEST_ROWS:
            raise RoughcutError(f"Figures by group need at least {FEWEST_ROWS} rows.")
        known, remarks = ~column.missing, tuple[str, ...]()
        values, levels = column.values[known], column.attribute.levels or column.levels
        distinct, inverse = np.unique(values, return_inverse=True)
        if column.attribute.kind not in ("number", "date"):
            labels = [label_text(levels[int(code)]) for code in distinct]
        elif len(distinct) <= _MOST_VALUES:
            labels = [_value_text(column, value) for value in distinct]
        else:
            inverse, labels = _bands(column, values.astype(np.float64), cases[known])
            remarks = (f"{column.name} has {len(distinct):,} values, so it was cut into bands of about equal size.",)
        codes = np.full(len(known), len(labels))
        codes[known] = inverse
        return cls(column.name, (*labels, *([] if known.all() else [_GAPS])), codes, remarks)._pooled(cases)

    def _pooled(self, cases: Array) -> Self:
        """With the tiny segments as one, so that no figure tells of a handful of rows."""
        sizes = np.bincount(self.codes, cases).round(6)
        is_pooled = sizes < FEWEST_ROWS
        if not is_pooled.any():
            return self
        if sizes[is_pooled].sum() < FEWEST_ROWS:
            is_pooled[np.where(is_pooled, np.inf, sizes).argmin()] = True
        kept = [label for label, pooled in zip(self.labels, is_pooled, strict=True) if not pooled]
        codes = np.where(is_pooled, len(kept), np.cumsum(~is_pooled) - 1)[self.codes]
        remark = f"The smallest groups are pooled, so that none of under {FEWEST_ROWS} rows is shown."
        pool = f"({counted(int(is_pooled.sum()), 'group')} pooled)"
        return type(self)(self.name, (*kept, pool), codes, (*self.remarks, remark))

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
        cuts = below if (values == values.round()).all() else short_decimals(below, above)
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
