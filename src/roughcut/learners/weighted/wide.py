"""Short cuts for tables with so many attributes that searching them all, at every step, would take too long."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.records import BinnedTable

# Of more attributes than this, a few random ones would seldom include one that matters, so searches have no random
# starts. A student then looks only at the attributes that best explain its teacher's predictions.
WIDE, STUDENT_ATTRIBUTES = 500, 200
_BLOCK_CELLS = 100_000


def most_telling(table: BinnedTable, gradients: Array, curvatures: Array, count: int) -> Array:
    """So many attributes, in the order of how well one cut explains the gradients."""
    n_attributes, n_rows = table.codes.shape
    size, scores = max(1, _BLOCK_CELLS // n_rows), []
    for start in range(0, n_attributes, size):
        codes = table.codes[start : start + size]
        pull, below = (_running_sums(codes, own, table.width) for own in (gradients, curvatures))
        spread = below * (1 - below / np.maximum(below[:, -1:], 1e-300))
        scores.append((pull**2 / (spread + 1)).max(axis=1))
    return np.argsort(-np.concatenate(scores).round(6), kind="stable")[: max(count, 0)]


def _running_sums(codes: Array, values: Array, width: int) -> Array:
    """By attribute and bin, the sum of the rows' values up to that bin."""
    cells = codes + width * np.arange(len(codes))[:, None]
    sums = np.bincount(cells.ravel(), np.tile(values, len(codes)), width * len(codes))
    return sums.reshape(len(codes), width).cumsum(axis=1)
