"""Scoring and breeding masks. Scoring works on packed bits: each word holds one bit of 64 rows."""

from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import inner_kernel, kernel

# Imagined rows in the divisor of a mask's quality, so that being right on a few rows counts for little.
_QUALITY_ROWS = 10.0
# Words per pass, so that the counters stay in the fastest cache.
_STRIDE = 256
# A word for each binary digit of a count, with more digits than any table needs, and a last one for the carry.
_COUNTER_DIGITS = 34


class PackedTable(NamedTuple):
    """A table as sets of rows."""

    columns: Array  # [bit, word]: the rows that have each bit. A last column is empty.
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
        # Every row has one bit per attribute, so counting the mask's bits or the others says the same. Take the fewer.
        count_set_bits, n_chosen = 2 * size <= length, 0
        for bit in range(length):
            chosen[n_chosen] = bit
            n_chosen += masks[member, bit] == count_set_bits
        chosen[n_chosen] = length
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
