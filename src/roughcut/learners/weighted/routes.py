"""How one sum of rules is learned. `select_rules` chooses the route, and each route is a function below it.

All prices and gains are in deviance.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import Threads
from roughcut.learners.weighted.losses import mean_prediction
from roughcut.learners.weighted.selection import Penalty, Selection
from roughcut.learners.weighted.sharpening import sharper_cuts
from roughcut.learners.weighted.task import Task
from roughcut.learners.weighted.validation import Validation, Verdict, cross_validate

RouteName = Literal["none", "significant", "distilled", "direct", "brief"]

# A significant condition gains a little more than the best of all conditions does on noise, which grows with the
# logarithms of the numbers of attributes and of rows. A rule's first condition, which also buys a weight, pays extra.
_PRICE_PER_LOG_ATTRIBUTES, _PRICE_PER_LOG_ROWS, _PRICE_OF_A_WEIGHT = 1.5, 0.6, 7
# On a handful of rows even a perfect rule could not pay that. So a first and a later condition cost at most these
# shares of the null deviance, above a least price.
_FIRST_SHARE, _LATER_SHARE, _LEAST_PRICE = 0.2, 0.1, 0.5
# Significant rules are sought with almost no ridge, so that an exact rule leaves nothing for a second one to explain.
_SEARCH_RIDGE = 0.02
# They end with a little more, which keeps a rule without exceptions from claiming certainty.
FINAL_RIDGE = 0.3

# Three signs of a signal so plain that the time of cross-validation can be saved.
# First, this many significant rules. The search for them stops there, as the targets hold more than they can say.
_MANY_RULES = 12
# A number's small table soon has so many, and still gains from a teacher, up to this many rows. Its rules must also
# gain this many standard errors, as told by the rows themselves.
_ROWS_FOR_MANY_RULES, _SPREAD_ERRORS = 5000, 6.0
# Second, ample rows. However many there are, noise now and then pays for a rule, so the rules must also gain far more
# than it could.
_GAIN_BEYOND_NOISE = 100.0
# Third, rules that leave only this share of the null deviance, their prices included. This also keeps a
# teacher from padding an exact concept with more rules.
_NEARLY_EXACT = 0.12

# A teacher's predictions hold no noise, so its student may follow them closely.
STUDENT_PENALTY = Penalty(ridge=1.0, first=0.12, later=0.25)
# The student gets a rule for each this much that the teacher gains on the folds, so a weak signal gets few rules.
# So does noise that has passed the test by luck.
_GAIN_PER_RULE = 5.0
# In a direct fit, a condition must gain at least this share of the deviance, or it would not show in any score.
_LEAST_GAIN_SHARE = 2e-4
# More significant rules than this may hide a simpler list, which comes out after this many passes with extra rules.
_FEW_RULES, _PASSES_WITH_EXTRA_RULES = 4, 2
# A teacher is far better than those rules if, on held-out rows, it leaves this share of what they do on their own.
_FAR_BETTER = 0.5
# A second try, with even weights, is another chance for noise to pass. It counts as this many searches.
_SECOND_TRY = 8
# Significant rules are few, so they can afford this many passes of revision, also in a bag.
_SIGNIFICANT_PASSES = 3


@dataclass(frozen=True)
class Effort:
    """How closely the rules are fitted: the penalty of a direct fit and its passes of revision."""

    direct_ridge: float
    direct_price: float
    direct_passes: int
    student_size: int  # A multiple of the rules that the teacher's gain earns.
    compacts: bool


# A condition pays Akaike's price for a parameter. Compaction chooses the rules again, so they are not revised.
ALONE = Effort(direct_ridge=1.0, direct_price=2.0, direct_passes=0, student_size=1, compacts=True)
# Averaging removes much of the noise of a bag's members, so they take more and smaller rules.
IN_A_BAG = Effort(direct_ridge=3.0, direct_price=1.0, direct_passes=1, student_size=3, compacts=False)


@dataclass(frozen=True)
class Learned:
    """The rules, the route that led to them, and whether the rows' weights had to be evened out on the way."""

    selection: Selection
    route: RouteName
    even_weights: bool = False
    # The most rules that the evidence earns, where that is known.
    earned: float = math.inf
    # The rows' own targets, if the rules were fitted to a teacher's in their place.
    observed: Array | None = None


def select_rules(
    task: Task, validation: Validation, effort: Effort, rng: np.random.Generator, threads: Threads
) -> Learned:
    """Find the significant rules, then let them, or cross-validation, choose how to go on."""
    # An exact cut would often just single out a group, so grouped rows get none.
    significant = forward_selection(task, rng, threads, sharpen=validation.groups is None)
    task = replace(task, bins=significant.task.bins)

    if validation.folds is None or not len(task.bins.table.codes) or is_plain_signal(significant, validation):
        needs_more_rules = len(significant.searched) >= (_FEW_RULES + 1 if task.is_ample else _MANY_RULES)
    else:
        verdict = cross_validate(significant, validation.folds(), validation, rng, threads)
        if not verdict.has_signal and task.evened:
            # Very uneven weights can hide what the rows plainly show.
            even = task.evened()
            task = replace(task, targets=even.targets, weights=even.weights, found=even.found, evened=None)
            second_try = replace(validation, n_searches=_SECOND_TRY * validation.n_searches)
            return replace(select_rules(task, second_try, effort, rng, threads), even_weights=True)
        if not verdict.has_signal:
            return Learned(Selection(task, significant.penalty, rng, threads).with_ridge(FINAL_RIDGE), "none")
        if verdict.teacher_wins and verdict.teacher.converged and not _is_intricate(significant, verdict):
            student = _distil(significant, task, verdict, effort, rng, threads)
            return Learned(student, "distilled", earned=_earned(task, verdict), observed=task.targets)
        # A teacher that wins though it was cut short shows that the rows hold more than it could learn.
        needs_more_rules = verdict.teacher_wins

    significant.task = task  # Lifts the limit of `_MANY_RULES`.
    if needs_more_rules:
        return Learned(_fit_directly(significant, effort), "direct")
    revised = _revise_significant(significant, effort)
    return Learned(revised, "significant" if revised.searched else "none")


