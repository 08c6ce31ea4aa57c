"""One reduct, the core and each attribute's significance, for any criterion. Attributes are positions."""

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice
from roughcut._core.progress import Progress
from roughcut.sets.criteria import Criterion

if TYPE_CHECKING:
    from roughcut.search import Search

# Without monotony, only trying every subset shows that none will do.
_MOST_SUBSETS = 1 << 15


def one_reduct(criterion: Criterion, method: "str | Search", measure: str, random_state: Any) -> list[int]:
    """By the `method` that a user names. Only "greedy" goes by the `measure`."""
    if not isinstance(method, str):
        return searched_reduct(criterion, method, random_state)
    check_choice("method", method, ("greedy", "genetic"))
    return greedy_reduct(criterion, measure) if method == "greedy" else searched_reduct(criterion, None, random_state)


def core(criterion: Criterion) -> list[int]:
    """The attributes without which a monotone criterion fails."""
    states = without_each(criterion, list(range(criterion.n_attributes)))
    return [attribute for attribute, state in enumerate(states) if not criterion.holds(state)]


def rows_lost(criterion: Criterion) -> Array:
    """For each attribute, how many fewer rows the others get right without it."""
    everything = list(range(criterion.n_attributes))
    whole = criterion.kept(criterion.add(criterion.empty, everything))
    return np.array([whole - criterion.kept(state) for state in without_each(criterion, everything)])


def greedy_reduct(criterion: Criterion, measure: str) -> list[int]:
    """Add the best attribute, the leftmost on ties, until the criterion holds; then drop those not needed."""
    chosen, left, state = list[int](), list(range(criterion.n_attributes)), criterion.empty
    with Progress("finding a reduct") as progress:
        while not criterion.holds(state):
            progress.update(f"{len(chosen)} attributes so far")
            best = left.pop(int(criterion.left_after(state, left, measure).argmin()))
            chosen.append(best)
            state = criterion.add(state, [best])
    return minimal(criterion, chosen)


def minimal(criterion: Criterion, attributes: list[int]) -> list[int]:
    """Visit attributes for which the criterion holds in this order, and drop each that is not needed."""
    if criterion.monotone:
        return _needed(criterion, criterion.empty, attributes)
    if 2 ** len(attributes) > _MOST_SUBSETS:
        raise RoughcutError(
            f"A beta-reduct must be checked against all its subsets, and the one found has {len(attributes)} "
            f"attributes; the limit is {_MOST_SUBSETS.bit_length() - 1}. Allow a tolerance, or use fewer attributes."
        )
    subsets = (list(own) for size in range(len(attributes) + 1) for own in combinations(attributes, size))
    return next(own for own in subsets if criterion.holds(criterion.add(criterion.empty, own)))


def _needed(criterion: Criterion, state: Any, attributes: list[int]) -> list[int]:
    """Those of `attributes` that `state` cannot do without, if they are dropped from first to last.

    Halving shares the work: k attributes take k log k additions, not k squared.
    """
    if criterion.holds(state):
        return []
    if len(attributes) == 1:
        return attributes
    first, second = attributes[: len(attributes) // 2], attributes[len(attributes) // 2 :]
    kept = _needed(criterion, criterion.add(state, second), first)
    return kept + _needed(criterion, criterion.add(state, kept), second)


def without_each(criterion: Criterion, attributes: list[int], state: Any = None) -> Iterator[Any]:
    """For each attribute in turn, the state of all the others."""
    state = criterion.empty if state is None else state
    if len(attributes) <= 1:
        yield from [state] * len(attributes)
        return
    first, second = attributes[: len(attributes) // 2], attributes[len(attributes) // 2 :]
    yield from without_each(criterion, first, criterion.add(state, second))
    yield from without_each(criterion, second, criterion.add(state, first))


def searched_reduct(criterion: Criterion, search: "Search | None", random_state: Any) -> list[int]:
    """The shortest reduct that a search over orders of the attributes finds (Wroblewski).

    A point of the search gives each attribute a priority, and those of low priority are dropped first.
    """
    from roughcut.search import Genetic, Problem

    def reduct_of(priorities: Array) -> list[int]:
        order = np.argsort(priorities, kind="stable").tolist()
        if criterion.monotone:
            return minimal(criterion, order)
        tails = (order[start:] for start in range(len(order), -1, -1))
        return next(tail for tail in tails if criterion.holds(criterion.add(criterion.empty, tail)))

    def shortness(points: Array) -> Array:
        return np.array([-len(reduct_of(point)) for point in points])

    everything = np.arange(criterion.n_attributes)
    # It starts from the greedy reducts, with room for a mutation to pass their priorities on either side.
    in_greedy = np.array([np.isin(everything, greedy_reduct(criterion, measure)) for measure in criterion.measures])
    starts = np.where(in_greedy, 0.75, 0.25)
    # Only the order of the priorities matters, so nearly every child gets one drawn anew.
    search = search or Genetic(generations=25, selection="tournament", mutation="uniform", mutation_rate=0.9, elitism=1)
    result = search.run(Problem(shortness, len(everything), starts), random_state)
    return minimal(criterion, reduct_of(result.best))
