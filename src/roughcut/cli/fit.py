"""The commands that learn: fit and demo."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from roughcut._core.errors import RoughcutError
from roughcut.cli import options
from roughcut.cli.options import Learning, Reading, Roles, Types
from roughcut.cli.output import check_outputs, print_json, tell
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
    words: options.Words = False,
    as_json: options.Json = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    reading: Reading,
) -> None:
    """Learn rules from a table, and say how well they predict.

    A rare class gets its base rate as the threshold, unless you set one.
    """
    from roughcut.cli.inputs import read_testing, read_training
    from roughcut.evaluation import evaluate, evaluate_rules
    from roughcut.report.terminal import fit_text

    check_outputs([output], [data, test])
    decision = {"positive": positive, "threshold": "auto" if threshold is None else threshold}
    learner = make_learner(method, decision | learning.settings(), {"random_state": seed, "n_jobs": jobs})
    rows = read_training(data, reading, roles, types)
    if rows.y.nunique() < 2:
        raise RoughcutError(f"The target {rows.y.name!r} has only one class, so there is nothing to tell apart.")
    model = replace(learner.fit(rows.X, rows.y, rows.sample_weight, rows.groups).rules_, missing_marks=tuple(reading.na or ()))
    results = {}
    if test is not None:
        new = read_testing(test, reading, Roles(), model)
        results["test"] = evaluate_rules(model, new.X, new.y)
    if folds:
        learner.set_params(**({"n_jobs": 1} if hasattr(learner, "n_jobs") else {}))
        settings = {"groups": rows.groups, "sample_weight": rows.sample_weight, "random_state": seed, "n_jobs": jobs}
        honest = evaluate(learner, rows.X, rows.y, cv=folds, **settings)  # type: ignore[arg-type]
        results = {"cross_validation": honest} | results
        low, high = honest.auc_interval
        model = replace(model, quality={"auc": honest.auc, "auc_low": low, "auc_high": high, "accuracy": honest.accuracy})
    if output:
        model.save(output)
    if as_json:
        figures = {name: result.to_dict() for name, result in results.items()}
        headline = figures.pop("cross_validation", None) or figures.get("test") or {"auc": None, "accuracy": None}
        sizes = {"n_rows": len(rows.y), "n_rules": len(model), "n_conditions": model.n_conditions}
        own = {"threshold": model.threshold, "rules": model.to_frame(words=words).to_dict("records")}
        print_json({"method": method, "target": model.target} | sizes | headline | figures | own)
    else:
        print(fit_text(rows.source, model, list(results.values()), words))
    if output:
        tell(f"Saved the model as {output}.")


def demo() -> None:
    """See rules and their honest score on real data. Nothing is downloaded."""
    from sklearn.datasets import load_breast_cancer

    from roughcut.evaluation import evaluate
    from roughcut.report.terminal import fit_text

    tumours = load_breast_cancer(as_frame=True)
    X, y = tumours.data, tumours.target.map(dict(enumerate(tumours.target_names))).rename("diagnosis")
    learner = make_learner("rough-set", {"random_state": 0}, {})
    source = "Wisconsin breast cancer data (Wolberg, Street and Mangasarian)"
    print(fit_text(source, learner.fit(X, y).rules_, [evaluate(learner, X, y)]))
    print("\nOn your own table: roughcut fit DATA.csv --target COLUMN")
