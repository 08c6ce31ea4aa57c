"""Ordered classes: one sum, and a threshold between each two.

The rules are searched for the mean rank of the class, scaled to lie between 0 and 1, whose log-odds follow the sum of
a proportional-odds model closely. The sum is then stretched, and the thresholds placed, by that model's likelihood.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from roughcut._core.arrays import Array
from roughcut.learners.weighted.assembly import DECIMALS, Term
from roughcut.learners.weighted.totals import totals_of
from roughcut.rules.model.links import Cumulative
from roughcut.table import Cases

# Keeps the stretch finite where the rules tell all classes apart.
_RIDGE = 0.02
# So that every class keeps a chance once the thresholds are rounded.
_LEAST_GAP = 0.01


def scaled_ranks(order: tuple[int, ...]) -> Array:
    """For each class, its place in the order: 0 for the lowest and 1 for the highest."""
    return np.argsort(order) / (len(order) - 1)


def dispersion_of_ranks(targets: Array, weights: Array) -> float:
    """Their variance, as a share of that of two classes with the same mean."""
    mean = np.average(targets, weights=weights)
    return max(float(np.average((targets - mean) ** 2, weights=weights) / max(mean * (1 - mean), 1e-12)), 1e-3)


def with_thresholds(terms: list[Term], order: tuple[int, ...], cases: Cases) -> tuple[list[Term], Cumulative]:
    """The terms stretched, with no base, and the thresholds between the classes."""
    terms = [term for term in terms if term.conditions]
    totals = totals_of(terms, cases.table)
    centre = float(totals.mean())
    stretch, thresholds = _proportional_odds(totals - centre, np.argsort(order)[cases.y], cases.fit_weights, len(order))
    rounded = (thresholds + stretch * centre).round(DECIMALS) + 0.0
    return [replace(term, weight=term.weight * stretch) for term in terms], Cumulative(order, tuple(rounded.tolist()))


def _proportional_odds(totals: Array, ranks: Array, weights: Array, n_classes: int) -> tuple[float, Array]:
    """The factor on the totals, and the thresholds, with the greatest likelihood."""

    def loss_and_gradient(parameters: Array) -> tuple[float, Array]:
        # The first threshold, and then the gaps to the next ones, which the bounds keep above 0.
        stretch, edges = parameters[0], np.array([-np.inf, *np.cumsum(parameters[1:]), np.inf])
        reached, passed = expit(stretch * totals - edges[ranks]), expit(stretch * totals - edges[ranks + 1])
        likelihoods = np.maximum(reached - passed, 1e-300)
        lower, upper = (weights * own * (1 - own) / likelihoods for own in (reached, passed))
        by_edge = np.bincount(ranks, lower, n_classes)[1:] - np.bincount(ranks, upper, n_classes)[:-1]
        by_stretch = ((upper - lower) * totals).sum() + 2 * _RIDGE * stretch
        loss = -(weights * np.log(likelihoods)).sum() + _RIDGE * stretch**2
        return float(loss), np.array([by_stretch, *np.cumsum(by_edge[::-1])[::-1]])

    shares = np.cumsum(np.bincount(ranks, weights, n_classes) + 1e-3)
    start = np.array([1.0, *np.diff(logit(shares[:-1] / shares[-1]), prepend=0)])
    bounds = [(0, None), (None, None), *[(_LEAST_GAP, None)] * (n_classes - 2)]
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-13}).x
    return round(float(found[0]), 4), np.cumsum(found[1:])
