"""Yager's ordered weighted average of the largest similarities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import check_choice, check_count

WEIGHTS = ("linear", "exponential", "inverse")
_ROUNDING = 1e-9


class Neighbours(NamedTuple):
    """Each query's largest similarities to a set of rows, in any order.

    `places` is how many rows each stands for, or None if that is always one. `size` is the sum for the whole set.
    """

    similarities: Array
    places: Array | None
    size: float


def pooled(sets: Sequence[Neighbours]) -> Neighbours:
    """The neighbours in the union of one or more sets of rows."""
    places = [own.places for own in sets if own.places is not None]
    similarities = np.hstack([own.similarities for own in sets])
    return Neighbours(similarities, np.hstack(places) if places else None, sum(own.size for own in sets))


@dataclass(frozen=True)
class Owa:
    """A weighted sum of the `k` largest values, or of all if there are fewer. With k = 1 it is the largest."""

    k: int = 1
    weights: str = "linear"

    def __post_init__(self) -> None:
        check_count("k", self.k)
        check_choice("weights", self.weights, WEIGHTS)

    def neighbours(self, similarities: Array, places: Array | None = None) -> Neighbours:
        """Keep enough of each query's similarities to fill `k` places."""
        n_rows = similarities.shape[1]
        if places is None:
            kept = similarities if n_rows <= self.k else np.partition(similarities, -self.k, axis=1)[:, -self.k :]
            return Neighbours(kept, None, n_rows)
        needed = min(math.ceil(self.k / places.min(initial=np.inf)) or 1, n_rows)
        rows = np.argpartition(similarities, -needed, axis=1)[:, n_rows - needed :]
        return Neighbours(np.take_along_axis(similarities, rows, axis=1), places[rows], float(places.sum()))

    def average(self, neighbours: Neighbours) -> Array:
        """For each query; 0 for an empty set. A row of several places gets the weights of them all."""
        similarities, places, size = neighbours
        if not size:
            return np.zeros(len(similarities))
        weights = self._weights(max(min(self.k, math.ceil(size - _ROUNDING)), 1))
        if places is None:
            falling = np.sort(similarities, axis=1)[:, ::-1][:, : len(weights)]
            return np.asarray((falling * weights).sum(axis=1) / weights.sum())
        order = np.argsort(-similarities, axis=1, kind="stable")
        filled = np.take_along_axis(places, order, axis=1).cumsum(axis=1)
        reached = np.interp(filled, np.arange(len(weights) + 1), np.append(0.0, weights.cumsum()))
        shares = np.diff(reached, axis=1, prepend=0.0)
        return np.asarray((np.take_along_axis(similarities, order, axis=1) * shares).sum(axis=1) / reached[:, -1])

    def of(self, similarities: Array) -> Array:
        return self.average(self.neighbours(similarities))

    def _weights(self, k: int) -> Array:
        ranks = np.arange(1.0, k + 1)
        if self.weights == "linear":
            return k + 1 - ranks
        return np.ldexp(1.0, -np.arange(k)) if self.weights == "exponential" else 1 / ranks
