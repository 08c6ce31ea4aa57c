"""Fewer and more general rules for noisy tables, where an exact cover follows the noise. Not part of MLEM2."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.mlem2.induction import Complex
from roughcut.sets.granules import class_table
from roughcut.sets.incomplete import IncompleteTable

# Only each class's strongest rules are worth generalising; the rest cover a few rows each.
_STRONGEST = 30


@dataclass(frozen=True)
class Pruning:
    """Conditions go and intervals widen while a rule's plausibility does not fall, once it is shrunk to the base
    rate by `shrinkage` imagined rows.

    A rule stays if it is right on `share` of its class's rows that no better rule covers.
    """

    shrinkage: float
    share: float
    partial_matching: bool


def prunings(partial_matching: bool) -> list[Pruning]:
    choices = (True, False) if partial_matching else (False,)
    return [Pruning(*own) for own in product((0, 4, 16, 64), (0.0, 0.01, 0.025, 0.05, 0.1, 0.2), choices)]


class Pruner:
    def __init__(self, table: IncompleteTable, ranged: Array, rules: list[Complex]) -> None:
        self._table, self._ranged = table, ranged
        self._totals = np.bincount(table.y, table.weights, table.n_classes)
        ranked = sorted(rules, key=lambda rule: -rule.counts[rule.label])
        by_class = [[rule for rule in ranked if rule.label == label][:_STRONGEST] for label in range(table.n_classes)]
        self._rules = [rule for own in by_class for rule in own]
        self._shortened: dict[float, list[tuple[Complex, Array]]] = {}

    def prune(self, pruning: Pruning) -> list[Complex]:
        if pruning.shrinkage not in self._shortened:
            found = [self._shorten(rule, pruning.shrinkage) for rule in self._rules]
            found.sort(
                key=lambda pair: (pair[0].label, -self._quality(pair[0].counts, pair[0].label, pruning.shrinkage or 1))
            )
            self._shortened[pruning.shrinkage] = found
        left, kept = self._table.weights.copy(), []
        for rule, right in self._shortened[pruning.shrinkage]:
            if left[right].sum() > pruning.share * self._totals[rule.label]:
                left[right] = 0
                kept.append(rule)
        return kept

    def _quality(self, counts: Array, label: int, shrinkage: float) -> Array:
        prior = self._totals[label] / self._totals.sum()
        return np.asarray((counts[..., label] + shrinkage * prior) / (counts.sum(axis=-1) + shrinkage))

    def _shorten(self, rule: Complex, shrinkage: float) -> tuple[Complex, Array]:
        """The rule after dropping conditions and widening the rest, and the rows on which it is right."""
        table, conditions, counts = self._table, list(rule.conditions), rule.counts
        fails = ~np.array([table.block(*condition) for condition in conditions])
        while shrinkage and len(conditions) > 1:
            near = np.flatnonzero(fails.sum(axis=0) == 1)
            cells = fails[:, near].argmax(axis=0) * table.n_classes + table.y[near]
            wider = counts + np.bincount(cells, table.weights[near], len(fails) * len(counts)).reshape(len(fails), -1)
            qualities = self._quality(wider, rule.label, shrinkage)
            best = int(qualities.argmax())
            if qualities[best] < self._quality(counts, rule.label, shrinkage):
                break
            del conditions[best]
            fails, counts = np.delete(fails, best, axis=0), wider[best]
        for at, (attribute, *ends) in enumerate(conditions if shrinkage else ()):
            for side in (0, 1) if self._ranged[attribute] else ():
                near = np.flatnonzero(fails[at] & (fails.sum(axis=0) == 1))
                ends[side] = self._best_end(attribute, ends[side], side, near, counts, rule.label, shrinkage)
                conditions[at] = attribute, ends[0], ends[1]
                fails[at] = ~table.block(*conditions[at])
                counts = np.bincount(table.y, table.weights * ~fails.any(axis=0), table.n_classes)
        right = np.flatnonzero(~fails.any(axis=0) & (table.y == rule.label))
        return Complex(tuple(conditions), rule.label, counts), right

    def _best_end(
        self, attribute: int, end: int, upper: int, near: Array, counts: Array, label: int, shrinkage: float
    ) -> int:
        """Where an interval's end does best if it moves outwards, taking in the `near` rows that it passes."""
        table, codes = self._table, self._table.codes[attribute, near]
        way, n_places = (1, len(table.domains[attribute]) - end) if upper else (-1, end + 1)
        passed = (codes >= 0) & (way * (codes - end) > 0)
        distances = way * (codes[passed].astype(np.intp) - end)
        gained = class_table(distances, n_places, table.y[near[passed]], table.n_classes, table.weights[near[passed]])
        qualities = self._quality(counts + np.cumsum(gained, axis=0), label, shrinkage)
        ties = np.flatnonzero(qualities == qualities.max())
        return end + way * int(ties[-1] if ties[-1] == n_places - 1 else ties[len(ties) // 2])
