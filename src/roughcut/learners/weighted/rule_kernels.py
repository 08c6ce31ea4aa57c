"""The compiled search for one rule. It sees a loss only as a gradient and a curvature for each row.

Those two share one integer, the gradient in the upper half, so that a histogram takes one addition per cell and its
sums are exact. Numba compiles a kernel anew for each literal that is passed to it, hence casts such as `np.int64(0)`.
"""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import bare_kernel, inline_kernel, inner_bare_kernel
from roughcut.learners.weighted.records import (
    FREE,
    BinnedTable,
    Boosting,
    Choice,
    Packing,
    Scoring,
    Scratch,
    Search,
    Shape,
)

# A longer list of categories is no longer read at a glance.
MOST_CATEGORIES = 8
# A set is charged half a condition, and as much for each category. Picking one of many finds more by chance than
# picking one of a few, so from about a dozen on, each is charged the logarithm of their number less this discount.
_SET_LENGTH, _CATEGORY_DISCOUNT = 0.5, 2
# Bounds the time of one search.
_MOST_MOVES = 24
# A smaller difference between gains is rounding, and the earlier choice stays.
_TIE = 1e-9
# Where a loss is nearly flat, a Newton step of the base would overshoot.
_LARGEST_BASE_STEP = 1.0
# What the sizes of all rows' packed gradients, and their curvatures, add up to. Any sum then fits in its half.
_GRADIENT_TOTAL, _CURVATURE_TOTAL = 2.0**30, 2.0**31
_HALF_BITS, _LOW_HALF = 32, 0xFFFFFFFF
_TINY = 1e-12
_NO_CODE = 255
# Each sweep for a range holds one end and moves the other. The last holds the end that the one before it found.
_UP_FROM_BOTTOM, _DOWN_FROM_TOP, _UP_FROM_PEAK, _DOWN_AGAIN = range(4)


@inline_kernel
def _gain(packed: int, support: int, scoring: Scoring) -> float:
    """How far the deviance falls if these rows get a weight of their own and the base is fitted again."""
    gradient, curvature, units = float(scoring.sign * (packed >> _HALF_BITS)), packed & _LOW_HALF, scoring.packing
    if gradient <= 0 or support < scoring.min_support:
        return 0.0
    return units.gain_unit * gradient * gradient / (curvature * (1 - curvature * units.curvature_share) + units.ridge)


@inline_kernel
def _may_gain(packed: int, wanted: float, scoring: Scoring) -> bool:
    """False only if `_gain` is below what is `wanted`. It needs no division and no branch."""
    gradient, curvature, units = float(scoring.sign * (packed >> _HALF_BITS)), packed & _LOW_HALF, scoring.packing
    spread = curvature * (1 - curvature * units.curvature_share) + units.ridge
    return units.gain_unit * gradient * abs(gradient) >= wanted * (1 - _TIE) * spread


@inline_kernel
def _start_of_peak(cumulative: Array, n_bins: int, sign: int) -> int:
    """Where the range of bins with the largest sum of gradients starts (Kadane's algorithm)."""
    start = lowest_at = lowest = largest = 0
    for at in range(1, n_bins + 1):
        # Written without branches, which the processor could not foresee.
        height = sign * (cumulative[0, at] >> _HALF_BITS)
        start = lowest_at if height - lowest > largest else start
        lowest_at = at if height <= lowest else lowest_at
        largest, lowest = max(largest, height - lowest), min(lowest, height)
    return start


