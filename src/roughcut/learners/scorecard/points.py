"""The best whole points for given items, with the log-odds that one point is worth.

Each size of a point gives a start. A local search improves each start on a parabola that stands in for the deviance,
and the best of them are then improved on the deviance itself.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from roughcut._core.arrays import Array

# On the log-odds of each item. It keeps an item without exceptions from claiming certainty.
RIDGE = 0.3
# Deviances are compared to this many decimals, so that the last bit of a sum decides nothing.
DECIMALS = 6
# The least log-odds of a point: more points must always mean more risk.
_LEAST_SCALE = 1e-3
# The starts give the strongest item from one point up to this many times the most, which then caps it.
_N_STARTS, _OVERSHOOT = 10, 1.6
# So many of the starts' results are tried on the deviance itself.
_FINALISTS = 8
# Among more items than this, a move changes only one.
_MOST_FOR_PAIRS = 20
# Newton's method: the most steps, and the longest and a negligible step in log-odds.
_MOST_STEPS, _LONGEST_STEP, _SMALL_STEP = 40, 2.0, 1e-4
# Keeps a division finite.
TINY = 1e-9


@dataclass(frozen=True, eq=False)
class WholePoints:
    """The log-odds of a row are `base + scale * total`, where the total adds up the `points` of its items."""

    points: Array
    base: float
    scale: float
    deviance: float


@dataclass(frozen=True, eq=False)
class Rows:
    """The distinct rows of a `design[item, row]`, each with the weight and the mean target of those like it."""

    design: Array
    targets: Array
    weights: Array
    of_row: Array
    ridge: float

    @classmethod
    def merged(cls, design: Array, targets: Array, weights: Array, ridge: float) -> Self:
        of_row = np.zeros(len(targets), dtype=np.intp)
        for amounts in design:
            codes, values = pd.factorize(amounts)
            of_row = pd.factorize(of_row * len(values) + codes)[0]
        sizes = np.bincount(of_row, weights)
        distinct = np.zeros((len(design), len(sizes)))
        distinct[:, of_row] = design
        return cls(distinct, np.bincount(of_row, weights * targets) / np.maximum(sizes, TINY), sizes, of_row, ridge)

    @property
    def baseline(self) -> float:
        share = np.clip(np.average(self.targets, weights=self.weights), TINY, 1 - TINY)
        return float(np.log(share / (1 - share)))

    def deviances(self, log_odds: Array) -> Array:
        return np.asarray(2 * (np.logaddexp(0, log_odds) - self.targets * log_odds) @ self.weights)

    def free_fit(self) -> tuple[Array, Array]:
        """The best base and weights of any size, and the curvature of half the deviance there."""
        design = np.vstack([np.ones(len(self.targets)), self.design])
        ridges = np.array([TINY, *[self.ridge] * len(self.design)])
        fitted = np.array([self.baseline, *[0.0] * len(self.design)])
        for _ in range(_MOST_STEPS):
            risks = expit(fitted @ design)
            curvature = (design * (self.weights * risks * (1 - risks))) @ design.T + np.diag(ridges)
            step = np.linalg.solve(curvature, design @ (self.weights * (self.targets - risks)) - ridges * fitted)
            size = np.abs(step).max()
            fitted += step * min(1.0, _LONGEST_STEP / max(size, TINY))
            if size < _SMALL_STEP:
                break
        return fitted, curvature


def whole_points(
    design: Array,
    y: Array,
    weights: Array,
    *,
    fixed: Mapping[int, float] | None = None,
    signs: Sequence[int] | None = None,
    needed: Collection[int] = (),
    max_points: int = 5,
    ridge: float = RIDGE,
) -> WholePoints:
    """Search the points of the items in `design[item, row]`. An item that adds nothing may get 0.

    `y` is 1 for the class that points speak for and 0 for the other, or a probability. `fixed` gives some items'
    points by position. `signs` has 1 or -1 for an item whose points must not have the other sign, and else 0.
    An item that is `needed` has a sign, and gets at least one point.
    """
    rows = Rows.merged(design, np.asarray(y, dtype=np.float64), weights, ridge)
    directions = np.zeros(len(design)) if signs is None else np.array(signs)
    lowest, highest = (np.where(way * directions < 0, 0.0, way * max_points) for way in (-1, 1))
    for at in needed:
        (lowest if directions[at] > 0 else highest)[at] = directions[at]
    for at, own in (fixed or {}).items():
        lowest[at] = highest[at] = own
    if not len(design):
        return _best_of(np.zeros((1, 0)), rows, np.zeros(0))

    fitted, curvature = rows.free_fit()
    free = fitted[1:]
    # The base follows any change of the points, which takes its share out of the curvature.
    curvature = curvature[1:, 1:] - np.outer(curvature[0, 1:], curvature[0, 1:]) / curvature[0, 0]
    parabola = _Parabola(curvature, curvature @ free, lowest, highest)
    sizes = np.linspace(1, _OVERSHOOT * max_points, _N_STARTS) / max(np.abs(free).max(), TINY)
    starts = np.unique(np.clip(np.outer(sizes, free).round(DECIMALS).round(), lowest, highest), axis=0)
    moves = _moves(len(design), pairs=len(design) <= _MOST_FOR_PAIRS)
    ends = np.unique([parabola.climb(start, moves) for start in starts], axis=0)
    best = _best_of(parabola.best(ends), rows, free)
    while True:
        better = _best_of(parabola.best(parabola.neighbours(best.points, moves)), rows, free)
        if better.deviance >= best.deviance:
            return best
        best = better


def gains_at_best_scale(pulls: Array, curvatures: Array) -> Array:
    """On a parabola, the deviance that totals with these products gain once a point has its best worth."""
    return np.asarray((np.maximum(pulls, 0) ** 2 / np.maximum(curvatures, TINY)).round(DECIMALS))


@dataclass(frozen=True, eq=False)
class _Parabola:
    """The deviance near the free weights, and the limits of each item's points. A card is a line of points."""

    curvature: Array
    pulls: Array
    lowest: Array
    highest: Array

    def gains(self, cards: Array) -> Array:
        return gains_at_best_scale(cards @ self.pulls, ((cards @ self.curvature) * cards).sum(axis=1))

    def neighbours(self, card: Array, moves: Array) -> Array:
        cards = card + moves
        return np.asarray(cards[((cards >= self.lowest) & (cards <= self.highest)).all(axis=1)])

    def climb(self, card: Array, moves: Array) -> Array:
        while True:
            cards = self.neighbours(card, moves)
            if not (best := self.gains(cards).argmax()):
                return card
            card = cards[best]

    def best(self, cards: Array) -> Array:
        """Of cards that are multiples of one another, the smallest comes first."""
        return np.asarray(cards[np.lexsort((np.abs(cards).sum(axis=1), -self.gains(cards)))[:_FINALISTS]])


