"""Opening a table of any format: to find out its types, or to read it by those of a model."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from roughcut._core.errors import RoughcutError, check_choice, listing, note
from roughcut.formats.detection import READERS, check_options, detect_format
from roughcut.formats.faithful import FaithfulTypist
from roughcut.formats.options import ReadOptions, find_column, matching_name
from roughcut.formats.parts.finding import parts_of
from roughcut.formats.parts.joined import joined_parts
from roughcut.formats.raw import Declared, RawTable
from roughcut.formats.room import check_room
from roughcut.formats.source import Source
from roughcut.formats.totals import batches_without_total, without_total
from roughcut.formats.typist import Typist
from roughcut.table import Column, Table, label_text
from roughcut.table.column import as_series
from roughcut.table.form import attach_forms
from roughcut.table.reader import Origin, Reader, completed
from roughcut.table.schema import Schema
from roughcut.table.table import lacking_columns


def read_table(
    path: str | os.PathLike[str],
    *,
    schema: Schema | None = None,
    format: str | None = None,
    header: bool | None = None,
    rename_duplicates: bool = False,
    sheet: str | int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    na: Sequence[str] = (),
    missing_kinds: bool = False,
    types: Mapping[str, str] | None = None,
    ordered: Mapping[str, Sequence[Any]] | None = None,
) -> pd.DataFrame:
    """Read a file into a typed frame.

    A cell that cannot be typed without a guess is refused with its line and column. Anything that is skipped or
    merged gets a `RoughcutWarning`. The frame remembers how its cells were written, and so does a model fitted on it.

    Parameters
    ----------
    path : str or path
        A file, which may be compressed, or "-" for standard input. A folder or a glob of Parquet or CSV files is one
        table, with any Hive partitions as columns.
    schema : Schema, optional
        A model's `schema`. The columns that its rules use are then read as `roughcut predict` reads them, and are all
        that the frame holds.
    format : {"csv", "excel", "parquet", "arff", "keel", "lers", "rses", "isf", "c45"}, optional
        By default it is told from the extension and the first bytes.
    header : bool, optional
        False if the first row is data. The columns are then column_1, column_2 and so on.
    rename_duplicates : bool, default=False
        Call a second column of one name `name_2`, and so on. Otherwise such a file is refused.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1. By default, the first that is visible.
    separator : str, optional
        The character between cells. By default it is detected.
    encoding : str, optional
        The text's encoding, such as "cp1251". By default it is detected.
    decimal : {".", ","}, optional
        The decimal mark, where numbers such as 1,234 leave it open.
    day_first : bool, optional
        Whether the day comes first, where dates such as 01/02/2024 leave it open.
    na : list of str, optional
        More texts that mean a missing value.
    missing_kinds : bool, default=False
        Give `Missing.DO_NOT_CARE` for a missing `*` and `Missing.ATTRIBUTE_CONCEPT` for `-`, not NaN.
    types : dict of str, optional
        By column: "number", "date", "boolean", "category", or "text" for categories exactly as they are spelled.
    ordered : dict of list, optional
        By column, its levels from low to high.

    Returns
    -------
    DataFrame
        The table. Its `attrs["target"]` names the target, where the format does. From an `.isf` file,
        `attrs["preferences"]` has the directions of the criteria.
    """
    options = ReadOptions(
        format=format,
        header=header,
        rename_duplicates=rename_duplicates,
        sheet=sheet,
        separator=separator,
        encoding=encoding,
        decimal=decimal,
        day_first=day_first,
        na=na,
        missing_kinds=missing_kinds,
        types=types or {},
        ordered=ordered or {},
        keep_empty_rows=schema is not None,
    )
    with open_table(path, options) as file:
        return file.frame() if schema is None else file.frame_by(schema)


@contextmanager
def open_table(path: Any, options: ReadOptions) -> Iterator["TableFile"]:
    if options.format is not None:
        check_choice("format", options.format, READERS)
    if parts := parts_of(path, options):
        yield TableFile(joined_parts(parts), options)
        return
    with Source(path) as source:
        format = options.format or detect_format(source)
        check_options(options, source.name, format)
        yield TableFile(READERS[format](source, options), options)


class TableFile:
    """An open table. Types come from the user's options, else from `expect`, else from the format or the cells."""

    def __init__(self, raw: RawTable, options: ReadOptions) -> None:
        self.raw, self._options = raw, options
        self._declared = dict(raw.declared)
        self._stated = {find_column(name, raw.names): Declared(kind) for name, kind in options.types.items()}
        for name, levels in options.ordered.items():
            texts = tuple(label_text(level).strip() for level in levels)
            if len(set(texts)) < max(len(texts), 2):
                raise RoughcutError(
                    f"Column {name!r} needs two or more different levels in order, not {listing(texts)}."
                )
            self._stated[find_column(name, raw.names)] = Declared("ordered", texts)

    def expect(self, types: Mapping[str, Declared]) -> None:
        """Read these columns as these types, unless the format declares a date, whose pattern it knows."""
        for name, declared in types.items():
            if not (name in self._declared and self._declared[name].kind == declared.kind == "date"):
                self._declared[name] = declared

    def frame(self, columns: list[str] | None = None) -> pd.DataFrame:
        """These columns, typed; by default all that the file does not say to ignore."""
        if columns is None and self.raw.ignored:
            columns = self.without_ignored(self.raw.names)
        typist = Typist(self.raw, self._options, self._declared | self._stated)
        cells = self._read(typist.plain_numbers(self._first_batch()))
        return self._typed(typist, without_total(self.raw, cells), columns)

    def faithful_frame(self, columns: list[str], keep_numerals: bool) -> pd.DataFrame:
        """These columns with every row, and no value merged or rounded. See `FaithfulTypist`."""
        self._first_batch()
        typist = FaithfulTypist(self.raw, self._options, self._declared | self._stated, keep_numerals)
        return self._typed(typist, self._read(()), columns)

    def frame_by(self, schema: Schema) -> pd.DataFrame:
        """The columns that a model uses, read by its schema and under its names."""
        self._first_batch()
        cells = without_total(self.raw, self._read(()))
        columns = self._columns_by(schema, self._reader(schema), cells, 0)
        frame = pd.DataFrame({name: as_series(column) for name, column in columns.items()}, range(len(cells)))
        attach_forms(frame, {own.name: replace(own.form, spellings=()) for own in schema.used})
        return frame

    def batches_by(self, schema: Schema) -> Iterator[tuple[pa.Table, Table]]:
        """Each batch's cells as the file has them, and its rows as a model's rules take them."""
        for cells, (columns,) in self.batches_with_gaps(schema):
            yield cells, completed(schema, columns, len(cells))

    def batches_with_gaps(self, *schemas: Schema) -> Iterator[tuple[pa.Table, list[dict[str, Column]]]]:
        """Each batch's cells as the file has them and, for each schema, its used columns with no gap filled."""
        readers, first_row = [(schema, self._reader(schema)) for schema in schemas], 0
        for cells in batches_without_total(self.raw):
            yield cells, [self._columns_by(schema, reader, cells, first_row) for schema, reader in readers]
            first_row += len(cells)

    def names_for(self, schema: Schema) -> list[str]:
        """The file's own names for the columns that a schema uses."""
        self._reader(schema)
        spellings = self._spellings(schema)
        return [spellings[own.name] for own in schema.used]

    def columns_by(self, schema: Schema, cells: pa.Table, first_row: int) -> dict[str, Column]:
        """The used columns of one batch, which need have no others, with no gap filled."""
        return self._columns_by(schema, self._reader(schema), cells, first_row)

    def without_ignored(self, names: list[str]) -> list[str]:
        if ignored := [name for name in names if name in self.raw.ignored]:
            message = f"Left out {listing(ignored)}, as {self.raw.source} says to."
            note(message, shareable=message)
        return [name for name in names if name not in ignored]

    def _read(self, numeric: Sequence[str]) -> pa.Table:
        check_room(self.raw.source, self.raw.n_bytes)
        return self.raw.read(numeric)

    def _first_batch(self) -> pa.Table:
        head = next(self.raw.stream(), None)
        if head is None or not len(head):
            raise RoughcutError(f"{self.raw.source} has a header but no rows.")
        return head

    def _typed(self, typist: Typist, cells: pa.Table, columns: list[str] | None) -> pd.DataFrame:
        self.raw.refuse_clashes(cells.column_names if columns is None else columns)
        frame = typist.frame(cells if columns is None else cells.select(columns))
        if self.raw.target in frame:
            frame.attrs["target"] = self.raw.target
        if self.raw.preferences:
            frame.attrs["preferences"] = dict(self.raw.preferences)
        return frame

    def _reader(self, schema: Schema) -> Reader:
        spellings = self._spellings(schema)
        if absent := [own.name for own in schema.used if own.name not in spellings]:
            raise lacking_columns(self.raw.source, absent, self.raw.names)
        self.raw.refuse_clashes([spellings[own.name] for own in schema.used])
        options, raw = self._options, self.raw
        origin = Origin(
            decimal=options.decimal,
            day_first=options.day_first,
            marks=tuple(options.na),
            semicolons=raw.semicolons,
            lers_marks=raw.missing_kinds,
            exact=raw.exact,
        )
        return Reader(schema, origin)

    def _spellings(self, schema: Schema) -> dict[str, str]:
        """The file's own name for each of the model's columns that it has."""
        present = set(self.raw.names)
        found = {own.name: own.name for own in schema if own.name in present}
        others = [name for name in self.raw.names if name not in found]
        alike = {own.name: matching_name(own.name, others) for own in schema.used if own.name not in found}
        return found | {name: spelled for name, spelled in alike.items() if spelled is not None}

    def _columns_by(self, schema: Schema, reader: Reader, cells: pa.Table, first_row: int) -> dict[str, Column]:
        spellings = self._spellings(schema)
        held = set(cells.column_names)
        by_name: dict[str, Any] = {name: cells[spelled] for name, spelled in spellings.items() if spelled in held}
        for own in schema.used:
            declared = self.raw.declared.get(spelled := spellings[own.name])
            if declared and declared.kind == own.kind and own.kind in ("number", "date"):
                # The format says how these are written, whatever the model's file did.
                typist = Typist(self.raw, self._options, {spelled: declared}, first_row)
                by_name[own.name] = typist.frame(cells.select([spelled]))[spelled]
        return reader.columns(by_name, self.raw.complaint(first_row))
