"""The AUC over the folds, with a 95% interval for what the delivered model scores on new rows.

DeLong's variance is that of one fixed model. A cross-validated score is further from the truth: each fold has a model
of its own, learned from fewer rows than the delivered one, which therefore tends to do better. The factors below were
set by simulation; `benchmarks/intervals.py` measures their coverage.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.statistics import wilson_interval
from roughcut.evaluation.metrics import auc_and_influence

# The variance of a cross-validated score is multiplied by these, for the interval's lower and upper end.
_DOWNWARD = 1.2
_UPWARD = 1.25
# Where the evidence is weak, the last fifth of the rows adds most, and the upward factor rises by up to this.
_STILL_LEARNING = 2.2
# The evidence is weak below about this many standard errors above chance.
_WEAK_ERRORS = 6.0
# The spread of the folds shows part of what uneven weights cost, so they count as this many times Kish's rows.
_SURVEY_RELIEF = 1.5
_CHANCE = 0.5


@dataclass(frozen=True)
class Estimate:
    by_fold: list[float]
    mean: float
    standard_error: float
    interval: tuple[float, float]


UNDEFINED = Estimate([], math.nan, math.nan, (math.nan, math.nan))


@dataclass(frozen=True, kw_only=True, eq=False)
class Tested:
    """How some rows were tested, which sets the width of an interval. `Evaluation` describes the arrays.

    `counted` says that the weights are counts, and `refitted` that each fold was scored by a model of its own.
    """

    weights: Array
    folds: Array
    groups: Array | None
    counted: bool
    refitted: bool
    heaviness: Array | None = None

    def rows_by_fold(self) -> Iterator[Array]:
        return (np.flatnonzero(self.folds == fold) for fold in range(int(self.folds.max()) + 1))

    def variance(self, influence: Array) -> float:
        return influence_variance(influence, self.weights, self.groups, self.counted, self.heaviness)


def estimate_auc(probabilities: Array, y: Array, tested: Tested) -> Estimate:
    aucs, with_rules, influence = [], [], np.zeros(len(y))
    for rows in tested.rows_by_fold():
        auc, influence[rows] = auc_and_influence(probabilities[rows], y[rows], tested.weights[rows])
        if not math.isnan(auc):
            aucs.append(auc)
            with_rules += [auc] if np.ptp(probabilities[rows], axis=0).any() else []
    if not aucs:
        return UNDEFINED
    mean, sizes = float(np.mean(aucs)), _effective_class_sizes(y, tested)
    variance = tested.variance(influence / len(aucs))
    if tested.refitted or not tested.counted or tested.heaviness is not None:
        # Few or very uneven rows often show less spread than they have.
        variance = max(variance, _typical_variance(mean, sizes))
    if len(aucs) > 1:
        variance = max(variance, float(np.var(aucs, ddof=1)) / len(aucs))
    n_groups = math.inf if tested.groups is None else len(np.unique(tested.groups))
    n_others = min(float(sizes.sum() - sizes.max()), n_groups)
    if not tested.refitted:
        return Estimate(aucs, mean, math.sqrt(variance), share_interval(mean, variance, n_others))
    return refitted_share(aucs, with_rules, variance, n_others)


def refitted_share(aucs: list[float], with_rules: list[float], variance: float, n_others: float) -> Estimate:
    """From each fold's share of rightly ranked pairs, and those of the folds whose model tells any rows apart."""
    mean = float(np.mean(aucs))
    weakness = 1 / (1 + ((mean - _CHANCE) ** 2 / max(variance, 1e-18) / _WEAK_ERRORS**2) ** 2)
    # Where only some folds found rules, the delivered model is like those, or like the others.
    low = share_interval(mean, variance * _DOWNWARD, n_others)[0]
    low = low if len(with_rules) == len(aucs) else min(low, _CHANCE)
    best = max(mean, float(np.mean(with_rules or aucs)))
    high = share_interval(best, variance * (_UPWARD + _STILL_LEARNING * weakness), n_others)[1]
    return Estimate(aucs, mean, math.sqrt(variance), (low, high))


def influence_variance(
    influence: Array, weights: Array, groups: Array | None, counted: bool, heaviness: Array | None = None
) -> float:
    """Counts of merged rows with survey weights have the `heaviness` of `Evaluation`."""
    if heaviness is not None:
        return float((influence**2 * heaviness / weights).sum())
    if groups is None:
        # A count of k is k observations, each with a k-th of the row's influence.
        return float((influence**2 / weights).sum() if counted else (influence**2).sum())
    from scipy.special import ndtri, stdtrit

    # A variance from few groups is itself uncertain, as Student's t allows for.
    widening = stdtrit(max(len(np.unique(groups)) - 1, 2), 0.975) / ndtri(0.975)
    return float((np.bincount(groups, influence) ** 2).sum() * widening**2)


def _effective_class_sizes(y: Array, tested: Tested) -> Array:
    sizes = _class_sizes(y, tested.weights, tested.counted)
    if tested.heaviness is not None:
        sizes = sizes**2 / _class_sizes(y, tested.weights * tested.heaviness, tested.counted)
    if tested.refitted and not tested.counted:
        sizes = np.minimum(sizes * _SURVEY_RELIEF, _class_sizes(y, np.ones(len(y)), counted=False))
    return sizes


def _class_sizes(y: Array, weights: Array, counted: bool) -> Array:
    """How many observations each class that occurs is worth."""
    totals = np.bincount(y, weights)
    present = totals > 0
    return np.asarray(totals[present] if counted else totals[present] ** 2 / np.bincount(y, weights**2)[present])


def _typical_variance(auc: float, sizes: Array) -> float:
    """Hanley and McNeil's variance in Newcombe's symmetric form, for the mean over the classes against the rest."""
    others = sizes.sum() - sizes
    spread = auc * (1 - auc) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
    each = (auc * (1 - auc) + (sizes.sum() / 2 - 1) * spread) / (sizes * others)
    return float(each[0] if len(sizes) == 2 else each.sum() / len(sizes) ** 2)


def share_interval(auc: float, variance: float, n_others: float) -> tuple[float, float]:
    """Wilson's interval for a share that is as precise. With no variance, of the rows outside the largest class."""
    return wilson_interval(auc, auc * (1 - auc) / variance if variance > 1e-18 and 0 < auc < 1 else n_others)
