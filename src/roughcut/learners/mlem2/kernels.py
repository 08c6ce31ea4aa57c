"""The compiled steps of MLEM2, in Grzymala-Busse's words.

A *pair* t is an attribute with one symbol, or with the values on one side of a cut. Its *block* [t] is the rows that
can have such a value. A rule T is a list of pairs, and its block [T] the rows that meet them all. The *goal* G is the
rows that the rule should cover, and a pair is *relevant* if it keeps some of them. Start reading at `grow_rule`.

A value is a position in its attribute's domain, and a missing cell has a negative code. Arrays "by value" hold all
domains one after another, each from `offsets[attribute]`. Sizes of sets are sums of whole-number weights.

The casts are for speed. An index of type `np.uint64` needs no test for a negative one, a loop in `np.int32` handles
twice as many rows at once, and a bare constant, unlike `np.int64(1)`, compiles its own copy of the kernel it goes to.
"""

from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import inline_kernel, kernel
from roughcut.learners.mlem2.records import Bookmarks, Conditions, Ends, Goal, Index

# As in `sets.incomplete`, and repeated since Numba's cache would not notice a change there.
_LOST, _DO_NOT_CARE, _CONCEPT = -1, -2, -3


class Pair(NamedTuple):
    """A symbol, the interval up to `value`, or, if it `raises_low`, the interval from `value`."""

    attribute: int
    value: int
    raises_low: bool
    overlap: int  # The size of the goal that is left if the rule takes this pair.
    block_size: int


@kernel
def grow_rule(index: Index, rule: Conditions, goal: Goal, marks: Bookmarks, outside_rows: Array) -> bool:
    """Add the best pair to an empty rule until its block holds none of `outside_rows`. False at a dead end.

    Give the goal's `rows`, with all its other arrays zero. `goal.holds` is left with the rows that meet the rule.
    """
    _start_rule(index, rule, marks)
    n_listed, goal_size = len(goal.rows), np.int64(0)
    for row in goal.rows:
        goal.holds[row] = True
        goal_size += index.weights[row]
    _count_goal(index, goal, n_listed, np.int64(1))
    step, n_used, intruder = np.int64(0), np.int64(0), np.int64(0)
    while True:
        pair = _best_interval(index, rule, goal, marks, goal_size)
        pair = _best_symbol(index, rule, goal, marks, pair)
        dead_end = pair.overlap == 0
        if dead_end:
            break
        attribute, step = pair.attribute, step + 1
        if not (rule.low_step[attribute] or rule.high_step[attribute]):
            marks.used[n_used] = attribute
            n_used += 1
        old_end = rule.low[attribute] if pair.raises_low else rule.high[attribute]
        _add_pair(index, rule, pair, step)
        if pair.overlap < goal_size:
            n_listed = _narrow_goal(index, rule, goal, pair, old_end, goal_size, n_listed)
            goal_size = pair.overlap
        intruder = _next_intruder(index, rule, marks.used, n_used, outside_rows, intruder)
        if intruder == len(outside_rows):
            break
    _count_goal(index, goal, n_listed, np.int64(-1))  # Back to zero, at less cost than clearing every value.
    return not dead_end


@inline_kernel
def _start_rule(index: Index, rule: Conditions, marks: Bookmarks) -> None:
    for attribute in range(len(rule.low)):
        highest = index.offsets[attribute + 1] - index.offsets[attribute] - 1
        rule.low[attribute], rule.high[attribute] = 0, highest
        rule.low_step[attribute] = rule.high_step[attribute] = 0
        marks.next_low[attribute], marks.next_high[attribute] = 0, highest
        marks.most_overlap[attribute] = 1 << 62
    for at in range(len(marks.first_concept)):
        marks.first_concept[at], marks.last_concept[at] = index.concept_starts[at], index.concept_starts[at + 1] - 1
    for row in range(len(rule.failures)):
        rule.failures[row] = 0


