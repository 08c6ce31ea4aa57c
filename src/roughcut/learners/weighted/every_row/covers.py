"""The rows of a short table that meet some conditions, for a search that asks about the same ones again and again."""

from functools import reduce

import numpy as np

from roughcut._core.arrays import Array
from roughcut.rules import Condition
from roughcut.rules.model.condition import tester
from roughcut.table import Table


class Covers:
    """Each condition is tested once."""

    def __init__(self, table: Table) -> None:
        self._columns, self._n_rows = {column.name: column for column in table}, table.n_rows
        self._holding = dict[Condition, Array]()

    def mask(self, conditions: tuple[Condition, ...]) -> Array:
        return reduce(np.logical_and, map(self._holds, conditions), np.ones(self._n_rows, dtype=bool))

    def rows(self, conditions: tuple[Condition, ...]) -> Array:
        return np.flatnonzero(self.mask(conditions))

    def _holds(self, condition: Condition) -> Array:
        if condition not in self._holding:
            column = self._columns[condition.name]
            values = column.floats() if column.attribute.on_scale else column.values
            self._holding[condition] = tester(condition, column)(values)
        return self._holding[condition]
