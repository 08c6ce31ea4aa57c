"""Making a table incomplete on purpose, for experiments."""

from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_number
from roughcut.table.missing import Missing, missing_kind
from roughcut.table.table import Table


def blank_values(
    X: Any, rate: float = 0.35, *, missing: str | Missing | None = None, random_state: Any = 0
) -> pd.DataFrame:
    """Blank a share of a table's specified values at random, as Clark and Grzymala-Busse do.

    No row loses all its values, and a rate that would need that is refused.

    Parameters
    ----------
    X : dataframe, dict of columns or array-like of shape (n_rows, n_attributes)
        The attributes, without the target.
    rate : float, default=0.35
        The share of the specified values to blank.
    missing : {"lost", "do-not-care", "attribute-concept"} or Missing, default=None
        The kind of missing value to put in their place. None puts NaN.
    random_state : int, Generator or None, default=0
        The seed. The same one blanks the same cells, whatever `missing` is.

    Returns
    -------
    DataFrame
        A copy of `X` with the blanks.

    Examples
    --------
    >>> int(blank_values({"a": [1, 2, 3, 4], "b": [5, 6, 7, 8]}, 0.5).isna().to_numpy().sum())
    4
    """
    check_number("rate", rate, 0, 1)
    frame = pd.DataFrame(X.to_pandas() if hasattr(X, "to_pandas") else X)
    specified = ~np.column_stack([column.missing for column in Table.of(frame)])
    rows, columns = np.nonzero(specified)
    wanted = round(rate * len(rows))
    order = np.random.default_rng(random_state).permutation(len(rows))
    # Blanking in this order skips exactly the cell of each row that comes last.
    last = np.full(len(frame), -1)
    np.maximum.at(last, rows[order], np.arange(len(order)))
    order = np.delete(order, last[last >= 0])
    if wanted > len(order):
        raise RoughcutError(
            f"Cannot blank {rate:.0%} of the values and leave each row one. The most is {len(order) / len(rows):.1%}."
        )
    blank = np.zeros(frame.shape, dtype=bool)
    blank[rows[order[:wanted]], columns[order[:wanted]]] = True
    result = frame.copy()
    for at, (_, column) in enumerate(frame.items()):
        result.isetitem(at, _blanked(column, blank[:, at], missing))  # type: ignore[arg-type]
    return result


def _blanked(column: pd.Series, blank: Array, missing: str | Missing | None) -> pd.Series:
    if missing is None:
        return column.mask(blank)
    kind = missing_kind(missing)
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.add_categories([] if kind in column.cat.categories else [kind])
        return column.mask(blank, kind)  # type: ignore[call-overload]
    return pd.Series(np.where(blank, np.array(kind), column.astype(object)), column.index, dtype=object)
