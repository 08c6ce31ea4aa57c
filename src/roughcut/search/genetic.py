"""The genetic algorithm (Holland), with the settings of Crossingham's dissertation."""

from dataclasses import dataclass

import numpy as np

from roughcut._core.errors import check_choice, check_count, check_number
from roughcut.search.base import Run, Search
from roughcut.search.operators import CROSSOVERS, MUTATIONS, SELECTIONS


@dataclass(kw_only=True, repr=False, eq=False)
class Genetic(Search):
    """A genetic algorithm: the fitter points of each generation are crossed and mutated to make the next.

    Parameters
    ----------
    max_evaluations : int, default=None
        The most points to score. None is no limit.
    max_seconds : float, default=None
        The longest time to run. Such a limit makes the result depend on the machine.
    population : int, default=20
        The points in a generation.
    generations : int, default=100
        How many generations are scored, the first included.
    selection : {"roulette", "tournament", "ranking", "normalised-geometric"}, default="roulette"
        How parents are drawn.
    crossover : {"uniform", "one-point", "two-point", "arithmetic", "heuristic"}, default="uniform"
        How two parents give two children.
    mutation : {"boundary", "uniform", "non-uniform", "multi-non-uniform"}, default="boundary"
        How a child is changed: one coordinate goes to a bound, is redrawn, or moves by less as the run goes on; or all
        coordinates move in that last way.
    crossover_rate : float, default=0.8
        The share of the pairs that are crossed.
    mutation_rate : float, default=0.2
        The share of the children that mutate.
    elitism : int, default=0
        How many of the best points pass on unchanged. The best point ever seen is the result either way.
    """

    population: int = 20
    generations: int = 100
    selection: str = "roulette"
    crossover: str = "uniform"
    mutation: str = "boundary"
    crossover_rate: float = 0.8
    mutation_rate: float = 0.2
    elitism: int = 0

    def _check(self) -> None:
        check_count("population", self.population, 2)
        check_count("generations", self.generations)
        n_elite = int(self.elitism) if isinstance(self.elitism, bool) else self.elitism  # True means one.
        check_count("elitism", n_elite, 0, self.population - 1)
        check_choice("selection", self.selection, SELECTIONS)
        check_choice("crossover", self.crossover, CROSSOVERS)
        check_choice("mutation", self.mutation, MUTATIONS)
        check_number("crossover_rate", self.crossover_rate, 0, 1)
        check_number("mutation_rate", self.mutation_rate, 0, 1)

    def _explore(self, run: Run) -> None:
        rng, n_children = run.rng, self.population - self.elitism
        n_pairs = (n_children + 1) // 2
        points, fitness = run.first_points(self.population)
        for generation in range(1, self.generations):
            one, other = SELECTIONS[self.selection](rng, fitness, 2 * n_pairs).reshape(2, -1)
            # The fitter parent comes first, as heuristic crossover needs.
            ahead = fitness[one] >= fitness[other]
            first, second = points[np.where(ahead, one, other)], points[np.where(ahead, other, one)]
            crossed = rng.random(n_pairs) < self.crossover_rate
            first[crossed], second[crossed] = CROSSOVERS[self.crossover](rng, first[crossed], second[crossed])
            children = np.concatenate([first, second])[:n_children]
            mutated = rng.random(n_children) < self.mutation_rate
            children[mutated] = MUTATIONS[self.mutation](rng, children[mutated], generation / self.generations)
            elite = np.argsort(-fitness, kind="stable")[: self.elitism]
            points = np.concatenate([points[elite], children])
            fitness = np.concatenate([fitness[elite], run.score(children)])
