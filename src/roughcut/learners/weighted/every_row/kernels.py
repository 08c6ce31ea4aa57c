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
def fill_even_codes(values: Array, first: float, last: float, n_cuts: int, codes: Array) -> None:
    """Write each value's part among so many evenly spaced cuts. Gaps come after the last part."""
    density = (n_cuts - 1) / (last - first)
    for row in range(len(values)):
        value = values[row]
        place = (min(max(value, first), last) - first) * density + (value > first)
        codes[row] = np.int32(place if value == value else n_cuts + 1)


@kernel
def narrow_down(values: Array, cuts: Array, cuts_before: Array, codes: Array) -> None:
    """Replace each of the `codes` of an even partition by the number of `cuts` below its value.

    That number lies between `cuts_before[code]` and the next entry, which are mostly the same.
    """
    for row in range(len(values)):
        code = np.uint64(codes[row])
        low, high = cuts_before[code], cuts_before[code + np.uint64(1)]
        while low < high and values[row] == values[row]:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if values[row] > cuts[middle] else (low, middle)
        codes[row] = high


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
    # By column and first range, so that the innermost loop runs along a line and vectorises.
    totals, squares = np.empty((len(below), len(firsts))), np.empty((len(below), len(firsts)))
    for first in range(len(firsts)):
        start, stop = firsts[first, 0], firsts[first, 1]
        for at in range(len(below)):
            totals[at, first] = below[stop, at, 0] - below[start, at, 0]
            squares[at, first] = below[stop, at, 1] - below[start, at, 1]
    best, partners = np.zeros(len(firsts)), np.zeros(len(firsts))
    for second in range(len(seconds)):
        start, stop = seconds[second, 0], seconds[second, 1]
        total_before, total_up_to = totals[start], totals[stop]
        square_before, square_up_to = squares[start], squares[stop]
        for first in range(len(firsts)):
            total = total_up_to[first] - total_before[first]
            chi_square = total * total / (square_up_to[first] - square_before[first] + 1)
            so_far, partner = best[first], partners[first]
            partners[first] = second if chi_square > so_far else partner
            best[first] = chi_square if chi_square > so_far else so_far
    best_first = 0
    for first in range(len(firsts)):
        best_first = first if best[first] > best[best_first] else best_first
    return best_first, int(partners[best_first])
