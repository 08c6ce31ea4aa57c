"""Columns that all but copy the target. They are often recorded after the outcome, and unknown when it matters."""

import math
from collections.abc import Collection

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.statistics import cross_table
from roughcut.table.cases import Cases
from roughcut.table.column import Column
from roughcut.table.measured import Counts, Measured, Quantity, Survival
from roughcut.table.screening import glance_rows

# A column can match the target by chance, unless there are this many rows, and this many outside the largest class.
_LEAST_ROWS = 100
_LEAST_OTHERS = 10
# The share of the target's variation that a copy accounts for. A sharp cut on a measurement reaches about 0.75.
_EXPLAINED = 0.85
# A column with more values than this for each class is a measurement, not the target under other names.
_VALUES_PER_CLASS = 3
# The squared correlation of ranks that a copy of a measured target reaches.
_SAME_ORDER = 0.99


def copies_of_target(cases: Cases, kept: Collection[int]) -> list[str]:
    """The names of such columns, apart from those at the `kept` positions. A table's only column is no suspect."""
    rows = glance_rows(len(cases))
    y, n_strata = cases.strata[rows], cases.target.n_strata
    if isinstance(cases.target, Counts):  # A cost is known for just the rows with a claim.
        y, n_strata = (cases.y["amount"][rows] > 0).astype(np.intp), 2
    if len(cases.table.columns) < 2 or len(y) < _LEAST_ROWS:
        return []
    # The bands of a number are no classes that a column could copy.
    is_varied = not isinstance(cases.target, Quantity) and len(y) - np.bincount(y).max() >= _LEAST_OTHERS

    ranks = (
        _ranks(cases.y[rows]["exposure" if isinstance(cases.target, Survival) else "amount"])
        if isinstance(cases.target, Measured)
        else None
    )

    def is_copy(column: Column) -> bool:
        if ranks is not None and _follows(column, ranks):
            return True
        return is_varied and _explained(column, y, n_strata) >= _EXPLAINED

    return [column.name for at, column in enumerate(cases.table) if at not in kept and is_copy(column.take(rows))]


def _follows(column: Column, ranks: Array) -> bool:
    """Whether it puts the rows in nearly the order of their quantities, counts or times, as their logarithms would."""
    if not column.attribute.on_scale or column.missing.any():
        return False
    parts = (slice(_LEAST_ROWS), slice(None))  # The first rows rule out nearly every column.
    return all(
        _squared_correlation(_ranks(column.values[own]), ranks[own]) >= least
        for own, least in zip(parts, (0.5, _SAME_ORDER), strict=True)
    )


def _ranks(values: Array) -> Array:
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[position]


def _squared_correlation(first: Array, second: Array) -> float:
    with np.errstate(all="ignore"):
        first, second = first - first.sum() / len(first), second - second.sum() / len(second)
        squared = float((first @ second) ** 2 / (first @ first) / (second @ second))
    return squared if math.isfinite(squared) else 0.0


def _explained(column: Column, y: Array, n_classes: int) -> float:
    most_values = int(min(_VALUES_PER_CLASS * n_classes, len(y) / _LEAST_OTHERS))
    first = column.values[: 2 * most_values]  # These are enough to tell most measurements, which saves time.
    if len(set(first[~np.isnan(first)].tolist())) <= most_values:
        codes = column.codes()[0]
        if np.count_nonzero(np.bincount(codes)) <= most_values:
            return _gini_explained(codes, y, n_classes)
    # An amount or a date that is filled in for one class only is zero or missing for the rest.
    blank = column.missing | (column.values == 0) if column.attribute.on_scale else column.missing
    if blank.any() or n_classes > 2 or not column.attribute.on_scale:
        return _gini_explained(blank.astype(np.intp), y, n_classes)
    return _squared_correlation(column.floats(), y)


def _gini_explained(codes: Array, y: Array, n_classes: int) -> float:
    """By what share the Gini impurity of the classes falls once the codes are known."""
    counts = cross_table(codes, int(codes.max()) + 1, y, n_classes)
    within = len(y) - ((counts**2).sum(axis=1) / np.maximum(counts.sum(axis=1), 1)).sum()
    return float(1 - within / (len(y) - (counts.sum(axis=0) ** 2).sum() / len(y)))
