"""A transformer that cuts numeric columns into a few intervals."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from roughcut._core.arrays import Array
from roughcut._core.errors import check_choice
from roughcut._core.threads import Threads
from roughcut.cuts.methods import BASELINES, Cutting, given_partitions
from roughcut.learners.rough_set.granule_fit import GranuleFit
from roughcut.learners.rough_set.pockets import find_pockets, may_have_pockets, with_their_cuts
from roughcut.learners.transformer import TableTransformer, frame_like
from roughcut.rules.model.condition import condition_of_parts
from roughcut.search import Search
from roughcut.table import Cases, Column, Table
from roughcut.table.guards import Guards
from roughcut.table.partition import Partition


class Discretizer(TableTransformer):
    """Replace each value by the number of its interval, ``low < x <= high``, or of its group of categories.

    Intervals and groups are numbered from 0. A missing value or an unseen category gives NaN.

    Parameters
    ----------
    method : str or Search, default="equal-frequency"
        How the cuts are chosen. "equal-width" and "equal-frequency" need no `y`. "mdlp", "chimerge" and
        "discernibility" use the classes. "auto", "genetic", "swarm", "hill-climbing" and "annealing" search for the
        cuts that predict best, as does a search configured from `roughcut.search`.
    n_partitions : int, default=None
        The number of intervals for each column; for "mdlp" and "chimerge", the most. By default, equal width and equal
        frequency take four, and the others choose.
    fixed_cuts : dict, default=None
        Cuts to use as they are, by column, such as ``{"age": [18, 65]}``.
    encode : {"ordinal", "labels"}, default="ordinal"
        Whether `transform` gives an array of numbers, or a frame of categories such as "18 < age <= 65".
    objective : {"auc", "accuracy"}, default="auc"
        What a search for cuts maximises on the inner folds.
    cv : int, splitter or list of (train, test), default=5
        The inner folds of a search. 1 means one split, with 70% of the rows for training.
    weight_kind : {"counts", "survey"}, default=None
        Whether a row weight of k stands for k cases, or only says how much one case matters. By default this is told
        from the weights.
    keep_columns : list or True, default=None
        Columns to use even if they look like an identifier, a counter or the label of a unit. True keeps all.
    copies : bool, default=None
        Whether equal rows are copies of one case, or different cases. By default this is told from the table.
    random_state : int, RandomState or None, default=None
        The seed of a search and its inner folds. The same data and whole number give the same result.
    n_jobs : int, default=None
        The number of threads: one by default, and one for each core with -1. The result does not depend on it.

    Attributes
    ----------
    cuts_ : dict
        The cuts, or the groups of categories, by column.
    search_ : SearchResult or None
        The record of the search, or None if the cuts needed none.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names.

    Examples
    --------
    >>> Discretizer(method="equal-width", n_partitions=2).fit({"age": [20, 30, 60]}).cuts_
    {'age': [40.0]}
    """

    def __init__(
        self,
        *,
        method: str | Search = "equal-frequency",
        n_partitions: int | None = None,
        fixed_cuts: Mapping[Any, Any] | None = None,
        encode: str = "ordinal",
        objective: str = "auc",
        cv: Any = 5,
        weight_kind: Literal["counts", "survey"] | None = None,
        keep_columns: Any = None,
        copies: bool | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.n_partitions = n_partitions
        self.fixed_cuts = fixed_cuts
        self.encode = encode
        self.objective = objective
        self.cv = cv
        self.weight_kind = weight_kind
        self.keep_columns = keep_columns
        self.copies = copies
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._needs_classes
        return tags

    @property
    def _needs_classes(self) -> bool:
        return not (isinstance(self.method, str) and self.method in BASELINES)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose the cuts of each column.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            The training rows. Text, booleans, dates and missing values are taken as they are.
        y : array-like of shape (n_samples,), default=None
            The class of each row. Equal width and equal frequency ignore it.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row. By default, all weigh the same. See `weight_kind` for what a weight means.
        groups : array-like of shape (n_samples,), default=None
            A label for each row, such as its patient or firm. Rows of one group stay in the same inner fold.

        Returns
        -------
        object
            This estimator, fitted.
        """
        check_choice("encode", self.encode, ("ordinal", "labels"))
        table = Table.of(X)
        if self._needs_classes:
            guards = Guards.of(self)
            cases = Cases.of(table, y, sample_weight, groups, weight_kind=self.weight_kind)
            cases = guards.with_copies(guards.screened(cases))
        else:
            # Quantiles are the same whatever the weights mean.
            no_classes = np.zeros(table.n_rows)
            cases = Cases.of(table, no_classes, sample_weight, weight_kind=self.weight_kind, if_open="counts")
        settings = {name: getattr(self, name) for name in ("method", "n_partitions", "fixed_cuts", "objective", "cv")}
        with Threads(self.n_jobs) as threads:
            found, self.search_ = Cutting(**settings).run(cases, self._generator(), threads)
            if self.search_ is not None and self.n_partitions is None and may_have_pockets(cases):
                found = self._with_pockets(cases, found, threads)
        self._remember_columns(table)
        self.partitions_ = [found.get(at) or _undivided(column) for at, column in enumerate(table)]
        self.cuts_ = {partition.attribute.name: partition.describe() for partition in self.partitions_}
        return self

    def _with_pockets(self, cases: Cases, found: dict[int, Partition], threads: Threads) -> dict[int, Partition]:
        rng, fixed = self._generator(), given_partitions(cases.table, self.fixed_cuts)
        expectation = GranuleFit.of(cases, found, "auto", rng).expectation()
        return with_their_cuts(found, find_pockets(cases, expectation, fixed, rng, threads), cases.table)

    def transform(self, X: Any) -> Array | pd.DataFrame:
        """Replace each value by its interval or group.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray or DataFrame of shape (n_samples, n_features)
            Their numbers as floats or, with ``encode="labels"``, their descriptions as categories.
        """
        table = self._read(X)
        coded = [
            (partition, partition.codes(column)) for partition, column in zip(self.partitions_, table, strict=True)
        ]
        if self.encode == "labels":
            return frame_like(X, {partition.attribute.name: _labelled(partition, codes) for partition, codes in coded})
        numbers = np.empty((table.n_rows, len(coded)), order="F")
        for out, (partition, codes) in zip(numbers.T, coded, strict=True):
            np.append(np.arange(partition.n_parts), np.nan).take(codes, out=out)
        return numbers

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Give the names of the output columns, which are those of the input.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of the input columns. If `fit` saw names, these must be the same.

        Returns
        -------
        ndarray of shape (n_features,)
            The names.
        """
        return self._input_names(input_features)


def _undivided(column: Column) -> Partition:
    return Partition(column.attribute, groups=() if column.attribute.on_scale else (column.levels,))


def _labelled(partition: Partition, codes: Array) -> Any:
    names = (
        [str(condition_of_parts(partition, [part])) for part in range(partition.n_parts)]
        if partition.n_parts > 1
        else ["any"]
    )
    known = np.where(codes == partition.n_parts, -1, codes.astype(np.intp))
    return pd.Categorical.from_codes(known, pd.Index(names), ordered=partition.attribute.on_scale)
