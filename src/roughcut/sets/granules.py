"""Granules: the classes of rows that agree on some attributes."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array

# A row's codes are the digits of one key, which is renumbered before it could overflow.
_LARGEST_KEY = 1 << 62


def granulate(columns: Iterable[tuple[Array, int]], n_rows: int) -> tuple[Array, int]:
    """Each row's granule and the number of granules, from columns given as (codes, how many codes there can be).

    Granules are numbered in the order of their first rows.
    """
    keys, size = np.zeros(n_rows, dtype=np.int64), 1
    for codes, n_codes in columns:
        if size * int(n_codes) >= _LARGEST_KEY:
            keys, size = _renumber(keys)
            if size == n_rows:
                break
        keys *= n_codes
        keys += codes
        size *= int(n_codes)
    return _renumber(keys)


def _renumber(keys: Array) -> tuple[Array, int]:
    codes, distinct = pd.factorize(keys, size_hint=min(len(keys), 1 << 16))
    return codes, len(distinct)


def some_row_of_each(granules: Array, count: int) -> Array:
    rows = np.empty(count, dtype=np.intp)
    rows[granules] = np.arange(len(granules))
    return rows


def rows_by_granule(granules: Array, count: int) -> list[Array]:
    order = np.argsort(granules, kind="stable")
    ends = np.cumsum(np.bincount(granules, minlength=count)).tolist()
    return [order[start:stop] for start, stop in pairwise([0, *ends])]


def reaches(parts: Array, wholes: Array, share: float) -> Array:
    """Whether parts / wholes is at least the decimal that `share` prints as, exactly: 3/10 reaches 0.3."""
    wholes = np.broadcast_to(wholes, parts.shape)
    ratios = parts / wholes
    enough, wanted = ratios >= share, Fraction(str(float(share)))
    # Only where the floats are equal can rounding have hidden a difference.
    if wanted != Fraction(float(share)):
        tied = np.nonzero(ratios == share)
        for part, whole in set(zip(parts[tied].tolist(), wholes[tied].tolist(), strict=True)):
            if Fraction(part) / Fraction(whole) < wanted:
                enough &= (parts != part) | (wholes != whole)
    return np.asarray(enough)
