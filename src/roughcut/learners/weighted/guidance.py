"""What a user can prescribe: the direction of an attribute, rules to keep, and columns to force in or keep apart."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import numpy as np

from roughcut._core.errors import RoughcutError, note
from roughcut.learners.weighted.assembly import DECIMALS, Term
from roughcut.rules import Condition, Rule, Slope
from roughcut.rules.model.condition import names_a_code
from roughcut.rules.text.parsing import Statement, parse_rule
from roughcut.table import Cases, Table
from roughcut.table.partition import as_list
from roughcut.table.schema import ColumnSchema, Schema
from roughcut.table.target import ClassCounts, Classes, Target

_DIRECTIONS: dict[Any, int] = {1: 1, -1: -1, 0: 0, "up": 1, "down": -1}


@dataclass(frozen=True)
class Kept:
    """A rule to keep. `stated` is the position of the class that it speaks for, if it names one.

    `label` is the class that gets its weight. It is None with two classes, which share one sum, and for every class.
    On a scale, `up` says whether it was given as raising the target.
    """

    conditions: tuple[Condition, ...]
    label: int | None
    stated: int | None
    slope: Slope | None = None
    up: bool | None = None


def read_directions(monotone: Any, table: Table) -> dict[int, int]:
    """1 or -1 by column position."""
    if monotone is not None and not isinstance(monotone, Mapping):
        raise RoughcutError(f"monotone must be a dict such as {{'age': 'up'}}, not {monotone!r}.")
    directions = {}
    for name, direction in (monotone or {}).items():
        position = table.position(name)
        if not isinstance(direction, str | int | np.integer) or direction not in _DIRECTIONS:
            raise RoughcutError(f"The direction of {name!r} must be 'up' (1) or 'down' (-1), not {direction!r}.")
        if not table.columns[position].attribute.on_scale:
            raise RoughcutError(f"Column {name!r} has no order, so it cannot have a direction. Make it ordered first.")
        directions[position] = _DIRECTIONS[direction]
    return {position: direction for position, direction in directions.items() if direction}


def read_kept(keep_rules: Any, cases: Cases, max_conditions: int) -> list[Kept]:
    """Each rule's conditions on this table's attributes, and its class if it names one."""
    kept: list[Kept] = []
    for given in [keep_rules] if isinstance(keep_rules, str | Rule) else keep_rules or ():
        statement = _statement(given, cases)
        conditions: tuple[Condition, ...] = ()
        for condition in statement.premise.conditions:
            own = cases.table.columns[cases.table.position(condition.name)].attribute
            if (own.kind, own.levels) != (condition.attribute.kind, condition.attribute.levels):
                raise RoughcutError(f"The rule '{given}' does not fit column {own.name!r}, whose kind is {own.kind}.")
            conditions += (replace(condition, attribute=own),)  # With this table's special codes.
        if not 0 < len(conditions) <= max_conditions or statement.premise.needed < len(conditions):
            raise RoughcutError(
                f"The rule '{given}' must be 1 to {max_conditions} conditions that all hold. See max_conditions."
            )
        about = statement.about
        label = about if about is not None and cases.target.classes.opposite(about) is None else None
        stated = None if statement.against else about
        if (set(conditions), label, statement.slope) not in [
            (set(own.conditions), own.label, own.slope) for own in kept
        ]:
            kept.append(Kept(conditions, label, stated, statement.slope, statement.up))
    return kept


def read_forced(force: Any, table: Table) -> list[str]:
    """The names of the columns that some rule must test."""
    names = (table.names[table.position(name)] for name in ([] if force is None else as_list(force)))
    return list(dict.fromkeys(names))


def read_forbidden(forbid: Any, table: Table, kept: list[Kept]) -> list[tuple[str, str]]:
    """Pairs of names. Of a longer list of columns, no two may meet in a rule."""
    groups = [] if forbid is None else as_list(forbid)
    if groups and all(isinstance(own, str | int | np.integer) for own in groups):
        groups = [groups]  # A single pair.
    pairs: list[tuple[str, str]] = []
    for group in groups:
        names = read_forced(group, table)
        if len(names) < 2:
            raise RoughcutError(f"To forbid columns in one rule, name two different ones, not {group!r}.")
        pairs += combinations(names, 2)
    for rule, (first, second) in product(kept, pairs):
        if {first, second} <= {condition.name for condition in rule.conditions}:
            raise RoughcutError(f"A rule to keep tests both {first!r} and {second!r}, which is forbidden.")
    return pairs


def _statement(given: Any, cases: Cases) -> Statement:
    if isinstance(given, Rule) and isinstance(given.summary, ClassCounts) and isinstance(cases.target, Classes):
        return Statement(given.premise, cases.target.position(given.decision), given.speaks_against, slope=given.slope)
    if isinstance(given, Rule):
        return Statement(given.premise, slope=given.slope)
    if not isinstance(given, str):
        raise RoughcutError(f"A rule to keep must be a Rule or text such as 'age > 60 AND sex = male', not {given!r}.")
    columns = tuple(ColumnSchema(column.attribute, categories=column.levels) for column in cases.table)
    return parse_rule(given, Schema(columns), cases.target)


def note_flips(kept: list[Kept], terms: list[Term], target: Target, is_scale: bool) -> None:
    """Point out each kept rule whose fitted weight goes against its THEN."""
    for rule, term in product(kept, terms):
        if term.conditions != rule.conditions or term.slope != rule.slope:
            continue
        if is_scale and rule.up is not None:
            given, way = f"as {'raising' if rule.up else 'lowering'} the target", rule.up
            flipped = "do the opposite"
        elif not is_scale and rule.stated is not None and rule.label in (None, term.label):
            given, way = f"for the class {target.classes.labels[rule.stated]!r}", term.label == rule.stated
            flipped = "speak against that class"
        else:
            continue
        if round(term.weight if way else -term.weight, DECIMALS) < 0:
            note(
                f"The kept rule '{' AND '.join(map(str, rule.conditions))}' was given {given}, but it is flipped: "
                f"beside the other rules, these rows make it {flipped}."
            )


def note_unforced(forced: list[str], terms: list[Term]) -> None:
    tested = {condition.name for term in terms for condition in term.conditions}
    for name in (own for own in forced if own not in tested):
        note(
            f"Column {name!r} was to be forced in, but no rule can test it: it has one value, too few rows on one "
            "side of each cut, or an effect that goes against its direction."
        )


def required_sign(conditions: tuple[Condition, ...], directions: Mapping[str, int]) -> int:
    """The sign that a rule's weight must have to keep the directions, or 0 if either will do."""
    signs = set()
    for condition in conditions:
        direction = 0 if names_a_code(condition) else directions.get(condition.name, 0)
        signs |= {direction} if condition.low is not None else set()
        signs |= {-direction} if condition.high is not None else set()
    signs.discard(0)
    if len(signs) > 1:
        raise RoughcutError(
            f"The rule to keep '{' AND '.join(map(str, conditions))}' goes against a fixed direction "
            "whatever its weight."
        )
    return signs.pop() if signs else 0
