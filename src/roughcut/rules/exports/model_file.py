"""The model file: strict JSON, described in docs/model-file.md.

The structures here are the format. They stand apart from the classes of the package so that those can change.
"""

import codecs
import json
import math
import os
from pathlib import Path

import msgspec
from msgspec import Struct, field, structs

from roughcut._core.errors import RoughcutError
from roughcut._core.files import atomic_file
from roughcut.rules.exports import format_one
from roughcut.rules.exports.lers import from_lers, is_rule_file
from roughcut.rules.exports.stored import (
    Count,
    Part,
    Score,
    Share,
    StoredCondition,
    restored_premise,
    stored_conditions,
)
from roughcut.rules.exports.stored_schema import (
    StoredProfile,
    StoredSchema,
    restored_profile,
    restored_schema,
    stored_profile,
    stored_schema,
)
from roughcut.rules.exports.stored_targets import (
    StoredTarget,
    Sums,
    measured_link,
    restored_intervals,
    restored_tally,
    restored_target,
    stored_target,
)
from roughcut.rules.model.combiners import Combiner, First, Sum, Vote
from roughcut.rules.model.decision import NO_DECISION, Decision
from roughcut.rules.model.limits import Limits, limit_rule
from roughcut.rules.model.links import Cumulative, Identity, Link, Log, Logit, Points, Softmax
from roughcut.rules.model.model import Model
from roughcut.rules.model.rule import Rule
from roughcut.rules.model.slope import Slope
from roughcut.table import Label
from roughcut.table.measured import Outcomes
from roughcut.table.schema import Schema
from roughcut.table.target import Classes, Summary, Target
from roughcut.table.weights import WeightColumn

FORMAT = 2
MAX_BYTES = 1 << 29


class _Slope(Part):
    name: str
    low: float
    high: float
    per: float = 1.0
    spread: Count = 0.0


class _Rule(Part):
    conditions: tuple[StoredCondition, ...]
    scores: tuple[Score, ...]
    decision: Label | None = None
    counts: tuple[Count, ...] = ()
    sums: Sums | None = None
    at_least: int | None = None
    slope: _Slope | None = None


class _Scale(Part):
    points: float
    odds: float
    double: float


class _Sum(Part, tag="sum", tag_field="kind"):
    base: tuple[Score, ...]
    rules: tuple[_Rule, ...]
    log_odds_of: Label | None = None
    order: tuple[Label, ...] = ()
    thresholds: tuple[Score, ...] = ()
    scale: _Scale | None = None


class _First(Part, tag="first", tag_field="kind"):
    fallback: tuple[Share, ...]
    rules: tuple[_Rule, ...]


class _Vote(Part, tag="vote", tag_field="kind"):
    fallback: tuple[Share, ...]
    camps: tuple[tuple[_Rule, ...], ...]
    partial_matching: bool = False


class _Limits(Part, tag="limits", tag_field="kind"):
    order: tuple[Label, ...]
    default: Label
    at_least: tuple[_Rule, ...]
    at_most: tuple[_Rule, ...]
    is_cost: bool = False


_Combiner = _Sum | _First | _Vote | _Limits


class _Decision(Part):
    base_rates: tuple[Share, ...]
    positive: Label | None = None
    threshold: Share | None = None
    tie_order: tuple[Label, ...] | None = None
    abstain_label: Label | None = None


class _Model(Part, kw_only=True):
    format: int
    method: str = ""
    quality: dict[str, float] = field(default_factory=dict)
    validation: str = ""
    target: StoredTarget
    decision: _Decision | None = None
    schema: StoredSchema
    score_profile: StoredProfile | None = None
    weighted_by: WeightColumn | None = None
    grouped_by: tuple[str, ...] = ()
    combiner: _Combiner


class _Header(Struct):
    format: int


def save(model: Model, path: str | os.PathLike[str]) -> None:
    with atomic_file(path) as file:
        file.write(encoded(model))


def encoded(model: Model) -> bytes:
    stored = _Model(
        format=FORMAT,
        method=model.method,
        quality={name: float(value) for name, value in model.quality.items() if math.isfinite(value)},
        validation=model.validation,
        target=stored_target(model),
        decision=_stored_decision(model.decision, model.target) if isinstance(model.target, Classes) else None,
        schema=stored_schema(model.schema),
        score_profile=stored_profile(model.score_profile),
        weighted_by=model.weighted_by,
        grouped_by=model.grouped_by,
        combiner=_stored_combiner(model.combiner, model.target),
    )
    return msgspec.json.format(msgspec.json.encode(stored), indent=1) + b"\n"


def load(path: str | os.PathLike[str]) -> Model:
    if Path(path).stat().st_size > MAX_BYTES:
        raise RoughcutError(f"{path} is over {MAX_BYTES >> 20} MB, too large to be a roughcut model file.")
    content = Path(path).read_bytes()
    if content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # As Windows' editors save it.
        content = content.decode(json.detect_encoding(content), "replace").encode()
    if not content.lstrip().startswith(b"{") and is_rule_file(text := content.decode(errors="replace")):
        return from_lers(text, str(path))
    try:
        version = msgspec.json.decode(content, type=_Header).format
        if version == 1:
            return format_one.restored(content)
        if version == FORMAT:
            return _restored(msgspec.json.decode(content, type=_Model))
        if version < FORMAT:
            raise RoughcutError(f"There is no format {version}.")
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise RoughcutError(
            f"{path} is damaged or is not a roughcut model file: {str(error).rstrip('.')}. Name a file from roughcut "
            "fit -o; on the command line it comes before the data."
        ) from None
    raise RoughcutError(f"{path} has format {version}, and this roughcut reads up to {FORMAT}. Upgrade roughcut.")


