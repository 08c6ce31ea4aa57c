"""Parts that were written with different decimal marks must not turn a column of numbers into categories."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.arrays import Array

OTHER_MARK = "has another decimal mark than the rest of its column. Write all parts alike, or set the column's --type."
_NUMBER = r"^[-+]?(\d{1,3}([., ]\d{3})+|\d*)[.,]\d+([eE][-+]?\d+)?$"


def differ_in_decimal_mark(texts: pa.Array, fits: Array) -> bool:
    """Whether some of the texts are numbers (`fits`), and the others would be with the other mark."""
    if fits.all() or not fits.any():
        return False
    has_both = all(pc.any(pc.match_substring(texts, mark)).as_py() for mark in ".,")
    return has_both and bool(np.asarray(pc.match_substring_regex(texts.filter(~fits), _NUMBER)).all())
