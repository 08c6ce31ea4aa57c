"""The two discretisers that ignore the classes."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.statistics import quantile_positions
from roughcut.table import Attribute
from roughcut.table.gaps import midpoints


def equal_width(values: Array, weights: Array, n_parts: int) -> Array:
    """Cuts at min + i (max - min) / n_parts, over the finite values."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        return np.empty(0)
    low, high = finite.min(), finite.max()
    cuts = 2 * (low / 2 + np.arange(1, n_parts) * ((high / 2 - low / 2) / n_parts))
    short = tidy(cuts)
    return np.unique(np.where(np.abs(short - cuts) < (high / 2 - low / 2) * 1e-9, short, cuts)[cuts < high])


def equal_frequency(values: Array, weights: Array, n_parts: int) -> Array:
    """Cuts midway between the sorted values at position i m / n_parts and the next.

    A cut that would fall inside a run of equal values goes before the run, or after it if nothing comes before.
    """
    known = ~np.isnan(values)
    if (weights == 1).all():  # Counting is several times as quick as finding each row's value.
        distinct, sizes = np.unique(values[known], return_counts=True)
    else:
        distinct, inverse = np.unique(values[known], return_inverse=True)
        sizes = np.bincount(inverse, weights[known])
    if len(distinct) < 2:
        return np.empty(0)
    after = quantile_positions(sizes, np.arange(1, n_parts) / n_parts, upper=True)
    after = np.unique(np.maximum(after, 1))
    return halfway(distinct[after - 1], distinct[after])


def halfway(below: Array, above: Array) -> Array:
    """Midpoints, as a person would write them: 0.15 between 0.1 and 0.2, not 0.15000000000000002."""
    middle = midpoints(below, above)
    short = tidy(middle)
    return np.where((below < short) & (short < above), short, middle)


def on_grid(attribute: Attribute, cuts: Array) -> Array:
    """Move cuts to where they can be printed: between two levels, or on a whole microsecond."""
    if attribute.kind == "ordered":
        return np.unique(np.floor(cuts) + 0.5)
    return np.unique(np.floor(cuts * 1e6) / 1e6) if attribute.kind == "date" else cuts


def tidy(numbers: Array) -> Array:
    """Without the noise that arithmetic leaves in the last digits."""
    return np.array([float(f"{number:.15g}") for number in numbers])
