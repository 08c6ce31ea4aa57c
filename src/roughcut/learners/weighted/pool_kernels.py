"""Sums of whole numbers over the rows of each bin and of each rule."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import kernel


@kernel
def add_up_bins(codes: Array, offsets: Array, units: Array, sums: Array) -> None:
    """Add each row's units to its bin of each attribute, whose bins begin at its offset in `sums`."""
    rows, values, count = np.empty(len(units), np.uint32), np.empty(len(units), np.int64), 0
    for row in range(len(units)):  # Most rules cover few rows, and the others add nothing.
        rows[count], values[count] = row, units[row]
        count += units[row] != 0
    for attribute in range(len(codes)):
        own_codes, own_sums = codes[attribute], sums[offsets[attribute] :]
        for at in range(count):
            own_sums[own_codes[rows[at]]] += values[at]


@kernel
def add_up_covers(covers: Array, units: Array, sums: Array) -> None:
    """Write the sum of the units over the rows of each of `covers[rule, row]` (uint8). It must fit in 32 bits."""
    for rule in range(len(covers)):
        cover, total = covers[rule], np.int32(0)
        for row in range(len(units)):
            total = np.int32(total + units[row] * np.int32(cover[row]))  # Kept narrow, so that more fit in a vector.
        sums[rule] = total


@kernel
def add_up_grades(grades: Array, units: Array, squared: bool, sums: Array) -> None:
    """As `add_up_covers`, with each row's units times its entry of `grades[rule, row]` (uint8), or of its square."""
    for rule in range(len(grades)):
        own, total = grades[rule], np.int64(0)
        for row in range(len(units)):
            grade = np.int32(own[row])
            total += np.int64(units[row]) * np.int64(np.int32(grade * grade) if squared else grade)
        sums[rule] = total
