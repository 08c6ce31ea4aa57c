"""Mega-trend-diffusion (Li, Wu, Tsai and Lin): a plausible range for an attribute, from a handful of its values."""

import math
from typing import Any, NamedTuple

import numpy as np

from roughcut._core.arrays import Array

_TAIL = -2 * math.log(1e-20)


class Diffusion(NamedTuple):
    """A triangular fuzzy set."""

    low: float
    centre: float
    high: float

    def membership(self, x: Any) -> Array:
        return np.asarray(np.equal(x, self.centre) * 1.0 if self.low == self.high else np.interp(x, self, (0, 1, 0)))

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return np.full(count, self.centre) if self.low == self.high else rng.triangular(*self, count)


def mega_trend_diffusion(values: Any) -> Diffusion:
    """Widen the range of a few values about its middle, most on the side where most of them lie.

    Parameters
    ----------
    values : array-like of shape (n_values,)
        Finite numbers, at least one.

    Returns
    -------
    Diffusion
        A triangular fuzzy set, as the named tuple ``(low, centre, high)``. It has ``membership(x)`` and ``draw(rng,
        count)``.

    Examples
    --------
    >>> [round(end, 3) for end in mega_trend_diffusion([1, 2, 3, 4, 10])]
    [-8.072, 5.5, 12.286]
    """
    sample = np.asarray(values, dtype=np.float64)
    least, most = float(sample.min()), float(sample.max())
    centre = (least + most) / 2
    n_below, n_above = int((sample < centre).sum()), int((sample > centre).sum())
    if not (n_below and n_above):
        return Diffusion(centre, centre, centre)
    down, up = (n / (n_below + n_above) * math.sqrt(_TAIL * sample.var(ddof=1) / n) for n in (n_below, n_above))
    return Diffusion(min(centre - down, least), centre, max(centre + up, most))
