"""Numbers and dates that a frame or a typed file holds as text, such as 12.5% or 31.01.2024."""

from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.arrays import Array
from roughcut.table import dates, numerals
from roughcut.table.column import Column

# With fewer values than this, little is lost by taking them as categories.
_MANY_LEVELS = 20
_LEVELS_TRIED = 200
_NEARLY_ALL = 0.9


def may_be_values(texts: pa.Array) -> bool:
    """Whether a column that begins with these texts could be of numbers or dates."""
    if not len(texts) or dates.look_like_dates(texts).all():
        return True
    return bool(_numerals(texts, None, trusts_signs=True).fits.all())


def sure_kind(
    texts: pa.Array, decimal: str | None, shown_mark: str | None, day_first: bool | None
) -> Literal["number", "date", "text"]:
    """A number or a date only if each text is one, and can be read in just one way. None of them may be missing.

    The user may have stated the `decimal` mark, or the file's other columns have shown one.
    """
    if not len(texts):
        return "text"
    if dates.look_like_dates(texts).all():
        days = dates.Dates.of(texts, day_first)
        return "text" if days.open.any() or np.isnat(days.moments).any() else "date"
    found = _numerals(texts, decimal)
    is_open = shown_mark is None and (found.open & found.holding(",")).any()
    if is_open or not found.fits.all() or numerals.are_codes(found.bare):
        return "text"
    return "text" if would_merge(texts, found.values()) else "number"


def would_merge(texts: pa.Array | pa.ChunkedArray, values: Array) -> bool:
    """Whether different texts, such as the versions 1.1 and 1.10, have one value. 5 and 5.0 do not count."""
    has_fraction = values > np.floor(values)
    return bool(pc.count_distinct(texts.filter(has_fraction)).as_py() > len(np.unique(values[has_fraction])))


def hidden_kind(column: Column) -> Literal["numbers", "dates"] | None:
    """What nearly all of a column's many categories look like. Whole numbers alone are often meant as codes."""
    if column.attribute.kind != "category" or len(column.levels) < _MANY_LEVELS:
        return None
    tried = column.levels[:: max(1, len(column.levels) // _LEVELS_TRIED)]
    with_digits = [level.strip() for level in tried if isinstance(level, str) and any(map(str.isdigit, level))]
    enough = _NEARLY_ALL * len(tried)
    if len(with_digits) < enough:
        return None
    texts = pa.array(with_digits, pa.large_string())
    if dates.look_like_dates(texts).sum() >= enough:
        return "dates"
    found = _numerals(texts, None, trusts_signs=True)
    may_be_codes = pc.all(pc.utf8_is_digit(texts)).as_py() or numerals.are_codes(found.bare)
    return "numbers" if found.fits.sum() >= enough and not may_be_codes else None


def _numerals(texts: pa.Array, decimal: str | None, trusts_signs: bool = False) -> numerals.Numerals:
    none_stored = np.full(len(texts), np.nan)
    return numerals.Numerals.of(texts, none_stored, numerals.shared_unit(texts), decimal, ".", trusts_signs)
