"""Arrow's many types as the few that a table has: text, numbers, booleans, dates and durations."""

import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut._core.text import exact

# A sheet's column that holds both text and numbers: each cell as text and, where it is one, as the stored number.
MIXED = pa.struct({"roughcut_text": pa.large_string(), "roughcut_number": pa.float64()})
_FEW_CODES = 64


def mixed_cells(texts: list[str | None], numbers: list[float | None]) -> pa.Array:
    fields = [pa.array(texts, pa.large_string()), pa.array(numbers, pa.float64())]
    return pa.StructArray.from_arrays(fields, fields=list(MIXED))


def is_text(cells: pa.ChunkedArray | pa.Array) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def is_written(cells: pa.ChunkedArray | pa.Array) -> bool:
    """Whether any of the cells is text, which still has to be read."""
    return is_text(cells) or cells.type == MIXED


def holds_any(cells: pa.ChunkedArray, *characters: bytes) -> bool:
    """A quick look at the bytes of a column of text."""
    buffers = (bytes(chunk.buffers()[2] or b"") for chunk in cells.chunks)
    return any(character in buffer for buffer in buffers for character in characters)


def plain_cells(name: str, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The same values in a type that a table has. Keys, bytes and times of day become text."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return plain_cells(name, cells.cast(kind.value_type))
    if isinstance(kind, pa.BaseExtensionType) and kind.extension_name == "arrow.bool8":
        return pa.chunked_array([chunk.storage.cast(pa.bool_()) for chunk in cells.chunks], pa.bool_())
    if pa.types.is_nested(kind) and kind != MIXED:
        raise RoughcutError(
            f"Column {name!r} holds {kind}, but each cell must be one value. Leave it out with --ignore."
        )
    if pa.types.is_null(kind):
        return cells.cast(pa.float64())
    if pa.types.is_float16(kind):
        return cells.cast(pa.float32())
    if pa.types.is_date(kind):
        return cells.cast(pa.timestamp("us"))
    typed = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    if any(test(kind) for test in (*typed, pa.types.is_timestamp, pa.types.is_duration)) or is_written(cells):
        return cells
    return pa.chunked_array([as_text(cells)])


def as_text(column: Any) -> pa.Array:
    """Any column as Arrow text, with null for missing."""
    array = column if isinstance(column, pa.Array | pa.ChunkedArray) else pa.array(column, from_pandas=True)
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    kind = array.type
    if pa.types.is_dictionary(kind):
        return as_text(array.dictionary).take(array.indices)
    if pa.types.is_float16(kind):
        return as_text(array.cast(pa.float32()))
    if kind == MIXED:
        return array.field(0)
    if pa.types.is_timestamp(kind):
        return pc.replace_substring_regex(pc.cast(array, pa.large_string()), r"( 00:00:00)?(\.0+)?$", "")
    if pa.types.is_time(kind):
        return pc.replace_substring_regex(pc.cast(array, pa.large_string()), r"\.0+$", "")
    if pa.types.is_duration(kind):
        return as_text(array.to_pandas().dt.total_seconds())
    if not isinstance(kind, pa.BaseExtensionType) and not pa.types.is_nested(kind):
        try:
            return pc.cast(array, pa.large_string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            pass
    return pa.array([_spelled_out(cell) for cell in array.to_pylist()], pa.large_string())


def category_texts(cells: pa.ChunkedArray) -> pa.Array:
    """Cells as the texts by which categories are matched, in which 10000000000.0 is 10000000000."""
    texts = as_text(cells)
    if not pa.types.is_floating(cells.type):
        return texts
    encoded = pc.dictionary_encode(texts)
    distinct = [None if text == "nan" else exact(float(text)) for text in encoded.dictionary.to_pylist()]
    return pa.array(distinct, pa.large_string()).take(encoded.indices)


def distinct_texts(name: str, cells: pa.ChunkedArray) -> tuple[Array, list[str | None]]:
    """A code for each cell, and each code's text as a category. Only the distinct values are made into text."""
    if pa.types.is_signed_integer(cells.type) and len(cells) and not cells.null_count:
        values = cells.to_numpy().astype(np.intp, copy=False)
        if (high := int(values.max())) - (low := int(values.min())) < _FEW_CODES:  # These need no hashing.
            return values - low, [*map(str, range(low, high + 1)), None]
    if pa.types.is_dictionary(cells.type):
        encoded = cells.unify_dictionaries().combine_chunks()
    else:
        plain = plain_cells(name, cells).combine_chunks()
        encoded = pc.dictionary_encode(as_text(plain) if plain.type == MIXED else plain)
    texts = category_texts(plain_cells(name, pa.chunked_array([encoded.dictionary]))).to_pylist()
    indices = encoded.indices
    codes = indices.cast(pa.int32()).fill_null(len(texts)) if indices.null_count else indices
    return np.asarray(codes, dtype=np.intp), [*texts, None]


def text_hashes(name: str, cells: pa.ChunkedArray, folded: bool = False) -> Array:
    """The same for equal cells on every machine. If `folded`, also for those that differ in case or padding."""
    if pa.types.is_integer(cells.type):
        return np.asarray(cells.fill_null(0)).astype(np.uint64) * np.uint64(2) + np.asarray(cells.is_null())
    codes, texts = distinct_texts(name, cells)
    words = [(text or "").strip().casefold() if folded else text or "" for text in texts]
    return np.asarray(pd.util.hash_array(np.array(words, dtype=object), categorize=False)[codes])


def _spelled_out(cell: Any) -> str | None:
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, list | dict):
        return json.dumps(cell, default=str, ensure_ascii=False)
    return None if cell is None else str(cell)
