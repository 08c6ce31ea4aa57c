"""From the premises that local reducts give to a model that votes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.rules import Condition, Decision, Premise, Rule, RuleSet, Vote
from roughcut.rules.model.condition import condition_of_value
from roughcut.rules.model.rule import rule_for_one_class
from roughcut.rules.preparation import Preparation
from roughcut.sets.local_reducts import Premises
from roughcut.table import Cases, Column
from roughcut.table.schema import Schema
from roughcut.table.target import Classes


def voting_model(
    cases: Cases,
    domains: tuple[Array, ...],
    by_length: list[Premises],
    method: str,
    missing_kinds: bool,
    blanks_match: bool,
) -> RuleSet:
    """Each rule's vote is its strength. Ties go to the larger class, and so do rows that no rule covers."""
    attribute_of = np.repeat(np.arange(len(domains)), [len(domain) for domain in domains])
    values = np.concatenate(domains)
    conditions = np.empty(len(values), dtype=object)
    for premises in by_length:
        for item in np.flatnonzero(np.bincount(premises.items.ravel())).tolist():
            if conditions[item] is None:
                own = _condition(cases.table.columns[attribute_of[item]], values[item])
                conditions[item] = replace(own, missing=True) if blanks_match else own
    rules = tuple(rule for premises in by_length for rule in _rules(premises, conditions, cases.target.classes))
    names = {own.name for own in conditions if own is not None}
    draft = replace(Schema.plain(cases.table.attributes, cases.table.named), missing_kinds=missing_kinds).using(names)
    larger_first = tuple(np.argsort(-cases.counts, kind="stable").tolist())
    decision = Decision.likeliest(cases.prior, cases.target.classes.positive(None, cases.counts))
    return RuleSet(
        combiner=Vote((rules,), tuple(cases.prior.tolist())),
        schema=Preparation(cases, exact=True, own_gaps=True, prescribed=()).schema(draft, cases.table),
        target=cases.target,
        tally=tuple(cases.counts.tolist()),
        decision=replace(decision, preference=larger_first),
        method=method,
    )


def _condition(column: Column, value: float) -> Condition:
    """The test for one entry of the column's domain, in which NaN stands for a gap."""
    attribute = column.attribute
    if np.isinf(value):
        raise RoughcutError(f"Column {column.name!r} holds {value}, which no rule can name. Cut or replace it first.")
    if attribute.on_scale or np.isnan(value):
        return condition_of_value(attribute, float(value))
    return Condition(attribute, values=(column.levels[int(value)],))


def _rules(premises: Premises, conditions: Array, target: Classes) -> Iterator[Rule]:
    """The strongest first."""

    @cache
    def conclusion(label: int, counts: tuple[int, ...]) -> Rule:
        return rule_for_one_class(Premise(()), counts[label], target.summary(counts, label))

    strengths = premises.counts[np.arange(len(premises.labels)), premises.labels]
    order = np.lexsort((premises.labels, *premises.items.T[::-1], -strengths))
    # Lists by column, zipped, are much cheaper than a list for each rule.
    tests = (
        zip(*conditions[premises.items[order].T].tolist(), strict=True) if premises.items.size else [()] * len(order)
    )
    tallies = zip(*premises.counts[order].T.tolist(), strict=True)
    for own, shared in zip(tests, map(conclusion, premises.labels[order].tolist(), tallies), strict=True):
        yield Rule(Premise(own), shared.scores, shared.summary)
