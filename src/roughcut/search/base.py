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
    """A function to maximise over the unit cube.

    Parameters
    ----------
    objective : callable
        Takes an array of shape (n_points, dimensions), and gives each point's fitness.
    dimensions : int
        The coordinates of a point, each from 0 to 1.
    starts : ndarray of shape (n_starts, dimensions), default=None
        Points to try first.
    draw : callable, default=None
        Gives random points, as ``draw(rng, count)``. By default they are uniform.

    Examples
    --------
    >>> from roughcut.search import HillClimbing
    >>> problem = Problem(lambda points: points[:, 0] - points[:, 1], dimensions=2)
    >>> HillClimbing().run(problem, random_state=0).best
    array([1., 0.])
    """

    objective: Callable[[Array], Array]
    dimensions: int
    starts: Array | None = None
    draw: Callable[[np.random.Generator, int], Array] | None = None


@dataclass(frozen=True)
class SearchResult:
    """What a search found, and how it got there.

    Parameters
    ----------
    best : ndarray of shape (dimensions,)
        The best point that was scored.
    fitness : float
        Its fitness.
    history : ndarray of shape (n_batches, 2)
        After each batch of points, the evaluations so far and the best fitness so far.
    evaluations : int
        How many points were scored.
    seconds : float
        How long the search took.
    stopped : {"finished", "evaluations", "seconds"}
        Whether it ended by its own rule, or at which limit.
    """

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
    """The base of all searches. Each ends by its own rule, or when its budget is spent.

    Parameters
    ----------
    max_evaluations : int, default=None
        The most points to score. None is no limit.
    max_seconds : float, default=None
        The longest time to run. Such a limit makes the result depend on the machine.
    """

    max_evaluations: int | None = None
    max_seconds: float | None = None

    def run(self, problem: Problem, random_state: Any = None) -> SearchResult:
        """Search for the point with the highest fitness.

        Parameters
        ----------
        problem : Problem
            The function to maximise.
        random_state : int, Generator or None, default=None
            The seed. With None, each run differs.

        Returns
        -------
        SearchResult
            The best point ever scored, and the course of the search.
        """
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
