"""A rule's text, such as `age > 60 AND region in {north, east} THEN ill`, as conditions on a schema's columns."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from roughcut._core.errors import RoughcutError, unknown_name
from roughcut.rules.grammar import IS_MISSING, IS_NOT_A_CODE, IS_NOT_MISSING, OTHERWISE, Test, read_sentence
from roughcut.rules.model.condition import Condition, fits_attribute
from roughcut.rules.model.rule import Premise
from roughcut.rules.model.slope import Slope
from roughcut.table import Label
from roughcut.table.column import conform_column
from roughcut.table.schema import ColumnSchema, Schema
from roughcut.table.target import Target

_TRUTHS = {"False": False, "True": True}
_OR = re.compile(r"(?<=[^=,{]\s)or\s+(?!missing\b|and\b)(?=[^\s<>=!])", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    """What a rule's text says: its premise and, if it has a THEN, the class that it is about, or speaks `against`.

    To speak against one of two classes is to be about the other. Among ordered classes, a rule moves rows `up` or down.
    """

    premise: Premise
    about: int | None = None
    against: bool = False
    up: bool | None = None
    slope: Slope | None = None


def parse_rule(text: str, schema: Schema, target: Target, *, any_category: bool = False) -> Statement:
    """With `any_category`, a rule may name categories that the schema does not list."""
    columns = {own.name: _TRUTHS if own.kind == "boolean" else own.labels for own in schema}
    _refuse_or(text, columns)
    sentence = read_sentence(text, columns, target)
    for test in sentence.tests:
        if test.name not in columns:
            raise unknown_name("column", test.name, columns)
    conditions = [_condition(test, schema[test.name], any_category) for test in sentence.tests]
    if sentence.at_least is None:
        conditions = _one_for_each_column(conditions)
    about = None if sentence.outcome is None else target.classes.position(sentence.outcome)
    against, growth = sentence.against, sentence.growth
    if against and about is not None and target.classes.opposite(about) is not None:
        about, against = target.classes.opposite(about), False
    slope = None if growth is None else Slope(growth.name, float(growth.low), float(growth.high), float(growth.per))
    return Statement(Premise(tuple(conditions), sentence.at_least), about, against, sentence.up, slope)


def _refuse_or(text: str, columns: Mapping[str, Collection[str]]) -> None:
    """The word may stand in a name or a category, and in "or missing"."""
    premise = re.split(rf"\bTHEN\b|^\s*{OTHERWISE}\b", re.sub(r'"[^"]*"', "", text))[0]
    if not _OR.search(premise) or any(word.lower() == "or" for word in chain(columns, *columns.values())):
        return
    for word in sorted(chain(columns, *columns.values()), key=len, reverse=True):
        premise = premise.replace(word, "") if _OR.search(f"x {word} x") else premise
    if _OR.search(premise):
        raise RoughcutError(
            "A rule cannot have OR. Write a rule for each alternative, or list categories as in region in {a, b}."
        )


def _condition(test: Test, own: ColumnSchema, any_category: bool) -> Condition:
    attribute = own.attribute
    if attribute.kind == "ignored":
        raise RoughcutError(f"Column {own.name!r} is left out, so no rule can test it.")
    if test.operator == IS_MISSING:
        return Condition(attribute, values=(), missing=True)
    if test.operator == IS_NOT_A_CODE and not attribute.special:
        raise RoughcutError(f"Column {own.name!r} has no special codes, so a rule cannot say that it {IS_NOT_A_CODE}.")
    if test.operator == IS_NOT_MISSING and attribute.special:
        raise RoughcutError(
            f"Column {own.name!r} has special codes, which meet only a condition that names them. For all its other "
            f"numbers, write '{IS_NOT_A_CODE}'."
        )
    if test.operator in (IS_NOT_MISSING, IS_NOT_A_CODE):
        condition = Condition(attribute) if attribute.on_scale else Condition(attribute, values=(), negated=True)
    elif not attribute.on_scale:
        condition = _set(test, own, any_category)
    elif test.lower is None:
        condition = _comparison(own, test.operator, test.values)
    else:
        lower = _comparison(own, test.lower[1].replace("<", ">"), test.lower[:1])
        condition = _both(lower, _comparison(own, test.operator, test.values))
    return replace(condition, missing=test.or_missing)


def _set(test: Test, own: ColumnSchema, any_category: bool) -> Condition:
    if test.operator[0] in "<>":
        raise RoughcutError(f"Column {own.name!r} has no order, so it cannot be compared with {test.operator}.")
    known: dict[str, Label] = dict(_TRUTHS if own.kind == "boolean" else own.labels)
    texts = [text.capitalize() for text in test.values] if own.kind == "boolean" else test.values
    if any_category and own.kind == "category":
        known |= {text: text for text in texts if text not in known}
    for text in texts:
        if text not in known:
            raise unknown_name(f"category of {own.name!r} called", text, known.values())
    values = tuple(label for text, label in known.items() if text in texts)
    return Condition(own.attribute, values=values, negated=test.operator in ("is not", "not in"))


def _point(own: ColumnSchema, text: str) -> float:
    try:
        point = float(conform_column(own.attribute, pd.Series([text], dtype=object)).values[0])
    except RoughcutError:
        point = np.nan
    if np.isfinite(point):
        return point
    if own.kind == "ordered":
        raise unknown_name(f"level of {own.name!r} called", text, own.labels.values())
    if own.kind == "date":
        raise RoughcutError(f"Column {own.name!r} holds dates. Write {text!r} as year-month-day, such as 2021-01-31.")
    raise RoughcutError(f"Column {own.name!r} holds numbers, and {text!r} is not one. Write it like 1234.5.")


def _comparison(own: ColumnSchema, operator: str, texts: tuple[str, ...]) -> Condition:
    held = "ordered levels" if own.kind == "ordered" else f"{own.kind}s"
    if "not" in operator:
        codes = " No range includes a special code." * bool(own.attribute.special)
        raise RoughcutError(
            f"Column {own.name!r} holds {held}, so a rule cannot leave out a value. Use <, <=, >, >= or =.{codes}"
        )
    if len(texts) > 1:
        raise RoughcutError(
            f"Column {own.name!r} holds {held}, so it takes no list. Write a range, or a rule with = for each value."
        )
    point = _point(own, texts[0])
    low, high = None if operator[0] == "<" else point, None if operator[0] == ">" else point
    condition = Condition(
        own.attribute, low, high, low_closed=low is not None and operator != ">", high_closed=operator != "<"
    )
    if not fits_attribute(condition):
        raise RoughcutError(f"No level of {own.name!r} is {operator} {texts[0]}.")
    return condition


def _one_for_each_column(conditions: list[Condition]) -> list[Condition]:
    merged: dict[str, Condition] = {}
    for condition in conditions:
        merged[condition.name] = _both(merged[condition.name], condition) if condition.name in merged else condition
    return list(merged.values())


def _both(first: Condition, second: Condition) -> Condition:
    """The interval between a lower bound and an upper one, in either order."""
    lower, upper = (first, second) if second.low is None else (second, first)
    interval = replace(lower, high=upper.high, high_closed=upper.high_closed, missing=lower.missing and upper.missing)
    are_bounds = None not in (lower.low, upper.high) and (lower.high, upper.low) == (None, None)
    if not (are_bounds and fits_attribute(interval)):
        raise RoughcutError(f"'{first}' and '{second}' do not make one interval. Give each column one condition.")
    return interval