def _stored_decision(decision: Decision, target: Classes) -> _Decision:
    order = tuple(target.labels[index] for index in decision.preference)
    return _Decision(
        base_rates=decision.base_rates,
        positive=None if decision.positive is None else target.labels[decision.positive],
        threshold=decision.threshold,
        tie_order=None if order == target.labels else order,
        abstain_label=decision.abstain_label,
    )


def _stored_rule(rule: Rule) -> _Rule:
    slope = None if rule.slope is None else _Slope(**vars(rule.slope))
    stored = _Rule(stored_conditions(rule), rule.scores, at_least=rule.at_least, slope=slope)
    if isinstance(rule.summary, Outcomes):
        return structs.replace(stored, sums=rule.summary.tally)
    return structs.replace(stored, decision=rule.decision, counts=rule.summary.tally)


def _stored_combiner(combiner: Combiner, target: Target) -> _Combiner:
    def stored(rules: tuple[Rule, ...]) -> tuple[_Rule, ...]:
        return tuple(map(_stored_rule, rules))

    match combiner:
        case Sum(link=Points(outcome, anchor, odds, double)):
            scale = _Scale(anchor, odds, double)
            return _Sum(combiner.base, stored(combiner.rules), target.classes.labels[outcome], scale=scale)
        case Sum(link=Logit(outcome)):
            return _Sum(combiner.base, stored(combiner.rules), target.classes.labels[outcome])
        case Sum(link=Cumulative(order, thresholds)):
            labels = tuple(target.classes.labels[index] for index in order)
            return _Sum(combiner.base, stored(combiner.rules), order=labels, thresholds=thresholds)
        case Sum(link=Softmax() | Identity() | Log()):
            return _Sum(combiner.base, stored(combiner.rules))
        case First():
            return _First(combiner.fallback, stored(combiner.rules))
        case Vote():
            return _Vote(combiner.fallback, tuple(map(stored, combiner.camps)), combiner.partial_matching)
        case Limits(rules, order, default):
            at_least, at_most = (stored(tuple(rules[at] for at in own)) for own in (combiner.floors, combiner.ceilings))
            names = target.classes.labels
            return _Limits(tuple(names[index] for index in order), names[default], at_least, at_most, combiner.is_cost)
    raise RoughcutError("This way of combining rules, or its link, cannot be saved.")


def _restored(stored: _Model) -> Model:
    target, schema = restored_target(stored.target), restored_schema(stored.schema)
    return Model(
        combiner=_restored_combiner(stored.combiner, schema, target, measured_link(stored.target)),
        schema=schema,
        target=target,
        tally=restored_tally(stored.target),
        decision=NO_DECISION if stored.decision is None else _restored_decision(stored.decision, target.classes),
        method=stored.method,
        quality=stored.quality,
        validation=stored.validation,
        intervals=restored_intervals(stored.target),
        score_profile=restored_profile(stored.score_profile),
        weighted_by=stored.weighted_by,
        grouped_by=stored.grouped_by,
    )


def _restored_decision(stored: _Decision, target: Classes) -> Decision:
    return Decision(
        base_rates=stored.base_rates,
        preference=tuple(map(target.position, stored.tie_order or target.labels)),
        positive=None if stored.positive is None else target.position(stored.positive),
        threshold=stored.threshold,
        abstain_label=stored.abstain_label,
    )


def _restored_summary(rule: _Rule, target: Target) -> Summary:
    if isinstance(target, Classes) and rule.decision is not None:
        return target.summary(rule.counts, target.position(rule.decision))
    if isinstance(target, Classes) or rule.sums is None:
        raise RoughcutError("A rule lacks its decision or its sums.")
    return target.summary(rule.sums)


def _restored_combiner(stored: _Combiner, schema: Schema, target: Target, link: Link | None) -> Combiner:
    def restored(rules: tuple[_Rule, ...]) -> tuple[Rule, ...]:
        return tuple(
            Rule(
                restored_premise(rule.conditions, rule.at_least, schema),
                rule.scores,
                _restored_summary(rule, target),
                None if rule.slope is None else Slope(**structs.asdict(rule.slope)),
            )
            for rule in rules
        )

    match stored:
        case _Sum():
            return Sum(restored(stored.rules), stored.base, link or _restored_link(stored, target.classes))
        case _First():
            return First(restored(stored.rules), stored.fallback)
        case _Vote():
            return Vote(tuple(map(restored, stored.camps)), stored.fallback, stored.partial_matching)
        case _Limits():
            order = tuple(map(target.classes.position, stored.order))
            rules = (
                limit_rule(rule.premise, rule.class_counts, order, at_least, stored.is_cost)
                for at_least, own in ((True, stored.at_least), (False, stored.at_most))
                for rule in restored(own)
            )
            return Limits(tuple(rules), order, target.classes.position(stored.default))


def _restored_link(stored: _Sum, target: Classes) -> Link:
    if scale := stored.scale:
        return Points(target.position(stored.log_odds_of), scale.points, scale.odds, scale.double)
    if stored.order or stored.thresholds:
        return Cumulative(tuple(map(target.position, stored.order)), stored.thresholds)
    return Softmax() if stored.log_odds_of is None else Logit(target.position(stored.log_odds_of))
