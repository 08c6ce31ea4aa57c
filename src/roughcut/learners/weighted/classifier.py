"""The estimator, which checks the settings and connects the steps. The package's docstring is the map."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from roughcut._core.distribution import run_all
from roughcut._core.errors import RoughcutError, check_count, check_number, note
from roughcut._core.threads import Threads
from roughcut.cuts.methods import given_partitions
from roughcut.learners.base import RuleClassifier
from roughcut.learners.weighted.assembly import BAG_DECIMALS, DECIMALS, average, sum_of
from roughcut.learners.weighted.guidance import note_flips, read_directions, read_kept
from roughcut.learners.weighted.losses import Logistic, Loss, Multinomial
from roughcut.learners.weighted.ordinal import scaled_ranks, with_thresholds
from roughcut.learners.weighted.plan import BAG_PARTS, Model, Plan
from roughcut.rules import Condition, RuleSet
from roughcut.rules.model.links import Link, Logit, Softmax
from roughcut.table import Cases
from roughcut.table.target import Classes

# About as many rules as fit on a page. A bag is too large to read anyway, so its members may have more.
MAX_RULES, MEMBER_RULES = 30, 48
# Unless more are asked for, the search finds this many longer rules, from which the compact ones are then chosen.
SEARCHED_RULES = 16
# By default, a list that several classes share has at most this many for each.
SHARED_RULES = 12
# More rows than this hardly change so few rules, so they are searched on a sample. Their counts use every row.
SEARCH_ROWS = 50_000
# The search has a bit for each condition in 16.
_MOST_CONDITIONS = 16
# More rules or bags than this are taken for a slip, as the fit would run for very long.
_LARGEST_COUNT = 1000


class WeightedRuleClassifier(RuleClassifier):
    """A few overlapping rules, each with cuts of its own, whose weights add up to the log-odds.

    Rules are added while they lower the logistic loss by more than their price, and all weights are then fitted
    together. On a small, noisy table they imitate a boosted ensemble. Pure noise seldom gets any rule. Columns may
    be numbers, categories or dates, and may have gaps. A rule's effect may grow with a number, and a rule
    may have a weight for each of several classes.

    Parameters
    ----------
    max_rules : int, default=None
        The most rules. None means 30, or 12 for each class where three to eight classes share one list. With more
        classes, or with kept rules, each class has its own rules and the limit is for each. With `n_bags` above 1, it
        is for each class in each member, and None means 48. A price for each condition keeps most models far smaller.
    max_conditions : int, default=4
        The most conditions in a rule, up to 16. Each is an interval, a set of up to eight categories or all but
        those, or a test for a missing value.
    min_support : float, default=0
        The fewest rows that a rule may cover. A value below 1 is a share of the rows.
    slopes : bool, default=True
        Whether a rule's effect may grow with a number, between two ends. False gives plain rules only.
    ordinal : bool, default=True
        Whether an ordered categorical `y` gets one sum, with a threshold between each two classes. False treats its
        classes as unordered.
    n_bags : int, default=1
        Above 1, the model is the mean of this many, each learned on three quarters of the rows. It is more accurate,
        and much larger.
    fixed_cuts : dict, default=None
        By column, the only cuts that rules may use, such as ``{"age": [18, 65]}``, or groups of its categories.
    keep_rules : list of Rule or str, default=None
        Rules that must be in the model, such as ``"age > 60 AND smoker = yes"``. Their weights are fitted, and they
        count towards `max_rules`. A cross-validated score holds only if they came from other rows.
    monotone : dict, default=None
        By column, "up" or "down": the probability of the positive class only rises, or only falls, with it.
    class_weight : dict or "balanced", default=None
        A factor for the rows of each class. "balanced" gives all classes the same total weight.
    weight_kind : {"counts", "survey"}, default=None
        Whether a sample weight of k means k cases, or only says how much one case matters. By default, whole numbers
        are counts and fractions are survey weights.
    keep_columns : list of str or bool, default=None
        Columns to use even if they look like an identifier, a counter or a unit. True keeps all.
    keep_classes : bool, default=False
        Whether to learn a class of a handful of rows, which is otherwise left out as a typing error.
    copies : bool, default=None
        Whether equal rows are copies of one case (True) or different cases (False). By default the table tells.
    positive : str, int or bool, default=None
        The class to find. Of two classes, the default is the one spelled like a yes, or else the rarer.
    threshold : float or "auto", default=None
        The probability from which the positive class is predicted; see `RuleSet.with_threshold`. By default the
        likeliest class is predicted.
    random_state : int, Generator or RandomState, default=None
        Seeds the inner folds, the samples and the random starts. Pass an int for the same model from each fit.
    n_jobs : int, default=None
        How many cores to use. None means one, and -1 all. The model does not depend on it.

    Attributes
    ----------
    rules_ : RuleSet
        The whole model, which predicts, prints, explains and saves itself.
    routes_ : list of Route
        How the rules were learned: an entry for each class that has weights (of two, the positive one) in each bag.
        Its `name` is "none" (nothing beat noise), "significant" (only rules that noise could not give), "distilled"
        (they imitate a boosted ensemble) or "direct" (more rules, fitted to the labels), and ``str`` gives a sentence.
        It also has the class's `label`, the `bag`, and `even_weights`: whether sample weights had to be evened out.
    classes_ : ndarray of shape (n_classes,)
        The classes, in the order of the columns of `predict_proba`.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the rules' influence. See `RuleSet.importances`.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had any.

    See Also
    --------
    RoughSetClassifier : An ordered list of rules, from one table of cuts.

    Examples
    --------
    >>> X = {"age": list(range(20, 80)), "smoker": ["yes", "no"] * 30}
    >>> y = ["ill" if age >= 50 and smoker == "yes" else "well" for age, smoker in zip(*X.values())]
    >>> model = WeightedRuleClassifier(random_state=0).fit(X, y)
    >>> print(model.rules_[0])
    IF age >= 50 AND smoker = "yes" THEN ill is more likely
    >>> print(model.routes_[0])
    A few rules explain the rows, so only those that noise could not give were taken.
    """

    method = "weighted"

    def __init__(
        self,
        *,
        max_rules: int | None = None,
        max_conditions: int = 4,
        min_support: float = 0,
        slopes: bool = True,
        ordinal: bool = True,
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
        self.slopes = slopes
        self.ordinal = ordinal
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
        order = cases.target.order if self.ordinal else None
        loss, link = _loss_and_link(cases.target, self._positive(cases))
        plan, rng = self._plan(cases, loss if order is None else Logistic(), order), self._generator()
        if self.n_bags == 1:
            model, decimals = plan.learn(cases.sample(SEARCH_ROWS, rng, threads), rng, threads), DECIMALS
        else:
            model, decimals = self._bagging(plan, cases, rng), BAG_DECIMALS
        terms, self.routes_ = model
        if order is None:
            note_flips(plan.kept, terms, cases.classes)
        else:
            terms, link = with_thresholds(terms, order, cases.sample(SEARCH_ROWS, rng, threads))
        return self._rule_set(cases, sum_of(terms, link, cases, plan.min_support, decimals, threads))

    def _bagging(self, plan: Plan, cases: Cases, rng: np.random.Generator) -> Model:
        pool_size = SEARCH_ROWS * BAG_PARTS // (BAG_PARTS - 1)
        jobs = [partial(plan.learn_on_a_bag, cases.sample(pool_size, seed), seed) for seed in rng.spawn(self.n_bags)]
        members = run_all(jobs, self.n_jobs, "fitting, bags")
        routes = [replace(route, bag=bag) for bag, member in enumerate(members) for route in member.routes]
        return Model(average([member.terms for member in members]), routes)

    def _prescribed(self, cases: Cases) -> list[Condition]:
        kept = read_kept(self.keep_rules, cases, self.max_conditions)
        return [*super()._prescribed(cases), *(condition for rule in kept for condition in rule.conditions)]

    def _plan(self, cases: Cases, loss: Loss, order: tuple[int, ...] | None) -> Plan:
        max_rules = (MAX_RULES if self.n_bags == 1 else MEMBER_RULES) if self.max_rules is None else self.max_rules
        check_count("max_rules", max_rules, 0, _LARGEST_COUNT)
        check_count("max_conditions", self.max_conditions, 1, _MOST_CONDITIONS)
        check_count("n_bags", self.n_bags, 1, _LARGEST_COUNT)
        check_number("min_support", self.min_support)
        positive, directions = self._positive(cases), read_directions(self.monotone, cases.table)
        outputs = cases.target.outputs(positive) if order is None else [order[-1]]
        if self.ordinal and cases.target.ranked and self.positive is None:
            positive = cases.target.highest  # Directions follow the order, also if only two levels occur.
        if directions and order is None and positive is None and len(cases.target.outputs(positive)) > 1:
            raise RoughcutError("With more than two classes, a direction needs a positive class. Name one.")
        if directions and self.positive is None and positive is not None and order is None:
            note(f"The directions are those of the probability of {cases.classes[positive]!r}.")
        kept = read_kept(self.keep_rules, cases, self.max_conditions)
        if any(sum(rule.label in (None, label) for rule in kept) > max_rules for label in range(len(cases.classes))):
            raise RoughcutError(f"There are more rules to keep than max_rules, which is {max_rules}. Raise it.")
        is_limited = self.max_rules is not None
        return Plan(
            loss=loss,
            outputs=outputs,
            ranks=None if order is None else scaled_ranks(order),
            max_rules=max_rules,
            searched_rules=max_rules if is_limited or self.n_bags > 1 else min(max_rules, SEARCHED_RULES + len(kept)),
            max_shared=max_rules if is_limited else SHARED_RULES * len(cases.classes),
            max_conditions=self.max_conditions,
            min_support=self.min_support * (cases.counts.sum() if self.min_support < 1 else 1),
            class_counts=cases.counts,
            fixed=given_partitions(cases.table, self.fixed_cuts),
            directions=directions,
            kept=kept,
            positive=positive,
            slopes=self.slopes,
        )


def _loss_and_link(target: Classes, positive: int | None) -> tuple[Loss, Link]:
    """One total says all about a class that has an opposite. Otherwise each class needs its own."""
    if positive is not None and target.opposite(positive) is not None:
        return Logistic(), Logit(positive)
    return Multinomial(), Softmax()
