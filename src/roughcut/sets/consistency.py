"""The criterion for complete tables, which the kernels evaluate."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut.sets.criteria import MEASURES, rows_allowed
from roughcut.sets.reduct_kernels import MOST_SIFTED_LABELS, Conflicts, LabelledTable, conflict_after, refine, sift

# Entropies that agree to this many decimals tie, so that the order of a sum cannot choose an attribute.
_COST_DECIMALS = 6
# With fewer rows or attributes than these, refining at once is as quick as sifting first.
_FEWEST_SIFTED_ROWS, _FEWEST_SIFTED_ATTRIBUTES = 4000, 4
# A sample is worth a try if it is a small part of the rows.
_SAMPLED_ROWS, _LEAST_STEP = 20_000, 4
_WORD = 64


class _Packed(NamedTuple):
    """Each row's codes side by side in a few words."""

    words: Array  # [word, row]
    masks: Array  # [attribute, word]: the bits that hold its code.


class Consistency:
    """Rows with different labels must fall in different granules. A `tolerance` share of the counted rows may fail."""

    monotone = True
    measures: tuple[str, ...] = MEASURES

    def __init__(self, codes: Array, sizes: Array, labels: Array, counted: Array, tolerance: float) -> None:
        self.n_attributes, self._n_counted = len(codes), int(counted.sum())
        self._table = LabelledTable(codes, sizes, labels.astype(np.int32), counted.view(np.uint8))
        self._allowed = rows_allowed(tolerance, self._n_counted)
        self._entropies = np.zeros(0)
        # With no attributes, all rows form one granule, which is in conflict unless they have one label.
        narrow = labels.astype(np.min_scalar_type(labels.max()))  # NumPy sorts small types much faster.
        self._few_labels = labels.max() < MOST_SIFTED_LABELS
        mixed = np.ptp(narrow) > 0
        rows = np.argsort(narrow, kind="stable").astype(np.int32) if mixed else np.zeros(0, dtype=np.int32)
        self.empty = Conflicts(rows, np.zeros_like(rows), self._n_counted if mixed else 0)

    def add(self, state: Conflicts, attributes: Sequence[int]) -> Conflicts:
        if not state.n_counted or not len(attributes):
            return state
        rows, granules = self._sifted(state.rows.copy(), state.granules.copy(), attributes)
        length, n_counted = refine(self._table, np.array(attributes, dtype=np.int64), rows, granules)
        return Conflicts(rows[:length], granules[:length], n_counted)

    def _sifted(self, rows: Array, granules: Array, attributes: Sequence[int]) -> tuple[Array, Array]:
        """Many attributes settle most rows of a long table. One pass finds those, where refining takes one for each."""
        if len(rows) < _FEWEST_SIFTED_ROWS or len(attributes) < _FEWEST_SIFTED_ATTRIBUTES or not self._few_labels:
            return rows, granules
        n_granules = 1 + np.count_nonzero(granules[1:] != granules[:-1])
        if n_granules * math.prod(self._table.sizes[list(attributes)].tolist()) < len(rows):
            return rows, granules  # Too few granules can come of it for many to be pure.
        packed, masks = self._packed.words, np.bitwise_or.reduce(self._packed.masks[list(attributes)])
        for salt in itertools.count():
            slots = np.zeros(1 << (2 * len(rows)).bit_length(), dtype=np.uint8)
            length, before = sift(packed, masks, self._table.labels, rows, granules, slots, salt), len(rows)
            rows, granules = rows[:length], granules[:length]
            if length < _FEWEST_SIFTED_ROWS or 2 * length > before:
                break
        return rows, granules

    @cached_property
    def _packed(self) -> _Packed:
        words, masks, n_used = list[Array](), [], _WORD
        for codes, size in zip(self._table.codes, self._table.sizes.tolist(), strict=True):
            width = (size - 1).bit_length()
            if n_used + width >= _WORD:
                words.append(np.zeros(len(codes), dtype=np.uint64))
                n_used = 0
            words[-1] |= codes.astype(np.uint64) << np.uint64(n_used)
            masks.append((len(words) - 1, ((1 << width) - 1) << n_used))
            n_used += width
        by_word = [[mask * (word == own) for word in range(len(words))] for own, mask in masks]
        return _Packed(np.array(words), np.array(by_word, dtype=np.uint64))

    def kept(self, state: Conflicts) -> int:
        return self._n_counted - state.n_counted

    def holds(self, state: Conflicts) -> bool:
        return state.n_counted <= self._allowed

    def surely_fails(self, state: Conflicts, attributes: Sequence[int]) -> bool:
        """Rows that conflict within a sample do so in the whole table."""
        step = len(state.rows) // _SAMPLED_ROWS
        if step < _LEAST_STEP or not len(attributes):
            return False
        return not self.holds(
            self.add(state._replace(rows=state.rows[::step], granules=state.granules[::step]), attributes)
        )

    def left_after(self, state: Conflicts, candidates: Sequence[int], measure: str) -> Array:
        if measure == "entropy" and not len(self._entropies):
            counts = np.arange(len(self._table.labels) + 1)
            self._entropies = counts * np.log(counts.clip(1))
        attributes, out = np.array(candidates, dtype=np.int64), np.empty(len(candidates))
        conflict_after(self._table, attributes, state, MEASURES.index(measure), self._entropies, out)
        return out.round(_COST_DECIMALS)
