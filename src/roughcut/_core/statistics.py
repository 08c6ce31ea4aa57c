"""Small statistics that several packages need: cross-tabulation, weighted quantiles, and intervals for shares."""

import math

import numpy as np

from roughcut._core.arrays import Array

_Z = 1.959963984540054
# Rounding in a sum of weights must not decide whether a share has been reached.
_SUM_TOLERANCE = 1e-12


def cross_table(rows: Array, n_rows: int, columns: Array, n_columns: int, weights: Array | None = None) -> Array:
    """The count, or the weight, of each pair of codes: for example of each class (columns) in each granule (rows)."""
    return np.bincount(rows * n_columns + columns, weights, n_rows * n_columns).reshape(n_rows, n_columns)


def quantile_positions(weights: Array, shares: Array | float, *, upper: bool = False) -> Array:
    """Where the weighted quantiles stand among sorted values that have these weights.

    Each is the first position at which the share of the whole weight is reached or, with `upper`, passed. The two
    differ where a share falls just between two values.
    """
    reached = np.cumsum(weights)
    wanted = shares * reached[-1] * (1 + _SUM_TOLERANCE if upper else 1 - _SUM_TOLERANCE)
    return np.minimum(np.searchsorted(reached, wanted, side="right" if upper else "left"), len(reached) - 1)


def wilson_interval(share: float, n: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share seen in n rows."""
    centre = (n * share + _Z**2 / 2) / (n + _Z**2)
    half = _Z * math.sqrt(max(0.0, n * share * (1 - share)) + _Z**2 / 4) / (n + _Z**2)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))
