"""What one sum of rules is to be learned from, and the rules as the search holds them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.bins import Bins
from roughcut.learners.weighted.grain import COARSE, Grain
from roughcut.learners.weighted.losses import Loss
from roughcut.learners.weighted.records import Shape
from roughcut.rules import Condition, Slope

# With so many rows, and so many informative ones, a teacher no longer helps.
_AMPLE_ROWS, _AMPLE_INFORMATIVE_ROWS = 12_000, 3000
# A condition must then gain about Schwarz's price against the targets themselves.
_AMPLE_PRICE = 9.0


@dataclass(eq=False, slots=True)
class Candidate:
    """A rule, with the rows that it covers (uint8). `sign` is the one that its weight must keep, or 0.

    A searched rule has a `shape` over bins, and one that the user keeps has `conditions`. `length` is the number of
    conditions that it is charged for. The search takes a kept `slope` for a step; later steps use its `slope_shares`.
    """

    cover: Array
    sign: int
    length: float = 1.0
    shape: Shape | None = None
    conditions: tuple[Condition, ...] = ()
    slope: Slope | None = None
    slope_shares: Array | None = None
    size: int = field(init=False)

    def __post_init__(self) -> None:
        self.size = int(np.count_nonzero(self.cover.view(np.bool_)))

    @property
    def amounts(self) -> Array:
        """From 0 to 1 for each row."""
        return self.cover if self.slope_shares is None else self.cover * self.slope_shares

    def repeats(self, other: "Candidate") -> bool:
        """Whether the two cover the same rows or the opposite ones, so that one weight could serve for both."""
        if self.size == other.size and np.array_equal(self.cover, other.cover):
            return True
        return self.size + other.size == len(self.cover) and not (self.cover & other.cover).any()


@dataclass(frozen=True, kw_only=True, eq=False)
class Task:
    """One output, such as a class against the rest. Each array has an entry for each row.

    `weights` weigh the rows in the loss, and `support` for `min_support`. Where a few rows hold much of the weight,
    `evened` gives the same task as it would be if each stratum's rows weighed alike. If it `has_heavy_tails`,
    a few targets can hold much of the deviance, and a rule that happens to cover those gains more than noise should.
    """

    bins: Bins
    loss: Loss
    targets: Array
    weights: Array
    support: Array
    max_rules: int
    max_conditions: int
    min_support: float = 0.0
    kept: tuple[Candidate, ...] = ()
    found: tuple[Candidate, ...] = ()  # Significant rules that are known already.
    evened: Callable[[], "Task"] | None = None
    has_heavy_tails: bool = False
    grain: Grain = COARSE

    @property
    def uneven(self) -> bool:
        return self.evened is not None

    @cached_property
    def is_ample(self) -> bool:
        return len(self.targets) >= _AMPLE_ROWS and self.loss.informative_rows(self.targets) >= _AMPLE_INFORMATIVE_ROWS

    @property
    def direct_price(self) -> float:
        return max(self.grain.direct_price, _AMPLE_PRICE * self.is_ample)

    @cached_property
    def null_deviance(self) -> float:
        return self.loss.null_deviance(self.targets, self.weights)

    def deviances(self, predictions: Array) -> Array:
        return self.loss.deviances(self.targets, self.weights, predictions)

    def deviance(self, predictions: Array) -> float:
        return float(self.deviances(predictions).sum())

    def derivatives(self, predictions: Array) -> tuple[Array, Array]:
        return self.loss.derivatives(self.targets, self.weights, predictions)