@inline_kernel
def _better(pair: Pair, best: Pair) -> Pair:
    """The larger overlap with the goal wins. A tie goes to the smaller block, then to the first attribute or pair."""
    if pair.overlap != best.overlap:
        return pair if pair.overlap > best.overlap else best
    if pair.block_size != best.block_size:
        return pair if pair.block_size < best.block_size else best
    return pair if pair.attribute < best.attribute else best


@inline_kernel
def _best_interval(index: Index, rule: Conditions, goal: Goal, marks: Bookmarks, goal_size: int) -> Pair:
    """The best relevant pair of the ranged attributes, or one of no overlap.

    Only two pairs of an attribute can win. Each gives up just the value at one end of the rule's interval, for the
    largest overlap, and moves that end on to the next value that the goal needs, for the smallest block.
    """
    best = Pair(np.int64(-1), np.int64(0), np.bool_(False), np.int64(0), np.int64(0))
    for attribute in range(len(rule.low)):
        offset, low, high = index.offsets[attribute], rule.low[attribute], rule.high[attribute]
        not_lost = goal_size - goal.by_missing[attribute, -_LOST]
        if not index.ranged[attribute] or low == high or not_lost < best.overlap:
            continue
        new_high, new_low = min(marks.next_high[attribute], high - 1), max(marks.next_low[attribute], low + 1)
        while new_high > low and goal.by_value[np.uint64(offset + new_high)] == 0:
            new_high -= 1
        while new_low < high and goal.by_value[np.uint64(offset + new_low)] == 0:
            new_low += 1
        marks.next_high[attribute], marks.next_low[attribute] = new_high, new_low
        new_high, new_low = max(new_high, low), min(new_low, high)
        without_high = not_lost - goal.by_value[np.uint64(offset + high)]
        without_low = not_lost - goal.by_value[np.uint64(offset + low)]

        # A class's attribute-concept rows stay for as long as the interval holds one value of that class.
        for label in range(index.n_classes if index.has_concept_values[attribute] else 0):
            at, size = attribute * index.n_classes + label, goal.by_missing[attribute, label - _CONCEPT]
            if size == 0:
                continue
            while index.concept_values[marks.first_concept[at]] < low:
                marks.first_concept[at] += 1
            while index.concept_values[marks.last_concept[at]] > high:
                marks.last_concept[at] -= 1
            lowest = index.concept_values[marks.first_concept[at]]
            highest = index.concept_values[marks.last_concept[at]]
            if lowest == high:
                without_high -= size
            else:
                new_high = max(new_high, lowest)
            if highest == low:
                without_low -= size
            else:
                new_low = min(new_low, highest)

        up_to = Pair(attribute, new_high, np.bool_(False), without_high, index.size_up_to[offset + new_high])
        onward = Pair(attribute, new_low, np.bool_(True), without_low, index.size_from[offset + new_low])
        lower_cut, higher_cut = (up_to, onward) if new_high < new_low else (onward, up_to)
        best = _better(higher_cut, _better(lower_cut, best))
    return best


@inline_kernel
def _best_symbol(index: Index, rule: Conditions, goal: Goal, marks: Bookmarks, best: Pair) -> Pair:
    """The best relevant pair of the symbolic attributes that the rule lacks, if it beats `best`; else `best`."""
    for attribute in range(len(rule.low)):
        if index.ranged[attribute] or rule.high_step[attribute] or marks.most_overlap[attribute] < best.overlap:
            continue
        offset, most = index.offsets[attribute], 0
        if index.has_concept_values[attribute]:
            _count_concept_rows(index, goal, attribute, np.int64(1))
        for value in range(index.offsets[attribute + 1] - offset):
            overlap = goal.by_value[offset + value] + goal.by_missing[attribute, -_DO_NOT_CARE]
            most = max(most, overlap)
            if overlap >= best.overlap:
                best = _better(Pair(attribute, value, np.bool_(False), overlap, index.size_up_to[offset + value]), best)
        if index.has_concept_values[attribute]:
            _count_concept_rows(index, goal, attribute, np.int64(-1))
        marks.most_overlap[attribute] = most
    return best


