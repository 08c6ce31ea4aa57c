"""The compiled steps of finding reducts. They look only at the rows still in conflict, and never at pairs of rows."""

from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import kernel

DEPENDENCY, DISCERNIBILITY, ENTROPY = 0, 1, 2
# A slot is a byte: 0 while it is empty, then one more than its rows' label, or else mixed.
MOST_SIFTED_LABELS, _MIXED = 254, 255
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class LabelledTable(NamedTuple):
    """Rows with different labels must be told apart."""

    codes: Array  # [attribute, row]
    sizes: Array  # How many codes each attribute has.
    labels: Array
    counted: Array  # 1 for the rows that count towards the dependency.


class Conflicts(NamedTuple):
    """The rows whose granule still mixes labels: granule by granule, and within one, label by label."""

    rows: Array
    granules: Array  # For each of those rows, a number that its granule shares.
    n_counted: int  # How many of them count towards the dependency.


@kernel
def sift(packed: Array, masks: Array, labels: Array, rows: Array, granules: Array, slots: Array, salt: int) -> int:
    """Drop most of the rows of some `Conflicts` that some attributes would settle, in place. Returns the new length.

    `packed[word, row]` holds the rows' codes, and `masks[word]` the bits of those attributes. Each row goes to one of
    `slots` by a hash of these and of its granule. A row in conflict then shares its slot with another label, so it
    stays. The slots are a power of two and start at zero, and there are at most `MOST_SIFTED_LABELS` labels.
    """
    hashes = np.empty(len(rows), np.uint64)
    for at in range(len(rows)):
        hashes[at] = np.uint64(granules[at] + salt) * _MIXER
    for word in range(len(masks)):
        for at in range(len(rows) if masks[word] else 0):
            mixed = (hashes[at] ^ (packed[word, np.uint32(rows[at])] & masks[word])) * _MIXER
            hashes[at] = (mixed ^ (mixed >> np.uint64(32))) * _MIXER
    last_slot = np.uint64(len(slots) - 1)
    for at in range(len(rows)):
        slot, mark = (hashes[at] >> np.uint64(32)) & last_slot, labels[np.uint32(rows[at])] + 1
        slots[slot] = mark | (_MIXED * ((slots[slot] != 0) & (slots[slot] != mark)))
    n_kept = np.uint64(0)
    for at in range(len(rows)):
        rows[n_kept], granules[n_kept] = rows[at], granules[at]
        n_kept += np.uint64(slots[(hashes[at] >> np.uint64(32)) & last_slot] == _MIXED)
    return np.int64(n_kept)  # type: ignore[return-value]


@kernel
def refine(table: LabelledTable, attributes: Array, rows: Array, granules: Array) -> tuple[int, int]:
    """Split the granules of some `Conflicts` by these attributes, in place. Returns the new length and `n_counted`."""
    length = len(rows)
    values, sorted_values = np.empty(length, np.uint32), np.empty(length, np.uint32)
    sorted_rows, sorted_granules = np.empty(length, np.int32), np.empty(length, np.int32)
    for attribute in attributes:
        # A counting sort by value. It is stable, so each new granule stays together, and in the order of its labels.
        codes, places = table.codes[attribute], np.zeros(table.sizes[attribute] + 1, np.uint32)
        for at in range(length):
            values[at] = codes[np.uint32(rows[at])]  # An unsigned index needs no test for a negative one.
            places[values[at] + np.uint32(1)] += 1
        for value in range(1, len(places)):
            places[value] += places[value - 1]
        for at in range(length):
            place = places[values[at]]
            places[values[at]] = place + 1
            sorted_rows[place], sorted_granules[place], sorted_values[place] = rows[at], granules[at], values[at]
        # Keep the new granules whose first and last labels differ.
        n_kept = start = 0
        for at in range(1, length + 1):
            if (
                at == length
                or sorted_granules[at] != sorted_granules[start]
                or sorted_values[at] != sorted_values[start]
            ):
                if table.labels[sorted_rows[start]] != table.labels[sorted_rows[at - 1]]:
                    for member in range(start, at):
                        rows[n_kept], granules[n_kept] = sorted_rows[member], start
                        n_kept += 1
                start = at
        length = n_kept
    n_counted = 0
    for at in range(length):
        n_counted += table.counted[rows[at]]
    return length, n_counted


@kernel
def conflict_after(
    table: LabelledTable, attributes: Array, conflicts: Conflicts, measure: int, entropies: Array, out: Array
) -> None:
    """Fill `out` with the conflict that each attribute would leave: counted rows, pairs of rows, or entropy.

    `entropies[n]` is n log n. A *run* is the rows of one granule and one label. Rows of a run conflict with those of
    the granule's earlier runs that have the same value.
    """
    rows, granules, labels, length = conflicts.rows, conflicts.granules, table.labels, len(conflicts.rows)
    run_edges, n_runs = np.empty(length + 1, np.int64), 0
    run_edges[0] = 0
    for at in range(1, length + 1):
        if at == length or granules[at] != granules[at - 1] or labels[rows[at]] != labels[rows[at - 1]]:
            n_runs += 1
            run_edges[n_runs] = at
    for position in range(len(attributes)):
        codes, size = table.codes[attributes[position]], table.sizes[attributes[position]]
        # Rows by value, and lists of the values met, so that only those need to be visited and cleared.
        in_run, earlier, pending = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size, np.int64)
        run_values, granule_values = np.empty(size + 1, np.uint32), np.empty(size + 1, np.uint32)
        n_granule_values, total = 0, 0.0
        for run in range(n_runs):
            start, stop, n_run_values = run_edges[run], run_edges[run + 1], 0
            for at in range(start, stop):
                value = codes[np.uint32(rows[at])]
                # Always write, and move on only for a new value: a branch here would often be mispredicted.
                run_values[n_run_values] = value
                n_run_values += in_run[value] == 0
                in_run[value] += 1
            counted = table.counted[rows[start]]
            for at in range(n_run_values):
                value = run_values[at]
                count, before = in_run[value], earlier[value]
                if measure == DEPENDENCY:
                    # Rows are `pending` until a second label shows that their granule is mixed.
                    waiting = pending[value] + counted * count
                    total += waiting * (before > 0)
                    pending[value] = waiting * (before == 0)
                elif measure == DISCERNIBILITY:
                    total += count * before
                else:
                    total += entropies[before + count] - entropies[before] - entropies[count]
                granule_values[n_granule_values] = value
                n_granule_values += before == 0
                in_run[value], earlier[value] = 0, before + count
            if stop == length or granules[stop] != granules[start]:
                for at in range(n_granule_values):
                    earlier[granule_values[at]] = pending[granule_values[at]] = 0
                n_granule_values = 0
        out[position] = total
