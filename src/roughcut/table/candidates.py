"""The cuts among which learners search: short numbers near the quantiles of a column."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut.table.attribute import Attribute
from roughcut.table.cases import Cases
from roughcut.table.column import Column
from roughcut.table.gaps import round_dates, short_decimals
from roughcut.table.partition import Partition

# How far from its quantile a cut may move to become shorter, as a share of the distance between quantiles.
_SLACK = 0.4
_BOUNDARY_CLASSES = 3
_SHORT_RANGE = 1 << 15


def readable_cuts(attribute: Attribute, below: Array, above: Array) -> Array:
    """A cut that is easy to read between each pair of values."""
    if attribute.kind == "ordered":
        return np.floor((below + above - 1) / 2) + 0.5
    return round_dates(below, above) if attribute.kind == "date" else short_decimals(below, above)


def for_flags(attribute: Attribute, ranked: Array, cuts: Array) -> Array:
    """A column of only 0 and 1 is cut at 0, which reads as none against any, and puts a later 2 with the 1."""
    is_flag = attribute.kind == "number" and len(cuts) == 1 and ((ranked == 0) | (ranked == 1)).all()
    return np.zeros(1) if is_flag else cuts


def candidate_partition(column: Column, cases: Cases, n_parts: int) -> Partition:
    """At most `n_parts` intervals of about equal weight. No cut lies inside a run of equal values.

    The cuts that best set the largest classes apart are always among them, so a sharp boundary is found exactly.
    """
    values = column.floats()
    ranked = np.sort(values)[: len(values) - np.isnan(values).sum()]
    gaps = np.flatnonzero(ranked[1:] > ranked[:-1])
    if len(gaps) >= n_parts:
        order = _rising(values, ranked)
        fit_weights = cases.fit_weights[order]
        reached = np.cumsum(fit_weights)
        boundaries = _class_boundaries(cases, cases.strata[order], fit_weights, reached, gaps)
        quantiles = _quantile_gaps(column.attribute, ranked, reached, n_parts - len(boundaries))
        gaps = np.unique(np.concatenate([quantiles, boundaries]))
    cuts = readable_cuts(column.attribute, ranked[gaps], ranked[gaps + 1])
    return Partition(column.attribute, for_flags(column.attribute, ranked, cuts))


def _rising(values: Array, ranked: Array) -> Array:
    """The rows of the `ranked` values. Whole numbers of a short range are sorted by counting, which is faster."""
    are_small = len(ranked) == len(values) and ranked[0] > -_SHORT_RANGE and ranked[-1] < _SHORT_RANGE
    if are_small and ((whole := values.astype(np.int16)) == values).all():
        return np.argsort(whole, kind="stable")
    return np.argsort(values)[: len(ranked)]


def _quantile_gaps(attribute: Attribute, ranked: Array, reached: Array, n_parts: int) -> Array:
    shares = (np.arange(1, n_parts) + np.array([[-_SLACK], [_SLACK]])) / n_parts
    low, high = ranked[np.searchsorted(reached, shares * reached[-1])]
    inside_run = low == high
    aims = np.where(inside_run, low, readable_cuts(attribute, low, high))
    chosen = np.searchsorted(ranked, aims, side="right") - 1
    # A long run of one value gets the gap before it too, if runs have left room.
    before = np.searchsorted(ranked, low[inside_run], side="left") - 1
    found = np.union1d(chosen, before)
    found = found if len(found) < n_parts else np.unique(chosen)
    return found[(found >= 0) & (found < len(ranked) - 1)]


def _class_boundaries(cases: Cases, y: Array, fit_weights: Array, reached: Array, gaps: Array) -> Array:
    n_classes = 1 if cases.target.n_strata == 2 else min(cases.target.n_strata, _BOUNDARY_CLASSES)
    left, total = reached[gaps], reached[-1]
    spread = np.maximum(left * (total - left), 1e-300)
    best = []
    for label in np.argsort(-cases.counts, kind="stable")[:n_classes]:
        hits = np.cumsum(fit_weights * (y == label))
        best.append(gaps[np.argmax((hits[gaps] * total - left * hits[-1]) ** 2 / spread / total**2)])
    return np.array(best)
