"""Growing and shortening one rule of VC-DomLEM, and finding the rows that it covers.

A rule is a bound for each attribute, or 0 where it has no condition. Larger offers are better, as in `Cones`.
"""

from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import bare_kernel, inline_kernel, inner_bare_kernel

# Most rules that fail do so within this many negative rows.
_STRETCH = 512


class Rows(NamedTuple):
    """Some rows, with `offers[attribute, row]`. Arrays may be longer than the number of rows that is in use."""

    offers: Array
    weights: Array


class Scales(NamedTuple):
    """By attribute: whether it is `plain`, and the offer of a gap that meets every condition."""

    plain: Array
    wild: Array


class Sides(NamedTuple):
    """The `goals` are still to be covered, the `positives` include them, and the `negatives` count against a rule.

    `barred` tells for each negative row whether no rule may cover it.
    """

    goals: Rows
    positives: Rows
    negatives: Rows
    barred: Array


@inline_kernel
def _meets(offer: int, bound: int, plain: bool, wild: int) -> bool:
    return (offer == bound) | (offer == wild) if plain else offer >= bound


@inner_bare_kernel
def _weight_meeting(offers: Array, weights: Array, count: int, bound: int, plain: bool, wild: int) -> float:
    total = 0.0
    for row in range(count):
        total += weights[row] * _meets(offers[row], bound, plain, wild)
    return total


@inner_bare_kernel
def _largest_below(offers: Array, count: int, limit: int) -> int:
    largest, below = np.int32(0), np.int32(limit)
    for row in range(count):
        largest = max(largest, offers[row] if offers[row] < below else np.int32(0))
    return int(largest)


@inner_bare_kernel
def _best_bound(goals: Array, n_goals: int, negatives: Array, n_negatives: int, wild: int) -> int:
    """The best goal's value leaves the fewest negatives. Loosen it as far as that lets in no more of them."""
    strictest = _largest_below(goals, n_goals, wild)
    floor, bound = np.int32(_largest_below(negatives, n_negatives, strictest)), np.int32(strictest)
    for row in range(n_goals):
        bound = min(bound, goals[row] if goals[row] > floor else np.int32(strictest))
    return int(bound)


@inner_bare_kernel
def _best_value(sides: Sides, counts: Array, attribute: int, wild: int, tallies: Array) -> int:
    """For a plain attribute. `tallies` is scratch, with a line for the negatives and one for the positives."""
    goals, negatives, positives = sides.goals.offers[attribute], sides.negatives, sides.positives
    for row in range(counts[0]):
        tallies[0, goals[row]] = tallies[1, goals[row]] = 0.0
    for row in range(counts[2]):
        tallies[0, negatives.offers[attribute, row]] += negatives.weights[row]
    for row in range(counts[1]):
        tallies[1, positives.offers[attribute, row]] += positives.weights[row]
    best = 0
    for row in range(counts[0]):
        value = goals[row]
        if 0 < value < wild and (
            best == 0 or (tallies[0, value], -tallies[1, value]) < (tallies[0, best], -tallies[1, best])
        ):
            best = value
    return best


@inner_bare_kernel
def _best_condition(sides: Sides, counts: Array, scales: Scales, rule: Array, tallies: Array) -> tuple[int, int]:
    """The attribute and bound with the fewest negatives, and then the most positives. The attribute is -1 if none."""
    goals, positives, negatives = sides.goals, sides.positives, sides.negatives
    best, best_bound, fewest, most = -1, 0, np.inf, -1.0
    for at in range(len(rule)):
        if rule[at]:
            continue
        plain, wild = scales.plain[at], scales.wild[at]
        if plain:
            bound = _best_value(sides, counts, at, wild, tallies)
        else:
            bound = _best_bound(goals.offers[at], counts[0], negatives.offers[at], counts[2], wild)
        if not bound:
            continue
        against = _weight_meeting(negatives.offers[at], negatives.weights, counts[2], bound, plain, wild)
        if against < fewest:
            best, best_bound, fewest, most = at, bound, against, -1.0
        elif against == fewest:
            if most < 0:  # Positives are counted only to break a tie.
                own = positives.offers[best]
                most = _weight_meeting(
                    own, positives.weights, counts[1], best_bound, scales.plain[best], scales.wild[best]
                )
            support = _weight_meeting(positives.offers[at], positives.weights, counts[1], bound, plain, wild)
            if support > most:
                best, best_bound, most = at, bound, support
    return best, best_bound


@inner_bare_kernel
def _copy_rows(source: Rows, chosen: Array, count: int, target: Rows) -> None:
    """`chosen` rises, so the two may be the same."""
    for attribute in range(len(source.offers)):
        old, new = source.offers[attribute], target.offers[attribute]
        for at in range(count):
            new[at] = old[chosen[at]]
    for at in range(count):
        target.weights[at] = source.weights[chosen[at]]


