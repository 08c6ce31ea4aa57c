"""The outer folds of an evaluation, and the reasons for them in words."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_count, listing, note
from roughcut._core.text import counted
from roughcut.table import Cases, Column
from roughcut.table.folds import assign_folds, blocks, given_splits, spread_counts, with_given_groups
from roughcut.table.measured import Quantity
from roughcut.table.target import Classes

DEFAULT_FOLDS = 5
# How the usual reason begins, which a short text leaves out.
GROUPS_AS_ASKED = "Rows of one group stay together, as asked."
AT_RANDOM = "Folds are drawn at random"
# scikit-learn places one group at a time, which takes seconds beyond this many.
_MANY_GROUPS = 5000
# Counts are written out as rows up to this many cells, or five times the table's size. Beyond, they are split.
_WRITTEN_CELLS = 5_000_000

Split = tuple[Array, Array]


@dataclass(frozen=True, eq=False)
class FoldPlan:
    """The training and test rows of each fold, as positions in `cases`. Rows that share one of the `blocks` are one
    observation.

    `kind` is "random", "grouped", "time" or "given". `heading` names the design, and `reasons` say why it was chosen.
    """

    cases: Cases
    splits: list[Split]
    blocks: Array | None
    kind: str
    heading: str
    reasons: tuple[str, ...]


def plan_folds(cases: Cases, cv: Any, random_state: int | None, time: Column | None = None) -> FoldPlan:
    """Stratified folds that keep groups, units and copies whole; or, with each row's `time`, folds of later rows.

    `cv` is a number of folds, None for five, a splitter or a list of splits. `time` has a value per row of the
    caller's table.
    """
    has_classes = isinstance(cases.target, Classes)
    if has_classes and np.count_nonzero(cases.counts) < 2:
        raise RoughcutError("The target has only one class, so there is nothing to tell apart. Check the column.")
    cv = DEFAULT_FOLDS if cv is None else cv
    given, reasons = not isinstance(cv, int | np.integer), dependence_reasons(cases)
    if given and time is not None:
        raise RoughcutError("With time, cv is the number of folds. Give a number, or leave one of them out.")
    if not given:
        check_count("The number of folds", cv, 2)
    # A splitter with a fold for each of the caller's rows could not place any others.
    cases = cases if hasattr(cv, "test_fold") else as_rows(cases)
    together = blocks(cases)
    if given:
        return _given_plan(cases, cv, together)
    if time is not None:
        splits = _later_splits(cases, time.floats()[cases.positions], int(cv), together, random_state)
        heading = f"Validation on later rows by {time.name}, in {counted(len(splits), 'fold')}"
        first = f"The later half of the rows by {time.name!r} is tested, each part by rules learned from earlier rows."
        return FoldPlan(cases, splits, together, "time", heading, (first, *reasons))
    count = _number_of_folds(cases, int(cv), together)
    heading = f"{count}-fold cross-validation"
    if together is not None:
        heading += f" with each of {counted(len(np.unique(together)), 'group')} kept whole"
        splits = _stratified_splits(cases, count, together, random_state)
        return FoldPlan(cases, splits, together, "grouped", heading, reasons)
    if cases.counted:
        cases, folds = spread_counts(cases, count, np.random.default_rng(random_state))
        splits = _splits_of(folds)
    else:
        splits = _stratified_splits(cases, count, None, random_state)
    within = "within each class" if has_classes else "among like outcomes"
    first = f"{AT_RANDOM} {within}, as no groups, units or copies tie rows together."
    return FoldPlan(cases, splits, None, "random", heading, (first, *reasons))


def dependence_reasons(cases: Cases) -> tuple[str, ...]:
    """A sentence for each way in which the rows are not simply one independent case each."""
    reasons = []
    if cases.unit_columns:
        reasons.append(f"Rows that agree on {listing(cases.unit_columns)} stay together: they belong to one unit.")
    if cases.near_copies is not None:
        reasons.append(f"Rows that differ only in {cases.near_copies!r} stay together: they look like one case.")
    if cases.given_groups:
        reasons.append(GROUPS_AS_ASKED)
    if cases.copies is not None:
        reasons.append("Copies of a row stay together, and count as one observation.")
    if cases.counted and cases.copies is not None:
        reasons.append("The weights count those copies: they change the figures, and add no evidence.")
    elif cases.counted:
        reasons.append(f"The weights are counts, so the table is scored as {counted(cases.weights.sum(), 'row')}.")
    if cases.weight_kind == "survey":
        reasons.append("The weights are survey weights: they change the figures, and add no evidence.")
    return tuple(reasons)


def as_rows(cases: Cases) -> Cases:
    """Counts written out, if they are few enough. Otherwise they stay, unless they are copies, which are merged."""
    if not cases.counted:
        return cases
    if cases.weights.sum() <= max(5 * len(cases), _WRITTEN_CELLS / (len(cases.table.columns) + 4)):
        return cases.written_out()
    return cases.without_copies()


def _given_plan(cases: Cases, cv: Any, together: Array | None) -> FoldPlan:
    splits = given_splits(with_given_groups(cases), cv)
    reason = "The folds are those of cv."
    if together is not None and any(np.isin(together[train], together[test]).any() for train, test in splits):
        reason += " They split copies of a row, or the rows of one unit, so the score is too high."
        note(f"{reason} Give cv a number of folds instead.")
    heading = f"{len(splits)}-fold cross-validation" if len(splits) > 1 else "One split into training and test rows"
    if np.bincount(np.concatenate([test for _, test in splits])).max() > 1:
        heading = f"{len(splits)} overlapping splits into training and test rows"
    return FoldPlan(cases, splits, together, "given", heading, (reason,))


def _number_of_folds(cases: Cases, wanted: int, together: Array | None) -> int:
    n_groups = cases.frequencies.sum() if together is None else len(np.unique(together))
    if isinstance(cases.target, Classes):
        scarce, lack = np.sort(np.bincount(cases.y, cases.frequencies))[-2], "only one class has more than one row"
        what = "rows of the second class"
    elif isinstance(cases.target, Quantity):
        scarce, lack, what = n_groups, "", "rows"
    else:
        scarce, lack, what = cases.frequencies[cases.y["amount"] > 0].sum(), "only one row has an event", "events"
    count = int(min(wanted, scarce, n_groups))
    if count < 2:
        raise RoughcutError(
            f"Cross-validation is not possible: {'all rows are in one group' if n_groups < 2 else lack}."
        )
    if count < wanted:
        note(f"Used {count} folds, not {wanted}: there are too few groups, or {what}.")
    return count


def _stratified_splits(cases: Cases, count: int, together: Array | None, random_state: int | None) -> list[Split]:
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    is_too_small = np.bincount(cases.strata).max() < count
    if is_too_small or (together is not None and len(np.unique(together)) > _MANY_GROUPS):
        rng = np.random.default_rng(random_state)
        return _splits_of(assign_folds(cases, count, [rng.permutation(len(cases))] if is_too_small else (), rng))
    splitter = StratifiedKFold if together is None else StratifiedGroupKFold
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return given_splits(replace(cases, groups=together), splitter(count, shuffle=True, random_state=random_state))


def _splits_of(folds: Array) -> list[Split]:
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]


def _later_splits(
    cases: Cases, times: Array, count: int, together: Array | None, random_state: int | None
) -> list[Split]:
    """The later half of the rows in `count` periods, each after all its training rows. Equal times stay together."""
    known = ~np.isnan(times)
    if not known.all():
        note(f"Left {counted(int((~known).sum()), 'row')} without a time out of the validation on later rows.")
    if len(np.unique(times[known])) < 2:
        raise RoughcutError("Validation on later rows needs at least two different times.")
    shares = 0.5 + np.arange(count) / (2 * count)
    # Each period begins just after one of these times.
    starts = np.quantile(times[known], shares, weights=cases.frequencies[known], method="inverted_cdf")
    starts = np.unique(np.minimum(starts, times[known & (times < np.nanmax(times))].max()))
    ends = [*starts[1:], np.inf]
    splits = [
        (np.flatnonzero(times <= start), np.flatnonzero((times > start) & (times <= end)))
        for start, end in zip(starts, ends, strict=True)
    ]
    if together is not None and any(np.isin(together[train], together[test]).any() for train, test in splits):
        # Groups that last through time are held out in turn: their later rows, against the others' earlier ones.
        folds = assign_folds(cases, count, (), np.random.default_rng(random_state))
        early, late = times <= starts[0], times > starts[0]
        splits = [(train[early[train]], test[late[test]]) for train, test in _splits_of(folds)]
    splits = [(train, test) for train, test in splits if len(test) and len(np.unique(cases.outcome_codes[train])) > 1]
    if not splits:
        raise RoughcutError("Validation on later rows is not possible: the earlier rows hold only one class or value.")
    return splits
