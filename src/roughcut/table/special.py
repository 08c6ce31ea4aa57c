"""Codes among a column's numbers, such as -7 for "no record", that stand outside its scale."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.table.column import Column
from roughcut.table.partition import Partition, as_list
from roughcut.table.table import Table


def with_special_codes(table: Table, special: Any) -> Table:
    """The table whose attributes know the codes that `special` gives by column."""
    if special is None:
        return table
    if not isinstance(special, Mapping):
        raise RoughcutError(f"special must be a dict such as {{'months': [-7, -8]}}, not {special!r}.")
    columns = list(table.columns)
    for name, codes in special.items():
        column = columns[at := table.position(name)]
        numbers = pd.to_numeric(pd.Series(as_list(codes), dtype=object), errors="coerce").to_numpy(np.float64)
        if column.attribute.kind != "number":
            raise RoughcutError(f"Column {column.name!r} does not hold numbers, so it can have no special codes.")
        if not np.isfinite(numbers).all():
            raise RoughcutError(f"The special codes of column {column.name!r} must be numbers, not {codes!r}.")
        columns[at] = replace(column, attribute=replace(column.attribute, special=tuple(np.unique(numbers).tolist())))
    return replace(table, columns=tuple(columns))


def on_the_scale(column: Column) -> Column:
    """With its special codes as gaps. A range that is learned from it must then not say "or missing" for them."""
    if not column.attribute.special:
        return column
    values = column.floats()
    return replace(column, values=np.where(np.isin(values, column.attribute.special), np.nan, values))


@dataclass(frozen=True, eq=False)
class OffTheScale(Partition):
    """A single part, for the rows that hold this special code or, if it is NaN, a gap. No other row has a part."""

    value: float = np.nan

    def codes(self, column: Column) -> Array:
        values = column.floats()
        return (~np.isnan(values) if np.isnan(self.value) else values != self.value).astype(np.uint8)
