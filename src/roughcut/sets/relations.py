"""Which rows cannot be told apart: by equal values in a complete table, by characteristic sets in an incomplete one."""

from functools import cached_property
from typing import Any

import numpy as np

from roughcut._core.arrays import Array
from roughcut.sets.criteria import Consistency, Criterion, Quality
from roughcut.sets.granules import class_table, granulate, reaches, some_row_of_each
from roughcut.sets.incomplete import IncompleteTable
from roughcut.table import Table

PRESERVED = ("positive-region", "generalised-decision", "indiscernibility")


class Relation:
    """Indiscernibility. Attributes are rising positions."""

    def __init__(self, table: Table, y: Array, n_classes: int) -> None:
        self._table, self._y, self._n_classes = table, y, n_classes
        self._last: tuple[list[int], tuple[Array, int]] | None = None

    @cached_property
    def _coded(self) -> tuple[Array, Array]:
        columns = [(codes.astype(np.min_scalar_type(size)), size) for codes, size in (c.codes() for c in self._table)]
        sizes = np.array([size for _, size in columns], dtype=np.int64)
        return np.array([codes for codes, _ in columns], dtype=np.uint8 if sizes.max() <= 256 else np.uint32), sizes

    @property
    def codes(self) -> Array:
        return self._coded[0]

    def granules(self, attributes: list[int]) -> tuple[Array, int]:
        # Callers usually ask about each class in turn, on the same attributes.
        if self._last is None or self._last[0] != attributes:
            codes, sizes = self._coded
            self._last = attributes, granulate(((codes[at], sizes[at]) for at in attributes), len(self._y))
        return self._last[1]

    def class_counts(self, attributes: list[int]) -> tuple[Array, Array]:
        """Each row's group, and the rows of each class that each group cannot be told from."""
        granules, count = self.granules(attributes)
        return granules, class_table(granules, count, self._y, self._n_classes)

    def positive(self, attributes: list[int], beta: float) -> Array:
        """Whether each row is in the positive region."""
        if beta < 1:
            return self._positive_by_counts(attributes, beta)
        granules, count = self.granules(attributes)
        mixed = np.zeros(count, dtype=bool)
        mixed[granules[self._y != self._y[some_row_of_each(granules, count)][granules]]] = True
        return np.asarray(~mixed[granules])

    def labels(self, preserve: str, attributes: list[int]) -> tuple[Array, Array]:
        """Labels that a subset preserves `preserve` by keeping apart, and the rows that count towards it."""
        everyone = np.ones(len(self._y), dtype=bool)
        if preserve == "indiscernibility":
            return self.granules(attributes)[0], everyone
        if preserve == "positive-region":
            positive = self.positive(attributes, 1.0)
            return np.where(positive, self._y, self._n_classes), positive
        granules, counts = self.class_counts(attributes)
        return granulate(((own > 0, 2) for own in counts.T), len(counts))[0][granules], everyone

    def criterion(self, preserve: str, beta: float, tolerance: float, attributes: list[int]) -> Criterion:
        """A criterion over these attributes, which it numbers from 0."""
        if beta < 1:
            return self._by_positive_rows(beta, tolerance, attributes)
        codes, sizes = self._coded
        codes = codes if len(attributes) == len(codes) else codes[attributes]
        return Consistency(codes, sizes[attributes], *self.labels(preserve, attributes), tolerance)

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
        self._last_counts: tuple[list[int], tuple[Array, Array]] | None = None

    def class_counts(self, attributes: list[int]) -> tuple[Array, Array]:
        if self._last_counts is None or self._last_counts[0] != attributes:
            distinct, of_row = self._incomplete.select(attributes).merged()
            self._last_counts = attributes, (of_row, distinct.class_masses())
        return self._last_counts[1]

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
