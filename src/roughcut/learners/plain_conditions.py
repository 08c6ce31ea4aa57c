"""Conditions as a person would write them. Each still holds for exactly the same training rows."""

import functools
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from roughcut._core.text import significant
from roughcut.rules import Condition, Premise, Rule, RuleSet, Sum
from roughcut.rules.exports.lers import with_rounded_cuts
from roughcut.rules.model.condition import in_whole_numbers, within
from roughcut.table import Column, Table, label_text
from roughcut.table.attribute import UNNAMED
from roughcut.table.schema import ColumnSchema

# From here up, a float has no room for a fraction, and a whole number is as likely a rounded one.
_LARGEST_WHOLE = 2.0**52
# A cut gives way to a number of so many digits that lies within this share of it.
_ROUND_DIGITS, _NEAR = 3, 0.004
_EXACT_IN_SINGLE = 2.0**24


def with_plain_conditions(
    model: RuleSet, table: Table, kept: Collection[Condition], fixed: Collection[str], has_all_rows: bool = True
) -> RuleSet:
    """`table` is what the learner saw. The user's `kept` conditions, and those on `fixed` columns, stay as they are.

    A cut moves to a round number only if the table `has_all_rows`, as others could lie in between.
    """
    columns = {column.name: column for column in table}
    whole = {own.name for own in model.schema.used if own.kind == "number" and _is_whole(columns[own.name])}

    @functools.cache
    def plain(condition: Condition) -> Condition:
        own = model.schema[condition.name]
        if condition in kept or condition.name in fixed:
            return condition
        if has_all_rows and own.kind == "number" and isinstance(model.combiner, Sum):
            condition = _with_round_ends(condition, own, columns[own.name])
        if condition.name in whole:
            return _in_whole_numbers(condition, own)
        return _as_positive_set(condition, own, columns[own.name]) if condition.negated else condition

    def plain_rule(rule: Rule) -> Rule:
        # A slope starts at its condition's cut, which must stay where it is.
        conditions = (own if rule.slope and own.name == rule.slope.name else plain(own) for own in rule.conditions)
        return replace(rule, premise=Premise(tuple(conditions), rule.at_least))

    schema = with_rounded_cuts(model.schema, model.rules, whole)
    return replace(model, combiner=model.combiner.with_each(plain_rule), schema=schema)


def _is_whole(column: Column) -> bool:
    if column.values.dtype.kind != "f":
        return bool(np.abs(column.values).max() < _LARGEST_WHOLE)
    values = column.values
    # The first rows settle it for nearly every column of a long table.
    if any((part > np.floor(part)).any() for part in (values[:1000], values)):
        return False
    return bool(np.abs(values[np.isfinite(values)]).max(initial=0) < _LARGEST_WHOLE)


def _with_round_ends(condition: Condition, own: ColumnSchema, column: Column) -> Condition:
    """`x <= 66000` for `x <= 66010`. Only a whole number will do, as no precision can move a value across one."""
    for side in ("low", "high") if condition.low != condition.high else ():
        end = getattr(condition, side)
        if (
            end is None or (near := significant(end, _ROUND_DIGITS)) == end or near % 1 or end % 1 == 0.5
        ):  # A half reads well too.
            continue
        if abs(near - end) > _NEAR * abs(end) or abs(near) > _EXACT_IN_SINGLE or near in own.attribute.special:
            continue
        values = np.append(column.floats(), np.array(own.typical if own.fills_gaps else np.nan, dtype=np.float64))
        # The round number itself stays on its side of the cut.
        changes: dict[str, Any] = {side: near, f"{side}_closed": (near > end) == (side == "low")}
        rounder = replace(condition, **changes)
        if rounder.low != rounder.high and np.array_equal(within(rounder, values), within(condition, values)):
            condition = rounder
    return condition


def _in_whole_numbers(condition: Condition, own: ColumnSchema) -> Condition:
    # A gap may count as a value between two whole numbers, and must stay on its side of the cut.
    typical = np.array([own.typical if own.fills_gaps else np.nan], dtype=np.float64)
    whole = in_whole_numbers(condition)
    return whole if within(whole, typical) == within(condition, typical) else condition


def _as_positive_set(condition: Condition, own: ColumnSchema, column: Column) -> Condition:
    """`x = Yes` for `x is not No`, unless that is longer, or the rest holds categories too rare to name."""
    excluded = set(map(label_text, condition.values or ()))
    rest = tuple(label for text, label in own.labels.items() if text not in excluded)
    if UNNAMED in column.levels or not 0 < len(rest) <= len(excluded):
        return condition
    return replace(condition, values=rest, negated=False)
