"""The rule files of LERS (Grzymala-Busse).

Each rule is three numbers (specificity, strength, matching rows) and a line such as
`(Wind, 4..6) & (Sky, clear) -> (Trip, yes)`. Comments of ours keep what the format leaves out.
"""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from roughcut._core.errors import RoughcutError
from roughcut._core.text import exact
from roughcut.rules.exports.stored_schema import unlearned_schema
from roughcut.rules.model.combiners import Vote
from roughcut.rules.model.condition import Condition, in_whole_numbers
from roughcut.rules.model.decision import Decision
from roughcut.rules.model.model import Model, empty_cells_match
from roughcut.rules.model.rule import Premise, Rule, rule_for_one_class
from roughcut.table import Attribute, Label, label_text
from roughcut.table.schema import ColumnSchema, Schema
from roughcut.table.target import Classes

_NUMBER = r"[+-]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?"
_INTERVAL = re.compile(rf"({_NUMBER})\.\.({_NUMBER})")
_PAIR = r"\(\s*([^\s]+?)\s*,\s*([^\s]+?)\s*\)"
_RULE = re.compile(
    rf"\s*({_NUMBER})\s*,\s*({_NUMBER})\s*,\s*({_NUMBER})\s*(\([^\n>]*(?:(?:\n|(?<!\s-)>)[^\n>]*)*?\))\s*->\s*{_PAIR}(?=\s|$)"
)


def is_rule_file(text: str) -> bool:
    return bool(re.match(r"(\s*![^\n]*\n)*\s*(\d+\s*,\s*[\d.]+\s*,\s*[\d.]+\s*\(|! concept )", text))


def to_lers(model: Model) -> str:
    if not model.schema.missing_kinds or model.method.startswith("local-reducts"):
        raise RoughcutError("A LERS rule file holds the votes of MLEM2 only. Show this model as text, CSV or Markdown.")
    lines = []
    for own in model.schema:
        if own.kind in ("date", "ordered"):
            raise RoughcutError(f"A LERS rule file cannot hold the {own.kind} column {own.name!r}. Use another format.")
        if own.kind != "ignored":
            lines.append(
                f"! numeric {_token(own.name)} {_range(*own.span)}" if own.span else f"! symbolic {_token(own.name)}"
            )
    lines += [f"! whole {_token(own.name)}" for own in model.schema if own.rounded_cuts]
    concepts = zip(model.target.classes.labels, model.tally, strict=True)
    lines += [f"! concept {_token(label)} {exact(count)}" for label, count in concepts]
    if empty_cells_match(model):
        lines.append("! empty cells match")
    for number, rule in enumerate(model.rules, 1):
        _check_rule(number, rule, model.schema)
        pairs = (f"({_token(own.name)}, {_value(own, model.schema[own.name])})" for own in rule.conditions)
        lines.append(f"{len(rule.conditions)}, {exact(rule.strength)}, {exact(rule.support)}")
        lines.append(f"{' & '.join(pairs)} -> ({_token(model.target.name or 'class')}, {_token(rule.decision)})")
    return "\n".join(lines) + "\n"


def _check_rule(number: int, rule: Rule, schema: Schema) -> None:
    """An edited rule can say more than MLEM2's own do, and the file would hold another rule in its place."""
    is_plain = 0 < len(rule.conditions) == rule.premise.needed
    if not (is_plain and all(_is_a_pair(own, schema[own.name]) for own in rule.conditions)):
        raise RoughcutError(
            f"A LERS rule file cannot hold rule {number} (IF {rule.premise}). Each condition must be one category, or "
            "a range such as 1.5 <= x < 4.5, and all must hold. Use another format."
        )
    if rule.weight and not rule.strength:
        raise RoughcutError(
            f"In a LERS rule file, a vote follows from the rule's training rows, and rule {number} has none of its "
            "class. Refit the model, or use another format."
        )


def _is_a_pair(condition: Condition, own: ColumnSchema) -> bool:
    """Whether `_value` gives the very values that meet the condition."""
    low, high = condition.low, condition.high
    if condition.values is not None:
        return len(condition.values) == 1 and not condition.negated
    if low is not None and not condition.low_closed:
        return False
    if own.span is None:
        return low is not None and high is not None and condition.high_closed
    return high is None or not condition.high_closed or high + 0.5 in own.rounded_cuts


def _token(label: Label) -> str:
    text = label_text(label)
    if not text.isprintable() or not text or re.search(r"[\s!]", text):
        raise RoughcutError(f"A LERS file cannot hold {text!r}: it allows no space or ! in a name or value. Rename it.")
    return text


def _range(low: float, high: float) -> str:
    return f"{exact(low)}..{exact(high)}"


def with_rounded_cuts(schema: Schema, rules: Sequence[Rule], whole: Collection[str]) -> Schema:
    """Remember MLEM2's cutpoints between whole numbers, which the rules print as `>= 2` but LERS as 1.5."""
    cuts: dict[str, set[float]] = {own.name: set() for own in schema if own.span and own.name in whole}
    for condition in {own for rule in rules for own in rule.conditions if own.name in cuts}:
        cuts[condition.name].update(end for end in (condition.low, condition.high) if end is not None and end % 1)
    columns = (replace(own, rounded_cuts=tuple(sorted(cuts[own.name]))) if own.name in cuts else own for own in schema)
    return replace(schema, columns=tuple(columns))


