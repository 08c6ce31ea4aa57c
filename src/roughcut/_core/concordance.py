"""Harrell's C, in a time of n log n."""

import math

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import kernel

# Risks that differ by less than this share are tied, as the same rules can add up to them in two ways.
_TIE = 1e-12


def concordance(times: Array, events: Array, risks: Array, weights: Array) -> tuple[float, Array]:
    """The share of comparable pairs in which the earlier event has the higher risk, and each row's influence on it.

    A pair is comparable if one has the event before the other's time, or at the time at which the other is censored.
    Tied risks count half. The squared influences add up to the variance. Without any such pair, C is NaN.
    """
    # Rows with equal stages are not compared, and censoring comes just after the events of its time.
    stages = 2 * np.unique(times, return_inverse=True)[1] + (events == 0)
    distinct, ranks = np.unique(risks, return_inverse=True)
    ranks = np.append(0, np.cumsum(np.diff(distinct) > _TIE * np.abs(distinct[1:])))[ranks]
    weights = np.array(weights, dtype=np.float64)
    right_of_later, later = _against_earlier(np.argsort(-stages), stages, ranks, weights)
    right_of_earlier, earlier = _against_earlier(np.argsort(stages), stages, ranks.max() - ranks, weights * events)
    n_pairs = float((weights * events * later).sum())
    if not n_pairs:
        return math.nan, np.zeros(len(times))
    share = float((weights * events * right_of_later).sum()) / n_pairs
    excess = events * (right_of_later - share * later) + right_of_earlier - share * earlier
    return min(share, 1.0), weights * excess / n_pairs


@kernel
def _against_earlier(order: Array, stages: Array, ranks: Array, weights: Array) -> tuple[Array, Array]:
    """For each row, the weight of the other stages before it in the `order`: of lower ranks (equal ones half), and all.

    The weights so far are kept by rank in a Fenwick tree.
    """
    n_rows = len(order)
    lower, every = np.empty(n_rows), np.empty(n_rows)
    tree, of_rank = np.zeros(n_rows + 1), np.zeros(n_rows)
    total, n_added = 0.0, 0
    for row in order:
        while stages[order[n_added]] != stages[row]:
            added = order[n_added]
            n_added += 1
            total += weights[added]
            of_rank[ranks[added]] += weights[added]
            node = ranks[added] + 1
            while node <= n_rows:
                tree[node] += weights[added]
                node += node & -node
        every[row] = total
        lower[row] = of_rank[ranks[row]] / 2
        node = ranks[row]
        while node > 0:
            lower[row] += tree[node]
            node -= node & -node
    return lower, every
