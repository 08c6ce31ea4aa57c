"""What a reduct must preserve. The searches in `reducts` know a criterion only by the methods here."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError

# In the order of the kernels' constants. They are imported late, as most users of this package need no Numba.
MEASURES = ("dependency", "discernibility", "entropy")


class Criterion(Protocol):
    """A *state* stands for a set of attributes. In a `monotone` criterion, more attributes never do harm."""

    n_attributes: int
    monotone: bool
    empty: Any

    def add(self, state: Any, attributes: Sequence[int]) -> Any: ...

    def kept(self, state: Any) -> int:
        """How many rows the attributes get right."""

    def holds(self, state: Any) -> bool: ...

    def costs(self, state: Any, candidates: Sequence[int], measure: str) -> Array:
        """What would be left to do after adding each candidate; lower is better."""


class Consistency:
    """Rows with different `labels` must fall in different granules. A `tolerance` share of the `counted` rows may fail.

    A state is a conflict list, and the number of counted rows in it.
    """

    monotone = True

    def __init__(self, codes: Array, sizes: Array, labels: Array, counted: Array, tolerance: float) -> None:
        self.n_attributes, self._n_counted = len(codes), int(counted.sum())
        self._codes, self._sizes = codes, sizes
        self._labels, self._counted = labels.astype(np.int32), counted.view(np.uint8)
        self._allowed = int(tolerance * self._n_counted + 1e-9)
        narrow = labels.astype(np.min_scalar_type(labels.max()))
        rows = np.argsort(narrow, kind="stable")[: len(labels) if np.ptp(narrow) else 0]
        self.empty = np.array([rows, np.zeros_like(rows)], dtype=np.int32), self._n_counted if len(rows) else 0
        self._entropies = np.zeros(0)

    def add(self, state: tuple[Array, int], attributes: Sequence[int]) -> tuple[Array, int]:
        from roughcut.sets.reduct_kernels import refine

        if not state[1] or not len(attributes):
            return state
        conflicts = state[0].copy()
        length, n_left = refine(*self._table(attributes), conflicts)
        return np.ascontiguousarray(conflicts[:, :length]), n_left

    def kept(self, state: tuple[Array, int]) -> int:
        return self._n_counted - state[1]

    def holds(self, state: tuple[Array, int]) -> bool:
        return state[1] <= self._allowed

    def costs(self, state: tuple[Array, int], candidates: Sequence[int], measure: str) -> Array:
        from roughcut.sets.reduct_kernels import conflict_after

        if measure == "entropy" and not len(self._entropies):
            self._entropies = np.arange(len(self._labels) + 1) * np.log(np.arange(len(self._labels) + 1).clip(1))
        out = np.empty(len(candidates))
        conflict_after(*self._table(candidates), state[0], MEASURES.index(measure), self._entropies, out)
        return out.round(6)

    def _table(self, attributes: Sequence[int]) -> tuple[Array, Array, Array, Array, Array]:
        return self._codes, self._sizes, np.array(attributes, dtype=np.int64), self._labels, self._counted


class Quality:
    """The attributes must get as many rows right as all do, by any count of rows. A state is a set of attributes."""

    def __init__(self, count: Callable[[list[int]], int], n_attributes: int, tolerance: float, monotone: bool) -> None:
        self.n_attributes, self.monotone, self.empty = n_attributes, monotone, frozenset[int]()
        self._count, self._known = count, dict[frozenset[int], int]()
        self._wanted = self.kept(frozenset(range(n_attributes)))
        self._allowed = int(tolerance * self._wanted + 1e-9)

    def add(self, state: frozenset[int], attributes: Sequence[int]) -> frozenset[int]:
        return state.union(attributes)

    def kept(self, state: frozenset[int]) -> int:
        if state not in self._known:
            self._known[state] = self._count(sorted(state))
        return self._known[state]

    def holds(self, state: frozenset[int]) -> bool:
        return abs(self.kept(state) - self._wanted) <= self._allowed

    def costs(self, state: frozenset[int], candidates: Sequence[int], measure: str) -> Array:
        if measure != "dependency":
            raise RoughcutError("With beta or missing values, the only measure is 'dependency'. Leave the measure out.")
        return np.array([abs(self.kept(state | {attribute}) - self._wanted) for attribute in candidates])
