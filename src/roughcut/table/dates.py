"""Dates as people write them. A column has one pattern for its days, and a day as in 2024-01-31 is always welcome."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from roughcut._core.arrays import Array

ISO = "%Y-%m-%d"
EXPECTED = "a date such as 2024-01-31, or is not written like the others"
OPEN_ORDER = "may put the day or the month first. Say which with --day-first or --month-first."
# In seconds. A date before this had a year of two digits, which some program took as it stood.
FIRST_CENTURY_END = float(np.datetime64("0100-01-01", "s").astype(np.int64))

_SAMPLE = 1000
_TIME = r"[ T](\d\d?:\d\d.*)$"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_DATE = (
    rf"^(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d|\d\d?[- ]{_MONTH}[- ](\d\d)?\d\d"
    rf"|{_MONTH} \d\d?,? \d{{4}})([ T]\d\d?:\d\d.*)?$"
)
_FIELDS = {"%Y": "[0-9]{4}", "%y": "[0-9]{2}", "%m": "[0-9]{1,2}", "%d": "[0-9]{1,2}", "%b": "[A-Za-z]{3,9}"}


@dataclass(frozen=True, eq=False)
class Dates:
    """Texts as `moments` in UTC under the `pattern` that suits most of them, with NaT for those that do not follow it.

    `open` says which would be other days under another pattern that all follow too.
    """

    pattern: str
    moments: Array
    open: Array

    @classmethod
    def of(cls, texts: pa.Array, day_first: bool | None = None, usual: str | None = None) -> Self:
        """The `usual` pattern, or its order of day and month, settles what the texts and `day_first` leave open."""
        none_open = np.zeros(len(texts), dtype=bool)
        if usual and day_first in (None, puts_day_first(usual)) and not np.isnat(moments := parse(texts, usual)).any():
            return cls(usual, moments, none_open)
        readings = {pattern: parse(texts, pattern) for pattern in _patterns_for(texts, day_first) or [usual or ISO]}
        usual_order = usual and puts_day_first(usual)
        best = min(readings, key=lambda own: (np.isnat(readings[own]).sum(), puts_day_first(own) != usual_order))
        rivals = [moments for own, moments in readings.items() if own != best and not np.isnat(moments).any()]
        return cls(best, readings[best], rivals[0] != readings[best] if rivals and usual_order is None else none_open)


def contradicts(cells: pa.ChunkedArray, pattern: str | None) -> bool:
    """Whether the first cells of a column can only be read with the day and the month the other way round."""
    if pattern is None or puts_day_first(pattern) is None:
        return False
    sample = pc.utf8_trim_whitespace(cells[:_SAMPLE].combine_chunks()).drop_null()
    days = pc.replace_substring_regex(sample, _TIME, "")
    swapped = re.sub(r"^(%[dm])(.)(%[dm])", r"\3\2\1", pattern)
    fit, fit_swapped = (np.asarray(_days(days, own).is_valid()) for own in (pattern, swapped))
    return bool((fit_swapped > fit).any() and not (fit > fit_swapped).any())


def look_like_dates(texts: pa.Array) -> Array:
    return np.asarray(pc.match_substring_regex(texts, _DATE))


def are_iso(texts: pa.Array) -> Array:
    return np.asarray(pc.match_substring_regex(texts, r"^\d{4}-\d\d?-\d\d?([ T]\d\d?:\d\d.*)?$"))


def is_day_pattern(pattern: str) -> bool:
    """Whether it is made of years, months and days alone, with plain characters between them."""
    fields = re.findall("%.", pattern)
    return len(set(fields)) == len(fields) > 0 and bool(re.fullmatch(r"(%[Yymdb]|[-/., ])+", pattern))


def day_regex(pattern: str) -> str:
    """What a day in this pattern looks like. Parsers alone would take 1/2/24 for a day of the year 24."""
    return re.sub(r"%.|\.", lambda field: _FIELDS.get(field[0], "[.]"), pattern)


def parse(texts: pa.Array, pattern: str) -> Array:
    """Moments in UTC, with NaT for each text that follows neither the pattern nor ISO 8601."""
    try:
        if pattern == ISO:
            return np.asarray(pc.cast(texts, pa.timestamp("us")))
    except pa.ArrowInvalid:
        pass
    if not is_day_pattern(pattern):  # ARFF declares patterns of any kind.
        return _in_any_pattern(texts, pattern)
    day_texts = pc.replace_substring_regex(texts, _TIME, "")
    days = pc.coalesce(*(_days(day_texts, own) for own in dict.fromkeys((pattern, ISO))))
    return np.asarray(days) + _times_of_day(texts)


def seconds(moments: Array) -> Array:
    """Since 1970, with NaN for NaT."""
    micros = moments.astype("datetime64[us]")
    return np.where(np.isnat(micros), np.nan, micros.astype(np.int64) / 1e6)


def _in_any_pattern(texts: pa.Array, pattern: str) -> Array:
    read = pd.to_datetime(texts.to_pandas(), format=pattern, errors="coerce", utc=True)
    moments = np.array(read.dt.tz_localize(None), dtype="datetime64[us]")
    # pandas may count in nanoseconds, which reach only from 1677 to 2262.
    for at in np.flatnonzero(np.isnat(moments) & np.asarray(texts.is_valid())):
        with suppress(ValueError):
            moment = datetime.strptime(texts[at].as_py(), pattern)
            moments[at] = np.datetime64(moment.replace(tzinfo=None)) - np.timedelta64(moment.utcoffset() or timedelta())
    return moments


def _days(texts: pa.Array, pattern: str) -> pa.Array:
    shaped = pc.if_else(pc.match_substring_regex(texts, f"^{day_regex(pattern)}$"), texts, None)
    days = pc.strptime(shaped, pattern, "us", error_is_null=True)
    if "%d" not in pattern:
        return days
    # The parser may take 30 February for a day in March.
    before, after = map(day_regex, pattern.split("%d"))
    written = pc.struct_field(pc.extract_regex(shaped, f"^{before}(?P<day>{_FIELDS['%d']}){after}$"), "day")
    return pc.if_else(pc.equal(pc.day(days), written.cast(pa.int64())), days, None)


def _times_of_day(texts: pa.Array) -> Array:
    """The time may be absent, follow either clock, and have a zone, whatever the day's pattern."""
    found = pc.extract_regex(texts, _TIME.replace("(", "(?P<time>", 1))
    to_microseconds = pc.replace_substring_regex(
        pc.struct_field(found, "time").fill_null("0:00"), r"(\.\d{6})\d+", r"\1"
    )
    encoded = pc.dictionary_encode(to_microseconds)
    with warnings.catch_warnings(action="ignore"):
        clocks = pd.to_datetime(
            "1970-01-01 " + encoded.dictionary.to_pandas(), format="mixed", errors="coerce", utc=True
        )
    since_midnight = np.asarray(clocks.dt.tz_localize(None), dtype="datetime64[us]") - np.datetime64(0, "us")
    return since_midnight[np.asarray(encoded.indices)]


