"""How a value differs from that of a reference case, in words. The first phrase whose condition holds is the one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from roughcut._core.text import printable
from roughcut.rules.model.condition import Condition, condition_of_value, names_a_code, point_text
from roughcut.rules.model.rule import Rule
from roughcut.table import Attribute, Label, label_text
from roughcut.table.schema import ColumnSchema

TYPICAL = "typical"
# By whether the value lies above the cut, and whether it may lie on it.
_OF_NUMBERS = {(True, False): "above", (True, True): "at least", (False, False): "below", (False, True): "at most"}
_OF_DATES = {
    (True, False): "after",
    (True, True): "on or after",
    (False, False): "before",
    (False, True): "on or before",
}


@dataclass(frozen=True)
class Phrase:
    """The last of an attribute's has no `condition`, and takes whatever is left."""

    condition: Condition | None
    text: str


def phrases_of(own: ColumnSchema, rules: Sequence[Rule], usual: Label | None, case: str) -> list[Phrase]:
    """`usual` is the value that the reference has, as the schema holds a typical one; and `case` is what to call it."""
    attribute = own.attribute
    conditions = [condition for rule in rules for condition in rule.conditions if condition.name == own.name]
    found: list[tuple[Condition | None, str]] = []
    if not own.fills_gaps:
        found.append((condition_of_value(attribute, math.nan), "missing"))
    if attribute.kind == "ordered":
        found += [
            (condition_of_value(attribute, float(at)), label_text(level)) for at, level in enumerate(attribute.levels)
        ]
    elif attribute.on_scale:
        slopes = any(rule.slope and rule.slope.name == own.name for rule in rules)
        found += [(condition_of_value(attribute, value), point_text(attribute, value)) for value in own.two_values]
        found += _on_a_scale(attribute, conditions, -math.inf if usual is None else float(usual), slopes)
    else:
        named = [*own.categories, *(label for condition in conditions for label in condition.values or ())]
        labels = {label_text(label): label for label in ((False, True) if attribute.kind == "boolean" else named)}
        found += [(Condition(attribute, values=(label,)), text) for text, label in labels.items()]
    found.append((None, "a new or rare category" if attribute.kind == "category" else "different"))
    usual_text = "missing"
    if usual is not None:
        usual_text = point_text(attribute, float(usual)) if attribute.on_scale else label_text(usual)
    return [Phrase(condition, printable(_sentence(own.name, text, usual_text, case))) for condition, text in found]


def _sentence(name: str, text: str, usual: str, case: str) -> str:
    """Where the cut is the reference's own value, that is said once."""
    side = text.removesuffix(f" {usual}")
    if side == text or side not in ("above", "below", "after", "before"):
        return f"{name} is {text} ({case}: {usual})"
    return f"{name} is {side} the typical {usual}" if case == TYPICAL else f"{name} is {side} the {usual} of {case}"


def _on_a_scale(
    attribute: Attribute, conditions: list[Condition], usual: float, slopes: bool
) -> Iterator[tuple[Condition, str]]:
    """A value is named by the farthest cut that lies between it and the usual one."""
    for code in attribute.special:
        yield condition_of_value(attribute, code), f"the special code {point_text(attribute, code)}"
    ranges = [own for own in conditions if not names_a_code(own)]
    for point in sorted({own.low for own in ranges if own.low is not None and own.low == own.high}):
        yield condition_of_value(attribute, point), point_text(attribute, point)
    # A cut is a point, and whether that itself belongs to the lower side.
    cuts = {(own.low, not own.low_closed) for own in ranges if own.low is not None}
    cuts |= {(own.high, own.high_closed) for own in ranges if own.high is not None}
    cuts |= {(usual, True), (usual, False)} if slopes and math.isfinite(usual) else set()
    words = _OF_DATES if attribute.kind == "date" else _OF_NUMBERS
    for point, is_lower in sorted((cut for cut in cuts if cut >= (usual, True)), reverse=True):
        above = Condition(attribute, low=point, low_closed=not is_lower)
        yield above, f"{words[True, not is_lower]} {point_text(attribute, point)}"
    for point, is_lower in sorted(cut for cut in cuts if cut < (usual, True)):
        below = Condition(attribute, high=point, high_closed=is_lower)
        yield below, f"{words[False, is_lower]} {point_text(attribute, point)}"
