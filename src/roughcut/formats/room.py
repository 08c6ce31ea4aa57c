"""Refusing to read a table whole if it would not fit in memory."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from roughcut._core.errors import RoughcutError
from roughcut._core.memory import free_bytes

# The cells, their typed copy, and what a learner makes of that.
_COPIES = 3


def check_room(source: str, n_bytes: float, free: float | None = None) -> None:
    """`n_bytes` is the size of the cells."""
    free = free_bytes() if free is None else free
    if _COPIES * n_bytes > free:
        raise RoughcutError(
            f"This needs all of {source} in memory, which takes {_COPIES * n_bytes / 1e9:,.1f} GB or more, and "
            f"{free / 1e9:,.1f} GB are free. Take a sample of its rows. A table of any length can be read by fit with "
            "the weighted method, by predict and monitor, and by evaluate without --group."
        )


def gathered(source: str, batches: Iterable[pa.Table]) -> pa.Table:
    """The batches as one table. It stops as soon as they are too many, for a table whose size is not known before."""
    kept, n_bytes, free = [], 0, free_bytes()
    for cells in batches:
        kept.append(cells)
        check_room(source, n_bytes := n_bytes + cells.nbytes, free)
    return stacked(source, kept)


def stacked(source: str, batches: Sequence[pa.Table]) -> pa.Table:
    try:
        return pa.concat_tables(batches, promote_options="permissive")
    except pa.ArrowException as error:
        raise RoughcutError(f"The parts of {source} do not fit together: {error}") from None
