"""What the tables of the three theories share: attributes by name or position, and a decision for every row."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.table import Label, Table

Attributes: TypeAlias = Iterable[str | int] | str | int | None


class NamedTable:
    """A subclass reads the decisions, and sets `classes`."""

    classes: tuple[Label, ...]

    def __init__(self, X: Any) -> None:
        self._table = Table.of(X)
        if not self._table.n_rows:
            raise RoughcutError("The table has no rows.")
        self.attributes: list[Any] = list(X.columns) if isinstance(X, pd.DataFrame) else self._table.names

    def __len__(self) -> int:
        return self._table.n_rows

    def __repr__(self) -> str:
        size = f"{len(self):,} rows, {len(self.attributes)} attributes, {len(self.classes)} classes"
        return f"<{type(self).__name__}: {size}>"

    def _positions(self, attributes: Attributes) -> list[int]:
        if attributes is None:
            return list(range(len(self.attributes)))
        listed = [attributes] if isinstance(attributes, str | int | np.integer) else attributes
        return sorted({self._table.position(name) for name in listed})

    def _names(self, positions: Iterable[int]) -> list[str]:
        return [self.attributes[position] for position in sorted(positions)]


def check_decisions(codes: Array) -> None:
    if codes.min() < 0:
        raise RoughcutError(f"Row {int(codes.argmin()) + 1} has no decision. Leave out such rows first.")
