"""The baseline of a proportional-hazards model, as a few points."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError

# Where no times are asked for, the chances of surviving are given at this many.
_USUAL_TIMES = 3


@dataclass(frozen=True)
class SurvivalCurve:
    """The chance of `surviving` beyond each of the rising `times`, for a case whose risk is 1.

    Between two times the hazard is constant. Beyond the last, nothing is known, and the chance stays as it is there.
    """

    times: tuple[float, ...]
    surviving: tuple[float, ...]

    def __post_init__(self) -> None:
        if not self.times or len(self.times) != len(self.surviving):
            raise RoughcutError("A survival curve needs a chance for each of its times.")
        are_rising = all(first < second for first, second in pairwise(self.times))
        if not (are_rising and self.times[0] >= 0 and math.isfinite(self.times[-1])):
            raise RoughcutError("The times of a survival curve must rise from 0 or more.")
        if not all(first >= second > 0 for first, second in pairwise((1.0, *self.surviving))):
            raise RoughcutError("The chances of a survival curve must fall from 1, and stay above 0.")

    @property
    def knots(self) -> tuple[list[float], list[float]]:
        """The times from 0 on, and the cumulative hazard at each."""
        start = [0.0] if self.times[0] > 0 else []
        return [*start, *self.times], [*start, *(0.0 - math.log(chance) for chance in self.surviving)]

    @property
    def usual_times(self) -> list[float]:
        """A few of its times, from early to late."""
        places = np.arange(1, _USUAL_TIMES + 1) * len(self.times) // (_USUAL_TIMES + 1)
        return [self.times[at] for at in np.unique(places)]

    def hazards(self, times: Array | tuple[float, ...]) -> Array:
        """The cumulative hazard at these times."""
        return np.interp(times, *self.knots)

    def chances(self, risks: Array, times: Array) -> Array:
        """By case and time, the chance of surviving beyond it."""
        return np.exp(-np.outer(risks, self.hazards(times)))
