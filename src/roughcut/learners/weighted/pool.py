"""The rules among which a compact model is chosen, and their products with the rows' values.

For each column there are its `singles`. Rules of several conditions come from the search, with their cuts moved to the
coarse ones and with each of their parts as a rule of its own, and from `crossing`.
"""

from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.sparse import csr_array

from roughcut._core.arrays import Array
from roughcut.learners.weighted import singles
from roughcut.learners.weighted.entries import Entry, Test, Tests
from roughcut.learners.weighted.pool_kernels import GRADES, add_up_bins, add_up_covers, add_up_grades, in_units
from roughcut.table.special import OffTheScale

# Longer parts of a longer rule are not tried.
_LONGEST_PART = 3


@dataclass(frozen=True, eq=False)
class _Block:
    """The entries from the position `start` on, by row (uint8): covers or, if `is_graded`, a slope's `GRADES`."""

    start: int
    amounts: Array
    is_graded: bool

    def products(self, units: Array, squared: bool) -> Array:
        if self.is_graded:
            return add_up_grades(self.amounts, units, squared) / (GRADES**2 if squared else GRADES)
        return add_up_covers(self.amounts, units)


class Pool:
    """The `entries` begin with a stand-in for each of the task's kept rules. Those of `singles` test one column."""

    def __init__(self, tests: Tests, found: Sequence[tuple[Test, ...]], slopes: bool) -> None:
        self.tests, task = tests, tests.task
        self.codes = np.array([axis.codes for axis in tests.axes], dtype=np.uint8)
        self.offsets = np.cumsum([0, *(axis.n_bins + 1 for axis in tests.axes)])
        self._kept = np.array([rule.amounts for rule in task.kept]).reshape(len(task.kept), len(task.targets))
        offers = []
        for at in range(len(tests.axes)):
            offers.append(singles.steps(tests, at, (test for rule in found for test in rule if test[0] == at)))
            offers += [singles.slopes(tests, at)] if slopes else []
        self.entries = [*[Entry((), 0.0)] * len(task.kept), *(entry for own in offers for entry in own.entries)]
        self.singles = range(len(task.kept), len(self.entries))
        self.basis = self._basis(offers)
        self.squared_basis = csr_array((self.basis.data**2, self.basis.indices, self.basis.indptr), self.basis.shape)
        self._blocks, self._tried = list[_Block](), set[Entry]()
        self._add_parts_of(found)

    def off_the_scale(self) -> list[int]:
        """The positions of the entries that name one special code."""
        axes = {at for at, axis in enumerate(self.tests.axes) if isinstance(axis.partition, OffTheScale)}
        return [at for at in self.singles if self.entries[at].tests[0][0] in axes] if axes else []

    def _add_parts_of(self, found: Sequence[tuple[Test, ...]]) -> None:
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
        earning = list(filter(self.tests.earns_its_conditions, untried))
        for is_graded in (False, True):
            if own := [entry for entry in earning if (entry.ramp is not None) == is_graded]:
                self._blocks.append(_Block(len(self.entries), self.tests.bytes_by_row(own), is_graded))
                self.entries += own

    def column(self, position: int) -> Array:
        """An entry's amount for each row, as `products` takes it. Within a bin, a slope by itself has its mean."""
        if position < self.singles.start:
            return np.asarray(self._kept[position])
        if position in self.singles:
            first, last = self.basis.indptr[position - self.singles.start :][:2]
            return np.asarray(self.basis.data[first:last].take(self.codes[self.entries[position].tests[0][0]]))
        block = self._blocks[bisect(self._blocks, position, key=lambda own: own.start) - 1]
        amounts = block.amounts[position - block.start]
        return np.asarray(amounts * (1 / GRADES) if block.is_graded else amounts)

    def products(self, values: Array, start: int = 0, squared: bool = False) -> Array:
        """The sum over the rows of these values times each entry's amounts, or times their squares.

        A `start` is an earlier number of entries, whose products are then left out.
        """
        unit, units = in_units(values)
        found = [block.products(units, squared) for block in self._blocks if block.start >= start]
        if not start:
            basis, kept = (self.squared_basis, self._kept**2) if squared else (self.basis, self._kept)
            found = [(kept * units).sum(axis=1), basis @ add_up_bins(self.codes, self.offsets, units), *found]
        return unit * np.concatenate([[], *found])

    def _basis(self, offers: list[singles.Offer]) -> csr_array:
        """By single and by the bins of all axes."""
        widths = np.repeat([own.by_bin.shape[1] for own in offers], [len(own.entries) for own in offers])
        starts = self.offsets[[self.entries[at].tests[0][0] for at in self.singles]]
        rows = np.append(0, np.cumsum(widths, dtype=np.intp))
        columns = np.arange(rows[-1]) + np.repeat(starts - rows[:-1], np.diff(rows))
        cells = np.concatenate([[], *(own.by_bin.ravel() for own in offers)]), columns, rows
        return csr_array(cells, shape=(len(self.singles), self.offsets[-1]))
