"""Particle swarm optimisation (Kennedy and Eberhart), with Shi and Eberhart's falling inertia."""

from dataclasses import dataclass

import numpy as np

from roughcut._core.errors import check_count, check_number
from roughcut.search.base import Run, Search


@dataclass(kw_only=True, repr=False, eq=False)
class Swarm(Search):
    """Fly `particles` points for `iterations` iterations, the first included.

    A velocity becomes w*v + c1*r1*(own best - position) + c2*r2*(neighbourhood's best - position), at most
    `max_velocity` along each axis. The inertia w falls linearly from `first_inertia` to `last_inertia`. The
    neighbourhood is the whole swarm, or `neighbours` particles to each side on a ring.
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
        circles = (members[:, None] + np.arange(-reach, reach + 1)) % self.particles
        points, own_fitness = run.first_points(self.particles)
        own_best, velocity = points.copy(), np.zeros_like(points)
        for inertia in np.linspace(self.first_inertia, self.last_inertia, self.iterations - 1):
            leaders = own_best[circles[members, own_fitness[circles].argmax(axis=1)]]
            r1, r2 = rng.random((2, *points.shape))
            velocity = inertia * velocity + self.c1 * r1 * (own_best - points) + self.c2 * r2 * (leaders - points)
            velocity = np.clip(velocity, -self.max_velocity, self.max_velocity)
            points = np.clip(points + velocity, 0, 1)
            fitness = run.score(points)
            better = fitness > own_fitness
            own_best[better], own_fitness[better] = points[better], fitness[better]
