"""The compiled walk over characteristic sets. See `IncompleteTable` for the arrays."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import inner_kernel, kernel

_CONCEPT = -3


@inner_kernel
def _holds(values: Array, start: int, stop: int, wanted: int) -> bool:
    end = stop
    while start < stop:
        middle = (start + stop) // 2
        if values[middle] < wanted:
            start = middle + 1
        else:
            stop = middle
    return start < end and values[start] == wanted


@kernel
def visit_characteristic_sets(
    rows: Array,
    sets: Array,
    set_of: Array,
    shared: Array,
    codes: Array,
    y: Array,
    weights: Array,
    n_classes: int,
    starts: Array,
    values: Array,
    chosen: Array,
    masses: Array,
    united: Array,
) -> None:
    """Add each member of K(row) to `masses[row]`, and mark it in the columns of `united` that `chosen[row]` has.

    Either result may be empty, and is then skipped. On the `shared` attributes, the bitsets may hold too many rows.
    """
    bits, columns = np.empty(sets.shape[1], np.uint64), np.empty(chosen.shape[1], np.int64)
    for row in rows:
        everyone = sets[len(sets) - 1]
        for word in range(len(bits)):
            bits[word] = everyone[word]
        for number in set_of[row]:
            if number >= 0:
                own = sets[number]
                for word in range(len(bits)):
                    bits[word] &= own[word]
        n_columns = 0
        for column in range(chosen.shape[1]):
            if chosen[row, column]:
                columns[n_columns] = column
                n_columns += 1
        for word in range(len(bits)):
            left, member = bits[word], word * 64 - 1
            while left:
                if not left & np.uint64(0xFF):
                    left, member = left >> np.uint64(8), member + 8
                    continue
                inside, left, member = bool(left & np.uint64(1)), left >> np.uint64(1), member + 1
                for attribute in shared:
                    if not inside:
                        break
                    wanted, found = codes[attribute, row], codes[attribute, member]
                    if wanted >= 0 and found >= 0:
                        inside = wanted == found
                    elif wanted >= 0 and found <= _CONCEPT:
                        at = attribute * n_classes + y[member]
                        inside = _holds(values, starts[at], starts[at + 1], wanted)
                if inside:
                    if len(masses):
                        masses[row, y[member]] += weights[member]
                    for at in range(n_columns):
                        united[member, columns[at]] = True
