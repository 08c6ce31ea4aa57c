"""How often a rule comes back when the rules are learned from another sample."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.evaluation.validated import Validated
from roughcut.rules import Rule, RuleSet, Sum
from roughcut.rules.model.matching import design_of
from roughcut.table import Table
from roughcut.table.target import ClassCounts

# Two rules are twins if their columns correlate at least this much, and they move the same output the same way. A rule
# that moves the other rows the opposite way is a twin too.
TWINS = 0.8
# More rows than this hardly change a correlation.
_ROWS = 10_000
_BLOCK_RULES = 200
# No text or page shows more rules than this.
MOST_RULES = 500


def n_recurrences(rules: Sequence[Rule], model: RuleSet, others: Sequence[RuleSet], table: Table) -> Array:
    """For each of these rules of the model, how many of the other models have its twin, on the rows of the table."""
    if table.n_rows > _ROWS:
        table = table.take(np.sort(np.random.default_rng(0).choice(table.n_rows, _ROWS, replace=False)))
    own = _standardised(design_of(rules, model.read(table), model.schema.missing_kinds))
    main_moves = [next(iter(_moves(rule, model).items())) for rule in rules]
    holds_always = np.array([not rule.conditions for rule in rules], dtype=bool)
    counts = np.zeros(len(rules), dtype=np.intp)
    for other in others:
        rows, found = other.read(table), np.zeros(len(rules), dtype=bool)
        for start in range(0, len(other), _BLOCK_RULES):
            block = other[start : start + _BLOCK_RULES]
            correlations = own @ _standardised(design_of(block, rows, other.schema.missing_kinds)).T
            # A rule that holds for all rows correlates with nothing.
            correlations[np.ix_(holds_always, np.array([not rule.conditions for rule in block]))] = 1
            moves = [_moves(rule, other) for rule in block]
            ways = {output: np.array([theirs.get(output, 0) for theirs in moves]) for output in dict(main_moves)}
            agreement = np.array([way * ways[output] for output, way in main_moves]).reshape(correlations.shape)
            found |= ((correlations * agreement).round(4) >= TWINS).any(axis=1)
        counts += found
    return counts


def _moves(rule: Rule, model: RuleSet) -> dict[Hashable, int]:
    """For each output that the rule moves, 1 if up and -1 if down. The one that it is about comes first."""
    counts, is_sum = rule.summary, isinstance(model.combiner, Sum)
    if not isinstance(counts, ClassCounts) or (is_sum and len(rule.scores) == 1 and len(counts.labels) > 2):
        return {None: -1 if rule.weight < 0 else 1}
    way = -1 if rule.speaks_against else 1
    if len(counts.labels) == 2:
        return {counts.label: way, counts.labels[1 - counts.about]: -way}
    if counts.limit:
        return {(counts.limit, counts.label): way}
    moves: dict[Hashable, int] = {counts.label: way}
    if is_sum:
        moves |= {label: int(np.sign(score)) for label, score in zip(counts.labels, rule.scores, strict=True) if score}
    return moves


def recurrences(model: RuleSet, result: Validated, X: Any) -> list[int] | None:
    """For each of the first rules, the folds that learned it again. None unless those had the columns of `X`."""
    if not result.fold_rules or not model:
        return None
    try:
        table = Table.of(X)
    except (RoughcutError, TypeError):  # A column that no rule reads may hold anything.
        return None
    attributes = set(table.attributes)
    if not all(own.attribute in attributes for other in (model, *result.fold_rules) for own in other.schema.used):
        return None
    return list(n_recurrences(model[:MOST_RULES], model, result.fold_rules, table).tolist())


def recurrence_texts(counts: list[int] | None, result: Validated | None) -> list[str] | None:
    """Such as 4/5 for each rule."""
    return None if counts is None or result is None else [f"{count}/{len(result.fold_rules)}" for count in counts]


def _standardised(columns: Array) -> Array:
    """So that the product of two is their correlation."""
    centred = columns - columns.mean(axis=1, keepdims=True)
    lengths = np.sqrt((centred**2).sum(axis=1, keepdims=True))
    return np.asarray(centred / np.where(lengths > 1e-9, lengths, np.inf), dtype=np.float32)
