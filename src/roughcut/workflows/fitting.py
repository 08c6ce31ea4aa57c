"""All that `roughcut fit` does: read a table, learn rules, score them, and write the model and the page."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import clone

from roughcut._core.distribution import on_scheduler
from roughcut._core.errors import RoughcutError, unknown_name
from roughcut.evaluation import RegressionEvaluation, Validated, evaluate, score_by_size
from roughcut.evaluation.recurrence import recurrences
from roughcut.formats.options import ReadOptions
from roughcut.learners.base import RuleLearner
from roughcut.learners.methods import DEFAULT_METHOD, learner_class, make_learner
from roughcut.rules import RuleSet
from roughcut.table import Label
from roughcut.table.guards import Guards
from roughcut.workflows.fit_result import FitResult
from roughcut.workflows.labelled import Labelled, read_training
from roughcut.workflows.new_rows import read_testing
from roughcut.workflows.outputs import FilePath, check_outputs
from roughcut.workflows.roles import Roles

_USUAL_FOLDS = 5


def fit(
    data: FilePath | pd.DataFrame,
    target: str | None = None,
    *,
    event: str | None = None,
    exposure: str | None = None,
    loss: str | None = None,
    method: str = DEFAULT_METHOD,
    parameters: Mapping[str, Any] | None = None,
    positive: Label | None = None,
    threshold: float | str | None = "auto",
    group: str | Sequence[str] = (),
    weight: str | None = None,
    weight_kind: str | None = None,
    ignore: str | Sequence[str] = (),
    reading: Mapping[str, Any] | None = None,
    folds: int = _USUAL_FOLDS,
    time: str | None = None,
    later: bool = True,
    copies: bool | None = None,
    test: FilePath | pd.DataFrame | None = None,
    sizes: bool = False,
    output: FilePath | None = None,
    report: FilePath | None = None,
    words: bool = False,
    random_state: int = 0,
    n_jobs: int = -1,
    scheduler: str | None = None,
) -> FitResult:
    """Learn rules from a table and say how well they predict, exactly as `roughcut fit` does.

    Parameters
    ----------
    data : str, path or DataFrame
        A file in any format that `read_table` takes, or a pandas frame, with the target among its columns.
    target : str, optional
        The column to predict. It can be left out where the file's format names it. Fractions, or over twenty
        whole values, are taken for a number, and anything else for classes. A categorical column is always classes.
    event : str, optional
        The column that says whether each row had the event. The target is then the time until that.
    exposure : str, optional
        The column that says what each row's count was counted over. The target is then a count.
    loss : {"squared", "gamma", "poisson"}, optional
        Says that the target is a number, whose rules add amounts or percentages, or that it is a count.
    method : {"weighted", "rough-set", "mlem2", "bit-string"}, default="weighted"
        The rule learner.
    parameters : dict, optional
        Parameters of the learner's class, such as `{"max_rules": 6}`.
    positive : label, optional
        The class to find. Of two, it is by default the one that means yes, or else the rarer. With `event`, it
        is the value that marks an event.
    threshold : float, "auto" or None, default="auto"
        Predict the positive class from this probability up. "auto" takes the base rate if the class is rare, and
        None always predicts the likelier class.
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
    sizes : bool, default=False
        Also find how the score grows with the number of rules.
    output : str or path, optional
        Save the model here.
    report : str or path, optional
        Write one self-contained HTML page here.
    words : bool, default=False
        Call intervals low, medium and high in the text and the page.
    random_state : int, default=0
        The same seed gives the same result.
    n_jobs : int, default=-1
        Cores to use, or -1 for all. The result is the same.
    scheduler : str, optional
        Run folds, bags and restarts on the Dask scheduler at this address.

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
    files = [table for table in (data, test) if table is not None and not isinstance(table, pd.DataFrame)]
    if not all(isinstance(file, str | os.PathLike) for file in files):
        raise RoughcutError("Give each table as the name of a file, or as a pandas frame.")
    check_outputs([output, report], files)
    if time and not folds:
        raise RoughcutError("--time chooses the folds, so it cannot go with --folds 0. Leave one out.")
    options, settings = _read_options(reading or {}, only_frames=not files), dict(parameters or {})
    loss = settings.pop("loss", loss)
    roles = Roles(target, _names(group), weight, weight_kind, time, _names(ignore), event, exposure, loss)
    rows = read_training(data, replace(options, missing_kinds=learner_class(method).tells_missing_apart), roles)
    settings = _settings_of_target(rows, loss, positive, threshold) | settings
    where_taken = {"random_state": random_state, "n_jobs": None if scheduler else n_jobs}
    learner = make_learner(method, settings, where_taken, rows.kind.task)
    _prepare(learner, rows, weight_kind, copies)
    counted_over = {} if rows.exposure is None else {"exposure": rows.exposure}
    validation: dict[str, Any] = {
        "time": rows.time if time or later else False,
        "groups": rows.groups,
        "sample_weight": rows.sample_weight,
        "cv": folds or _USUAL_FOLDS,
        "random_state": random_state,
        "n_jobs": -1 if scheduler else n_jobs,
        **counted_over,
    }
    with on_scheduler(scheduler):
        rules = learner.fit(rows.X, rows.outcomes, rows.sample_weight, rows.groups, **counted_over).rules_
        # Before the folds, so that a fault in the test table costs no wait.
        tested = None if test is None else _test_rows(test, options, roles, rules)
        by_size = score_by_size(_for_folds(learner), rows.X, rows.outcomes, **validation) if sizes else None
        evaluation = evaluate(_for_folds(learner), rows.X, rows.outcomes, **validation) if folds else None
    if evaluation:
        rules = replace(rules, quality=evaluation.headline(), validation=evaluation.design)
    if isinstance(evaluation, RegressionEvaluation):
        rules = replace(rules, intervals=evaluation.intervals())
    on_test = None if tested is None else _score_on_test(rules, tested, learner.weight_kind_, copies)

    recurrence = None if evaluation is None else recurrences(rules, evaluation, rows.X)
    result = FitResult(rules, learner, evaluation, on_test, by_size, recurrence, rows.source, words, rows.why)
    if output:
        rules.save(output)
    if report:
        _write_page(report, result, rows)
    return result