def _value(condition: Condition, own: ColumnSchema) -> str:
    if condition.values:
        return _token(condition.values[0])
    low, high = own.span or (0, 0)
    if condition.low is not None:
        low = condition.low - 0.5 * (condition.low - 0.5 in own.rounded_cuts)
    if condition.high is not None:
        high = condition.high + 0.5 * (condition.high_closed and condition.high + 0.5 in own.rounded_cuts)
    return _range(low, high)


@dataclass(frozen=True)
class _WrittenRule:
    """A rule as the file has it. `pairs` are its attributes and their values."""

    specificity: float
    strength: float
    support: float
    pairs: list[tuple[str, str]]
    decision_name: str
    concept: str


def from_lers(text: str, source: str = "The rule file") -> Model:
    """Without our comments, every `x..y` is a closed interval, and a class is as large as its rules are strong."""
    written = _read_rules(re.sub(r"![^\n]*", "", text), source)
    declared = re.findall(r"(?m)^\s*! (numeric|symbolic) (\S+) ?(\S*)\s*$", text)
    spans = {name: (float(ends[1]), float(ends[2])) for _, name, own in declared if (ends := _INTERVAL.fullmatch(own))}
    attributes = _attributes(written, {name: kind for kind, name, _ in declared})
    sizes = _concept_sizes(text, written)
    counts = np.array(list(sizes.values()))
    if not counts.sum() > 0:
        raise RoughcutError(f"{source} holds no rule with any strength.")
    target = Classes(tuple(sizes), written[0].decision_name if written else None)
    whole = set(re.findall(r"(?m)^\s*! whole (\S+)\s*$", text))
    missing, rules = "! empty cells match" in text, []
    for own in written:
        conditions = tuple(_condition(attributes[name], value, spans.get(name), missing) for name, value in own.pairs)
        rules.append(_rule(own, Premise(conditions), target))
    schema = unlearned_schema(attributes.values(), rules, missing_kinds=True, spans=spans)
    schema = with_rounded_cuts(schema, rules, whole)
    for at, rule in enumerate(rules):
        conditions = tuple(in_whole_numbers(test) if test.name in whole else test for test in rule.conditions)
        rules[at] = replace(rule, premise=Premise(conditions))
    base_rates = tuple((counts / counts.sum()).tolist())
    larger_first = tuple(np.argsort(-counts, kind="stable").tolist())
    return Model(
        combiner=Vote((tuple(rules),), base_rates, partial_matching=True),
        schema=schema,
        target=target,
        tally=tuple(counts.tolist()),
        decision=Decision(base_rates=base_rates, preference=larger_first, positive=target.opposite(0)),
        method="mlem2",
    )


def _attributes(written: list[_WrittenRule], declared: dict[str, str]) -> dict[str, Attribute]:
    """An attribute is numeric unless it is declared symbolic, or some value of it is no interval."""
    kinds = dict(declared)
    for rule in written:
        for name, value in rule.pairs:
            kinds[name] = kinds.get(name, "numeric") if _INTERVAL.fullmatch(value) else "symbolic"
    return {name: Attribute(name, "category" if kind == "symbolic" else "number") for name, kind in kinds.items()}


def _concept_sizes(text: str, written: list[_WrittenRule]) -> dict[str, float]:
    sizes: dict[str, float] = {}
    for rule in written:
        sizes[rule.concept] = sizes.get(rule.concept, 0) + rule.strength
    sizes |= {label: float(count) for label, count in re.findall(rf"(?m)^\s*! concept (\S+) ({_NUMBER})\s*$", text)}
    return dict(sorted(sizes.items()))


def _rule(written: _WrittenRule, premise: Premise, target: Classes) -> Rule:
    about = target.position(written.concept)
    # The file does not say which classes the wrong rows have.
    counts = [(written.support - written.strength) / max(1, len(target.labels) - 1)] * len(target.labels)
    counts[about] = written.strength
    return rule_for_one_class(premise, written.strength * written.specificity, target.summary(counts, about))


def _read_rules(text: str, source: str) -> list[_WrittenRule]:
    found, at, end = [], 0, len(text.rstrip())
    while at < end:
        rule = _RULE.match(text, at)
        pairs = [re.fullmatch(_PAIR, part) for part in re.split(r"(?<=\))\s*&\s*(?=\()", rule[4])] if rule else [None]
        numbers = [float(rule[group]) for group in (1, 2, 3)] if rule else [math.nan] * 3
        if not rule or None in pairs or not (0 <= numbers[0] < 1e9 and 0 <= numbers[1] <= numbers[2] < 1e99):
            line = text.count("\n", 0, len(text) - len(text[at:].lstrip())) + 1
            raise RoughcutError(
                f"{source}, line {line}: expected three numbers and a rule such as (a, 1..2) -> (d, yes)."
            )
        conditions = [(pair[1], pair[2]) for pair in pairs if pair]
        found.append(_WrittenRule(numbers[0], numbers[1], numbers[2], conditions, rule[5], rule[6]))
        at = rule.end()
    return found


def _condition(attribute: Attribute, value: str, span: tuple[float, float] | None, missing: bool) -> Condition:
    ends = _INTERVAL.fullmatch(value)
    if not attribute.on_scale or not ends:
        return Condition(attribute, values=(value,), missing=missing)
    low, high = sorted((float(ends[1]), float(ends[2])))
    if span is None:
        return Condition(attribute, low, high, True, True, missing=missing)
    return Condition(
        attribute, None if low <= span[0] else low, None if high >= span[1] else high, True, False, missing=missing
    )
