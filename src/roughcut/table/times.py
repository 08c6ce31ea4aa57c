"""Columns that tell the time, though they may hold plain numbers or text."""

import re
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.table.attribute import Attribute, label_text
from roughcut.table.column import Column, infer_column
from roughcut.table.table import Table

_MONTH = re.compile(r"(1[6-9]|20)\d\d[-/](0[1-9]|1[0-2])")


def are_years(values: Array) -> bool:
    return bool(values.min() >= 1600 and values.max() <= 2100)


def are_months_or_days(values: Array) -> bool:
    """Whether all these numbers are like 202401, or all like 20240131."""
    return _are_months(values) or (_are_months(values // 100) and bool(np.isin(values % 100, range(1, 32)).all()))


def _are_months(values: Array) -> bool:
    return are_years(values // 100) and bool(np.isin(values % 100, range(1, 13)).all())


def as_dates(column: Column) -> Column | None:
    """The column on a scale of time, if it holds dates in any form: 2024-01 and 20240131 count too."""
    kind = column.attribute.kind
    if kind == "date":
        return column
    if kind == "number":
        known = column.floats()[~column.missing]
        return column if len(known) and np.isfinite(known).all() and are_months_or_days(known) else None
    texts = [label_text(level) for level in column.levels]
    if kind != "category" or not texts or not all(map(_MONTH.fullmatch, texts)):
        return None
    months = np.array([*(float(text[:4] + text[5:]) for text in texts), np.nan])
    return Column(Attribute(column.name, "number"), months[column.values])


def time_column(time: Any, table: Table) -> Column:
    """Each row's time, from a column of the table or from values of their own."""
    if isinstance(time, str | int):
        column = table.columns[table.position(time)]
    else:
        values = time if isinstance(time, pd.Series) else pd.Series(time)
        column = infer_column(str(getattr(time, "name", None) or "time"), values)
    if len(column.values) != table.n_rows:
        raise RoughcutError(f"X has {table.n_rows:,} rows, but time has {len(column.values):,}.")
    column = as_dates(column) or column
    if not column.attribute.on_scale:
        raise RoughcutError(
            f"The time {column.name!r} must hold dates, numbers or ordered categories. Convert its text first "
            f"(on the command line, with --type {column.name}=date or --ordered)."
        )
    return column
