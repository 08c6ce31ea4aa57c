"""The commands that learn: fit and demo."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from roughcut._core.errors import RoughcutError
from roughcut.cli import options
from roughcut.cli.options import Learning, Roles, Types
from roughcut.cli.output import check_outputs, json_text, tell
from roughcut.cli.reading_options import Reading
from roughcut.learners.methods import DEFAULT_METHOD, METHODS, make_learner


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
    from roughcut.cli.new_rows import read_testing
    from roughcut.evaluation import evaluate, evaluate_rules, score_by_size
    from roughcut.report.terminal import fit_figures, fit_text

    check_outputs([output, report], [data, test])
    decision = {"positive": positive, "threshold": "auto" if threshold is None else threshold}
    learner = make_learner(
        method, decision | learning.settings(), {"random_state": seed, "n_jobs": None if scheduler else jobs}
    )
    rows = read_training(data, reading, roles, types, learner.tells_missing_apart)
    if rows.y.nunique() < 2:
        raise RoughcutError(f"The target {rows.y.name!r} has only one class, so there is nothing to tell apart.")
    validation: dict[str, Any] = {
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
        new = None if test is None else read_testing(test, reading, Roles(), model)
        learner.set_params(threshold=model.threshold)
        if "n_jobs" in learner.get_params():
            learner.set_params(n_jobs=1)  # The folds take the cores from here on.
        if sizes:
            by_size = score_by_size(learner, rows.X, rows.y, **validation)
        if folds:
            results["cross_validation"] = honest = evaluate(learner, rows.X, rows.y, **validation)
            model = replace(model, quality=honest.headline())
    if new:
        results["test"] = evaluate_rules(model, new.X, new.y)
    if output:
        model.save(output)
    print(
        json_text(fit_figures(len(rows.y), model, results, by_size, words))
        if as_json
        else fit_text(rows.source, len(rows.y), model, results, by_size, words),
        flush=True,
    )
    if output:
        tell(f"Saved the model as {output}.")
    if report:
        from roughcut.report.page import write_report

        shown: dict[str, Any] = {
            "evaluation": next(iter(results.values()), None),
            "sample_weight": rows.sample_weight,
            "words": words,
        }
        write_report(report, learner, rows.X, rows.y, source=Path(rows.source).name, **shown)
        tell(f"Wrote the report to {report}.")


def demo() -> None:
    """See rules and their honest score on real data. Nothing is downloaded."""
    from sklearn.datasets import load_breast_cancer

    from roughcut.evaluation import evaluate
    from roughcut.report.terminal import demo_text

    tumours = load_breast_cancer(as_frame=True)
    X, y = tumours.data, tumours.target.map(dict(enumerate(tumours.target_names))).rename("diagnosis")
    learners = [make_learner(method, {"max_rules": 6, "random_state": 0}, {}) for method in ("rough-set", "weighted")]
    source = "Wisconsin breast cancer data (Wolberg, Street and Mangasarian)"
    print(demo_text(source, [(learner.fit(X, y).rules_, evaluate(learner, X, y)) for learner in learners]))
