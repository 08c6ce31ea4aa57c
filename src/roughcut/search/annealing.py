"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi), with the schedule of Crossingham's dissertation."""

from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import check_count, check_number
from roughcut.search.base import Run, Search
from roughcut.search.operators import pick_genes

_LARGEST_BATCH = 16


@dataclass(kw_only=True, repr=False, eq=False)
class Annealing(Search):
    """Walk from one point, accepting a loss d with probability exp(-d / T).

    T starts at `temperature` and becomes T / (1 + `cooling`) after each round. A round ends at `successes` accepted
    moves or after `tries` moves. The walk stops below `min_temperature`, or after `rejections` rejections in a row.
    A move that leaves the fitness as it is, is taken but counts as neither. `step` is the spread of a small move.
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
        (point,), (fitness,) = run.first_points(1)
        temperature, rejected, batch = self.temperature, 0, 1
        while temperature >= self.min_temperature:
            accepted = tried = 0
            while accepted < self.successes and tried < self.tries:
                # Several moves are scored at once and the first acceptable one is taken, as a plain walk would.
                moves = self._moves(run.rng, point, batch)
                scores = run.score(moves)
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
                batch = min(_LARGEST_BATCH, n_seen + (batch + 1) // 2)
            temperature /= 1 + self.cooling

    def _moves(self, rng: np.random.Generator, point: Array, count: int) -> Array:
        """Nudge one coordinate, redraw it, send it to a bound, or do the last while redrawing another."""
        moves, each = np.tile(point, (count, 1)), np.arange(count)
        genes = pick_genes(rng, moves)
        kind, fresh = rng.random((2, count))
        nudged = np.clip(point[genes] + rng.normal(0, self.step, count), 0, 1)
        inside = (point[genes] > 0) & (point[genes] < 1)
        moves[each, genes] = np.where(inside & (kind < 0.4), nudged, np.where(inside & (kind > 0.5), 0, fresh))
        swaps = each[inside & (kind > 0.7)]
        moves[swaps, rng.integers(len(point), size=len(swaps))] = fresh[swaps]
        return moves
