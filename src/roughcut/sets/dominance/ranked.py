"""A table as ranks, with equal rows merged, and the approximations of its unions of classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import check_choice
from roughcut.sets.dominance.cones import Cones
from roughcut.sets.granules import granulate, reaches, some_row_of_each
from roughcut.table import Column, Table
from roughcut.table.preferences import COST, PLAIN

GAP = 0


class Union(NamedTuple):
    """The class of this `rank` and all better ones if it is `upward`, and otherwise all worse ones."""

    rank: int
    upward: bool

    @property
    def opposite(self) -> "Union":
        return Union(self.rank - 1 if self.upward else self.rank + 1, not self.upward)

    def holds(self, ranks: Array) -> Array:
        return ranks >= self.rank if self.upward else ranks <= self.rank


@dataclass(frozen=True)
class Consistency:
    """What a cone may hold from outside a union: at most `epsilon` of those rows, or `1 - beta` of its own."""

    epsilon: float = 0.0
    beta: float = 1.0

    def allowance(self, outside: float) -> float:
        """Epsilon counts as the decimal that it prints as, so that 0.29 of 100 rows is 29."""
        return float(Fraction(str(float(self.epsilon))) * Fraction(outside))


@dataclass(frozen=True, eq=False)
class RankedRows:
    """`ranks[attribute, row]` rise from 1 for the worst value, and are `GAP` where it is missing.

    `classes` are ranks too, from 0. If `gaps_pass`, a missing value is as good and as bad as any other.
    """

    ranks: Array
    plain: Array
    classes: Array
    n_classes: int
    weights: Array
    gaps_pass: bool

    @classmethod
    def of(
        cls, table: Table, directions: Sequence[str], y: Array, order: Sequence[int], weights: Array, missing: str
    ) -> Self:
        """`y` holds positions, and `order` lists those from the worst class to the best."""
        check_choice("missing", missing, ("mv2", "mv1.5"))
        ranks = np.array(list(map(_ranks, table, directions)), dtype=np.int32)
        plain = np.array([direction == PLAIN for direction in directions])
        return cls(ranks, plain, np.argsort(order)[y], len(order), weights.astype(np.float64), missing == "mv2")

    def merged(self, attributes: Sequence[int]) -> tuple[Self, Array]:
        """With only these attributes and each distinct row once, in the order of appearance; and where each went."""
        ranks = self.ranks[list(attributes)]
        columns = [(self.classes, self.n_classes), *((own, own.max() + 1) for own in ranks)]
        of_row, count = granulate(columns, len(self.classes))
        rows, weights = some_row_of_each(of_row, count), np.bincount(of_row, self.weights)
        plain, classes = self.plain[list(attributes)], self.classes[rows]
        return replace(self, ranks=ranks.take(rows, axis=1), plain=plain, classes=classes, weights=weights), of_row

    @property
    def unions(self) -> list[Union]:
        """The narrowest first, in each direction."""
        ranks = range(1, self.n_classes)
        return [*(Union(rank, True) for rank in reversed(ranks)), *(Union(rank - 1, False) for rank in ranks)]

    def oriented(self, upward: bool) -> Cones:
        """A line for each attribute, which is right for criteria. A plain one needs equality besides."""
        known, beyond = self.ranks != GAP, self.ranks.max(axis=1, keepdims=True) + 1
        demands = self.ranks if upward else (beyond - self.ranks) * known
        return Cones(np.where(known, demands, beyond) if self.gaps_pass else demands, demands)

    def cones(self, upward: bool) -> Cones:
        """To be equal on a plain attribute is to be both no better and no worse."""
        if not self.plain.any():
            return self.oriented(upward)
        other = self.oriented(not upward)
        return self.oriented(upward).shared_with(Cones(other.offers[self.plain], other.demands[self.plain]))

    def weigh(self, cones: Cones) -> Array:
        """By class (first axis) and cone, the weight of its rows."""
        return cones.weigh(self.classes, self.n_classes, self.weights)

    @cached_property
    def above(self) -> Array:
        return self.weigh(self.cones(upward=True))

    @cached_property
    def below(self) -> Array:
        return self.weigh(self.cones(upward=False))

    def in_cones(self, union: Union) -> tuple[Array, Array]:
        """The weight that each row's cone has inside the union, and outside it."""
        counts, inside = self.above if union.upward else self.below, union.holds(np.arange(self.n_classes))
        return counts[inside].sum(axis=0), counts[~inside].sum(axis=0)

    def weight_outside(self, union: Union) -> float:
        return float(self.weights[~union.holds(self.classes)].sum())

    def lower(self, union: Union, consistency: Consistency) -> Array:
        inside, outside = self.in_cones(union)
        if consistency.beta < 1:
            return np.asarray(union.holds(self.classes) & reaches(inside, inside + outside, consistency.beta))
        return np.asarray(union.holds(self.classes) & (outside <= consistency.allowance(self.weight_outside(union))))

    def upper(self, union: Union, consistency: Consistency) -> Array:
        return ~self.lower(union.opposite, consistency)

    def consistent(self, consistency: Consistency) -> Array:
        """Whether each row is in no boundary."""
        found = np.ones(len(self.classes), dtype=bool)
        for union in self.unions:
            found &= self.lower(union, consistency) | ~union.holds(self.classes)
        return found


def _ranks(column: Column, direction: str) -> Array:
    known, ranks = ~column.missing, np.full(len(column.values), GAP)
    codes, distinct = pd.factorize(column.values[known], sort=True)
    ranks[known] = len(distinct) - codes if direction == COST else codes + 1
    return ranks
