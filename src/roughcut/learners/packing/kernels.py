"""The compiled loops of packing plain whole numbers."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import kernel

_BLOCK = 512


@kernel
def largest_codes(X: Array, largest: Array) -> None:
    """Raise `largest[column]` (uint64) to the column's largest value; to 2**63 or more if one is not a whole number >=
    0.
    """
    for start in range(0, len(X), _BLOCK):
        for column in range(X.shape[1]):
            most, values = largest[column], X[start : start + _BLOCK, column]
            for row in range(len(values)):
                code = np.int64(values[row])
                most = max(most, np.uint64(code if code == values[row] else -1))
            largest[column] = most


@kernel
def pack_codes(X: Array, groups: Array, shifts: Array, limits: Array, out: Array) -> bool:
    """Add each column's values, shifted, to its group's row of `out`.

    False if one is not a whole number below its limit.
    """
    fits = True
    for start in range(0, len(X), _BLOCK):
        for column in range(X.shape[1]):
            values, packed = X[start : start + _BLOCK, column], out[groups[column], start : start + _BLOCK]
            shift, limit = shifts[column], np.uint64(limits[column])
            for row in range(len(values)):
                code = np.int64(values[row])
                fits &= (code == values[row]) & (np.uint64(code) < limit)
                packed[row] |= code << shift
    return fits
