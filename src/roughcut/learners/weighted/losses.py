"""What the rules are fitted to minimise. Nothing else in the learner knows which loss it serves."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import logit, softmax

from roughcut._core.arrays import Array
from roughcut._core.kernel import bare_kernel

# Beyond these log-odds, a probability would soon round to 1, and its curvature to 0.
_LARGEST_LOG_ODDS = 30.0
# Keeps the logarithm finite where a prediction is sure and wrong.
_LEAST_PROBABILITY = 1e-12
# This much weight of each outcome keeps the baseline finite where a fold has only one.
_PRIOR_WEIGHT = 1e-3
# The classes' own fits are a close start, so a few sweeps over them will do.
_SOFTMAX_SWEEPS = 6


class Coupled(NamedTuple):
    """One output's part of a loss that has several, with the others held: a fit with `offsets` added to its totals."""

    output: int
    targets: Array
    weights: Array
    offsets: Array


class Loss(ABC):
    """A row's *total* is the base plus the weights of its rules, and its *prediction* is the mean of its target.

    A new loss implements the four abstract methods, in plain NumPy. All arrays have an entry for each row.

    - Rows that meet the same rules are fitted as one, with their mean target. That is exact for the deviance of any
      exponential family. For an exposure, make the target a rate and the exposure its weight.
    - Prices and tests read the deviance as a chi-square, so divide by the dispersion, if there is one.
    - Ridges and limits on steps suit totals of the order of 1, so standardise a target that has no log link.
    """

    @abstractmethod
    def link(self, predictions: Array) -> Array:
        """The totals that give these predictions."""

    @abstractmethod
    def inverse_link(self, totals: Array) -> Array:
        """The predictions that these totals give."""

    @abstractmethod
    def derivatives(self, targets: Array, weights: Array, predictions: Array) -> tuple[Array, Array]:
        """Two new arrays: the gradient of the log-likelihood by the total, and the curvature, which is not negative."""

    @abstractmethod
    def deviances(self, targets: Array, weights: Array, predictions: Array) -> Array:
        """Twice the log-likelihood that each row loses against a perfect prediction."""

    def baseline(self, targets: Array, weights: Array) -> float:
        """The best total for a model without rules."""
        return float(self.link(mean_prediction(targets, weights)[:1])[0])

    def null_deviance(self, targets: Array, weights: Array) -> float:
        """The deviance of predicting the mean."""
        return float(self.deviances(targets, weights, mean_prediction(targets, weights)).sum())

    def deviance_within(self, targets: Array, weights: Array, merged_targets: Array, merged_weights: Array) -> float:
        """The deviance that merging rows hides. It is the same whatever is predicted for the merged rows."""
        return self.null_deviance(targets, weights) - self.null_deviance(merged_targets, merged_weights)

    def informative_rows(self, targets: Array) -> float:
        """The count that limits what can be learned from these rows."""
        return len(targets)

    def shifted(self, predictions: Array, steps: Array, step_of_row: Array) -> Array:
        """The predictions after each row's total has moved by one of a few `steps`."""
        return self.inverse_link(self.link(predictions) + steps[step_of_row])

    def joint_predictions(self, totals: Array) -> Array:
        """As `inverse_link`, for totals by output and row."""
        return self.inverse_link(totals.ravel()).reshape(totals.shape)

    def couplings(self, targets: Array, weights: Array, totals: Array) -> Iterator[Coupled]:
        """If outputs depend on each other, the fits that make them agree, each to be followed for one Newton step.

        `targets` and `totals` are by output and row. The caller updates an output's totals before asking for the next.
        """
        return iter(())


def mean_prediction(targets: Array, weights: Array) -> Array:
    """The weighted mean of the targets, for each row."""
    return np.full(len(targets), (targets * weights).sum() / (weights.sum() or 1.0))


