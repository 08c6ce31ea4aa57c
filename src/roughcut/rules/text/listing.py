"""A model as plain text, enough to apply it by hand."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from roughcut._core.text import aligned, amount, counted, exact
from roughcut.rules.grammar import name_text, premise_pieces, value_text
from roughcut.rules.model.condition import Condition, as_test
from roughcut.rules.model.figures import by_class
from roughcut.rules.model.limits import Limits
from roughcut.rules.model.measured_answers import curve_of
from roughcut.rules.model.model import Model, empty_cells_match
from roughcut.rules.model.points import adverse_class, is_card, scale_of
from roughcut.rules.model.rule import Rule
from roughcut.rules.text.card import card_lines
from roughcut.rules.text.reading import form_sentences, gap_sentences
from roughcut.rules.text.row_figures import figures_of_rows
from roughcut.rules.text.wording import wording_of
from roughcut.rules.text.words import Words
from roughcut.table.measured import Survival
from roughcut.table.target import Classes

AS_RULES = "The same card as rules, with their evidence:"
NOT_COUNTED = "-"
# Of the further lines of a rule.
_INDENT = 2
_RECURRENCE = "Recurs: in how many folds of the cross-validation nearly the same rule was learned again."
_WHERE_RULES_ARE = "roughcut show (in Python, to_text()) also lists these lines as rules, with their evidence."


def model_text(
    model: Model, words: bool, max_rules: int | None, width: int, recurrence: Sequence[str] | None = None
) -> str:
    """`recurrence` says how often each rule came back in the folds."""
    n_shown = _n_shown(model, max_rules)
    card = card_lines(model, width) if n_shown == len(model.rules) else []
    rules = _rule_lines(model, words, n_shown, width, recurrence)
    if card and _is_card_alone(model, max_rules):
        rules, recurrence = _wrap(_WHERE_RULES_ARE, width), None
    elif card:
        rules = [AS_RULES, *rules]
    return _paragraphs(
        _wrap(before_the_card(model) if card else how_to_apply(model), width),
        card,
        rules,
        _wrap(how_to_decide(model), width),
        _wrap(how_to_read(model), width),
        legend(model, words),
        _wrap(_RECURRENCE, width) if recurrence else [],
    )


def short_model_text(
    model: Model, words: bool, max_rules: int | None, width: int, recurrence: Sequence[str] | None = None
) -> str:
    """Without what repeats a card, and without a survival curve. It is still enough to find a row's class or risk."""
    n_shown = _n_shown(model, max_rules)
    # A card has no words for intervals.
    card = card_lines(model, width) if n_shown == len(model.rules) and not words else []
    if card:
        opening = _wrap(before_the_card(model), width)
        return _paragraphs([*opening, *card], _wrap(how_to_read(model), width))
    closing = [
        _RECURRENCE if recurrence else "",
        how_to_decide(model) if isinstance(model.target, Classes) else "",
        how_to_read(model),
    ]
    return _paragraphs(
        _wrap(how_to_apply(model), width),
        _rule_lines(model, words, n_shown, width, recurrence),
        [line for sentence in closing for line in _wrap(sentence, width)],
        legend(model, words),
    )


