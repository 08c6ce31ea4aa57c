"""A hash of each row, by which equal rows are found: within one table, or in a table seen earlier."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut.table.attribute import label_text
from roughcut.table.column import Column
from roughcut.table.table import Table

_MIXER = np.uint64(0x9E3779B97F4A7C15)
# Enough columns that other rows seldom match by chance, and few enough to be cheap on a wide table.
_FIRST_COLUMNS = 8
# Rows that are hashed together, so that the work stays in the processor's cache.
_BLOCK_ROWS = 16_384


@dataclass(frozen=True, eq=False)
class RowKeys:
    """`of_row` hashes the columns at `positions`. Further columns would tell no more rows apart."""

    of_row: Array
    positions: tuple[int, ...]
    all_distinct: bool

    @classmethod
    def of(cls, table: Table) -> Self:
        used = [at for at, column in enumerate(table) if column.attribute.kind != "ignored"]
        keys, n_hashed, all_distinct = np.zeros(table.n_rows, dtype=np.uint64), 0, False
        while n_hashed < len(used) and not all_distinct:
            batch = used[n_hashed : max(_FIRST_COLUMNS, 4 * n_hashed)]
            add_columns(keys, [table.columns[at] for at in batch])
            n_hashed += len(batch)
            ranked = np.sort(keys)
            all_distinct = bool((ranked[1:] != ranked[:-1]).all())
        return cls(keys, tuple(used[:n_hashed]), all_distinct)


def mixed(keys: Array, values: Array) -> Array:
    """The hashes after taking in one more integer each."""
    return (keys ^ (keys >> np.uint64(29)) ^ values.astype(np.uint64)) * _MIXER


def add_columns(keys: Array, columns: Sequence[Column]) -> None:
    """Mix these columns' cells into `keys`. A cell's hash does not depend on the other rows of its table."""
    by_level = [None if column.attribute.on_scale else _level_hashes(column) for column in columns]
    for start in range(0, len(keys), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        for column, hashes in zip(columns, by_level, strict=True):
            values = column.values[block]
            cells = _bits(values, column.attribute.kind == "date") if hashes is None else hashes[values]
            keys[block] = mixed(keys[block], cells)
            if column.marks is not None:
                keys[block] += column.marks[block]


def _level_hashes(column: Column) -> Array:
    """A hash for each category, and last for a missing one."""
    texts = np.array([label_text(level) for level in column.levels], dtype=object)
    return np.append(pd.util.hash_array(texts, categorize=False), np.uint64(0))


def _bits(values: Array, exact: bool) -> Array:
    # In single precision, a number is still the same after a trip through a text file or a float32 array.
    with np.errstate(over="ignore"):
        numbers: Array = values.astype(np.float64 if exact else np.float32)
    numbers += 0  # Makes -0.0 into 0.0.
    numbers[np.isnan(numbers)] = np.nan
    return numbers.view(np.uint64 if exact else np.uint32)


def occurrences(codes: Array) -> Array:
    """For each entry, how many equal entries come before it."""
    order = np.argsort(codes, kind="stable")
    ranked, places = codes[order], np.arange(len(codes))
    starts = np.maximum.accumulate(np.where(np.append(True, ranked[1:] != ranked[:-1]), places, 0))
    found = np.empty(len(codes), dtype=np.intp)
    found[order] = places - starts
    return found


def first_rows(codes: Array) -> Array:
    """The first row that has each of the codes 0, 1, 2 and so on."""
    rows = np.zeros(int(codes.max()) + 1, dtype=np.intp)
    rows[codes[::-1]] = np.arange(len(codes))[::-1]
    return rows


def pair_codes(first: Array, second: Array) -> Array:
    """A code for each distinct pair of codes, in the order of their first rows."""
    return pd.factorize(first.astype(np.int64) * (int(second.max()) + 1) + second)[0]
