"""Ordered lists and votes, whose scores are counted from each rule's own rows."""

from dataclasses import replace

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, note
from roughcut.learners.refitting.restraint import share_kept
from roughcut.learners.refitting.rows import Rows
from roughcut.learners.rough_set.classifier import printable_shares
from roughcut.rules import First, Rule, Vote
from roughcut.rules.edits.draft import Entry
from roughcut.rules.model.matching import Matcher, tallies
from roughcut.rules.model.model import Model
from roughcut.rules.model.rule import rule_for_one_class
from roughcut.table import Cases, Table

# A rule's rates count this many more rows, which have the shares of the whole table.
_IMAGINED_ROWS = 2.0
_LEAST_PROBABILITY = 1e-6
_VOTE_DECIMALS = 4
_CALIBRATION_STEPS = 200


def check_countable(model: Model) -> None:
    if isinstance(model.combiner, Vote) and not model.schema.missing_kinds:
        raise RoughcutError(
            f"The votes of the method {model.method} are not counted as MLEM2's are, so they cannot be fitted again. "
            "Edit them by hand with with_rules, or fit a new model."
        )


def recounted_list(combiner: First, entries: tuple[Entry, ...], rows: Rows) -> First:
    cases = rows.cases
    answering = _answering(combiner, cases.table)
    counts = _counts(answering, len(entries), cases, cases.weights)
    logs, restraint = np.log(_rates(answering, len(entries), cases)), _restraint(rows)
    free = [at for at, entry in enumerate(entries) if not entry.fixed]
    for at in free:
        logs[at] += np.average(restraint[answering == at], axis=0, weights=cases.weights[answering == at])
    masses = _counts(answering, len(entries), cases, cases.fit_weights * cases.evidence)
    fitted = dict(zip(free, _calibrated(np.exp(logs[free]), masses[free], cases.prior), strict=True))
    rules = []
    for at, entry in enumerate(entries):
        scores = entry.rule.scores if entry.fixed else printable_shares(fitted[at], cases.prior)
        rules.append(Rule(entry.rule.premise, scores, cases.target.summary(counts[at], entry.rule.summary.about)))
    return First(tuple(rules), tuple(cases.prior.tolist()))


def _calibrated(odds: Array, masses: Array, prior: Array) -> Array:
    """By rule and class, the probabilities once each class has a factor that predicts it as often as it occurs."""
    sizes, wanted = masses.sum(axis=1), masses.sum(axis=0) + _IMAGINED_ROWS * prior
    for _ in range(_CALIBRATION_STEPS):
        odds = odds * wanted / np.maximum(sizes @ (odds / odds.sum(axis=1, keepdims=True)), _LEAST_PROBABILITY)
        odds /= odds.sum(axis=1, keepdims=True)
    return odds


def recounted_vote(combiner: Vote, entries: tuple[Entry, ...], cases: Cases, original: Model) -> Vote:
    """As in MLEM2, a vote is the rule's strength, times its number of conditions if the original's votes were."""
    is_specific, rules = _counts_conditions(original), []
    for entry, tally in zip(entries, tallies([own.rule.premise for own in entries], cases, True), strict=True):
        premise, about = entry.rule.premise, entry.rule.summary.about
        vote = tally[about] * (len(premise.conditions) if is_specific else 1) * cases.class_weights[about]
        if not (vote or entry.fixed):
            note(f"{entry.name} is right on none of these rows, so it has no vote.")
        vote = entry.rule.weight if entry.fixed else round(float(vote), _VOTE_DECIMALS)
        rules.append(rule_for_one_class(premise, vote, cases.target.classes.summary(tally, about)))
    return replace(combiner, camps=(tuple(rules),), fallback=tuple(cases.prior.tolist()))


def _counts_conditions(model: Model) -> bool:
    factors = np.array(model.decision.base_rates) * model.support / np.maximum(model.tally, 1e-300)
    longer = [rule for rule in model.rules if len(rule.conditions) > 1 and rule.strength]
    plain = [np.isclose(rule.weight, rule.strength * factors[rule.summary.about], rtol=1e-2) for rule in longer]
    return 2 * sum(plain) <= len(longer)


def _answering(combiner: First, table: Table) -> Array:
    """Each row's first rule, or the position after the last."""
    covers = Matcher([rule.premise for rule in combiner.rules], table).covers()
    return np.asarray(np.vstack([covers, np.ones((1, table.n_rows), dtype=bool)]).argmax(axis=0))


def _counts(answering: Array, n_rules: int, cases: Cases, weights: Array) -> Array:
    n_classes = len(cases.classes)
    return np.bincount(answering * n_classes + cases.y, weights, (n_rules + 1) * n_classes).reshape(-1, n_classes)


def _rates(answering: Array, n_rules: int, cases: Cases) -> Array:
    masses = _counts(answering, n_rules, cases, cases.fit_weights * cases.evidence) + _IMAGINED_ROWS * cases.prior
    return np.asarray(np.maximum(masses / masses.sum(axis=1, keepdims=True), _LEAST_PROBABILITY))


def _restraint(rows: Rows) -> Array:
    """By row and class, the logarithm of the original's probability over the plain rate in its rule."""
    cases, original = rows.cases, rows.original.combiner
    if rows.original_table is None or not isinstance(original, First):
        return np.zeros((len(cases), len(cases.classes)))
    answering = _answering(original, rows.original_table)
    own = np.maximum([*(rule.scores for rule in original.rules), original.fallback], _LEAST_PROBABILITY)
    behind = np.log(own / _rates(answering, len(original.rules), cases))[answering]
    gain = -2 * float((behind[np.arange(len(cases)), cases.y] * cases.fit_weights).sum()) * cases.evidence
    return np.asarray(share_kept(rows.original, cases, gain) * behind)
