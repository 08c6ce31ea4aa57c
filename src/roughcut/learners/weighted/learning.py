"""How the rules of one class are learned. The data choose among three ways.

- A *pilot* takes only rules that noise could not give. It stands where it predicts as well as anything else.
- Where the labels hold more than the rules can say, the rules are fitted to the labels as closely as they can be.
- Between the two lie small, noisy tables. There the rules imitate a teacher.
"""

from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from roughcut._core.arrays import Array
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.learners.weighted.selection import Prices, Selection, Task
from roughcut.learners.weighted.sharpening import sharper_cuts
from roughcut.learners.weighted.teacher import deviance, teach

# A teacher's probabilities hold no noise, so its student may follow them closely.
_STUDENT = Prices(ridge=1.0, first=0.12, later=0.25)
# A pilot with this many rules shows that the labels are rich.
_RICH = 12
# With this many independent rows of each class, a teacher no longer helps.
_AMPLE_ROWS = 2500
# The deviance by which a teacher must beat the pilot, and by which either must beat having no rules.
_MARGIN = 6.0
_NOISE_MARGIN = 10.0
# A pilot that leaves this share of the deviance, its prices included, has found a crisp concept.
_CRISP = 0.12
# The student gets a rule for each this much deviance that the teacher explains on the folds.
_EARNS_A_RULE = 5.0
# A table this large is usually a sample of a larger one, whose user can wait for a wider search.
_LARGE_CELLS = 500_000
_TANGLED = 4
_TINY = 60
_FINAL_RIDGE = 0.3


def learn_class(
    task: Task, folds: Array | None, grouped: bool, member: bool, rng: np.random.Generator, threads: Threads
) -> Selection:
    """`folds` gives each row's inner fold, or is None if there are too few rows to validate on.

    Where rows are `grouped` or weighted, prices alone cannot tell a rule from noise, and validation always decides.
    An exact cut would then often just single out a group. A `member` of a bag is polished less.
    """
    independent = not grouped and not task.weighted
    pilot = _pilot(task, not grouped, rng, threads)
    task = replace(task, bins=pilot.task.bins)
    rich = len(pilot.rules) - len(task.kept) >= _RICH
    ample = min(task.targets.sum(), (1 - task.targets).sum()) >= _AMPLE_ROWS
    crisp = pilot.cost < _CRISP * _plain_deviance(task) and not rich
    if folds is not None and len(task.bins.codes) and not (independent and (ample or rich or crisp)):
        rivals = [
            Selection(replace(pilot.task, costs=task.costs * (folds != fold)), pilot.prices, seed, ONE_THREAD)
            for fold, seed in enumerate(rng.spawn(int(folds.max()) + 1))
        ]
        start, held_out = np.array([rival.chances for rival in rivals]), (folds, np.arange(len(folds)))
        lesson = teach(task, folds, start, rng, threads)
        pilot_loss = np.inf
        # Rules seldom do better on new rows than on their own, so a pilot that fits worse needs no trial.
        if deviance(task, pilot.chances) < lesson.loss + _MARGIN:
            chances = np.array(threads.map(lambda rival: rival.grow(blindly=bool(pilot.rules)).chances, rivals))
            pilot_loss = deviance(task, chances[held_out])
        plain_loss = deviance(task, start[held_out])
        found = min(lesson.loss, pilot_loss) < plain_loss - _NOISE_MARGIN
        # Folds of a very small table can confirm nothing, so a pilot that explains most of it stands.
        if not found and not (len(folds) < _TINY and deviance(task, pilot.chances) < plain_loss / 2):
            return Selection(task, pilot.prices, rng, threads).settle(_FINAL_RIDGE)
        rich = found and lesson.loss < pilot_loss - _MARGIN
        if rich and lesson.finished:
            earned = len(task.kept) + int((plain_loss - lesson.loss) / _EARNS_A_RULE)
            lessons = replace(task, targets=lesson.targets, max_rules=min(task.max_rules, earned * (1 + 2 * member)))
            student = Selection(lessons, _STUDENT, rng, threads)
            return student.grow(blindly=False).revise(1 if member else 2)
    pilot.task, strict = task, pilot.prices
    price = max(1.0 if member else 2.0, 2e-4 * pilot.fit.loss)
    loose = Prices(ridge=3.0 if member else 1.0, first=price, later=price)
    if rich:
        pilot.repriced(loose).grow(blindly=False)
        return pilot.revise(1) if member else pilot.revise(3, n_blind=4 if task.bins.codes.size > _LARGE_CELLS else 1)
    if len(pilot.rules) > _TANGLED:
        # Early rules can hide a simpler list. More rules than will stay let it come out.
        pilot.repriced(loose).grow(blindly=False).revise(2, n_blind=2).repriced(strict)
    return pilot.revise(3, n_blind=2).settle(_FINAL_RIDGE)


def _plain_deviance(task: Task) -> float:
    shares = np.bincount(task.targets > 0.5, task.costs)
    return -2 * float(xlogy(shares, shares / shares.sum()).sum())


def _pilot(task: Task, sharpen: bool, rng: np.random.Generator, threads: Threads) -> Selection:
    n_attributes, n_rows = task.bins.codes.shape
    # A little more than the best of all conditions gains on pure noise.
    price = 1.5 * np.log(max(n_attributes, 2)) + 0.6 * np.log(n_rows)
    # On a handful of rows, even a perfect rule could not pay that.
    whole = _plain_deviance(task)
    prices = Prices(ridge=0.02, first=min(price + 7, 0.2 * whole + 0.5), later=min(price, 0.1 * whole + 0.5))
    task = replace(task, max_rules=min(task.max_rules, len(task.kept) + _RICH))
    pilot = Selection(task, prices, rng, threads).grow()
    if sharpen and (cuts := sharper_cuts(pilot, threads)):
        return Selection(replace(task, bins=task.bins.with_cuts(cuts)), prices, rng, threads).grow()
    return pilot
