"""Negative numbers as accounts and ledgers write them: (12.50) or 12.50-."""

import pyarrow as pa
import pyarrow.compute as pc

# One or two such cells may be slips of the hand.
_FEWEST = 3


def _patterns(units: str) -> tuple[str, str]:
    """A number in brackets, and one before a dash. Each must end in a digit, as the price 12,- is twelve."""
    padding = f"[ {units}]*"
    return rf"^\({padding}(.*\d){padding}\)$", rf"^(.*\d){padding}-$"


def with_leading_minus(texts: pa.Array, units: str) -> pa.Array:
    """Without any of the `units` that stand between a sign and its number."""
    for signed in _patterns(units):
        texts = pc.replace_substring_regex(texts, signed, r"-\1")
    return texts


def are_signed(texts: pa.Array, units: str) -> pa.Array:
    return pc.match_substring_regex(texts, "|".join(_patterns(units)))


def leave_no_doubt(texts: pa.Array, units: str) -> bool:
    """Whether the brackets or last dashes among these texts can only be minus signs.

    Where nearly all have them, they may mark pairs, as in (12,34), or bands, as in 10%-. Plain whole numbers may be
    grades, years or codes, as in 2-, 1980- or (201).
    """
    signed = texts.filter(are_signed(texts, units))
    if min(len(signed), len(texts) - len(signed)) < _FEWEST or _any_matches(texts, "^-."):
        return False
    return bool(units) or _any_matches(signed, r"\d[.,]\d")


def _any_matches(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())
