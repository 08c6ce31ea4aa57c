"""The table of rules as a frame, as Markdown and as HTML, with users' text escaped."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from roughcut._core.html import html_block, html_paragraph, html_table
from roughcut._core.statistics import wilson_interval
from roughcut._core.text import amount
from roughcut.rules.model.model import Model
from roughcut.rules.model.rule import Rule
from roughcut.rules.text import listing
from roughcut.rules.text.card import card_of
from roughcut.rules.text.row_figures import figures_of_rows, rates, share_text
from roughcut.rules.text.wording import wording_of
from roughcut.table.measured import Counts, Measured, Outcomes, Survival
from roughcut.table.target import weight_of

_RULES_IN_A_NOTEBOOK = 50


def rule_frame(model: Model, words: bool) -> pd.DataFrame:
    rules, wording = model.rules, wording_of(model)
    columns: dict[str, list[Any]] = {
        "rule": list(range(1, len(rules) + 1)),
        "conditions": [" ".join(pieces) for pieces in listing.premises(model, words)],
        **({} if isinstance(model.target, Measured) else {"decision": [rule.decision for rule in rules]}),
        "conclusion": [wording.conclusion(rule) for rule in rules],
        "weight": [rule.weight for rule in rules],
        "support": [rule.support for rule in rules],
        **(
            outcome_columns([rule.outcomes for rule in rules], model.target)
            if isinstance(model.target, Measured)
            else _class_columns(model)
        ),
        "n_conditions": [len(rule.conditions) for rule in rules],
    }
    return pd.DataFrame(columns | wording.more_columns())


def outcome_columns(summaries: Sequence[Outcomes], target: Measured) -> dict[str, list[float]]:
    totals, exposures, means = ([getattr(own, name) for own in summaries] for name in ("total", "exposure", "mean"))
    if isinstance(target, Survival):
        return {"events": totals, "time": exposures, "rate": means}
    return {"count": totals, "exposure": exposures, "rate": means} if isinstance(target, Counts) else {"mean": means}


def _class_columns(model: Model) -> dict[str, list[Any]]:
    rules, shares = model.rules, rates(model, model.rules)
    return {
        "plausibility": [rule.plausibility for rule in rules],
        "plausibility_low": [rule.interval[0] for rule in rules],
        "plausibility_high": [rule.interval[1] for rule in rules],
        "rate": shares.own,
        "overall_rate": shares.overall,
        "coverage": [_share_of_class(model, rule) for rule in rules],
        "certain": [rule.certain for rule in rules],
    }


def to_markdown(model: Model, words: bool) -> str:
    def escaped(cell: str) -> str:
        # A < that stands alone is a comparison, and can open no tag.
        return re.sub(r"[\\`*\[\]|~$&@]|(?<![^\W_])_|_(?![^\W_])|<(?!=? )|:(?=//)", lambda found: "\\" + found[0], cell)

    def table(cells: list[list[str]], left: tuple[int, ...]) -> str:
        header, *rows = ("| " + " | ".join(map(escaped, row)) + " |" for row in cells)
        alignments = " | ".join("---" if at in left else "--:" for at in range(len(cells[0])))
        return "\n".join([header, f"| {alignments} |", *rows])

    parts = [
        escaped(listing.before_the_card(model)),
        *_card_parts(model, escaped, table),
        table(_cells(model, words), (1, 2)),
    ]
    notes = filter(None, [listing.how_to_decide(model), listing.how_to_read(model), *listing.legend(model, words)])
    return "\n\n".join([*parts, *map(escaped, notes)]) + "\n"


def to_html(model: Model, words: bool = False) -> str:
    n_hidden = len(model.rules) - _RULES_IN_A_NOTEBOOK
    return html_block(
        html_paragraph(listing.before_the_card(model) if n_hidden <= 0 else listing.how_to_apply(model)),
        *(_card_parts(model, html_paragraph, html_table) if n_hidden <= 0 else ()),
        html_table(_cells(model, words)[: 1 + _RULES_IN_A_NOTEBOOK], left=(1, 2)),
        html_paragraph(f"... and {n_hidden:,} more, not shown." if n_hidden > 0 else ""),
        html_paragraph(f"{listing.how_to_decide(model)} {listing.how_to_read(model)}"),
        *map(html_paragraph, listing.legend(model, words)),
    )


def _card_parts(
    model: Model, paragraph: Callable[[str], str], table: Callable[[list[list[str]], tuple[int, ...]], str]
) -> list[str]:
    """`table` takes the cells, and the columns to align to the left."""
    card = card_of(model)
    if card is None:
        return []
    closing = paragraph(f"{card.cut_off} {listing.AS_RULES}".lstrip())
    return [paragraph(card.instruction), table(card.rows, (0, 1)), table(card.risk_rows, ()), closing]


def _share_of_class(model: Model, rule: Rule) -> float:
    return rule.strength / (weight_of(rule.class_counts.concluded, model.tally) or 1)


def _cells(model: Model, words: bool) -> list[list[str]]:
    wording = wording_of(model)
    premises, weights, figures = listing.premises(model, words), wording.weights(model.rules), _figures(model)
    rows = [["#", "IF", "THEN", wording.heading, "support", *figures]]
    for at, rule in enumerate(model.rules):
        premise = " ".join(premises[at]) if rule.conditions or model.combiner.fallback is None else "otherwise"
        remark = wording.certainty(rule)
        conclusion = wording.full_conclusion(rule) + (f" ({remark})" if remark else "")
        own = [amount(rule.support), *(texts[at] for texts in figures.values())]
        own = [listing.NOT_COUNTED] * len(own) if listing.awaits_counts(model, rule) else own
        rows.append([str(at + 1), premise, conclusion, weights[at], *own])
    return rows


def _figures(model: Model) -> dict[str, list[str]]:
    """Each rule's, by heading."""
    if isinstance(model.target, Measured):
        columns = figures_of_rows(model, model.rules)
        return {own.heading: own.texts for own in columns} | {"in all rows": [columns[-1].overall] * len(model.rules)}
    shares = rates(model, model.rules)
    ends = map(wilson_interval, shares.own, [rule.support for rule in model.rules])
    return {
        # A class could be called as one of the other headings is.
        shares.heading + " " * (shares.heading in ("95% interval", "overall")): list(map(share_text, shares.own)),
        "95% interval": [" to ".join(map(share_text, own)) for own in ends],
        "overall": list(map(share_text, shares.overall)),
    }
