"""What the commands print."""

import math
import shutil
import textwrap

import pandas as pd

from roughcut._core.text import aligned, amount, counted, percent, printable
from roughcut.evaluation import Evaluation
from roughcut.rules import RuleSet
from roughcut.rules.grammar import value_text
from roughcut.rules.text import listing
from roughcut.rules.text.wording import wording_of

RULES_SHOWN = 30
_RECURRENCE = "Under folds: in how many folds of the cross-validation nearly the same rule was learned again."
_CLASSES_SHOWN = 6


def line_width() -> int:
    return max(60, min(shutil.get_terminal_size((120, 0)).columns, 160))


def summary(source: str, model: RuleSet, n_rows: int | None = None) -> str:
    n_attributes = sum(attribute.kind != "ignored" for attribute in model.attributes)
    sizes = sorted(zip(model.classes, model.class_counts, strict=True), key=lambda pair: -pair[1])
    total = sum(model.class_counts)
    shown = [f"{value_text(label)} ({amount(count)}; {count / total:.1%})" for label, count in sizes[:_CLASSES_SHOWN]]
    weighted = "" if n_rows is None or math.isclose(n_rows, total) else f" that weigh {amount(total)}"
    more = f" and {len(sizes) - _CLASSES_SHOWN} more" if len(sizes) > _CLASSES_SHOWN else ""
    return (
        f"{printable(source)}: {counted(n_rows or total, 'row')}{weighted}, {counted(n_attributes, 'attribute')}\n"
        f"Target {printable(model.target.name or 'class')}: {', '.join(shown)}{more}"
    )


def rules_text(
    model: RuleSet, words: bool, max_rules: int | None = RULES_SHOWN, recurrence: list[str] | None = None
) -> str:
    text = listing.model_text(model, words, max_rules, line_width(), recurrence)
    return f"{text}\n\n{textwrap.fill(_RECURRENCE, line_width())}" if recurrence else text


def importance_text(model: RuleSet) -> str:
    shares = model.importances()
    listed = [f"{printable(str(name))} {share:.0%}" for name, share in shares[shares >= 0.005].iloc[:8].items()]
    return textwrap.fill(f"What matters most: {', '.join(listed)}.", line_width()) if listed else ""


def sizes_text(by_size: pd.DataFrame) -> str:
    lines = [["--max-rules", "rules", "AUC", "std. error", "accuracy"]]
    for row in by_size.itertuples():
        lines.append(
            [str(row.max_rules), f"{row.rules:.1f}", f"{row.auc:.3f}", f"{row.auc_se:.3f}", f"{row.accuracy:.1%}"]
        )
    return "\n".join(["The cross-validated score by size:", *aligned(lines, (), "  ")])


def demo_text(source: str, fitted: list[tuple[RuleSet, Evaluation]]) -> str:
    titles = {"rough-set": "A rough-set table over optimised cuts", "weighted": "Weighted rules, the default method"}
    parts = [
        summary(source, fitted[0][0]),
        *(f"== {titles[model.method]} ==\n{rules_text(model, False)}" for model, _ in fitted),
    ]
    rows = [["method", "AUC", "95% interval", "accuracy", "sensitivity", "specificity"]]
    for model, result in fitted:
        shares = (result.accuracy, result.sensitivity, result.specificity)
        rows.append(
            [model.method, f"{result.auc:.3f}", "{:.3f} to {:.3f}".format(*result.auc_interval), *map(percent, shares)]
        )
    parts.append("\n".join([f"== How well they predict ==\n{fitted[0][1].design}:", *aligned(rows, indent="  ")]))
    return "\n\n".join(
        [
            *parts,
            "Both were held to six rules. On your own table: roughcut fit DATA.csv --target COLUMN --report page.html",
        ]
    )


def rule_check_text(model: RuleSet, checked: pd.DataFrame) -> str:
    """Each rule's figures in training beside those on new rows, from the table of `rules_on`."""
    wording, heading = wording_of(model), listing.rates(model, ()).heading
    lines = [["#", "support", heading, "new support", f"new {heading}", "rule"]]
    for rule, premise, row in zip(model, listing.premises(model), checked.to_dict("records"), strict=True):
        new_rate = listing.share_text(row["new_rate"]) if row["new_support"] else "-"
        figures = [amount(row["support"]), listing.share_text(row["rate"]), amount(row["new_support"]), new_rate]
        lines.append([str(row["rule"]), *figures, " ".join(wording.sentence(rule, premise, wording.conclusion(rule)))])
    return "\n".join(["Each rule in training, and on these rows:", *aligned(lines, (5,), "  ")])
