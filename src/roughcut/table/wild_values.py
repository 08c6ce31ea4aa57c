"""A handful of values of a measured target that lie far beyond all others, as a slip of a few digits does."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.table.measured import rates_of

# More rows than this could have a rule of their own. A wild value is also at most this share of the rows.
_MOST_WILD, _WILD_SHARE = 4, 0.1
# It lies this many times as far from the median as any other value does.
_WILD_FACTOR = 5.0


@dataclass(frozen=True)
class Limits:
    """The least and the greatest amount to learn from. Over a large exposure, the `highest_rate` allows more."""

    low: float = -math.inf
    high: float = math.inf
    highest_rate: float = -math.inf

    @classmethod
    def of(cls, y: Array, frequencies: Array) -> Self:
        low, high = _tame_range(y["amount"], frequencies)
        has_exposures = (y["exposure"] != 1).any()
        return cls(-math.inf, high, _tame_range(rates_of(y), frequencies)[1]) if has_exposures else cls(low, high)

    def amounts(self, y: Array) -> Array:
        """With each wild one drawn in to the nearest of the others."""
        return np.clip(y["amount"], self.low, np.maximum(self.high, self.highest_rate * y["exposure"]))


def _tame_range(values: Array, frequencies: Array) -> tuple[float, float]:
    """The ends of the values that are not wild. An end without any beyond it is infinite."""
    if frequencies.max() > 1:  # A row that stands for many cases is no slip.
        values = np.repeat(values, np.minimum(frequencies, _MOST_WILD + 1).astype(np.intp))
    most = int(min(_MOST_WILD, _WILD_SHARE * len(values)))
    ranked = np.sort(values)
    below, above = ranked[: most + 1], ranked[::-1][: most + 1]
    median = ranked[len(ranked) // 2]
    usual = max(median - below[-1], above[-1] - median)

    def limit(extremes: Array, none: float) -> float:
        distances = np.maximum(np.abs(extremes - median), usual)
        jumps = np.flatnonzero(distances[:-1] > _WILD_FACTOR * distances[1:])
        return float(extremes[jumps[-1] + 1]) if len(jumps) and usual else none

    return limit(below, -math.inf), limit(above, math.inf)
