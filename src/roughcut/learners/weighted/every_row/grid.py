"""The residuals of all rows, added up by the bins of each column and of each pair of columns.

Each residual is rounded at random to a whole number of units, which leaves its mean as it is. Most become 0 and are
skipped, and the sums of the others are exact in any order. This is Fithian and Hastie's local case-control sampling.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.every_row.kernels import PACKED, add_up_pairs, add_up_parts, best_box, unpack
from roughcut.learners.weighted.every_row.partitions import EvenPartition, can_be_cut_evenly, indexed
from roughcut.rules import Condition
from roughcut.rules.model.condition import condition_of_parts
from roughcut.table import Cases, Column
from roughcut.table.attribute import UNNAMED
from roughcut.table.candidates import for_flags, readable_cuts
from roughcut.table.partition import Partition
from roughcut.table.row_hash import spread_rows, uniforms
from roughcut.table.special import on_the_scale

# The bins of a column in the grid, with the one for gaps. Where the pairs are few, there can be twice as many.
SIDE = 32
# The shares of the rows below the first cuts. They crowd in the tails, where rare patterns mostly lie.
_TAIL = (0.001, 0.003, 0.008, 0.016, 0.03)
# By itself, a column of many values is also cut into so many bins of equal width.
_NARROW_BINS = 1000
# A range that reaches neither end has one of these numbers of bins.
_BAND_WIDTHS = (1, 2, 4)
_BOXES_IN_A_PAIR = 3
# The cuts are placed on so many rows of the sample.
_ROWS_FOR_CUTS = 10_000


@dataclass(frozen=True, eq=False)
class Axis:
    """A column in parts, with gaps last. Its cuts may move unless the user has `fixed` them.

    In pairs, only the parts that are `paired` are told apart: the commonest of many categories.
    """

    partition: Partition
    paired: Array
    fixed: bool = False
    side: int = SIDE

    @classmethod
    def of(cls, column: Column, sample: Column, fixed: Partition | None, side: int = SIDE) -> Self:
        """`column` has every category, and `sample` fewer rows."""
        if column.attribute.on_scale:
            partition = fixed or _by_quantiles(sample, side)
            partition = replace(partition, cuts=partition.cuts[:: -(-partition.n_parts // (side - 1))])
            return cls(indexed(partition), np.arange(partition.n_parts + 1), fixed is not None, side)
        partition = fixed or Partition(column.attribute, groups=tuple((level,) for level in column.levels))
        sizes = np.bincount(partition.codes(sample), minlength=partition.n_parts + 1)
        return cls(partition, np.sort(np.argsort(-sizes, kind="stable")[: side - 1]), fixed is not None, side)

    @property
    def name(self) -> str:
        return self.partition.attribute.name

    def codes(self, column: Column) -> Array:
        return self.partition.codes(on_the_scale(column))

    def coarse(self, codes: Array) -> Array:
        """The codes of the grid's pairs."""
        if len(self.paired) > self.partition.n_parts:
            return codes.astype(np.uint8, copy=False)
        lookup = np.full(self.partition.n_parts + 1, self.side - 1, dtype=np.uint8)
        lookup[self.paired] = np.arange(len(self.paired))
        return lookup.take(codes)

    @cached_property
    def ranges(self) -> Array:
        """The parts that one condition can allow, as a start and a stop in each line."""
        n_parts, attribute = self.partition.n_parts, self.partition.attribute
        if attribute.on_scale:
            sides = [own for cut in range(1, n_parts) for own in ((0, cut), (cut, n_parts))]
            found: list[Any] = [sides, *(_bands(np.arange(1, n_parts - width), width) for width in _BAND_WIDTHS)]
        else:
            found = [_bands(np.flatnonzero([UNNAMED not in group for group in self.partition.groups]), 1)]
        # Special codes share the last part with the gaps, and no one condition names them all.
        found += [] if attribute.special else [[(n_parts, n_parts + 1)]]
        return np.vstack([np.array(own, dtype=np.int64).reshape(-1, 2) for own in found])

    @cached_property
    def paired_ranges(self) -> Array:
        """As `ranges`, in the codes of the pairs."""
        return np.searchsorted(self.paired, self.ranges[np.isin(self.ranges[:, 0], self.paired)])

    def condition(self, start: int, stop: int) -> Condition:
        n_parts = self.partition.n_parts
        return condition_of_parts(self.partition, range(start, min(stop, n_parts)), missing=stop > n_parts)

    def around(self, condition: Condition) -> Condition | None:
        """With a part or two more at each end, in which its exact cuts may lie. None if that is the whole column."""
        low, high, cuts = condition.low, condition.high, self.partition.cuts
        if self.fixed or low == high:
            return condition
        lower, higher = cuts[cuts < (-np.inf if low is None else low)], cuts[cuts > (np.inf if high is None else high)]
        # An end that is not on a cut may lie just beside one.
        lower, higher = lower[: None if low in cuts else -1], higher[0 if high in cuts else 1 :]
        low, high = float(lower[-1]) if len(lower) else None, float(higher[0]) if len(higher) else None
        return None if low is None and high is None else replace(condition, low=low, high=high)


