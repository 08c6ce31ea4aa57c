"""What the commands print."""

import math
import shutil
import textwrap

import pandas as pd

from roughcut._core.text import aligned, amount, counted, figure, printable
from roughcut.evaluation.measures import heading_of, text_of
from roughcut.rules import RuleSet
from roughcut.rules.grammar import UNNAMED_TARGET, value_text
from roughcut.rules.text import listing
from roughcut.rules.text.row_figures import figures_of_rows, mean_texts, rates, share_text
from roughcut.rules.text.wording import wording_of
from roughcut.table.measured import Counts, Measured, Survival

RULES_SHOWN, _RULES_OF_MANY = 30, 12
_CLASSES_SHOWN = 6


def line_width() -> int:
    return max(60, min(shutil.get_terminal_size((120, 0)).columns, 160))


def summary(source: str, model: RuleSet, n_rows: int | None = None) -> str:
    n_attributes = sum(attribute.kind != "ignored" for attribute in model.attributes)
    total = model.support
    weighted = "" if n_rows is None or math.isclose(n_rows, total) else f" that weigh {amount(total)}"
    return (
        f"{printable(source)}: {counted(n_rows or total, 'row')}{weighted}, {counted(n_attributes, 'attribute')}\n"
        f"Target {printable(_measured(model, model.target) if isinstance(model.target, Measured) else _classes(model))}"
    )


def _classes(model: RuleSet) -> str:
    sizes, total = sorted(zip(model.classes, model.tally, strict=True), key=lambda pair: -pair[1]), model.support
    shown = [f"{value_text(label)} ({amount(count)}; {count / total:.1%})" for label, count in sizes[:_CLASSES_SHOWN]]
    more = f" and {len(sizes) - _CLASSES_SHOWN} more" if len(sizes) > _CLASSES_SHOWN else ""
    return f"{model.target.name or 'class'}: {', '.join(shown)}{more}"


def _measured(model: RuleSet, target: Measured) -> str:
    whole, opening = target.summary(model.tally), f"{target.name or UNNAMED_TARGET}, {target.kind}"
    if isinstance(target, Survival):
        marked = "" if target.occurred is None else f" ({target.event or 'event'} = {value_text(target.occurred)})"
        return f"{opening}: {counted(whole.total, 'event')}{marked}, and {amount(whole.support - whole.total)} censored"
    if isinstance(target, Counts):
        over = f" over {figure(whole.exposure)} of {target.exposure or 'exposure'}" if target.exposed else ""
        return f"{opening}: {amount(whole.total)} in all{over}, a rate of {figure(whole.mean)}"
    return f"{opening}: its mean is {figure(whole.mean)}"


def rules_text(
    model: RuleSet, words: bool, max_rules: int | None = RULES_SHOWN, recurrence: list[str] | None = None
) -> str:
    return listing.model_text(model, words, max_rules, line_width(), recurrence)


def short_rules_text(model: RuleSet, words: bool, recurrence: list[str] | None = None) -> str:
    """All the rules or, of more than anyone would apply by hand, the first few."""
    max_rules = None if len(model) <= RULES_SHOWN else _RULES_OF_MANY
    return listing.short_model_text(model, words, max_rules, line_width(), recurrence)


def importance_text(model: RuleSet, details: bool = True) -> str:
    """Without `details`, as many attributes as fit on one line."""
    shares = model.importances()
    listed = [f"{printable(str(name))} {share:.0%}" for name, share in shares[shares >= 0.005].iloc[:8].items()]
    texts = [f"What matters most: {', '.join(listed[:count])}." for count in range(len(listed), 0, -1)]
    fitting = [text for text in texts if details or len(text) <= line_width()] or texts[-1:]
    return textwrap.fill(fitting[0], line_width()) if fitting else ""


def sizes_text(by_size: pd.DataFrame) -> str:
    keys = [str(key) for key in by_size.columns if key not in ("max_rules", "conditions", "log_loss")]
    lines = [["--max-rules", *map(heading_of, keys)]]
    lines += [[str(row["max_rules"]), *(text_of(key, row[key]) for key in keys)] for row in by_size.to_dict("records")]
    return "\n".join(["The cross-validated score by size:", *aligned(lines, (), "  ")])


def rule_check_text(model: RuleSet, checked: pd.DataFrame) -> str:
    """Each rule's figures in training beside those on new rows, from the table of `rules_on`."""
    wording, (heading, old, new) = wording_of(model), _checked_figures(model, checked)
    lines = [["#", "support", heading, "new support", f"new {heading}", "rule"]]
    for at, (rule, premise) in enumerate(zip(model, listing.premises(model), strict=True)):
        new_support = checked["new_support"].iloc[at]
        figures = [amount(rule.support), old[at], amount(new_support), new[at] if new_support else "-"]
        lines.append([str(at + 1), *figures, " ".join(wording.sentence(rule, premise, wording.conclusion(rule)))])
    return "\n".join(["Each rule in training, and on these rows:", *aligned(lines, (5,), "  ")])


def _checked_figures(model: RuleSet, checked: pd.DataFrame) -> tuple[str, list[str], list[str]]:
    """A heading, and each rule's figure in training and on the new rows."""
    if not isinstance(model.target, Measured):
        old, new = (list(map(share_text, checked[name].fillna(0))) for name in ("rate", "new_rate"))
        return rates(model, ()).heading, old, new
    heading = figures_of_rows(model, ())[-1].heading
    if isinstance(model.target, Survival):
        return heading, list(map(amount, checked[heading])), list(map(amount, checked[f"new_{heading}"]))
    means, whole = [*checked[heading], *checked[f"new_{heading}"]], model.target.summary(model.tally).mean
    texts = mean_texts(means, whole)
    return heading, texts[: len(model)], texts[len(model) : -1]
