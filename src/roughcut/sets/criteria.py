"""What a reduct must preserve. The searches in `reducts` know a criterion only by the methods here."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError

# In the order of the kernels' constants.
MEASURES = ("dependency", "discernibility", "entropy")
# Keeps a tolerance such as 0.29 of 100 rows from being rounded down to 28.
_ROUNDING = 1e-9


class Criterion(Protocol):
    """A *state* stands for a set of attributes. In a `monotone` criterion, more attributes never do harm."""

    n_attributes: int
    monotone: bool
    measures: tuple[str, ...]
    empty: Any

    def add(self, state: Any, attributes: Sequence[int]) -> Any: ...

    def kept(self, state: Any) -> int:
        """How many rows the attributes get right."""

    def holds(self, state: Any) -> bool: ...

    def surely_fails(self, state: Any, attributes: Sequence[int]) -> bool:
        """Whether a quick look shows that it does not hold once these are added. False says nothing."""

    def left_after(self, state: Any, candidates: Sequence[int], measure: str) -> Array:
        """What would be left to do after adding each candidate; lower is better."""


def rows_allowed(tolerance: float, n_rows: int) -> int:
    """How many of these rows may fail."""
    return int(tolerance * n_rows + _ROUNDING)


class Quality:
    """The attributes must get as many rows right as all do, by any count of rows. A state is a set of attributes."""

    measures: tuple[str, ...] = ("dependency",)

    def __init__(self, count: Callable[[list[int]], int], n_attributes: int, tolerance: float, monotone: bool) -> None:
        self.n_attributes, self.monotone, self.empty = n_attributes, monotone, frozenset[int]()
        self._count, self._known = count, dict[frozenset[int], int]()
        self._wanted = self.kept(frozenset(range(n_attributes)))
        self._allowed = rows_allowed(tolerance, self._wanted)

    def add(self, state: frozenset[int], attributes: Sequence[int]) -> frozenset[int]:
        return state.union(attributes)

    def kept(self, state: frozenset[int]) -> int:
        if state not in self._known:
            self._known[state] = self._count(sorted(state))
        return self._known[state]

    def holds(self, state: frozenset[int]) -> bool:
        return abs(self.kept(state) - self._wanted) <= self._allowed

    def surely_fails(self, state: Any, attributes: Sequence[int]) -> bool:
        return False

    def left_after(self, state: frozenset[int], candidates: Sequence[int], measure: str) -> Array:
        if measure not in self.measures:
            raise RoughcutError("With beta or missing values, the only measure is 'dependency'. Leave the measure out.")
        return np.array([abs(self.kept(state | {attribute}) - self._wanted) for attribute in candidates])
