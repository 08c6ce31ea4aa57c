"""The compiled walk over characteristic sets. K(x) is the set of row x, and K(x, a) what one attribute allows of it."""

from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import inner_kernel, kernel

# As in `incomplete`, and repeated since Numba's cache would not notice a change there.
_CONCEPT = -3


class Cells(NamedTuple):
    """An `IncompleteTable`, with its `ConceptValues`."""

    codes: Array
    y: Array
    weights: Array
    n_classes: int
    concept_starts: Array
    concept_values: Array


class RowSets(NamedTuple):
    """Sets of rows, with 64 rows to a word."""

    bits: Array  # [set, word]. The last set is all rows.
    set_of: Array  # [row, attribute]: the set that holds K(row, attribute), or -1 for all rows.
    coarse: Array  # The attributes on which several values share a set, so that it may hold too many rows.


class Results(NamedTuple):
    """What the walk adds to. Either may be empty, and is then skipped."""

    masses: Array  # [row, class]: the weight of the class in K(row).
    united: Array  # [row, column]: whether the row is in K(x) for some x that is chosen in that column.


@kernel
def visit_characteristic_sets(cells: Cells, sets: RowSets, rows: Array, chosen: Array, out: Results) -> None:
    """Add the members of K(row), for each of `rows`, to the results. `chosen` is laid out as `out.united` is."""
    bits, columns = np.empty(sets.bits.shape[1], np.uint64), np.empty(chosen.shape[1], np.int64)
    everyone = len(sets.bits) - 1
    for row in rows:
        # K(row) is the intersection of its sets on all attributes.
        for word in range(len(bits)):
            bits[word] = sets.bits[everyone, word]
        for attribute in range(sets.set_of.shape[1]):
            number = sets.set_of[row, attribute]
            if number >= 0:
                for word in range(len(bits)):
                    bits[word] &= sets.bits[number, word]
        n_columns = 0
        for column in range(chosen.shape[1]):
            if chosen[row, column]:
                columns[n_columns] = column
                n_columns += 1
        for word in range(len(bits)):
            unread, member = bits[word], word * 64 - 1
            while unread:
                if not unread & np.uint64(0xFF):  # Most sets are sparse, so skip eight rows at once.
                    unread, member = unread >> np.uint64(8), member + 8
                    continue
                is_set = unread & np.uint64(1)
                unread, member = unread >> np.uint64(1), member + 1
                if is_set and (len(sets.coarse) == 0 or _agrees(cells, sets.coarse, row, member)):
                    if len(out.masses):
                        out.masses[row, cells.y[member]] += cells.weights[member]
                    for at in range(n_columns):
                        out.united[member, columns[at]] = True


@inner_kernel
def _agrees(cells: Cells, attributes: Array, row: int, member: int) -> bool:
    """Whether `member` can have the very values that `row` has on these attributes."""
    agrees, place = True, 0
    while agrees and place < len(attributes):
        attribute = attributes[place]
        place += 1
        wanted, found = cells.codes[attribute, row], cells.codes[attribute, member]
        if wanted >= 0 and found >= 0:
            agrees = wanted == found
        elif wanted >= 0 and found <= _CONCEPT:
            at = attribute * cells.n_classes + cells.y[member]
            start, end = cells.concept_starts[at], cells.concept_starts[at + 1]
            stop = end
            while start < stop:  # Bisect the values of the member's class.
                middle = (start + stop) // 2
                if cells.concept_values[middle] < wanted:
                    start = middle + 1
                else:
                    stop = middle
            agrees = start < end and cells.concept_values[start] == wanted
    return agrees
