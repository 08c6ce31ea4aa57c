"""Columns that must not be predictors."""

import re

import numpy as np
import pandas as pd

from roughcut._core.errors import note
from roughcut.table.column import Column, ignored_column
from roughcut.table.table import Table

# Below this many rows, a column can be all distinct by chance.
_IDENTIFIER_ROWS = 20
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|index|key|row|no|nr|unnamed\W*\d*)\W*$|^id[\W_]|^\W*$)|[a-z]I[dD]$")


def without_identifiers(table: Table) -> Table:
    """Mark as ignored, with a note, each column that only names its row."""
    columns = []
    for column in table:
        if table.n_rows >= _IDENTIFIER_ROWS and _is_identifier(column):
            note(f"Left out column {column.name!r}: most rows have a value of their own, like an identifier.")
            column = ignored_column(column.name, table.n_rows)
        columns.append(column)
    return Table(tuple(columns), table.n_rows, table.named)


def _is_identifier(column: Column) -> bool:
    if column.attribute.kind == "category":
        if len(column.levels) < _IDENTIFIER_ROWS:
            return False
        # Names that repeat now and then identify rows all the same.
        sizes = np.bincount(column.values + 1)[1:]
        return bool(
            sizes.any() and (sizes == 1).sum() >= 0.6 * sizes.sum() and sizes.max() <= max(1, 0.02 * sizes.sum())
        )
    # Measurements are often all distinct too, so a numeric column also needs an identifier's name.
    if column.attribute.kind == "number" and _IDENTIFIER_NAME.search(column.name):
        return bool((column.values == np.round(column.values)).all()) and pd.Index(column.floats()).is_unique
    return False
