"""The compiled search for one rule.

`codes[attribute, row]` (uint8) are bins, and `facts[attribute]` describes them (see the column numbers below). A
rule is `slots` (an attribute per condition, -1 for none), `allowed[slot, bin]` and `prices[slot]`.

A row's gradient and curvature share one integer, the first in the upper half, so that a histogram takes one addition
per cell and its sums are exact. `signals[0]` holds those integers, and `signals[1]`, if present, each row's support.
"""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import inner_kernel, kernel

# Columns of `facts`: the number of bins, which is also the bin of a missing value; whether any value is missing;
# the number of categories, or 0 on a scale; and the direction that the weights must keep.
N_BINS, GAPPY, N_LEVELS, DIRECTION = 0, 1, 2, 3
# Entries of `terms`, in the units of the packed integers. SIGN says which way the weight must point.
SIGN, RIDGE, CURVATURE, SCALE, MIN_SUPPORT, FIRST_PRICE, PRICE = 0, 1, 2, 3, 4, 5, 6

MOST_CATEGORIES = 8
_LOW_HALF = 0xFFFFFFFF
_MOST_MOVES = 24


def new_terms(first_price: float, price: float) -> Array:
    return np.array([1, 0, 0, 0, -np.inf, first_price, price], dtype=np.float64)


@inner_kernel
def _gain(packed: int, support: int, terms: Array) -> float:
    """How far the loss falls if these rows get a weight of their own and the base is fitted again."""
    gradient, curvature = terms[SIGN] * (packed >> 32), float(packed & _LOW_HALF)
    if gradient <= 0 or support < terms[MIN_SUPPORT]:
        return 0.0
    return terms[SCALE] * gradient * gradient / (curvature * (1 - curvature * terms[CURVATURE]) + terms[RIDGE])


@inner_kernel
def _best_interval(sums: Array, fact: Array, terms: Array, reach: Array, allowed: Array) -> tuple[float, float]:
    """The gain, and the price in conditions, of the best range of bins. Fills `allowed`, using `reach` for sums."""
    n_bins, last = fact[N_BINS], len(sums) - 1
    for channel in range(len(sums)):
        reach[channel, 0] = 0
        for at in range(n_bins):
            reach[channel, at + 1] = reach[channel, at] + sums[channel, at]
    sign, side, unit = terms[SIGN], fact[DIRECTION] * terms[SIGN], terms[PRICE]
    best, best_gain, best_price, best_low, best_high, best_missing = -np.inf, 0.0, 0.0, 0, 0, 0
    # The range with the largest sum of gradients (Kadane) starts the search for one with two ends.
    start = lowest = 0
    largest = 0.0
    for at in range(1, n_bins + 1):
        rise = sign * ((reach[0, at] - reach[0, lowest]) >> 32)
        if rise > largest:
            largest, start = rise, lowest
        elif rise <= 0:
            lowest = at
    for missing in range(1 + fact[GAPPY]):
        extra, extra_support = missing * sums[0, n_bins], missing * sums[last, n_bins]
        anchor = 0
        for sweep in range(4):
            # Each sweep holds one end: the bottom, the top, Kadane's start, then the best end for that start.
            upwards = sweep % 2 == 0
            anchor = 0 if sweep == 0 else n_bins if sweep == 1 else start if sweep == 2 else anchor
            if (side > 0 and sweep != 1) or (side < 0 and sweep != 0) or (sweep == 2 and start == 0):
                if sweep == 2:
                    break
                continue
            first, stop = (anchor + 1 - missing * (sweep == 0), n_bins + 1) if upwards else (0, anchor)
            found, found_gain = -1, 0.0
            for at in range(first, stop):
                way = 1 if upwards else -1
                packed = way * (reach[0, at] - reach[0, anchor]) + extra
                gain = _gain(packed, way * (reach[last, at] - reach[last, anchor]) + extra_support, terms)
                if gain > found_gain:
                    found, found_gain = at, gain
            if found < 0:
                if sweep == 2:
                    break
                continue
            low, high = (anchor, found) if upwards else (found, anchor)
            price = 2.0 if low > 0 and high < n_bins else 1.0
            if found_gain - unit * price > best:
                best, best_gain, best_price = found_gain - unit * price, found_gain, price
                best_low, best_high, best_missing = low, high, missing
            anchor = found
    for at in range(n_bins):
        allowed[at] = best_low <= at < best_high
    allowed[n_bins] = best_missing
    return best_gain, best_price


