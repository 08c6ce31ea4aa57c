"""MLEM2 (Grzymala-Busse): a local covering of one approximation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.progress import Progress
from roughcut.learners.mlem2.index import build_index
from roughcut.learners.mlem2.kernels import drop_redundant_pairs, grow_rule, mark_block
from roughcut.learners.mlem2.records import Bookmarks, Conditions, Ends, Goal
from roughcut.sets.incomplete import DO_NOT_CARE, IncompleteTable


class ValueRange(NamedTuple):
    """A condition: the values from position `low` to position `high` of an attribute's domain."""

    attribute: int
    low: int
    high: int


@dataclass(frozen=True, eq=False)
class Complex:
    """A rule for the class `label`. `counts` is the weight of each class in its block."""

    conditions: tuple[ValueRange, ...]
    label: int
    counts: Array


class Induction:
    """Covers approximations in one table. `ranged` says which attributes lie on a scale.

    The kernels' arrays are made once, and hold one rule at a time.
    """

    def __init__(self, table: IncompleteTable, ranged: Array) -> None:
        self._table, self._index = table, build_index(table, ranged)
        n_attributes, n_rows = table.codes.shape

        def zeros(*shape: int) -> Array:
            return np.zeros(shape or n_attributes, dtype=np.int64)

        admits = np.zeros((n_attributes, table.n_missing_codes), dtype=bool)
        admits[:, -DO_NOT_CARE] = True
        self._rule = Conditions(
            low=zeros(),
            high=zeros(),
            low_step=zeros(),
            high_step=zeros(),
            admits=admits,
            failures=np.zeros(n_rows, dtype=np.int32),
        )
        self._marks = Bookmarks(
            used=zeros(),
            next_high=zeros(),
            next_low=zeros(),
            first_concept=zeros(n_attributes * table.n_classes),
            last_concept=zeros(n_attributes * table.n_classes),
            most_overlap=zeros(),
        )
        self._by_value, self._by_missing = zeros(self._index.offsets[-1] + 1), zeros(*admits.shape)

    def cover(self, approximation: Array, label: int, progress: Progress) -> tuple[list[Complex], Array]:
        """The rules for the rows in this mask, and which of those rows no rule covers."""
        index, rule, table = self._index, self._rule, self._table
        outside, outside_rows = (~approximation).astype(np.int32), np.flatnonzero(~approximation)
        to_cover, rules = np.flatnonzero(approximation), []
        times_covered = np.zeros(len(approximation), dtype=np.int32)
        while len(to_cover):
            progress.update(f"class {label + 1} of {table.n_classes}, {len(to_cover):,} rows to cover")
            goal = Goal(to_cover.copy(), np.zeros(len(approximation), dtype=bool), self._by_value, self._by_missing)
            if not grow_rule(index, rule, goal, self._marks, outside_rows):
                to_cover = to_cover[~goal.holds[to_cover]]  # A dead end: what is left of the goal is set aside.
                continue
            mark_block(index, rule)
            drop_redundant_pairs(index, rule, self._pairs_in_order(), outside)
            block = (rule.failures == 0).nonzero()[0]
            times_covered[block] += 1
            to_cover = to_cover[rule.failures[to_cover] > 0]
            counts = np.bincount(table.y[block], table.weights[block], table.n_classes)
            rules.append(Complex(self._merged_conditions(), label, counts))
        uncovered = approximation & (times_covered == 0)
        return self._without_redundant_rules(rules, times_covered), uncovered

    def _pairs_in_order(self) -> Ends:
        """The rule's pairs, in the order in which they were added."""
        steps = np.concatenate((self._rule.high_step, self._rule.low_step))
        present = steps.nonzero()[0]
        is_low, attributes = np.divmod(present[steps[present].argsort()], len(self._rule.low))
        return Ends(attributes, is_low)

    def _merged_conditions(self) -> tuple[ValueRange, ...]:
        """Both ends of an attribute merge into one condition, where the first of them stood."""
        low, high = self._rule.low, self._rule.high
        attributes = dict.fromkeys(self._pairs_in_order().attributes.tolist())
        return tuple([ValueRange(attribute, low.item(attribute), high.item(attribute)) for attribute in attributes])

    def _without_redundant_rules(self, rules: list[Complex], times_covered: Array) -> list[Complex]:
        """Visit the rules, the oldest first, and drop each whose rows the remaining ones all cover."""
        kept = []
        for rule in rules:
            block = self._block_of(rule)
            if (times_covered[block] == 1).any():
                kept.append(rule)
            else:
                times_covered[block] -= 1
        return kept

    def _block_of(self, found: Complex) -> Array:
        rule = self._rule
        rule.low_step.fill(0)
        rule.high_step.fill(0)
        for attribute, low, high in found.conditions:
            rule.low[attribute], rule.high[attribute], rule.high_step[attribute] = low, high, 1
        mark_block(self._index, rule)
        return (rule.failures == 0).nonzero()[0]
