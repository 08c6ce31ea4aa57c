"""The refit of a sum of rules, for every kind of target."""

from dataclasses import replace

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import note
from roughcut._core.text import counted
from roughcut._core.threads import ONE_THREAD
from roughcut.learners.refitting.points import as_card
from roughcut.learners.refitting.problems import Hazards, Problem, Ranks
from roughcut.learners.refitting.restraint import share_kept
from roughcut.learners.refitting.rows import Rows
from roughcut.learners.refitting.weights import Design
from roughcut.learners.weighted.assembly import BAG_DECIMALS, DECIMALS, Rounding, Support, Term, sum_of
from roughcut.learners.weighted.hazards import RiskSets
from roughcut.learners.weighted.measured_objectives import (
    AmountObjective,
    GammaObjective,
    HazardObjective,
    PoissonObjective,
    SquaredObjective,
)
from roughcut.learners.weighted.objectives import ClassObjective, Finish, Objective, OrderObjective
from roughcut.rules import Sum
from roughcut.rules.edits.draft import Entry, identity
from roughcut.rules.model.links import Cumulative, Hazard, Identity, Link, Logit, Points
from roughcut.rules.model.model import Model
from roughcut.rules.model.points import in_points, is_card
from roughcut.table import Cases
from roughcut.table.measured import Counts, Quantity
from roughcut.table.target import Classes
from roughcut.table.wild_values import tamed

# More rows than this hardly change a few weights, so those are fitted on a sample. The counts use every row.
_FITTED_ROWS = 200_000


def refitted_sum(combiner: Sum, entries: tuple[Entry, ...], rows: Rows) -> Sum:
    link, cases = combiner.link, rows.cases
    objective = _objective(link, cases)
    # With `rows` counting from 0, the sample tells which of the original's rows it has.
    sample = replace(cases, rows=None).sample(_FITTED_ROWS, np.random.default_rng(0))
    problem, unit = _problem(objective, link, sample), _unit(objective, link, cases)
    design = Design.of(entries, sample.table, len(objective.outputs), unit)
    if isinstance(objective, AmountObjective):
        problem = problem.over_dispersion(design.totals(design.fitted(problem)))
    coefficients = design.fitted(problem)
    if rows.original_table is not None:
        totals = design.totals(coefficients)
        restraint = _restraint(rows, sample, problem, unit)
        coefficients = design.with_bases(problem, design.nearest(totals + restraint, problem.derivatives(totals)[1]))
    terms, is_fine = _terms(entries, design, coefficients, objective), _needs_more_decimals(rows.original, link)
    finish = Finish(cases, lambda: sample, Support(0, objective.least_support(cases)), is_fine, ONE_THREAD)
    if isinstance(problem, Ranks) and isinstance(link, Cumulative):
        thresholds = problem.thresholds(design.totals(coefficients)[0] - coefficients[0, 0])
        found = _ordinal_sum(terms, link, thresholds, finish)
    else:
        found = objective.finished(terms, finish)
    found = _in_order(found, entries)
    if isinstance(link, Points) and is_card(rows.original):
        found = as_card(found, entries, link, sample)
    elif isinstance(link, Points):
        found = in_points(found, link, float(cases.weights.sum()))
    _note_spent(found, entries)
    # Rounding must not touch a fixed weight.
    pairs = zip(found.rules, entries, strict=True)
    return replace(
        found, rules=tuple(replace(rule, scores=own.rule.scores) if own.fixed else rule for rule, own in pairs)
    )


def _ordinal_sum(terms: list[Term], link: Cumulative, thresholds: Array, finish: Finish) -> Sum:
    """The objective's own finish would stretch the weights, the fixed ones too."""
    # Thresholds stay one last digit apart, so that every class keeps a chance.
    gaps = np.arange(len(thresholds)) / 10**DECIMALS
    apart = (np.maximum.accumulate(thresholds.round(DECIMALS) - gaps) + gaps).round(DECIMALS) + 0.0
    link, rounding = (
        replace(link, thresholds=tuple(apart.tolist())),
        Rounding(BAG_DECIMALS if finish.is_bag else DECIMALS),
    )
    return sum_of([term for term in terms if term.conditions], link, finish.cases, finish.support, rounding, ONE_THREAD)


def with_wild_values_tamed(cases: Cases) -> Cases:
    if not isinstance(cases.target, Quantity | Counts):
        return cases
    y = tamed(cases.y, cases.target, cases.frequencies)
    if n_wild := int((y != cases.y).sum()):
        note(
            f"In {counted(n_wild, 'row')} the outcome lies far beyond all others, so the weights are fitted to a "
            "nearer value, as in fit. Keep it with --keep-wild (in Python, keep_wild=True)."
        )
    return replace(cases, y=y)


