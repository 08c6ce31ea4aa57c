"""The figures of an evaluation, from predictions on rows that the model had not seen."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_number
from roughcut._core.text import counted, percent
from roughcut.evaluation import evaluation_text as text
from roughcut.evaluation.calibration import lift_section, lift_table, slope_across
from roughcut.evaluation.class_order import crossed_in_order, mean_steps, steps_row
from roughcut.evaluation.class_segments import class_figures, class_layout
from roughcut.evaluation.interval import Estimate, estimate_auc
from roughcut.evaluation.measures import AUC, Measure
from roughcut.evaluation.metrics import ks_statistic, roc_curve, squared_errors
from roughcut.evaluation.operating_point import OperatingPoint
from roughcut.evaluation.sections import Section
from roughcut.evaluation.segment_figures import Evidence, Figures, Shown
from roughcut.evaluation.thresholds import Aim, Ranking, ThresholdChoice, best_threshold, choice_at
from roughcut.evaluation.validated import Validated
from roughcut.rules import Decision
from roughcut.table import Label
from roughcut.table.labels import class_position
from roughcut.table.target import Classes

_MOST_CLASSES_SHOWN = 12
_NO_POSITIVE = "A threshold needs a positive class. Give evaluate one with positive=."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Evaluation(Validated):
    """How well a model predicted rows that it had not learned from, as `evaluate` gives it.

    `auc` is the mean over the folds, and all other figures pool the folds' rows. ``print`` shows them all in words.

    Parameters
    ----------
    weights : ndarray of shape (n_tested,)
        The weight of each row.
    folds : ndarray of shape (n_tested,)
        The fold in which each row was tested, from 0.
    groups : ndarray of shape (n_tested,), default=None
        A number that rows share if they are one observation: a group, a unit or copies of a row.
    weight_kind : {"counts", "survey"}, default="counts"
        What the weights mean.
    design : str, default=""
        How the model was validated, in words.
    validation : str, default=""
        The same as one of "random", "grouped", "time", "given", "held-out" and "as-is".
    reasons : tuple of str, default=()
        Why it was validated in that way.
    later : Evaluation, default=None
        The same learner's score on later rows, if its rules use a date.
    n_rules : float, default=None
        The mean number of rules in a fold's model, if it has rules.
    n_conditions : float, default=None
        The mean number of conditions in all those rules together.
    coverage : float, default=None
        The share of the tested rows that some rule answers. None for a model that answers every row, as a sum does. It
        is not the "coverage" of one rule in `RuleSet.to_frame`.
    seconds : float, default=None
        The mean time of one fit.
    fold_rules : tuple of RuleSet, default=()
        The rules that each fold learned, for our rule learners.
    positions : ndarray of shape (n_tested,), default=None
        Each tested row's position in `X`.
    segments : Segments, default=None
        Each tested row's group under `by=`, from which `by_group` is made.
    heaviness : ndarray of shape (n_tested,), default=None
        If each row is many merged rows with survey weights: the sum of their squared weights over that of the weights.
    people : ndarray of shape (n_tested,), default=None
        If some rows are copies: how much of one case each row is.
    classes : tuple
        The class labels.
    y : ndarray of shape (n_tested,)
        The true class of each tested row, as a position in `classes`.
    probabilities : ndarray of shape (n_tested, n_classes)
        The predicted probabilities.
    predicted : ndarray of shape (n_tested,)
        The predicted classes, as positions.
    positive : label, default=None
        The class to which sensitivity, specificity and the threshold refer.
    threshold : float, default=None
        The probability from which the positive class was predicted, or None if the likeliest class was.
    choice : ThresholdChoice, default=None
        How that threshold was chosen, if these rows chose it.
    ranks : ndarray of shape (n_classes,), default=None
        Each class's place in their order, if they have one.
    shows_lift : bool, default=True
        Whether the text has the table of `lift`.
    matched_in_part : float, default=0.0
        The share of the tested rows that match rules only in part, as MLEM2 allows. It counts towards `coverage`.
    has_probabilities : bool, default=True
        False for dominance rules, which have no calibration slope or Brier score.
    """

    classes: tuple[Label, ...]
    y: Array
    probabilities: Array
    predicted: Array
    positive: Label | None = None
    threshold: float | None = None
    choice: ThresholdChoice | None = None
    ranks: Array | None = None
    shows_lift: bool = True
    matched_in_part: float = 0.0
    has_probabilities: bool = True

    @property
    def measure(self) -> Measure:
        """What the headline `score` is: its `key`, "auc", and its `name`."""
        return AUC

    @cached_property
    def _estimate(self) -> Estimate:
        return estimate_auc(self.probabilities, self.y, self._tested)

    @property
    def fold_aucs(self) -> list[float]:
        """The AUC in each fold."""
        return self._estimate.by_fold

    @property
    def auc(self) -> float:
        """The area under the ROC curve, as a mean over the folds, and over the classes if there are more than two."""
        return self._estimate.mean

    @property
    def auc_se(self) -> float:
        """The standard error of the AUC, with whole groups as the units if there are groups."""
        return self._estimate.standard_error

    @property
    def auc_interval(self) -> tuple[float, float]:
        """A 95% interval for the model's AUC on new rows. It stays within 0 and 1, and is never a point."""
        return self._estimate.interval

    @property
    def log_loss(self) -> float:
        """The mean of minus the natural logarithm of the probability that the true class got. Lower is better."""
        own = self.probabilities[np.arange(len(self.y)), self.y]
        return float(np.average(-np.log(np.maximum(own, 1e-15)), weights=self.weights))

    @property
    def gini(self) -> float:
        """Twice the AUC, less 1: from 0 for chance to 1 for a perfect ranking."""
        return 2 * self.auc - 1

    @cached_property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic: the widest gap between the scores of the positive class and the rest."""
        return self._of_positive(lambda ranking: ks_statistic(*ranking))

    @property
    def brier(self) -> float:
        """The mean squared error of the positive class's probability. Without that class, the sum over all."""
        errors = squared_errors(self.probabilities, self.y, self._positive_index)
        return float(np.average(errors, weights=self.weights)) if self.has_probabilities else math.nan

    @cached_property
    def calibration_slope(self) -> float:
        """The slope of the true log-odds on the predicted ones. Below 1, the probabilities are too extreme."""
        return self._of_positive(partial(slope_across, self.folds)) if self.has_probabilities else math.nan

    @cached_property
    def lift(self) -> pd.DataFrame | None:
        """The rows in tenths, from the highest probability of the positive class down. None without that class.

        Equal scores share a band, so bands can be uneven and fewer. Each has the `threshold` at which it ends, its
        `rows`, its `predicted` and `actual` rate and its `lift` over the rate of all rows. Down to there, `flagged` is
        the share of all rows, and `found` that of the positive ones. It is None for under five cases.
        """
        index = self._positive_index
        return None if index is None or self._is_handful else lift_table(self._ranking(index), self._people)

    @cached_property
    def point(self) -> OperatingPoint:
        """The figures of the model's own decisions, as an `OperatingPoint`."""
        return self._point(self.predicted, self.threshold)

    @cached_property
    def rare_class_point(self) -> OperatingPoint | None:
        """For a rare class and a model with no threshold: the decisions at the base rate, which do find that class."""
        if self.positive is None or self.threshold is not None:
            return None
        threshold = self._decision("auto").threshold
        return None if threshold is None else self.at(threshold)

    @property
    def accuracy(self) -> float:
        """The share of the rows that were predicted rightly."""
        return self.point.accuracy

    @property
    def mae(self) -> float:
        """The mean absolute error: how many classes off a prediction is. NaN unless the classes have an order."""
        return math.nan if self.ranks is None else mean_steps(self.ranks, self.y, self.predicted, self.weights)

    @property
    def sensitivity(self) -> float:
        """The share of the positive class's rows that were found. Without one, the mean over the classes."""
        return self.point.sensitivity

    @property
    def specificity(self) -> float:
        """The share of the other rows that were not taken for positive. Without that class, the mean over all."""
        return self.point.specificity

    @property
    def confusion(self) -> pd.DataFrame:
        """A frame that counts the tested rows by true class (rows) and predicted class (columns)."""
        return self.point.confusion

    @property
    def baseline_accuracy(self) -> float:
        """The accuracy of always naming the commonest class."""
        return float(np.bincount(self.y, self.weights).max() / self.weights.sum())

    @property
    def roc(self) -> pd.DataFrame:
        """The ROC curve of the positive class; without one, of each class in turn, under a `class` column."""
        if self.positive is not None:
            return self.roc_of(self.positive)
        return pd.concat([self.roc_of(label).assign(**{"class": label}) for label in self.classes], ignore_index=True)

    def roc_of(self, label: Label) -> pd.DataFrame:
        """Give the ROC curve of one class against the rest.

        Parameters
        ----------
        label : label
            The class.

        Returns
        -------
        DataFrame
            The `sensitivity` and `specificity` at each `threshold`, from the highest down.
        """
        index = class_position(self.classes, label)
        return roc_curve(self.probabilities[:, index], self.y == index, self.weights)

    def at(self, threshold: float) -> OperatingPoint:
        """Give the figures of the decisions at another threshold.

        Parameters
        ----------
        threshold : float
            The probability, from 0 to 1, from which the positive class is predicted.

        Returns
        -------
        OperatingPoint
            It has `accuracy`, `sensitivity`, `specificity`, `precision` and `confusion`.
        """
        return self._point(self.decisions_at(threshold), threshold)

    def threshold_for(
        self,
        *,
        costs: Sequence[float] | None = None,
        budget: float | None = None,
        sensitivity: float | None = None,
        precision: float | None = None,
    ) -> ThresholdChoice:
        """Choose the threshold for one aim, on these rows. An aim that no threshold meets is refused.

        Parameters
        ----------
        costs : pair of float, default=None
            The costs of a miss and of a false alarm. The threshold has the least cost in all.
        budget : float, default=None
            Flag as many rows as possible, but at most this share.
        sensitivity : float, default=None
            Flag as few rows as possible, but find at least this share of the positive class.
        precision : float, default=None
            Flag as many rows as possible, with at least this share of the flags right.

        Returns
        -------
        ThresholdChoice
            The `threshold`, and the `flagged` share, `sensitivity` and `precision` that it really reaches. Its
            `apply` gives it to a `RuleSet`.
        """
        if (aim := Aim.of(costs, budget, sensitivity, precision)) is None:
            raise RoughcutError("Give one of costs, budget, sensitivity and precision.")
        return self._choice(aim)

    def with_threshold(self, threshold: Any) -> Self:
        """Decide at another threshold from the same probabilities.

        Parameters
        ----------
        threshold : float, "auto" or None
            The probability from which the positive class is predicted. None and "auto" change nothing.

        Returns
        -------
        Evaluation
            One with the new decisions. Its AUC and log loss are the same.
        """
        if threshold in (None, "auto"):
            return self
        return replace(self, threshold=threshold, predicted=self.decisions_at(threshold), choice=None)

    def decisions_at(self, threshold: float) -> Array:
        """Decide each tested row at another threshold.

        Parameters
        ----------
        threshold : float
            The probability, from 0 to 1, from which the positive class is predicted.

        Returns
        -------
        ndarray of shape (n_tested,)
            The predicted classes, as positions in `classes`.
        """
        check_number("threshold", threshold, 0, 1)
        if self.positive is None:
            raise RoughcutError(_NO_POSITIVE)
        return self._decision(threshold).choose(self.probabilities)

    @property
    def _positive_index(self) -> int | None:
        return None if self.positive is None else class_position(self.classes, self.positive)

    def _ranking(self, index: int) -> Ranking:
        return Ranking(self.probabilities[:, index], self.y == index, self.weights)

    def _of_positive(self, figure: Callable[[Ranking], float]) -> float:
        """A figure of the positive class against the rest. Without that class, the mean over those that have it."""
        indices = np.unique(self.y) if self._positive_index is None else [self._positive_index]
        return float(pd.Series([figure(self._ranking(index)) for index in indices]).mean())

    def _choice(self, aim: Aim, delivered_scores: Array | None = None) -> ThresholdChoice:
        if self.positive is None:
            raise RoughcutError(_NO_POSITIVE)
        held_out = self._ranking(class_position(self.classes, self.positive))
        delivered = None if delivered_scores is None else held_out._replace(scores=delivered_scores)
        point = self.at(best_threshold(aim, held_out, delivered))
        rows = counted(round(self._cases.sum()), "held-out row" if self._is_refitted else "labelled row")
        return replace(choice_at(point, self.positive, aim, rows, held_out, delivered), is_handful=self._is_handful)

    def _aimed_at(self, aim: Aim, delivered_scores: Array | None = None) -> Self:
        """Deciding at the threshold for this aim, which holds for the delivered model's scores of these rows too."""
        choice = self._choice(aim, delivered_scores)
        later = self.later and self.later.with_threshold(choice.threshold)
        return replace(self.with_threshold(choice.threshold), choice=choice, later=later)

    def _segment_figures(self, rows: Array, evidence: Evidence) -> Figures:
        tested = self.probabilities[rows], self.predicted[rows], self.y[rows]
        return class_figures(*tested, self._positive_index, evidence, self._is_refitted)

    def _segment_layout(self) -> tuple[list[list[Shown]], list[str]]:
        return class_layout(self.positive)

    def _decision(self, threshold: Any) -> Decision:
        rates = np.bincount(self.y, self.weights, len(self.classes)) / self.weights.sum()
        return Decision.likeliest(rates).changed(Classes(self.classes), threshold, self.positive)

    def _figures(self) -> dict[str, Any]:
        names = ("fold_aucs", "log_loss", "baseline_accuracy", "coverage", "classes", "positive")
        figures = {name: getattr(self, name) for name in (*names, "gini", "ks", "brier", "calibration_slope")}
        figures |= self.point.to_dict() | {"lift": None if self.lift is None else self.lift.to_dict("records")}
        figures |= {} if self.ranks is None else {"mae": self.mae}
        figures |= {"choice": self.choice.to_dict()} if self.choice else {}
        return figures | ({"rare_class_point": self.rare_class_point.to_dict()} if self.rare_class_point else {})

    def _point(self, predicted: Array, threshold: float | None) -> OperatingPoint:
        counts, classes = crossed_in_order(self.classes, self.ranks, self.y, predicted, self.weights)
        return OperatingPoint.of(counts, classes, self.positive, threshold)

    def _brief(self) -> str:
        return f"{super()._brief()}, accuracy {percent(self.accuracy)}"

    def _rows(self, details: bool) -> list[list[str]]:
        rows = [text.ranking_row(self.gini, self.ks)] if details else []
        rows += text.calibration_rows(self.calibration_slope, details, self.brier) if self.has_probabilities else []
        rows += [] if self.ranks is None else [steps_row(self.ranks, self.y, self.predicted, self.weights)]
        rows += text.decision_rows(self.point, self.positive, self.baseline_accuracy)
        return rows + text.coverage_rows(self.coverage, self.matched_in_part, details)

    def _more_sections(self, details: bool) -> Iterator[Section]:
        if details and len(self.classes) <= _MOST_CLASSES_SHOWN:
            yield Section(rows=text.confusion_rows(self.point))
        if self.rare_class_point:
            yield Section(remarks=text.rare_class_lines(self.rare_class_point))
        if self.choice:
            yield self.choice.section()
        if self.shows_lift and self.lift is not None and self.positive is not None:
            yield lift_section(self.lift, self.positive, self._size_heading)
