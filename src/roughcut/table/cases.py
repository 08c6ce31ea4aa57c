"""Labelled rows, checked and ready to learn from."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import compress
from operator import add
from typing import Any, Protocol, Self, TypeVar

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_number
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.table.attribute import Label
from roughcut.table.column import Column
from roughcut.table.copies import Copies
from roughcut.table.labels import check_classes, read_groups
from roughcut.table.row_keys import RowKeys, pair_codes
from roughcut.table.schema import ROWS_FOR_ANONYMITY, Schema
from roughcut.table.table import Table
from roughcut.table.target import Classes, Target
from roughcut.table.unlabelled import Unlabelled, outcome_of
from roughcut.table.weights import WeightKind, effective_size, kind_of_weights, read_weights, stated_kind, with_mean_one

# Counts up to this total are sampled exactly as their rows written out would be. Beyond, that takes too much memory.
_LISTED_CASES = 5_000_000
# The share of the rows in one group beyond which five folds can no longer be filled evenly.
_LARGEST_GROUP = 0.3
# A pass over a table in memory takes so many rows at a time, or fewer if they would have more cells than this.
_PART_ROWS, _PART_CELLS = 1 << 17, 1 << 23

# Anything that `+` adds up.
Sums = TypeVar("Sums")


class Whole(Protocol):
    """All the rows of a table that is not held in memory. What has no docstring is as in `Cases`."""

    @property
    def n_rows(self) -> int: ...

    @property
    def n_observations(self) -> float: ...

    @property
    def weight_kind(self) -> WeightKind: ...

    @property
    def weight_scale(self) -> float:
        """What the table's own weights are multiplied by."""

    @property
    def counts(self) -> Array: ...

    @property
    def held_out_counts(self) -> Array:
        """Those of the drawn rows that are kept from the learner, and so are not among the `counts`."""

    @property
    def tally(self) -> Array: ...

    @property
    def category_sizes(self) -> Mapping[str, Mapping[str | None, float]]:
        """By column and text, the rows of each category, where they were counted."""

    @property
    def extremes(self) -> "Cases":
        """The rows whose outcomes could be wild, without their columns."""

    def read_by(self, schema: Schema) -> "Whole":
        """With its parts read as this schema has prepared the rows that stand in."""

    def tamed(self, cases: "Cases") -> "Cases":
        """The rows that stand in and their whole, with each wild outcome drawn in."""

    def sample(self, cases: "Cases", size: int, rng: np.random.Generator) -> "Cases": ...

    def add_up(self, cases: "Cases", function: "Callable[[Cases], Sums]", columns: Collection[str]) -> Sums: ...