@inner_kernel
def _best_set(sums: Array, fact: Array, terms: Array, chosen: Array, allowed: Array) -> tuple[float, float]:
    """As `_best_interval`, for a few categories or all but a few. A last bin of pooled categories is never listed."""
    n_bins, last, unit = fact[N_BINS], len(sums) - 1, terms[PRICE]
    pooled = n_bins - 1 if fact[N_LEVELS] > n_bins else -1
    # Picking one of many categories finds more by chance than picking one of a few.
    each = max(0.5, np.log(fact[N_LEVELS]) - 2)
    best, best_gain, best_price = -np.inf, 0.0, 0.0
    for negated in range(2):
        packed = support = 0
        for at in range(n_bins + 1):
            chosen[at] = negated
            packed += negated * sums[0, at]
            support += negated * sums[last, at]
        way = 1 - 2 * negated
        centre = (packed >> 32) / ((packed & _LOW_HALF) + terms[RIDGE])
        for size in range(min(MOST_CATEGORIES, n_bins)):
            pick, lead = -1, 0.0
            for at in range(n_bins + 1):
                if chosen[at] == negated and at != pooled:
                    curvature = sums[0, at] & _LOW_HALF
                    own = way * terms[SIGN] * ((sums[0, at] >> 32) - centre * curvature) / (curvature + terms[RIDGE])
                    if own > lead:
                        pick, lead = at, own
            if pick < 0:
                break
            chosen[pick] = 1 - negated
            packed += way * sums[0, pick]
            support += way * sums[last, pick]
            gain, price = _gain(packed, support, terms), 0.5 + each * (size + 1)
            if gain - unit * price > best:
                best, best_gain, best_price = gain - unit * price, gain, price
                for at in range(n_bins + 1):
                    allowed[at] = chosen[at]
    return best_gain, best_price


