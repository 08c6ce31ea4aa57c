"""The weights of a list of rules, fitted together."""

from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.weight_kernels import derivatives, fit_weights, gather, merge_rows

_MOST_STEPS = 20


@dataclass(frozen=True, eq=False)
class Patterns:
    """Rows merged by the rules that they meet. `design` has a row of ones, then a row per rule."""

    design: Array
    of_row: Array
    hits: Array
    sizes: Array

    @classmethod
    def of(cls, covers: Array, targets: Array, costs: Array) -> "Patterns":
        """From `covers[rule, row]` (uint8), each row's target between 0 and 1, and its weight."""
        of_row, first_rows = np.empty((2, len(targets)), dtype=np.uint32)
        count = merge_rows(covers, of_row, first_rows)
        design, masses = np.empty((len(covers) + 1, count), dtype=np.float32), np.zeros((2, count))
        gather(covers, first_rows[:count], of_row, targets, costs, design, masses)
        return cls(design, of_row, masses[0], masses[1])

    def fit(self, start: Array, signs: Array, ridge: float, without: int | None = None) -> "Fit":
        """Fit from the weights `start`, the base first. `without` leaves out the rule at that position."""
        design, weights = self.design, start.copy()
        if without is not None:
            kept = np.arange(len(start)) != without + 1
            design, weights, signs = design[kept], weights[kept], signs[kept]
            weights[0] += start[without + 1] * float(self.design[without + 1] @ self.sizes / self.sizes.sum())
        chances = np.empty(len(self.sizes))
        loss = fit_weights(
            design, np.zeros(len(chances)), self.hits, self.sizes, signs, ridge, _MOST_STEPS, weights, chances
        )
        return Fit(self, weights, chances, loss)


@dataclass(frozen=True, eq=False)
class Fit:
    """Weights (the base first), each pattern's probability, and the deviance: twice the log loss."""

    patterns: Patterns
    weights: Array
    chances: Array
    loss: float

    def derivatives(self, targets: Array, costs: Array) -> Array:
        out = np.empty((2, len(targets)))
        derivatives(self.chances, self.patterns.of_row, targets, costs, out)
        return out
