"""A test of one attribute."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.text import exact
from roughcut.rules.grammar import IS_MISSING, IS_NOT_A_CODE, IS_NOT_MISSING, Test
from roughcut.table import Attribute, Column, Label, label_text
from roughcut.table.attribute import DATE_RANGE, UNNAMED
from roughcut.table.column import positions_in
from roughcut.table.partition import Partition
from roughcut.table.special import OffTheScale


@dataclass(frozen=True, repr=False)
class Condition:
    """A test of one column: an interval of numbers, dates or ordered levels, or a set of categories.

    Parameters
    ----------
    attribute : Attribute
        The column's name and kind.
    low, high : float or None, default=None
        The interval `low < x <= high`. None leaves a side without a bound. Dates are seconds since 1970 in UTC, and
        ordered levels their positions from 0.
    low_closed : bool, default=False
        Whether `low` itself meets the condition.
    high_closed : bool, default=True
        Whether `high` itself does.
    values : tuple or None, default=None
        The categories that meet it, in place of an interval.
    negated : bool, default=False
        Whether it holds every category but `values`, including ones never seen.
    missing : bool, default=False
        Whether a missing value meets it. With no `values` at all, it reads "is missing".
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

    def __str__(self) -> str:
        return str(as_test(self))

    def __repr__(self) -> str:
        return f"<Condition: {self}>"

    @property
    def name(self) -> str:
        """The name of the column."""
        return self.attribute.name


def condition_of_parts(partition: Partition, parts: Sequence[int], missing: bool = False) -> Condition:
    """The condition that these rising parts meet. On a scale they must be neighbours."""
    attribute = partition.attribute
    if isinstance(partition, OffTheScale):
        return condition_of_value(attribute, partition.value)
    if not len(parts):
        return Condition(attribute, values=(), missing=missing)
    if not attribute.on_scale:
        chosen = set(parts)
        inside = tuple(label for part in parts for label in partition.groups[part])
        outside = tuple(label for part, group in enumerate(partition.groups) if part not in chosen for label in group)
        negated = UNNAMED in inside or (UNNAMED not in outside and len(outside) < len(inside))
        values = sorted(outside if negated else inside, key=lambda label: (isinstance(label, str), label))
        return Condition(attribute, values=tuple(values), negated=negated, missing=missing)
    first, last, cuts = parts[0], parts[-1], partition.cuts
    low = float(cuts[first - 1]) if first > 0 else None
    return Condition(attribute, low, float(cuts[last]) if last < len(cuts) else None, missing=missing)


def condition_of_value(attribute: Attribute, value: float) -> Condition:
    """`x = value` on a scale, or `x is missing` for NaN."""
    if math.isnan(value):
        return Condition(attribute, values=(), missing=True)
    return Condition(attribute, value, value, low_closed=True)


def names_a_code(condition: Condition) -> bool:
    return condition.low == condition.high and condition.low in condition.attribute.special


def is_about_missing(condition: Condition) -> bool:
    """Whether it says "is missing", "or missing" or "is not missing"."""
    names_values = bool(condition.values) or condition.low is not None or condition.high is not None
    is_about_codes = condition.values is None and bool(condition.attribute.special)
    return condition.missing or not (names_values or is_about_codes)


def in_whole_numbers(condition: Condition) -> Condition:
    """`x >= 2` for `x > 1.5`, and `x = 1` for `0.5 < x <= 1.5`. A round cut, as in `x > 3900`, reads well as it is."""
    whole, low, high = condition, condition.low, condition.high
    if high is not None and high % 1:
        whole = replace(whole, high=float(math.floor(high)), high_closed=True)
    if low is not None:
        first = float(math.floor(low) + 1)
        reads_better = not condition.low_closed and (first in (1, 2) or (first == whole.high and whole.high_closed))
        whole = replace(whole, low=first, low_closed=True) if low % 1 or reads_better else whole
    return whole if fits_attribute(whole) and (whole.low != whole.high or whole.high_closed) else condition


def tester(condition: Condition, column: Column) -> Callable[[Array], Array]:
    """A function from some of the column's values (as float64, on a scale) to whether each meets the condition."""
    if condition.attribute.on_scale:
        return lambda points: within(condition, points)
    lookup = (positions_in(condition.values or (), column.levels) >= 0) != condition.negated
    lookup[-1] = condition.missing
    return lookup.take


