"""Where on a long table a pocket may lie: passes over all rows give boxes, which then get exact cuts."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.ndimage import median_filter

from roughcut._core.arrays import Array
from roughcut._core.threads import Threads
from roughcut.learners.rough_set.pockets.residuals import Residuals
from roughcut.learners.weighted.every_row.grid import Axis, Box, Grid, Moments
from roughcut.learners.weighted.every_row.partitions import indexed
from roughcut.learners.weighted.every_row.zoom import Rows, region_around, sharpened
from roughcut.learners.weighted.losses import Logistic
from roughcut.rules import Condition
from roughcut.table import Cases, Column
from roughcut.table.candidates import readable_cuts
from roughcut.table.partition import Partition
from roughcut.table.row_hash import spread_rows

# Residuals are counted in units of this many times their scatter, which adds little noise to them.
_UNIT = 1.0
# The time of a pass grows with the pairs times the outputs. Of a wider table, the most suspect columns are paired.
_MOST_PAIRS = 1200
# By itself, a column on a scale has this many bins. The median of so many neighbours is its trend.
_FINE_BINS, _TREND_BINS = 1000, 11
# So many boxes get a closer look. With the bins around it, each may hold this share of the rows.
_MOST_SUSPECTS, _LARGEST_REGION = 32, 0.08
# A box mixes a pocket with other rows, so this share of a significant chi-square makes it a suspect.
_SUSPICION = 0.6
_MOST_CONDITIONS = 4
_ROWS_FOR_BINS = 50_000
_NO_PAIRS = np.empty((0, 2), dtype=np.int64)

Conditions = tuple[Condition, ...]


class Suspects:
    """Searches the columns at these positions. Those in `fixed` keep the user's cuts."""

    def __init__(self, residuals: Residuals, positions: list[int], fixed: Mapping[int, Partition]) -> None:
        self._residuals, cases = residuals, residuals.cases
        columns = {at: cases.table.columns[at] for at in positions}
        some = {at: own.take(spread_rows(len(cases), _ROWS_FOR_BINS)) for at, own in columns.items()}
        axes = {at: Axis.of(column, some[at], fixed.get(at)) for at, column in columns.items()}
        self._axes = [axis for axis in axes.values() if len(axis.paired_ranges)]
        self._fine = [_finer(axis, some[at]) for at, axis in axes.items() if len(axis.paired_ranges)]

    def forms(self, rng: np.random.Generator, threads: Threads) -> Iterator[tuple[int, list[Conditions]]]:
        """For each suspect, the class that it is about, and its conditions: first few, and then with each one more."""
        residuals, n_looks = self._residuals, 0
        boxes = [box for box in self._boxes(rng, threads) if self._suspicion(box) > _SUSPICION]
        boxes.sort(key=lambda box: (self._suspicion(box) > 1, _one_sidedness(box)), reverse=True)
        for box in boxes[: 4 * _MOST_SUSPECTS]:
            axes = {axis.name: axis for axis in (*self._axes, *(side.axis for side in box.sides))}
            rows = residuals.rows_meeting(region_around(box.conditions, axes).conditions)
            rows, label = rows[residuals.weights[rows] > 0], residuals.outputs[box.output]
            if 0 < residuals.weights[rows].sum() <= _LARGEST_REGION * residuals.cases.counts.sum():
                around, price = self._rows(rows, label), residuals.significance(1)
                fits = sharpened(around.fit(box.conditions), around, axes, self._axes, _MOST_CONDITIONS, price)
                yield label, [fit.conditions for fit in fits]
                if (n_looks := n_looks + 1) == _MOST_SUSPECTS:
                    return

    def _suspicion(self, box: Box) -> float:
        return round(box.chi_square / self._residuals.significance(len(box.sides)), 6)

    def _boxes(self, rng: np.random.Generator, threads: Threads) -> list[Box]:
        """The most suspect of each column, and of each pair."""
        if not self._axes:
            return []
        residuals, units = self._residuals, self._units()
        fine = Grid(self._fine, _NO_PAIRS, units, int(rng.integers(1 << 62)))
        singles = list(fine.boxes(_without_trends(self._add_up(fine, threads), self._fine)))
        ranked = dict.fromkeys(box.sides[0].axis.name for box in sorted(singles, key=self._suspicion, reverse=True))
        names = list(ranked)[: int(math.sqrt(2 * _MOST_PAIRS / len(residuals.outputs)))]
        paired = [axis for axis in self._axes if axis.name in names]
        if len(paired) < 2:
            return singles
        grid = Grid(paired, np.array(list(combinations(range(len(paired)), 2))), units, fine.seed)
        boxes = grid.boxes(_without_main_effects(self._add_up(grid, threads)))
        return [*singles, *(box for box in boxes if len(box.sides) == 2)]

    def _units(self) -> Array:
        residuals = self._residuals
        shares = residuals.expectation.closest[:, residuals.outputs]
        squares = np.bincount(residuals.expectation.granule_of_row, residuals.weights**2, len(shares))
        return np.asarray(_UNIT * np.sqrt(squares @ (shares * (1 - shares)) / len(residuals.cases)).round(9) + 1e-9)

    def _add_up(self, grid: Grid, threads: Threads) -> Moments:
        return self._residuals.cases.add_up(_Pass(self._residuals, grid), {axis.name for axis in grid.axes}, threads)

    def _rows(self, rows: Array, label: int) -> Rows:
        residuals, cases = self._residuals, self._residuals.cases
        expected = residuals.expectation.closest[residuals.expectation.granule_of_row[rows], label]
        targets, weights = (cases.y[rows] == label).astype(np.float64), residuals.weights[rows]
        return Rows(cases.table.take(rows), Logistic(), targets, weights * cases.evidence, expected, weights)


