"""What a sum is fitted to. Each problem hands out one Newton step after another, in a `Loss`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from roughcut._core.arrays import Array
from roughcut.learners.weighted.hazards import RiskSets
from roughcut.learners.weighted.losses import Coupled, Loss, Multinomial

# No threshold lies further than this from every total.
_FARTHEST = 40.0
# Even an exact concept is taken to leave this much scatter.
_LEAST_DISPERSION = 1e-6


class Step(NamedTuple):
    loss: Loss
    part: Coupled


@dataclass(frozen=True, eq=False)
class Problem:
    """`targets` and `weights` are by output and row."""

    loss: Loss
    targets: Array
    weights: Array

    def steps(self, totals: Array) -> Iterator[Step]:
        """Each output in turn, without end. The caller updates the totals before it asks for the next step."""
        while True:
            yield from self._round(totals)

    def derivatives(self, totals: Array) -> tuple[Array, Array]:
        """The gradients and the curvatures, by output and row."""
        found = [
            loss.derivatives(part.targets, part.weights, loss.inverse_link(totals[part.output] + part.offsets))
            for loss, part in islice(self.steps(totals), len(totals))
        ]
        return np.array([own[0] for own in found]), np.array([own[1] for own in found])

    def over_dispersion(self, totals: Array) -> Self:
        """With weights under which the deviance is a chi-square, however widely the rows scatter about these totals."""
        gradients, curvatures = self.derivatives(totals)
        dispersion = max(float((gradients**2).sum() / curvatures.sum()), _LEAST_DISPERSION)
        return replace(self, weights=self.weights / dispersion)

    def _round(self, totals: Array) -> Iterator[Step]:
        if isinstance(self.loss, Multinomial) and len(totals) > 1:
            return (Step(self.loss, part) for part in self.loss.couplings(self.targets, self.weights[0], totals))
        parts = zip(self.targets, self.weights, strict=True)
        return (_alone(self.loss, targets, weights, output) for output, (targets, weights) in enumerate(parts))


@dataclass(frozen=True, eq=False)
class Hazards(Problem):
    """The targets are the events. The baseline follows the weights, so they end at the greatest partial likelihood."""

    risk_sets: RiskSets

    def _round(self, totals: Array) -> Iterator[Step]:
        exposures = self.risk_sets.exposures(self.loss.inverse_link(totals[0]), self.weights[0])
        yield _alone(self.loss, self.targets[0] / np.where(exposures > 0, exposures, 1), self.weights[0] * exposures)


@dataclass(frozen=True, eq=False)
class Ranks(Problem):
    """The targets are the places of the classes in their order. The thresholds follow the weights."""

    def thresholds(self, totals: Array) -> Array:
        """Those at which each class is predicted as often as it occurs."""
        ranks, weights = self.targets[0], self.weights[0]

        def excess(threshold: float, rank: int) -> float:
            return float((weights * (expit(totals - threshold) - (ranks >= rank))).sum())

        ends = totals.min() - _FARTHEST, totals.max() + _FARTHEST
        return np.array([brentq(excess, *ends, args=(rank,), xtol=1e-6) for rank in range(1, int(ranks.max()) + 1)])

    def _round(self, totals: Array) -> Iterator[Step]:
        yield _alone(ProportionalOdds(self.thresholds(totals[0])), self.targets[0], self.weights[0])


class ProportionalOdds(Loss):
    """For ranks from 0, with the thresholds between them held. A prediction is the total itself."""

    def __init__(self, thresholds: Array) -> None:
        self._edges = np.array([-np.inf, *thresholds, np.inf])

    def link(self, predictions: Array) -> Array:
        return predictions

    def inverse_link(self, totals: Array) -> Array:
        return totals.copy()

    def derivatives(self, targets: Array, weights: Array, predictions: Array) -> tuple[Array, Array]:
        reached, passed = self._chances(targets, predictions)
        return weights * (1 - reached - passed), weights * (reached * (1 - reached) + passed * (1 - passed))

    def deviances(self, targets: Array, weights: Array, predictions: Array) -> Array:
        reached, passed = self._chances(targets, predictions)
        return np.asarray(-2 * weights * np.log(np.maximum(reached - passed, 1e-300)))

    def _chances(self, targets: Array, totals: Array) -> tuple[Array, Array]:
        """Those of each row's own class or a higher one, and of a higher one."""
        ranks = targets.astype(np.intp)
        return expit(totals - self._edges[ranks]), expit(totals - self._edges[ranks + 1])


def _alone(loss: Loss, targets: Array, weights: Array, output: int = 0) -> Step:
    return Step(loss, Coupled(output, targets, weights, np.zeros(len(targets))))
