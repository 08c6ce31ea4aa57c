"""Stepwise selection of rules: add while a rule pays its price, then take each out and look for a better one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import Threads
from roughcut.learners.weighted.records import Packing, Scoring, Search, Shape
from roughcut.learners.weighted.refit import Fit, Regression
from roughcut.learners.weighted.rule_kernels import improve_rule, pack
from roughcut.learners.weighted.task import Candidate, Task
from roughcut.learners.weighted.wide import STUDENT_ATTRIBUTES, WIDE, most_telling

# Before giving up, forward selection tries this many random starts. It takes them in batches of a fixed size, so
# that threads can share the work and the result does not depend on how many there are.
_RANDOM_STARTS, _STARTS_PER_BATCH = 16, 4
# A smaller saving is rounding.
_TIE = 1e-6
# The rows' support is counted in whole units that add up to this, so that its sums are exact.
_SUPPORT_TOTAL = 2.0**40


@dataclass(frozen=True)
class Penalty:
    """The ridge on the weights, and the prices in deviance of a rule's `first` condition and of each `later` one."""

    ridge: float
    first: float
    later: float

    def price(self, length: Any, n_rules: int) -> Any:
        """Of so many rules with this length in all."""
        return self.first * n_rules + self.later * (length - n_rules)


class _Start(NamedTuple):
    """The sign of the weight that a search is for, and the rule that it begins from, if any."""

    sign: int
    shape: Shape | None = None
    half_of: int | None = None  # Or it begins from half of this attribute's bins.


class _Proposal(NamedTuple):
    penalised_deviance: float
    rules: list[Candidate]
    fit: Fit


