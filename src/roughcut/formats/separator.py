"""Which character parts the fields of a delimited file."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from roughcut.formats.header import used_width

# A full tie goes to the first. Values hold commas more often than any of the others.
_SEPARATORS = "\t;|,"
# Enough lines to outvote any titles, and fewer where they are long, since each is parsed once per separator.
_MOST_LINES, _FEWEST_LINES, _SAMPLE_CHARACTERS = 200, 8, 1 << 14
# A cell in which no separator is left over, a decimal comma apart.
_CLEAN_CELL = re.compile(rf"[^{_SEPARATORS}]*|\s*[+-]?[\d.]*,\d+\s*")


class _Fit(NamedTuple):
    """How well a separator suits some lines. The second figure settles a tie in the first."""

    rows_of_one_width: int
    share_of_clean_cells: float


def separator_of(head: str) -> str:
    """The separator that Excel's `sep=` line states, or else the one that gives the most rows of one width."""
    if stated := re.match(r'"?sep=(.)"?\s', head):
        return stated[1]
    lines = list(islice(io.StringIO(head.replace("\0", ""), newline=None), _MOST_LINES))
    if sum(map(len, lines)) >= _SAMPLE_CHARACTERS:
        lines = lines[: max(_FEWEST_LINES, _SAMPLE_CHARACTERS // max(map(len, lines)))]
    present = [separator for separator in _SEPARATORS if any(separator in line for line in lines)]
    if len(present) < 2:
        return present[0] if present else ","
    return max(present, key=lambda separator: _fit(lines, separator))


def _fit(lines: list[str], separator: str) -> _Fit:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # A cell that is too long. Reading the file will name its line.
        rows.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    # Empty cells at the end of a row may be gaps or stray separators, so rows are measured with and without them.
    counts = [Counter(width for width in map(measure, rows) if width > 1) for measure in (len, used_width)]
    clean = [bool(_CLEAN_CELL.fullmatch(cell)) for row in rows for cell in row if cell]
    return _Fit(max((count for own in counts for count in own.values()), default=0), sum(clean) / max(1, len(clean)))
