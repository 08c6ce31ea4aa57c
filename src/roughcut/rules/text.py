"""A rule set as text and as a table."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from roughcut._core.text import amount, counted, exact, printable
from roughcut.rules import schema_text
from roughcut.rules.condition import category_text
from roughcut.rules.rule import Rule
from roughcut.rules.words import Words
from roughcut.table import Label, label_text

if TYPE_CHECKING:
    from roughcut.rules.ruleset import RuleSet

_SHOWN_DECIMALS = 6


def outcome(model: RuleSet, label: Label) -> str:
    """A class for reading. A bare number or a yes says little, so it comes with the target's name."""
    text = category_text(label)
    telling = isinstance(label, str) and len(label) > 1 and label.lower() not in {"yes", "no", "true", "false"}
    return text if telling else f"{printable(model.target or 'class')} = {text}"


def premises(model: RuleSet, in_words: bool = False) -> list[list[str]]:
    """The IF part of each rule, in pieces."""
    words = _words(model, in_words)
    texts = {
        condition: condition.text(words.test_text(condition) if words else None, say_missing=not model.missing_kinds)
        for condition in {condition for rule in model for condition in rule.conditions}
    }
    return [rule.premise([texts[condition] for condition in rule.conditions]) for rule in model]


def conclusion(model: RuleSet, rule: Rule, spell_out: bool = False) -> str:
    """The THEN part. `spell_out` adds the probabilities of a rule that answers alone among several classes."""
    if spell_out and rule.probabilities and len(model.classes) > 2:
        return f"{outcome(model, rule.decision)} ({_by_class(model, rule.probabilities)})"
    return ("less likely " if rule.speaks_against else "") + outcome(model, rule.decision)


def rule_frame(model: RuleSet, words: bool) -> pd.DataFrame:
    totals = dict(zip(model.classes, model.class_counts, strict=True))
    columns: dict[str, list[object]] = {
        "rule": list(range(1, len(model) + 1)),
        "conditions": [" ".join(pieces) for pieces in premises(model, words)],
        "decision": [rule.decision for rule in model],
        "conclusion": [conclusion(model, rule) for rule in model],
        "weight": [rule.weight for rule in model],
        "support": [rule.support for rule in model],
        "plausibility": [rule.plausibility for rule in model],
        "plausibility_low": [rule.interval[0] for rule in model],
        "plausibility_high": [rule.interval[1] for rule in model],
        "coverage": [rule.strength / (totals[rule.decision] or 1) for rule in model],
        "certain": [rule.certain for rule in model],
        "n_conditions": [len(rule.conditions) for rule in model],
    }
    if model.kind == "first":
        for index, label in enumerate(model.classes):
            columns[f"probability_{label_text(label)}"] = [
                (rule.probabilities or model.fallback)[index] for rule in model
            ]
    return pd.DataFrame(columns)


def model_text(model: RuleSet, words: bool, max_rules: int | None, width: int) -> str:
    n_shown = len(model) if max_rules is None else min(max(max_rules, 0), len(model))
    lines = textwrap.wrap(how_to_apply(model), width)
    lines += ["", *_rule_lines(model, words, n_shown, width)] if n_shown else []
    if n_shown < len(model):
        lines.append(f"... and {counted(len(model) - n_shown, 'more rule')}, not shown.")
    lines += ["", *textwrap.wrap(how_to_decide(model), width)]
    if reading := how_to_read(model):
        lines += ["", *textwrap.wrap(reading, width, break_on_hyphens=False)]
    if meanings := legend(model, words):
        lines += ["", *meanings]
    return "\n".join(lines)


def how_to_apply(model: RuleSet) -> str:
    size = counted(len(model), "rule")
    if not model:
        size += ": nothing was found that tells the classes apart"
    if model.kind == "first":
        return f"{size}. Apply the first that matches."
    if model.kind == "log-odds":
        base = model.steps[0].base or (0.0,) * len(model.classes)
        if len(model.classes) == 2 and model.positive is not None:
            return (
                f"{size}. Start from {exact(base[model.positive_index or 0])} and add the weight of each rule that "
                f"matches. The probability of {outcome(model, model.positive)} is 1/(1+exp(-total))."
            )
        return (
            f"{size}. Each class starts from its base ({_by_class(model, base)}) and adds the weight of each of its "
            "rules that matches. Its probability is exp(total), divided by the sum of that over all classes."
        )
    sentences = [f"{size}. Each rule that matches votes for its class with its weight; the shares are the scores."]
    ballots = [ballot for ballot in model.steps[0].ballots if ballot]
    if len(ballots) > 1:
        spans = ", ".join(f"{ballot[0] + 1}-{ballot[-1] + 1}" for ballot in ballots)
        sentences.append(f"Count rules {spans} apart, and average the counts that have a vote.")
    if any(step.kind == "partial-vote" for step in model.steps):
        sentences.append("If there is no vote, each rule votes by the share of its conditions that hold.")
    return " ".join(sentences)