class Selection:
    """A list of `rules`, at first the kept ones and any `found`, and their `fit`. The methods improve both in place."""

    def __init__(
        self, task: Task, penalty: Penalty, rng: np.random.Generator, threads: Threads, found: Sequence[Candidate] = ()
    ) -> None:
        self.task, self.penalty, self._rng, self._threads = task, penalty, rng, threads
        table = task.bins.table
        self._undirected = np.flatnonzero(table.direction == 0)
        signals = np.empty((2 if task.min_support else 1, len(task.targets)), dtype=np.int64)
        self._search, self._min_support = Search(signals, np.arange(len(table.codes)), revise=True), -np.inf
        if task.min_support:
            scale = _SUPPORT_TOTAL / task.support.sum()
            signals[1], self._min_support = np.ceil(task.support * scale), float(task.min_support * scale)
        self._empty = Shape.empty(task.max_conditions, table.width)
        self.rules = [*task.kept, *found]
        base = task.loss.baseline(task.targets, task.weights)
        self.fit = self._fitted(self.rules, np.array([base, *(0.0 for _ in self.rules)]))

    @property
    def searched(self) -> list[Candidate]:
        """The rules other than the kept ones."""
        return self.rules[len(self.task.kept) :]

    @property
    def penalised_deviance(self) -> float:
        """The deviance plus the prices of the rules, which is what selection lowers."""
        return self._penalised(self.rules, self.fit)

    def under(self, penalty: Penalty) -> Self:
        """Go on under another penalty. Like the other methods, it changes this selection and returns it."""
        self.penalty, self.fit = penalty, self.fit.again(penalty.ridge)
        return self

    def with_ridge(self, ridge: float) -> Self:
        return self.under(replace(self.penalty, ridge=ridge))

    def on(self, task: Task) -> Self:
        """Go on with the same rules, fitted to this task's targets and weights."""
        self.task = task
        self.fit = self._fitted(self.rules, self.fit.coefficients)
        return self

    def narrowed(self) -> Self:
        """Of a wide table, search only the attributes that best explain what the present fit leaves."""
        table = self.task.bins.table
        if len(table.codes) > WIDE:
            telling = most_telling(table, *self.task.derivatives(self.fit.predictions), STUDENT_ATTRIBUTES)
            self._search = self._search._replace(attributes=np.sort(telling))
        return self

    def refit_and_prune(self, targets: Array, penalty: Penalty) -> Self:
        """Fit the weights to other targets, and drop each searched rule that no longer pays."""
        self.penalty = penalty
        self.on(replace(self.task, targets=targets))
        for position in reversed(range(len(self.task.kept), len(self.rules))):
            self._prune_to(*self._without(position))
        return self

    def grow(self, random_starts: bool = False) -> Self:
        """Forward selection: add rules while they pay. When none does, `random_starts` may yet find one."""
        while len(self.rules) < self.task.max_rules and len(self._search.attributes):
            packing = self._pack(self.fit)
            spare = self._random_starts() if random_starts else []
            batches = [spare[at : at + _STARTS_PER_BATCH] for at in range(0, len(spare), _STARTS_PER_BATCH)]
            both_signs = [_Start(1), _Start(-1)]
            if not any(self._add_best(self.rules, self.fit, packing, starts) for starts in (both_signs, *batches)):
                break
        return self

    def revise(self, passes: int) -> Self:
        """Backfitting: take each rule out in turn, and keep the best of itself improved, a new rule, or none."""
        for _ in range(passes):
            before = self.penalised_deviance
            for rule in self.searched:
                self._revise(self.rules.index(rule))
            self.grow()
            if self.penalised_deviance > before - self.penalty.first:
                break
        return self

    def steps_beside(self, predictions: Array, attributes: list[int]) -> list[Candidate]:
        """For each sign, the one condition on these attributes that would best improve on these predictions."""
        packing = pack(*self.task.derivatives(predictions), self.penalty.ridge, self._search.signals[0])
        search = self._search._replace(attributes=np.array(attributes, dtype=np.int64))
        starts = [_Start(sign, Shape.empty(1, self.task.bins.table.width)) for sign in (1, -1)]
        return [rule for start in starts if (rule := self._find(start, packing, self.penalty, search))]

    def _revise(self, position: int) -> None:
        rule, (others, reduced) = self.rules[position], self._without(position)
        sign = rule.sign or (1 if self.fit.coefficients[position + 1] > 0 else -1)
        starts = [_Start(self._random_sign()), _Start(sign, rule.shape)]
        self._add_best(others, reduced, self._pack(reduced), starts)
        self._prune_to(others, reduced)

    def _without(self, position: int) -> tuple[list[Candidate], Fit]:
        return self.rules[:position] + self.rules[position + 1 :], self.fit.without(position, self.penalty.ridge)

    def _prune_to(self, fewer: list[Candidate], fit: Fit) -> None:
        """Take the shorter list if it is no worse."""
        if self._penalised(fewer, fit) <= self.penalised_deviance:
            self.rules, self.fit = fewer, self._fitted(fewer, fit.coefficients)

    def _random_sign(self) -> int:
        return 1 if self._rng.random() < 0.5 else -1

    def _random_starts(self) -> list[_Start]:
        """Starts from half of a random attribute, which finds concepts such as XOR that no one condition shows."""
        if self.task.max_conditions < 2 or len(self._undirected) > WIDE:
            return []
        attributes = self._undirected.tolist()
        self._rng.shuffle(attributes)
        return [_Start(self._random_sign(), half_of=attribute) for attribute in attributes[:_RANDOM_STARTS]]

    def _pack(self, fit: Fit) -> Packing:
        """Aim the searches that follow at what this fit leaves unexplained."""
        return pack(*self.task.derivatives(fit.predictions), self.penalty.ridge, self._search.signals[0])

    def _add_best(self, others: list[Candidate], fit: Fit, packing: Packing, starts: list[_Start]) -> bool:
        """Search from each start, and keep the best of `others` plus one rule if it beats the present list."""
        coefficients = np.array([*fit.coefficients.tolist(), 0.0])
        # Several starts often end on the same rows, which then need only one fit.
        fits: dict[tuple[int, bytes], Fit] = {}

        def propose(start: _Start) -> _Proposal | None:
            found = self._find(start, packing, self.penalty)
            if found is None:
                return None
            # Only the rule under revision may be repeated, and only in fewer conditions.
            for rule in self.rules:
                if found.repeats(rule) and (rule in others or found.length >= rule.length):
                    return None
            rules, key = [*others, found], (found.sign, found.cover.tobytes())
            if key not in fits:
                fits[key] = self._fitted(rules, coefficients)
            return _Proposal(self._penalised(rules, fits[key]), rules, fits[key])

        proposals = filter(None, self._threads.map(propose, starts))
        best = min(proposals, key=lambda proposal: proposal.penalised_deviance, default=None)
        if best is None or best.penalised_deviance >= self.penalised_deviance - _TIE:
            return False
        self.rules, self.fit = best.rules, best.fit
        return True

    def _find(
        self, start: _Start, packing: Packing, penalty: Penalty, search: Search | None = None
    ) -> Candidate | None:
        bins, table = self.task.bins, self.task.bins.table
        shape = (start.shape or self._empty).copy()
        if (attribute := start.half_of) is not None:
            shape.attributes[0], shape.lengths[0] = attribute, 1
            shape.allowed[0, : 1 if table.n_levels[attribute] else max(1, table.n_bins[attribute] // 2)] = 1
        scoring = Scoring(start.sign, penalty.first, penalty.later, self._min_support, packing)
        failed = np.empty(len(self.task.targets), np.uint16)
        net = improve_rule(table, search or self._search, scoring, shape, failed)
        if not net > 0:
            return None
        length = math.fsum(shape.lengths.tolist())
        directed = len(self._undirected) < len(table.codes) and bins.directed(shape)
        return Candidate((failed == 0).view(np.uint8), start.sign if directed else 0, length, shape)

    def _fitted(self, rules: list[Candidate], start: Array) -> Fit:
        task = self.task
        covers = np.array([rule.cover for rule in rules]) if rules else np.empty((0, len(task.targets)), np.uint8)
        signs = np.array([0] + [rule.sign for rule in rules])
        return Regression.of(task.loss, covers, signs, task.targets, task.weights).fit(start, self.penalty.ridge)

    def _penalised(self, rules: list[Candidate], fit: Fit) -> float:
        return fit.deviance + self.penalty.price(sum([rule.length for rule in rules]), len(rules))
