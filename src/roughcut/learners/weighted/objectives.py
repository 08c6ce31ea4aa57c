"""All that the learner needs to know of a target: its loss, the values to fit, and how the weights become a model.

Here are those of classes. `measured_objectives` has the others.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import Threads
from roughcut.learners.weighted.assembly import BAG_DECIMALS, DECIMALS, Rounding, Support, Term, sum_of
from roughcut.learners.weighted.effects import Fitted
from roughcut.learners.weighted.grain import COARSE, Grain
from roughcut.learners.weighted.losses import Logistic, Loss, Multinomial
from roughcut.learners.weighted.ordinal import dispersion_of_ranks, scaled_ranks, with_thresholds
from roughcut.learners.weighted.responses import OfRanks, Responder, Response, of_class
from roughcut.learners.weighted.routes import Learned
from roughcut.learners.weighted.task import Task
from roughcut.rules import Sum
from roughcut.rules.model.links import Logit, Softmax
from roughcut.table import Cases, Label
from roughcut.table.rare_classes import rare_classes
from roughcut.table.schema import FEWEST_ROWS
from roughcut.table.target import Classes

# Keeps a division finite where one class has all the weight.
_LEAST_SHARE = 1e-12


@dataclass(frozen=True, eq=False)
class Finish:
    """What the last step needs: all `cases`, a way to draw a sample of them, and whether the terms are a bag's."""

    cases: Cases
    sample: Callable[[], Cases]
    support: Support
    is_bag: bool
    threads: Threads


class Objective(ABC):
    """Each of the `outputs` gets a sum of rules. They are the positions of classes, or just 0."""

    loss: Loss
    outputs: list[int]
    # The default limit: about as many rules as fit on a page.
    max_rules: ClassVar[int] = 30
    # Whether the rules move a row up or down one scale, and whether single rows can lie far out on it.
    is_scale: ClassVar[bool] = True
    has_heavy_tails: ClassVar[bool] = False
    # If not, rules under the `least_support` are seldom found. Dropping them at the end then spares the search time.
    is_drawn_to_small_rules: ClassVar[bool] = False
    grain: ClassVar[Grain] = COARSE

    @abstractmethod
    def response(self, cases: Cases, output: int) -> Response:
        """For a search of these rows, with weights under which the deviance reads as a chi-square."""

    @abstractmethod
    def responder(self, sample: Cases, totals: Array) -> Responder:
        """For a pass over all rows, from a sample and a model's `totals` for it, by output and row."""

    @abstractmethod
    def finished(self, terms: list[Term], finish: Finish) -> Sum:
        """The rules with rounded weights, and their link."""

    def way(self, output: int) -> int:
        """1 if the output rises with a column whose direction is up, and otherwise -1."""
        return 1

    def least_support(self, cases: Cases) -> float:
        """The fewest rows that a rule may cover or leave out, whatever the settings.

        A rule shows the outcomes of its rows, which must not be those of a few people. A rare class was asked for.
        """
        if not cases.can_hide or rare_classes(cases):
            return 0.0
        return FEWEST_ROWS * float(cases.weights.sum()) / cases.n_observations

    def label(self, cases: Cases, output: int) -> Label | None:
        return cases.classes[output]

    def settled(self, task: Task, cases: Cases, rng: np.random.Generator) -> Task:
        """The task with whatever else its loss depends on, estimated before the search."""
        return task

    def refined(self, fitted: Fitted, learned: Learned, cases: Cases) -> Fitted:
        """The chosen rules, with that estimate brought up to date."""
        return fitted


class ClassObjective(Objective):
    """Each class against the rest. One total says all about a class that has an opposite."""

    is_scale = False

    def __init__(self, target: Classes, positive: int | None, directed: int | None) -> None:
        """The directions are those of the class `directed`."""
        self.outputs, self._directed = target.outputs(positive), directed
        has_one_total = positive is not None and target.opposite(positive) is not None
        self.loss = Logistic() if has_one_total else Multinomial()
        self._link = Logit(self.outputs[0]) if has_one_total else Softmax()

    def way(self, output: int) -> int:
        return 1 if output == self._directed else -1

    def response(self, cases: Cases, output: int) -> Response:
        return Response(of_class(cases, output).targets, cases.fit_weights / _dispersion(cases, output))

    def responder(self, sample: Cases, totals: Array) -> Responder:
        return of_class

    def finished(self, terms: list[Term], finish: Finish) -> Sum:
        return sum_of(terms, self._link, finish.cases, finish.support, _log_odds(finish), finish.threads)


class OrderObjective(Objective):
    """Ordered classes are one task. See `ordinal`."""

    def __init__(self, order: tuple[int, ...]) -> None:
        self.loss, self.outputs, self._order = Logistic(), [order[-1]], order

    def response(self, cases: Cases, output: int) -> Response:
        targets = scaled_ranks(self._order)[cases.y]
        dispersion = dispersion_of_ranks(targets, cases.fit_weights) * float(cases.prior @ cases.class_weights)
        return Response(targets, cases.fit_weights / dispersion)

    def responder(self, sample: Cases, totals: Array) -> Responder:
        return OfRanks(scaled_ranks(self._order))

    def finished(self, terms: list[Term], finish: Finish) -> Sum:
        terms, link = with_thresholds(terms, self._order, finish.sample())
        return sum_of(terms, link, finish.cases, finish.support, _log_odds(finish), finish.threads)


def _log_odds(finish: Finish) -> Rounding:
    return Rounding(BAG_DECIMALS if finish.is_bag else DECIMALS)


def _dispersion(cases: Cases, label: int) -> float:
    """Class weights repeat rows without adding evidence. This is the factor by which they inflate a gain on noise."""
    share, own = cases.prior[label], cases.class_weights[label]
    others = (cases.prior @ cases.class_weights - share * own) / max(1 - share, _LEAST_SHARE)
    return float((1 - share) * own + share * others) or 1.0
