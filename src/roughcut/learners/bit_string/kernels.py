"""Scoring and breeding masks. Scoring works on packed bits: each word holds one bit of 64 rows."""

from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import inner_kernel, kernel

WORD = 64
# Imagined rows in the divisor of a mask's quality, so that being right on a few rows counts for little.
_QUALITY_ROWS = 10.0
# Words per pass, so that the counters stay in the fastest cache.
_STRIDE = 256
# A word for each binary digit of a count, with more digits than any table needs, and a last one for the carry.
_COUNTER_DIGITS = 34


class PackedTable(NamedTuple):
    """A table as sets of rows."""

    # [column, word]: the rows that have each of `bits`, and then an empty column. An attribute of many bits has no
    # columns of its own. It gets one for each mask instead, a batch of masks at a time, and there is room for these.
    columns: Array
    bits: Array
    wide_bits: Array  # [such attribute, row]: the bit that the row has, filled up to whole words.
    n_attributes: int  # Every row has this many bits.
    classes: Array  # [label, word]: the rows of each class, and last, all rows.
    planes: Array  # [j, word]: the rows whose weight, in units, has the binary digit j.
    unit: float


class Camp(NamedTuple):
    """Masks of one operator. A mask fires on the rows that share enough bits with it."""

    masks: Array  # [member, bit]
    labels: Array  # The class that each mask names.
    needed_by_size: Array  # How many bits are enough, by the number that the mask has set.
    inverted: bool  # Whether they are shared with the mask's complement instead.


class Scores(NamedTuple):
    """Each mask's figures. Rows count by their weights."""

    fitness: Array  # The rows on which it fires rightly, less the penalty for each of the others.
    quality: Array  # The fitness as a share of what it could be on those rows.
    tokens: Array  # The right rows that no mask of a higher quality has.


class Crossings(NamedTuple):
    """For each pair of parents."""

    firstborn: Array  # The place that holds the first parent, and gets the first child.
    has_twin: Array  # Whether the next place gets a second child.
    mates: Array  # [pair, try]: the second parent is the first of these that differs from the first parent.
    cuts: Array  # The bit from which they swap tails.


class Mutations(NamedTuple):
    """For each member."""

    n_flips: Array
    draws: Array  # [member, flip]: uniform numbers that choose the bits.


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

    `counters[j]` holds the binary digit j of each row's count. Columns are added two at a time, so `chosen` is padded
    with the empty one. No row has more than `most` bits.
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
            if min(at + 2, most) >> n_planes:  # A count may now need one more digit.
                for word in range(n_words):
                    counters[n_planes, word] = carry[word]
                n_planes += 1
        # Compare each count with `needed`, from the lowest digit up. So far the two are equal, which is enough.
        within_reach = needed >> n_planes <= 0
        for word in range(n_words):
            reached[word] = ~np.uint64(0) if within_reach else np.uint64(0)
        for plane in range(n_planes if within_reach and needed > 0 else 0):
            required = (needed >> plane) & 1
            for word in range(n_words):
                reached[word] = (
                    (reached[word] & counters[plane, word]) if required else (reached[word] | counters[plane, word])
                )


@inner_kernel
def _share_wide_bits(masks: Array, table: PackedTable) -> None:
    """Fill the columns of up to 64 masks: for each attribute of many bits, the rows whose bit the mask has."""
    holders, square = np.zeros(masks.shape[1], np.uint64), np.empty(WORD, np.uint64)
    for member in range(len(masks)):
        for bit in range(len(holders)):
            holders[bit] |= np.uint64(masks[member, bit]) << np.uint64(member)
    for attribute in range(len(table.wide_bits)):
        first_column = len(table.bits) + 1 + attribute * WORD
        for word in range(table.columns.shape[1]):
            for place in range(WORD):
                square[place] = holders[table.wide_bits[attribute, np.uint64(word * WORD + place)]]
            _transpose(square)
            for member in range(len(masks)):
                table.columns[first_column + member, word] = square[member]


