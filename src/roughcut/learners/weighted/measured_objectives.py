"""The objectives of a quantity, of counts and of a time to an event.

Each scales its target so that totals are about 1 in size. Prices read the deviance as a chi-square, so each also has
something to estimate from a first few rules: how widely the rows scatter, or the baseline hazard.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.text import significant
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.learners.weighted.assembly import Rounding, Term, sum_of
from roughcut.learners.weighted.effects import Fitted
from roughcut.learners.weighted.grain import FINE
from roughcut.learners.weighted.hazards import RiskSets, coarse_curve
from roughcut.learners.weighted.losses import mean_prediction
from roughcut.learners.weighted.measured_losses import Gamma, Poisson, Squared
from roughcut.learners.weighted.objectives import Finish, Objective
from roughcut.learners.weighted.responses import OfHazards, OfRates, Responder, Response
from roughcut.learners.weighted.routes import Learned, significant_penalty
from roughcut.learners.weighted.selection import Selection
from roughcut.learners.weighted.summaries import without_telling_means
from roughcut.learners.weighted.task import Task
from roughcut.rules import Sum
from roughcut.rules.model.links import Hazard, Identity, Link, Log
from roughcut.rules.model.matching import Matcher, columns_of
from roughcut.table import Cases, Label

# The first rules are grown this many at a time, and the estimate is brought up to date after each batch.
_PILOT_BATCHES = (3, 12)
# A rule's price is about what it would gain on noise, so the rows count for that many fewer, down to this share.
_FEWEST_LEFT = 0.1
# Even an exact concept is taken to leave this share of the scatter, or rounding errors would pay for rules.
_LEAST_LEFT = 1e-4
# Weights are rounded to a power of ten that divides the weakest rule's effect into at least this many parts. It lies
# between these shares of the target's spread, which as a share of its mean counts as lying between the last two.
_PARTS_OF_THE_WEAKEST, _FINEST, _FINEST_IN_A_BAG, _COARSEST = 4, 1e-4, 1e-3, 0.02
_LEAST_SPREAD, _SPREAD_OF_LOGS = 1e-6, 0.5
# The baseline and the weights are fitted in turn until no weight moves by more than this, or so many times.
_SETTLED, _MOST_TURNS = 1e-3, 40


class MeasuredObjective(Objective):
    max_rules = 16
    is_drawn_to_small_rules = True

    def __init__(self) -> None:
        self.outputs = [0]

    def label(self, cases: Cases, output: int) -> Label | None:
        return None

    def settled(self, task: Task, cases: Cases, rng: np.random.Generator) -> Task:
        pilot = replace(task, kept=(), max_rules=0)
        pilot = self._given(pilot, cases, mean_prediction(task.targets, task.weights), 0)
        selection = Selection(pilot, significant_penalty(pilot), deepcopy(rng), ONE_THREAD)
        for size in _PILOT_BATCHES:
            selection.task, n_before = replace(selection.task, max_rules=size), len(selection.rules)
            if len(selection.grow().rules) == n_before:
                break
            price = selection.penalised_deviance - selection.fit.deviance
            selection.on(self._given(task, cases, selection.fit.predictions, price))
        return replace(
            task, targets=selection.task.targets, weights=selection.task.weights, found=tuple(selection.rules)
        )

    def _given(self, task: Task, cases: Cases, predictions: Array, price: float) -> Task:
        """The task with its weights divided by the dispersion that these predictions leave."""

        def dispersion(predictions: Array) -> float:
            # The variance of a rule's gradient on noise, over the curvature that stands in for it.
            gradients, curvatures = task.derivatives(predictions)
            return float((gradients**2).sum() / curvatures.sum())

        whole, n_rows = dispersion(mean_prediction(task.targets, task.weights)), len(task.targets)
        left = dispersion(predictions) * n_rows / max(n_rows - price, _FEWEST_LEFT * n_rows)
        found = significant(max(min(left, whole), _LEAST_LEFT * whole), 6)
        return replace(task, weights=task.weights / (found if found > 1e-20 else 1.0), kept=())


class AmountObjective(MeasuredObjective):
    """Fitted to the rates less the `centre` and over the `scale`.

    The cases that it is built on and learns from have their wild values tamed.
    So do the rules' figures, from which such a value could otherwise be worked out.
    """

    link: Link
    has_heavy_tails = True
    grain = FINE

    def __init__(self, cases: Cases) -> None:
        super().__init__()
        self._centre, self._scale = self._centre_and_scale(cases)

    def _centre_and_scale(self, cases: Cases) -> tuple[float, float]:
        return 0.0, significant(cases.tally[1] / cases.tally[2], 6) or 1.0

    def response(self, cases: Cases, output: int) -> Response:
        return self._rates(cases)(cases, output)

    def responder(self, sample: Cases, totals: Array) -> Responder:
        return self._rates(sample)

    def _rates(self, cases: Cases) -> OfRates:
        return OfRates(self._centre, self._scale, float(np.mean(cases.y["exposure"])))

    def finished(self, terms: list[Term], finish: Finish) -> Sum:
        spread = float(np.clip(self.response(finish.cases, 0).targets.std(), _LEAST_SPREAD, _SPREAD_OF_LOGS))
        rounding = _rounding(terms, spread, finish, ratios=True)
        found, base = self._rules_and_base(terms, rounding, finish)
        return replace(found, base=(math.log(significant(base, rounding.decimals + 1)),))

    def _rules_and_base(self, terms: list[Term], rounding: Rounding, finish: Finish) -> tuple[Sum, float]:
        """The base is set last, on all rows, so that it makes up for the rounding of the weights."""
        found = _without_base(terms, self.link, rounding, finish)
        found = without_telling_means(found, finish.cases, finish.support.outside, finish.threads)
        sums = partial(_sums_for_base, self._base_sums, found, self._centre)
        total, weight = finish.cases.add_up(sums, columns_of([rule.premise for rule in found.rules]), finish.threads)
        return found, self._centre + float(total / weight)

    @staticmethod
    @abstractmethod
    def _base_sums(amounts: Array, exposures: Array, predictions: Array) -> tuple[Array, Array]:
        """Their weighted sums' ratio is the best prediction for a row that meets no rule, as seen from the centre."""


