"""Opening a table of any format, whole or in batches."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.errors import RoughcutError, check_choice, listing, note
from roughcut.formats.detection import READERS, detect_format
from roughcut.formats.options import ReadOptions, find_column, matching_name
from roughcut.formats.raw import Declared, RawTable, is_text
from roughcut.formats.source import Source
from roughcut.formats.typist import Typist
from roughcut.table import label_text


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a file into a typed frame. `frame.attrs["target"]` names the target where the format does.

    A cell that cannot be typed without a guess is refused with its line and column. Anything that is skipped or
    merged gets a `RoughcutWarning`.

    Parameters
    ----------
    path : a file, which may be compressed, or "-" for standard input.
    format : "csv", "excel", "parquet", "arff", "keel", "lers", "rses", "isf" or "c45"; by default, told from the
        extension and the first bytes.
    header : False if the first row is data; the columns are then column_1, column_2 and so on.
    sheet : a workbook's sheet, by name or by number from 1.
    separator, encoding : by default, detected.
    decimal : "." or ",", where numbers such as 1,234 leave it open.
    day_first : True or False, where dates such as 01/02/2024 leave it open.
    na : more texts that mean a missing value.
    missing_kinds : give `Missing.DO_NOT_CARE` for a missing `*` and `Missing.ATTRIBUTE_CONCEPT` for `-`, not NaN.
    types : by column, "number", "date", "boolean", "category", or "text" (categories exactly as spelled).
    ordered : by column, its levels from low to high.
    """
    with open_table(path, ReadOptions(**options)) as file:
        return file.frame()


@contextmanager
def open_table(path: str | os.PathLike[str], options: ReadOptions) -> Iterator["TableFile"]:
    if options.format is not None:
        check_choice("format", options.format, READERS)
    with Source(path) as source:
        format = options.format or detect_format(source)
        for name, needed in (("sheet", ("excel",)), ("separator", ("csv",)), ("header", ("csv", "excel"))):
            if getattr(options, name) is not None and format not in needed:
                raise RoughcutError(f"The option {name} does not apply to {source.name}, whose format is {format}.")
        yield TableFile(READERS[format](source, options), options)


class TableFile:
    """An open table. Types come from the user's options, else from `expect`, else from the format or the cells."""

    def __init__(self, raw: RawTable, options: ReadOptions) -> None:
        self.raw, self._options = raw, options
        self._declared = dict(raw.declared)
        self._stated = {find_column(name, raw.names): Declared(kind) for name, kind in options.types.items()}
        for name, levels in options.ordered.items():
            texts = tuple(label_text(level).strip() for level in levels)
            if len(set(texts)) < max(len(texts), 2):
                raise RoughcutError(
                    f"Column {name!r} needs two or more different levels in order, not {listing(texts)}."
                )
            self._stated[find_column(name, raw.names)] = Declared("ordered", texts)

    def expect(self, types: Mapping[str, Declared]) -> dict[str, str]:
        """Read these columns as these types. Returns the file's spelling of each name that it has."""
        present = set(self.raw.names)
        found = {name: name if name in present else matching_name(name, self.raw.names) for name in types}
        own = {name: spelled for name, spelled in found.items() if spelled is not None}
        for name, spelled in own.items():
            if not (spelled in self._declared and self._declared[spelled].kind == types[name].kind == "date"):
                self._declared[spelled] = types[name]
        return own

    def frame(self, columns: list[str] | None = None, faithful: bool = False) -> pd.DataFrame:
        """These columns, typed; by default all that the file does not say to ignore. `faithful` leaves out nothing."""
        typist = self._typist(faithful)
        if columns is None and self.raw.ignored and not faithful:
            columns = self.without_ignored(self.raw.names)
        head = next(self.raw.stream(), None)
        if head is None or not len(head):
            raise RoughcutError(f"{self.raw.source} has a header but no rows.")
        cells = self.raw.read(typist.plain_numbers(head))
        if not (self.raw.exact or faithful):
            cells = self._without_total(cells)
        frame = typist.frame(cells if columns is None else cells.select(columns))
        if self.raw.target in frame:
            frame.attrs["target"] = self.raw.target
        return frame

    def batches(self, columns: list[str]) -> Iterator[tuple[pa.Table, pd.DataFrame]]:
        """Each batch's cells as the file has them, and these columns of it typed."""
        typist, first_row = self._typist(), 0
        for cells in self.raw.stream():
            yield cells, typist.frame(cells.select(columns), first_row)
            first_row += len(cells)

    def without_ignored(self, names: list[str]) -> list[str]:
        if ignored := [name for name in names if name in self.raw.ignored]:
            note(f"Left out {listing(ignored)}, as {self.raw.source} says to.")
        return [name for name in names if name not in ignored]

    def _typist(self, faithful: bool = False) -> Typist:
        return Typist(self.raw, self._options, self._declared | self._stated, faithful)

    def _without_total(self, cells: pa.Table) -> pa.Table:
        first = cells.column(0)
        label = first[-1].as_py() if is_text(first) else None
        if (
            label
            and re.fullmatch(r"(?i)\s*((grand )?totals?|sum):?\s*", label)
            and pc.sum(pc.equal(first, label)).as_py() == 1
        ):
            note(f"Left out the last row of {self.raw.source}, which holds totals.")
            return cells.slice(0, len(cells) - 1)
        return cells
