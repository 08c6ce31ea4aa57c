"""From the selections of each class, or of several bags, to the printed rules."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.text import significant
from roughcut._core.threads import Threads
from roughcut.learners.weighted.effects import Fitted
from roughcut.learners.weighted.losses import Loss
from roughcut.learners.weighted.refit import joint_coefficients
from roughcut.rules import Condition, Premise, Rule, Slope, Sum
from roughcut.rules.model.combiners import spread
from roughcut.rules.model.links import Link, ratio_of
from roughcut.rules.model.matching import tallies
from roughcut.table import Cases

# Weights are rounded to what a person can add up. Those of a bag, being means of many, are smaller.
DECIMALS, BAG_DECIMALS = 2, 3
# A slope's weight counts up to twenty times.
_MORE_FOR_A_SLOPE = 1
# A support that falls short of the least allowed by this share does so only by rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Term:
    """A weight for the class at position `label`. With no conditions, it is that class's base.

    It has the `tally` of all the rows that meet its conditions, if a pass over them has already added that up.
    """

    label: int
    conditions: tuple[Condition, ...]
    weight: float
    kept: bool = False
    slope: Slope | None = None
    tally: Array | None = field(default=None, compare=False, repr=False)

    @property
    def rule(self) -> tuple[frozenset[Condition], Slope | None]:
        """The same for all the terms that one rule can hold."""
        return frozenset(self.conditions), self.slope

    @property
    def key(self) -> Hashable:
        """The same for two terms that differ only in their weights."""
        return self.label, self.rule

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(condition.name for condition in self.conditions)

    @property
    def reach(self) -> float:
        """The size of the most that it adds."""
        return abs(self.weight) * (self.slope.steps if self.slope else 1)


@dataclass(frozen=True)
class Rounding:
    """To so many decimals: of the weights or, with `ratios`, of the ratios whose logarithms they are."""

    decimals: int
    ratios: bool = False

    def rounded(self, weights: Array, slope: Slope | None = None) -> Array:
        decimals = self.decimals + _MORE_FOR_A_SLOPE * bool(slope)
        if not self.ratios:
            return np.array([round(own, decimals) + 0.0 for own in weights.tolist()])
        # A ratio far from 1 has as many digits as one just above 1.
        ratios = [ratio_of(own) for own in weights.tolist()]
        return np.array(
            [math.log(round(own, decimals) if 0.5 <= own < 10 else significant(own, decimals + 1)) for own in ratios]
        )


@dataclass(frozen=True)
class Support:
    """The fewest rows that a rule may have `inside`, and `outside` unless it is a slope, which still varies."""

    inside: float
    outside: float

    def allows(self, support: float, n_rows: float, is_slope: bool) -> bool:
        left_out = math.inf if is_slope else n_rows - support
        return support >= self.inside * (1 - _ROUNDING) and left_out >= self.outside * (1 - _ROUNDING)


def terms_of(loss: Loss, labels: list[int], outputs: list[Fitted], row_weights: Array) -> list[Term]:
    """The rules of all outputs, with weights that are fitted to one another."""
    fits, ridges = [own.fit for own in outputs], [own.ridge for own in outputs]
    targets = np.array([own.task.targets for own in outputs])
    coefficients = joint_coefficients(loss, fits, ridges, targets, row_weights)
    terms = []
    for label, own, (base, *weights) in zip(labels, outputs, coefficients, strict=True):
        for effect, weight in zip(own.effects, weights, strict=True):
            slope = effect.slope and replace(effect.slope, spread=round(float(effect.amounts.std() * effect.steps), 4))
            terms.append(Term(label, effect.conditions, float(weight / effect.steps), effect.kept, slope))
        terms.append(Term(label, (), float(base)))
    return terms


def average(members: list[list[Term]]) -> list[Term]:
    """The mean of the members' totals, with equal rules merged."""
    merged: dict[Hashable, Term] = {}
    for term in (term for member in members for term in member):
        earlier = merged.get(term.key) or replace(term, weight=0.0)
        merged[term.key] = replace(earlier, weight=earlier.weight + term.weight / len(members))
    return list(merged.values())


def sum_of(terms: list[Term], link: Link, cases: Cases, support: Support, rounding: Rounding, threads: Threads) -> Sum:
    """Rules with rounded weights and their counts on all rows, with the most influential first."""
    outputs, n_rows = list(link.outputs(cases.target.n_outputs)), float(cases.counts.sum())
    base, by_rule = np.zeros(len(outputs)), dict[Hashable, list[Term]]()
    for term in terms:
        if term.conditions:
            by_rule.setdefault(term.rule, []).append(term)
        else:
            base[outputs.index(term.label)] += term.weight
    counts = [own[0].tally for own in by_rule.values() if own[0].tally is not None]
    if len(counts) < len(by_rule):
        counts = list(tallies([Premise(own[0].conditions) for own in by_rule.values()], cases, threads=threads))
    rules = []
    for own, tally in zip(by_rule.values(), counts, strict=True):
        weights, slope = np.zeros(len(outputs)), own[0].slope
        for term in own:
            weights[outputs.index(term.label)] += term.weight
        scores = rounding.rounded(weights, slope)
        summary = cases.target.summary(tally, _about(own, scores, link))
        if any(term.kept for term in own) or (scores.any() and support.allows(summary.support, n_rows, bool(slope))):
            rules.append(Rule(Premise(own[0].conditions), tuple(scores), summary, slope))
        else:
            # Its support was estimated from a sample, or it leaves out too few. The base takes over its mean effect.
            base += weights * summary.support / n_rows
    rules.sort(key=lambda rule: -significant(spread(rule, n_rows), 9))
    return Sum(tuple(rules), tuple(rounding.rounded(base).tolist()), link)


def _about(terms: list[Term], scores: Array, link: Link) -> int:
    """The class that a rule raises most. One that only lowers classes is about the one that it lowers most."""
    if len(scores) == 1:
        return link.raised_by(float(scores[0]))
    if not scores.any():
        return terms[0].label
    return int(scores.argmax() if scores.max() > 0 else scores.argmin())
