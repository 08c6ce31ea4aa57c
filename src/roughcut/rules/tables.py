"""The table of rules as Markdown and as HTML, with users' text escaped."""

import html
import re

from roughcut._core.text import amount
from roughcut.rules import text
from roughcut.rules.ruleset import RuleSet


def _cells(model: RuleSet, words: bool) -> list[list[str]]:
    heading, weights = text.weight_column(model, model.rules)
    rows = [["#", "IF", "THEN", heading, "support", "plausibility", "95% interval", "share of class"]]
    frame = model.to_frame(words=words)
    for number, (rule, premise, weight, share) in enumerate(
        zip(model, frame["conditions"], weights, frame["coverage"], strict=True), 1
    ):
        figures = [
            weight,
            amount(rule.support),
            text.plausibility(rule),
            "{:.2f} to {:.2f}".format(*rule.interval),
            f"{share:.0%}",
        ]
        rows.append([str(number), premise, text.conclusion(model, rule, spell_out=True), *figures])
    return rows


def to_markdown(model: RuleSet, words: bool) -> str:
    def escaped(cell: str) -> str:
        # A < that stands alone is a comparison, and can open no tag.
        return re.sub(r"[\\`*\[\]|~$&@]|(?<![^\W_])_|_(?![^\W_])|<(?!=? )|:(?=//)", lambda found: "\\" + found[0], cell)

    header, *rows = ("| " + " | ".join(map(escaped, row)) + " |" for row in _cells(model, words))
    table = "\n".join([header, "| --: | --- | --- |" + " --: |" * 5, *rows])
    notes = filter(None, [text.how_to_decide(model), text.how_to_read(model), *text.legend(model, words)])
    return "\n\n".join([escaped(text.how_to_apply(model)), table, *map(escaped, notes)]) + "\n"


def to_html(model: RuleSet, max_rules: int) -> str:
    def row(cells: list[str], tag: str) -> str:
        styles = ["", *[' style="text-align:left"'] * 2, *[""] * 5]
        return (
            "<tr>"
            + "".join(f"<{tag}{style}>{html.escape(cell)}</{tag}>" for cell, style in zip(cells, styles, strict=True))
            + "</tr>"
        )

    header, *rows = _cells(model, False)
    hidden = f"<p>... and {len(rows) - max_rules:,} more, not shown.</p>" if len(rows) > max_rules else ""
    body = "".join(row(own, "td") for own in rows[:max_rules])
    before, after = (
        html.escape(text.how_to_apply(model)),
        html.escape(f"{text.how_to_decide(model)} {text.how_to_read(model)}"),
    )
    table = f"<table><thead>{row(header, 'th')}</thead><tbody>{body}</tbody></table>"
    return f"<div><p>{before}</p>{table}{hidden}<p>{after}</p></div>"
