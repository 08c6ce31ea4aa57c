"""A table of criteria and ordered classes, as the dominance-based rough set approach sees it."""

from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_count, check_number, note
from roughcut.sets import reducts
from roughcut.sets.all_reducts import Reducts, named_reducts
from roughcut.sets.approximation import Approximation
from roughcut.sets.criteria import Quality
from roughcut.sets.dominance.ranked import Consistency, RankedRows, Union
from roughcut.sets.dominance.violations import Violations
from roughcut.sets.named_table import Attributes, NamedTable, check_decisions
from roughcut.table.labels import class_position
from roughcut.table.preferences import (
    NO_DIRECTIONS,
    attached_preferences,
    class_order,
    directions_of,
    note_if_disordered,
)
from roughcut.table.target import Classes

if TYPE_CHECKING:
    from roughcut.search import Search


class DominanceTable(NamedTable):
    """Greco, Matarazzo and Slowinski's dominance-based rough sets, on the values as given.

    A row *dominates* another if it is no worse on any criterion, and equal on every plain attribute. It should then
    have no worse a class. Rows are given by position.

    Parameters
    ----------
    X : dataframe, dict of columns or array-like of shape (n_rows, n_attributes)
        The attributes. A criterion holds numbers, dates, booleans or ordered categories.
    y : array-like of shape (n_rows,)
        The class of every row: a number, of which higher is better, or an ordered categorical.
    preferences : dict, default=None
        "gain" for each column of which more is better, and "cost" where less is. Other columns are plain. By default
        they are those of the `.isf` file that `X` was read from.
    missing : {"mv2", "mv1.5"}, default="mv2"
        A row's own missing value never narrows its cones. Another row's passes the comparison under "mv2", and fails
        it under "mv1.5".

    Attributes
    ----------
    attributes : list
        The columns' names.
    preferences : dict
        For each of them, "gain", "cost" or "none".
    classes : tuple
        The classes, from the worst to the best.
    incomplete : bool
        Whether any cell is missing.

    Examples
    --------
    >>> X = {"rooms": [2, 3, 4, 5], "noise": [9, 5, 5, 1]}
    >>> table = DominanceTable(X, [1, 2, 1, 3], preferences={"rooms": "gain", "noise": "cost"})
    >>> table.quality(), table.approximate(at_least=2).boundary
    (0.5, array([1, 2]))
    """

    def __init__(self, X: Any, y: Any, *, preferences: Mapping[Any, str] | None = None, missing: str = "mv2") -> None:
        super().__init__(X)
        target, codes = Classes().read(y, len(self))
        check_decisions(codes)
        preferences = attached_preferences(X, target.name) if preferences is None else preferences
        if preferences is None:
            raise RoughcutError(NO_DIRECTIONS)
        directions = directions_of(self._table, preferences, target.name)
        order = class_order(self._table, target, preferences)
        self.preferences = dict(zip(self.attributes, directions, strict=True))
        self.classes = tuple(target.labels[position] for position in order)
        self.incomplete = any(column.missing.any() for column in self._table)
        self._rows = RankedRows.of(self._table, directions, codes, order, np.ones(len(self)), missing)
        self._whole = self._rows.merged(self._positions(None))
        self._n_consistent: dict[tuple[float, tuple[int, ...]], int] = {}

    def dominating(self, row: int, attributes: Attributes = None) -> Array:
        """Give a row's upward cone.

        Parameters
        ----------
        row : int
            A position.
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.

        Returns
        -------
        ndarray of int
            The rows that are at least as good as this one, which is among them.
        """
        return self._cone(row, attributes, upward=True)

    def dominated(self, row: int, attributes: Attributes = None) -> Array:
        """Give a row's downward cone.

        Parameters
        ----------
        row : int
            A position.
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.

        Returns
        -------
        ndarray of int
            The rows that are at most as good as this one, which is among them.
        """
        return self._cone(row, attributes, upward=False)

    def approximate(
        self,
        *,
        at_least: Any = None,
        at_most: Any = None,
        attributes: Attributes = None,
        epsilon: float = 0.0,
        beta: float = 1.0,
    ) -> Approximation:
        """Approximate a union of classes by the cones of its rows.

        Parameters
        ----------
        at_least, at_most : object
            One of the `classes`. Give one of the two: the union is that class with all better, or all worse, ones.
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.
        epsilon : float, default=0.0
            The share of the rows outside a union that a row's cone may hold. 0 is the classical approach.
        beta : float, default=1.0
            In place of `epsilon`, the share of a row's cone that must lie in the union.

        Returns
        -------
        Approximation
            The lower and upper approximations, the boundary and the outside.
        """
        union, consistency = self._union(at_least, at_most), _checked(epsilon, beta)
        rows, of_row = self._merged(attributes)
        lower, upper = rows.lower(union, consistency)[of_row], rows.upper(union, consistency)[of_row]
        return Approximation(*map(np.flatnonzero, (lower, upper, upper & ~lower, ~upper)))

    def consistency(self, *, at_least: Any = None, at_most: Any = None, attributes: Attributes = None) -> pd.DataFrame:
        """Measure how well each row's cone agrees with a union of classes.

        Parameters
        ----------
        at_least, at_most : object
            One of the `classes`. Give one of the two: the union is that class with all better, or all worse, ones.
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.

        Returns
        -------
        DataFrame of shape (n_rows, 2)
            `epsilon` is the cone's share of the rows outside the union, and `membership` the union's share of it.
        """
        union, (rows, of_row) = self._union(at_least, at_most), self._merged(attributes)
        inside, outside = (weights[of_row] for weights in rows.in_cones(union))
        epsilon = outside / (rows.weight_outside(union) or 1)
        return pd.DataFrame({"epsilon": epsilon, "membership": inside / (inside + outside)})

    def positive_region(self, attributes: Attributes = None, *, epsilon: float = 0.0, beta: float = 1.0) -> Array:
        """Find the rows that keep to the order.

        Parameters
        ----------
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.
        epsilon : float, default=0.0
            The share of the rows outside a union that a row's cone may hold. 0 is the classical approach.
        beta : float, default=1.0
            In place of `epsilon`, the share of a row's cone that must lie in the union.

        Returns
        -------
        ndarray of int
            The rows that are in the boundary of no union.
        """
        rows, of_row = self._merged(attributes)
        return np.flatnonzero(rows.consistent(_checked(epsilon, beta))[of_row])

    def quality(self, attributes: Attributes = None, *, epsilon: float = 0.0, beta: float = 1.0) -> float:
        """Measure the quality of approximation. If that of all attributes is near 0, a warning names likely causes.

        Parameters
        ----------
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.
        epsilon : float, default=0.0
            The share of the rows outside a union that a row's cone may hold. 0 is the classical approach.
        beta : float, default=1.0
            In place of `epsilon`, the share of a row's cone that must lie in the union.

        Returns
        -------
        float
            The share of the rows that are in the boundary of no union.
        """
        quality = len(self.positive_region(attributes, epsilon=epsilon, beta=beta)) / len(self)
        if attributes is None:
            note_if_disordered(quality)
        return quality

    def n_violations(self, attributes: Attributes = None) -> int:
        """Count the pairs of rows that break the order, without listing them.

        Parameters
        ----------
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.

        Returns
        -------
        int
            The number of pairs in which a row dominates one of a better class.
        """
        return Violations(*self._merged(attributes)).count

    def violations(self, attributes: Attributes = None, *, limit: int = 10_000) -> pd.DataFrame:
        """List the pairs of rows that break the order, those whose classes are furthest apart first.

        Parameters
        ----------
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.
        limit : int, default=10000
            The most pairs to list. If there are more, a warning says so.

        Returns
        -------
        DataFrame
            Each `row` that `dominates` another, though its `class` is worse than the `other_class`.
        """
        check_count("limit", limit)
        found = Violations(*self._merged(attributes))
        if found.count > limit:
            note(f"{found.count:,} pairs of rows break the order, and only the first {limit:,} are listed.")
        rows, others = np.array(list(islice(found, limit)), dtype=np.intp).reshape(-1, 2).T
        labels = pd.Series(self.classes).to_numpy()[self._rows.classes]
        return pd.DataFrame({"row": rows, "dominates": others, "class": labels[rows], "other_class": labels[others]})

    def significance(self, *, epsilon: float = 0.0) -> pd.Series:
        """Measure what each attribute adds to the others.

        Parameters
        ----------
        epsilon : float, default=0.0
            The share of the rows outside a union that a row's cone may hold. 0 is the classical approach.

        Returns
        -------
        Series
            By attribute, how far the quality falls without it.
        """
        losses = reducts.rows_lost(self._criterion(epsilon, 0.0)) / len(self)
        return pd.Series(losses, self.attributes, dtype=float, name="significance")

    def core(self, *, epsilon: float = 0.0, tolerance: float = 0.0) -> list[str]:
        """Find the attributes that are in every reduct.

        Parameters
        ----------
        epsilon : float, default=0.0
            The share of the rows outside a union that a row's cone may hold. 0 is the classical approach.
        tolerance : float, default=0.0
            The share that a reduct may lose of the rows that all attributes get right.

        Returns
        -------
        list of str
            Their names, in the table's order.
        """
        return self._names(reducts.core(self._criterion(epsilon, tolerance)))

    def reduct(
        self, method: "str | Search" = "greedy", *, epsilon: float = 0.0, tolerance: float = 0.0, random_state: Any = 0
    ) -> list[str]:
        """Find one reduct: attributes that have the quality of all, and of which none can be dropped.

        Parameters
        ----------
        method : {"greedy", "genetic"} or Search, default="greedy"
            Whether to add the best attribute again and again, or to search for the shortest reduct.
        epsilon : float, default=0.0
            The share of the rows outside a union that a row's cone may hold. 0 is the classical approach.
        tolerance : float, default=0.0
            The share that a reduct may lose of the rows that all attributes get right.
        random_state : int, Generator or None, default=0
            The seed of a search.

        Returns
        -------
        list of str
            The attributes' names, in the table's order.
        """
        return self._names(reducts.one_reduct(self._criterion(epsilon, tolerance), method, "dependency", random_state))

    def reducts(
        self, *, epsilon: float = 0.0, tolerance: float = 0.0, limit: int = 10_000, max_seconds: float = 30.0
    ) -> Reducts:
        """List all reducts. If a limit stops the search, a warning says so.

        Parameters
        ----------
        epsilon : float, default=0.0
            The share of the rows outside a union that a row's cone may hold. 0 is the classical approach.
        tolerance : float, default=0.0
            The share that a reduct may lose of the rows that all attributes get right.
        limit : int, default=10000
            The most reducts to list.
        max_seconds : float, default=30.0
            The longest time to search.

        Returns
        -------
        Reducts
            A list of lists of names, the shortest first, that knows whether it is `complete`.
        """
        return named_reducts(self._criterion(epsilon, tolerance), self.attributes, limit, max_seconds)

    def _criterion(self, epsilon: float, tolerance: float) -> Quality:
        check_number("tolerance", tolerance, 0, 1)
        consistency = _checked(epsilon)

        def n_consistent(positions: list[int]) -> int:
            key = epsilon, tuple(positions)
            if key not in self._n_consistent:
                rows, _ = self._distinct(positions)
                self._n_consistent[key] = int(rows.weights[rows.consistent(consistency)].sum())
            return self._n_consistent[key]

        return Quality(n_consistent, len(self.attributes), tolerance, monotone=True)

    def _cone(self, row: int, attributes: Attributes, upward: bool) -> Array:
        check_count("row", row, 0, len(self) - 1)
        rows, of_row = self._merged(attributes)
        return np.flatnonzero(rows.cones(upward).of(of_row[row])[of_row])

    def _union(self, at_least: Any, at_most: Any) -> Union:
        if (at_least is None) == (at_most is None):
            raise RoughcutError("Give a class as either at_least or at_most.")
        return Union(class_position(self.classes, at_most if at_least is None else at_least), at_most is None)

    def _merged(self, attributes: Attributes) -> tuple[RankedRows, Array]:
        return self._distinct(self._positions(attributes))

    def _distinct(self, positions: list[int]) -> tuple[RankedRows, Array]:
        return self._whole if len(positions) == len(self.attributes) else self._rows.merged(positions)


def _checked(epsilon: float, beta: float = 1.0) -> Consistency:
    check_number("epsilon", epsilon, 0, 1)
    check_number("beta", beta, 0, 1, above=True)
    if epsilon > 0 and beta < 1:
        raise RoughcutError("epsilon and beta are two measures of consistency. Give only one.")
    return Consistency(epsilon, beta)
