"""The discernibility matrix, for display and teaching. No search for reducts needs it."""

from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError

# Each pair of rows has a set of its own, so a larger matrix would take gigabytes.
_MOST_ROWS, _MOST_ATTRIBUTES = 500, 100


def check_matrix_size(n_rows: int, n_attributes: int) -> None:
    if n_rows > _MOST_ROWS or n_rows**2 * n_attributes > _MOST_ROWS**2 * _MOST_ATTRIBUTES:
        raise RoughcutError(
            f"The discernibility matrix has a cell for each pair of rows, so it is limited to {_MOST_ROWS} rows "
            f"of {_MOST_ATTRIBUTES} attributes, and this table has {n_rows:,} of {n_attributes:,}. Use core() or "
            "reducts(), which do not need it."
        )


def discernibility_matrix(codes: Array, labels: Array, attributes: list[Any]) -> pd.DataFrame:
    """For each two rows with different labels, the attributes on which `codes[attribute, row]` differ."""
    by_row, names, matrix = codes.T, np.array(attributes, dtype=object), []
    for row, label in zip(by_row, labels, strict=True):
        discerns = (by_row != row) & (labels != label)[:, None]
        matrix.append([frozenset(names[own]) for own in discerns])
    return pd.DataFrame(matrix)
