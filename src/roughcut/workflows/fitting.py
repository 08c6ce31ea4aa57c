"""All that `roughcut fit` does: read a table, learn rules, score them, and write the model and the page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from roughcut._core.distribution import on_scheduler
from roughcut._core.errors import RoughcutError
from roughcut.evaluation import Evaluation, RegressionEvaluation, Validated, evaluate
from roughcut.evaluation.merged import LongCheck
from roughcut.evaluation.one_part import even_samples_for
from roughcut.evaluation.recurrence import recurrences
from roughcut.evaluation.segments import column_of
from roughcut.evaluation.thresholds import Aim
from roughcut.formats.options import ReadOptions, read_options
from roughcut.learners.base import RuleLearner
from roughcut.learners.long_tables.long_table import seed_from
from roughcut.learners.methods import DEFAULT_METHOD, learner_class, make_learner
from roughcut.rules import RuleSet
from roughcut.table import Label
from roughcut.table.column import as_series
from roughcut.table.guards import Guards
from roughcut.table.weights import WeightColumn
from roughcut.workflows.directions import with_directions
from roughcut.workflows.evaluating_thresholds import aimed_by_folds, check_aim
from roughcut.workflows.fit_report import write_fit_report
from roughcut.workflows.fit_result import FitResult
from roughcut.workflows.labelled import Drawing, Labelled, files_among, read_training
from roughcut.workflows.new_rows import check_if_long, naming_table, note_training_rows, read_testing
from roughcut.workflows.outputs import FilePath, check_outputs
from roughcut.workflows.page_notes import of_test_table, recorded_notes
from roughcut.workflows.roles import Roles, as_names
from roughcut.workflows.validating import validation_of

_USUAL_FOLDS = 5


def fit(
    data: Any,
    target: str | None = None,
    *,
    event: str | None = None,
    exposure: str | None = None,
    loss: str | None = None,
    method: str = DEFAULT_METHOD,
    parameters: Mapping[str, Any] | None = None,
    positive: Label | None = None,
    threshold: float | str | None = "auto",
    costs: Sequence[float] | None = None,
    budget: float | None = None,
    sensitivity: float | None = None,
    precision: float | None = None,
    scale: Sequence[float] | None = None,
    group: str | Sequence[str] = (),
    weight: str | None = None,
    weight_kind: str | None = None,
    ignore: str | Sequence[str] = (),
    reading: Mapping[str, Any] | None = None,
    folds: int = _USUAL_FOLDS,
    time: str | None = None,
    later: bool = True,
    copies: bool | None = None,
    test: Any = None,
    by: Any = None,
    lift: bool = False,
    sizes: bool = False,
    output: FilePath | None = None,
    report: FilePath | None = None,
    words: bool = False,
    details: bool = False,
    random_state: int = 0,
    n_jobs: int = -1,
    scheduler: str | None = None,
) -> FitResult:
    """Learn rules from a table and say how well they predict, exactly as `roughcut fit` does.

    Parameters
    ----------
    data : str, path or DataFrame
        A file in any format that `read_table` takes, or a pandas frame, with the target among its columns. It can
        also be a folder or a glob of Parquet or CSV files, an Arrow dataset, a lazy Polars frame or a Dask DataFrame.
        The weighted method never holds a long one in memory, and scores it on one held-out part in place of `folds`.
    target : str, optional
        The column to predict. It can be left out where the file's format names it. Fractions, or over twenty
        whole values, are taken for a number, and anything else for classes. A categorical column is always classes.
    event : str, optional
        The column that says whether each row had the event. The target is then the time until that.
    exposure : str, optional
        The column that says what each row's count was counted over. The target is then a count.
    loss : {"squared", "gamma", "poisson"}, optional
        Says that the target is a number, whose rules add amounts or percentages, or that it is a count.
    method : {"weighted", "scorecard", "rough-set", "mlem2", "dominance", "bit-string"}, default="weighted"
        The rule learner.
    parameters : dict, optional
        Parameters of the learner's class, such as `{"max_rules": 6}`.
    positive : label, optional
        The class to find. Of two, it is by default the one that means yes, or else the rarer. With `event`, it
        is the value that marks an event.
    threshold : float, "auto" or None, default="auto"
        Predict the positive class from this probability up. "auto" takes the base rate if the class is rare, and
        None always predicts the likelier class.
    costs : pair of float, optional
        Choose the threshold with the least cost, from the costs of a miss and of a false alarm. This and the next three
        choose on the cross-validation's scores, and only one can be given.
    budget : float, optional
        Choose the threshold that flags at most this share of the rows.
    sensitivity : float, optional
        Choose the threshold that finds at least this share of the positive class.
    precision : float, optional
        Choose the threshold at which at least this share of the flags is right.
    scale : three floats, optional
        Put the rules on a credit scale, such as `(600, 50, 20)`: 600 points at odds of 50, and 20 more to double them.
    group : str or list of str, optional
        Rows that agree on these columns stay in one fold.
    weight : str, optional
        The column with each row's count, or its survey weight.
    weight_kind : {"counts", "survey"}, optional
        What that column means. By default, whole numbers are counts.
    ignore : str or list of str, optional
        Columns to leave out.
    reading : dict, optional
        How to read the files: keywords of `read_table`, such as `{"na": ["-999"], "types": {"zip": "category"}}`.
        A column with a stated type is used whatever it looks like.
    folds : int, default=5
        Folds of cross-validation, or 0 for none.
    time : str, optional
        Validate on later rows, by this column of dates or numbers.
    later : bool, default=True
        If the rules use a date, also score them on later rows.
    copies : bool, optional
        Whether equal rows are copies of one case. By default the table tells.
    test : str, path or DataFrame, optional
        Also score the rules on this table.
    by : str or array-like, optional
        Also give the figures for each group of rows that agree on this column, which may be an ignored one. It can
        also be a value for each row of `data`.
    lift : bool, default=False
        Also print the table of lift by tenths.
    sizes : bool, default=False
        Also find how the score grows with the number of rules.
    output : str or path, optional
        Save the model here.
    report : str or path, optional
        Write one self-contained HTML page here.
    words : bool, default=False
        Call intervals low, medium and high in the text and the page.
    details : bool, default=False
        Print every rule and figure, and not only what fits on about one screen.
    random_state : int, default=0
        The same seed gives the same result.
    n_jobs : int, default=-1
        Cores to use, or -1 for all. The result is the same.
    scheduler : str, optional
        Run folds, bags, restarts and the passes over a long table on the Dask scheduler at this address.

    Returns
    -------
    FitResult
        The `rules` and their `evaluation`.

    Examples
    --------
    >>> import roughcut as rc
    >>> from sklearn.datasets import load_breast_cancer
    >>> tumours = load_breast_cancer(as_frame=True).frame
    >>> result = rc.fit(tumours, "target", parameters={"max_rules": 4})
    >>> len(result.rules), result.evaluation.auc > 0.95
    (4, True)
    """
    files, aim = files_among(data, test), Aim.of(costs, budget, sensitivity, precision, threshold)
    check_outputs([output, report], files)
    _check_folds(folds, time, aim, wants_figures=(by is not None or lift) and test is None)
    if scale is not None and np.shape(scale) != (3,):
        raise RoughcutError(f"The scale is three numbers, such as (600, 50, 20), not {scale!r}.")
    options, settings = read_options(reading, only_frames=not files), dict(parameters or {})
    loss = settings.pop("loss", loss)
    roles = Roles(target, as_names(group), weight, weight_kind, time, as_names(ignore), event, exposure, loss)
    roles = replace(roles, by=by if isinstance(by, str) else None)
    chosen, seed = learner_class(method), seed_from(np.random.default_rng(random_state))
    drawing = Drawing(seed, even_samples_for(time, group) if folds else 0, n_jobs) if chosen.reads_parts else None
    for_folds = {"cv": folds or _USUAL_FOLDS, "random_state": random_state, "n_jobs": -1 if scheduler else n_jobs}
    with on_scheduler(scheduler), recorded_notes(bool(report), files) as notes:
        rows = read_training(data, replace(options, missing_kinds=chosen.tells_missing_apart), roles, drawing=drawing)
        rows = _with_values_to_report_by(rows, by)
        if "preferences" in chosen().get_params():
            rows = with_directions(rows, settings.get("preferences"), required=True)
            settings["preferences"] = rows.X.attrs["preferences"]
        settings = _settings_of_target(rows, loss, positive, threshold) | settings
        where_taken = {"random_state": random_state, "n_jobs": None if scheduler else n_jobs}
        learner = make_learner(method, settings, where_taken, rows.kind.task)
        _prepare(learner, rows, weight_kind, copies)
        validation = validation_of(
            rows, {"time": rows.time if time or later else False, **for_folds}, bool(folds), learner
        )
        validation.fit(learner)
        weighted_by = rows.sample_weight is not None and WeightColumn(
            str(rows.sample_weight.name), learner.weight_kind_
        )
        rules = learner.rules_ = replace(learner.rules_, weighted_by=weighted_by or None, grouped_by=rows.group_names)
        if scale is not None:
            rules = learner.rules_ = rules.on_credit_scale(*scale)
        check_aim(aim, rules)
        if lift:
            _check_lift(rules)
        # Before the folds, so that a fault in the test table costs no wait.
        tested = None if test is None else _test_rows(test, options, roles, rules, n_jobs)
        if tested is not None:
            note_training_rows(learner, tested, is_same_table=test is data or (len(files) == 2 and data == test))
        by_size = validation.by_size(learner) if sizes else None
        evaluation: Any = validation.evaluate(learner) if folds else None
    if aim and evaluation:
        evaluation = aimed_by_folds(aim, evaluation, rules, validation.tested_rows)
        rules = _decide_at(learner, evaluation.threshold)
    if evaluation:
        rules = replace(rules, quality=evaluation._shareable.headline(), validation=evaluation._shareable.design)
    if isinstance(evaluation, Evaluation) and evaluation.choice:
        rules = evaluation.choice.apply(rules)
    if isinstance(evaluation, RegressionEvaluation):
        rules = replace(rules, intervals=evaluation.intervals())
    on_test = None
    if tested is not None:
        with recorded_notes(bool(report), files) as test_notes:
            on_test = naming_table(_score_on_test(rules, tested, rows, learner.weight_kind_, copies), test)
        notes += of_test_table(test_notes)
    evaluation, on_test = _showing_lift(evaluation, lift), _showing_lift(on_test, lift)

    recurrence = None if evaluation is None else recurrences(rules, evaluation, rows.X)
    result = FitResult(rules, learner, evaluation, on_test, by_size, recurrence, rows.source, words, rows.why, details)
    result = replace(result, wrote_files=bool(output or report))
    if output:
        rules.save(output)
    if report:
        write_fit_report(report, result, validation.shown_rows, notes, roles.ignore)
    return result


def _check_folds(folds: int, time: str | None, aim: Aim | None, wants_figures: bool) -> None:
    """Refuse what needs cross-validation, if there is none."""
    if folds:
        return
    if time:
        raise RoughcutError("--time chooses the folds, so it cannot go with --folds 0. Leave one out.")
    if aim:
        raise RoughcutError(
            f"--{aim.kind} chooses the threshold on the folds' held-out rows, so it cannot go with --folds 0. Leave "
            f"one out, or choose it on other rows with roughcut evaluate."
        )
    if wants_figures:
        raise RoughcutError("--by and --lift need held-out rows, so with --folds 0 they need --test.")


def _with_values_to_report_by(rows: Labelled, by: Any) -> Labelled:
    if by is None or isinstance(by, str):
        return rows
    if rows.long:
        raise RoughcutError("With a table that is not in memory, give by as the name of its column.")
    column = column_of(by, rows.X, len(rows.y))
    return replace(rows, by=as_series(column).rename(column.name))


def _settings_of_target(rows: Labelled, loss: str | None, positive: Any, threshold: Any) -> dict[str, Any]:
    if rows.kind.task == "classes":
        return {"positive": positive, "threshold": threshold}
    stated = {"positive": positive, "threshold": None if threshold == "auto" else threshold}
    stated["loss"] = "poisson" if rows.exposure is not None else loss
    return {name: value for name, value in stated.items() if value is not None}


def _prepare(learner: RuleLearner, rows: Labelled, weight_kind: str | None, copies: bool | None) -> None:
    """Tell the learner what the user has said about the table, so that it need not guess."""
    if rows.kind.task == "classes" and rows.y.nunique() < 2:
        raise RoughcutError(f"The target {rows.y.name!r} has only one class, so there is nothing to tell apart.")
    stated: dict[str, Any] = {"weight_kind": weight_kind, "copies": copies, "keep_classes": rows.keep_classes or None}
    if rows.keep_columns:
        named = Guards(keep_columns=getattr(learner, "keep_columns", None))
        stated["keep_columns"] = named.joined(Guards(keep_columns=rows.keep_columns)).keep_columns
    stated = {name: value for name, value in stated.items() if value is not None}
    if lacking := sorted(stated.keys() - learner.get_params().keys()):
        raise RoughcutError(f"The method {learner.method} has no parameter {lacking[0]}, which these options need.")
    learner.set_params(**stated)


def _check_lift(rules: RuleSet) -> None:
    if rules.positive is None:
        raise RoughcutError("Lift is that of a positive class. It needs classes and, of more than two, --positive.")


def _showing_lift(score: Any, lift: bool) -> Any:
    return replace(score, shows_lift=lift) if isinstance(score, Evaluation) else score


def _decide_at(learner: RuleLearner, threshold: float | None) -> RuleSet:
    """Give the fitted learner this threshold, so that it and the page decide as the saved model does."""
    learner.set_params(threshold=threshold)
    learner.rules_ = learner.rules_.with_threshold(threshold)
    return learner.rules_


def _test_rows(test: Any, options: ReadOptions, roles: Roles, rules: RuleSet, n_jobs: int) -> Labelled | LongCheck:
    # The model's schema says what each column is, so of the training file's options only its way of writing counts.
    options = replace(options, types={}, ordered={})
    roles = Roles(group=roles.group, weight=roles.weight, weight_kind=roles.weight_kind, by=roles.by)
    long = check_if_long(test, options, roles, rules, n_jobs, if_present=True)
    return long or read_testing(test, options, roles, rules, if_present=True)


def _grouped_like(tested: Labelled, training: Labelled) -> Labelled:
    """Numbers that were stated to be categories are not cut into bands in the test table either."""
    if tested.by is None or training.by is None or training.by.dtype.kind in "iufM":
        return tested
    return replace(tested, by=tested.by.astype("category"))


def _score_on_test(
    rules: RuleSet, tested: Labelled | LongCheck, training: Labelled, weight_kind: str, copies: bool | None
) -> Validated:
    if isinstance(tested, LongCheck):
        return tested.evaluation_of(rules)
    rows = _grouped_like(tested, training)
    return evaluate(
        rules,
        rows.X,
        rows.outcomes,
        exposure=rows.exposure,
        groups=rows.groups,
        sample_weight=rows.sample_weight,
        # Survey weights stay so, even if the test's happen to be whole numbers.
        weight_kind="survey" if weight_kind == "survey" else None,
        copies=copies,
        by=rows.by,
    )
