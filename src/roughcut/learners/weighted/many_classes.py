"""Very many small classes, for each of which a cross-validated teacher would take far too long.

A few *pilots* go the usual way, and tell whether the table holds more than noise. If it does, the other classes
imitate a brief teacher.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.learners.weighted.linear import with_linear_part
from roughcut.learners.weighted.routes import FINAL_RIDGE, STUDENT_PENALTY, Learned, forward_selection, is_plain_signal
from roughcut.learners.weighted.selection import Selection
from roughcut.learners.weighted.task import Task
from roughcut.learners.weighted.teacher import brief_teacher
from roughcut.learners.weighted.validation import Validation

MANY_CLASSES = 50
# The pilots are the classes with this share of the rows, those whose rules gain most, and some that have no rule.
_LARGE_SHARE, _BEST_PILOTS, _BARE_PILOTS = 0.02, 3, 7
# A student gets a rule for each this much deviance that its teacher gains on the very rows that it learned from.
_GAIN_PER_RULE = 10.0


def learn_many(
    task_of: Callable[[int], Task],
    learn_class: Callable[[int, int], Learned],
    shares: Array,
    validation: Validation,
    rng: np.random.Generator,
    threads: Threads,
) -> dict[int, Learned]:
    """`shares` has each class's share of the rows. `learn_class` takes a class and the number of searches."""
    labels, seeds, sharpen = list(range(len(shares))), rng.spawn(len(shares)), validation.groups is None
    task_of = cache(task_of)
    selections = threads.map(
        lambda at: forward_selection(task_of(at), seeds[at], ONE_THREAD, sharpen, random_starts=False), labels
    )
    best = sorted(labels, key=lambda at: -_gain(selections[at]))[:_BEST_PILOTS]
    plain = (at for at in labels if is_plain_signal(selections[at], validation))
    pilots = sorted({*best, *plain, *np.flatnonzero(shares >= _LARGE_SHARE).tolist()})
    found = dict(zip(pilots, threads.map(lambda at: learn_class(at, len(labels)), pilots), strict=True))
    has_signal = any(own.selection.searched for own in found.values())

    bare = [at for at in labels if has_signal and at not in found and not selections[at].searched]
    pilots = bare[:: max(1, -(-len(bare) // _BARE_PILOTS))]
    found |= zip(pilots, threads.map(lambda at: learn_class(at, 1), pilots), strict=True)
    has_faint_signal = 3 * sum(bool(found[at].selection.searched) for at in pilots) > len(pilots)

    def finish(at: int) -> Learned:
        if at in found:
            return found[at]
        task = replace(task_of(at), bins=selections[at].task.bins)
        without_rules = Selection(task, selections[at].penalty, seeds[at], ONE_THREAD)
        if validation.folds is not None and (has_signal if selections[at].searched else has_faint_signal):
            return _taught_briefly(without_rules, validation.folds(), seeds[at])
        return Learned(without_rules.with_ridge(FINAL_RIDGE), "none")

    return dict(zip(labels, threads.map(finish, labels), strict=True))


def _gain(selection: Selection) -> float:
    return round(selection.task.null_deviance - selection.penalised_deviance, 6)


def _taught_briefly(without_rules: Selection, folds: Array, rng: np.random.Generator) -> Learned:
    """The student searches for one rule. Compaction chooses the others."""
    task, start = without_rules.task, np.tile(without_rules.fit.predictions, (int(folds.max()) + 1, 1))
    predictions = brief_teacher(task, with_linear_part(task, folds, start).mean(axis=0), rng)
    earned = int(round(task.null_deviance - task.deviance(predictions), 6) / _GAIN_PER_RULE)
    imitation = replace(task, targets=predictions, max_rules=min(1, earned, task.max_rules))
    student = Selection(imitation, STUDENT_PENALTY, rng, ONE_THREAD).grow()
    if not student.searched:
        return Learned(without_rules.with_ridge(FINAL_RIDGE), "none")
    return Learned(student, "brief", earned=earned, observed=task.targets)
