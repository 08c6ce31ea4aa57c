"""How far each row belongs to the lower and upper approximations of a class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut.sets.fuzzy.leaves import rival_similarities
from roughcut.sets.fuzzy.owa import Owa
from roughcut.sets.fuzzy.space import Space

# The shares between which each quantifier rises from 0 to 1.
_MOST, _SOME = (0.2, 1.0), (0.1, 0.6)
# With so many attributes, a search of the leaves visits about all pairs; with few, this share of them.
_NO_PAIR_SPARED, _LEAST_VISITED = 40, 0.01


@dataclass(frozen=True, eq=False, repr=False)
class FuzzyApproximation:
    """The fuzzy rough approximation of a class, as `FuzzyTable.approximate` gives it.

    Parameters
    ----------
    lower : ndarray of shape (n_rows,)
        How surely each row is in the class, from 0 to 1.
    upper : ndarray of shape (n_rows,)
        How possibly it is.
    """

    lower: Array
    upper: Array

    def __repr__(self) -> str:
        return f"<FuzzyApproximation: sum of lower {self.lower.sum():,.2f}, of upper {self.upper.sum():,.2f}>"

    @property
    def boundary(self) -> Array:
        """Each row's upper membership less its lower, and at least 0."""
        return np.asarray(np.maximum(self.upper - self.lower, 0.0))

    @property
    def accuracy(self) -> float:
        """The sum of the lower memberships over that of the upper; 1 if that is 0."""
        return float(self.lower.sum() / self.upper.sum()) if self.upper.any() else 1.0


@dataclass(frozen=True, eq=False)
class Labelled:
    """Points with their classes as codes."""

    space: Space
    points: Array
    y: Array

    def on(self, attributes: Sequence[int]) -> "Labelled":
        return Labelled(self.space.on(attributes), self.points[list(attributes)], self.y)

    @property
    def n_rival_pairs(self) -> float:
        """The ordered pairs of rows of different classes."""
        return float(len(self.y) ** 2 - (np.bincount(self.y) ** 2).sum())

    def has_shortcut(self, owa: Owa) -> bool:
        """Whether `rival_similarities` gives the answer, which spares most pairs."""
        return owa.k == 1 and self.space.has_t_norm and len(self.points) > 0

    def values_per_pair(self, owa: Owa) -> float:
        """Roughly how many values `rivalry` compares for each pair. Leaves spare fewer with each attribute."""
        n_attributes = len(self.points)
        visited = np.clip((n_attributes / _NO_PAIR_SPARED) ** 2, _LEAST_VISITED, 1) if self.has_shortcut(owa) else 1
        return float(n_attributes * visited)

    def rivalry(self, owa: Owa) -> Array:
        """Each row's similarity to the other classes: 1 less its membership of the positive region."""
        rivalry = np.zeros(len(self.y))
        if not len(self.points):
            return rivalry + (self.n_rival_pairs > 0)
        if self.has_shortcut(owa):
            *others, last = range(len(self.points))
            rows = np.arange(len(self.y))
            return rival_similarities(self.space, self.points, self.y, others, [last], rows, rivalry)[:, 0]
        for label in np.unique(self.y):
            own = self.y == label
            rivalry[own] = self.space.summarise(self.points[:, own], self.points[:, ~own], owa.of)
        return rivalry

    def approximation(self, label: int, owa: Owa) -> FuzzyApproximation:
        inside = self.y == label
        if owa.k == 1:  # A row is its own most similar one, so only the other side is searched.
            across = Labelled(self.space, self.points, inside.astype(np.int64)).rivalry(owa)
            return FuzzyApproximation(np.where(inside, 1 - across, 0.0), np.where(inside, 1.0, across))
        within, without = (self.space.summarise(self.points, self.points[:, own], owa.of) for own in (inside, ~inside))
        return FuzzyApproximation(1 - without, within)

    def quantified(self, label: int, rows: Array | slice = slice(None)) -> FuzzyApproximation:
        """How far most of the rows like each of these, and some of them, are in the class."""
        inside = self.y == label
        within, without = (
            self.space.summarise(self.points[:, rows], self.points[:, own], lambda block: block.sum(axis=1))
            for own in (inside, ~inside)
        )
        share = within / (within + without)  # Each row counts itself, so the sum is at least 1.
        return FuzzyApproximation(_quantifier(share, *_MOST), _quantifier(share, *_SOME))

    def quantified_region(self) -> Array:
        region = np.zeros(len(self.y))
        for label in np.unique(self.y):
            region[self.y == label] = self.quantified(label, self.y == label).lower
        return region


def _quantifier(share: Array, low: float, high: float) -> Array:
    rise = np.clip((share - low) / (high - low), 0, 1)
    return np.where(rise <= 0.5, 2 * rise**2, 1 - 2 * (1 - rise) ** 2)
