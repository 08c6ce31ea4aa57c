"""Rows as points whose distances give their similarity."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice, check_number, note
from roughcut._core.progress import Progress
from roughcut.sets.fuzzy import kernels
from roughcut.table import Column, Table
from roughcut.table.attribute import Label
from roughcut.table.column import positions_in

SIMILARITIES = ("triangular", "range", "gaussian")
JOINS = {"lukasiewicz": kernels.LUKASIEWICZ, "min": kernels.MIN, "product": kernels.PRODUCT, "mean": kernels.SUM}

# Far enough below any real similarity, and still safe to round.
_FARTHEST = -1e200
_BLOCK_CELLS = 1 << 19
# In comparisons of two values, of which a core makes some billions a second.
_LONG_WORK, _MOST_WORK = 3e11, 1e13


def check_work(task: str, n_pairs: float, n_values: float, remedy: str = "Take a sample of the rows.") -> None:
    """Say at once if comparing so many values in each of so many pairs of rows is slow, or out of reach."""
    size = f"{task} compares up to {n_pairs:,.0f} pairs of rows"
    if n_pairs * n_values > _MOST_WORK:
        raise RoughcutError(f"{size}, which could take an hour or more. {remedy}")
    if n_pairs * n_values > _LONG_WORK:
        note(f"{size}, and may take minutes.")


@dataclass(frozen=True)
class NumberAxis:
    """A column on a scale, whose finite training range becomes `length` long. An infinity counts as an end of it."""

    low: float
    high: float
    length: float

    def place(self, column: Column) -> Array:
        values = np.nan_to_num(column.floats(), nan=np.nan, posinf=self.high, neginf=self.low)
        half_range = self.high / 2 - self.low / 2  # The whole range may be too large for a float.
        if not half_range:
            return values * 0.0
        with np.errstate(over="ignore"):
            return (values / 2 - self.low / 2) / half_range * self.length


@dataclass(frozen=True)
class SymbolAxis:
    """A column of categories, at least 1 apart. One that training did not see is unlike all of them."""

    levels: tuple[Label, ...]

    def place(self, column: Column) -> Array:
        return np.where(column.missing, np.nan, positions_in(self.levels, column.levels)[column.values])


def _axis(column: Column, similarity: str, alpha: float, weights: Array) -> NumberAxis | SymbolAxis:
    if not column.attribute.on_scale:
        return SymbolAxis(column.levels)
    finite = column.floats()[np.isfinite(column.values)]
    axis = NumberAxis(float(finite.min()), float(finite.max()), 1.0) if len(finite) else NumberAxis(0.0, 0.0, 1.0)
    if similarity == "range" or axis.low / 2 == axis.high / 2:
        return replace(axis, length=alpha)
    known = ~column.missing
    shares, weights = axis.place(column)[known], weights[known]
    squares = (weights * (shares - np.average(shares, weights=weights)) ** 2).sum()
    # Survey weights of a few rows can add up to less than the rows' number.
    n_cases = max(weights.sum(), len(weights))
    return replace(axis, length=alpha / np.sqrt(squares / weights.sum() * n_cases / (n_cases - 1)))


@dataclass(frozen=True, eq=False)
class Space:
    """How rows are compared. *Points* are placed rows, as an array of (attribute, row) with NaN for a gap.

    `if_nothing_shared` is the mean similarity of two rows that have no attribute known in both. No mean is
    below `least_mean`.
    """

    axes: tuple[NumberAxis | SymbolAxis, ...]
    shapes: Array
    join: int
    if_nothing_shared: float = 1.0
    least_mean: float = 0.0

    @classmethod
    def of(cls, table: Table, similarity: str, t_norm: str, alpha: float, weights: Array | None = None) -> Self:
        """Take ranges and standard deviations from these rows."""
        check_choice("similarity", similarity, SIMILARITIES)
        check_choice("t_norm", t_norm, JOINS)
        check_number("alpha", alpha, 0, 1e100, above=True)
        weights = np.ones(table.n_rows) if weights is None else weights
        of_numbers = kernels.BELL if similarity == "gaussian" else kernels.CAPPED
        shapes = [of_numbers if column.attribute.on_scale else kernels.CAPPED for column in table]
        axes = tuple(_axis(column, similarity, alpha, weights) for column in table)
        return cls(axes, np.array(shapes, dtype=np.int64), JOINS[t_norm])

    @property
    def has_t_norm(self) -> bool:
        """Whether one more attribute can only lower a similarity."""
        return self.join != kernels.SUM

    def for_new_rows(self) -> Self:
        """The mean as FRNN takes it: clipped to 0 only at the end, and 0 for rows with nothing to compare."""
        if self.has_t_norm:
            return self
        is_number = np.array([isinstance(axis, NumberAxis) for axis in self.axes], dtype=bool)
        shapes = np.where(is_number & (self.shapes == kernels.CAPPED), kernels.ENDLESS, self.shapes)
        return replace(self, shapes=shapes, if_nothing_shared=0.0)

    def unclipped(self) -> Self:
        """1 less the mean distance, which still ranks rows that are too far apart to be similar at all."""
        shapes = [kernels.ENDLESS if isinstance(axis, NumberAxis) else kernels.CAPPED for axis in self.axes]
        endless = replace(self, shapes=np.array(shapes, dtype=np.int64), join=kernels.SUM)
        return replace(endless, if_nothing_shared=_FARTHEST, least_mean=_FARTHEST)

    def on(self, attributes: Sequence[int]) -> Self:
        return replace(self, axes=tuple(self.axes[at] for at in attributes), shapes=self.shapes[list(attributes)])

    def points(self, columns: Sequence[Column], n_rows: int) -> Array:
        points = np.empty((len(self.axes), n_rows))
        for own, axis, column in zip(points, self.axes, columns, strict=True):
            own[:] = axis.place(column)
        return points

    def summarise(self, queries: Array, points: Array, summary: Callable[[Array], Array]) -> Array:
        """Compare each query with all points, a block at a time, and keep only the `summary` of each block's rows."""
        points, n_queries = np.ascontiguousarray(points), queries.shape[1]
        size = max(_BLOCK_CELLS // max(points.shape[1], 1), 8)
        has_gaps = np.isnan(points).any() or np.isnan(queries).any()
        known = (~np.isnan(points)).astype(np.float32) if has_gaps and not self.has_t_norm else None
        room, summaries = np.empty((min(size, n_queries), points.shape[1])), []
        with Progress("comparing rows") as progress:
            for start in range(0, max(n_queries, 1), size):
                progress.update(f"{start:,} of {n_queries:,}")
                block = np.ascontiguousarray(queries[:, start : start + size])
                similarities = room[: block.shape[1]]
                kernels.compare_rows(block, points, self.shapes, self.join, similarities)
                if not self.has_t_norm:
                    n_shared = len(points) if known is None else (~np.isnan(block.T)).astype(np.float32) @ known
                    self._sum_to_mean(similarities, np.asarray(n_shared))
                summaries.append(np.array(summary(similarities)))
        return np.concatenate(summaries)

    def _sum_to_mean(self, similarities: Array, n_shared: Array) -> None:
        similarities -= 1.0
        similarities /= np.maximum(n_shared, 1.0)
        similarities += 1.0
        np.maximum(similarities, self.least_mean, out=similarities)
        if not n_shared.all():
            np.copyto(similarities, self.if_nothing_shared, where=n_shared == 0)
