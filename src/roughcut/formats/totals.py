"""A last row of totals, which is no case."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.errors import note
from roughcut.formats.raw import RawTable
from roughcut.table.arrow_cells import as_text, is_written

_TOTAL = r"(?i)^\s*((grand )?totals?|sum):?\s*$"


def batches_without_total(raw: RawTable) -> Iterator[pa.Table]:
    """The file's batches without a row of totals, which only the last can hold."""
    waiting, n_earlier_totals = None, 0
    for cells in raw.stream():
        if waiting is not None:
            n_earlier_totals += _count_totals(raw, waiting)
            yield waiting
        waiting = cells
    if waiting is not None:
        yield without_total(raw, waiting, n_earlier_totals)


def without_total(raw: RawTable, cells: pa.Table, n_earlier_totals: int = 0) -> pa.Table:
    last = cells.slice(max(0, len(cells) - 1))
    if _count_totals(raw, last) and n_earlier_totals + _count_totals(raw, cells) == 1:
        note(f"Left out the last row of {raw.source}, which holds totals.")
        return cells.slice(0, len(cells) - 1)
    return cells


def _count_totals(raw: RawTable, cells: pa.Table) -> int:
    first = cells.column(0)
    if raw.exact or not is_written(first):
        return 0
    return pc.sum(pc.match_substring_regex(as_text(first), _TOTAL)).as_py() or 0
