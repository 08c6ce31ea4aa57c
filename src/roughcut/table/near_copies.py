"""Rows that are one case but for one column, such as a source, a time of loading or the number of a visit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut.table.cases import Cases
from roughcut.table.column import Column
from roughcut.table.copies import repeat_beyond_chance
from roughcut.table.row_keys import add_columns, mixed
from roughcut.table.screening import glance_rows, without_columns

# Fewer near copies than this share of the rows hardly move a score, and many tables have a few.
_LEAST_SHARE = 0.1
# With fewer columns beside the odd one, rows agree on them by accident.
_LEAST_COLUMNS = 3
# About how many rows of a long table are searched, and the most columns.
_ROWS = 2000
_COLUMNS = 64


@dataclass(frozen=True, eq=False)
class NearCopies:
    """`pattern` numbers the rows that agree in every predictor but `column`."""

    column: str
    pattern: Array


def find_near_copies(cases: Cases) -> NearCopies | None:
    """The near copies, if they are too detailed to agree by chance, and agree on the class too."""
    used = [at for at, column in enumerate(cases.table) if column.attribute.kind != "ignored"]
    if len(used) <= _LEAST_COLUMNS:
        return None
    # A column of bookkeeping stands near one end of a wide table.
    used = used if len(used) <= _COLUMNS else [*used[: _COLUMNS // 2], *used[-_COLUMNS // 2 :]]
    for rows in _searched_rows(cases, used):
        odd = _odd_column([cases.table.columns[at].take(rows) for at in used])
        if odd is None:
            continue
        others = without_columns(cases.table, [used[odd]])
        pattern = pd.factorize(_hashes([column for column in others if column.attribute.kind != "ignored"]))[0]
        if repeat_beyond_chance(others, pattern, cases.outcome_codes, cases.frequencies, share=1):
            return NearCopies(cases.table.columns[used[odd]].name, pattern)
    return None


def _searched_rows(cases: Cases, used: list[int]) -> list[Array | slice]:
    """All rows of a short table. Of a long one, two samples, of which one keeps the near copies of each row together.

    Each has the rows in a narrow range of one of the two most detailed columns. Only one of those can be the odd one.
    """
    if len(cases) <= 2 * _ROWS:
        return [slice(None)]
    glance, samples = glance_rows(len(cases)), list[Array | slice]()
    ranked = {at: np.unique(cases.table.columns[at].values[glance]) for at in used}
    for at in sorted(used, key=lambda at: -len(ranked[at]))[:2]:
        values, middle = cases.table.columns[at].values, len(ranked[at]) // 3
        low, high = ranked[at][[middle, middle + len(ranked[at]) * _ROWS // len(cases)]]
        rows = np.flatnonzero((values >= low) & (values <= high))
        samples += [rows[: 4 * _ROWS]] if len(rows) else []
    return samples


def _odd_column(columns: list[Column]) -> int | None:
    """The column without which most further rows are equal, if that makes enough of them so."""
    # Hashes that add up, so that each column's can be taken out again.
    each = np.array([mixed(_hashes([column]), np.array([at])) for at, column in enumerate(columns)])
    each = mixed(each, each >> np.uint64(32))
    whole = each.sum(axis=0, dtype=np.uint64)
    ranked = np.sort([whole, *(whole - each)], axis=1)
    n_repeats = (ranked[:, 1:] == ranked[:, :-1]).sum(axis=1)
    gains = n_repeats[1:] - n_repeats[0]
    return int(gains.argmax()) if gains.max() >= _LEAST_SHARE * len(whole) else None


def _hashes(columns: list[Column]) -> Array:
    keys = np.zeros(len(columns[0].values), dtype=np.uint64)
    add_columns(keys, columns)
    return keys
