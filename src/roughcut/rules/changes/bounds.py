"""Sums of rules that a row must raise to reach its goal, and the most that each move can add to them.

They only spare the search from trying what cannot work. Whether a change does work is for the model itself to say.
"""

import math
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
class Bound:
    """No moves can reach the goal unless their `gains[row, move]` add up to the row's `needs`."""

    needs: Array
    gains: Array


@dataclass(frozen=True, eq=False)
class _Margin:
    """At the goal, the rules that match have `weights` that add up to at least `least`."""

    weights: Array
    least: float


def bounds_of(moves: Moves, goal: Goal) -> list[Bound]:
    model, table = moves.model, moves.table
    amounts = design_of(model.rules, table, model.schema.missing_kinds)
    bounds = []
    for margin in _margins(model, goal):
        gains = np.zeros(moves.sizes.shape)
        for rule, weight in zip(model.rules, margin.weights.tolist(), strict=True):
            if weight:
                _add_gains(gains, moves, rule, weight)
        leeway = _LEEWAY * (1 + np.abs(margin.weights).sum())
        bounds.append(Bound(margin.least - leeway - margin.weights @ amounts, gains))
    return bounds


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


def _add_gains(gains: Array, moves: Moves, rule: Rule, weight: float) -> None:
    """Exact for a rule on one attribute. Of any other, each move gets its share of the best that could happen."""
    names = {condition.name for condition in rule.conditions}
    shared = None if len(names) == 1 else _Shared.of(moves, rule, weight)
    for at, lever in enumerate(moves.levers):
        if lever.rows.name not in names:
            continue
        own_moves = np.flatnonzero(moves.lever_of == at)
        options = moves.options[:, own_moves]
        conditions = [condition for condition in rule.conditions if condition.name == lever.rows.name]
        before = np.array([lever.met[condition][:, None] for condition in conditions])
        after = np.array([lever.meets[condition][options] for condition in conditions])
        if shared and lever.rows.name != shared.sloping:
            helpful = (after & ~before if weight > 0 else before & ~after).sum(axis=0)
            gains[:, own_moves] += shared.prize * np.minimum(helpful / np.maximum(shared.wanted, 1), 1)
            continue
        needed = len(conditions) if shared else rule.premise.needed
        then = (after.sum(axis=0) >= needed) * _steps(rule, lever.options.values[options])
        now = (before.sum(axis=0) >= needed) * _steps(rule, lever.rows.values[:, None])
        gain = weight * (then - now)
        gains[:, own_moves] += np.maximum(gain, 0) * shared.may_hold if shared else gain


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
    def of(cls, moves: Moves, rule: Rule, weight: float) -> Self:
        table, free = moves.table, {lever.rows.name for lever in moves.levers}
        sloping = rule.slope.name if rule.slope else None
        plain = Premise(tuple(own for own in rule.conditions if own.name != sloping), rule.at_least)
        fixed = Premise(tuple(own for own in plain.conditions if own.name not in free))
        counts = Matcher([plain, fixed], table, moves.model.schema.missing_kinds).map(lambda matches: matches.met)
        n_met, n_fixed_met = np.concatenate(counts, axis=1).astype(np.intp)[:, :, None]
        may_hold = n_fixed_met + len(plain.conditions) - len(fixed.conditions) >= plain.needed
        wanted = plain.needed - n_met if weight > 0 else n_met - plain.needed + 1
        steps = _steps(rule, table.columns[table.position(sloping)].floats()[:, None]) if sloping else 1.0
        return cls(sloping, abs(weight) * steps * (may_hold & (wanted > 0)), wanted, may_hold)


def _steps(rule: Rule, values: Array) -> Array | float:
    return rule.slope.amounts(values) if rule.slope else 1.0
