"""The table as small integers, and the way back from allowed bins to conditions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut._core.threads import Threads
from roughcut.learners.weighted.rule_kernels import DIRECTION, GAPPY, N_BINS
from roughcut.rules import Condition
from roughcut.rules.model.condition import condition_of_parts
from roughcut.sets.granules import class_table
from roughcut.table import Cases, Column
from roughcut.table.attribute import UNNAMED
from roughcut.table.candidates import candidate_partition
from roughcut.table.partition import Partition

SCALE_BINS = 48
_MOST_BINS = 254


@dataclass(frozen=True, eq=False)
class Bins:
    """`codes` and `facts` as the kernels take them, for the columns that vary.

    `values` are those of the columns whose cuts may be refined.
    """

    partitions: tuple[Partition, ...]
    values: tuple[Array | None, ...]
    codes: Array
    facts: Array

    @classmethod
    def of(cls, cases: Cases, fixed: Mapping[int, Partition], directions: Mapping[int, int], threads: Threads) -> Self:
        def encode(at: int) -> tuple[Partition, Array | None, Array, tuple[int, ...]]:
            column, values = cases.table.columns[at], None
            if at in fixed:
                partition = fixed[at]
                if partition.n_parts > _MOST_BINS:
                    raise RoughcutError(f"Column {column.name!r} has more than {_MOST_BINS - 1} given cuts, the limit.")
            elif column.attribute.on_scale:
                values = column.floats()
                column = replace(column, values=values)
                partition = candidate_partition(column, cases, SCALE_BINS)
            else:
                partition = _categories(column, cases)
            codes = partition.codes(column)
            # The kernels never list a last bin of leftover categories, which they know by more levels than bins.
            pooled = bool(partition.groups) and UNNAMED in partition.groups[-1]
            n_levels = sum(map(len, partition.groups)) + 1 if pooled else len(partition.groups)
            facts = partition.n_parts, codes.max() == partition.n_parts, n_levels, directions.get(at, 0)
            return partition, values, codes, facts

        used = [at for at, column in enumerate(cases.table) if column.attribute.kind != "ignored"]
        found = [item for item in threads.map(encode, used) if np.ptp(item[2])]
        partitions, values, codes, facts = zip(*found, strict=True) if found else ((),) * 4
        shaped = np.array(codes, dtype=np.uint8).reshape(len(found), len(cases))
        return cls(partitions, values, shaped, np.array(facts, dtype=np.int64).reshape(len(found), 4))

    @cached_property
    def width(self) -> int:
        return int(self.facts[:, N_BINS].max(initial=0)) + 1

    def turned(self, way: int) -> Self:
        """With the directions times `way`, for the rules of a class other than the positive one."""
        facts = self.facts.copy()
        facts[:, DIRECTION] *= way
        return replace(self, facts=facts)

    def with_cuts(self, cuts: Mapping[int, list[float]]) -> Self:
        partitions, codes, facts = list(self.partitions), self.codes.copy(), self.facts.copy()
        for at, added in cuts.items():
            own = replace(partitions[at], cuts=np.union1d(partitions[at].cuts, added[: _MOST_BINS - SCALE_BINS]))
            partitions[at], facts[at, N_BINS] = own, own.n_parts
            codes[at] = own.codes(Column(own.attribute, np.asarray(self.values[at])))
        return replace(self, partitions=tuple(partitions), codes=codes, facts=facts)

    def directed(self, slots: Array, allowed: Array) -> bool:
        """Whether a rule cuts an attribute whose direction is fixed, so that its weight must keep its sign."""
        used = [(self.facts[attribute], own) for attribute, own in zip(slots, allowed, strict=True) if attribute >= 0]
        return any(fact[DIRECTION] and np.ptp(own[: fact[N_BINS]]) for fact, own in used)

    def conditions(self, slots: Array, allowed: Array) -> tuple[Condition, ...]:
        order = [slot for slot in np.argsort(slots) if slots[slot] >= 0]
        return tuple(self._condition(int(slots[slot]), allowed[slot]) for slot in order)

    def _condition(self, attribute: int, allowed: Array) -> Condition:
        partition = self.partitions[attribute]
        parts, missing = (
            np.flatnonzero(allowed[: partition.n_parts]).tolist(),
            bool(allowed[partition.n_parts] and self.facts[attribute, GAPPY]),
        )
        return condition_of_parts(partition, parts, missing)


def _categories(column: Column, cases: Cases) -> Partition:
    """A bin per category. Of very many, those that say least about the class share the last."""
    partition = Partition.by_category(column)
    if partition.n_parts <= _MOST_BINS:
        return partition
    codes = partition.codes(column).astype(np.intp)
    counts = class_table(codes, partition.n_parts + 1, cases.y, len(cases.classes), cases.costs)[:-1]
    sizes = counts.sum(axis=1, keepdims=True)
    order = np.argsort(-((counts - sizes * cases.prior) ** 2 / (sizes + 5)).sum(axis=1), kind="stable")
    order = np.array([part for part in order if partition.groups[part] != (UNNAMED,)])
    kept = [partition.groups[part] for part in np.sort(order[: _MOST_BINS - 1])]
    rest = tuple(partition.groups[part][0] for part in order[_MOST_BINS - 1 :])
    return replace(partition, groups=(*kept, (*rest, UNNAMED)))
