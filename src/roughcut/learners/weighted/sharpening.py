"""Exact cuts for sharp boundaries, such as a legal age or an income limit, that fall inside a bin."""

from collections.abc import Iterator

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import Threads
from roughcut.learners.weighted.losses import mean_prediction
from roughcut.learners.weighted.records import Shape
from roughcut.learners.weighted.selection import Selection
from roughcut.learners.weighted.task import Task
from roughcut.table.candidates import readable_cuts

# By how much the exact cut must beat the bin's edge, in chi-square. Smooth boundaries seldom reach it.
_LEAD = 14.0
# Keeps a score finite where the rows all have one target, or no weight.
_LEAST_VARIANCE = 1e-9


def sharper_cuts(selection: Selection, threads: Threads) -> dict[int, list[float]]:
    """New cuts by attribute: beside a cut of some rule, a place that divides that rule's rows much better."""
    task, found = selection.task, dict[int, list[float]]()
    shapes = [rule.shape for rule in selection.rules if rule.shape]
    for cuts in threads.map(lambda shape: list(_cuts_for(task, shape)), shapes):
        for attribute, cut in cuts:
            found.setdefault(attribute, []).append(cut)
    return found


def _cuts_for(task: Task, shape: Shape) -> Iterator[tuple[int, float]]:
    codes, conditions = task.bins.table.codes, shape.conditions()
    for attribute, allowed in conditions:
        for edge in _edges(task, attribute, allowed):
            # The two bins beside the edge. Lower codes wrap around to high ones.
            rows = np.flatnonzero(codes[attribute] - np.uint8(edge) < 2)
            for other, other_allowed in conditions:
                rows = rows if other == attribute else rows[other_allowed[codes[other, rows]] > 0]
            if (cut := _better_cut(task, attribute, edge, rows)) is not None:
                yield attribute, cut


def _edges(task: Task, attribute: int, allowed: Array) -> Iterator[int]:
    if task.bins.movable[attribute]:
        yield from np.flatnonzero(np.diff(allowed[: task.bins.partitions[attribute].n_parts])).tolist()


def _better_cut(task: Task, attribute: int, edge: int, rows: Array) -> float | None:
    column, partition = task.bins.values[attribute], task.bins.partitions[attribute]
    if column is None or len(rows) < _LEAD:  # A chi-square of classes is at most the number of rows.
        return None
    rows = rows[np.argsort(column[rows])]
    values = column[rows]
    gaps = np.flatnonzero(values[1:] > values[:-1])
    scores = _split_scores(task, rows)[gaps]
    at_edge = (values[gaps] <= partition.cuts[edge]) & (partition.cuts[edge] < values[gaps + 1])
    if scores.max(initial=0) < scores[at_edge].max(initial=0) + _LEAD:
        return None
    best = gaps[scores.argmax()]
    return float(readable_cuts(partition.attribute, values[best : best + 1], values[best + 1 : best + 2])[0])


def _split_scores(task: Task, rows: Array) -> Array:
    """For a split after each of these rows, the chi-square of the score test against one mean for them all."""
    targets, weights = task.targets[rows], task.weights[rows]
    gradients, curvatures = map(np.cumsum, task.loss.derivatives(targets, weights, mean_prediction(targets, weights)))
    variances = curvatures * (1 - curvatures / max(curvatures[-1], _LEAST_VARIANCE))
    return gradients**2 / np.maximum(variances, _LEAST_VARIANCE)
