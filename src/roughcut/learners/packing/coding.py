"""The codes of one attribute."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.table import Attribute, Column, Missing
from roughcut.table.column import conform_column, positions_in

# From here on, floats skip whole numbers.
LARGEST_EXACT = 2**53
_UNSEEN = -1


class Decoded(NamedTuple):
    """What each code stands for."""

    places: Array  # The number itself, or its position in `Coding.values`; -1 if missing.
    marks: Array  # `Missing.code`, or 0 for a specified value.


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
        if attribute.kind == "number" and ((found >= 0) & (found < 2**63) & (found == np.floor(found))).all():
            if column.values.dtype.kind == "f" and found.max(initial=0) >= LARGEST_EXACT:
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
        codes, absent = self._value_codes(column), column.missing
        by_mark = np.full(1 + len(Missing), _UNSEEN)
        for code, kind in enumerate(self.kinds, self.top + 1):
            by_mark[kind.code] = code
        codes[absent] = by_mark[_marks(column, absent)]
        unseen = codes == _UNSEEN
        if unseen.any() and not self.reserved:
            row = int(unseen.argmax())
            raise RoughcutError(
                f"Column {self.name!r} holds {_cell_text(column, row)} in row {row + 1}, which it did not in fit, so "
                "it has no code. Declare it in domains, or set handle_unknown='reserve'."
            )
        codes[unseen] = self.n_codes - 1
        return codes

    def _value_codes(self, column: Column) -> Array:
        cells = column.values
        if self.values is None:
            codes = np.where((cells >= 0) & (cells <= self.top) & (cells == np.floor(cells)), cells, 0).astype(np.int64)
            codes[codes != cells] = _UNSEEN
            return codes
        if column.attribute.on_scale:
            codes = pd.Index(self.values).get_indexer(cells)
        else:
            codes = positions_in(self.values, column.levels)[cells].astype(np.int64)
        codes += codes != _UNSEEN  # Positions start at 0, and codes at 1.
        return codes

    def decode(self, codes: Array) -> Decoded:
        unassigned = (codes >= self.n_codes) | ((codes == 0) & (self.values is not None))
        if unassigned.any():
            row = int(unassigned.argmax())
            raise RoughcutError(
                f"Row {row + 1} gives column {self.name!r} the code {codes[row]}, which stands for no value."
            )
        # Past `top` come the kinds of missing value, then the reserved code, which comes back as lost.
        marks = np.array([0, *(kind.code for kind in self.kinds), Missing.LOST.code])[np.maximum(codes - self.top, 0)]
        first_code = 0 if self.values is None else 1
        return Decoded(np.where(marks > 0, -1, codes - first_code), marks)


def with_domain(column: Column, domain: list[Any]) -> Column:
    """A column that holds every value of this one and of the declared domain."""
    extra = conform_column(column.attribute, pd.Series(domain, dtype=object))
    marks = np.concatenate(
        [np.zeros(len(own.values), np.uint8) if own.marks is None else own.marks for own in (column, extra)]
    )
    if column.attribute.on_scale:
        return replace(column, values=np.append(column.values, extra.values), marks=marks)
    labels = [np.array([*own.levels, None], dtype=object)[own.values] for own in (column, extra)]
    return replace(conform_column(Attribute(column.name, column.attribute.kind), np.concatenate(labels)), marks=marks)


def _marks(column: Column, absent: Array) -> Array:
    """The `Missing.code` of each absent cell."""
    stated = np.zeros(int(absent.sum()), dtype=np.uint8) if column.marks is None else column.marks[absent]
    return np.where(stated > 0, stated, Missing.LOST.code)


def _cell_text(column: Column, row: int) -> str:
    if column.missing[row]:
        return "a missing value"
    cell = column.values[row]
    return repr(column.attribute.value_at(cell) if column.attribute.on_scale else column.levels[cell]).removesuffix(
        ".0"
    )
