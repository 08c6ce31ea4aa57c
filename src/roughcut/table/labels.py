"""Reading the classes and groups that go with a table's rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, unknown_name
from roughcut.table.attribute import Label, label_text
from roughcut.table.column import factorize_labels, positions_in, without_marks

MAX_CLASSES = 1000
# A mistyped label has one row or, in a long table, up to this share of the rows and this many.
_STRAY_SHARE = 0.005
_STRAY_ROWS = 5
# All slips together are at most this share of the rows.
_STRAYS_SHARE = 0.01
# Real classes thin out by degrees, so the next smallest class must be this many times as large.
_STRAY_GAP = 10


def read_labels(y: Any, n_rows: int) -> tuple[Array, tuple[Label, ...]]:
    """Each row's class as a position in the sorted labels, or -1 where it is missing."""
    if y is None:
        raise RoughcutError("This method requires y to be passed, but the target y is None.")
    cells = y if isinstance(y, pd.Series) else np.asarray(y, dtype=object if isinstance(y, list) else None)
    if cells.ndim == 2 and cells.shape[1] == 1:
        cells = np.ravel(cells)
    if cells.ndim != 1:
        raise RoughcutError(f"y should be a 1d array with one class per row, but its shape is {cells.shape}.")
    check_length("y", len(cells), n_rows)
    if cells.dtype.kind == "O":
        cells = without_marks(cells)[0]
    if cells.dtype.kind == "c" or (cells.dtype.kind == "f" and np.isinf(cells).any()):
        raise RoughcutError("The target holds infinite or complex numbers, which cannot be classes.")
    return factorize_labels(cells)


def check_classes(name: str | None, classes: Sequence[Label], counts: Array, declared: bool) -> None:
    """Refuse a measurement or an identifier as the target. `declared` classes are taken at their word."""
    numeric = not declared and not any(isinstance(label, str) for label in classes)
    if _are_too_many(classes, counts, numeric, declared):
        target = "The target" if name is None else f"The target {name!r}"
        found = f"{len(classes):,} different values in {int(counts.sum()):,} rows"
        if numeric:
            raise RoughcutError(
                f"{target} looks continuous: it has {found}. This method needs classes, so cut it into a few ranges "
                "first, or predict the number with WeightedRuleRegressor."
            )
        raise RoughcutError(
            f"{target} has {found}, too many to be classes (the limit is {MAX_CLASSES:,}, and most need a few rows). "
            "Merge the rare ones, or choose another column."
        )


def looks_continuous(y: Any) -> bool:
    """Whether these are numbers that `check_classes` would refuse."""
    values = y if isinstance(y, pd.Series) else np.asarray(y)
    if values.dtype.kind not in "iuf":
        return False
    counts = pd.Series(np.ravel(values) if isinstance(values, np.ndarray) else values).value_counts()
    return len(counts) > MAX_CLASSES or _are_too_many(counts.index.tolist(), counts.to_numpy(), True, False)


def _are_too_many(classes: Sequence[Label], counts: Array, numeric: bool, declared: bool) -> bool:
    if len(classes) > MAX_CLASSES:
        return True
    if numeric and any(float(label) % 1 for label in classes):
        return bool(len(classes) > min(10, counts.sum() / 3))
    return bool(not declared and len(classes) > 20 and (counts <= 2).mean() > (0.15 if numeric else 0.6))


def stray_classes(sizes: Array) -> list[int]:
    """The positions of the classes that look like slips: a handful of rows, far fewer than any other class has."""
    most = np.clip(sizes.sum() * _STRAY_SHARE, 1, _STRAY_ROWS)
    tiny, others = sizes <= most, sizes[sizes > most]
    if len(others) < 2 or not tiny.any() or sizes[tiny].sum() > _STRAYS_SHARE * sizes.sum():
        return []
    return np.flatnonzero(tiny).tolist() if others.min() >= _STRAY_GAP * sizes[tiny].max() else []


def read_groups(groups: Any, n_rows: int) -> Array | None:
    """A code for each row's group, from one column or several. Rows with a missing key share a group."""
    if groups is None:
        return None
    keys = groups if isinstance(groups, pd.DataFrame) else pd.DataFrame(np.asarray(groups))
    check_length("groups", len(keys), n_rows)
    columns = [_ranks(column) for _, column in keys.items()]
    return keys.groupby(columns, dropna=False, observed=True).ngroup().to_numpy()


def _ranks(keys: pd.Series) -> Array:
    """Each key's place in their order, which must not depend on whether 10 came as text or as a number."""
    codes, distinct = pd.factorize(keys, sort=True)
    if keys.dtype.kind == "O":
        numbers = pd.to_numeric(pd.Series(distinct, dtype=object), errors="coerce")
        if numbers.notna().all():
            codes = np.append(np.argsort(np.argsort(numbers.to_numpy(), kind="stable")), -1)[codes]
    return np.where(codes < 0, len(distinct), codes)


def class_position(classes: Sequence[Label], label: object) -> int:
    position = int(positions_in(classes, [label_text(label)])[0])
    if position < 0:
        raise unknown_name("class", label, classes)
    return position


def check_length(name: str, length: int, n_rows: int) -> None:
    if length != n_rows:
        raise RoughcutError(f"X has {n_rows:,} rows, but {name} has {length:,}. They must be equally long.")
