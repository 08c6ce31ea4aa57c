"""Smoother targets for a small table: the probabilities of a cautious ensemble, which the rules then imitate.

A few rules fitted to noisy labels follow the noise. The ensemble is boosted on each fold's complement and stops
where the folds stop gaining, so the data choose the shrinkage. Imitating a model follows Craven and Shavlik.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from roughcut._core.arrays import Array
from roughcut._core.threads import Threads
from roughcut.learners.weighted import rule_kernels as kernels
from roughcut.learners.weighted.selection import Task

_RATE = 0.25
_RIDGE = 2.0
_CONDITION_PRICE = 1.0
_ATTRIBUTE_SHARE = 0.3
# One round: a rule of each of these lengths, twice over so that each gets both signs.
_ROUND = np.array([1, 2, 3, 1, 4] * 2)
_MOST_ROUNDS = 40
_PATIENCE = 3
# An ensemble that gained this much deviance in its last ten rounds has not finished learning.
_STILL_GAINING = 12.0


@dataclass(frozen=True)
class Lesson:
    """The ensemble's probability for each row, and the one that it gave while the row was `held_out`, with the deviance
    of those. One not `finished` was still gaining."""

    targets: Array
    held_out: Array
    loss: float
    finished: bool


def deviance(task: Task, chances: Array) -> float:
    return float(deviances(task, chances).sum())


def deviances(task: Task, chances: Array) -> Array:
    own = np.where(task.targets > 0.5, chances, 1 - chances)
    return -2 * task.costs * np.log(np.maximum(own, 1e-12))


def teach(task: Task, folds: Array, start: Array, rng: np.random.Generator, threads: Threads) -> Lesson:
    """`start[fold, row]` are the probabilities that each member begins from."""
    bins, each = task.bins, np.arange(len(folds))
    odds = start / (1 - start)
    weights = [task.costs * (folds != fold) for fold in range(len(start))]
    n_attributes = len(bins.codes)
    n_tried = max(3, int(_ATTRIBUTE_SHARE * n_attributes))

    def advance(job: tuple[int, Array]) -> None:
        fold, subsets = job
        table, terms = (bins.codes, bins.facts, task.targets, weights[fold]), kernels.new_terms(0, _CONDITION_PRICE)
        lengths = np.minimum(_ROUND, task.max_conditions)
        kernels.boost(*table, subsets, lengths, bins.width, _RIDGE, _RATE, terms, odds[fold])

    losses, chosen, best = [], odds.copy(), start[folds, each]
    for _ in range(_MOST_ROUNDS):
        held_out = odds[folds, each]
        losses.append(deviance(task, held_out / (1 + held_out)))
        n_idle = len(losses) - 1 - int(np.argmin(losses))
        if n_idle == 0:
            best = held_out / (1 + held_out)
        # One round past the best, as the mean of the members overfits later than each does.
        if n_idle <= 1:
            chosen = odds.copy()
        if n_idle >= _PATIENCE:
            break
        subsets = rng.random((len(odds), len(_ROUND), n_attributes)).argsort(axis=2)[:, :, :n_tried]
        threads.map(advance, enumerate(np.ascontiguousarray(subsets)))
    finished = len(losses) < _MOST_ROUNDS or min(losses[:-10]) - min(losses) < _STILL_GAINING
    return Lesson(expit(np.log(chosen).mean(axis=0)), best, min(losses), finished)
