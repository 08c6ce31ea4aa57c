"""The scores of measured targets, each with a 95% interval for what the delivered model scores on new rows.

As for the AUC, the variance of one fixed model is widened for cross-validation, by factors that were set by simulation.
`benchmarks/intervals.py` measures their coverage.
"""

import math

import numpy as np

from roughcut._core.arrays import Array
from roughcut.evaluation.interval import UNDEFINED, Estimate, Tested, refitted_share, share_interval

# For the lower and the upper end of a cross-validated share of the deviance.
_DOWNWARD, _UPWARD = 1.5, 1.8
# Where some fold found no rules, the delivered model may have found none, or as many as explain this many rows' share.
_ROWS_UNFOUND = 20.0
# A model that explains nothing still pays for estimating the mean, by about this many rows' share of the deviance.
_ROWS_OF_DOUBT = 2.0


def estimate_explained(left: Array, whole: Array, tested: Tested, is_undecided: bool) -> Estimate:
    """The share of the `whole` deviance that is not `left`, from each row's part of both, over all folds' rows.

    It `is_undecided` if some fold's model predicts the same for all its rows.
    """
    from scipy.special import stdtrit

    weights, folds, counted, refitted = tested.weights, tested.folds, tested.counted, tested.refitted
    left, whole = left * weights, whole * weights
    if not whole.sum() > 0:
        return UNDEFINED
    with np.errstate(divide="ignore", invalid="ignore"):
        by_fold = 1 - np.bincount(folds, left) / np.bincount(folds, whole)
    unexplained = float(left.sum() / whole.sum())
    influence = (left - unexplained * whole) / whole.sum()
    n_rows = float(weights.sum() if counted else len(weights))
    variance = tested.variance(influence)
    variance += (_ROWS_OF_DOUBT * unexplained / n_rows) ** 2
    # Where a few far rows make up the variance, it is as uncertain as that of so few rows (Satterthwaite).
    each, times = (influence / weights, weights) if counted else (influence, np.ones(len(weights)))
    n_degrees = (times * each**2).sum() ** 2 / max((times * each**4).sum(), 1e-300)
    reach = stdtrit(max(n_degrees, 2.0), 0.975) * math.sqrt(variance) / max(unexplained, 1e-300)
    down, up = (reach * math.sqrt(factor if refitted else 1) for factor in (_DOWNWARD, _UPWARD))
    interval = 1 - unexplained * math.exp(min(down, 50)), 1 - unexplained * math.exp(-up)
    if refitted and is_undecided:
        interval = min(interval[0], -2 * _ROWS_OF_DOUBT / n_rows), max(interval[1], min(_ROWS_UNFOUND / n_rows, 0.5))
    return Estimate(by_fold[np.isfinite(by_fold)].tolist(), 1 - unexplained, math.sqrt(variance), interval)


def estimate_concordance(y: Array, risks: Array, tested: Tested) -> Estimate:
    """The mean of Harrell's C over the folds, as the risks of different models cannot be compared."""
    from roughcut._core.concordance import concordance

    shares, with_rules, influence, weights = [], [], np.zeros(len(y)), tested.weights
    for rows in tested.rows_by_fold():
        share, influence[rows] = concordance(y["exposure"][rows], y["amount"][rows], risks[rows], weights[rows])
        if not math.isnan(share):
            shares.append(share)
            with_rules += [share] if np.ptp(risks[rows]) else []
    if not shares:
        return UNDEFINED
    mean, variance = float(np.mean(shares)), tested.variance(influence / len(shares))
    n_events = float(y["amount"] @ weights if tested.counted else y["amount"].sum())
    if len(shares) > 1:
        variance = max(variance, float(np.var(shares, ddof=1)) / len(shares))
    if not tested.refitted:
        return Estimate(shares, mean, math.sqrt(variance), share_interval(mean, variance, n_events))
    return refitted_share(shares, with_rules, variance, n_events)
