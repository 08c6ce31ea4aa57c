"""A table as one bit per value or bin, and the way back from bits to conditions."""

from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.rules import Condition
from roughcut.rules.model.condition import condition_of_parts
from roughcut.table import Cases, Column
from roughcut.table.attribute import UNNAMED
from roughcut.table.candidates import for_flags, readable_cuts
from roughcut.table.partition import Partition
from roughcut.table.schema import FEWEST_ROWS
from roughcut.table.summary import ends_of_full_bins

MAX_BITS = 100_000


@dataclass(frozen=True, eq=False)
class _Field:
    """One attribute's bits, from `start` to `stop`. If it is `gappy`, the last stands for a missing value."""

    partition: Partition
    start: int
    stop: int
    gappy: bool


class Bits:
    """`of_row[attribute, row]` is the one bit that the row sets for that attribute, among its `widths[attribute]`.

    There are `length` bits in all.
    """

    def __init__(self, cases: Cases, n_bins: int) -> None:
        self._fields, of_row, self.length = [], [], 0
        self._known: dict[tuple[int, bytes, bool], list[Condition] | None] = {}
        for column in cases.table:
            if column.missing.all():
                continue
            partition = _partition(column, cases, n_bins)
            codes = partition.codes(column)
            gappy = bool(column.missing.any())
            field = _Field(partition, self.length, self.length + partition.n_parts + gappy, gappy)
            self._fields.append(field)
            of_row.append(codes.astype(np.int32) + field.start)
            self.length = field.stop
        if self.length > MAX_BITS:
            raise RoughcutError(
                f"The table needs {self.length:,} bits, one per value, and the limit is {MAX_BITS:,}. "
                "Drop columns of many categories."
            )
        self.of_row = np.array(of_row, dtype=np.int32).reshape(len(of_row), len(cases))
        self.widths = np.array([field.stop - field.start for field in self._fields], dtype=np.intp)

    def conditions(self, bits: Array, unseen_count: bool) -> tuple[tuple[Condition, ...], int]:
        """Conditions of which a row meets as many as it has of these bits, less the number returned beside them.

        With `unseen_count`, an unseen category counts as one of the bits.
        """
        conditions, n_certain, packed = list[Condition](), 0, bits.tobytes()
        for field in self._fields:
            key = field.start, packed[field.start : field.stop], unseen_count
            if key not in self._known:
                self._known[key] = _conditions(field, bits[field.start : field.stop], unseen_count)
            own = self._known[key]
            conditions += own or ()
            n_certain += own is None
        return tuple(conditions), n_certain


def _conditions(field: _Field, bits: Array, unseen_count: bool) -> list[Condition] | None:
    """None where every row has one of the bits."""
    partition, attribute = field.partition, field.partition.attribute
    parts, missing = bits[: partition.n_parts], field.gappy and bool(bits[-1])
    if partition.groups[-1:] == ((UNNAMED,),):
        unseen_count = bool(parts[-1])  # Unseen categories go with the rare ones.
    if bits.all() and (unseen_count or attribute.on_scale):
        return None
    if attribute.on_scale:
        runs = [[part for part, _ in run] for held, run in groupby(enumerate(parts.tolist()), itemgetter(1)) if held]
        runs = runs or [[]] * missing
        return [condition_of_parts(partition, run, missing and at == 0) for at, run in enumerate(runs)]
    listed = tuple(partition.groups[part][0] for part in np.flatnonzero(parts != unseen_count))
    if not (listed or missing or unseen_count):
        return []
    return [Condition(attribute, values=listed, negated=unseen_count, missing=missing)]


def _partition(column: Column, cases: Cases, n_bins: int) -> Partition:
    if not column.attribute.on_scale:
        return Partition.by_category(column)
    order = np.argsort(column.floats(), kind="stable")[: int((~column.missing).sum())]
    values, finite = column.floats()[order], np.isfinite(column.floats()[order])
    # Each bin but the last, as the position of its last value.
    ends = np.flatnonzero(values[1:] > values[:-1])
    if len(ends) >= n_bins and finite.any():
        quantiles = _quantiles(values[finite], cases.weights[order][finite], n_bins)
        ends = np.intersect1d(ends, np.searchsorted(values, quantiles, side="right") - 1)
    if cases.can_hide:
        ends = ends_of_full_bins(ends, cases.people[order], FEWEST_ROWS)
    cuts = readable_cuts(column.attribute, values[ends], values[ends + 1])
    return Partition(column.attribute, for_flags(column.attribute, values, cuts))


def _quantiles(ranked: Array, weights: Array, n_bins: int) -> Array:
    """The value at or below each quantile, as if each were repeated by its weight."""
    reached = np.cumsum(weights)
    ranks = np.floor((reached[-1] - 1) * np.arange(1, n_bins) / n_bins)
    return np.asarray(ranked[np.minimum(np.searchsorted(reached, ranks, "right"), len(ranked) - 1)])
