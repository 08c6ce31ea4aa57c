"""The parts of a table as one file, which is read from its first row to its last."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from roughcut.formats.parts.layout import Parts, with_frame
from roughcut.formats.raw import RawTable
from roughcut.formats.room import gathered


def joined_parts(parts: Parts, columns: Sequence[str] | None = None) -> RawTable:
    """Its batches have only these columns, if any are given."""
    layout, sizes = parts.layout, list[int]()
    columns = layout.names if columns is None else columns

    def stream() -> Iterator[pa.Table]:
        for at, job in enumerate(parts.jobs(columns)):
            part, n_rows = with_frame(job.argument[0], None if job.lazy is None else job.lazy.compute()), 0
            sizes.extend([0] * (at + 1 - len(sizes)))
            with layout.opened(part, columns) as raw:
                for cells in raw.stream():
                    sizes[at] = max(sizes[at], n_rows := n_rows + len(cells))
                    yield cells

    return RawTable(
        source=layout.source,
        names=layout.names,
        read=lambda numeric: gathered(layout.source, stream()),
        stream=stream,
        line_of=lambda row: parts.line_of(row, sizes),
        target=layout.target,
        in_parts=len(parts.parts) > 1,
        clashes=layout.clashes,
        exact=layout.exact,
        separator=layout.separator,
        n_bytes=parts.n_bytes * len(columns) / len(layout.names),
    )
