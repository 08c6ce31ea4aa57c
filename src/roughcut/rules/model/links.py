"""How the totals of a sum of rules become a prediction."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.text import exact
from roughcut.rules.grammar import outcome_text, value_text
from roughcut.rules.model.figures import by_class
from roughcut.table.target import Classes


class Link(ABC):
    """Turns a total for each output into a probability for each class."""

    @abstractmethod
    def outputs(self, n_classes: int) -> tuple[int, ...]:
        """The class that each total belongs to."""

    @abstractmethod
    def probabilities(self, totals: Array) -> Array:
        """From `totals[output, row]` to `probabilities[class, row]`."""

    @abstractmethod
    def sentence(self, base: Sequence[float], target: Classes) -> str:
        """How to get from the base and the weights to the probabilities by hand."""

    def raised_by(self, weight: float) -> int:
        """Where there is one total, the class that this weight makes likelier."""
        return 0


@dataclass(frozen=True)
class Softmax(Link):
    """Each class has a total of its own."""

    def outputs(self, n_classes: int) -> tuple[int, ...]:
        return tuple(range(n_classes))

    def probabilities(self, totals: Array) -> Array:
        totals = totals.round(12)  # Or the last bit of a sum would break an exact tie.
        totals -= totals.max(axis=0)
        np.exp(totals, out=totals)
        return totals / totals.sum(axis=0)

    def sentence(self, base: Sequence[float], target: Classes) -> str:
        return (
            f"Each class starts from its base ({by_class(target, base)}) and adds the weight of each of its rules that "
            "matches. Its probability is exp(total), divided by the sum of that over all classes."
        )


@dataclass(frozen=True)
class Logit(Link):
    """For two classes, one total: the log-odds of the class at position `outcome`."""

    outcome: int

    def outputs(self, n_classes: int) -> tuple[int, ...]:
        return (self.outcome,) if n_classes == 2 and self.outcome in (0, 1) else ()

    def raised_by(self, weight: float) -> int:
        return self.outcome if weight >= 0 else 1 - self.outcome

    def probabilities(self, totals: Array) -> Array:
        both = np.zeros((2, totals.shape[1]))
        both[self.outcome] = totals[0]
        return Softmax().probabilities(both)

    def sentence(self, base: Sequence[float], target: Classes) -> str:
        outcome = outcome_text(target.name, target.labels[self.outcome])
        return (
            f"Start from {exact(base[0])} and add the weight of each rule that matches. "
            f"The probability of {outcome} is 1/(1+exp(-total))."
        )


@dataclass(frozen=True)
class Cumulative(Link):
    """For ordered classes, one total and a threshold between each two: McCullagh's proportional odds.

    `order` has the positions of the classes, from the lowest to the highest.
    """

    order: tuple[int, ...]
    thresholds: tuple[float, ...]

    def outputs(self, n_classes: int) -> tuple[int, ...]:
        is_whole = sorted(self.order) == list(range(n_classes)) and len(self.thresholds) == n_classes - 1 > 1
        is_rising = all(map(math.isfinite, self.thresholds)) and list(self.thresholds) == sorted(self.thresholds)
        return (self.order[-1],) if is_whole and is_rising else ()

    def raised_by(self, weight: float) -> int:
        return self.order[-1] if weight >= 0 else self.order[0]

    def probabilities(self, totals: Array) -> Array:
        with np.errstate(over="ignore"):
            above = 1 / (1 + np.exp(np.array(self.thresholds)[:, None] - totals[0]))
        probabilities = np.empty((len(self.order), totals.shape[1]))
        probabilities[list(self.order)] = -np.diff(above, axis=0, prepend=1.0, append=0.0) + 0.0
        return probabilities

    def sentence(self, base: Sequence[float], target: Classes) -> str:
        labels = [value_text(target.labels[index]) for index in self.order]
        thresholds = ", ".join(
            f"{exact(own)} for {label}" for own, label in zip(self.thresholds, labels[1:], strict=True)
        )
        return (
            f"Start from {exact(base[0])} and add the weight of each rule that matches. The classes rise from "
            f"{labels[0]} to {labels[-1]}. The probability of a class or a higher one is 1/(1+exp(threshold-total)), "
            f"where the threshold is {thresholds}."
        )
