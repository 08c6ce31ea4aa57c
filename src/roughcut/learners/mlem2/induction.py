"""MLEM2 (Grzymala-Busse): a local covering of one approximation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.progress import Progress
from roughcut.learners.mlem2.block_kernels import find_block
from roughcut.learners.mlem2.index import build_blocks, build_index, build_queues, packed, rows_in, shortened
from roughcut.learners.mlem2.kernels import DEAD_END, PAUSED, grow_rule
from roughcut.learners.mlem2.records import Bookmarks, Conditions, Ends, Goal, Groups, Queues
from roughcut.sets.incomplete import DO_NOT_CARE, IncompleteTable

# The queues are rid of covered rows once less than this share of them is still to cover.
_QUEUED_SHARE = 0.9
# Looking at this many rows one by one takes about as long as finding the whole block of a rule in a small table.
_LEAST_PATIENCE = 1000
_REMEMBERED_ROWS = 32
_NO_PAIRS = Ends(np.zeros(0, dtype=np.intp), np.zeros(0, dtype=np.intp))
_NO_ROWS = np.zeros(0, dtype=np.uint64)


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
        self._table, self._index, self._blocks = table, build_index(table, ranged), build_blocks(table)
        self._queues = build_queues(table, self._blocks, self._index.ranged)
        n_attributes, n_words = len(table.codes), self._blocks.before.shape[2]

        def zeros(*shape: int) -> Array:
            return np.zeros(shape or n_attributes, dtype=np.int64)

        admits = np.zeros((n_attributes, table.n_missing_codes), dtype=bool)
        admits[:, -DO_NOT_CARE] = True
        self._rule = Conditions(low=zeros(), high=zeros(), low_step=zeros(), high_step=zeros())
        self._groups = Groups(*(zeros(n_attributes, 4) for _ in Groups._fields))
        self._marks = Bookmarks(
            counts=zeros(4),
            used=zeros(),
            admits=admits,
            first_concept=zeros(n_attributes * table.n_classes),
            last_concept=zeros(n_attributes * table.n_classes),
            most_overlap=zeros(),
            offers=zeros(n_attributes, 2),
            lost=zeros(),
            stale=np.zeros(n_attributes, dtype=bool),
            bracket=zeros(2 << (n_attributes - 1).bit_length(), 3),
        )
        self._tallies = zeros(self._index.tally_offsets[-1])
        self._by_attribute = np.zeros((n_attributes, n_words), dtype=np.uint64)
        self._patience = _LEAST_PATIENCE + n_words // 4

    def cover(self, approximation: Array, label: int, progress: Progress) -> tuple[list[Complex], Array]:
        """The rules for the rows in this mask, and which of those rows no rule covers."""
        table, outside, outside_rows = self._table, packed(~approximation), np.flatnonzero(~approximation)
        is_left, rules, some_rows = approximation.copy(), [], []
        queues, queued = self._queues, np.arange(len(approximation))
        times_covered = np.zeros(len(approximation), dtype=np.int32)
        while n_left := np.count_nonzero(is_left):
            progress.update(f"class {label + 1} of {table.n_classes}, {n_left:,} rows to cover")
            if n_left < _QUEUED_SHARE * len(queued):
                queues, queued = shortened(queues, is_left), np.flatnonzero(is_left)
            goal = Goal(queued.copy(), is_left.astype(np.uint8), self._tallies)
            if not self._grow(goal, queues, outside, outside_rows):
                is_left &= goal.state == 0  # A dead end: what is left of the goal is set aside.
                continue
            block = rows_in(self._block(self._pairs_in_order(), outside))
            some_rows.append(block[is_left[block]][:_REMEMBERED_ROWS].copy())
            times_covered[block] += 1
            is_left[block] = False
            counts = np.bincount(table.y[block], table.weights[block], table.n_classes)
            rules.append(Complex(self._merged_conditions(), label, counts))
        uncovered = approximation & (times_covered == 0)
        return self._without_redundant_rules(rules, some_rows, times_covered), uncovered

    def _grow(self, goal: Goal, queues: Queues, outside: Array, suspects: Array) -> bool:
        """Grow a new rule until its block holds no row from `outside`, which `suspects` lists. False at a dead end."""
        self._marks.counts.fill(0)
        while True:
            outcome = grow_rule(
                self._index, self._rule, goal, queues, self._groups, self._marks, suspects, self._patience
            )
            if outcome != PAUSED:
                return outcome != DEAD_END
            suspects = rows_in(self._block() & outside)
            if not len(suspects):
                return True

    def _block(self, pairs: Ends = _NO_PAIRS, outside: Array = _NO_ROWS) -> Array:
        """The rule's block, after dropping those of `pairs` that keep out no row of `outside`."""
        block = np.empty(self._by_attribute.shape[1], dtype=np.uint64)
        find_block(self._blocks, self._rule, pairs, outside, self._by_attribute, block)
        return block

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

    def _without_redundant_rules(
        self, rules: list[Complex], some_rows: list[Array], times_covered: Array
    ) -> list[Complex]:
        """Visit the rules, the oldest first, and drop each whose rows the remaining ones all cover.

        `some_rows` of each rule's block mostly settle that, without the whole block.
        """
        kept = []
        for rule, rows in zip(rules, some_rows, strict=True):
            block = rows if (times_covered[rows] == 1).any() else self._block_of(rule)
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
        return rows_in(self._block())
