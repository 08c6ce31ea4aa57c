"""The rules of a pool as tests on coarse bins: the rows that they cover, and what they are charged."""

import math
from dataclasses import dataclass
from functools import reduce
from operator import and_
from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.coarse import Axis
from roughcut.learners.weighted.effects import Effect, shares_between, slope_between
from roughcut.learners.weighted.pool_kernels import GRADES
from roughcut.learners.weighted.rule_kernels import MOST_CATEGORIES
from roughcut.learners.weighted.task import Task
from roughcut.rules import Condition
from roughcut.rules.model.condition import condition_of_parts
from roughcut.table.special import OffTheScale

# A range with two ends is charged as this many conditions, and each further category of a set as this many.
_BAND_LENGTH, _CATEGORY_LENGTH = 2.0, 0.15
# A special code is charged little, or ranges on either side of a cut would stand in for its rule.
_CODE_LENGTH = 0.4

# The position of an axis, and which of its bins are allowed (as the bytes of a boolean array).
Test = tuple[int, bytes]


class Ramp(NamedTuple):
    """A slope on the axis at this position. Its rule's test on that axis is where it starts."""

    axis: int
    low: float
    high: float


class Entry(NamedTuple):
    """A rule of the pool. `sign` is that of its weight, for an output that must follow the directions."""

    tests: tuple[Test, ...]
    length: float
    sign: int = 0
    ramp: Ramp | None = None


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
        self._bits: dict[Test, int] = {}
        self._charges: dict[Test, _Charge] = {}
        self._opposites: dict[Test, Test] = {}
        self._shares: dict[Ramp, Array] = {}
        names = [own.attribute.name for own in task.bins.partitions]
        self._forbidden = [{names[first], names[second]} for first, second in task.bins.table.forbidden.tolist()]
        self._least_each = float(task.support.min())

    def entry(self, tests: tuple[Test, ...], ramp: Ramp | None = None) -> Entry | None:
        """None if no sign of its weight keeps the directions, a set of categories is too long, or a pair forbidden."""
        if self._forbidden:
            tested = {self.axes[at].partition.attribute.name for at, _ in tests}
            if any(pair <= tested for pair in self._forbidden):
                return None
        # A slope follows its column's direction, also if it starts below the first cut.
        length, signs = 0.0, {self.axes[ramp.axis].direction} - {0} if ramp else set()
        for test in tests:
            charge = self._charges.get(test) or self._charge(test)
            length += charge.length
            signs.update(charge.signs)
        return None if len(signs) > 1 or length == math.inf else Entry(tests, length, sum(signs), ramp)

    def amounts(self, entry: Entry) -> Array:
        """For each row, exactly."""
        return self._cover(entry) * self._shares_of(entry.ramp) if entry.ramp else self._cover(entry)

    def bytes_by_row(self, entries: list[Entry]) -> Array:
        """Their covers, or their slopes' amounts in `GRADES`."""
        ramps = {entry.ramp for entry in entries if entry.ramp}
        grades = {ramp: np.rint(self._shares_of(ramp) * GRADES).astype(np.uint8) for ramp in ramps}
        found = np.empty((len(entries), len(self.task.targets)), dtype=np.uint8)
        for own, entry in zip(found, entries, strict=True):
            np.multiply(self._cover(entry).view(np.uint8), grades[entry.ramp] if entry.ramp else 1, out=own)
        return found

    def effect(self, entry: Entry) -> Effect:
        conditions = {test[0]: self._condition(test) for test in entry.tests}
        if entry.ramp is None:
            return Effect(tuple(conditions.values()), self.amounts(entry), entry.sign)
        axis, attribute = self.axes[entry.ramp.axis], self.axes[entry.ramp.axis].partition.attribute
        conditions[entry.ramp.axis] = Condition(attribute, low=entry.ramp.low)
        slope = slope_between(attribute.name, entry.ramp.low, entry.ramp.high, axis.is_whole)
        return Effect(tuple(conditions.values()), self.amounts(entry), entry.sign, slope)

    def earns_its_conditions(self, entry: Entry) -> bool:
        """Whether they leave enough rows, and each turns some away, but for the start of a slope."""
        bits = [self._as_bits(test) for test in entry.tests]
        n_covered, share = reduce(and_, bits).bit_count(), self.task.grain.turned_away
        for at, test in enumerate(entry.tests):
            n_without = reduce(and_, bits[:at] + bits[at + 1 :]).bit_count()
            if n_without - n_covered <= share * n_without and not (entry.ramp and entry.ramp.axis == test[0]):
                return False
        if n_covered * self._least_each >= self.task.min_support:
            return n_covered > 0
        return bool(self.task.support[self._cover(entry)].sum() >= self.task.min_support)

    def opposite(self, test: Test) -> Test:
        if test not in self._opposites:
            self._opposites[test] = test[0], opposites(self.axes[test[0]], allowed_bins(test)[None]).tobytes()
        return self._opposites[test]

    def _rows(self, test: Test) -> Array:
        if test not in self._holds:
            self._holds[test] = allowed_bins(test).take(self.axes[test[0]].codes)
        return self._holds[test]

    def _as_bits(self, test: Test) -> int:
        if test not in self._bits:
            self._bits[test] = int.from_bytes(np.packbits(self._rows(test)).tobytes())
        return self._bits[test]

    def _cover(self, entry: Entry) -> Array:
        return reduce(and_, map(self._rows, entry.tests))

    def _shares_of(self, ramp: Ramp) -> Array:
        if ramp not in self._shares:
            self._shares[ramp] = shares_between(np.asarray(self.axes[ramp.axis].numbers), ramp.low, ramp.high)
        return self._shares[ramp]

    def _condition(self, test: Test) -> Condition:
        allowed = allowed_bins(test)
        return condition_of_parts(
            self.axes[test[0]].partition, np.flatnonzero(allowed[:-1]).tolist(), bool(allowed[-1])
        )

    def _charge(self, test: Test) -> _Charge:
        if test not in self._charges:
            axis, allowed = self.axes[test[0]], test[1][:-1]
            if isinstance(axis.partition, OffTheScale):
                self._charges[test] = _Charge(_CODE_LENGTH, ())
            elif axis.partition.attribute.on_scale:
                ends = [way for way, is_open in ((1, allowed[0]), (-1, allowed[-1])) if any(allowed) and not is_open]
                signs = tuple(way * axis.direction for way in ends if axis.direction)
                self._charges[test] = _Charge(_BAND_LENGTH if len(ends) == 2 else 1.0, signs)
            else:
                self._charges[test] = _Charge(self._length_of_set(self._condition(test), axis), ())
        return self._charges[test]

    def _length_of_set(self, condition: Condition, axis: Axis) -> float:
        n_listed, n_levels, grain = len(condition.values or ()), sum(map(len, axis.partition.groups)), self.task.grain
        # What choosing among many finds by chance does not grow with the rows, as the price of a condition does.
        by_chance = math.log(n_levels / grain.few_categories) * grain.direct_price / self.task.direct_price
        each = max(_CATEGORY_LENGTH, round(by_chance, 6))
        return math.inf if n_listed > MOST_CATEGORIES else 1 + max(each * n_listed - _CATEGORY_LENGTH, 0)


def allowed_bins(test: Test) -> Array:
    return np.frombuffer(test[1], dtype=bool)


def opposites(axis: Axis, sets: Array) -> Array:
    """For each set of allowed bins, the others; or itself if one condition cannot say those, as of a range."""
    others = ~sets
    others[:, -1] &= axis.support[-1] > 0
    is_band = sets[:, :-1].any(axis=1) & ~sets[:, 0] & ~sets[:, -2] & axis.partition.attribute.on_scale
    return np.where(is_band[:, None], sets, others)
