"""How a column's cells were written in its file, and how a frame carries that from `read_table` to `fit`."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from roughcut.table import dates, numerals

_ATTRIBUTE = "forms"
# A column of percentages whose largest value has moved by more than this has been rescaled since it was read.
_RESCALED = 20


@dataclass(frozen=True, kw_only=True)
class Form:
    """What it takes to read a column's text. The default is that of a plain file.

    Attributes
    ----------
    marks : tuple of str
        The user's own marks for a missing value.
    lers_marks : bool
        Whether ?, * and - are the three kinds of missing value, as in a LERS file.
    decimal : ".", "," or None
        The decimal mark, if the file had to settle it.
    thousands : str
        The character that parts thousands, if any does.
    misreading : Misreading or None
        If points part thousands, how to know a number for which another program took the point as a decimal mark.
    unit : str
        A currency or per cent sign, which is not part of the number.
    ledger_signs : bool
        Whether negative numbers are written as in (12.50) or 12.50-.
    date : str or None
        The strptime pattern of the days, unless they are as in 2024-01-31.
    spellings : tuple of (str, str)
        Each spelling that was merged into a category, with that category.
    """

    marks: tuple[str, ...] = ()
    lers_marks: bool = False
    decimal: str | None = None
    thousands: str = ""
    misreading: numerals.Misreading | None = None
    unit: str = ""
    ledger_signs: bool = False
    date: str | None = None
    spellings: tuple[tuple[str, str], ...] = ()


PLAIN = Form()


@functools.lru_cache(maxsize=256)
def marked_points(kind: str, form: Form) -> tuple[float, ...]:
    """The numbers, or dates as seconds, that the form's marks spell. They are missing however they are written."""
    marks = pa.array(form.marks, pa.large_string())
    if kind == "date" and form.marks:
        points = dates.seconds(dates.parse(marks, form.date or dates.ISO))
    elif kind == "number" and form.marks:
        points = np.full(len(marks), np.nan)
        own = form.decimal or "."
        for mark in (numerals.OTHER_MARK[own], own):
            fits = numerals.are_numerals(marks, mark)
            points[fits] = numerals.parse(marks.filter(fits), mark)
    else:
        return ()
    return tuple(np.unique(points[~np.isnan(points)]).tolist())


def are_marked(values: Any, points: tuple[float, ...]) -> Any:
    """In the values' own precision, in which a file of 32-bit floats holds its mark."""
    return np.isin(values, np.array(points, dtype=values.dtype if values.dtype.kind == "f" else np.float64))


class _Carried(msgspec.Struct):
    forms: dict[str, Form]
    largest_percentages: dict[str, float]


def attach_forms(frame: pd.DataFrame, forms: Mapping[str, Form]) -> None:
    """As one text in `attrs`, which pandas copies at each step and writes into Parquet files."""
    unusual = {name: form for name, form in forms.items() if form != PLAIN}
    if unusual:
        largest = {name: _largest(frame[name]) for name, form in unusual.items() if form.unit == "%"}
        frame.attrs[_ATTRIBUTE] = msgspec.json.encode(_Carried(unusual, largest)).decode()


def attached_forms(data: Any) -> dict[str, Form]:
    """The forms that a frame from `read_table` carries, by column."""
    if not isinstance(data, pd.DataFrame) or not isinstance(data.attrs.get(_ATTRIBUTE), str):
        return {}
    try:
        carried = msgspec.json.decode(data.attrs[_ATTRIBUTE], type=_Carried)
    except msgspec.DecodeError:  # Another library's entry of this name.
        return {}
    for name, largest in carried.largest_percentages.items():
        now = _largest(data[name]) if list(data.columns).count(name) == 1 else largest
        if now > largest or (_RESCALED * now < largest and len(data) >= _RESCALED):
            carried.forms[name] = replace(carried.forms[name], unit="")
    return carried.forms


def _largest(column: pd.Series) -> float:
    values = np.abs(pd.to_numeric(column, errors="coerce").to_numpy(dtype=np.float64, na_value=np.nan))
    return float(values[np.isfinite(values)].max(initial=0))
