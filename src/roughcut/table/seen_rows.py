"""What a fitted estimator remembers of its training rows, to tell later whether other rows are new to it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.table.cases import Cases
from roughcut.table.row_keys import add_columns
from roughcut.table.table import Table

# How many standard errors above chance the number of matching rows must be.
_BEYOND_CHANCE = 3.0
# If new rows would all match less often than this, rows that all match are taken for old ones.
_ALL_MATCH = 0.2


@dataclass(frozen=True, eq=False)
class SeenRows:
    """A hash of each training row, over the `columns` (position, name and kind). No model file holds these."""

    keys: Array
    columns: tuple[tuple[int, str, str], ...]
    named: bool
    copied: bool

    @classmethod
    def of(cls, cases: Cases) -> Self:
        attributes = cases.table.attributes
        columns = tuple((at, attributes[at].name, attributes[at].kind) for at in cases.keys.positions)
        return cls(cases.keys.of_row, columns, cases.table.named, cases.copies is not None)

    def are_new(self, table: Table) -> bool:
        """Whether these rows match the training rows no more often than other cases from the same source would."""
        keys = self._keys_of(table)
        if keys is None:
            return False
        known, times_seen = np.unique(self.keys, return_counts=True)
        # A new row repeats an old one about as often as an old one repeats another (Good and Turing).
        chance = 0.0 if self.copied else 1 - np.count_nonzero(times_seen == 1) / len(self.keys)
        n_rows, n_matches = len(keys), int(np.isin(keys, known).sum())
        spread = math.sqrt(n_rows * chance * (1 - chance) * (1 + n_rows / len(self.keys)))
        if n_matches > n_rows * chance + _BEYOND_CHANCE * spread:
            return False
        if n_matches < n_rows:
            return True
        # In a very coarse table every row matches. Only more rows of some kind than training had are then surely new.
        distinct, times = np.unique(keys, return_counts=True)
        if (times > times_seen[np.searchsorted(known, distinct)]).any():
            return True
        return n_rows < len(self.keys) and chance**n_rows > _ALL_MATCH

    def _keys_of(self, table: Table) -> Array | None:
        """The hashes of other rows, or None if their columns are not those of training."""
        by_name = self.named and table.named
        present = {own.name if by_name else at: own for at, own in enumerate(table)}
        columns = []
        for position, name, kind in self.columns:
            column = present.get(name if by_name else position)
            if column is None or (column.attribute.kind != kind and not column.missing.all()):
                return None
            columns.append(column)
        keys = np.zeros(table.n_rows, dtype=np.uint64)
        add_columns(keys, columns)
        return keys
