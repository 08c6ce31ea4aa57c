"""Four ways to maximise a function over the unit cube. They know nothing of rules or cuts."""

from roughcut.search.annealing import Annealing
from roughcut.search.base import Problem, Search, SearchResult
from roughcut.search.genetic import Genetic
from roughcut.search.hill_climbing import HillClimbing
from roughcut.search.swarm import Swarm

SEARCHES: dict[str, type[Search]] = {
    "genetic": Genetic,
    "swarm": Swarm,
    "hill-climbing": HillClimbing,
    "annealing": Annealing,
}

__all__ = ["SEARCHES", "Annealing", "Genetic", "HillClimbing", "Problem", "Search", "SearchResult", "Swarm"]
