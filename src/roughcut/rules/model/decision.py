"""From probabilities to a class. It stands apart from the scores, so that changing it rewrites no weight."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_number, listing
from roughcut.table import Label
from roughcut.table.target import Classes

# Probabilities this close count as equal, so that the last bit of an exponential cannot decide a class.
TIE = 1e-12
# A class with less than this share is rare: it would seldom be the likeliest, so it gets a threshold of its own.
RARE_SHARE = 0.2

Threshold: TypeAlias = float | Literal["auto", "same"] | None


@dataclass(frozen=True, kw_only=True)
class Decision:
    """The `positive` class where its probability reaches the `threshold`; otherwise the likeliest of the others.

    Classes are positions. `preference` lists them in the order that breaks ties, and `base_rates` are their shares
    in training. `abstain_label` is the prediction for a row that no rule answers, if that is not a class.
    """

    base_rates: tuple[float, ...]
    preference: tuple[int, ...]
    positive: int | None = None
    threshold: float | None = None
    abstain_label: Label | None = None

    def __post_init__(self) -> None:
        if sorted(self.preference) != list(range(len(self.base_rates))):
            raise RoughcutError("The order that breaks ties must list each class once.")
        if self.positive is not None and self.positive not in self.preference:
            raise RoughcutError("The positive class is not among the classes.")
        if self.threshold is not None:
            check_number("threshold", self.threshold, 0, 1)
            if self.positive is None:
                raise RoughcutError("A threshold needs a positive class.")

    @classmethod
    def likeliest(cls, base_rates: Array, positive: int | None = None) -> Self:
        return cls(base_rates=tuple(base_rates.tolist()), preference=tuple(range(len(base_rates))), positive=positive)

    @property
    def contenders(self) -> list[int]:
        """The classes of which the likeliest is chosen, if no threshold is reached."""
        others = [index for index in self.preference if self.threshold is None or index != self.positive]
        return others or list(self.preference)

    def choose(self, probabilities: Array) -> Array:
        """The class that each row of probabilities leads to."""
        ranked = probabilities.T[self.contenders]
        chosen = np.array(self.contenders)[(ranked >= ranked.max(axis=0) - TIE).argmax(axis=0)]
        if self.threshold is not None:
            chosen[probabilities[:, self.positive] >= self.threshold - TIE] = self.positive
        return np.asarray(chosen)

    def changed(self, target: Classes, threshold: Threshold, positive: Any = None) -> Self:
        """With another threshold or positive class. See `RuleSet.with_threshold`."""
        index = self.positive if positive is None else target.position(positive)
        if threshold == "same":
            threshold = self._threshold_for(index, target)
        elif threshold == "auto":
            threshold = None if index is None else rare_class_threshold(self.base_rates[index], target, index)
        if threshold is None:
            return replace(self, positive=index, threshold=None)
        check_number("threshold", threshold, 0, 1)
        if index is None:
            raise RoughcutError(f"A threshold needs a positive class. Name one of {listing(target.labels)}.")
        return replace(self, positive=index, threshold=float(threshold))

    def _threshold_for(self, positive: int | None, target: Classes) -> float | None:
        """The threshold that decides as this one does, if there is one."""
        if positive == self.positive or self.threshold is None or self.positive is None:
            return self.threshold
        return round(1 - self.threshold, 15) if positive == target.opposite(self.positive) else None


# A model of a number, a count or a time decides nothing.
NO_DECISION = Decision(base_rates=(), preference=())


def rare_class_threshold(rate: float, target: Classes, positive: int) -> float | None:
    """The positive class's base rate, if it or the only other class is rare.

    Rounded towards one half, so that a row about which nothing is known keeps the common class.
    """
    rare = rate if target.opposite(positive) is None else min(rate, 1 - rate)
    if not 0 < rare < RARE_SHARE:
        return None
    decimals = 1 - math.floor(math.log10(rare))
    rounded = (math.floor(rare * 10**decimals + 1e-9) + 1) / 10**decimals
    return round(rounded if rate < 0.5 else 1 - rounded, decimals)
