"""The estimator for the time until an event."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from sklearn.utils import Tags

from roughcut._core.arrays import Array
from roughcut._core.concordance import concordance
from roughcut._core.threads import Threads
from roughcut.formats.parts.named import Training
from roughcut.learners.long_tables.long_table import training_rows
from roughcut.learners.weighted.estimator import WeightedRuleLearner
from roughcut.learners.weighted.measured_objectives import HazardObjective
from roughcut.rules import RuleSet
from roughcut.table import Cases, Table
from roughcut.table.measured import Measured, Survival


class WeightedRuleSurvival(WeightedRuleLearner):
    """A few overlapping rules for the time until an event, each of which multiplies the risk by a hazard ratio.

    This is Cox's model of proportional hazards, on rules that are learned as those of `WeightedRuleClassifier` are.
    Cases may be censored, and times tied. Pure noise seldom gets any rule.

    Parameters
    ----------
    max_rules : int, default=None
        The most rules. None means 16. With `n_bags` above 1, it is for each member, and None means 48.
    max_conditions : int, default=4
        The most conditions in a rule, up to 16. Each is an interval, a set of up to eight categories or all but
        those, or a test for a missing value.
    min_support : float, default=0
        The fewest rows that a rule may cover. A value below 1 is a share of the rows. From twenty rows on, it is at
        least five, so that no rule gives one case's outcome away.
    slopes : bool, default=True
        Whether a rule's effect may grow with a number, between two ends. False gives plain rules only.
    n_bags : int, default=1
        Above 1, the model is the mean of this many, each learned on three quarters of the rows. It is more accurate,
        and much larger.
    fixed_cuts : dict, default=None
        By column, the only cuts that rules may use, such as ``{"age": [18, 65]}``, or groups of its categories.
    keep_rules : list of Rule or str, default=None
        Rules that must be in the model, such as ``"age > 60 AND smoker = yes"``. Their weights are fitted, and they
        count towards `max_rules`. A cross-validated score holds only if they came from other rows.
    monotone : dict, default=None
        By column, "up" or "down": the risk only rises, or only falls, with it.
    special : dict, default=None
        By column, codes that stand outside its scale, such as ``{"months": [-7, -8]}``. No range or slope holds them,
        and each can have an effect of its own.
    forbid : list of pairs of str, default=None
        Columns that no rule may test together, such as ``[("age", "sex")]``.
    force : list of str, default=None
        Columns that some rule must test, however little they add. Each takes one of the `max_rules`.
    positive : str, int or bool, default=None
        The value that marks an event. By default it is 1, True, or a word such as "yes" or "dead".
    weight_kind : {"counts", "survey"}, default=None
        Whether a row weight of k means k cases, or only says how much one case matters. By default, whole numbers
        are counts and fractions are survey weights.
    keep_columns : list of str or bool, default=None
        Columns to use even if they look like an identifier, a counter or a unit. True keeps all.
    copies : bool, default=None
        Whether equal rows are copies of one case (True) or different cases (False). By default the table tells.
    random_state : int, Generator or RandomState, default=None
        Seeds the inner folds, the samples and the random starts. Pass an int for the same model from each fit.
    n_jobs : int, default=None
        How many cores to use. None means one, and -1 all. The model does not depend on it.

    Attributes
    ----------
    rules_ : RuleSet
        The whole model, which predicts, prints, explains and saves itself.
    routes_ : list of Route
        How the rules were learned, with an entry for each bag. See `WeightedRuleClassifier`.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the rules' influence. See `RuleSet.importances`.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had any.

    See Also
    --------
    WeightedRuleRegressor : The same for a number or a count.

    Examples
    --------
    >>> X = {"stage": ["early", "late"] * 50}
    >>> months = [(5 if stage == "late" else 30) + row % 40 for row, stage in enumerate(X["stage"])]
    >>> y = {"months": [min(own, 60) for own in months], "died": [own <= 60 for own in months]}
    >>> model = WeightedRuleSurvival(random_state=0).fit(X, y)
    >>> model.predict_survival({"stage": ["early", "late"]}, [36]).round(1)
    array([[0.8],
           [0.2]])
    """

    reads_parts = True

    def __init__(
        self,
        *,
        max_rules: int | None = None,
        max_conditions: int = 4,
        min_support: float = 0,
        slopes: bool = True,
        n_bags: int = 1,
        fixed_cuts: Mapping[Any, Any] | None = None,
        keep_rules: Any = None,
        monotone: Mapping[Any, Any] | None = None,
        special: Mapping[Any, Any] | None = None,
        forbid: Any = None,
        force: Any = None,
        positive: Any = None,
        weight_kind: Literal["counts", "survey"] | None = None,
        keep_columns: Any = None,
        copies: bool | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.min_support = min_support
        self.slopes = slopes
        self.n_bags = n_bags
        self.fixed_cuts = fixed_cuts
        self.keep_rules = keep_rules
        self.monotone = monotone
        self.special = special
        self.forbid = forbid
        self.force = force
        self.positive = positive
        self.weight_kind = weight_kind
        self.keep_columns = keep_columns
        self.copies = copies
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the rules, and keep them as `rules_`.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            The training rows. Text, booleans, dates and missing values are taken as they are. It can also be a file,
            a folder, a glob, an Arrow dataset, a lazy Polars frame or a Dask DataFrame. The other arguments then name
            its columns.
        y : dataframe or array-like of shape (n_samples, 2)
            Each row's time, and whether it ended in the event; or scikit-survival's array of records.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row. By default, all weigh the same. See `weight_kind` for what a weight means.
        groups : array-like of shape (n_samples,), default=None
            A label for each row, such as its patient or firm. Rows of one group stay in the same inner fold.

        Returns
        -------
        object
            This estimator, fitted.
        """
        X, y, sample_weight, groups, _ = training_rows(Training(X, y, sample_weight, groups), self)
        table = Table.of(X)
        self._fit_rules(self._screened(table, y, sample_weight, groups, self._kind_of_target()), table)
        return self

    def predict(self, X: Any) -> Array:
        """Predict the risk of each row: its hazard, as a multiple of the training rows' geometric mean.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples,)
            The higher the risk, the sooner the event.
        """
        table = self._read(X)
        return self.rules_.predict(table, n_jobs=self.n_jobs)

    def predict_survival(self, X: Any, times: Any) -> Array:
        """Predict the chance that each row is still without the event at each time.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.
        times : array-like of shape (n_times,)
            In the units of the training times.

        Returns
        -------
        ndarray of shape (n_samples, n_times)
            The probabilities.
        """
        table = self._read(X)
        return self.rules_.predict_survival(table, times)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure Harrell's C: how often, of two cases, the one with the earlier event has the higher risk.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.
        y : dataframe or array-like of shape (n_samples, 2)
            Their times and events, as `fit` takes them.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row. By default, all weigh the same.

        Returns
        -------
        float
            From 0 to 1, where chance gives 0.5.
        """
        table = self._read(X)
        cases = Cases.of(table, y, sample_weight, check_target=False, if_open="counts", kind=self.rules_.target)
        return concordance(cases.y["exposure"], cases.y["amount"], self.predict(cases.table), cases.weights)[0]

    def _kind_of_target(self) -> Measured:
        return Survival(occurred=self.positive)

    def _learn(self, cases: Cases, threads: Threads) -> RuleSet:
        return self._rule_set(cases, self._sum(cases, HazardObjective(), threads))
