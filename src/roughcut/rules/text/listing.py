"""A model as plain text, enough to apply it by hand."""

import re
import textwrap
from dataclasses import replace

import numpy as np

from roughcut._core.text import aligned, amount, counted, exact
from roughcut.rules.grammar import premise_pieces, value_text
from roughcut.rules.model.condition import Condition, as_test
from roughcut.rules.model.figures import by_class
from roughcut.rules.model.model import Model, empty_cells_match
from roughcut.rules.model.rule import Rule
from roughcut.rules.text.reading import form_sentences, gap_sentences
from roughcut.rules.text.wording import wording_of
from roughcut.rules.text.words import Words


def model_text(model: Model, words: bool, max_rules: int | None, width: int) -> str:
    n_rules = len(model.rules)
    n_shown = n_rules if max_rules is None else min(max(max_rules, 0), n_rules)
    rules = _rule_lines(model, words, n_shown, width) if n_shown else []
    if n_shown < n_rules:
        rules.append(f"... and {counted(n_rules - n_shown, 'more rule')}, not shown.")
    paragraphs = [
        textwrap.wrap(how_to_apply(model), width),
        rules,
        textwrap.wrap(how_to_decide(model), width),
        textwrap.wrap(how_to_read(model), width, break_on_hyphens=False),
        legend(model, words),
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def how_to_apply(model: Model) -> str:
    size = counted(len(model.rules), "rule") + (
        "" if model.rules else ": nothing was found that tells the classes apart"
    )
    return f"{size}. {model.combiner.sentence(model.target)}"


def how_to_decide(model: Model) -> str:
    decision, fallback, sentences = model.decision, model.combiner.fallback, []
    if fallback is not None:
        answer = fallback_text(model) if decision.abstain_label is None else value_text(decision.abstain_label)
        sentences.append(f"If no rule applies: {answer} (probabilities {by_class(model.target, fallback)}).")
    if decision.threshold is None or decision.positive is None:
        return " ".join([*sentences, "Predict the likeliest class."])
    positive = wording_of(model).outcome(decision.positive)
    return " ".join([*sentences, f"Predict {positive} where its probability is at least {exact(decision.threshold)}."])


def fallback_text(model: Model) -> str:
    """The class of a row that no rule answers."""
    probabilities = np.array([model.combiner.fallback or model.decision.base_rates])
    return wording_of(model).outcome(model.decision.choose(probabilities)[0])


def how_to_read(model: Model) -> str:
    """What the schema does to a cell before any rule sees it."""
    if model.schema.missing_kinds:
        blank = "every" if empty_cells_match(model) else "no"
        gaps = [f"A ? meets no condition, a * or - meets every one, and an empty cell meets {blank} condition."]
    else:
        gaps = gap_sentences(model.schema)
    return " ".join([*gaps, *form_sentences(model.schema)])


def legend(model: Model, words: bool) -> list[str]:
    return Words(_conditions(model)).legend() if words else []


def premises(model: Model, words: bool = False) -> list[list[str]]:
    """The IF part of each rule, in pieces."""
    test_of = Words(_conditions(model)).test if words else as_test
    tests = {condition: test_of(condition) for condition in _conditions(model)}
    if model.schema.missing_kinds:  # One sentence says what each kind of missing value meets.
        tests = {condition: replace(test, or_missing=False) for condition, test in tests.items()}
    texts = {condition: str(test) for condition, test in tests.items()}
    return [premise_pieces([texts[own] for own in rule.conditions], rule.premise.needed) for rule in model.rules]


def plausibility(rule: Rule) -> str:
    """Never rounded up to 1, which only a certain rule has."""
    return "certain 1.00" if rule.certain else f"{min(rule.plausibility, 0.99):.2f}"


def _conditions(model: Model) -> list[Condition]:
    return list(dict.fromkeys(condition for rule in model.rules for condition in rule.conditions))


def _rule_lines(model: Model, words: bool, n_shown: int, width: int) -> list[str]:
    rules, wording = model.rules[:n_shown], wording_of(model)
    figures = [
        [str(number), weight, amount(rule.support), plausibility(rule)]
        for number, (rule, weight) in enumerate(zip(rules, wording.weights(rules), strict=True), 1)
    ]
    header, *margins = aligned([["#", wording.heading, "support", "plausibility"], *figures], left=())
    lines = [f"{header}  rule"]
    for rule, margin, pieces in zip(rules, margins, premises(model, words), strict=False):
        pieces = [f"IF {pieces[0]}", *pieces[1:], f"THEN {wording.full_conclusion(rule)}"]
        lines += _wrapped(f"{margin}  ", pieces, width)
    return lines


def _wrapped(margin: str, pieces: list[str], width: int) -> list[str]:
    """Lines break between conditions, and inside one only at the commas of a long set."""
    parts = [part for own in pieces for part in (re.split(r"(?<=,) ", own) if len(margin + own) > width else [own])]
    lines = [margin + parts[0]]
    for part in parts[1:]:
        if len(lines[-1]) + 1 + len(part) > width:
            lines.append(" " * (len(margin) + 1))
        lines[-1] += " " + part
    return lines
