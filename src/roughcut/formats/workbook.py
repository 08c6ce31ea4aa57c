"""Excel and OpenDocument workbooks, through calamine. Cells then go the way of CSV's."""

import datetime
import re
import zipfile
from typing import Any

import pyarrow as pa

from roughcut._core.errors import RoughcutError, listing, note, unknown_name
from roughcut._core.text import exact
from roughcut.formats.header import complete_names, find_header, used_width
from roughcut.formats.options import ReadOptions, matching_name
from roughcut.formats.raw import RawTable, check_names, in_memory
from roughcut.formats.source import Source, check_unpacked_size

MAX_SHEET_CELLS = 100_000_000


def read_workbook(source: Source, options: ReadOptions) -> RawTable:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_size(source)
        with source.path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet = book.get_sheet_by_name(_sheet_name(source, book, options.sheet), load_merged_cells=False)
        rows = [list(map(_text, row)) for row in sheet.to_python()]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise RoughcutError(f"{source.name} cannot be read as a workbook: {error}.") from None
    n_above, names = find_header(source.name, rows[:200], options.header)
    kept = [at for at in range(n_above, len(rows)) if used_width(rows[at])]
    names = complete_names(names + [""] * (max((used_width(rows[at]) for at in kept), default=0) - len(names)))
    check_names(source.name, names)
    cells = pa.table(
        {name: pa.array([rows[row][at] for row in kept], pa.large_string()) for at, name in enumerate(names)}
    )
    first_line = (sheet.start or (0, 0))[0] + 1
    return in_memory(source.name, cells, [first_line + at for at in kept])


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
        name = next((name for name in names if book.get_sheet_by_name(name, load_merged_cells=False).height), names[0])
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
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)
