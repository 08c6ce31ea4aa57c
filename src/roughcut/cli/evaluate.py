"""The command that scores a saved model."""

from roughcut.cli import options
from roughcut.cli.options import Columns
from roughcut.cli.output import json_text
from roughcut.cli.reading_options import Reading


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
    from roughcut.evaluation import evaluate, rules_on
    from roughcut.report.terminal import rule_check_text
    from roughcut.rules import RuleSet
    from roughcut.workflows.new_rows import read_testing
    from roughcut.workflows.roles import Roles

    rules = RuleSet.load(model).with_threshold("same" if threshold is None else threshold, positive)
    roles = Roles(
        columns.target,
        columns.group or (),
        columns.weight,
        columns.weight_kind,
        event=columns.event,
        exposure=columns.exposure,
    )
    rows = read_testing(data, reading.options(), roles, rules)
    result = evaluate(
        rules, rows.X, rows.outcomes, exposure=rows.exposure, sample_weight=rows.sample_weight, groups=rows.groups
    )
    each = rules_on(rules, rows.X, rows.outcomes, rows.sample_weight, exposure=rows.exposure)
    if as_json:
        sizes = {"n_rows": len(rows.y), "n_rules": len(rules), "n_conditions": rules.n_conditions}
        print(json_text(sizes | result.to_dict() | {"rules": each.to_dict("records")}))
    else:
        print(f"{result}\n\n{rule_check_text(rules, each)}")
