"""The compiled fit of all weights together. Rows that meet the same rules are merged into patterns first."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import inner_kernel, kernel

_LARGEST_STEP = 2.0
# After a Newton step this small, the error is about its square: below what is printed.
_SMALL_STEP = 0.05
_SLICES = 8


@kernel
def merge_rows(covers: Array, pattern_of_row: Array, first_rows: Array) -> int:
    """Number the distinct columns of `covers[rule, row]`, and note a row of each. Returns how many there are."""
    n_rows = len(pattern_of_row)
    keys, count = np.empty(n_rows, np.uint8), 1
    for row in range(n_rows):
        pattern_of_row[row] = 0
    first_rows[0] = 0
    start = 0
    while start < len(covers):
        # Several rules at a time, as far as the table of their combinations stays small.
        n_bits = 1
        while n_bits < 8 and start + n_bits < len(covers) and count << (n_bits + 1) <= max(4 * n_rows, 1024):
            n_bits += 1
        for row in range(n_rows):
            keys[row] = 0
        for rule in range(start, start + n_bits):
            cover = covers[rule]
            for row in range(n_rows):
                keys[row] = keys[row] + keys[row] + cover[row]
        lookup, count = np.zeros(count << n_bits, np.uint32), 0
        for row in range(n_rows):
            key = np.uint64(pattern_of_row[row] << n_bits) + np.uint64(keys[row])
            if lookup[key] == 0:
                first_rows[count] = row
                count += 1
                lookup[key] = count
            pattern_of_row[row] = lookup[key] - 1
        start += n_bits
    return count


@kernel
def fit_weights(
    design: Array,
    offsets: Array,
    hits: Array,
    sizes: Array,
    signs: Array,
    ridge: float,
    n_steps: int,
    weights: Array,
    chances: Array,
) -> float:
    """Damped Newton steps on the ridge-penalised logistic loss. Returns the deviance, and fills `chances`.

    `design[0]` is all ones, and its weight, the base, is free. `design[rule, pattern]` is 0 or 1 (float32). A weight
    keeps its entry of `signs`, unless that is 0.
    """
    n_terms, n_patterns = design.shape
    slopes, gram, steps = np.empty(n_terms), np.empty((n_terms, n_terms)), np.empty(n_terms)
    scaled, curvatures = np.empty(n_patterns, np.int32), np.empty(n_patterns, np.int32)
    totals, residuals = np.empty(n_patterns), np.empty(n_patterns, np.float32)
    partial_sums = np.empty(n_patterns // _SLICES, np.float32)
    largest = np.inf
    for step in range(n_steps + 1):
        for at in range(n_patterns):
            totals[at] = offsets[at]
        for term in range(n_terms):
            weight, own = weights[term], design[term]
            for at in range(n_patterns):
                totals[at] += weight * own[at]
        for at in range(n_patterns):
            chances[at] = 1 / (1 + np.exp(-max(-30.0, min(30.0, totals[at]))))
        if step == n_steps or largest < _SMALL_STEP:
            break
        whole = 1e-12
        for at in range(n_patterns):
            residuals[at] = hits[at] - sizes[at] * chances[at]
            whole += sizes[at] * chances[at] * (1 - chances[at])
        # Curvatures are counted in whole units, whose sums are exact in any order. They set only the length of a
        # step, not where the steps end, and rounding up keeps that length on the safe side.
        unit = whole / 2.0**30
        for at in range(n_patterns):
            curvatures[at] = np.ceil(sizes[at] * chances[at] * (1 - chances[at]) / unit)
        for term in range(n_terms):
            own = design[term]
            for at in range(n_patterns):
                scaled[at] = np.int32(own[at]) * curvatures[at]
            slopes[term] = _dot(own, residuals, partial_sums) - (ridge * weights[term] if term else 0.0)
            for other in range(term + 1):
                gram[term, other] = gram[other, term] = unit * _sum_where(scaled, design[other])
            gram[term, term] += ridge if term else 1e-6
        largest = _solve(gram, slopes, signs, weights, steps)
        for term in range(n_terms):
            weights[term] += steps[term] * min(1.0, _LARGEST_STEP / largest)
    loss = 0.0
    for at in range(n_patterns):
        loss -= 2 * (hits[at] * totals[at] + sizes[at] * np.log(1 - chances[at]))
    return loss


@inner_kernel
def _solve(gram: Array, slopes: Array, signs: Array, weights: Array, steps: Array) -> float:
    """The Newton step within the signs' bounds, by coordinate descent with the base eliminated. Returns its size."""
    n_terms = len(slopes)
    for term in range(1, n_terms):
        share = gram[0, term] / gram[0, 0]
        slopes[term] -= share * slopes[0]
        steps[term] = 0.0
        for other in range(1, n_terms):
            gram[term, other] -= share * gram[0, other]
    for _ in range(200):
        moved = 0.0
        for term in range(1, n_terms):
            change = slopes[term] / max(gram[term, term], 1e-9)
            if signs[term] * (weights[term] + steps[term] + change) < 0:
                change = -weights[term] - steps[term]
            steps[term] += change
            moved = max(moved, abs(change))
            for other in range(1, n_terms):
                slopes[other] -= gram[term, other] * change
        if moved < 1e-4:
            break
    steps[0], largest = slopes[0] / gram[0, 0], 1e-12
    for term in range(1, n_terms):
        steps[0] -= gram[0, term] / gram[0, 0] * steps[term]
        largest = max(largest, abs(steps[term]))
    return max(largest, abs(steps[0]))


@inner_kernel
def _sum_where(counts: Array, wanted: Array) -> int:
    total = np.int32(0)
    for at in range(len(counts)):
        total = np.int32(total + counts[at] * (wanted[at] > 0))  # Kept narrow, so that more fit in a vector.
    return int(total)


@inner_kernel
def _dot(first: Array, second: Array, partial_sums: Array) -> float:
    """A dot product that adds in the same order on every processor, using `partial_sums` as scratch.

    One running total could not be vectorised without reordering it. Laying equal slices on top of each other can.
    """
    length = len(partial_sums)
    for at in range(length):
        partial = np.float32(0)
        for piece in range(_SLICES):
            own = np.uint64(piece * length + at)  # Unsigned, or Numba would check for a negative index.
            partial += first[own] * second[own]
        partial_sums[at] = partial
    total = 0.0
    for at in range(length):
        total += partial_sums[at]
    for at in range(_SLICES * length, len(first)):
        total += first[at] * second[at]
    return total


@kernel
def gather(
    covers: Array, first_rows: Array, pattern_of_row: Array, targets: Array, costs: Array, design: Array, masses: Array
) -> None:
    """Fill the patterns' `design`, and add to `masses` their weighted targets and their weights."""
    for at in range(len(first_rows)):
        design[0, at] = 1
    for rule in range(len(covers)):
        cover, own = covers[rule], design[rule + 1]
        for at in range(len(first_rows)):
            own[at] = cover[first_rows[at]]
    for row in range(len(targets)):
        masses[0, pattern_of_row[row]] += costs[row] * targets[row]
        masses[1, pattern_of_row[row]] += costs[row]


@kernel
def derivatives(chances: Array, pattern_of_row: Array, targets: Array, costs: Array, out: Array) -> None:
    """Each row's gradient and curvature."""
    for row in range(len(targets)):
        chance = chances[pattern_of_row[row]]
        out[0, row], out[1, row] = costs[row] * (targets[row] - chance), costs[row] * chance * (1 - chance)