def _names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _read_options(reading: Mapping[str, Any], only_frames: bool) -> ReadOptions:
    known = [field.name for field in fields(ReadOptions)]
    for name in reading.keys() - known:
        raise unknown_name("reading option", name, known)
    if reading and only_frames:
        raise RoughcutError("`reading` says how to read a file. A frame is used as it is, with its own types.")
    return ReadOptions(**reading)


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


def _for_folds(learner: RuleLearner) -> RuleLearner:
    """An unfitted copy that decides at the fitted threshold, and leaves the cores to the folds."""
    changes = {"threshold": learner.rules_.threshold, "n_jobs": 1, "intervals": False}
    return clone(learner).set_params(**{name: own for name, own in changes.items() if name in learner.get_params()})


def _test_rows(test: FilePath | pd.DataFrame, options: ReadOptions, roles: Roles, rules: RuleSet) -> Labelled:
    # The model's schema says what each column is, so of the training file's options only its way of writing counts.
    options = replace(options, types={}, ordered={})
    roles = Roles(group=roles.group, weight=roles.weight, weight_kind=roles.weight_kind)
    return read_testing(test, options, roles, rules, if_present=True)


def _score_on_test(rules: RuleSet, rows: Labelled, weight_kind: str, copies: bool | None) -> Validated:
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
    )


def _write_page(path: FilePath, result: FitResult, rows: Labelled) -> None:
    from roughcut.report.page import write_report  # Matplotlib is slow to import.

    write_report(
        path,
        result.learner,
        rows.X,
        rows.outcomes,
        exposure=rows.exposure,
        evaluation=result.headline,
        sample_weight=rows.sample_weight,
        source=Path(rows.source).name,
        words=result.words,
    )
