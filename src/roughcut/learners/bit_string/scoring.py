"""When a mask fires, and how fit a camp's masks are."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.bit_string.bits import Bits
from roughcut.learners.bit_string.kernels import score_camp
from roughcut.table import Cases

OPERATORS = ("and", "or", "xor")

_ROUNDING = 1e-9
_WEIGHT_BITS = 16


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
    needed[0] = needed[0] if operator == "xor" else n_attributes + 1
    return needed


class PackedScorer:
    """Scores camps of masks on one table."""

    def __init__(self, bits: Bits, cases: Cases, penalty: float) -> None:
        self._n_attributes, self._penalty, n_rows = len(bits.of_row), float(penalty), len(cases)
        self._columns = np.zeros((bits.length + 1, -(-n_rows // 64)), dtype=np.uint64)
        words, places = np.divmod(np.arange(n_rows), 64)
        for own in bits.of_row:
            np.add.at(
                self._columns.reshape(-1),
                own.astype(np.intp) * self._columns.shape[1] + words,
                np.uint64(1) << places.astype(np.uint64),
            )
        self._classes = _packed(
            [*(cases.y == label for label in range(len(cases.classes))), np.ones(n_rows, dtype=bool)]
        )
        costs = np.array(cases.costs)
        self._unit = (
            1.0
            if (costs % 1 == 0).all() and costs.max() < 2**_WEIGHT_BITS
            else float(costs.max()) / (2**_WEIGHT_BITS - 1)
        )
        whole = np.ceil(costs / self._unit - 1e-6).astype(np.int64)
        self._planes = _packed([(whole >> plane) & 1 for plane in range(int(whole.max()).bit_length())])

    def __call__(self, masks: Array, labels: Array, needed: Array, inverted: bool) -> Array:
        """A row each for fitness, quality and tokens, with a column per mask."""
        fires, out = np.empty((len(masks), self._columns.shape[1]), dtype=np.uint64), np.empty((3, len(masks)))
        table = self._n_attributes, self._columns, self._classes, self._planes, self._unit, self._penalty
        score_camp(masks, labels, needed, inverted, *table, fires, out)
        return out


def _packed(sets: list[Array]) -> Array:
    packed = np.packbits(np.array(sets, dtype=bool), axis=1, bitorder="little")
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)
