"""A handful of values of a measured target that lie far beyond all others, as a slip of a few digits does."""

import math

import numpy as np

from roughcut._core.arrays import Array
from roughcut.table.measured import Counts, Quantity, outcomes, rates_of
from roughcut.table.target import Target

# More rows than this could have a rule of their own. A wild value is also at most this share of the rows.
MOST_WILD, _WILD_SHARE = 4, 0.1
# It lies this many times as far from the median as any other value does.
_WILD_FACTOR = 5.0


def tamed(y: Array, target: Target, frequencies: Array) -> Array:
    """The outcomes, with each wild value drawn in to the nearest of the others. Times count by rank, and stay."""
    if isinstance(target, Counts) and target.exposed:
        return _tamed_counts(y, frequencies)
    if not isinstance(target, Quantity | Counts):
        return y
    amounts = np.clip(y["amount"], *_tame_range(y["amount"], frequencies))
    if isinstance(target, Quantity) and target.relative:  # There, a hundredth is as far out as a hundred times.
        logs = np.log(amounts)
        is_tame = logs >= _tame_range(logs, frequencies)[0]
        amounts = np.maximum(amounts, amounts[is_tame].min())
    return outcomes(amounts, 1.0)


def far_ends(values: Array) -> tuple[float, float]:
    """What is past these lies far beyond the others, even if it is too much to be tamed. They may be a sample."""
    low, high = _tame_range(values, np.ones(len(values)), most_wild=len(values))
    median = float(np.sort(values)[len(values) // 2])
    return median + _WILD_FACTOR * (low - median), median + _WILD_FACTOR * (high - median)


def _tamed_counts(y: Array, frequencies: Array) -> Array:
    """A large count over a large exposure is a large unit, and no slip."""
    (_, most), (_, longest), (_, highest) = (
        _tame_range(own, frequencies) for own in (y["amount"], y["exposure"], rates_of(y))
    )
    largest_rate = 0.0 if math.isinf(highest) else highest
    amounts = np.minimum(y["amount"], np.maximum(most, largest_rate * y["exposure"]))
    is_long = y["exposure"] > longest
    usual_rate = y["amount"][~is_long].sum() / y["exposure"][~is_long].sum()
    is_unit = is_long & (y["amount"] * _WILD_FACTOR > usual_rate * y["exposure"])
    return outcomes(np.where(is_unit, y["amount"], amounts), np.where(is_long & ~is_unit, longest, y["exposure"]))


def _tame_range(values: Array, frequencies: Array, most_wild: int = MOST_WILD) -> tuple[float, float]:
    """The ends of the values that are not wild. An end without any beyond it is infinite."""
    if frequencies.max() > 1:  # A row that stands for many cases is no slip.
        values = np.repeat(values, np.minimum(frequencies, MOST_WILD + 1).astype(np.intp))
    most = int(min(most_wild, _WILD_SHARE * len(values)))
    ranked = np.sort(values)
    below, above = ranked[: most + 1], ranked[::-1][: most + 1]
    median = ranked[len(ranked) // 2]
    usual = max(median - below[-1], above[-1] - median)

    def limit(extremes: Array, none: float) -> float:
        distances = np.maximum(np.abs(extremes - median), usual)
        jumps = np.flatnonzero(distances[:-1] > _WILD_FACTOR * distances[1:])
        return float(extremes[jumps[-1] + 1]) if len(jumps) and usual else none

    return limit(below, -math.inf), limit(above, math.inf)
