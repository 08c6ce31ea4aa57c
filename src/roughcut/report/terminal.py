"""What the commands print."""

import shutil

import pandas as pd

from roughcut._core.text import aligned, amount, counted, printable
from roughcut.evaluation import Evaluation
from roughcut.rules import RuleSet
from roughcut.rules.condition import category_text

RULES_SHOWN = 20
_CLASSES_SHOWN = 6


def line_width() -> int:
    return max(60, min(shutil.get_terminal_size((120, 0)).columns, 160))


def summary(source: str, model: RuleSet) -> str:
    n_attributes = sum(attribute.kind != "ignored" for attribute in model.attributes)
    sizes = sorted(zip(model.classes, model.class_counts, strict=True), key=lambda pair: -pair[1])
    total = sum(model.class_counts)
    shown = [f"{category_text(label)} ({amount(count)}; {count / total:.1%})" for label, count in sizes[:_CLASSES_SHOWN]]
    more = f" and {len(sizes) - _CLASSES_SHOWN} more" if len(sizes) > _CLASSES_SHOWN else ""
    return (
        f"{printable(source)}: {counted(total, 'row')}, {counted(n_attributes, 'attribute')}\n"
        f"Target {printable(model.target or 'class')}: {', '.join(shown)}{more}"
    )


def rules_text(model: RuleSet, words: bool, max_rules: int | None = RULES_SHOWN) -> str:
    return model.to_text(words=words, max_rules=max_rules, width=line_width())


def fit_text(source: str, model: RuleSet, results: list[Evaluation], words: bool = False) -> str:
    return "\n\n".join([summary(source, model), rules_text(model, words), *map(repr, results)])


def rule_check_text(rules: pd.DataFrame) -> str:
    """Each rule's figures in training beside those on new rows."""
    lines = [["#", "support", "plausibility", "new support", "new plausibility", "rule"]]
    for rule in rules.to_dict("records"):
        figures = [amount(rule["support"]), f"{rule['plausibility']:.2f}", amount(rule["new_support"])]
        new = f"{rule['new_plausibility']:.2f}" if rule["new_support"] else "-"
        lines.append([str(rule["rule"]), *figures, new, f"IF {rule['conditions']} THEN {category_text(rule['decision'])}"])
    return "\n".join(["Each rule in training, and on these rows:", *aligned(lines, (5,), "  ")])
