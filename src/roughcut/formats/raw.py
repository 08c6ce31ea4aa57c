"""A table as a file holds it, before its cells are typed. Every reader gives one."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.errors import RoughcutError, listing, note
from roughcut.table.arrow_cells import is_text
from roughcut.table.texts import Complaint

MAX_COLUMNS = 100_000
MAX_CELL_LENGTH = 131_072

_BATCH_ROWS = 65_536


@dataclass(frozen=True)
class Declared:
    """A column's type as a format, a model or the user states it: one of `options.TYPES`, or "ordered".

    `levels` are an ordered column's levels, or the spellings that categories should take. `pattern` is the strptime
    pattern of dates.
    """

    kind: str
    levels: tuple[str, ...] = ()
    pattern: str | None = None


@dataclass(kw_only=True)
class RawTable:
    """`read(numeric)` gives all cells, and may already parse the named columns as numbers. `stream()` gives them in
    batches, with memory that does not grow with the file.

    `line_of(row)` says where a row stands in the file. `exact` marks a format whose missing cells are already null
    and whose text is meant as written; with `missing_kinds`, ?, * and - are missing in it. `ignored` are the columns
    that the file says to leave out. Read whole, its cells would take about `n_bytes`. If it is `in_parts`, it may
    have `clashes`: by column, how the parts differ in its type.
    """

    source: str
    names: list[str]
    read: Callable[[Sequence[str]], pa.Table]
    stream: Callable[[], Iterator[pa.Table]]
    line_of: Callable[[int], str]
    target: str | None = None
    declared: Mapping[str, Declared] = field(default_factory=dict)
    ignored: Sequence[str] = ()
    # The columns that the file calls a gain or a cost.
    preferences: Mapping[str, str] = field(default_factory=dict)
    separator: str | None = None
    exact: bool = False
    missing_kinds: bool = False
    n_bytes: float = 0
    in_parts: bool = False
    clashes: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_names(self.source, self.names)

    @property
    def semicolons(self) -> bool:
        return self.separator == ";"

    def refuse_clashes(self, columns: Iterable[str]) -> None:
        for name in filter(self.clashes.__contains__, columns):
            raise RoughcutError(self.clashes[name])

    def complaint(self, first_row: int) -> Complaint:
        """What makes the error for a cell of the batch that begins at this row."""

        def error(name: str, row: int, cell: str, fault: str) -> RoughcutError:
            return RoughcutError(
                f"{self.source}, {self.line_of(first_row + row)}, column {name!r}: {cell[:60]!r} {fault}"
            )

        return error


def in_memory(source: str, cells: pa.Table, lines: Sequence[int] | None = None, **facts: object) -> RawTable:
    """A table that has been read whole. `lines` are the line numbers of its rows, if it came from text."""
    check_cell_lengths(source, cells)
    return RawTable(
        source=source,
        names=cells.column_names,
        read=lambda numeric: cells,
        stream=lambda: (cells.slice(at, _BATCH_ROWS) for at in range(0, max(len(cells), 1), _BATCH_ROWS)),
        line_of=lambda row: f"row {row + 1}" if lines is None else f"line {lines[row]}",
        **facts,  # type: ignore[arg-type]
    )


def distinct_names(source: str, names: Sequence[str], rename: bool) -> list[str]:
    """The names, checked. With `rename`, a second `a` becomes `a_2`."""
    if not rename:
        check_names(source, names, "Rename them, or give --rename-duplicates.")
        return list(names)
    taken, copies, result = set(names), Counter[str](), []
    for name in names:
        copies[name] += 1
        while copies[name] > 1 and f"{name}_{copies[name]}" in taken:
            copies[name] += 1
        result.append(name if copies[name] == 1 else f"{name}_{copies[name]}")
        taken.add(result[-1])
    if renamed := [new for old, new in zip(names, result, strict=True) if old != new]:
        message = f"Columns of {source} that repeat a name are called {listing(renamed)}."
        note(message, shareable=message)
    check_names(source, result)
    return result


def check_names(source: str, names: Sequence[str], remedy: str = "Give each its own name.") -> None:
    if len(names) > MAX_COLUMNS:
        raise RoughcutError(f"{source} has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}.")
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise RoughcutError(f"{source}: more than one column is named {listing(repeated)}. {remedy}")


def text_columns(cells: pa.Table) -> Iterable[tuple[str, pa.ChunkedArray]]:
    return ((name, column) for name, column in zip(cells.column_names, cells.columns, strict=True) if is_text(column))


def check_cell_lengths(source: str, cells: pa.Table) -> None:
    for name, column in text_columns(cells):
        if column.nbytes > MAX_CELL_LENGTH and (pc.max(pc.binary_length(column)).as_py() or 0) > MAX_CELL_LENGTH:
            raise RoughcutError(
                f"{source}: column {name!r} has a cell longer than the limit of {MAX_CELL_LENGTH:,} bytes."
            )
