"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi), with the schedule of Crossingham's dissertation."""

from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import check_count, check_number
from roughcut.search.base import Run, Search
from roughcut.search.operators import pick_genes

# Moves after the first acceptable one of a batch are scored in vain, so batches stay small.
_LARGEST_BATCH = 16
# A uniform draw picks the kind of move: 40% nudges, 10% fresh values, 20% drops to 0, and 30% swaps. Callers read 0 as
# "not used", so the last two let the walk try fewer coordinates, or other ones, in a single move.
_NUDGE_BELOW, _DROP_ABOVE, _SWAP_ABOVE = 0.4, 0.5, 0.7


@dataclass(kw_only=True, repr=False, eq=False)
class Annealing(Search):
    """Simulated annealing: a walk that accepts a loss d with probability exp(-d / T), as T falls.

    A move that leaves the fitness as it is, is taken, but counts as neither a success nor a rejection.

    Parameters
    ----------
    max_evaluations : int, default=None
        The most points to score. None is no limit.
    max_seconds : float, default=None
        The longest time to run. Such a limit makes the result depend on the machine.
    temperature : float, default=1.0
        The first T.
    cooling : float, default=0.2
        After each round, T becomes ``T / (1 + cooling)``.
    min_temperature : float, default=1e-8
        The walk stops when T falls below this.
    rejections : int, default=200
        It also stops after this many rejections in a row.
    successes : int, default=10
        A round ends after this many accepted moves.
    tries : int, default=300
        It also ends after this many moves in all.
    step : float, default=0.08
        The standard deviation of a small move.
    """

    temperature: float = 1.0
    cooling: float = 0.2
    min_temperature: float = 1e-8
    rejections: int = 200
    successes: int = 10
    tries: int = 300
    step: float = 0.08

    def _check(self) -> None:
        for name in ("temperature", "cooling", "min_temperature", "step"):
            check_number(name, getattr(self, name), above=True)
        for name in ("rejections", "successes", "tries"):
            check_count(name, getattr(self, name))

    def _explore(self, run: Run) -> None:
        points, scores = run.first_points(1)
        point, fitness = points[0], scores[0]
        temperature, rejected, batch = self.temperature, 0, 1
        while temperature >= self.min_temperature:
            accepted = tried = 0
            while accepted < self.successes and tried < self.tries:
                # Several moves are scored at once and the first acceptable one is taken, as a plain walk would.
                moves = self._moves(run.rng, point, batch)
                scores = run.score(moves)
                # An exponential draw with mean T exceeds a loss d with probability exp(-d / T).
                acceptable = fitness - scores < run.rng.exponential(temperature, batch)
                changes = acceptable & (scores != fitness)
                n_seen = int(changes.argmax()) + 1 if changes.any() else batch
                tried += n_seen
                rejected += int((~acceptable[:n_seen]).sum())
                if rejected >= self.rejections:
                    return
                if acceptable.any():
                    taken = np.flatnonzero(acceptable[:n_seen])[-1]
                    point, fitness = moves[taken], scores[taken]
                if changes.any():
                    accepted, rejected = accepted + 1, 0
                # Batches grow while moves are seldom accepted, and shrink when they often are.
                batch = min(_LARGEST_BATCH, n_seen + (batch + 1) // 2)
            temperature /= 1 + self.cooling

    def _moves(self, rng: np.random.Generator, point: Array, count: int) -> Array:
        """Nudge a coordinate, redraw it, drop it to 0, or drop it and redraw another. One on a bound is redrawn."""
        moves, each = np.tile(point, (count, 1)), np.arange(count)
        genes = pick_genes(rng, moves)
        kind, fresh = rng.random((2, count))
        nudged = np.clip(point[genes] + rng.normal(0, self.step, count), 0, 1)
        inside = (point[genes] > 0) & (point[genes] < 1)
        nudges, drops = inside & (kind < _NUDGE_BELOW), inside & (kind > _DROP_ABOVE)
        moves[each, genes] = np.where(nudges, nudged, np.where(drops, 0, fresh))
        swaps = each[inside & (kind > _SWAP_ABOVE)]
        moves[swaps, rng.integers(len(point), size=len(swaps))] = fresh[swaps]
        return moves
