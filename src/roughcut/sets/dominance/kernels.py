"""Counting the rows in each cone, 64 at a time. A row is in a cone if it offers all that the cone demands."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import bare_kernel, inline_kernel

# The words of one block of rows. Its bitsets take half a megabyte for each attribute.
WORDS = 32
BLOCK = 64 * WORDS


@inline_kernel
def _n_bits(word: np.uint64) -> np.uint64:
    """The compiler knows this sum, and puts the processor's own instruction in its place."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@bare_kernel
def fill_bitsets(offers: Array, best_first: Array, bitsets: Array, n_reaching: Array) -> None:
    """For one attribute and block, write the `bitsets` of the k best rows, and how many rows reach each demand."""
    for word in range(WORDS):
        bitsets[0, word] = 0
    for k in range(len(best_first)):
        for word in range(WORDS):
            bitsets[k + 1, word] = bitsets[k, word]
        bitsets[k + 1, best_first[k] >> 6] |= np.uint64(1) << np.uint64(best_first[k] & 63)
    k = 0
    for demand in range(len(n_reaching) - 1, -1, -1):
        while k < len(best_first) and offers[best_first[k]] >= demand:
            k += 1
        n_reaching[demand] = k


@bare_kernel
def add_block(demands: Array, bitsets: Array, n_reaching: Array, weights: Array, cone: Array, totals: Array) -> None:
    """Add to `totals` the weight of the block's rows in each cone. `weights` rise, and `cone` is scratch."""
    lightest = weights[0]
    n_words = (len(weights) + 63) >> 6
    # In this many words, all rows weigh the same, so that counting their bits is enough.
    n_even = 0
    while n_even < n_words and weights[min(64 * n_even + 64, len(weights)) - 1] == lightest:
        n_even += 1
    for x in range(len(demands)):
        for word in range(WORDS):
            cone[word] = ~np.uint64(0)
        for attribute in range(demands.shape[1]):
            reaching = bitsets[attribute, n_reaching[attribute, demands[x, attribute]]]
            for word in range(n_words):
                cone[word] &= reaching[word]
        n_rows = np.uint64(0)
        for word in range(n_even):
            n_rows += _n_bits(cone[word])
        total = n_rows * lightest
        for word in range(n_even, n_words):
            bits, first = cone[word], 64 * word
            if weights[first] == weights[min(first + 64, len(weights)) - 1]:
                total += _n_bits(bits) * weights[first]
                continue
            while bits:
                rest = bits & (bits - np.uint64(1))
                total += weights[first + np.int64(_n_bits((bits ^ rest) - np.uint64(1)))]
                bits = rest
        totals[x] += total
