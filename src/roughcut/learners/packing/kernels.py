"""The compiled loops of packing plain whole numbers."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import inner_kernel, kernel

_BLOCK = 128


@inner_kernel
def _code(value: float) -> np.uint64:
    return np.uint64(np.int64(value) if np.int64(value) == value else -1)


@kernel
def largest_codes(X: Array, largest: Array) -> None:
    """Raise `largest[column]` (uint64) to the column's largest value.

    That is 2**63 or more if a value is not a whole number of at least 0.
    """
    if X.shape[1] == 1:
        most = largest[0]
        for row in range(len(X)):
            most = max(most, _code(X[row, 0]))
        largest[0] = most
        return
    for row in range(len(X)):
        for column in range(X.shape[1]):
            largest[column] = max(largest[column], _code(X[row, column]))


@kernel
def pack_codes(X: Array, groups: Array, shifts: Array, limits: Array, out: Array) -> bool:
    """Add each column's values, shifted, to its group's row of `out`. False if one is not a code below its limit."""
    fits = True
    for start in range(0, len(X), _BLOCK):
        stop = min(start + _BLOCK, len(X))
        # One pass in the order of memory checks a block and brings it into the cache.
        for row in range(start, stop if X.shape[1] > 1 else start):
            for column in range(X.shape[1]):
                fits &= _code(X[row, column]) < np.uint64(limits[column])
        for column in range(X.shape[1]):
            values, packed = X[start:stop, column], out[groups[column], start:stop]
            shift, limit = shifts[column], np.uint64(limits[column])
            if X.shape[1] == 1:
                for row in range(len(values)):
                    fits &= _code(values[row]) < limit
            for row in range(len(values)):
                packed[row] |= np.int64(values[row]) << shift
    return fits