@dataclass(frozen=True, eq=False)
class Cases:
    """A table with each row's outcome (`y`, such as a position in `classes`), weight and group.

    Support is counted in `weights`: counts as they were given, or survey weights scaled to average 1. Learners optimise
    `fit_weights`, which are those times the `class_weights`: one for each class or, of another target, each stratum.
    `rows` are the positions in the caller's table, if any row was left out.

    Rows of one of the `groups` stay in one fold, as `copies` do. The groups are the caller's (`given_groups`), joined
    by the units that the columns in `unit_columns` mark, and by rows that differ only in the column `near_copies`.

    If the table is not held in memory, these rows only stand in for the `whole`, with weights that make up for the
    others. `counts`, `tally`, `sample` and `add_up` then answer for the whole.
    """

    table: Table
    y: Array
    target: Target
    weights: Array
    class_weights: Array
    groups: Array | None = None
    rows: Array | None = None
    weight_kind: WeightKind = "counts"
    given_groups: bool = False
    unit_columns: tuple[str, ...] = ()
    copies: Copies | None = None
    near_copies: str | None = None
    whole: Whole | None = None

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        class_weight: Any = None,
        check_target: bool = True,
        *,
        weight_kind: Any = None,
        if_open: WeightKind | None = None,
        kind: Target | None = None,
    ) -> Self:
        """Check the input, settle what the weights mean, and leave out rows with no outcome or no weight.

        `y` holds classes, unless it is of another `kind` of target.
        """
        table = Table.of(X)
        target, values = (kind or Classes()).read(y, table.n_rows)
        if table.n_rows == 0:
            raise RoughcutError("The table has no rows (0 samples), so there is nothing to learn from.")
        labelled = target.known(values)
        if not labelled.any():
            raise RoughcutError(f"Every row is without {target.unknown}: the target is missing (NaN) throughout.")
        stated, weights = stated_kind(weight_kind, sample_weight), read_weights(sample_weight, table.n_rows, labelled)
        cases = cls(table, values, target, weights, np.ones(target.n_strata), read_groups(groups, table.n_rows))
        cases = replace(cases, given_groups=groups is not None)
        usable = labelled if sample_weight is None else weights > 0
        if not usable.all():
            Unlabelled.at(np.flatnonzero(~labelled)).note(outcome_of(target))
            cases = cases.take(np.flatnonzero(usable))
        if sample_weight is not None and kind_of_weights(cases.weights, stated, if_open) == "survey":
            cases = replace(cases, weights=with_mean_one(cases.weights), weight_kind="survey")
        if not isinstance(target, Classes):
            if check_target:
                target.check_learnable(cases.y)
            target = target.stratified(cases.y, cases.frequencies)
            return replace(cases, target=target, class_weights=np.ones(target.n_strata))
        if check_target:
            declared = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
            sizes = np.bincount(cases.y, cases.frequencies, len(target.labels))
            check_classes(target.name, target.labels, sizes, declared)
        cases = cases.with_class_weights(class_weight)
        return cases if usable.all() else cases.without_empty_classes()

    def __len__(self) -> int:
        return self.table.n_rows

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.target.classes.labels

    @cached_property
    def strata(self) -> Array:
        return self.target.strata(self.y)

    @cached_property
    def outcome_codes(self) -> Array:
        return self.target.codes(self.y)

    @cached_property
    def counts(self) -> Array:
        """The weight of each class, or stratum."""
        if self.whole is not None:
            return self.whole.counts
        return np.bincount(self.strata, self.weights, self.target.n_strata)

    @property
    def tally(self) -> Array:
        """The target's sums over all rows."""
        if isinstance(self.target, Classes):
            return self.counts
        if self.whole is not None:
            return self.whole.tally
        return np.asarray(self.target.tally(np.ones((1, len(self)), dtype=bool), self.y, self.weights)[0])

    @cached_property
    def fit_weights(self) -> Array:
        return self.weights if (self.class_weights == 1).all() else self.weights * self.class_weights[self.strata]

    @property
    def prior(self) -> Array:
        """Each class's share of the weights in the fit."""
        totals = self.counts * self.class_weights
        return np.asarray(totals / totals.sum())

    @property
    def frequencies(self) -> Array:
        """How many rows each row would be if it were written out."""
        return self.weights if self.weight_kind == "counts" else np.broadcast_to(1.0, len(self))

    @cached_property
    def people(self) -> Array:
        """How many different cases each row stands for. Copies of one case share it among them."""
        return self.frequencies if self.copies is None else self.copies.shares(self.frequencies)

    @property
    def can_hide(self) -> bool:
        """Whether there are enough different cases for a model to hide each one among others."""
        return round(self.n_observations, 6) >= ROWS_FOR_ANONYMITY

    @property
    def counted(self) -> bool:
        """Whether some row stands for several."""
        return bool(self.frequencies.max() > 1)

    @property
    def positions(self) -> Array:
        """Each row's position in the caller's table."""
        return np.arange(len(self)) if self.rows is None else self.rows

    @cached_property
    def keys(self) -> RowKeys:
        return RowKeys.of(self.table)

    def take(self, rows: Array, threads: Threads = ONE_THREAD) -> Self:
        return replace(
            self,
            table=self.table.take(rows, threads),
            y=self.y[rows],
            weights=self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            rows=rows if self.rows is None else self.rows[rows],
            copies=self.copies and self.copies.take(rows),
            whole=None,
        )

    @property
    def n_observations(self) -> float:
        """How many different cases all the rows stand for."""
        return float(self.people.sum()) if self.whole is None else self.whole.n_observations

    def add_up(
        self, function: "Callable[[Cases], Sums]", columns: Collection[str], threads: Threads = ONE_THREAD
    ) -> Sums:
        """One pass over all rows: the sum, in their order, of what the function gives for each part of them.

        A part has only these columns, and its `rows` are their places in the table. The function may be sent to
        another machine, so it should hold no rows of its own. Rows that are held out may be there, with no weight.
        """
        if self.whole is not None:
            return self.whole.add_up(self, function, columns)
        wanted = tuple(column for column in self.table if column.name in columns)
        size = min(_PART_ROWS, max(_PART_CELLS // max(len(wanted), 1), 1))
        parts = [slice(start, min(start + size, len(self))) for start in range(0, max(len(self), 1), size)]
        # A few parts at a time, so that their sums need not all be held.
        rounds = (parts[at : at + threads.count] for at in range(0, len(parts), threads.count))
        sums = (own for some in rounds for own in threads.map(lambda rows: function(self._part(rows, wanted)), some))
        return reduce(add, sums)

    def _part(self, rows: slice, columns: tuple[Column, ...]) -> "Cases":
        taken = (column.take(rows) for column in columns)
        packed = tuple(replace(own, values=np.ascontiguousarray(own.values)) for own in taken)
        return Cases(
            Table(packed, rows.stop - rows.start, self.table.named),
            self.y[rows],
            self.target,
            self.weights[rows],
            self.class_weights,
            rows=np.arange(rows.start, rows.stop),
            weight_kind=self.weight_kind,
        )

    def with_units(self, units: Array) -> Self | None:
        """With each unit's rows in one group, unless that would chain most rows together, through earlier groups."""
        groups = joined_groups(self.groups, units)
        if self.groups is not None:
            largest = max(np.bincount(own).max() for own in (self.groups, units))
            if np.bincount(groups).max() > max(_LARGEST_GROUP * len(self), largest):
                return None
        return replace(self, groups=groups)

    def written_out(self) -> Self:
        """The same cases with a row for each: a count of k becomes k rows."""
        if not self.counted:
            return self
        rows = np.repeat(np.arange(len(self)), self.weights.astype(np.intp))
        return replace(self.take(rows), weights=np.broadcast_to(1.0, len(rows)))

    def without_copies(self) -> Self:
        """One row for each case, which weighs as much as its copies did together but is one observation."""
        if self.copies is None:
            return self
        labels = self.outcome_codes if self.groups is None else pair_codes(self.outcome_codes, self.groups)
        rows, weights = self.copies.merged(labels, self.frequencies, self.weights)
        return replace(self.take(rows), weights=weights, weight_kind="survey", copies=None)

    @cached_property
    def evidence(self) -> float:
        """How many independent observations one unit of weight is worth."""
        cases = self.without_copies()
        return 1.0 if cases.weight_kind == "counts" else effective_size(cases.weights) / float(cases.weights.sum())

    def sample(self, size: int, rng: np.random.Generator, threads: Threads = ONE_THREAD) -> "Cases":
        """What a learner searches and validates on: a row for each observation, and at most about `size` of them.

        Counts are written out and copies are merged. The weights add up to the evidence that the rows hold, and the
        fit weights keep the classes' shares.
        """
        if self.whole is not None:
            return self.whole.sample(self, size, rng)
        cases = self if self.copies is None else self._with_copies_as_class_weights()
        if cases.frequencies.sum() <= size:
            cases = cases.written_out()
        else:
            rows, factors = cases.sample_rows(size, rng)
            weights = np.ones(len(rows)) if cases.weight_kind == "counts" else cases.weights[rows]
            cases = replace(cases.take(rows, threads), weights=weights, class_weights=cases.class_weights * factors)
        if cases.weight_kind == "counts":
            return cases
        return replace(cases, weights=np.maximum(np.round(cases.weights * cases.evidence, 12), 1e-12))

    def _with_copies_as_class_weights(self) -> Self:
        """As `without_copies`. That one class was copied more than another shifts the balance, and adds no evidence."""
        cases = self.without_copies()
        if not isinstance(self.target, Classes):
            return cases
        rows, people = (np.bincount(self.y, own, len(self.classes)) for own in (self.frequencies, self.people))
        factors = np.divide(rows, people, out=np.ones(len(rows)), where=people > 0)
        factors = (factors * (cases.counts / factors).sum() / cases.counts.sum()).round(9)
        return replace(cases, weights=cases.weights / factors[cases.y], class_weights=self.class_weights * factors)

    def sample_rows(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """About `size` rows, of which rare classes get more than their share, and each class's factor to undo that.

        A row with a count may be drawn that many times.
        """
        sizes = np.bincount(self.strata, self.weights if self.counted else None, self.target.n_strata)
        total = int(sizes.sum())
        quotas = np.minimum(sizes, np.maximum(size * sizes / total, size / (2 * len(sizes))))
        rates = quotas / np.maximum(sizes, 1)
        if self.counted and total > _LISTED_CASES:
            rows = np.repeat(np.arange(len(self)), rng.binomial(self.weights.astype(np.int64), rates[self.strata]))
        else:
            # Thinning at the highest rate first avoids a random number for every row.
            pool = np.cumsum(rng.geometric(rates.max(), int(total * rates.max() * 1.1) + 50)) - 1
            pool = pool[pool < total]
            pool = np.searchsorted(np.cumsum(self.weights), pool, side="right") if self.counted else pool
            rows = pool[rng.random(len(pool)) * rates.max() < rates[self.strata[pool]]]
        factors = sizes / np.maximum(np.bincount(self.strata[rows], minlength=len(sizes)), 1)
        return rows, factors * len(rows) / total

    def without_empty_classes(self) -> Self:
        present = self.counts > 0
        target = replace(self.target.classes, labels=tuple(compress(self.classes, present)))
        return replace(
            self, y=(np.cumsum(present) - 1)[self.y], target=target, class_weights=self.class_weights[present]
        )

    def with_class_weights(self, class_weight: Any) -> Self:
        if class_weight is None:
            return self
        factors = np.ones(len(self.classes))
        if isinstance(class_weight, Mapping):
            for label, factor in class_weight.items():
                check_number(f"The weight of class {label!r}", factor)
                factors[self.target.classes.position(label)] = factor
        elif isinstance(class_weight, str) and class_weight == "balanced":
            factors = 1 / np.where(self.counts > 0, self.counts, np.inf)
        else:
            raise RoughcutError(f"class_weight must be None, 'balanced' or a dict by class, not {class_weight!r}.")
        if not factors @ self.counts:
            raise RoughcutError("Every class has a weight of zero. At least one needs a weight above zero.")
        # Class weights shift the balance; they add no evidence.
        return replace(self, class_weights=factors * self.counts.sum() / (factors @ self.counts))


def joined_groups(first: Array | None, second: Array) -> Array:
    """Group codes under which rows stay together if they share a code of either kind."""
    if first is None:
        return pd.factorize(second)[0]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = int(first.max()) + 1
    size = offset + int(second.max()) + 1
    links = coo_array((np.ones(len(first)), (first, offset + second)), shape=(size, size))
    return pd.factorize(connected_components(links, directed=False)[1][first])[0]
