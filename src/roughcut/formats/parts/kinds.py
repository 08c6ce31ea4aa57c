"""The kinds of part. Each says where some rows are, and can be sent to another machine to be read there."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar

import pyarrow as pa

from roughcut._core.errors import RoughcutError
from roughcut.formats.delimited import read_delimited
from roughcut.formats.options import ReadOptions
from roughcut.formats.raw import RawTable, check_cell_lengths
from roughcut.formats.source import Source
from roughcut.formats.totals import batches_without_total

# A batch has so many rows, or fewer if they would have more cells than this.
_BATCH_ROWS, _BATCH_CELLS = 1 << 17, 1 << 22
# Without a buffer, Arrow reads each column of a row group whole, however long that is.
_BUFFER_BYTES = 1 << 16


def batch_rows(n_columns: int) -> int:
    return max(min(_BATCH_ROWS, _BATCH_CELLS // max(n_columns, 1)), 1)


@dataclass(frozen=True, kw_only=True, eq=False)
class Part:
    """`keys` are the values of its Hive partition. It begins at `first_row` of what `name` names."""

    name: str
    keys: Mapping[str, Any] = field(default_factory=dict)
    n_rows: int | None = None
    first_row: int = 0
    # Whether its rows are computed anew for each pass, and so may come in another order.
    is_computed: ClassVar[bool] = False

    @contextmanager
    def opened(self, columns: Sequence[str], options: ReadOptions) -> Iterator[RawTable]:
        """Its batches have at least these columns. It has no `names` unless they have yet to be checked."""

        def stream() -> Iterator[pa.Table]:
            try:
                for batch in self._batches(list(columns)):
                    check_cell_lengths(self.name, cells := pa.table(batch))
                    yield cells
            except self._errors() as error:
                raise RoughcutError(f"{self.name} cannot be read: {error}") from None

        yield _raw(self.name, stream, lambda row: f"row {self.first_row + row + 1}")

    def _batches(self, columns: list[str]) -> Iterable[Any]:
        raise NotImplementedError

    def _errors(self) -> tuple[type[Exception], ...]:
        return pa.ArrowException, OSError


def _raw(name: str, stream: Callable[[], Iterator[pa.Table]], line_of: Callable[[int], str]) -> RawTable:
    return RawTable(
        source=name, names=[], read=lambda _: pa.concat_tables(stream()), stream=stream, line_of=line_of, exact=True
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class RowGroups(Part):
    """Some of a Parquet file's row groups."""

    path: str
    filesystem: Any = None
    groups: tuple[int, ...]

    def _batches(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        import pyarrow.parquet as pq

        how = {"pre_buffer": False, "buffer_size": _BUFFER_BYTES, "page_checksum_verification": True}
        with pq.ParquetFile(self.path, filesystem=self.filesystem, **how) as file:
            # Asked for several at once, Arrow holds on to them all.
            for group in self.groups:
                yield from file.iter_batches(batch_rows(len(columns)), [group], columns, use_threads=False)


@dataclass(frozen=True, kw_only=True, eq=False)
class TextFile(Part):
    """A CSV file, which is read as it would be by itself."""

    path: str

    @contextmanager
    def opened(self, columns: Sequence[str], options: ReadOptions) -> Iterator[RawTable]:
        with Source(self.path, self.name) as source:
            raw = read_delimited(source, options)
            yield replace(raw, stream=partial(batches_without_total, raw))


@dataclass(frozen=True, kw_only=True, eq=False)
class Scanned(Part):
    """An Arrow dataset or, with that dataset's `schema`, one of its fragments."""

    source: Any
    schema: pa.Schema | None = None

    def _batches(self, columns: list[str]) -> Iterable[pa.RecordBatch]:
        import pyarrow.dataset as ds

        how = {} if self.schema is None else {"schema": self.schema}
        if isinstance(format := getattr(self.source, "format", None), ds.ParquetFileFormat):
            # Options that the user has set, as for encrypted files, are left as they are.
            own = format.default_fragment_scan_options
            if own.equals(ds.ParquetFragmentScanOptions()) and getattr(own, "decryption_config", None) is None:
                how["fragment_scan_options"] = ds.ParquetFragmentScanOptions(page_checksum_verification=True)
        size = batch_rows(len(columns))
        return self.source.to_batches(columns=columns, batch_size=size, batch_readahead=1, fragment_readahead=1, **how)


@dataclass(frozen=True, kw_only=True, eq=False)
class Query(Part):
    """A lazy Polars frame. It is one part, as each slice of it could cost the whole query."""

    frame: Any
    is_computed = True

    def _batches(self, columns: list[str]) -> Iterator[pa.Table]:
        frame = self.frame.select(columns)
        streams = hasattr(frame, "collect_batches")
        for batch in frame.collect_batches(chunk_size=batch_rows(len(columns))) if streams else [frame.collect()]:
            yield batch.to_arrow()

    def _errors(self) -> tuple[type[Exception], ...]:
        import polars

        return polars.exceptions.PolarsError, *super()._errors()


@dataclass(frozen=True, kw_only=True, eq=False)
class Partition(Part):
    """One of a Dask DataFrame's. It gets its pandas `frame` where Dask has computed that."""

    frame: Any = None
    is_computed = True

    def _batches(self, columns: list[str]) -> Iterable[pa.RecordBatch]:
        cells = pa.Table.from_pandas(self.frame[columns], preserve_index=False, nthreads=1)
        return cells.replace_schema_metadata().to_batches(batch_rows(len(columns)))
