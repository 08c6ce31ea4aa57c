"""The rules of a pool as tests on coarse bins: the rows that they cover, and what they are charged."""

import math
from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.coarse import Axis
from roughcut.learners.weighted.effects import Effect, shares_of
from roughcut.learners.weighted.rule_kernels import MOST_CATEGORIES
from roughcut.learners.weighted.task import Task
from roughcut.rules import Condition, Slope
from roughcut.rules.model.condition import condition_of_parts

# A range with two ends is charged as this many conditions, and each further category of a set as this many.
_BAND_LENGTH, _CATEGORY_LENGTH = 2.0, 0.15

# The position of an axis, and which of its bins are allowed (as the bytes of a boolean array).
Test = tuple[int, bytes]


@dataclass(frozen=True)
class Entry:
    """A rule of the pool. `sign` is that of its weight, for an output that must follow the directions.

    If it has a `slope`, its test on the axis `slope_axis` is where that starts.
    """

    tests: tuple[Test, ...]
    length: float
    sign: int = 0
    slope: Slope | None = None
    slope_axis: int | None = None


@dataclass(frozen=True)
class _Charge:
    """How many conditions a test counts as, and the sign of weight that each of its ends needs."""

    length: float
    signs: tuple[int, ...]


class Tests:
    """Tests on these `axes`. Each one's rows and charge are worked out once."""

    def __init__(self, task: Task, axes: list[Axis]) -> None:
        self.task, self.axes = task, axes
        self._holds: dict[Test, Array] = {}
        self._charges: dict[Test, _Charge] = {}

    def entry(self, tests: tuple[Test, ...], slope: Slope | None = None, slope_axis: int | None = None) -> Entry | None:
        """None if no sign of its weight keeps the directions, or if a set of categories would be too long."""
        charges = [self._charge(test) for test in tests]
        if slope_axis is not None and self.axes[slope_axis].direction:  # Also if it starts below the first cut.
            charges.append(_Charge(0.0, (self.axes[slope_axis].direction,)))
        length, signs = sum(own.length for own in charges), {sign for own in charges for sign in own.signs}
        return None if len(signs) > 1 or length == math.inf else Entry(tests, length, sum(signs), slope, slope_axis)

    def rows(self, test: Test) -> Array:
        if test not in self._holds:
            self._holds[test] = allowed_bins(test).take(self.axes[test[0]].codes)
        return self._holds[test]

    def amounts(self, entry: Entry) -> Array:
        """For each row, exactly."""
        cover = np.logical_and.reduce([self.rows(test) for test in entry.tests])
        if entry.slope is None or entry.slope_axis is None:
            return np.asarray(cover)
        return np.asarray(cover * shares_of(entry.slope, np.asarray(self.axes[entry.slope_axis].numbers)))

    def effect(self, entry: Entry) -> Effect:
        conditions = tuple(
            Condition(self.axes[test[0]].partition.attribute, low=entry.slope.low)
            if entry.slope and test[0] == entry.slope_axis
            else self._condition(test)
            for test in entry.tests
        )
        return Effect(conditions, self.amounts(entry), entry.sign, entry.slope)

    def is_enough(self, support: float) -> bool:
        return support > 0 and support >= self.task.min_support

    def earn_their_places(self, tests: tuple[Test, ...], but_on: int | None = None) -> bool:
        """Whether they leave enough rows, and each turns some away, `but_on` the axis of a slope."""
        holds = np.array([self.rows(test) for test in tests])
        n_failed = len(tests) - holds.sum(axis=0, dtype=np.uint8)
        cover, nearly = n_failed == 0, n_failed == 1
        n_covered = np.count_nonzero(cover)
        fewest = min(
            np.count_nonzero(nearly & ~own) for test, own in zip(tests, holds, strict=True) if test[0] != but_on
        )
        if not n_covered or fewest <= self.task.grain.turned_away * (n_covered + fewest):
            return False
        return not self.task.min_support or self.is_enough(self.task.support[cover].sum())

    def opposite(self, test: Test) -> Test:
        """The test itself if one condition cannot say the opposite, as of a range with two ends."""
        axis, allowed = self.axes[test[0]], allowed_bins(test)
        if axis.partition.attribute.on_scale and allowed[:-1].any() and not (allowed[0] or allowed[-2]):
            return test
        return test[0], np.append(~allowed[:-1], ~allowed[-1] & (axis.support[-1] > 0)).tobytes()

    def smaller_side(self, test: Test) -> Test:
        """A condition that most rows meet is better said of the few that do not, so that the base is the usual case."""
        support, opposite = self.axes[test[0]].support, self.opposite(test)
        others = support[allowed_bins(opposite)].sum()
        return opposite if others < support[allowed_bins(test)].sum() and self.is_enough(others) else test

    def _condition(self, test: Test) -> Condition:
        allowed = allowed_bins(test)
        return condition_of_parts(
            self.axes[test[0]].partition, np.flatnonzero(allowed[:-1]).tolist(), bool(allowed[-1])
        )

    def _charge(self, test: Test) -> _Charge:
        if test not in self._charges:
            axis, allowed = self.axes[test[0]], test[1][:-1]
            if axis.partition.attribute.on_scale:
                ends = [way for way, is_open in ((1, allowed[0]), (-1, allowed[-1])) if any(allowed) and not is_open]
                signs = tuple(way * axis.direction for way in ends if axis.direction)
                self._charges[test] = _Charge(_BAND_LENGTH if len(ends) == 2 else 1.0, signs)
            else:
                self._charges[test] = _Charge(self._length_of_set(self._condition(test), axis), ())
        return self._charges[test]

    def _length_of_set(self, condition: Condition, axis: Axis) -> float:
        n_listed, n_levels, grain = len(condition.values or ()), sum(map(len, axis.partition.groups)), self.task.grain
        each = max(_CATEGORY_LENGTH, round(math.log(n_levels / grain.few_categories), 6))
        return math.inf if n_listed > MOST_CATEGORIES else 1 + max(each * n_listed - _CATEGORY_LENGTH, 0)


def allowed_bins(test: Test) -> Array:
    return np.frombuffer(test[1], dtype=bool)