@inline_kernel
def _best_range(
    table: BinnedTable, attribute: int, sums: Array, scoring: Scoring, least: float, work: Scratch
) -> tuple[float, float]:
    """The gain and the length of the best range of bins, with or without the missing values. Fills `work.trial`.

    Ranges that gain less than the `least` may be passed over.
    """
    n_bins, cumulative, last = table.n_bins[attribute], work.cumulative, len(sums) - 1
    for signal in range(len(sums)):
        cumulative[signal, 0] = 0
        for at in range(n_bins):
            cumulative[signal, at + 1] = cumulative[signal, at] + sums[signal, at]
    # Under a fixed direction, a range must reach the top (side 1) or the bottom (side -1).
    side, peak = table.direction[attribute] * scoring.sign, _start_of_peak(cumulative, n_bins, scoring.sign)
    best, best_gain, best_length, best_low, best_high, best_missing = -np.inf, 0.0, 0.0, 0, 0, 0
    for missing in range(1 + table.has_missing[attribute]):
        extra, extra_support, end = missing * sums[0, n_bins], missing * sums[last, n_bins], -1
        for sweep in range(_DOWN_AGAIN + 1):
            if sweep == _UP_FROM_BOTTOM:  # Its empty range stands for "is missing".
                anchor, way, first, stop, wanted = 0, 1, 1 - missing, n_bins + 1, side <= 0
            elif sweep == _DOWN_FROM_TOP:
                anchor, way, first, stop, wanted = n_bins, -1, 0, n_bins, side >= 0
            elif sweep == _UP_FROM_PEAK:
                anchor, way, first, stop, wanted = peak, 1, peak + 1, n_bins + 1, side == 0 and peak > 0
            else:
                anchor, way, first, stop, wanted = end, -1, 0, end, end >= 0
            # Most sweeps can be ruled out at once. That from the peak cannot, as the next one starts at its end.
            if wanted and sweep != _UP_FROM_PEAK:
                wanted, held = False, extra - way * cumulative[0, anchor]
                for at in range(np.uint64(first), np.uint64(stop)):
                    wanted |= _may_gain(way * cumulative[0, at] + held, least, scoring)
            end, end_gain = -1, 0.0
            for at in range(first, stop if wanted else first):
                packed = way * (cumulative[0, at] - cumulative[0, anchor]) + extra
                gain = _gain(packed, way * (cumulative[last, at] - cumulative[last, anchor]) + extra_support, scoring)
                if gain > end_gain:
                    end, end_gain = at, gain
            low, high = (anchor, end) if way > 0 else (end, anchor)
            length = 2.0 if low > 0 and high < n_bins else 1.0
            if end >= 0 and end_gain - scoring.later_price * length > best:
                best, best_gain, best_length = end_gain - scoring.later_price * length, end_gain, length
                best_low, best_high, best_missing = low, high, missing
    for at in range(n_bins):
        work.trial[at] = best_low <= at < best_high
    work.trial[n_bins] = best_missing
    return best_gain, best_length


@inline_kernel
def _best_set(table: BinnedTable, attribute: int, sums: Array, scoring: Scoring, work: Scratch) -> tuple[float, float]:
    """As `_best_range`, for a few categories or all but a few. A last bin of pooled categories is never listed."""
    n_bins, n_levels, last, ridge = (
        table.n_bins[attribute],
        table.n_levels[attribute],
        len(sums) - 1,
        scoring.packing.ridge,
    )
    pooled = n_bins - 1 if n_levels > n_bins else -1
    length_each = max(_SET_LENGTH, np.log(n_levels) - _CATEGORY_DISCOUNT)
    best, best_gain, best_length = -np.inf, 0.0, 0.0
    for negated in range(2):
        packed = support = 0
        for at in range(n_bins + 1):
            work.growing[at] = negated
            packed += negated * sums[0, at]
            support += negated * sums[last, at]
        way = -1 if negated else 1
        centre = (packed >> _HALF_BITS) / ((packed & _LOW_HALF) + ridge)
        for size in range(1, min(MOST_CATEGORIES, n_bins) + 1):
            # The next category is the one whose own Newton step would be largest.
            pick, largest = -1, 0.0
            for at in range(n_bins + 1):
                if work.growing[at] == negated and at != pooled:
                    gradient, curvature = sums[0, at] >> _HALF_BITS, sums[0, at] & _LOW_HALF
                    step = way * scoring.sign * (gradient - centre * curvature) / (curvature + ridge)
                    if step > largest:
                        pick, largest = at, step
            if pick < 0:
                break
            work.growing[pick] = 1 - negated
            packed += way * sums[0, pick]
            support += way * sums[last, pick]
            gain, length = _gain(packed, support, scoring), _SET_LENGTH + length_each * size
            if gain - scoring.later_price * length > best:
                best, best_gain, best_length = gain - scoring.later_price * length, gain, length
                for at in range(n_bins + 1):
                    work.trial[at] = work.growing[at]
    return best_gain, best_length


