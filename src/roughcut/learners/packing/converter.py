"""The transformer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice, check_count, listing
from roughcut.learners.packing.coding import Coding
from roughcut.learners.packing.kernels import largest_codes, pack_codes
from roughcut.learners.transformer import TableTransformer, frame_like
from roughcut.table import Attribute, Column, Missing, Table
from roughcut.table.attribute import plain_label
from roughcut.table.column import conform_column


class BooleanConverter(TableTransformer):
    """Chang's Boolean Conversion: fewer columns and no loss, by writing several attributes in one integer's bits.

    Packing keeps all information but distorts distances, as the first attribute of a group dominates. Most learners
    lose accuracy by it, so compare with the raw columns. It is meant for those whose cost explodes with the inputs.

    `transform` gives an int64 array; with `passthrough`, a frame in which those columns follow unchanged.

    Parameters
    ----------
    group_size, max_bits : columns are grouped from left to right, as far as both allow. scikit-learn's trees are
        exact up to 24 bits, float64 up to 53, and the limit is 63.
    groups : lists of columns to pack together instead, the most significant first.
    handle_unknown : "error", or "reserve" for a code that stands for any unseen value and comes back as missing.
    domains : by column, values (and kinds of missing value) that may occur beyond those in `fit`.
    passthrough : columns to leave as they are, such as real-valued ones.

    Attributes
    ----------
    groups_ : the names of the columns in each packed one.
    widths_ : each packed column's bits, by name.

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
        check_count("group_size", self.group_size)
        check_count("max_bits", self.max_bits, 1, 63)
        check_choice("handle_unknown", self.handle_unknown, ("error", "reserve"))
        table, reserved = Table.of(X), self.handle_unknown == "reserve"
        if not table.n_rows:
            raise RoughcutError("The table has no rows (0 samples), so its values are not known.")
        self._remember_columns(table)
        self.dtypes_ = [X.dtype] * X.shape[1] if isinstance(X, np.ndarray) else None
        if isinstance(X, pd.DataFrame):
            self.dtypes_ = list(X.dtypes)
        self.labels_ = X.columns if isinstance(X, pd.DataFrame) else pd.Index(table.names) if table.named else None
        named = [self.passthrough] if isinstance(self.passthrough, str) else self.passthrough
        passed = {table.position(name) for name in (() if named is None else named)}
        domains = {table.position(name): list(own) for name, own in (self.domains or {}).items()}
        largest, self.codings_ = _largest(X, table, [at for at in range(len(table.columns)) if at not in passed]), {}
        for at, column in enumerate(table):
            if at in domains:
                column = _with_domain(column, domains[at])
            if at not in passed:
                plain = at not in domains and largest[at] < 2**53
                self.codings_[at] = (
                    Coding(column.name, int(largest[at]), reserved=reserved) if plain else Coding.of(column, reserved)
                )
        self.originals_ = (
            {at: _originals(X.iloc[:, at], table.columns[at]) for at in self.codings_}
            if isinstance(X, pd.DataFrame)
            else {}
        )
        self.stated_ = [
            column.marks is not None and bool((column.marks == Missing.LOST.code).any()) for column in table
        ]
        self.positions_ = self._given_groups(table) if self.groups is not None else self._neighbour_groups()
        widths = self.widths_
        for names in self.groups_:
            if (width := sum(widths[name] for name in names)) > self.max_bits:
                raise RoughcutError(
                    f"Packing {listing(names)} takes {width} bits, and max_bits is {self.max_bits}. "
                    "Raise it, make the group smaller, cut the column into ranges, or list it in passthrough."
                )
        return self

    @property
    def groups_(self) -> list[list[str]]:
        return [[self.attributes_[at].name for at in group] for group in self.positions_]

    @property
    def widths_(self) -> dict[str, int]:
        return {coding.name: coding.width for coding in self.codings_.values()}

    @property
    def _passed(self) -> list[int]:
        return [at for at in range(len(self.attributes_)) if at not in self.codings_]

    def transform(self, X: Any) -> Array | pd.DataFrame:
        table = self._read(X)
        packed, places = np.zeros((len(self.positions_), table.n_rows), dtype=np.int64), self._places()
        pending = list(places)
        for positions, matrix in _number_blocks(X, table, [at for at in places if self.codings_[at].values is None]):
            layout = np.array([(*places[at], self.codings_[at].top + 1) for at in positions]).T.copy()
            if pack_codes(matrix, layout[0], layout[1], layout[2], packed):
                pending = [at for at in pending if at not in positions]
            else:
                # A gap or an unseen value has spoilt these groups, so they take the careful way.
                spoilt = set(layout[0])
                packed[list(spoilt)], pending = 0, [at for at in places if at in pending or places[at][0] in spoilt]
        for at in pending:
            packed[places[at][0]] |= self.codings_[at].encode(table.columns[at]) << places[at][1]
        if not self._passed:
            return packed.T
        frame = pd.DataFrame(X.to_pandas() if hasattr(X, "to_pandas") else X).rename(columns=str)
        kept = [frame[name] if (name := table.names[at]) in frame else frame.iloc[:, at] for at in self._passed]
        return frame_like(X, dict(zip(self.get_feature_names_out(), [*packed, *kept], strict=True)))

    def inverse_transform(self, X: Any) -> Array | pd.DataFrame:
        """The columns as they were, in their order and types. Numbers that `transform` cannot give are refused."""
        names = list(self.get_feature_names_out())
        frame = pd.DataFrame(X.to_pandas() if hasattr(X, "to_pandas") else X)
        if set(names) <= set(frame.columns):
            frame = frame[names]
        if frame.shape[1] != len(names):
            raise RoughcutError(f"Expected the {len(names)} columns {listing(names)}, but there are {frame.shape[1]}.")
        restored = {at: frame.iloc[:, len(self.positions_) + number] for number, at in enumerate(self._passed)}
        packed = [
            _whole_numbers(frame.iloc[:, at], names[at], sum(self.codings_[own].width for own in group))
            for at, group in enumerate(self.positions_)
        ]
        for at, (group, shift) in self._places().items():
            coding = self.codings_[at]
            restored[at] = self._cells(
                at, *coding.decode((packed[group] >> shift) & ((1 << coding.width) - 1))
            ).set_axis(frame.index)
        result = pd.concat([restored[at] for at in sorted(restored)], axis=1)
        return result.to_numpy() if self.labels_ is None else result.set_axis(self.labels_, axis=1)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        names = self._input_names(input_features)
        taken, found = {names[at] for at in self._passed}, []
        for group in self.positions_:
            name = "+".join(names[group])
            while name in taken:
                name += "+"
            taken.add(name)
            found.append(name)
        return np.array([*found, *names[self._passed]], dtype=object)

    def _places(self) -> dict[int, tuple[int, int]]:
        """Each packed column's group and shift."""
        check_is_fitted(self, "positions_")
        return {
            at: (number, sum(self.codings_[later].width for later in group[place + 1 :]))
            for number, group in enumerate(self.positions_)
            for place, at in enumerate(group)
        }

    def _neighbour_groups(self) -> list[list[int]]:
        groups: list[list[int]] = []
        for at in self.codings_:
            joined = [*groups[-1], at] if groups else []
            if (
                joined
                and len(joined) <= self.group_size
                and sum(self.codings_[own].width for own in joined) <= self.max_bits
            ):
                groups[-1] = joined
            else:
                groups.append([at])
        return groups

    def _given_groups(self, table: Table) -> list[list[int]]:
        groups = [
            [table.position(name) for name in ([own] if isinstance(own, str) else own)] for own in self.groups or ()
        ]
        named = Counter(at for group in groups for at in group)
        wrong = [name for at, name in enumerate(table.names) if named[at] != (at in self.codings_)]
        if wrong or not all(groups):
            raise RoughcutError(
                f"groups must name each packed column exactly once, and none be empty. Check {listing(wrong)}."
            )
        return groups

    def _cells(self, at: int, found: Array, marks: Array) -> pd.Series:
        coding, attribute = self.codings_[at], self.attributes_[at]
        dtype = self.dtypes_[at] if self.dtypes_ else None
        cells: Any
        if coding.values is None:
            cells = pd.Series(found, dtype="Int64").mask(marks > 0) if marks.any() else pd.Series(found)
        else:
            values = [
                attribute.value_at(value) if attribute.kind in ("date", "ordered") else value for value in coding.values
            ]
            values = [self.originals_.get(at, {}).get(value, value) for value in values]
            cells = (
                pd.Series(values, dtype=None if attribute.on_scale else object).reindex(found).reset_index(drop=True)
            )
        stated = marks > (0 if self.stated_[at] else Missing.LOST.code)
        if stated.any() or dtype == np.dtype(object):
            kinds = np.array([None, *Missing])
            cells = pd.Series(
                np.where(stated, kinds[marks], np.where(marks > 0, kinds[0], cells.astype(object))), dtype=object
            )
            return cells.astype(dtype) if isinstance(dtype, pd.CategoricalDtype) else cells
        if dtype is None and attribute.kind == "ordered":
            dtype = pd.CategoricalDtype(list(attribute.levels), ordered=True)
        if isinstance(dtype, pd.DatetimeTZDtype):
            cells = cells.dt.tz_localize("UTC")
        elif dtype is not None and dtype.kind == "m":
            cells = pd.to_timedelta(cells, unit="s")
        elif isinstance(dtype, pd.CategoricalDtype) and not set(cells.dropna()) <= set(dtype.categories):
            dtype = pd.CategoricalDtype(dtype.categories.union(cells.dropna().unique(), sort=False), dtype.ordered)
        holds_gaps = not (isinstance(dtype, np.dtype) and dtype.kind in "iubU")
        return cells.astype(dtype) if dtype is not None and (holds_gaps or not marks.any()) else cells.infer_objects()


