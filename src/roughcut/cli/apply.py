"""The commands that use a saved model: predict and show."""

import sys
from typing import Annotated

import typer

from roughcut.cli import options
from roughcut.cli.decision_options import Scale, numbers
from roughcut.cli.output import write
from roughcut.cli.reading_options import Reading
from roughcut.workflows.outputs import check_outputs

_FORMATS = {
    ".md": "markdown",
    ".csv": "csv",
    ".sql": "sql",
    ".py": "python",
    ".lers": "lers",
    ".json": "json",
    ".html": "html",
}
Interval = Annotated[
    float | None,
    typer.Option(metavar="LEVEL", help="Add a range that holds this share of the true numbers, such as 0.9."),
]
Times = Annotated[
    list[float] | None,
    typer.Option("--at", metavar="TIME", help="Add the chance of being without the event at this time."),
]
Reasons = Annotated[
    int | None,
    typer.Option(metavar="N", help="Add up to N reasons: the attributes that push a row towards the adverse outcome."),
]


def predict(
    *,
    model: options.Model,
    data: options.Data,
    output: options.Output = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add the rules behind each prediction.")] = False,
    like_input: Annotated[
        bool, typer.Option("--like-input", help="Write for a spreadsheet, with the input's separator and decimal mark.")
    ] = False,
    reasons: Reasons = None,
    towards: Annotated[
        str | None,
        typer.Option(
            metavar="CLASS",
            help="Give the reasons towards this class, or higher or lower. By default it is the positive class.",
        ),
    ] = None,
    changes_to: Annotated[
        str | None,
        typer.Option(metavar="CLASS", help="Add the least changes that reach this class, or a bound such as '<=100'."),
    ] = None,
    fixed: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Let --changes-to leave this column as it is.")
    ] = None,
    interval: Interval = None,
    times: Times = None,
    allow_unseen: Annotated[
        bool, typer.Option("--allow-unseen", help="Go on even if most rows hold a category that the model never saw.")
    ] = False,
    positive: options.Positive = None,
    threshold: options.Threshold = None,
    reading: Reading,
) -> None:
    """Predict new rows, and write them as CSV."""
    from roughcut.workflows.predicting import predict

    predict(
        model,
        data,
        sys.stdout.buffer if output is None or str(output) == "-" else output,
        explain=explain,
        reasons=reasons,
        towards=towards,
        changes_to=changes_to,
        fixed=fixed or (),
        interval=interval,
        times=times or None,
        positive=positive,
        threshold=threshold,
        allow_unseen=allow_unseen,
        like_input=like_input,
        reading=reading.keywords(),
    )


def show(
    *,
    model: options.Model,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Write text, markdown, csv, html, sql, python, lers or json. By default, the output's name tells.",
        ),
    ] = None,
    table: Annotated[str | None, typer.Option(metavar="NAME", help="Select from this table; data by default.")] = None,
    dialect: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write for sqlite (the default), duckdb or postgres.")
    ] = None,
    interval: Interval = None,
    times: Times = None,
    reasons: Reasons = None,
    scale: Scale = None,
    words: options.Words = False,
    output: options.Output = None,
) -> None:
    """Print a saved model, for people or as code."""
    from roughcut.report.views import view
    from roughcut.rules import RuleSet

    check_outputs([output], [model])
    format = format or _FORMATS.get(output.suffix.lower() if output else "", "text")
    for_sql = {"table": table, "dialect": dialect, "interval": interval, "times": times or None, "reasons": reasons}
    rules, on_scale = RuleSet.load(model), numbers("--scale", scale, "600,50,20")
    write([view(rules.on_credit_scale(*on_scale) if on_scale else rules, format, words, for_sql).encode()], output)
