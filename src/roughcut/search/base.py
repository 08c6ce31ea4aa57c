"""What the searches share: the problem, the budget, the history and the result."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator

from roughcut._core.arrays import Array
from roughcut._core.errors import check_count, check_number
from roughcut._core.progress import Progress

# A large batch is scored in pieces, so that the clock and Ctrl-C are heeded between them.
_PIECE = 64


@dataclass(frozen=True)
class Problem:
    """Maximise `objective`, which scores a matrix of points (one per row) in the unit cube.

    `starts` are points to try first. `draw(rng, count)` gives random points, by default uniform ones.
    """

    objective: Callable[[Array], Array]
    dimensions: int
    starts: Array | None = None
    draw: Callable[[np.random.Generator, int], Array] | None = None


@dataclass(frozen=True)
class SearchResult:
    """The best point found. `history` has a row (evaluations so far, best fitness so far) after each batch."""

    best: Array = field(repr=False)
    fitness: float
    history: Array = field(repr=False)
    evaluations: int
    seconds: float
    stopped: Literal["finished", "evaluations", "seconds"]


class _BudgetSpent(Exception):
    pass


class Run:
    """One run of a search. All scoring goes through it, and it ends the run when the budget is spent."""

    def __init__(self, search: "Search", problem: Problem, rng: np.random.Generator, progress: Progress) -> None:
        self.problem, self.rng = problem, rng
        self._search, self._progress = search, progress
        self._started = time.monotonic()
        self._best, self._fitness = np.zeros(problem.dimensions), -np.inf
        self._history: list[tuple[int, float]] = []
        self._evaluations = 0
        self._stopped: Literal["finished", "evaluations", "seconds"] = "finished"

    def draw(self, count: int) -> Array:
        draw = self.problem.draw
        return draw(self.rng, count) if draw else self.rng.random((count, self.problem.dimensions))

    def first_points(self, count: int) -> tuple[Array, Array]:
        """`count` points and their fitness: the best of the problem's starts, best first, then random ones."""
        starts = self.problem.starts
        if starts is None or not len(starts):
            points = self.draw(count)
            return points, self.score(points)
        # Half the places stay random, for variety.
        n_kept = min(len(starts), (count + 1) // 2)
        points = np.concatenate([starts, self.draw(count - n_kept)])
        fitness = self.score(points)
        best = np.argsort(-fitness[: len(starts)], kind="stable")[:n_kept]
        kept = np.concatenate([best, np.arange(len(starts), len(points))])
        return points[kept], fitness[kept]

    def score(self, points: Array) -> Array:
        if len(points) <= _PIECE:
            return self._score_piece(points)
        return np.concatenate([self._score_piece(points[at : at + _PIECE]) for at in range(0, len(points), _PIECE)])

    def _score_piece(self, points: Array) -> Array:
        limit, seconds = self._search.max_evaluations, self._search.max_seconds
        if seconds is not None and self._history and time.monotonic() - self._started >= seconds:
            self._stopped = "seconds"
            raise _BudgetSpent
        allowed = points if limit is None else points[: limit - self._evaluations]
        fitness = np.zeros(0)
        if len(allowed):
            fitness = np.asarray(self.problem.objective(allowed), dtype=np.float64)
            best = int(fitness.argmax())
            if fitness[best] > self._fitness:
                self._best, self._fitness = allowed[best].copy(), float(fitness[best])
            self._evaluations += len(allowed)
            self._history.append((self._evaluations, self._fitness))
            self._progress.update(f"{self._evaluations:,} tried, best {self._fitness:.4f}")
        if len(allowed) < len(points):
            self._stopped = "evaluations"
            raise _BudgetSpent
        return fitness

    def result(self) -> SearchResult:
        seconds = time.monotonic() - self._started
        history = np.array(self._history)
        return SearchResult(self._best, self._fitness, history, self._evaluations, seconds, self._stopped)


@dataclass(kw_only=True, repr=False, eq=False)
class Search(BaseEstimator):
    """Settings of a search. It ends by its own rule, or after `max_evaluations` points or `max_seconds`.

    A limit on seconds makes the result depend on the machine.
    """

    max_evaluations: int | None = None
    max_seconds: float | None = None

    def run(self, problem: Problem, random_state: Any = None) -> SearchResult:
        if self.max_evaluations is not None:
            check_count("max_evaluations", self.max_evaluations)
        if self.max_seconds is not None:
            check_number("max_seconds", self.max_seconds, above=True)
        self._check()
        with Progress("searching") as progress:
            run = Run(self, problem, np.random.default_rng(random_state), progress)
            try:
                if problem.dimensions:
                    self._explore(run)
                else:
                    run.score(np.zeros((1, 0)))
            except _BudgetSpent:
                pass
        return run.result()

    def _check(self) -> None:
        raise NotImplementedError

    def _explore(self, run: Run) -> None:
        raise NotImplementedError