def _moves(n_items: int, pairs: bool) -> Array:
    """No change at all, and then a point more or less for each item, and for each two."""
    each = np.eye(n_items)
    both = product(combinations(each, 2) if pairs else (), (1, -1), (1, -1))
    return np.array([np.zeros(n_items), *each, *-each, *(way * one + other * two for (one, two), way, other in both)])


def _best_of(cards: Array, rows: Rows, free: Array) -> WholePoints:
    """Fit a base and a scale to each card by Newton's method, from the scale that comes nearest the `free` weights."""
    totals, squares = cards @ rows.design, (cards**2).sum(axis=1)
    means = totals @ rows.weights / rows.weights.sum()
    totals -= means[:, None]
    ridges, reaches = rows.ridge * squares + TINY, np.abs(totals).max(axis=1)
    bases, scales = np.full(len(cards), rows.baseline), np.maximum(cards @ free / (squares + TINY) / 2, _LEAST_SCALE)
    for _ in range(_MOST_STEPS):
        risks = expit(bases[:, None] + scales[:, None] * totals)
        errors, spreads = rows.weights * (rows.targets - risks), rows.weights * risks * (1 - risks)
        whole, mixed = spreads.sum(axis=1) + TINY, (spreads * totals).sum(axis=1)
        pulls = (errors * totals).sum(axis=1) - ridges * scales - mixed / whole * errors.sum(axis=1)
        curvatures = (spreads * totals**2).sum(axis=1) + ridges - mixed**2 / whole
        scale_steps = np.maximum(pulls / np.maximum(curvatures, TINY), _LEAST_SCALE - scales)
        base_steps = (errors.sum(axis=1) - mixed * scale_steps) / whole
        sizes = np.abs(base_steps) + np.abs(scale_steps) * reaches
        shares = np.minimum(1, _LONGEST_STEP / np.maximum(sizes, TINY))
        bases, scales = bases + shares * base_steps, scales + shares * scale_steps
        if sizes.max() < _SMALL_STEP:
            break
    deviances = (rows.deviances(bases[:, None] + scales[:, None] * totals) + ridges * scales**2).round(DECIMALS - 2)
    at = int(deviances.argmin())
    scale = float(scales[at]) if squares[at] else 1.0  # Without points, any scale will do.
    return WholePoints(cards[at] + 0.0, float(bases[at] - scale * means[at]), scale, float(deviances[at]))