@inner_bare_kernel
def _narrow(source: Rows, count: int, scales: Scales, at: int, bound: int, chosen: Array, target: Rows) -> int:
    """Write the rows that meet the condition to `target`, and their positions to `chosen`. Returns their number."""
    kept, offers, plain, wild = 0, source.offers[at], scales.plain[at], scales.wild[at]
    for row in range(count):
        chosen[kept] = row
        kept += _meets(offers[row], bound, plain, wild)
    _copy_rows(source, chosen, kept, target)
    return kept


@inner_bare_kernel
def _mark_covered(offers: Array, start: int, stop: int, scales: Scales, rule: Array, covered: Array) -> None:
    """Write whether the rule covers each of these rows, from the start of `covered`."""
    for row in range(stop - start):
        covered[row] = True
    for at in range(len(rule)):
        own, bound, wild = offers[at, start:stop], rule[at], scales.wild[at]
        if bound and scales.plain[at]:
            for row in range(len(own)):
                covered[row] &= (own[row] == bound) | (own[row] == wild)
        elif bound:
            for row in range(len(own)):
                covered[row] &= own[row] >= bound


@inner_bare_kernel
def _is_acceptable(sides: Sides, scales: Scales, rule: Array, allowance: float, covered: Array) -> bool:
    against = 0.0
    for start in range(0, len(sides.barred), _STRETCH):
        stop = min(start + _STRETCH, len(sides.barred))
        _mark_covered(sides.negatives.offers, start, stop, scales, rule, covered)
        for row in range(start, stop):
            if covered[row - start]:
                against += sides.negatives.weights[row]
                if sides.barred[row] or against > allowance:
                    return False
    return True


class Scratch(NamedTuple):
    """`sides` holds the rows that the growing rule covers, and `counts` their numbers."""

    sides: Sides
    counts: Array
    chosen: Array
    covered: Array
    tallies: Array


@bare_kernel
def next_rule(
    sides: Sides, n_goals: int, scales: Scales, allowance: float, scratch: Scratch, rule: Array, added: Array
) -> int:
    """Write a `rule` for some goals, and the step at which each condition was `added`.

    The goals that it covers are removed, and the number of those that are left is returned.
    """
    counts, chosen, covered, narrowed, source = scratch.counts, scratch.chosen, scratch.covered, scratch.sides, sides
    counts[0], counts[1], counts[2] = n_goals, len(sides.positives.weights), len(sides.barred)
    for step in range(len(rule)):
        if _is_acceptable(sides, scales, rule, allowance, covered):
            break
        at, bound = _best_condition(source, counts, scales, rule, scratch.tallies)
        if at < 0:
            break
        rule[at], added[at] = bound, step
        counts[0] = _narrow(source.goals, counts[0], scales, at, bound, chosen, narrowed.goals)
        counts[1] = _narrow(source.positives, counts[1], scales, at, bound, chosen, narrowed.positives)
        counts[2] = _narrow(source.negatives, counts[2], scales, at, bound, chosen, narrowed.negatives)
        source = narrowed
    for at in range(len(rule)):
        bound, rule[at] = rule[at], 0
        if bound and not _is_acceptable(sides, scales, rule, allowance, covered):
            rule[at] = bound
    _mark_covered(sides.goals.offers, 0, n_goals, scales, rule, covered)
    n_left = 0
    for row in range(n_goals):
        chosen[n_left] = row
        n_left += not covered[row]
    _copy_rows(sides.goals, chosen, n_left, sides.goals)
    return n_left


@bare_kernel
def tally_rules(rows: Rows, classes: Array, scales: Scales, rules: Array, covered: Array, tallies: Array) -> None:
    """Add to `tallies[rule, class]` the weight of the rows that each rule covers."""
    for number in range(len(rules)):
        _mark_covered(rows.offers, 0, len(classes), scales, rules[number], covered)
        for row in range(len(classes)):
            if covered[row]:
                tallies[number, classes[row]] += rows.weights[row]


@bare_kernel
def mark_needed(offers: Array, scales: Scales, rules: Array, covered: Array, n_covering: Array, needed: Array) -> None:
    """Visit the rules in turn, and drop each whose rows are all covered by others. `n_covering` starts at zero."""
    count = len(n_covering)
    for number in range(len(rules)):
        _mark_covered(offers, 0, count, scales, rules[number], covered)
        for row in range(count):
            n_covering[row] += covered[row]
    for number in range(len(rules)):
        _mark_covered(offers, 0, count, scales, rules[number], covered)
        alone = False
        for row in range(count):
            alone |= covered[row] & (n_covering[row] == 1)
        needed[number] = alone
        if not alone:
            for row in range(count):
                n_covering[row] -= covered[row]
