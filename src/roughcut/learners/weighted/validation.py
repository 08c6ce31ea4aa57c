"""Cross-validation inside a fit: whether the rows hold more than noise, and whether a teacher would help.

All margins are in deviance.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.learners.weighted.linear import with_linear_part
from roughcut.learners.weighted.selection import Selection
from roughcut.learners.weighted.task import Task
from roughcut.learners.weighted.teacher import Teacher, boost_teacher
from roughcut.table.folds import TEXTBOOK_ROWS

# The teacher must beat the significant rules by this much, as its student has many more rules.
# Where little is explained, this share of its gain will do.
_TEACHER_MARGIN, _MARGIN_SHARE = 6.0, 0.15
# Either must beat having no rules by this much, which noise does in about one run of fifty.
_NOISE_MARGIN = 10.0
# Noise passes a margin that is this much higher e times less often.
_MARGIN_PER_SEARCH = 2.5
# For independent rows that margin is about this many standard errors. Groups must reach as many of their own.
_GROUP_ERRORS = 1.6
# A chi-square that one test in twenty reaches, on top of what choosing among many conditions gains.
_CHANCE_MARGIN = 4.0
_IMITATING_RULES = 8
# Folds of fewer rows than this can confirm little. There, rules may stand if they explain this share of the deviance.
_FEW_ROWS, _EXPLAINED_SHARE = 60, 0.5


@dataclass(frozen=True, eq=False)
class Validation:
    """What gives each row's inner fold, or None if there are too few rows to validate on; and its group, if any.

    `n_searches` is how many are made, one or two for each output. Each is another chance for noise to pass.
    """

    folds: Callable[[], Array] | None
    groups: Array | None = None
    n_searches: int = 1


@dataclass(frozen=True, eq=False)
class Verdict:
    """What the inner folds say. `teacher_gain` is the deviance that the teacher explains on held-out rows."""

    has_signal: bool
    teacher_wins: bool
    teacher: Teacher
    teacher_gain: float


def cross_validate(
    significant: Selection, folds: Array, validation: Validation, rng: np.random.Generator, threads: Threads
) -> Verdict:
    """Try a teacher, and significant rules selected anew, on each fold's rows after learning from the others."""
    task = significant.task
    by_fold = [
        Selection(replace(task, weights=task.weights * (folds != fold)), significant.penalty, seed, ONE_THREAD)
        for fold, seed in enumerate(rng.spawn(int(folds.max()) + 1))
    ]
    held_out = folds, np.arange(len(folds))
    before_search = np.array([selection.fit.predictions for selection in by_fold])
    teacher = boost_teacher(task, folds, with_linear_part(task, folds, before_search), rng, threads)

    best, rules_deviance = teacher.held_out, np.inf
    # Rules seldom do better on new rows than on their own, so those that fit worse than the teacher need no trial.
    # Nor do so many that they only imitate a number's smooth effects.
    imitate = task.grain.crossings and len(significant.searched) >= _IMITATING_RULES
    if not imitate and significant.fit.deviance < teacher.held_out_deviance + _TEACHER_MARGIN:
        grown = threads.map(lambda selection: selection.grow(random_starts=bool(significant.rules)), by_fold)
        predictions = np.array([selection.fit.predictions for selection in grown])[held_out]
        rules_deviance = task.deviance(predictions)
        best = predictions if rules_deviance < teacher.held_out_deviance else best

    deviances_before = task.deviances(before_search[held_out])
    deviance_before = float(deviances_before.sum())
    confirmed = _beats_noise(deviances_before - task.deviances(best), validation, task.uneven or task.has_heavy_tails)
    teacher_gain = deviance_before - teacher.held_out_deviance
    return Verdict(
        has_signal=confirmed or _stands_unconfirmed(significant, deviance_before, validation.groups),
        teacher_wins=confirmed
        and teacher.held_out_deviance < rules_deviance - min(_TEACHER_MARGIN, _MARGIN_SHARE * abs(teacher_gain)),
        teacher=teacher,
        teacher_gain=teacher_gain,
    )


def gain_by_chance(task: Task, n_conditions: float) -> float:
    """A deviance that the best choice of this many conditions seldom gains on noise."""
    n_choices = max(2, int(task.bins.table.n_bins.sum()))
    return float(2 * np.log(n_choices) * n_conditions + _CHANCE_MARGIN)


def _beats_noise(gains: Array, validation: Validation, uneven: bool) -> bool:
    """Whether these held-out gains add up to more than luck.

    A group's rows are lucky together, and a heavy row's luck counts many times.
    """
    groups = validation.groups
    if gains.sum() <= _NOISE_MARGIN + _MARGIN_PER_SEARCH * np.log(validation.n_searches):
        return False
    if groups is None and not uneven:
        return True
    groups = np.arange(len(gains)) if groups is None else groups
    by_group = np.bincount(np.unique(groups, return_inverse=True)[1], gains - gains.mean())
    variance = (by_group**2).sum() * len(by_group) / max(len(by_group) - 1, 1)
    return bool(gains.sum() > _GROUP_ERRORS * np.sqrt(variance))


def _stands_unconfirmed(significant: Selection, deviance_before: float, groups: Array | None) -> bool:
    """Whether the rules of a very small table explain most of it, and more than the best such rules would by chance."""
    task, n_rows = significant.task, len(significant.task.targets)
    if n_rows >= _FEW_ROWS or significant.fit.deviance >= (1 - _EXPLAINED_SHARE) * deviance_before:
        return False
    if n_rows < TEXTBOOK_ROWS:
        return True
    rows_each = 1 if groups is None else n_rows / len(np.unique(groups))
    gain = task.null_deviance - significant.fit.deviance
    if task.has_heavy_tails:  # The dispersion came from these very rules, so only the share that they leave counts.
        gain = n_rows * np.log(task.null_deviance / max(significant.fit.deviance, 1e-12 * task.null_deviance)) / 2
    return bool(gain / rows_each > gain_by_chance(task, sum(rule.length for rule in significant.searched)))
