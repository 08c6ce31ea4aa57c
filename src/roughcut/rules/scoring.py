"""The steps that turn matching rules into probabilities, and probabilities into a class."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.rules.matching import Matcher
from roughcut.rules.rule import Step
from roughcut.table import Table

if TYPE_CHECKING:
    from roughcut.rules.ruleset import RuleSet

# Probabilities this close count as equal, so that the last bit of an exponential cannot decide a class.
TIE = 1e-12


class Scorer:
    """Scores one table by one rule set."""

    def __init__(self, model: RuleSet, table: Table) -> None:
        self.model, self.table = model, table
        self.matcher = Matcher(model.rules, table, model.missing_kinds)
        self._receivers = model.receivers()
        self._answers = np.array([rule.probabilities or model.fallback for rule in model.rules] + [model.fallback]).T

    def score(self, threads: Threads = ONE_THREAD) -> tuple[Array, Array]:
        """Each row's probabilities, and the step that gave them (the number of steps for the fallback)."""
        probabilities = np.empty((self.table.n_rows, len(self.model.classes)))
        steps = np.empty(self.table.n_rows, dtype=np.uint8)

        def fill(rows: slice, met: Array) -> None:
            block, steps[rows] = self.score_block(met)
            for index, of_class in enumerate(block):
                probabilities[rows, index] = of_class

        self.matcher.map(fill, threads)
        return probabilities, steps

    def score_block(self, met: Array) -> tuple[Array, Array]:
        """As `score` for one block, with the classes along the first axis."""
        model = self.model
        probabilities = np.repeat(np.array(model.fallback)[:, None], met.shape[1], axis=1)
        steps = np.full(met.shape[1], len(model.steps), dtype=np.uint8)
        open_rows: Array | slice = slice(None)
        for number, step in enumerate(model.steps):
            answer, answered = self._apply(step, met[:, open_rows])
            if not answered.all():
                open_rows, answer = np.arange(len(steps))[open_rows][answered], answer[:, answered]
            probabilities[:, open_rows], steps[open_rows] = answer, number
            open_rows = np.flatnonzero(steps == len(model.steps))
            if not len(open_rows):
                break
        return probabilities, steps

    def shares(self, step: Step, met: Array) -> Array:
        """How much of each rule's weight counts for each row in this step: 0, 1, or a fraction in a partial vote."""
        needed = self.matcher.needed
        listed = np.zeros((len(needed), 1), dtype=bool)
        listed[[rule for ballot in step.ballots for rule in ballot]] = True
        if step.kind == "first":
            return np.asarray(np.arange(len(needed))[:, None] == self._first(step, met))
        if step.kind == "partial-vote":
            return np.asarray(listed * met / np.maximum(needed, 1))
        return np.asarray(listed & (met >= needed))

    def _apply(self, step: Step, met: Array) -> tuple[Array, Array]:
        if step.kind == "first":
            first = self._first(step, met)
            return self._answers[:, first], first < len(met)
        if step.kind == "log-odds":
            totals = self._totals(step, step.ballots[0], met)
            totals = totals.round(12)  # Or the last bit of a sum would break an exact tie.
            totals -= totals.max(axis=0)
            np.exp(totals, out=totals)
            return totals / totals.sum(axis=0), np.ones(met.shape[1], dtype=bool)
        mean, n_cast = np.zeros((len(self.model.classes), met.shape[1])), np.zeros(met.shape[1])
        for ballot in step.ballots:
            totals = self._totals(step, ballot, met)
            cast = totals.sum(axis=0)
            mean += totals / np.where(cast > 0, cast, 1)
            n_cast += cast > 0
        return mean / np.maximum(n_cast, 1), n_cast > 0

    def _first(self, step: Step, met: Array) -> Array:
        """The position of the first matching rule, or the number of rules."""
        order = list(step.ballots[0])
        urgency = np.arange(len(order), 0, -1, dtype=np.min_scalar_type(len(order)))[:, None]
        highest = ((met >= self.matcher.needed)[order] * urgency).max(axis=0, initial=0)
        return np.asarray(np.array([len(met), *order[::-1]])[highest])

    def _totals(self, step: Step, ballot: tuple[int, ...], met: Array) -> Array:
        # Added rule by rule, in the order that the exports use, so that all give the same floats.
        totals = np.zeros((len(self.model.classes), met.shape[1]))
        totals += np.array(step.base or 0.0).reshape(-1, 1)
        for position in ballot:
            rule = self.model.rules[position]
            if step.kind == "partial-vote":
                totals[self._receivers[position]] += met[position] * (rule.weight / max(rule.needed, 1))
            else:
                totals[self._receivers[position]] += (met[position] >= rule.needed).view(np.uint8) * float(rule.weight)
        return totals


def choose(probabilities: Array, order: list[int], positive: int | None, threshold: float | None) -> Array:
    """Each row's class: the positive one if it reaches the threshold, else the likeliest, first in `order` on ties."""
    if threshold is not None:
        order = [index for index in order if index != positive] or order
    ranked = probabilities.T[order]
    chosen = np.array(order)[(ranked >= ranked.max(axis=0) - TIE).argmax(axis=0)]
    if threshold is not None and positive is not None:
        chosen[probabilities[:, positive] >= threshold - TIE] = positive
    return np.asarray(chosen)
