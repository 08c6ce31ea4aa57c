"""From cuts to what each rule says: the granules' smoothed shares, as a rule for each or as a short list."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.statistics import cross_table
from roughcut.cuts.optimised import SEARCH_ROWS
from roughcut.learners.rough_set.grid import Grid
from roughcut.learners.rough_set.ordered_list import ListedRule, ordered_list, worth_of
from roughcut.learners.rough_set.pockets import Expectation, Pocket
from roughcut.learners.rough_set.smoothing import shrinkage_after_search, shrunk, smoothed
from roughcut.learners.rough_set.tree import information
from roughcut.rules import Condition
from roughcut.rules.model.condition import condition_of_parts
from roughcut.table import Cases
from roughcut.table.partition import Partition

RULES_PER_CLASS = 14
# A pocket is unlike its neighbours, so it borrows only this many imagined rows, which have the classes' shares.
_POCKET_SMOOTHING = 2.0
# A rule of fewer rows than this in the sample may have its cuts in the wrong places.
_RARE_ROWS = 120


class Found(NamedTuple):
    """A rule's conditions, the weight of each class among the rows that reach it, and its probabilities."""

    conditions: tuple[Condition, ...]
    counts: Array
    shares: Array


def of_pocket(pocket: Pocket, cases: Cases, smoothing: float | str) -> Found:
    counts = np.bincount(cases.y[pocket.rows], cases.weights[pocket.rows], len(cases.classes))
    masses = counts * cases.class_weights * cases.evidence
    masses += cases.prior * (_POCKET_SMOOTHING if isinstance(smoothing, str) else smoothing)
    return Found(pocket.conditions, counts, masses / masses.sum())


@dataclass(frozen=True, eq=False)
class GranuleFit:
    """`probabilities` are by granule and class. If there are `listed` rules, they answer in place of the granules."""

    cases: Cases
    grid: Grid
    probabilities: Array
    listed: list[ListedRule] | None = None
    shrinkage: float = 1.0

    @classmethod
    def of(
        cls,
        cases: Cases,
        partitions: Mapping[int, Partition],
        smoothing: float | str,
        rng: np.random.Generator,
        pockets: Sequence[Pocket] = (),
    ) -> Self:
        """The granules of each of the `pockets` share its probabilities, which smoothing would wash out."""
        grid = Grid.of(cases, partitions)
        probabilities = smoothed(grid, cases, smoothing, rng)
        for pocket in pockets if smoothing else ():
            probabilities[grid.granule_of_row[pocket.rows]] = of_pocket(pocket, cases, smoothing).shares
        return cls(cases, grid, probabilities)

    @functools.cached_property
    def _masses(self) -> Array:
        sizes = self.grid.counts @ self.cases.class_weights
        return np.asarray(self.probabilities * sizes[:, None] * self.cases.evidence)

    def shortened(self, max_rules: int, shrinks: bool) -> Self:
        shrinkage = shrinkage_after_search(self.grid, self._masses) if shrinks else 1.0
        return replace(self, listed=ordered_list(self.grid, self._masses, max_rules), shrinkage=shrinkage)

    def beside(self, pockets: Sequence[Pocket], smoothing: float | str, rng: np.random.Generator, room: int) -> Self:
        """The list for the rows that the pockets leave, of at most `room` rules: this one, or a new one if better."""
        cases, weights = self.cases, np.array(self.cases.weights)
        weights[np.concatenate([pocket.rows for pocket in pockets])] = 0
        counts = cross_table(self.grid.granule_of_row, len(self.probabilities), cases.y, len(cases.classes), weights)
        grid = replace(self.grid, counts=counts)
        # The pockets' rows are so unlike their granules that they would ask for next to no smoothing.
        left = np.flatnonzero(weights)
        of_left = replace(grid, granule_of_row=grid.granule_of_row[left])
        rest = replace(self, grid=grid, probabilities=smoothed(of_left, cases.take(left), smoothing, rng))
        lists = [own for own in (self.listed or [], ordered_list(grid, rest._masses, room)) if len(own) <= room]
        best = max(lists, key=lambda own: worth_of(own, rest._masses))
        *first, last = [rule for rule in best if counts[rule.granules].any()] or [
            ListedRule((), np.arange(len(counts)))
        ]
        return replace(rest, listed=[*first, replace(last, conditions=())])

    @property
    def found(self) -> list[Found]:
        return self._by_granule() if self.listed is None else [self._of_listed(rule) for rule in self.listed]

    def expectation(self) -> Expectation:
        """What the rules say of each granule. A sample's rare rules are left out, for all rows to find anew."""
        cases, was_sampled = self.cases, self.cases.n_observations > SEARCH_ROWS
        if was_sampled and self.listed is None:  # Only a list tells a rare rule from a thin granule.
            return self.shortened(RULES_PER_CLASS * len(cases.classes), shrinks=False).expectation()
        answered, sizes = self.probabilities.copy(), self.grid.counts.sum(axis=1)
        rare = _RARE_ROWS / SEARCH_ROWS * sizes.sum() if was_sampled else 0
        if self.listed is not None:
            answered[:] = cases.prior
        for rule in self.listed or ():
            if sizes[rule.granules].sum() >= rare:
                answered[rule.granules] = self._shares(rule)
        return Expectation.of(cases, self.grid.granule_of_row, answered, self.probabilities)

    def _shares(self, rule: ListedRule) -> Array:
        own = self._masses[rule.granules].sum(axis=0)
        return np.asarray(own / own.sum() if own.any() else self._masses.sum(axis=0) / self._masses.sum())

    def _of_listed(self, rule: ListedRule) -> Found:
        shares = shrunk(self._shares(rule), self.cases.prior, self.shrinkage)
        return Found(rule.conditions, self.grid.counts[rule.granules].sum(axis=0), shares)

    def _by_granule(self) -> list[Found]:
        """The most telling first."""
        grid = self.grid

        @functools.cache
        def condition(attribute: int, part: int) -> Condition:
            missing = part == grid.partitions[attribute].n_parts
            return condition_of_parts(grid.partitions[attribute], [] if missing else [part], missing)

        def rule(granule: int) -> Found:
            conditions = tuple(condition(*pair) for pair in enumerate(grid.parts[:, granule].tolist()))
            return Found(conditions, grid.counts[granule], self.probabilities[granule])

        order = np.argsort(-information(self._masses, self.cases.prior), kind="stable")
        return list(map(rule, order)) if grid.partitions else []
