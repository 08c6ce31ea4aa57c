"""The compiled growing of one rule in MLEM2, in Grzymala-Busse's words.

A *pair* t is an attribute with one symbol, or with the values on one side of a cut. Its *block* [t] is the rows that
can have such a value. A rule T is a list of pairs, and its block [T] the rows that meet them all. The *goal* G is the
rows that the rule should cover, and a pair is *relevant* if it keeps some of them. Start reading at `grow_rule`.

A value is a position in its attribute's domain, and a missing cell has a negative code. Arrays "by value" hold all
domains one after another, each from `offsets[attribute]`. Sizes of sets are sums of whole-number weights.

On numbers, a rule takes about as many steps as its goal has rows, as each step gives up one value at one end of an
interval. So a step must not look at every attribute. Only the rows at and next to the ends, the `Groups`, decide
which pair is best, and a row that leaves is seldom in a group of another attribute.

The casts are for speed. An index of type `np.uint64` needs no test for a negative one, and a bare constant, unlike
`np.int64(1)`, compiles its own copy of the kernel it goes to.
"""

from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import inline_kernel, kernel
from roughcut.learners.mlem2.records import Bookmarks, Conditions, Goal, Groups, Index, Queues

FINISHED, DEAD_END, PAUSED = 0, 1, 2

# As in `sets.incomplete`, and repeated since Numba's cache would not notice a change there.
_LOST, _DO_NOT_CARE, _CONCEPT = -1, -2, -3
_HIGH, _LOW, _NEXT = 0, 1, 2  # See `Groups`.
_IN_NO_GROUP, _IN_ONE_GROUP, _IN_MORE_GROUPS = 1, 2, 3  # See `Goal.state`.
# For each state in turn, two bits for the state of a row that joins one more group. It takes no branch.
_JOINED = 0b11_11_10_00
_NEVER = 1 << 62
_NO_VALUE = 1 << 31


class Pair(NamedTuple):
    """A symbol, the interval up to `value`, or, if it `raises_low`, the interval from `value`."""

    attribute: int
    value: int
    raises_low: bool
    overlap: int  # The size of the goal that is left if the rule takes this pair.
    block_size: int


@kernel
def grow_rule(
    index: Index,
    rule: Conditions,
    goal: Goal,
    queues: Queues,
    groups: Groups,
    marks: Bookmarks,
    suspects: Array,
    patience: int,
) -> int:
    """Add the best pair to the rule until its block holds none of the rows in `suspects`, or until a dead end.

    For a new rule, give a `goal` whose rows are in no group, with `marks.counts` zero. After looking at `patience`
    suspects it pauses: call it again with those that are in the block, if there are any.
    """
    step, n_used, n_listed, goal_size = marks.counts[0], marks.counts[1], marks.counts[2], marks.counts[3]
    if step == 0:
        n_listed = len(goal.rows)
        goal_size = _count_goal(index, goal, n_listed)
        _start_rule(index, rule, goal, queues, groups, marks)
    intruder, attribute, disturbed = np.int64(0), np.int64(0), np.bool_(True)
    while True:
        for own in range(0 if disturbed else attribute, len(rule.low) if disturbed else attribute + 1):
            if (marks.stale[own] or (index.has_gaps and _has_new_gaps(index, goal, marks, own))) and index.ranged[own]:
                _rate_attribute(index, rule, goal, queues, groups, marks, own)
        pair = _best_symbol(index, rule, goal, marks, _best_interval(marks, goal_size))
        if pair.overlap <= 0:
            return DEAD_END
        attribute, step = pair.attribute, step + 1
        if not (rule.low_step[attribute] | rule.high_step[attribute]):
            marks.used[n_used] = attribute
            n_used += 1
        _add_pair(index, rule, marks, pair, step)
        end, loss = np.int64(pair.raises_low), goal_size - pair.overlap
        if index.ranged[attribute] and loss == groups.size[attribute, end]:
            disturbed = _give_up_group(index, goal, queues, groups, marks, attribute, end)
        else:
            n_listed, disturbed = _narrow_goal(index, rule, goal, groups, marks, pair, loss, n_listed), np.bool_(True)
        _move_end(groups, attribute, end, pair.value)
        goal_size, marks.stale[attribute] = pair.overlap, True
        if step > 1 and _meets(rule, marks, attribute, index.by_row[suspects[intruder], attribute]):
            continue
        intruder = _next_intruder(index, rule, marks, n_used, suspects[:patience], intruder)
        if intruder == min(patience, len(suspects)):
            marks.counts[0], marks.counts[1], marks.counts[2], marks.counts[3] = step, n_used, n_listed, goal_size
            return FINISHED if intruder == len(suspects) else PAUSED


