"""A test of one attribute."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.text import exact, printable
from roughcut.table import Attribute, Column, Label, label_text
from roughcut.table.attribute import UNNAMED
from roughcut.table.column import positions_in
from roughcut.table.partition import Partition


@dataclass(frozen=True)
class Condition:
    """An interval of an attribute on a scale or, if `values` is given, a set of categories.

    The interval is `low < x <= high`. None leaves a side without a bound, and the `closed` flags change which ends
    belong to it. A `negated` set holds every category but `values`, including ones never seen. `missing` says
    whether a missing value meets the condition, so the empty set with `missing` reads "is missing".
    """

    attribute: Attribute
    low: float | None = None
    high: float | None = None
    low_closed: bool = False
    high_closed: bool = True
    values: tuple[Label, ...] | None = None
    negated: bool = False
    missing: bool = False

    def __hash__(self) -> int:
        # Cheaper than hashing every field, and large models are full of repeated conditions.
        return hash((self.attribute.name, self.low, self.high, self.values))

    @classmethod
    def from_parts(cls, partition: Partition, parts: Sequence[int], missing: bool = False) -> Self:
        """The condition that these rising parts meet. On a scale they must be neighbours."""
        attribute = partition.attribute
        if not len(parts):
            return cls(attribute, values=(), missing=missing)
        if not attribute.on_scale:
            chosen = set(parts)
            inside = tuple(label for part in parts for label in partition.groups[part])
            outside = tuple(
                label for part, group in enumerate(partition.groups) if part not in chosen for label in group
            )
            negated = UNNAMED in inside or (UNNAMED not in outside and len(outside) < len(inside))
            values = sorted(outside if negated else inside, key=lambda label: (isinstance(label, str), label))
            return cls(attribute, values=tuple(values), negated=negated, missing=missing)
        first, last, cuts = parts[0], parts[-1], partition.cuts
        low = float(cuts[first - 1]) if first > 0 else None
        return cls(attribute, low, float(cuts[last]) if last < len(cuts) else None, missing=missing)

    @property
    def name(self) -> str:
        return self.attribute.name

    def tester(self, column: Column) -> Callable[[Array], Array]:
        """A function from some of the column's values (as float64, on a scale) to whether each meets the condition."""
        if self.attribute.on_scale:
            return self._within
        lookup = (positions_in(self.values or (), column.levels) >= 0) != self.negated
        lookup[-1] = self.missing
        return lookup.take

    def _within(self, points: Array) -> Array:
        met = None
        if self.low is not None:
            met = points >= self.low if self.low_closed else points > self.low
        if self.high is not None:
            under = points <= self.high if self.high_closed else points < self.high
            met = under if met is None else met & under
        if met is None:
            met = ~np.isnan(points) if self.values is None else np.zeros(len(points), dtype=bool)
        return met | np.isnan(points) if self.missing else met

    def as_set(self) -> Self:
        """A range of ordered levels as the set of those levels; any other condition as it is."""
        if self.attribute.kind != "ordered" or self.values is not None:
            return self
        levels = self.attribute.levels
        inside = np.flatnonzero(self._within(np.arange(len(levels), dtype=np.float64)))
        return type(self)(self.attribute, values=tuple(levels[at] for at in inside), missing=self.missing)

    def __str__(self) -> str:
        return self.text()

    def text(self, test: str | None = None, say_missing: bool = True) -> str:
        """The condition for reading. `test` replaces the part about specified values."""
        name = printable(self.name)
        if self.values == () and not self.negated:
            return f"{name} is missing"
        test = test or self._test_text(name)
        return f"({test} or missing)" if self.missing and say_missing else test

    def _test_text(self, name: str) -> str:
        if not self.values and self.low is None and self.high is None:
            return f"{name} is not missing"
        if self.values is not None:
            if len(self.values) == 1:
                return f"{name} {'is not' if self.negated else '='} {category_text(self.values[0])}"
            return f"{name} {'not in' if self.negated else 'in'} {{{', '.join(map(category_text, self.values))}}}"
        if self.attribute.kind == "ordered":
            levels = [category_text(level) for level in self.as_set().values or ()]
            if len(levels) == 1:
                return f"{name} = {levels[0]}"
            if self.low is None or self.high is None:
                return f"{name} <= {levels[-1]}" if self.low is None else f"{name} >= {levels[0]}"
            return f"{levels[0]} <= {name} <= {levels[-1]}"
        low, high = (None if end is None else point_text(self.attribute, end) for end in (self.low, self.high))
        if low == high:
            return f"{name} = {low}"
        if high is None:
            return f"{name} {'>=' if self.low_closed else '>'} {low}"
        upper = f"{name} {'<=' if self.high_closed else '<'} {high}"
        return upper if low is None else f"{low} {'<=' if self.low_closed else '<'} {upper}"


def point_text(attribute: Attribute, point: float) -> str:
    if attribute.kind == "date":
        return str(attribute.value_at(point)).removesuffix(" 00:00:00")
    return category_text(attribute.levels[math.floor(point)]) if attribute.kind == "ordered" else exact(point)


def category_text(label: Label) -> str:
    """A category as it prints, in quotes where it could be taken for part of the rule."""
    text = label_text(label)
    words = {"missing", "not", "AND", "THEN"}
    if not text or text != text.strip() or set(text) & set(',{}"') or words & set(text.split()):
        text = '"' + text.replace('"', '""') + '"'
    return printable(text)
