"""Hill climbing, one coordinate at a time."""

from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice, check_count, check_number
from roughcut.search.base import Run, Search

_FIRST_IMPROVEMENT_BATCH = 8
_STEEPEST_BATCH = 256


@dataclass(kw_only=True, repr=False, eq=False)
class HillClimbing(Search):
    """Climb from `starts` points. A neighbour differs by one step along one axis.

    `ascent` is "steepest" (move to the best neighbour) or "first-improvement" (to the first better one, in random
    order). When no neighbour is better the step is halved, from `step` down to `min_step`. With `random_restart`,
    new random starts follow until the budget is spent.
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
