"""The estimator: bits, evolution, and the token holders as voting rules."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice, check_count, check_number
from roughcut._core.progress import Progress
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.learners.base import RuleClassifier
from roughcut.learners.bit_string.bits import Bits
from roughcut.learners.bit_string.evolution import Population
from roughcut.learners.bit_string.scoring import OPERATORS, PackedScorer, needed_by_size
from roughcut.rules import Premise, RuleSet, Vote
from roughcut.rules.model.matching import tallies
from roughcut.rules.model.rule import rule_for_one_class
from roughcut.table import Cases
from roughcut.table.attribute import plain_label

_ROWS_FOR_THREADS = 10_000


@dataclass(frozen=True)
class _Voter:
    premise: Premise
    label: int
    weight: float


class BitStringClassifier(RuleClassifier):
    """Evolved bit masks that each name a class or stay silent, and vote. Its rules read "at least k of these hold".

    Where no voter fires, the model abstains, so report `coverage` beside its accuracy.

    Parameters
    ----------
    population_size : masks in all camps together. There is a camp for each of the `operators`.
    n_generations : the most generations. With `fitness_threshold`, a camp stops once its best fitness reaches it.
    carry_over : the share of each generation that is not made by crossover.
    mutation_rate : the first generation's; it falls linearly to 0.
    operators : some of "and" (a mask lists required values), "or" (permitted ones) and "xor" (a prototype).
    and_threshold, or_threshold, xor_agreement : how closely a row must match for a mask of each camp to fire.
    error_penalty : what a wrong row costs, where a right one gains 1.
    n_bins : quantile bins for each numeric attribute.
    abstain_label : what `predict` gives on abstaining; by default the commonest class.
    class_weight : None, "balanced", or a dict by class.
    weight_kind, keep_columns, keep_classes, copies : see `WeightedRuleClassifier`.
    positive, threshold : see `RuleSet.with_threshold`.

    Attributes
    ----------
    rules_ : the voters, as a `RuleSet` in camps.

    Examples
    --------
    >>> X, y = {"colour": ["red", "blue", "grey", "grey"] * 5}, ["A", "B", "A", "B"] * 5
    >>> model = BitStringClassifier(operators=["and"], abstain_label="?", random_state=0).fit(X, y)
    >>> model.predict({"colour": ["red", "blue"]}).tolist()
    ['A', 'B']
    """

    method = "bit-string"
    _scorer = PackedScorer

    def __init__(
        self,
        *,
        population_size: int = 300,
        n_generations: int = 100,
        carry_over: float = 0.4,
        mutation_rate: float = 0.6,
        fitness_threshold: float | None = None,
        operators: Any = OPERATORS,
        and_threshold: float = 0.75,
        or_threshold: float = 0.95,
        xor_agreement: float = 0.4,
        error_penalty: float = 1.0,
        n_bins: int = 4,
        abstain_label: Any = None,
        class_weight: Any = None,
        weight_kind: Literal["counts", "survey"] | None = None,
        keep_columns: Any = None,
        keep_classes: Any = False,
        copies: bool | None = None,
        positive: Any = None,
        threshold: float | Literal["auto"] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.population_size = population_size
        self.n_generations = n_generations
        self.carry_over = carry_over
        self.mutation_rate = mutation_rate
        self.fitness_threshold = fitness_threshold
        self.operators = operators
        self.and_threshold = and_threshold
        self.or_threshold = or_threshold
        self.xor_agreement = xor_agreement
        self.error_penalty = error_penalty
        self.n_bins = n_bins
        self.abstain_label = abstain_label
        self.class_weight = class_weight
        self.weight_kind = weight_kind
        self.keep_columns = keep_columns
        self.keep_classes = keep_classes
        self.copies = copies
        self.positive = positive
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, cases: Cases, threads: Threads) -> RuleSet:
        operators, bits = self._checked_operators(), Bits(cases, self.n_bins)
        camps: list[list[_Voter]] = [[]]
        if bits.length and np.count_nonzero(cases.counts) > 1:
            camps = self._evolve(operators, bits, cases, threads if len(cases) >= _ROWS_FOR_THREADS else ONE_THREAD)
        counts = iter(tallies([voter.premise for camp in camps for voter in camp], cases, threads=threads))
        rules = tuple(
            tuple(
                rule_for_one_class(own.premise, own.weight, cases.target.summary(next(counts), own.label))
                for own in camp
            )
            for camp in camps
        )
        decision = self._decision(cases)
        if self.abstain_label is not None and np.count_nonzero(cases.counts) > 1:
            decision = replace(decision, abstain_label=plain_label(self.abstain_label))
        return self._rule_set(cases, Vote(rules, tuple(cases.prior.tolist())), decision)

    def _evolve(self, operators: list[str], bits: Bits, cases: Cases, threads: Threads) -> list[list[_Voter]]:
        population = Population(self.population_size, operators, self.carry_over, bits, cases, self._generator())
        settings = {"and": self.and_threshold, "or": self.or_threshold, "xor": self.xor_agreement}
        needed = [needed_by_size(name, settings[name], len(bits.of_row), bits.length) for name in operators]
        scorer, camps = self._scorer(bits, cases, self.error_penalty), population.camps
        figures, running = np.zeros((3, self.population_size)), list(range(len(camps)))

        def score(camp: int) -> None:
            members = camps[camp]
            figures[:, members] = scorer(
                population.masks[members], population.labels[members], needed[camp], operators[camp] == "xor"
            )

        fitness, quality, tokens = figures
        with Progress("evolving") as progress:
            for generation in range(self.n_generations + 1):
                progress.update(f"generation {generation} of {self.n_generations}")
                threads.map(score, running)
                if self.fitness_threshold is not None:
                    running = [camp for camp in running if fitness[camps[camp]].max() < self.fitness_threshold]
                if not running or generation == self.n_generations:
                    break
                bred = population.bred(
                    tokens + quality / 2, tokens, self.mutation_rate * (1 - generation / self.n_generations)
                )
                for camp in running:
                    population.masks[camps[camp]] = bred[camps[camp]]

        def voter(camp: int, member: int) -> _Voter:
            mask: Array = population.masks[member]
            conditions, n_certain = bits.conditions(mask != (operators[camp] == "xor"), operators[camp] == "or")
            at_least = int(needed[camp][mask.sum()]) - n_certain
            conditions = conditions if at_least > 0 else ()
            premise = Premise(conditions, at_least if 0 < at_least < len(conditions) else None)
            return _Voter(premise, int(population.labels[member]), float(f"{quality[member] ** 4:.6g}"))

        ranked = np.argsort(-quality, kind="stable")
        return [
            [voter(camp, m) for m in ranked if own.start <= m < own.stop and tokens[m] > 0]
            for camp, own in enumerate(camps)
        ]

    def _checked_operators(self) -> list[str]:
        check_count("population_size", self.population_size, 2, 100_000)
        check_count("n_generations", self.n_generations, 0)
        check_count("n_bins", self.n_bins, 2, 1000)
        check_number("error_penalty", self.error_penalty)
        for name in ("carry_over", "mutation_rate", "xor_agreement"):
            check_number(name, getattr(self, name), 0, 1)
        for name in ("and_threshold", "or_threshold"):
            check_number(name, getattr(self, name), 1e-6, 1)
        if self.fitness_threshold is not None:
            check_number("fitness_threshold", self.fitness_threshold, -np.inf)
        given = self.operators.split(",") if isinstance(self.operators, str) else self.operators
        operators = list(dict.fromkeys(str(name).strip().lower() for name in given or ()))
        if not operators:
            raise RoughcutError("operators must name at least one of 'and', 'or' and 'xor'.")
        for name in operators:
            check_choice("Each operator", name, OPERATORS)
        return operators
