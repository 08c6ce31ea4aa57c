"""How far the classes of some rows are from what a model expects, and whether that makes them a pocket."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy.special import rel_entr

from roughcut._core.arrays import Array
from roughcut.learners.weighted.every_row.admission import beyond_noise
from roughcut.learners.weighted.every_row.yardsticks import clustering_of
from roughcut.rules import Condition
from roughcut.rules.model.condition import tester
from roughcut.table import Cases, Column

# A pocket gains this many nats on each row: as 100% do where 67% were expected, or 50% where 13% were.
_NATS_PER_ROW = 0.4
# As any rule of an ordered list, it needs this many rows.
_LEAST_ROWS = 10
# Each class costs a pass. Rarer ones than these have far more than their share of the sample.
_MOST_OUTPUTS = 12
_LEAST_SHARE = 1e-6
# A column of an array that is stored row by row is slow to read, so copies of the latest few are kept.
_PACKED_COLUMNS = 8


@dataclass(frozen=True, eq=False)
class Expectation:
    """By granule and class, the shares that the model has `answered`, and the `closest` that are known.

    Pockets are sought against the closest, as the rough edges of a short list would hide them.
    """

    granule_of_row: Array
    answered: Array
    closest: Array

    @classmethod
    def of(cls, cases: Cases, granule_of_row: Array, answered: Array, own: Array) -> Self:
        """From shares of the fit weights. What a granule's `own` shares know but its answer lost is sought again."""
        answered, own = (_without_class_weights(shares, cases.class_weights) for shares in (answered, own))
        is_lost = rel_entr(own, answered).sum(axis=1, keepdims=True).round(9) > _NATS_PER_ROW
        return cls(granule_of_row, answered, np.where(is_lost, answered, own))


def _without_class_weights(shares: Array, class_weights: Array) -> Array:
    plain = np.maximum(shares / np.where(class_weights > 0, class_weights, np.inf), 1e-300)
    return np.asarray((plain / plain.sum(axis=1, keepdims=True)).clip(_LEAST_SHARE, 1 - _LEAST_SHARE).round(9))


class Verdicts(NamedTuple):
    """For each of some sets of rows: the chi-square by which it passes as a pocket, or 0; and if it has too many."""

    lead: Array
    has_more: Array


class Residuals:
    """The rows that no pocket has taken yet. The others have no `weights`."""

    def __init__(self, cases: Cases, expectation: Expectation, n_columns: int) -> None:
        self.cases, self.expectation = cases, expectation
        self.weights = np.where(cases.class_weights[cases.y] > 0, cases.weights, 0.0)
        self.is_free = np.ones(len(cases), dtype=bool)
        by_size = np.argsort(-cases.counts * (cases.class_weights > 0), kind="stable").tolist()
        self.outputs = by_size[1:] if len(by_size) <= 2 else by_size[:_MOST_OUTPUTS]
        self._n_columns, self._clustering = n_columns, clustering_of(cases)
        self._packed = lru_cache(_PACKED_COLUMNS)(_packed)

    def rows_meeting(self, conditions: tuple[Condition, ...]) -> Array:
        """Of the free rows. A pocket has few, so each condition is tested only on those that met the ones before."""
        rows = None
        for condition in conditions:
            column = self.cases.table.columns[self.cases.table.position(condition.name)]
            column = self._packed(column) if rows is None else column.take(rows)
            meets = tester(condition, column)(column.floats() if column.attribute.on_scale else column.values)
            rows = np.flatnonzero(meets & self.is_free) if rows is None else rows.compress(meets)
        return np.flatnonzero(self.is_free) if rows is None else rows

    def take(self, rows: Array) -> None:
        self.weights[rows], self.is_free[rows] = 0, False

    def significance(self, n_conditions: int, n_more_ways: int = 1) -> float:
        n_searches = len(self.outputs) * n_more_ways
        return beyond_noise(n_searches, self._n_columns, n_conditions) * self._clustering

    def judge(self, rows: Array, sets: Array, n_sets: int, label: int, price: float) -> Verdicts:
        """Each of the `rows` is in one of the `sets`. They are tested as if all of a set had the same expectation.

        Rows that differ in it vary less than that, so the test errs on the safe side.
        """
        cases, weights = self.cases, self.weights[rows]
        answered = self.expectation.answered[self.expectation.granule_of_row[rows], label]
        sizes, hits, expected, squares, n_rows = (
            np.bincount(sets, own, n_sets)
            for own in (
                weights,
                weights * (cases.y[rows] == label),
                weights * answered,
                weights**2 / cases.frequencies[rows],
                (weights > 0) * cases.people[rows],
            )
        )
        seen, due = (np.minimum(own / np.maximum(sizes, 1e-300), 1) for own in (hits, expected))
        nats = (rel_entr(seen, due) + rel_entr(1 - seen, 1 - due)).round(9)
        leads = (2 * nats * sizes**2 / np.maximum(squares, 1e-300) - price).round(6)
        passes = (nats >= _NATS_PER_ROW) & (n_rows.round(6) >= _LEAST_ROWS) & (leads > 0)
        return Verdicts(np.where(passes, leads, 0.0), seen > due)


def _packed(column: Column) -> Column:
    return replace(column, values=np.ascontiguousarray(column.values))
