"""The fuzzy dependency as a criterion for the reduct searches, and Jensen and Shen's fuzzy QuickReduct."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_number
from roughcut._core.progress import Progress
from roughcut.sets.fuzzy.leaves import rival_similarities
from roughcut.sets.fuzzy.memberships import Labelled
from roughcut.sets.fuzzy.owa import Owa
from roughcut.sets.fuzzy.space import check_work

# Dependencies that differ by no more than this are equal.
_EQUAL = 1e-9
# Joining the same attributes in another order moves a similarity by less than this.
_ROUNDING = 1e-13
# A search takes about so many steps that cost much, each of which looks at every attribute.
_COSTLY_STEPS = 10


class FuzzyDependency:
    """A `Criterion`: the attributes must give the dependency that all do. A state is a set of attributes."""

    monotone = True
    measures: tuple[str, ...] = ("dependency",)

    def __init__(self, rows: Labelled, owa: Owa, tolerance: float) -> None:
        check_number("tolerance", tolerance, 0, 1)
        if not rows.space.has_t_norm:
            raise RoughcutError(
                "Under the mean, one more attribute can lower the dependency, so there are no reducts. "
                "Use the t-norm 'lukasiewicz', 'min' or 'product'."
            )
        self.n_attributes, self.empty = len(rows.points), frozenset[int]()
        # Without the shortcut, each candidate is compared afresh together with the attributes chosen so far.
        passes = _COSTLY_STEPS if rows.has_shortcut(owa) else _COSTLY_STEPS**2 / 2
        check_work("The search for a fuzzy reduct", rows.n_rival_pairs, passes * rows.values_per_pair(owa))
        self._rows, self._owa = rows, owa
        self._floor = rows.rivalry(owa)
        self.whole = 1 - float(self._floor.mean())
        self._wanted = self.whole * (1 - tolerance) - _EQUAL

    def add(self, state: frozenset[int], attributes: Sequence[int]) -> frozenset[int]:
        return state.union(attributes)

    def dependency(self, state: frozenset[int]) -> float:
        return 1 - float(self._rows.on(sorted(state)).rivalry(self._owa).mean())

    def kept(self, state: frozenset[int]) -> int:
        return round(self.dependency(state) * len(self._floor))

    def holds(self, state: frozenset[int]) -> bool:
        return self.dependency(state) >= self._wanted

    def surely_fails(self, state: Any, attributes: Sequence[int]) -> bool:
        return False

    def left_after(self, state: frozenset[int], candidates: Sequence[int], measure: str) -> Array:
        return np.asarray(self._rivalries(sorted(state), candidates, np.arange(len(self._floor))).mean(axis=0))

    def quickreduct(self) -> dict[int, float]:
        """Add the best attribute, the leftmost on ties, until it holds. Gives the dependency after each step."""
        steps, left = dict[int, float](), list(range(self.n_attributes))
        rivalry = self._rows.on([]).rivalry(self._owa)
        with Progress("finding a fuzzy reduct") as progress:
            while left and 1 - rivalry.mean() < self._wanted:
                progress.update(f"{len(steps)} attributes so far")
                # A row that is as far from its rivals as all attributes put it can gain no more.
                open_rows = np.flatnonzero(rivalry > self._floor + _ROUNDING)
                tried = self._rivalries(list(steps), left, open_rows)
                remaining = tried.sum(axis=0) / len(rivalry)
                best = int(np.argmax(remaining <= remaining.min() + _EQUAL))
                rivalry[open_rows] = tried[:, best]
                steps[left.pop(best)] = 1 - float(rivalry.mean())
        return steps

    def _rivalries(self, chosen: list[int], candidates: Sequence[int], rows: Array) -> Array:
        """For each of these rows, its similarity to the other classes after adding each candidate."""
        own = self._rows
        if own.has_shortcut(self._owa):
            return rival_similarities(own.space, own.points, own.y, chosen, candidates, rows, self._floor[rows])
        return np.column_stack([own.on([*chosen, added]).rivalry(self._owa)[rows] for added in candidates])
