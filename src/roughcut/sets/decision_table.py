"""A table of attributes and a decision, as rough-set theory sees it."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice, check_number
from roughcut.sets import reducts
from roughcut.sets.all_reducts import Reducts, named_reducts
from roughcut.sets.approximation import Approximation, approximation_of
from roughcut.sets.criteria import MEASURES, Criterion
from roughcut.sets.discernibility import check_matrix_size, discernibility_matrix
from roughcut.sets.granules import rows_by_granule
from roughcut.sets.local_rules import LocalRules
from roughcut.sets.named_table import Attributes, check_decisions
from roughcut.sets.relations import PRESERVED, Relation, Similarity
from roughcut.table import Missing
from roughcut.table.labels import class_position, read_labels
from roughcut.table.missing import missing_kind
from roughcut.table.target import name_of

if TYPE_CHECKING:
    from roughcut.search import Search


class DecisionTable(LocalRules):
    """Pawlak's rough sets, on the values as given: nothing is cut.

    A *granule* is a class of rows that agree on some attributes. In an incomplete table, each row's characteristic
    set takes the place of its granule. Rows are given by position.

    Parameters
    ----------
    X : dataframe, dict of columns or array-like of shape (n_rows, n_attributes)
        The attributes.
    y : array-like of shape (n_rows,)
        The decision. Every row needs one.
    missing : {"lost", "do-not-care", "attribute-concept"} or Missing, default=None
        What NaN and None stand for. With neither this nor `Missing` cells, they are a value like any other.

    Attributes
    ----------
    attributes : list
        The columns' names.
    classes : tuple
        The distinct decisions.
    incomplete : bool
        Whether any cell is read as missing.

    Examples
    --------
    >>> table = DecisionTable({"fever": ["yes", "yes", "no"], "sex": ["f", "f", "m"]}, ["flu", "well", "well"])
    >>> well = table.approximate("well")
    >>> well.lower, well.boundary, well.category
    (array([2]), array([0, 1]), 'externally undefinable')
    >>> table.reducts(), table.core()
    ([['fever'], ['sex']], [])
    """

    def __init__(self, X: Any, y: Any, *, missing: str | Missing | None = None) -> None:
        super().__init__(X)
        self._y, self.classes = read_labels(y, self._table.n_rows)
        check_decisions(self._y)
        self._decision_name = name_of(y)
        self._unstated = missing_kind(missing or "lost")
        marked = any(column.marks is not None for column in self._table)
        self.incomplete = marked or (missing is not None and any(column.missing.any() for column in self._table))
        self._equivalence = Relation(self._table, self._y, len(self.classes))
        self._relation = (
            Similarity(self._table, self._y, len(self.classes), self._unstated)
            if self.incomplete
            else self._equivalence
        )

    @property
    def n_granules(self) -> int:
        """The number of granules that all the attributes make."""
        return self._equivalence.granules(self._positions(None))[1]

    def granules(self, attributes: Attributes = None) -> list[Array]:
        """Group the rows that have the same cells on all the attributes.

        Parameters
        ----------
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.

        Returns
        -------
        list of ndarray of int
            The rows of each granule, in the order of their first rows.
        """
        return rows_by_granule(*self._equivalence.granules(self._positions(attributes)))

    def membership(self, decision: Any, attributes: Attributes = None) -> Array:
        """Compute each row's rough membership of one class.

        Parameters
        ----------
        decision : object
            One of the `classes`.
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.

        Returns
        -------
        ndarray of shape (n_rows,)
            The share of the row's granule that has the decision.
        """
        group, counts = self._relation.class_counts(self._positions(attributes))
        return np.asarray((counts[:, class_position(self.classes, decision)] / counts.sum(axis=1))[group])

    def approximate(self, decision: Any, attributes: Attributes = None, *, beta: float = 1.0) -> Approximation:
        """Approximate the rows of one class: by the granules inside them, and by those that meet them.

        Parameters
        ----------
        decision : object
            One of the `classes`.
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.
        beta : float, default=1.0
            The share of a granule that suffices, above 0.5 and at most 1. Ziarko's own beta is 1 minus this.

        Returns
        -------
        Approximation
            The lower and upper approximations, the boundary and the outside.
        """
        label = class_position(self.classes, decision)
        if not self.incomplete:
            return self.approximate_rows(self._y == label, attributes, beta=beta)
        group, counts = self._relation.class_counts(self._positions(attributes))
        return approximation_of(group, counts[:, label], counts.sum(axis=1), _checked(beta))

    def approximate_rows(self, rows: Any, attributes: Attributes = None, *, beta: float = 1.0) -> Approximation:
        """Approximate any set of rows of a complete table.

        Parameters
        ----------
        rows : array-like of int or bool
            The set, as positions or as a mask.
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.
        beta : float, default=1.0
            The share of a granule that suffices, above 0.5 and at most 1. Ziarko's own beta is 1 minus this.

        Returns
        -------
        Approximation
            The lower and upper approximations, the boundary and the outside.
        """
        if self.incomplete:
            raise RoughcutError("In an incomplete table, only the rows of a decision can be approximated.")
        chosen = np.asarray(rows if isinstance(rows, np.ndarray) else list(rows))
        inside = np.zeros(len(self), dtype=bool)
        try:
            inside[chosen if len(chosen) else []] = True
        except IndexError:
            raise RoughcutError(f"Give rows as positions below {len(self):,}, or as a mask of that length.") from None
        granules, count = self._equivalence.granules(self._positions(attributes))
        n_inside = np.bincount(granules[inside], minlength=count)
        return approximation_of(granules, n_inside, np.bincount(granules), _checked(beta))

    def positive_region(self, attributes: Attributes = None, *, beta: float = 1.0) -> Array:
        """Find the rows whose class the attributes determine.

        Parameters
        ----------
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.
        beta : float, default=1.0
            The share of a granule that suffices, above 0.5 and at most 1. Ziarko's own beta is 1 minus this.

        Returns
        -------
        ndarray of int
            The union of the lower approximations of all classes.
        """
        return np.flatnonzero(self._relation.positive(self._positions(attributes), _checked(beta)))

    def dependency(self, attributes: Attributes = None, *, beta: float = 1.0) -> float:
        """Measure how far the attributes determine the class.

        Parameters
        ----------
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.
        beta : float, default=1.0
            The share of a granule that suffices, above 0.5 and at most 1. Ziarko's own beta is 1 minus this.

        Returns
        -------
        float
            The share of the rows that are in the positive region.
        """
        return len(self.positive_region(attributes, beta=beta)) / len(self)

    def significance(self, attributes: Attributes = None, *, beta: float = 1.0) -> pd.Series:
        """Measure what each attribute adds to the others.

        Parameters
        ----------
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.
        beta : float, default=1.0
            The share of a granule that suffices, above 0.5 and at most 1. Ziarko's own beta is 1 minus this.

        Returns
        -------
        Series
            By attribute, how far the dependency falls without it.
        """
        positions = self._positions(attributes)
        criterion = self._relation.criterion("positive-region", _checked(beta), 0.0, positions)
        losses = reducts.rows_lost(criterion) / len(self)
        return pd.Series(losses, self._names(positions), dtype=float, name="significance")

    def core(self, *, preserve: str = "positive-region", beta: float = 1.0, tolerance: float = 0.0) -> list[str]:
        """Find the attributes that are in every reduct.

        Parameters
        ----------
        preserve : {"positive-region", "generalised-decision", "indiscernibility"}, default="positive-region"
            What a reduct must keep. The generalised decision is the set of classes in each granule.
        beta : float, default=1.0
            The share of a granule that suffices, above 0.5 and at most 1. Ziarko's own beta is 1 minus this.
        tolerance : float, default=0.0
            The share that a reduct may lose of the rows that all attributes get right.

        Returns
        -------
        list of str
            Their names, in the table's order.
        """
        criterion = self._criterion(preserve, beta, tolerance)
        if not criterion.monotone:
            found = self.reducts(preserve=preserve, beta=beta, tolerance=tolerance)
            if not found.complete:
                raise RoughcutError("With beta, the core needs all reducts, and there are too many to list.")
            return [name for name in self.attributes if all(name in reduct for reduct in found)]
        return self._names(reducts.core(criterion))

    def reduct(
        self,
        method: "str | Search" = "greedy",
        *,
        measure: str = "dependency",
        preserve: str = "positive-region",
        beta: float = 1.0,
        tolerance: float = 0.0,
        random_state: Any = 0,
    ) -> list[str]:
        """Find one reduct: attributes that do as well as all, and of which none can be dropped.

        Parameters
        ----------
        method : {"greedy", "genetic"} or Search, default="greedy"
            Whether to add the best attribute again and again, or to search for the shortest reduct.
        measure : {"dependency", "discernibility", "entropy"}, default="dependency"
            What "greedy" goes by. The first gives Shen and Chouchoulas's QuickReduct, the second Johnson's heuristic.
        preserve : {"positive-region", "generalised-decision", "indiscernibility"}, default="positive-region"
            What a reduct must keep. The generalised decision is the set of classes in each granule.
        beta : float, default=1.0
            The share of a granule that suffices, above 0.5 and at most 1. Ziarko's own beta is 1 minus this.
        tolerance : float, default=0.0
            The share that a reduct may lose of the rows that all attributes get right.
        random_state : int, Generator or None, default=0
            The seed of a search.

        Returns
        -------
        list of str
            The attributes' names, in the table's order.
        """
        check_choice("measure", measure, MEASURES)
        criterion = self._criterion(preserve, beta, tolerance)
        return self._names(reducts.one_reduct(criterion, method, measure, random_state))

    def reducts(
        self,
        *,
        preserve: str = "positive-region",
        beta: float = 1.0,
        tolerance: float = 0.0,
        limit: int = 10_000,
        max_seconds: float = 30.0,
    ) -> Reducts:
        """List all reducts. If a limit stops the search, a warning says so.

        Parameters
        ----------
        preserve : {"positive-region", "generalised-decision", "indiscernibility"}, default="positive-region"
            What a reduct must keep. The generalised decision is the set of classes in each granule.
        beta : float, default=1.0
            The share of a granule that suffices, above 0.5 and at most 1. Ziarko's own beta is 1 minus this.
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
        return named_reducts(self._criterion(preserve, beta, tolerance), self.attributes, limit, max_seconds)

    def discernibility_matrix(self, *, preserve: str = "positive-region") -> pd.DataFrame:
        """Build Skowron and Rauszer's matrix, for a complete table of at most 500 rows.

        Parameters
        ----------
        preserve : {"positive-region", "generalised-decision", "indiscernibility"}, default="positive-region"
            What a reduct must keep. The generalised decision is the set of classes in each granule.

        Returns
        -------
        DataFrame of shape (n_rows, n_rows)
            For each pair of rows that must be told apart, the frozenset of attributes that do so; else an empty one.
        """
        check_matrix_size(len(self), len(self.attributes))
        if self.incomplete:
            raise RoughcutError("The discernibility matrix is for complete tables. Use core() or reducts().")
        labels = self._equivalence.labels(_preserved(preserve), self._positions(None))
        return discernibility_matrix(self._equivalence.codes, labels.of_row, self.attributes)

    def conflicts(self, attributes: Attributes = None) -> list[Array]:
        """Find the granules that hold more than one class.

        Parameters
        ----------
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.

        Returns
        -------
        list of ndarray of int
            The rows of each, the largest granule first.
        """
        return self._equivalence.mixed_granules(self._positions(attributes))

    def _criterion(self, preserve: str, beta: float, tolerance: float) -> Criterion:
        check_number("tolerance", tolerance, 0, 1)
        if _checked(beta) < 1 and _preserved(preserve) != "positive-region":
            raise RoughcutError("beta applies only to reducts that preserve the positive region.")
        return self._relation.criterion(_preserved(preserve), beta, tolerance, self._positions(None))


def _checked(beta: float) -> float:
    check_number("beta", beta, 0.5, 1, above=True)
    return beta


def _preserved(name: str) -> str:
    spelled = str(name).replace("_", "-").replace("generalized", "generalised")
    check_choice("preserve", spelled, PRESERVED)
    return spelled
