"""The pairs of rows that break the order: one is no worse on any criterion, and has a worse class."""

from collections.abc import Iterator

import numpy as np

from roughcut._core.arrays import Array
from roughcut.sets.dominance.ranked import GAP, RankedRows


class Violations:
    """Pairs are counted on the `distinct` rows, and only those that are asked for are ever listed."""

    def __init__(self, distinct: RankedRows, of_row: Array) -> None:
        self._classes, self._of_row = distinct.classes[of_row], of_row
        self._relations = [distinct.cones(upward=True)]
        self._above = distinct.above
        if not distinct.gaps_pass and (distinct.ranks == GAP).any():
            # A pair can then break the order as seen from only one of its rows.
            from_above = distinct.cones(upward=False).inverse()
            from_both = from_above.shared_with(self._relations[0])
            self._above = self._above + distinct.weigh(from_above) - distinct.weigh(from_both)
            self._relations.append(from_above)
        is_worse = np.arange(distinct.n_classes)[:, None] < distinct.classes
        self.count = int((self._above * is_worse).sum(axis=0) @ distinct.weights)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        """Each dominating row with the row that it dominates, those whose classes are furthest apart first."""
        for steps in range(len(self._above) - 1, 0, -1):
            worse = self._classes - steps
            for row in np.flatnonzero((worse >= 0) & (self._above[worse.clip(0), self._of_row] > 0)).tolist():
                dominating = np.any([own.of(self._of_row[row]) for own in self._relations], axis=0)[self._of_row]
                others = np.flatnonzero(dominating & (self._classes == worse[row])).tolist()
                yield from ((other, row) for other in others)
