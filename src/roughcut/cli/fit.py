"""The commands that learn: fit and demo."""

from pathlib import Path
from typing import Annotated

import typer

from roughcut.cli import options
from roughcut.cli.decision_options import Aims, By, Scale, numbers
from roughcut.cli.options import Columns, Learning, Types
from roughcut.cli.output import json_text, tell
from roughcut.cli.reading_options import Reading
from roughcut.learners.methods import DEFAULT_METHOD, METHODS


def fit(
    *,
    data: options.Data,
    columns: Columns,
    types: Types,
    method: Annotated[
        str,
        typer.Option(metavar="NAME", help=f"Learn by {DEFAULT_METHOD} (the default), {', '.join(list(METHODS)[1:])}."),
    ] = DEFAULT_METHOD,
    loss: options.Loss = None,
    learning: Learning,
    positive: options.Positive = None,
    threshold: options.Threshold = None,
    aims: Aims,
    scale: Scale = None,
    folds: Annotated[
        int, typer.Option(min=0, metavar="N", help="Cross-validate in this many folds; 5 by default. With 0, skip it.")
    ] = 5,
    time: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Validate on later rows, by this date or number.")
    ] = None,
    later: Annotated[
        bool,
        typer.Option(
            "--later/--no-later",
            help="Say whether rules that use a date are also scored on later rows. By default they are.",
        ),
    ] = True,
    copies: options.Copies = None,
    test: Annotated[str | None, typer.Option(metavar="DATA", help="Also score the model on this table.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save the model in this file.")
    ] = None,
    report: options.Report = None,
    by: By = None,
    lift: Annotated[
        bool,
        typer.Option(
            "--lift",
            help="Also show the rate of the positive class in each tenth of the rows, from the highest risk down.",
        ),
    ] = False,
    sizes: Annotated[
        bool, typer.Option("--sizes", help="Also show how the score grows with the number of rules.")
    ] = False,
    details: Annotated[
        bool, typer.Option("--details", help="Print every rule and figure, not just the main ones.")
    ] = False,
    words: options.Words = False,
    as_json: options.Json = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    reading: Reading,
) -> None:
    """Learn rules from a table, and say how well they predict.

    The target may be classes, a number, a count or the time until an event. The score comes from cross-validation:
    the rows are dealt into folds, and each fold is predicted by rules that were learned without it.
    """
    from roughcut.workflows import fitting

    result = fitting.fit(
        data,
        columns.target,
        event=columns.event,
        exposure=columns.exposure,
        loss=loss,
        method=method,
        parameters=learning.settings(),
        positive=positive,
        threshold="auto" if threshold is None else threshold,
        scale=numbers("--scale", scale, "600,50,20"),
        group=columns.group or (),
        weight=columns.weight,
        weight_kind=columns.weight_kind,
        ignore=types.ignore or (),
        reading=reading.keywords() | types.keywords(),
        folds=folds,
        time=time,
        later=later,
        copies=copies,
        test=test,
        by=by,
        lift=lift,
        sizes=sizes,
        output=output,
        report=report,
        words=words,
        details=details,
        random_state=seed,
        n_jobs=jobs,
        scheduler=scheduler,
        **aims.keywords(),
    )
    print(json_text(result.to_dict()) if as_json else result, flush=True)
    if output:
        tell(f"Saved the model as {output}.")
    if report:
        tell(f"Wrote the report to {report}.")


def demo() -> None:
    """See rules and their score on a real table. Nothing is downloaded."""
    from roughcut.workflows.demo import demonstration

    print(demonstration())
