"""A feature selector that keeps a reduct."""

from typing import Any, Self

from roughcut._core.errors import note
from roughcut._core.threads import ONE_THREAD
from roughcut.cuts.methods import Cutting, cut_table
from roughcut.learners.selector import ColumnSelector
from roughcut.search import Search
from roughcut.sets import DecisionTable
from roughcut.table import Cases, Missing
from roughcut.table.guards import Guards


class ReductSelector(ColumnSelector):
    """Keep the columns of one reduct, unchanged.

    A reduct is a set of columns that tells the classes apart as well as all columns do, and of which none can be
    dropped. See `DecisionTable.reduct`.

    Parameters
    ----------
    method : {"greedy", "genetic"} or Search, default="greedy"
        Whether to add the best column again and again, or to search for the shortest reduct.
    measure : {"dependency", "discernibility", "entropy"}, default="dependency"
        How "greedy" judges a column.
    preserve : {"positive-region", "generalised-decision", "indiscernibility"}, default="positive-region"
        What the reduct must keep.
    beta : float, default=1.0
        The share of a granule's rows that must have one class for it to count as decided: above 0.5, and at most 1.
    tolerance : float, default=0.0
        The share that the reduct may lose of the rows that all columns get right.
    cuts : str, Search or None, default="equal-frequency"
        How numeric columns of more than ten values are cut while the reduct is sought: any `method` of `Discretizer`.
        None takes every value as it is, and one fine-grained column is then usually a reduct by itself.
    missing : {"lost", "do-not-care", "attribute-concept"} or Missing, default=None
        What NaN and None stand for. By default they are a value like any other.
    keep_columns : list or True, default=None
        Columns to use even if they look like an identifier, a counter or the label of a unit. True keeps all.
    random_state : int, RandomState or None, default=0
        The seed of a search for cuts or for the reduct. The same data and whole number give the same result.

    Attributes
    ----------
    reduct_ : list of str
        The names of the columns that are kept.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names.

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

    def fit(self, X: Any, y: Any) -> Self:
        """Find a reduct.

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
        cases, rng = Guards.of(self).screened(Cases.of(X, y)), self._generator()
        self._remember_columns(cases.table)
        table = cases.table if self.cuts is None else cut_table(cases, Cutting(method=self.cuts), rng, ONE_THREAD)[0]
        settings = {name: getattr(self, name) for name in ("measure", "preserve", "beta", "tolerance")}
        decisions = DecisionTable(table, cases.y, missing=self.missing)
        self.reduct_ = decisions.reduct(self.method, random_state=rng, **settings)
        if not self.reduct_ and len(decisions.classes) > 1:
            note(
                "No column was kept, as all of them together determine the class of no more rows than none do. If the "
                "classes are noisy, try a beta below 1, such as beta=0.7."
            )
        return self
