"""Which items go on the card. Items are added, dropped and swapped on a parabola that stands in for the deviance."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from roughcut._core.arrays import Array
from roughcut.learners.scorecard.points import (
    DECIMALS,
    TINY,
    Rows,
    WholePoints,
    gains_at_best_scale,
    whole_points,
)
from roughcut.learners.weighted.pool_kernels import add_up_covers, in_units

# A search ends long before this many passes over the card.
_MOST_PASSES = 6
# The targets are cautious already. More of a ridge would pay for a near twin of an item, which halves its share.
_RIDGE = 0.01


@dataclass(frozen=True, kw_only=True, eq=False)
class Choice:
    """What to choose from: `covers[item, row]` (uint8), and the sign that each item's points must have, or 0.

    The first `n_kept` items stay on the card, and those of them that are `needed` get points. Each item costs the
    `price`, in deviance.
    """

    covers: Array
    signs: Array
    targets: Array
    weights: Array
    n_kept: int
    max_items: int
    max_points: int
    price: float
    needed: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Card:
    """The positions of some items, and their points."""

    items: list[int]
    fit: WholePoints

    @classmethod
    def of(cls, choice: Choice, items: list[int], design: Array | None = None, ridge: float = _RIDGE) -> Self:
        """With the best points. An item that gets none is left out, unless it is kept.

        The `design` has the rows that each of these items covers, if those are not the choice's own.
        """
        signs, design = choice.signs[items].tolist(), choice.covers[items] if design is None else design
        needed = [items.index(item) for item in choice.needed]
        fit = whole_points(
            design,
            choice.targets,
            choice.weights,
            signs=signs,
            needed=needed,
            max_points=choice.max_points,
            ridge=ridge,
        )
        used = [at for at, item in enumerate(items) if fit.points[at] or item < choice.n_kept]
        return cls([items[at] for at in used], WholePoints(fit.points[used], fit.base, fit.scale, fit.deviance))

    def cost(self, choice: Choice) -> float:
        return self.fit.deviance + choice.price * len(self.items)

    def log_odds(self, choice: Choice) -> Array:
        return np.asarray(self.fit.base + self.fit.scale * (self.fit.points @ choice.covers[self.items]))


class _Parabola:
    """The deviance near some log-odds, for any weights of the items, with the base left free."""

    def __init__(self, choice: Choice, log_odds: Array) -> None:
        risks = expit(log_odds)
        self._covers, self._spreads = choice.covers, choice.weights * risks * (1 - risks)
        working = self._spreads * log_odds + choice.weights * (choice.targets - risks)
        self._sizes, self._whole = self._products(self._spreads), self._spreads.sum() + TINY
        self.pulls = self._products(working) - self._sizes * working.sum() / self._whole
        self.diagonal = self._sizes - self._sizes**2 / self._whole + _RIDGE
        self._known: dict[int, Array] = {}

    def curvatures(self, items: list[int]) -> Array:
        """Between each of these items (first axis) and every item."""
        for item in set(items) - self._known.keys():
            own = self._products(self._spreads * self._covers[item]) - self._sizes * self._sizes[item] / self._whole
            own[item] += _RIDGE
            self._known[item] = own
        return np.array([self._known[item] for item in items]).reshape(len(items), len(self.pulls))

    def beside(self, items: list[int]) -> tuple[Array, Array]:
        """The pull and the curvature that are left to every item, once these have their best weights."""
        between = self.curvatures(items)
        explained = np.linalg.solve(between[:, items], between)
        return self.pulls - self.pulls[items] @ explained, self.diagonal - (between * explained).sum(axis=0)

    def _products(self, values: Array) -> Array:
        unit, units = in_units(values)
        return np.asarray(unit * add_up_covers(self._covers, units))


def best_card(choice: Choice, log_odds: Array) -> Card:
    """The search starts near these `log_odds`, which are those of a good model."""
    items = _with_free_weights(choice, _Parabola(choice, log_odds), list(range(choice.n_kept)))
    rows = Rows.merged(choice.covers[items], choice.targets, choice.weights, _RIDGE)
    base, *weights = rows.free_fit()[0]
    parabola = _Parabola(choice, (base + np.array(weights) @ rows.design)[rows.of_row])
    card = Card.of(choice, _with_free_weights(choice, parabola, items))
    for _ in range(_MOST_PASSES):
        items = _with_whole_points(choice, _Parabola(choice, card.log_odds(choice)), card)
        if set(items) == set(card.items) or (rival := Card.of(choice, items)).cost(choice) >= card.cost(choice):
            break
        card = rival
    return card


def best_addition(choice: Choice, card: Card, among: list[int]) -> tuple[int, int]:
    """Of these items, the one that would add most to the card, and the sign of its points."""
    pulls, curvatures = _Parabola(choice, card.log_odds(choice)).beside(card.items)
    signs = np.where(choice.signs != 0, choice.signs, np.where(pulls.round(DECIMALS) < 0, -1, 1))
    # Where each goes against its direction, the one that does so least.
    merits = (signs * pulls / np.sqrt(np.maximum(curvatures, TINY))).round(DECIMALS)
    item = among[int(merits[among].argmax())]
    return item, int(signs[item])


def _with_free_weights(choice: Choice, parabola: _Parabola, items: list[int]) -> list[int]:
    """Fill the card, then put the best item in the place of each in turn, until nothing changes."""

    def with_best(others: list[int]) -> list[int]:
        pulls, curvatures = parabola.beside(others)
        gains = gains_at_best_scale(np.where(choice.signs * pulls < 0, 0, np.abs(pulls)), curvatures)
        gains[others] = 0
        return [*others, int(gains.argmax())] if gains.max(initial=0) > choice.price else others

    for _ in range(_MOST_PASSES):
        before = set(items)
        while len(items) < choice.max_items and len(longer := with_best(items)) > len(items):
            items = longer
        for item in items[choice.n_kept :]:
            items = with_best([other for other in items if other != item])
        if set(items) == before:
            break
    return items


def _with_whole_points(choice: Choice, parabola: _Parabola, card: Card) -> list[int]:
    """One pass that tries every item, with every number of points, in each place of the card and in any free one."""
    points = dict(zip(card.items, card.fit.points.tolist(), strict=True))
    values = np.array([way * size for size in range(1, choice.max_points + 1) for way in (1, -1)])[:, None]
    for place in [*card.items[choice.n_kept :], *[-1] * (choice.max_items - len(points))]:
        points.pop(place, None)
        others, own = list(points), np.array(list(points.values()))
        between = own @ parabola.curvatures(others)
        pull, curvature = own @ parabola.pulls[others], own @ between[others]
        gains = gains_at_best_scale(
            pull + values * parabola.pulls, curvature + 2 * values * between + values**2 * parabola.diagonal
        )
        gains[values * choice.signs < 0] = gains[:, others] = 0
        if round(gains.max(initial=0) - gains_at_best_scale(pull, curvature), DECIMALS) > choice.price:
            value, item = np.unravel_index(gains.argmax(), gains.shape)
            points[int(item)] = float(values[value, 0])
        elif place < 0:
            break
    return list(points)
