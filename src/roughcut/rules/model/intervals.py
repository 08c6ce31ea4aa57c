"""How far a predicted number is from the truth, from errors on rows that the rules had not seen."""

import math
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_number
from roughcut._core.statistics import quantile_positions
from roughcut._core.text import significant
from roughcut.table.gaps import short_decimals
from roughcut.table.weights import effective_size

LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
USUAL_LEVEL = 0.9
# Errors often grow with the prediction, so each of up to so many bands of it has its own, from at least so many rows.
_MOST_BANDS, _ROWS_PER_BAND = 5, 200
# A prediction this close to the edge of a band is on it, so that the last bit of a sum decides nothing.
_ON_THE_EDGE = 1e-13
_ERROR_DIGITS = 3


@dataclass(frozen=True)
class Intervals:
    """By band of the prediction and by level, the error that bounds an interval from `below` and from `above`.

    An error is the truth less the prediction or, if `relative`, over it. The bands lie between the `edges`. No end is
    below the `floor`, which is 0 for a target that never was.
    """

    levels: tuple[float, ...]
    edges: tuple[float, ...]
    below: tuple[tuple[float, ...], ...]
    above: tuple[tuple[float, ...], ...]
    relative: bool = False
    floor: float | None = None

    def __post_init__(self) -> None:
        are_rising = all(a < b for own in ((0, *self.levels, 1), self.edges) for a, b in pairwise(own))
        shapes = {(len(errors), len(band)) for errors in (self.below, self.above) for band in errors or [()]}
        if not (self.levels and are_rising and shapes == {(len(self.edges) + 1, len(self.levels))}):
            raise RoughcutError("Intervals need rising levels and edges, and two errors for each band and level.")

    @classmethod
    def of(cls, actual: Array, predicted: Array, weights: Array, counted: bool, relative: bool) -> Self | None:
        """From held-out predictions, or None if they are too few. `counted` says that the weights are counts."""
        errors = actual / predicted if relative else actual - predicted
        worth = 1.0 if counted else effective_size(weights) / weights.sum()
        edges = _edges(predicted, weights * worth)
        bands = [np.searchsorted(edges, predicted) == band for band in range(len(edges) + 1)]
        fewest = min(weights[rows].sum() * worth for rows in bands)
        levels = np.array([level for level in LEVELS if (1 - level) / 2 * (fewest + 1) >= 1 - 1e-9])
        if not len(levels):
            return None

        def quantiles(shares: Array) -> tuple[tuple[float, ...], ...]:
            return tuple(_quantiles(errors[rows], weights[rows] * worth, shares, relative) for rows in bands)

        below, above = quantiles((1 - levels) / 2), quantiles((1 + levels) / 2)
        floor = 0.0 if actual.min() >= 0 and not relative else None
        return cls(tuple(levels.tolist()), tuple(edges.tolist()), below, above, relative, floor)

    @property
    def limits(self) -> list[float]:
        """The highest prediction of each band but the last."""
        return [edge + abs(edge) * _ON_THE_EDGE for edge in self.edges]

    def errors_at(self, level: float) -> tuple[list[float], list[float]]:
        """The lower and the upper error of each band."""
        check_number("The level of an interval", level)
        if not self.levels[0] <= level <= self.levels[-1]:
            cause = "" if not self.levels[-1] < level <= LEVELS[-1] else ", as it was tested on so few rows"
            raise RoughcutError(
                f"This model has intervals at levels from {self.levels[0]} to {self.levels[-1]}{cause}, not {level}."
            )
        wanted, *known = (NormalDist().inv_cdf((1 + own) / 2) for own in (level, *self.levels))
        below, above = ([float(np.interp(wanted, known, band)) for band in own] for own in (self.below, self.above))
        return below, above

    def around(self, predictions: Array, level: float) -> Array:
        """The lower and the upper end for each prediction."""
        errors = np.column_stack(self.errors_at(level))[np.searchsorted(self.limits, predictions)]
        ends = predictions[:, None] * errors if self.relative else predictions[:, None] + errors
        return np.asarray(np.maximum(ends, -math.inf if self.floor is None else self.floor))


def _edges(predicted: Array, weights: Array) -> Array:
    """Short numbers between bands of about equal weight. Equal predictions stay in one band."""
    values, position = np.unique(predicted, return_inverse=True)
    sizes = np.bincount(position, weights)
    n_bands = int(min(_MOST_BANDS, sizes.sum() // _ROWS_PER_BAND))
    reached, ends = np.cumsum(sizes), list[int]()
    for end in np.unique(quantile_positions(sizes, np.arange(1, n_bands) / n_bands)).tolist():
        in_band, left = reached[end] - (reached[ends[-1]] if ends else 0), reached[-1] - reached[end]
        ends += [end] if min(in_band, left) >= _ROWS_PER_BAND / 2 else []
    return short_decimals(values[ends], values[[end + 1 for end in ends]])


def _quantiles(errors: Array, weights: Array, shares: Array, relative: bool) -> tuple[float, ...]:
    """A new error is as likely to fall in each of the n + 1 gaps among n old ones, as in conformal prediction."""
    order = np.argsort(errors, kind="stable")
    found = np.interp(shares, np.cumsum(weights[order]) / (weights.sum() + 1), errors[order])
    # A ratio near 1 needs its digits after the 1.
    return tuple(
        round(1 + significant(own - 1, _ERROR_DIGITS), 15)
        if relative and own > 0.5
        else significant(own, _ERROR_DIGITS)
        for own in found.tolist()
    )
