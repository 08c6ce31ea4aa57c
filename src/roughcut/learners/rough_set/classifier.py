"""The estimator: cuts, then granules, then rules."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_count, check_number
from roughcut._core.threads import Threads
from roughcut.cuts.methods import Cutting, given_partitions
from roughcut.cuts.optimised import SEARCH_ROWS
from roughcut.learners.base import RuleClassifier
from roughcut.learners.rough_set.chance import beats_chance
from roughcut.learners.rough_set.granule_fit import RULES_PER_CLASS, Found, GranuleFit, of_pocket
from roughcut.learners.rough_set.pockets import find_pockets, may_have_pockets, with_their_cuts
from roughcut.rules import First, Premise, Rule, RuleSet
from roughcut.search import Search
from roughcut.table import Cases
from roughcut.table.partition import Partition

_RULES_PER_POCKET = 3


class RoughSetClassifier(RuleClassifier):
    """Certain and possible rules from one rough-set table, whose cuts are searched to predict well.

    Numeric columns are cut into intervals. Rows that then agree on every column form a granule, and each granule gives
    a rule. By default, similar granules are merged into fewer and shorter rules.

    The method is Crossingham and Marwala's, but the search sees the training rows only. Their form of it is
    ``cuts="genetic", n_partitions=4, cv=1, shorten=False, smoothing=0``.

    Parameters
    ----------
    cuts : str or Search, default="auto"
        How the cuts are chosen: by any `method` of `Discretizer`, or by a search from `roughcut.search`. "auto"
        searches by simulated annealing, and keeps the cuts only if they predict better than chance.
    n_partitions : int, default=None
        The number of intervals for each numeric column. By default a search chooses it for each column, may leave a
        column out, and groups categories. Equal width and equal frequency then take four.
    fixed_cuts : dict, default=None
        Cuts to use as they are, by column, such as ``{"age": [18, 65]}``.
    objective : {"auc", "accuracy"}, default="auc"
        What a search for cuts maximises on the inner folds.
    cv : int, splitter or list of (train, test), default=5
        The inner folds of a search. 1 means one split, with 70% of the rows for training.
    n_restarts : int, default=1
        How many searches to run from different seeds. The best is kept.
    shorten : bool, default=True
        Whether to make a short ordered list of the granules. If not, each granule is a rule.
    max_rules : int, default=None
        The most rules left after shortening. By default, 14 for each class, and up to six more for rare patterns.
    smoothing : float or "auto", default="auto"
        How far the probabilities of a small granule are pulled towards an additive model of the same cuts, as a number
        of imagined rows. "auto" chooses by cross-validation. With 0 they are the shares in the granule itself.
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
        The seed of the search and the inner folds. The same data and whole number give the same result.
    n_jobs : int, default=None
        The number of threads: one by default, and one for each core with -1. The result does not depend on it.

    Attributes
    ----------
    rules_ : RuleSet
        The model. The first rule that matches a row gives its probabilities.
    cuts_ : dict
        The cuts, or the groups of categories, by column.
    search_ : SearchResult or None
        The record of the search, or None if the cuts needed none.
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
    >>> X, y = {"age": [21, 25, 30, 34, 38, 62, 66, 70, 75, 81]}, ["well"] * 5 + ["ill"] * 5
    >>> list(map(str, RoughSetClassifier(random_state=0).fit(X, y).rules_))
    ['IF age <= 50 THEN well', 'OTHERWISE ill']
    """

    method = "rough-set"

    def __init__(
        self,
        *,
        cuts: str | Search = "auto",
        n_partitions: int | None = None,
        fixed_cuts: Mapping[Any, Any] | None = None,
        objective: str = "auc",
        cv: Any = 5,
        n_restarts: int = 1,
        shorten: bool = True,
        max_rules: int | None = None,
        smoothing: float | Literal["auto"] = "auto",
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
        self.cuts = cuts
        self.n_partitions = n_partitions
        self.fixed_cuts = fixed_cuts
        self.objective = objective
        self.cv = cv
        self.n_restarts = n_restarts
        self.shorten = shorten
        self.max_rules = max_rules
        self.smoothing = smoothing
        self.class_weight = class_weight
        self.weight_kind = weight_kind
        self.keep_columns = keep_columns
        self.keep_classes = keep_classes
        self.copies = copies
        self.positive = positive
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _is_exact(self) -> bool:
        return not self.shorten

    def _rewords_conditions(self) -> bool:
        return self.shorten

    def _learn(self, cases: Cases, threads: Threads) -> RuleSet:
        if self.smoothing != "auto":
            check_number("smoothing, unless it is 'auto',", self.smoothing)
        if self.max_rules is not None:
            check_count("max_rules", self.max_rules)
            if not self.shorten:
                raise RoughcutError(
                    "Without shortening there is a rule per granule, so max_rules cannot hold. Leave one out."
                )
        rng, testing = self._generator(), self._generator()
        cutting = Cutting(
            method=self.cuts,
            n_partitions=self.n_partitions,
            fixed_cuts=self.fixed_cuts,
            objective=self.objective,
            cv=self.cv,
            n_restarts=self.n_restarts,
            smoothing=Cutting.smoothing if self.smoothing == "auto" else self.smoothing,
        )
        partitions, self.search_ = cutting.run(cases, rng, threads)
        # Cuts that the caller prescribes in any way are used as they are. The default must first beat chance.
        by_default = self.cuts == "auto" and self.n_partitions is None and not self.fixed_cuts
        if by_default and partitions and not beats_chance(cases.sample(SEARCH_ROWS, testing), partitions, testing):
            partitions = {}
        return self._rule_set(cases, self._rules(cases, partitions, rng, threads))

    def _rules(
        self, cases: Cases, partitions: dict[int, Partition], rng: np.random.Generator, threads: Threads
    ) -> First:
        """From the cuts of the search, and those of any pockets that it has missed."""
        fit = GranuleFit.of(cases, partitions, self.smoothing, rng)
        limit = self.max_rules or RULES_PER_CLASS * len(cases.classes)
        if self.shorten:
            fit = fit.shortened(limit, shrinks=self.search_ is not None and self.smoothing == "auto")
        pockets = []
        if self.search_ is not None and self.n_partitions is None and may_have_pockets(cases):
            fixed = given_partitions(cases.table, self.fixed_cuts)
            pockets = find_pockets(cases, fit.expectation(), fixed, rng, threads)
            # They must leave most of a limited list to the other rules.
            pockets = pockets[: None if self.max_rules is None else self.max_rules // _RULES_PER_POCKET]
        finer = with_their_cuts(partitions, pockets, cases.table)
        self.cuts_ = {name: list[Any]() for name in cases.table.names} | {
            partition.attribute.name: partition.describe() for partition in finer.values()
        }
        if not pockets:
            found = fit.found
        elif self.shorten:
            others = fit.beside(pockets, self.smoothing, rng, limit if self.max_rules is None else limit - len(pockets))
            found = [*(of_pocket(pocket, cases, self.smoothing) for pocket in pockets), *others.found]
        else:
            found = GranuleFit.of(cases, finer, self.smoothing, rng, pockets).found
        return First(tuple(self._rule(own, cases) for own in found), tuple(cases.prior.tolist()))

    def _rule(self, found: Found, cases: Cases) -> Rule:
        answer = found.shares
        shares = tuple(answer.tolist()) if self.smoothing == 0 else printable_shares(answer, cases.prior)
        return Rule(Premise(found.conditions), shares, cases.target.summary(found.counts, int(answer.argmax())))


def printable_shares(probabilities: Array, prior: Array) -> tuple[float, ...]:
    """Short decimals that add up to 1, so that the printed probability is the one predicted. None is 0."""
    decimals = min(6, 2 - math.floor(math.log10(prior[prior > 0].min() * 0.999)))
    units = np.maximum(np.rint(probabilities * 10**decimals), 1)
    units[units.argmax()] += 10**decimals - units.sum()
    return tuple((units / 10**decimals).tolist())
