"""The rules among which a compact model is chosen, and their products with the rows' values.

For each column there are its `singles`. Rules of several conditions come from the search, with their cuts moved to the
coarse ones and with each of their parts as a rule of its own, and from `crossing`.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations, product

import numpy as np
from scipy.sparse import csr_array

from roughcut._core.arrays import Array
from roughcut.learners.weighted import singles
from roughcut.learners.weighted.entries import Entry, Test, Tests
from roughcut.learners.weighted.pool_kernels import add_up_bins, add_up_covers, add_up_grades

# Longer parts of a longer rule are not tried.
_LONGEST_PART = 3
# What the sizes of one output's values add up to, as integers. Their sums are then exact, in any order.
_UNITS = 2.0**30
# A slope under a condition holds its amounts in a byte each.
_GRADES = 255


class Pool:
    """The first `n_singles` of the `entries` test one column. After the last entry come the task's kept rules."""

    def __init__(self, tests: Tests, found: Sequence[tuple[Test, ...]], slopes: bool) -> None:
        self.tests, task = tests, tests.task
        self._codes = np.array([axis.codes for axis in tests.axes], dtype=np.uint8)
        self._offsets = np.cumsum([0, *(axis.n_bins + 1 for axis in tests.axes)])
        offered = list[tuple[Entry, Array]]()
        for at in range(len(tests.axes)):
            offered += singles.steps(tests, at, (test for rule in found for test in rule if test[0] == at))
            offered += singles.slopes(tests, at) if slopes else ()
        self.entries, self.n_singles = [entry for entry, _ in offered], len(offered)
        self._by_bin = [values for _, values in offered]
        starts = self._offsets[[entry.tests[0][0] for entry in self.entries]]
        rows = np.cumsum([0, *map(len, self._by_bin)])
        columns = np.arange(rows[-1]) + np.repeat(starts - rows[:-1], np.diff(rows))
        cells = np.concatenate([[], *self._by_bin]), columns, rows
        self._basis = csr_array(cells, shape=(len(offered), self._offsets[-1]))
        self._squared_basis = self._basis.power(2)
        # The later entries by row: plain rules as `_covers` and slopes as `_grades`, with their positions.
        self._covers = self._grades = np.empty((0, len(task.targets)), dtype=np.uint8)
        self._covers_at, self._grades_at, self._tried = list[int](), list[int](), set[Entry]()
        self.add_parts_of(found)
        self._kept = np.array([rule.amounts for rule in task.kept]).reshape(len(task.kept), len(task.targets))

    def __len__(self) -> int:
        return len(self.entries) + len(self._kept)

    def add_parts_of(self, found: Sequence[tuple[Test, ...]]) -> None:
        """Offer these rules too, and their parts of several conditions."""
        rules: dict[tuple[Test, ...], None] = {}
        for rule in found:
            for size in {*range(2, _LONGEST_PART + 1), max(len(rule), 2)}:
                rules |= dict.fromkeys(combinations(rule, size))
            # Beside rules for each column alone, another corner of two conditions may need fewer of them.
            for pair in combinations(rule, 2):
                rules |= dict.fromkeys(product(*({test: 0, self.tests.opposite(test): 0} for test in pair)))
        self.add(filter(None, map(self.tests.entry, rules)))

    def add(self, entries: Iterable[Entry]) -> None:
        """Offer these entries of several conditions, as far as each condition earns its place."""
        untried = [entry for entry in dict.fromkeys(entries) if entry not in self._tried]
        self._tried.update(untried)
        covers, grades = [], []
        for entry in untried:
            if self.tests.earn_their_places(entry.tests, entry.slope_axis):
                (self._grades_at if entry.slope else self._covers_at).append(len(self.entries))
                self.entries.append(entry)
                if entry.slope:
                    grades.append(np.rint(self.tests.amounts(entry) * _GRADES).astype(np.uint8))
                else:
                    covers.append(self.tests.amounts(entry))
        self._covers, self._grades = np.vstack([self._covers, *covers]), np.vstack([self._grades, *grades])

    def column(self, position: int) -> Array:
        """An entry's amount for each row, as `products` takes it. Within a bin, a slope by itself has its mean."""
        if position < self.n_singles:
            return self._by_bin[position].take(self._codes[self.entries[position].tests[0][0]])
        if position >= len(self.entries):
            return np.asarray(self._kept[position - len(self.entries)])
        if self.entries[position].slope:
            return np.asarray(self._grades[self._grades_at.index(position)] / _GRADES)
        return np.asarray(self._covers[self._covers_at.index(position)])

    def products(self, values: Array, squared: bool = False) -> Array:
        """The sum over the rows of these values times each entry's amounts, or times their squares."""
        (unit, units), found = _in_units(values), np.empty(len(self))
        by_cover, by_grade = np.empty(len(self._covers), np.int64), np.empty(len(self._grades), np.int64)
        add_up_covers(self._covers, units, by_cover)
        if self._grades_at:
            add_up_grades(self._grades, units, squared, by_grade)
        found[: self.n_singles] = (self._squared_basis if squared else self._basis) @ self._histograms(units)
        found[self._covers_at], found[self._grades_at] = by_cover, by_grade / (_GRADES**2 if squared else _GRADES)
        found[len(self.entries) :] = ((self._kept**2 if squared else self._kept) * units).sum(axis=1)
        return unit * found

    def products_of_singles(self, values: Array) -> tuple[Array, Array]:
        """As `products`, both plain and squared."""
        unit, units = _in_units(values)
        histograms = unit * self._histograms(units)
        return self._basis @ histograms, self._squared_basis @ histograms

    def _histograms(self, units: Array) -> Array:
        by_bin = np.zeros(self._offsets[-1], np.int64)
        add_up_bins(self._codes, self._offsets, units, by_bin)
        return by_bin


def _in_units(values: Array) -> tuple[float, Array]:
    unit = max(float(np.abs(values).sum()), 1e-300) / _UNITS
    return unit, np.rint(values / unit).astype(np.int32)
