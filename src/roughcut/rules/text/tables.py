"""The table of rules as a frame, as Markdown and as HTML, with users' text escaped."""

import re

import pandas as pd

from roughcut._core.html import html_block, html_paragraph, html_table
from roughcut._core.statistics import wilson_interval
from roughcut._core.text import amount
from roughcut.rules.model.model import Model
from roughcut.rules.model.rule import Rule
from roughcut.rules.text import listing
from roughcut.rules.text.wording import wording_of

_RULES_IN_A_NOTEBOOK = 50


def rule_frame(model: Model, words: bool) -> pd.DataFrame:
    rules, wording, shares = model.rules, wording_of(model), listing.rates(model, model.rules)
    columns = {
        "rule": list(range(1, len(rules) + 1)),
        "conditions": [" ".join(pieces) for pieces in listing.premises(model, words)],
        "decision": [rule.decision for rule in rules],
        "conclusion": [wording.conclusion(rule) for rule in rules],
        "weight": [rule.weight for rule in rules],
        "support": [rule.support for rule in rules],
        "plausibility": [rule.plausibility for rule in rules],
        "plausibility_low": [rule.interval[0] for rule in rules],
        "plausibility_high": [rule.interval[1] for rule in rules],
        "rate": shares.own,
        "overall_rate": shares.overall,
        "coverage": [_share_of_class(model, rule) for rule in rules],
        "certain": [rule.certain for rule in rules],
        "n_conditions": [len(rule.conditions) for rule in rules],
    }
    return pd.DataFrame(columns | wording.more_columns())


def to_markdown(model: Model, words: bool) -> str:
    def escaped(cell: str) -> str:
        # A < that stands alone is a comparison, and can open no tag.
        return re.sub(r"[\\`*\[\]|~$&@]|(?<![^\W_])_|_(?![^\W_])|<(?!=? )|:(?=//)", lambda found: "\\" + found[0], cell)

    header, *rows = ("| " + " | ".join(map(escaped, row)) + " |" for row in _cells(model, words))
    table = "\n".join([header, "| --: | --- | --- |" + " --: |" * 5, *rows])
    notes = filter(None, [listing.how_to_decide(model), listing.how_to_read(model), *listing.legend(model, words)])
    return "\n\n".join([escaped(listing.how_to_apply(model)), table, *map(escaped, notes)]) + "\n"


def to_html(model: Model, words: bool = False) -> str:
    n_hidden = len(model.rules) - _RULES_IN_A_NOTEBOOK
    return html_block(
        html_paragraph(listing.how_to_apply(model)),
        html_table(_cells(model, words)[: 1 + _RULES_IN_A_NOTEBOOK], left=(1, 2)),
        html_paragraph(f"... and {n_hidden:,} more, not shown." if n_hidden > 0 else ""),
        html_paragraph(f"{listing.how_to_decide(model)} {listing.how_to_read(model)}"),
        *map(html_paragraph, listing.legend(model, words)),
    )


def _share_of_class(model: Model, rule: Rule) -> float:
    return rule.strength / (model.class_counts[rule.summary.about] or 1)


def _cells(model: Model, words: bool) -> list[list[str]]:
    wording = wording_of(model)
    shares, premises = listing.rates(model, model.rules), listing.premises(model, words)
    weights = wording.weights(model.rules)
    rows = [["#", "IF", "THEN", wording.heading, "support", shares.heading, "95% interval", "overall"]]
    for at, rule in enumerate(model.rules):
        premise = " ".join(premises[at]) if rule.conditions or model.combiner.fallback is None else "otherwise"
        remark = wording.certainty(rule)
        conclusion = wording.full_conclusion(rule) + (f" ({remark})" if remark else "")
        interval = " to ".join(map(listing.share_text, wilson_interval(shares.own[at], rule.support)))
        figures = [amount(rule.support), listing.share_text(shares.own[at]), interval]
        rows.append([str(at + 1), premise, conclusion, weights[at], *figures, listing.share_text(shares.overall[at])])
    return rows
