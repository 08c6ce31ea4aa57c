"""Short numbers and round dates that fall in the gap between two values."""

import numpy as np

from roughcut._core.arrays import Array

_LARGEST = np.finfo(np.float64).max
_DATE_UNITS = ("s", "m", "h", "D", "M", "Y")


def midpoints(below: Array, above: Array) -> Array:
    """A finite cut c with below <= c < above, halfway if floats allow it."""
    low, high = _finite_ends(below, above)
    middle = low / 2 + high / 2
    return np.where((low <= middle) & (middle < above), middle, low)


def short_decimals(below: Array, above: Array) -> Array:
    """The decimal with the fewest digits strictly inside each gap; of several, the one nearest the middle."""
    low, high = _finite_ends(below, above)
    middle = midpoints(below, above)
    with np.errstate(all="ignore"):
        # A gap always holds a multiple of the power of ten below its width, and at most one of the power above.
        finest = np.floor(np.log10(high / 2 - low / 2) + np.log10(2))
        cuts = middle
        for power in (finest - 1, finest, finest + 1):
            scale = 10.0 ** np.abs(power)
            rounded = np.where(power < 0, np.rint(middle * scale) / scale, np.rint(middle / scale) * scale)
            cuts = np.where((low < rounded) & (rounded < high), rounded, cuts)
    return np.asarray(cuts + 0.0)


def round_dates(below: Array, above: Array) -> Array:
    """The roundest moment c with below <= c < above, in seconds: a new year, else a month, a day and so on."""
    cuts, middle = below, midpoints(below, above)
    moments = np.floor(middle).astype(np.int64).astype("datetime64[s]")
    for unit in _DATE_UNITS:
        start = moments.astype(f"datetime64[{unit}]")
        for edge in (start + np.ones((), f"timedelta64[{unit}]"), start):
            seconds = edge.astype("datetime64[s]").astype(np.int64)
            cuts = np.where((below <= seconds) & (seconds < above), seconds, cuts)
    return cuts


def _finite_ends(below: Array, above: Array) -> tuple[Array, Array]:
    if np.isfinite(below).all() and np.isfinite(above).all():
        return below, above
    with np.errstate(all="ignore"):
        both = np.isinf(below) & np.isinf(above)
        low = np.where(both, -1.0, np.where(np.isinf(below), above - np.maximum(2, np.abs(above)), below))
        high = np.where(both, 1.0, np.where(np.isinf(above), below + np.maximum(2, np.abs(below)), above))
    return np.maximum(low, -_LARGEST), np.minimum(high, _LARGEST)
