"""Names such as low, medium and high for the intervals between a model's cuts."""

from collections.abc import Iterable
from dataclasses import dataclass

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


@dataclass(frozen=True, order=True)
class _Cut:
    """A place on a scale: just before the `point`, or just `after` it."""

    point: float
    after: bool


class Words:
    """The words for some conditions. Dates, categories and equalities already read well, and stay as they are."""

    def __init__(self, conditions: Iterable[Condition]) -> None:
        found: dict[Attribute, set[_Cut]] = {}
        for condition in filter(_is_range, conditions):
            found.setdefault(condition.attribute, set()).update(cut for cut in _ends(condition) if cut is not None)
        # Each boundary with where the part below it ends, and where the part above it begins.
        self._boundaries = {attribute: _boundaries(sorted(cuts)) for attribute, cuts in found.items()}

    def test(self, condition: Condition) -> Test:
        if not _is_range(condition):
            return as_test(condition)
        boundaries = self._boundaries[condition.attribute]
        position = {cut: at for at, boundary in enumerate(boundaries) for cut in boundary}
        names, (low, high) = _names(len(boundaries) + 1), _ends(condition)
        first, last = names[0 if low is None else position[low] + 1], names[-1 if high is None else position[high]]
        words = first if first == last else f"{first} to {last}"
        return Test(condition.name, "is", (words,), or_missing=condition.missing)

    def legend(self) -> list[str]:
        lines = []
        for attribute, boundaries in self._boundaries.items():
            starts, stops = [None, *(above for _, above in boundaries)], [*(below for below, _ in boundaries), None]
            parts = map(_between, starts, stops)
            meanings = [f"{name} is {part}" for name, part in zip(_names(len(starts)), parts, strict=True)]
            lines.append(f"{printable(attribute.name)}: {'; '.join(meanings)}")
        return lines


def _ends(condition: Condition) -> tuple[_Cut | None, _Cut | None]:
    low = None if condition.low is None else _Cut(condition.low, after=not condition.low_closed)
    return low, None if condition.high is None else _Cut(condition.high, after=condition.high_closed)


def _boundaries(cuts: list[_Cut]) -> list[tuple[_Cut, _Cut]]:
    """Among whole numbers, `<= 1` and `>= 2` are the two sides of one boundary."""
    boundaries: list[tuple[_Cut, _Cut]] = []
    for cut in cuts:
        if boundaries and not cut.after and cut.point % 1 == 0 and boundaries[-1][1] == _Cut(cut.point - 1, after=True):
            boundaries[-1] = (boundaries[-1][0], cut)
        else:
            boundaries.append((cut, cut))
    return boundaries


def _between(low: _Cut | None, high: _Cut | None) -> Condition:
    return Condition(
        Attribute("x", "number"),
        low=None if low is None else low.point,
        high=None if high is None else high.point,
        low_closed=low is not None and not low.after,
        high_closed=high is None or high.after,
    )


def _is_range(condition: Condition) -> bool:
    return condition.attribute.kind == "number" and condition.low != condition.high


def _names(count: int) -> tuple[str, ...]:
    return _SCALES.get(count) or tuple(f"level {number}" for number in range(1, count + 1))
