"""What the parts of a table have in common, and reading each of them to fit that."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from roughcut._core.errors import RoughcutError, listing
from roughcut._core.in_order import Job
from roughcut.formats.options import ReadOptions
from roughcut.formats.parts.kinds import Part, batch_rows
from roughcut.formats.raw import RawTable
from roughcut.formats.room import stacked
from roughcut.table.arrow_cells import as_text


@dataclass(frozen=True, kw_only=True, eq=False)
class Layout:
    """The table's column `names`, as the part called `first` has them, with the Hive `keys` last.

    `types` are those of the keys, and of the columns on whose type the parts differ. See `RawTable` for the others.
    Columns with `clashes` are passed on as text, so that they stop only a run that uses them.
    """

    source: str
    first: str
    names: list[str]
    options: ReadOptions
    keys: tuple[str, ...] = ()
    types: Mapping[str, pa.DataType] = field(default_factory=dict)
    clashes: Mapping[str, str] = field(default_factory=dict)
    target: str | None = None
    exact: bool = True
    separator: str | None = None

    @property
    def stored(self) -> list[str]:
        return [name for name in self.names if name not in self.keys]

    def check_columns(self, part: str, names: Sequence[str]) -> None:
        wanted, found = set(self.stored), set(names)
        faults = [f"lacks {listing(absent)}"] if (absent := [own for own in self.stored if own not in found]) else []
        faults += [f"also has {listing(more)}"] if (more := [own for own in names if own not in wanted]) else []
        if faults:
            raise RoughcutError(
                f"{part} has other columns than {self.first}: it {' and '.join(faults)}. Mend it, or move it away."
            )

    @contextmanager
    def opened(self, part: Part, columns: Sequence[str]) -> Iterator[RawTable]:
        """The part as a file with all the table's names, whose batches have just these columns."""
        # Some column is needed to count the rows.
        stored = [name for name in columns if name not in self.keys] or self.stored[:1]
        with part.opened(stored, self.options) as raw:
            if raw.names:
                self.check_columns(part.name, raw.names)

            def stream() -> Iterator[pa.Table]:
                selected = (cells.select(stored) for cells in raw.stream())
                for cells in _in_full_batches(part.name, selected, batch_rows(len(stored))):
                    yield pa.table({name: self._column(part, cells, name) for name in columns or stored})

            yield replace(raw, names=self.names, stream=stream, clashes=self.clashes)

    def _column(self, part: Part, cells: pa.Table, name: str) -> Any:
        if name in self.keys:
            return pa.repeat(pa.scalar(part.keys.get(name), self.types[name]), len(cells))
        if name in self.clashes:
            return as_text(cells[name])
        try:
            return cells[name].cast(self.types[name]) if name in self.types else cells[name]
        except pa.ArrowException as error:
            raise RoughcutError(f"In {part.name}, column {name!r} is unlike that of the other parts: {error}") from None


def _in_full_batches(source: str, batches: Iterable[pa.Table], size: int) -> Iterator[pa.Table]:
    """Each batch has a fixed cost, so short ones are joined."""
    waiting, n_rows = list[pa.Table](), 0
    for cells in filter(len, batches):
        waiting.append(cells)
        if (n_rows := n_rows + len(cells)) >= size // 2:
            yield stacked(source, waiting)
            waiting, n_rows = [], 0
    if waiting:
        yield stacked(source, waiting)


@dataclass(frozen=True, eq=False)
class Parts:
    """A table as its parts, in their order. Its cells take about `n_bytes`, if that is known.

    If the parts are those of a Dask DataFrame, that is the `frame`. Here they are read by `n_jobs` threads.
    The passes keep the `fingerprints` of each part's columns here, by the part's position and the column's name.
    """

    layout: Layout
    parts: Sequence[Part]
    n_bytes: float = 0
    frame: Any = None
    n_jobs: int | None = None
    fingerprints: dict[tuple[int, str], int] = field(default_factory=dict)

    @property
    def n_rows(self) -> int | None:
        """None until every part has been counted."""
        sizes = [part.n_rows for part in self.parts if part.n_rows is not None]
        return sum(sizes) if len(sizes) == len(self.parts) else None

    def counted(self, sizes: Sequence[int]) -> "Parts":
        return replace(self, parts=[replace(part, n_rows=size) for part, size in zip(self.parts, sizes, strict=True)])

    def jobs(self, columns: Sequence[str]) -> list[Job]:
        """For each part, with the place of its first row in the table. Those are 0 until the parts are counted."""
        lazies = [None] * len(self.parts)
        if self.frame is not None:
            lazies = self.frame[list(columns) or self.layout.names[:1]].to_delayed()
        if len(lazies) != len(self.parts):
            raise RoughcutError("Dask cuts this frame anew for each choice of columns. Call persist() on it first.")
        jobs, place, is_counted = [], 0, self.n_rows is not None
        for part, lazy in zip(self.parts, lazies, strict=True):
            jobs.append(Job(part.name, (part, place), lazy))
            place += (part.n_rows or 0) * is_counted
        return jobs

    def line_of(self, place: int, sizes: Sequence[int] | None = None) -> str:
        """Where a row stands. `sizes` are those of the first parts, if they have not been counted."""
        sizes, at = [part.n_rows or 0 for part in self.parts] if sizes is None else sizes, 0
        while at < len(sizes) - 1 and place >= sizes[at]:
            place, at = place - sizes[at], at + 1
        with self.parts[at].opened([], self.layout.options) as raw:
            line = raw.line_of(place)
        return line if self.parts[at].name == self.layout.source else f"{line} of {self.parts[at].name}"


def with_frame(part: Any, frame: Any) -> Part:
    """A partition with what Dask has computed for it. Any other part has no such frame."""
    return part if frame is None else replace(part, frame=frame)