def puts_day_first(pattern: str) -> bool | None:
    """None unless the pattern begins with the day and the month as numbers."""
    return pattern.startswith("%d") if re.match(r"%[dm].%[dm]", pattern) else None


def _patterns_for(texts: pa.Array, day_first: bool | None) -> list[str]:
    """The patterns that could have written the first day that is not in ISO's form."""
    others = texts.filter(~are_iso(texts))
    if not len(others):
        return [ISO]
    example = re.sub(_TIME, "", others[int(look_like_dates(others).argmax())].as_py())
    # pandas guesses no pattern for a short year, and none for a year outside its range.
    short_year = re.fullmatch(r"(\d\d?[-/ ]\w+[-/ ])\d\d", example)
    ordinary = short_year[1] + "2020" if short_year else re.sub(r"^\d{4}|\d{4}$", "2020", example, count=1)
    with warnings.catch_warnings(action="ignore"):
        guess = (guess_datetime_format(ordinary) or "").replace("%B", "%b")
    if not is_day_pattern(guess):
        return []
    guess = guess.replace("%Y", "%y") if short_year else guess
    if puts_day_first(guess) is None:
        return [guess]
    # Dates with dots always put the day first.
    orders = (True, False) if day_first is None and guess[2] != "." else (day_first is not False,)
    return [(f"%d{guess[2]}%m" if order else f"%m{guess[2]}%d") + guess[5:] for order in orders]
