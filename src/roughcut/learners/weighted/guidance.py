"""What a user can prescribe: the direction of an attribute, and rules that must be kept."""

from collections.abc import Mapping
from typing import Any

from roughcut._core.errors import RoughcutError
from roughcut.rules import Condition, Rule
from roughcut.rules.parsing import parse_rule
from roughcut.table import Cases, Table
from roughcut.table.target import class_position

_DIRECTIONS = {1: 1, -1: -1, 0: 0, "up": 1, "down": -1}

Kept = tuple[tuple[Condition, ...], int | None]


def read_directions(monotone: Any, table: Table) -> dict[int, int]:
    """1 or -1 by column position."""
    if monotone is not None and not isinstance(monotone, Mapping):
        raise RoughcutError(f"monotone must be a dict such as {{'age': 'up'}}, not {monotone!r}.")
    directions = {}
    for name, direction in (monotone or {}).items():
        position = table.position(name)
        if not isinstance(direction, str | int) or direction not in _DIRECTIONS:
            raise RoughcutError(f"The direction of {name!r} must be 'up' (1) or 'down' (-1), not {direction!r}.")
        if not table.columns[position].attribute.on_scale:
            raise RoughcutError(f"Column {name!r} has no order, so it cannot have a direction. Make it ordered first.")
        directions[position] = _DIRECTIONS[direction]
    return {position: direction for position, direction in directions.items() if direction}


def read_kept(keep_rules: Any, cases: Cases, max_conditions: int) -> list[Kept]:
    """Each rule's conditions on this table's attributes, and its class if it names one."""
    kept: list[Kept] = []
    for given in [keep_rules] if isinstance(keep_rules, str | Rule) else keep_rules or ():
        if not isinstance(given, str | Rule):
            raise RoughcutError(
                f"A rule to keep must be a Rule or text such as 'age > 60 AND sex = male', not {given!r}."
            )
        conditions, decision = (
            parse_rule(given, cases.table) if isinstance(given, str) else (given.conditions, given.decision)
        )
        for condition in conditions:
            own = cases.table.columns[cases.table.position(condition.name)].attribute
            if (own.kind, own.levels) != (condition.attribute.kind, condition.attribute.levels):
                raise RoughcutError(f"The rule '{given}' does not fit column {own.name!r}, whose kind is {own.kind}.")
        if not 0 < len(conditions) <= max_conditions or (isinstance(given, Rule) and given.needed < len(conditions)):
            raise RoughcutError(
                f"The rule '{given}' must be 1 to {max_conditions} conditions that all hold. See max_conditions."
            )
        label = None if decision is None else class_position(cases.classes, decision)
        label = label if len(cases.classes) > 2 else None
        if (set(conditions), label) not in [(set(other), own_label) for other, own_label in kept]:
            kept.append((conditions, label))
    return kept


def required_sign(conditions: tuple[Condition, ...], directions: Mapping[str, int]) -> int:
    """The sign that a rule's weight must have to keep the directions, or 0 if either will do."""
    signs = set()
    for condition in conditions:
        direction = directions.get(condition.name, 0)
        signs |= {direction} if condition.low is not None else set()
        signs |= {-direction} if condition.high is not None else set()
    signs.discard(0)
    if len(signs) > 1:
        raise RoughcutError(
            f"The rule to keep '{' AND '.join(map(str, conditions))}' goes against a fixed direction "
            "whatever its weight."
        )
    return signs.pop() if signs else 0
