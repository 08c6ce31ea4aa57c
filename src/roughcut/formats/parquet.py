"""Parquet, whose columns come typed."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from roughcut._core.errors import RoughcutError
from roughcut.formats.options import ReadOptions
from roughcut.formats.raw import RawTable, check_cell_lengths, distinct_names
from roughcut.formats.source import Source, check_unpacked_size

TARGET_KEY = b"roughcut.target"


def read_parquet(source: Source, options: ReadOptions) -> RawTable:
    import pyarrow.parquet as pq

    def damaged(error: Exception) -> RoughcutError:
        return RoughcutError(f"{source.name} cannot be read as Parquet: {error}")

    try:
        metadata, schema = pq.read_metadata(source.path), pq.read_schema(source.path)
    except (pa.ArrowException, OSError) as error:
        raise damaged(error) from None
    unpacked = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
    check_unpacked_size(source.name, unpacked, source.path.stat().st_size)
    positions = column_positions(schema)
    names = distinct_names(source.name, [schema.names[at] for at in positions], options.rename_duplicates)

    def stream() -> Iterator[pa.Table]:
        try:
            with pq.ParquetFile(source.path, page_checksum_verification=True) as file:
                for batch in file.iter_batches():
                    cells = pa.table(batch).select(positions).rename_columns(names)
                    check_cell_lengths(source.name, cells)
                    yield cells
        except (pa.ArrowException, OSError) as error:
            raise damaged(error) from None

    return RawTable(
        source=source.name,
        names=names,
        read=lambda numeric: pa.concat_tables(stream()),
        stream=stream,
        line_of=lambda row: f"row {row + 1}",
        target=declared_target(schema),
        n_bytes=cell_bytes(metadata),
        exact=True,
    )


def column_positions(schema: pa.Schema) -> list[int]:
    """A frame's unnamed index is not one of its columns."""
    return [
        at for at, name in enumerate(schema.names) if not name.startswith(("__index_level_", "__null_dask_index__"))
    ]


def declared_target(schema: pa.Schema) -> str | None:
    return (schema.metadata or {}).get(TARGET_KEY, b"").decode(errors="replace") or None


def cell_bytes(metadata: Any) -> float:
    """About what a file's cells take in memory, where a number has eight bytes."""
    unpacked = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
    return max(unpacked, 8 * metadata.num_rows * metadata.num_columns)
