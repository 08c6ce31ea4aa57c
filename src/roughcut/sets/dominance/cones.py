"""The dominance relation, as one comparison of whole numbers, and the weight of each class in each cone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut._core.progress import Progress
from roughcut.sets.dominance.kernels import BLOCK, WORDS, add_block, fill_bitsets

# Rows times rows times attributes. This many take a few minutes.
_MOST_COMPARISONS = 1e13


@dataclass(frozen=True)
class Cones:
    """Row y is in the cone of x if `offers[a, y] >= demands[a, x]` on every line a. Neither is negative."""

    offers: Array
    demands: Array

    def of(self, x: int) -> Array:
        """Whether each row is in the cone of this one."""
        return np.asarray((self.offers >= self.demands[:, x, None]).all(axis=0))

    def inverse(self) -> Self:
        """The cone of y then holds each x in whose cone y is."""
        top = max(self.offers.max(initial=0), self.demands.max(initial=0))
        return type(self)(top - self.demands, top - self.offers)

    def shared_with(self, other: Self) -> Self:
        return type(self)(np.vstack([self.offers, other.offers]), np.vstack([self.demands, other.demands]))

    def weigh(self, labels: Array, n_labels: int, weights: Array) -> Array:
        """By label (first axis) and cone, the weight of its rows. Rows with any other label do not count."""
        n_lines, n_rows = self.offers.shape
        _check_size(n_rows, n_lines)
        if not n_lines:
            return np.array([np.full(n_rows, weights[labels == label].sum()) for label in range(n_labels)])
        totals, demands = np.zeros((n_labels, n_rows)), np.ascontiguousarray(self.demands.T)
        bitsets = np.empty((n_lines, min(BLOCK, n_rows) + 1, WORDS), dtype=np.uint64)
        n_reaching = np.empty((n_lines, int(demands.max()) + 1), dtype=np.int16)
        cone, lightest_first = np.empty(WORDS, dtype=np.uint64), np.argsort(weights, kind="stable")
        with Progress("comparing rows") as progress:
            for label in range(n_labels):
                rows = lightest_first[labels[lightest_first] == label]
                for start in range(0, len(rows), BLOCK):
                    progress.update(f"class {label + 1} of {n_labels}, {start / len(rows):.0%}")
                    block = rows[start : start + BLOCK]
                    for line, offers in enumerate(self.offers.take(block, axis=1)):
                        fill_bitsets(offers, np.argsort(-offers, kind="stable"), bitsets[line], n_reaching[line])
                    add_block(demands, bitsets, n_reaching, weights[block], cone, totals[label])
        return totals


def _check_size(n_rows: int, n_lines: int) -> None:
    if n_rows**2 * n_lines > _MOST_COMPARISONS:
        raise RoughcutError(
            f"Dominance compares each row with every other, which would take too long for {n_rows:,} different rows. "
            f"With these attributes the limit is {int((_MOST_COMPARISONS / n_lines) ** 0.5):,}. Use a sample, or round "
            "the numbers so that more rows are equal."
        )
