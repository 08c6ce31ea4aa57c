"""Typing a file that is to be converted, where no value may be merged or rounded."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.arrays import Array
from roughcut._core.errors import listing, note
from roughcut.formats.options import ReadOptions
from roughcut.formats.raw import Declared, RawTable
from roughcut.formats.typist import Cells, Typist, are_long_whole_numbers
from roughcut.table import arrow_cells, numerals
from roughcut.table.form import marked_points
from roughcut.table.texts import Texts


class FaithfulTypist(Typist):
    """For converting a file: it merges no spellings, and keeps as text what it could not type without a loss.

    With `keep_numerals`, plain numbers stay text too, for a format in which 250.0 and 250 can be different codes.
    """

    tidies = False

    def __init__(
        self, raw: RawTable, options: ReadOptions, declared: Mapping[str, Declared], keep_numerals: bool
    ) -> None:
        super().__init__(raw, options, declared)
        self._keep_numerals = keep_numerals
        self._stated = {name.casefold() for name in options.types}

    def _quick_numbers(self, name: str, cells: pa.ChunkedArray) -> Array | None:
        """Only where each number is written back as it stands."""
        numbers = super()._quick_numbers(name, cells)
        if numbers is None or not len(cells):
            return numbers
        written_back = arrow_cells.as_text(numerals.narrowed(numbers)).cast(cells.type)
        return numbers if pc.all(pc.equal(written_back, cells)).as_py() is not False else None

    def plain_numbers(self, cells: pa.Table) -> list[str]:
        return []

    def _declared_by_type(self, name: str, cells: pa.ChunkedArray) -> Declared:
        return Declared("number") if are_long_whole_numbers(cells) else super()._declared_by_type(name, cells)

    def _declared_by_text(self, cells: pa.ChunkedArray) -> Declared:
        """As numbers, amounts would lose their units."""
        declared = super()._declared_by_text(cells)
        return Declared("text") if declared.kind == "number" else declared

    def _stored(self, kind: str, cells: pa.ChunkedArray) -> Any:
        if not pa.types.is_integer(cells.type) or not cells.null_count:
            return super()._stored(kind, cells)
        # As floats, which pandas takes for whole numbers with gaps, long ones would be rounded.
        values = cells.to_pandas(types_mapper=pd.ArrowDtype)
        return values.mask(values.isin(marked_points(kind, self._file_form)))

    def _values(self, texts: Texts, marked: Array, declared: Declared | None) -> Any:
        values = super()._values(texts, marked, declared)
        read_as_missing = texts.distinct.filter(texts.not_values() & ~marked).to_pylist()
        if values is not None and (lost := [mark for mark in read_as_missing if mark not in ("*", "-", "NA")]):
            note(
                f"Read {listing(lost)} in column {texts.name!r} as missing. The type text keeps them.",
                shareable=f"In column {texts.name!r}, some marks were read as missing.",
            )
        return values

    def _checked_numbers(self, cells: Cells, found: numerals.Numerals, values: Array, unit: str) -> Array | None:
        if cells.texts.name.casefold() in self._stated:
            return super()._checked_numbers(cells, found, values, unit)
        if numerals.are_rounded(found, found.values()):
            return self._kept_as_text(cells, "a number would lose some of its digits")
        if cells.required:
            return values
        if unit or found.has_ledger_signs or (self._keep_numerals and found.mark == "." and not found.thousands()):
            return None
        like_codes = pc.any(pc.match_substring_regex(found.bare, r"^\d+E\d+$")).as_py()
        if like_codes or len(np.unique(found.values())) < len(pc.unique(cells.known)):
            return self._kept_as_text(cells, "its values may be codes, which numbers would change or merge")
        return values

    def _dates(self, cells: Cells) -> Array | None:
        moments = super()._dates(cells)
        if moments is None:
            return None
        if pc.any(pc.match_substring_regex(cells.known, r":\d\d\.\d{6}\d*[1-9]")).as_py():
            return self._kept_as_text(cells, "its times are finer than a microsecond")
        if pc.any(pc.match_substring_regex(cells.known, r":\d\d[\d.]* ?[+-]\d\d(:?\d\d)?$")).as_py():
            note(f"Turned the times in column {cells.texts.name!r} into UTC. The type text keeps their zones.")
        return moments

    def _kept_as_text(self, cells: Cells, reason: str) -> Array | None:
        note(f"Kept column {cells.texts.name!r} as text, as {reason}.")
        return None
