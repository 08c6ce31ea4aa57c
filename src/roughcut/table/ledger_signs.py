"""Negative numbers as accounts and ledgers write them: (12.50) or 12.50-."""

import pyarrow as pa
import pyarrow.compute as pc

# One or two such cells may be slips of the hand.
_FEWEST_SIGNED = 3
# Up to this many plain whole numbers may be grades, such as 2-, or the answers (1) to (5) of a form.
_MOST_GRADES = 20


def with_leading_minus(texts: pa.Array, padding: str) -> pa.Array:
    """The texts with their signs in front. `padding` may stand between a sign and its number."""
    for signed in (r"^\([{0}]*(.*?)[{0}]*\)$", r"^(.+?)[{0}]*-$"):
        texts = pc.replace_substring_regex(texts, signed.format(padding), r"-\1")
    return texts


def are_signed(texts: pa.Array) -> pa.Array:
    return pc.or_(pc.ends_with(texts, ")"), pc.ends_with(texts, "-"))


def leave_no_doubt(texts: pa.Array, has_unit: bool) -> bool:
    """Whether the brackets or last dashes among these different texts can only be minus signs."""
    signed = texts.filter(are_signed(texts))
    if len(signed) < _FEWEST_SIGNED or pc.any(pc.match_substring_regex(texts, "^-.")).as_py():
        return False
    if has_unit:
        return True
    # Where all are in brackets, they may be pairs, such as (12,34).
    if pc.all(pc.ends_with(texts, ")")).as_py():
        return False
    return len(texts) > _MOST_GRADES or pc.all(pc.match_substring_regex(signed, r"[.,]\d\d")).as_py()
