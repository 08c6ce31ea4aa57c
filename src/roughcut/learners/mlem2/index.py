"""Laying a table out for MLEM2's kernels."""

from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.mlem2.records import Index
from roughcut.sets.incomplete import CONCEPT, DO_NOT_CARE, LOST, IncompleteTable

# Sums of whole floats are exact below this.
_EXACT_TOTAL = 2**52
# Other weights are scaled to this total: fine enough to tell any two apart, with room for rounding each one up.
_SCALED_TOTAL = 2.0**48


class _BlockSizes(NamedTuple):
    """For each value of one attribute. See `Index.size_up_to` and `Index.size_from`."""

    up_to: Array
    onward: Array


def build_index(table: IncompleteTable, on_scale: Array) -> Index:
    n_values = np.array([len(domain) for domain in table.domains], dtype=np.int64)
    offsets = np.append(0, np.cumsum(n_values))
    ranged = on_scale & (n_values > 1)
    weights = _whole_weights(table.weights)
    sizes = [_block_sizes(table, weights, attribute, own) for attribute, own in enumerate(ranged)]

    sorted_rows, rows_per_value = [np.zeros(0, dtype=np.intp)], np.zeros(offsets[-1], dtype=np.int64)
    for attribute in np.flatnonzero(ranged):
        own = table.codes[attribute]
        rows_per_value[offsets[attribute] : offsets[attribute + 1]] = np.bincount(
            own[own >= 0], minlength=n_values[attribute]
        )
        sorted_rows.append(np.argsort(own)[np.count_nonzero(own < 0) :])

    concepts, codes = table.concept_values, table.codes
    class_has_values = (np.diff(concepts.starts) > 0).reshape(len(codes), table.n_classes)
    if not table.complete:
        # An attribute-concept value whose class has no value at all lies in no block, like a lost one.
        codes = np.where((codes <= CONCEPT) & ~class_has_values[:, table.y], np.int32(LOST), codes)
    return Index(
        codes=np.ascontiguousarray(codes),
        by_row=np.ascontiguousarray(codes.T),
        weights=weights,
        n_classes=table.n_classes,
        ranged=ranged,
        offsets=offsets,
        has_concept_values=np.asarray(class_has_values.any(axis=1)),
        concept_starts=concepts.starts,
        concept_values=concepts.values,
        size_up_to=np.concatenate([own.up_to for own in sizes]),
        size_from=np.concatenate([own.onward for own in sizes]),
        sorted_rows=np.concatenate(sorted_rows),
        row_starts=np.append(0, np.cumsum(rows_per_value)),
    )


def _whole_weights(weights: Array) -> Array:
    """Whole numbers keep ties exact while weights are added and taken away."""
    if (weights % 1 == 0).all() and weights.sum() < _EXACT_TOTAL:
        return weights.astype(np.int64)
    return np.ceil(weights * _SCALED_TOTAL / weights.sum()).astype(np.int64)


def _block_sizes(table: IncompleteTable, weights: Array, attribute: int, ranged: bool) -> _BlockSizes:
    lift = table.n_missing_codes  # Brings the negative codes up to where they can be counted.
    by_code = np.bincount(table.codes[attribute] + lift, weights, lift + len(table.domains[attribute])).astype(np.int64)
    up_to, onward = by_code[lift:].copy(), by_code[lift:].copy()
    for label in range(table.n_classes):
        values, size = table.values_of_class(attribute, label), by_code[lift + CONCEPT - label]
        if len(values):
            # In a running total, attribute-concept rows count from the first of their values that an interval reaches.
            up_to[values[0] if ranged else values] += size
            onward[values[-1]] += size
    if ranged:
        up_to, onward = np.cumsum(up_to), np.cumsum(onward[::-1])[::-1]
    in_every_block = by_code[lift + DO_NOT_CARE]
    return _BlockSizes(up_to + in_every_block, onward + in_every_block)
