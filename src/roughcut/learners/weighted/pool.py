"""The rules among which a compact model is chosen.

For each column there is every step at a coarse cut and every slope between two. Rules of several conditions come
from the search, with their cuts moved to the coarse ones, and with each of their parts as a rule of its own.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.sparse import csr_array

from roughcut._core.arrays import Array
from roughcut.learners.weighted.coarse import Axis
from roughcut.learners.weighted.effects import Effect, shares_of, slope_between
from roughcut.learners.weighted.pool_kernels import add_up_bins, add_up_covers
from roughcut.learners.weighted.rule_kernels import MOST_CATEGORIES
from roughcut.learners.weighted.task import Task
from roughcut.rules import Condition, Slope
from roughcut.rules.model.condition import condition_of_parts

# A condition earns its place only if it turns away this share of the rows that the rule would have without it.
_LEAST_TURNED_AWAY = 0.15
# A slope ends at no more than this many of a column's cuts.
_MOST_KNOTS = 14
# A range with two ends is charged as this many conditions, and each further category of a set as this many.
_BAND_LENGTH, _CATEGORY_LENGTH = 2.0, 0.15
# Picking among more categories than this finds more by chance, so each costs the logarithm of how many times more.
_FEW_CATEGORIES = 10
# Categories are ranked as if each had this many more rows at the mean.
_PRIOR_ROWS = 20
# Longer parts of a longer rule are not tried.
_LONGEST_PART = 3
# What the sizes of one output's values add up to, as integers. Their sums are then exact, in any order.
_UNITS = 2.0**30

# The position of an axis, and which of its bins are allowed (as the bytes of a boolean array).
Test = tuple[int, bytes]


@dataclass(frozen=True)
class Entry:
    """A rule of the pool. `sign` is that of its weight, for an output that must follow the directions."""

    tests: tuple[Test, ...]
    length: float
    sign: int = 0
    slope: Slope | None = None


@dataclass(frozen=True)
class _Charge:
    """How many conditions a test counts as, and the sign of weight that each of its ends needs."""

    length: float
    signs: tuple[int, ...]


class Pool:
    """The `entries` of one column come first, then those of several, and last the task's kept rules."""

    def __init__(self, task: Task, axes: list[Axis], found: Sequence[tuple[Test, ...]], slopes: bool) -> None:
        self._task, self._axes = task, axes
        self._codes = np.array([axis.codes for axis in axes], dtype=np.uint8)
        self._offsets = np.cumsum([0, *(axis.n_bins + 1 for axis in axes)])
        self._holds: dict[Test, Array] = {}
        self._charges: dict[Test, _Charge] = {}
        singles = [pair for at in range(len(axes)) for pair in self._of_one_column(at, found, slopes)]
        self.entries = [entry for entry, _ in singles]
        self._by_bin = [values for _, values in singles]
        starts = self._offsets[[entry.tests[0][0] for entry in self.entries]]
        rows = np.cumsum([0, *map(len, self._by_bin)])
        columns = np.arange(rows[-1]) + np.repeat(starts - rows[:-1], np.diff(rows))
        cells = np.concatenate([[], *self._by_bin]), columns, rows
        self._basis = csr_array(cells, shape=(len(singles), self._offsets[-1]))
        self._covers = np.empty((0, len(task.targets)), dtype=np.uint8)
        self._tried: set[tuple[Test, ...]] = set()
        self.add_parts_of(found)
        self._kept = np.array([rule.amounts for rule in task.kept]).reshape(len(task.kept), len(task.targets))

    def __len__(self) -> int:
        return len(self.entries) + len(self._kept)

    def add_parts_of(self, found: Sequence[tuple[Test, ...]]) -> None:
        """Offer these rules too, and their parts of several conditions."""
        several = dict(self._of_several_columns(found))
        self.entries += several
        self._covers = np.vstack([self._covers, *several.values()])

    def column(self, position: int) -> Array:
        """An entry's amount for each row. Within a bin, a slope has its mean."""
        if position < len(self._by_bin):
            return self._by_bin[position].take(self._codes[self.entries[position].tests[0][0]])
        if position < len(self.entries):
            return np.asarray(self._covers[position - len(self._by_bin)])
        return np.asarray(self._kept[position - len(self.entries)])

    def products(self, values: Array, squared: bool = False) -> Array:
        """The sum over the rows of these values times each entry's amounts, or times their squares."""
        unit = max(float(np.abs(values).sum()), 1e-300) / _UNITS
        units = np.rint(values / unit).astype(np.int32)
        by_bin, by_cover = np.zeros(self._offsets[-1], np.int64), np.empty(len(self._covers), np.int64)
        add_up_bins(self._codes, self._offsets, units, by_bin)
        add_up_covers(self._covers, units, by_cover)
        basis, kept = (self._basis.power(2), self._kept**2) if squared else (self._basis, self._kept)
        return unit * np.concatenate([basis @ by_bin, by_cover, (kept * units).sum(axis=1)])

    def effect(self, position: int) -> Effect:
        """With a slope's exact amounts."""
        entry = self.entries[position]
        if entry.slope is not None:
            axis = self._axes[entry.tests[0][0]]
            start = Condition(axis.partition.attribute, low=entry.slope.low)
            return Effect((start,), shares_of(entry.slope, np.asarray(axis.numbers)), entry.sign, entry.slope)
        return Effect(tuple(map(self._condition, entry.tests)), self.column(position), entry.sign)

    def _condition(self, test: Test) -> Condition:
        allowed = _allowed(test)
        return condition_of_parts(
            self._axes[test[0]].partition, np.flatnonzero(allowed[:-1]).tolist(), bool(allowed[-1])
        )

    def _of_one_column(self, at: int, found: Sequence[tuple[Test, ...]], slopes: bool) -> Iterator[tuple[Entry, Array]]:
        """Each with its amount in each bin."""
        axis, bins = self._axes[at], np.arange(self._axes[at].n_bins + 1)
        if axis.partition.attribute.on_scale:
            sets = [bins < cut for cut in range(1, axis.n_bins)]
            sets += [own | (bins == axis.n_bins) for own in sets if axis.support[-1]]
        else:
            sets = [bins == own for own in range(axis.n_bins)]
            order = self._by_mean_target(axis)
            sizes = range(2, min(MOST_CATEGORIES, axis.n_bins - 1) + 1)
            sets += [np.isin(bins, end[:size]) for end in (order, order[::-1]) for size in sizes]
        tests = [(at, own.tobytes()) for own in (*sets, bins == axis.n_bins)]
        tests += [test for rule in found for test in rule if test[0] == at]
        for test in dict.fromkeys(map(self._smaller_side, tests)):
            support = axis.support[_allowed(test)].sum()
            if self._is_enough(support) and support < axis.support.sum() and (entry := self._entry((test,))):
                yield entry, _allowed(test).astype(np.float64)
        if slopes and axis.numbers is not None:
            yield from self._slopes(at, axis, axis.numbers)

    def _by_mean_target(self, axis: Axis) -> Array:
        """Its categories in the order of their mean targets, with small ones drawn towards the middle."""
        targets, weights = self._task.targets, self._task.weights
        excess = np.bincount(axis.codes, weights * (targets - np.average(targets, weights=weights)), axis.n_bins)
        means = excess / (np.bincount(axis.codes, weights, axis.n_bins) + _PRIOR_ROWS)
        return np.argsort(means[: axis.n_bins].round(9), kind="stable")

    def _slopes(self, at: int, axis: Axis, numbers: Array) -> Iterator[tuple[Entry, Array]]:
        cuts = axis.partition.cuts
        if len(cuts) < 2:
            return
        knots, positions = cuts, np.arange(1, len(cuts) + 1)
        # Between whole numbers, a slope starts from the one below its cut, and can reach the one above the last.
        is_whole = axis.movable and not (numbers > np.floor(numbers)).any()
        if is_whole:
            knots, positions = np.append(np.floor(cuts), np.floor(cuts[-1]) + 1), np.append(positions, len(cuts) + 1)
        clipped = np.minimum(np.fmax(numbers, knots[0]), knots[-1])
        n_rows = np.maximum(np.bincount(axis.codes, minlength=axis.n_bins + 1), 1)
        means = np.bincount(axis.codes, clipped, axis.n_bins + 1) / n_rows
        means[-1] = np.nan
        bins, name = np.arange(axis.n_bins + 1), axis.partition.attribute.name
        chosen = np.unique(np.linspace(0, len(knots) - 1, min(len(knots), _MOST_KNOTS)).round().astype(int)).tolist()
        ends = knots.tolist()
        for first in chosen:
            above, low = (bins >= positions[first]) & (bins < axis.n_bins), ends[first]
            # Over a single bin, or a single whole number, a step says the same more plainly.
            highs = [ends[last] for last in chosen if last - first >= 2 and 1e-200 < ends[last] - low < 1e200]
            if highs and self._is_enough(axis.support[above].sum()):
                tests, shares = ((at, above.tobytes()),), np.minimum(np.fmax(means - low, 0) / (np.c_[highs] - low), 1)
                for high, own in zip(highs, shares, strict=True):
                    yield Entry(tests, 1.0, axis.direction, slope_between(name, low, high, is_whole)), own

    def _of_several_columns(self, found: Sequence[tuple[Test, ...]]) -> Iterator[tuple[Entry, Array]]:
        """Each with the rows that it covers."""
        rules: dict[tuple[Test, ...], None] = {}
        for rule in found:
            for size in {*range(2, _LONGEST_PART + 1), max(len(rule), 2)}:
                rules |= dict.fromkeys(combinations(rule, size))
            # Beside rules for each column alone, another corner of two conditions may need fewer of them.
            for pair in combinations(rule, 2):
                rules |= dict.fromkeys(product(*({test: 0, self._opposite(test): 0} for test in pair)))
        untried = [rule for rule in rules if rule not in self._tried]
        self._tried.update(untried)
        for rule in untried:
            entry, holds = self._entry(rule), np.array([self._rows(test) for test in rule])
            n_failed = len(rule) - holds.sum(axis=0, dtype=np.uint8)
            cover, nearly = n_failed == 0, n_failed == 1
            n_covered, n_turned_away = np.count_nonzero(cover), [np.count_nonzero(nearly & ~own) for own in holds]
            earn_places = min(n_turned_away) > _LEAST_TURNED_AWAY * (n_covered + min(n_turned_away))
            if entry and n_covered and earn_places and self._is_enough_rows(cover):
                yield entry, cover

    def _rows(self, test: Test) -> Array:
        if test not in self._holds:
            self._holds[test] = _allowed(test).take(self._codes[test[0]])
        return self._holds[test]

    def _is_enough(self, support: float) -> bool:
        return support > 0 and support >= self._task.min_support

    def _is_enough_rows(self, cover: Array) -> bool:
        return not self._task.min_support or self._is_enough(self._task.support[cover].sum())

    def _entry(self, tests: tuple[Test, ...]) -> Entry | None:
        """None if no sign of its weight keeps the directions, or if a set of categories would be too long."""
        charges = [self._charge(test) for test in tests]
        length, signs = sum(own.length for own in charges), {sign for own in charges for sign in own.signs}
        return None if len(signs) > 1 or length == math.inf else Entry(tests, length, sum(signs))

    def _charge(self, test: Test) -> _Charge:
        if test not in self._charges:
            axis, allowed = self._axes[test[0]], test[1][:-1]
            if axis.partition.attribute.on_scale:
                ends = [way for way, is_open in ((1, allowed[0]), (-1, allowed[-1])) if any(allowed) and not is_open]
                signs = tuple(way * axis.direction for way in ends if axis.direction)
                self._charges[test] = _Charge(_BAND_LENGTH if len(ends) == 2 else 1.0, signs)
            else:
                self._charges[test] = _Charge(_length_of_set(self._condition(test), axis), ())
        return self._charges[test]

    def _opposite(self, test: Test) -> Test:
        """The test itself if one condition cannot say the opposite, as of a range with two ends."""
        axis, allowed = self._axes[test[0]], _allowed(test)
        if axis.partition.attribute.on_scale and allowed[:-1].any() and not (allowed[0] or allowed[-2]):
            return test
        return test[0], np.append(~allowed[:-1], ~allowed[-1] & (axis.support[-1] > 0)).tobytes()

    def _smaller_side(self, test: Test) -> Test:
        """A condition that most rows meet is better said of the few that do not, so that the base is the usual case."""
        support, opposite = self._axes[test[0]].support, self._opposite(test)
        others = support[_allowed(opposite)].sum()
        return opposite if others < support[_allowed(test)].sum() and self._is_enough(others) else test


def _length_of_set(condition: Condition, axis: Axis) -> float:
    n_listed, n_levels = len(condition.values or ()), sum(map(len, axis.partition.groups))
    each = max(_CATEGORY_LENGTH, round(math.log(n_levels / _FEW_CATEGORIES), 6))
    return math.inf if n_listed > MOST_CATEGORIES else 1 + max(each * n_listed - _CATEGORY_LENGTH, 0)


def _allowed(test: Test) -> Array:
    return np.frombuffer(test[1], dtype=bool)
