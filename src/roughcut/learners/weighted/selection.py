"""Choosing the rules for one class against the rest: add while a rule pays, then take each out and look for better."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.special import logit

from roughcut._core.arrays import Array
from roughcut._core.threads import Threads
from roughcut.learners.weighted import rule_kernels as kernels
from roughcut.learners.weighted.bins import Bins
from roughcut.learners.weighted.logistic import Fit, Patterns
from roughcut.rules import Condition

_STALLED_STARTS = 16
_STARTS_PER_BATCH = 4


@dataclass(frozen=True)
class Prices:
    """The ridge on the weights, and what a rule's `first` condition and each `later` one must gain in deviance."""

    ridge: float
    first: float
    later: float

    def of(self, length: float) -> float:
        return self.first + self.later * (length - 1)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A rule: the rows that it covers (uint8), and its length, in which an interval with two ends or a set
    counts as more than one condition. `bound` is the sign that its weight must keep, or 0.

    A searched rule has a `shape` over bins (see `rule_kernels`), and one that the user keeps has `conditions`.
    """

    cover: Array
    bound: int
    length: float = 1.0
    shape: tuple[Array, Array, Array] | None = None
    conditions: tuple[Condition, ...] = ()
    size: int = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", int(np.count_nonzero(self.cover)))

    def repeats(self, other: "Candidate") -> bool:
        """Whether the two cover the same rows or the opposite ones, so that one weight could serve for both."""
        if self.size == other.size and np.array_equal(self.cover, other.cover):
            return True
        return self.size + other.size == len(self.cover) and not (self.cover & other.cover).any()


@dataclass(frozen=True, kw_only=True, eq=False)
class Task:
    """One class against the rest. `targets` lie between 0 and 1, and `support` weighs the rows for `min_support`."""

    bins: Bins
    targets: Array
    costs: Array
    support: Array
    kept: tuple[Candidate, ...]
    max_rules: int
    max_conditions: int
    min_support: float
    weighted: bool


# A sign for the weight, and where the search begins: at a rule, at half of an attribute, or with no condition.
Start = tuple[int, Candidate | int | None]

_BOTH_SIGNS: list[Start] = [(1, None), (-1, None)]


class Selection:
    """A list of `rules` and their `fit`, which `grow` and `revise` improve."""

    def __init__(self, task: Task, prices: Prices, rng: np.random.Generator, threads: Threads) -> None:
        self.task, self.prices, self._rng, self._threads = task, prices, rng, threads
        self._attributes = np.arange(len(task.bins.codes))
        self._undirected = np.flatnonzero(task.bins.facts[:, kernels.DIRECTION] == 0)
        self._signals = np.empty((2 if task.min_support else 1, len(task.targets)), dtype=np.int64)
        self._terms = kernels.new_terms(prices.first, prices.later)
        if task.min_support:
            scale = 2.0**40 / task.support.sum()
            self._signals[1], self._terms[kernels.MIN_SUPPORT] = np.ceil(task.support * scale), task.min_support * scale
        self.rules = list(task.kept)
        base = logit(((task.targets * task.costs).sum() + 1e-3) / (task.costs.sum() + 2e-3))
        self.fit = self._fitted(self.rules, np.array([base, *(0.0 for _ in self.rules)]))

    @property
    def cost(self) -> float:
        """The deviance plus the prices of the rules."""
        return self._cost(self.rules, self.fit)

    @property
    def chances(self) -> Array:
        return np.asarray(self.fit.chances[self.fit.patterns.of_row])

    def repriced(self, prices: Prices) -> Self:
        self.prices, self._terms[kernels.FIRST_PRICE], self._terms[kernels.PRICE] = prices, prices.first, prices.later
        self.fit = self._refitted()
        return self

    def settle(self, ridge: float) -> Self:
        """Fit the weights under this ridge."""
        self.prices = replace(self.prices, ridge=ridge)
        self.fit = self._refitted()
        return self

    def refitted_to(self, targets: Array, prices: Prices) -> Self:
        """Fit the weights to other targets, and drop each searched rule that no longer pays."""
        self.task, self.prices = replace(self.task, targets=targets), prices
        self.fit = self._fitted(self.rules, self.fit.weights)
        for position in reversed(range(len(self.task.kept), len(self.rules))):
            others, reduced = self.rules[:position] + self.rules[position + 1 :], self._refitted(position)
            if self._cost(others, reduced) <= self.cost:
                self.rules, self.fit = others, self._fitted(others, reduced.weights)
        return self

    def grow(self, blindly: bool = True) -> Self:
        """Add rules while they pay. When none does, try blind starts before giving up."""
        while len(self.rules) < self.task.max_rules and len(self._attributes):
            self._aim_at(self.fit)
            blind = self._blind_starts(_STALLED_STARTS * blindly)
            batches = [blind[at : at + _STARTS_PER_BATCH] for at in range(0, len(blind), _STARTS_PER_BATCH)]
            if not any(self._try(self.rules, self.fit, starts) for starts in (_BOTH_SIGNS, *batches)):
                break
        return self

    def revise(self, passes: int, n_blind: int = 0) -> Self:
        """Take each rule out in turn and keep the best of: itself improved, a new rule, or none."""
        for _ in range(passes):
            before = self.cost
            for rule in self.rules[len(self.task.kept) :]:
                self._revise(self.rules.index(rule), n_blind)
            self.grow(blindly=False)
            if self.cost > before - max(self.prices.first, 1e-3 * before):
                break
        return self

    def _revise(self, position: int, n_blind: int) -> None:
        rule, others = self.rules[position], self.rules[:position] + self.rules[position + 1 :]
        reduced = self._refitted(position)
        self._aim_at(reduced)
        sign = rule.bound or (1 if self.fit.weights[position + 1] > 0 else -1)
        self._try(others, reduced, [(self._random_sign(), None), *self._blind_starts(n_blind), (sign, rule)])
        if self._cost(others, reduced) <= self.cost:
            self.rules, self.fit = others, self._fitted(others, reduced.weights)

    def _random_sign(self) -> int:
        return 1 if self._rng.random() < 0.5 else -1

    def _blind_starts(self, count: int) -> list[Start]:
        """Starts from half of a random attribute, which finds concepts such as XOR that no one condition shows."""
        if not count or self.task.max_conditions < 2:
            return []
        return [(self._random_sign(), at) for at in self._rng.permutation(self._undirected)[:count].tolist()]

    def _aim_at(self, fit: Fit) -> None:
        gradients, curvatures = fit.derivatives(self.task.targets, self.task.costs)
        kernels.pack(gradients, curvatures, self.prices.ridge, self._signals[0], self._terms)

    def _try(self, others: list[Candidate], fit: Fit, starts: list[Start]) -> bool:
        """Search from each start, and keep the best of `others` plus one rule if it beats the present list."""

        def attempt(start: Start) -> tuple[float, list[Candidate], Fit] | None:
            found = self._search(start)
            if found is None or any(found.repeats(r) and (r in others or found.length >= r.length) for r in self.rules):
                return None
            new = self._fitted([*others, found], np.append(fit.weights, 0))
            return self._cost([*others, found], new), [*others, found], new

        best = min(filter(None, self._threads.map(attempt, starts)), key=lambda result: result[0], default=None)
        if best is None or best[0] >= self.cost - 1e-6:
            return False
        self.rules, self.fit = best[1:]
        return True

    def _search(self, start: Start) -> Candidate | None:
        (sign, origin), bins, length = start, self.task.bins, self.task.max_conditions
        if isinstance(origin, Candidate) and origin.shape:
            slots, allowed, prices = (part.copy() for part in origin.shape)
        else:
            slots, allowed, prices = np.full(length, -1), np.zeros((length, bins.width), np.uint8), np.ones(length)
        if isinstance(origin, int):
            n_bins = bins.facts[origin, kernels.N_BINS]
            slots[0] = origin
            allowed[0, : 1 if bins.facts[origin, kernels.N_LEVELS] else max(1, n_bins // 2)] = 1
        terms, failed = self._terms.copy(), np.empty(len(self.task.targets), dtype=np.uint16)
        terms[kernels.SIGN] = sign
        table = bins.codes, bins.facts, self._signals, self._attributes
        net = kernels.improve_rule(*table, terms, True, slots, allowed, prices, failed)
        total = float(prices[slots >= 0].sum())
        # The search estimates a gain with the other weights held, so a rule a little short may pay once they move.
        if not net > -0.5 * self.prices.of(total):
            return None
        bound = sign if len(self._undirected) < len(self._attributes) and bins.directed(slots, allowed) else 0
        return Candidate((failed == 0).view(np.uint8), bound, total, (slots, allowed, prices))

    def _fitted(self, rules: list[Candidate], start: Array) -> Fit:
        patterns = Patterns.of(covers(rules, len(self.task.targets)), self.task.targets, self.task.costs)
        return patterns.fit(start, bounds(rules), self.prices.ridge)

    def _refitted(self, without: int | None = None) -> Fit:
        return self.fit.patterns.fit(self.fit.weights, bounds(self.rules), self.prices.ridge, without)

    def _cost(self, rules: list[Candidate], fit: Fit) -> float:
        return fit.loss + sum(self.prices.of(rule.length) for rule in rules)


def covers(rules: list[Candidate], n_rows: int) -> Array:
    return np.array([rule.cover for rule in rules], dtype=np.uint8).reshape(len(rules), n_rows)


def bounds(rules: list[Candidate]) -> Array:
    return np.array([0, *(rule.bound for rule in rules)], dtype=np.float64)
