"""`evaluate`: which way of validating suits a model and a table, and its result."""

import warnings
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from roughcut._core.distribution import run_all
from roughcut._core.errors import RoughcutError, RoughcutWarning, note
from roughcut.evaluation.fold_plan import plan_folds
from roughcut.evaluation.held_out import evaluate_fitted
from roughcut.evaluation.result import Evaluation
from roughcut.evaluation.trial import FoldResult, Trial, date_used
from roughcut.evaluation.wrappers import final_learner, guards_of, is_ours
from roughcut.rules import RuleSet
from roughcut.table import Column, Table
from roughcut.table.column import infer_column, positions_in
from roughcut.table.labels import read_labels


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    weight_kind: str | None = None,
    time: Any = None,
    cv: Any = None,
    positive: Any = None,
    threshold: float | str | None = None,
    keep_columns: Any = None,
    keep_classes: Any = None,
    copies: bool | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Evaluation:
    """Score any scikit-learn classifier on rows that it has not learned from. The result says how.

    A `RuleSet` is scored as it is. So is one of our fitted learners, if these rows are new to it and neither `cv`
    nor `time` is given. Everything else is cross-validated, in stratified folds that keep groups, units and copies
    of a row whole.

    Parameters
    ----------
    model : estimator or RuleSet
    X, y : table and array-like
        The rows and their classes.
    groups : array-like or frame, optional
        Rows that agree on these stay in one fold, in a learner's inner folds too.
    sample_weight : array-like, optional
    weight_kind : {"counts", "survey"}, optional
        By default the learner's own, or else told from the weights.
    time : column name, array-like or False, optional
        Validate on later rows. By default, if the rules use a date, that score is given too, as `later`; False
        leaves it out.
    cv : int, splitter or list of (train, test), optional
        Five folds by default.
    positive, threshold : optional
        In place of the model's own.
    keep_columns, keep_classes, copies : optional
        In place of the learner's own; see `WeightedRuleClassifier`.
    random_state : int or None, default=0
        The seed of the folds.
    n_jobs : int, optional
        Folds run through joblib, on this many threads unless another backend is active.

    Returns
    -------
    Evaluation
    """
    overrides = {"weight_kind": weight_kind, "keep_columns": keep_columns, "keep_classes": keep_classes}
    overrides = {name: value for name, value in (overrides | {"copies": copies}).items() if value is not None}
    timed = time is not None and time is not False
    if isinstance(model, RuleSet):
        if timed:
            raise RoughcutError("A RuleSet is not fitted again, so time does not apply. Give it the later rows alone.")
        return evaluate_fitted(model, X, y, sample_weight, groups, overrides, positive, threshold)
    table, history = Table.of(X), tuple[str, ...]()
    if is_ours(model) and hasattr(model, "_seen_rows") and cv is None and not timed:
        if model._seen_rows.are_new(table) and _knows_a_class(model, y):
            result = evaluate_fitted(model, X, y, sample_weight, groups, overrides, positive, threshold)
            return replace(result, reasons=("It was not fitted again, as these rows are new to it.", *result.reasons))
        history = ("The learner was fitted again, as it may have seen these rows, or knows other columns.",)
    guards = replace(guards_of(model, table), **overrides)
    cases = guards.cases(table, y, sample_weight, groups, drops_columns=is_ours(final_learner(model)))

    def validate(by: Column | None) -> tuple[Evaluation, list[FoldResult]]:
        trial = Trial.of(model, X, plan_folds(cases, cv, random_state, by), positive, threshold)
        jobs = [partial(trial.run, *split) for split in trial.plan.splits]
        with warnings.catch_warnings(action="ignore", category=RoughcutWarning):
            folds = run_all(jobs, n_jobs, "cross-validating, folds")
        return trial.pool(folds), folds

    result, folds = validate(_time_column(time, table) if timed else None)
    result = replace(result, reasons=(*history, *result.reasons))
    dates = Counter(fold.date_used for fold in folds if fold.date_used is not None)
    if isinstance(fitted := getattr(model, "rules_", None), RuleSet) and date_used(fitted) in table.names:
        dates[table.position(str(date_used(fitted)))] += len(folds)
    if time is not None or not dates or result.validation == "given":
        return result
    date = table.columns[dates.most_common(1)[0][0]]
    try:
        with warnings.catch_warnings(action="ignore", category=RoughcutWarning):
            later = validate(date)[0]
    except RoughcutError as error:
        note(f"The rules use the date {date.name!r}, and may not hold for later rows. {error}")
        return result
    if later.auc_interval[1] < result.auc:
        note(
            f"The rules use the date {date.name!r}. On later rows the AUC is {later.auc:.3f}, not {result.auc:.3f}, "
            "so expect less of future cases."
        )
    why = f"The rules use the date {date.name!r}, so they may not hold for later rows."
    return replace(result, later=replace(later, reasons=(why, later.reasons[0])))


def _knows_a_class(model: Any, y: Any) -> bool:
    return bool((positions_in(read_labels(y, len(y))[1], list(model.classes_)) >= 0).any())


def _time_column(time: Any, table: Table) -> Column:
    """Each row's time, from a column of the table or from values of their own."""
    if isinstance(time, str | int):
        column = table.columns[table.position(time)]
    else:
        values = time if isinstance(time, pd.Series) else pd.Series(time)
        column = infer_column(str(getattr(time, "name", None) or "time"), values)
    if len(column.values) != table.n_rows:
        raise RoughcutError(f"X has {table.n_rows:,} rows, but time has {len(column.values):,}.")
    if not column.attribute.on_scale:
        raise RoughcutError(
            f"The time {column.name!r} must hold dates, numbers or ordered categories. Convert its text first "
            f"(on the command line, with --type {column.name}=date or --ordered)."
        )
    return column
