"""The estimator for numbers and counts."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin, clone
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from roughcut._core.arrays import Array
from roughcut._core.distribution import run_all
from roughcut._core.errors import RoughcutError, RoughcutWarning, note
from roughcut._core.text import figure
from roughcut._core.threads import Threads
from roughcut.formats.parts.named import Training
from roughcut.learners.long_tables.long_table import training_rows
from roughcut.learners.weighted.estimator import SEARCH_ROWS, WeightedRuleLearner
from roughcut.learners.weighted.many_wild_values import note_many_wild_values
from roughcut.learners.weighted.measured_objectives import (
    AmountObjective,
    GammaObjective,
    PoissonObjective,
    SquaredObjective,
)
from roughcut.rules import RuleSet
from roughcut.rules.model.intervals import USUAL_LEVEL, Intervals
from roughcut.table import Cases, Table
from roughcut.table.folds import assign_folds
from roughcut.table.form import PLAIN, attached_forms
from roughcut.table.measured import Counts, LossName, Measured, Quantity, target_for_loss, with_exposure
from roughcut.table.weights import read_weights
from roughcut.table.wild_values import tamed

_OBJECTIVES: dict[str, type[AmountObjective]] = {
    "squared": SquaredObjective,
    "gamma": GammaObjective,
    "poisson": PoissonObjective,
}
_INTERVAL_FOLDS = 5


class WeightedRuleRegressor(RegressorMixin, WeightedRuleLearner):
    """A few overlapping rules that predict a number or a count, by adding amounts or by multiplying.

    They are learned as those of `WeightedRuleClassifier` are, with another loss. Pure noise seldom gets any rule.
    Columns may be numbers, categories or dates, and may have missing values.

    Parameters
    ----------
    loss : {"squared", "gamma", "poisson"}, default="squared"
        With "squared", a rule adds an amount in the target's units. With "gamma", for a target above zero such as a
        price, it adds a percentage. With "poisson", for counts, it multiplies a rate, and `fit` takes an `exposure`.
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
        By column, "up" or "down": the prediction only rises, or only falls, with it.
    special : dict, default=None
        By column, codes that stand outside its scale, such as ``{"months": [-7, -8]}``. No range or slope holds them,
        and each can have an effect of its own.
    forbid : list of pairs of str, default=None
        Columns that no rule may test together, such as ``[("age", "sex")]``.
    force : list of str, default=None
        Columns that some rule must test, however little they add. Each takes one of the `max_rules`.
    intervals : bool, default=False
        Whether to prepare `predict_interval`, from the errors of five more fits on rows that each had not seen. Counts
        have no intervals.
    keep_wild : bool, default=False
        Whether to learn from a wild value of the target as it is. Otherwise up to four values that lie five times as
        far out as any other count as the nearest of the others.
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
    WeightedRuleSurvival : The same for the time until an event.

    Examples
    --------
    >>> X = {"rooms": [1, 2, 3, 4] * 15, "garden": ["no", "no", "yes"] * 20}
    >>> y = [100 + 40 * (garden == "yes") for garden in X["garden"]]
    >>> model = WeightedRuleRegressor(random_state=0).fit(X, y)
    >>> model.rules_[0]
    <Rule: IF garden = "yes" THEN y is higher; weight 40, support 20>
    >>> model.predict({"rooms": [2], "garden": ["yes"]})
    array([140.])
    """

    reads_parts = True

    def __init__(
        self,
        *,
        loss: LossName = "squared",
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
        intervals: bool = False,
        keep_wild: bool = False,
        weight_kind: Literal["counts", "survey"] | None = None,
        keep_columns: Any = None,
        copies: bool | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.loss = loss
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
        self.intervals = intervals
        self.keep_wild = keep_wild
        self.weight_kind = weight_kind
        self.keep_columns = keep_columns
        self.copies = copies
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss != "squared"
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, exposure: Any = None) -> Self:
        """Learn the rules, and keep them as `rules_`.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            The training rows. Text, booleans, dates and missing values are taken as they are. It can also be a file,
            a folder, a glob, an Arrow dataset, a lazy Polars frame or a Dask DataFrame. The other arguments then name
            its columns.
        y : array-like of shape (n_samples,)
            The number or count of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row. By default, all weigh the same. See `weight_kind` for what a weight means.
        groups : array-like of shape (n_samples,), default=None
            A label for each row, such as its patient or firm. Rows of one group stay in the same inner fold.
        exposure : array-like of shape (n_samples,), default=None
            For the Poisson loss, what each count was counted over, such as the years that a policy ran.

        Returns
        -------
        object
            This estimator, fitted.
        """
        X, y, sample_weight, groups, exposure = training_rows(Training(X, y, sample_weight, groups, exposure), self)
        table, kind = Table.of(X), self._kind_of_target()
        if exposure is not None and not isinstance(kind, Counts):
            raise RoughcutError("An exposure is what counts were counted over. Give loss='poisson' with it.")
        if self.intervals and not isinstance(kind, Quantity):
            raise RoughcutError("Intervals are for the squared and the gamma loss, and not for counts.")
        if isinstance(y, np.ndarray) and y.ndim == 2:
            y = column_or_1d(y, warn=True)
        elif y is not None and len(getattr(y, "shape", ())) == 2 and y.shape[1] != 1:
            raise RoughcutError(f"y should have one number for each row, but its shape is {y.shape}.")
        cases = self._screened(table, with_exposure(y, exposure), sample_weight, groups, kind)
        if isinstance(cases.target, Counts):
            cases = replace(cases, target=_with_exposure_column(cases.target, exposure, table))
        self._fit_rules(cases, table)
        if self.intervals:
            self.rules_ = replace(self.rules_, intervals=self._intervals(cases))
        return self

    def predict(self, X: Any, exposure: Any = None) -> Array:
        """Predict the number, or the expected count, of each row.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.
        exposure : float or array-like of shape (n_samples,), default=None
            For counts, the exposure of each row. By default it is 1, which gives the rate.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predictions.
        """
        table = self._read(X)
        return self.rules_.predict(table, exposure=exposure, n_jobs=self.n_jobs)

    def predict_interval(self, X: Any, level: float = USUAL_LEVEL) -> Array:
        """Predict the range in which each row's number lies. It needs `intervals=True`.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.
        level : float, default=0.9
            The share of new rows that should fall inside, from 0.5 to 0.99.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The lower and the upper end.
        """
        check_is_fitted(self, "rules_")
        return self.rules_.predict_interval(self._read(X), level)

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """Measure R-squared on labelled rows.

        As in `fit`, rows without a value of the target are left out, and durations count in days.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.
        y : array-like of shape (n_samples,)
            The number or count of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row. By default, all weigh the same.
        exposure : array-like of shape (n_samples,), default=None
            Needed if `fit` had one. A search over settings hands it on only with scikit-learn's metadata routing.

        Returns
        -------
        float
            1 for perfect predictions, and 0 for those of the mean.
        """
        predicted, target = self.predict(X, exposure), self.rules_.target
        if exposure is None and isinstance(target, Counts) and target.exposed:
            raise RoughcutError(
                "This model's counts are over an exposure, so score needs one too. In a search over settings, route it "
                "with set_score_request(exposure=True), or fit the rates with the exposure as sample_weight."
            )
        outcomes = Quantity().read(y, len(predicted))[1]
        known = Quantity().known(outcomes)
        weights = read_weights(sample_weight, len(predicted), known)
        return float(r2_score(outcomes["amount"][known], predicted[known], sample_weight=weights[known]))

    def _kind_of_target(self) -> Measured:
        return target_for_loss(self.loss)

    def _learn(self, cases: Cases, threads: Threads) -> RuleSet:
        tame = self._tamed(cases)
        _note_wild_values(*(own.whole.extremes if own.whole else own for own in (cases, tame)))
        rules = self._rule_set(tame, self._sum(tame, _OBJECTIVES[self.loss](tame), threads))
        if not self.keep_wild:
            note_many_wild_values(tame, rules)
        return rules

    def _tamed(self, cases: Cases) -> Cases:
        if self.keep_wild:
            return cases
        return (
            cases.whole.tamed(cases)
            if cases.whole
            else replace(cases, y=tamed(cases.y, cases.target, cases.frequencies))
        )

    def _intervals(self, cases: Cases) -> Intervals | None:
        rng, relative = self._generator(), self.loss == "gamma"
        cases = self._tamed(cases).sample(SEARCH_ROWS, rng)
        folds = assign_folds(cases, _INTERVAL_FOLDS, [rng.permutation(len(cases))], rng)
        if not folds.any():
            return None
        parts = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
        jobs = [partial(self._predicted_without, cases, part) for part in parts]
        with warnings.catch_warnings(action="ignore", category=RoughcutWarning):
            predicted = np.concatenate(run_all(jobs, self.n_jobs, "fitting, intervals"))
        rows = np.concatenate(parts)
        return Intervals.of(cases.y["amount"][rows], predicted, cases.fit_weights[rows], False, relative)

    def _predicted_without(self, cases: Cases, rows: Array) -> Array:
        others = cases.take(np.setdiff1d(np.arange(len(cases)), rows))
        learner = clone(self).set_params(n_jobs=None)
        learner._fit_rules(others, others.table)
        return np.asarray(learner.rules_.predict(cases.table.take(rows)))


def _with_exposure_column(target: Counts, exposure: Any, table: Table) -> Counts:
    """New rows bring their exposures in a column of the same name and form, unless that is a predictor too."""
    if target.exposure is None or target.exposure in table.names:
        return replace(target, exposure=None)
    forms = attached_forms(exposure.to_frame() if isinstance(exposure, pd.Series) else exposure)
    return replace(target, form=forms.get(target.exposure, PLAIN))


def _note_wild_values(given: Cases, tame: Cases) -> None:
    for part, what in (("amount", "target"), ("exposure", "exposure")):
        for row in np.flatnonzero(given.y[part] != tame.y[part]):
            note(
                f"In row {given.positions[row] + 1}, the {what} lies far beyond all others, so the rules learn from "
                f"{figure(tame.y[part][row])} in place of {figure(given.y[part][row])}. Correct it, or keep it with "
                "--keep-wild (in Python, keep_wild=True).",
                shareable=f"A wild value of the {what} lies far beyond all others. The rules and their figures count "
                "it as the nearest of those.",
            )
