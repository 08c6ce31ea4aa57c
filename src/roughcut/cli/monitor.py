"""The command that watches new rows for drift."""

from typing import Annotated

import typer

from roughcut.cli import options
from roughcut.cli.output import json_text
from roughcut.cli.reading_options import Reading

# An error is 1, and a mistyped option 2.
ALARM_CODE = 3


def monitor(
    *,
    model: options.Model,
    data: options.Data,
    limit: Annotated[
        float | None,
        typer.Option(min=0, metavar="PSI", help=f"Exit with code {ALARM_CODE} if a PSI is past this, such as 0.25."),
    ] = None,
    weight: options.Weight = None,
    weight_kind: options.WeightKind = None,
    report: options.Report = None,
    as_json: options.Json = False,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    reading: Reading,
) -> None:
    """Measure how far new rows have drifted from the training rows.

    The rows need no outcomes. The population stability index (PSI) is 0 without drift, and grows with it.
    """
    from roughcut.workflows.monitoring import monitor

    drift = monitor(
        model,
        data,
        sample_weight=weight,
        weight_kind=weight_kind,
        limit=limit,
        reading=reading.keywords(),
        n_jobs=jobs,
        scheduler=scheduler,
        report=report,
    )
    print(json_text(drift.to_dict()) if as_json else drift)
    if limit is not None and drift.alarm:
        raise typer.Exit(ALARM_CODE)
