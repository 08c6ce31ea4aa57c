"""The command that fits the weights of edited rules."""

from pathlib import Path
from typing import Annotated

import typer

from roughcut.cli import options
from roughcut.cli.options import Columns
from roughcut.cli.output import json_text, tell
from roughcut.cli.reading_options import Reading


def refit(
    *,
    model: options.Model,
    data: options.Data,
    rules: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Take the rules from this file: what show prints, with your edits, or one rule on each line.",
        ),
    ] = None,
    test: Annotated[str | None, typer.Option(metavar="DATA", help="Compare before and after on this table.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save the new model.")] = None,
    columns: Columns,
    keep_wild: options.KeepWild = False,
    report: options.Report = None,
    as_json: options.Json = False,
    reading: Reading,
) -> None:
    """Fit the weights again, for edited rules or on newer rows.

    Save the rules with show, and then drop, change or add lines.
    The word fixed after a weight keeps it as it is.
    """
    from roughcut.workflows import refitting

    result = refitting.refit(
        model,
        data,
        columns.target,
        rules=rules,
        test=test,
        event=columns.event,
        exposure=columns.exposure,
        group=columns.group or (),
        weight=columns.weight,
        weight_kind=columns.weight_kind,
        keep_wild=keep_wild,
        reading=reading.keywords(),
        output=output,
        report=report,
    )
    print(json_text(result.to_dict()) if as_json else result, flush=True)
    tell(f"Saved the model as {output}." if output else "The new model was not saved. Give -o FILE to keep it.")
    if report:
        tell(f"Wrote the report to {report}.")
