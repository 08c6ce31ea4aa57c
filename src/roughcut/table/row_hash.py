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