def within(condition: Condition, points: Array) -> Array:
    """Which points on a scale, with NaN for a gap, meet the condition."""
    met = None
    if condition.low is not None:
        met = points >= condition.low if condition.low_closed else points > condition.low
    if condition.high is not None:
        under = points <= condition.high if condition.high_closed else points < condition.high
        met = under if met is None else met & under
    if met is None:
        met = ~np.isnan(points) if condition.values is None else np.zeros(len(points), dtype=bool)
    for code in codes_within(condition):
        met &= points != code
    return met | np.isnan(points) if condition.missing else met


def codes_within(condition: Condition) -> tuple[float, ...]:
    """The special codes that lie between its ends, but do not meet it."""
    low, high, special = condition.low, condition.high, condition.attribute.special
    if not special or condition.values is not None or (low is not None and low == high):
        return ()
    return tuple(code for code in special if (low is None or code >= low) and (high is None or code <= high))


def as_set(condition: Condition) -> Condition:
    """A range of ordered levels as the set of those levels; any other condition as it is."""
    attribute = condition.attribute
    if attribute.kind != "ordered" or condition.values is not None:
        return condition
    inside = np.flatnonzero(within(condition, np.arange(len(attribute.levels), dtype=np.float64)))
    return Condition(attribute, values=tuple(attribute.levels[at] for at in inside), missing=condition.missing)


def fits_attribute(condition: Condition) -> bool:
    """Whether a column of its attribute's kind can be tested in this way."""
    attribute = condition.attribute
    ends = [end for end in (condition.low, condition.high) if end is not None]
    if not attribute.on_scale:
        return attribute.kind != "ignored" and condition.values is not None and not ends
    if condition.values is not None:
        return not (condition.values or condition.negated or ends)
    if condition.negated or ends != sorted(ends) or not all(map(math.isfinite, ends)):
        return False
    if len(ends) == 2 and ends[0] == ends[1] and not (condition.low_closed and condition.high_closed):
        return False  # No value meets it, though it would print as an equality.
    if attribute.kind == "ordered":
        return bool(as_set(condition).values)
    return attribute.kind != "date" or all(DATE_RANGE[0] <= end <= DATE_RANGE[1] for end in ends)


def as_test(condition: Condition) -> Test:
    """The condition in the terms of the grammar."""
    name = condition.name
    if condition.values == () and not condition.negated:
        return Test(name, IS_MISSING)
    if not condition.values and condition.low is None and condition.high is None:
        test = Test(name, IS_NOT_A_CODE if condition.attribute.special else IS_NOT_MISSING)
    elif condition.values is not None:
        operators = ("=", "is not") if len(condition.values) == 1 else ("in", "not in")
        test = Test(name, operators[condition.negated], tuple(map(label_text, condition.values)))
    else:
        test = _range_of_levels(condition) if condition.attribute.kind == "ordered" else _interval(condition)
    return replace(
        test, or_missing=condition.missing, of_categories=condition.attribute.kind in ("category", "ordered")
    )


def _range_of_levels(condition: Condition) -> Test:
    levels = [label_text(level) for level in as_set(condition).values or ()]
    if len(levels) == 1:
        return Test(condition.name, "=", (levels[0],))
    if condition.high is None:
        return Test(condition.name, ">=", (levels[0],))
    return Test(condition.name, "<=", (levels[-1],), None if condition.low is None else (levels[0], "<="))


def _interval(condition: Condition) -> Test:
    low, high = ("" if end is None else point_text(condition.attribute, end) for end in (condition.low, condition.high))
    if low == high:
        return Test(condition.name, "=", (low,))
    if not high:
        return Test(condition.name, ">=" if condition.low_closed else ">", (low,))
    lower = (low, "<=" if condition.low_closed else "<") if low else None
    return Test(condition.name, "<=" if condition.high_closed else "<", (high,), lower)


def point_text(attribute: Attribute, point: float) -> str:
    """A point on the attribute's scale, in the column's own terms."""
    if attribute.kind == "date":
        return str(attribute.value_at(point)).removesuffix(" 00:00:00")
    return label_text(attribute.value_at(point)) if attribute.kind == "ordered" else exact(point)
