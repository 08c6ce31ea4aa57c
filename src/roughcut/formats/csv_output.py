"""Writing CSV quickly, with text that a spreadsheet would run kept as text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.text import printable
from roughcut.table.arrow_cells import as_text

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"[+\-][\d.,]*\d[\d.,]*([eE][+\-]?\d+)?%?|-[\d.]+\.\.-[\d.]+"
# A sign and a word, such as +ve, can call nothing.
_HARMLESS = rf"^\s*([+\-]*|{_NUMBER}|[+\-][\pL\d_ ]+)\s*$"
_QUOTED = b'",;\t\r\n'


def csv_lines(columns: Sequence[Any], guard: bool = True, terminal: bool = False) -> bytes:
    """One line per row. `guard` puts an apostrophe before a formula; `terminal` spells out control characters."""
    cells = [_column(column, guard, terminal) for column in columns]
    return lines_of(cells, ",")


def lines_of(cells: Sequence[pa.Array], separator: str) -> bytes:
    return _bytes_of(joined(joined(*cells, separator=separator), "\n"))


def frame_csv(frame: pd.DataFrame) -> bytes:
    """A small table of our own figures, with control characters spelled out."""
    columns = [column for _, column in frame.items()]
    return csv_header(list(frame.columns), terminal=True) + csv_lines(columns, terminal=True)


def csv_header(names: Sequence[str], guard: bool = True, terminal: bool = False) -> bytes:
    return ",".join(_cells(as_text(list(names)).fill_null(""), guard, terminal).to_pylist()).encode() + b"\n"


def joined(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    texts = [pa.scalar(part, pa.large_string()) if isinstance(part, str) else part for part in (*parts, separator)]
    return pc.binary_join_element_wise(*texts)


def are_formulas(texts: pa.Array) -> pa.Array:
    """Whether a spreadsheet would run each text. Numbers, ranges such as -3..5, bare signs and +ve are safe."""
    opening = pc.match_substring_regex(texts, _FORMULA)
    return pc.and_not(opening, pc.match_substring_regex(texts, _HARMLESS)) if pc.any(opening).as_py() else opening


def _column(column: Any, guard: bool, terminal: bool) -> pa.Array:
    if isinstance(getattr(column, "dtype", None), pd.CategoricalDtype):  # Each of its few texts is looked at once.
        coded = pa.array(column, from_pandas=True)
        return _column(coded.dictionary, guard, terminal).take(coded.indices).fill_null("")
    texts = as_text(column).fill_null("")
    return texts if isinstance(column, np.ndarray) and column.dtype.kind in "iuf" else _cells(texts, guard, terminal)


def _cells(texts: pa.Array, guard: bool, terminal: bool) -> pa.Array:
    written = _bytes_of(texts)
    if _are_plain_numbers(texts, written):
        return texts
    if terminal:
        texts = pa.array([printable(text) for text in texts.to_pylist()], pa.large_string())
    if guard and pc.any(formula := are_formulas(texts)).as_py():
        texts = pc.if_else(formula, joined("'", texts), texts)
    if any(character in written for character in _QUOTED):
        quoted = pc.match_substring_regex(texts, f"[{_QUOTED.decode()}]")
        texts = pc.if_else(quoted, joined('"', pc.replace_substring(texts, '"', '""'), '"'), texts)
    return texts


def _are_plain_numbers(texts: pa.Array, written: bytes) -> bool:
    """Whether they are all digits and points, with any minus sign at the start and before a digit."""
    others = written.translate(None, b"0123456789.")
    return not others or (others == b"-" * (pc.sum(pc.starts_with(texts, "-")).as_py() or 0) and b"-." not in written)


def _bytes_of(texts: pa.Array) -> bytes:
    """One text after another."""
    if not len(texts) or texts.buffers()[2] is None:
        return b""
    ends = np.frombuffer(texts.buffers()[1], dtype=np.int64)
    return bytes(texts.buffers()[2][int(ends[texts.offset]) : int(ends[texts.offset + len(texts)])])
