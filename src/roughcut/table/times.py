"""Columns that tell the time, though they may hold plain numbers or text."""

import re

import numpy as np

from roughcut._core.arrays import Array
from roughcut.table.attribute import Attribute, label_text
from roughcut.table.column import Column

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
