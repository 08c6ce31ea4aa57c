"""The cuts among which learners search: short numbers near the quantiles of a column."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.table.attribute import Attribute
from roughcut.table.cases import Cases
from roughcut.table.column import Column
from roughcut.table.gaps import round_dates, short_decimals
from roughcut.table.partition import Partition

# How far from its quantile a cut may move to become shorter, as a share of the distance between quantiles.
_SLACK = 0.4
_BOUNDARY_CLASSES = 3
# With more columns than this, the searches take short cuts.
VERY_WIDE = 3000
_SHORT_RANGE = 1 << 15
# Short columns are cut in blocks of about this many cells: few calls to NumPy, on arrays that stay in the cache.
_BLOCK_CELLS = 30_000


class CutColumn(NamedTuple):
    partition: Partition
    codes: Array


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
    return cut_columns([column], cases, n_parts)[0].partition


def cut_columns(
    columns: Sequence[Column], cases: Cases, n_parts: int, threads: Threads = ONE_THREAD
) -> list[CutColumn]:
    """The `candidate_partition` of each column on a scale, with each row's part."""
    size, blocks = max(1, _BLOCK_CELLS // len(cases)), []
    for _, of_one_kind in groupby(columns, key=lambda column: column.attribute.kind):
        run = list(of_one_kind)
        blocks += [run[start : start + size] for start in range(0, len(run), size)]
    return [own for block in threads.map(lambda block: _cut_block(block, cases, n_parts), blocks) for own in block]


def _cut_block(columns: list[Column], cases: Cases, n_parts: int) -> list[CutColumn]:
    """The columns are of one kind.

    Here and below, an array has a line for each column. `ranked` holds its values in rising order, with the missing
    ones last. A gap between two of them is known by the position of the lower.
    """
    attribute, values = columns[0].attribute, np.array([column.values for column in columns], dtype=np.float64)
    ranked = np.sort(values, axis=1)
    gaps = [np.flatnonzero(line) for line in ranked[:, 1:] > ranked[:, :-1]]
    if crowded := [line for line, own in enumerate(gaps) if len(own) >= n_parts]:
        lines = slice(None) if len(crowded) == len(columns) else crowded
        chosen = _chosen_gaps(attribute, values[lines], ranked[lines], [gaps[line] for line in crowded], cases, n_parts)
        for line, own in zip(crowded, chosen, strict=True):
            gaps[line] = own
    sizes, below = [len(own) for own in gaps], np.concatenate(gaps)
    lines_of_cuts = np.repeat(np.arange(len(columns)), sizes)
    all_cuts = readable_cuts(attribute, ranked[lines_of_cuts, below], ranked[lines_of_cuts, below + 1])
    found = []
    for line, (column, end) in enumerate(zip(columns, accumulate(sizes), strict=True)):
        cuts = all_cuts[end - sizes[line] : end]
        if len(cuts) == 1:
            cuts = for_flags(attribute, ranked[line][~np.isnan(ranked[line])], cuts)
        partition = Partition(column.attribute, cuts)
        found.append(CutColumn(partition, partition.codes_of_numbers(values[line])))
    return found


def _chosen_gaps(
    attribute: Attribute, values: Array, ranked: Array, gaps: list[Array], cases: Cases, n_parts: int
) -> list[Array]:
    """The gaps that get a cut, in columns that have too many."""
    rows = _rising(values, ranked)
    weights = cases.fit_weights.take(rows)
    weights[np.isnan(ranked)] = 0
    reached = np.cumsum(weights, axis=1)
    boundaries = _class_boundaries(cases, cases.strata.take(rows), weights, reached, gaps)
    chosen = _quantile_gaps(attribute, ranked, reached, n_parts - len(boundaries))
    chosen[np.arange(len(chosen)), boundaries] = True
    return [own[marks[own]] for own, marks in zip(gaps, chosen, strict=True)]


def _rising(values: Array, ranked: Array) -> Array:
    """The rows of the `ranked` values. Whole numbers of a short range are sorted by counting, which is faster."""
    are_small = ranked[:, 0].min() > -_SHORT_RANGE and ranked[:, -1].max() < _SHORT_RANGE
    if are_small and ((whole := values.astype(np.int16)) == values).all():
        return np.argsort(whole, axis=1, kind="stable")
    return np.argsort(values, axis=1)


def _quantile_gaps(attribute: Attribute, ranked: Array, reached: Array, n_parts: int) -> Array:
    steps, totals = np.arange(1, n_parts), reached[:, -1:]
    low, high = (_pick(ranked, _search(reached, (steps + shift) / n_parts * totals)) for shift in (-_SLACK, _SLACK))
    inside_run = low == high
    aims = np.where(inside_run, low, readable_cuts(attribute, low, high))
    # A mark at position k stands for the gap before the k-th value.
    lines, marks = np.arange(len(ranked))[:, None], np.zeros((len(ranked), ranked.shape[1] + 1), dtype=bool)
    after = _search(ranked, aims, "right")
    marks[lines, after] = True
    # A long run of one value gets the gap before it too, if runs have left room.
    with_runs = marks.copy()
    with_runs[lines, np.where(inside_run, _search(ranked, low), after)] = True
    has_room = np.count_nonzero(with_runs, axis=1) < n_parts
    marks[has_room] = with_runs[has_room]
    return marks[:, 1:-1]


def _class_boundaries(cases: Cases, y: Array, weights: Array, reached: Array, gaps: list[Array]) -> Array:
    """For each of the largest classes, the gap in each column that best sets it apart."""
    n_classes = 1 if cases.target.n_strata == 2 else min(cases.target.n_strata, _BOUNDARY_CLASSES)
    # Lines of one length, in which a column with fewer gaps repeats its first.
    padded = np.empty((len(gaps), max(map(len, gaps))), dtype=np.intp)
    for line, own in zip(padded, gaps, strict=True):
        line[: len(own)], line[len(own) :] = own, own[0]
    left, total = _pick(reached, padded), reached[:, -1:]
    spread = np.maximum(left * (total - left), 1e-300)
    best = []
    for label in np.argsort(-cases.counts, kind="stable")[:n_classes]:
        hits = np.cumsum(weights * (y == label), axis=1)
        contrast = (_pick(hits, padded) * total - left * hits[:, -1:]) ** 2 / spread / total**2
        best.append(padded[np.arange(len(padded)), contrast.argmax(axis=1)])
    return np.array(best)


def _pick(lines: Array, positions: Array) -> Array:
    """From each line, the values at its own positions."""
    return np.asarray(lines.take(positions + np.arange(0, lines.size, lines.shape[1])[:, None]))


def _search(lines: Array, wanted: Array, side: Literal["left", "right"] = "left") -> Array:
    """`np.searchsorted` of each rising line for its own values."""
    return np.array([line.searchsorted(own, side) for line, own in zip(lines, wanted, strict=True)])
