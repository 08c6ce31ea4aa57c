"""Fewer and more general rules for noisy tables, where an exact cover follows the noise. Not part of MLEM2."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.mlem2.induction import Complex
from roughcut.sets.incomplete import IncompleteTable

# Only each class's strongest rules are worth generalising; the rest cover a few rows each.
_STRONGEST = 60


@dataclass(frozen=True)
class Pruning:
    """Conditions go while a rule's plausibility, shrunk to the base rate by `shrinkage` imagined rows, does not fall.

    A rule stays if it is right on `share` of its class's rows that no better rule covers.
    """

    shrinkage: float
    share: float
    partial_matching: bool


def prunings(partial_matching: bool) -> list[Pruning]:
    choices = (True, False) if partial_matching else (False,)
    return [Pruning(*own) for own in product((0, 4, 16, 64), (0.0, 0.01, 0.025, 0.05, 0.1, 0.2), choices)]


class Pruner:
    def __init__(self, table: IncompleteTable, rules: list[Complex]) -> None:
        self._table = table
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
        """The rule after dropping conditions, and the rows on which it is right."""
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
        return Complex(tuple(conditions), rule.label, counts), np.flatnonzero(
            ~fails.any(axis=0) & (table.y == rule.label)
        )
