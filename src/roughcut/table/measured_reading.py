"""Reading the columns of a measured target, with errors that name the row."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, listing, unknown_name
from roughcut.table.attribute import Label, label_text
from roughcut.table.column import factorize_labels, without_marks
from roughcut.table.labels import check_length
from roughcut.table.spelling import is_numeral
from roughcut.table.target import name_of

# The squares of larger numbers could not be added up.
_LARGEST = 1e100
_YES, _NO = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}
_EVENT_WORDS = _YES | {"event", "dead", "died", "death", "deceased", "failed", "failure"}
_CENSORED_WORDS = _NO | {"censored", "censor", "alive", "living"}
_OPPOSITE_NAME = re.compile(r"(?i)((is|was|still)[ _]?)?(censored|alive|survived|living)")
# More gaps than this share, beside nothing but events, may be the censored cases.
_USUAL_GAPS = 0.02
_SECONDS_PER_DAY = 86_400


def split_columns(y: Any, n_rows: int | None, widths: Collection[int], wanted: str, what: str = "y") -> list[pd.Series]:
    """The columns of a series, a frame or an array, numbered from 0. `widths` says how many there may be."""
    if y is None:
        raise RoughcutError("This method requires y to be passed, but the target y is None.")
    y = y.to_pandas() if hasattr(y, "to_pandas") else y
    if not isinstance(y, pd.Series | pd.DataFrame | dict):
        y = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
        if y.ndim not in (1, 2):
            raise RoughcutError(f"{what} should have {wanted}, but its shape is {y.shape}.")
    frame = pd.DataFrame(y).reset_index(drop=True)
    if frame.shape[1] not in widths:
        raise RoughcutError(f"{what} should have {wanted}, but its shape is {np.shape(y)}.")
    if n_rows is not None:
        check_length(what, len(frame), n_rows)
    return [column for _, column in frame.items()]


def time_and_event(y: Any, n_rows: int) -> tuple[pd.Series, pd.Series]:
    """scikit-survival's array of records has the event first, as a boolean."""
    first, second = split_columns(y, n_rows, (2,), "two columns, the time and then the event")
    return (second, first) if first.dtype.kind == "b" else (first, second)


def read_numbers(column: pd.Series, role: str) -> Array:
    """With NaN for a gap. Durations count in days."""
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy(np.float64, na_value=np.nan) / _SECONDS_PER_DAY
    if column.dtype.kind in "cM":
        holds = "complex numbers" if column.dtype.kind == "c" else "dates. Take the days between two of them"
        raise RoughcutError(f"The {role}{_named(column)} must hold numbers, not {holds}.")
    numbers = column
    if column.dtype.kind not in "biuf":
        cells = without_marks(column.astype(object))[0]
        numbers = pd.to_numeric(cells, errors="coerce")
        refuse_rows((numbers.isna() & cells.notna()).to_numpy(), column, role, "it must hold numbers. Mend or empty it")
    values = numbers.to_numpy(np.float64, na_value=np.nan)
    refuse_rows(np.abs(values) > _LARGEST, column, role, f"it must be finite, and at most {_LARGEST:g} in size")
    return values


def read_events(column: pd.Series, occurred: Label | None) -> tuple[Array, Label | None]:
    """1 where the event was seen, 0 where it was not and NaN for a gap; and the value that meant an event."""
    codes, labels = factorize_labels(without_marks(column)[0] if column.dtype.kind == "O" else column)
    words = [label_text(label).strip().lower() for label in labels]
    if len(set(words)) > 2:
        raise RoughcutError(
            f"The event{_named(column)} has {len(labels):,} different values: {listing(labels)}. It needs two, one "
            "for an event and one for a case that was last seen without it. In Python's y, the time comes first."
        )
    event_word = _event_word(words, labels, occurred, column)
    if set(words) == {event_word} and (codes < 0).mean() > _USUAL_GAPS:
        raise RoughcutError(
            f"The event{_named(column)} holds only {labels[0]!r} and missing values. If those rows had no event, "
            "fill them with 0 or no. Otherwise leave their rows out."
        )
    events = np.array([*(float(word == event_word) for word in words), np.nan])[codes]
    return events, labels[words.index(event_word)] if event_word in words else occurred


def _event_word(words: list[str], labels: tuple[Label, ...], occurred: Label | None, column: pd.Series) -> str | None:
    stated = None if occurred is None else label_text(occurred).strip().lower()
    if stated in words:
        return stated
    if stated in _NO and set(words) <= _YES | _NO:
        return next((word for word in words if word in _NO), None)
    events = {word for word in words if word in _EVENT_WORDS}
    unclear = {word for word in words if word not in _EVENT_WORDS | _CENSORED_WORDS}
    # Where the event is a 0, a 2 or 'alive', the usual words for an event may mean the opposite.
    if stated is not None and (unclear or stated in _CENSORED_WORDS or (is_numeral(stated) and stated != "1")):
        if len(set(words)) > 1:
            raise unknown_name("value of the event called", occurred, labels)
        return None
    # In a column called 'alive', a yes or a 1 may mean either.
    is_turned = (
        stated is None and _OPPOSITE_NAME.fullmatch(name_of(column) or "") and not {"dead", "alive"} & set(words)
    )
    if len(events) < 2 and not unclear and not is_turned and (events or len(set(words)) < 2):
        return next(iter(events), None)
    # R codes an event as 2 beside a 1, and other programs the other way round, so numbers are never guessed.
    if len(unclear) == 1 < len(set(words)) and all(isinstance(label, str) for label in labels):
        return next(iter(events or unclear))
    raise RoughcutError(
        f"The event{_named(column)} holds {listing(labels)}. Say which value means that the event happened with "
        "--positive (in Python, positive=), or give 1 for an event and 0 for none."
    )


def refuse_rows(bad: Array, column: pd.Series, role: str, reason: str) -> None:
    if bad.any():
        row, n_others = int(bad.argmax()), int(bad.sum()) - 1
        cell, others = column.iloc[row], f" ({n_others:,} more like it)" if n_others else ""
        text = repr(cell) if isinstance(cell, str) else f"{cell:g}" if isinstance(cell, float) else cell
        raise RoughcutError(f"In row {column.index[row] + 1}, {_called(column, role)} is {text}{others}, but {reason}.")


def _called(column: pd.Series, role: str) -> str:
    return f"the {role}{_named(column)}"


def _named(column: pd.Series) -> str:
    return f" {name!r}" if (name := name_of(column)) else ""
