"""Breeding. All camps and classes are bred in the same array operations, though each only within itself."""

import math

import numpy as np
from numpy.random import Generator

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.learners.bit_string.bits import Bits
from roughcut.learners.bit_string.kernels import Crossings, Mutations, cross_and_mutate
from roughcut.search.operators import tournament
from roughcut.table import Cases

# How often a second parent is drawn again if it equals the first, as crossing the two would change nothing.
_SECOND_TRIES = 10
# A mutation flips at most this share of the bits, times the mutation rate, so that a child stays near its parents.
_FLIPPED_SHARE = 0.05
# A first AND mask keeps about this many of its row's bits. With many more it would fire on hardly any other row.
_AND_BITS = 3


class Population:
    """`masks[member, bit]`, camp by camp and within one class by class. `camps` are the slices of the camps.

    A *group* is the members of one camp and one class. `labels` is each member's class.
    """

    def __init__(
        self, size: int, operators: list[str], carry_over: float, bits: Bits, cases: Cases, rng: Generator
    ) -> None:
        present = np.flatnonzero(cases.counts)
        if size < 2 * len(operators) * len(present):
            raise RoughcutError(
                "population_size must give each class two masks in each camp: at least "
                f"{2 * len(operators) * len(present)} "
                f"for {len(present)} classes, not {size}."
            )
        camp_sizes = _shares(size, len(operators))
        self.camps = [slice(end - own, end) for own, end in zip(camp_sizes, np.cumsum(camp_sizes), strict=True)]
        sizes = np.concatenate([_shares(own, len(present)) for own in camp_sizes])
        self._group = np.repeat(np.arange(len(sizes)), sizes)
        self.labels, self._rng = present[self._group % len(present)], rng
        group_stop = np.cumsum(sizes)[self._group]
        group_start = group_stop - sizes[self._group]
        # A group's first places are carried over, and the rest go to children, two from each pair of parents.
        n_carried = np.maximum(1, np.floor(carry_over * sizes + 0.5)).astype(np.intp)
        child_number = np.arange(size) - group_start - n_carried[self._group]
        self._carried = child_number < 0
        self._firstborn = np.flatnonzero(~self._carried & (child_number % 2 == 0))
        self._has_twin = self._firstborn + 1 < group_stop[self._firstborn]
        # A selection for every place, then for each pair its tries at a second parent.
        draws = np.append(np.arange(size), np.repeat(self._firstborn, 1 + _SECOND_TRIES))
        self._draw_start, self._draw_stop = group_start[draws], group_stop[draws]
        self.masks = self._first_masks(operators, bits, cases)

    def _first_masks(self, operators: list[str], bits: Bits, cases: Cases) -> Array:
        """Each mask starts from a random row of its class, and is loosened as its operator needs."""
        rng, masks = self._rng, np.zeros((len(self.labels), bits.length), dtype=bool)
        for label in np.unique(self.labels):
            members = np.flatnonzero(self.labels == label)
            # In the order of their bits, so that the order of the rows does not matter.
            rows = np.flatnonzero(cases.y == label)
            hashes = rng.integers(1 << 40, size=bits.length)[bits.of_row[:, rows]].sum(axis=0)
            rows = rows[np.argsort(hashes, kind="stable")]
            reach = np.cumsum(cases.weights[rows])
            drawn = rows[np.searchsorted(reach, rng.random(len(members)) * reach[-1], side="right")]
            masks[members[:, None], bits.of_row[:, drawn].T] = True
        for operator, camp in zip(operators, self.camps, strict=True):
            chance = rng.random(masks[camp].shape)
            starts = {
                "and": masks[camp] & (chance < _AND_BITS / len(bits.of_row)),
                "or": masks[camp] | (chance < 0.5),
                "xor": ~masks[camp],
            }
            masks[camp] = starts[operator]
        return masks

    def bred(self, scores: Array, tokens: Array, mutation_rate: float) -> Array:
        """The masks of the next generation."""
        rng, (size, length) = self._rng, self.masks.shape
        # Within each group, the token holders come first and the best of them foremost. They pass on unchanged.
        ranked = np.lexsort((-scores, tokens <= 0, self._group))
        elite = self._carried & (tokens[ranked] > 0)
        selected = tournament(rng, scores, len(self._draw_start), self._draw_start, self._draw_stop)
        bred = self.masks[np.where(elite, ranked, selected[:size])]
        mates = selected[size:].reshape(-1, 1 + _SECOND_TRIES)

        whether, how_many, where = rng.random((3, size))
        cuts = 1 + (where[: len(mates)] * (length - 1)).astype(np.intp)
        most_flips = max(1, math.ceil(_FLIPPED_SHARE * mutation_rate * length))
        mutates = ~elite & (whether < mutation_rate)
        n_flips = (1 + (how_many * most_flips).astype(np.intp)) * mutates
        crossings = Crossings(self._firstborn, self._has_twin, mates, cuts)
        cross_and_mutate(self.masks, crossings, Mutations(n_flips, rng.random((size, most_flips))), bred)
        return bred


def _shares(total: int, count: int) -> Array:
    """`count` whole numbers, as equal as can be, that add up to `total`."""
    return np.asarray(total // count + (np.arange(count) < total % count))
