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
from roughcut.evaluation.segments import column_of
from roughcut.evaluation.trial import FoldResult, date_used
from roughcut.evaluation.trials import trial_of
from roughcut.evaluation.unread import Request, evaluate_unread
from roughcut.evaluation.validated import Validated
from roughcut.evaluation.wrappers import final_learner, guards_of, is_ours, kind_of_target
from roughcut.formats.parts.named import Training
from roughcut.learners.long_tables.long_table import are_by_name
from roughcut.rules import RuleSet
from roughcut.table import Column, Table
from roughcut.table.column import positions_in
from roughcut.table.labels import read_labels
from roughcut.table.measured import Counts, Measured, with_exposure
from roughcut.table.times import as_dates, time_column


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    *,
    exposure: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    weight_kind: str | None = None,
    time: Any = None,
    by: Any = None,
    cv: Any = None,
    positive: Any = None,
    threshold: float | str | None = None,
    keep_columns: Any = None,
    keep_classes: Any = None,
    copies: bool | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Any:
    """Score any scikit-learn classifier, regressor or survival model on rows that it has not learned from.

    A `RuleSet` is scored as it is. So is one of our fitted learners, if these rows are new to it and neither `cv` nor
    `time` is given. Everything else is cross-validated, in stratified folds that keep groups, units and copies of a row
    whole. The result says which was done, and why.

    Parameters
    ----------
    model : estimator or RuleSet
        An estimator, pipeline or search over settings. It is not changed: each fold fits a clone.
    X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
        The rows. It can also be a file, a folder, a glob, an Arrow dataset, a lazy Polars frame or a Dask DataFrame.
        The other arguments then name its columns. On a long one, a weighted learner is tested on one held-out part.
    y : array-like of shape (n_samples,)
        The class, number or count of each row; or its time and its event, in two columns.
    exposure : array-like of shape (n_samples,), default=None
        For counts, what each was counted over. Another library's regressor learns the rates, weighted by it.
    groups : array-like or dataframe, default=None
        Rows that agree on these values stay in one fold, in a learner's inner folds too.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row. By default, all weigh the same.
    weight_kind : {"counts", "survey"}, default=None
        Whether a weight of k stands for k cases, or only says how much one case matters. By default it is the learner's
        own setting, or else told from the weights.
    time : str, array-like or False, default=None
        A column of `X`, or each row's time, by which to train on earlier rows and test on later ones. By default, if
        the rules use a date, that score is given too, as `later`. False leaves it out.
    by : str or array-like, default=None
        A column of `X`, or a value for each row. The result's `by_group` then has the figures of each group. It does
        not change the folds. Many numbers are cut into five bands, and groups of under five rows are pooled.
    cv : int, splitter or list of (train, test), default=None
        The folds, or their number. By default there are five.
    positive : label, default=None
        The class to find, in place of the model's own.
    threshold : float or "auto", default=None
        The probability from which that class is predicted, in place of the model's own.
    keep_columns : list or True, default=None
        Columns to use even if they look like an identifier, a counter or the label of a unit. By default, the learner's
        own setting.
    keep_classes : bool or list, default=None
        Whether to keep a class of a handful of rows. By default, the learner's own setting.
    copies : bool, default=None
        Whether equal rows are copies of one case. By default, the learner's own setting.
    random_state : int or None, default=0
        The seed of the folds.
    n_jobs : int, default=None
        How many folds run at once, on threads unless another joblib backend is active.

    Returns
    -------
    Evaluation, RegressionEvaluation or SurvivalEvaluation
        The score with its interval, and the other figures. ``print`` shows them in words.

    Examples
    --------
    >>> import roughcut as rc
    >>> X, y = {"age": [20, 25, 30, 35, 40, 60, 65, 70, 75, 80]}, ["well"] * 5 + ["ill"] * 5
    >>> result = rc.evaluate(rc.MLEM2Classifier(), X, y)
    >>> result.auc, result.accuracy, result.validation
    (1.0, 1.0, 'random')
    """
    overrides = {"weight_kind": weight_kind, "keep_columns": keep_columns, "keep_classes": keep_classes}
    overrides = {name: value for name, value in (overrides | {"copies": copies}).items() if value is not None}
    if are_by_name(X, y):
        asked = Request(
            time=time,
            by=by,
            cv=cv,
            positive=positive,
            threshold=threshold,
            overrides=overrides,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        return evaluate_unread(model, Training(X, y, sample_weight, groups, exposure), asked, evaluate)
    timed = time is not None and time is not False
    kind = model.target if isinstance(model, RuleSet) else kind_of_target(model, y, exposure is not None)
    if exposure is not None and not isinstance(kind, Counts):
        raise RoughcutError(f"An exposure is for counts, but this model predicts {kind.kind}.")
    y = with_exposure(pd.DataFrame(y) if isinstance(y, dict) and isinstance(kind, Measured) else y, exposure)
    segmenting = None if by is None else column_of(by, X, len(y), model)
    if isinstance(model, RuleSet):
        if timed:
            raise RoughcutError("A RuleSet is not fitted again, so time does not apply. Give it the later rows alone.")
        return evaluate_fitted(model, X, y, sample_weight, groups, overrides, positive, threshold)._split_by(segmenting)
    table, history = Table.of(X), tuple[str, ...]()
    if is_ours(model) and hasattr(model, "_seen_rows") and cv is None and not timed:
        if model._seen_rows.are_new(table) and _knows_a_class(model, y):
            result = evaluate_fitted(model, X, y, sample_weight, groups, overrides, positive, threshold)
            reasons = ("It was not fitted again, as these rows are new to it.", *result.reasons)
            return replace(result, reasons=reasons)._split_by(segmenting)
        history = ("The learner was fitted again, as it may have seen these rows, or knows other columns.",)
    guards = replace(guards_of(model, table), **overrides)
    cases = guards.cases(table, y, sample_weight, groups, drops_columns=is_ours(final_learner(model)), kind=kind)

    def validate(times: Column | None) -> tuple[Validated, list[FoldResult]]:
        trial = trial_of(model, X, plan_folds(cases, cv, random_state, times), positive, threshold)
        jobs = [partial(trial.run, *split) for split in trial.plan.splits]
        with warnings.catch_warnings(action="ignore", category=RoughcutWarning):
            folds = run_all(jobs, n_jobs, "cross-validating, folds")
        return trial.pool(folds), folds

    result, folds = validate(time_column(time, table) if timed else None)
    result = replace(result, reasons=(*history, *result.reasons))._split_by(segmenting)
    dates = Counter(fold.date_used for fold in folds if fold.date_used is not None)
    fitted = getattr(model, "rules_", None)
    in_model = date_used(fitted, table) if isinstance(fitted, RuleSet) else None
    if time is not None or (in_model is None and not dates) or result.validation == "given":
        return result
    position = dates.most_common(1)[0][0] if in_model is None else in_model
    date = table.columns[position]
    whose = f"The rules of {dates[position]} of the {len(folds)} folds" if in_model is None else "The rules"
    usage = f"{whose} use the date {date.name!r}"
    try:
        with warnings.catch_warnings(action="ignore", category=RoughcutWarning):
            later = validate(as_dates(date))[0]
    except RoughcutError as error:
        note(f"{usage}, and may not hold for later rows. {error}")
        return result
    if later.score_interval[1] < result.score:
        note(
            f"{usage}. On later rows the {result.measure.name} is {later.score:.3f}, "
            f"not {result.score:.3f}, so expect less of future cases."
        )
    why = f"{usage}, so they may not hold for later rows."
    return replace(result, later=replace(later, reasons=(why, later.reasons[0])))


def _knows_a_class(model: Any, y: Any) -> bool:
    return not hasattr(model, "classes_") or bool(
        (positions_in(read_labels(y, len(y))[1], list(model.classes_)) >= 0).any()
    )