def _number_blocks(X: Any, table: Table, positions: list[int]) -> list[tuple[list[int], Array]]:
    """The plain numeric columns among these, as matrices: an array whole, so that it is read once, else one by one."""
    positions = sorted(
        at
        for at in positions
        if table.columns[at].attribute.kind == "number" and table.columns[at].values.dtype.char in "bBhHiIlqfd"
    )
    if (
        type(X) is np.ndarray
        and X.flags.c_contiguous
        and X.dtype == table.columns[0].values.dtype
        and X.dtype.kind in "fiu"
        and len(positions) == X.shape[1]
    ):
        return [(positions, X)]
    return [([at], table.columns[at].values[:, None]) for at in positions]


def _largest(X: Any, table: Table, positions: list[int]) -> Array:
    largest = np.full(len(table.columns), 2**63, dtype=np.uint64)
    for block, matrix in _number_blocks(X, table, positions):
        found = np.zeros(len(block), dtype=np.uint64)
        largest_codes(matrix, found)
        largest[block] = found
    return largest


def _originals(cells: pd.Series, column: Column) -> dict[Any, Any]:
    """The objects behind categories that are known by their text, such as intervals.

    Refuses values that would merge.
    """
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiub":
        return {}
    distinct = [cell for cell in cells.dropna().unique() if not isinstance(cell, Missing)]
    if len(distinct) > len(pd.unique(column.values[~column.missing])):
        raise RoughcutError(
            f"Column {column.name!r} holds values too alike to get a code each. List it in passthrough."
        )
    return {} if column.attribute.kind in ("number", "date") else {plain_label(cell): cell for cell in distinct}


