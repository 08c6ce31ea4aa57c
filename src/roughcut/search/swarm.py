"""Particle swarm optimisation (Kennedy and Eberhart), with Shi and Eberhart's falling inertia."""

from dataclasses import dataclass

import numpy as np

from roughcut._core.errors import check_count, check_number
from roughcut.search.base import Run, Search


@dataclass(kw_only=True, repr=False, eq=False)
class Swarm(Search):
    """A particle swarm: each point is pulled towards its own best place and that of its neighbourhood.

    A velocity v becomes ``w*v + c1*r1*(own best - position) + c2*r2*(neighbourhood's best - position)``, where w is
    the inertia, and r1 and r2 are uniform draws.

    Parameters
    ----------
    max_evaluations : int, default=None
        The most points to score. None is no limit.
    max_seconds : float, default=None
        The longest time to run. Such a limit makes the result depend on the machine.
    particles : int, default=30
        The points in the swarm.
    iterations : int, default=30
        How often they are scored, the first time included.
    c1 : float, default=2.0
        The pull of a particle's own best place.
    c2 : float, default=2.0
        The pull of its neighbourhood's best place.
    first_inertia : float, default=0.9
        The inertia of the first move.
    last_inertia : float, default=0.4
        That of the last. It falls linearly in between.
    max_velocity : float, default=0.2
        The longest move along each axis.
    neighbours : int, default=None
        The neighbourhood is this many particles to each side on a ring. None is the whole swarm.
    """

    particles: int = 30
    iterations: int = 30
    c1: float = 2.0
    c2: float = 2.0
    first_inertia: float = 0.9
    last_inertia: float = 0.4
    max_velocity: float = 0.2
    neighbours: int | None = None

    def _check(self) -> None:
        check_count("particles", self.particles)
        check_count("iterations", self.iterations)
        for name in ("c1", "c2", "first_inertia", "last_inertia"):
            check_number(name, getattr(self, name))
        check_number("max_velocity", self.max_velocity, above=True)
        if self.neighbours is not None:
            check_count("neighbours", self.neighbours)

    def _explore(self, run: Run) -> None:
        rng, members = run.rng, np.arange(self.particles)
        reach = min(self.neighbours or self.particles, self.particles // 2)
        neighbourhoods = (members[:, None] + np.arange(-reach, reach + 1)) % self.particles
        points, own_fitness = run.first_points(self.particles)
        own_best, velocity = points.copy(), np.zeros_like(points)
        for inertia in np.linspace(self.first_inertia, self.last_inertia, self.iterations - 1):
            best_neighbours = neighbourhoods[members, own_fitness[neighbourhoods].argmax(axis=1)]
            leaders = own_best[best_neighbours]
            r1, r2 = rng.random((2, *points.shape))
            velocity = inertia * velocity + self.c1 * r1 * (own_best - points) + self.c2 * r2 * (leaders - points)
            velocity = np.clip(velocity, -self.max_velocity, self.max_velocity)
            points = np.clip(points + velocity, 0, 1)
            fitness = run.score(points)
            better = fitness > own_fitness
            own_best[better], own_fitness[better] = points[better], fitness[better]
