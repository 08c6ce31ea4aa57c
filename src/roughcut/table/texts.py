"""A column of text as its distinct cells, so that each is read once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn, Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.table.arrow_cells import MIXED, as_text
from roughcut.table.marks import MISSING_AMONG_VALUES, PADDING
from roughcut.table.missing import Missing

# From a column's name, a row's position, its cell and what is wrong with it, to the error that says where it is.
Complaint: TypeAlias = Callable[[str, int, str, str], RoughcutError]


@dataclass(frozen=True, eq=False)
class Texts:
    """The `distinct` texts, and each row's position among them.

    `null` marks the one that stands for no cell at all. `stored` is the number behind a text that a sheet holds as a
    number, else NaN.
    """

    name: str
    distinct: pa.Array
    of_row: Array
    null: Array
    stored: Array
    complaint: Complaint

    @classmethod
    def of(cls, name: str, cells: pa.ChunkedArray, complaint: Complaint, trim: bool = True) -> Self:
        encoded = pc.dictionary_encode(as_text(cells), null_encoding="encode")
        distinct, of_row = encoded.dictionary, np.asarray(encoded.indices)
        stored = np.full(len(distinct), np.nan)
        if cells.type == MIXED:
            # The number 1.234 and the text 1.234 may be different values.
            numbers = cells.combine_chunks().field(1).to_numpy(zero_copy_only=False)
            _, first_rows, of_row = np.unique(2 * of_row + ~np.isnan(numbers), return_index=True, return_inverse=True)
            distinct, stored = as_text(cells).take(first_rows), numbers[first_rows]
        null, distinct = np.asarray(distinct.is_null()), distinct.fill_null("")
        return cls(name, pc.utf8_trim(distinct, PADDING + "\0") if trim else distinct, of_row, null, stored, complaint)

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.of_row, minlength=len(self.distinct))

    def among(self, marks: Sequence[str]) -> Array:
        """Which texts are null, or one of these marks."""
        return self.null | np.asarray(pc.is_in(self.distinct, pa.array(marks, self.distinct.type)))

    def not_values(self) -> Array:
        """Which texts mean a missing value where numbers, dates or booleans are expected."""
        lowered = pc.utf8_lower(self.distinct)
        return self.null | np.asarray(pc.is_in(lowered, pa.array(MISSING_AMONG_VALUES, lowered.type)))

    def kinds_of_missing(self, missing: Array, lers_marks: bool) -> Array:
        """`Missing.code` for each text, or 0. Outside LERS files, a ? states no kind."""
        codes = np.zeros(len(missing), dtype=np.uint8)
        for kind in Missing:
            if lers_marks or kind != Missing.LOST:
                codes[missing & np.asarray(pc.equal(self.distinct, kind.value))] = kind.code
        return codes

    def refuse(self, positions: Array, fault: str) -> NoReturn:
        """Stop at the first row that has one of these texts."""
        row = int(np.isin(self.of_row, positions).argmax())
        raise self.complaint(self.name, row, self.distinct[int(self.of_row[row])].as_py(), fault)
