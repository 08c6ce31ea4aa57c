"""Incomplete tables (Grzymala-Busse): blocks, characteristic sets and probabilistic approximations.

Each cell stands for a set of possible values: a specified one for itself, a lost one for none, "do not care" for all
values of the attribute, and an attribute-concept value for those that the row's own class has. In the functions here,
`missing` says which of the three kinds a NaN or None is, and rows are given by position.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice, check_number
from roughcut._core.progress import Progress
from roughcut.sets.granules import class_table, granulate, reaches, some_row_of_each
from roughcut.table import Cases, Column, Missing, Table
from roughcut.table.column import conform_column, positions_in
from roughcut.table.missing import missing_kind
from roughcut.table.target import class_position

APPROXIMATIONS = ("singleton", "subset", "concept")
# Codes of missing cells. An attribute-concept value in a row of class c has the code CONCEPT - c.
LOST, DO_NOT_CARE, CONCEPT = -1, -2, -3

_BUCKETS = 64
_WORDS_PER_BATCH = 1 << 26


@dataclass(frozen=True, eq=False)
class IncompleteTable:
    """`codes[attribute, row]` (int32) is a position in the attribute's `domains` entry, or one of the codes above.

    A domain holds sorted numbers on a scale, and otherwise category codes in the order of their first rows.
    """

    codes: Array
    domains: tuple[Array, ...]
    y: Array
    n_classes: int
    weights: Array

    @classmethod
    def of(cls, table: Table, y: Array, n_classes: int, weights: Array, missing: Any) -> Self:
        codes, domains = np.empty((len(table.columns), table.n_rows), dtype=np.int32), []
        for own, column in zip(codes, table, strict=True):
            own[:], domain = _encode(column, y, missing_kind(missing))
            domains.append(domain)
        return cls(codes, tuple(domains), y, n_classes, weights)

    @cached_property
    def complete(self) -> bool:
        return bool(self.codes.min(initial=0) >= 0)

    def select(self, attributes: list[int]) -> "IncompleteTable":
        domains = tuple(self.domains[at] for at in attributes)
        return IncompleteTable(self.codes[attributes], domains, self.y, self.n_classes, self.weights)

    def merged(self) -> tuple["IncompleteTable", Array]:
        """The distinct rows with their total weights, and which of them each row is."""
        of_row, count = self._granules(with_class=True)
        rows = some_row_of_each(of_row, count)
        codes, weights = self.codes.take(rows, axis=1), np.bincount(of_row, self.weights, count)
        return IncompleteTable(codes, self.domains, self.y[rows], self.n_classes, weights), of_row

    @cached_property
    def concept_values(self) -> tuple[Array, Array]:
        """The sets V: `values[starts[i]:starts[i + 1]]`, for i = attribute * n_classes + class, in rising order.

        They are listed only where some row of the class has an attribute-concept value.
        """
        sizes, values = np.zeros((len(self.codes), self.n_classes), dtype=np.int64), [np.zeros(0, dtype=np.int64)]
        for at in np.flatnonzero(self.codes.min(axis=1, initial=0) <= CONCEPT):
            own, n_values = self.codes[at], len(self.domains[at])
            needed = np.bincount(self.y[own <= CONCEPT], minlength=self.n_classes) > 0
            rows = (own >= 0) & needed[self.y]
            labels, found = np.divmod(np.unique(self.y[rows].astype(np.int64) * n_values + own[rows]), n_values)
            sizes[at] = np.bincount(labels, minlength=self.n_classes)
            values.append(found)
        return np.append(0, np.cumsum(sizes)), np.concatenate(values).astype(np.int32)

    def block(self, attribute: int, low: int, high: int) -> Array:
        """Whether each row can have a value from position `low` to `high` of the attribute's domain."""
        codes = self.codes[attribute]
        inside = (codes >= low) & (codes <= high)
        classes = np.bincount(self.y[inside], minlength=self.n_classes) > 0
        return np.asarray(inside | ((codes == DO_NOT_CARE) & inside.any()) | ((codes <= CONCEPT) & classes[self.y]))

    def class_masses(self) -> Array:
        """The weight of each class (second axis) in each row's characteristic set."""
        if self.complete:
            granules, count = self._granules(with_class=False)
            return np.asarray(class_table(granules, count, self.y, self.n_classes, self.weights)[granules])
        masses = np.zeros((len(self.y), self.n_classes))
        self._visit(np.arange(len(self.y)), np.zeros((len(self.y), 0), dtype=bool), masses, None)
        return masses

    def unions(self, chosen: Array) -> Array:
        """For each column of `chosen[row, column]`, the union of the chosen rows' characteristic sets."""
        united = np.zeros(chosen.shape, dtype=bool)
        if self.complete:
            granules = self._granules(with_class=False)[0]
            rows, columns = np.nonzero(chosen)
            united[granules[rows], columns] = True
            return united[granules]
        self._visit(np.flatnonzero(chosen.any(axis=1)), np.ascontiguousarray(chosen), None, united)
        return united

    def approximations(self, kind: str, alpha: float) -> Array:
        """Whether each row (first axis) is in the approximation of each class."""
        check_choice("approximation", kind, APPROXIMATIONS)
        check_number("alpha", alpha, 0, 1, above=True)
        masses = self.class_masses()
        enough = reaches(masses, masses.sum(axis=1, keepdims=True), alpha)
        if kind == "concept":
            enough &= self.y[:, None] == np.arange(self.n_classes)
        return enough if kind == "singleton" else self.unions(enough)

    def _granules(self, with_class: bool) -> tuple[Array, int]:
        lift = 0 if self.complete else self.n_classes - CONCEPT
        columns = [(own + lift, len(domain) + lift) for own, domain in zip(self.codes, self.domains, strict=True)]
        return granulate([*columns, *([(self.y, self.n_classes)] if with_class else [])], len(self.y))

    @cached_property
    def _bitsets(self) -> tuple[Array, Array]:
        """Rows as bits, and `[row, attribute]` which of those sets holds K(row, attribute), or -1 for all rows.

        An attribute with many values shares a set among several, so the sets take memory in proportion to the rows.
        """
        n_rows, (starts, values) = len(self.y), self.concept_values
        sets, chosen = [], np.full((n_rows, len(self.codes)), -1, dtype=np.int32)

        def add(members: Array) -> int:
            sets.append(np.pad(np.packbits(members, bitorder="little"), (0, -n_rows % 64 // 8)).view(np.uint64))
            return len(sets) - 1

        for at, codes in enumerate(self.codes):
            n_values = len(self.domains[at])
            edges = -(-np.arange(min(n_values, _BUCKETS) + 1) * n_values // max(1, min(n_values, _BUCKETS)))
            numbers = np.array(
                [add(self.block(at, low, stop - 1)) for low, stop in pairwise(edges.tolist())],
                dtype=np.int32,
            )
            chosen[codes >= 0, at] = numbers[np.searchsorted(edges, codes[codes >= 0], side="right") - 1]
            for label in range(self.n_classes):
                own = values[starts[at * self.n_classes + label] : starts[at * self.n_classes + label + 1]]
                if len(own):
                    inside = np.isin(codes, own, kind="table")
                    classes = np.bincount(self.y[inside], minlength=self.n_classes) > 0
                    chosen[codes == CONCEPT - label, at] = add(
                        inside | (codes == DO_NOT_CARE) | ((codes <= CONCEPT) & classes[self.y])
                    )
        add(np.ones(n_rows, dtype=bool))
        return np.array(sets), chosen

    def _visit(self, rows: Array, chosen: Array, masses: Array | None, united: Array | None) -> None:
        from roughcut.sets.incomplete_kernels import visit_characteristic_sets

        sets, set_of = self._bitsets
        shared = np.flatnonzero([len(domain) > _BUCKETS for domain in self.domains])
        table = self.codes, self.y.astype(np.int32), np.array(self.weights, dtype=np.float64), self.n_classes
        results = (
            np.zeros((0, 0)) if masses is None else masses,
            np.zeros((0, 0), dtype=bool) if united is None else united,
        )
        size = max(1, _WORDS_PER_BATCH // (sets.shape[1] * (len(self.codes) + 16)))
        with Progress("characteristic sets") as progress:
            for at in range(0, len(rows), size):
                progress.update(f"{at:,} of {len(rows):,} rows")
                visit_characteristic_sets(
                    rows[at : at + size], sets, set_of, shared, *table, *self.concept_values, chosen, *results
                )


def _encode(column: Column, y: Array, unstated: Missing) -> tuple[Array, Array]:
    absent = column.missing
    if not absent.any():
        return pd.factorize(
            column.floats() if column.attribute.on_scale else column.values, sort=column.attribute.on_scale
        )
    codes = np.empty(len(y), dtype=np.int32)
    codes[~absent], domain = (
        _encode(column.take(np.flatnonzero(~absent)), y[~absent], unstated) if not absent.all() else (0, np.zeros(0))
    )
    marks = (
        np.full(len(y), unstated.code) if column.marks is None else np.where(column.marks, column.marks, unstated.code)
    )
    codes[absent] = np.where(
        marks == Missing.ATTRIBUTE_CONCEPT.code, CONCEPT - y, np.where(marks == Missing.LOST.code, LOST, DO_NOT_CARE)
    )[absent]
    return codes, domain


def _table(X: Any, y: Any, missing: Any) -> tuple[Cases, IncompleteTable]:
    cases = Cases.of(X, y, check_target=False)
    if cases.rows is not None:
        raise RoughcutError("Every row needs a decision. Leave out the rows without one first.")
    return cases, IncompleteTable.of(cases.table, cases.y, len(cases.classes), cases.weights, missing)


def blocks(X: Any, y: Any, *, missing: str | Missing = "lost") -> dict[tuple[str, Any], Array]:
    """For each (attribute, value), the rows that can have that value.

    >>> blocks({"wind": ["low", Missing.DO_NOT_CARE, "high", None]}, ["go", "go", "stay", "stay"])
    {('wind', 'low'): array([0, 1]), ('wind', 'high'): array([1, 2])}
    """
    cases, table = _table(X, y, missing)
    return {
        (
            column.name,
            column.attribute.value_at(value) if column.attribute.on_scale else column.levels[value],
        ): np.flatnonzero(table.block(at, position, position))
        for at, column in enumerate(cases.table)
        for position, value in enumerate(table.domains[at])
    }


def block(X: Any, y: Any, attribute: str | int, value: Any, *, missing: str | Missing = "lost") -> Array:
    """The rows that can have this value or, for a pair (low, high), a value with low <= x < high. None is no bound."""
    cases, table = _table(X, y, missing)
    at = cases.table.position(attribute)
    column, domain = cases.table.columns[at], table.domains[at]
    if not column.attribute.on_scale:
        found = np.flatnonzero(domain == positions_in(column.levels, [value])[0])
        return np.flatnonzero(table.block(at, found[0], found[0])) if len(found) else found
    ranged = isinstance(value, tuple | list)
    low, high = conform_column(column.attribute, pd.Series(list(value) if ranged else [value] * 2, dtype=object)).values
    stop = np.searchsorted(domain, high, side="left" if ranged else "right")
    return np.flatnonzero(table.block(at, 0 if np.isnan(low) else int(np.searchsorted(domain, low)), int(stop) - 1))


def characteristic_sets(X: Any, y: Any, *, missing: str | Missing = "lost") -> list[Array]:
    """For each row, the rows that cannot be told from it on the values that it has or may have.

    >>> characteristic_sets({"wind": ["low", None, "high"]}, ["go", "go", "stay"])
    [array([0]), array([0, 1, 2]), array([2])]
    """
    table, found = _table(X, y, missing)[1], list[Array]()
    each = np.arange(len(table.y))
    for start in range(0, len(each), 256):
        found += map(np.flatnonzero, table.unions(each[:, None] == each[start : start + 256]).T)
    return found


def probabilistic_approximation(
    X: Any, y: Any, decision: Any, *, kind: str = "concept", alpha: float = 1.0, missing: str | Missing = "lost"
) -> Array:
    """The rows in the approximation of a class. Pr(x) is that class's share of the characteristic set of row x.

    "singleton" gives the rows with Pr(x) >= alpha; "subset", the union of their characteristic sets; and "concept",
    that union for the class's own rows only. Alpha 1 gives the lower approximation, and a tiny alpha the upper.
    """
    cases, table = _table(X, y, missing)
    distinct, of_row = table.merged()
    return np.flatnonzero(distinct.approximations(kind, alpha)[of_row, class_position(cases.classes, decision)])