class Logistic(Loss):
    """For targets between 0 and 1, whose totals are log-odds.

    It is compiled for speed, and because NumPy's `exp` and `log` round differently from one processor to the next.
    """

    def link(self, predictions: Array) -> Array:
        return logit(predictions)

    def inverse_link(self, totals: Array) -> Array:
        probabilities = np.empty(len(totals))
        _sigmoid(totals, probabilities)
        return probabilities

    def derivatives(self, targets: Array, weights: Array, predictions: Array) -> tuple[Array, Array]:
        gradients, curvatures = np.empty(len(targets)), np.empty(len(targets))
        _logistic_derivatives(targets, weights, predictions, gradients, curvatures)
        return gradients, curvatures

    def deviances(self, targets: Array, weights: Array, predictions: Array) -> Array:
        """Twice the cross-entropy: a target between 0 and 1 stands for rows of both outcomes."""
        _logistic_deviances(targets, weights, predictions, deviances := np.empty(len(targets)))
        return deviances

    def baseline(self, targets: Array, weights: Array) -> float:
        return float(logit(((targets * weights).sum() + _PRIOR_WEIGHT) / (weights.sum() + 2 * _PRIOR_WEIGHT)))

    def deviance_within(self, targets: Array, weights: Array, merged_targets: Array, merged_weights: Array) -> float:
        """None, as the cross-entropy is linear in the target."""
        return 0.0

    def informative_rows(self, targets: Array) -> float:
        """The rows of the rarer outcome."""
        return float(min(targets.sum(), (1 - targets).sum()))

    def shifted(self, predictions: Array, steps: Array, step_of_row: Array) -> Array:
        """Multiplies the odds, which saves a logarithm and an exponential for each row."""
        _multiply_odds(predictions, steps, step_of_row, np.empty(len(steps)), after := np.empty(len(predictions)))
        return after


class Multinomial(Logistic):
    """A total for each class, and their softmax. With the other classes held, that is a logistic loss with offsets."""

    def joint_predictions(self, totals: Array) -> Array:
        return np.asarray(softmax(totals, axis=0))

    def couplings(self, targets: Array, weights: Array, totals: Array) -> Iterator[Coupled]:
        def odds(output: int) -> Array:
            return np.exp(np.clip(totals[output], -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS))

        outputs = range(len(totals))
        # Each class may have had a teacher of its own, so a row's targets need not add up to 1.
        mass = targets.sum(axis=0)
        shares, weights = targets / np.maximum(mass, _LEAST_PROBABILITY), weights * mass
        class_odds = [odds(output) for output in outputs]
        for _ in range(_SOFTMAX_SWEEPS if len(outputs) > 1 else 0):
            everyone = sum(class_odds)
            for output in outputs:
                others = np.maximum(everyone - class_odds[output], _LEAST_PROBABILITY * everyone)
                yield Coupled(output, shares[output], weights, -np.log(others))
                class_odds[output] = odds(output)
                everyone = others + class_odds[output]


@bare_kernel
def _sigmoid(totals: Array, probabilities: Array) -> None:
    for row in range(len(totals)):
        probabilities[row] = 1 / (1 + np.exp(-max(-_LARGEST_LOG_ODDS, min(_LARGEST_LOG_ODDS, totals[row]))))


@bare_kernel
def _logistic_derivatives(
    targets: Array, weights: Array, probabilities: Array, gradients: Array, curvatures: Array
) -> None:
    for row in range(len(targets)):
        probability = probabilities[row]
        gradients[row] = weights[row] * (targets[row] - probability)
        curvatures[row] = weights[row] * probability * (1 - probability)


@bare_kernel
def _logistic_deviances(targets: Array, weights: Array, probabilities: Array, deviances: Array) -> None:
    for row in range(len(targets)):
        target, likelihood = targets[row], 0.0
        if target > 0:
            likelihood += target * np.log(max(probabilities[row], _LEAST_PROBABILITY))
        if target < 1:
            likelihood += (1 - target) * np.log(max(1 - probabilities[row], _LEAST_PROBABILITY))
        deviances[row] = -2 * weights[row] * likelihood


@bare_kernel
def _multiply_odds(before: Array, steps: Array, step_of_row: Array, factors: Array, after: Array) -> None:
    for at in range(len(steps)):
        factors[at] = np.exp(steps[at])
    for row in range(len(before)):
        after[row] = factors[step_of_row[row]]
    for row in range(len(before)):  # Apart from the look-up, so that it vectorises.
        after[row] = before[row] * after[row] / (1 + before[row] * (after[row] - 1))
