"""How the totals of a sum of rules become a prediction."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.text import exact, significant
from roughcut.rules.grammar import UNNAMED_TARGET, name_text, outcome_text, value_text
from roughcut.rules.model.figures import by_class
from roughcut.rules.model.survival_curve import SurvivalCurve
from roughcut.table.measured import Counts, Quantity, Survival
from roughcut.table.target import Classes, Target

# Beyond this, an exponential soon overflows, which PostgreSQL takes for an error.
LARGEST_EXPONENT = 700
# Fewer than a logarithm and an exponential keep.
_RATIO_DIGITS = 12


class Link(ABC):
    """Turns a total for each output into a probability for each class, or into a number."""

    def suits(self, target: Target) -> bool:
        return isinstance(target, Classes)

    @abstractmethod
    def outputs(self, n_classes: int) -> tuple[int, ...]:
        """The class that each total belongs to."""

    @abstractmethod
    def predictions(self, totals: Array) -> Array:
        """From `totals[output, row]` to `probabilities[class, row]`, or to one line of numbers."""

    @abstractmethod
    def sentence(self, base: Sequence[float], target: Target) -> str:
        """How to get from the base and the weights to the prediction by hand."""

    def raised_by(self, weight: float) -> int:
        """Where there is one total, the class that this weight makes likelier."""
        return 0


@dataclass(frozen=True)
class Softmax(Link):
    """Each class has a total of its own."""

    def outputs(self, n_classes: int) -> tuple[int, ...]:
        return tuple(range(n_classes))

    def predictions(self, totals: Array) -> Array:
        totals = totals.round(12)  # Or the last bit of a sum would break an exact tie.
        totals -= totals.max(axis=0)
        np.exp(totals, out=totals)
        return totals / totals.sum(axis=0)

    def sentence(self, base: Sequence[float], target: Target) -> str:
        return (
            f"Each class starts from its base ({by_class(target.classes, base)}) and adds the weight of each of its "
            "rules that matches. Its probability is exp(total), divided by the sum of that over all classes."
        )


@dataclass(frozen=True)
class Logit(Link):
    """For two classes, one total: the log-odds of the class at position `outcome`."""

    outcome: int

    def outputs(self, n_classes: int) -> tuple[int, ...]:
        return (self.outcome,) if n_classes == 2 and self.outcome in (0, 1) else ()

    def raised_by(self, weight: float) -> int:
        return self.outcome if weight >= 0 else 1 - self.outcome

    def predictions(self, totals: Array) -> Array:
        both = np.zeros((2, totals.shape[1]))
        both[self.outcome] = totals[0]
        return Softmax().predictions(both)

    def sentence(self, base: Sequence[float], target: Target) -> str:
        outcome = outcome_text(target.name, target.classes.labels[self.outcome])
        return (
            f"Start from {exact(base[0])} and add the weight of each rule that matches. "
            f"The probability of {outcome} is 1/(1+exp(-total))."
        )


@dataclass(frozen=True)
class Points(Logit):
    """For two classes, a total in points, which is not itself the log-odds.

    At a total of `anchor` the class at position `outcome` has these `odds`, and each `double` more points double them.
    """

    anchor: float
    odds: float
    double: float

    @classmethod
    def rounded(cls, outcome: int, base: float, scale: float) -> Self:
        """For log-odds of `base + scale * total`, in numbers that are short enough to print."""
        double = significant(math.log(2) / scale, 3)
        return cls(outcome, round(-base / scale, 3 - math.ceil(math.log10(double))) + 0.0, 1.0, double)

    @property
    def factor(self) -> float:
        """The points that one unit of log-odds is worth."""
        return self.double / math.log(2)

    @property
    def offset(self) -> float:
        """The total at which the odds are even."""
        return self.anchor - self.factor * math.log(self.odds)

    def outputs(self, n_classes: int) -> tuple[int, ...]:
        is_scale = math.isfinite(self.anchor) and 0 < self.odds < math.inf and 0 < self.double < math.inf
        return super().outputs(n_classes) if is_scale else ()

    def predictions(self, totals: Array) -> Array:
        return super().predictions((totals - self.offset) / self.factor)

    def sentence(self, base: Sequence[float], target: Target) -> str:
        start = f"Start from {exact(base[0])} and add" if base[0] else "Add up"
        return f"{start} the points of each rule that matches. {self.scale_sentence(target)}"

    def scale_sentence(self, target: Target) -> str:
        outcome = outcome_text(target.name, target.classes.labels[self.outcome])
        return (
            f"The odds of {outcome} are {exact(self.odds)} to 1 at a total of {exact(self.anchor)}, "
            f"and double each time it rises by {exact(self.double)}."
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

    def predictions(self, totals: Array) -> Array:
        with np.errstate(over="ignore"):
            above = 1 / (1 + np.exp(np.array(self.thresholds)[:, None] - totals[0]))
        probabilities = np.empty((len(self.order), totals.shape[1]))
        probabilities[list(self.order)] = -np.diff(above, axis=0, prepend=1.0, append=0.0) + 0.0
        return probabilities

    def sentence(self, base: Sequence[float], target: Target) -> str:
        labels = [value_text(target.classes.labels[index]) for index in self.order]
        thresholds = ", ".join(
            f"{exact(own)} for {label}" for own, label in zip(self.thresholds, labels[1:], strict=True)
        )
        return (
            f"Start from {exact(base[0])} and add the weight of each rule that matches. The classes rise from "
            f"{labels[0]} to {labels[-1]}. The probability of a class or a higher one is 1/(1+exp(threshold-total)), "
            f"where the threshold is {thresholds}."
        )


@dataclass(frozen=True)
class Identity(Link):
    """The total is the predicted number."""

    def suits(self, target: Target) -> bool:
        return isinstance(target, Quantity) and not target.relative

    def outputs(self, n_classes: int) -> tuple[int, ...]:
        return (0,)

    def predictions(self, totals: Array) -> Array:
        return totals

    def sentence(self, base: Sequence[float], target: Target) -> str:
        return (
            f"Start from {exact(base[0])} and add the weight of each rule that matches. "
            f"The total is the prediction of {name_text(target.name or UNNAMED_TARGET)}."
        )


@dataclass(frozen=True)
class Log(Link):
    """The total is the logarithm of the prediction, so each rule multiplies it by a ratio."""

    def suits(self, target: Target) -> bool:
        return isinstance(target, Counts) or (isinstance(target, Quantity) and target.relative)

    def outputs(self, n_classes: int) -> tuple[int, ...]:
        return (0,)

    def predictions(self, totals: Array) -> Array:
        return np.exp(np.clip(totals, -LARGEST_EXPONENT, LARGEST_EXPONENT))

    def sentence(self, base: Sequence[float], target: Target) -> str:
        start, name = exact(ratio_of(base[0])), name_text(target.name or UNNAMED_TARGET)
        if not isinstance(target, Counts):
            return (
                f"Start from {start}. Each rule that matches changes the amount so far by its percentage. "
                f"The result is the prediction of {name}."
            )
        unit = f" for each unit of {name_text(target.exposure or 'exposure')}" if target.exposed else ""
        return (
            f"Start from {start} and multiply by the rate ratio of each rule that matches. "
            f"The result is the expected count of {name}{unit}."
        )


@dataclass(frozen=True)
class Hazard(Log):
    """The prediction is a risk: the factor on the hazard of the `curve` (Cox's proportional hazards)."""

    curve: SurvivalCurve

    def suits(self, target: Target) -> bool:
        return isinstance(target, Survival)

    def sentence(self, base: Sequence[float], target: Target) -> str:
        return (
            f"Start from {exact(ratio_of(base[0]))} and multiply by the hazard ratio of each rule that matches. "
            "The result is the risk, where 1 is average for the training rows."
        )


def ratio_of(weight: float) -> float:
    """The round ratio of which a weight is the logarithm."""
    return significant(math.exp(max(-LARGEST_EXPONENT, min(weight, LARGEST_EXPONENT))), _RATIO_DIGITS)
