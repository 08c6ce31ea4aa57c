"""Scoring and breeding masks. Scoring works on packed bits: each word holds one bit of 64 rows."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import inner_kernel, kernel

# Rows of the result.
FITNESS, QUALITY, TOKENS = 0, 1, 2

_QUALITY_ROWS = 10.0
# Words per pass, so that the counters stay in the fastest cache.
_STRIDE = 256


@inner_kernel
def _popcount(word: np.uint64) -> np.uint64:
    # LLVM turns this into the processor's own instruction.
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@inner_kernel
def _weigh(first: Array, second: Array, planes: Array) -> float:
    """The weight of the rows in both sets. `planes[j]` holds bit j of each row's weight."""
    total = 0.0
    for plane in range(len(planes)):
        count = np.uint64(0)
        for word in range(len(first)):
            count += _popcount(first[word] & second[word] & planes[plane, word])
        total += float(count) * (1 << plane)
    return total


@inner_kernel
def _at_least(
    columns: Array, chosen: Array, n_chosen: int, needed: int, most: int, counters: Array, out: Array
) -> None:
    """Fill `out` with the rows that have at least `needed` of the chosen bits, by adding columns as a circuit would.

    `chosen` is padded with the last column, which is all zero. No row has more than `most` bits.
    """
    for start in range(0, len(out), _STRIDE):
        n_words, n_planes = min(_STRIDE, len(out) - start), 1
        ones, carry, reached = counters[0], counters[len(counters) - 1], out[start : start + _STRIDE]
        for word in range(n_words):
            ones[word] = 0
        for at in range(0, n_chosen, 2):
            first, second = (
                columns[chosen[at], start : start + _STRIDE],
                columns[chosen[at + 1], start : start + _STRIDE],
            )
            for word in range(n_words):
                a, b, c = ones[word], first[word], second[word]
                ones[word], carry[word] = a ^ b ^ c, (a & b) | (c & (a ^ b))
            for plane in range(1, n_planes):
                for word in range(n_words):
                    a, b = counters[plane, word], carry[word]
                    counters[plane, word], carry[word] = a ^ b, a & b
            if min(at + 2, most) >> n_planes:
                for word in range(n_words):
                    counters[n_planes, word] = carry[word]
                n_planes += 1
        for word in range(n_words):
            reached[word] = np.uint64(0) if needed >> n_planes > 0 else ~np.uint64(0)
        for plane in range(n_planes if needed > 0 else 0):
            required = (needed >> plane) & 1
            for word in range(n_words):
                reached[word] = (
                    (reached[word] & counters[plane, word]) if required else (reached[word] | counters[plane, word])
                )
        if needed >> n_planes > 0:
            for word in range(n_words):
                reached[word] = 0


@kernel
def score_camp(
    masks: Array,
    labels: Array,
    needed_by_size: Array,
    inverted: bool,
    n_attributes: int,
    columns: Array,
    classes: Array,
    planes: Array,
    unit: float,
    penalty: float,
    fires: Array,
    out: Array,
) -> None:
    """Fill `out` with each mask's fitness, quality and tokens. `fires` is scratch, a row set per mask.

    A mask fires on the rows that share `needed_by_size[its set bits]` bits with it or, if `inverted`, with its
    complement. `classes[label]` are the rows of a class, and the last entry all rows. A row weighs `unit` times the
    whole number in `planes`.
    """
    n_masks, length = masks.shape
    chosen, counters = np.empty(length + 2, np.int64), np.empty((34, _STRIDE), np.uint64)
    everyone, order, n_ranked = classes[len(classes) - 1], np.empty(n_masks, np.int64), 0
    for member in range(n_masks):
        size = 0
        for bit in range(length):
            size += masks[member, bit]
        # Every row has one bit per attribute, so counting the mask's bits or the others says the same. Take the fewer.
        counted, n_chosen = 2 * size <= length, 0
        for bit in range(length):
            chosen[n_chosen] = bit
            n_chosen += masks[member, bit] == counted
        chosen[n_chosen] = length
        direct, own = counted != inverted, fires[member]
        needed = needed_by_size[size] if direct else n_attributes - needed_by_size[size] + 1
        _at_least(columns, chosen, n_chosen, needed, n_attributes, counters, own)
        for word in range(0 if direct else len(own)):
            own[word] = ~own[word]
        right = unit * _weigh(own, classes[labels[member]], planes)
        wrong = unit * _weigh(own, everyone, planes) - right
        out[FITNESS, member], out[TOKENS, member] = right - penalty * wrong, 0.0
        out[QUALITY, member] = out[FITNESS, member] / (right + penalty * wrong + _QUALITY_ROWS)
        if out[FITNESS, member] > 0:
            place = n_ranked
            while place and out[QUALITY, order[place - 1]] < out[QUALITY, member]:
                order[place] = order[place - 1]
                place -= 1
            order[place], n_ranked = member, n_ranked + 1
    taken = np.zeros(len(everyone), np.uint64)
    for at in range(n_ranked):
        own, own_class = fires[order[at]], classes[labels[order[at]]]
        for word in range(len(own)):
            own[word] &= own_class[word] & ~taken[word]
            taken[word] |= own[word]
        out[TOKENS, order[at]] = unit * _weigh(own, everyone, planes)


@kernel
def cross_and_mutate(
    masks: Array,
    firstborn: Array,
    has_twin: Array,
    mates: Array,
    cuts: Array,
    n_flips: Array,
    chances: Array,
    bred: Array,
) -> None:
    """Finish `bred`, whose places already hold the selected masks.

    At each `firstborn` place, that mask swaps tails from `cuts` on with the first of its `mates` that differs from
    it. Then each member flips `n_flips` distinct bits, drawn from its uniform `chances` by Floyd's method.
    """
    length = masks.shape[1]
    for pair in range(len(firstborn)):
        first, mate = bred[firstborn[pair]], 0
        for mate in mates[pair]:
            n_different = 0
            for bit in range(length):
                n_different += first[bit] != masks[mate, bit]
            if n_different:
                break
        second, cut = masks[mate], np.uint64(cuts[pair])
        if has_twin[pair]:
            twin = bred[firstborn[pair] + 1]
            for bit in range(length):
                twin[bit] = second[bit] if bit < cut else first[bit]
        for bit in range(length):
            first[bit] = first[bit] if bit < cut else second[bit]
    flipped_by = np.zeros(length, np.int64)
    for member in range(len(bred)):
        for flip in range(n_flips[member]):
            last = length - n_flips[member] + flip
            bit = int(chances[member, flip] * (last + 1))
            bit = last if flipped_by[bit] == member + 1 else bit
            flipped_by[bit], bred[member, bit] = member + 1, not bred[member, bit]
