"""The commands that learn: fit and demo."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from roughcut._core.errors import RoughcutError, note
from roughcut.cli import options
from roughcut.cli.options import Learning, Roles, Types
from roughcut.cli.output import check_outputs, json_text, tell
from roughcut.cli.reading_options import Reading
from roughcut.learners.methods import DEFAULT_METHOD, METHODS, make_learner

if TYPE_CHECKING:
    from roughcut.cli.inputs import Labelled
    from roughcut.rules import RuleSet


def fit(
    *,
    data: options.Data,
    roles: Roles,
    types: Types,
    method: Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(METHODS)}.")] = DEFAULT_METHOD,
    learning: Learning,
    positive: options.Positive = None,
    threshold: options.Threshold = None,
    folds: Annotated[int, typer.Option(min=0, metavar="N", help="Folds of cross-validation; 0 for none.")] = 5,
    time: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Validate on later rows, by this date or number.")
    ] = None,
    later: Annotated[
        bool, typer.Option("--later/--no-later", help="If the rules use a date, also score them on later rows.")
    ] = True,
    copies: options.Copies = None,
    test: Annotated[str | None, typer.Option(metavar="DATA", help="Also score the model on this table.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save the model.")] = None,
    report: options.Report = None,
    sizes: Annotated[
        bool, typer.Option("--sizes", help="Also show how the score grows with the number of rules.")
    ] = False,
    words: options.Words = False,
    as_json: options.Json = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    reading: Reading,
) -> None:
    """Learn rules from a table, and say how well they predict.

    A rare class gets its base rate as the threshold, unless you set one.
    """
    from roughcut._core.distribution import on_scheduler
    from roughcut.cli.inputs import read_training
    from roughcut.evaluation import evaluate, score_by_size
    from roughcut.report.terminal import fit_figures, fit_text

    check_outputs([output, report], [data, test])
    if time and not folds:
        raise RoughcutError("--time chooses the folds, so it cannot go with --folds 0. Leave one out.")
    decision = {"positive": positive, "threshold": "auto" if threshold is None else threshold}
    learner = make_learner(
        method, decision | learning.settings(), {"random_state": seed, "n_jobs": None if scheduler else jobs}
    )
    rows = read_training(data, reading, roles, types, learner.tells_missing_apart, time=time)
    if rows.y.nunique() < 2:
        raise RoughcutError(f"The target {rows.y.name!r} has only one class, so there is nothing to tell apart.")
    guards = {
        "weight_kind": roles.weight_kind,
        "keep_columns": list(rows.keep_columns),
        "keep_classes": rows.keep_classes,
    }
    learner.set_params(**{name: value for name, value in guards.items() if value})
    if copies is not None:
        learner.set_params(copies=copies)
    validation: dict[str, Any] = {
        "time": rows.time if time or later else False,
        "groups": rows.groups,
        "sample_weight": rows.sample_weight,
        "cv": folds or 5,
        "random_state": seed,
        "n_jobs": -1 if scheduler else jobs,
    }
    results, by_size = {}, None
    with on_scheduler(scheduler):
        learner.fit(rows.X, rows.y, rows.sample_weight, rows.groups)
        model = learner.rules_
        new = None if test is None else _read_test(test, reading, roles, model)
        learner.set_params(threshold=model.threshold)
        if "n_jobs" in learner.get_params():
            learner.set_params(n_jobs=1)  # The folds take the cores from here on.
        if sizes:
            by_size = score_by_size(learner, rows.X, rows.y, **validation)
        if folds:
            results["cross_validation"] = honest = evaluate(learner, rows.X, rows.y, **validation)
            model = replace(model, quality=honest.headline(), validation=honest.design)
    if new:
        # Survey weights stay so, even if the test's happen to be whole numbers.
        test_kind = "survey" if learner.weight_kind_ == "survey" else None
        results["test"] = evaluate(
            model,
            new.X,
            new.y,
            groups=new.groups,
            sample_weight=new.sample_weight,
            weight_kind=test_kind,
            copies=copies,
        )
    # Files come first, so that a reader who closes the pipe early loses nothing.
    if output:
        model.save(output)
    if report:
        from roughcut.report.page import write_report

        shown: dict[str, Any] = {
            "evaluation": next(iter(results.values()), None),
            "sample_weight": rows.sample_weight,
            "words": words,
        }
        write_report(report, learner, rows.X, rows.y, source=Path(rows.source).name, **shown)
    print(
        json_text(fit_figures(learner.n_samples_fit_, model, results, by_size, words))
        if as_json
        else fit_text(rows.source, learner.n_samples_fit_, model, results, by_size, words),
        flush=True,
    )
    if output:
        tell(f"Saved the model as {output}.")
    if report:
        tell(f"Wrote the report to {report}.")


def _read_test(test: str, reading: Reading, roles: Roles, model: "RuleSet") -> "Labelled":
    """The rows of --test, with the weights and groups of training where it has those columns."""
    from roughcut.cli.new_rows import read_testing
    from roughcut.formats.options import matching_name
    from roughcut.formats.reading import open_table

    # Standard input can be read only once, so there the weights are required.
    present = [roles.weight] if roles.weight else []
    if test != "-" and (roles.weight or roles.group):
        with open_table(test, reading.options()) as file:
            present = [name for name in (*present, *(roles.group or ())) if matching_name(name, file.raw.names)]
    own = Roles(group=[name for name in roles.group or () if name in present])
    if roles.weight in present:
        own = replace(own, weight=roles.weight, weight_kind=roles.weight_kind)
    elif roles.weight:
        note(f"{test} has no column {roles.weight!r}, so each of its rows counts once.")
    return read_testing(test, reading, own, model)


def demo() -> None:
    """See rules and their honest score on real data. Nothing is downloaded."""
    from sklearn.datasets import load_breast_cancer

    from roughcut.evaluation import evaluate
    from roughcut.report.terminal import demo_text

    tumours = load_breast_cancer(as_frame=True)
    X, y = tumours.data, tumours.target.map(dict(enumerate(tumours.target_names))).rename("diagnosis")
    learners = [make_learner(method, {"max_rules": 6, "random_state": 0}, {}) for method in ("rough-set", "weighted")]
    source = "Wisconsin breast cancer data (Wolberg, Street and Mangasarian)"
    print(demo_text(source, [(learner.fit(X, y).rules_, evaluate(learner, X, y, cv=5)) for learner in learners]))
