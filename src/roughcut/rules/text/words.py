"""Names such as low, medium and high for the intervals between a model's cuts."""

from collections.abc import Iterable
from itertools import pairwise

from roughcut._core.text import printable
from roughcut.rules.grammar import Test
from roughcut.rules.model.condition import Condition, as_test
from roughcut.table import Attribute

_SCALES = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("low", "medium-low", "medium-high", "high"),
    5: ("very low", "low", "medium", "high", "very high"),
    6: ("very low", "low", "medium-low", "medium-high", "high", "very high"),
    7: ("very low", "low", "medium-low", "medium", "medium-high", "high", "very high"),
}


class Words:
    """The words for some conditions. Dates, categories and equalities already read well, and stay as they are."""

    def __init__(self, conditions: Iterable[Condition]) -> None:
        cuts: dict[Attribute, set[float]] = {}
        self._closed_below: set[Attribute] = set()
        for condition in filter(_is_range, conditions):
            cuts.setdefault(condition.attribute, set()).update({condition.low, condition.high} - {None})  # type: ignore[arg-type]
            if condition.low_closed or not condition.high_closed:
                self._closed_below.add(condition.attribute)
        self._cuts = {attribute: sorted(found) for attribute, found in cuts.items()}

    def test(self, condition: Condition) -> Test:
        if not _is_range(condition):
            return as_test(condition)
        cuts = self._cuts[condition.attribute]
        names = _names(len(cuts) + 1)
        first = names[0 if condition.low is None else cuts.index(condition.low) + 1]
        last = names[-1 if condition.high is None else cuts.index(condition.high)]
        return Test(
            condition.name, "is", (first if first == last else f"{first} to {last}",), or_missing=condition.missing
        )

    def legend(self) -> list[str]:
        lines = []
        for attribute, cuts in self._cuts.items():
            below, x = attribute in self._closed_below, Attribute("x", "number")
            ranges = [Condition(x, low, high, below, not below) for low, high in pairwise([None, *cuts, None])]
            meanings = [f"{name} is {part}" for name, part in zip(_names(len(ranges)), ranges, strict=True)]
            lines.append(f"{printable(attribute.name)}: {'; '.join(meanings)}")
        return lines


def _is_range(condition: Condition) -> bool:
    return condition.attribute.kind == "number" and condition.low != condition.high


def _names(count: int) -> tuple[str, ...]:
    return _SCALES.get(count) or tuple(f"level {number}" for number in range(1, count + 1))
