"""The table as small integers, and the way back from allowed bins to conditions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress, product
from typing import NamedTuple, Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut._core.statistics import cross_table
from roughcut._core.threads import Threads
from roughcut.learners.weighted.records import BinnedTable, Shape
from roughcut.rules import Condition
from roughcut.rules.model.condition import condition_of_parts
from roughcut.table import Cases, Column
from roughcut.table.attribute import UNNAMED
from roughcut.table.candidates import CutColumn, cut_columns
from roughcut.table.partition import Partition
from roughcut.table.special import OffTheScale, on_the_scale

# Finer bins would slow each search for little gain, as sharp boundaries get exact cuts later.
SCALE_BINS = 48
# A code is one byte, which must also hold a missing value and one code that no row has.
MOST_BINS = 254
# Categories are ranked as if each had this many more rows at the overall shares, so that tiny ones rank low.
_PRIOR_ROWS = 5


class _Binned(NamedTuple):
    partition: Partition
    codes: Array
    values: Array | None = None
    direction: int = 0
    movable: bool = False


@dataclass(frozen=True, eq=False)
class Bins:
    """The columns that vary: their `table` as the kernels take it, and the `values` of those on a scale.

    The cuts of a column are `movable` unless the user has fixed them. `sharp` are those that were added for a boundary.

    A column with special codes comes several times: once for its scale, and once for each code and for its gaps. Each
    of those holds the others' rows in a missing bin that no condition may allow.
    """

    partitions: tuple[Partition, ...]
    values: tuple[Array | None, ...]
    table: BinnedTable
    movable: tuple[bool, ...]
    sharp: Mapping[int, list[float]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        cases: Cases,
        fixed: Mapping[int, Partition],
        directions: Mapping[int, int],
        threads: Threads,
        least_share: float = 0.0,
    ) -> Self:
        """No cut of its own has less than the `least_share` of the weight on either side."""
        columns = {at: own for at, own in enumerate(cases.table) if own.attribute.kind != "ignored"}
        scales = {at: on_the_scale(own) for at, own in columns.items() if own.attribute.on_scale and at not in fixed}
        cut = dict(zip(scales, cut_columns(list(scales.values()), cases, SCALE_BINS, threads), strict=True))
        found = []
        for at, column in columns.items():
            if at in cut:
                ordinary = _without_thin_ends(cut[at], scales[at].floats(), cases, least_share)
            else:
                ordinary = _in_given_parts(on_the_scale(column), cases, fixed.get(at))
            found.append(ordinary._replace(direction=directions[at]) if at in directions else ordinary)
            for value in (*column.attribute.special, np.nan) if column.attribute.special else ():
                part = OffTheScale(column.attribute, value=value)
                found.append(_Binned(part, part.codes(column)))
        codes = np.array([own.codes for own in found], dtype=np.uint8).reshape(len(found), len(cases))
        varies = np.ptp(codes, axis=1) > 0
        found, codes = list(compress(found, varies)), codes[varies]
        n_bins = np.array([own.partition.n_parts for own in found], dtype=np.int64)
        are_plain = np.array([not own.partition.attribute.special for own in found], dtype=bool)
        table = BinnedTable(
            codes=codes,
            n_bins=n_bins,
            has_missing=(codes.max(axis=1) == n_bins) & are_plain,
            n_levels=np.array([_n_levels(own.partition) for own in found], dtype=np.int64),
            direction=np.array([own.direction for own in found], dtype=np.int64),
            width=int(n_bins.max(initial=0)) + 1,
            forbidden=np.empty((0, 2), dtype=np.int64),
        )
        return cls(
            tuple(own.partition for own in found),
            tuple(own.values for own in found),
            table,
            tuple(own.movable for own in found),
        )

    def turned(self, way: int) -> Self:
        """With the directions times `way`, for the rules of a class other than the positive one."""
        if not self.table.direction.any():
            return self
        return replace(self, table=self.table._replace(direction=way * self.table.direction))

    def positions(self, name: str) -> list[int]:
        """Where a column is, if it varies."""
        return [at for at, own in enumerate(self.partitions) if own.attribute.name == name]

    def forbidding(self, pairs: Iterable[tuple[str, str]]) -> Self:
        """So that no rule tests both columns of a pair."""
        forbidden = [own for pair in pairs for own in product(*map(self.positions, pair))]
        return replace(self, table=self.table._replace(forbidden=np.array(forbidden, dtype=np.int64).reshape(-1, 2)))

    def with_cuts(self, cuts: Mapping[int, list[float]]) -> Self:
        partitions, codes, n_bins = list(self.partitions), self.table.codes.copy(), self.table.n_bins.copy()
        for at, added in cuts.items():
            own = replace(partitions[at], cuts=np.union1d(partitions[at].cuts, added[: MOST_BINS - SCALE_BINS]))
            partitions[at], n_bins[at] = own, own.n_parts
            codes[at] = own.codes(Column(own.attribute, np.asarray(self.values[at])))
        table = self.table._replace(codes=codes, n_bins=n_bins, width=int(n_bins.max()) + 1)
        return replace(self, partitions=tuple(partitions), table=table, sharp=cuts)

    def directed(self, shape: Shape) -> bool:
        """Whether a rule cuts an attribute whose direction is fixed, so that its weight must keep its sign."""
        table = self.table
        return any(table.direction[at] and np.ptp(allowed[: table.n_bins[at]]) for at, allowed in shape.conditions())

    def conditions(self, shape: Shape) -> tuple[Condition, ...]:
        """In the order of the columns."""
        allowed = dict(shape.conditions())
        return tuple(self._condition(attribute, allowed[attribute]) for attribute in sorted(allowed))

    def _condition(self, attribute: int, allowed: Array) -> Condition:
        partition = self.partitions[attribute]
        missing = bool(allowed[partition.n_parts] and self.table.has_missing[attribute])
        return condition_of_parts(partition, np.flatnonzero(allowed[: partition.n_parts]).tolist(), missing)


def _in_given_parts(column: Column, cases: Cases, fixed: Partition | None) -> _Binned:
    """The user's parts, or else the categories."""
    if fixed is not None and fixed.n_parts > MOST_BINS:
        raise RoughcutError(f"Column {column.name!r} has more than {MOST_BINS - 1} given cuts, the limit.")
    partition = fixed or _categories(column, cases)
    return _Binned(partition, partition.codes(column), column.floats() if column.attribute.on_scale else None)


