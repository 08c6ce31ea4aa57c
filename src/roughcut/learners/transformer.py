"""What the transformers share: their columns' names, and output of the kind that came in."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.learners.estimator import TableEstimator


class TableTransformer(TransformerMixin, TableEstimator):
    def _input_names(self, input_features: Any) -> Array:
        check_is_fitted(self, "attributes_")
        own = np.array([attribute.name for attribute in self.attributes_], dtype=object)
        if input_features is None:
            return own
        given = np.asarray(input_features, dtype=object)
        if hasattr(self, "feature_names_in_") and not np.array_equal(given, own):
            raise RoughcutError("input_features is not equal to feature_names_in_.")
        if len(given) != len(own):
            raise RoughcutError(f"input_features should have length equal to the {len(own)} features of fit.")
        return given


def frame_like(X: Any, columns: Mapping[str, Any]) -> pd.DataFrame:
    """A frame of these columns that keeps the index of a pandas input."""
    return pd.DataFrame(columns, index=X.index if isinstance(X, pd.DataFrame) else None, copy=False)
