"""From the selections of each class, or of several bags, to the printed rules."""

from dataclasses import dataclass, replace

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import Threads
from roughcut.learners.weighted.losses import Loss
from roughcut.learners.weighted.records import Shape
from roughcut.learners.weighted.refit import joint_coefficients
from roughcut.learners.weighted.selection import Selection
from roughcut.learners.weighted.task import Task
from roughcut.rules import Condition, Premise, Rule, Sum
from roughcut.rules.model.combiners import spread
from roughcut.rules.model.links import Link
from roughcut.rules.model.matching import tallies
from roughcut.table import Cases

# Weights are rounded to what a person can add up. Those of a bag, being means of many, are smaller.
DECIMALS, BAG_DECIMALS = 2, 3
# A support that falls short of the least allowed by this share does so only by rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Term:
    """A weight for the class at position `label`. With no conditions, it is that class's base."""

    label: int
    conditions: tuple[Condition, ...]
    weight: float
    kept: bool = False


def terms_of(loss: Loss, labels: list[int], selections: list[Selection], row_weights: Array) -> list[Term]:
    """The rules of all outputs as conditions on the columns, with weights that are fitted to one another."""
    fits, ridges = [own.fit for own in selections], [own.penalty.ridge for own in selections]
    targets = np.array([own.task.targets for own in selections])
    coefficients = joint_coefficients(loss, fits, ridges, targets, row_weights)
    terms = []
    for label, selection, (base, *weights) in zip(labels, selections, coefficients, strict=True):
        for rule, weight in zip(selection.rules, weights, strict=True):
            shape = rule.shape
            if shape is None:
                terms.append(Term(label, rule.conditions, float(weight), kept=True))
                continue
            if _says_less_than_its_opposite(shape, rule.cover, selection.task):
                shape, base, weight = shape._replace(allowed=1 - shape.allowed), base + weight, -weight
            terms.append(Term(label, selection.task.bins.conditions(shape), float(weight)))
        terms.append(Term(label, (), float(base)))
    return terms


def _says_less_than_its_opposite(shape: Shape, cover: Array, task: Task) -> bool:
    """One condition that most rows meet is better said of the few that do not, so that the base is the usual case."""
    conditions, outside = shape.conditions(), float(task.support[cover == 0].sum())
    if len(conditions) != 1 or not task.min_support <= outside < task.support.sum() / 2:
        return False
    [(attribute, allowed)] = conditions
    partition = task.bins.partitions[attribute]
    allowed = allowed[: partition.n_parts]
    # The opposite of a range with two ends would be two conditions.
    return bool(not partition.attribute.on_scale or allowed[0] or allowed[-1] or not allowed.any())


def average(members: list[list[Term]]) -> list[Term]:
    """The mean of the members' totals, with equal rules merged."""
    merged: dict[tuple[int, frozenset[Condition]], Term] = {}
    for term in (term for member in members for term in member):
        key = term.label, frozenset(term.conditions)
        earlier = merged.get(key) or replace(term, weight=0.0)
        merged[key] = replace(earlier, weight=earlier.weight + term.weight / len(members))
    return list(merged.values())


def sum_of(terms: list[Term], link: Link, cases: Cases, min_support: float, decimals: int, threads: Threads) -> Sum:
    """Rules with rounded weights and their counts on all rows, by class and with the most influential first."""
    outputs, base = list(link.outputs(len(cases.classes))), np.zeros(len(cases.classes))
    for term in terms:
        base[term.label] += 0 if term.conditions else term.weight
    terms = [term for term in terms if term.conditions]
    counts, n_rows = tallies([Premise(term.conditions) for term in terms], cases, threads=threads), cases.counts.sum()
    by_output: dict[int, list[Rule]] = {label: [] for label in outputs}
    for term, own in zip(terms, counts, strict=True):
        weight = round(term.weight, decimals) + 0.0
        if term.kept or (weight and own.sum() >= min_support * (1 - _ROUNDING)):
            by_output[term.label].append(_rule(replace(term, weight=weight), outputs, own, cases))
        else:
            # Its support was only an estimate from a sample. The base takes over its mean effect.
            base[term.label] += term.weight * own.sum() / n_rows
    rules = [rule for own in by_output.values() for rule in sorted(own, key=lambda rule: -spread(rule, float(n_rows)))]
    return Sum(tuple(rules), tuple((base[outputs].round(decimals) + 0.0).tolist()), link)


def _rule(term: Term, outputs: list[int], counts: Array, cases: Cases) -> Rule:
    """A rule that speaks against its class is about the opposite one, if the target has such a thing."""
    opposite = cases.target.opposite(term.label)
    about = opposite if term.weight < 0 and opposite is not None else term.label
    scores = tuple(term.weight if output == term.label else 0.0 for output in outputs)
    return Rule(Premise(term.conditions), scores, cases.target.summary(counts, about))
