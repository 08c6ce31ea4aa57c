"""The figures of an evaluation, from predictions on rows that the model had not seen."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_number
from roughcut._core.statistics import cross_table
from roughcut.evaluation.interval import AucEstimate, estimate_auc
from roughcut.evaluation.metrics import roc_curve
from roughcut.rules import Decision
from roughcut.table import Label
from roughcut.table.labels import class_position
from roughcut.table.target import Classes


@dataclass(frozen=True, eq=False)
class OperatingPoint:
    """What one way of deciding gets right. `confusion` has a row per true class and a column per predicted one.

    Without a positive class, sensitivity, specificity and precision are means over the classes.
    """

    threshold: float | None
    confusion: pd.DataFrame = field(repr=False)
    accuracy: float
    sensitivity: float
    specificity: float
    precision: float

    def to_dict(self) -> dict[str, Any]:
        figures = {
            name: getattr(self, name) for name in ("threshold", "accuracy", "sensitivity", "specificity", "precision")
        }
        return figures | {"confusion": self.confusion.to_numpy().tolist()}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Evaluation:
    """Each tested row's class `y`, `probabilities` and `predicted` class (as positions in `classes`), and its fold.

    `auc` is the mean over the folds. All other figures pool the folds. `n_rules`, `n_conditions` and `seconds`
    (of fitting) are means per fold. `coverage` is the share of rows that some rule speaks for.

    `validation` is "random", "grouped", "time", "given" or "as-is". `design` says so in words, and `reasons` say why.
    `later` is the same learner's score on later rows, if its rules use a date.
    """

    classes: tuple[Label, ...]
    y: Array
    probabilities: Array
    predicted: Array
    weights: Array
    folds: Array
    groups: Array | None = None
    positive: Label | None = None
    threshold: float | None = None
    weight_kind: str = "counts"
    design: str = ""
    validation: str = ""
    reasons: tuple[str, ...] = ()
    later: "Evaluation | None" = None
    n_rules: float | None = None
    n_conditions: float | None = None
    coverage: float | None = None
    seconds: float | None = None

    def __repr__(self) -> str:
        from roughcut.evaluation.text import evaluation_text

        return evaluation_text(self)

    @cached_property
    def _auc(self) -> AucEstimate:
        counted, refitted = self.weight_kind == "counts", self.validation != "as-is"
        return estimate_auc(self.probabilities, self.y, self.weights, self.folds, self.groups, counted, refitted)

    @property
    def fold_aucs(self) -> list[float]:
        return self._auc.by_fold

    @property
    def auc(self) -> float:
        return self._auc.mean

    @property
    def auc_se(self) -> float:
        """The standard error of the AUC, with whole groups as the units if there are groups."""
        return self._auc.standard_error

    @property
    def auc_interval(self) -> tuple[float, float]:
        """A 95% interval for the model's AUC on new rows. It stays within 0 and 1, and is never a point."""
        return self._auc.interval

    @property
    def log_loss(self) -> float:
        own = self.probabilities[np.arange(len(self.y)), self.y]
        return float(np.average(-np.log(np.maximum(own, 1e-15)), weights=self.weights))

    @cached_property
    def point(self) -> OperatingPoint:
        """The model's own decisions."""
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
        return self.point.accuracy

    @property
    def sensitivity(self) -> float:
        return self.point.sensitivity

    @property
    def specificity(self) -> float:
        return self.point.specificity

    @property
    def confusion(self) -> pd.DataFrame:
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
        index = class_position(self.classes, label)
        return roc_curve(self.probabilities[:, index], self.y == index, self.weights)

    def at(self, threshold: float) -> OperatingPoint:
        """The figures at another threshold for the positive class."""
        return self._point(self.decisions_at(threshold), threshold)

    def with_threshold(self, threshold: Any) -> Self:
        """The same probabilities, decided at this threshold. None and "auto" leave the decisions as they are."""
        if threshold in (None, "auto"):
            return self
        return replace(self, threshold=threshold, predicted=self.decisions_at(threshold))

    def decisions_at(self, threshold: float) -> Array:
        check_number("threshold", threshold, 0, 1)
        if self.positive is None:
            raise RoughcutError("A threshold needs a positive class. Give evaluate one with positive=.")
        return self._decision(threshold).choose(self.probabilities)

    def _decision(self, threshold: Any) -> Decision:
        rates = np.bincount(self.y, self.weights, len(self.classes)) / self.weights.sum()
        return Decision.likeliest(rates).changed(Classes(self.classes), threshold, self.positive)

    def headline(self) -> dict[str, float]:
        """The figures that a model file keeps."""
        low, high = self.auc_interval
        return {"auc": self.auc, "auc_low": low, "auc_high": high, "accuracy": self.accuracy}

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain values."""
        names = ("design", "auc", "auc_se", "auc_interval", "fold_aucs", "log_loss", "baseline_accuracy", "coverage")
        figures = {name: getattr(self, name) for name in (*names, "classes", "positive")} | self.point.to_dict()
        figures |= {"validation": self.validation, "reasons": list(self.reasons)}
        figures |= {"later": self.later.to_dict()} if self.later else {}
        return figures | ({"rare_class_point": self.rare_class_point.to_dict()} if self.rare_class_point else {})

    def _point(self, predicted: Array, threshold: float | None) -> OperatingPoint:
        counts = cross_table(self.y, len(self.classes), predicted, len(self.classes), self.weights)
        right, actual, named, total = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0), counts.sum()
        shown = np.flatnonzero(actual).tolist() if self.positive is None else [self.classes.index(self.positive)]

        def share(part: Array, whole: Array) -> float:
            defined = [index for index in shown if whole[index] > 0]
            return float(np.mean(part[defined] / whole[defined])) if defined else math.nan

        cells = counts.round().astype(np.int64) if np.allclose(counts, counts.round(), 0, 1e-6) else counts
        confusion = pd.DataFrame(cells, pd.Index(self.classes, name="actual"), pd.Index(self.classes, name="predicted"))
        specificity = share(total - actual - named + right, total - actual)
        accuracy = float(right.sum() / total)
        return OperatingPoint(threshold, confusion, accuracy, share(right, actual), specificity, share(right, named))
