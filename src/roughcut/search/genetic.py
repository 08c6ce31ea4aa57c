"""The genetic algorithm (Holland), with the settings of Crossingham's dissertation."""

from dataclasses import dataclass

import numpy as np

from roughcut._core.errors import check_choice, check_count, check_number
from roughcut.search.base import Run, Search
from roughcut.search.operators import CROSSOVERS, MUTATIONS, SELECTIONS


@dataclass(kw_only=True, repr=False, eq=False)
class Genetic(Search):
    """Evolve `population` points for `generations` generations, the first included.

    `selection` is "roulette", "tournament", "ranking" or "normalised-geometric". `crossover` is "uniform",
    "one-point", "two-point", "arithmetic" or "heuristic", and applies to a share `crossover_rate` of the pairs.
    `mutation` is "boundary", "uniform", "non-uniform" or "multi-non-uniform", and applies to a share `mutation_rate`
    of the children. The `elitism` best points pass on unchanged. The best point ever seen is the result either way.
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
        check_count(
            "elitism", int(self.elitism) if isinstance(self.elitism, bool) else self.elitism, 0, self.population - 1
        )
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
