"""What a column looked like before packing, and how its cells get that look back."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.learners.packing.coding import Coding, Decoded
from roughcut.table import Attribute, Column, Missing
from roughcut.table.attribute import plain_label

# NumPy's kinds of type that have no way to hold a gap.
_GAPLESS = "iubU"


@dataclass(eq=False, slots=True)
class Original:
    """What codes do not say of a column.

    `lost_stated` is whether its lost values were `Missing.LOST`, and not NaN or None. `objects` are those behind
    categories that are known by their text, such as intervals. `dtype` is None if the input had none.
    """

    attribute: Attribute
    lost_stated: bool
    dtype: Any = None
    objects: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, X: Any, at: int, column: Column, packed: bool) -> Self:
        """For the column at this position of the input."""
        lost_stated = column.marks is not None and bool((column.marks == Missing.LOST.code).any())
        if isinstance(X, pd.DataFrame) and packed:
            cells = X.iloc[:, at]
            return cls(column.attribute, lost_stated, cells.dtype, _objects(cells, column))
        return cls(column.attribute, lost_stated, X.dtype if isinstance(X, np.ndarray) else None)

    def restore(self, coding: Coding, decoded: Decoded) -> pd.Series:
        cells, gaps = self._values(coding, decoded), decoded.marks > 0
        stated = gaps if self.lost_stated else decoded.marks > Missing.LOST.code
        if not stated.any() and self.dtype != np.dtype(object):
            return self._in_own_type(cells, has_gaps=bool(gaps.any()))
        kinds = np.array([None, *Missing])[np.where(stated, decoded.marks, 0)]
        cells = pd.Series(np.where(gaps, kinds, cells.astype(object)), dtype=object)
        return cells.astype(self.dtype) if isinstance(self.dtype, pd.CategoricalDtype) else cells

    def _values(self, coding: Coding, decoded: Decoded) -> pd.Series:
        if coding.values is None:
            gaps: Array = decoded.marks > 0
            return pd.Series(decoded.places, dtype="Int64").mask(gaps) if gaps.any() else pd.Series(decoded.places)
        values = list(coding.values)
        if self.attribute.kind in ("date", "ordered"):
            values = [self.attribute.value_at(value) for value in values]
        values = [self.objects.get(value, value) for value in values]
        by_place = pd.Series(values, dtype=None if self.attribute.on_scale else object)
        return by_place.reindex(decoded.places).reset_index(drop=True)

    def _in_own_type(self, cells: pd.Series, has_gaps: bool) -> pd.Series:
        dtype = self.dtype
        if dtype is None and self.attribute.kind == "ordered":
            dtype = pd.CategoricalDtype(list(self.attribute.levels), ordered=True)
        if dtype is None or (has_gaps and isinstance(dtype, np.dtype) and dtype.kind in _GAPLESS):
            return cells.infer_objects()
        if isinstance(dtype, pd.DatetimeTZDtype):
            cells = cells.dt.tz_localize("UTC")
        elif dtype.kind == "m":
            cells = pd.to_timedelta(cells, unit="s")
        elif isinstance(dtype, pd.CategoricalDtype) and not set(cells.dropna()) <= set(dtype.categories):
            # A declared domain went beyond the categories.
            dtype = pd.CategoricalDtype(dtype.categories.union(cells.dropna().unique(), sort=False), dtype.ordered)
        return cells.astype(dtype)


def _objects(cells: pd.Series, column: Column) -> dict[Any, Any]:
    """Each category's object, by its label. Refuses distinct values that would get one code."""
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiub":
        return {}
    distinct = [cell for cell in cells.dropna().unique() if not isinstance(cell, Missing)]
    if len(distinct) > len(pd.unique(column.values[~column.missing])):
        raise RoughcutError(
            f"Column {column.name!r} holds values too alike to get a code each. List it in passthrough."
        )
    return {} if column.attribute.kind in ("number", "date") else {plain_label(cell): cell for cell in distinct}
