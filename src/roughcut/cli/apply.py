"""The commands that use a saved model: evaluate, predict and show."""

import sys
from contextlib import closing
from typing import Annotated

import typer

from roughcut.cli import options
from roughcut.cli.options import Columns
from roughcut.cli.output import json_text, refuse_endings, write
from roughcut.cli.reading_options import Reading
from roughcut.workflows.outputs import check_outputs

_FORMATS = {".md": "markdown", ".csv": "csv", ".sql": "sql", ".py": "python", ".lers": "lers"}


def evaluate(
    *,
    model: options.Model,
    data: options.Data,
    columns: Columns,
    positive: options.Positive = None,
    threshold: options.Threshold = None,
    as_json: options.Json = False,
    reading: Reading,
) -> None:
    """Score a saved model, and each of its rules, on new labelled rows."""
    from roughcut.evaluation import evaluate_rules, rules_on
    from roughcut.report.terminal import rule_check_text
    from roughcut.rules import RuleSet
    from roughcut.workflows.new_rows import read_testing
    from roughcut.workflows.roles import Roles

    rules = RuleSet.load(model).with_threshold("same" if threshold is None else threshold, positive)
    roles = Roles(columns.target, columns.group or (), columns.weight, columns.weight_kind)
    rows = read_testing(data, reading.options(), roles, rules)
    result = evaluate_rules(rules, rows.X, rows.y, rows.sample_weight, rows.groups)
    each = rules_on(rules, rows.X, rows.y, rows.sample_weight)
    if as_json:
        sizes = {"n_rows": len(rows.y), "n_rules": len(rules), "n_conditions": rules.n_conditions}
        print(json_text(sizes | result.to_dict() | {"rules": each.to_dict("records")}))
    else:
        print(f"{result}\n\n{rule_check_text(rules, each)}")


def predict(
    *,
    model: options.Model,
    data: options.Data,
    output: options.Output = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add the rules behind each prediction.")] = False,
    allow_unseen: Annotated[
        bool, typer.Option("--allow-unseen", help="Go on even if most rows hold a category that the model never saw.")
    ] = False,
    positive: options.Positive = None,
    threshold: options.Threshold = None,
    reading: Reading,
) -> None:
    """Write CSV: the table's columns, the prediction, and a probability per class."""
    from roughcut.rules import RuleSet
    from roughcut.workflows.predicting import prediction_csv

    check_outputs([output], [model, data])
    refuse_endings(output, (".xlsx", ".parquet", ".arff", ".gz", ".json"), "Write CSV, and use roughcut convert.")
    rules = RuleSet.load(model).with_threshold("same" if threshold is None else threshold, positive)
    terminal = output is None and sys.stdout.isatty()
    pieces = prediction_csv(
        rules, data, reading.options(), explain=explain, allow_unseen=allow_unseen, terminal=terminal
    )
    with closing(pieces):
        write(pieces, output)


def show(
    *,
    model: options.Model,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="text, markdown, csv, sql, python or lers. By default, as the output's name ends."
        ),
    ] = None,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="For SQL: the table to read; by default data.")
    ] = None,
    dialect: Annotated[
        str | None, typer.Option(metavar="NAME", help="For SQL: sqlite (default), duckdb or postgres.")
    ] = None,
    words: options.Words = False,
    output: options.Output = None,
) -> None:
    """Print a saved model, for people or as code."""
    from roughcut.report.views import view
    from roughcut.rules import RuleSet

    check_outputs([output], [model])
    format = format or _FORMATS.get(output.suffix.lower() if output else "", "text")
    write([view(RuleSet.load(model), format, words, table, dialect).encode()], output)
