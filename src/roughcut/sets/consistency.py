"""The criterion for complete tables, which the kernels evaluate."""

from collections.abc import Sequence

import numpy as np

from roughcut._core.arrays import Array
from roughcut.sets.criteria import MEASURES, rows_allowed
from roughcut.sets.reduct_kernels import Conflicts, LabelledTable, conflict_after, refine

# Entropies that agree to this many decimals tie, so that the order of a sum cannot choose an attribute.
_COST_DECIMALS = 6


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
        mixed = np.ptp(narrow) > 0
        rows = np.argsort(narrow, kind="stable").astype(np.int32) if mixed else np.zeros(0, dtype=np.int32)
        self.empty = Conflicts(rows, np.zeros_like(rows), self._n_counted if mixed else 0)

    def add(self, state: Conflicts, attributes: Sequence[int]) -> Conflicts:
        if not state.n_counted or not len(attributes):
            return state
        rows, granules = state.rows.copy(), state.granules.copy()
        length, n_counted = refine(self._table, np.array(attributes, dtype=np.int64), rows, granules)
        return Conflicts(rows[:length], granules[:length], n_counted)

    def kept(self, state: Conflicts) -> int:
        return self._n_counted - state.n_counted

    def holds(self, state: Conflicts) -> bool:
        return state.n_counted <= self._allowed

    def fit_weights(self, state: Conflicts, candidates: Sequence[int], measure: str) -> Array:
        if measure == "entropy" and not len(self._entropies):
            counts = np.arange(len(self._table.labels) + 1)
            self._entropies = counts * np.log(counts.clip(1))
        attributes, out = np.array(candidates, dtype=np.int64), np.empty(len(candidates))
        conflict_after(self._table, attributes, state, MEASURES.index(measure), self._entropies, out)
        return out.round(_COST_DECIMALS)
