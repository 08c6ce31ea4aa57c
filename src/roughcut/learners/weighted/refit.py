"""The weights of a list of rules, fitted together by Newton's method, for any loss.

Here a rule's weight is called its coefficient, and `weights` are those of the rows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.losses import Loss
from roughcut.learners.weighted.weight_kernels import Patterns, add_up, merge_rows, newton_step

# Rules that separate the classes have no finite optimum but for the ridge, and could go on for long.
_MOST_STEPS = 20
# After a Newton step this small, the error is about its square: below what is printed.
_SMALL_STEP = 0.05


@dataclass(eq=False, slots=True)
class Regression:
    """A ridge regression on rules. Each coefficient, the base first, keeps its entry of `signs` unless that is 0.

    `deviance_within` is what merging the rows into patterns hides.
    """

    loss: Loss
    patterns: Patterns
    signs: Array
    deviance_within: float = 0.0

    @classmethod
    def of(cls, loss: Loss, covers: Array, signs: Array, targets: Array, weights: Array) -> Self:
        """From `covers[rule, row]` (uint8), and each row's target and weight."""
        patterns = merge_rows(covers, targets, weights)
        return cls(loss, patterns, signs, loss.deviance_within(targets, weights, patterns.targets, patterns.weights))

    def totals(self, coefficients: Array) -> Array:
        totals = np.empty(len(self.patterns.targets))
        add_up(self.patterns.design, coefficients, totals)
        return totals

    def step(self, totals: Array, coefficients: Array, ridge: float) -> float:
        """Take a Newton step from these totals, and return its size. Writes the new coefficients and their totals."""
        loss, patterns = self.loss, self.patterns
        gradients, curvatures = loss.derivatives(patterns.targets, patterns.weights, loss.inverse_link(totals))
        return newton_step(patterns.design, gradients, curvatures, self.signs, ridge, coefficients, totals)

    def fit(self, start: Array, ridge: float) -> "Fit":
        patterns, coefficients, totals = self.patterns, start.copy(), self.totals(start)
        for _ in range(_MOST_STEPS):
            if self.step(totals, coefficients, ridge) < _SMALL_STEP:
                break
        predictions = self.loss.inverse_link(totals)
        deviance = np.add.reduce(self.loss.deviances(patterns.targets, patterns.weights, predictions))
        return Fit(self, coefficients, predictions, float(deviance) + self.deviance_within)


@dataclass(eq=False, slots=True)
class Fit:
    """The coefficients (the base first), each pattern's prediction, and the deviance of the rows."""

    regression: Regression
    coefficients: Array
    pattern_predictions: Array
    deviance: float

    @property
    def predictions(self) -> Array:
        return self.pattern_predictions.take(self.regression.patterns.of_row)

    def again(self, ridge: float) -> "Fit":
        return self.regression.fit(self.coefficients, ridge)

    def without(self, rule: int, ridge: float) -> "Fit":
        """Fitted again without the rule at this position. The base starts by taking over its mean effect."""
        whole, term = self.regression, rule + 1
        design, targets, weights, of_row = whole.patterns
        others = np.array([at for at in range(len(design)) if at != term])
        start = self.coefficients[others]
        start[0] += self.coefficients[term] * float(design[term] @ weights / weights.sum())
        patterns = Patterns(design.take(others, axis=0), targets, weights, of_row)
        return Regression(whole.loss, patterns, whole.signs[others], whole.deviance_within).fit(start, ridge)


def joint_coefficients(loss: Loss, fits: list[Fit], ridges: list[float], targets: Array, weights: Array) -> list[Array]:
    """The coefficients of several outputs, each first fitted alone, once the loss has made them agree."""
    coefficients = [fit.coefficients.copy() for fit in fits]

    regressions, each_row = [fit.regression for fit in fits], np.arange(len(weights))
    totals = np.array(
        [own.totals(start).take(own.patterns.of_row) for own, start in zip(regressions, coefficients, strict=True)]
    )
    for part in loss.couplings(targets, weights, totals):
        # Offsets differ within a pattern, so here each row is a pattern of its own.
        alone, own = regressions[part.output], totals[part.output] + part.offsets
        rows = Patterns(alone.patterns.design.take(alone.patterns.of_row, axis=1), part.targets, part.weights, each_row)
        Regression(loss, rows, alone.signs).step(own, coefficients[part.output], ridges[part.output])
        totals[part.output] = own
    return coefficients
