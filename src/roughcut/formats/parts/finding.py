"""From a folder, a glob or a lazy table to its parts. Parts that do not fit together are named before any is read."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from roughcut._core.errors import RoughcutError, listing, note
from roughcut.formats.detection import check_options, detect_format
from roughcut.formats.options import ReadOptions
from roughcut.formats.parquet import cell_bytes, column_positions, declared_target
from roughcut.formats.parts.kinds import Part, Partition, Query, RowGroups, Scanned, TextFile
from roughcut.formats.parts.layout import Layout, Parts
from roughcut.formats.parts.walking import files_in, root_of
from roughcut.formats.raw import check_names
from roughcut.formats.source import Source, plain_suffix
from roughcut.table.unread import is_path, lazy_library

# One Parquet or CSV file whose cells take more than this is read as a table in parts is.
LARGE_BYTES = 1 << 28
# Row groups are joined into parts of at least this many rows.
_PART_ROWS = 1 << 19
_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".parq": "parquet", ".csv": "csv", ".tsv": "csv"}
_WHOLE_NUMBER = re.compile(r"0|-?[1-9]\d{0,14}")


@dataclass(frozen=True)
class _File:
    name: str
    path: str
    keys: Mapping[str, Any] = field(default_factory=dict)
    filesystem: Any = None


def parts_of(data: Any, options: ReadOptions) -> Parts | None:
    """None for one file, and for a table in memory."""
    if isinstance(data, Parts):
        return data
    if library := lazy_library(data):
        check_options(options, "a table that is not a file", library)
        return {"arrow": _of_dataset, "polars": _of_query, "dask": _of_dask}[library](data, options)
    if is_path(data) and (paths := files_in(data)) is not None:
        return _of_files(str(data), paths, options)
    return None


def parts_if_large(data: Any, options: ReadOptions, n_jobs: int | None = None) -> Parts | None:
    """As `parts_of`, but one large Parquet or CSV file has parts too."""
    parts = parts_of(data, options)
    if parts is None and is_path(data) and Path(data).is_file() and not options.rename_duplicates:
        format = options.format or _FORMATS.get(plain_suffix(Path(data)))
        if format in ("parquet", "csv") and _cell_bytes(Path(data), format) > LARGE_BYTES:
            parts = _of_files(str(data), [Path(data)], options)
    return parts and replace(parts, n_jobs=n_jobs)


def _cell_bytes(path: Path, format: str) -> float:
    import pyarrow.parquet as pq

    try:
        return cell_bytes(pq.read_metadata(path)) if format == "parquet" else path.stat().st_size
    except (pa.ArrowException, OSError):  # The reader of one file will say what is wrong.
        return 0


def _of_files(source: str, paths: list[Path], options: ReadOptions) -> Parts:
    paths, format = _tables_among(source, paths, options.format)
    check_options(options, source, format)
    root = root_of(source)
    # One partition, named by itself, still has its columns. One file has only its own, whatever its size.
    while "=" in root.name and not Path(source).is_file():
        root = root.parent
    files = [_File(str(path), str(path.absolute()), _hive_keys(path.relative_to(root))) for path in paths]
    for file in files:
        if file.keys.keys() != files[0].keys.keys():
            raise RoughcutError(
                f"{file.name} is not partitioned as {files[0].name} is: by {listing(file.keys) or 'nothing'}, and not "
                f"by {listing(files[0].keys) or 'nothing'}. Move it away."
            )
    types = dict.fromkeys(files[0].keys, pa.large_string())
    if format == "csv":
        return _of_text_files(source, files, types, options)
    for name in types:
        if all(file.keys[name] is None or _WHOLE_NUMBER.fullmatch(file.keys[name]) for file in files):
            types[name] = pa.int64()
            files = [replace(own, keys={**own.keys, name: own.keys[name] and int(own.keys[name])}) for own in files]
    return _of_parquet_files(source, files, types, options)


def _tables_among(source: str, paths: list[Path], stated: str | None) -> tuple[list[Path], str]:
    """The files that hold the table, and their format."""
    formats = {path: _FORMATS.get(plain_suffix(path)) for path in paths}
    found = set(filter(None, formats.values()))
    if not paths:
        raise RoughcutError(f"There is no file in {source}. Check its name.")
    if stated is None and len(found) > 1:
        examples = " and ".join(str(next(path for path in paths if formats[path] == own)) for own in sorted(found))
        raise RoughcutError(
            f"{source} holds both CSV and Parquet files, such as {examples}. Choose one kind with a glob in quotes, "
            f'such as "{root_of(source).as_posix()}/**/*.parquet".'
        )
    format = stated or next(iter(found), None)
    if format is None:
        with Source(paths[0]) as first:
            format = detect_format(first)
    if format not in ("parquet", "csv"):
        raise RoughcutError(f"Only Parquet and CSV files are read as parts of one table. Name one file in {source}.")
    kept = [path for path in paths if formats[path] == format] or paths
    if others := sorted(set(paths) - set(kept)):
        note(
            f"Left out {listing(map(str, others), 3)}: the table's files are {format.upper()}.",
            shareable=f"Left out the files that are not {format.upper()}.",
        )
    return kept, format


def _hive_keys(path: Path) -> dict[str, str | None]:
    """What folders such as year=2024 say, as text."""
    import pyarrow.dataset as ds

    names = list(dict.fromkeys(folder.split("=")[0] for folder in path.parts[:-1] if "=" in folder))
    if not names:
        return {}
    found = ds.HivePartitioning(pa.schema(dict.fromkeys(names, pa.string()))).parse(f"/{path.as_posix()}")
    return dict.fromkeys(names) | ds.get_partition_keys(found)


def _layout(source: str, first: str, stored: Sequence[str], keys: Mapping[str, Any], options: ReadOptions) -> Layout:
    """A key that the files hold too is read from them."""
    check_names(first, stored)
    types = {name: kind for name, kind in keys.items() if name not in stored}
    return Layout(source=source, first=first, names=[*stored, *types], options=options, keys=tuple(types), types=types)


def _of_text_files(source: str, files: list[_File], keys: Mapping[str, Any], options: ReadOptions) -> Parts:
    parts = [TextFile(name=file.name, path=file.path, keys=file.keys) for file in files]
    with parts[0].opened([], options) as raw:
        layout = replace(_layout(source, raw.source, raw.names, keys, options), exact=False, separator=raw.separator)
    return Parts(layout, parts, sum(Path(file.path).stat().st_size for file in files))


def _of_parquet_files(source: str, files: list[_File], keys: Mapping[str, Any], options: ReadOptions) -> Parts:
    parts, n_bytes, types, mixed = list[Part](), 0.0, dict[str, pa.DataType](), set[str]()
    clashes = dict[str, str]()
    for file in files:
        metadata, schema = _footer(file)
        fields = [schema.field(at) for at in column_positions(schema)]
        if file is files[0]:
            layout = _layout(source, file.name, [own.name for own in fields], keys, options)
            layout = replace(layout, target=declared_target(schema))
        layout.check_columns(file.name, [own.name for own in fields])
        for own in fields:
            if own.name not in clashes and (earlier := types.setdefault(own.name, own.type)) != own.type:
                if (common := _common_type(own.type, earlier)) is None:
                    clashes[own.name] = (
                        f"In {file.name}, column {own.name!r} holds {own.type}, but in earlier files {earlier}. "
                        "Write them alike."
                    )
                types[own.name] = earlier if common is None else common
                mixed.add(own.name)
        parts += _row_groups(file, metadata)
        n_bytes += cell_bytes(metadata)
    layout = replace(layout, types={**layout.types, **{name: types[name] for name in mixed}}, clashes=clashes)
    return Parts(layout, parts, n_bytes)


def _footer(file: _File) -> tuple[Any, pa.Schema]:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(file.path, filesystem=file.filesystem) as opened:
            return opened.metadata, opened.schema_arrow
    except (pa.ArrowException, OSError) as error:
        raise RoughcutError(f"{file.name} cannot be read as Parquet: {error}") from None


def _common_type(later: pa.DataType, earlier: pa.DataType) -> pa.DataType | None:
    """Whole numbers go with fractions, and a column of nothing but gaps with anything."""
    kinds = [earlier, later]
    if not all(pa.types.is_dictionary(own) or pa.types.is_null(own) for own in kinds):
        kinds = [own.value_type if pa.types.is_dictionary(own) else own for own in kinds]
    try:
        return pa.unify_schemas([pa.schema({"": own}) for own in kinds], promote_options="permissive").field(0).type
    except pa.ArrowException:
        return None


def _row_groups(file: _File, metadata: Any) -> Iterator[RowGroups]:
    groups, first_row, n_rows = list[int](), 0, 0
    whole = RowGroups(name=file.name, keys=file.keys, path=file.path, filesystem=file.filesystem, groups=(), n_rows=0)
    for at in range(metadata.num_row_groups):
        groups.append(at)
        if (n_rows := n_rows + metadata.row_group(at).num_rows) >= _PART_ROWS:
            yield replace(whole, groups=tuple(groups), first_row=first_row, n_rows=n_rows)
            groups, first_row, n_rows = [], first_row + n_rows, 0
    if groups or not first_row:
        yield replace(whole, groups=tuple(groups), first_row=first_row, n_rows=n_rows)


def _of_dataset(dataset: Any, options: ReadOptions) -> Parts:
    import pyarrow.dataset as ds

    source, schema = "the dataset", dataset.schema
    layout = _layout(source, source, [schema.names[at] for at in column_positions(schema)], {}, options)
    try:
        fragments = list(dataset.get_fragments()) if isinstance(dataset, ds.FileSystemDataset) else []
    except ValueError:  # A filtered dataset does not list them.
        fragments = []
    if fragments and isinstance(dataset.format, ds.ParquetFileFormat):
        files = [
            _File(own.path, _whole_path(own), ds.get_partition_keys(own.partition_expression), own.filesystem)
            for own in fragments
        ]
        keys = {own.name: own.type for own in schema if any(own.name in file.keys for file in files)}
        stored = _footer(files[0])[1]
        # Otherwise the user has given it a schema of their own, which only Arrow's scanner applies.
        if [own for own in schema if own.name not in keys] == [own for own in stored if own.name not in keys]:
            return _of_parquet_files(source, files, keys, options)
    parts = [Scanned(name=own.path, source=own, schema=schema) for own in fragments]
    return Parts(layout, parts or [Scanned(name=source, source=dataset)])


def _whole_path(fragment: Any) -> str:
    """A worker may have started in another folder."""
    return os.path.abspath(fragment.path) if fragment.filesystem.type_name == "local" else fragment.path


def _of_query(frame: Any, options: ReadOptions) -> Parts:
    source = "the lazy frame"
    return Parts(
        _layout(source, source, frame.collect_schema().names(), {}, options), [Query(name=source, frame=frame)]
    )


def _of_dask(frame: Any, options: ReadOptions) -> Parts:
    source = "the Dask DataFrame"
    if not all(isinstance(name, str) for name in frame.columns):
        raise RoughcutError("Each column of a Dask DataFrame needs a name, as text.")
    # Dask joins small partitions of files when few columns are read, unless it has to keep them apart.
    frame = frame.map_partitions(_as_it_is, meta=frame._meta, enforce_metadata=False)
    parts = [Partition(name=f"partition {at}") for at in range(len(frame.to_delayed()))]
    return Parts(_layout(source, source, list(frame.columns), {}, options), parts, frame=frame)


def _as_it_is(partition: Any) -> Any:
    return partition
