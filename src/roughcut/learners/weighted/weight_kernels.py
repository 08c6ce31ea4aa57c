"""The compiled parts of fitting all weights together. They see a loss only as gradients and curvatures."""

from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import bare_kernel, inner_bare_kernel

# A longer Newton step is cut to this, as far from the optimum the curvature misleads.
_LARGEST_STEP = 2.0
# The curvatures are counted in units that add up to this, so that any sum fits in 32 bits.
_CURVATURE_TOTAL = 2.0**30
# The base has no ridge. This much, and a least curvature for each rule, keep a step finite where the loss is flat.
_BASE_DAMPING, _LEAST_CURVATURE = 1e-6, 1e-9
# Coordinate descent ends when no weight moves by a hundredth of its last printed digit, or after this many sweeps.
_SETTLED, _MOST_SWEEPS = 1e-4, 200
# The keys of one pass of merging are a byte each. Its lookup table may have this many entries for each row, or at
# least the smallest size, so that clearing it costs no more than the pass.
_KEY_BITS, _LOOKUP_PER_ROW, _SMALLEST_LOOKUP = 8, 4, 1024
# A dot product is added up as this many slices. See `_dot`.
_SLICES = 8
_TINY = 1e-12


class Patterns(NamedTuple):
    """Rows merged by the rules that they meet, each pattern with its rows' mean target and total weight."""

    design: Array  # design[term, pattern] is from 0 to 1 (float32). The first term, the base, is 1 throughout.
    targets: Array
    weights: Array
    of_row: Array  # Each row's pattern (uint32).


@bare_kernel
def _number_patterns(covers: Array, pattern_of_row: Array, first_rows: Array, keys: Array, lookup: Array) -> int:
    """Number the distinct columns of `covers[rule, row]`, and note a row of each. Returns how many there are."""
    n_rows, count = len(pattern_of_row), 1
    for row in range(n_rows):
        pattern_of_row[row] = 0
    first_rows[0] = 0
    start = 0
    while start < len(covers):
        # Several rules at a time, as far as the table of their combinations stays small.
        n_bits = 1
        while n_bits < _KEY_BITS and start + n_bits < len(covers) and count << (n_bits + 1) <= len(lookup):
            n_bits += 1
        for row in range(n_rows):
            keys[row] = 0
        for rule in range(start, start + n_bits):
            cover = covers[rule]
            for row in range(n_rows):
                keys[row] = keys[row] + keys[row] + cover[row]
        for at in range(count << n_bits):
            lookup[at] = 0
        count = 0
        for row in range(n_rows):
            key = np.uint64(pattern_of_row[row] << n_bits) + np.uint64(keys[row])
            if lookup[key] == 0:
                first_rows[count] = row
                count += 1
                lookup[key] = count
            pattern_of_row[row] = lookup[key] - 1
        start += n_bits
    return count


def merge_rows(covers: Array, targets: Array, weights: Array) -> Patterns:
    """From `covers[rule, row]` (uint8), and each row's target and weight."""
    n_rows = len(targets)
    of_row, first_rows, keys = np.empty(n_rows, np.uint32), np.empty(n_rows, np.uint32), np.empty(n_rows, np.uint8)
    lookup = np.empty(max(_LOOKUP_PER_ROW * n_rows, _SMALLEST_LOOKUP), np.uint32)
    count = _number_patterns(covers, of_row, first_rows, keys, lookup)
    patterns = Patterns(np.empty((len(covers) + 1, count), np.float32), np.empty(count), np.empty(count), of_row)
    _fill_patterns(covers, targets, weights, first_rows, *patterns)
    return patterns


@bare_kernel
def _fill_patterns(
    covers: Array,
    targets: Array,
    weights: Array,
    first_rows: Array,
    design: Array,
    means: Array,
    sums: Array,
    of_row: Array,
) -> None:
    count = len(means)
    for at in range(count):
        design[0, at], means[at], sums[at] = 1, 0, 0
    for rule in range(len(covers)):
        cover, own = covers[rule], design[rule + 1]
        for at in range(count):
            own[at] = cover[first_rows[at]]
    for row in range(len(targets)):
        means[of_row[row]] += weights[row] * targets[row]
        sums[of_row[row]] += weights[row]
    for at in range(count):
        means[at] = means[at] / sums[at] if sums[at] > 0 else targets[first_rows[at]]


