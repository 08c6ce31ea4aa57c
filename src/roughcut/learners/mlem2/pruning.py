"""Fewer and more general rules for noisy tables, where an exact cover follows the noise. Not part of MLEM2."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.statistics import cross_table
from roughcut.learners.mlem2.induction import Complex, ValueRange
from roughcut.sets.incomplete import IncompleteTable

# Only each class's strongest rules are worth generalising; the rest cover a few rows each.
_STRONGEST = 30
# The settings that cross-validation chooses among. Each runs from no pruning to a handful of broad rules.
_SHRINKAGES = (0, 4, 16, 64)
_SHARES = (0.0, 0.01, 0.025, 0.05, 0.1, 0.2)


@dataclass(frozen=True)
class Pruning:
    """One way to prune.

    A rule's *quality* is its plausibility, shrunk to the base rate by `shrinkage` imagined rows. Conditions go and
    intervals widen while the quality does not fall; with no shrinkage, rules stay as they are. A rule is then kept if
    it is right on `share` of its class's rows that no better rule covers.
    """

    shrinkage: float
    share: float
    partial_matching: bool


def prunings(partial_matching: bool) -> list[Pruning]:
    choices = (True, False) if partial_matching else (False,)
    return [Pruning(*own) for own in product(_SHRINKAGES, _SHARES, choices)]


class _Candidate(NamedTuple):
    rule: Complex
    right_rows: Array


@dataclass
class _Draft:
    """A rule while it is made more general. `fails[condition, row]` and `counts` are kept in step with it."""

    conditions: list[ValueRange]
    label: int
    counts: Array
    fails: Array
    shrinkage: float


class Pruner:
    def __init__(self, table: IncompleteTable, ranged: Array, rules: list[Complex]) -> None:
        self._table, self._ranged = table, ranged
        self._totals = np.bincount(table.y, table.weights, table.n_classes)
        ranked = sorted(rules, key=lambda rule: -rule.counts[rule.label])
        by_class = [[rule for rule in ranked if rule.label == label][:_STRONGEST] for label in range(table.n_classes)]
        self._rules = [rule for own in by_class for rule in own]
        self._by_shrinkage: dict[float, list[_Candidate]] = {}

    def prune(self, pruning: Pruning) -> list[Complex]:
        if pruning.shrinkage not in self._by_shrinkage:
            self._by_shrinkage[pruning.shrinkage] = self._candidates(pruning.shrinkage)
        uncovered, kept = self._table.weights.copy(), []
        for rule, right_rows in self._by_shrinkage[pruning.shrinkage]:
            if uncovered[right_rows].sum() > pruning.share * self._totals[rule.label]:
                uncovered[right_rows] = 0
                kept.append(rule)
        return kept

    def _candidates(self, shrinkage: float) -> list[_Candidate]:
        """The generalised rules, class by class, the best first."""

        def rank(candidate: _Candidate) -> tuple[int, float]:
            # With no shrinkage at all, every certain rule would tie.
            rule = candidate.rule
            return rule.label, -float(self._quality(rule.counts, rule.label, shrinkage or 1))

        return sorted((self._generalised(rule, shrinkage) for rule in self._rules), key=rank)

    def _quality(self, counts: Array, label: int, shrinkage: float) -> Array:
        prior = self._totals[label] / self._totals.sum()
        return np.asarray((counts[..., label] + shrinkage * prior) / (counts.sum(axis=-1) + shrinkage))

    def _generalised(self, rule: Complex, shrinkage: float) -> _Candidate:
        fails = ~np.array([self._table.block(*condition) for condition in rule.conditions])
        draft = _Draft(list(rule.conditions), rule.label, rule.counts, fails, shrinkage)
        if shrinkage:
            self._drop_conditions(draft)
            self._widen_intervals(draft)
        right_rows = np.flatnonzero(~draft.fails.any(axis=0) & (self._table.y == rule.label))
        return _Candidate(Complex(tuple(draft.conditions), rule.label, draft.counts), right_rows)

    def _drop_conditions(self, draft: _Draft) -> None:
        """Drop the condition whose loss leaves the best quality, for as long as that is no worse."""
        while len(draft.conditions) > 1:
            near_misses = np.flatnonzero(draft.fails.sum(axis=0) == 1)
            failed = draft.fails[:, near_misses].argmax(axis=0)
            counts_without = draft.counts + self._class_weights(near_misses, failed, len(draft.conditions))
            qualities = self._quality(counts_without, draft.label, draft.shrinkage)
            best = int(qualities.argmax())
            if qualities[best] < self._quality(draft.counts, draft.label, draft.shrinkage):
                break
            del draft.conditions[best]
            draft.fails, draft.counts = np.delete(draft.fails, best, axis=0), counts_without[best]

    def _widen_intervals(self, draft: _Draft) -> None:
        table = self._table
        for at, condition in enumerate(draft.conditions):
            if not self._ranged[condition.attribute]:
                continue
            for upwards in (False, True):
                end = self._best_end(draft, at, upwards)
                condition = condition._replace(high=end) if upwards else condition._replace(low=end)
                draft.conditions[at], draft.fails[at] = condition, ~table.block(*condition)
                draft.counts = np.bincount(table.y, table.weights * ~draft.fails.any(axis=0), table.n_classes)

    def _best_end(self, draft: _Draft, at: int, upwards: bool) -> int:
        """Where one end of a condition does best if it moves outwards, taking in the near misses that it passes."""
        attribute, low, high = draft.conditions[at]
        if upwards:
            end, direction, n_places = high, 1, len(self._table.domains[attribute]) - high
        else:
            end, direction, n_places = low, -1, low + 1
        near_misses = np.flatnonzero(draft.fails[at] & (draft.fails.sum(axis=0) == 1))
        codes = self._table.codes[attribute, near_misses]
        distances = direction * (codes.astype(np.intp) - end)
        passed = (codes >= 0) & (distances > 0)
        gained = self._class_weights(near_misses[passed], distances[passed], n_places)
        qualities = self._quality(draft.counts + np.cumsum(gained, axis=0), draft.label, draft.shrinkage)
        # Of equally good places, an open end is the simplest, and otherwise the middle one is the safest.
        ties = np.flatnonzero(qualities == qualities.max())
        return end + direction * int(ties[-1] if ties[-1] == n_places - 1 else ties[len(ties) // 2])

    def _class_weights(self, rows: Array, groups: Array, n_groups: int) -> Array:
        """The weight of each class (second axis) in each group of these rows."""
        return cross_table(groups, n_groups, self._table.y[rows], self._table.n_classes, self._table.weights[rows])
