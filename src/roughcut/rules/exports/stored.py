"""The structures that every format of the model file shares."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from roughcut._core.errors import RoughcutError
from roughcut.rules.model.condition import Condition
from roughcut.rules.model.rule import Premise, Rule
from roughcut.table import Label
from roughcut.table.schema import Schema

Count = Annotated[float, Meta(ge=0, le=1e300)]
Share = Annotated[float, Meta(ge=0, le=1)]
Score = Annotated[float, Meta(ge=-1e300, le=1e300)]


class Part(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A structure of the model file, in which a field at its default is left out."""


class StoredCondition(Part):
    attribute: str
    low: float | None = None
    high: float | None = None
    low_closed: bool = False
    high_closed: bool = True
    values: tuple[Label, ...] | None = None
    negated: bool = False
    missing: bool = False


def stored_conditions(rule: Rule) -> tuple[StoredCondition, ...]:
    return tuple(StoredCondition(own.name, **_test_of(own)) for own in rule.conditions)


def restored_premise(conditions: tuple[StoredCondition, ...], at_least: int | None, schema: Schema) -> Premise:
    restored = []
    for own in conditions:
        if own.attribute not in schema:
            raise RoughcutError(f"A rule tests {own.attribute!r}, which is not one of its columns.")
        restored.append(Condition(schema[own.attribute].attribute, **_test_of(own)))
    return Premise(tuple(restored), at_least)


def _test_of(condition: Condition | StoredCondition) -> dict[str, Any]:
    return {name: getattr(condition, name) for name in StoredCondition.__struct_fields__ if name != "attribute"}
