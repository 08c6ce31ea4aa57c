"""Excel and OpenDocument workbooks, through calamine. Numbers stay numbers, and text goes the way of CSV's."""

import datetime
import re
import zipfile
from typing import Any

import pyarrow as pa

from roughcut._core.errors import RoughcutError, listing, note, unknown_name
from roughcut._core.text import exact
from roughcut.formats.header import complete_names, find_header, used_width
from roughcut.formats.options import ReadOptions, matching_name
from roughcut.formats.raw import RawTable, distinct_names, in_memory
from roughcut.formats.source import Source, check_unpacked_size
from roughcut.table.arrow_cells import mixed_cells

MAX_SHEET_CELLS = 100_000_000

_HEAD_ROWS = 200


def read_workbook(source: Source, options: ReadOptions) -> RawTable:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_size(source)
        with source.path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet = book.get_sheet_by_name(_sheet_name(source, book, options.sheet), load_merged_cells=True)
        cells = sheet.to_python()
    except (CalamineError, zipfile.BadZipFile) as error:
        raise RoughcutError(f"{source.name} cannot be read as a workbook: {error}.") from None
    head = [list(map(_text, row)) for row in cells[:_HEAD_ROWS]]
    n_above, names = find_header(source.name, head, options.header)
    widths = [used_width([cell if isinstance(cell, str) else "0" for cell in row]) for row in cells]
    _fill_merged_cells(sheet, cells, n_above)
    filled = [at for at in range(n_above, len(cells)) if widths[at]]
    kept = list(range(filled[0], filled[-1] + 1)) if filled and options.keep_empty_rows else filled
    names = complete_names(names + [""] * (max((widths[at] for at in kept), default=0) - len(names)))
    names = distinct_names(source.name, names, options.rename_duplicates)
    table = pa.table({name: _column([cells[row][at] for row in kept]) for at, name in enumerate(names)})
    first_line = (sheet.start or (0, 0))[0] + 1
    return in_memory(source.name, table, [first_line + at for at in kept])


def _fill_merged_cells(sheet: Any, cells: list[list[Any]], first_row: int) -> None:
    """A value that is merged down a column holds in each of those rows."""
    from python_calamine import MergedCellsNotSupported

    try:
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return
    top, left = sheet.start or (0, 0)
    for (start, column), (end, _) in ranges:
        if first_row <= start - top < len(cells) and 0 <= column - left < len(cells[0]):
            for row in cells[start - top + 1 : end - top + 1]:
                row[column - left] = cells[start - top][column - left]


def _column(cells: list[Any]) -> pa.Array:
    numbers = [float(cell) if type(cell) in (int, float) else None for cell in cells]
    if all(number is None for number in numbers):
        return pa.array(list(map(_text, cells)), pa.large_string())
    if all(number is not None or cell == "" for cell, number in zip(cells, numbers, strict=True)):
        return pa.array(numbers, pa.float64())
    return mixed_cells(list(map(_text, cells)), numbers)


def _check_size(source: Source) -> None:
    if not zipfile.is_zipfile(source.path):
        return
    with zipfile.ZipFile(source.path) as archive:
        check_unpacked_size(source.name, sum(part.file_size for part in archive.infolist()), source.path.stat().st_size)
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = re.search(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"', part.read(4096))
            if (
                corner
                and sum(26**at * (letter - 64) for at, letter in enumerate(corner[1][::-1])) * int(corner[2])
                > MAX_SHEET_CELLS
            ):
                cell = (corner[1] + corner[2]).decode()
                raise RoughcutError(
                    f"{source.name}: a sheet reaches to {cell}, past the limit of {MAX_SHEET_CELLS:,} "
                    "cells. Clear the stray cells."
                )


def _sheet_name(source: Source, book: Any, wanted: str | int | None) -> str:
    names: list[str] = book.sheet_names
    if wanted is None:
        from python_calamine import SheetVisibleEnum

        visible = [own.name for own in book.sheets_metadata if own.visible == SheetVisibleEnum.Visible] or names
        holding = (name for name in visible if book.get_sheet_by_name(name, load_merged_cells=False).height)
        name = next(holding, visible[0])
        if len(names) > 1:
            note(f"Read the sheet {name!r} of {source.name}. Choose among {listing(names)} with --sheet.")
        return name
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    found = matching_name(str(wanted), names) or by_number.get(str(wanted))
    if found is None:
        raise unknown_name("sheet", wanted, names)
    return found


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return exact(cell)
    if isinstance(cell, datetime.timedelta):
        return exact(cell.total_seconds())
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)