@inline_kernel
def _start_rule(index: Index, rule: Conditions, goal: Goal, queues: Queues, groups: Groups, marks: Bookmarks) -> None:
    for at in range(len(marks.first_concept)):
        marks.first_concept[at], marks.last_concept[at] = index.concept_starts[at], index.concept_starts[at + 1] - 1
    for node in range(len(marks.bracket)):
        marks.bracket[node, 0] = _NEVER
    for attribute in range(len(rule.low)):
        highest = index.offsets[attribute + 1] - index.offsets[attribute] - 1
        rule.low[attribute], rule.high[attribute] = 0, highest
        rule.low_step[attribute] = rule.high_step[attribute] = 0
        marks.most_overlap[attribute], marks.stale[attribute] = _NEVER, True
        for end in range(_NEXT):
            outermost = queues.starts[attribute] if end == _LOW else queues.starts[attribute + 1] - 1
            groups.stop[attribute, end + _NEXT] = outermost
            _find_next_group(index, goal, queues, groups, attribute, end)
            _move_end(groups, attribute, end, 0 if end == _LOW else highest)


@inline_kernel
def _find_next_group(index: Index, goal: Goal, queues: Queues, groups: Groups, attribute: int, end: int) -> None:
    """Go on along the queue to the next value that the goal has."""
    inwards, k = 2 * end - 1, end + _NEXT
    place, limit = groups.stop[attribute, k], queues.starts[attribute + end] + end - 1
    while place != limit and goal.state[queues.rows[np.uint64(place)]] == 0:
        place += inwards
    groups.start[attribute, k], size = place, 0
    value = _NO_VALUE * inwards if place == limit else queues.values[np.uint64(place)]
    while place != limit and queues.values[np.uint64(place)] == value:
        row = queues.rows[np.uint64(place)]
        state = np.int64(goal.state[row])
        size += (index.weights[row] if index.is_weighted else 1) * ((state + 3) >> 2)
        goal.state[row] = (_JOINED >> (2 * state)) & 3
        place += inwards
    groups.value[attribute, k], groups.size[attribute, k], groups.stop[attribute, k] = value, size, place


@inline_kernel
def _move_end(groups: Groups, attribute: int, end: int, value: int) -> None:
    """The next group becomes the one at the end, unless the end stops short of it."""
    k = end + _NEXT
    groups.value[attribute, end] = value
    if value == groups.value[attribute, k]:
        groups.size[attribute, end], groups.size[attribute, k] = groups.size[attribute, k], 0
        groups.start[attribute, end] = groups.start[attribute, k]
        groups.stop[attribute, end] = groups.stop[attribute, k]
        groups.value[attribute, k] = _NO_VALUE
    else:
        groups.size[attribute, end] = groups.start[attribute, end] = groups.stop[attribute, end] = 0


@inline_kernel
def _has_new_gaps(index: Index, goal: Goal, marks: Bookmarks, attribute: int) -> bool:
    """Whether the goal's missing cells on this attribute may have changed since it was rated."""
    lost = goal.tallies[index.tally_offsets[attribute] + _LOST]
    return bool(index.has_concept_values[attribute] | (lost != marks.lost[attribute]))


@inline_kernel
def _rate_attribute(
    index: Index, rule: Conditions, goal: Goal, queues: Queues, groups: Groups, marks: Bookmarks, attribute: int
) -> None:
    """Find the best pair of a ranged attribute, and enter it in the bracket.

    Only two pairs can win. Each gives up just the value at one end of the rule's interval, for the largest overlap,
    and moves that end on to the next value that the goal needs, for the smallest block.
    """
    # As a rule just one end needs a next group. Taking that one first makes the branch predictable.
    first_end = np.int64(groups.size[attribute, _HIGH + _NEXT] != 0)
    for turn in range(_NEXT):
        end = first_end ^ turn
        if groups.size[attribute, end + _NEXT] == 0:
            _find_next_group(index, goal, queues, groups, attribute, end)
    low, high, tallies_at = rule.low[attribute], rule.high[attribute], index.tally_offsets[attribute]
    new_high = max(groups.value[attribute, _HIGH + _NEXT], low)
    new_low = min(groups.value[attribute, _LOW + _NEXT], high)
    lost = goal.tallies[tallies_at + _LOST]
    high_loss, low_loss = lost + groups.size[attribute, _HIGH], lost + groups.size[attribute, _LOW]

    # A class's attribute-concept rows stay for as long as the interval holds one value of that class.
    for label in range(index.n_classes if index.has_concept_values[attribute] else 0):
        at, size = attribute * index.n_classes + label, goal.tallies[tallies_at + _CONCEPT - label]
        if size == 0:
            continue
        lowest, highest = index.concept_values[marks.first_concept[at]], index.concept_values[marks.last_concept[at]]
        if lowest == high:
            high_loss += size
        else:
            new_high = max(new_high, lowest)
        if highest == low:
            low_loss += size
        else:
            new_low = min(new_low, highest)

    offset = index.offsets[attribute]
    high_block, low_block = index.size_up_to[offset + new_high], index.size_from[offset + new_low]
    raises_low = _beats(low_loss, low_block, high_loss, high_block, new_low <= new_high)
    marks.offers[attribute, 0], marks.offers[attribute, 1] = new_high + (new_low - new_high) * raises_low, raises_low
    marks.lost[attribute], marks.stale[attribute] = lost, False
    loss = _NEVER if low == high else min(low_loss, high_loss)
    _enter(marks.bracket, attribute, loss, high_block + (low_block - high_block) * raises_low)


