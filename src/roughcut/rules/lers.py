"""The rule files of LERS (Grzymala-Busse).

Each rule is three numbers (specificity, strength, matching rows) and a line such as
`(Wind, 4..6) & (Sky, clear) -> (Trip, yes)`. Comments of ours keep what the format leaves out.
"""

import math
import re
from collections import Counter

from roughcut._core.errors import RoughcutError
from roughcut._core.text import exact
from roughcut.rules.condition import Condition
from roughcut.rules.rule import Rule, Step
from roughcut.rules.ruleset import RuleSet
from roughcut.rules.schema_file import unlearned_schema
from roughcut.table import Attribute, Label, label_text

_NUMBER = r"[+-]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?"
_INTERVAL = re.compile(rf"({_NUMBER})\.\.({_NUMBER})")
_PAIR = r"\(\s*([^\s]+?)\s*,\s*([^\s]+?)\s*\)"
_RULE = re.compile(
    rf"\s*({_NUMBER})\s*,\s*({_NUMBER})\s*,\s*({_NUMBER})\s*(\([^\n>]*(?:(?:\n|(?<!\s-)>)[^\n>]*)*?\))\s*->\s*{_PAIR}(?=\s|$)"
)


def is_rule_file(text: str) -> bool:
    return bool(re.match(r"(\s*![^\n]*\n)*\s*(\d+\s*,\s*[\d.]+\s*,\s*[\d.]+\s*\(|! concept )", text))


def to_lers(model: RuleSet) -> str:
    if not model.missing_kinds:
        raise RoughcutError("A LERS rule file holds the votes of MLEM2 only. Show this model as text, CSV or Markdown.")
    lines = []
    for attribute in model.attributes:
        if attribute.kind in ("date", "ordered"):
            raise RoughcutError(
                f"A LERS rule file cannot hold the {attribute.kind} column {attribute.name!r}. Use another format."
            )
        if attribute.kind != "ignored":
            span = model.spans.get(attribute.name)
            lines.append(
                f"! numeric {_token(attribute.name)} {_range(*span)}"
                if span
                else f"! symbolic {_token(attribute.name)}"
            )
    lines += [
        f"! concept {_token(label)} {exact(count)}"
        for label, count in zip(model.classes, model.class_counts, strict=True)
    ]
    if any(condition.missing for rule in model for condition in rule.conditions):
        lines.append("! empty cells match")
    for rule in model:
        pairs = " & ".join(f"({_token(c.name)}, {_value(c, model.spans.get(c.name, (0, 0)))})" for c in rule.conditions)
        lines.append(f"{len(rule.conditions)}, {exact(rule.strength)}, {exact(rule.support)}")
        lines.append(f"{pairs} -> ({_token(model.target or 'class')}, {_token(rule.decision)})")
    return "\n".join(lines) + "\n"


def _token(label: Label) -> str:
    text = label_text(label)
    if not text.isprintable() or not text or re.search(r"[\s!]", text):
        raise RoughcutError(f"A LERS file cannot hold {text!r}: it allows no space or ! in a name or value. Rename it.")
    return text


def _range(low: float, high: float) -> str:
    return f"{exact(low)}..{exact(high)}"


def _value(condition: Condition, span: tuple[float, float]) -> str:
    if condition.values:
        return _token(condition.values[0])
    return _range(
        span[0] if condition.low is None else condition.low, span[1] if condition.high is None else condition.high
    )


def from_lers(text: str, source: str = "The rule file") -> RuleSet:
    """Without our comments, every `x..y` is a closed interval, and a class is as large as its rules are strong."""
    declared = re.findall(r"(?m)^\s*! (numeric|symbolic) (\S+) ?(\S*)\s*$", text)
    spans = {
        name: (float(ends[1]), float(ends[2])) for _, name, span in declared if (ends := _INTERVAL.fullmatch(span))
    }
    sizes = {label: float(count) for label, count in re.findall(rf"(?m)^\s*! concept (\S+) ({_NUMBER})\s*$", text)}
    found = _read_rules(re.sub(r"![^\n]*", "", text), source)
    pairs = [pair for *_, own, _, _ in found for pair in own]
    symbolic = {name for name, value in pairs if not _INTERVAL.fullmatch(value)} | {
        name for kind, name, _ in declared if kind == "symbolic"
    }
    names = dict.fromkeys([*(name for _, name, _ in declared), *(name for name, _ in pairs)])
    attributes = {name: Attribute(name, "category" if name in symbolic else "number") for name in names}
    strengths = Counter[str]()
    for _, strength, *_, label in found:
        strengths[label] += strength  # type: ignore[assignment]
    sizes = dict(sorted((dict(strengths) | sizes).items()))
    if not sum(sizes.values()) > 0:
        raise RoughcutError(f"{source} holds no rule with any strength.")
    missing, rules = "! empty cells match" in text, []
    for specificity, strength, support, own, _, label in found:
        # The file does not say which classes the wrong rows have.
        counts: dict[Label, float] = dict.fromkeys(sizes, (support - strength) / max(1, len(sizes) - 1))
        conditions = tuple(_condition(attributes[name], value, spans.get(name), missing) for name, value in own)
        rules.append(Rule(conditions, label, counts | {label: strength}, strength * specificity))
    return RuleSet(
        rules=tuple(rules),
        steps=(Step.over("vote", len(rules)), Step.over("partial-vote", len(rules))),
        schema=unlearned_schema(attributes.values(), rules),
        classes=tuple(sizes),
        class_counts=tuple(sizes.values()),
        fallback=tuple(size / sum(sizes.values()) for size in sizes.values()),
        positive=list(sizes)[-1] if len(sizes) == 2 else None,
        tie_order=tuple(sorted(sizes, key=lambda label: -sizes[label])),
        missing_kinds=True,
        spans=spans,
        target=found[0][4] if found else None,
        method="mlem2",
    )


def _read_rules(text: str, source: str) -> list[tuple[float, float, float, list[tuple[str, str]], str, str]]:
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
        found.append(
            (numbers[0], numbers[1], numbers[2], [(pair[1], pair[2]) for pair in pairs if pair], rule[5], rule[6])
        )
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
