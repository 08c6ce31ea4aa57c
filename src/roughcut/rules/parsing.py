"""Reading a rule as it is printed, such as `age > 60 AND region in {north, east} THEN ill`. Nothing is evaluated."""

import csv
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from roughcut._core.errors import RoughcutError, unknown_name
from roughcut.rules.condition import Condition
from roughcut.table import Column, Table
from roughcut.table.column import conform_column, positions_in

_OUTSIDE_QUOTES = r'(?=(?:[^"]*"[^"]*")*[^"]*$)'
_TEST = re.compile(r"\s*(<=|>=|<|>|==|=|!=|is not |is |not in |in )\s*(.+)", re.IGNORECASE)
_LOWER_END = re.compile(r"(.+?)\s*(<=|<)\s*")


def parse_rule(text: str, table: Table) -> tuple[tuple[Condition, ...], str | None]:
    """The conditions, one per attribute, and the text of the class after THEN if there is one."""
    premise, *conclusion = re.split(r"\s+THEN\s+" + _OUTSIDE_QUOTES, re.sub(r"^\s*IF\s+", "", text), maxsplit=1)
    joiner = "AND" if " AND " in premise or any(" and " in name for name in table.names) else "(?i:and)"
    merged: dict[str, Condition] = {}
    for part in re.split(rf"\s+{joiner}\s+" + _OUTSIDE_QUOTES, premise):
        condition = _condition(part.strip(), table)
        merged[condition.name] = _both(merged[condition.name], condition) if condition.name in merged else condition
    return tuple(merged.values()), _values(conclusion[0].removeprefix("less likely ").rpartition(" = ")[2])[
        0
    ] if conclusion else None


def _condition(text: str, table: Table) -> Condition:
    if or_missing := re.fullmatch(r"\((.+) or missing\)|(.+) or missing", text):
        return replace(_condition(or_missing[1] or or_missing[2], table), missing=True)
    for column in sorted(table, key=lambda column: -len(column.name)):
        before, name, after = text.partition(column.name)
        test, lower = _TEST.fullmatch(after), _LOWER_END.fullmatch(before)
        if name and test and (lower or not before):
            condition = _test(column, test[1].strip().lower(), test[2].strip())
            return _both(_test(column, lower[2].replace("<", ">"), lower[1]), condition) if lower else condition
    if parts := re.match(r"(.+?)(?:\s*[<>=!]|\s+(?:is|in|not)\s)", text):
        table.position(parts[1].strip())
    raise RoughcutError(
        f"Cannot read the condition {text!r}. Write it like age > 60, sex = male or region in {{a, b}}."
    )


def _test(column: Column, operator: str, operand: str) -> Condition:
    attribute, negated = column.attribute, operator in ("!=", "is not", "not in")
    if operand == "missing" and operator in ("is", "is not"):
        if negated and attribute.on_scale:
            return Condition(attribute)
        return Condition(attribute, values=(), negated=negated, missing=not negated)
    texts = (
        _values(operand.strip("{}"))
        if operator.endswith("in")
        else [operand.strip('"') if "," in operand else _values(operand)[0]]
    )
    if not attribute.on_scale:
        if operator[0] in "<>":
            raise RoughcutError(f"Column {attribute.name!r} has no order, so it cannot be compared with {operator}.")
        texts = [text.capitalize() for text in texts] if attribute.kind == "boolean" else texts
        codes = positions_in(column.levels, texts)[:-1]
        if codes.min() < 0:
            raise unknown_name(f"category of {attribute.name!r} called", texts[codes.argmin()], column.levels)
        return Condition(attribute, values=tuple(column.levels[code] for code in np.unique(codes)), negated=negated)
    try:
        point = float(conform_column(attribute, pd.Series(texts, dtype=object)).values[0])
    except RoughcutError:
        point = np.nan
    if negated or len(texts) > 1 or not np.isfinite(point):
        raise RoughcutError(
            f"Column {attribute.name!r} takes <, <=, >, >= or = with one of its values, not {operator} {operand}."
        )
    low = None if operator[0] == "<" else point
    condition = Condition(
        attribute, low, None if operator[0] == ">" else point, low is not None and operator != ">", operator != "<"
    )
    if attribute.kind == "ordered" and not condition.as_set().values:
        raise RoughcutError(f"No level of {attribute.name!r} is {operator} {operand}.")
    return condition


def _both(first: Condition, second: Condition) -> Condition:
    lower, upper = (first, second) if second.low is None else (second, first)
    if (
        None in (lower.low, upper.high)
        or (lower.high, upper.low) != (None, None)
        or (lower.low or 0) > (upper.high or 0)
    ):
        raise RoughcutError(f"'{first}' and '{second}' do not make one interval. Give each column one condition.")
    return replace(lower, high=upper.high, high_closed=upper.high_closed, missing=lower.missing and upper.missing)


def _values(text: str) -> list[str]:
    return next(csv.reader([text.strip()], skipinitialspace=True), None) or [""]
