"""Rules without their weights, as the last steps of a fit hold them."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.refit import Fit, Regression
from roughcut.learners.weighted.task import Task
from roughcut.learners.weighted.weight_kernels import Patterns
from roughcut.rules import Condition, Slope

# A slope's step is the power of ten of which its range holds at most this many.
_MOST_STEPS = 20


@dataclass(frozen=True, eq=False)
class Effect:
    """`amounts` lie between 0 and 1 for each row: a slope's is 1 at its upper end. `sign` is its weight's, or 0."""

    conditions: tuple[Condition, ...]
    amounts: Array
    sign: int = 0
    slope: Slope | None = None
    kept: bool = False

    @property
    def steps(self) -> float:
        """How many times the printed weight counts where the amount is 1."""
        return 1.0 if self.slope is None else self.slope.steps


@dataclass(frozen=True, eq=False)
class Fitted:
    """The effects of one output, and their fit to the task's targets under this ridge."""

    task: Task
    effects: list[Effect]
    fit: Fit
    ridge: float

    @classmethod
    def of(cls, task: Task, effects: list[Effect], start: Array, ridge: float) -> Self:
        n_rows = len(task.targets)
        design = np.array([np.ones(n_rows), *(effect.amounts for effect in effects)], dtype=np.float32)
        rows = Patterns(design, task.targets, task.weights, np.arange(n_rows, dtype=np.uint32))
        signs = np.array([0, *(effect.sign for effect in effects)])
        start = np.where(signs * start < 0, 0.0, start)
        return cls(task, effects, Regression(task.loss, rows, signs).fit(start, ridge), ridge)


def slope_between(name: str, low: float, high: float, is_whole: bool) -> Slope:
    """With a step that makes its weight easy to read."""
    per = float(f"1e{math.ceil(math.log10((high - low) / _MOST_STEPS) - 1e-9)}")
    return Slope(name, low, high, max(per, 1.0) if is_whole else per)


def shares_between(values: Array, low: float | Array, high: float | Array) -> Array:
    """How far along a slope each value lies, from 0 to 1. A gap has 0."""
    return np.asarray((np.minimum(np.fmax(values, low), high) - low) / (high - low))