def _without_thin_ends(cut: CutColumn, values: Array, cases: Cases, least_share: float) -> _Binned:
    partition, codes = cut
    if least_share:
        sizes = np.bincount(codes, cases.weights, partition.n_parts + 1)[:-1]
        below, least = np.cumsum(sizes)[:-1], least_share * cases.weights.sum() * (1 - 1e-9)
        partition = replace(partition, cuts=partition.cuts[np.minimum(below, sizes.sum() - below) >= least])
        codes = partition.codes_of_numbers(values)
    return _Binned(partition, codes, values, movable=True)


def _n_levels(partition: Partition) -> int:
    """The kernels never list a last bin of leftover categories, which they know by more levels than bins."""
    pooled = bool(partition.groups) and UNNAMED in partition.groups[-1]
    return sum(map(len, partition.groups)) + 1 if pooled else len(partition.groups)


def _categories(column: Column, cases: Cases) -> Partition:
    """A bin per category. Of very many, those that say least about the class share the last."""
    partition = Partition.by_category(column)
    if partition.n_parts <= MOST_BINS:
        return partition
    codes = partition.codes(column).astype(np.intp)
    counts = cross_table(codes, partition.n_parts + 1, cases.strata, cases.target.n_strata, cases.fit_weights)[:-1]
    sizes = counts.sum(axis=1, keepdims=True)
    order = np.argsort(-((counts - sizes * cases.prior) ** 2 / (sizes + _PRIOR_ROWS)).sum(axis=1), kind="stable")
    order = np.array([part for part in order if partition.groups[part] != (UNNAMED,)])
    kept = [partition.groups[part] for part in np.sort(order[: MOST_BINS - 1])]
    rest = tuple(partition.groups[part][0] for part in order[MOST_BINS - 1 :])
    return replace(partition, groups=(*kept, (*rest, UNNAMED)))
