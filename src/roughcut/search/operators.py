"""Selection, crossover and mutation, each applied to a whole population at once.

The real-valued operators follow Michalewicz (Genetic Algorithms + Data Structures = Evolution Programs), and
normalised geometric selection follows Houck, Joines and Kay.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from roughcut._core.arrays import Array

# The customary settings of these operators.
TOURNAMENT_SIZE = 3
_GEOMETRIC_BEST = 0.08  # About the best point's probability; each next one's is smaller by this share.
_NON_UNIFORM_SHAPE = 3  # The higher, the sooner mutations become small.


def _spin(rng: Generator, weights: Array, count: int) -> Array:
    """Draw positions in proportion to their weights."""
    reach = np.cumsum(weights)
    return np.searchsorted(reach, rng.random(count) * reach[-1], side="right")


def roulette(rng: Generator, fitness: Array, count: int) -> Array:
    """In proportion to the lead over the worst: AUCs differ so little that their own sizes would hardly select."""
    lead = fitness - fitness.min()
    floor = lead.max() / len(lead) or 1.0  # So that the worst has a chance too, and equals all have the same.
    return _spin(rng, lead + floor, count)


def tournament(rng: Generator, fitness: Array, count: int, start: Array | int = 0, stop: Array | None = None) -> Array:
    """The best of three drawn with replacement, the first drawn on ties. Each draw may have a range of its own."""
    span = (len(fitness) if stop is None else stop) - start
    drawn = (rng.random((TOURNAMENT_SIZE, count)) * span).astype(np.intp) + start
    winners = drawn[0]
    for rivals in drawn[1:]:
        winners = np.where(fitness[rivals] > fitness[winners], rivals, winners)
    return np.asarray(winners)


def _by_rank(rng: Generator, fitness: Array, weights: Array, count: int) -> Array:
    """The fittest point has the first weight, and so on."""
    return np.argsort(-fitness, kind="stable")[_spin(rng, weights, count)]


def ranking(rng: Generator, fitness: Array, count: int) -> Array:
    return _by_rank(rng, fitness, np.arange(len(fitness), 0, -1), count)


def normalised_geometric(rng: Generator, fitness: Array, count: int) -> Array:
    return _by_rank(rng, fitness, (1 - _GEOMETRIC_BEST) ** np.arange(len(fitness)), count)


def _swap(where: Array, first: Array, second: Array) -> tuple[Array, Array]:
    return np.where(where, second, first), np.where(where, first, second)


def _tails(rng: Generator, parents: Array) -> Array:
    """For each pair, a mask of the coordinates from a random cut on."""
    count, length = parents.shape
    return np.asarray(np.arange(length) >= rng.integers(1, max(length, 2), size=(count, 1)))


def uniform_crossover(rng: Generator, first: Array, second: Array) -> tuple[Array, Array]:
    return _swap(rng.random(first.shape) < 0.5, first, second)


def one_point(rng: Generator, first: Array, second: Array) -> tuple[Array, Array]:
    return _swap(_tails(rng, first), first, second)


def two_point(rng: Generator, first: Array, second: Array) -> tuple[Array, Array]:
    return _swap(_tails(rng, first) ^ _tails(rng, first), first, second)


def arithmetic(rng: Generator, first: Array, second: Array) -> tuple[Array, Array]:
    shift = rng.random((len(first), 1)) * (second - first)
    return first + shift, second - shift


def heuristic(rng: Generator, first: Array, second: Array) -> tuple[Array, Array]:
    """A step beyond the fitter parent, which comes first, away from the other; and that parent itself."""
    return np.clip(first + rng.random((len(first), 1)) * (first - second), 0, 1), first


def pick_genes(rng: Generator, points: Array) -> Array:
    """One coordinate of each point. Half the picks go to coordinates off the bounds, however few those are."""
    favoured = (points > 0) & (points < 1) & (rng.random((len(points), 1)) < 0.5)
    # The highest draw wins, and adding 1 lifts the favoured coordinates above all others.
    return np.asarray((rng.random(points.shape) + favoured).argmax(axis=1))


def _at_one_gene(rng: Generator, points: Array, values: Array) -> Array:
    return np.where(np.arange(points.shape[1]) == pick_genes(rng, points)[:, None], values, points)


def boundary(rng: Generator, points: Array, elapsed: float) -> Array:
    return _at_one_gene(rng, points, rng.random((len(points), 1)).round())


def uniform_mutation(rng: Generator, points: Array, elapsed: float) -> Array:
    return _at_one_gene(rng, points, rng.random((len(points), 1)))


def multi_non_uniform(rng: Generator, points: Array, elapsed: float) -> Array:
    """Move every gene towards a bound, by less and less as the share of the run that has `elapsed` grows."""
    reach = (rng.random(points.shape) * (1 - elapsed)) ** _NON_UNIFORM_SHAPE
    bounds = rng.random(points.shape).round()
    return np.asarray(points + (bounds - points) * reach)


def non_uniform(rng: Generator, points: Array, elapsed: float) -> Array:
    return _at_one_gene(rng, points, multi_non_uniform(rng, points, elapsed))


SELECTIONS: dict[str, Callable[[Generator, Array, int], Array]] = {
    "roulette": roulette,
    "tournament": tournament,
    "ranking": ranking,
    "normalised-geometric": normalised_geometric,
}
CROSSOVERS: dict[str, Callable[[Generator, Array, Array], tuple[Array, Array]]] = {
    "uniform": uniform_crossover,
    "one-point": one_point,
    "two-point": two_point,
    "arithmetic": arithmetic,
    "heuristic": heuristic,
}
MUTATIONS: dict[str, Callable[[Generator, Array, float], Array]] = {
    "boundary": boundary,
    "uniform": uniform_mutation,
    "non-uniform": non_uniform,
    "multi-non-uniform": multi_non_uniform,
}
