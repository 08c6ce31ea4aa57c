"""The granules that a choice of cuts makes of the training rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.statistics import cross_table
from roughcut.sets.granules import granulate, some_row_of_each
from roughcut.table import Cases
from roughcut.table.partition import Partition


@dataclass(frozen=True, eq=False)
class Grid:
    """`parts[attribute, granule]` places each granule in `partitions`, and `counts[granule, class]` weighs it."""

    partitions: tuple[Partition, ...]
    parts: Array
    counts: Array
    granule_of_row: Array

    @classmethod
    def of(cls, cases: Cases, partitions: Mapping[int, Partition]) -> Self:
        coded = [(partition, partition.codes(cases.table.columns[at])) for at, partition in partitions.items()]
        coded = [(partition, codes) for partition, codes in coded if np.ptp(codes)]
        granules, count = granulate([(codes, partition.n_parts + 1) for partition, codes in coded], len(cases))
        rows = some_row_of_each(granules, count)
        parts = np.array([codes[rows] for _, codes in coded], dtype=np.int32).reshape(len(coded), count)
        # Sorted by their parts, so that nothing later depends on the order of the rows.
        order = np.lexsort(parts[::-1]) if coded else np.zeros(1, dtype=np.intp)
        granules = np.argsort(order)[granules]
        counts = cross_table(granules, count, cases.y, len(cases.classes), cases.weights)
        return cls(tuple(partition for partition, _ in coded), parts[:, order], counts, granules)
