"""The model file: strict JSON, described in docs/model-file.md.

The structures here are the format. They stand apart from the classes of the package so that those can change.
"""

import codecs
import json
import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from roughcut._core.errors import RoughcutError
from roughcut._core.files import atomic_file
from roughcut.rules.condition import Condition
from roughcut.rules.lers import from_lers, is_rule_file
from roughcut.rules.rule import Rule, Step, StepKind
from roughcut.rules.ruleset import RuleSet
from roughcut.rules.schema_file import DATE_RANGE, Part, StoredSchema, restored_schema, stored_schema, unlearned_schema
from roughcut.table import Attribute, Kind, Label
from roughcut.table.schema import Schema

FORMAT = 2
MAX_BYTES = 1 << 29

_Count = Annotated[float, Meta(ge=0, le=1e300)]
_Share = Annotated[float, Meta(ge=0, le=1)]
_Weight = Annotated[float, Meta(ge=-1e300, le=1e300)]


class _FormatOneAttribute(Part):
    name: str
    kind: Kind
    levels: tuple[Label, ...] = ()
    cased: bool = False


class _Condition(Part):
    attribute: str
    low: float | None = None
    high: float | None = None
    low_closed: bool = False
    high_closed: bool = True
    values: tuple[Label, ...] | None = None
    negated: bool = False
    missing: bool = False


class _Rule(Part):
    conditions: tuple[_Condition, ...]
    decision: Label
    counts: tuple[_Count, ...]
    weight: _Weight
    probabilities: tuple[_Share, ...] | None = None
    at_least: Annotated[int, Meta(ge=0)] | None = None


class _Step(Part):
    kind: StepKind
    ballots: Annotated[tuple[tuple[int, ...], ...], Meta(min_length=1)]
    base: tuple[_Weight, ...] | None = None


class _Model(Part, kw_only=True):
    format: int
    method: str = ""
    target: str | None = None
    classes: Annotated[tuple[Label, ...], Meta(min_length=1)]
    class_counts: tuple[_Count, ...]
    fallback: tuple[_Share, ...]
    positive: Label | None = None
    threshold: _Share | None = None
    tie_order: tuple[Label, ...] | None = None
    abstain_label: Label | None = None
    missing_kinds: bool = False
    spans: dict[str, tuple[float, float]] = field(default_factory=dict)
    quality: dict[str, float] = field(default_factory=dict)
    steps: Annotated[tuple[_Step, ...], Meta(min_length=1, max_length=16)]
    rules: tuple[_Rule, ...]


class _FormatOne(_Model, kw_only=True):
    attributes: tuple[_FormatOneAttribute, ...]
    named: bool = True
    missing_marks: tuple[str, ...] = ()


class _FormatTwo(_Model, kw_only=True):
    schema: StoredSchema


class _Header(Struct):
    format: int


def _fields(source: Any, like: type[Struct], **changes: Any) -> dict[str, Any]:
    """The values of `source` under the field names of a structure. A change to `...` leaves a field out."""
    values = {name: changes[name] if name in changes else getattr(source, name) for name in like.__struct_fields__}
    return {name: value for name, value in values.items() if value is not ...}


def save(model: RuleSet, path: str | os.PathLike[str]) -> None:
    def stored(rule: Rule) -> _Rule:
        conditions = tuple(_Condition(**_fields(c, _Condition, attribute=c.name)) for c in rule.conditions)
        counts = tuple(rule.counts.get(label, 0) for label in model.classes)
        return _Rule(**_fields(rule, _Rule, conditions=conditions, counts=counts))

    parts = {
        "schema": stored_schema(model.schema),
        "steps": tuple(_Step(**_fields(step, _Step)) for step in model.steps),
        "rules": tuple(map(stored, model)),
        "quality": {name: float(value) for name, value in model.quality.items() if math.isfinite(value)},
    }
    content = msgspec.json.encode(_FormatTwo(**_fields(model, _FormatTwo, format=FORMAT, **parts)))
    with atomic_file(path) as file:
        file.write(msgspec.json.format(content, indent=1) + b"\n")


def load(path: str | os.PathLike[str]) -> RuleSet:
    if Path(path).stat().st_size > MAX_BYTES:
        raise RoughcutError(f"{path} is over {MAX_BYTES >> 20} MB, too large to be a roughcut model file.")
    content = Path(path).read_bytes()
    if content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # As Windows' editors save it.
        content = content.decode(json.detect_encoding(content), "replace").encode()
    if not content.lstrip().startswith(b"{") and is_rule_file(text := content.decode("utf-8-sig", "replace")):
        return from_lers(text, str(path))
    try:
        version = msgspec.json.decode(content, type=_Header).format
        if version <= FORMAT:
            _require(version > 0, f"there is no format {version}")
            if version == 1:
                return _restore_format_one(msgspec.json.decode(content, type=_FormatOne))
            stored = msgspec.json.decode(content, type=_FormatTwo)
            return _restore(stored, restored_schema(stored.schema))
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise RoughcutError(
            f"{path} is damaged or is not a roughcut model file: {error}. Name a file from roughcut fit "
            "-o; on the command line it comes before the data."
        ) from None
    raise RoughcutError(f"{path} has format {version}, and this roughcut reads up to {FORMAT}. Upgrade roughcut.")


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _restore_format_one(stored: _FormatOne) -> RuleSet:
    """Format 1 knew only its columns' kinds and the user's marks, so its gaps and spellings are read as they were."""
    attributes = [Attribute(own.name, own.kind, own.levels) for own in stored.attributes]
    model = _restore(stored, Schema.plain(attributes))
    cased = [own.name for own in stored.attributes if own.cased]
    return replace(model, schema=unlearned_schema(attributes, model.rules, stored.named, stored.missing_marks, cased))


