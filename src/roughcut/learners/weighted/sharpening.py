"""Exact cuts for sharp boundaries, such as a legal age or an income limit, that fall inside a bin."""

from collections.abc import Iterator

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import Threads
from roughcut.learners.weighted.selection import Selection, Task
from roughcut.table.candidates import readable_cuts

# By how much the exact cut must beat the bin's edge, in chi-square. Smooth boundaries seldom reach it.
_LEAD = 14.0


def sharper_cuts(selection: Selection, threads: Threads) -> dict[int, list[float]]:
    """New cuts by attribute: beside a cut of some rule, a place that divides that rule's rows much better."""
    task, found = selection.task, dict[int, list[float]]()
    shapes = [rule.shape for rule in selection.rules if rule.shape]
    for cuts in threads.map(lambda shape: list(_cuts_for(task, *shape[:2])), shapes):
        for attribute, cut in cuts:
            found.setdefault(attribute, []).append(cut)
    return found


def _cuts_for(task: Task, slots: Array, allowed: Array) -> Iterator[tuple[int, float]]:
    used = [(int(attribute), own) for attribute, own in zip(slots, allowed, strict=True) if attribute >= 0]
    for attribute, own in used:
        for edge in _edges(task, attribute, own):
            rows = np.flatnonzero(task.bins.codes[attribute] - np.uint8(edge) < 2)
            for other, tested in used:
                rows = rows if other == attribute else rows[tested[task.bins.codes[other, rows]] > 0]
            if (cut := _better_cut(task, attribute, edge, rows)) is not None:
                yield attribute, cut


def _edges(task: Task, attribute: int, allowed: Array) -> Iterator[int]:
    if task.bins.values[attribute] is not None:
        yield from np.flatnonzero(np.diff(allowed[: task.bins.partitions[attribute].n_parts])).tolist()


def _better_cut(task: Task, attribute: int, edge: int, rows: Array) -> float | None:
    column, partition = task.bins.values[attribute], task.bins.partitions[attribute]
    if column is None or len(rows) < _LEAD:
        return None
    rows = rows[np.argsort(column[rows])]
    values, sizes, hits = column[rows], np.cumsum(task.costs[rows]), np.cumsum(task.costs[rows] * task.targets[rows])
    gaps = np.flatnonzero(values[1:] > values[:-1])
    share = hits[-1] / max(sizes[-1], 1e-12)
    spread = share * (1 - share) * sizes[gaps] * (1 - sizes[gaps] / max(sizes[-1], 1e-12))
    scores = (hits[gaps] - share * sizes[gaps]) ** 2 / np.maximum(spread, 1e-9)
    at_edge = (values[gaps] <= partition.cuts[edge]) & (partition.cuts[edge] < values[gaps + 1])
    if scores.max(initial=0) < scores[at_edge].max(initial=0) + _LEAD:
        return None
    best = gaps[scores.argmax()]
    return float(readable_cuts(partition.attribute, values[best : best + 1], values[best + 1 : best + 2])[0])
