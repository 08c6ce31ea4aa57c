"""Making a table incomplete on purpose, for experiments."""

from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.errors import RoughcutError, check_number
from roughcut.table.missing import Missing, missing_kind
from roughcut.table.table import Table


def blank_values(
    X: Any, rate: float = 0.35, *, missing: str | Missing | None = None, random_state: Any = 0
) -> pd.DataFrame:
    """A copy of the attributes `X` with a share of their specified values blanked, as Clark and Grzymala-Busse do.

    No row loses all its values. The same seed blanks the same cells whatever `missing` is: NaN by default, or a kind.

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
        if missing is None:
            column = column.mask(blank[:, at])
        elif isinstance(column.dtype, pd.CategoricalDtype):
            kind = missing_kind(missing)
            column = column.cat.add_categories([] if kind in column.cat.categories else [kind]).mask(blank[:, at], kind)  # type: ignore[call-overload]
        else:
            column = pd.Series(
                np.where(blank[:, at], np.array(missing_kind(missing)), column.astype(object)),
                frame.index,
                dtype=object,
            )
        result.isetitem(at, column)  # type: ignore[arg-type]
    return result