@dataclass(frozen=True, eq=False)
class _Pass:
    residuals: Residuals
    grid: Grid

    def __call__(self, part: Cases) -> Moments:
        outputs, expectation = self.residuals.outputs, self.residuals.expectation
        expected = expectation.closest[:, outputs].T[:, expectation.granule_of_row[part.positions]]
        gradients = ((part.y == np.array(outputs)[:, None]) - expected) * self.residuals.weights[part.positions]
        return self.grid.moments(part, gradients)


def _one_sidedness(box: Box) -> float:
    """Large where nearly all residuals point one way, as in a pocket, and small for a wide but faint misfit."""
    return round(abs(box.total) / box.variance, 9)


def _finer(axis: Axis, column: Column) -> Axis:
    """With bins so narrow that a rare run of values stands out."""
    if axis.fixed or not column.attribute.on_scale:
        return axis
    ranked = np.sort(column.floats()[~column.missing])
    gaps = np.flatnonzero(ranked[1:] > ranked[:-1])
    gaps = gaps[np.unique(gaps * _FINE_BINS // max(len(ranked), 1), return_index=True)[1]]
    if len(gaps) < axis.partition.n_parts:
        return axis
    cuts = readable_cuts(column.attribute, ranked[gaps], ranked[gaps + 1])
    return Axis(indexed(Partition(column.attribute, cuts)), paired=np.zeros(1, dtype=np.intp))


def _without_trends(moments: Moments, axes: list[Axis]) -> Moments:
    """Each bin's residuals, less what its neighbours share. Between two cuts, a smooth effect leaves such a trend."""
    singles, start = moments.singles.copy(), 0
    for axis in axes:
        n_parts = axis.partition.n_parts
        if axis.partition.attribute.on_scale and n_parts > 3 * _TREND_BINS:
            totals, squares = singles[:, start : start + n_parts].transpose(2, 0, 1)
            totals -= np.rint(squares * median_filter(totals / (squares + 1), (1, _TREND_BINS), mode="mirror"))
        start += n_parts + 1
    return replace(moments, singles=singles)


def _without_main_effects(moments: Moments) -> Moments:
    """Each cell's residuals, less what its whole row and its whole column of the pair's table share."""
    pairs = moments.pairs.copy()
    totals, squares = pairs[..., 0], pairs[..., 1]
    for along in (-1, -2):
        shared = totals.sum(along, keepdims=True) / (squares.sum(along, keepdims=True) + 1)
        # In sixteenths, so that all sums stay exact.
        totals -= np.rint(16 * squares * shared) / 16
    return replace(moments, pairs=pairs)