def significant_penalty(task: Task) -> Penalty:
    """Prices that noise could seldom pay."""
    n_attributes, n_rows = task.bins.table.codes.shape
    price = float(_PRICE_PER_LOG_ATTRIBUTES * np.log(max(n_attributes, 2)) + _PRICE_PER_LOG_ROWS * np.log(n_rows))
    return Penalty(
        ridge=_SEARCH_RIDGE,
        first=min(price + _PRICE_OF_A_WEIGHT, _FIRST_SHARE * task.null_deviance + _LEAST_PRICE),
        later=min(price, _LATER_SHARE * task.null_deviance + _LEAST_PRICE),
    )


def forward_selection(
    task: Task, rng: np.random.Generator, threads: Threads, sharpen: bool, random_starts: bool = True
) -> Selection:
    """The significant rules."""
    penalty = significant_penalty(task)
    task = replace(task, max_rules=min(task.max_rules, len(task.kept) + _MANY_RULES))
    selection = Selection(task, penalty, rng, threads, () if task.kept else task.found[: task.max_rules])
    selection.grow(random_starts)
    if sharpen and (cuts := sharper_cuts(selection, threads)):
        return Selection(replace(task, bins=task.bins.with_cuts(cuts)), penalty, rng, threads).grow(random_starts)
    return selection


def is_plain_signal(significant: Selection, validation: Validation) -> bool:
    """Where rows are grouped or unevenly weighted, prices cannot tell a rule from noise, so no signal is plain."""
    task = significant.task
    if validation.groups is not None or task.uneven:
        return False
    if task.has_heavy_tails and significant.rules and not _gains_on_many_rows(significant):
        return False
    fewest_rows = _ROWS_FOR_MANY_RULES if task.has_heavy_tails else 0
    beyond_noise = not significant.rules or task.null_deviance - significant.fit.deviance > _GAIN_BEYOND_NOISE
    return (
        (len(significant.searched) >= _MANY_RULES and task.loss.informative_rows(task.targets) >= fewest_rows)
        or (task.is_ample and beyond_noise)
        or significant.penalised_deviance < _NEARLY_EXACT * task.null_deviance
    )


def _gains_on_many_rows(significant: Selection) -> bool:
    """Whether the gain is spread, and not that of a few far targets which the rules happen to cover."""
    task = significant.task
    gains = task.deviances(mean_prediction(task.targets, task.weights)) - task.deviances(significant.fit.predictions)
    return bool(gains.sum() > _SPREAD_ERRORS * np.sqrt(((gains - gains.mean()) ** 2).sum()))


def _is_intricate(significant: Selection, verdict: Verdict) -> bool:
    """Whether several rules leave much that the teacher shows to be no noise. Such targets need no smoothing."""
    is_far_better = verdict.teacher.held_out_deviance < _FAR_BETTER * significant.penalised_deviance
    return is_far_better and len(significant.searched) > _FEW_RULES


def _earned(task: Task, verdict: Verdict) -> int:
    return len(task.kept) + int(verdict.teacher_gain / _GAIN_PER_RULE)


def _distil(
    significant: Selection, task: Task, verdict: Verdict, effort: Effort, rng: np.random.Generator, threads: Threads
) -> Selection:
    """New rules, fitted to the teacher's predictions in place of the noisy targets."""
    max_rules = min(task.max_rules, _earned(task, verdict) * effort.student_size)
    imitation = replace(task, targets=verdict.teacher.predictions, max_rules=max_rules)
    if _leaves_it_to_crossing(task, effort) and significant.searched:
        return significant.on(imitation).under(STUDENT_PENALTY)
    return Selection(imitation, STUDENT_PENALTY, rng, threads).narrowed().grow().revise(1)


def _fit_directly(selection: Selection, effort: Effort) -> Selection:
    """As many rules as are allowed, fitted to the targets themselves at a low price."""
    selection.under(_low_penalty(selection, effort))
    return (
        selection if _leaves_it_to_crossing(selection.task, effort) else selection.grow().revise(effort.direct_passes)
    )


def _leaves_it_to_crossing(task: Task, effort: Effort) -> bool:
    """Where compaction crosses its rules, that finds all that a further search would, in less time."""
    return effort.compacts and task.grain.crossings > 0 and not task.kept


def _revise_significant(selection: Selection, effort: Effort) -> Selection:
    """The significant rules, improved at their own prices."""
    if len(selection.rules) > _FEW_RULES:
        strict = selection.penalty
        selection.under(_low_penalty(selection, effort)).grow().revise(_PASSES_WITH_EXTRA_RULES).under(strict)
    return selection.revise(_SIGNIFICANT_PASSES).with_ridge(FINAL_RIDGE)


def _low_penalty(selection: Selection, effort: Effort) -> Penalty:
    price = max(effort.direct_price, _LEAST_GAIN_SHARE * selection.fit.deviance)
    return Penalty(ridge=effort.direct_ridge, first=price, later=price)
