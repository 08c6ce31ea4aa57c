"""The figures of an evaluation, from predictions on rows that the model had not seen."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_number
from roughcut._core.statistics import cross_table
from roughcut._core.text import percent
from roughcut.evaluation.evaluation_text import auc_row, confusion_rows, coverage_row, decision_rows, rare_class_lines
from roughcut.evaluation.interval import AucEstimate, estimate_auc
from roughcut.evaluation.metrics import roc_curve
from roughcut.evaluation.operating_point import OperatingPoint
from roughcut.evaluation.sections import Section, as_html, as_text
from roughcut.rules import Decision
from roughcut.table import Label
from roughcut.table.labels import class_position
from roughcut.table.target import Classes

_MOST_CLASSES_SHOWN = 12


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

    def __str__(self) -> str:
        return as_text(self._sections())

    def __repr__(self) -> str:
        low, high = self.auc_interval
        auc = "not defined" if math.isnan(self.auc) else f"{self.auc:.3f} ({low:.3f} to {high:.3f})"
        validation = f", {self.validation} validation" if self.validation else ""
        return f"<Evaluation: AUC {auc}, accuracy {percent(self.accuracy)}{validation}>"

    def _repr_html_(self) -> str:
        return as_html(self._sections())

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
        return OperatingPoint.of(counts, self.classes, self.positive, threshold)

    def _sections(self) -> Iterator[Section]:
        figures = [auc_row("AUC", self._auc)]
        if self.later:
            figures.append(auc_row("on later rows", self.later._auc))
        figures += decision_rows(self.point, self.positive, self.baseline_accuracy)
        if self.coverage is not None:
            figures.append(coverage_row(self.coverage))
        yield Section(title=f"{self.design}:", rows=figures, left=(0, 2), headed=False)
        if len(self.classes) <= _MOST_CLASSES_SHOWN:
            yield Section(rows=confusion_rows(self.point))
        if self.rare_class_point:
            yield Section(remarks=rare_class_lines(self.rare_class_point))
        if reasons := [*self.reasons, *(self.later.reasons if self.later else ())]:
            yield Section(remarks=reasons)
