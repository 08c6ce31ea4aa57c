"""The compiled steps of MLEM2.

A rule is `low[attribute]` to `high[attribute]`, as positions in the attribute's domain, with `added[attribute, side]`
the step at which that side (0 upper, 1 lower) last narrowed, or 0. A symbol has only side 0, and low equal to high.
Arrays by value hold all domains one after another, each from `offsets[attribute]`. Weights are whole numbers.
"""

from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import inner_kernel, kernel

_DO_NOT_CARE, _CONCEPT = -2, -3


class Index(NamedTuple):
    """A table laid out for MLEM2. See `IncompleteTable` for `codes`, `starts` and `values`."""

    codes: Array
    by_row: Array  # `codes`, transposed.
    weights: Array
    n_classes: int
    ranged: Array  # Whether the attribute is cut into intervals.
    visits: Array  # The attributes, those with intervals first.
    offsets: Array
    starts: Array
    values: Array
    block_sizes: Array  # [side, value]: of the block up to that value, or from it. A symbol's own block is side 0.
    sorted_rows: Array  # The rows with each value, which begin at `row_starts[value]`.
    row_starts: Array


@inner_kernel
def _fits(index: Index, attribute: int, low: int, high: int, fits: Array) -> None:
    """Fill `fits[-code]`: whether a missing cell with that code can lie from `low` to `high`."""
    fits[1], fits[-_DO_NOT_CARE] = False, True
    for label in range(index.n_classes):
        at = attribute * index.n_classes + label
        start, stop = index.starts[at], index.starts[at + 1]
        end = stop
        while start < stop:
            middle = (start + stop) // 2
            if index.values[middle] < low:
                start = middle + 1
            else:
                stop = middle
        fits[label - _CONCEPT] = start < end and index.values[start] <= high


@inner_kernel
def _count_failures(index: Index, attribute: int, low: int, high: int, step: int, fits: Array, failures: Array) -> None:
    """Add `step` to `failures` for each row outside the block."""
    codes, first, last, change = index.codes[attribute], np.int32(low), np.int32(high), np.int32(step)
    for row in range(len(codes)):
        code = codes[row]
        failures[row] += (
            np.int32(0) if ((code >= first) & (code <= last)) | (code == np.int32(_DO_NOT_CARE)) else change
        )
    if index.starts[attribute * index.n_classes] < index.starts[(attribute + 1) * index.n_classes]:
        _fits(index, attribute, low, high, fits)
        fits[0] = fits[-_DO_NOT_CARE] = False
        for row in range(len(codes)):
            failures[row] -= change * fits[max(-codes[row], 0)]


@kernel
def mark_block(index: Index, low: Array, high: Array, added: Array, failures: Array) -> None:
    """Fill `failures` with the number of the rule's attributes that each row fails, so 0 for the rule's block."""
    fits = np.zeros(index.n_classes - _CONCEPT, np.uint8)
    for row in range(len(failures)):
        failures[row] = 0
    for attribute in range(len(low)):
        if added[attribute, 0] or added[attribute, 1]:
            _count_failures(index, attribute, low[attribute], high[attribute], np.int64(1), fits, failures)


@kernel
def drop_conditions(
    index: Index, outside: Array, order: Array, low: Array, high: Array, added: Array, failures: Array
) -> None:
    """Visit the conditions in `order` (as 2 * attribute + side), and drop each that keeps out no row of `outside`.

    `outside` is 1 for the rows beyond the approximation. `failures` is as `mark_block` leaves it, before and after.
    """
    fits, n_left = np.zeros(index.n_classes - _CONCEPT, np.uint8), len(order)
    for condition in order:
        if n_left == 1:
            break
        attribute, side = condition // 2, condition % 2
        size, stays = index.offsets[attribute + 1] - index.offsets[attribute], added[attribute, 1 - side] > 0
        wide_low = 0 if side == 1 or not stays else low[attribute]
        wide_high = size - 1 if side == 0 or not stays else high[attribute]
        for way in (np.int64(1), np.int64(-1)):
            _count_failures(index, attribute, low[attribute], high[attribute], -way, fits, failures)
            if stays:
                _count_failures(index, attribute, wide_low, wide_high, way, fits, failures)
            intruders = np.int32(0)
            for row in range(len(failures) if way > 0 else 0):
                intruders |= np.int32(failures[row] == 0) & outside[row]
            if way > 0 and not intruders:
                low[attribute], high[attribute], added[attribute, side] = wide_low, wide_high, 0
                n_left -= 1
                break


