"""CSV and its relatives. Arrow parses them, after Python's `csv` has tidied any that are irregular."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from roughcut._core.errors import RoughcutError, note
from roughcut.formats.header import complete_names, find_header, used_width
from roughcut.formats.options import ReadOptions
from roughcut.formats.raw import MAX_CELL_LENGTH, RawTable, check_cell_lengths, distinct_names, text_columns
from roughcut.formats.separator import separator_of
from roughcut.formats.source import Source
from roughcut.table.arrow_cells import holds_any
from roughcut.table.marks import ALWAYS_MISSING

# How much of the file is searched for its header and its layout.
_HEAD_ROWS = 200
_HEAD_CHARACTERS = 1 << 22


class _Irregular(Exception):
    """Arrow cannot be trusted with this file as it stands."""


def read_delimited(source: Source, options: ReadOptions) -> RawTable:
    file = _File(source, options)
    return RawTable(
        source=source.name,
        names=file.names,
        read=file.read,
        stream=file.stream,
        line_of=file.line_of,
        separator=file.separator,
        n_bytes=source.path.stat().st_size,
    )


class _File:
    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._source, self._options = source, options
        self._original = self._path = source.utf8(options.encoding)
        with self._path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            head = file.read(_HEAD_CHARACTERS)
        if re.match(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:', head):
            raise RoughcutError(f"{source.name} looks like JSON, which is not read as a table. Save it as CSV.")
        self.separator = options.separator or separator_of(head)
        records = list(islice(self._records(), _HEAD_ROWS))
        rows = [row for _, row in records]
        self._n_above, names = find_header(source.name, rows, options.header)
        if any("\0" in name for name in names):
            raise source.undecodable("its header holds zero bytes")
        self._n_skipped = records[self._n_above - 1][0] if self._n_above else 0
        self.names = distinct_names(source.name, complete_names(names), options.rename_duplicates)
        if len(names) == 1 and " " in names[0] and not options.separator:
            note(f"Read {source.name} as one column. If spaces part its fields, give --separator ' '.")
        longest = max(sum(map(len, row)) + len(row) for row in rows)
        # Arrow needs each row within one block, and a block costs time for each column, so wide rows get more room.
        self._block = max(1 << 20, 16 * longest, min(512 * longest, 1 << 24))
        padded_quote = f'{self.separator} "' in head
        # In a table of one column, a gap is an empty line.
        self._keeps_empty_lines = options.keep_empty_rows and len(names) == 1
        if (
            padded_quote
            or (self._keeps_empty_lines and re.search(r"\n\r?\n", head))
            or all(len(row) != len(names) for row in rows[self._n_above :])
        ):
            self._tidy()

    def read(self, numeric: Sequence[str]) -> pa.Table:
        try:
            return self._checked(pa.csv.read_csv(str(self._path), **self._arrow_options(numeric)))
        except (pa.ArrowInvalid, _Irregular) as error:
            if not numeric:
                self._tidy(error)
            return self.read(())

    def stream(self) -> Iterator[pa.Table]:
        n_given = 0
        while True:
            try:
                n_seen = 0
                # From a Python file, as Arrow reads far ahead of a slow consumer when it opens the path itself.
                with self._path.open("rb") as file, pa.csv.open_csv(file, **self._arrow_options(())) as reader:
                    for batch in reader:
                        cells = self._checked(pa.table(batch))
                        fresh, n_seen = cells.slice(max(0, n_given - n_seen)), n_seen + len(cells)
                        if len(fresh):
                            n_given += len(fresh)
                            yield fresh
                return
            except (pa.ArrowInvalid, _Irregular) as error:
                self._tidy(error)

    def line_of(self, row: int) -> str:
        return f"line {next(islice(self._data_records(), row, None))[0]}"

    def _arrow_options(self, numeric: Sequence[str]) -> dict[str, object]:
        tidied = self._path != self._original
        types = dict.fromkeys(self.names, pa.large_string()) | dict.fromkeys(numeric, pa.float64())
        skipped = 1 if tidied else self._n_skipped
        return {
            "read_options": pa.csv.ReadOptions(column_names=self.names, skip_rows=skipped, block_size=self._block),
            "parse_options": pa.csv.ParseOptions(delimiter=self.separator, newlines_in_values=tidied),
            "convert_options": pa.csv.ConvertOptions(column_types=types, null_values=[*ALWAYS_MISSING, "NA"]),
        }

    def _checked(self, cells: pa.Table) -> pa.Table:
        """The cells without empty rows. A line break in a cell may come from a stray quote, which Arrow lets pass."""
        in_original = self._path == self._original
        if in_original and any(holds_any(column, b"\n", b"\r") for _, column in text_columns(cells)):
            raise _Irregular
        check_cell_lengths(self._source.name, cells)
        if self._options.keep_empty_rows:
            return cells
        blank = None
        for column in cells.columns:
            empty = pc.equal(pc.utf8_trim_whitespace(column), "") if column.type != pa.float64() else column.is_null()
            blank = empty if blank is None else pc.and_(blank, empty)
            if not pc.any(blank).as_py():
                return cells
        if any(column.type == pa.float64() for column in cells.columns):
            raise _Irregular  # A null number may have been a mark, and its row not empty.
        return cells.filter(pc.invert(blank))

    def _tidy(self, cause: Exception | None = None) -> None:
        """Copy the data with every row as wide as the header, or say which line is at fault."""
        if self._path != self._original:
            raise RoughcutError(f"{self._source.name} cannot be read as a table: {cause}.")
        copy, width = self._source.scratch(), len(self.names)
        with copy.open("w", encoding="utf-8", newline="") as file:
            file.write("names\n\n")
            writer = csv.writer(file, delimiter=self.separator)
            for line, row in self._data_records():
                if not used_width(row) <= width <= len(row):
                    found = max(used_width(row), min(len(row), width))
                    raise RoughcutError(
                        f"{self._source.name}, line {line}: found {found} field{'s' * (found != 1)} where the header "
                        f"has {width}. Mend or remove that line; a value that holds {self.separator!r} needs quotes."
                    )
                self._block = max(self._block, 4 * writer.writerow(row[:width]))
        self._path = copy

    def _data_records(self) -> Iterator[tuple[int, list[str]]]:
        """A line of nothing but separators is a row of gaps, where those are kept. Empty lines at the end never are."""
        width, empty_lines = len(self.names), list[int]()
        for line, row in islice(self._records(), self._n_above, None):
            if used_width(row) or (self._options.keep_empty_rows and len(row) >= width):
                yield from ((own, [""]) for own in empty_lines)
                empty_lines.clear()
                yield line, row
            elif self._keeps_empty_lines:
                empty_lines.append(line)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each record with the number of its last line."""
        with self._original.open(encoding="utf-8-sig", newline="") as file:
            # Spaces after a closing quote are padding; anything else there means that the quotes do not pair up.
            padding = re.compile(rf'(?<=[^"{re.escape(self.separator)}]") +(?={re.escape(self.separator)}|\r?$)')
            lines = (padding.sub("", line) if '" ' in line else line for line in file)
            reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
            line = 0
            try:
                for row in reader:
                    line = reader.line_num
                    yield line, row
            except UnicodeError as error:
                raise self._source.undecodable(error) from None
            except csv.Error as error:
                cause = f"a cell is longer than {MAX_CELL_LENGTH:,} characters, or " * ("limit" in str(error))
                raise RoughcutError(
                    f"{self._source.name}, line {line + 1}: {cause}a quote is opened and not closed. "
                    'Inside a quoted value, write a quote as "".'
                ) from None
