"""What all estimators share: reading the input as scikit-learn expects."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.formats.parts.named import Training
from roughcut.learners.long_tables.long_table import Pilot
from roughcut.learners.long_tables.stand_in import stand_in
from roughcut.table import Cases, Table
from roughcut.table.column import positions_in
from roughcut.table.guards import Guards
from roughcut.table.labels import read_labels
from roughcut.table.seen_rows import SeenRows
from roughcut.table.special import with_special_codes
from roughcut.table.target import Classes, Target, as_column
from roughcut.table.weights import read_weights


class TableEstimator(BaseEstimator):
    """An estimator that takes tables as they come: with text, dates and missing values."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _remember_columns(self, table: Table) -> None:
        self.attributes_ = table.attributes
        self.n_features_in_ = len(table.columns)
        if table.named:
            self.feature_names_in_ = np.array(table.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _read(self, X: Any) -> Table:
        check_is_fitted(self, "attributes_")
        return Table.like(X, self.attributes_, hasattr(self, "feature_names_in_"), type(self).__name__)

    def _generator(self) -> np.random.Generator:
        seed = getattr(self, "random_state", None)
        try:
            return np.random.default_rng(seed.randint(1 << 31) if isinstance(seed, np.random.RandomState) else seed)
        except (TypeError, ValueError):
            raise RoughcutError(f"random_state must be None or a whole number of at least 0, not {seed!r}.") from None


class TableLearner(TableEstimator):
    """An estimator that predicts a target, and screens its training rows."""

    # Whether it can learn from a table that is never held in memory.
    reads_parts: ClassVar[bool] = False

    def _kind_of_target(self) -> Target:
        return Classes()

    def _screened(self, X: Any, y: Any, sample_weight: Any, groups: Any, kind: Target) -> Cases:
        table, guards = with_special_codes(Table.of(X), getattr(self, "special", None)), Guards.of(self)
        if isinstance(table, Pilot) and table.long:
            cases = stand_in(table.long, Training(table, y, sample_weight, groups), guards, kind)
        else:
            cases = guards.cases(table, y, sample_weight, groups, kind=kind)
        self.n_samples_fit_ = cases.whole.n_rows if cases.whole else len(cases)
        self.weight_kind_ = (cases.whole or cases).weight_kind
        if cases.whole:
            self._weight_scale = cases.whole.weight_scale
        self._seen_rows = SeenRows.of(cases)
        self._remember_columns(cases.table)
        return cases


class TableClassifier(ClassifierMixin, TableLearner):
    """A classifier that takes class labels of any type."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure the accuracy on labelled rows.

        Rows without a class are left out. A prediction of the abstention label counts as wrong.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.
        y : array-like of shape (n_samples,)
            The class of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row. By default, all weigh the same.

        Returns
        -------
        float
            The weighted share of the rows that are predicted rightly.
        """
        predicted = self.predict(X)
        (codes, labels), (guesses, guessed) = read_labels(y, len(predicted)), read_labels(predicted, len(predicted))
        right = positions_in(labels, guessed)[guesses] == codes
        return float(np.average(right[codes >= 0], weights=read_weights(sample_weight, len(codes))[codes >= 0]))

    def _cases(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Cases:
        if y is not None and len(getattr(y, "shape", ())) == 2:
            flat = column_or_1d(y, warn=True)
            y = as_column(y) if isinstance(y, pd.DataFrame) else flat
        cases = self._screened(X, y, sample_weight, groups, Classes())
        cases = cases.with_class_weights(getattr(self, "class_weight", None))
        self.classes_ = _in_own_type(y, cases)
        return cases


def _in_own_type(y: Any, cases: Cases) -> Array:
    """The classes as the caller gave them: dates stay dates, and int8 stays int8."""
    dtype = getattr(y, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "biufUM":
        return np.array(cases.classes, dtype=dtype)
    if isinstance(cases.classes[0], str):
        originals = {
            str(own): own for own in pd.Series(y if isinstance(y, pd.Series | list) else np.asarray(y)).unique()
        }
        return np.fromiter((originals.get(str(label), label) for label in cases.classes), dtype=object)
    uniform = len(set(map(type, cases.classes))) == 1
    return np.array(cases.classes, dtype=None if uniform else object)
