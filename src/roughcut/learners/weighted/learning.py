"""How the rules of one class are learned. The data choose among three ways.

- A *pilot* takes only rules that noise could not give. It stands where it predicts as well as anything else.
- Where the labels hold more than the rules can say, the rules are fitted to the labels as closely as they can be.
- Between the two lie small, noisy tables. There the rules imitate a teacher.
"""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import xlogy

from roughcut._core.arrays import Array
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.learners.weighted.rule_kernels import N_BINS
from roughcut.learners.weighted.selection import Candidate, Prices, Selection, Task
from roughcut.learners.weighted.sharpening import sharper_cuts
from roughcut.learners.weighted.teacher import Lesson, deviance, deviances, teach
from roughcut.table.folds import TEXTBOOK_ROWS
from roughcut.table.weights import effective_size

# A teacher's probabilities hold no noise, so its student may follow them closely.
_STUDENT = Prices(ridge=1.0, first=0.12, later=0.25)
# A pilot with this many rules shows that the labels are rich.
_RICH = 12
# With this many independent rows of each class, a teacher no longer helps.
_AMPLE_ROWS = 2500
# A gain in deviance that is far beyond noise, and needs no validation.
_PLAIN_GAIN = 100.0
# The deviance by which a teacher must beat the pilot, and by which either must beat having no rules.
_MARGIN = 6.0
_NOISE_MARGIN = 10.0
# Noise passes a margin that is this much higher e times less often.
_MARGIN_PER_TASK = 2.5
# For independent rows that margin is about this many standard errors. Groups must reach as many of their own.
_GROUP_ERRORS = 1.6
# A chi-square that one test in twenty reaches, on top of what choosing among many conditions gains.
_CHANCE_MARGIN = 4.0
# The deviance that a condition tuned on these rows typically gains by luck.
_TUNING_GAIN = 3.0
# The labels' least say in the weights of kept rules, so that even a weak rule points the way that the data do.
_LEAST_SAY = 0.15
# A pilot that leaves this share of the deviance, its prices included, has found a crisp concept.
_CRISP = 0.12
# The student gets a rule for each this much deviance that the teacher explains on the folds.
_EARNS_A_RULE = 5.0
# A table this large is usually a sample of a larger one, whose user can wait for a wider search.
_LARGE_CELLS = 500_000
_TANGLED = 4
_TINY = 60
_FINAL_RIDGE = 0.3


@dataclass(frozen=True, eq=False)
class Validation:
    """Each row's inner fold, or None if there are too few rows to validate on; and its group, if it has one.

    `n_tasks` is how many searches are made, one or two for each class. Each is another chance for noise to pass.
    """

    folds: Array | None
    groups: Array | None
    n_tasks: int


@dataclass(frozen=True, eq=False)
class _Verdict:
    """What the inner folds say: whether anything was `found` beyond noise, and whether the teacher beat the pilot."""

    found: bool
    teacher_wins: bool
    lesson: Lesson
    explained: float


def learn_class(
    task: Task, validation: Validation, member: bool, rng: np.random.Generator, threads: Threads
) -> Selection:
    """The rules of one class. A `member` of a bag is polished less."""

    def learn(kept: tuple[Candidate, ...], seed: np.random.Generator) -> Selection:
        return _select(replace(task, kept=kept), validation, member, seed, threads)

    if not task.kept:
        return learn((), rng)
    # Kept rules may have been found on these very rows, where the labels then flatter them as they would any searched
    # rule. So the weights follow a model that was learned without them, or with those that a search could not fake.
    reference = learn((), deepcopy(rng))
    if proven := tuple(rule for rule in task.kept if _adds_beyond_chance(rule, reference, task)):
        reference = learn(proven, deepcopy(rng))
    selection = learn(task.kept, rng)
    if len(proven) == len(task.kept):
        return selection
    # The labels keep a say, as far as the kept rules gain more than tuning on these rows explains (James and Stein).
    gain = deviance(task, reference.chances) - deviance(task, selection.chances)
    tuning = _TUNING_GAIN * sum(len(rule.conditions) for rule in task.kept)
    share = max(_LEAST_SAY, 1 - tuning / max(gain, tuning))
    targets = (1 - share) * reference.chances + share * task.targets
    return selection.refitted_to(targets, Prices(ridge=_FINAL_RIDGE, first=_STUDENT.first, later=_STUDENT.later))


def _select(task: Task, validation: Validation, member: bool, rng: np.random.Generator, threads: Threads) -> Selection:
    """Where rows are grouped or weighted, prices alone cannot tell a rule from noise, and validation always decides.

    An exact cut would often just single out a group, so grouped rows get none.
    """
    grouped = validation.groups is not None
    pilot = _pilot(task, not grouped, rng, threads)
    task = replace(task, bins=pilot.task.bins)
    rich = len(pilot.rules) - len(task.kept) >= _RICH
    ample = min(task.targets.sum(), (1 - task.targets).sum()) >= _AMPLE_ROWS
    # However many rows there are, noise now and then pays for a rule.
    ample &= not pilot.rules or _plain_deviance(task) - pilot.fit.loss > _PLAIN_GAIN
    crisp = pilot.cost < _CRISP * _plain_deviance(task) and not rich
    plain_to_see = not grouped and not task.weighted and (ample or rich or crisp)
    if validation.folds is not None and len(task.bins.codes) and not plain_to_see:
        verdict = _validate(task, pilot, validation.folds, validation, rng, threads)
        if not verdict.found and task.weighted:
            second_try = replace(validation, n_tasks=2 * validation.n_tasks)
            return _select(_with_even_weights(task), second_try, member, rng, threads)
        if not verdict.found:
            return Selection(task, pilot.prices, rng, threads).settle(_FINAL_RIDGE)
        rich = verdict.teacher_wins
        if rich and verdict.lesson.finished:
            earned = len(task.kept) + int(verdict.explained / _EARNS_A_RULE)
            max_rules = min(task.max_rules, earned * (1 + 2 * member))
            student = Selection(
                replace(task, targets=verdict.lesson.targets, max_rules=max_rules), _STUDENT, rng, threads
            )
            return student.grow(blindly=False).revise(1 if member else 2)
    return _polished(pilot, task, rich, member)


