"""Hill climbing, one coordinate at a time."""

from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice, check_count, check_number
from roughcut.search.base import Run, Search

# Neighbours scored at once: few where all after the first better one are wasted, and else as many as fit with ease.
_FIRST_IMPROVEMENT_BATCH = 8
_STEEPEST_BATCH = 256


@dataclass(kw_only=True, repr=False, eq=False)
class HillClimbing(Search):
    """Hill climbing: move to a better neighbour, one step along one axis, until there is none.

    Parameters
    ----------
    max_evaluations : int, default=None
        The most points to score. None is no limit.
    max_seconds : float, default=None
        The longest time to run. Such a limit makes the result depend on the machine.
    starts : int, default=20
        How many points to climb from.
    ascent : {"steepest", "first-improvement"}, default="steepest"
        Whether to move to the best neighbour, or to the first better one in a random order.
    step : float, default=0.4
        The first step's length. It is halved whenever no neighbour is better.
    min_step : float, default=0.05
        A climb ends when the step falls below this.
    random_restart : bool, default=False
        Whether new random starts follow until the budget is spent, which must then be set.
    """

    starts: int = 20
    ascent: str = "steepest"
    step: float = 0.4
    min_step: float = 0.05
    random_restart: bool = False

    def _check(self) -> None:
        check_count("starts", self.starts)
        check_choice("ascent", self.ascent, ("steepest", "first-improvement"))
        check_number("step", self.step, 0, 1, above=True)
        check_number("min_step", self.min_step, 0, self.step, above=True)
        if self.random_restart and self.max_evaluations is None and self.max_seconds is None:
            raise RoughcutError("random_restart goes on until the budget is spent. Set max_evaluations or max_seconds.")

    def _explore(self, run: Run) -> None:
        for point, fitness in zip(*run.first_points(self.starts), strict=True):
            self._climb(run, point, fitness)
        while self.random_restart:
            start = run.draw(1)
            self._climb(run, start[0], run.score(start)[0])

    def _climb(self, run: Run, point: Array, fitness: float) -> None:
        step = self.step
        while step >= self.min_step:
            neighbour, reached = self._better_neighbour(run, point, fitness, step)
            if reached > fitness:
                point, fitness = neighbour, reached
            else:
                step /= 2

    def _better_neighbour(self, run: Run, point: Array, fitness: float, step: float) -> tuple[Array, float]:
        steepest = self.ascent == "steepest"
        # The first half of the moves go down each axis, and the second half up. A bound may leave one no room.
        values = np.clip(np.concatenate([point - step, point + step]), 0, 1)
        moves = np.flatnonzero(values != np.tile(point, 2))
        moves = moves if steepest else run.rng.permutation(moves)
        best, size = point, _STEEPEST_BATCH if steepest else _FIRST_IMPROVEMENT_BATCH
        for at in range(0, len(moves), size):
            batch = moves[at : at + size]
            neighbours = np.tile(point, (len(batch), 1))
            neighbours[np.arange(len(batch)), batch % len(point)] = values[batch]
            scores = run.score(neighbours)
            chosen = scores.argmax() if steepest else (scores > fitness).argmax()
            if scores[chosen] > fitness:
                best, fitness = neighbours[chosen], scores[chosen]
                if not steepest:
                    break
        return best, fitness
