"""A table of attributes and a decision, as rough-set theory sees it."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.sets.approximation import Approximation
from roughcut.sets.granules import granulate, rows_by_granule, some_row_of_each
from roughcut.table import Table
from roughcut.table.target import class_position, read_labels

Attributes: TypeAlias = Iterable[str | int] | str | int | None


class DecisionTable:
    """Pawlak's rough sets on the values as given: nothing is cut, and missing is a value like any other.

    Methods take `attributes` by name or position, and default to all. Rows are given by position.

    >>> table = DecisionTable({"fever": ["yes", "yes", "no"]}, ["flu", "well", "well"])
    >>> well = table.approximate("well")
    >>> well.lower, well.boundary, well.category
    (array([2]), array([0, 1]), 'externally undefinable')
    """

    def __init__(self, X: Any, y: Any) -> None:
        self._table = Table.of(X)
        if not self._table.n_rows:
            raise RoughcutError("The table has no rows.")
        self._y, self.classes = read_labels(y, self._table.n_rows)
        if (self._y < 0).any():
            raise RoughcutError(f"Row {int(self._y.argmin()) + 1} has no decision. Leave out such rows first.")
        self.attributes = self._table.names
        self._codes: dict[int, tuple[Array, int]] = {}
        self._last_granules: tuple[list[int], tuple[Array, int]] | None = None

    def __len__(self) -> int:
        return self._table.n_rows

    def __repr__(self) -> str:
        return f"<DecisionTable: {len(self):,} rows, {len(self.attributes)} attributes, {len(self.classes)} classes>"

    def granules(self, attributes: Attributes = None) -> list[Array]:
        """The classes of rows that agree on all the attributes, in the order of their first rows."""
        return rows_by_granule(*self._granulate(attributes))

    def membership(self, decision: Any, attributes: Attributes = None) -> Array:
        """Each row's rough membership: the share of its granule that has the decision."""
        return self._membership(self._y == class_position(self.classes, decision), attributes)

    def approximate(self, decision: Any, attributes: Attributes = None) -> Approximation:
        """Approximate the rows of one decision: by the granules inside them, and by those that meet them."""
        return self.approximate_rows(self._y == class_position(self.classes, decision), attributes)

    def approximate_rows(self, rows: Any, attributes: Attributes = None) -> Approximation:
        """Approximate any set of rows, given as positions or as a mask."""
        chosen = np.asarray(rows if isinstance(rows, np.ndarray) else list(rows))
        inside = np.zeros(len(self), dtype=bool)
        inside[chosen if len(chosen) else []] = True
        share = self._membership(inside, attributes)
        return Approximation.of(share == 1, share > 0)

    def positive_region(self, attributes: Attributes = None) -> Array:
        """The rows whose granule has a single decision: the union of all lower approximations."""
        granules, count = self._granulate(attributes)
        typical = self._y[some_row_of_each(granules, count)]
        mixed = np.zeros(count, dtype=bool)
        mixed[granules[self._y != typical[granules]]] = True
        return np.flatnonzero(~mixed[granules])

    def dependency(self, attributes: Attributes = None) -> float:
        """The share of rows in the positive region."""
        return len(self.positive_region(attributes)) / len(self)

    def _membership(self, inside: Array, attributes: Attributes) -> Array:
        granules, count = self._granulate(attributes)
        return np.asarray((np.bincount(granules[inside], minlength=count) / np.bincount(granules))[granules])

    def _positions(self, attributes: Attributes) -> list[int]:
        if attributes is None:
            return list(range(len(self.attributes)))
        listed = [attributes] if isinstance(attributes, str | int) else attributes
        return sorted({self._table.position(name) for name in listed})

    def _column(self, position: int) -> tuple[Array, int]:
        if position not in self._codes:
            self._codes[position] = self._table.columns[position].codes()
        return self._codes[position]

    def _granulate(self, attributes: Attributes) -> tuple[Array, int]:
        # Callers usually ask about each class in turn, on the same attributes.
        positions = self._positions(attributes)
        if self._last_granules is None or self._last_granules[0] != positions:
            self._last_granules = positions, granulate(map(self._column, positions), len(self))
        return self._last_granules[1]
