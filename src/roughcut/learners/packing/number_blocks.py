"""Columns of plain numbers, handed to the kernels without a copy."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.packing.coding import LARGEST_EXACT
from roughcut.learners.packing.kernels import largest_codes
from roughcut.table import Table

# NumPy's letters for the types whose whole numbers the kernels can read as int64.
_KERNEL_TYPES = "bBhHiIlqfd"


class NumberBlock(NamedTuple):
    """`matrix[row, i]` is a cell of the column at `positions[i]`."""

    positions: list[int]
    matrix: Array


def number_blocks(X: Any, table: Table, positions: Iterable[int]) -> list[NumberBlock]:
    """The numeric columns among these. `table` was read from `X`.

    An array that is stored row by row stays whole, since reading one of its columns costs as much as reading all.
    """
    numeric = [
        at
        for at in sorted(positions)
        if table.columns[at].attribute.kind == "number" and table.columns[at].values.dtype.char in _KERNEL_TYPES
    ]
    by_rows = type(X) is np.ndarray and X.flags.c_contiguous and X.dtype.kind in "fiu"
    if by_rows and len(numeric) == X.shape[1] and X.dtype == table.columns[0].values.dtype:
        return [NumberBlock(numeric, X)]
    return [NumberBlock([at], table.columns[at].values[:, None]) for at in numeric]


def largest_whole_numbers(X: Any, table: Table, positions: Iterable[int]) -> dict[int, int]:
    """The largest value of each of these columns that holds only exact whole numbers from 0 up."""
    found: dict[int, int] = {}
    for block in number_blocks(X, table, positions):
        largest = np.zeros(len(block.positions), dtype=np.uint64)
        largest_codes(block.matrix, largest)
        found.update(zip(block.positions, largest.tolist(), strict=True))
    return {at: top for at, top in found.items() if top < LARGEST_EXACT}
