"""A few cuts for each column, which all rules then share, so that no two are nearly equal."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.text import exact
from roughcut.learners.weighted.task import Task
from roughcut.table import Column
from roughcut.table.partition import Partition

# In a tail, two cuts are apart if this share of the rows beyond lies between them.
_APART_IN_A_TAIL = 0.5

# A bin with this share of the rows holds one common value.
_CROWDED = 0.25


@dataclass(frozen=True, eq=False)
class Axis:
    """One column in coarse bins, with missing last. `support` is that of each bin that a condition may allow.

    `numbers` are the column's own, if it can have a slope.
    """

    partition: Partition
    codes: Array
    support: Array
    direction: int
    numbers: Array | None = None
    movable: bool = False

    @classmethod
    def of(cls, task: Task, at: int, wanted: Sequence[float], exact_cuts: Sequence[float]) -> Self:
        """The `exact_cuts` all stay. Then come the `wanted` ones in their order, and then the roundest."""
        bins, support = task.bins, task.support
        partition, codes, values = bins.partitions[at], bins.table.codes[at], bins.values[at]
        if bins.movable[at] and values is not None:
            sizes = np.bincount(codes, support, partition.n_parts + 1)[:-1]
            below = dict(zip(partition.cuts.tolist(), (np.cumsum(sizes) / sizes.sum()).tolist(), strict=False))
            for cut in {*wanted, *exact_cuts} - below.keys():
                below[cut] = support[values <= cut].sum() / sizes.sum()
            # The edge of a value that very many rows have, such as a balance of 0, is seldom an accident.
            crowded = sizes >= _CROWDED * sizes.sum()
            beside_crowds = partition.cuts[crowded[1:] | crowded[:-1]].tolist()
            partition = replace(
                partition, cuts=_cuts_apart(below, [*beside_crowds, *wanted], exact_cuts, task.grain.apart)
            )
            codes = _recoded(bins.partitions[at], codes, partition, values)
        numbers = values if partition.attribute.kind == "number" else None
        sizes = np.bincount(codes, support, partition.n_parts + 1)
        sizes[-1] *= bins.table.has_missing[at]
        return cls(partition, codes, sizes, int(bins.table.direction[at]), numbers, bins.movable[at])

    @property
    def n_bins(self) -> int:
        return self.partition.n_parts

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers, between which its cuts may move."""
        return self.movable and self.numbers is not None and not (self.numbers > np.floor(self.numbers)).any()

    def nearest(self, partition: Partition, allowed: Array, fine_support: Array) -> Array:
        """Which coarse bins come nearest to the `allowed` bins of a finer partition, whose bins have that support."""
        found = np.zeros(self.n_bins + 1, dtype=bool)
        found[-1] = allowed[partition.n_parts] and self.support[-1]
        if not partition.attribute.on_scale:
            found[:-1] = allowed[: self.n_bins]
            return found
        inside = np.flatnonzero(allowed[: partition.n_parts])
        if len(inside):
            fine_edges, edges = (np.cumsum([0, *own[:-1]]) for own in (fine_support, self.support))
            first, last = (np.abs(edges - fine_edges[end]).round(6).argmin() for end in (inside[0], inside[-1] + 1))
            found[first:last] = True
        return found


def _recoded(fine: Partition, codes: Array, coarse: Partition, values: Array) -> Array:
    if not set(coarse.cuts.tolist()) <= set(fine.cuts.tolist()):
        return coarse.codes(Column(coarse.attribute, values)).astype(np.uint8)
    return np.append(np.searchsorted(coarse.cuts, [*fine.cuts, np.inf]), coarse.n_parts).astype(np.uint8).take(codes)


def _cuts_apart(below: dict[float, float], wanted: Sequence[float], exact_cuts: Sequence[float], apart: float) -> Array:
    """`below` has the share of the rows below each cut."""
    chosen = list(exact_cuts)
    shares = sorted(below[cut] for cut in chosen)
    for cut in (*wanted, *sorted(below, key=_n_digits)):
        place = bisect(shares, below[cut])
        if all(_are_apart(below[cut], other, apart) for other in shares[max(place - 1, 0) : place + 1]):
            chosen.append(cut)
            shares.insert(place, below[cut])
    return np.unique(chosen)


def _are_apart(first: float, second: float, apart: float) -> bool:
    low, high = sorted((first, second))
    return high - low >= min(apart, _APART_IN_A_TAIL * min(high, 1 - low)) - 1e-9 and high > low


@lru_cache(maxsize=4096)
def _n_digits(cut: float) -> int:
    """Those that count. A cut at 1.5 prints as a whole number where the column has only such."""
    return len(exact(abs(cut)).removesuffix(".5").partition("e")[0].replace(".", "").strip("0"))
