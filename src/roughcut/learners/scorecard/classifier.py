"""The estimator."""

from collections.abc import Mapping
from typing import Any, Literal

from sklearn.utils import Tags

from roughcut._core.errors import RoughcutError, check_count, listing, note
from roughcut._core.text import counted
from roughcut._core.threads import Threads
from roughcut.learners.base import RuleClassifier
from roughcut.learners.scorecard.card import learn_card
from roughcut.learners.weighted.estimator import SEARCH_ROWS, WeightedRuleLearner
from roughcut.learners.weighted.objectives import ClassObjective
from roughcut.rules import RuleSet
from roughcut.table import Cases

# Larger points are no longer added up in the head. A credit scale serves there.
_MOST_POINTS = 100


class ScorecardClassifier(WeightedRuleLearner, RuleClassifier):
    """A card for paper: a few conditions, each on one attribute and each worth whole points. For two classes.

    The conditions, their points and the worth of a point are searched together, and each rule's `weight` is its
    points. The model prints as bands of each attribute, and a table from the total to the risk. Pure noise seldom gets
    any rule.

    Parameters
    ----------
    max_rules : int, default=10
        The most conditions on the card. Several may test one attribute.
    max_points : int, default=5
        The most points that one condition adds or takes off.
    min_support : float, default=0
        The fewest rows that a rule may cover. A value below 1 is a share of the rows.
    fixed_cuts : dict, default=None
        By column, the only cuts that rules may use, such as ``{"age": [18, 65]}``, or groups of its categories.
    keep_rules : list of Rule or str, default=None
        Conditions that must be on the card, such as ``"age > 60"``. Their points are fitted, and may be 0.
    monotone : dict, default=None
        By column, "up" or "down": the points only rise, or only fall, with it.
    special : dict, default=None
        By column, codes that stand outside its scale, such as ``{"months": [-7, -8]}``. No range covers them.
    force : list of str, default=None
        Columns that must be on the card, each with at least one point.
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
        The class that points speak for. The default is the one spelled like a yes, or else the rarer.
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
    classes_ : ndarray of shape (2,)
        The classes, in the order of the columns of `predict_proba`.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the rules' influence. See `RuleSet.importances`.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had any.

    See Also
    --------
    WeightedRuleClassifier : Rules of several conditions, with weights of any size.

    Examples
    --------
    >>> X = {"age": list(range(20, 80)), "smoker": ["yes", "no"] * 30}
    >>> y = ["ill" if age >= 60 else "well" for age in X["age"]]
    >>> [rule] = ScorecardClassifier(random_state=0).fit(X, y).rules_
    >>> print(rule, rule.weight)
    IF age >= 60 THEN ill is more likely 1.0
    """

    method = "scorecard"
    # These are the settings of the guide, which the card then follows.
    max_conditions, slopes, n_bags, forbid = 1, True, 1, None

    def __init__(
        self,
        *,
        max_rules: int = 10,
        max_points: int = 5,
        min_support: float = 0,
        fixed_cuts: Mapping[Any, Any] | None = None,
        keep_rules: Any = None,
        monotone: Mapping[Any, Any] | None = None,
        special: Mapping[Any, Any] | None = None,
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
        self.max_points = max_points
        self.min_support = min_support
        self.fixed_cuts = fixed_cuts
        self.keep_rules = keep_rules
        self.monotone = monotone
        self.special = special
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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _learn(self, cases: Cases, threads: Threads) -> RuleSet:
        check_count("max_rules", self.max_rules, 0, _MOST_POINTS)
        check_count("max_points", self.max_points, 1, _MOST_POINTS)
        positive = self._positive(cases)
        if len(cases.classes) != 2 or positive is None:
            raise RoughcutError(
                f"Only binary classification is supported: a scorecard needs two classes, but the target has "
                f"{counted(len(cases.classes), 'class', 'classes')}: {listing(cases.classes)}. "
                "Make it two, or use the weighted method."
            )
        plan, rng = self._plan(cases, ClassObjective(cases.target.classes, positive, positive)), self._generator()
        if plan.directions and self.positive is None:
            note(f"The directions are those of the probability of {cases.classes[positive]!r}.")
        sample = cases.sample(SEARCH_ROWS, rng, threads)
        return self._rule_set(cases, learn_card(plan, self.max_points, sample, cases, rng, threads))