def _with_even_weights(task: Task) -> Task:
    """Very uneven weights can hide what the rows plainly show. This keeps only the classes' shares of them."""
    labels = (task.targets > 0.5).astype(np.intp)
    costs = (np.bincount(labels, task.costs) / np.maximum(np.bincount(labels), 1))[labels]
    return replace(task, costs=costs * effective_size(costs) / costs.sum(), weighted=False)


def _validate(
    task: Task, pilot: Selection, folds: Array, validation: Validation, rng: np.random.Generator, threads: Threads
) -> _Verdict:
    """Try the teacher, and a pilot grown anew, on each fold's rows after learning from the others."""
    rivals = [
        Selection(replace(pilot.task, costs=task.costs * (folds != fold)), pilot.prices, seed, ONE_THREAD)
        for fold, seed in enumerate(rng.spawn(int(folds.max()) + 1))
    ]
    start, held_out = np.array([rival.chances for rival in rivals]), (folds, np.arange(len(folds)))
    lesson = teach(task, folds, start, rng, threads)
    pilot_loss, best = np.inf, lesson.held_out
    # Rules seldom do better on new rows than on their own, so a pilot that fits worse needs no trial.
    if deviance(task, pilot.chances) < lesson.loss + _MARGIN:
        chances = np.array(threads.map(lambda rival: rival.grow(blindly=bool(pilot.rules)).chances, rivals))[held_out]
        pilot_loss = deviance(task, chances)
        best = chances if pilot_loss < lesson.loss else best
    plain_loss = deviance(task, start[held_out])
    confirmed = _beats_noise(deviances(task, start[held_out]) - deviances(task, best), validation, task.weighted)
    return _Verdict(
        found=confirmed or _stands_unconfirmed(pilot, plain_loss, validation.groups),
        teacher_wins=confirmed and lesson.loss < pilot_loss - _MARGIN,
        lesson=lesson,
        explained=plain_loss - lesson.loss,
    )


def _beats_noise(gains: Array, validation: Validation, weighted: bool) -> bool:
    """Whether these held-out gains in deviance add up to more than luck. A group's rows are lucky together, and
    a heavy row's luck counts many times."""
    groups = validation.groups
    if gains.sum() <= _NOISE_MARGIN + _MARGIN_PER_TASK * np.log(validation.n_tasks):
        return False
    if groups is None and not weighted:
        return True
    groups = np.arange(len(gains)) if groups is None else groups
    by_group = np.bincount(np.unique(groups, return_inverse=True)[1], gains - gains.mean())
    variance = (by_group**2).sum() * len(by_group) / max(len(by_group) - 1, 1)
    return bool(gains.sum() > _GROUP_ERRORS * np.sqrt(variance))


def _stands_unconfirmed(pilot: Selection, plain_loss: float, groups: Array | None) -> bool:
    """Folds of a very small table can confirm little. There a pilot stands if it explains most of the table, and
    more than the best of all such rules would by chance."""
    task, n_rows = pilot.task, len(pilot.task.targets)
    if n_rows >= _TINY or deviance(task, pilot.chances) >= plain_loss / 2:
        return False
    if n_rows < TEXTBOOK_ROWS:
        return True
    rows_each = 1 if groups is None else n_rows / len(np.unique(groups))
    gain = (_plain_deviance(task) - deviance(task, pilot.chances)) / rows_each
    return bool(gain > _gain_by_chance(task, sum(rule.length for rule in pilot.rules[len(task.kept) :])))


def _gain_by_chance(task: Task, n_conditions: float) -> float:
    """A deviance that the best choice of this many conditions seldom gains on noise."""
    n_choices = max(2, int(task.bins.facts[:, N_BINS].sum()))
    return float(2 * np.log(n_choices) * n_conditions + _CHANCE_MARGIN)


def _adds_beyond_chance(rule: Candidate, reference: Selection, task: Task) -> bool:
    """Whether a kept rule improves on a model learned without it by more than a searched rule could by chance."""
    chances, covered = reference.chances, rule.cover > 0
    residuals, curvatures = task.costs * (task.targets - chances), task.costs * chances * (1 - chances)
    share = curvatures[covered].sum() / curvatures.sum()
    gain = (residuals @ (covered - share)) ** 2 / (curvatures.sum() * share * (1 - share) + _FINAL_RIDGE)
    return bool(gain > _gain_by_chance(task, 1))


def _polished(pilot: Selection, task: Task, rich: bool, member: bool) -> Selection:
    """The pilot's rules, revised on the labels themselves. If those are `rich`, as many as are allowed."""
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
