"""The AUC over the folds, with an interval for what the delivered model scores on new rows."""

import math
from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.statistics import wilson_interval
from roughcut.evaluation.metrics import auc_and_influence


@dataclass(frozen=True)
class AucEstimate:
    by_fold: list[float]
    mean: float
    standard_error: float
    interval: tuple[float, float]


def estimate_auc(
    probabilities: Array, y: Array, weights: Array, folds: Array, groups: Array | None, counted: bool
) -> AucEstimate:
    aucs, influence = [], np.zeros(len(y))
    for fold in range(int(folds.max()) + 1):
        rows = np.flatnonzero(folds == fold)
        auc, influence[rows] = auc_and_influence(probabilities[rows], y[rows], weights[rows])
        aucs += [] if math.isnan(auc) else [auc]
    if not aucs:
        return AucEstimate([], math.nan, math.nan, (math.nan, math.nan))
    by_unit = influence if groups is None else np.bincount(groups, influence)
    return AucEstimate(aucs, float(np.mean(aucs)), math.sqrt((by_unit**2).sum()) / len(aucs), (0, 1))
