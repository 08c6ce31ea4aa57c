"""The part of a rule whose effect grows with one number."""

import math
from dataclasses import dataclass, field

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut._core.text import exact
from roughcut.rules.grammar import Growth


@dataclass(frozen=True)
class Slope:
    """A rule's weight counts once for each `per` by which a number exceeds `low`, up to `high`.

    It never extrapolates: beyond `high` the effect stays as it is there. The rule also has the condition
    `name > low`, so a smaller number, or a missing value that is not filled in, adds nothing.

    Parameters
    ----------
    name : str
        The column, which holds numbers.
    low, high : float
        The two ends.
    per : float, default=1
        The step of the number that one weight stands for.
    spread : float, default=0
        The standard deviation of the rule's amount over the training rows, by which its importance is judged.
    """

    name: str
    low: float
    high: float
    per: float = 1.0
    spread: float = field(default=0.0, compare=False)

    def __post_init__(self) -> None:
        if not (self.low < self.high and self.per > 0 and math.isfinite((self.high - self.low) / self.per)):
            raise RoughcutError(f"The slope on {self.name!r} needs rising ends and a step above 0.")

    @property
    def steps(self) -> float:
        """How many times the weight counts at `high`."""
        return (self.high - self.low) / self.per

    def amounts(self, values: Array) -> Array:
        """Say how many times the weight counts for each value.

        Parameters
        ----------
        values : ndarray of float
            Values of the column, with NaN for a missing value.

        Returns
        -------
        ndarray of float
            The steps from `low` to each value, or to `high` if that is less. 0 for a missing value.
        """
        return np.asarray((np.minimum(np.fmax(values, self.low), self.high) - self.low) / self.per)


def as_growth(slope: Slope) -> Growth:
    """The slope in the terms of the grammar."""
    return Growth(slope.name, exact(slope.per), exact(slope.low), exact(slope.high))