@inline_kernel
def _count_concept_rows(index: Index, goal: Goal, attribute: int, sign: int) -> None:
    """Count the goal's attribute-concept rows under each value that they stand for; with `sign` -1, undo that."""
    for label in range(index.n_classes):
        at, size = attribute * index.n_classes + label, goal.by_missing[attribute, label - _CONCEPT]
        for place in range(index.concept_starts[at], index.concept_starts[at + 1]):
            goal.by_value[index.offsets[attribute] + index.concept_values[place]] += sign * size


@inline_kernel
def _add_pair(index: Index, rule: Conditions, pair: Pair, step: int) -> None:
    attribute, symbolic = pair.attribute, not index.ranged[pair.attribute]
    if pair.raises_low:
        rule.low[attribute], rule.low_step[attribute] = pair.value, step
    else:
        rule.high[attribute], rule.high_step[attribute] = pair.value, step
    if symbolic:
        rule.low[attribute] = pair.value
        # A symbol is final, so the rows that it keeps out are marked at once, and `_next_intruder` skips them.
        _count_failures(index, rule, attribute, np.int64(1))
    elif index.has_concept_values[attribute]:
        _admit_concept_cells(index, rule, attribute)


@inline_kernel
def _narrow_goal(
    index: Index, rule: Conditions, goal: Goal, pair: Pair, old_end: int, goal_size: int, n_listed: int
) -> int:
    """Take the rows that fail the new pair out of the goal. Returns how many of `goal.rows` are still in use."""
    attribute = pair.attribute
    given_up = index.offsets[attribute] + old_end
    if index.ranged[attribute] and goal_size - pair.overlap == goal.by_value[given_up]:
        # Only the rows with the interval's old end leave, and the index lists those.
        for at in range(index.row_starts[given_up], index.row_starts[given_up + 1]):
            row = index.sorted_rows[at]
            if goal.holds[row]:
                goal.holds[row] = False
                _count_row(index, goal, row, -index.weights[row])
        return n_listed
    # When most rows leave, counting the rest anew is less work than taking those out.
    count_anew = 2 * pair.overlap < goal_size and len(goal.by_value) < n_listed * len(rule.low)
    n_kept = np.int64(0)
    for at in range(n_listed):
        row = goal.rows[at]
        if goal.holds[row] and _meets(rule, attribute, index.codes[attribute, row]):
            goal.rows[n_kept] = row
            n_kept += 1
        elif goal.holds[row]:
            goal.holds[row] = False
            if not count_anew:
                _count_row(index, goal, row, -index.weights[row])
    if count_anew:
        goal.by_value.fill(0)
        goal.by_missing.fill(0)
        _count_goal(index, goal, n_kept, np.int64(1))
    return int(n_kept)


@inline_kernel
def _count_goal(index: Index, goal: Goal, n_listed: int, sign: int) -> None:
    for at in range(n_listed):
        row = goal.rows[at]
        if goal.holds[row]:
            _count_row(index, goal, row, sign * index.weights[row])


@inline_kernel
def _count_row(index: Index, goal: Goal, row: int, weight: int) -> None:
    for attribute in range(index.by_row.shape[1]):
        code = index.by_row[row, attribute]
        if code >= 0:
            goal.by_value[np.uint64(index.offsets[attribute] + code)] += weight
        else:
            goal.by_missing[attribute, np.uint64(-code)] += weight


@inline_kernel
def _next_intruder(index: Index, rule: Conditions, used: Array, n_used: int, outside_rows: Array, start: int) -> int:
    """The place of the first of `outside_rows` that is in the rule's block, or their number if none is.

    One such row is reason enough to go on, and those before `start` have left the block for good.
    """
    for place in range(start, len(outside_rows)):
        row, n_met = outside_rows[place], 0
        if rule.failures[row]:
            continue
        while n_met < n_used and _meets(rule, used[n_met], index.by_row[row, used[n_met]]):
            n_met += 1
        if n_met == n_used:
            return place
    return len(outside_rows)


