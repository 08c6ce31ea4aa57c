"""The rough approximation of one set of rows."""

from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut.sets.granules import reaches


@dataclass(frozen=True, eq=False)
class Approximation:
    """Row positions: `lower` are surely in the set, `upper` possibly, `boundary` is between and `outside` the rest."""

    lower: Array
    upper: Array
    boundary: Array
    outside: Array

    @classmethod
    def of(cls, granules: Array, inside: Array, sizes: Array, beta: float) -> "Approximation":
        """From each row's granule, and each granule's rows in the set and in all."""
        lower = (inside == sizes if beta == 1 else reaches(inside, sizes, beta))[granules]
        upper = (inside > 0 if beta == 1 else ~reaches(sizes - inside, sizes, beta))[granules]
        return cls(*map(np.flatnonzero, (lower, upper, upper & ~lower, ~upper)))

    @property
    def accuracy(self) -> float:
        """The size of the lower approximation over that of the upper; 1 for the empty set."""
        return len(self.lower) / len(self.upper) if len(self.upper) else 1.0

    @property
    def category(self) -> str:
        """Either "crisp", or one of Pawlak's four categories of vagueness."""
        if not len(self.boundary):
            return "crisp"
        if len(self.lower):
            return "roughly definable" if len(self.outside) else "externally undefinable"
        return "internally undefinable" if len(self.outside) else "totally undefinable"
