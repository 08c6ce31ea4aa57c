"""Which bits of which integer each column takes, and the way there and back."""

from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.learners.packing.coding import Coding
from roughcut.learners.packing.kernels import Slots, pack_own_codes
from roughcut.learners.packing.number_blocks import number_blocks
from roughcut.learners.packing.original import Original
from roughcut.table import Table

# The bits of a whole number that each type of float holds exactly.
_FLOAT32_BITS, _FLOAT64_BITS = 24, 53


class _Slot(NamedTuple):
    group: int
    shift: int


@dataclass(frozen=True, eq=False)
class Layout:
    """All that a converter learns. Columns are known by their positions in the input.

    Every column has one of the `originals`, and those that are packed have `codings`. Each of the `groups` becomes
    one integer, with its first column in the highest bits. `labels` head the columns, unless the input was an array.
    """

    originals: list[Original]
    codings: dict[int, Coding]
    groups: list[list[int]]
    labels: pd.Index | None

    @property
    def passed(self) -> list[int]:
        return [at for at in range(len(self.originals)) if at not in self.codings]

    def width(self, columns: list[int]) -> int:
        return sum(self.codings[at].width for at in columns)

    def pack(self, X: Any, table: Table) -> Array:
        """The integers, as `[group, row]`. `table` was read from `X`.

        Numbers that are their own codes go in as they are. Any column with other cells is then encoded, which writes
        the same bits again for the cells that are in already.
        """
        packed, slots = np.zeros((len(self.groups), table.n_rows), dtype=np.int64), self._slots()
        for positions, matrix in number_blocks(X, table, [at for at in slots if self.codings[at].values is None]):
            own_slots = Slots(
                groups=np.array([slots[at].group for at in positions]),
                shifts=np.array([slots[at].shift for at in positions]),
                tops=np.array([self.codings[at].top for at in positions]),
            )
            done = np.ones(len(positions), dtype=bool)
            pack_own_codes(matrix, own_slots, packed, done)
            for at in compress(positions, done):
                del slots[at]
        for at, slot in slots.items():
            packed[slot.group] |= self.codings[at].encode(table.columns[at]) << slot.shift
        return packed

    def unpack(self, frame: pd.DataFrame, names: list[str]) -> Array | pd.DataFrame:
        """The input, from a frame of the groups and then the passed columns. `names` are for messages."""
        packed = [
            _whole_numbers(frame.iloc[:, number], names[number], self.width(group))
            for number, group in enumerate(self.groups)
        ]
        columns = {at: frame.iloc[:, place] for place, at in enumerate(self.passed, len(self.groups))}
        for at, slot in self._slots().items():
            coding = self.codings[at]
            codes = (packed[slot.group] >> slot.shift) & ((1 << coding.width) - 1)
            columns[at] = self.originals[at].restore(coding, coding.decode(codes)).set_axis(frame.index)
        result = pd.concat([columns[at] for at in sorted(columns)], axis=1)
        return result.to_numpy() if self.labels is None else result.set_axis(self.labels, axis=1)

    def _slots(self) -> dict[int, _Slot]:
        return {
            at: _Slot(number, shift=self.width(group[place + 1 :]))
            for number, group in enumerate(self.groups)
            for place, at in enumerate(group)
        }


def _whole_numbers(cells: pd.Series, name: str, width: int) -> Array:
    numbers = pd.to_numeric(cells, errors="coerce")
    if numbers.dtype.kind not in "iu":
        width = min(width, _FLOAT32_BITS if numbers.dtype == np.float32 else _FLOAT64_BITS)
    valid = ((numbers >= 0) & (numbers <= 2**width - 1) & (numbers % 1 == 0)).fillna(False).to_numpy(dtype=bool)
    if not valid.all():
        row = int(valid.argmin())
        raise RoughcutError(
            f"Column {name!r} must hold whole numbers from 0 to {2**width - 1:,}, but row {row + 1} holds "
            f"{cells.iloc[row]}."
        )
    return numbers.to_numpy(dtype=np.int64)
