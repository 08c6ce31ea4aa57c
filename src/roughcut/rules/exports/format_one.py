"""Reading model files of format 1, which release 0.1.0 wrote. They predict as they did.

That format had no schema, gave each rule one weight, and listed the rules' positions in the ballots of its steps.
"""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, field

from roughcut._core.errors import RoughcutError
from roughcut.rules.exports.stored import Count, Part, Score, Share, StoredCondition, restored_premise
from roughcut.rules.exports.stored_schema import unlearned_schema
from roughcut.rules.model.combiners import Combiner, First, Sum, Vote
from roughcut.rules.model.decision import Decision
from roughcut.rules.model.links import Logit, Softmax
from roughcut.rules.model.model import Model
from roughcut.rules.model.rule import Rule, rule_for_one_class
from roughcut.table import Attribute, Kind, Label
from roughcut.table.schema import Schema
from roughcut.table.target import Classes


class _Attribute(Part):
    name: str
    kind: Kind
    levels: tuple[Label, ...] = ()
    cased: bool = False


class _Rule(Part):
    conditions: tuple[StoredCondition, ...]
    decision: Label
    counts: tuple[Count, ...]
    weight: Score
    probabilities: tuple[Share, ...] = ()
    at_least: int | None = None


class _Step(Part):
    kind: Literal["first", "log-odds", "vote", "partial-vote"]
    ballots: Annotated[tuple[tuple[int, ...], ...], Meta(min_length=1)]
    base: tuple[Score, ...] = ()


class _Model(Part, kw_only=True):
    format: int
    method: str = ""
    target: str | None = None
    classes: Annotated[tuple[Label, ...], Meta(min_length=1)]
    class_counts: tuple[Count, ...]
    fallback: tuple[Share, ...]
    positive: Label | None = None
    threshold: Share | None = None
    tie_order: tuple[Label, ...] | None = None
    abstain_label: Label | None = None
    named: bool = True
    missing_kinds: bool = False
    missing_marks: tuple[str, ...] = ()
    spans: dict[str, tuple[float, float]] = field(default_factory=dict)
    quality: dict[str, float] = field(default_factory=dict)
    attributes: tuple[_Attribute, ...]
    steps: Annotated[tuple[_Step, ...], Meta(min_length=1)]
    rules: tuple[_Rule, ...]


def restored(content: bytes) -> Model:
    stored = msgspec.json.decode(content, type=_Model)
    target = Classes(stored.classes, stored.target)
    attributes = [Attribute(own.name, own.kind, own.levels) for own in stored.attributes]
    positive = None if stored.positive is None else target.position(stored.positive)
    combiner = _combiner(stored, _rules(stored, Schema.plain(attributes), target), positive)
    schema = unlearned_schema(
        attributes,
        combiner.rules,
        named=stored.named,
        marks=stored.missing_marks,
        cased=[own.name for own in stored.attributes if own.cased],
        missing_kinds=stored.missing_kinds,
        spans=stored.spans,
    )
    decision = Decision(
        base_rates=stored.fallback,
        preference=tuple(map(target.position, stored.tie_order or stored.classes)),
        positive=positive,
        threshold=stored.threshold,
        abstain_label=stored.abstain_label,
    )
    return Model(
        combiner=combiner,
        schema=schema,
        target=target,
        tally=stored.class_counts,
        decision=decision,
        method=stored.method,
        quality=stored.quality,
    )


def _rules(stored: _Model, schema: Schema, target: Classes) -> list[Rule]:
    kind, rules = stored.steps[0].kind, []
    for own in stored.rules:
        premise = restored_premise(own.conditions, own.at_least, schema)
        summary = target.summary(own.counts, target.position(own.decision))
        if kind == "first":
            rules.append(Rule(premise, own.probabilities, summary))
        elif kind == "log-odds" and len(stored.classes) == 2:
            rules.append(Rule(premise, (own.weight,), summary))
        else:
            rules.append(rule_for_one_class(premise, own.weight, summary))
    return rules


def _combiner(stored: _Model, rules: list[Rule], positive: int | None) -> Combiner:
    step = stored.steps[0]
    positions = sorted(position for ballot in step.ballots for position in ballot)
    if positions != list(range(len(rules))) or any(other.ballots != step.ballots for other in stored.steps):
        raise RoughcutError("Its steps do not list each rule once.")
    camps = tuple(tuple(rules[position] for position in ballot) for ballot in step.ballots)
    match [own.kind for own in stored.steps], camps, step.base:
        case ["first"], [only], _:
            return First(only, stored.fallback)
        case ["log-odds"], [only], [_, _] if positive is not None:
            return Sum(only, (step.base[positive] - step.base[1 - positive],), Logit(positive))
        case ["log-odds"], [only], _:
            return Sum(only, step.base, Softmax())
        case ["vote"] | ["vote", "partial-vote"], _, _:
            return Vote(camps, stored.fallback, partial_matching=len(stored.steps) == 2)
    raise RoughcutError("Its steps are not those of any learner.")
