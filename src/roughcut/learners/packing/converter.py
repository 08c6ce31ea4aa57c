"""The transformer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice, check_count, listing
from roughcut.learners.packing.coding import Coding, with_domain
from roughcut.learners.packing.layout import Layout
from roughcut.learners.packing.number_blocks import largest_whole_numbers
from roughcut.learners.packing.original import Original
from roughcut.learners.transformer import TableTransformer, frame_like
from roughcut.table import Table


class BooleanConverter(TableTransformer):
    """Chang's Boolean Conversion: fewer columns and no loss, by writing several attributes in one integer's bits.

    Packing keeps all information but distorts distances, as the first attribute of a group dominates. Most learners
    lose accuracy by it, so compare with the raw columns. It is meant for those whose cost explodes with the inputs.

    Parameters
    ----------
    group_size : int, default=3
        The most columns in a group. They are grouped from left to right, as far as this and `max_bits` allow.
    groups : list of lists of str or int, default=None
        The columns to pack together instead, the most significant first. Each packed column must be named once.
    max_bits : int, default=24
        The most bits in a group. The trees of scikit-learn are exact up to 24, float64 up to 53, and the limit is 63.
    handle_unknown : {"error", "reserve"}, default="error"
        Whether a value that `fit` did not see is refused, or gets a reserved code and comes back as missing.
    domains : dict of lists, default=None
        By column, values (and kinds of missing value) that may occur beyond those in `fit`.
    passthrough : list of str or int, default=None
        Columns to leave as they are, such as real-valued ones.

    Attributes
    ----------
    groups_ : list of lists of str
        The names of the columns in each packed one.
    widths_ : dict of {str: int}
        The bits that each column takes.
    layout_ : Layout
        The codes, the groups, and the types that `inverse_transform` restores.
    n_features_in_ : int
        The number of columns in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they had any.

    Examples
    --------
    >>> converter = BooleanConverter().fit({"a": [4, 1], "b": [3, 1], "c": [1, 2]})
    >>> converter.transform({"a": [4], "b": [3], "c": [1]}).tolist(), converter.get_feature_names_out().tolist()
    ([[77]], ['a+b+c'])
    """

    def __init__(
        self,
        *,
        group_size: int = 3,
        groups: Sequence[Sequence[Any]] | None = None,
        max_bits: int = 24,
        handle_unknown: str = "error",
        domains: Mapping[Any, Any] | None = None,
        passthrough: Sequence[Any] | None = None,
    ) -> None:
        self.group_size = group_size
        self.groups = groups
        self.max_bits = max_bits
        self.handle_unknown = handle_unknown
        self.domains = domains
        self.passthrough = passthrough

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's codes, and group the columns.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            The columns to pack.
        y : None, default=None
            Ignored.

        Returns
        -------
        BooleanConverter
            This converter, fitted.
        """
        check_count("group_size", self.group_size)
        check_count("max_bits", self.max_bits, 1, 63)
        check_choice("handle_unknown", self.handle_unknown, ("error", "reserve"))
        table = Table.of(X)
        if not table.n_rows:
            raise RoughcutError("The table has no rows (0 samples), so its values are not known.")
        self._remember_columns(table)
        codings = self._codings(X, table)
        layout = Layout(
            originals=[Original.of(X, at, column, packed=at in codings) for at, column in enumerate(table)],
            codings=codings,
            groups=self._neighbour_groups(codings) if self.groups is None else self._given_groups(table, codings),
            labels=_labels(X, table),
        )
        for group in layout.groups:
            if layout.width(group) > self.max_bits:
                raise RoughcutError(
                    f"Packing {listing(codings[at].name for at in group)} takes {layout.width(group)} bits, and "
                    f"max_bits is {self.max_bits}. Raise it, make the group smaller, cut the column into ranges, or "
                    "list it in passthrough."
                )
        self.layout_ = layout
        return self

    @property
    def groups_(self) -> list[list[str]]:
        """The names of the columns in each packed one, the most significant first."""
        return [[self.attributes_[at].name for at in group] for group in self.layout_.groups]

    @property
    def widths_(self) -> dict[str, int]:
        """The bits that each column takes, by name. Those in `passthrough` are left out."""
        return {coding.name: coding.width for coding in self.layout_.codings.values()}

    def transform(self, X: Any) -> Array | pd.DataFrame:
        """Pack the columns.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns of `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_groups) or DataFrame
            An int64 column for each group. With `passthrough`, a frame in which those columns follow unchanged.
        """
        check_is_fitted(self, "layout_")
        table = self._read(X)
        packed, passed = self.layout_.pack(X, table), self.layout_.passed
        if not passed:
            return packed.T
        frame, names = _as_frame(X).rename(columns=str), table.names
        kept = [frame[names[at]] if names[at] in frame else frame.iloc[:, at] for at in passed]
        return frame_like(X, dict(zip(self.get_feature_names_out(), [*packed, *kept], strict=True)))

    def inverse_transform(self, X: Any) -> Array | pd.DataFrame:
        """Unpack the columns. Numbers that `transform` cannot give are refused.

        Parameters
        ----------
        X : dataframe or array-like of shape (n_samples, n_features_out)
            What `transform` gave.

        Returns
        -------
        ndarray or DataFrame of shape (n_samples, n_features)
            The columns as they were, in their order and types. A frame if they had names in `fit`.
        """
        names, frame = list(self.get_feature_names_out()), _as_frame(X)
        if set(names) <= set(frame.columns):
            frame = frame[names]
        if frame.shape[1] != len(names):
            raise RoughcutError(f"Expected the {len(names)} columns {listing(names)}, but there are {frame.shape[1]}.")
        return self.layout_.unpack(frame, names)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns that `transform` gives.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The input's names. They must be those of `fit`, if it saw any.

        Returns
        -------
        ndarray of str objects
            Each group's names joined by "+", then the columns in `passthrough`.
        """
        check_is_fitted(self, "layout_")
        names = self._input_names(input_features)
        passed = names[self.layout_.passed]
        taken, found = set(passed), []
        for group in self.layout_.groups:
            name = "+".join(names[group])
            while name in taken:
                name += "+"
            taken.add(name)
            found.append(name)
        return np.array([*found, *passed], dtype=object)

    def _codings(self, X: Any, table: Table) -> dict[int, Coding]:
        passed = set() if self.passthrough is None else set(_positions(table, self.passthrough))
        domains = {table.position(name): list(own) for name, own in (self.domains or {}).items()}
        packed = [at for at in range(len(table.columns)) if at not in passed]
        largest, reserved = largest_whole_numbers(X, table, packed), self.handle_unknown == "reserve"

        def coding(at: int) -> Coding:
            column = table.columns[at]
            if at in domains:
                return Coding.of(with_domain(column, domains[at]), reserved)
            if at in largest:  # There is no need to list its values.
                return Coding(column.name, largest[at], reserved=reserved)
            return Coding.of(column, reserved)

        return {at: coding(at) for at in packed}

    def _neighbour_groups(self, codings: dict[int, Coding]) -> list[list[int]]:
        groups: list[list[int]] = []
        n_bits = 0
        for at, coding in codings.items():
            if not groups or len(groups[-1]) == self.group_size or n_bits + coding.width > self.max_bits:
                groups.append([])
                n_bits = 0
            groups[-1].append(at)
            n_bits += coding.width
        return groups

    def _given_groups(self, table: Table, codings: dict[int, Coding]) -> list[list[int]]:
        groups = [_positions(table, own) for own in self.groups or ()]
        times_named = Counter(at for group in groups for at in group)
        wrong = [name for at, name in enumerate(table.names) if times_named[at] != (1 if at in codings else 0)]
        if wrong or not all(groups):
            raise RoughcutError(
                f"groups must name each packed column exactly once, and none be empty. Check {listing(wrong)}."
            )
        return groups


def _positions(table: Table, names: Sequence[Any]) -> list[int]:
    return [table.position(name) for name in ([names] if isinstance(names, str) else names)]


def _labels(X: Any, table: Table) -> pd.Index | None:
    if isinstance(X, pd.DataFrame):
        return X.columns
    return pd.Index(table.names) if table.named else None


def _as_frame(X: Any) -> pd.DataFrame:
    return pd.DataFrame(X.to_pandas() if hasattr(X, "to_pandas") else X)