class NarrowAxis(Axis):
    """Bins in which a rare run of values, such as one day or one shop's number, stands out. It is in no pair."""

    @classmethod
    def beside(cls, axis: Axis) -> Self | None:
        """None if the axis has a bin for nearly every value already."""
        attribute, cuts = axis.partition.attribute, axis.partition.cuts
        if axis.fixed or attribute.kind == "ordered" or len(cuts) < SIDE // 2 or not can_be_cut_evenly(cuts):
            return None
        even = np.linspace(cuts[0], cuts[-1], _NARROW_BINS)
        return cls(EvenPartition(attribute, even), paired=np.zeros(0, dtype=np.intp))

    @cached_property
    def ranges(self) -> Array:
        starts = np.arange(1, self.partition.n_parts - max(_BAND_WIDTHS))
        return np.vstack([_bands(starts, width) for width in _BAND_WIDTHS])


def _bands(starts: Array, width: int) -> Array:
    return np.column_stack([starts, starts + width])


def _by_quantiles(column: Column, side: int) -> Partition:
    middle = np.linspace(0, 1, side - 2 * len(_TAIL))[1:-1] * (1 - 2 * _TAIL[-1]) + _TAIL[-1]
    shares = np.array([*_TAIL, *middle, *(1 - own for own in _TAIL[::-1])])
    values = on_the_scale(column.take(spread_rows(len(column.values), _ROWS_FOR_CUTS))).floats()
    ranked = np.sort(values[~np.isnan(values)])
    gaps = np.flatnonzero(ranked[1:] > ranked[:-1])
    if len(gaps) > len(shares):
        gaps = np.unique(gaps[np.minimum(np.searchsorted(gaps, shares * len(ranked)), len(gaps) - 1)])
    cuts = readable_cuts(column.attribute, ranked[gaps], ranked[gaps + 1])
    return Partition(column.attribute, for_flags(column.attribute, ranked, cuts))


@dataclass(frozen=True)
class Side:
    """The parts of an axis that a box holds."""

    axis: Axis
    start: int
    stop: int

    def is_near(self, parts: Array) -> Array:
        """Whether each is one of its own or, on a scale, next to them."""
        reach = int(self.axis.partition.attribute.on_scale)
        return (parts >= self.start - reach) & (parts < self.stop + reach)


@dataclass(frozen=True)
class Box:
    """For the output at this position, the `total` of its rows' gradients, and the `variance` of that."""

    output: int
    sides: tuple[Side, ...]
    total: float
    variance: float

    @property
    def chi_square(self) -> float:
        return self.total**2 / self.variance

    def may_echo(self, other: "Box") -> bool:
        """Whether one pattern could show in both: they share a column, and lie close on each that they share."""
        shared = [(own, theirs) for own in self.sides for theirs in other.sides if own.axis is theirs.axis]
        return bool(shared) and all(own.is_near(np.arange(theirs.start, theirs.stop)).any() for own, theirs in shared)

    @property
    def is_narrow(self) -> bool:
        return isinstance(self.sides[0].axis, NarrowAxis)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(side.axis.condition(side.start, side.stop) for side in self.sides)


@dataclass(frozen=True, eq=False)
class Moments:
    """By output, the sums of the units and of their squares: in the parts of all axes, and in each pair's cells."""

    singles: Array
    pairs: Array

    def __add__(self, other: Self) -> Self:
        return type(self)(self.singles + other.singles, self.pairs + other.pairs)


