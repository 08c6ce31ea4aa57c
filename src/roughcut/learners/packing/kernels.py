"""The compiled loops over whole numbers that are their own codes."""

from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import inner_kernel, kernel

# Rows per pass: few enough to stay in the fastest cache while each of their columns is read in turn.
_BLOCK = 128


class Slots(NamedTuple):
    """For each column of a matrix: its group, the place of its lowest bit there, and its largest own code."""

    groups: Array
    shifts: Array
    tops: Array


@inner_kernel
def _code(value: float) -> np.uint64:
    """The value itself, or at least 2**63 if it is negative, fractional or NaN."""
    return np.uint64(np.int64(value) if np.int64(value) == value else np.int64(-1))


@kernel
def largest_codes(X: Array, largest: Array) -> None:
    """Raise `largest[column]` (uint64) to the largest `_code` in that column."""
    if X.shape[1] == 1:  # A running maximum in a register is several times as fast.
        most = largest[0]
        for row in range(len(X)):
            most = max(most, _code(X[row, 0]))
        largest[0] = most
        return
    for row in range(len(X)):
        for column in range(X.shape[1]):
            largest[column] = max(largest[column], _code(X[row, column]))


@kernel
def pack_own_codes(X: Array, slots: Slots, out: Array, done: Array) -> None:
    """Write cells that are their own codes into `out[group, row]`, a block of rows at a time.

    Where a column has any other cell in a block, that part of it is left out, and `done[column]` is cleared.
    """
    for start in range(0, len(X), _BLOCK):
        stop = min(start + _BLOCK, len(X))
        # With several columns, one pass in the order of memory checks them all and brings them into the cache.
        block_fits = False
        if X.shape[1] > 1:
            block_fits = True
            for row in range(start, stop):
                for column in range(X.shape[1]):
                    block_fits &= _code(X[row, column]) <= np.uint64(slots.tops[column])
        for column in range(X.shape[1]):
            values, packed = X[start:stop, column], out[slots.groups[column], start:stop]
            shift, top, fits = slots.shifts[column], np.uint64(slots.tops[column]), True
            if not block_fits:
                for row in range(len(values)):
                    fits &= _code(values[row]) <= top
            done[column] &= fits
            for row in range(len(values) if fits else 0):
                packed[row] |= np.int64(values[row]) << shift