@bare_kernel
def add_up(design: Array, coefficients: Array, totals: Array) -> None:
    """Write each pattern's total: the coefficients of the terms that it meets."""
    for at in range(len(totals)):
        totals[at] = coefficients[0]
    for term in range(1, len(design)):
        coefficient, own = coefficients[term], design[term]
        for at in range(len(totals)):
            totals[at] += coefficient * own[at]


def newton_step(
    design: Array, gradients: Array, curvatures: Array, signs: Array, ridge: float, coefficients: Array, totals: Array
) -> float:
    """Move the `coefficients` by a damped Newton step, and write the new `totals`. Returns the undamped step's size.

    The first coefficient, the base, is free. Each other keeps its entry of `signs`, unless that is 0.
    """
    n_terms, n_patterns = design.shape
    by_term, by_pattern = np.empty((n_terms + 2, n_terms)), np.empty((4, n_patterns), np.float32)
    return _newton_step(design, gradients, curvatures, signs, ridge, coefficients, totals, by_term, by_pattern)


@bare_kernel
def _newton_step(
    design: Array,
    gradients: Array,
    curvatures: Array,
    signs: Array,
    ridge: float,
    coefficients: Array,
    totals: Array,
    by_term: Array,
    by_pattern: Array,
) -> float:
    """The last two are scratch."""
    n_terms, n_patterns = design.shape
    slopes, steps, gram = by_term[0], by_term[1], by_term[2:]
    units, own_units, narrow_gradients = by_pattern[0], by_pattern[1], by_pattern[2]
    partial_sums = by_pattern[3][: n_patterns // _SLICES]
    total_curvature = _TINY
    for at in range(n_patterns):
        narrow_gradients[at] = gradients[at]
        total_curvature += curvatures[at]
    # Curvatures are counted in whole units, whose sums are exact in any order. They set only the length of a step,
    # not where the steps end, and rounding up keeps that length on the safe side.
    unit = total_curvature / _CURVATURE_TOTAL
    for at in range(n_patterns):
        units[at] = np.ceil(curvatures[at] / unit)
    for term in range(n_terms):
        own = design[term]
        for at in range(n_patterns):
            own_units[at] = own[at] * units[at]
        slopes[term] = _dot(own, narrow_gradients, partial_sums) - (ridge * coefficients[term] if term else 0.0)
        for other in range(term + 1):
            gram[term, other] = gram[other, term] = unit * _whole_dot(own_units, design[other])
        gram[term, term] += ridge if term else _BASE_DAMPING
    largest = _solve(gram, slopes, signs, coefficients, steps)
    for term in range(n_terms):
        coefficients[term] += steps[term] * min(1.0, _LARGEST_STEP / largest)
    add_up(design, coefficients, totals)
    return largest


@inner_bare_kernel
def _solve(gram: Array, slopes: Array, signs: Array, coefficients: Array, steps: Array) -> float:
    """The Newton step within the signs' bounds, by coordinate descent with the base eliminated. Returns its size."""
    n_terms = len(slopes)
    for term in range(1, n_terms):
        share = gram[0, term] / gram[0, 0]
        slopes[term] -= share * slopes[0]
        steps[term] = 0.0
        for other in range(1, n_terms):
            gram[term, other] -= share * gram[0, other]
    for _ in range(_MOST_SWEEPS):
        moved = 0.0
        for term in range(1, n_terms):
            change = slopes[term] / max(gram[term, term], _LEAST_CURVATURE)
            if signs[term] * (coefficients[term] + steps[term] + change) < 0:
                change = -coefficients[term] - steps[term]
            steps[term] += change
            moved = max(moved, abs(change))
            for other in range(1, n_terms):
                slopes[other] -= gram[term, other] * change
        if moved < _SETTLED:
            break
    steps[0], largest = slopes[0] / gram[0, 0], _TINY
    for term in range(1, n_terms):
        steps[0] -= gram[0, term] / gram[0, 0] * steps[term]
        largest = max(largest, abs(steps[term]))
    return max(largest, abs(steps[0]))


@inner_bare_kernel
def _whole_dot(units: Array, amounts: Array) -> int:
    total = np.int32(0)
    for at in range(len(units)):
        total = np.int32(total + np.int32(units[at] * amounts[at]))  # Kept narrow, so that more fit in a vector.
    return int(total)


@inner_bare_kernel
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
