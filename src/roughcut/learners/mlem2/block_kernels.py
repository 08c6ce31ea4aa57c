"""The compiled steps of MLEM2 on whole blocks, as sets of rows with 64 rows to a word. See `kernels` for the words."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import inline_kernel, inner_kernel, kernel
from roughcut.learners.mlem2.records import Blocks, Conditions, Ends

# As in `sets.incomplete`, and repeated since Numba's cache would not notice a change there.
_DO_NOT_CARE, _CONCEPT = -2, -3


@kernel
def find_block(blocks: Blocks, rule: Conditions, pairs: Ends, outside: Array, by_attribute: Array, out: Array) -> None:
    """Fill `out` with the rule's block. `by_attribute` is scratch, with a set of rows for each attribute.

    First visit `pairs` in turn, and drop each that keeps out no row of `outside`, but never the last one left.
    """
    for attribute in range(len(rule.low)):
        if rule.low_step[attribute] or rule.high_step[attribute]:
            _mark_condition(blocks, attribute, rule.low[attribute], rule.high[attribute], by_attribute[attribute])
    n_left, wider = len(pairs.attributes), np.empty(len(out), np.uint64)
    for at in range(len(pairs.attributes)):
        if n_left == 1:
            break
        attribute, low_end = pairs.attributes[at], pairs.is_low[at]
        low = 0 if low_end else rule.low[attribute]
        high = rule.high[attribute] if low_end else blocks.n_values[attribute] - 1
        steps, other_steps = (rule.low_step, rule.high_step) if low_end else (rule.high_step, rule.low_step)
        _intersect(rule, by_attribute, attribute, out)
        if other_steps[attribute]:
            _mark_condition(blocks, attribute, low, high, wider)
        all_rows, intruders = np.uint64(0) if other_steps[attribute] else ~np.uint64(0), np.uint64(0)
        for word in range(len(out)):
            intruders |= out[word] & outside[word] & (wider[word] | all_rows)
        if not intruders:
            rule.low[attribute], rule.high[attribute], steps[attribute] = low, high, 0
            n_left -= 1
            for word in range(len(out)):
                by_attribute[attribute, word] = wider[word]
    _intersect(rule, by_attribute, len(rule.low), out)


@inline_kernel
def _intersect(rule: Conditions, by_attribute: Array, left_out: int, out: Array) -> None:
    for word in range(len(out)):
        out[word] = ~np.uint64(0)
    for attribute in range(len(rule.low)):
        if attribute != left_out and (rule.low_step[attribute] or rule.high_step[attribute]):
            for word in range(len(out)):
                out[word] &= by_attribute[attribute, word]


@inner_kernel
def _mark_condition(blocks: Blocks, attribute: int, low: int, high: int, out: Array) -> None:
    """Fill `out` with the rows that can have a value from `low` to `high`."""
    for word in range(len(out)):
        out[word] = 0
    _flip_codes(blocks, attribute, low, high, out)
    _flip_codes(blocks, attribute, int(_DO_NOT_CARE), int(_DO_NOT_CARE), out)
    for label in range(blocks.n_classes):
        at = attribute * blocks.n_classes + label
        start, end = blocks.concept_starts[at], blocks.concept_starts[at + 1]
        stop = end
        while start < stop:  # Bisect for the class's first value from `low` on.
            middle = (start + stop) // 2
            if blocks.concept_values[middle] < low:
                start = middle + 1
            else:
                stop = middle
        if start < end and blocks.concept_values[start] <= high:
            _flip_codes(blocks, attribute, _CONCEPT - label, _CONCEPT - label, out)


@inline_kernel
def _flip_codes(blocks: Blocks, attribute: int, low: int, high: int, out: Array) -> None:
    """Flip the rows with the codes from `low` to `high`: whole strides at once, and then what those are off by."""
    offset, stride = blocks.code_offsets[attribute], blocks.stride
    start, stop = blocks.places[offset + low], blocks.places[offset + high + 1]
    first, last = (start + stride // 2) // stride, (stop + stride // 2) // stride
    if first == last:
        _flip_rows(blocks, attribute, start, stop, out)
        return
    for word in range(len(out)):
        out[word] ^= blocks.before[attribute, first, word] ^ blocks.before[attribute, last, word]
    _flip_rows(blocks, attribute, start, first * stride, out)
    _flip_rows(blocks, attribute, stop, last * stride, out)


@inline_kernel
def _flip_rows(blocks: Blocks, attribute: int, place: int, other_place: int, out: Array) -> None:
    for at in range(min(place, other_place), min(max(place, other_place), blocks.sorted_rows.shape[1])):
        row = np.uint64(blocks.sorted_rows[attribute, np.uint64(at)])
        out[row >> np.uint64(6)] ^= np.uint64(1) << (row & np.uint64(63))
