import numpy as np
import pytest

from roughcut import RoughcutError
from roughcut.search import SEARCHES, Annealing, Genetic, HillClimbing, Problem, Swarm, operators

PEAK = np.array([0.2, 0.7, 0.4])
BOWL = Problem(lambda points: -((points - PEAK) ** 2).sum(axis=1), 3)

VARIANTS = [
    *(kind() for kind in SEARCHES.values()),
    *(Genetic(selection=name, mutation="uniform") for name in operators.SELECTIONS),
    *(Genetic(crossover=name, mutation="uniform") for name in operators.CROSSOVERS),
    *(Genetic(mutation=name, elitism=2) for name in operators.MUTATIONS),
    Swarm(neighbours=1),
    HillClimbing(ascent="first-improvement"),
    HillClimbing(starts=1, random_restart=True, max_evaluations=500),
]


@pytest.mark.parametrize("search", VARIANTS, ids=repr)
def test_every_variant_climbs_and_repeats_itself(search):
    result = search.run(BOWL, 0)
    assert result.fitness == BOWL.objective(result.best[None])[0] == result.history[-1, 1] > -0.03
    assert result.fitness > result.history[0, 1]
    assert (np.diff(result.history, axis=0) >= 0).all()
    assert np.array_equal(search.run(BOWL, 0).history, result.history)


def test_published_settings():
    assert (Genetic().run(BOWL, 0).evaluations, Swarm().run(BOWL, 0).evaluations) == (20 * 100, 30 * 30)
    assert (Genetic().selection, Genetic().crossover, Genetic().mutation) == ("roulette", "uniform", "boundary")
    assert (HillClimbing().starts, HillClimbing().ascent) == (20, "steepest")
    walk = Annealing()
    assert (walk.temperature, walk.min_temperature, walk.rejections, walk.successes) == (1, 1e-8, 200, 10)


@pytest.mark.parametrize("kind", SEARCHES.values())
def test_budgets(kind):
    seen = []
    counting = Problem(lambda points: seen.append(len(points)) or BOWL.objective(points), 3)
    result = kind(max_evaluations=47).run(counting, 0)
    assert (sum(seen), result.evaluations, result.stopped) == (47, 47, "evaluations")
    assert kind(max_seconds=1e-9).run(BOWL, 0).stopped == "seconds"


@pytest.mark.parametrize("kind", SEARCHES.values())
def test_a_good_start_is_never_lost_and_a_flat_objective_ends(kind):
    assert kind().run(Problem(BOWL.objective, 3, starts=PEAK[None]), 0).fitness == 0
    assert kind().run(Problem(lambda points: np.zeros(len(points)), 2), 0).stopped == "finished"


def test_boundary_mutation_sends_one_gene_to_a_bound():
    points = np.full((50, 4), 0.5)
    mutated = operators.boundary(np.random.default_rng(0), points, 0.0)
    assert ((mutated != points).sum(axis=1) == 1).all()
    assert set(mutated.ravel()) == {0, 0.5, 1}


def test_bad_settings_are_named():
    with pytest.raises(RoughcutError, match="selection must be one of"):
        Genetic(selection="lottery").run(BOWL)
    with pytest.raises(RoughcutError, match="budget"):
        HillClimbing(random_restart=True).run(BOWL)
