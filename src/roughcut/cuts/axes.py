"""Columns as the search sees them: small ranks, along which a cut is one integer."""

from dataclasses import dataclass, replace

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.statistics import cross_table
from roughcut._core.threads import Threads
from roughcut.cuts.kernels import MISSING_CUT, MISSING_RANK
from roughcut.table import Cases, Column
from roughcut.table.candidates import cut_columns
from roughcut.table.partition import Partition

# With more categories than this, their order by class rate would itself fit the inner test rows.
FEW_CATEGORIES = 16
_CATEGORY_SHRINKAGE = 5.0


@dataclass(frozen=True, eq=False)
class Axis:
    """The finest partition of the column at `position`, and each row's part in it (uint8)."""

    position: int
    finest: Partition
    ranks: Array

    @property
    def n_cuts(self) -> int:
        return self.finest.n_parts - 1

    def partition(self, cuts: Array) -> Partition:
        """The coarser partition that keeps these rising cuts."""
        kept = cuts[cuts < MISSING_CUT].astype(np.intp)
        if self.finest.attribute.on_scale:
            return replace(self.finest, cuts=self.finest.cuts[kept])
        spans = np.split(np.arange(len(self.finest.groups)), kept + 1)
        return replace(self.finest, groups=tuple(sum((self.finest.groups[at] for at in span), ()) for span in spans))


def scale_axes(positions: list[int], cases: Cases, threads: Threads) -> list[Axis]:
    found = cut_columns([cases.table.columns[at] for at in positions], cases, MISSING_RANK, threads)
    return [
        Axis(position, finest, np.where(codes == finest.n_parts, MISSING_RANK, codes).astype(np.uint8))
        for position, (finest, codes) in zip(positions, found, strict=True)
    ]


def category_axis(position: int, cases: Cases, fold_of_row: Array) -> Axis:
    """Categories in the order of their class rates, so that a cut divides them into two groups."""
    column = cases.table.columns[position]
    counts = _counts(column, cases, slice(None))
    present = np.flatnonzero(np.bincount(column.values + 1, minlength=len(column.levels) + 1)[1:])
    direction = main_contrast(counts, cases.prior)
    rates = _rates(counts, cases.prior, direction)
    ranks = np.full(len(cases), MISSING_RANK, dtype=np.uint8)
    known = column.values >= 0
    if len(present) <= FEW_CATEGORIES:
        rank_of = np.zeros(len(column.levels), dtype=np.intp)
        rank_of[present[np.argsort(rates[present], kind="stable")]] = np.arange(len(present))
        ranks[known] = rank_of[column.values[known]]
    elif not _differ(column, cases):
        return Axis(position, Partition(column.attribute), ranks)
    else:
        edges = np.quantile(rates[column.values[known]], np.arange(1, FEW_CATEGORIES) / FEW_CATEGORIES, method="lower")
        edges = np.unique(edges[edges < rates[present].max()])
        rank_of = np.searchsorted(edges, rates)
        # Each row is ranked by its category's rate in the other folds, as a new row would be.
        for fold in np.unique(fold_of_row):
            rows = np.flatnonzero((fold_of_row == fold) & known)
            others = _rates(counts - _counts(column, cases, rows), cases.prior, direction)
            ranks[rows] = np.searchsorted(edges, others)[column.values[rows]]
    members = [present[rank_of[present] == rank] for rank in range(rank_of[present].max(initial=-1) + 1)]
    groups = tuple(tuple(column.levels[code] for code in codes) for codes in members)
    return Axis(position, Partition(column.attribute, groups=groups), ranks)


def _differ(column: Column, cases: Cases) -> bool:
    """Whether the categories' class shares differ by clearly more than chance, by Pearson's chi-square."""
    counts = cross_table(column.values.astype(np.intp) + 1, len(column.levels) + 1, cases.y, len(cases.classes))
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(cases)
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return bool(((counts - expected) ** 2 / expected).sum() > freedom + 2.5 * np.sqrt(2 * freedom))


def main_contrast(counts: Array, prior: Array) -> Array:
    """The mix of classes along which these groups of rows differ most (Coppersmith, Hong and Hosking)."""
    if len(prior) <= 2:
        return np.asarray(np.eye(len(prior))[-1])
    sizes = counts.sum(axis=1, keepdims=True)
    residuals = (counts - sizes * prior) / np.sqrt(sizes + _CATEGORY_SHRINKAGE)
    direction = np.linalg.eigh(residuals.T @ residuals)[1][:, -1]
    return np.asarray(direction * np.sign(direction[np.abs(direction).argmax()]))


def _counts(column: Column, cases: Cases, rows: Array | slice) -> Array:
    codes = column.values[rows].astype(np.intp) + 1
    return cross_table(codes, len(column.levels) + 1, cases.y[rows], len(cases.classes), cases.fit_weights[rows])[1:]


def _rates(counts: Array, prior: Array, direction: Array) -> Array:
    shares = (counts + _CATEGORY_SHRINKAGE * prior) / (counts.sum(axis=1, keepdims=True) + _CATEGORY_SHRINKAGE)
    return np.asarray((shares @ direction).round(12))
