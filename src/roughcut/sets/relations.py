"""Which rows cannot be told apart: by equal values in a complete table, by characteristic sets in an incomplete one."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.statistics import cross_table
from roughcut.sets.criteria import Criterion, Quality
from roughcut.sets.granules import granulate, reaches, rows_by_granule, some_row_of_each
from roughcut.sets.incomplete import IncompleteTable
from roughcut.table import Table

PRESERVED = ("positive-region", "generalised-decision", "indiscernibility")


class _Coded(NamedTuple):
    codes: Array  # [attribute, row]
    sizes: Array  # How many codes each attribute has.


class ClassCounts(NamedTuple):
    """Rows in groups, and `counts[group, class]`: the rows of that class that the group cannot be told from."""

    group_of_row: Array
    counts: Array


class Labels(NamedTuple):
    """Labels that a reduct must keep apart, and whether each row counts towards what it preserves."""

    of_row: Array
    counted: Array


class Relation:
    """Indiscernibility. Attributes are rising positions."""

    def __init__(self, table: Table, y: Array, n_classes: int) -> None:
        self._table, self._y, self._n_classes = table, y, n_classes
        # Callers usually ask about each class in turn, on the same attributes, so the last answer is kept.
        self._last_granules: dict[tuple[int, ...], tuple[Array, int]] = {}

    @cached_property
    def _coded(self) -> _Coded:
        columns, sizes = [], []
        for column in self._table:
            codes, size = column.codes()
            columns.append(codes.astype(np.min_scalar_type(size)))
            sizes.append(size)
        dtype = np.uint8 if max(sizes) <= 256 else np.uint32
        return _Coded(np.array(columns, dtype=dtype), np.array(sizes, dtype=np.int64))

    @property
    def codes(self) -> Array:
        return self._coded.codes

    def granules(self, attributes: list[int]) -> tuple[Array, int]:
        """Each row's granule, and the number of granules."""
        key = tuple(attributes)
        if key not in self._last_granules:
            codes, sizes = self._coded
            self._last_granules = {key: granulate(((codes[at], sizes[at]) for at in attributes), len(self._y))}
        return self._last_granules[key]

    def class_counts(self, attributes: list[int]) -> ClassCounts:
        granules, count = self.granules(attributes)
        return ClassCounts(granules, cross_table(granules, count, self._y, self._n_classes))

    def positive(self, attributes: list[int], beta: float) -> Array:
        """Whether each row is in the positive region."""
        if beta < 1:
            return self._positive_by_counts(attributes, beta)
        granules, count = self.granules(attributes)
        mixed = np.zeros(count, dtype=bool)
        some_class = self._y[some_row_of_each(granules, count)]
        mixed[granules[self._y != some_class[granules]]] = True
        return np.asarray(~mixed[granules])

    def mixed_granules(self, attributes: list[int]) -> list[Array]:
        """The rows of each granule that holds more than one class, the largest first."""
        rows = np.flatnonzero(~self.positive(attributes, 1.0))
        if not len(rows):
            return []
        granules, _ = self.granules(attributes)
        renumbered, distinct = pd.factorize(granules[rows])
        return sorted((rows[own] for own in rows_by_granule(renumbered, len(distinct))), key=lambda own: -len(own))

    def labels(self, preserve: str, attributes: list[int]) -> Labels:
        everyone = np.ones(len(self._y), dtype=bool)
        if preserve == "indiscernibility":
            granules, _ = self.granules(attributes)
            return Labels(granules, everyone)
        if preserve == "positive-region":
            # The rows outside it need not be told from each other, so they share one more label.
            positive = self.positive(attributes, 1.0)
            return Labels(np.where(positive, self._y, self._n_classes), positive)
        granules, counts = self.class_counts(attributes)
        set_of_classes, _ = granulate(((own > 0, 2) for own in counts.T), len(counts))
        return Labels(set_of_classes[granules], everyone)

    def criterion(self, preserve: str, beta: float, tolerance: float, attributes: list[int]) -> Criterion:
        """A criterion over these attributes, which it numbers from 0."""
        if beta < 1:
            return self._by_positive_rows(beta, tolerance, attributes)
        from roughcut.sets.consistency import Consistency  # Late, as most of this package needs no Numba.

        codes, sizes = self._coded
        codes = codes if len(attributes) == len(codes) else codes[attributes]
        labels = self.labels(preserve, attributes)
        return Consistency(codes, sizes[attributes], labels.of_row, labels.counted, tolerance)

    def _positive_by_counts(self, attributes: list[int], beta: float) -> Array:
        group, counts = self.class_counts(attributes)
        return np.asarray(reaches(counts.max(axis=1), counts.sum(axis=1), beta)[group])

    def _by_positive_rows(self, beta: float, tolerance: float, attributes: list[int]) -> Criterion:
        def count(subset: list[int]) -> int:
            return int(self.positive([attributes[at] for at in subset], beta).sum())

        return Quality(count, len(attributes), tolerance, monotone=beta == 1)


class Similarity(Relation):
    """Characteristic sets in place of granules, with singleton approximations. Reducts follow Kryszkiewicz."""

    def __init__(self, table: Table, y: Array, n_classes: int, missing: Any) -> None:
        super().__init__(table, y, n_classes)
        self._incomplete = IncompleteTable.of(table, y, n_classes, np.ones(len(y)), missing)
        self._last_counts: dict[tuple[int, ...], ClassCounts] = {}

    def class_counts(self, attributes: list[int]) -> ClassCounts:
        key = tuple(attributes)
        if key not in self._last_counts:
            distinct, of_row = self._incomplete.select(attributes).merged()
            self._last_counts = {key: ClassCounts(of_row, distinct.class_masses())}
        return self._last_counts[key]

    def positive(self, attributes: list[int], beta: float) -> Array:
        return self._positive_by_counts(attributes, beta)

    def criterion(self, preserve: str, beta: float, tolerance: float, attributes: list[int]) -> Criterion:
        if preserve == "positive-region":
            return self._by_positive_rows(beta, tolerance, attributes)

        def sizes(subset: list[int]) -> Array:
            # A characteristic set only grows as attributes go, so equal sizes mean equal sets.
            group, counts = self.class_counts([attributes[at] for at in subset])
            return np.asarray((counts if preserve == "indiscernibility" else counts > 0).sum(axis=1)[group])

        whole = sizes(list(range(len(attributes))))
        return Quality(lambda subset: int((sizes(subset) == whole).sum()), len(attributes), tolerance, monotone=True)
