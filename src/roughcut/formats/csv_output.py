"""Writing CSV quickly, with text that a spreadsheet would run kept as text."""

from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class CsvStyle:
    """What stands between cells, and the decimal mark of computed numbers."""

    separator: str = ","
    decimal: str = "."

    @property
    def quoted(self) -> str:
        """The characters for which a cell is quoted: also those that a spreadsheet might take for the separator."""
        return '";\t\r\n' + self.separator + "," * (self.separator != ";")


PLAIN_CSV = CsvStyle()


def csv_lines(columns: Sequence[Any], guard: bool = True, terminal: bool = False, style: CsvStyle = PLAIN_CSV) -> bytes:
    """One line per row. `guard` puts an apostrophe before a formula; `terminal` spells out control characters."""
    cells = [_column(column, guard, terminal, style) for column in columns]
    return lines_of(cells, style.separator)


def lines_of(cells: Sequence[pa.Array], separator: str) -> bytes:
    return _bytes_of(joined(joined(*cells, separator=separator), "\n"))


def frame_csv(frame: pd.DataFrame) -> bytes:
    """A small table of our own figures, with control characters spelled out."""
    columns = [column for _, column in frame.items()]
    return csv_header(list(frame.columns), terminal=True) + csv_lines(columns, terminal=True)


def csv_header(names: Sequence[str], guard: bool = True, terminal: bool = False, style: CsvStyle = PLAIN_CSV) -> bytes:
    return (
        style.separator.join(_cells(as_text(list(names)).fill_null(""), guard, terminal, style).to_pylist()).encode()
        + b"\n"
    )


def joined(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    texts = [pa.scalar(part, pa.large_string()) if isinstance(part, str) else part for part in (*parts, separator)]
    return pc.binary_join_element_wise(*texts)


def are_formulas(texts: pa.Array) -> pa.Array:
    """Whether a spreadsheet would run each text. Numbers, ranges such as -3..5, bare signs and +ve are safe."""
    opening = pc.match_substring_regex(texts, _FORMULA)
    return pc.and_not(opening, pc.match_substring_regex(texts, _HARMLESS)) if pc.any(opening).as_py() else opening


def _column(column: Any, guard: bool, terminal: bool, style: CsvStyle) -> pa.Array:
    if isinstance(getattr(column, "dtype", None), pd.CategoricalDtype):  # Each of its few texts is looked at once.
        coded = pa.array(column, from_pandas=True)
        return _column(coded.dictionary, guard, terminal, style).take(coded.indices).fill_null("")
    texts = as_text(column).fill_null("")
    if style.decimal != "." and _holds_fractions(column):
        return _cells(pc.replace_substring(texts, ".", style.decimal), guard, terminal, style)
    return (
        texts
        if isinstance(column, np.ndarray) and column.dtype.kind in "iuf"
        else _cells(texts, guard, terminal, style)
    )


def _holds_fractions(column: Any) -> bool:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return bool(pa.types.is_floating(column.type) or pa.types.is_decimal(column.type))
    return bool(pd.api.types.is_float_dtype(column))


def _cells(texts: pa.Array, guard: bool, terminal: bool, style: CsvStyle) -> pa.Array:
    written = _bytes_of(texts)
    if _are_plain_numbers(texts, written):
        return texts
    if terminal:
        texts = pa.array([printable(text) for text in texts.to_pylist()], pa.large_string())
    if guard and pc.any(formula := are_formulas(texts)).as_py():
        texts = pc.if_else(formula, joined("'", texts), texts)
    if any(character.encode() in written for character in style.quoted):
        quoted = pc.match_substring_regex(texts, "[" + "".join(rf"\x{{{ord(own):x}}}" for own in style.quoted) + "]")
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
