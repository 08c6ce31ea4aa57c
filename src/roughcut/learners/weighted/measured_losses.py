"""The losses of a quantity and of counts. A hazard's is Poisson's too, over the exposures of `hazards`."""

import numpy as np
from scipy.special import kl_div

from roughcut._core.arrays import Array
from roughcut._core.kernel import kernel
from roughcut.learners.weighted.losses import Loss

# Targets are scaled to a mean of 1, so no sound total comes near this.
_LARGEST_TOTAL = 60.0
# This much weight at the overall mean keeps the baseline finite where a fold has no event.
_PRIOR_WEIGHT = 1e-3


class Squared(Loss):
    """For targets of about the size of 1, which are their own totals."""

    def link(self, predictions: Array) -> Array:
        return predictions

    def inverse_link(self, totals: Array) -> Array:
        return totals.copy()

    def derivatives(self, targets: Array, weights: Array, predictions: Array) -> tuple[Array, Array]:
        return weights * (targets - predictions), weights.copy()

    def deviances(self, targets: Array, weights: Array, predictions: Array) -> Array:
        return weights * (targets - predictions) ** 2


class _Multiplying(Loss):
    """For targets with a mean of about 1, whose totals are logarithms.

    Those are compiled because NumPy's `exp` and `log` round differently from one processor to the next.
    """

    def link(self, predictions: Array) -> Array:
        return logarithms(predictions)

    def inverse_link(self, totals: Array) -> Array:
        return exponentials(totals)

    def baseline(self, targets: Array, weights: Array) -> float:
        mean = ((targets * weights).sum() + _PRIOR_WEIGHT) / (weights.sum() + _PRIOR_WEIGHT)
        return float(logarithms(np.array([mean]))[0])

    def shifted(self, predictions: Array, steps: Array, step_of_row: Array) -> Array:
        return predictions * exponentials(steps).take(step_of_row)


class Poisson(_Multiplying):
    """A target is a rate, and its weight the exposure."""

    def derivatives(self, targets: Array, weights: Array, predictions: Array) -> tuple[Array, Array]:
        return weights * (targets - predictions), weights * predictions

    def deviances(self, targets: Array, weights: Array, predictions: Array) -> Array:
        return 2 * weights * kl_div(targets, predictions)

    def informative_rows(self, targets: Array) -> float:
        """The rows with an event."""
        return int(np.count_nonzero(targets))


class Gamma(_Multiplying):
    """For amounts whose errors grow in step with them. The curvature is the expected one (Fisher's scoring)."""

    def derivatives(self, targets: Array, weights: Array, predictions: Array) -> tuple[Array, Array]:
        return weights * (targets / predictions - 1), weights.copy()

    def deviances(self, targets: Array, weights: Array, predictions: Array) -> Array:
        return 2 * weights * kl_div(1, targets / predictions)


@kernel
def exponentials(totals: Array) -> Array:
    found = np.empty(len(totals))
    for row in range(len(totals)):
        found[row] = np.exp(max(-_LARGEST_TOTAL, min(_LARGEST_TOTAL, totals[row])))
    return found


@kernel
def logarithms(predictions: Array) -> Array:
    found = np.empty(len(predictions))
    for row in range(len(predictions)):
        found[row] = max(-_LARGEST_TOTAL, np.log(max(predictions[row], 1e-300)))
    return found
