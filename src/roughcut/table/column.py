"""One typed column, and how a pandas series becomes one."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from numbers import Number
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, listing
from roughcut.table.attribute import Attribute, Kind, Label, label_text, plain_label
from roughcut.table.dates import seconds
from roughcut.table.form import PLAIN, Form
from roughcut.table.missing import Missing

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_DATES = {"datetime", "datetime64", "date"}
_CELL_TYPES = (str, bytes, Number, np.generic, datetime.date, datetime.time, datetime.timedelta, tuple)


@dataclass(frozen=True, eq=False)
class Column:
    """An attribute with its values.

    On a scale, `values` are numbers with NaN for missing; they may be a view of the caller's array, in its dtype.
    Otherwise they are positions in `levels`, with -1 for missing. `marks` holds `Missing.code` for each cell, if the
    column tells kinds of missing apart. `form` is how the cells were written, if they came from a file.
    """

    attribute: Attribute
    values: Array
    levels: tuple[Label, ...] = ()
    marks: Array | None = None
    form: Form = PLAIN

    @property
    def name(self) -> str:
        return self.attribute.name

    @property
    def missing(self) -> Array:
        return np.asarray(np.isnan(self.values) if self.attribute.on_scale else self.values < 0)

    def floats(self) -> Array:
        return np.ascontiguousarray(self.values, dtype=np.float64)

    def take(self, rows: Array | slice) -> Self:
        marks = None if self.marks is None else self.marks[rows]
        return type(self)(self.attribute, self.values[rows], self.levels, marks, self.form)

    def codes(self) -> tuple[Array, int]:
        """A code per distinct value, and how many there can be. Each kind of missing counts as a value."""
        if self.marks is None and self.values.dtype.kind == "i" and len(self.values):
            low, high = int(self.values.min()), int(self.values.max())
            if high - low < 16:  # Already small codes. A few unused ones cost less than hashing.
                return self.values - low, high - low + 1
        codes, distinct = pd.factorize(self.values, use_na_sentinel=False)
        if self.marks is not None:
            codes, distinct = pd.factorize(codes * (len(Missing) + 1) + self.marks)
        return codes, len(distinct)


def infer_column(name: str, cells: Any) -> Column:
    """Type a series or 1-D array by its values. Text is never read as numbers or dates here."""
    if _is_plain_numbers(cells):
        return Column(Attribute(name, "number"), np.asarray(cells))
    series, marks = without_marks(cells)
    kind = _kind_of(name, series)
    levels = tuple(map(plain_label, series.cat.categories)) if kind == "ordered" else ()
    return _convert(Attribute(name, kind, levels), series, marks)


def conform_column(attribute: Attribute, cells: Any) -> Column:
    """Read new cells as the kind that the attribute had in training."""
    if attribute.kind == "ignored":
        return ignored_column(attribute.name, len(cells))
    if attribute.kind == "number" and _is_plain_numbers(cells):
        return Column(attribute, np.asarray(cells))
    return _convert(attribute, *without_marks(cells))


def ignored_column(name: str, n_rows: int) -> Column:
    return Column(Attribute(name, "ignored"), _all_missing(n_rows))


@lru_cache(maxsize=4)
def _all_missing(n_rows: int) -> Array:
    """It is read-only, so that the many unused columns of a wide table can share it."""
    return np.broadcast_to(np.int32(-1), n_rows)


def as_series(column: Column) -> pd.Series:
    """The column as a frame would hold it, with a `Missing` in each cell whose kind is known."""
    attribute, gaps = column.attribute, column.missing
    if attribute.kind == "number":
        series = pd.Series(column.values)
    elif attribute.kind == "date":
        micros = np.rint(np.where(gaps, 0, column.values) * 1e6).astype(np.int64)
        series = pd.Series(micros.astype("datetime64[us]")).mask(gaps)
    else:
        codes, levels = np.where(gaps, -1, column.values).astype(np.intp), attribute.levels or column.levels
        series = pd.Series(
            pd.Categorical.from_codes(codes, pd.Index(list[Any](levels)), ordered=attribute.kind == "ordered")
        )
    if column.marks is None and attribute.kind != "boolean":
        return series
    objects: Array = series.to_numpy(dtype=object, copy=True)
    for kind in Missing if column.marks is not None else ():
        objects[column.marks == kind.code] = kind
    return pd.Series(objects, dtype=object)


def factorize_labels(cells: Any) -> tuple[Array, tuple[Label, ...]]:
    """Codes (-1 for missing) and sorted labels. Labels with the same text are one."""
    array = getattr(cells, "array", cells)
    if isinstance(array, pd.Categorical):
        codes = array.codes.astype(np.intp)
        used = np.bincount(codes + 1, minlength=len(array.categories) + 1)[1:] > 0
        distinct = list(compress(array.categories.tolist(), used))
        codes = codes if used.all() else np.append(np.cumsum(used) - 1, -1)[codes]
    else:
        codes, found = array.factorize() if hasattr(array, "factorize") else pd.factorize(array)
        distinct = list(found) if found.dtype.kind in "mM" else found.tolist()
    by_text: dict[str, Label] = {}
    texts = [label_text(label) for label in map(plain_label, distinct)]
    for text, label in zip(texts, distinct, strict=True):
        by_text.setdefault(text, plain_label(label))
    levels = tuple(sorted(by_text.values(), key=lambda label: (isinstance(label, str), label)))
    return positions_in(levels, texts)[codes], levels


def positions_in(known: Sequence[Label], labels: Sequence[Label]) -> Array:
    """Where each label stands in `known`, or -1. A last -1 lets the code of a missing cell index the result."""
    position = {label_text(label): index for index, label in enumerate(known)}
    return np.array([*(position.get(label_text(label), -1) for label in labels), -1], dtype=np.int32)


def _is_plain_numbers(cells: Any) -> bool:
    return (
        isinstance(cells.dtype, np.dtype)
        and cells.dtype.kind in "fiu"
        and cells.dtype.isnative
        and cells.dtype.char != "e"
    )


def without_marks(cells: Any) -> tuple[pd.Series, Array | None]:
    if isinstance(cells, np.ndarray) and not cells.dtype.isnative:
        cells = cells.astype(cells.dtype.newbyteorder())
    series = cells if isinstance(cells, pd.Series) else pd.Series(cells)
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype == object:
        stated = [kind for kind in Missing if kind in dtype.categories]
        if stated:
            return series.cat.remove_categories(stated), without_marks(series.astype(object))[1]
    if not isinstance(dtype, np.dtype) or dtype.kind != "O" or not pd.api.types.infer_dtype(series).startswith("mixed"):
        return series, None
    objects = series.to_numpy()
    marked = np.fromiter((type(cell) is Missing for cell in objects), dtype=bool, count=len(objects))
    if not marked.any():
        return series, None
    marks, found = np.zeros(len(objects), dtype=np.uint8), objects[marked]
    marks[marked] = sum((found == kind) * kind.code for kind in Missing)
    return pd.Series(np.where(marked, np.array(None), objects), dtype=object), marks


def _kind_of(name: str, series: pd.Series) -> Kind:
    if isinstance(series.dtype, pd.CategoricalDtype):
        return "ordered" if series.dtype.ordered else "category"
    found = pd.api.types.infer_dtype(series.dropna() if series.dtype == object else series)
    if found == "complex":
        raise RoughcutError(f"Complex data not supported: column {name!r} holds complex numbers.")
    if found.startswith("mixed"):
        for cell in series.dropna():
            if not isinstance(cell, _CELL_TYPES):
                raise TypeError(
                    f"Column {name!r} holds a {type(cell).__name__}, but each cell of the argument must be a string, "
                    "a number, a boolean or a date."
                )
    if found in _NUMBERS or found.startswith("timedelta"):
        return "number"
    return "date" if found in _DATES else "boolean" if found == "boolean" else "category"


def _convert(attribute: Attribute, series: pd.Series, marks: Array | None) -> Column:
    if attribute.kind == "number":
        return Column(attribute, _numbers(attribute, series), marks=marks)
    if attribute.kind == "date":
        return Column(attribute, _seconds(attribute, series), marks=marks)
    codes, levels = factorize_labels(series)
    if attribute.kind == "boolean":
        truth = positions_in(("false", "true", "0", "1"), [label_text(level).lower() for level in levels])
        _refuse_strays(attribute, series, (codes >= 0) & (truth[codes] < 0), "true or false")
        return Column(attribute, np.where(truth < 0, truth, truth % 2)[codes], (False, True), marks)
    if attribute.kind == "ordered":
        # An unseen level has no place in the order, and no condition could be said to hold or fail for it.
        positions = positions_in(attribute.levels, levels)[codes]
        _refuse_strays(attribute, series, (codes >= 0) & (positions < 0), f"one of {listing(attribute.levels)}")
        return Column(attribute, np.where(positions < 0, np.nan, positions), marks=marks)
    return Column(attribute, codes, levels, marks)


def _numbers(attribute: Attribute, series: pd.Series) -> Array:
    if pd.api.types.infer_dtype(series).startswith("timedelta"):
        series = pd.to_timedelta(series).dt.total_seconds()
    try:
        if series.dtype.kind != "M":
            return series.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        pass
    numbers = pd.to_numeric(series.astype(str), errors="coerce").to_numpy(dtype=np.float64, na_value=np.nan)
    _refuse_strays(attribute, series, np.isnan(numbers) & series.notna().to_numpy(), "a number")
    return numbers


def _seconds(attribute: Attribute, series: pd.Series) -> Array:
    if pd.api.types.is_numeric_dtype(series):
        _refuse_strays(attribute, series, series.notna().to_numpy(), "a date")
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.astype(object)
    dates = pd.to_datetime(series, errors="coerce", utc=True, format="ISO8601")
    _refuse_strays(attribute, series, (dates.isna() & series.notna()).to_numpy(), "a date such as 2024-01-31")
    return seconds(dates.dt.tz_localize(None).to_numpy())


def _refuse_strays(attribute: Attribute, series: pd.Series, stray: Array, expected: str) -> None:
    if stray.any():
        row = int(stray.argmax())
        raise RoughcutError(
            f"Column {attribute.name!r} must hold {expected}, as it did in fit, but row {row + 1} holds "
            f"{plain_label(series.iloc[row])!r}. Replace it or mark it as missing."
        )