@inline_kernel
def _meets(rule: Conditions, attribute: int, code: int) -> bool:
    if code < 0:
        return rule.admits[attribute, -code]
    return (rule.low[attribute] <= code) & (code <= rule.high[attribute])


@inline_kernel
def _admit_concept_cells(index: Index, rule: Conditions, attribute: int) -> None:
    """Bring `rule.admits` up to date: an attribute-concept cell meets a condition if a value of its class does."""
    for label in range(index.n_classes):
        at = attribute * index.n_classes + label
        start, end = index.concept_starts[at], index.concept_starts[at + 1]
        stop = end
        while start < stop:  # Bisect for the first value from `low` on.
            middle = (start + stop) // 2
            if index.concept_values[middle] < rule.low[attribute]:
                start = middle + 1
            else:
                stop = middle
        rule.admits[attribute, label - _CONCEPT] = start < end and index.concept_values[start] <= rule.high[attribute]


@inline_kernel
def _count_failures(index: Index, rule: Conditions, attribute: int, sign: int) -> None:
    """Add `sign` to `rule.failures` for each row that fails the condition on this attribute."""
    codes, failures, change = index.codes[attribute], rule.failures, np.int32(sign)
    low, high = np.int32(rule.low[attribute]), np.int32(rule.high[attribute])
    for row in range(len(codes)):
        met = ((codes[row] >= low) & (codes[row] <= high)) | (codes[row] == np.int32(_DO_NOT_CARE))
        failures[row] += np.int32(0) if met else change
    if index.has_concept_values[attribute]:
        _admit_concept_cells(index, rule, attribute)
        admits = rule.admits[attribute]
        for row in range(len(codes)):
            failures[row] -= change * (admits[max(-codes[row], 0)] & (codes[row] <= _CONCEPT))


@kernel
def mark_block(index: Index, rule: Conditions) -> None:
    """Fill `rule.failures`, so that the rows with none are the rule's block."""
    for row in range(len(rule.failures)):
        rule.failures[row] = 0
    for attribute in range(len(rule.low)):
        if rule.low_step[attribute] or rule.high_step[attribute]:
            _count_failures(index, rule, attribute, np.int64(1))


@kernel
def drop_redundant_pairs(index: Index, rule: Conditions, pairs: Ends, outside: Array) -> None:
    """Visit the rule's pairs in turn, and drop each that keeps out no row of `outside`, but never the last one left."""
    n_left = len(pairs.attributes)
    for at in range(len(pairs.attributes)):
        if n_left > 1 and _drop_if_redundant(index, rule, pairs.attributes[at], pairs.is_low[at], outside):
            n_left -= 1


@inline_kernel
def _drop_if_redundant(index: Index, rule: Conditions, attribute: int, low_end: bool, outside: Array) -> bool:
    """Drop the pair at one end of a condition, if the block then still holds no row that is 1 in `outside`.

    `rule.failures` is as `mark_block` leaves it, before and after.
    """
    low, high = rule.low[attribute], rule.high[attribute]
    steps, other_steps = (rule.low_step, rule.high_step) if low_end else (rule.high_step, rule.low_step)
    other_end_stays = other_steps[attribute] > 0
    _count_failures(index, rule, attribute, np.int64(-1))
    if other_end_stays:
        if low_end:
            rule.low[attribute] = 0
        else:
            rule.high[attribute] = index.offsets[attribute + 1] - index.offsets[attribute] - 1
        _count_failures(index, rule, attribute, np.int64(1))
    intruders = np.int32(0)
    for row in range(len(outside)):
        intruders |= np.int32(rule.failures[row] == 0) & outside[row]
    if not intruders:
        steps[attribute] = 0
        return True
    if other_end_stays:
        _count_failures(index, rule, attribute, np.int64(-1))
    rule.low[attribute], rule.high[attribute] = low, high
    _count_failures(index, rule, attribute, np.int64(1))
    return False