@inline_kernel
def _net(gain: float, length: float, scoring: Scoring) -> float:
    return gain - scoring.later_price * length + (scoring.later_price - scoring.first_price)


@inline_kernel
def _gain_of_all(sums: Array, scoring: Scoring) -> float:
    """The gain of all the rows in one attribute's histograms."""
    packed = support = 0
    for at in range(sums.shape[1]):
        packed += sums[0, at]
        support += sums[len(sums) - 1, at]
    return _gain(packed, support, scoring)


@inline_kernel
def _clashes(table: BinnedTable, rule: Shape, slot: int, attribute: int) -> bool:
    """Whether another slot tests this attribute, or one that is forbidden beside it."""
    clashes = False
    for other in range(len(rule.attributes)):
        tested = rule.attributes[other] if other != slot else FREE
        clashes |= tested == attribute
        for pair in range(len(table.forbidden)):
            first, second = table.forbidden[pair, 0], table.forbidden[pair, 1]
            clashes |= (first == attribute and second == tested) or (second == attribute and first == tested)
    return clashes


@inner_bare_kernel
def _add_rows(codes: Array, search: Search, failing: int, way: int, failed: Array, work: Scratch, sums: Array) -> None:
    """Add to the histograms (`way` 1), or take from them (-1), the rows that fail just the slots in `failing`."""
    signals, attributes, rows, values = search.signals, search.attributes, work.rows, work.values
    found = np.uint32(0)  # Unsigned, or Numba would check for a negative index.
    for row in range(len(failed)):
        rows[found] = row
        found = np.uint32(found + (failed[row] == failing))
    count = np.int64(found)
    for signal in range(len(signals)):
        for at in range(count):
            values[at] = way * signals[signal, rows[at]]
        # Four attributes at once share the loads, and keep equal bins from waiting on each other.
        for first in range(0, len(attributes) - 3, 4):
            a, b, c, d = attributes[first], attributes[first + 1], attributes[first + 2], attributes[first + 3]
            codes_a, codes_b, codes_c, codes_d = codes[a], codes[b], codes[c], codes[d]
            sums_a, sums_b, sums_c, sums_d = sums[a, signal], sums[b, signal], sums[c, signal], sums[d, signal]
            for at in range(count):
                row, value = rows[at], values[at]
                sums_a[codes_a[row]] += value
                sums_b[codes_b[row]] += value
                sums_c[codes_c[row]] += value
                sums_d[codes_d[row]] += value
        for rest in range(len(attributes) // 4 * 4, len(attributes)):
            own_codes, own_sums = codes[attributes[rest]], sums[attributes[rest], signal]
            for at in range(count):
                own_sums[own_codes[rows[at]]] += values[at]


@inner_bare_kernel
def _mark(table: BinnedTable, rule: Shape, slot: int, failed: Array) -> None:
    """Set the slot's bit in `failed` for the rows whose bin is not allowed, and clear it for the rest."""
    attribute = max(rule.attributes[slot], 0)  # A slot just freed allows every bin, of whichever attribute.
    codes, n_bins, allowed = table.codes[attribute], table.n_bins[attribute], rule.allowed[slot]
    bit, others = np.uint16(1 << slot), np.uint16(~(1 << slot) & 0xFFFF)
    low = size = n_runs = 0
    for at in range(n_bins):
        if allowed[at]:
            size += 1
            if at == 0 or not allowed[at - 1]:
                low, n_runs = at, n_runs + 1
    if n_runs <= 1:
        # A range is tested by comparisons, which vectorise.
        first, length, missing = np.uint8(low), np.uint8(size), np.uint8(n_bins if allowed[n_bins] else _NO_CODE)
        for row in range(len(failed)):
            inside = (np.uint8((np.int64(codes[row]) - first) & 0xFF) < length) | (codes[row] == missing)
            failed[row] = (failed[row] & others) | (np.uint16(0) if inside else bit)
    else:
        for row in range(len(failed)):
            failed[row] = (failed[row] & others) | (bit * (1 - allowed[codes[row]]))


@inner_bare_kernel
def _fewer_leave_than_stay(failed: Array, slot: int) -> bool:
    n_staying = n_leaving = 0
    for row in range(len(failed)):
        n_staying += failed[row] == 0
        n_leaving += failed[row] == np.uint16(1 << slot)
    return n_leaving < n_staying


@inner_bare_kernel
def _copy(histograms: Array, times: int, attributes: Array, into: Array) -> None:
    """Copy the histograms of these attributes (`times` 1), or clear them (0)."""
    for attribute in attributes:
        for signal in range(into.shape[1]):
            for at in range(into.shape[2]):
                into[attribute, signal, at] = times * histograms[attribute, signal, at]


def improve_rule(table: BinnedTable, search: Search, scoring: Scoring, rule: Shape, failed: Array) -> float:
    """Visit the slots in turn, and give each its best condition, or none, until no visit raises the net gain.

    Returns that gain less the prices. Writes to `rule`, and gives each row in `failed` (uint16) a bit for each slot
    whose condition it fails. The rule covers the rows with none.
    """
    return _improve_rule(table, search, scoring, rule, failed, Scratch.of(table, len(search.signals)))


@bare_kernel
def _improve_rule(
    table: BinnedTable, search: Search, scoring: Scoring, rule: Shape, failed: Array, work: Scratch
) -> float:
    inside, wider, winner, whole, nothing = work.inside, work.wider, work.winner, np.int64(1), np.int64(0)
    _copy(wider, nothing, search.attributes, inside)
    n_slots, covered, add, subtract = len(rule.attributes), np.int64(0), np.int64(1), np.int64(-1)
    n_used, length, first_free = 0, 0.0, n_slots - 1
    for row in range(len(failed)):
        failed[row] = 0
    for slot in range(n_slots):
        if rule.attributes[slot] == FREE:
            first_free = min(first_free, slot)
        else:
            _mark(table, rule, slot, failed)
            n_used, length = n_used + 1, length + rule.lengths[slot]
    _add_rows(table.codes, search, covered, add, failed, work, inside)

    net, n_idle, n_moves, slot = -np.inf, 0, 0, first_free - 1
    while n_idle < n_slots and n_moves < _MOST_MOVES:
        slot, n_idle = (slot + 1) % n_slots, n_idle + 1
        used = rule.attributes[slot] != FREE
        same_as_last_visit = not used and n_idle > 1 and rule.attributes[slot - 1] == FREE
        if same_as_last_visit or (used and not search.revise):
            continue

        # The histograms and the length of the rule without this slot's condition.
        sums, other_length = inside, length
        if used:
            _copy(inside, whole, search.attributes, wider)
            _add_rows(table.codes, search, 1 << slot, add, failed, work, wider)
            sums, other_length = wider, length - rule.lengths[slot]
        best = Choice(-np.inf, np.int64(FREE), 0.0)
        if n_used > used:
            best = Choice(
                _net(_gain_of_all(sums[search.attributes[0]], scoring), other_length, scoring), best.attribute, 0.0
            )
            net = net if used else best.net
        for attribute in search.attributes:
            if _clashes(table, rule, slot, attribute):
                continue
            if table.n_levels[attribute]:
                gain, own_length = _best_set(table, attribute, sums[attribute], scoring, work)
            else:
                least = max(best.net - _net(0.0, other_length + 1, scoring), 0.0)
                gain, own_length = _best_range(table, attribute, sums[attribute], scoring, least, work)
            choice = Choice(_net(gain, other_length + own_length, scoring), attribute, own_length)
            if gain > 0 and choice.net > best.net + _TIE:
                best = choice
                for at in range(table.width):
                    winner[at] = work.trial[at]
        needless = used and n_used > 1 and best.attribute == FREE and best.net >= net
        if not (best.net > net + _TIE or needless):
            continue

        net, length, n_idle, n_moves = best.net, other_length + best.length, 1, n_moves + 1
        n_used += int(best.attribute != FREE) - int(used)
        rule.attributes[slot], rule.lengths[slot] = best.attribute, best.length
        for at in range(table.width):
            rule.allowed[slot, at] = 1 if best.attribute == FREE else winner[at]
        _mark(table, rule, slot, failed)
        if n_used == n_slots and not search.revise:
            break
        if _fewer_leave_than_stay(failed, slot):
            _copy(sums, whole, search.attributes, inside)
            _add_rows(table.codes, search, 1 << slot, subtract, failed, work, inside)
        else:
            _copy(wider, nothing, search.attributes, inside)
            _add_rows(table.codes, search, covered, add, failed, work, inside)
    return net


@bare_kernel
def pack(gradients: Array, curvatures: Array, ridge: float, packed: Array) -> Packing:
    """Centre the `gradients` in place, as a step of the base would, and fill `packed` with all the bits that fit."""
    total_gradient, total_size, total_curvature = 0.0, _TINY, _TINY
    for row in range(len(packed)):
        total_gradient += gradients[row]
        total_curvature += curvatures[row]
    base_step = total_gradient / total_curvature
    for row in range(len(packed)):
        gradients[row] -= base_step * curvatures[row]
        total_size += abs(gradients[row])
    gradient_scale, curvature_scale = _GRADIENT_TOTAL / total_size, _CURVATURE_TOTAL / total_curvature
    n_units = 1
    for row in range(len(packed)):
        curvature = np.int64(curvatures[row] * curvature_scale + 0.5)
        packed[row] = (np.int64(np.floor(gradients[row] * gradient_scale + 0.5)) << _HALF_BITS) + curvature
        n_units += curvature
    gain_unit = curvature_scale / gradient_scale / gradient_scale
    return Packing(ridge * curvature_scale, 1 / n_units, gain_unit, base_step, total_curvature)


def boost(table: BinnedTable, step: Boosting, all_gradients: Array, all_curvatures: Array, attributes: Array) -> None:
    """For each ensemble, find a greedy rule on its row of `attributes`, and write the damped Newton step along it."""
    n_rows = table.codes.shape[1]
    signals, failed = np.empty((1, n_rows), np.int64), np.empty(n_rows, np.uint16)
    rule, work = Shape.empty(step.n_slots, table.width), Scratch.of(table, 1)
    _boost(table, step, all_gradients, all_curvatures, attributes, signals, failed, rule, work)


@bare_kernel
def _boost(
    table: BinnedTable,
    step: Boosting,
    all_gradients: Array,
    all_curvatures: Array,
    attributes: Array,
    signals: Array,
    failed: Array,
    rule: Shape,
    work: Scratch,
) -> None:
    n_rows = len(failed)
    for ensemble in range(len(attributes)):
        own = slice(ensemble * n_rows, (ensemble + 1) * n_rows)
        gradients, curvatures, step_of_row = all_gradients[own], all_curvatures[own], step.step_of_row[own]
        packing = pack(gradients, curvatures, step.ridge, signals[0])
        for slot in range(step.n_slots):
            rule.attributes[slot] = FREE
        search = Search(signals, attributes[ensemble], np.bool_(False))
        net = _improve_rule(table, search, Scoring(step.sign, 0.0, step.price, -np.inf, packing), rule, failed, work)
        gradient = curvature = 0.0
        for row in range(n_rows):
            covered = failed[row] == 0
            gradient += gradients[row] * covered
            curvature += curvatures[row] * covered
            step_of_row[row] = 2 * ensemble + covered
        weight = step.rate * gradient / (curvature * (1 - curvature / packing.total_curvature) + step.ridge)
        base_step = max(-_LARGEST_BASE_STEP, min(_LARGEST_BASE_STEP, packing.base_step))
        outside = base_step - weight * curvature / packing.total_curvature
        step.steps[2 * ensemble] = outside if net > 0 else 0.0
        step.steps[2 * ensemble + 1] = outside + weight if net > 0 else 0.0
