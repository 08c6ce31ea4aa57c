"""The rough approximation of one set of rows."""

from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut.sets.granules import reaches


@dataclass(frozen=True, eq=False, repr=False)
class Approximation:
    """The rough approximation of a set of rows, as `DecisionTable.approximate` gives it.

    Parameters
    ----------
    lower : ndarray of int
        The positions of the rows that are surely in the set.
    upper : ndarray of int
        Those that are possibly in it.
    boundary : ndarray of int
        Those in `upper` and not in `lower`.
    outside : ndarray of int
        Those that are surely not in it.
    """

    lower: Array
    upper: Array
    boundary: Array
    outside: Array

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name} {len(rows):,}" for name, rows in vars(self).items())
        return f"<Approximation: {self.category}; rows in {sizes}>"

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


def approximation_of(granules: Array, inside: Array, sizes: Array, beta: float) -> Approximation:
    """From each row's granule, and each granule's rows in the set and in all."""
    if beta == 1:
        surely, possibly = inside == sizes, inside > 0
    else:
        surely, possibly = reaches(inside, sizes, beta), ~reaches(sizes - inside, sizes, beta)
    lower, upper = surely[granules], possibly[granules]
    return Approximation(
        lower=np.flatnonzero(lower),
        upper=np.flatnonzero(upper),
        boundary=np.flatnonzero(upper & ~lower),
        outside=np.flatnonzero(~upper),
    )