def _with_domain(column: Column, domain: list[Any]) -> Column:
    """A column that holds every value of this one and of the declared domain."""
    extra = conform_column(column.attribute, pd.Series(domain, dtype=object))
    marks = np.concatenate(
        [np.zeros(len(own.values), np.uint8) if own.marks is None else own.marks for own in (column, extra)]
    )
    if column.attribute.on_scale:
        return replace(column, values=np.append(column.values, extra.values), marks=marks)
    labels = [np.array([*own.levels, None], dtype=object)[own.values] for own in (column, extra)]
    return replace(conform_column(Attribute(column.name, column.attribute.kind), np.concatenate(labels)), marks=marks)


def _whole_numbers(cells: pd.Series, name: str, width: int) -> Array:
    numbers = pd.to_numeric(cells, errors="coerce")
    exact = width if numbers.dtype.kind in "iu" else min(width, 24 if numbers.dtype == np.float32 else 53)
    valid = ((numbers >= 0) & (numbers <= 2**exact - 1) & (numbers % 1 == 0)).fillna(False).to_numpy(dtype=bool)
    if not valid.all():
        row = int(valid.argmin())
        raise RoughcutError(
            f"Column {name!r} must hold whole numbers from 0 to {2**exact - 1:,}, but row {row + 1} holds "
            f"{cells.iloc[row]}."
        )
    return numbers.to_numpy(dtype=np.int64)
