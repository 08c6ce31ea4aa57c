"""Partitions of a scale that give the codes of many values fast."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.every_row.kernels import fill_even_codes, narrow_down
from roughcut.table import Column
from roughcut.table.partition import Partition

# With so many even bins for each cut, few values share their bin with a cut.
_BINS_FOR_A_CUT = 64


def can_be_cut_evenly(cuts: Array) -> bool:
    """Whether there is a range from the first to the last, with which arithmetic stays finite."""
    return len(cuts) > 1 and bool(1e-290 < np.ptp(cuts / 2) < 1e290)


def _even_codes(values: Array, cuts: Array, n_cuts: int) -> Array:
    """Among `n_cuts` from the first of the `cuts` to the last."""
    codes = np.empty(len(values), dtype=np.int32)
    fill_even_codes(values, float(cuts[0]), float(cuts[-1]), n_cuts, codes)
    return codes


@dataclass(frozen=True, eq=False)
class EvenPartition(Partition):
    """Its cuts are evenly spaced, so a code takes one product. A value on a cut may fall on either side."""

    def codes(self, column: Column) -> Array:
        return _even_codes(column.floats(), self.cuts, len(self.cuts))


@dataclass(frozen=True, eq=False)
class IndexedPartition(Partition):
    """It has the codes of any `Partition`. A value's bin among many even ones leaves hardly a cut to compare with."""

    def codes(self, column: Column) -> Array:
        values = column.floats()
        codes = _even_codes(values, self.cuts, self._n_even_cuts)
        narrow_down(values, self.cuts, self._cuts_before, codes)
        return codes

    @property
    def _n_even_cuts(self) -> int:
        return _BINS_FOR_A_CUT * len(self.cuts)

    @cached_property
    def _cuts_before(self) -> Array:
        """For each even bin, the cuts in earlier ones. After the bin of the gaps comes their code."""
        bins_of_cuts = _even_codes(self.cuts, self.cuts, self._n_even_cuts)
        return np.append(np.searchsorted(bins_of_cuts, np.arange(self._n_even_cuts + 2)), self.n_parts).astype(np.int32)


def indexed(partition: Partition) -> Partition:
    if not can_be_cut_evenly(partition.cuts):
        return partition
    return IndexedPartition(partition.attribute, np.array(partition.cuts, dtype=np.float64))
