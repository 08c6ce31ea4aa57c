"""The compiled steps of finding reducts.

A *conflict list* holds the rows whose granule still mixes labels, as two int32 arrays: `rows`, granule by granule and
within one by label, and `granules`. `codes` is (attribute, row). No table of row pairs is ever built.
"""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import kernel

DEPENDENCY, DISCERNIBILITY, ENTROPY = 0, 1, 2


@kernel
def refine(
    codes: Array, sizes: Array, attributes: Array, labels: Array, counted: Array, conflicts: Array
) -> tuple[int, int]:
    """Split the conflict list by these attributes, in place. Returns its new length, and its `counted` rows."""
    rows, granules, length = conflicts[0], conflicts[1], conflicts.shape[1]
    spare, values = np.empty((3, length), np.int32), np.empty(length, np.uint32)
    for attribute in attributes:
        own, places = codes[attribute], np.zeros(sizes[attribute] + 1, np.uint32)
        for at in range(length):
            values[at] = own[np.uint32(rows[at])]
            places[values[at] + np.uint32(1)] += 1
        for value in range(1, len(places)):
            places[value] += places[value - 1]
        # A stable sort by value keeps each new granule together, and in the order of its labels.
        for at in range(length):
            place = places[values[at]]
            places[values[at]] = place + 1
            spare[0, place], spare[1, place], spare[2, place] = rows[at], granules[at], values[at]
        n_kept = start = 0
        for at in range(1, length + 1):
            if at == length or spare[1, at] != spare[1, start] or spare[2, at] != spare[2, start]:
                if labels[spare[0, start]] != labels[spare[0, at - 1]]:
                    for member in range(start, at):
                        rows[n_kept], granules[n_kept] = spare[0, member], start
                        n_kept += 1
                start = at
        length = n_kept
    n_counted = 0
    for at in range(length):
        n_counted += counted[rows[at]]
    return length, n_counted


@kernel
def conflict_after(
    codes: Array,
    sizes: Array,
    attributes: Array,
    labels: Array,
    counted: Array,
    conflicts: Array,
    measure: int,
    entropies: Array,
    out: Array,
) -> None:
    """Fill `out` with the conflict that each attribute would leave: counted rows, pairs of rows, or entropy.

    `entropies[n]` is n log n.
    """
    rows, granules, length = conflicts[0], conflicts[1], conflicts.shape[1]
    # A run is the rows of one granule and one label.
    ends, n_runs = np.empty(length + 1, np.int64), 0
    ends[0] = 0
    for at in range(1, length + 1):
        if at == length or granules[at] != granules[at - 1] or labels[rows[at]] != labels[rows[at - 1]]:
            n_runs += 1
            ends[n_runs] = at
    for position in range(len(attributes)):
        own, size = codes[attributes[position]], sizes[attributes[position]]
        in_run, earlier, pending = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size, np.int64)
        in_runs, in_granule, n_in_granule, total = np.empty(size + 1, np.uint32), np.empty(size + 1, np.uint32), 0, 0.0
        for run in range(n_runs):
            start, stop, n_in_run = ends[run], ends[run + 1], 0
            for at in range(start, stop):
                value = own[np.uint32(rows[at])]
                in_runs[n_in_run] = value
                n_in_run += in_run[value] == 0
                in_run[value] += 1
            weight = counted[rows[start]]
            for at in range(n_in_run):
                value = in_runs[at]
                count, before = in_run[value], earlier[value]
                if measure == DEPENDENCY:
                    # Rows are `pending` until a second label shows that their granule is mixed.
                    waiting = pending[value] + weight * count
                    total += waiting * (before > 0)
                    pending[value] = waiting * (before == 0)
                elif measure == DISCERNIBILITY:
                    total += count * before
                else:
                    total += entropies[before + count] - entropies[before] - entropies[count]
                in_granule[n_in_granule] = value
                n_in_granule += before == 0
                in_run[value], earlier[value] = 0, before + count
            if stop == length or granules[stop] != granules[start]:
                for at in range(n_in_granule):
                    earlier[in_granule[at]] = pending[in_granule[at]] = 0
                n_in_granule = 0
        out[position] = total
