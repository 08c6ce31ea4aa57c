"""The estimator for classes."""

from collections.abc import Mapping
from typing import Any, Literal

from roughcut._core.errors import RoughcutError, check_choice, note
from roughcut._core.threads import Threads
from roughcut.learners.base import RuleClassifier
from roughcut.learners.weighted.estimator import WeightedRuleLearner
from roughcut.learners.weighted.guidance import read_directions
from roughcut.learners.weighted.objectives import ClassObjective, Objective, OrderObjective
from roughcut.rules import RuleSet
from roughcut.table import Cases


class WeightedRuleClassifier(WeightedRuleLearner, RuleClassifier):
    """A few overlapping rules, each with cuts of its own, whose weights add up to the log-odds.

    Rules are added while they lower the logistic loss by more than their price, and all weights are then fitted
    together. On a small, noisy table they imitate a boosted ensemble. Pure noise seldom gets any rule. Columns may
    be numbers, categories or dates, and may have missing values. A rule's effect may grow with a number, and a rule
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
    special : dict, default=None
        By column, codes that stand outside its scale, such as ``{"months": [-7, -8]}``. No range or slope holds them,
        and each can have an effect of its own.
    forbid : list of pairs of str, default=None
        Columns that no rule may test together, such as ``[("age", "sex")]``.
    force : list of str, default=None
        Columns that some rule must test, however little they add. Each takes one of the `max_rules`.
    class_weight : dict or "balanced", default=None
        A factor for the rows of each class. "balanced" gives all classes the same total weight.
    weight_kind : {"counts", "survey"}, default=None
        Whether a row weight of k means k cases, or only says how much one case matters. By default, whole numbers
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
        Of over 50 classes, most are "brief": their rules imitate a short ensemble that was not cross-validated.
        It also has the class's `label`, the `bag`, and `even_weights`: whether row weights had to be evened out.
        Of a long table, `added` counts the rules that passes over all rows added to those of the sample.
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
    >>> y = ["ill" if age >= 49 and smoker == "yes" else "well" for age, smoker in zip(*X.values())]
    >>> model = WeightedRuleClassifier(random_state=0).fit(X, y)
    >>> print(model.rules_[0])
    IF age >= 49 AND smoker = "yes" THEN ill is more likely
    """

    reads_parts = True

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
        special: Mapping[Any, Any] | None = None,
        forbid: Any = None,
        force: Any = None,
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
        self.special = special
        self.forbid = forbid
        self.force = force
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
        return self._rule_set(cases, self._sum(cases, self._objective(cases), threads))

    def _objective(self, cases: Cases) -> Objective:
        check_choice("ordinal", self.ordinal, (False, True))
        target, positive = cases.target.classes, self._positive(cases)
        if self.ordinal and target.order is not None:
            return OrderObjective(target.order)
        # Directions follow the order, also if only two levels occur.
        directed = target.highest if self.ordinal and target.ranked and self.positive is None else positive
        if read_directions(self.monotone, cases.table):
            if directed is None and len(target.labels) > 1:
                raise RoughcutError("With more than two classes, a direction needs a positive class. Name one.")
            if directed is not None and self.positive is None:
                note(f"The directions are those of the probability of {cases.classes[directed]!r}.")
        return ClassObjective(target, positive, directed)
