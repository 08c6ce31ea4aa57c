"""A random number for each row that depends only on its place, and not on how a table is cut into parts."""

import numpy as np

from roughcut._core.arrays import Array

# The constants of SplitMix64 (Steele, Lea and Flood).
_GOLDEN, _FIRST, _SECOND = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


def uniforms(places: Array, seed: int) -> Array:
    """From 0 up to 1, for whole numbers."""
    mixed = (places.astype(np.uint64) + np.uint64(seed)) * _GOLDEN
    mixed ^= mixed >> np.uint64(30)
    mixed *= _FIRST
    mixed ^= mixed >> np.uint64(27)
    mixed *= _SECOND
    return np.asarray((mixed >> np.uint64(11)).view(np.int64) * 2.0**-53)


def spread_rows(n_rows: int, most: int) -> Array | slice:
    """All rows, or at `most` so many: a random one from each stretch of the table, and the same on every call.

    Every second or tenth row would not do. In a table of matched pairs or of months, those are all of one kind.
    """
    if n_rows <= most:
        return slice(None)
    step = -(-n_rows // most)
    starts = np.arange(0, n_rows, step)
    rows = starts + (uniforms(starts, seed=0) * step).astype(np.intp)
    return np.asarray(rows[rows < n_rows])
