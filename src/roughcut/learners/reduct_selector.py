"""A feature selector that keeps a reduct."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut._core.threads import ONE_THREAD
from roughcut.cuts.methods import Cutting, cut_table
from roughcut.learners.transformer import TableTransformer
from roughcut.search import Search
from roughcut.sets import DecisionTable
from roughcut.table import Cases, Missing
from roughcut.table.guards import Guards


class ReductSelector(TableTransformer):
    """Keep the columns of one reduct, unchanged. A frame stays a frame, with its names and types.

    Parameters
    ----------
    method, measure, preserve, beta, tolerance : as in `DecisionTable.reduct`.
    cuts : how numeric columns of more than ten values are cut while the reduct is sought: a `Discretizer` method,
        or None to take every value as it is. Uncut, one fine-grained column is usually a reduct by itself.
    missing : as in `DecisionTable`.
    keep_columns : columns that may be in the reduct even if they look like an identifier, a counter or a unit.

    Attributes
    ----------
    reduct_ : the names of the columns kept.

    Examples
    --------
    >>> X = {"fever": ["yes", "yes", "no", "no"], "sex": ["f", "m", "f", "m"]}
    >>> ReductSelector().fit(X, ["flu", "flu", "well", "well"]).reduct_
    ['fever']
    """

    def __init__(
        self,
        *,
        method: str | Search = "greedy",
        measure: str = "dependency",
        preserve: str = "positive-region",
        beta: float = 1.0,
        tolerance: float = 0.0,
        cuts: str | Search | None = "equal-frequency",
        missing: str | Missing | None = None,
        keep_columns: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.method = method
        self.measure = measure
        self.preserve = preserve
        self.beta = beta
        self.tolerance = tolerance
        self.cuts = cuts
        self.missing = missing
        self.keep_columns = keep_columns
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        cases, rng = Guards.of(self).screened(Cases.of(X, y)), self._generator()
        self._remember_columns(cases.table)
        table = cases.table if self.cuts is None else cut_table(cases, Cutting(method=self.cuts), rng, ONE_THREAD)[0]
        settings = {name: getattr(self, name) for name in ("measure", "preserve", "beta", "tolerance")}
        self.reduct_ = DecisionTable(table, cases.y, missing=self.missing).reduct(
            self.method, random_state=rng, **settings
        )
        return self

    def get_support(self, indices: bool = False) -> Array:
        """Whether each column is kept, or the positions of those that are."""
        check_is_fitted(self, "reduct_")
        kept = np.array([attribute.name in self.reduct_ for attribute in self.attributes_])
        return np.flatnonzero(kept) if indices else kept

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.asarray(self._input_names(input_features)[self.get_support()])

    def transform(self, X: Any) -> Any:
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
        """The columns back in their places, with zeros for those that were dropped."""
        kept, values = self.get_support(), np.asarray(X)
        if values.ndim != 2 or values.shape[1] != kept.sum():
            raise RoughcutError(
                f"X must have the {kept.sum()} columns that were kept, but its shape is {values.shape}."
            )
        restored = np.zeros((len(values), len(kept)), dtype=values.dtype)
        restored[:, kept] = values
        return restored
