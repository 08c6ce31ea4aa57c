"""What a change must reach: one of some classes, or a bound on a number."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, listing
from roughcut.rules.model.model import Model, Scored
from roughcut.table.target import Classes

_BOUND = re.compile(r"\s*([<>])=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*")


@dataclass(frozen=True)
class Goal:
    """The positions of the `classes` that will do or, for another target, the range that the prediction must be in."""

    classes: tuple[int, ...] = ()
    least: float = -math.inf
    most: float = math.inf

    def is_reached(self, model: Model, scored: Scored) -> Array:
        if not self.classes:
            return (scored.predictions[:, 0] >= self.least) & (scored.predictions[:, 0] <= self.most)
        reached = np.isin(model.decision.choose(scored.predictions), self.classes)
        return reached if model.decision.abstain_label is None else reached & scored.answered

    def nearness(self, scored: Scored) -> Array:
        """Higher for a row that is nearer to it."""
        if self.classes:
            return scored.predictions[:, self.classes].sum(axis=1)
        return np.minimum(scored.predictions[:, 0] - self.least, self.most - scored.predictions[:, 0])


def read_goal(model: Model, to: Any) -> Goal | None:
    """None stands for whichever of two classes a row does not have."""
    if isinstance(model.target, Classes):
        if to is None and len(model.target.labels) != 2:
            raise RoughcutError(f"Name the class to reach with to=: one of {listing(model.target.labels)}.")
        return None if to is None else Goal(classes=(model.target.position(to),))
    if not (found := _BOUND.fullmatch(str(to))):
        raise RoughcutError(
            f"This model predicts {model.target.kind}, so say what to reach with a bound such as '<=100' or '>=2.5', "
            f"not {to!r}."
        )
    return Goal(most=float(found[2])) if found[1] == "<" else Goal(least=float(found[2]))
