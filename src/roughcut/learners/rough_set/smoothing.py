"""Probabilities for thin granules, borrowed from the granules that share their parts."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from roughcut._core.arrays import Array
from roughcut._core.statistics import cross_table
from roughcut.learners.rough_set.grid import Grid
from roughcut.learners.rough_set.tree import information
from roughcut.table import Attribute, Cases, Column, Table
from roughcut.table.folds import assign_folds
from roughcut.table.target import Classes

_STRENGTHS = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0)
_RIDGE = 1.0
_SWEEPS = 8
_FOLDS = 5
# More rows than this do not change which strength validates best.
_VALIDATED_ROWS = 200_000
# The log likelihood that a searched cut gains from noise alone, and the least share of the log-odds that is kept.
_NATS_PER_CUT = 3.0
_LEAST_KEPT = 0.4


def smoothed(grid: Grid, cases: Cases, strength: float | str, rng: np.random.Generator) -> Array:
    """Each granule's class shares after adding `strength` imagined rows that follow an additive logistic model."""
    fit_weights = grid.counts * cases.class_weights * cases.evidence
    sizes = fit_weights.sum(axis=1, keepdims=True)
    if strength == 0:
        return np.where(sizes > 0, fit_weights / np.where(sizes > 0, sizes, 1), cases.prior)
    expected = additive_model(grid.parts, fit_weights, cases.target.classes)
    rows = _best_strength(grid, cases, expected, rng) if isinstance(strength, str) else strength
    return np.asarray((fit_weights + rows * expected) / (sizes + rows))


def shrinkage_after_search(grid: Grid, masses: Array) -> float:
    """The share of the log-odds to keep, since cuts that were searched for fit their rows too well.

    This is van Houwelingen and le Cessie's heuristic shrinkage, with a cut counted as several parameters.
    """
    known = information(masses, masses.sum(axis=0) / masses.sum()).sum()
    n_cuts = sum(partition.n_parts - 1 for partition in grid.partitions)
    return round(max(_LEAST_KEPT, 1 - _NATS_PER_CUT * n_cuts / max(float(known), 1e-9)), 6)


def shrunk(probabilities: Array, prior: Array, kept: float) -> Array:
    """With only this share of their log-odds against the prior."""
    if kept == 1:
        return probabilities
    odds = probabilities**kept * prior ** (1 - kept)
    return np.asarray(odds / odds.sum())


def additive_model(parts: Array, fit_weights: Array, target: Classes) -> Array:
    """Class probabilities from one ridge-penalised effect per part, fitted by backfitting, each class on its own."""
    sizes = fit_weights.sum(axis=1)
    fitted = np.zeros(fit_weights.shape)
    for label in target.outputs(positive=len(target.labels) - 1):
        hits = fit_weights[:, label]
        log_odds = np.full(len(sizes), logit((hits.sum() + 0.5) / (sizes.sum() + 1)))
        effects = [np.zeros(own.max() + 1) for own in parts]
        for _ in range(_SWEEPS):
            for own, effect in zip(parts, effects, strict=True):
                probability = expit(log_odds)
                gradient = np.bincount(own, hits - sizes * probability) - _RIDGE * effect
                curvature = np.bincount(own, sizes * probability * (1 - probability)) + _RIDGE
                step = np.clip(gradient / curvature, -2, 2)
                log_odds += step[own]
                # What all parts share belongs to the intercept, which has no penalty.
                effect += step
                effect -= effect.mean()
        fitted[:, label] = expit(log_odds)
        if (other := target.opposite(label)) is not None:
            fitted[:, other] = 1 - fitted[:, label]
    fitted = np.maximum(fitted, 1e-12)
    return np.asarray(fitted / fitted.sum(axis=1, keepdims=True))


def _best_strength(grid: Grid, cases: Cases, expected: Array, rng: np.random.Generator) -> float:
    """The strength with the least log loss when each fold is predicted from the others' counts."""
    granules = Table((Column(Attribute("granule", "number"), grid.granule_of_row),), len(cases))
    cases = replace(cases, table=granules).sample(_VALIDATED_ROWS, rng)
    granule_of_row = cases.table.columns[0].values
    fold_of_row = assign_folds(cases, _FOLDS, [granule_of_row], rng)
    fit_weights = cross_table(granule_of_row, len(grid.counts), cases.y, len(cases.classes), cases.fit_weights)
    strengths, losses = np.array(_STRENGTHS)[:, None], np.zeros(len(_STRENGTHS))
    for fold in range(_FOLDS):
        rows = np.flatnonzero(fold_of_row == fold)
        tested = cross_table(
            granule_of_row[rows], len(fit_weights), cases.y[rows], fit_weights.shape[1], cases.fit_weights[rows]
        )
        trained = np.maximum(fit_weights - tested, 0)
        granule, label = np.nonzero(tested)
        shares = (trained[granule, label] + strengths * expected[granule, label]) / (
            trained.sum(1)[granule] + strengths
        )
        losses -= (np.log(shares) * tested[granule, label]).sum(axis=1)
    return _STRENGTHS[int(losses.round(6).argmin())]
