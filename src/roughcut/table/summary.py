"""Typical values and coarse profiles of training columns, which single out no row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.statistics import quantile_positions
from roughcut.table.attribute import Attribute
from roughcut.table.column import Column
from roughcut.table.gaps import midpoints, round_dates, short_decimals
from roughcut.table.row_hash import spread_rows
from roughcut.table.schema import FEWEST_ROWS, Profile

_PROFILE_BINS = 10
# The typical value is the roundest one within this share of the rows from the median.
_MEDIAN_LEEWAY = 0.01
# A longer column is summarised from a sample.
_MOST_ROWS = 50_000
SHARE_DIGITS = 6
# Up to so many values are listed, if they have this share of the rows.
_FEW_VALUES, _NEARLY_ALL = 32, 0.98


@dataclass(frozen=True, eq=False)
class ValueCounts:
    """The distinct finite values of a column on a scale, rising, with the weight and the rows that each has."""

    attribute: Attribute
    values: Array
    weights: Array
    rows: Array
    missing_share: float
    special_shares: tuple[float, ...] = ()

    @classmethod
    def of(cls, column: Column, weights: Array, rows: Array) -> Self:
        """`weights` give the shares, and `rows` say how many people each row stands for."""
        is_long = len(weights) > _MOST_ROWS and column.missing.mean() <= 0.5
        some = spread_rows(len(weights), _MOST_ROWS) if is_long else slice(None)
        values, weights, rows = column.take(some).floats(), weights[some], rows[some]
        special = tuple(float(weights[values == code].sum() / weights.sum()) for code in column.attribute.special)
        finite = np.isfinite(values) & ~np.isin(values, column.attribute.special)
        missing_share = float(weights[np.isnan(values)].sum() / weights.sum())
        if (weights == 1).all() and (rows == 1).all():  # Counting is several times faster than weighing.
            distinct, counts = np.unique(values[finite], return_counts=True)
            return cls(column.attribute, distinct, counts + 0.0, counts + 0.0, missing_share, special)
        distinct, position = np.unique(values[finite], return_inverse=True)
        weight_of_each, rows_of_each = (np.bincount(position, own[finite], len(distinct)) for own in (weights, rows))
        # The shares of one case's copies add up to 1 only within rounding.
        return cls(column.attribute, distinct, weight_of_each, rows_of_each.round(6), missing_share, special)

    def at_share(self, share: Array | float) -> Array:
        """The position of the value at which this share of the weight is reached."""
        return quantile_positions(self.weights, share)

    def typical(self, fewest_rows: int) -> float | None:
        """The median or, where too few rows have that value, a round number beside it that is nobody's own."""
        if not len(self.values):
            return None
        middle = int(self.at_share(0.5))
        if self.rows[middle] >= fewest_rows or self.attribute.kind == "ordered":
            return float(self.values[middle])
        if len(self.values) == 1:
            return None
        low, high = self.at_share(np.array([0.5 - _MEDIAN_LEEWAY, 0.5 + _MEDIAN_LEEWAY]))
        before = min(middle, len(self.values) - 2)
        for below, above in ((low, high), (before, before + 1)):
            point = float(self._round_between(self.values[[below]], self.values[[above]])[0])
            if not 0 < self.rows[self.values == point].sum() < fewest_rows:
                return point
        return float(midpoints(self.values[[before]], self.values[[before + 1]])[0])

    def profile(self, fewest_rows: int) -> Profile:
        """About ten bins of equal weight, none with too few rows. Their edges lie between values."""
        ends = np.zeros(0, dtype=np.intp)
        if len(self.values) > 1:
            wanted = np.minimum(self.at_share(np.arange(1, _PROFILE_BINS) / _PROFILE_BINS), len(self.values) - 2)
            ends = ends_of_full_bins(np.unique(wanted), self.rows, fewest_rows)
        below, above = self.values[ends], self.values[ends + 1]
        edges = self._round_between(below, above)
        edges = np.where(edges > below, edges, midpoints(below, above))
        sums = np.add.reduceat(self.weights, [0, *(ends + 1)]) if len(self.values) else np.zeros(0)
        on_the_scale = max(1 - self.missing_share - sum(self.special_shares), 0)
        shares = (sums / (sums.sum() or 1) * on_the_scale).round(SHARE_DIGITS)
        missing = round(self.missing_share, SHARE_DIGITS)
        return Profile(
            edges=tuple(edges.tolist()),
            shares=tuple(shares.tolist()),
            missing=missing,
            special=tuple(round(own, SHARE_DIGITS) for own in self.special_shares),
            values=self._few_values(),
        )

    def _few_values(self) -> tuple[float, ...]:
        is_common = self.rows >= FEWEST_ROWS
        are_few = is_common.sum() <= _FEW_VALUES and self.rows[is_common].sum() >= _NEARLY_ALL * self.rows.sum()
        # Two listed values are all that there are, so that a card can name them in place of two ranges.
        are_few &= is_common.sum() != 2 or is_common.all()
        return tuple(self.values[is_common].tolist()) if are_few and self.attribute.kind != "ordered" else ()

    def _round_between(self, below: Array, above: Array) -> Array:
        return round_dates(below, above) if self.attribute.kind == "date" else short_decimals(below, above)


def ends_of_full_bins(ends: Array, rows: Array, fewest_rows: int) -> Array:
    """Those of the bins' last positions that leave no bin with too few rows. `rows` are the rows at each position."""
    kept, reached, start = [], np.cumsum(rows), 0.0
    for end in ends:
        if min(reached[end] - start, reached[-1] - reached[end]) >= fewest_rows:
            kept.append(end)
            start = reached[end]
    return np.array(kept, dtype=np.intp)
