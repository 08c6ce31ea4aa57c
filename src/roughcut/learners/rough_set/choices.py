"""The conditions that the cuts allow, and the granules that meet each."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.cuts.axes import main_contrast
from roughcut.learners.rough_set.grid import Grid
from roughcut.rules import Condition
from roughcut.rules.model.condition import condition_of_parts

# Up to this many parts, every interval or set of them is a choice. Beyond, only those that reach an end.
_FEW_INTERVAL_PARTS = 10
_FEW_CATEGORY_PARTS = 5
# The most places at which a condition may split one attribute.
_MOST_SPLITS = 64
ANY = 0


@dataclass(frozen=True, eq=False)
class Choices:
    """Each choice tests one of the grid's `attributes`, for the parts that are `allowed`, with missing last.

    The first, `ANY`, tests nothing. Among choices that are equally good, the earlier is the plainer.
    """

    grid: Grid
    attributes: Array
    allowed: list[Array]

    @classmethod
    def of(cls, grid: Grid, masses: Array) -> Self:
        attributes, allowed = [-1], [np.ones(1, dtype=bool)]
        for attribute, partition in enumerate(grid.partitions):
            n_parts, sets = partition.n_parts, _sets_of_parts(grid, attribute, masses)
            if grid.parts[attribute].max() == n_parts:
                sets += [list(range(n_parts)), [n_parts], *([*own, n_parts] for own in sets)]
            attributes += [attribute] * len(sets)
            allowed += [np.isin(np.arange(n_parts + 1), own) for own in sets]
        return cls(grid, np.array(attributes), allowed)

    def holds(self, choice: int, granules: Array | slice = slice(None)) -> Array:
        """Which of these granules meet the choice."""
        parts = self.grid.parts[self.attributes[choice], granules]
        return np.ones(len(parts), dtype=bool) if choice == ANY else self.allowed[choice][parts]

    def condition(self, choice: int) -> Condition:
        allowed = self.allowed[choice]
        partition = self.grid.partitions[self.attributes[choice]]
        return condition_of_parts(partition, np.flatnonzero(allowed[:-1]).tolist(), bool(allowed[-1]))


def order_of_parts(grid: Grid, attribute: int, masses: Array) -> Array:
    """An attribute's parts along its scale or, for categories, by their classes' rates."""
    partition = grid.partitions[attribute]
    if partition.attribute.on_scale:
        return np.arange(partition.n_parts)
    totals = np.stack([np.bincount(grid.parts[attribute], own, partition.n_parts + 1) for own in masses.T], axis=1)[:-1]
    contrast = main_contrast(totals, masses.sum(axis=0) / masses.sum())
    return np.argsort((totals @ contrast / np.maximum(totals.sum(axis=1), 1e-300)).round(12), kind="stable")


def _sets_of_parts(grid: Grid, attribute: int, masses: Array) -> list[list[int]]:
    """Those that one condition can name, short of all parts."""
    order = order_of_parts(grid, attribute, masses).tolist()
    on_scale, n_parts = grid.partitions[attribute].attribute.on_scale, len(order)
    if not on_scale and n_parts <= _FEW_CATEGORY_PARTS:
        return [list(own) for size in range(1, n_parts) for own in combinations(range(n_parts), size)]
    splits = range(1, n_parts, -(-n_parts // _MOST_SPLITS))
    sets = [side for split in splits for side in (order[:split], order[split:])]
    if n_parts <= _FEW_INTERVAL_PARTS and on_scale:
        sets += [order[first:last] for first, last in combinations(range(1, n_parts), 2)]
    elif n_parts <= _MOST_SPLITS:
        sets += [[part] for part in order[1:-1]]
    return sets
