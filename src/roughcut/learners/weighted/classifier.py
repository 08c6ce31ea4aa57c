"""The estimator: bins, a selection of rules for each class, and their weights as a RuleSet."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.distribution import run_all
from roughcut._core.errors import RoughcutError, check_count, check_number, note
from roughcut._core.progress import Progress
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.cuts.methods import given_partitions
from roughcut.learners.base import RuleClassifier
from roughcut.learners.weighted.assembly import Term, average, sum_of, terms_of
from roughcut.learners.weighted.bins import Bins
from roughcut.learners.weighted.guidance import Kept, note_flips, read_directions, read_kept, required_sign
from roughcut.learners.weighted.learning import Validation, learn_class
from roughcut.learners.weighted.selection import Candidate, Selection, Task
from roughcut.rules import Condition, Premise, RuleSet
from roughcut.rules.model.matching import Matcher
from roughcut.table import Cases
from roughcut.table.folds import deal
from roughcut.table.partition import Partition
from roughcut.table.weights import effective_size

MAX_RULES = 16
MEMBER_RULES = 48
# More rows than this hardly change sixteen rules, so they are searched on a sample. Their counts use every row.
SEARCH_ROWS = 50_000
_FOLDS = 4
# Weights that keep this share of the rows' evidence are as good as even.
_EVEN_WEIGHTS = 0.8
_CELLS_FOR_THREADS = 100_000


class WeightedRuleClassifier(RuleClassifier):
    """A few overlapping rules, each with cuts of its own, whose weights add up to the log-odds.

    Parameters
    ----------
    max_rules : the most rules, per class if there are more than two. In a bag it holds for each member. None is 16,
        or 48 for a member.
    max_conditions : the most conditions in a rule. Each is an interval, up to eight categories, or missingness.
    min_support : the fewest rows that a rule may cover; below 1, their share.
    n_bags : above 1, the mean of that many models, each on three quarters of the rows. More accurate, and larger.
    fixed_cuts : the only cuts that rules may use on a column, such as `{"age": [18, 65]}`.
    keep_rules : rules that must be in the model, as `Rule` or as text such as "age > 60 AND smoker = yes". Their
        weights are fitted, and they count towards `max_rules`. A score holds only if they came from other rows.
    monotone : "up" or "down" by column: the positive class's probability only rises, or only falls, with it.
    class_weight : None, "balanced", or a dict by class.
    weight_kind : "counts" if a sample weight of k means k cases, or "survey" if it only says how much one case
        matters. By default, whole numbers are counts and fractions are survey weights.
    keep_columns : columns to use even if they look like an identifier, a counter or a unit; True for all.
    keep_classes : True to learn a class of a handful of rows, which is otherwise left out as a typing error.
    copies : whether equal rows are copies of one case (True) or different cases (False). By default the table tells.
    positive, threshold : see `RuleSet.with_threshold`.

    Attributes
    ----------
    rules_ : the model, a `RuleSet`.
    feature_importances_ : each column's share of the rules' influence. See `RuleSet.importances`.

    Examples
    --------
    >>> X = {"age": list(range(20, 80)), "smoker": ["yes", "no"] * 30}
    >>> y = ["ill" if age >= 50 and smoker == "yes" else "well" for age, smoker in zip(*X.values())]
    >>> print(WeightedRuleClassifier(random_state=0).fit(X, y).rules_[0])
    IF age > 49.5 AND smoker = yes THEN ill
    """

    method = "weighted"

    def __init__(
        self,
        *,
        max_rules: int | None = None,
        max_conditions: int = 4,
        min_support: float = 0,
        n_bags: int = 1,
        fixed_cuts: Mapping[Any, Any] | None = None,
        keep_rules: Any = None,
        monotone: Mapping[Any, Any] | None = None,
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
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.min_support = min_support
        self.n_bags = n_bags
        self.fixed_cuts = fixed_cuts
        self.keep_rules = keep_rules
        self.monotone = monotone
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
        plan, rng = self._plan(cases), self._generator()
        if self.n_bags == 1:
            terms = plan.terms(cases.sample(SEARCH_ROWS, rng, threads), rng, threads, member=False)
        else:
            pools = [(cases.sample(SEARCH_ROWS * 4 // 3, seed), seed) for seed in rng.spawn(self.n_bags)]
            terms = average(run_all([partial(plan.bag_terms, *pool) for pool in pools], self.n_jobs, "fitting, bags"))
        note_flips(plan.kept, terms, cases.classes)
        decimals = 2 if self.n_bags == 1 else 3
        outputs = cases.target.outputs(plan.positive)
        return self._rule_set(cases, sum_of(terms, outputs, cases, plan.min_support, decimals, threads))

    def _prescribed(self, cases: Cases) -> list[Condition]:
        kept = read_kept(self.keep_rules, cases, self.max_conditions)
        return [*super()._prescribed(cases), *(condition for rule in kept for condition in rule.conditions)]

    def _plan(self, cases: Cases) -> "_Plan":
        max_rules = (MAX_RULES if self.n_bags == 1 else MEMBER_RULES) if self.max_rules is None else self.max_rules
        check_count("max_rules", max_rules, 0, 1000)
        check_count("max_conditions", self.max_conditions, 1, 16)
        check_count("n_bags", self.n_bags, 1, 1000)
        check_number("min_support", self.min_support)
        positive, directions = self._positive(cases), read_directions(self.monotone, cases.table)
        if directions and positive is None and len(cases.target.outputs(positive)) > 1:
            raise RoughcutError("With more than two classes, a direction needs a positive class. Name one.")
        if directions and self.positive is None and positive is not None:
            note(f"The directions are those of the probability of {cases.classes[positive]!r}, the positive class.")
        kept = read_kept(self.keep_rules, cases, self.max_conditions)
        if any(sum(rule.label in (None, label) for rule in kept) > max_rules for label in range(len(cases.classes))):
            raise RoughcutError(f"There are more rules to keep than max_rules, which is {max_rules}. Raise it.")
        total = cases.counts.sum()
        min_support = self.min_support * (total if self.min_support < 1 else 1)
        fixed = given_partitions(cases.table, self.fixed_cuts)
        return _Plan(max_rules, self.max_conditions, min_support, cases.counts, fixed, directions, kept, positive)


@dataclass(frozen=True)
class _Plan:
    """The checked settings, which apply alike to the whole table, a sample or a bag."""

    max_rules: int
    max_conditions: int
    min_support: float
    class_counts: Array
    fixed: dict[int, Partition]
    directions: dict[int, int]
    kept: list[Kept]
    positive: int | None

    def terms(self, cases: Cases, rng: np.random.Generator, threads: Threads, member: bool) -> list[Term]:
        bins = Bins.of(cases, self.fixed, self.directions, threads)
        labels = cases.target.outputs(self.positive)
        folds = None if len(cases) < 3 * _FOLDS else deal(cases, _FOLDS, bins.codes, rng)
        inner = threads if len(labels) == 1 and bins.codes.size >= _CELLS_FOR_THREADS else ONE_THREAD
        outer = threads if len(labels) > 1 else ONE_THREAD

        seeds = dict(zip(labels, rng.spawn(len(labels)), strict=True))

        def learn(label: int, n_tasks: int) -> Selection:
            progress.update(f"class {labels.index(label) + 1} of {len(labels)}")
            validation = Validation(folds, cases.groups, n_tasks)
            return learn_class(self._task(cases, bins, label), validation, member, deepcopy(seeds[label]), inner)

        with Progress("fitting") as progress:
            found = dict(zip(labels, outer.map(partial(learn, n_tasks=len(labels)), labels), strict=True))
            bare = [label for label, own in found.items() if len(own.rules) == len(own.task.kept)]
            if len(bare) < len(labels):
                # One class has shown that the table is not noise, so the others need only the usual evidence.
                found.update(zip(bare, outer.map(partial(learn, n_tasks=1), bare), strict=True))
            return terms_of(labels, list(found.values()), cases)

    def bag_terms(self, cases: Cases, rng: np.random.Generator) -> list[Term]:
        return self.terms(_bag(cases, rng), rng, ONE_THREAD, member=True)

    def _task(self, cases: Cases, bins: Bins, label: int) -> Task:
        way = 1 if label == self.positive else -1
        directions = {cases.table.columns[at].name: way * direction for at, direction in self.directions.items()}
        premises = [rule.conditions for rule in self.kept if rule.label in (None, label)]
        covers = Matcher([Premise(own) for own in premises], cases.table).covers().view(np.uint8) if premises else ()
        targets, share = (cases.y == label).astype(np.float64), cases.prior[label]
        # Class weights repeat rows without adding evidence. This undoes their effect on the noise of a gain.
        others = (cases.prior @ cases.class_weights - share * cases.class_weights[label]) / max(1 - share, 1e-12)
        noise = (1 - share) * cases.class_weights[label] + share * others
        return Task(
            bins=bins.turned(way),
            targets=targets,
            costs=cases.costs / (noise or 1.0),
            support=cases.weights * (self.class_counts / np.maximum(cases.counts, 1e-300))[cases.y],
            kept=tuple(
                Candidate(cover, required_sign(own, directions), conditions=own)
                for own, cover in zip(premises, covers, strict=True)
            ),
            max_rules=self.max_rules,
            max_conditions=self.max_conditions,
            min_support=self.min_support,
            weighted=effective_size(cases.weights) < _EVEN_WEIGHTS * len(cases),
        )


def _bag(cases: Cases, rng: np.random.Generator) -> Cases:
    """Three quarters of the rows, or of the groups, with the classes' shares of the whole."""
    part = cases.take(np.flatnonzero(deal(cases, 4, [rng.permutation(len(cases))], rng) != rng.integers(4)))
    if not (part.counts[cases.counts > 0] > 0).all():
        return cases
    shares = (cases.counts / cases.counts.sum()) / np.maximum(part.counts / part.counts.sum(), 1e-300)
    return replace(part, class_weights=cases.class_weights * shares)
