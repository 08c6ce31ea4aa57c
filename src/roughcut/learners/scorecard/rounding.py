"""Cuts that are easy to remember, such as 25 for 25.105, wherever they fit about as well."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.text import significant
from roughcut.learners.scorecard.choosing import Card, Choice
from roughcut.learners.scorecard.points import DECIMALS
from roughcut.rules import Condition
from roughcut.rules.model.condition import within
from roughcut.table import Table

# A rounder cut may add this much deviance, and this share of all of it.
_SLACK, _SHARE = 1.5, 2e-4
# It may move no more than this share of the rows on its smaller side.
_MOST_MOVED = 0.25
# Cuts are tried at multiples of these, times the cut's power of ten.
_STEPS = (1, 0.5, 0.1, 0.05, 0.01, 0.005, 0.001)


def with_round_cuts(
    card: Card,
    conditions: list[Condition],
    choice: Choice,
    table: Table,
    movable: Collection[int],
    is_usable: Callable[[Array], bool],
) -> tuple[list[Condition], Card]:
    """The conditions, with those of the `movable` items rounded, and the card with its points searched again."""
    conditions, choice = list(conditions), replace(choice, covers=choice.covers.copy())
    slack = _SLACK + _SHARE * card.fit.deviance
    for item in card.items:
        own, log_odds = conditions[item], card.log_odds(choice)
        if item not in movable or own.attribute.kind != "number" or (own.low is None) == (own.high is None):
            continue
        values = table.columns[table.position(own.name)].floats()
        for rivals in _rounder(own):
            covers = [within(rival, values) for rival in rivals]
            losses = [_loss(choice, card, log_odds, item, cover) if is_usable(cover) else math.inf for cover in covers]
            best = int(np.argmin(losses))
            if losses[best] > slack:
                continue
            # A cut between two common values is safer than one that lies on either, and parts the rows alike.
            if (covers[best] != choice.covers[item]).any() or (values == _cut(rivals[best])).mean() < _MOST_MOVED:
                conditions[item], choice.covers[item] = rivals[best], covers[best]
            break
    return conditions, Card.of(choice, card.items)


def _loss(choice: Choice, card: Card, log_odds: Array, item: int, cover: Array) -> float:
    """How much the deviance rises if the item covers these rows instead."""
    moved = np.flatnonzero(cover != choice.covers[item])
    weights, inside = choice.weights[moved], choice.weights @ choice.covers[item]
    is_twin = any(np.array_equal(cover, choice.covers[other]) for other in card.items if other != item)
    if is_twin or weights.sum() > _MOST_MOVED * min(inside, choice.weights.sum() - inside):
        return math.inf
    weight = card.fit.scale * card.fit.points[card.items.index(item)]
    before, change = log_odds[moved], np.where(cover[moved], weight, -weight)
    rises = np.logaddexp(0, before + change) - np.logaddexp(0, before) - choice.targets[moved] * change
    return round(float(2 * weights @ rises), DECIMALS)


def _cut(condition: Condition) -> float:
    return condition.low or condition.high or 0.0


def _rounder(condition: Condition) -> Iterator[list[Condition]]:
    """From the roundest on, the conditions with a cut on either side of its own, until that is as round itself."""
    cut = _cut(condition)
    if not cut:
        return
    for share in _STEPS:
        step = share * 10.0 ** math.floor(math.log10(abs(cut)))
        ends = [significant(way(round(cut / step, 9)) * step, 12) for way in (math.floor, math.ceil)]
        if ends[0] == ends[1]:
            return
        if condition.low is None:
            yield [replace(condition, high=end, high_closed=closed) for end in ends for closed in (True, False)]
        else:
            yield [replace(condition, low=end, low_closed=closed) for end in ends for closed in (False, True)]
