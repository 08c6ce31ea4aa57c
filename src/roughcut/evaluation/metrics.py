"""The AUC with its uncertainty, and the ROC curve, for weighted rows."""

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut.table.schema import FEWEST_ROWS


def _masses(scores: Array, positive: Array, weights: Array) -> tuple[Array, Array, Array, Array]:
    """The distinct scores in rising order, each row's position among them, and each one's weight by class."""
    level, distinct = pd.factorize(scores, sort=True)
    return distinct, level, np.bincount(level, weights * positive), np.bincount(level, weights * ~positive)


def auc_and_influence(scores: Array, y: Array, weights: Array) -> tuple[float, Array]:
    """The mean AUC of each class against the rest (ties count half), and each row's influence on it.

    The squared influences add up to DeLong's variance. The AUC is NaN if these rows hold one class only.
    """
    present = np.flatnonzero(np.bincount(y, weights))
    if len(present) < 2:
        return np.nan, np.zeros(len(y))
    # A class that the model does not know has no ranking. Its rows still count among the other classes' rest.
    labels = present[1:] if scores.shape[1] == 2 else present
    ranked = [label for label in labels if scores[:, label].any()]
    labels = labels if len(ranked) < 2 else np.array(ranked)
    total, influence = 0.0, np.zeros(len(y))
    for label in labels:
        positive = y == label
        _, level, hits, misses = _masses(scores[:, label], positive, weights)
        beaten = (np.cumsum(misses) - misses / 2) / misses.sum()
        beating = 1 - (np.cumsum(hits) - hits / 2) / hits.sum()
        auc = min(1.0, float((hits * beaten).sum() / hits.sum()))
        influence += weights * np.where(
            positive, ((beaten - auc) / hits.sum())[level], ((beating - auc) / misses.sum())[level]
        )
        total += auc
    return total / len(labels), influence / len(labels)


def roc_curve(scores: Array, positive: Array, weights: Array) -> pd.DataFrame:
    """Sensitivity and specificity of "score >= threshold" at every threshold, from the highest down."""
    distinct, _, hits, misses = _masses(scores, positive, weights)
    found, mistaken = (np.append(0, np.cumsum(mass[::-1])) for mass in (hits, misses))
    return pd.DataFrame(
        {
            "threshold": np.append(np.inf, distinct[::-1]),
            "sensitivity": found / (found[-1] or np.nan),
            "specificity": 1 - mistaken / (mistaken[-1] or np.nan),
        }
    )


def ks_statistic(scores: Array, positive: Array, weights: Array) -> float:
    """The widest gap between the cumulative shares of the positive rows and the others. NaN without both."""
    curve = roc_curve(scores, positive, weights)
    return float((curve["sensitivity"] + curve["specificity"] - 1).abs().max())


def squared_errors(probabilities: Array, y: Array, positive: int | None) -> Array:
    """Of each row's probability of the positive class. Without that class, the sum over all."""
    errors = (probabilities - (y[:, None] == np.arange(probabilities.shape[1]))) ** 2
    return np.asarray(errors.sum(axis=1) if positive is None else errors[:, positive])


def equal_bands(scores: Array, weights: Array, n_bands: int) -> Array:
    """Each row's band, from 0 for the lowest scores. Bands weigh about the same, and equal scores share one."""
    level = np.unique(scores, return_inverse=True)[1]
    sizes = np.bincount(level, weights)
    return np.asarray((n_bands * (np.cumsum(sizes) - sizes / 2) / sizes.sum()).astype(np.intp)[level])


def full_bands(bands: Array, people: Array) -> Array:
    """The bands numbered from 0, where each of too few different cases has joined its smaller neighbour."""
    bands = np.unique(bands, return_inverse=True)[1]
    while len(sizes := np.bincount(bands, people).round(6)) > 1 and sizes.min() < FEWEST_ROWS:
        small = int(sizes.argmin())
        host = min((at for at in (small - 1, small + 1) if 0 <= at < len(sizes)), key=sizes.__getitem__)
        bands = bands - (bands >= max(small, host))
    return bands


def kaplan_meier(y: Array, weights: Array, times: Array, fewest: float) -> Array:
    """The share still without the event after each of the times, or NaN where fewer than `fewest` could tell."""
    distinct, position = np.unique(y["exposure"], return_inverse=True)
    events, at_risk = (
        np.bincount(position, weights * y["amount"]),
        np.cumsum(np.bincount(position, weights)[::-1])[::-1],
    )
    surviving = np.append(1.0, np.cumprod(np.maximum(1 - events / at_risk, 0)))[
        np.searchsorted(distinct, times, "right")
    ]
    followed = np.append(at_risk, 0)[np.searchsorted(distinct, times)]
    # Where next to none are left, that is known without following them.
    return np.where((followed >= fewest) | (surviving * weights.sum() < fewest), surviving, np.nan)
