"""A table of attributes and a decision, as rough-set theory sees it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice, check_count, check_number, note
from roughcut.sets import all_reducts, reducts
from roughcut.sets.approximation import Approximation
from roughcut.sets.criteria import MEASURES, Criterion
from roughcut.sets.granules import rows_by_granule
from roughcut.sets.relations import PRESERVED, Relation, Similarity
from roughcut.table import Missing, Table
from roughcut.table.missing import missing_kind
from roughcut.table.target import class_position, read_labels

if TYPE_CHECKING:
    from roughcut.search import Search

Attributes: TypeAlias = Iterable[str | int] | str | int | None

MATRIX_ROWS = 500


class Reducts(list[list[str]]):
    """A list of reducts. `complete` is false if a limit stopped the search, and `stopped` names that limit."""

    stopped: str | None = None

    @property
    def complete(self) -> bool:
        return self.stopped is None


class DecisionTable:
    """Pawlak's rough sets on the values as given: nothing is cut.

    Methods take `attributes` by name or position, and default to all. Rows are given by position.

    With `missing` ("lost", "do-not-care" or "attribute-concept"), or with `Missing` cells, the table is incomplete:
    each row's characteristic set takes the place of its granule. Otherwise NaN is a value like any other.

    `beta`, above 0.5 and at most 1, gives Ziarko's variable precision: a granule belongs to a class that has that
    share of its rows. (Ziarko's own beta is 1 minus this one.)

    Reducts `preserve` the "positive-region", the "generalised-decision" (the set of classes in each granule), or
    "indiscernibility". With a `tolerance`, they may lose that share of the rows that all attributes get right.

    >>> table = DecisionTable({"fever": ["yes", "yes", "no"], "sex": ["f", "f", "m"]}, ["flu", "well", "well"])
    >>> well = table.approximate("well")
    >>> well.lower, well.boundary, well.category
    (array([2]), array([0, 1]), 'externally undefinable')
    >>> table.reducts(), table.core()
    ([['fever'], ['sex']], [])
    """

    def __init__(self, X: Any, y: Any, *, missing: str | Missing | None = None) -> None:
        self._table = Table.of(X)
        if not self._table.n_rows:
            raise RoughcutError("The table has no rows.")
        self._y, self.classes = read_labels(y, self._table.n_rows)
        if self._y.min() < 0:
            raise RoughcutError(f"Row {int(self._y.argmin()) + 1} has no decision. Leave out such rows first.")
        self.attributes: list[Any] = list(X.columns) if isinstance(X, pd.DataFrame) else self._table.names
        unstated = missing_kind(missing or "lost")
        marked = any(column.marks is not None for column in self._table)
        self.incomplete = marked or (missing is not None and any(column.missing.any() for column in self._table))
        self._equivalence = Relation(self._table, self._y, len(self.classes))
        self._relation = (
            Similarity(self._table, self._y, len(self.classes), unstated) if self.incomplete else self._equivalence
        )

    def __len__(self) -> int:
        return self._table.n_rows

    def __repr__(self) -> str:
        return f"<DecisionTable: {len(self):,} rows, {len(self.attributes)} attributes, {len(self.classes)} classes>"

    def granules(self, attributes: Attributes = None) -> list[Array]:
        """The classes of rows that have the same cells on all the attributes, in the order of their first rows."""
        return rows_by_granule(*self._equivalence.granules(self._positions(attributes)))

    def membership(self, decision: Any, attributes: Attributes = None) -> Array:
        """Each row's rough membership: the share of its granule that has the decision."""
        group, counts = self._relation.class_counts(self._positions(attributes))
        return np.asarray((counts[:, class_position(self.classes, decision)] / counts.sum(axis=1))[group])

    def approximate(self, decision: Any, attributes: Attributes = None, *, beta: float = 1.0) -> Approximation:
        """Approximate the rows of one decision: by the granules inside them, and by those that meet them."""
        inside = self._y == class_position(self.classes, decision)
        if not self.incomplete:
            return self.approximate_rows(inside, attributes, beta=beta)
        group, counts = self._relation.class_counts(self._positions(attributes))
        return Approximation.of(
            group, counts[:, class_position(self.classes, decision)], counts.sum(axis=1), _checked(beta)
        )

    def approximate_rows(self, rows: Any, attributes: Attributes = None, *, beta: float = 1.0) -> Approximation:
        """Approximate any set of rows of a complete table, given as positions or as a mask."""
        if self.incomplete:
            raise RoughcutError("In an incomplete table, only the rows of a decision can be approximated.")
        chosen = np.asarray(rows if isinstance(rows, np.ndarray) else list(rows))
        inside = np.zeros(len(self), dtype=bool)
        try:
            inside[chosen if len(chosen) else []] = True
        except IndexError:
            raise RoughcutError(f"Give rows as positions below {len(self):,}, or as a mask of that length.") from None
        granules, count = self._equivalence.granules(self._positions(attributes))
        return Approximation.of(
            granules, np.bincount(granules[inside], minlength=count), np.bincount(granules), _checked(beta)
        )

    def positive_region(self, attributes: Attributes = None, *, beta: float = 1.0) -> Array:
        """The union of the lower approximations of all decisions."""
        return np.flatnonzero(self._relation.positive(self._positions(attributes), _checked(beta)))

    def dependency(self, attributes: Attributes = None, *, beta: float = 1.0) -> float:
        """The share of rows in the positive region."""
        return len(self.positive_region(attributes, beta=beta)) / len(self)

    def significance(self, attributes: Attributes = None, *, beta: float = 1.0) -> pd.Series:
        """For each attribute, how far the dependency falls without it."""
        positions = self._positions(attributes)
        criterion = self._relation.criterion("positive-region", _checked(beta), 0.0, positions)
        own = list(range(len(positions)))
        whole = criterion.kept(criterion.add(criterion.empty, own))
        losses = [(whole - criterion.kept(state)) / len(self) for state in reducts.without_each(criterion, own)]
        return pd.Series(losses, self._names(positions), dtype=float, name="significance")

    def core(self, *, preserve: str = "positive-region", beta: float = 1.0, tolerance: float = 0.0) -> list[str]:
        """The attributes that are in every reduct."""
        criterion = self._criterion(preserve, beta, tolerance)
        if not criterion.monotone:
            found = self.reducts(preserve=preserve, beta=beta, tolerance=tolerance)
            if not found.complete:
                raise RoughcutError("With beta, the core needs all reducts, and there are too many to list.")
            return [name for name in self.attributes if all(name in reduct for reduct in found)]
        states = reducts.without_each(criterion, self._positions(None))
        return [name for name, state in zip(self.attributes, states, strict=True) if not criterion.holds(state)]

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
        """One reduct, from which no attribute can be dropped.

        The "greedy" method adds attributes by a `measure`: "dependency" (QuickReduct, by Shen and Chouchoulas),
        "discernibility" (Johnson's heuristic) or "entropy". "genetic", or a configured search, looks for the shortest.
        """
        check_choice("measure", measure, MEASURES)
        if isinstance(method, str):
            check_choice("method", method, ("greedy", "genetic"))
        criterion = self._criterion(preserve, beta, tolerance)
        if method == "greedy":
            return self._names(reducts.greedy_reduct(criterion, measure))
        return self._names(
            reducts.searched_reduct(criterion, None if isinstance(method, str) else method, random_state)
        )

    def reducts(
        self,
        *,
        preserve: str = "positive-region",
        beta: float = 1.0,
        tolerance: float = 0.0,
        limit: int = 10_000,
        max_seconds: float = 30.0,
    ) -> Reducts:
        """All reducts, the shortest first. If `limit` or `max_seconds` stops the search, a warning says so."""
        check_count("limit", limit)
        check_number("max_seconds", max_seconds, above=True)
        found, stopped = all_reducts.all_reducts(self._criterion(preserve, beta, tolerance), limit, max_seconds)
        result = Reducts(map(self._names, found))
        result.stopped = stopped
        if stopped:
            cause = f"at the limit of {limit:,}" if stopped == "limit" else f"after {max_seconds:g} seconds"
            note(f"The list of reducts is not complete: the search stopped {cause}.")
        return result

    def discernibility_matrix(self, *, preserve: str = "positive-region") -> pd.DataFrame:
        """For each pair of rows that must be told apart, the set of attributes that do so (Skowron and Rauszer)."""
        if len(self) > MATRIX_ROWS or len(self) ** 2 * len(self.attributes) > 100 * MATRIX_ROWS**2:
            raise RoughcutError(
                f"The discernibility matrix has a cell for each pair of rows, so it is limited to {MATRIX_ROWS} rows "
                f"of 100 attributes, and this table has {len(self):,} of {len(self.attributes):,}. Use core() or "
                "reducts(), which do not need it."
            )
        if self.incomplete:
            raise RoughcutError("The discernibility matrix is for complete tables. Use core() or reducts().")
        labels = self._equivalence.labels(_preserved(preserve), self._positions(None))[0]
        codes, names = self._equivalence.codes.T, np.array(self.attributes, dtype=object)
        differs = ((codes != row) & (labels != label)[:, None] for row, label in zip(codes, labels, strict=True))
        return pd.DataFrame([[frozenset(names[own]) for own in pairs] for pairs in differs])

    def conflicts(self, attributes: Attributes = None) -> list[Array]:
        """The granules that hold more than one decision, the largest first."""
        positions = self._positions(attributes)
        rows = np.flatnonzero(~self._equivalence.positive(positions, 1.0))
        granules, distinct = pd.factorize(self._equivalence.granules(positions)[0][rows])
        found = [rows[own] for own in rows_by_granule(granules, len(distinct))] if len(rows) else []
        return sorted(found, key=lambda own: -len(own))

    def _criterion(self, preserve: str, beta: float, tolerance: float) -> Criterion:
        check_number("tolerance", tolerance, 0, 1)
        if _checked(beta) < 1 and _preserved(preserve) != "positive-region":
            raise RoughcutError("beta applies only to reducts that preserve the positive region.")
        return self._relation.criterion(_preserved(preserve), beta, tolerance, self._positions(None))

    def _positions(self, attributes: Attributes) -> list[int]:
        if attributes is None:
            return list(range(len(self.attributes)))
        listed = [attributes] if isinstance(attributes, str | int | np.integer) else attributes
        return sorted({self._table.position(name) for name in listed})

    def _names(self, positions: list[int]) -> list[str]:
        return [self.attributes[position] for position in sorted(positions)]


def _checked(beta: float) -> float:
    check_number("beta", beta, 0.5, 1, above=True)
    return beta


def _preserved(name: str) -> str:
    spelled = str(name).replace("_", "-").replace("generalized", "generalised")
    check_choice("preserve", spelled, PRESERVED)
    return spelled