@inline_kernel
def _beats(loss: int, block_size: int, other_loss: int, other_block_size: int, comes_first: bool) -> bool:
    """The larger overlap with the goal wins. A tie goes to the smaller block, and then to the first pair."""
    return loss < other_loss + (block_size < other_block_size + comes_first)


@inline_kernel
def _enter(bracket: Array, attribute: int, loss: int, block_size: int) -> None:
    """Play an attribute's matches again, up to the final."""
    node, one = np.uint64(len(bracket) // 2 + attribute), np.uint64(1)
    while node:
        bracket[node, 0], bracket[node, 1], bracket[node, 2] = loss, block_size, attribute
        rival = node ^ one
        # All bits are set if the rival wins. A branch here would often be mispredicted.
        swap = -np.int64(_beats(bracket[rival, 0], bracket[rival, 1], loss, block_size, rival < node))
        loss ^= (loss ^ bracket[rival, 0]) & swap
        block_size ^= (block_size ^ bracket[rival, 1]) & swap
        attribute ^= (attribute ^ bracket[rival, 2]) & swap
        node >>= one


@inline_kernel
def _best_interval(marks: Bookmarks, goal_size: int) -> Pair:
    """The best relevant pair of the ranged attributes, or one of no overlap."""
    loss, block_size, attribute = marks.bracket[1, 0], marks.bracket[1, 1], marks.bracket[1, 2]
    overlap = max(goal_size - loss, 0)
    return Pair(attribute, marks.offers[attribute, 0], marks.offers[attribute, 1] > 0, overlap, block_size)


@inline_kernel
def _best_symbol(index: Index, rule: Conditions, goal: Goal, marks: Bookmarks, best: Pair) -> Pair:
    """The best relevant pair of the symbolic attributes that the rule lacks, if it beats `best`; else `best`."""
    for at in range(len(index.symbolic)):
        attribute = index.symbolic[at]
        if rule.high_step[attribute] or marks.most_overlap[attribute] < best.overlap:
            continue
        offset, tallies_at, most = index.offsets[attribute], index.tally_offsets[attribute], 0
        if index.has_concept_values[attribute]:
            _count_concept_rows(index, goal, attribute, np.int64(1))
        for value in range(index.offsets[attribute + 1] - offset):
            overlap = goal.tallies[np.uint64(tallies_at + value)] + goal.tallies[tallies_at + _DO_NOT_CARE]
            most = max(most, overlap)
            if overlap >= best.overlap:
                block_size = index.size_up_to[offset + value]
                if _beats(-overlap, block_size, -best.overlap, best.block_size, attribute < best.attribute):
                    best = Pair(attribute, value, np.bool_(False), overlap, block_size)
        if index.has_concept_values[attribute]:
            _count_concept_rows(index, goal, attribute, np.int64(-1))
        marks.most_overlap[attribute] = most
    return best


@inline_kernel
def _count_concept_rows(index: Index, goal: Goal, attribute: int, sign: int) -> None:
    """Count the goal's attribute-concept rows under each value that they stand for; with `sign` -1, undo that."""
    tallies_at = index.tally_offsets[attribute]
    for label in range(index.n_classes):
        at, size = attribute * index.n_classes + label, goal.tallies[tallies_at + _CONCEPT - label]
        for place in range(index.concept_starts[at], index.concept_starts[at + 1]):
            goal.tallies[tallies_at + index.concept_values[place]] += sign * size


@inline_kernel
def _add_pair(index: Index, rule: Conditions, marks: Bookmarks, pair: Pair, step: int) -> None:
    attribute = pair.attribute
    ends, steps = (rule.low, rule.low_step) if pair.raises_low else (rule.high, rule.high_step)
    ends[attribute], steps[attribute] = pair.value, step
    if not index.ranged[attribute]:
        rule.low[attribute] = pair.value
    # An attribute-concept cell meets a condition if a value of its class does.
    for label in range(index.n_classes if index.has_concept_values[attribute] else 0):
        at = attribute * index.n_classes + label
        first, last = marks.first_concept[at], marks.last_concept[at]
        while first <= last and index.concept_values[first] < rule.low[attribute]:
            first += 1
        while first <= last and index.concept_values[last] > rule.high[attribute]:
            last -= 1
        marks.first_concept[at], marks.last_concept[at] = first, last
        marks.admits[attribute, label - _CONCEPT] = first <= last


@inline_kernel
def _give_up_group(
    index: Index, goal: Goal, queues: Queues, groups: Groups, marks: Bookmarks, attribute: int, end: int
) -> bool:
    """Take the rows at one end out of the goal. Returns whether that may have changed another attribute's best pair."""
    place, stop, disturbed = groups.start[attribute, end], groups.stop[attribute, end], np.bool_(False)
    while place != stop:
        row = queues.rows[np.uint64(place)]
        state, goal.state[row] = goal.state[row], 0
        if state > _IN_ONE_GROUP:
            _leave_groups(index, groups, marks, np.int64(row))
            disturbed = np.bool_(True)
        if len(index.cells) and state:
            _tally(index, goal, np.int64(row), -index.weights[row])
            disturbed |= index.has_gaps
        place += 2 * end - 1
    return bool(disturbed)


@inline_kernel
def _narrow_goal(
    index: Index, rule: Conditions, goal: Goal, groups: Groups, marks: Bookmarks, pair: Pair, loss: int, n_listed: int
) -> int:
    """Take all rows that fail the new pair out of the goal. Returns how many of `goal.rows` are still in use."""
    if loss == 0:
        return n_listed
    # When most rows leave, counting the rest anew is less work than taking those out.
    count_anew, n_kept = pair.overlap < loss and len(goal.tallies) < n_listed * len(rule.low), np.int64(0)
    for at in range(n_listed):
        row = goal.rows[at]
        if goal.state[row] and _meets(rule, marks, pair.attribute, index.by_row[row, pair.attribute]):
            goal.rows[n_kept] = row
            n_kept += 1
        elif goal.state[row]:
            if goal.state[row] > _IN_NO_GROUP:
                _leave_groups(index, groups, marks, row)
            if not count_anew:
                _tally(index, goal, row, -index.weights[row])
            goal.state[row] = 0
    if count_anew:
        _count_goal(index, goal, n_kept)
    return int(n_kept)


@inline_kernel
def _leave_groups(index: Index, groups: Groups, marks: Bookmarks, row: int) -> None:
    weight, values, sizes = index.weights[row], groups.value, groups.size
    for attribute in range(len(marks.stale)):
        # All four are read before any is written, so that the processor can take them at once.
        code, own, size = index.by_row[np.uint64(row), attribute], values[attribute], sizes[attribute]
        is_in = code == own[0], code == own[1], code == own[2], code == own[3]
        size[0], size[1], size[2], size[3] = (
            size[0] - (weight if is_in[0] else 0),
            size[1] - (weight if is_in[1] else 0),
            size[2] - (weight if is_in[2] else 0),
            size[3] - (weight if is_in[3] else 0),
        )
        marks.stale[attribute] |= is_in[0] | is_in[1] | is_in[2] | is_in[3]


@inline_kernel
def _count_goal(index: Index, goal: Goal, n_listed: int) -> int:
    """Tally those of the listed rows that are in the goal. Returns their size."""
    for at in range(len(goal.tallies)):
        goal.tallies[at] = 0
    size = 0
    for at in range(n_listed):
        row = np.uint64(goal.rows[at])
        weight = (index.weights[row] if index.is_weighted else 1) * (goal.state[row] != 0)
        size += weight
        if len(index.cells) and weight:
            _tally(index, goal, goal.rows[at], weight)
    return size


@inline_kernel
def _tally(index: Index, goal: Goal, row: int, weight: int) -> None:
    for at in range(index.cell_starts[row], index.cell_starts[row + 1]):
        goal.tallies[index.cells[np.uint64(at)]] += weight


@inline_kernel
def _next_intruder(index: Index, rule: Conditions, marks: Bookmarks, n_used: int, suspects: Array, start: int) -> int:
    """The place of the first of `suspects` that is in the rule's block, or their number if none is.

    One such row is reason enough to go on, and those before `start` have left the block for good.
    """
    for place in range(start, len(suspects)):
        row, n_met = suspects[place], 0
        while n_met < n_used and _meets(rule, marks, marks.used[n_met], index.by_row[row, marks.used[n_met]]):
            n_met += 1
        if n_met == n_used:
            return place
    return len(suspects)


@inline_kernel
def _meets(rule: Conditions, marks: Bookmarks, attribute: int, code: int) -> bool:
    if code < 0:
        return marks.admits[attribute, -code]
    return (rule.low[attribute] <= code) & (code <= rule.high[attribute])
