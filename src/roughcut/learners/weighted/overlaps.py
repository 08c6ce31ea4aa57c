"""Two slopes of one column that share an end, said as two that lie side by side. The sum stays the same."""

from dataclasses import replace
from itertools import permutations

from roughcut.learners.weighted.effects import Effect, Fitted, slope_between
from roughcut.rules import Slope


def without_overlaps(fitted: Fitted) -> Fitted:
    effects, weights = list(fitted.effects), fitted.fit.coefficients.copy()
    while found := _nested_pair(effects, fitted):
        inner, outer, rest, share = found
        effects[outer] = rest
        weights[inner + 1] += share * weights[outer + 1]
        weights[outer + 1] *= 1 - share
    return fitted if effects == fitted.effects else Fitted.of(fitted.task, effects, weights, fitted.ridge)


def _nested_pair(effects: list[Effect], fitted: Fitted) -> tuple[int, int, Effect, float] | None:
    """The positions of a slope and of a longer one around it, the rest of that, and the share of it that goes."""
    plain = [
        (at, own.slope) for at, own in enumerate(effects) if own.slope and len(own.conditions) == 1 and not own.kept
    ]
    for (inner, short), (outer, long) in permutations(plain, 2):
        if ends := _rest(short, long):
            share = (short.high - short.low) / (long.high - long.low)
            amounts = ((effects[outer].amounts - share * effects[inner].amounts) / (1 - share)).round(9).clip(0, 1)
            if fitted.task.support[amounts > 0].sum() >= max(fitted.task.min_support, 1e-9):
                is_whole = long.per >= 1 and all(end % 1 == 0 for end in ends)
                start = replace(effects[outer].conditions[0], low=ends[0])
                slope = slope_between(long.name, *ends, is_whole)
                return inner, outer, replace(effects[outer], conditions=(start,), amounts=amounts, slope=slope), share
    return None


def _rest(short: Slope, long: Slope) -> tuple[float, float] | None:
    if short.name == long.name and short.low == long.low and short.high < long.high:
        return short.high, long.high
    if short.name == long.name and short.high == long.high and short.low > long.low:
        return long.low, short.low
    return None
