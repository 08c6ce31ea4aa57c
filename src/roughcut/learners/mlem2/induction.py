"""MLEM2 (Grzymala-Busse): a local covering of one approximation."""

from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.progress import Progress
from roughcut.learners.mlem2.kernels import Index, drop_conditions, grow_rule, mark_block
from roughcut.sets.incomplete import CONCEPT, DO_NOT_CARE, IncompleteTable


@dataclass(frozen=True, eq=False)
class Complex:
    """A rule's conditions as (attribute, low, high), by position in the domains, and its block's class weights."""

    conditions: tuple[tuple[int, int, int], ...]
    label: int
    counts: Array


class Induction:
    """`ranged` says which attributes lie on a scale."""

    def __init__(self, table: IncompleteTable, ranged: Array) -> None:
        self._table, self._index = table, _index(table, ranged)
        n_attributes, n_rows = table.codes.shape
        self._low, self._high = np.zeros((2, n_attributes), dtype=np.int64)
        self._added = np.zeros((n_attributes, 2), dtype=np.int64)
        self._counts = np.zeros(self._index.offsets[-1] + 1, dtype=np.int64)
        self._failures = np.empty(n_rows, dtype=np.int32)

    def cover(self, approximation: Array, label: int, progress: Progress) -> tuple[list[Complex], Array]:
        """The rules for the rows in this mask, and which of those rows no rule covers."""
        index, rule = self._index, (self._low, self._high, self._added)
        outside, outside_rows = (~approximation).astype(np.int32), np.flatnonzero(~approximation)
        goal, rules = np.flatnonzero(approximation), []
        times_covered = np.zeros(len(approximation), dtype=np.int32)
        while len(goal):
            progress.update(f"class {label + 1} of {self._table.n_classes}, {len(goal):,} rows to cover")
            alive = np.zeros(len(approximation), dtype=bool)
            if not grow_rule(index, goal, outside_rows, self._counts, *rule, alive, self._failures):
                goal = goal[~alive[goal]]
                continue
            mark_block(index, *rule, self._failures)
            drop_conditions(index, outside, self._in_order_added(), *rule, self._failures)
            block = np.flatnonzero(self._failures == 0)
            times_covered[block] += 1
            goal = goal[self._failures[goal] > 0]
            # Both ends of an attribute merge into one condition, where the first of them stood.
            attributes = list(dict.fromkeys((self._in_order_added() // 2).tolist()))
            conditions = zip(attributes, self._low[attributes].tolist(), self._high[attributes].tolist(), strict=True)
            counts = np.bincount(self._table.y[block], self._table.weights[block], self._table.n_classes)
            rules.append(Complex(tuple(conditions), label, counts))
        uncovered = approximation & (times_covered == 0)
        return [found for found in rules if self._is_needed(found, times_covered)], uncovered

    def _in_order_added(self) -> Array:
        steps = self._added.ravel()
        present = steps.nonzero()[0]
        return present[steps[present].argsort()]

    def _is_needed(self, rule: Complex, times_covered: Array) -> bool:
        """Whether some row has only this rule. If not, the rule is taken out of `times_covered`."""
        self._added[:] = 0
        for attribute, low, high in rule.conditions:
            self._low[attribute], self._high[attribute], self._added[attribute, 0] = low, high, 1
        mark_block(self._index, self._low, self._high, self._added, self._failures)
        block = np.flatnonzero(self._failures == 0)
        needed = bool((times_covered[block] == 1).any())
        if not needed:
            times_covered[block] -= 1
        return needed


def _index(table: IncompleteTable, ranged: Array) -> Index:
    # Whole numbers keep ties exact while weights are added and taken away.
    whole = (table.weights % 1 == 0).all() and table.weights.sum() < 2**52
    weights = (table.weights if whole else np.ceil(table.weights * 2.0**48 / table.weights.sum())).astype(np.int64)
    n_values = np.array([len(domain) for domain in table.domains], dtype=np.int64)
    offsets, ranged = np.append(0, np.cumsum(n_values)), ranged & (n_values > 1)
    starts, values = table.concept_values
    sizes, sorted_rows, n_rows = (
        np.zeros((2, offsets[-1]), dtype=np.int64),
        [np.zeros(0, dtype=np.intp)],
        np.zeros(offsets[-1], dtype=np.int64),
    )
    lift = table.n_classes - CONCEPT
    for at, codes in enumerate(table.codes):
        span = slice(offsets[at], offsets[at + 1])
        masses = np.bincount(codes + lift, weights, lift + n_values[at]).astype(np.int64)
        sizes[:, span] = masses[lift:]
        for label in range(table.n_classes):
            own, mass = (
                values[starts[at * table.n_classes + label] : starts[at * table.n_classes + label + 1]],
                masses[lift + CONCEPT - label],
            )
            if len(own):
                # In a running total, such rows count from the first of their values that an interval reaches.
                sizes[0, span][own[0] if ranged[at] else own] += mass
                sizes[1, span][own[-1]] += mass
        if ranged[at]:
            sizes[0, span], sizes[1, span] = np.cumsum(sizes[0, span]), np.cumsum(sizes[1, span][::-1])[::-1]
            n_rows[span] = np.bincount(codes[codes >= 0], minlength=n_values[at])
            sorted_rows.append(np.argsort(codes)[int((codes < 0).sum()) :])
        sizes[:, span] += masses[lift + DO_NOT_CARE]
    # An attribute-concept value whose class has no value at all lies in no block, like a lost one.
    codes = table.codes
    if not table.complete:
        empty = (np.diff(starts) == 0).reshape(len(codes), table.n_classes)
        codes = np.where((codes <= CONCEPT) & empty[:, table.y], np.int32(-1), codes)
    row_starts, by_row = np.append(0, np.cumsum(n_rows)), np.ascontiguousarray(codes.T)
    return Index(
        np.ascontiguousarray(codes),
        by_row,
        weights,
        table.n_classes,
        ranged,
        np.argsort(~ranged, kind="stable"),
        offsets,
        starts,
        values,
        sizes,
        np.concatenate(sorted_rows),
        row_starts,
    )
