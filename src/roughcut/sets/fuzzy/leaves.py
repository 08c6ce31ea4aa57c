"""Each row's *rival*, the most similar row of another class, found without comparing all pairs.

Each class is split into leaves of rows that lie close together, as in a k-d tree. Under a t-norm no row of a leaf is
more similar than the nearest point of the leaf's box, so most leaves need no visit.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.progress import Progress
from roughcut.sets.fuzzy import kernels
from roughcut.sets.fuzzy.space import Space

_LEAF_ROWS = 256
# The kernel returns after so many rows, which lets Ctrl-C and the progress line through.
_QUERIES = 2048


def rival_similarities(
    space: Space, points: Array, y: Array, chosen: Sequence[int], candidates: Sequence[int], rows: Array, floor: Array
) -> Array:
    """For each of `rows` and each candidate, the rival's similarity on that attribute and the chosen ones.

    `floor` is what each row's similarities are known to reach.
    """
    if not chosen and len(candidates) > 1:  # With nothing in common, each candidate needs leaves of its own.
        return np.hstack([rival_similarities(space, points, y, [], [own], rows, floor) for own in candidates])
    attributes = [*chosen, *candidates]
    points, shapes = points[attributes], space.shapes[attributes]
    leaves = _leaves(points, y, n_split=len(attributes) if len(candidates) == 1 else len(chosen))
    trial = np.empty(_LEAF_ROWS)
    bounds, distances = np.empty((2, len(leaves.labels)))
    scratch = kernels.Scratch(bounds, distances, np.empty(_LEAF_ROWS), trial, trial.view(np.int64))
    best = np.repeat(floor[:, None], len(candidates), axis=1)
    with Progress("comparing rows") as progress:
        for start in range(0, len(rows), _QUERIES):
            progress.update(f"{start:,} of {len(rows):,}")
            part = slice(start, start + _QUERIES)
            queries = np.ascontiguousarray(points.T[rows[part]])
            kernels.search_rivals(leaves, queries, y[rows[part]], shapes, space.join, scratch, best[part])
    return best


def _leaves(points: Array, y: Array, n_split: int) -> kernels.Leaves:
    """Split each class along the first `n_split` attributes."""
    classes = np.split(np.argsort(y, kind="stable"), np.cumsum(np.bincount(y))[:-1])
    runs = [run for rows in classes if len(rows) for run in _halved(points[:n_split], rows, 0)]
    order, starts = np.concatenate(runs), np.cumsum([0, *map(len, runs)])
    values = points.take(order, axis=1)
    low, high = np.minimum.reduceat(values, starts[:-1], axis=1), np.maximum.reduceat(values, starts[:-1], axis=1)
    has_gap = np.isnan(low)
    low[has_gap], high[has_gap] = -np.inf, np.inf
    return kernels.Leaves(values, starts, y[order[starts[:-1]]], low, high)


def _halved(points: Array, rows: Array, depth: int) -> Iterator[Array]:
    if len(rows) <= _LEAF_ROWS:
        yield rows
        return
    middle = len(rows) // 2
    rows = rows[np.argpartition(points[depth % len(points), rows], middle)]
    yield from _halved(points, rows[:middle], depth + 1)
    yield from _halved(points, rows[middle:], depth + 1)
