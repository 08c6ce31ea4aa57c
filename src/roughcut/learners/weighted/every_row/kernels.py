"""The compiled parts of a pass over all rows."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import kernel

# The bins of a column in the grid, with the one for gaps.
SIDE = 32


@kernel
def fill_slope(cover: Array, values: Array, low: float, high: float, per: float, amounts: Array) -> None:
    """Write a slope's steps for the rows that its rule covers, and 0 for the others."""
    for row in range(len(amounts)):
        value = values[row] if values[row] < high else high
        amounts[row] = (value - low) / per if cover[row] else 0.0


@kernel
def add_up_parts(codes: Array, moments: Array, sums: Array) -> None:
    """Add each row's two `moments[row]` to the line of `sums` that its code names."""
    for row in range(len(codes)):
        code = np.uint64(codes[row])
        first, second = sums[code, 0] + moments[row, 0], sums[code, 1] + moments[row, 1]
        sums[code, 0], sums[code, 1] = first, second


@kernel
def add_up_pairs(codes: Array, pairs: Array, moments: Array, sums: Array) -> None:
    """Add each row's two `moments[row]` to its cell of each pair of `codes[axis, row]` (uint8), in `sums[pair]`."""
    for pair in range(len(pairs)):
        firsts, seconds, own = codes[pairs[pair, 0]], codes[pairs[pair, 1]], sums[pair].reshape(-1)
        for row in range(len(moments)):
            cell = np.uint64((np.int64(firsts[row]) * SIDE + np.int64(seconds[row])) * 2)
            first, second = own[cell] + moments[row, 0], own[cell + np.uint64(1)] + moments[row, 1]
            own[cell], own[cell + np.uint64(1)] = first, second


@kernel
def best_box(below: Array, firsts: Array, seconds: Array) -> tuple[int, int]:
    """Which of the ranges `firsts` and `seconds` (start, stop) make the box with the greatest chi-square.

    `below[a, b]` has the two moments of the cells before row `a` and column `b`.
    """
    best, best_first, best_second = 0.0, 0, 0
    totals, squares = np.empty(SIDE + 1), np.empty(SIDE + 1)
    for first in range(len(firsts)):
        start, stop = firsts[first, 0], firsts[first, 1]
        for at in range(SIDE + 1):
            totals[at], squares[at] = below[stop, at, 0] - below[start, at, 0], below[stop, at, 1] - below[start, at, 1]
        for second in range(len(seconds)):
            start, stop = np.uint64(seconds[second, 0]), np.uint64(seconds[second, 1])
            total, square = totals[stop] - totals[start], squares[stop] - squares[start] + 1
            if total * total > best * square:
                best, best_first, best_second = total * total / square, first, second
    return best_first, best_second