@inner_kernel
def _tally(by_row: Array, offsets: Array, row: int, weight: int, counts: Array, blanks: Array) -> None:
    for attribute in range(by_row.shape[1]):
        code = by_row[row, attribute]
        if code >= 0:
            counts[np.uint64(offsets[attribute] + code)] += weight
        else:
            blanks[attribute, np.uint64(-code)] += weight


@kernel
def grow_rule(
    index: Index,
    goal: Array,
    outside_rows: Array,
    counts: Array,
    low: Array,
    high: Array,
    added: Array,
    alive: Array,
    failures: Array,
) -> bool:
    """Add the best pair again and again until the block holds none of `outside_rows`. False at a dead end.

    Leaves `alive` true for the rows of `goal` that are still in the block. `counts`, by value, is scratch that is
    zero before and after. `failures`, by row, is scratch too.

    The best interval on a side gives up only the goal's rows at its very end, and reaches to the next value that a
    row needs. So a step looks at two places per attribute, and the pointers to them only ever move inwards.
    """
    by_row, offsets, weights, starts, values = index.by_row, index.offsets, index.weights, index.starts, index.values
    n_attributes, n_classes, sizes = len(low), index.n_classes, index.block_sizes
    blanks, fits = (
        np.zeros((n_attributes, n_classes - _CONCEPT), np.int64),
        np.zeros((n_attributes, n_classes - _CONCEPT), np.uint8),
    )
    inner, ends = np.empty((n_attributes, 2), np.int64), np.empty((n_attributes * n_classes, 2), np.int64)
    rows, used, n_rows, n_used, total = np.empty(len(goal), np.int64), np.empty(n_attributes, np.int64), len(goal), 0, 0
    for attribute in range(n_attributes):
        low[attribute], high[attribute] = 0, offsets[attribute + 1] - offsets[attribute] - 1
        added[attribute, 0] = added[attribute, 1] = 0
        inner[attribute, 0], inner[attribute, 1] = high[attribute], 0
    for at in range(len(ends)):
        ends[at, 0], ends[at, 1] = starts[at], starts[at + 1] - 1
    for at in range(n_rows):
        rows[at], alive[goal[at]] = goal[at], True
        total += weights[goal[at]]
        _tally(by_row, offsets, goal[at], weights[goal[at]], counts, blanks)
    bounds = np.empty(n_attributes, np.int64)
    for attribute in range(n_attributes):
        bounds[attribute] = total
    witness, step, closed = 0, 0, False
    failures.fill(0)
    while not closed:
        most, least, best, best_side, best_value = 0, 0, -1, 0, 0
        for attribute in index.visits:
            offset, first, last = offsets[attribute], low[attribute], high[attribute]
            new = added[attribute, 0] == 0 and added[attribute, 1] == 0
            conceptual = starts[attribute * n_classes] < starts[(attribute + 1) * n_classes]
            if not index.ranged[attribute]:
                # Counts only fall, so the last best count bounds the next, and spares a scan of every symbol.
                if not new or bounds[attribute] < most:
                    continue
                bounds[attribute] = 0
                for way in range(1, -2 if conceptual else 0, -2):
                    for label in range(n_classes if conceptual else 0):
                        for at in range(
                            starts[attribute * n_classes + label], starts[attribute * n_classes + label + 1]
                        ):
                            counts[offset + values[at]] += way * blanks[attribute, label - _CONCEPT]
                    for value in range(last + 1 if way > 0 else 0):
                        count = counts[offset + value] + blanks[attribute, -_DO_NOT_CARE]
                        bounds[attribute] = max(bounds[attribute], count)
                        if count > most or (count == most and sizes[0, offset + value] < least + (attribute < best)):
                            most, least, best, best_side, best_value = (
                                count,
                                sizes[0, offset + value],
                                attribute,
                                0,
                                value,
                            )
                continue
            if first == last or total - blanks[attribute, 1] < most:
                continue
            top, bottom = min(inner[attribute, 0], last - 1), max(inner[attribute, 1], first + 1)
            while top > first and counts[np.uint64(offset + top)] == 0:
                top -= 1
            while bottom < last and counts[np.uint64(offset + bottom)] == 0:
                bottom += 1
            inner[attribute, 0], inner[attribute, 1] = top, bottom
            top, bottom = max(top, first), min(bottom, last)
            under = total - blanks[attribute, 1] - counts[np.uint64(offset + last)]
            over = total - blanks[attribute, 1] - counts[np.uint64(offset + first)]
            for label in range(n_classes if conceptual else 0):
                at, mass = attribute * n_classes + label, blanks[attribute, label - _CONCEPT]
                if mass and starts[at] < starts[at + 1]:
                    while values[ends[at, 0]] < first:
                        ends[at, 0] += 1
                    while values[ends[at, 1]] > last:
                        ends[at, 1] -= 1
                    lowest, highest = values[ends[at, 0]], values[ends[at, 1]]
                    under, top = (under - mass, top) if lowest == last else (under, max(top, lowest))
                    over, bottom = (over - mass, bottom) if highest == first else (over, min(bottom, highest))
            # Of this attribute's two pairs, the one with the lower cut comes first.
            upper_first = top < bottom
            for turn in range(2):
                side = 0 if (turn == 0) == upper_first else 1
                count, value = (under, top) if side == 0 else (over, bottom)
                if count > most or (count == most and sizes[side, offset + value] < least):
                    most, least, best, best_side, best_value = (
                        count,
                        sizes[side, offset + value],
                        attribute,
                        side,
                        value,
                    )
        if most == 0:
            break
        step += 1
        new, given_up = (
            added[best, 0] == 0 and added[best, 1] == 0,
            offsets[best] + (low[best] if best_side else high[best]),
        )
        added[best, best_side] = step
        if best_side == 0:
            high[best] = best_value
        if best_side == 1 or not index.ranged[best]:
            low[best] = best_value
        if new:
            used[n_used] = best
            n_used += 1
        if not index.ranged[best]:
            # A symbol is final, so the rows that it keeps out are marked at once, and cost the witness next to nothing.
            _count_failures(index, best, best_value, best_value, np.int64(1), fits[best], failures)
        if new or starts[best * n_classes] < starts[(best + 1) * n_classes]:
            _fits(index, best, low[best], high[best], fits[best])
        if total > most and index.ranged[best] and total - most == counts[given_up]:
            for at in range(index.row_starts[given_up], index.row_starts[given_up + 1]):
                row = index.sorted_rows[at]
                if alive[row]:
                    alive[row] = False
                    _tally(by_row, offsets, row, -weights[row], counts, blanks)
        elif total > most:
            # When most rows leave, counting the rest anew is less work than taking those out.
            n_kept, anew = 0, 2 * most < total and len(counts) < n_rows * n_attributes
            for at in range(n_rows):
                row = rows[at]
                code = index.codes[best, row]
                if alive[row] and (low[best] <= code <= high[best] or (code < 0 and fits[best, -code])):
                    rows[n_kept] = row
                    n_kept += 1
                elif alive[row]:
                    alive[row] = False
                    if not anew:
                        _tally(by_row, offsets, row, -weights[row], counts, blanks)
            n_rows = n_kept
            if anew:
                counts.fill(0)
                blanks.fill(0)
                for row in rows[:n_rows]:
                    _tally(by_row, offsets, row, weights[row], counts, blanks)
        total = most
        # One row from outside that is still in the block is enough to go on, and a row that left never returns.
        inside, n_tests = False, 1 if step > 1 else n_used
        while not inside and witness < len(outside_rows):
            if failures[outside_rows[witness]]:
                witness, n_tests = witness + 1, n_used
                continue
            inside = True
            for at in range(n_tests):
                attribute = best if n_tests == 1 else used[at]
                code = by_row[outside_rows[witness], attribute]
                if not (low[attribute] <= code <= high[attribute] or (code < 0 and fits[attribute, -code])):
                    inside, witness, n_tests = False, witness + 1, n_used
                    break
        closed = not inside
    for at in range(n_rows):
        if alive[rows[at]]:
            _tally(by_row, offsets, rows[at], -weights[rows[at]], counts, blanks)
    return closed
