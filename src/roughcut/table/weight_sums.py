"""What is known of a table's weights from sums that add up over its parts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.table.weights import WeightKind, kind_of_weights


@dataclass(frozen=True)
class Size:
    """How many rows have a weight above zero, and the sums of their weights and of the squares of those.

    `telling` are the few weights by which counts are told from survey weights.
    """

    rows: int
    weight: float
    squares: float
    telling: Array

    @classmethod
    def of(cls, weights: Array) -> Self:
        kept = weights[weights > 0]
        return cls(len(kept), float(kept.sum()), float(kept @ kept), _telling(kept))

    def __add__(self, other: Self) -> Self:
        telling = _telling(np.concatenate([self.telling, other.telling]))
        return type(self)(self.rows + other.rows, self.weight + other.weight, self.squares + other.squares, telling)

    def kind(self, stated: WeightKind | None) -> WeightKind:
        return kind_of_weights(self.telling, stated)


def _telling(weights: Array) -> Array:
    """The lightest, the heaviest, and one fraction if there is any."""
    if not len(weights):
        return weights
    return np.array([weights.min(), weights.max(), *weights[weights != np.round(weights)][:1]])
