"""Writing a table as CSV, Parquet, ARFF or LERS. A value that the format would lose is refused."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice, note
from roughcut._core.files import atomic_file
from roughcut.formats.csv_output import are_formulas, csv_header, csv_lines, joined, lines_of
from roughcut.formats.options import find_column
from roughcut.formats.parquet import TARGET_KEY
from roughcut.table import Missing, label_text
from roughcut.table.arrow_cells import as_text
from roughcut.table.column import infer_column, without_marks
from roughcut.table.marks import ALWAYS_MISSING

_SUFFIXES = {".csv": "csv", ".parquet": "parquet", ".pq": "parquet", ".arff": "arff", ".lers": "lers", ".txt": "lers"}
_BATCH_ROWS = 1 << 18


@dataclass(frozen=True, eq=False)
class _Column:
    """`cells` is null where a value is missing, and `marks` gives its kind (see `Column.marks`)."""

    name: str
    kind: str
    cells: pa.Array
    marks: Array

    @property
    def wordy(self) -> bool:
        return self.kind in ("category", "ordered")

    def texts(self, blank: str | None) -> pa.Array:
        """With each kind of missing value as its symbol, and `blank` for one of no stated kind."""
        symbols = pa.array([blank, *(kind.value for kind in Missing)], pa.large_string())
        return pc.coalesce(as_text(self.cells), symbols.take(self.marks))

    def refuse(self, lost: Any, why: str) -> None:
        if (lost := np.asarray(pa.array(lost).fill_null(False))).any():
            row = int(lost.argmax())
            raise RoughcutError(f"Column {self.name!r} holds {self.texts('')[row].as_py()!r} in row {row + 1}, {why}")


def write_table(
    frame: pd.DataFrame,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    target: str | None = None,
    formulas: str | None = None,
) -> None:
    """Write a frame to a file, whole or not at all. A value that the format would lose is refused.

    Parameters
    ----------
    frame : DataFrame
        The table. Its index is not written.
    path : str or path-like
        The file to write or replace.
    format : {"csv", "parquet", "arff", "lers"}, default=None
        By default it is told from the extension.
    target : str, default=None
        The column to mark as the target, in the formats that can. By default ``frame.attrs["target"]``, if set.
    formulas : {"keep", "quote"}, default=None
        What to do with CSV text that a spreadsheet would run: write it as it is, or after an apostrophe. None
        refuses it.
    """
    format = output_format(path, format)
    check_choice("formulas", formulas, (None, "keep", "quote"))
    columns = [_column(str(name), series) for name, series in frame.items()]
    target = target or frame.attrs.get("target")
    target = target and find_column(target, (column.name for column in columns))
    for column in columns:
        if format in ("parquet", "arff"):
            column.refuse(
                column.marks > Missing.LOST.code,
                f"a kind of missing value that {format.upper()} lacks. Write LERS or CSV.",
            )
        if column.kind == "ordered" and format != "parquet":
            note(f"The file will not say that column {column.name!r} is ordered. Give --ordered when reading it.")
    with atomic_file(path) as file:
        _WRITERS[format](columns, target, formulas, file)


def output_format(path: str | os.PathLike[str], format: str | None) -> str:
    format = format or _SUFFIXES.get(Path(path).suffix.lower())
    if format is None:
        raise RoughcutError(
            f"Cannot tell a format from the name {path}. End it in .csv, .parquet, .arff or .lers, or give --to."
        )
    check_choice("The format to write", format, _WRITERS)
    return format


def _column(name: str, series: pd.Series) -> _Column:
    kind = infer_column(name, series.iloc[:0] if series.dtype != object else series).attribute.kind
    values, marks = without_marks(series)
    if values.dtype == object and kind == "category":
        values = values.map(label_text, na_action="ignore")
    cells = pa.array(values, from_pandas=True)
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    return _Column(name, kind, cells, np.zeros(len(series), dtype=np.uint8) if marks is None else marks)


def _batches(texts: list[pa.Array]) -> Iterator[list[pa.Array]]:
    return ([own.slice(at, _BATCH_ROWS) for own in texts] for at in range(0, len(texts[0]), _BATCH_ROWS))


def _write_csv(columns: list[_Column], target: str | None, formulas: str | None, file: BinaryIO) -> None:
    names = _Column(
        "names",
        "category",
        pa.array([own.name for own in columns], pa.large_string()),
        np.zeros(len(columns), np.uint8),
    )
    for column in [names, *(own for own in columns if own.wordy)]:
        texts = as_text(column.cells)
        if column is not names:
            lost = pc.is_in(pc.utf8_trim_whitespace(texts), pa.array(ALWAYS_MISSING, texts.type))
            column.refuse(lost, "which CSV cannot tell from a missing value. Write Parquet or ARFF.")
        if formulas is None:
            column.refuse(
                are_formulas(texts), "which a spreadsheet would run. Give --formulas quote, or --formulas keep."
            )
    texts = [column.texts("") for column in columns]
    # A row of empty cells would be skipped as an empty row.
    empty = np.logical_and.reduce([np.asarray(pc.equal(own, "")) for own in texts])
    texts[0] = pc.if_else(empty, pa.scalar("?", pa.large_string()), texts[0])
    file.write(csv_header(names.cells.to_pylist(), formulas == "quote"))
    file.writelines(csv_lines(batch, formulas == "quote") for batch in _batches(texts))


def _write_parquet(columns: list[_Column], target: str | None, formulas: str | None, file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    pq.write_table(pa.table({own.name: own.cells for own in columns}, metadata={TARGET_KEY: target or ""}), file)


def _arff_quoted(texts: pa.Array) -> pa.Array:
    for plain, escaped in (("\\", "\\\\"), ("'", "\\'"), ("\n", "\\n"), ("\r", "\\r"), ("\t", "\\t")):
        texts = pc.replace_substring(texts, plain, escaped)
    return pc.if_else(pc.match_substring_regex(texts, r"^[A-Za-z0-9_.+-]+$"), texts, joined("'", texts, "'"))


def _write_arff(columns: list[_Column], target: str | None, formulas: str | None, file: BinaryIO) -> None:
    # By custom, ARFF's target is its last column.
    columns = sorted(columns, key=lambda column: column.name == target)
    header, texts = ["@relation table"], []
    for column, name in zip(columns, _arff_quoted(as_text([own.name for own in columns])).to_pylist(), strict=True):
        own, kind = as_text(column.cells), "numeric"
        if column.kind == "date":
            moments = (
                column.cells if pa.types.is_timestamp(column.cells.type) else column.cells.cast(pa.timestamp("us"))
            )
            column.refuse(
                pc.not_equal(moments, pc.floor_temporal(moments, unit="millisecond")), "finer than ARFF's milliseconds."
            )
            own, kind = moments.cast(pa.timestamp("ms")).cast(pa.large_string()), "date 'yyyy-MM-dd HH:mm:ss.SSS'"
        elif column.kind != "number":
            levels = (
                as_text(column.cells.dictionary)
                if pa.types.is_dictionary(column.cells.type)
                else pc.unique(own).drop_null().sort()
            )
            kind = f"{{{','.join(_arff_quoted(levels).to_pylist())}}}" if len(levels) else "string"
        header.append(f"@attribute {name} {kind}")
        texts.append(_arff_quoted(own).fill_null("?"))
    file.write("\n".join([*header, "@data", ""]).encode())
    file.writelines(lines_of(batch, ",") for batch in _batches(texts))


def _write_lers(columns: list[_Column], target: str | None, formulas: str | None, file: BinaryIO) -> None:
    if target is None:
        target = columns[-1].name
        note(f"LERS needs a decision, so the last column, {target!r}, is marked as one. Choose another with --target.")
    texts = []
    for column in columns:
        if not re.fullmatch(r"[^\s!]*[^\s!\]]", column.name):
            raise RoughcutError(
                f"LERS cannot hold the name {column.name!r}: it allows no space or !, nor a last ]. Rename it."
            )
        own = column.texts("?")
        if column.wordy:
            unfit = pc.match_substring_regex(as_text(column.cells), r"[\s\pZ\pC!]|^[?*-]?$")
            column.refuse(
                unfit,
                "but LERS allows no space or ! in a value, and takes ?, * and - as missing. Write another format.",
            )
            specified = pc.unique(as_text(column.cells)).drop_null()
            if (
                column.name != target
                and pc.all(pc.match_substring_regex(specified, r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$")).as_py()
            ):
                changed = pc.not_equal(as_text(column.cells), as_text(pc.cast(as_text(column.cells), pa.float64())))
                column.refuse(changed, "which LERS would read back as a different number. Write another format.")
        texts.append(pc.replace_substring(own, " ", "T"))
    roles = " ".join("d" if column.name == target else "a" for column in columns)
    file.write(f"< {roles} >\n[ {' '.join(column.name for column in columns)} ]\n".encode())
    file.writelines(lines_of(batch, " ") for batch in _batches(texts))


_WRITERS: dict[str, Callable[[list[_Column], str | None, str | None, BinaryIO], None]] = {
    "csv": _write_csv,
    "parquet": _write_parquet,
    "arff": _write_arff,
    "lers": _write_lers,
}
