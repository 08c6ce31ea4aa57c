"""How unlikely it is that a real row would hold the sums of the rows above it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from roughcut._core.arrays import Array
from roughcut.table.arrow_cells import as_text
from roughcut.table.numerals import values_or_nan

_FEWEST_TERMS = 3
_MOST_DECIMALS = 6
# Rounding the cells is not taken to move their sum by more than this share of it.
_LARGEST_ERROR = 0.005


@dataclass
class ColumnSum:
    """A column, read with one decimal `mark`, whose last cell may be its `total`. The `recent` values precede that."""

    name: str
    mark: str
    total: float
    recent: Array
    so_far: float = 0.0
    largest: float = 0.0
    n_terms: int = 0
    has_both_signs: bool = False

    def add(self, cells: pa.Table) -> None:
        values = values_or_nan(as_text(cells[self.name]), self.mark)
        values = values[np.isfinite(values)]
        self.so_far += float(values.sum())
        self.largest = max(self.largest, float(np.abs(values).max(initial=0)))
        self.n_terms += int(np.count_nonzero(values))
        self.has_both_signs |= bool((np.sign(np.append(values, self.recent)) == -np.sign(self.total)).any())

    @property
    def is_overshot(self) -> bool:
        return not self.has_both_signs and abs(self.so_far) > 2 * abs(self.total)

    @property
    def chance(self) -> float:
        """Roughly how often a real cell would come as near to the sum: 1 if that shows nothing."""
        size, error, unit = abs(self.total), abs(self.so_far - self.total), _last_place(self.recent)
        rounding = _last_place(np.array([self.total])) / 2 + unit / 2 * self.n_terms
        if self.n_terms < _FEWEST_TERMS or error > min(rounding, _LARGEST_ERROR * size):
            return 1.0
        # A code such as 99999 that comes again is nearly the sum, and so is the next power of two.
        room = min(size, abs(size - self.largest), abs(size - 2 * self.largest))
        step = unit * math.gcd(*(round(own / unit) for own in [*self.recent.tolist(), self.total]))
        width = max(2 * error, step, unit)
        return width / room * min(1.0, self.largest / size) ** 2 if width < room else 1.0


def summed(columns: list[ColumnSum], batches: Iterable[pa.Table]) -> list[ColumnSum]:
    """Those whose last cell is the sum of these batches. Reading stops as soon as none can be."""
    for cells in batches:
        for column in columns:
            column.add(cells)
        if not (columns := [column for column in columns if not column.is_overshot]):
            break
    return [column for column in columns if column.chance < 1]


def joint_chance(columns: list[ColumnSum], n_numbers: int) -> float:
    """That of so many sums among a row's numbers. Columns with one total may be copies, and count once."""
    one_reading_each = {column.name: column for column in columns}.values()
    chances = {column.total: column.chance for column in one_reading_each}
    return math.prod(chances.values()) * math.comb(n_numbers, len(chances))


def _last_place(values: Array) -> float:
    """Such as 0.01 for amounts with cents."""
    decimals = next((own for own in range(_MOST_DECIMALS) if (values.round(own) == values).all()), _MOST_DECIMALS)
    return 10.0**-decimals