@inner_kernel
def _transpose(square: Array) -> None:
    """Transpose 64 words of 64 bits in place, by swapping ever smaller blocks across the diagonal."""
    low_halves = np.uint64(0xFFFFFFFF)
    for level in range(6):
        width = np.uint64(32 >> level)
        for pair in range(WORD // 2):
            upper = np.uint64(pair) + (np.uint64(pair) & ~(width - np.uint64(1)))
            swapped = ((square[upper] >> width) ^ square[upper + width]) & low_halves
            square[upper] ^= swapped << width
            square[upper + width] ^= swapped
        low_halves ^= low_halves << (width >> np.uint64(1))


@inner_kernel
def _choose_columns(mask: Array, member: int, table: PackedTable, chosen: Array) -> tuple[int, bool]:
    """List the columns to add up for one mask. Returns their number, and whether they are for the bits that it has.

    Every row has one bit per attribute, so counting the mask's bits or the others says the same. Take the fewer.
    """
    n_set = 0
    for bit in table.bits:
        n_set += mask[bit]
    count_set_bits, n_chosen = 2 * n_set <= len(table.bits), 0
    for column in range(len(table.bits)):
        chosen[n_chosen] = column
        n_chosen += mask[table.bits[column]] == count_set_bits
    for attribute in range(len(table.wide_bits)):
        chosen[n_chosen] = column = len(table.bits) + 1 + attribute * WORD + member % WORD
        n_chosen += 1
        for word in range(0 if count_set_bits else table.columns.shape[1]):
            table.columns[column, word] = ~table.columns[column, word]
    chosen[n_chosen] = len(table.bits)
    return n_chosen, count_set_bits


@kernel
def score_camp(camp: Camp, table: PackedTable, penalty: float, fires: Array, out: Scores) -> None:
    """Fill `out`, whose tokens start at zero. `fires` is scratch, with a set of rows for each mask."""
    masks, labels, classes, planes = camp.masks, camp.labels, table.classes, table.planes
    n_masks, length = masks.shape
    chosen, counters = np.empty(length + 2, np.int64), np.empty((_COUNTER_DIGITS, _STRIDE), np.uint64)
    everyone, ranked, n_ranked = classes[len(classes) - 1], np.empty(n_masks, np.int64), 0
    for member in range(n_masks):
        size = 0
        for bit in range(length):
            size += masks[member, bit]
        if len(table.wide_bits) and member % WORD == 0:
            _share_wide_bits(masks[member : member + WORD], table)
        n_chosen, count_set_bits = _choose_columns(masks[member], member, table, chosen)
        # Counting the bits that a row must not share finds the rows on which the mask is silent.
        finds_silent, fired = count_set_bits == camp.inverted, fires[member]
        needed = table.n_attributes - camp.needed_by_size[size] + 1 if finds_silent else camp.needed_by_size[size]
        _at_least(table.columns, chosen, n_chosen, needed, table.n_attributes, counters, fired)
        if finds_silent:
            for word in range(len(fired)):
                fired[word] = ~fired[word]

        right = table.unit * _weigh(fired, classes[labels[member]], planes)
        wrong = table.unit * _weigh(fired, everyone, planes) - right
        fitness = right - penalty * wrong
        quality = fitness / (right + penalty * wrong + _QUALITY_ROWS)
        out.fitness[member], out.quality[member] = fitness, quality
        if fitness > 0:  # Rank it by insertion, which is stable and compiles much faster than a sort.
            place = n_ranked
            while place and out.quality[ranked[place - 1]] < quality:
                ranked[place] = ranked[place - 1]
                place -= 1
            ranked[place], n_ranked = member, n_ranked + 1

    # Each row's token goes to the best mask that is right on it.
    taken = np.zeros(len(everyone), np.uint64)
    for at in range(n_ranked):
        won, own_class = fires[ranked[at]], classes[labels[ranked[at]]]
        for word in range(len(won)):
            won[word] &= own_class[word] & ~taken[word]
            taken[word] |= won[word]
        out.tokens[ranked[at]] = table.unit * _weigh(won, everyone, planes)


@kernel
def cross_and_mutate(masks: Array, crossings: Crossings, mutations: Mutations, bred: Array) -> None:
    """Finish the next generation, `bred`, whose places already hold the masks selected from `masks`."""
    length = masks.shape[1]
    for pair in range(len(crossings.firstborn)):
        place = crossings.firstborn[pair]
        first, mate = bred[place], 0
        for mate in crossings.mates[pair]:
            n_different = 0
            for bit in range(length):
                n_different += first[bit] != masks[mate, bit]
            if n_different:
                break
        second, cut = masks[mate], np.uint64(crossings.cuts[pair])
        if crossings.has_twin[pair]:
            twin = bred[place + 1]
            for bit in range(length):
                twin[bit] = second[bit] if bit < cut else first[bit]
        for bit in range(length):
            first[bit] = first[bit] if bit < cut else second[bit]

    # Floyd's method draws distinct bits: each from a range that is one longer, whose last bit stands in for a repeat.
    flipped_by = np.zeros(length, np.int64)
    for member in range(len(bred)):
        n_flips, stamp = mutations.n_flips[member], member + 1
        for flip in range(n_flips):
            last = length - n_flips + flip
            bit = int(mutations.draws[member, flip] * (last + 1))
            bit = last if flipped_by[bit] == stamp else bit
            flipped_by[bit], bred[member, bit] = stamp, not bred[member, bit]
