"""Labelled rows, checked and ready to learn from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_number, note
from roughcut._core.text import counted
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.table.attribute import Label
from roughcut.table.table import Table
from roughcut.table.target import check_classes, class_position, read_groups, read_labels, read_weights


@dataclass(frozen=True, eq=False)
class Cases:
    """A table with each row's class (`y`, a position in `classes`), weight and group.

    `weights` say how many rows each row stands for, and support is counted in them. Learners optimise `costs`, which
    are those times the class weights. `rows` are the positions in the caller's table, if any row was left out.
    """

    table: Table
    y: Array
    classes: tuple[Label, ...]
    weights: Array
    class_weights: Array
    groups: Array | None = None
    target: str | None = None
    rows: Array | None = None

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        class_weight: Any = None,
        check_target: bool = True,
    ) -> Self:
        """Check the input, and leave out rows with no class or no weight."""
        table = Table.of(X)
        codes, classes = read_labels(y, table.n_rows)
        if table.n_rows == 0:
            raise RoughcutError("The table has no rows (0 samples), so there is nothing to learn from.")
        name = getattr(y, "name", None)
        target = name if isinstance(name, str) and name else None
        weights = read_weights(sample_weight, table.n_rows)
        cases = cls(table, codes, classes, weights, np.ones(len(classes)), read_groups(groups, table.n_rows), target)
        usable = codes >= 0 if sample_weight is None else (codes >= 0) & (weights > 0)
        if not usable.any():
            raise RoughcutError("No row has a class: the target is missing (NaN) throughout.")
        if not usable.all():
            if n_unlabelled := int((codes < 0).sum()):
                note(f"Left out {counted(n_unlabelled, 'row')} without a class.")
            cases = cases.take(np.flatnonzero(usable))
        declared = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
        if check_target:
            check_classes(target, classes, np.bincount(cases.y, minlength=len(classes)), declared)
        if sample_weight is not None and (mean := cases.weights.mean()) < 1:
            # Such weights give proportions; as counts they would say that there is next to no data.
            cases = replace(cases, weights=np.round(cases.weights / mean, 12))
        cases = cases if class_weight is None else cases._with_class_weights(class_weight)
        return cases if usable.all() else cases._without_empty_classes()

    def __len__(self) -> int:
        return self.table.n_rows

    @cached_property
    def counts(self) -> Array:
        """The weight of each class."""
        return np.bincount(self.y, self.weights, len(self.classes))

    @cached_property
    def costs(self) -> Array:
        return self.weights if (self.class_weights == 1).all() else self.weights * self.class_weights[self.y]

    @property
    def prior(self) -> Array:
        """Each class's share of the costs."""
        totals = self.counts * self.class_weights
        return np.asarray(totals / totals.sum())

    def take(self, rows: Array, threads: Threads = ONE_THREAD) -> Self:
        return replace(
            self,
            table=self.table.take(rows, threads),
            y=self.y[rows],
            weights=self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            rows=rows if self.rows is None else self.rows[rows],
        )

    def sample_rows(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """About `size` rows, of which rare classes get more than their share, and each class's factor to undo that."""
        sizes = np.bincount(self.y, minlength=len(self.classes))
        quotas = np.minimum(sizes, np.maximum(size * sizes / len(self), size / (2 * len(sizes))))
        rates = quotas / np.maximum(sizes, 1)
        # Thinning at the highest rate first avoids a random number for every row.
        pool = np.cumsum(rng.geometric(rates.max(), int(len(self) * rates.max() * 1.1) + 50)) - 1
        pool = pool[pool < len(self)]
        rows = pool[rng.random(len(pool)) * rates.max() < rates[self.y[pool]]]
        factors = sizes / np.maximum(np.bincount(self.y[rows], minlength=len(sizes)), 1)
        return rows, factors * len(rows) / len(self)

    def sample(self, size: int, rng: np.random.Generator, threads: Threads = ONE_THREAD) -> Self:
        """These cases if there are at most `size`, else a sample whose costs keep the classes' shares."""
        if len(self) <= size:
            return self
        rows, factors = self.sample_rows(size, rng)
        return replace(self.take(rows, threads), class_weights=self.class_weights * factors)

    def _without_empty_classes(self) -> Self:
        present = self.counts > 0
        classes = tuple(compress(self.classes, present))
        return replace(
            self, y=(np.cumsum(present) - 1)[self.y], classes=classes, class_weights=self.class_weights[present]
        )

    def _with_class_weights(self, class_weight: Any) -> Self:
        factors = np.ones(len(self.classes))
        if isinstance(class_weight, Mapping):
            for label, factor in class_weight.items():
                check_number(f"The weight of class {label!r}", factor)
                factors[class_position(self.classes, label)] = factor
        elif isinstance(class_weight, str) and class_weight == "balanced":
            factors = 1 / np.where(self.counts > 0, self.counts, np.inf)
        else:
            raise RoughcutError(f"class_weight must be None, 'balanced' or a dict by class, not {class_weight!r}.")
        if not factors @ self.counts:
            raise RoughcutError("Every class has a weight of zero. At least one needs a weight above zero.")
        # Class weights shift the balance; they add no evidence.
        return replace(self, class_weights=factors * self.counts.sum() / (factors @ self.counts))