def how_to_decide(model: RuleSet) -> str:
    sentences = []
    if model.kind != "log-odds":
        chosen = model.classes[model.decide(np.array([model.fallback]))[0]]
        answer = outcome(model, chosen) if model.abstain_label is None else category_text(model.abstain_label)
        sentences.append(f"If no rule applies: {answer} (probabilities {_by_class(model, model.fallback)}).")
    if model.threshold is not None and model.positive is not None:
        limit = exact(model.threshold)
        sentences.append(f"Predict {outcome(model, model.positive)} where its probability is at least {limit}.")
    else:
        sentences.append("Predict the likeliest class.")
    return " ".join(sentences)


def how_to_read(model: RuleSet) -> str:
    """What the schema does to a cell before any rule sees it."""
    if not model.missing_kinds:
        return " ".join([*schema_text.gap_sentences(model.schema), *schema_text.form_sentences(model.schema)])
    blank = "every" if any(c.missing for rule in model for c in rule.conditions) else "no"
    kinds = f"A ? meets no condition, a * or - meets every one, and an empty cell meets {blank} condition."
    return " ".join([kinds, *schema_text.form_sentences(model.schema)])


def _words(model: RuleSet, wanted: bool) -> Words | None:
    return Words(condition for rule in model for condition in rule.conditions) if wanted else None


def _by_class(model: RuleSet, values: Sequence[float]) -> str:
    pairs = zip(model.classes, _aligned(values), strict=True)
    return ", ".join(f"{category_text(label)}: {value}" for label, value in pairs)


def _aligned(values: Sequence[float], sign: str = "") -> list[str]:
    """Numbers with the same count of decimals: all that they have, up to a limit."""
    if any(0 < abs(value) < 1e-4 and value != round(value, _SHOWN_DECIMALS) for value in values):
        return [f"{value:{sign}.6g}" for value in values]
    decimals = max((-int(Decimal(exact(value)).as_tuple().exponent) for value in values), default=0)
    return [f"{value:{sign}.{min(max(decimals, 0), _SHOWN_DECIMALS)}f}" for value in values]


def weight_column(model: RuleSet, rules: Sequence[Rule]) -> tuple[str, list[str]]:
    """A heading, and each rule's weight or, in a two-class table, its probability of the positive class."""
    if model.kind == "first" and len(model.classes) == 2 and model.positive is not None:
        chances = [(rule.probabilities or model.fallback)[model.positive_index or 0] for rule in rules]
        return f"p({category_text(model.positive)})", _aligned(chances)
    heading = {"first": "p", "log-odds": "weight"}.get(model.kind, "vote")
    return heading, _aligned([rule.weight for rule in rules], "+" if model.kind == "log-odds" else "")


def legend(model: RuleSet, words: bool) -> list[str]:
    names = _words(model, words)
    return names.legend() if names else []


def _rule_lines(model: RuleSet, words: bool, n_shown: int, width: int) -> list[str]:
    rules = model.rules[:n_shown]
    heading, weights = weight_column(model, rules)
    columns = [
        ["#", *(str(number + 1) for number in range(n_shown))],
        [heading, *weights],
        ["support", *(amount(rule.support) for rule in rules)],
        ["plausibility", *map(plausibility, rules)],
    ]
    padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
    header, *margins = ("  ".join(cells) + "  " for cells in zip(*padded, strict=True))
    lines = [header + "rule"]
    for rule, margin, pieces in zip(rules, margins, premises(model, words), strict=False):
        pieces = [f"IF {pieces[0]}", *pieces[1:], f"THEN {conclusion(model, rule, spell_out=True)}"]
        pieces = [
            part
            for piece in pieces
            for part in (re.split(r"(?<=,) ", piece) if len(margin + piece) > width else [piece])
        ]
        lines.append(margin + pieces[0])
        for piece in pieces[1:]:
            if len(lines[-1]) + 1 + len(piece) > width:
                lines.append(" " * (len(margin) + 1))
            lines[-1] += " " + piece
    return lines


def plausibility(rule: Rule) -> str:
    """Never rounded up to 1, which only a certain rule has."""
    return "certain 1.00" if rule.certain else f"{min(rule.plausibility, 0.99):.2f}"
