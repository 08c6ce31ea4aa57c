"""When a mask fires, and how fit a camp's masks are."""

import math

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.bit_string.bits import Bits
from roughcut.learners.bit_string.kernels import WORD, Camp, PackedTable, Scores, score_camp
from roughcut.table import Cases

OPERATORS = ("and", "or", "xor")

# Keeps a match that is exactly at the threshold from being lost to rounding.
_ROUNDING = 1e-9
# Each binary digit of the weights costs a pass over the rows, so they are rounded up to this many.
_WEIGHT_BITS = 16
# Likewise keeps a weight that is a whole number of units from being rounded up.
_UNIT_ROUNDING = 1e-6
# An attribute with more bits than this is read row by row, which costs the same for any number of bits.
_MOST_COLUMNS = 128


def needed_by_size(operator: str, setting: float, n_attributes: int, length: int) -> Array:
    """For a mask of each size: how many bits a row must share with it (XOR: with its complement) for it to fire.

    `setting` is the threshold, or for XOR the agreement. More than `n_attributes` means never.
    """
    size = np.arange(length + 1)
    if operator == "and":
        least = (setting - _ROUNDING) * size
    elif operator == "or":
        least = size + n_attributes - size / (setting - _ROUNDING)
    else:
        least = (length * (1 - _ROUNDING) - 2 * n_attributes * (1 - setting) - size + n_attributes) / 2
    needed = np.clip(np.ceil(least), 0, n_attributes + 1).astype(np.int64)
    if operator != "xor":
        needed[0] = n_attributes + 1  # An empty mask never fires.
    return needed


class PackedScorer:
    """Scores camps of masks on one table."""

    def __init__(self, bits: Bits, cases: Cases, penalty: float) -> None:
        self._table, self._penalty = _packed_table(bits, cases), float(penalty)

    def __call__(self, masks: Array, labels: Array, needed: Array, inverted: bool) -> Scores:
        """The arguments are the fields of a `Camp`."""
        fires = np.empty((len(masks), self._table.columns.shape[1]), dtype=np.uint64)
        scores = Scores(fitness=np.empty(len(masks)), quality=np.empty(len(masks)), tokens=np.zeros(len(masks)))
        table = self._table
        if len(table.wide_bits):  # The kernel then writes to the columns, and threads score camps side by side.
            table = table._replace(columns=np.pad(table.columns, ((0, WORD * len(table.wide_bits)), (0, 0))))
        score_camp(Camp(masks, labels, needed, inverted), table, self._penalty, fires, scores)
        return scores


def _packed_table(bits: Bits, cases: Cases) -> PackedTable:
    n_words = math.ceil(len(cases) / WORD)
    is_wide = bits.widths > _MOST_COLUMNS
    has_column = np.repeat(~is_wide, bits.widths)
    column_of_bit = np.cumsum(has_column) - 1
    columns = np.zeros((has_column.sum() + 1, n_words), dtype=np.uint64)
    words, places = np.divmod(np.arange(len(cases)), WORD)
    row_bits = np.uint64(1) << places.astype(np.uint64)
    for attribute in np.flatnonzero(~is_wide):
        np.add.at(columns.reshape(-1), column_of_bit[bits.of_row[attribute]] * n_words + words, row_bits)
    classes = [cases.y == label for label in range(len(cases.classes))]

    weights = np.array(cases.fit_weights)
    already_whole = (weights % 1 == 0).all() and weights.max() < 2**_WEIGHT_BITS
    unit = 1.0 if already_whole else float(weights.max()) / (2**_WEIGHT_BITS - 1)
    in_units = np.ceil(weights / unit - _UNIT_ROUNDING).astype(np.int64)
    return PackedTable(
        columns=columns,
        bits=np.flatnonzero(has_column).astype(np.uint32),
        wide_bits=np.pad(bits.of_row[is_wide], ((0, 0), (0, -len(cases) % WORD))).astype(np.uint32, order="C"),
        n_attributes=len(bits.of_row),
        classes=_packed([*classes, np.ones(len(cases), dtype=bool)]),
        planes=_packed([(in_units >> digit) & 1 for digit in range(int(in_units.max()).bit_length())]),
        unit=unit,
    )


def _packed(sets: list[Array]) -> Array:
    """Masks over the rows as words, the last filled up with zeros."""
    packed = np.packbits(np.array(sets, dtype=bool), axis=1, bitorder="little")
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)
