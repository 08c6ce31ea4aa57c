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
    """Evolved bit masks that each name a class or stay silent, and vote.

    A row becomes a string of bits, with one bit for each bin or category of each column. A genetic algorithm evolves
    masks over these bits, in one group, or *camp*, for each operator. The masks that are the best for some training row
    become rules, which read "at least k of these hold".

    Where no rule matches, the model abstains. So report `coverage`, the share of rows that it answers, beside its
    accuracy.

    Parameters
    ----------
    population_size : int, default=300
        The number of masks in all camps together.
    n_generations : int, default=100
        The most generations to evolve.
    carry_over : float, default=0.4
        The share of each generation that is not made by crossover.
    mutation_rate : float, default=0.6
        The rate of mutation in the first generation. It falls linearly to 0.
    fitness_threshold : float, default=None
        If given, a camp stops evolving once its best mask has this fitness.
    operators : sequence of {"and", "or", "xor"}, default=("and", "or", "xor")
        The camps. An "and" mask lists required values, an "or" mask lists permitted values, and an "xor" mask is a
        prototype row.
    and_threshold : float, default=0.75
        How closely a row must agree with an "and" mask to match it, from above 0 to 1.
    or_threshold : float, default=0.95
        The same for an "or" mask.
    xor_agreement : float, default=0.4
        The same for an "xor" mask, from 0 to 1.
    error_penalty : float, default=1.0
        What a mask's fitness loses for a row that it gets wrong, where a right one gains 1.
    n_bins : int, default=4
        The number of quantile bins for each numeric column.
    abstain_label : label, default=None
        What `predict` gives for a row that no rule matches. By default, the commonest class.
    class_weight : dict or "balanced", default=None
        A factor for the rows of each class. "balanced" gives every class the same total weight.
    weight_kind : {"counts", "survey"}, default=None
        Whether a row weight of k stands for k cases, or only says how much one case matters. By default this is told
        from the weights.
    keep_columns : list or True, default=None
        Columns to use even if they look like an identifier, a counter or the label of a unit. True keeps all.
    keep_classes : bool or list, default=False
        Whether to learn a class of a handful of rows, which is otherwise left out as a typing error. A list names the
        classes to keep.
    copies : bool, default=None
        Whether equal rows are copies of one case, or different cases. By default this is told from the table.
    positive : label, default=None
        The class to find. Of two classes, the default is the one spelled like a yes, or else the rarer.
    threshold : float or "auto", default=None
        The probability from which the positive class is predicted. By default the likeliest class is predicted. "auto"
        takes the base rate if a class is rare.
    random_state : int, RandomState or None, default=None
        The seed of the evolution. The same data and whole number give the same result.
    n_jobs : int, default=None
        The number of threads: one by default, and one for each core with -1. The result does not depend on it.

    Attributes
    ----------
    rules_ : RuleSet
        The model: the voting rules of each camp.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the rules' influence.
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names.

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
                rule_for_one_class(own.premise, own.weight, cases.target.classes.summary(next(counts), own.label))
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
