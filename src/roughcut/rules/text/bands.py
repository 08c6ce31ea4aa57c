"""The rules that test one attribute alone, as bands: each value lies in exactly one, which has all its points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from roughcut.rules.grammar import value_text
from roughcut.rules.model.condition import Condition, as_set, names_a_code, point_text, within
from roughcut.rules.model.points import TOTAL_DECIMALS
from roughcut.rules.model.rule import Rule
from roughcut.table import label_text
from roughcut.table.schema import ColumnSchema

# Of more categories than this, the card lists only those that a rule names.
_MOST_CATEGORIES = 8
_ANY_OTHER = "any other"


@dataclass(frozen=True)
class Band:
    """Some values in words, and their points. It `is_typical` if the column's typical value is among them."""

    text: str
    points: float
    is_typical: bool = False


def bands_of(column: ColumnSchema, rules: Sequence[Rule]) -> list[Band]:
    """Each rule has one condition, on this column, and no slope."""
    bands = _of_numbers(column, rules) if column.kind in ("number", "date") else _of_categories(column, rules)
    if column.fills_gaps:
        return [replace(band, text=f"{band.text} (or missing)") if band.is_typical else band for band in bands]
    return [*bands, Band("missing", _points(rules, [rule.conditions[0].missing for rule in rules]))]


def _points(rules: Sequence[Rule], met: Sequence[bool]) -> float:
    return round(sum(rule.weight for rule, holds in zip(rules, met, strict=True) if holds), TOTAL_DECIMALS) + 0.0


def _holds(condition: Condition, value: float) -> bool:
    return bool(within(condition, np.array([value]))[0])


def _of_numbers(column: ColumnSchema, rules: Sequence[Rule]) -> list[Band]:
    """Neighbouring pieces of the scale with equal points make one band. Special codes follow them."""
    attribute, conditions = column.attribute, [rule.conditions[0] for rule in rules]
    typical = np.nan if column.typical is None else float(column.typical)
    ranges = [own for own in conditions if not names_a_code(own)]
    ends = sorted({end for own in ranges for end in (own.low, own.high) if end is not None})
    pieces = []
    for low, high in pairwise([None, *ends, None]):
        pieces.append(Condition(attribute, low, high, high_closed=False))
        pieces += [] if high is None else [Condition(attribute, high, high, low_closed=True)]

    def points_of(piece: Condition) -> float:
        return _points(rules, [own in ranges and _contains(own, piece) for own in conditions])

    bands = []
    for points, group in groupby(pieces, points_of):
        run = list(group)
        span = replace(run[0], high=run[-1].high, high_closed=run[-1].high_closed)
        if not names_a_code(span):
            bands.append(Band(_span_text(span), points, _holds(span, typical)))
    for points, same in groupby(
        attribute.special, lambda code: _points(rules, [_holds(own, code) for own in conditions])
    ):
        codes = list(same)
        bands.append(Band(f"code {' or '.join(point_text(attribute, own) for own in codes)}", points, typical in codes))
    return bands


def _contains(condition: Condition, piece: Condition) -> bool:
    """The piece is one point, or lies between two neighbouring ends."""
    if condition.values is not None:
        return False
    if piece.low is not None and piece.low == piece.high:
        return _holds(replace(condition, attribute=replace(condition.attribute, special=())), piece.low)
    is_above = condition.low is None or (piece.low is not None and piece.low >= condition.low)
    return is_above and (condition.high is None or (piece.high is not None and piece.high <= condition.high))


def _span_text(span: Condition) -> str:
    low, high = ("" if end is None else point_text(span.attribute, end) for end in (span.low, span.high))
    if low == high:
        return low or "any value"
    above, below = ("after", "before") if span.attribute.kind == "date" else ("above", "below")
    lower = low and f"{'from' if span.low_closed else above} {low}"
    upper = high and f"{'up to' if span.high_closed else below} {high}"
    return ", ".join(filter(None, [lower, upper]))


def _of_categories(column: ColumnSchema, rules: Sequence[Rule]) -> list[Band]:
    """Those with equal points make one band; among ordered levels, only neighbours do."""
    sets = [as_set(rule.conditions[0]) for rule in rules]
    named = [set(map(label_text, own.values or ())) for own in sets]
    texts: list[str | None]
    if column.kind == "category":
        known = column.labels if len(column.labels) <= _MOST_CATEGORIES else ()
        texts = [*sorted(set(known).union(*named)), None]
    else:
        texts = list(map(label_text, column.attribute.levels or (False, True)))
    points = {
        text: _points(rules, [(text in values) != own.negated for own, values in zip(sets, named, strict=True)])
        for text in texts
    }
    typical = column.typical
    if typical is not None:
        typical = label_text(column.attribute.value_at(float(typical)) if column.kind == "ordered" else typical)
    bands = []
    order = sorted(texts, key=points.__getitem__) if column.kind == "category" else texts
    for own, group in groupby(order, points.__getitem__):
        run = list(group)
        listed = ", ".join(_category_text(text) for text in run if text is not None)
        text = " or ".join(filter(None, [listed, _ANY_OTHER * (None in run)]))
        bands.append(Band(text, own, (typical if typical in points else None) in run))
    return bands


def _category_text(text: str) -> str:
    return f'"{text}"' if _ANY_OTHER in text and value_text(text) == text else value_text(text)