@dataclass(frozen=True, eq=False)
class Grid:
    """The `axes`, and the positions of each of the `pairs`. Each output's gradients are counted in its `units`."""

    axes: list[Axis]
    pairs: Array
    units: Array
    seed: int

    @cached_property
    def _starts(self) -> list[int]:
        return list(np.cumsum([0, *(axis.partition.n_parts + 1 for axis in self.axes)]).tolist())

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        """Those of each column's axes."""
        positions = dict[str, list[int]]()
        for at, axis in enumerate(self.axes):
            positions.setdefault(axis.name, []).append(at)
        return positions

    @property
    def _side(self) -> int:
        return max(axis.side for axis in self.axes)

    def moments(self, part: Cases, gradients: Array) -> Moments:
        singles = np.zeros((len(gradients), self._starts[-1], 2))
        pairs = np.empty((len(gradients), len(self.pairs), self._side, self._side, 2))
        rounded = np.floor(gradients / self.units[:, None] + uniforms(part.positions, self.seed))
        columns, paired = {column.name: column for column in part.table}, set(self.pairs.ravel().tolist())
        for output, units in enumerate(rounded):
            rows = np.flatnonzero(units != 0)
            # A row that counts for several cases varies as they would, and not as one heavy case.
            moments = np.column_stack([units[rows], np.ceil(units[rows] ** 2 / part.frequencies[rows])])
            coarse = np.empty((max(paired, default=0) + 1, len(rows)), dtype=np.uint8)
            for name, positions in self._positions.items():
                column = columns[name].take(rows)
                for at in positions:
                    codes = self.axes[at].codes(column).astype(np.int32, copy=False)
                    add_up_parts(codes, moments, singles[output, self._starts[at] : self._starts[at + 1]])
                    if at in paired:
                        coarse[at] = self.axes[at].coarse(codes)
            fill_pairs(coarse, self.pairs, moments, pairs[output])
        return Moments(singles, pairs)

    def boxes(self, moments: Moments, notable: float = np.inf) -> Iterator[Box]:
        """For each output, the most suspect one of each axis and of each pair.

        Where that has a `notable` chi-square, the pair may hold another beside it.
        """
        for output in range(len(self.units)):
            for axis, start, stop in zip(self.axes, self._starts, self._starts[1:], strict=False):
                if found := best_side(axis, moments.singles[output, start:stop]):
                    yield self._box(output, (found[0],), found[1])
            for cells, pair in zip(moments.pairs[output], self.pairs.tolist(), strict=True):
                yield from self._boxes_of_pair(output, cells, [self.axes[at] for at in pair], notable)

    def _boxes_of_pair(self, output: int, cells: Array, axes: list[Axis], notable: float) -> Iterator[Box]:
        below = np.zeros((len(cells) + 1, len(cells) + 1, 2))
        for _ in range(_BOXES_IN_A_PAIR):
            below[1:, 1:] = cells.cumsum(axis=0).cumsum(axis=1)
            yield (box := self._box_of_pair(output, below, *axes))
            if box.chi_square < notable:
                return
            cells = cells.copy()
            cells[np.ix_(*(np.flatnonzero(side.is_near(side.axis.paired)) for side in box.sides))] = 0

    def _box_of_pair(self, output: int, below: Array, first: Axis, second: Axis) -> Box:
        at_first, at_second = best_box(below, first.paired_ranges, second.paired_ranges)
        (top, bottom), (left, right) = first.paired_ranges[at_first], second.paired_ranges[at_second]
        sides = (
            Side(first, int(first.paired[top]), int(first.paired[bottom - 1]) + 1),
            Side(second, int(second.paired[left]), int(second.paired[right - 1]) + 1),
        )
        return self._box(
            output, sides, below[bottom, right] - below[top, right] - below[bottom, left] + below[top, left]
        )

    def _box(self, output: int, sides: tuple[Side, ...], moments: Array) -> Box:
        unit = float(self.units[output])
        return Box(output, sides, float(moments[0]) * unit, (float(moments[1]) + 1) * unit**2)


def fill_pairs(codes: Array, pairs: Array, moments: Array, sums: Array) -> None:
    """Write the sums of the rows' two `moments`, which are whole numbers, by pair and cell."""

    def added_up(values: Array) -> Array:
        found = np.zeros(sums.shape[:-1])
        add_up_pairs(codes, pairs, np.ascontiguousarray(values), found)
        return found

    if np.abs(moments).sum() < PACKED / 2:  # Both at once, in half the time.
        unpack(added_up(moments[:, 0] + PACKED * moments[:, 1]).reshape(-1), sums.reshape(-1, 2))
    else:
        sums[..., 0], sums[..., 1] = added_up(moments[:, 0]), added_up(moments[:, 1])


def best_side(axis: Axis, by_part: Array) -> tuple[Side, Array] | None:
    """The range whose sum is largest against its variance, and those two. `by_part` has them in each line."""
    if not len(axis.ranges):
        return None
    below = np.vstack([[0, 0], by_part.cumsum(axis=0)])
    sums = below[axis.ranges[:, 1]] - below[axis.ranges[:, 0]]
    best = int((sums[:, 0] ** 2 / (sums[:, 1] + 1)).round(6).argmax())
    return Side(axis, *axis.ranges[best].tolist()), sums[best]
