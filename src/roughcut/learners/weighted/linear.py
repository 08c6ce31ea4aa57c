"""The teacher's linear part: a ridge regression, from which its boosting starts.

Rules need many steps to follow a straight line, and a small table cannot pay for them.
"""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.bins import MOST_BINS, Bins
from roughcut.learners.weighted.task import Task

# The ridges that are tried, as shares of the rows' whole curvature.
_RIDGES = (10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.002)
# The time grows with the square of the number of terms. Beyond this, there is no linear part.
_MOST_TERMS = 400
# Only a column's commonest categories get a term: as many of these as stay within that limit.
_MOST_CATEGORIES = (80, 12)
# A column's ranks are a term of their own if they correlate less than this with its values.
_SKEWED = 0.95
# Beside a column of numbers with a standard deviation of 1, the size of a category's term and of each of such a pair.
_FLAG_SIZE, _PAIR_SIZE = 1.5, 0.7
# Totals are rounded, so that the last digits of a matrix product decide nothing.
_DECIMALS = 4
_TINY = 1e-12

# The classes of one fit share their bins, and so their terms: each an attribute, and a value for each of its bins.
_terms = WeakKeyDictionary[Bins, list[tuple[int, Array]]]()


def with_linear_part(task: Task, folds: Array, start: Array) -> Array:
    """`start[fold, row]` after one Newton step of the regression, with the ridge that the folds like best."""
    design = _design(task.bins)
    if design is None:
        return start
    n_folds, held_out = len(start), (folds, np.arange(len(folds)))
    curvatures = task.derivatives(start.mean(axis=0))[1]
    design -= (curvatures @ design) / (curvatures.sum() + _TINY)
    weighed = design * np.sqrt(curvatures)[:, None]
    grams = np.array([(own := weighed[folds == fold]).T @ own for fold in range(n_folds)])
    ridges = np.array(_RIDGES) * curvatures.sum() + _TINY
    steps = []
    for fold in range(n_folds):
        gradients = task.derivatives(start[fold])[0] * (folds != fold)
        sizes, axes = np.linalg.eigh(grams.sum(axis=0) - grams[fold])
        steps.append(axes @ ((gradients @ design @ axes)[:, None] / (sizes[:, None] + ridges)))
    totals, moves = np.array([task.loss.link(own) for own in start]), np.empty((len(folds), len(ridges)))
    for fold in range(n_folds):
        moves[folds == fold] = design[folds == fold] @ steps[fold]
    deviances = [task.deviance(task.loss.inverse_link(totals[held_out] + own)) for own in moves.T.round(_DECIMALS)]
    best = int(np.argmin(deviances))
    if deviances[best] >= task.deviance(start[held_out]):
        return start
    moved = totals + (np.array(steps)[:, :, best] @ design.T).round(_DECIMALS)
    return np.array([task.loss.inverse_link(own) for own in moved])


def _design(bins: Bins) -> Array | None:
    """By row and term."""
    if bins not in _terms:
        _terms[bins] = _all_terms(bins)
    return np.array([by_bin.take(bins.table.codes[at]) for at, by_bin in _terms[bins]]).T if _terms[bins] else None


def _all_terms(bins: Bins) -> list[tuple[int, Array]]:
    n_attributes = len(bins.partitions)
    for most in _MOST_CATEGORIES if n_attributes <= _MOST_TERMS else ():
        terms = [(at, by_bin) for at in range(n_attributes) for by_bin in _terms_of(bins, at, most)]
        if len(terms) <= _MOST_TERMS:
            return terms
    return []


def _terms_of(binned: Bins, at: int, most_categories: int) -> Iterator[Array]:
    """Each term's value in each bin, with missing last."""
    codes, n_bins, values = binned.table.codes[at], int(binned.table.n_bins[at]), binned.values[at]
    sizes, bins = np.bincount(codes, minlength=n_bins + 1), np.arange(n_bins + 1)
    if values is None and n_bins == MOST_BINS:
        return  # Its bins were picked by the targets of all rows, which would flatter them in every fold.
    if values is None:
        common = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), most_categories)]
        yield from (_FLAG_SIZE * (bins == own) for own in common)
        return
    if sizes[-1]:
        yield _FLAG_SIZE * (bins == n_bins)
    cuts = binned.partitions[at].cuts
    if len(cuts):
        # Taken from the cuts, so that no far value counts.
        middles = np.concatenate([cuts[:1], cuts[1:] / 2 + cuts[:-1] / 2, cuts[-1:]])
        middles = _standardised(middles / np.abs(cuts).max() if len(cuts) > 2 else bins[:-1], sizes[:-1])
        ranks = _standardised(np.cumsum(sizes[:-1]) - sizes[:-1] / 2, sizes[:-1])
        if np.average(middles * ranks, weights=sizes) * sizes.sum() / sizes[:-1].sum() < _SKEWED:
            yield from (middles * _PAIR_SIZE, ranks * _PAIR_SIZE)
        else:
            yield middles


def _standardised(values: Array, sizes: Array) -> Array:
    """And then 0 for a gap."""
    centred = values - np.average(values, weights=sizes)
    return np.append(centred / (np.sqrt(np.average(centred**2, weights=sizes)) + _TINY), 0.0)
