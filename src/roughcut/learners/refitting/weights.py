"""The coefficients of given rules, some of them fixed, by the weighted learner's Newton steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.refitting.problems import Problem
from roughcut.learners.weighted.measured_losses import Squared
from roughcut.learners.weighted.refit import Regression
from roughcut.learners.weighted.routes import FINAL_RIDGE
from roughcut.learners.weighted.weight_kernels import Patterns, add_up
from roughcut.rules.edits.draft import Entry
from roughcut.rules.model.matching import design_of
from roughcut.table import Table

# The steps end once none is larger than this, or after this many of them for each output.
_SETTLED, _MOST_STEPS = 1e-3, 60
# Next to nothing: it only keeps rules that repeat each other from drifting apart.
_LEAST_RIDGE = 1e-4


@dataclass(frozen=True, eq=False)
class Design:
    """Rules as a regression. The first term is the base.

    `amounts[term, row]` lie between 0 and 1. The others are by output and term: the coefficients to `start` from,
    whether each is `free` to move, and the sign that it must keep. A coefficient is a weight times its term's `reach`.
    """

    amounts: Array
    start: Array
    free: Array
    signs: Array
    reach: Array

    @classmethod
    def of(cls, entries: Sequence[Entry], table: Table, n_outputs: int, unit: float) -> Self:
        rules = [entry.rule for entry in entries]
        steps = np.array([1.0, *(rule.slope.steps if rule.slope else 1.0 for rule in rules)])
        amounts = np.vstack([np.ones((1, table.n_rows)), design_of(rules, table)]) / steps[:, None]
        start = np.array([(0.0,) * n_outputs, *(rule.scores for rule in rules)]).T * steps / unit
        free = [[sign is not None and not entry.fixed for sign in entry.signs] for entry in entries]
        signs = [[sign or 0 for sign in entry.signs] for entry in entries]
        return cls(
            amounts.astype(np.float32),
            np.ascontiguousarray(start),
            np.array([[True] * n_outputs, *free]).T,
            np.array([[0] * n_outputs, *signs]).T,
            steps / unit,
        )

    def totals(self, coefficients: Array) -> Array:
        """By output and row."""
        totals = np.empty((len(coefficients), self.amounts.shape[1]))
        for own, of_output in zip(coefficients, totals, strict=True):
            add_up(self.amounts, own, of_output)
        return totals

    def with_bases(self, problem: Problem, coefficients: Array) -> Array:
        """With only the bases fitted."""
        only_bases = np.zeros_like(self.free)
        only_bases[:, 0] = True
        return self._fit(problem, coefficients, only_bases, 0.0)

    def fitted(self, problem: Problem) -> Array:
        """The plain fit."""
        return self._fit(problem, self.with_bases(problem, self.start), self.free, FINAL_RIDGE)

    def nearest(self, totals: Array, curvatures: Array) -> Array:
        """The coefficients whose totals come closest to these."""
        return self._fit(Problem(Squared(), totals, curvatures), self.start, self.free, _LEAST_RIDGE)

    def _fit(self, problem: Problem, start: Array, free: Array, ridge: float) -> Array:
        coefficients, totals = start.copy(), self.totals(start)
        offsets, each_row = self.totals(np.where(free, 0.0, start)), np.arange(totals.shape[1], dtype=np.uint32)
        largest = 0.0
        for count, (loss, part) in enumerate(problem.steps(totals), 1):
            output, moving = part.output, free[part.output]
            rows = Patterns(self.amounts[moving], part.targets, part.weights, each_row)
            own, own_totals = coefficients[output, moving], totals[output] + part.offsets
            largest = max(largest, Regression(loss, rows, self.signs[output, moving]).step(own_totals, own, ridge))
            coefficients[output, moving], totals[output] = own, own_totals + offsets[output]
            if count % len(totals) == 0:
                if largest < _SETTLED or count >= _MOST_STEPS * len(totals):
                    break
                largest = 0.0
        return coefficients
