"""Sums of rules that a row must raise to reach its goal, and the most that each move can add to them.

They only spare the search from trying what cannot work. Whether a change does work is for the model itself to say.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.rules.changes.goals import Goal
from roughcut.rules.changes.moves import Moves
from roughcut.rules.model.combiners import Sum, Vote
from roughcut.rules.model.matching import Matcher, design_of
from roughcut.rules.model.model import Model, Scored
from roughcut.rules.model.rule import Premise, Rule

_PROBES = 20_001
# Room for rounding, as a share of all the weights together.
_LEEWAY = 1e-9


@dataclass(frozen=True, eq=False)
class Bounds:
    """No moves can reach the goal unless, for each bound, their `gains[row, move]` add up to the row's `needs`.

    The bounds are the last axis. Among many classes, there is one for each rival.
    """

    needs: Array
    gains: Array


@dataclass(frozen=True, eq=False)
class _Margin:
    """At the goal, the rules that match have `weights` that add up to at least `least`."""

    weights: Array
    least: float


def bounds_of(moves: Moves, goal: Goal) -> Bounds:
    model, table = moves.model, moves.table
    margins = _margins(model, goal)
    weights = np.reshape([margin.weights for margin in margins], (len(margins), len(model.rules))).T
    least = np.array([margin.least for margin in margins]) - _LEEWAY * (1 + np.abs(weights).sum(axis=0))
    # The rules of the wanted class count the same against every rival.
    gains, for_all = np.zeros((*moves.sizes.shape, len(margins))), np.zeros(moves.sizes.shape)
    for rule, own in zip(model.rules, weights, strict=True):
        for sign in (sign for sign in (1, -1) if (sign * own > 0).any()):
            # A rule's gains are in proportion to the size of its weight, so they are worked out once for all bounds.
            for span, unit in _gains(moves, rule, sign):
                if (own == own[0]).all():
                    for_all[:, span] += unit * abs(own[0])
                    continue
                for bound in np.flatnonzero(sign * own > 0):
                    gains[:, span, bound] += unit * abs(own[bound])
    gains += for_all[:, :, None]
    return Bounds(least - design_of(model.rules, table, model.schema.missing_kinds).T @ weights, gains)


def most_bounds(model: Model) -> int:
    return max(model.target.n_outputs - 1, 2)


def _margins(model: Model, goal: Goal) -> list[_Margin]:
    combiner = model.combiner
    scores = np.array([rule.scores for rule in model.rules])
    if isinstance(combiner, Sum) and len(combiner.base) == 1:
        return _of_one_total(model, combiner, goal, scores[:, 0])
    is_one_count = isinstance(combiner, Vote) and len(combiner.camps) == 1
    if len(goal.classes) != 1 or not (is_one_count or isinstance(combiner, Sum)):
        return []
    [wanted], margins = goal.classes, []
    for rival in range(scores.shape[1]):
        if rival == wanted or not (odds := _least_odds(model, wanted, rival)):
            continue
        if isinstance(combiner, Sum):
            head_start = combiner.base[wanted] - combiner.base[rival]
            margins.append(_Margin(scores[:, wanted] - scores[:, rival], math.log(odds) - head_start))
        else:
            margins.append(_Margin(scores[:, wanted] - odds * scores[:, rival], 0.0))
    return margins


def _least_odds(model: Model, wanted: int, rival: int) -> float:
    """Wherever the wanted class is chosen, it is at least so many times as likely as the rival. 0 says nothing."""
    threshold, positive = model.decision.threshold, model.decision.positive
    if threshold is None or positive not in (wanted, rival):
        return 1.0
    if not 1e-3 < threshold < 1 - 1e-3:
        return 0.0
    odds = threshold / (1 - threshold)
    return odds if wanted == positive else 1 / odds / (model.target.n_outputs - 1)


def _of_one_total(model: Model, combiner: Sum, goal: Goal, weights: Array) -> list[_Margin]:
    """The link is asked at which totals the goal is reached, so any link will do."""
    reaches = weights * [rule.slope.steps if rule.slope else 1 for rule in model.rules]
    sums = np.linspace(reaches[reaches < 0].sum(), reaches[reaches > 0].sum(), _PROBES)
    predictions = combiner.link.predictions(combiner.base[0] + sums[None, :]).T
    reached = np.flatnonzero(goal.is_reached(model, Scored(predictions, np.ones(_PROBES, dtype=bool))))
    if not len(reached):
        return [_Margin(weights, math.inf)]
    from_below = [_Margin(weights, sums[reached[0] - 1])] if reached[0] > 0 else []
    return from_below + ([_Margin(-weights, -sums[reached[-1] + 1])] if reached[-1] < _PROBES - 1 else [])


def _gains(moves: Moves, rule: Rule, sign: int) -> Iterator[tuple[slice, Array]]:
    """Of the moves of each lever that the rule tests, by row and move, if its weight is 1 or -1.

    Exact for a rule on one attribute. Of any other, each move gets its share of the best that could happen.
    """
    names = {condition.name for condition in rule.conditions}
    shared = None if len(names) == 1 else _Shared.of(moves, rule, sign)
    for lever, span in zip(moves.levers, moves.spans, strict=True):
        if lever.rows.name not in names:
            continue
        options = moves.options[:, span]
        conditions = [condition for condition in rule.conditions if condition.name == lever.rows.name]
        before = np.array([lever.met[condition][:, None] for condition in conditions])
        after = np.array([lever.meets[condition] for condition in conditions])
        if shared and lever.rows.name != shared.sloping:
            after = after[:, options]
            helpful = (after & ~before if sign > 0 else before & ~after).sum(axis=0)
            yield span, shared.prize * np.minimum(helpful / np.maximum(shared.wanted, 1), 1)
            continue
        needed = len(conditions) if shared else rule.premise.needed
        then = ((after.sum(axis=0) >= needed) * _steps(rule, lever.options.values)).take(options)
        now = (before.sum(axis=0) >= needed) * _steps(rule, lever.rows.values[:, None])
        gain = sign * (then - now)
        yield span, np.maximum(gain, 0) * shared.may_hold if shared else gain


@dataclass(frozen=True, eq=False)
class _Shared:
    """A rule on several attributes, apart from any that is `sloping`. Each array has a line for each row.

    The `prize` is won once the `wanted` number of conditions have turned. `may_hold` is false where columns that cannot
    change keep the row out of the rule.
    """

    sloping: str | None
    prize: Array
    wanted: Array
    may_hold: Array

    @classmethod
    def of(cls, moves: Moves, rule: Rule, sign: int) -> Self:
        table, free = moves.table, {lever.rows.name for lever in moves.levers}
        sloping = rule.slope.name if rule.slope else None
        plain = Premise(tuple(own for own in rule.conditions if own.name != sloping), rule.at_least)
        fixed = Premise(tuple(own for own in plain.conditions if own.name not in free))
        counts = Matcher([plain, fixed], table, moves.model.schema.missing_kinds).map(lambda matches: matches.met)
        n_met, n_fixed_met = np.concatenate(counts, axis=1).astype(np.intp)[:, :, None]
        may_hold = n_fixed_met + len(plain.conditions) - len(fixed.conditions) >= plain.needed
        wanted = plain.needed - n_met if sign > 0 else n_met - plain.needed + 1
        steps = _steps(rule, table.columns[table.position(sloping)].floats()[:, None]) if sloping else 1.0
        return cls(sloping, steps * (may_hold & (wanted > 0)), wanted, may_hold)


def _steps(rule: Rule, values: Array) -> Array | float:
    return rule.slope.amounts(values) if rule.slope else 1.0
