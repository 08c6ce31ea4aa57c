"""Numbers as people write them: with a decimal point or comma, thousands marks, or one unit throughout."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.arrays import Array

_UNIT = r"^[$€£¥]\s?|\s?[%$€£¥]$"
_LARGEST_EXACT = 2**53


def _pattern(point: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} '\x{{2019}}]\d{{3}})+)"
    return rf"^[+-]?(({whole}([{point}]\d*)?|[{point}]\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def plain(texts: pa.Array) -> pa.Array:
    """Full-width digits, no-break spaces and typographic minus signs as their ASCII forms."""
    if pc.all(pc.string_is_ascii(texts)).as_py():
        return texts
    return pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "\N{MINUS SIGN}", "-")


def without_unit(texts: pa.Array) -> tuple[pa.Array, str]:
    """The texts without a currency or per cent sign that nearly all of them share, and that sign."""
    if not len(texts) or pc.mean(pc.match_substring_regex(texts[:100], _UNIT)).as_py() < 0.7:
        return texts, ""
    first = pc.filter(texts[:100], pc.match_substring_regex(texts[:100], _UNIT))[0].as_py()
    unit = first[0] if first[0] in "$€£¥" else first[-1]
    return pc.utf8_trim(texts, unit + " "), unit


def are_numerals(texts: pa.Array, point: str) -> Array:
    return np.asarray(pc.match_substring_regex(texts, _PATTERNS[point]))


def parse(texts: pa.Array, point: str) -> Array:
    """The values of texts that are all numerals with this decimal mark."""
    digits = pc.replace_substring_regex(texts, rf"[{',' if point == '.' else '.'} '\x{{2019}}]", "")
    return np.asarray(pc.cast(pc.replace_substring(digits, ",", "."), pa.float64()))


def are_codes(texts: pa.Array) -> bool:
    """Whether numbers would lose something as floats: the zeros of 007 or 038.9, a dialling plus, or digits."""
    risky = pc.any(pc.match_substring_regex(texts, r"^(0\d[\d.]*|\+\d{7,}|[+-]?\d{17,}|[+-]?9\d{15})$")).as_py()
    return bool(risky and pc.all(pc.match_substring_regex(texts, r"^([+-]?\d+|\d{3,}\.\d{1,2})$")).as_py())


def narrowed(values: Array) -> Array:
    """Whole numbers as integers, so that a target of 0 and 1 keeps those labels."""
    for part in (values[:64], values):
        if not (np.all(part == np.floor(part)) and np.abs(part).max(initial=0) < _LARGEST_EXACT):
            return values
    return values.astype(np.int64)
