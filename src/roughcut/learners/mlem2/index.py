"""Laying a table out for MLEM2's kernels."""

import math
from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.mlem2.records import Blocks, Index, Queues
from roughcut.sets.incomplete import CONCEPT, DO_NOT_CARE, LOST, IncompleteTable

# Sums of whole floats are exact below this.
_EXACT_TOTAL = 2**52
# Other weights are scaled to this total: fine enough to tell any two apart, with room for rounding each one up.
_SCALED_TOTAL = 2.0**48
# `Blocks.before` takes a bit for each cell and stride. The rows between two strides are visited one by one.
_MOST_STRIDES, _LEAST_STRIDE = 64, 64
_WORD = 64


class _BlockSizes(NamedTuple):
    """For each value of one attribute. See `Index.size_up_to` and `Index.size_from`."""

    up_to: Array
    onward: Array


def build_index(table: IncompleteTable, on_scale: Array) -> Index:
    n_values = _n_values(table)
    ranged = on_scale & (n_values > 1)
    weights = _whole_weights(table.weights)
    sizes = [_block_sizes(table, weights, attribute, own) for attribute, own in enumerate(ranged)]

    concepts, codes = table.concept_values, table.codes
    class_has_values = (np.diff(concepts.starts) > 0).reshape(len(codes), table.n_classes)
    if not table.complete:
        # An attribute-concept value whose class has no value at all lies in no block, like a lost one.
        codes = np.where((codes <= CONCEPT) & ~class_has_values[:, table.y], np.int32(LOST), codes)
    by_row = np.ascontiguousarray(codes.T)
    # On a ranged attribute, only the gaps that an interval can lose are tallied.
    is_tallied = ~ranged | ((by_row < 0) & (by_row != DO_NOT_CARE))
    tally_offsets = _code_offsets(table, np.where(ranged, 0, n_values))
    return Index(
        by_row=by_row,
        weights=weights,
        is_weighted=bool((weights != 1).any()),
        n_classes=table.n_classes,
        ranged=ranged,
        symbolic=np.flatnonzero(~ranged),
        offsets=np.append(0, np.cumsum(n_values)),
        has_gaps=bool(is_tallied.any(axis=0)[ranged].any()),
        has_concept_values=np.asarray(class_has_values.any(axis=1)),
        concept_starts=concepts.starts,
        concept_values=concepts.values,
        size_up_to=np.concatenate([own.up_to for own in sizes]),
        size_from=np.concatenate([own.onward for own in sizes]),
        tally_offsets=tally_offsets,
        cells=(by_row + tally_offsets[:-1].astype(np.int32))[is_tallied].view(np.uint32),
        cell_starts=np.append(0, np.cumsum(is_tallied.sum(axis=1))),
    )


def build_blocks(table: IncompleteTable) -> Blocks:
    (n_attributes, n_rows), n_values, lift = table.codes.shape, _n_values(table), table.n_missing_codes
    stride = max(_LEAST_STRIDE, math.ceil(n_rows / _MOST_STRIDES))
    sorted_rows, places = np.empty((n_attributes, n_rows), dtype=np.uint32), []
    before = np.zeros((n_attributes, math.ceil(n_rows / stride) + 1, math.ceil(n_rows / _WORD)), dtype=np.uint64)
    first_set = np.arange(n_rows) // stride + 1
    for attribute, codes in enumerate(table.codes):
        lifted = (codes + lift).astype(np.min_scalar_type(n_values[attribute] + lift))  # Small types sort faster.
        sorted_rows[attribute] = rows = np.argsort(lifted, kind="stable")
        places.append(np.append(0, np.cumsum(np.bincount(lifted, minlength=n_values[attribute] + lift))))
        bits = np.uint64(1) << (rows % _WORD).astype(np.uint64)
        np.add.at(before[attribute].reshape(-1), first_set * before.shape[2] + rows // _WORD, bits)
    return Blocks(
        sorted_rows=sorted_rows,
        places=np.concatenate(places),
        code_offsets=_code_offsets(table, n_values + 1),
        n_values=n_values,
        before=np.cumsum(before, axis=1, out=before),
        stride=stride,
        n_classes=table.n_classes,
        concept_starts=table.concept_values.starts,
        concept_values=table.concept_values.values,
    )


def build_queues(table: IncompleteTable, blocks: Blocks, ranged: Array) -> Queues:
    """The queues of all rows."""
    first = np.where(ranged, blocks.places[blocks.code_offsets[:-1]], len(table.y))
    rows = [own[start:] for own, start in zip(blocks.sorted_rows, first, strict=True)]
    values = [codes[own] for codes, own in zip(table.codes, rows, strict=True)]
    return Queues(np.concatenate(rows), np.concatenate(values), np.append(0, np.cumsum(len(table.y) - first)))


def shortened(queues: Queues, is_kept: Array) -> Queues:
    places = np.flatnonzero(is_kept[queues.rows])
    return Queues(queues.rows[places], queues.values[places], np.searchsorted(places, queues.starts))


def packed(mask: Array) -> Array:
    """A mask over the rows as a set of rows."""
    return np.pad(np.packbits(mask, bitorder="little"), (0, -len(mask) % _WORD // 8)).view(np.uint64)


def rows_in(rows: Array) -> Array:
    """The positions of a set's rows. Most words of a block are empty, and are not unpacked."""
    words = (rows != 0).nonzero()[0]
    word, bit = np.divmod(np.unpackbits(rows[words].view(np.uint8), bitorder="little").view(bool).nonzero()[0], _WORD)
    return np.asarray(words[word] * _WORD + bit)


def _n_values(table: IncompleteTable) -> Array:
    return np.array([len(domain) for domain in table.domains], dtype=np.int64)


def _code_offsets(table: IncompleteTable, lengths: Array) -> Array:
    """Where each attribute's value 0 is, if each has room for the missing codes and then for `lengths` values."""
    return np.append(0, np.cumsum(lengths + table.n_missing_codes)) + table.n_missing_codes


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
