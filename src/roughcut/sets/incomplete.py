"""Incomplete tables (Grzymala-Busse): blocks, characteristic sets and probabilistic approximations.

Each cell stands for a set of possible values: a specified one for itself, a lost one for none, "do not care" for all
values of the attribute, and an attribute-concept value for those that the row's own class has.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import check_choice, check_number
from roughcut._core.progress import Progress
from roughcut._core.statistics import cross_table
from roughcut.sets.granules import granulate, reaches, some_row_of_each
from roughcut.table import Column, Missing, Table
from roughcut.table.missing import missing_kind

if TYPE_CHECKING:
    from roughcut.sets.incomplete_kernels import RowSets

APPROXIMATIONS = ("singleton", "subset", "concept")
# Codes of missing cells. An attribute-concept value in a row of class c has the code CONCEPT - c.
LOST, DO_NOT_CARE, CONCEPT = -1, -2, -3

# The most sets of rows that one attribute's values get, so that memory stays in proportion to the rows.
_SETS_PER_ATTRIBUTE = 64
# A batch of this many word operations is short enough for progress and Ctrl-C to be heeded between batches.
_WORDS_PER_BATCH = 1 << 26
# Reading the members out of a word costs about as much as intersecting it with this many sets.
_READING_COST = 16


class ConceptValues(NamedTuple):
    """The values that each class has on each attribute, for which its attribute-concept cells stand.

    They are `values[starts[i]:starts[i + 1]]`, in rising order, for i = attribute * n_classes + class. They are listed
    only where some row of the class has such a cell.
    """

    starts: Array
    values: Array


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

    @property
    def n_missing_codes(self) -> int:
        """A length that `-code` can index for every missing code. Added to any code, it gives one above zero."""
        return self.n_classes - CONCEPT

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
    def concept_values(self) -> ConceptValues:
        sizes, values = np.zeros((len(self.codes), self.n_classes), dtype=np.int64), [np.zeros(0, dtype=np.int64)]
        for at in np.flatnonzero(self.codes.min(axis=1, initial=0) <= CONCEPT):
            own, n_values = self.codes[at], len(self.domains[at])
            needed = np.bincount(self.y[own <= CONCEPT], minlength=self.n_classes) > 0
            rows = (own >= 0) & needed[self.y]
            class_and_value = self.y[rows].astype(np.int64) * n_values + own[rows]
            labels, found = np.divmod(np.unique(class_and_value), n_values)
            sizes[at] = np.bincount(labels, minlength=self.n_classes)
            values.append(found)
        return ConceptValues(np.append(0, np.cumsum(sizes)), np.concatenate(values).astype(np.int32))

    def values_of_class(self, attribute: int, label: int) -> Array:
        """One entry of `concept_values`."""
        starts, at = self.concept_values.starts, attribute * self.n_classes + label
        return self.concept_values.values[starts[at] : starts[at + 1]]

    def block(self, attribute: int, low: int, high: int) -> Array:
        """Whether each row can have a value from position `low` to `high` of the attribute's domain."""
        codes = self.codes[attribute]
        return self._with_missing_cells(codes, (codes >= low) & (codes <= high))

    def _with_missing_cells(self, codes: Array, specified: Array) -> Array:
        """The rows that have some values, joined by those whose missing cell may stand for one of these values."""
        classes = np.bincount(self.y[specified], minlength=self.n_classes) > 0
        do_not_care = (codes == DO_NOT_CARE) & specified.any()
        return np.asarray(specified | do_not_care | ((codes <= CONCEPT) & classes[self.y]))

    def class_masses(self) -> Array:
        """The weight of each class (second axis) in each row's characteristic set."""
        if self.complete:
            granules, count = self._granules(with_class=False)
            return np.asarray(cross_table(granules, count, self.y, self.n_classes, self.weights)[granules])
        masses = np.zeros((len(self.y), self.n_classes))
        self._visit(np.arange(len(self.y)), np.zeros((len(self.y), 0), dtype=bool), masses=masses)
        return masses

    def unions(self, chosen: Array) -> Array:
        """For each column of `chosen[row, column]`, the union of the chosen rows' characteristic sets."""
        united = np.zeros(chosen.shape, dtype=bool)
        if self.complete:
            granules = self._granules(with_class=False)[0]
            rows, columns = np.nonzero(chosen)
            united[granules[rows], columns] = True
            return united[granules]
        self._visit(np.flatnonzero(chosen.any(axis=1)), np.ascontiguousarray(chosen), united=united)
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
        lift = 0 if self.complete else self.n_missing_codes
        columns = [(own + lift, len(domain) + lift) for own, domain in zip(self.codes, self.domains, strict=True)]
        if with_class:
            columns.append((self.y, self.n_classes))
        return granulate(columns, len(self.y))

    @cached_property
    def _row_sets(self) -> "RowSets":
        from roughcut.sets.incomplete_kernels import RowSets

        n_rows = len(self.y)
        bits, set_of = [], np.full((n_rows, len(self.codes)), -1, dtype=np.int32)
        bytes_to_fill_word = -n_rows % 64 // 8

        def new_set(members: Array) -> int:
            bits.append(np.pad(np.packbits(members, bitorder="little"), (0, bytes_to_fill_word)).view(np.uint64))
            return len(bits) - 1

        for at, codes in enumerate(self.codes):
            edges, specified = _even_runs(len(self.domains[at])), codes >= 0
            runs = [new_set(self.block(at, low, stop - 1)) for low, stop in pairwise(edges.tolist())]
            run_of_row = np.searchsorted(edges, codes[specified], side="right") - 1
            set_of[specified, at] = np.array(runs, dtype=np.int32)[run_of_row]
            for label in range(self.n_classes):
                if len(values := self.values_of_class(at, label)):
                    members = self._with_missing_cells(codes, np.isin(codes, values, kind="table"))
                    set_of[codes == CONCEPT - label, at] = new_set(members)
        new_set(np.ones(n_rows, dtype=bool))
        coarse = np.flatnonzero([len(domain) > _SETS_PER_ATTRIBUTE for domain in self.domains])
        return RowSets(np.array(bits), set_of, coarse)

    def _visit(self, rows: Array, chosen: Array, masses: Array | None = None, united: Array | None = None) -> None:
        from roughcut.sets.incomplete_kernels import Cells, Results, visit_characteristic_sets

        cells = Cells(
            codes=self.codes,
            y=self.y.astype(np.int32),
            weights=np.array(self.weights, dtype=np.float64),
            n_classes=self.n_classes,
            concept_starts=self.concept_values.starts,
            concept_values=self.concept_values.values,
        )
        results = Results(
            masses=np.zeros((0, 0)) if masses is None else masses,
            united=np.zeros((0, 0), dtype=bool) if united is None else united,
        )
        words_per_row = self._row_sets.bits.shape[1] * (len(self.codes) + _READING_COST)
        size = max(1, _WORDS_PER_BATCH // words_per_row)
        with Progress("characteristic sets") as progress:
            for at in range(0, len(rows), size):
                progress.update(f"{at:,} of {len(rows):,} rows")
                visit_characteristic_sets(cells, self._row_sets, rows[at : at + size], chosen, results)


def _even_runs(n_values: int) -> Array:
    """The edges that part a domain into runs of about equal length: one value to a run, unless there are too many."""
    n_runs = min(n_values, _SETS_PER_ATTRIBUTE)
    return np.ceil(np.arange(n_runs + 1) * n_values / max(1, n_runs)).astype(np.int64)


def _encode(column: Column, y: Array, unstated: Missing) -> tuple[Array, Array]:
    """A column's codes and its domain. A missing cell of no stated kind is read as `unstated`."""
    on_scale, absent = column.attribute.on_scale, column.missing
    values = column.floats() if on_scale else column.values
    if not absent.any():
        return pd.factorize(values, sort=on_scale)
    codes = np.empty(len(y), dtype=np.int32)
    codes[~absent], domain = pd.factorize(values[~absent], sort=on_scale)
    kinds = np.full(np.count_nonzero(absent), unstated.code)
    if column.marks is not None:
        kinds = np.where(column.marks[absent], column.marks[absent], kinds)
    codes[absent] = np.select(
        [kinds == Missing.LOST.code, kinds == Missing.DO_NOT_CARE.code], [LOST, DO_NOT_CARE], CONCEPT - y[absent]
    )
    return codes, domain
