"""From many full-length granules to a short list of rules, of which the first that matches answers.

The leaves of a tree over the granules are the first rules. They are put in the order that needs the fewest conditions,
as a later rule can omit what earlier ones have settled. Then each rule in turn is taken out, and put back in its best
form and place, or not at all, until nothing changes. What is maximised is the log likelihood of the smoothed counts,
less a price for each condition.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import xlogy

from roughcut._core.arrays import Array
from roughcut.learners.rough_set.choices import ANY, Choices
from roughcut.learners.rough_set.grid import Grid
from roughcut.learners.rough_set.tree import information, leaves
from roughcut.rules import Condition

# The log likelihood, in nats, that one more condition must add.
_PRICE = 0.15
# On a large table the smallest difference is significant, so it must also add this share of all that is known.
_SHARE_PRICE = 8e-4
# A rule needs this many rows or, in a small table, this share of them.
_LEAST_ROWS = 10
_LEAST_SHARE = 0.02
# Later passes over the rules hardly gain.
_MOST_PASSES = 6
# Where choices times granules are more than this, the list is fitted to a sample of the granules.
_MOST_CELLS = 4_000_000
# Masses are multiples of this, so that their sums are exact in any order, and the same on every machine.
_UNIT = 2.0**-16
# A rule moves at most this many places at a time, so that a long list costs no more for each rule.
_REACH = 24

# A rule's conditions, as positions among the choices.
Premise = tuple[int, ...]


@dataclass(frozen=True)
class ListedRule:
    """`granules` are those that reach the rule and meet its conditions."""

    conditions: tuple[Condition, ...]
    granules: Array


@dataclass(frozen=True)
class _Insertion:
    gain: float
    premise: Premise
    place: int


def ordered_list(grid: Grid, masses: Array, max_rules: int) -> list[ListedRule]:
    """At most `max_rules` rules, of which the last has no conditions. `masses[granule, class]` are smoothed counts."""
    if not grid.partitions or max_rules < 2:
        return []
    choices = Choices.of(grid, masses)
    step = -(-len(choices.allowed) * len(masses) // _MOST_CELLS)
    sample = np.sort(np.random.default_rng(0).permutation(len(masses))[::step])
    search = _Search(choices, sample, masses[sample])
    boxes = leaves(replace(grid, parts=grid.parts[:, sample]), search.masses, max_rules, search.price / 2)
    premises = search.improved(search.in_order([search.premise_of(box) for box in boxes]))
    rules, left = [], np.ones(len(masses), dtype=bool)
    for premise in (*premises, ()):
        taken = left & np.all([choices.holds(choice) for choice in (ANY, *premise)], axis=0)
        if taken.any():
            rules.append(ListedRule(tuple(map(choices.condition, sorted(premise))), np.flatnonzero(taken)))
        left &= ~taken
    return [*rules[:-1], replace(rules[-1], conditions=())] if len(rules) > 1 else []


def worth_of(rules: list[ListedRule], masses: Array) -> float:
    """What `ordered_list` maximises."""
    totals = np.array([masses[rule.granules].sum(axis=0) for rule in rules] or [masses.sum(axis=0)])
    return round(float(_log_likelihood(totals).sum()) - _price(masses) * sum(len(own.conditions) for own in rules), 4)


def _price(masses: Array) -> float:
    known = information(masses, masses.sum(axis=0) / masses.sum()).sum()
    return max(_PRICE, round(_SHARE_PRICE * float(known), 6))


class _Search:
    """Lists of premises over some granules. The last rule, which takes all that is left, is not listed."""

    def __init__(self, choices: Choices, granules: Array, masses: Array) -> None:
        self.masses = np.rint(masses / _UNIT) * _UNIT
        self.price = _price(self.masses)
        self._least_mass = min(_LEAST_ROWS, _LEAST_SHARE * self.masses.sum())
        self._parts, self._attributes = choices.grid.parts[:, granules], choices.attributes
        self._holds = np.array([choices.holds(choice, granules) for choice in range(len(choices.allowed))])
        self._covers: dict[Premise, Array] = {}

    def premise_of(self, box: list[Array]) -> Premise:
        """The choices that come nearest to the parts that a leaf allows of each attribute."""
        premise = []
        for attribute, allowed in enumerate(box):
            inside = allowed[self._parts[attribute]]
            if not inside.all():
                own = np.flatnonzero(self._attributes == attribute)
                premise.append(int(own[(self._holds[own] != inside).sum(axis=1).argmin()]))
        return tuple(premise)

    def in_order(self, premises: list[Premise]) -> list[Premise]:
        """Again and again, the one that needs the fewest conditions on the granules that are left."""
        ordered, left, waiting = [], np.ones(len(self.masses), dtype=bool), list(premises)
        while len(waiting) > 1:
            shortened = [self._shortened(premise, left) for premise in waiting[: 2 * _REACH]]
            shortest = min(range(len(shortened)), key=lambda at: len(shortened[at]))
            ordered.append(shortened[shortest])
            left &= ~self._cover(shortened[shortest])
            del waiting[shortest]
        return [premise for premise in dict.fromkeys(ordered) if premise]

    def improved(self, premises: list[Premise]) -> list[Premise]:
        for _ in range(_MOST_PASSES):
            before = self._worth(premises)
            for premise in list(premises):
                if premise in premises:
                    premises = self._with_best_form(premises, premises.index(premise))
            if self._worth(premises) < before + self.price / 10:
                break
        # The last moves may have left a condition idle.
        shortened, left = [], np.ones(len(self.masses), dtype=bool)
        for premise in premises:
            shortened.append(self._shortened(premise, left))
            left &= ~self._cover(premise)
        return shortened

    def _cover(self, premise: Premise) -> Array:
        if premise not in self._covers:
            self._covers[premise] = np.logical_and.reduce(self._holds[[ANY, *premise]])
        return self._covers[premise]

    def _shortened(self, premise: Premise, left: Array) -> Premise:
        n_taken = np.count_nonzero(self._cover(premise) & left)
        for choice in premise:
            shorter = tuple(own for own in premise if own != choice)
            premise = shorter if np.count_nonzero(self._cover(shorter) & left) == n_taken else premise
        return premise

    def _owners(self, premises: list[Premise]) -> Array:
        """The position of the rule that answers each granule."""
        return np.asarray(np.argmax([self._cover(premise) for premise in (*premises, ())], axis=0))

    def _totals(self, owners: Array, n_rules: int) -> Array:
        return np.stack([np.bincount(owners, own, n_rules) for own in self.masses.T], axis=1)

    def _worth(self, premises: list[Premise]) -> float:
        totals = self._totals(self._owners(premises), len(premises) + 1)
        return round(float(_log_likelihood(totals).sum()) - self.price * sum(map(len, premises)), 6)

    def _with_best_form(self, premises: list[Premise], place: int) -> list[Premise]:
        """The list with this rule moved, or with one condition changed, added or dropped; or without it."""
        premise, others = premises[place], premises[:place] + premises[place + 1 :]
        owners = self._owners(others)
        totals = self._totals(owners, len(others) + 1)
        stems = [*(premise[:at] + premise[at + 1 :] for at in range(len(premise))), premise]
        best = max((self._best_insertion(stem, owners, totals, place) for stem in stems), key=lambda own: own.gain)
        return [*others[: best.place], best.premise, *others[best.place :]] if best.gain > 0 else others

    def _best_insertion(self, stem: Premise, owners: Array, totals: Array, near: int) -> _Insertion:
        """The best rule that has the stem's conditions and at most one more, at the best place near this one."""
        first = max(0, near - _REACH)
        granules = np.flatnonzero(self._cover(stem) & (owners >= first))
        losers, loser_of = np.unique(owners[granules], return_inverse=True)
        if not len(losers):
            return _Insertion(0.0, stem, near)
        # What each choice would take from each later rule, from the last rule back to the first.
        by_loser = np.zeros((len(granules), len(losers), totals.shape[1]))
        by_loser[np.arange(len(granules)), loser_of] = self.masses[granules]
        taken = (self._holds[:, granules] @ by_loser.reshape(len(granules), -1)).reshape(-1, *by_loser.shape[1:])
        taken, before = taken[:, ::-1], totals[losers[::-1]]
        gains = np.cumsum(_log_likelihood(before - taken) - _log_likelihood(before), axis=1)
        gains += _log_likelihood(np.cumsum(taken, axis=1))
        gains -= self.price * (len(stem) + (self._attributes >= 0))[:, None]
        gains[np.cumsum(taken, axis=1).sum(axis=2) < self._least_mass] = -np.inf
        if losers[-1] == len(totals) - 1:  # The last rule needs its rows too.
            gains[(before - taken)[:, 0].sum(axis=1) < self._least_mass] = -np.inf
        # One condition for each attribute, and at least one in all.
        gains[np.isin(self._attributes, self._attributes[list(stem) or [ANY]])] = -np.inf
        choice, back = divmod(int(gains.round(6).argmax()), len(losers))
        premise = stem if choice == ANY else tuple(sorted((*stem, choice)))
        return _Insertion(round(float(gains[choice, back]), 6), premise, int(losers[::-1][back]))


def _log_likelihood(masses: Array) -> Array:
    """Of class weights (last axis) under their own shares."""
    sizes = masses.sum(axis=-1)
    return np.asarray(xlogy(masses, masses).sum(axis=-1) - xlogy(sizes, sizes))
