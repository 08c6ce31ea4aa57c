"""Dates as people write them. pandas guesses the pattern from the first, and all must then follow it."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from roughcut._core.arrays import Array

ISO = "ISO8601"

_TIME = r"[ T](\d\d?:\d\d.*)$"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_DATE = (
    rf"^(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d|\d\d?[- ]{_MONTH}[- ](\d\d)?\d\d"
    rf"|{_MONTH} \d\d?,? \d{{4}})([ T]\d\d?:\d\d.*)?$"
)


def look_like_dates(texts: pa.Array) -> Array:
    return np.asarray(pc.match_substring_regex(texts, _DATE))


def patterns_for(example: str, day_first: bool | None) -> list[str]:
    """The strptime patterns that could have written this date."""
    if re.match(r"\d{4}-\d\d-\d\d", example):
        return [ISO]
    example = re.sub(_TIME, "", example)
    with warnings.catch_warnings(action="ignore"):
        # With its year in full, as pandas guesses no pattern for a short one.
        full = re.sub(r"^(\d\d?[-/ ]\w+[-/ ])(\d\d)$", r"\g<1>20\2", example)
        guess = guess_datetime_format(full)
    if guess is None:
        return []
    guess = guess if full == example else guess.replace("%Y", "%y")
    if "%b" in guess or "%B" in guess:
        return [guess.replace("%B", "%b"), guess.replace("%b", "%B")]
    if not re.match(r"%[dm].%[dm]", guess):
        return [guess]
    # Dates with dots always put the day first.
    orders = (True, False) if day_first is None and guess[2] != "." else (day_first is not False,)
    return [(f"%d{guess[2]}%m" if order else f"%m{guess[2]}%d") + guess[5:] for order in orders]


def parse(texts: pa.Array, pattern: str) -> Array:
    """Moments in UTC, with NaT for each text that does not follow the pattern."""
    cells = texts.to_pandas()
    if pattern != ISO and "%M" not in pattern:
        # The time of day may be absent, or follow either clock, whatever the date's pattern.
        days = pd.to_datetime(cells.str.replace(_TIME, "", regex=True), format=pattern, errors="coerce", utc=True)
        which, times = pd.factorize("1970-01-01 " + cells.str.extract(_TIME)[0].fillna("0:00"))
        clocks = pd.to_datetime(pd.Series(times), format="mixed", errors="coerce", utc=True)
        moments = days + (clocks - pd.Timestamp(0, tz="UTC")).to_numpy()[which]
    else:
        moments = pd.to_datetime(cells, format=pattern, errors="coerce", utc=True)
    return np.asarray(moments.dt.tz_localize(None), dtype="datetime64[us]")
