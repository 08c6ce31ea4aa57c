"""Sums of rules that a row must raise to reach its goal, and the most that each move can add to them.

They only spare the search from trying what cannot work. Whether a change does work is for the model itself to say.
"""

import math
from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut.rules.changes.goals import Goal
from roughcut.rules.changes.moves import Lever, Moves
from roughcut.rules.model.combiners import Sum, Vote
from roughcut.rules.model.matching import design_of
from roughcut.rules.model.model import Model, Scored
from roughcut.rules.model.rule import Premise, Rule
from roughcut.rules.model.matching import Matcher, Matches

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
    levers = {at: lever for at, lever in enumerate(moves.levers) if lever.rows.name in names}
    sloping = rule.slope.name if rule.slope and len(names) > 1 else None
    plain = Premise(tuple(own for own in rule.conditions if own.name != sloping), None if sloping else rule.at_least)
    n_met = np.concatenate(_matcher(moves, plain).map(lambda matches: matches.met[0])).astype(np.intp)[:, None]
    for at, lever in levers.items():
        own_moves = np.flatnonzero(moves.lever_of == at)
        options = moves.options[:, own_moves]
        conditions = [condition for condition in rule.conditions if condition.name == lever.rows.name]
        before = np.array([lever.met[condition][:, None] for condition in conditions])
        after = np.array([lever.meets[condition][options] for condition in conditions])
        if len(names) == 1 or lever.rows.name == sloping:
            needed = len(conditions) if sloping else rule.premise.needed
            then = (after.sum(axis=0) >= needed) * _steps(rule, lever.options.values[options])
            now = (before.sum(axis=0) >= needed) * _steps(rule, lever.rows.values[:, None])
            gains[:, own_moves] += np.maximum(weight * (then - now), 0 if sloping else -np.inf)
            continue
        if weight > 0:
            helpful, wanted = (after & ~before).sum(axis=0), plain.needed - n_met
        else:
            helpful, wanted = (before & ~after).sum(axis=0), n_met - plain.needed + 1
        share = np.minimum(helpful / np.maximum(wanted, 1), 1) * (wanted > 0)
        if rule.slope:
            share = share * rule.slope.amounts(moves.table.columns[moves.table.position(rule.slope.name)].floats())[:, None]
        gains[:, own_moves] += abs(weight) * share


def _matcher(moves: Moves, premise: Premise) -> Matcher:
    return Matcher([premise], moves.table, moves.model.schema.missing_kinds)


def _steps(rule: Rule, values: Array) -> Array | float:
    return rule.slope.amounts(values) if rule.slope else 1.0
