"""Fuzzy rough nearest neighbours."""

from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import note
from roughcut._core.text import counted
from roughcut.learners.estimator import TableClassifier
from roughcut.sets.fuzzy.owa import Owa, pooled
from roughcut.sets.fuzzy.space import Space, check_work
from roughcut.table import Table

# Scores are rounded, so that the order of a sum does not decide a tie.
_DECIMALS = 12


class FuzzyRoughClassifier(TableClassifier):
    """Jensen and Cornelis's fuzzy rough nearest neighbours (FRNN), with ordered weighted averages.

    A class scores the mean of a row's memberships of its upper and lower approximations: how similar the row is to the
    class's nearest rows, and how unlike the nearest of the others. The model keeps its training rows, and has no rules.
    Categories are equal or not, and a missing value is left out of the comparison of two rows.

    Parameters
    ----------
    k : int, default=20
        How many of the most similar rows count. With 1, a row gets the class of its nearest neighbour.
    weights : {"linear", "exponential", "inverse"}, default="linear"
        How their weights fall: the i-th counts in proportion to k + 1 - i, 2^-i or 1/i.
    similarity : {"range", "triangular", "gaussian"}, default="range"
        How the similarity of two numbers falls with their distance, as in `FuzzyTable`.
    t_norm : {"mean", "lukasiewicz", "min", "product"}, default="mean"
        How the columns' similarities are joined. The mean is clipped to 0 at the end, not for each column.
    alpha : float, default=1.0
        A factor on each distance. A larger one makes rows less similar.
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

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names.

    Examples
    --------
    >>> X, y = [[1.0], [1.2], [1.3], [5.0], [5.1], [5.4]], ["low"] * 3 + ["high"] * 3
    >>> FuzzyRoughClassifier().fit(X, y).predict([[1.1], [5.2]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        *,
        k: int = 20,
        weights: str = "linear",
        similarity: str = "range",
        t_norm: str = "mean",
        alpha: float = 1.0,
        class_weight: Any = None,
        weight_kind: Literal["counts", "survey"] | None = None,
        keep_columns: Any = None,
        keep_classes: Any = False,
        copies: bool | None = None,
    ) -> None:
        self.k = k
        self.weights = weights
        self.similarity = similarity
        self.t_norm = t_norm
        self.alpha = alpha
        self.class_weight = class_weight
        self.weight_kind = weight_kind
        self.keep_columns = keep_columns
        self.keep_classes = keep_classes
        self.copies = copies

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Scale the columns, and keep the rows.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            The training rows. Text, booleans, dates and missing values are taken as they are.
        y : array-like of shape (n_samples,)
            The class of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row: how many of the `k` places it fills. See `weight_kind` for what a weight means.

        Returns
        -------
        object
            This estimator, fitted.
        """
        self._owa = Owa(self.k, self.weights)
        cases = self._cases(X, y, sample_weight)
        self._used = [at for at, column in enumerate(cases.table) if not column.missing.all()]
        space = Space.of(cases.table, self.similarity, self.t_norm, self.alpha, cases.weights)
        self._space = space.on(self._used).for_new_rows()
        by_class = np.argsort(cases.y, kind="stable")
        rows = by_class[cases.fit_weights[by_class] > 0]
        self._points = self._placed(cases.table).take(rows, axis=1)
        self._places = None if (cases.fit_weights[rows] == 1).all() else cases.fit_weights[rows]
        self._class_starts = np.searchsorted(cases.y[rows], np.arange(len(cases.classes) + 1))
        if n_sparse := int((2 * np.isnan(self._points).sum(axis=0) > len(self._points)).sum()):
            note(
                f"Over half of the values are missing in {counted(n_sparse, 'row')}. A missing value is left out of a "
                "comparison, so such rows pass for near neighbours of many others. Filling them in may predict better."
            )
        return self

    def predict_scores(self, X: Any) -> Array:
        """Score each class for each row, by the mean of its lower and upper memberships.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Scores from 0 to 1, in the order of `classes_`.
        """
        return self._scores_of(self._placed(self._read(X)))

    def predict_proba(self, X: Any) -> Array:
        """Give each class's share of the scores.

        They rank rows well, but they are not probabilities: they stay close to equal shares even for a clear case.
        scikit-learn's `CalibratedClassifierCV` makes probabilities of them.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The shares, in the order of `classes_`. Each row adds up to 1.
        """
        scores = self.predict_scores(X)
        return np.asarray(scores / scores.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> Array:
        """Predict the class with the largest score, the first on ties.

        If all scores tie, as they do far outside the training range, the nearest training row gives the class.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predicted classes.
        """
        queries = self._placed(self._read(X))
        scores = self._scores_of(queries)
        chosen, tied = scores.argmax(axis=1), np.ptp(scores, axis=1) == 0
        if tied.any():
            chosen[tied] = self._space.unclipped().summarise(queries[:, tied], self._points, self._nearest_class)
        return np.asarray(self.classes_[chosen])

    def _placed(self, table: Table) -> Array:
        return self._space.points([table.columns[at] for at in self._used], table.n_rows)

    def _scores_of(self, queries: Array) -> Array:
        n_attributes, n_rows = self._points.shape
        remedy = "Fit on a sample of the rows, or predict fewer at a time."
        check_work("This prediction", queries.shape[1] * n_rows, n_attributes, remedy)
        return self._space.summarise(queries, self._points, self._scores).round(_DECIMALS)

    def _nearest_class(self, similarities: Array) -> Array:
        nearest = similarities.round(_DECIMALS).argmax(axis=1)
        return np.asarray(np.searchsorted(self._class_starts, nearest, side="right") - 1)

    def _scores(self, similarities: Array) -> Array:
        """One search of each class serves its own upper approximation and the others' lower ones."""
        owa, places = self._owa, self._places
        nearest = [
            owa.neighbours(similarities[:, start:stop], None if places is None else places[start:stop])
            for start, stop in pairwise(self._class_starts)
        ]
        scores = np.empty((len(similarities), len(nearest)))
        for label, own in enumerate(nearest):
            others = nearest[:label] + nearest[label + 1 :]
            lower = 1 - owa.average(pooled(others)) if others else 1.0
            scores[:, label] = (lower + owa.average(own)) / 2
        return scores