def _wrap(text: str, width: int) -> list[str]:
    """A name stays on one line with its value."""
    lines = textwrap.wrap(text.replace(" = ", "\0=\0"), width, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


def _paragraphs(*paragraphs: list[str]) -> str:
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _n_shown(model: Model, max_rules: int | None) -> int:
    return len(model.rules) if max_rules is None else min(max(max_rules, 0), len(model.rules))


def _is_card_alone(model: Model, max_rules: int | None) -> bool:
    """A listing that is to be short leaves out the rules of a credit scale, as its long card already has them all."""
    return scale_of(model) is not None and not is_card(model) and 0 < len(model.rules) <= (max_rules or 0)


def before_the_card(model: Model) -> str:
    """As `how_to_apply`, less all that a card itself says."""
    link = scale_of(model)
    if link is None or not model.rules:
        return how_to_apply(model)
    size, adverse = counted(len(model.rules), "rule"), adverse_class(model)
    if link.outcome == adverse:
        return f"{size}. {link.scale_sentence(model.target)}"
    return (
        f"{size}. More points mean less risk. The odds against {wording_of(model).outcome(adverse)} are "
        f"{exact(link.odds)} to 1 at a total of {exact(link.anchor)}, and double each time it rises by "
        f"{exact(link.double)}."
    )


def awaits_counts(model: Model, rule: Rule) -> bool:
    """Whether the rule was written by hand, and has not been refitted."""
    return not rule.support and model.score_profile is None


def how_to_apply(model: Model) -> str:
    wording = wording_of(model)
    size = counted(len(model.rules), "rule") + ("" if model.rules else ", so every row gets the same prediction")
    slopes = [wording.of_slopes] if any(rule.slope for rule in model.rules) else []
    return " ".join([f"{size}.", model.combiner.sentence(model.target), *slopes])


def how_to_decide(model: Model) -> str:
    if not isinstance(model.target, Classes):
        return _how_to_survive(model) if isinstance(model.target, Survival) else ""
    if isinstance(model.combiner, Limits) and model.decision.abstain_label is None and model.decision.threshold != 0:
        return f"If no rule applies: {fallback_text(model)}."
    decision, fallback, sentences = model.decision, model.combiner.fallback, []
    if fallback is not None and not model.combiner.answers_all:
        answer = fallback_text(model) if decision.abstain_label is None else value_text(decision.abstain_label)
        sentences.append(f"If no rule applies: {answer} (probabilities {by_class(model.target, fallback)}).")
    if decision.threshold is None or decision.positive is None:
        return " ".join([*sentences, "Predict the likeliest class."])
    positive = wording_of(model).outcome(decision.positive)
    return " ".join([*sentences, f"Predict {positive} where its probability is at least {exact(decision.threshold)}."])


def _how_to_survive(model: Model) -> str:
    curve, unit = curve_of(model), name_text(model.target.name or "time")
    points = [f"{exact(chance)} at {exact(time)}" for time, chance in zip(curve.times, curve.surviving, strict=True)]
    return (
        f"At a risk of 1, the chance of still being without the event is, by {unit}: {', '.join(points)}. "
        "For any other case, raise that chance to the power of its risk."
    )


def fallback_text(model: Model) -> str:
    """The class of a row that no rule answers."""
    probabilities = np.array([model.combiner.fallback or model.decision.base_rates])
    return wording_of(model).outcome(model.decision.choose(probabilities)[0])


def how_to_read(model: Model) -> str:
    """What the schema does to a cell before any rule sees it."""
    if model.schema.missing_kinds:
        blank = "every" if empty_cells_match(model) else "no"
        gaps = [f"A ? meets no condition, a * or - meets every one, and an empty cell meets {blank} condition."]
    elif _all_gaps_pass(model):
        gaps = ["A missing value meets every condition."]
    else:
        gaps = gap_sentences(model.schema)
    return " ".join([*gaps, *form_sentences(model.schema)])


def _all_gaps_pass(model: Model) -> bool:
    conditions = _conditions(model) if isinstance(model.combiner, Limits) else []
    return bool(conditions) and all(condition.missing for condition in conditions)


def legend(model: Model, words: bool) -> list[str]:
    return Words(_worded(model)).legend() if words else []


def premises(model: Model, words: bool = False) -> list[list[str]]:
    """The IF part of each rule, in pieces."""
    tests = {condition: as_test(condition) for condition in _conditions(model)}
    if words:
        scales = Words(_worded(model))
        tests |= {condition: scales.test(condition) for condition in _worded(model)}
    if model.schema.missing_kinds or _all_gaps_pass(model):  # One sentence says what each kind of missing value meets.
        tests = {condition: replace(test, or_missing=False) for condition, test in tests.items()}
    texts = {condition: str(test) for condition, test in tests.items()}
    return [premise_pieces([texts[own] for own in rule.conditions], rule.premise.needed) for rule in model.rules]


def _conditions(model: Model) -> list[Condition]:
    return list(dict.fromkeys(condition for rule in model.rules for condition in rule.conditions))


def _worded(model: Model) -> list[Condition]:
    """A slope counts in numbers, so its column gets no words."""
    sloped = {rule.slope.name for rule in model.rules if rule.slope}
    return [condition for condition in _conditions(model) if condition.name not in sloped]


def _rule_lines(model: Model, words: bool, n_shown: int, width: int, recurrence: Sequence[str] | None) -> list[str]:
    lines = _table_lines(model, words, n_shown, width, recurrence) if n_shown else []
    n_hidden = len(model.rules) - n_shown
    return [*lines, f"... and {counted(n_hidden, 'more rule')}, not shown."] if n_hidden else lines


def _table_lines(model: Model, words: bool, n_shown: int, width: int, recurrence: Sequence[str] | None) -> list[str]:
    rules, wording = model.rules[:n_shown], wording_of(model)
    # Each column with its heading, and with its figure for all training rows.
    columns = [
        ["#", *map(str, range(1, n_shown + 1)), ""],
        [wording.heading, *wording.weights(rules), ""],
        ["support", *(amount(rule.support) for rule in rules), amount(model.support)],
        *([own.heading, *own.texts, own.overall] for own in figures_of_rows(model, rules)),
    ]
    for line, rule in enumerate(rules, 1):
        for column in columns[2:] if awaits_counts(model, rule) else ():
            column[line] = NOT_COUNTED
    if recurrence is not None:
        columns.append(["recurs", *recurrence[:n_shown], *[NOT_COUNTED] * (n_shown - len(recurrence)), ""])
    header, *margins, all_rows = aligned([[*row, "|"] for row in zip(*columns, strict=True)], left=())
    lines = [f"{header[:-1]}rule"]
    for rule, margin, premise in zip(rules, margins, premises(model, words), strict=False):
        pieces = wording.sentence(rule, premise, wording.full_conclusion(rule))
        remark = wording.certainty(rule)
        lines += _wrapped(margin[:-1], [*pieces, f"({remark})"] if remark else pieces, width)
    return [*lines, f"{all_rows[:-1]}all training rows"]


def _wrapped(margin: str, pieces: list[str], width: int) -> list[str]:
    """Lines break between conditions, and inside a piece only at its commas, if it is too long for a line."""
    room = width - len(margin) - _INDENT
    parts = [part for own in pieces for part in (re.split(r"(?<=,) ", own) if len(own) > room else [own])]
    lines = [margin + parts[0]]
    for part in parts[1:]:
        if len(lines[-1]) + 1 + len(part) > width:
            lines.append(" " * (len(margin) + _INDENT - 1))
        lines[-1] += " " + part
    return lines
