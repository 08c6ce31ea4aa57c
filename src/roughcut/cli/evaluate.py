"""The command that scores a saved model."""

from pathlib import Path
from typing import Annotated

import typer

from roughcut.cli import options
from roughcut.cli.decision_options import Aims, By
from roughcut.cli.options import Columns
from roughcut.cli.output import json_text, tell
from roughcut.cli.reading_options import Reading


def evaluate(
    *,
    model: options.Model,
    data: options.Data,
    columns: Columns,
    positive: options.Positive = None,
    threshold: options.Threshold = None,
    aims: Aims,
    by: By = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save the model with its new threshold.")
    ] = None,
    report: options.Report = None,
    as_json: options.Json = False,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    reading: Reading,
) -> None:
    """Score a saved model, and each rule, on rows with known outcomes."""
    from roughcut.workflows.evaluating import evaluate_model

    result = evaluate_model(
        model,
        data,
        columns.target,
        event=columns.event,
        exposure=columns.exposure,
        group=columns.group or (),
        weight=columns.weight,
        weight_kind=columns.weight_kind,
        by=by,
        positive=positive,
        threshold=threshold,
        reading=reading.keywords(),
        n_jobs=jobs,
        scheduler=scheduler,
        output=output,
        report=report,
        **aims.keywords(),
    )
    print(json_text(result.to_dict()) if as_json else result, flush=True)
    if output:
        tell(f"Saved the model as {output}.")
    if report:
        tell(f"Wrote the report to {report}.")
