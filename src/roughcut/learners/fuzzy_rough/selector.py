"""A feature selector that keeps a fuzzy rough reduct."""

from typing import Any, Self

from roughcut._core.errors import note
from roughcut.learners.selector import ColumnSelector
from roughcut.sets.fuzzy import FuzzyTable
from roughcut.table import Cases
from roughcut.table.guards import Guards


class FuzzyRoughSelector(ColumnSelector):
    """Keep the columns that Jensen and Shen's fuzzy QuickReduct chooses, unchanged.

    Numbers are not cut. It adds the best column again and again, until they tell the classes apart as well as all
    columns do. See `FuzzyTable`.

    Parameters
    ----------
    similarity : {"triangular", "range", "gaussian"}, default="triangular"
        How the similarity of two numbers falls with their distance.
    t_norm : {"lukasiewicz", "min", "product"}, default="lukasiewicz"
        How the columns' similarities are joined.
    alpha : float, default=1.0
        A factor on each distance. A larger one makes rows less similar, and so keeps fewer columns.
    k : int, default=1
        How many of the most similar rows count. 1 is the strict definition, and more is an ordered weighted average
        (OWA), which resists noise.
    weights : {"linear", "exponential", "inverse"}, default="linear"
        How their weights fall: the i-th counts in proportion to k + 1 - i, 2^-i or 1/i.
    tolerance : float, default=0.0
        The share that a reduct may lose of the dependency on all attributes.
    minimal : bool, default=False
        Whether to drop, afterwards, each column that later ones made needless.
    keep_columns : list or True, default=None
        Columns to use even if they look like an identifier, a counter or the label of a unit. True keeps all.

    Attributes
    ----------
    reduct_ : list of str
        The names of the columns that are kept, in the table's order.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names.

    Examples
    --------
    >>> X = {"temperature": [39.5, 39.1, 36.6, 36.8], "age": [30, 61, 33, 58]}
    >>> FuzzyRoughSelector().fit(X, ["flu", "flu", "well", "well"]).reduct_
    ['temperature']
    """

    def __init__(
        self,
        *,
        similarity: str = "triangular",
        t_norm: str = "lukasiewicz",
        alpha: float = 1.0,
        k: int = 1,
        weights: str = "linear",
        tolerance: float = 0.0,
        minimal: bool = False,
        keep_columns: Any = None,
    ) -> None:
        self.similarity = similarity
        self.t_norm = t_norm
        self.alpha = alpha
        self.k = k
        self.weights = weights
        self.tolerance = tolerance
        self.minimal = minimal
        self.keep_columns = keep_columns

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the columns.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            The training rows. Text, booleans, dates and missing values are taken as they are.
        y : array-like of shape (n_samples,)
            The class of each row.

        Returns
        -------
        object
            This estimator, fitted.
        """
        cases = Guards.of(self).screened(Cases.of(X, y))
        table = FuzzyTable(cases.table, cases.y, similarity=self.similarity, t_norm=self.t_norm, alpha=self.alpha)
        self.reduct_ = table.reduct(k=self.k, weights=self.weights, tolerance=self.tolerance, minimal=self.minimal)
        if not self.reduct_:
            note(
                "No column was kept, as all of them together tell the classes apart no better than none. A nearly "
                "empty row can be the cause, as it is similar to every other: leave such rows out, or fill them in."
            )
        self._remember_columns(cases.table)
        return self
