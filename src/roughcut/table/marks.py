"""What people write in place of a missing value, and around a value."""

from collections.abc import Iterable

ALWAYS_MISSING = ("", "?", "n/a", "N/A", "NaN", "nan", "null", "NULL", "<null>", "<NA>", "#N/A")

# Among numbers, dates and booleans, in any case: among words these can be categories, as NA is North America.
MISSING_AMONG_VALUES = (
    *dict.fromkeys(mark.lower() for mark in ALWAYS_MISSING),
    *("na", "n.a.", "nat", "none", "missing"),
    *("-", "*", ".", "--", "\N{EN DASH}", "\N{EM DASH}"),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)

# Words that may be categories, but that pandas and other programs read as gaps unless they are told not to.
GAPS_ELSEWHERE = ("None", "NA", "N/A", "n/a", "NULL", "null")

# Trimmed from both ends of a cell. It is a list, and not "white space", so that every export trims the same.
PADDING = " \t\n\r\N{NO-BREAK SPACE}\N{THIN SPACE}\N{NARROW NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"


def written_forms(marks: Iterable[str]) -> tuple[str, ...]:
    """A user's marks as they may turn up: a program that writes floats turns -999 into -999.0."""
    texts = []
    for mark in marks:
        endings = ("", ".0", ".00", ",0") if mark.lstrip("-").isdigit() else ("",)
        texts += [mark + ending for ending in endings]
    return tuple(texts)
