"""A last row of totals, which is no case. It is known by its label, or by holding the sums of its columns."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.arrays import Array
from roughcut._core.errors import listing, note
from roughcut.formats.raw import RawTable
from roughcut.formats.room import stacked
from roughcut.formats.sums import ColumnSum, joint_chance, summed
from roughcut.table.arrow_cells import as_text, is_written
from roughcut.table.numerals import values_or_nan

_TOTAL = r"(?i)^\s*((grand )?totals?|sum):?\s*$"
# The last row is first set beside so many rows, in so many of its filled cells. Few files need more than that.
_RECENT_ROWS, _MOST_CELLS = 20, 50
# Adding up so few rows costs nothing.
_SHORT = 2000
_ROWS_AT_ONCE = 65_536
# A row is left out if a real one would hold its sums by no more than the first chance, and doubted up to the second.
_SURE, _DOUBTFUL = 1e-5, 1e-2
# How much less often a real row lacks what all the rows above it have.
_CHANCE_OF_ODD = 0.01
_LARGEST_NUMBER = 1e18
# Rounding can leave a total a little under the sum of its cells.
_NEARLY_ALL = 0.99


def batches_without_total(raw: RawTable) -> Iterator[pa.Table]:
    """The file's batches without a row of totals, which only the last can hold."""
    if raw.exact:
        yield from raw.stream()
        return
    before, waiting, n_earlier_rows, n_labelled = None, None, 0, 0
    for cells in raw.stream():
        if waiting is not None:
            n_labelled += _count_labelled(waiting)
            n_earlier_rows += len(waiting)
            yield waiting
        before, waiting = None if waiting is None else _last_rows(waiting), cells
    if waiting is not None:
        end = _end_of_filled_rows(waiting)
        filled = waiting.slice(0, end)
        tail = filled if before is None else stacked(raw.source, [before, _last_rows(filled)])
        n_above, n_labelled = n_earlier_rows + end - 1, n_labelled + _count_labelled(filled)
        batches = [filled] if before is None else raw.stream()
        is_total = end > 0 and _is_total(raw.source, _last_rows(tail), n_labelled, batches, n_above)
        yield waiting.slice(0, end - 1) if is_total else waiting


def without_total(raw: RawTable, cells: pa.Table) -> pa.Table:
    """All the rows of a file, but for one of totals."""
    if raw.exact or not (end := _end_of_filled_rows(cells)):
        return cells
    batches = (cells.slice(at, _ROWS_AT_ONCE) for at in range(0, end, _ROWS_AT_ONCE))
    is_total = _is_total(raw.source, _last_rows(cells.slice(0, end)), _count_labelled(cells), batches, end - 1)
    return cells.slice(0, end - 1) if is_total else cells


def _is_total(source: str, tail: pa.Table, n_labelled: int, batches: Iterable[pa.Table], n_above: int) -> bool:
    """The `tail` ends with the row in question. The `batches` are the file's from its start, and may go unread."""
    if n_labelled == 1 and _count_labelled(tail.slice(len(tail) - 1)):
        note(f"Left out the last row of {source}, which holds totals.")
        return True
    is_odd = any(map(_ends_oddly, islice(tail.itercolumns(), _MOST_CELLS)))
    suspects, n_numbers = _suspects(tail, tries_both_signs=is_odd or n_above <= _SHORT)
    if not suspects or not (sums := summed(suspects, _first_rows(batches, n_above))):
        return False
    chance = joint_chance(sums, n_numbers) * (_CHANCE_OF_ODD if is_odd else 1)
    names = listing(dict.fromkeys(own.name for own in sums), 3)
    if chance <= _SURE:
        note(f"Left out the last row of {source}, which holds totals: it has the sum of column {names}.")
    elif chance <= _DOUBTFUL:
        note(
            f"The last row of {source} has the sum of column {names}. That may be chance, so the row was kept. If it "
            "holds totals, remove it, or write Total in its first cell."
        )
    return chance <= _SURE


def _suspects(tail: pa.Table, tries_both_signs: bool) -> tuple[list[ColumnSum], int]:
    """The columns that are worth adding up, and how many of the cells that were looked at are numbers."""
    columns = ((name, _texts(column)) for name, column in zip(tail.column_names, tail.itercolumns(), strict=True))
    filled = dict(islice(((name, texts) for name, texts in columns if _has_digit(texts[-1])), _MOST_CELLS))
    if not filled:
        return [], 0
    texts = pa.array([text for own in filled.values() for text in own], pa.large_string())
    readings = {mark: values_or_nan(texts, mark).reshape(len(filled), -1) for mark in ".,"}
    suspects, n_numbers = [], 0
    for at, name in enumerate(filled):
        best = _best_readings({mark: own[at] for mark, own in readings.items()})
        n_numbers += bool(best)
        for mark, values in best.items():
            total, recent = float(values[-1]), values[:-1][np.abs(values[:-1]) < _LARGEST_NUMBER]
            may_cancel = tries_both_signs and bool((np.sign(recent) == -np.sign(total)).any())
            if total and (may_cancel or abs(total) >= _NEARLY_ALL * np.abs(recent).sum()):
                suspects.append(ColumnSum(name, mark, total, recent))
    return suspects, n_numbers


def _best_readings(by_mark: dict[str, Array]) -> dict[str, Array]:
    """Those under which the last cell is a number, and most others are."""
    usable = {mark: values for mark, values in by_mark.items() if abs(values[-1]) < _LARGEST_NUMBER}
    most = max((np.isfinite(values).sum() for values in usable.values()), default=0)
    return {mark: values for mark, values in usable.items() if np.isfinite(values).sum() == most}


def _ends_oddly(column: pa.ChunkedArray) -> bool:
    """Whether its last cell is empty below filled ones, or a mere word below ones with digits."""
    *above, last = _texts(column)
    above = above[:-1] if above and not above[-1] else above  # An empty row may set the totals off.
    return (not last and all(above)) or (not _has_digit(last) and all(map(_has_digit, above)))


def _texts(column: pa.ChunkedArray) -> list[str]:
    return [(text or "").strip() for text in as_text(column).to_pylist()]


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _end_of_filled_rows(cells: pa.Table) -> int:
    """A sheet may leave a few rows of empty cells below its totals."""
    for end in range(len(cells), max(len(cells) - _RECENT_ROWS, 0), -1):
        if any(_texts(column)[0] for column in cells.slice(end - 1, 1).itercolumns()):
            return end
    return 0


def _last_rows(cells: pa.Table) -> pa.Table:
    return cells.slice(max(0, len(cells) - _RECENT_ROWS - 1))


def _first_rows(batches: Iterable[pa.Table], n_rows: int) -> Iterator[pa.Table]:
    for cells in batches:
        yield cells.slice(0, max(n_rows, 0))
        n_rows -= len(cells)


def _count_labelled(cells: pa.Table) -> int:
    if not cells.num_columns or not is_written(first := cells.column(0)):
        return 0
    return pc.sum(pc.match_substring_regex(as_text(first), _TOTAL)).as_py() or 0
