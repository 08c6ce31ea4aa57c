"""VC-DomLEM (Blaszczynski, Slowinski and Szelag): a minimal set of rules for each union of classes."""

import time
from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import note
from roughcut._core.progress import Progress
from roughcut.learners.dominance.kernels import Rows, Scales, Scratch, Sides, mark_needed, next_rule, tally_rules
from roughcut.sets.dominance.ranked import Consistency, RankedRows, Union

# After a first look at its pace, the search of a union says so if it is set to take long.
_FIRST_LOOK_SECONDS, _LONG_SECONDS = 3, 30


@dataclass(frozen=True)
class Cover:
    """The rules of one union, a line for each.

    `bounds` are ranks as `RankedRows.oriented` has them, or 0 for no condition, and `added` is the step at which each
    was chosen. `support` is the weight of the positive rows that a rule covers, and `errors` is its epsilon.
    """

    union: Union
    bounds: Array
    added: Array
    support: Array
    errors: Array

    def take(self, rules: Array) -> Self:
        return type(self)(self.union, self.bounds[rules], self.added[rules], self.support[rules], self.errors[rules])


def induce(rows: RankedRows, epsilon: float, possible: bool) -> list[Cover]:
    """Certain rules cover the lower approximations, and `possible` rules the upper ones."""
    covers: list[Cover] = []
    with Progress("VC-DomLEM") as progress:
        for union in rows.unions:
            cover = _Covering(rows, union, Consistency(epsilon), possible).cover(progress)
            for earlier in covers:
                if earlier.union.upward == union.upward:
                    cover = cover.take(~_implied(cover, earlier, rows.plain))
            covers.append(cover)
    return covers


def tallies_of(rows: RankedRows, upward: bool, bounds: Array, labels: Array, n_labels: int) -> Array:
    """By rule and label, the weight of the rows that it covers."""
    tallies, everything = np.zeros((len(bounds), n_labels)), Rows(rows.oriented(upward).offers, rows.weights)
    tally_rules(everything, labels.astype(np.intp), _scales(rows), bounds, np.empty(len(labels), dtype=bool), tallies)
    return tallies


def _scales(rows: RankedRows) -> Scales:
    return Scales(rows.plain, rows.ranks.max(axis=1) + 1)


def _implied(cover: Cover, earlier: Cover, plain: Array) -> Array:
    """Whether an earlier rule says more than each of these, from conditions that are no stricter."""
    implied = np.zeros(len(cover.bounds), dtype=bool)
    for bounds, error in zip(earlier.bounds, earlier.errors, strict=True):
        follows = cover.errors >= error
        for at in np.flatnonzero(bounds):
            follows &= cover.bounds[:, at] == bounds[at] if plain[at] else cover.bounds[:, at] >= bounds[at]
        implied |= follows
    return implied


class _Covering:
    """The search for the rules of one union."""

    def __init__(self, rows: RankedRows, union: Union, consistency: Consistency, possible: bool) -> None:
        self._rows, self._union, self._scales = rows, union, _scales(rows)
        self._offers = rows.oriented(union.upward).offers
        self._goals = rows.upper(union, consistency) if possible else rows.lower(union, consistency)
        self._positive = self._goals if possible else union.holds(rows.classes)
        self._allowance = consistency.allowance(rows.weight_outside(union))

    def cover(self, progress: Progress) -> Cover:
        rows, union = self._rows, self._union
        bounds, added = self._grown(progress)
        against, support = tallies_of(rows, union.upward, bounds, self._positive, 2).T
        cover = Cover(union, bounds, added, support, against / rows.weight_outside(union))
        weakest_first, goals = np.lexsort((-against, support)), self._chosen(self._goals).offers
        covered, n_covering = np.empty(goals.shape[1], dtype=bool), np.zeros(goals.shape[1], dtype=np.int32)
        needed = np.empty(len(bounds), dtype=bool)
        mark_needed(goals, self._scales, bounds[weakest_first], covered, n_covering, needed)
        return cover.take(np.sort(weakest_first[needed]))

    def _grown(self, progress: Progress) -> tuple[Array, Array]:
        sides, (n_attributes, n_rows), n_goals = self._sides(self._barred()), self._offers.shape, int(self._goals.sum())
        scratch = Scratch(
            sides=self._sides(sides.barred),
            counts=np.empty(3, dtype=np.intp),
            chosen=np.empty(n_rows, dtype=np.uint32),
            covered=np.empty(n_rows, dtype=bool),
            tallies=np.zeros((2, self._scales.wild.max() + 1)),
        )
        bounds, added = np.zeros((2, n_goals, n_attributes), dtype=np.int32)
        n_rules, n_left, pace = 0, n_goals, _Pace(n_goals)
        while n_left:
            n_left = next_rule(sides, n_left, self._scales, self._allowance, scratch, bounds[n_rules], added[n_rules])
            n_rules += 1
            if not n_rules % 64:
                progress.update(f"{n_rules:,} rules for this union, {n_left:,} rows to cover")
                pace.look(n_left)
        return bounds[:n_rules], added[:n_rules]

    def _sides(self, barred: Array) -> Sides:
        return Sides(self._chosen(self._goals), self._chosen(self._positive), self._chosen(~self._positive), barred)

    def _chosen(self, mask: Array) -> Rows:
        return Rows(self._offers.compress(mask, axis=1), self._rows.weights[mask])

    def _barred(self) -> Array:
        """Of the negative rows, a rule may cover only those that lie in the cone of some goal."""
        if not self._allowance:
            return np.ones(np.count_nonzero(~self._positive), dtype=bool)
        inverse = self._rows.cones(self._union.upward).inverse()
        [goals_below] = inverse.weigh(np.where(self._goals, 0, -1), 1, np.ones(len(self._goals)))
        return np.asarray(goals_below[~self._positive] == 0)


class _Pace:
    """Warns early of a long search. The clock decides nothing else."""

    def __init__(self, n_goals: int) -> None:
        self._n_goals, self._started, self._has_looked = n_goals, time.monotonic(), False

    def look(self, n_left: int) -> None:
        elapsed = time.monotonic() - self._started
        if self._has_looked or elapsed < _FIRST_LOOK_SECONDS:
            return
        self._has_looked = True
        if elapsed * n_left / (self._n_goals - n_left) > _LONG_SECONDS:
            note("This table needs very many rules, which will take minutes. A sample of it would be far quicker.")
