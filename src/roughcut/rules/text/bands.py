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
ANY_VALUE, NOT_A_CODE = "any value", "not a code"


@dataclass(frozen=True)
class Band:
    """Some values in words, and their points. It `is_typical` if the column's typical value is among them.

    One that `is_apart` is for a gap or for special codes, which lie on no slope.
    """

    text: str
    points: float
    is_typical: bool = False
    is_apart: bool = False


def bands_of(column: ColumnSchema, rules: Sequence[Rule]) -> list[Band]:
    """Each rule has one condition, on this column. Only a band that is apart includes what the slopes give."""
    steps, slopes = [rule for rule in rules if not rule.slope], [rule for rule in rules if rule.slope]
    if column.kind not in ("number", "date"):
        bands = _of_categories(column, steps)
    else:
        bands = [*_of_numbers(column, steps, may_name_values=not slopes), *_of_codes(column, rules)]
    if column.fills_gaps and not slopes:
        return [replace(band, text=f"{band.text} (or missing)") if band.is_typical else band for band in bands]
    if column.fills_gaps:
        return [*bands, Band("missing", _points_at(rules, _typical(column)), is_apart=True)]
    return [*bands, Band("missing", _points(steps, [rule.conditions[0].missing for rule in steps]), is_apart=True)]


def _typical(column: ColumnSchema) -> float:
    return np.nan if column.typical is None else float(column.typical)


def _points_at(rules: Sequence[Rule], value: float) -> float:
    met = [rule for rule in rules if _holds(rule.conditions[0], value)]
    amounts = [float(rule.slope.amounts(np.array([value]))[0]) if rule.slope else 1 for rule in met]
    return round(sum(rule.weight * times for rule, times in zip(met, amounts, strict=True)), TOTAL_DECIMALS) + 0.0


def _points(rules: Sequence[Rule], met: Sequence[bool]) -> float:
    return round(sum(rule.weight for rule, holds in zip(rules, met, strict=True) if holds), TOTAL_DECIMALS) + 0.0


def _holds(condition: Condition, value: float) -> bool:
    return bool(within(condition, np.array([value]))[0])


def _of_numbers(column: ColumnSchema, rules: Sequence[Rule], may_name_values: bool) -> list[Band]:
    """Neighbouring pieces of the scale with equal points make one band."""
    attribute, conditions = column.attribute, [rule.conditions[0] for rule in rules]
    ranges = [own for own in conditions if not names_a_code(own)]
    ends = sorted({end for own in ranges for end in (own.low, own.high) if end is not None})
    pieces = []
    for low, high in pairwise([None, *ends, None]):
        pieces.append(Condition(attribute, low, high, high_closed=False))
        pieces += [] if high is None else [Condition(attribute, high, high, low_closed=True)]

    def points_of(piece: Condition) -> float:
        return _points(rules, [own in ranges and _contains(own, piece) for own in conditions])

    spans = []
    for points, group in groupby(pieces, points_of):
        run = list(group)
        span = replace(run[0], high=run[-1].high, high_closed=run[-1].high_closed)
        if not names_a_code(span):
            spans.append((span, points))
    texts, values = [_span_text(span) for span, _ in spans], column.two_values
    if may_name_values and len(spans) == len(values) and all(map(_holds, (span for span, _ in spans), values)):
        texts = [point_text(attribute, value) for value in values]
    if attribute.special and texts == [ANY_VALUE]:
        texts = [NOT_A_CODE]
    return [
        Band(text, points, _holds(span, _typical(column))) for text, (span, points) in zip(texts, spans, strict=True)
    ]


def _of_codes(column: ColumnSchema, rules: Sequence[Rule]) -> list[Band]:
    def points_of(code: float) -> float:
        return _points_at(rules, _typical(column) if code in column.unlearned_codes else code)

    bands = []
    for points, same in groupby(column.attribute.special, points_of):
        codes = list(same)
        text = f"code {' or '.join(point_text(column.attribute, own) for own in codes)}"
        bands.append(Band(text, points, _typical(column) in codes, is_apart=True))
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
        return low or ANY_VALUE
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
