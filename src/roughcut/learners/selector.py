"""What the feature selectors share: keeping some columns, unchanged."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.learners.transformer import TableTransformer


class ColumnSelector(TableTransformer):
    """A transformer that keeps the columns which its `fit` names in `reduct_`."""

    reduct_: list[str]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def get_support(self, indices: bool = False) -> Array:
        """Tell which columns are kept.

        Parameters
        ----------
        indices : bool, default=False
            Whether to give positions in place of a mask.

        Returns
        -------
        ndarray
            A boolean for each input column, or the positions of those that are kept.
        """
        check_is_fitted(self, "reduct_")
        kept = np.array([attribute.name in self.reduct_ for attribute in self.attributes_])
        return np.flatnonzero(kept) if indices else kept

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Give the names of the columns that are kept.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of the input columns. If `fit` saw names, these must be the same.

        Returns
        -------
        ndarray of shape (n_kept,)
            The names, in the order of the input.
        """
        return np.asarray(self._input_names(input_features)[self.get_support()])

    def transform(self, X: Any) -> Any:
        """Drop the columns that are not in the reduct.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        dataframe or ndarray of shape (n_samples, n_kept)
            The other columns. A frame stays a frame, with its names and types, and a dict becomes one.
        """
        self._read(X)
        X = pd.DataFrame(X) if isinstance(X, dict) else X
        if not hasattr(X, "columns"):
            return np.asarray(
                X, dtype=object if isinstance(X, list) and any(a.kind != "number" for a in self.attributes_) else None
            )[:, self.get_support()]
        names = [str(name) for name in getattr(X, "column_names", X.columns)]
        positions = (
            [names.index(name) for name in self.reduct_] if set(self.reduct_) <= set(names) else self.get_support(True)
        )
        return X.iloc[:, positions] if isinstance(X, pd.DataFrame) else X.select([names[at] for at in positions])

    def inverse_transform(self, X: Any) -> Array:
        """Put the kept columns back in their places, with zeros for those that were dropped.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_kept)
            What `transform` gave.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The rows at their first width.
        """
        kept, values = self.get_support(), np.asarray(X)
        if values.ndim != 2 or values.shape[1] != kept.sum():
            raise RoughcutError(
                f"X must have the {kept.sum()} columns that were kept, but its shape is {values.shape}."
            )
        restored = np.zeros((len(values), len(kept)), dtype=values.dtype)
        restored[:, kept] = values
        return restored
