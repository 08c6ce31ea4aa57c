"""What one way of deciding gets right: the confusion matrix, and the shares that follow from it."""

import math
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut.table import Label


@dataclass(frozen=True, eq=False)
class OperatingPoint:
    """What one way of deciding gets right.

    Without a positive class, sensitivity, specificity and precision are means over the classes.

    Parameters
    ----------
    threshold : float or None
        The probability from which the positive class was predicted, or None if the likeliest class was.
    confusion : DataFrame of shape (n_classes, n_classes)
        The tested rows, by true class (rows) and predicted class (columns). Ordered classes keep their order.
    accuracy : float
        The share of all rows that were predicted rightly.
    sensitivity : float
        The share of the positive class's rows that were found.
    specificity : float
        The share of the other rows that were not taken for positive.
    precision : float
        The share of the positive predictions that were right.
    """

    threshold: float | None
    confusion: pd.DataFrame = field(repr=False)
    accuracy: float
    sensitivity: float
    specificity: float
    precision: float

    @classmethod
    def of(cls, counts: Array, classes: tuple[Label, ...], positive: Label | None, threshold: float | None) -> Self:
        """From the weight of the rows by true and by predicted class."""
        right, actual, predicted, total = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0), counts.sum()
        shown = np.flatnonzero(actual).tolist() if positive is None else [classes.index(positive)]

        def share(part: Array, whole: Array) -> float:
            defined = [index for index in shown if whole[index] > 0]
            return float(np.mean(part[defined] / whole[defined])) if defined else math.nan

        cells = counts.round().astype(np.int64) if np.allclose(counts, counts.round(), 0, 1e-6) else counts
        return cls(
            threshold=threshold,
            confusion=pd.DataFrame(cells, pd.Index(classes, name="actual"), pd.Index(classes, name="predicted")),
            accuracy=float(right.sum() / total),
            sensitivity=share(right, actual),
            specificity=share(total - actual - predicted + right, total - actual),
            precision=share(right, predicted),
        )

    def to_dict(self) -> dict[str, Any]:
        """Give the figures as plain values.

        Returns
        -------
        dict
            Each field by its name, with the confusion matrix as a list of rows in the order of `classes`.
        """
        names = ("threshold", "accuracy", "sensitivity", "specificity", "precision")
        matrix = {"classes": tuple(self.confusion.index.tolist()), "confusion": self.confusion.to_numpy().tolist()}
        return {name: getattr(self, name) for name in names} | matrix
