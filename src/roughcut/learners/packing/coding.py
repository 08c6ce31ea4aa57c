"""The codes of one attribute."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.table import Column, Missing
from roughcut.table.column import positions_in

_LARGEST_EXACT = 2**53


@dataclass(frozen=True)
class Coding:
    """Whole numbers from 0 to `top` are their own codes. Otherwise the sorted `values` have the codes 1 to `top`.

    The `kinds` of missing value come next, and last, if `reserved`, a code for anything unseen.
    """

    name: str
    top: int
    values: tuple[Any, ...] | None = None
    kinds: tuple[Missing, ...] = ()
    reserved: bool = False

    @classmethod
    def of(cls, column: Column, reserved: bool) -> Self:
        """For the values that this column holds. NaN and None count as lost."""
        absent, attribute = column.missing, column.attribute
        kinds = tuple(kind for kind in Missing if kind.code in _marks(column, absent))
        found = np.sort(pd.unique(column.values[~absent]))
        if (
            attribute.kind == "number"
            and (found >= 0).all()
            and (found < 2**63).all()
            and (found == np.floor(found)).all()
        ):
            if column.values.dtype.kind == "f" and found.max(initial=0) >= _LARGEST_EXACT:
                raise RoughcutError(
                    f"Column {column.name!r} holds numbers too large to be exact. List it in passthrough."
                )
            return cls(column.name, int(found.max(initial=0)), None, kinds, reserved)
        values = found.tolist() if attribute.on_scale else [column.levels[code] for code in found]
        return cls(column.name, len(values), tuple(values), kinds, reserved)

    @property
    def n_codes(self) -> int:
        return self.top + 1 + len(self.kinds) + self.reserved

    @property
    def width(self) -> int:
        return max(1, (self.n_codes - 1).bit_length())

    def encode(self, column: Column) -> Array:
        cells, absent = column.values, column.missing
        if self.values is None:
            codes = np.where((cells >= 0) & (cells <= self.top) & (cells == np.floor(cells)), cells, 0).astype(np.int64)
            codes[codes != cells] = -1
        elif column.attribute.on_scale:
            codes = pd.Index(self.values).get_indexer(cells)
            codes += codes >= 0
        else:
            codes = positions_in(self.values, column.levels)[cells].astype(np.int64)
            codes += codes >= 0
        by_mark = np.array(
            [-1, *(self.top + 1 + self.kinds.index(kind) if kind in self.kinds else -1 for kind in Missing)]
        )
        codes[absent] = by_mark[_marks(column, absent)]
        unseen = codes < 0
        if unseen.any() and not self.reserved:
            row = int(unseen.argmax())
            found = (
                "a missing value"
                if absent[row]
                else repr(
                    column.attribute.value_at(cells[row]) if column.attribute.on_scale else column.levels[cells[row]]
                )
            )
            raise RoughcutError(
                f"Column {self.name!r} holds {found.removesuffix('.0')} in row {row + 1}, which it did "
                "not in fit, so it has no code. "
                "Declare it in domains, or set handle_unknown='reserve'."
            )
        codes[unseen] = self.n_codes - 1
        return np.asarray(codes)

    def decode(self, codes: Array) -> tuple[Array, Array]:
        """For each code, its number or its position in `values` (-1 if missing), and its `Missing.code` or 0."""
        unassigned = (codes >= self.n_codes) | ((codes == 0) & (self.values is not None))
        if unassigned.any():
            row = int(unassigned.argmax())
            raise RoughcutError(
                f"Row {row + 1} gives column {self.name!r} the code {codes[row]}, which stands for no value."
            )
        marks = np.array([0, *(kind.code for kind in self.kinds), Missing.LOST.code])[np.maximum(codes - self.top, 0)]
        return np.where(marks > 0, -1, codes - (self.values is not None)), marks


def _marks(column: Column, absent: Array) -> Array:
    stated = np.zeros(int(absent.sum()), dtype=np.uint8) if column.marks is None else column.marks[absent]
    return np.where(stated > 0, stated, Missing.LOST.code)