def _sums_for_base(by_row: Callable[..., tuple[Array, Array]], found: Sum, centre: float, part: Cases) -> Array:
    """`found` has no base."""
    terms = by_row(part.y["amount"] - centre, part.y["exposure"], _predictions(found, part, ONE_THREAD))
    return np.array([(own * part.weights).sum() for own in terms])


class SquaredObjective(AmountObjective):
    loss, link = Squared(), Identity()

    def _centre_and_scale(self, cases: Cases) -> tuple[float, float]:
        # Measured from one of the values, so that a constant target has no spread at all.
        first = float(cases.y["amount"][0])
        offsets = cases.y["amount"] - first
        mean = float(np.average(offsets, weights=cases.weights))
        spread = math.sqrt(np.average((offsets - mean) ** 2, weights=cases.weights))
        return first + mean, significant(spread, 6) or abs(first) * 1e-11 or 1.0

    def finished(self, terms: list[Term], finish: Finish) -> Sum:
        terms = [replace(term, weight=term.weight * self._scale) for term in terms]
        rounding = _rounding(terms, self._scale, finish, ratios=False)
        found, base = self._rules_and_base(terms, rounding, finish)
        return replace(found, base=(round(base, rounding.decimals) + 0.0,))

    @staticmethod
    def _base_sums(amounts: Array, exposures: Array, predictions: Array) -> tuple[Array, Array]:
        return amounts - predictions, exposures


class GammaObjective(AmountObjective):
    loss, link = Gamma(), Log()

    @staticmethod
    def _base_sums(amounts: Array, exposures: Array, predictions: Array) -> tuple[Array, Array]:
        return amounts / predictions, exposures


class PoissonObjective(AmountObjective):
    loss, link = Poisson(), Log()

    @staticmethod
    def _base_sums(amounts: Array, exposures: Array, predictions: Array) -> tuple[Array, Array]:
        return amounts, predictions * exposures


class HazardObjective(MeasuredObjective):
    loss = Poisson()

    def response(self, cases: Cases, output: int) -> Response:
        return self._at_risks(RiskSets.of(cases.y), cases, np.ones(len(cases)))

    def responder(self, sample: Cases, totals: Array) -> Responder:
        sets = RiskSets.of(sample.y)
        return OfHazards(sets.times, *sets.lived_through(self.loss.inverse_link(totals[0]), sample.fit_weights))

    def refined(self, fitted: Fitted, learned: Learned, cases: Cases) -> Fitted:
        """Weights that were fitted to the rows' own events end at the greatest partial likelihood."""
        if learned.observed is not None or fitted.task.kept:
            return fitted
        sets = RiskSets.of(cases.y)
        for _ in range(_MOST_TURNS):
            response, before = self._at_risks(sets, cases, fitted.fit.predictions), fitted.fit.coefficients
            task = replace(fitted.task, targets=response.targets, weights=response.weights)
            fitted = Fitted.of(task, fitted.effects, before, fitted.ridge)
            if np.abs(fitted.fit.coefficients - before)[1:].max(initial=0) < _SETTLED:
                break
        return fitted

    def finished(self, terms: list[Term], finish: Finish) -> Sum:
        rounding, cases = _rounding(terms, _SPREAD_OF_LOGS, finish, ratios=True), finish.cases
        found = _without_base(terms, Log(), rounding, finish)
        risks = _predictions(found, cases, finish.threads)
        start = significant(math.exp(-np.average(np.log(risks), weights=cases.weights)), rounding.decimals)
        counts = cases.frequencies if cases.copies is None else np.ones(len(cases))
        curve = coarse_curve(cases.y, start * risks, cases.weights, cases.people, counts)
        return replace(found, base=(math.log(start),), link=Hazard(curve))

    def _given(self, task: Task, cases: Cases, predictions: Array, price: float) -> Task:
        response = self._at_risks(RiskSets.of(cases.y), cases, predictions)
        return replace(task, targets=response.targets, weights=response.weights, kept=())

    def _at_risks(self, sets: RiskSets, cases: Cases, risks: Array) -> Response:
        exposures = sets.exposures(risks, cases.fit_weights)
        rates = cases.y["amount"] / np.where(exposures > 0, exposures, 1)
        return Response(rates, cases.fit_weights * exposures)


def _rounding(terms: list[Term], spread: float, finish: Finish, ratios: bool) -> Rounding:
    weakest = min((term.reach for term in terms if term.conditions and term.weight), default=spread / 100)
    finest = _FINEST_IN_A_BAG if finish.is_bag else _FINEST
    unit = min(max(weakest / _PARTS_OF_THE_WEAKEST, finest * spread), _COARSEST * spread)
    return Rounding(-math.floor(math.log10(unit) + 1e-9), ratios)


def _without_base(terms: list[Term], link: Link, rounding: Rounding, finish: Finish) -> Sum:
    return replace(sum_of(terms, link, finish.cases, finish.support, rounding, finish.threads), base=(0.0,))


def _predictions(found: Sum, cases: Cases, threads: Threads) -> Array:
    matcher = Matcher([rule.premise for rule in found.rules], cases.table)
    return np.concatenate(matcher.map(lambda matches: found.apply(matches).predictions[0], threads))
