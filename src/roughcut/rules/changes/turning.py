"""The changes for every row of a table, as records, as a frame and in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.errors import note, unknown_name
from roughcut._core.text import counted
from roughcut.rules.changes.choices import Choices
from roughcut.rules.changes.goals import Goal
from roughcut.rules.changes.moves import Moves
from roughcut.rules.changes.search import Found, least_changes
from roughcut.rules.model.condition import point_text
from roughcut.rules.model.model import Model, score
from roughcut.table import Attribute, Column, Label, Table, label_text
from roughcut.table.partition import as_list

NONE_CAN = "no allowed change can turn it"
NONE_FOUND = "no change was found, but not all were tried"
_ROWS_AT_ONCE = 2000
# The search keeps a number for each row and each pair of columns.
_CELLS_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class Change:
    """`new` is a point on the attribute's scale, or a category."""

    row: int
    attribute: str
    new: Label


@dataclass
class Turn:
    """The `changes`, why the rows that are `stuck` have none, and how many rows got some that may not be the least."""

    changes: list[Change] = field(default_factory=list)
    stuck: dict[int, str] = field(default_factory=dict)
    n_unproven: int = 0


def read_fixed(model: Model, fixed: Any) -> set[str]:
    """Columns by name or, in a model of an array, by position. Commas may part several."""
    names = [attribute.name for attribute in model.schema.attributes]
    found = set()
    for name in [] if fixed is None else as_list(fixed):
        is_list = isinstance(name, str) and name not in names
        for part in map(str.strip, name.split(",")) if is_list else [name]:
            if not (spelled := [own for own in (str(part), f"x{part}") if own in names]):
                raise unknown_name("column", part, names)
            found.add(spelled[0])
    return found


def turned(model: Model, table: Table, goal: Goal | None, choices: Sequence[Choices]) -> Turn:
    """Without a goal, each row is to get the other of two classes."""
    scored, turn = score(model, table), Turn()
    if goal is None:
        chosen = model.decision.choose(scored.predictions)
        tasks = [(Goal(classes=(1 - own,)), np.flatnonzero(chosen == own)) for own in (0, 1)]
    else:
        tasks = [(goal, np.flatnonzero(~goal.is_reached(model, scored)))]
    size = min(_ROWS_AT_ONCE, _CELLS_AT_ONCE // (len(choices) + 1) ** 2 + 1)
    for wanted, rows in tasks:
        if not choices:
            turn.stuck |= dict.fromkeys(rows.tolist(), NONE_CAN)
            continue
        for start in range(0, len(rows), size):
            some = rows[start : start + size]
            _record(turn, least_changes(Moves(model, table.take(some), choices), wanted), some.tolist(), choices)
    turn.changes.sort(key=lambda change: change.row)
    return turn


def _record(turn: Turn, found: Found, rows: list[int], choices: Sequence[Choices]) -> None:
    for at, lever in np.argwhere(found.settings >= 0).tolist():
        own, option = choices[lever], found.settings[at, lever]
        new = own.labels[option] if own.labels else float(own.points[option])
        turn.changes.append(Change(rows[at], own.own.name, new))
    turn.stuck |= {rows[at]: NONE_FOUND if found.cut_short[at] else NONE_CAN for at in np.flatnonzero(~found.is_turned)}
    turn.n_unproven += int((found.is_turned & found.cut_short).sum())


def note_unproven(n_rows: int) -> None:
    if n_rows:
        note(
            f"For {counted(n_rows, 'row')} there were too many ways to try them all. The changes given do turn the "
            "decision, but fewer or smaller ones may too."
        )


def changes_frame(turn: Turn, columns: dict[str, Column]) -> pd.DataFrame:
    """`columns` hold the old values."""
    lines: list[tuple[int, str | None, Any, Any]] = [(row, None, None, why) for row, why in turn.stuck.items()]
    for change in turn.changes:
        column = columns[change.attribute]
        old, new = (_in_own_terms(column.attribute, own) for own in (_old(column, change.row), change.new))
        lines.append((change.row, change.attribute, old, new))
    lines.sort(key=lambda line: line[0])
    return pd.DataFrame(lines, columns=["row", "attribute", "old", "new"], dtype=object).astype({"row": np.int64})


def changes_in_words(turn: Turn, columns: dict[str, Column], n_rows: int) -> list[str]:
    """One text for each row, which is empty if it needs no change."""
    texts = [turn.stuck.get(row, "") for row in range(n_rows)]
    for change in turn.changes:
        column = columns[change.attribute]
        old, new = (_as_text(column.attribute, own) for own in (_old(column, change.row), change.new))
        texts[change.row] += f"{'; ' * bool(texts[change.row])}{change.attribute} from {old} to {new}"
    return texts


def _old(column: Column, row: int) -> Label | None:
    value = column.values[row]
    if column.attribute.on_scale:
        return None if np.isnan(value) else float(str(value))  # By its text, so that a float32 stays short.
    return None if value < 0 else column.levels[value]


def _in_own_terms(attribute: Attribute, value: Label | None) -> Any:
    if value is None or not attribute.on_scale:
        return value
    own = attribute.value_at(float(value))
    if attribute.kind == "date":
        return pd.Timestamp(own)
    return int(own) if attribute.kind == "number" and own.is_integer() and abs(own) < 2**53 else own


def _as_text(attribute: Attribute, value: Label | None) -> str:
    if value is None:
        return "missing"
    return point_text(attribute, float(value)) if attribute.on_scale else label_text(value)
