"""A whole model as data, checked when it is built, and the one way that it scores rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.rules.model.combiners import Combiner, check_probabilities
from roughcut.rules.model.condition import Condition, fits_attribute
from roughcut.rules.model.decision import NO_DECISION, Decision
from roughcut.rules.model.intervals import Intervals
from roughcut.rules.model.matching import Matcher, Matches
from roughcut.rules.model.rule import Rule
from roughcut.table import Attribute, Table
from roughcut.table.measured import Counts, Quantity
from roughcut.table.schema import ColumnSchema, Profile, Schema
from roughcut.table.target import Classes, Target
from roughcut.table.weights import WeightColumn


@dataclass(frozen=True)
class Contributions:
    """An entry for each row and each rule that counts for it, in that order, with the share of the weight that does."""

    rows: Array
    rules: Array
    shares: Array


@dataclass(frozen=True)
class Scored:
    """Each row's `predictions`, whether any rule `answered` it and, if they were asked for, which did.

    The predictions have a column of probabilities for each class, or one of numbers, rates or risks.
    """

    predictions: Array
    answered: Array
    contributions: Contributions | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Model:
    """What the text and the exports are made from. `RuleSet` adds the public methods, and describes the fields."""

    combiner: Combiner
    schema: Schema
    target: Target
    tally: tuple[float, ...]
    decision: Decision = NO_DECISION
    method: str = ""
    quality: Mapping[str, float] = field(default_factory=dict, hash=False)
    validation: str = ""
    intervals: Intervals | None = None
    score_profile: Profile | None = None
    weighted_by: WeightColumn | None = field(default=None, compare=False)
    grouped_by: tuple[str, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        _check_target(self)
        for rule in self.combiner.rules:
            _check_rule(rule, self.target)
        self.combiner.check(self.target)
        if not self.combiner.takes_slopes and any(rule.slope for rule in self.combiner.rules):
            raise RoughcutError("Only a sum of rules can have slopes.")
        conditions = {condition for rule in self.combiner.rules for condition in rule.conditions}
        _check_conditions(conditions, self.schema)
        object.__setattr__(self, "schema", self.schema.using({condition.name for condition in conditions}))
        object.__setattr__(self, "combiner", self.combiner.under(self.decision))

    @property
    def rules(self) -> tuple[Rule, ...]:
        """All the rules, in the order in which they are numbered."""
        return self.combiner.rules

    @property
    def support(self) -> float:
        """The number of training rows."""
        return self.target.summary(self.tally).support


AnyModel = TypeVar("AnyModel", bound=Model)


def score(model: Model, table: Table, threads: Threads = ONE_THREAD, *, explain: bool = False) -> Scored:
    """Score rows that have been read by the model's schema."""
    predictions = np.empty((table.n_rows, model.target.n_outputs))
    answered = np.empty(table.n_rows, dtype=bool)

    def score_block(matches: Matches) -> tuple[Array, Array, Array] | None:
        answers = model.combiner.apply(matches)
        answered[matches.rows] = answers.answered
        for index, of_output in enumerate(answers.predictions):
            predictions[matches.rows, index] = of_output
        if not explain:
            return None
        shares = answers.shares().T
        rows, rules = np.nonzero(shares)
        return rows + matches.rows.start, rules, shares[rows, rules].astype(np.float64)

    matcher = Matcher([rule.premise for rule in model.rules], table, model.schema.missing_kinds)
    blocks = [block for block in matcher.map(score_block, threads) if block is not None]
    contributions = Contributions(*map(np.concatenate, zip(*blocks, strict=True))) if explain else None
    return Scored(predictions, answered, contributions)


def predicted_outcomes(model: Model, scored: Scored) -> Array:
    """Each row's class or, for another target, its number."""
    if not isinstance(model.target, Classes):
        return scored.predictions[:, 0]
    labels, chosen = list(model.target.labels), model.decision.choose(scored.predictions)
    if model.decision.abstain_label is not None:
        chosen[~scored.answered] = len(labels)
        labels.append(model.decision.abstain_label)
    uniform = len(set(map(type, labels))) == 1 and not isinstance(labels[0], str)
    return np.asarray(np.array(labels, dtype=None if uniform else object)[chosen])


def empty_cells_match(model: Model) -> bool:
    """For a model that tells kinds of missing value apart: whether one of no stated kind meets every condition."""
    return any(condition.missing for rule in model.rules for condition in rule.conditions)


def exposure_schema(model: Model) -> ColumnSchema | None:
    """The column in which new rows may bring their exposures."""
    return model.target.exposure_column if isinstance(model.target, Counts) else None


def with_exposure_column(model: Model) -> Schema:
    """The model's schema, and after its columns that of any exposure."""
    exposure = exposure_schema(model)
    return model.schema if exposure is None else replace(model.schema, columns=(*model.schema, exposure))


def _check_target(model: Model) -> None:
    target = model.target
    if isinstance(target, Classes):
        if len(model.tally) != target.n_outputs or min(model.tally) < 0 or not sum(model.tally) > 0:
            raise RoughcutError("This model counts no training row, or not those of each class.")
        check_probabilities(model.decision.base_rates, target.n_outputs)
    elif model.decision != NO_DECISION or not model.support > 0:
        raise RoughcutError(f"A model of {target.kind} needs training rows, and has no decision.")
    if model.intervals and not (isinstance(target, Quantity) and target.relative == model.intervals.relative):
        raise RoughcutError("This model's intervals do not suit its target.")
    if (exposure := exposure_schema(model)) and exposure.name in model.schema:
        raise RoughcutError(f"Column {exposure.name!r} cannot be both the exposure and an attribute.")


def _check_rule(rule: Rule, target: Target) -> None:
    if not rule.summary.is_of(target):
        raise RoughcutError(f"The rule 'IF {rule.premise}' is about other classes than its model, or another target.")
    if not all(map(math.isfinite, rule.scores)):
        raise RoughcutError(f"The rule 'IF {rule.premise}' has a score that is not a finite number.")
    if not 0 <= rule.premise.needed <= len(rule.conditions):
        raise RoughcutError(f"A rule needs {rule.premise.needed} conditions, but has {len(rule.conditions)}.")
    if rule.slope:
        start = Condition(Attribute(rule.slope.name, "number"), low=rule.slope.low)
        if start not in rule.conditions or rule.at_least is not None:
            raise RoughcutError(f"A slope that starts at {rule.slope.low} needs the condition '{start}'.")


def _check_conditions(conditions: set[Condition], schema: Schema) -> None:
    attributes = {attribute.name: attribute for attribute in schema.attributes}
    if len(attributes) < len(schema.columns):
        raise RoughcutError("Two of this model's columns share a name.")
    for condition in conditions:
        if attributes.get(condition.name) != condition.attribute or not fits_attribute(condition):
            raise RoughcutError(f"A condition on {condition.name!r} does not fit any of this model's columns.")
