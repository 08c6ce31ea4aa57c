"""The compiled loops of ChiMerge and of global discernibility."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import inner_kernel, kernel


@inner_kernel
def _chi_square(first: Array, second: Array) -> float:
    one = other = total = 0.0
    for label in range(len(first)):
        one, other = one + first[label], other + second[label]
    for label in range(len(first)):
        if first[label] + second[label] > 0:
            total += (first[label] * other - second[label] * one) ** 2 / (first[label] + second[label])
    # Rounded, so that equal statistics tie whatever their last bits.
    return float(np.float32(total / (one * other))) if one * other > 0 else 0.0


@inner_kernel
def _set_score(gap: int, score: float, scores: Array, winners: Array) -> None:
    """`winners` is a tournament tree over the gaps, whose root, at 1, is the lowest score; the leftmost on ties."""
    scores[gap] = score
    node = (gap + len(scores)) // 2
    while node:
        left, right = winners[2 * node], winners[2 * node + 1]
        winners[node] = left if scores[left] <= scores[right] else right
        node //= 2


@kernel
def merge_by_chi_square(counts: Array, limit: float, most_parts: int, stays: Array) -> None:
    """Clear `stays` for each gap that is merged away. Gap i lies after row i of `counts`, which is overwritten."""
    n_gaps, size = len(stays), 1
    while size <= n_gaps:
        size *= 2
    scores, winners = np.empty(size), np.empty(2 * size, np.int64)
    before, after = np.empty(n_gaps + 1, np.int64), np.empty(n_gaps + 1, np.int64)
    for gap in range(size):
        scores[gap], winners[gap], winners[size + gap] = np.inf, size - 1, gap
    for gap in range(n_gaps):
        before[gap], after[gap] = gap - 1, gap + 1
        _set_score(gap, _chi_square(counts[gap], counts[gap + 1]), scores, winners)
    # An interval's counts are kept in the row of the gap that ends it.
    for n_parts in range(n_gaps + 1, 1, -1):
        gap = winners[1]
        if scores[gap] > limit and n_parts <= most_parts:
            break
        stays[gap] = False
        earlier, later = before[gap], after[gap]
        for label in range(counts.shape[1]):
            counts[later, label] += counts[gap, label]
        before[later] = earlier
        _set_score(gap, np.inf, scores, winners)
        if earlier >= 0:
            after[earlier] = later
            _set_score(earlier, _chi_square(counts[earlier], counts[later]), scores, winners)
        if later < n_gaps:
            _set_score(later, _chi_square(counts[later], counts[after[later]]), scores, winners)


@kernel
def best_discerning_cut(
    ranks: Array,
    orders: Array,
    granules: Array,
    cells: Array,
    weights: Array,
    granule_masses: Array,
    cell_masses: Array,
) -> tuple[int, int]:
    """The attribute and rank after which a cut separates the most pairs; (-1, 0) if none separates any.

    `orders[attribute]` lists rows by rank, and a cell is the rows of one granule and one class.
    """
    by_granule, by_cell = np.empty(len(granule_masses)), np.empty(len(cell_masses))
    best, best_attribute, best_cut = 0.0, -1, 0
    for attribute in range(len(ranks)):
        own, order = ranks[attribute], orders[attribute]
        # Each holds the weight above the cut less that below it.
        for row in order:
            by_granule[granules[row]], by_cell[cells[row]] = granule_masses[granules[row]], cell_masses[cells[row]]
        pairs = noise = 0.0
        for at in range(len(order) - 1):
            row = order[at]
            change = weights[row] * (by_granule[granules[row]] - by_cell[cells[row]])
            pairs, noise = pairs + change, noise + 1e-14 * weights[row] * granule_masses[granules[row]]
            by_granule[granules[row]] -= 2 * weights[row]
            by_cell[cells[row]] -= 2 * weights[row]
            if pairs > best + noise and 0 <= own[row] < own[order[at + 1]]:
                best, best_attribute, best_cut = pairs, attribute, (own[row] + own[order[at + 1]] - 1) // 2
    return best_attribute, best_cut