def _restore(stored: _Model, schema: Schema) -> RuleSet:
    classes = stored.classes
    attributes = {attribute.name: attribute for attribute in schema.attributes}
    _require(len(attributes) == len(schema.columns), "two attributes share a name")
    _require(sum(stored.class_counts) > 0, "it counts no training row")
    _require(len(set(classes)) == len(classes) == len(stored.class_counts), "the classes do not match their counts")
    _check_probabilities(stored.fallback, len(classes))
    _require(stored.positive in (None, *classes), "the positive class is not among the classes")
    _require(stored.positive is not None or stored.threshold is None, "there is a threshold but no positive class")
    order = stored.tie_order or classes
    _require(len(order) == len(classes) and set(order) == set(classes), "the tie order does not list the classes")
    rules = tuple(_restore_rule(rule, attributes, classes) for rule in stored.rules)
    for step in stored.steps:
        _check_step(step, stored)
    listed = {position for step in stored.steps for ballot in step.ballots for position in ballot}
    _require(len(listed) == len(rules), "a rule is in no step")
    steps = tuple(Step(**_fields(step, _Step)) for step in stored.steps)
    return RuleSet(**_fields(stored, _Model, format=..., rules=rules, steps=steps), schema=schema)


def _check_probabilities(values: tuple[float, ...], n_classes: int) -> None:
    _require(len(values) == n_classes and abs(sum(values) - 1) < 1e-6, "probabilities do not add up to 1")


def _check_step(step: _Step, stored: _Model) -> None:
    positions = [position for ballot in step.ballots for position in ballot]
    _require(all(0 <= position < len(stored.rules) for position in positions), "a step names a rule that is absent")
    rules = [stored.rules[position] for position in positions]
    if step.kind == "log-odds":
        _require(len(stored.steps) == 1, "a sum of log-odds is not the only step")
        _require(len(step.base or ()) == len(stored.classes), "a sum of log-odds lacks a base for each class")
        _require(len(stored.classes) != 2 or stored.positive is not None, "a sum of log-odds lacks its positive class")
    else:
        _require(step.base is None and all(rule.weight >= 0 for rule in rules), "a vote has a base or is negative")
    if step.kind in ("first", "log-odds"):
        _require(len(step.ballots) == 1, f"a step of kind {step.kind} has several ballots")
    if step.kind == "first":
        _require(all(rule.probabilities for rule in rules), "a rule lacks its probabilities")


def _restore_rule(stored: _Rule, attributes: dict[str, Attribute], classes: tuple[Label, ...]) -> Rule:
    _require(stored.decision in classes, f"a rule decides {stored.decision!r}, which is not a class")
    _require(len(stored.counts) == len(classes), "a rule's counts do not match the classes")
    _require((stored.at_least or 0) <= len(stored.conditions), "a rule needs more conditions than it has")
    if stored.probabilities is not None:
        _check_probabilities(stored.probabilities, len(classes))
    conditions = tuple(_restore_condition(condition, attributes) for condition in stored.conditions)
    return Rule(**_fields(stored, _Rule, conditions=conditions, counts=dict(zip(classes, stored.counts, strict=True))))


def _restore_condition(stored: _Condition, attributes: dict[str, Attribute]) -> Condition:
    _require(stored.attribute in attributes, f"a rule tests {stored.attribute!r}, which is not an attribute")
    attribute = attributes[stored.attribute]
    condition = Condition(**_fields(stored, _Condition, attribute=attribute))
    ends = [end for end in (stored.low, stored.high) if end is not None]
    if attribute.on_scale:
        fits = not stored.negated and (stored.values is None or not (stored.values or ends)) and ends == sorted(ends)
    else:
        fits = attribute.kind != "ignored" and stored.values is not None and not ends
    if attribute.kind == "ordered" and stored.values is None:
        fits = fits and bool(condition.as_set().values)
    if attribute.kind == "date":
        fits = fits and all(DATE_RANGE[0] <= end <= DATE_RANGE[1] for end in ends)
    _require(fits, f"a condition does not fit its attribute {stored.attribute!r}")
    return condition
