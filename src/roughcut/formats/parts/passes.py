"""One pass over a table in parts: a function of one batch, and a sum."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut._core.in_order import in_order
from roughcut._core.progress import Progress
from roughcut.formats.parts.allocator import keeping_freed_memory
from roughcut.formats.parts.fingerprints import check_fingerprints, fingerprints_of
from roughcut.formats.parts.joined import joined_parts
from roughcut.formats.parts.kinds import Part
from roughcut.formats.parts.layout import Layout, Parts, with_frame
from roughcut.formats.reading import TableFile
from roughcut.table import Column, Table
from roughcut.table.reader import completed
from roughcut.table.schema import Schema
from roughcut.table.unseen import Unseen

# Anything that `+` adds up.
Sums = TypeVar("Sums")


@dataclass(frozen=True, eq=False)
class Batch:
    """The `cells` of a `file` from its `first_row` on. `start` is that row's place in the table, or each row's."""

    cells: pa.Table
    file: TableFile
    first_row: int
    start: int | Array

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def places(self) -> Array:
        return np.arange(self.start, self.start + len(self)) if isinstance(self.start, int) else self.start

    def columns(self, schema: Schema) -> dict[str, Column]:
        """The schema's used columns, in which gaps are still gaps."""
        return self.file.columns_by(schema, self.cells, self.first_row)

    def table(self, schema: Schema) -> tuple[Table, Unseen]:
        """The rows as a model's rules take them, and what in them it has never seen."""
        columns, unseen = self.columns(schema), Unseen(schema)
        unseen.add(completed(schema, columns, len(self), may_have_gaps=False))
        return completed(schema, columns, len(self)), unseen

    def where(self, row: int) -> str:
        return f"{self.file.raw.source}, {self.file.raw.line_of(self.first_row + row)}"


def header_of(parts: Parts) -> TableFile:
    """The table as a file of which nothing has been read."""
    return TableFile(joined_parts(parts), parts.layout.options)


def add_up(parts: Parts, function: Callable[[Batch], Sums], columns: Collection[str], task: str) -> Sums:
    """The sum of what the function gives for each batch, in their order. It may run on another machine."""
    return count_and_add_up(parts, function, columns, task)[1]


def count_and_add_up(
    parts: Parts, function: Callable[[Batch], Sums], columns: Collection[str], task: str
) -> tuple[Parts, Sums]:
    """With the parts as they are once their rows are counted. Until then, no batch knows its `places`."""
    names = [name for name in parts.layout.names if name in columns]
    sizes, total = list[int](), None
    with Progress(task) as progress:
        progress.update(f"0 of {len(parts.parts):,} parts")
        read = partial(_of_part, parts.layout, names, function)
        for size, fingerprints, sums in in_order(read, parts.jobs(names), parts.n_jobs):
            check_fingerprints(parts, len(sizes), fingerprints)
            sizes.append(size)
            total = _plus(total, sums)
            progress.update(f"{len(sizes):,} of {len(parts.parts):,} parts")
    if total is None:
        raise RoughcutError(f"There are no rows in {parts.layout.source}.")
    return parts.counted(sizes), total


def _of_part(
    layout: Layout, names: list[str], function: Callable[[Batch], Sums], placed: tuple[Part, int], frame: Any
) -> tuple[int, Counter[str], Sums | None]:
    (part, place), n_rows, total, fingerprints = placed, 0, None, Counter[str]()
    with keeping_freed_memory(), layout.opened(with_frame(part, frame), names) as raw, Progress("reading") as progress:
        file = TableFile(raw, layout.options)
        for cells in raw.stream():
            total = _plus(total, function(Batch(cells, file, n_rows, place + n_rows)))
            if part.is_computed:
                fingerprints.update(fingerprints_of(cells, n_rows))
            n_rows += len(cells)
            progress.update(f"{place + n_rows:,} rows")
    if part.n_rows not in (None, n_rows):
        raise RoughcutError(f"{part.name} has changed while it was read: it had {part.n_rows:,} rows, then {n_rows:,}.")
    return n_rows, fingerprints, total


def _plus(total: Any, more: Any) -> Any:
    return more if total is None else total if more is None else total + more


@contextmanager
def naming_rows(batch: Batch, row_in_batch: Callable[[int], int] = int) -> Iterator[None]:
    """An error about some row of those at hand says where that stands in the files."""
    try:
        yield
    except RoughcutError as error:
        placed = re.sub(r"\brow (\d+)", lambda at: batch.where(row_in_batch(int(at[1]) - 1)), str(error), count=1)
        raise RoughcutError(placed) from None
