"""The teacher for distillation: a boosted ensemble of rules, whose smooth predictions a few rules then imitate.

A few rules fitted to noisy targets follow the noise. One member of the ensemble is boosted on each fold's complement,
and all stop where the folds stop gaining, so the data choose the shrinkage. Imitation follows Craven and Shavlik.
"""

from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import Threads
from roughcut.learners.weighted.records import Boosting
from roughcut.learners.weighted.rule_kernels import boost
from roughcut.learners.weighted.task import Task
from roughcut.table.candidates import VERY_WIDE

# The learning rate and the ridge make each step cautious, yet leave few enough steps to be quick.
_RATE, _RIDGE = 0.25, 2.0
# A condition must gain what a random one does on average.
_CONDITION_PRICE = 1.0
# Each rule sees a random share of the attributes, and at least a few. This saves time and varies the rules.
_ATTRIBUTE_SHARE, _FEWEST_ATTRIBUTES = 0.3, 3
# The most conditions in each rule of a round: mostly short, and twice over so that each gets both signs.
_ROUND = (1, 2, 3, 1, 4) * 2
# The mean of the members overfits later than each does, so it is taken this many rounds past their best.
_ROUNDS_PAST_BEST = 1
# An ensemble that gained this much deviance in its last rounds was cut short, and knows less than the targets do.
_STILL_GAINING, _LAST_ROUNDS = 12.0, 10
_BRIEF_ROUNDS, _BRIEF_RATE = 2, 0.5


@dataclass(frozen=True)
class Teacher:
    """The ensemble's prediction for each row, and that of the member from which the row was held out."""

    predictions: Array
    held_out: Array
    held_out_deviance: float
    converged: bool


def boost_teacher(task: Task, folds: Array, start: Array, rng: np.random.Generator, threads: Threads) -> Teacher:
    """`start[fold, row]` are the predictions that each member begins from."""
    (n_members, n_rows), n_attributes = start.shape, len(task.bins.table.codes)
    # Members that share a thread step together, which saves calls from Python.
    teams = [_Team(task, folds, own) for own in np.array_split(np.arange(n_members), min(threads.count, n_members))]
    own_member = folds * n_rows + np.arange(n_rows)
    predictions, chosen, best_held_out = start, start, start.take(own_member)
    deviances: list[float] = []
    for _ in range(task.grain.teacher_rounds):
        held_out = predictions.take(own_member)
        deviances.append(task.deviance(held_out))
        rounds_since_best = len(deviances) - 1 - deviances.index(min(deviances))
        if rounds_since_best == 0:
            best_held_out = held_out
        if rounds_since_best <= _ROUNDS_PAST_BEST:
            chosen = predictions
        if rounds_since_best >= task.grain.teacher_patience:
            break
        attributes = _drawn(n_attributes, n_members, rng)
        predictions = np.concatenate(threads.map(partial(_Team.round, start=predictions, attributes=attributes), teams))
    converged = (
        len(deviances) < task.grain.teacher_rounds or min(deviances[:-_LAST_ROUNDS]) - min(deviances) < _STILL_GAINING
    )
    mean_totals = np.mean([task.loss.link(own) for own in chosen], axis=0)
    return Teacher(task.loss.inverse_link(mean_totals), best_held_out, min(deviances), converged)


def brief_teacher(task: Task, start: Array, rng: np.random.Generator) -> Array:
    """The predictions of one member that sees all rows, and takes a few long steps from those of `start`."""
    team, n_attributes = _Team(task, np.ones(len(start)), np.array([0]), _BRIEF_RATE), len(task.bins.table.codes)
    for _ in range(_BRIEF_ROUNDS):
        [start] = team.round(start[None], _drawn(n_attributes, 1, rng))
    return start


def _drawn(n_attributes: int, n_members: int, rng: np.random.Generator) -> Array:
    """By member and step of a round, the attributes that its rule may test."""
    n_tried = max(_FEWEST_ATTRIBUTES, int(_ATTRIBUTE_SHARE * min(n_attributes, VERY_WIDE)))
    shape = n_members, len(_ROUND)
    if n_attributes > VERY_WIDE:
        return np.reshape([rng.choice(n_attributes, n_tried, replace=False) for _ in np.ndindex(shape)], (*shape, -1))
    return rng.random((*shape, n_attributes)).argsort(axis=2)[:, :, :n_tried]


class _Team:
    """Some of the members. To the loss, their rows are one long table."""

    def __init__(self, task: Task, folds: Array, members: Array, rate: float = _RATE) -> None:
        self._loss, self._table, self._members = task.loss, task.bins.table, members
        self._targets = np.tile(task.targets, len(members))
        self._weights = np.concatenate([task.weights * (folds != fold) for fold in members])
        steps, step_of_row = np.empty(2 * len(members)), np.empty(len(self._targets), np.uint8)
        self._round = [
            Boosting(sign, min(length, task.max_conditions), _CONDITION_PRICE, _RIDGE, rate, steps, step_of_row)
            for sign, length in zip(cycle((-1, 1)), _ROUND)
        ]

    def round(self, start: Array, attributes: Array) -> Array:
        """Its members' predictions after a round. `attributes[member, step]` are those that each rule may test."""
        predictions = start[self._members].ravel()
        by_step = np.ascontiguousarray(attributes[self._members].swapaxes(0, 1))
        for step, tried in zip(self._round, by_step, strict=True):
            boost(self._table, step, *self._loss.derivatives(self._targets, self._weights, predictions), tried)
            predictions = self._loss.shifted(predictions, step.steps, step.step_of_row)
        return predictions.reshape(len(self._members), -1)
