"""The compiled parts of compaction: sums over the rows of each bin and of each rule, and the best move among them."""

from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import bare_kernel

# A slope under a condition holds its amounts in a byte each.
GRADES = 255
# What the sizes of one output's values add up to, as integers. Their sums are then exact, in any order.
_UNITS = 2.0**30
# Gains are rounded to multiples of this, so that the last digits of a matrix product decide nothing.
LEAST_GAIN = 1e-5
# Where all values are 0, this leaves a unit whose inverse is still finite.
_LEAST_SUM = 1e-280


class Solution(NamedTuple):
    """A least-squares fit of the chosen entries. Every array has the outputs first.

    The `coefficients`, their `variances` and the `crossed` products with every entry have the base, and then each
    chosen one. `loadings` are every entry's regression on those, `pulls` its product with what is to be explained,
    and `sizes` that with itself, of which `centred_sizes` leave out the base's part.
    """

    coefficients: Array
    variances: Array
    crossed: Array
    loadings: Array
    pulls: Array
    sizes: Array
    centred_sizes: Array


def in_units(values: Array) -> tuple[float, Array]:
    unit = max(float(np.abs(values).sum()), _LEAST_SUM) / _UNITS
    return unit, np.rint(values * (1 / unit)).astype(np.int32)


def add_up_bins(codes: Array, offsets: Array, units: Array) -> Array:
    """The sum of the rows' units in each bin of each attribute, whose bins begin at its offset."""
    sums = np.zeros(offsets[-1], np.int64)
    _add_up_bins(codes, offsets, units, np.empty(len(units), np.uint32), np.empty(len(units), np.int64), sums)
    return sums


@bare_kernel
def _add_up_bins(codes: Array, offsets: Array, units: Array, rows: Array, values: Array, sums: Array) -> None:
    count = 0
    for row in range(len(units)):  # Most rules cover few rows, and the others add nothing.
        rows[count], values[count] = row, units[row]
        count += units[row] != 0
    # Two attributes at once share the loads, and keep equal bins from waiting on each other.
    for first in range(0, len(codes) - 1, 2):
        codes_a, codes_b, sums_a, sums_b = (
            codes[first],
            codes[first + 1],
            sums[offsets[first] :],
            sums[offsets[first + 1] :],
        )
        for at in range(count):
            row, value = rows[at], values[at]
            sums_a[codes_a[row]] += value
            sums_b[codes_b[row]] += value
    for last in range(len(codes) // 2 * 2, len(codes)):
        for at in range(count):
            sums[offsets[last] + codes[last, rows[at]]] += values[at]


def add_up_covers(covers: Array, units: Array) -> Array:
    """The sum of the units over the rows of each of `covers[rule, row]` (uint8). It must fit in 32 bits."""
    _add_up_covers(covers, units, sums := np.empty(len(covers)))
    return sums


@bare_kernel
def _add_up_covers(covers: Array, units: Array, sums: Array) -> None:
    for rule in range(len(covers)):
        cover, total = covers[rule], np.int32(0)
        for row in range(len(units)):
            total = np.int32(total + units[row] * np.int32(cover[row]))  # Kept narrow, so that more fit in a vector.
        sums[rule] = total


def add_up_grades(grades: Array, units: Array, squared: bool) -> Array:
    """As `add_up_covers`, with each row's units times its entry of `grades[rule, row]` (uint8), or of its square."""
    _add_up_grades(grades, units, squared, sums := np.empty(len(grades)))
    return sums


@bare_kernel
def _add_up_grades(grades: Array, units: Array, squared: bool, sums: Array) -> None:
    for rule in range(len(grades)):
        own, total = grades[rule], np.int64(0)
        for row in range(len(units)):
            grade = np.int32(own[row])
            total += np.int64(units[row]) * np.int64(np.int32(grade * grade) if squared else grade)
        sums[rule] = total


def move_gains(fit: Solution, signs: Array, ridge: float, least_new: float, gains: Array) -> None:
    """Write what each entry gains in place of each chosen one and, in the last line, beside them all.

    It gains nothing if its weight would go against its entry of `signs[output]`, or if the others explain all but the
    share `least_new` of it. The ridge would let a near copy of a chosen entry seem new, so that is taken off first.
    """
    gains[:] = 0
    _move_gains(fit, signs, ridge, least_new, gains, *np.empty((3, fit.crossed.shape[2])))


@bare_kernel
def _move_gains(
    fit: Solution,
    signs: Array,
    ridge: float,
    least_new: float,
    gains: Array,
    residuals: Array,
    news: Array,
    floors: Array,
) -> None:
    n_outputs, n_terms, n_entries = fit.crossed.shape
    for output in range(n_outputs):
        crossed, loadings, own_signs = fit.crossed[output], fit.loadings[output], signs[output]
        for at in range(n_entries):
            residuals[at], news[at], floors[at] = fit.pulls[output, at], fit.sizes[output, at] + ridge, 0.0
        for term in range(n_terms):
            coefficient, products, shares = fit.coefficients[output, term], crossed[term], loadings[term]
            for at in range(n_entries):
                residuals[at] -= products[at] * coefficient
                news[at] -= products[at] * shares[at]
                floors[at] += shares[at] * shares[at] * (term > 0)
        for at in range(n_entries):
            floors[at] = ridge * (1 + min(floors[at], 1.0)) + least_new * fit.centred_sizes[output, at]
        for term in range(n_terms):
            # The base is never replaced, so its turn stands for replacing none.
            precision, coefficient = 1 / fit.variances[output, term] if term else 0.0, fit.coefficients[output, term]
            shares, line = loadings[term], gains[term - 1 if term else n_terms - 1]
            for at in range(n_entries):
                freed = shares[at] * precision
                residual, new = residuals[at] + freed * coefficient, news[at] + freed * shares[at]
                is_allowed = (new > floors[at]) & (residual * own_signs[at] >= 0)
                line[at] += is_allowed * residual * residual / max(new, ridge)