def _objective(link: Link, cases: Cases) -> Objective:
    if isinstance(link, Hazard):
        return HazardObjective()
    if isinstance(link, Cumulative):
        return OrderObjective(link.order)
    if isinstance(cases.target, Counts):
        return PoissonObjective(cases)
    if isinstance(cases.target, Quantity):
        return GammaObjective(cases) if cases.target.relative else SquaredObjective(cases)
    return ClassObjective(cases.target.classes, link.outcome if isinstance(link, Logit) else None, None)


def _problem(objective: Objective, link: Link, cases: Cases) -> Problem:
    weights = np.array([cases.fit_weights])
    if isinstance(link, Hazard):
        return Hazards(objective.loss, np.array([cases.y["amount"]]), weights, RiskSets.of(cases.y))
    if isinstance(link, Cumulative):
        return Ranks(objective.loss, np.array([np.argsort(link.order)[cases.y]]), weights)
    responses = [objective.response(cases, output) for output in objective.outputs]
    if len(responses) == 1:
        weights = np.array([responses[0].weights])
    return Problem(objective.loss, np.array([own.targets for own in responses]), weights.repeat(len(responses), axis=0))


def _unit(objective: Objective, link: Link, cases: Cases) -> float:
    """The printed weight that a coefficient of 1 stands for. The objective of a number scales its target."""
    if isinstance(link, Points):
        return link.factor
    if not isinstance(link, Identity):
        return 1.0
    return float(np.ptp(cases.y["amount"]) / (np.ptp(objective.response(cases, 0).targets) or 1.0)) or 1.0


def _restraint(rows: Rows, sample: Cases, problem: Problem, unit: float) -> Array:
    """By output and row, how far the original's totals stay behind those of a plain fit of its rules."""
    assert rows.original_table is not None
    entries = [Entry.of(rule, "") for rule in rows.original.rules if any(rule.scores)]
    design = Design.of(entries, rows.original_table.take(sample.positions), len(problem.targets), unit)
    own, plain = design.totals(design.with_bases(problem, design.start)), design.totals(design.fitted(problem))
    # Along a straight way, the deviance falls by the mean of the gradients at its ends, twice.
    gain = float(((plain - own) * (problem.derivatives(own)[0] + problem.derivatives(plain)[0])).sum())
    return np.asarray(share_kept(rows.original, rows.cases, gain) * (own - plain))


def _needs_more_decimals(original: Model, link: Link) -> bool:
    """A bag's log-odds have one more decimal, and those that become points should not be rounded twice."""
    if not isinstance(original.target, Classes):
        return False
    scores = [score for rule in original.rules if not rule.slope for score in rule.scores]
    return isinstance(link, Points) or any(own != round(own, DECIMALS) for own in scores)


def _terms(entries: tuple[Entry, ...], design: Design, coefficients: Array, objective: Objective) -> list[Term]:
    """In the objective's own units."""
    terms = []
    for output, (label, (base, *own)) in enumerate(zip(objective.outputs, coefficients.tolist(), strict=True)):
        for entry, coefficient, amounts in zip(entries, own, design.amounts[1:], strict=True):
            slope = entry.rule.slope
            if slope:
                slope = replace(slope, spread=round(float(amounts.std(dtype=np.float64) * slope.steps), 4))
            if entry.signs[output] is not None:
                terms.append(
                    Term(label, entry.rule.conditions, coefficient / (slope.steps if slope else 1), True, slope)
                )
        terms.append(Term(label, (), base))
    return terms


def _in_order(found: Sum, entries: tuple[Entry, ...]) -> Sum:
    by_identity = {identity(rule.premise, rule.slope): rule for rule in found.rules}
    return replace(found, rules=tuple(by_identity[identity(own.rule.premise, own.rule.slope)] for own in entries))


def _note_spent(found: Sum, entries: tuple[Entry, ...]) -> None:
    spent = [entry for entry, rule in zip(entries, found.rules, strict=True) if not (entry.fixed or any(rule.scores))]
    if spent:
        named = spent[0].name if len(spent) == 1 else ", ".join(entry.place for entry in spent)
        note(
            f"{named}: beside the other rules, these rows show no effect in the stated direction, so it counts for "
            "nothing. Drop it, or leave out its weight and its THEN part to let the rows choose the direction."
        )