@inner_kernel
def _add_rows(
    codes: Array, signals: Array, attributes: Array, rows: Array, way: int, values: Array, sums: Array
) -> None:
    count = len(rows)
    for channel in range(len(signals)):
        for at in range(count):
            values[at] = way * signals[channel, rows[at]]
        # Four attributes at once share the loads, and keep equal bins from waiting on each other.
        for first in range(0, len(attributes) - 3, 4):
            a, b, c, d = attributes[first], attributes[first + 1], attributes[first + 2], attributes[first + 3]
            codes_a, codes_b, codes_c, codes_d = codes[a], codes[b], codes[c], codes[d]
            sums_a, sums_b, sums_c, sums_d = sums[a, channel], sums[b, channel], sums[c, channel], sums[d, channel]
            for at in range(count):
                row, value = rows[at], values[at]
                sums_a[codes_a[row]] += value
                sums_b[codes_b[row]] += value
                sums_c[codes_c[row]] += value
                sums_d[codes_d[row]] += value
        for rest in range(len(attributes) // 4 * 4, len(attributes)):
            own_codes, own_sums = codes[attributes[rest]], sums[attributes[rest], channel]
            for at in range(count):
                own_sums[own_codes[rows[at]]] += values[at]


@inner_kernel
def _rows_with(failed: Array, wanted: int, rows: Array) -> Array:
    count = np.uint32(0)
    for row in range(len(failed)):
        rows[count] = row
        count = np.uint32(count + (failed[row] == wanted))
    return rows[:count]


@inner_kernel
def _mark(codes: Array, allowed: Array, n_bins: int, slot: int, failed: Array) -> None:
    """Set the slot's bit in `failed` for the rows whose bin is not allowed, and clear it for the rest."""
    bit, others = np.uint16(1 << slot), np.uint16(~(1 << slot) & 0xFFFF)
    low, changes = 0, 0
    for at in range(n_bins):
        low += changes == 0 and not allowed[0] and not allowed[at]
        changes += allowed[at] != allowed[at + 1] and at + 1 < n_bins
    size = 0
    for at in range(n_bins):
        size += allowed[at]
    if changes < 2 or (changes == 2 and not allowed[0]):
        # A range is tested by comparisons, which vectorise.
        first, length, extra = np.uint8(low), np.uint8(size), np.uint8(n_bins if allowed[n_bins] else 255)
        for row in range(len(failed)):
            inside = (np.uint8(codes[row] - first) < length) | (codes[row] == extra)
            failed[row] = (failed[row] & others) | (np.uint16(0) if inside else bit)
    else:
        for row in range(len(failed)):
            failed[row] = (failed[row] & others) | (bit * (1 - allowed[codes[row]]))


@kernel
def improve_rule(
    codes: Array,
    facts: Array,
    signals: Array,
    attributes: Array,
    terms: Array,
    revise: bool,
    slots: Array,
    allowed: Array,
    prices: Array,
    failed: Array,
) -> float:
    """Add conditions and, with `revise`, replace or drop earlier ones, while the gain less the prices rises.

    Only `attributes` are tried. Returns that net gain, updates the rule, and leaves 0 in `failed` for its rows.
    """
    n_rows, n_slots, width, last = len(failed), len(slots), allowed.shape[1], len(signals) - 1
    inside, wider = (
        np.zeros((len(codes), len(signals), width), np.int64),
        np.empty((len(codes), len(signals), width), np.int64),
    )
    flat_inside, flat_wider = inside.reshape(-1), wider.reshape(-1)
    rows, values, reach = (
        np.empty(n_rows + 1, np.uint32),
        np.empty(n_rows, np.int64),
        np.empty((2, width + 1), np.int64),
    )
    trial, chosen, winner = np.zeros(width, np.uint8), np.zeros(width, np.uint8), np.zeros(width, np.uint8)
    for row in range(n_rows):
        failed[row] = 0
    n_used, paid = 0, 0.0
    for slot in range(n_slots):
        if slots[slot] >= 0:
            _mark(codes[slots[slot]], allowed[slot], facts[slots[slot], N_BINS], slot, failed)
            n_used, paid = n_used + 1, paid + prices[slot]
    one, rebate = np.int64(1), terms[PRICE] - terms[FIRST_PRICE]
    _add_rows(codes, signals, attributes, _rows_with(failed, one - 1, rows), one, values, inside)
    net, n_idle, slot, n_moves = -np.inf, 0, 0, 0
    while slot < n_slots - 1 and slots[slot] >= 0:
        slot += 1
    while n_idle < n_slots and n_moves < _MOST_MOVES:
        used = slots[slot] >= 0
        n_idle += 1
        if not (used and revise) and (used or (n_idle > 1 and slots[slot - 1] < 0)):
            slot = (slot + 1) % n_slots
            continue
        # `sums` are the histograms of the rows that meet all the other conditions.
        sums = inside
        if used:
            for at in range(len(flat_inside)):
                flat_wider[at] = flat_inside[at]
            _add_rows(codes, signals, attributes, _rows_with(failed, one << slot, rows), one, values, wider)
            sums = wider
        others = paid - (prices[slot] if used else 0.0)
        best, best_attribute, best_price = -np.inf, -1, 0.0
        if n_used > used:
            whole = support = 0
            for at in range(width):
                whole, support = whole + sums[attributes[0], 0, at], support + sums[attributes[0], last, at]
            best = _gain(whole, support, terms) - terms[PRICE] * others + rebate
            net = net if used else best
        for attribute in attributes:
            taken = False
            for other in range(n_slots):
                taken |= other != slot and slots[other] == attribute
            if taken:
                continue
            if facts[attribute, N_LEVELS]:
                gain, price = _best_set(sums[attribute], facts[attribute], terms, chosen, trial)
            else:
                gain, price = _best_interval(sums[attribute], facts[attribute], terms, reach, trial)
            score = gain - terms[PRICE] * (others + price) + rebate
            if gain > 0 and score > best + 1e-9:
                best, best_attribute, best_price = score, attribute, price
                for at in range(width):
                    winner[at] = trial[at]
        if best > net + 1e-9 or (used and best_attribute < 0 and best >= net and n_used > 1):
            net, paid, n_idle, n_moves = best, others + best_price, 1, n_moves + 1
            n_used += (best_attribute >= 0) - used
            slots[slot], prices[slot] = best_attribute, best_price
            for at in range(width):
                allowed[slot, at] = winner[at] if best_attribute >= 0 else 1
            tested = max(best_attribute, 0)
            _mark(codes[tested], allowed[slot], facts[tested, N_BINS], slot, failed)
            if n_used == n_slots and not revise:
                break
            # Count the rows that stay, or take away those that leave, whichever are fewer.
            n_staying = n_leaving = 0
            for row in range(n_rows):
                n_staying += failed[row] == 0
                n_leaving += failed[row] == np.uint16(one << slot)
            keep = n_leaving < n_staying
            flat = flat_wider if used else flat_inside
            for at in range(len(flat_inside)):
                flat_inside[at] = flat[at] if keep else 0
            changed = _rows_with(failed, (one << slot) * keep, rows)
            _add_rows(codes, signals, attributes, changed, one - 2 * keep, values, inside)
        slot = (slot + 1) % n_slots
    return net


@kernel
def pack(gradients: Array, curvatures: Array, ridge: float, packed: Array, terms: Array) -> tuple[float, float]:
    """Fill `packed` with as many bits as sums allow, and set the `terms` that depend on that scale.

    The gradients are first centred, as a step of the base would. Returns that step and the total curvature.
    """
    slope, spread, total = 0.0, 1e-12, 1e-12
    for row in range(len(packed)):
        slope += gradients[row]
        total += curvatures[row]
    for row in range(len(packed)):
        gradients[row] -= slope / total * curvatures[row]
        spread += abs(gradients[row])
    up, over = 2.0**30 / spread, 2.0**31 / total
    whole = 1
    for row in range(len(packed)):
        curvature = np.int64(curvatures[row] * over + 0.5)
        packed[row] = (np.int64(np.floor(gradients[row] * up + 0.5)) << 32) + curvature
        whole += curvature
    terms[RIDGE], terms[CURVATURE], terms[SCALE] = ridge * over, 1 / whole, over / up / up
    return slope / total, total


@kernel
def boost(
    codes: Array,
    facts: Array,
    targets: Array,
    weights: Array,
    subsets: Array,
    depths: Array,
    width: int,
    ridge: float,
    rate: float,
    terms: Array,
    odds: Array,
) -> None:
    """Move each row's `odds` a small step along one greedy rule for each row of attribute `subsets`."""
    n_rows = len(targets)
    gradients, curvatures = np.empty(n_rows), np.empty(n_rows)
    signals, failed = np.empty((1, n_rows), np.int64), np.empty(n_rows, np.uint16)
    for step in range(len(subsets)):
        for row in range(n_rows):
            chance = odds[row] / (1 + odds[row])
            gradients[row] = weights[row] * (targets[row] - chance)
            curvatures[row] = weights[row] * chance * (1 - chance)
        shift, total = pack(gradients, curvatures, ridge, signals[0], terms)
        terms[SIGN] = -terms[SIGN]
        slots, prices = np.empty(depths[step], np.int64), np.zeros(depths[step])
        for slot in range(len(slots)):
            slots[slot] = -1
        allowed = np.zeros((len(slots), width), np.uint8)
        net = improve_rule(codes, facts, signals, subsets[step], terms, step < 0, slots, allowed, prices, failed)
        if net <= 0:
            continue
        gradient = curvature = 0.0
        for row in range(n_rows):
            gradient += gradients[row] * (failed[row] == 0)
            curvature += curvatures[row] * (failed[row] == 0)
        weight = rate * gradient / (curvature * (1 - curvature / total) + ridge)
        base = max(-1.0, min(1.0, shift)) - weight * curvature / total
        outside, within = np.exp(base), np.exp(base + weight)
        for row in range(n_rows):
            odds[row] *= within if failed[row] == 0 else outside
