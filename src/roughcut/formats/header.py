"""Finding the header among the first rows of a CSV file or a sheet."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from roughcut._core.errors import RoughcutError, note
from roughcut._core.text import counted

_NUMERAL = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")


def used_width(row: Sequence[str]) -> int:
    """The number of cells up to the last that holds anything."""
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width


def find_header(source: str, rows: Sequence[Sequence[str]], header: bool | None) -> tuple[int, list[str]]:
    """How many rows come before the data, and the columns' names. A column without a name gets ""."""
    widths = Counter(width for width in map(used_width, rows) if width)
    if not widths:
        raise RoughcutError(f"{source} is empty. It needs a header and some rows.")
    width = max(widths, key=lambda width: (widths[width], width))
    first = next((at for at, row in enumerate(rows) if _spans(row, width)), None)
    if first is None:
        first = next(at for at, row in enumerate(rows) if used_width(row))
    if header is not False and first and _lacks_row_names(rows[first - 1], rows[first], width):
        return first, ["", *(cell.strip() for cell in rows[first - 1])]
    if above := sum(used_width(row) > 0 for row in rows[:first]):
        note(f"Skipped {counted(above, 'line')} above the table in {source}.")
    if header is False:
        return first, [f"column_{number + 1}" for number in range(max(widths))]
    names = [unicodedata.normalize("NFC", cell.strip()) for cell in rows[first][: used_width(rows[first])]]
    numbers = [float(name.replace(",", ".")) for name in names if _NUMERAL.fullmatch(name)]
    # Years, wavelengths and column numbers are names too, but those rise.
    rising = all(a < b for a, b in pairwise(numbers)) and (len(numbers) > 2 or all(n % 1 == 0 for n in numbers))
    if header is None and 2 * len(numbers) >= len(names) and not rising:
        raise RoughcutError(
            f"{source}: the first row of the table looks like data, not like names. "
            "Give --no-header if the file has no header, or --header if these are the names."
        )
    return first + 1, names


def _spans(row: Sequence[str], width: int) -> bool:
    """Whether a row reaches across the table, as a title does not. A frame's index column has no name."""
    filled = sum(bool(cell.strip()) for cell in row)
    if len(row) < width or not filled:
        return False
    return 2 * (filled + (not row[0].strip())) > width or bool(filled > 1 and row[0].strip() and row[width - 1].strip())


def _lacks_row_names(row: Sequence[str], below: Sequence[str], width: int) -> bool:
    """Whether this is a header as R writes it, with no name for the first column."""
    return len(row) == used_width(row) == width - 1 > 1 and any(_NUMERAL.fullmatch(cell.strip()) for cell in below)


def complete_names(names: Sequence[str]) -> list[str]:
    return [name or f"unnamed_{number + 1}" for number, name in enumerate(names)]
