"""From the selections of each class, or of several bags, to the printed rules."""

from dataclasses import dataclass, replace

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import Threads
from roughcut.learners.weighted.selection import Candidate, Selection, Task
from roughcut.learners.weighted.softmax import joint_weights
from roughcut.rules import Condition, Premise, Rule, Sum
from roughcut.rules.model.combiners import spread
from roughcut.rules.model.links import Logit, Softmax
from roughcut.rules.model.matching import tallies
from roughcut.rules.model.rule import rule_for_one_class
from roughcut.table import Cases


@dataclass(frozen=True)
class Term:
    """A weight for the class at position `label`. With no conditions, it is that class's base."""

    label: int
    conditions: tuple[Condition, ...]
    weight: float
    kept: bool = False


def terms_of(labels: list[int], selections: list[Selection], cases: Cases) -> list[Term]:
    weights = [selections[0].fit.weights] if len(selections) == 1 else joint_weights(selections, np.array(cases.costs))
    terms = []
    for label, selection, (base, *own) in zip(labels, selections, weights, strict=True):
        for rule, weight in zip(selection.rules, own, strict=True):
            if rule.shape is None:
                terms.append(Term(label, rule.conditions, float(weight), kept=True))
                continue
            slots, allowed, _ = rule.shape
            if _says_less_than_its_opposite(rule, selection.task):
                allowed, base, weight = 1 - allowed, base + weight, -weight
            terms.append(Term(label, selection.task.bins.conditions(slots, allowed), float(weight)))
        terms.append(Term(label, (), float(base)))
    return terms


def _says_less_than_its_opposite(rule: Candidate, task: Task) -> bool:
    """One condition that most rows meet is better said of the few that do not, so that the base is the usual case."""
    slots, allowed, _ = rule.shape or (np.zeros(0), np.zeros(0), None)
    used, outside = np.flatnonzero(slots >= 0), float(task.support[rule.cover == 0].sum())
    if len(used) != 1 or not task.min_support <= outside < task.support.sum() / 2:
        return False
    partition, own = task.bins.partitions[slots[used[0]]], allowed[used[0]]
    return bool(
        not partition.attribute.on_scale or own[0] or own[partition.n_parts - 1] or not own[: partition.n_parts].any()
    )


def average(members: list[list[Term]]) -> list[Term]:
    """The mean of the members' log-odds, with equal rules merged."""
    merged: dict[tuple[int, frozenset[Condition]], Term] = {}
    for term in (term for member in members for term in member):
        key = term.label, frozenset(term.conditions)
        earlier = merged.get(key) or replace(term, weight=0.0)
        merged[key] = replace(earlier, weight=earlier.weight + term.weight / len(members))
    return list(merged.values())


def sum_of(
    terms: list[Term], outputs: list[int], cases: Cases, min_support: float, decimals: int, threads: Threads
) -> Sum:
    """Rules with rounded weights and their counts on all rows, by class and with the most influential first."""
    base = np.zeros(len(cases.classes))
    for term in terms:
        base[term.label] += 0 if term.conditions else term.weight
    terms = [term for term in terms if term.conditions]
    counts, n_rows = tallies([Premise(term.conditions) for term in terms], cases, threads=threads), cases.counts.sum()
    by_output: dict[int, list[Rule]] = {label: [] for label in outputs}
    for term, own in zip(terms, counts, strict=True):
        weight = round(term.weight, decimals) + 0.0
        if term.kept or (weight and own.sum() >= min_support * (1 - 1e-9)):
            by_output[term.label].append(_rule(term, weight, own, cases))
        else:
            # Its support was only an estimate from a sample. The base takes over its mean effect.
            base[term.label] += term.weight * own.sum() / n_rows
    rules = [rule for own in by_output.values() for rule in sorted(own, key=lambda rule: -spread(rule, float(n_rows)))]
    link = Softmax() if cases.target.opposite(outputs[0]) is None else Logit(outputs[0])
    return Sum(tuple(rules), tuple((base[outputs].round(decimals) + 0.0).tolist()), link)


def _rule(term: Term, weight: float, counts: Array, cases: Cases) -> Rule:
    """Of two classes, a rule is about the one that it makes likelier."""
    premise, opposite = Premise(term.conditions), cases.target.opposite(term.label)
    if opposite is None:
        return rule_for_one_class(premise, weight, cases.target.summary(counts, term.label))
    return Rule(premise, (weight,), cases.target.summary(counts, opposite if weight < 0 else term.label))
