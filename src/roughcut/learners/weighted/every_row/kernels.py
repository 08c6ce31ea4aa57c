"""The compiled parts of a pass over all rows."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import kernel

# One float holds two whole numbers exactly, if each is below half of this in size.
PACKED = 2.0**26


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
def add_up_pairs(codes: Array, pairs: Array, values: Array, sums: Array) -> None:
    """Add each row's value to its cell of each pair of `codes[axis, row]` (uint8), in `sums[pair]`."""
    pair, side = 0, np.uint64(sums.shape[1])
    while pair < len(pairs):
        firsts, seconds, own = codes[pairs[pair, 0]], codes[pairs[pair, 1]], sums[pair].reshape(-1)
        # Three pairs with the same first axis share the work of reading it, and their cells still fit in the cache.
        if pair + 2 < len(pairs) and pairs[pair, 0] == pairs[pair + 1, 0] == pairs[pair + 2, 0]:
            next_seconds, next_own = codes[pairs[pair + 1, 1]], sums[pair + 1].reshape(-1)
            last_seconds, last_own = codes[pairs[pair + 2, 1]], sums[pair + 2].reshape(-1)
            for row in range(len(values)):
                line, value = np.uint64(firsts[row]) * side, values[row]
                own[line + np.uint64(seconds[row])] += value
                next_own[line + np.uint64(next_seconds[row])] += value
                last_own[line + np.uint64(last_seconds[row])] += value
            pair += 3
        else:
            for row in range(len(values)):
                own[np.uint64(firsts[row]) * side + np.uint64(seconds[row])] += values[row]
            pair += 1


@kernel
def unpack(packed: Array, moments: Array) -> None:
    """From each `total + square * PACKED`, write those two whole numbers to a line of `moments`."""
    for cell in range(len(packed)):
        square = np.floor(packed[cell] / PACKED + 0.5)
        moments[cell, 0], moments[cell, 1] = packed[cell] - square * PACKED, square


@kernel
def best_box(below: Array, firsts: Array, seconds: Array) -> tuple[int, int]:
    """Which of the ranges `firsts` and `seconds` (start, stop) make the box with the greatest chi-square.

    `below[a, b]` has the two moments of the cells before row `a` and column `b`.
    """
    best, best_first, best_second = 0.0, 0, 0
    totals, squares = np.empty(len(below)), np.empty(len(below))
    for first in range(len(firsts)):
        start, stop = firsts[first, 0], firsts[first, 1]
        for at in range(len(below)):
            totals[at], squares[at] = below[stop, at, 0] - below[start, at, 0], below[stop, at, 1] - below[start, at, 1]
        for second in range(len(seconds)):
            start, stop = np.uint64(seconds[second, 0]), np.uint64(seconds[second, 1])
            total, square = totals[stop] - totals[start], squares[stop] - squares[start] + 1
            if total * total > best * square:
                best, best_first, best_second = total * total / square, first, second
    return best_first, best_second
