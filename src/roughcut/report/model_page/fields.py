"""Each attribute that the rules test, with the values that the what-if panel offers and the pictures show."""

import math
from dataclasses import dataclass, replace

import numpy as np

from roughcut.report import profile
from roughcut.report.model_page.subject import Subject
from roughcut.rules import Condition
from roughcut.rules.model.condition import names_a_code
from roughcut.table import Cases, Column, Label, label_text
from roughcut.table.schema import ColumnSchema

DAY = 86400
_STEPS = 40


@dataclass(frozen=True)
class Field:
    """The `schema` always has a typical value if one can be found, though the model's own may have none.

    Numbers and dates go from `low` to `high`, and any other kind has `options`.
    """

    schema: ColumnSchema
    conditions: list[Condition]
    low: float = 0.0
    high: float = 1.0
    step: float = 1.0
    options: tuple[Label, ...] = ()
    has_times: bool = False

    @property
    def name(self) -> str:
        return self.schema.name

    @property
    def is_continuous(self) -> bool:
        return self.schema.kind in ("number", "date")


def fields_of(subject: Subject) -> list[Field]:
    """The most important first."""
    model, slope_ends = subject.model, dict[str, list[float]]()
    for slope in (rule.slope for rule in model if rule.slope):
        slope_ends.setdefault(slope.name, []).append(slope.high)
    return [
        _field(model.schema[name], conditions, slope_ends.get(name, []), subject.cases)
        for name, conditions in profile.conditions_by_attribute(model).items()
    ]


def _field(own: ColumnSchema, conditions: list[Condition], slope_ends: list[float], cases: Cases | None) -> Field:
    column = None if cases is None else cases.table.columns[cases.table.position(own.name)]
    if cases is not None and column is not None and not own.learned:
        own = replace(own, typical=profile.typical_value(column, cases, conditions))
    if own.kind not in ("number", "date"):
        return Field(own, conditions, options=_options(own, conditions, column, cases))
    cuts = sorted({*profile.cuts_of(conditions), *slope_ends})
    if cases is not None and column is not None:
        low, high, step = profile.round_range(column, cases, cuts)
    else:
        named = [one.low for one in conditions if one.low is not None and not names_a_code(one)]
        low, high, step = _range_around([*cuts, *named, *(own.profile.edges if own.profile else ())], own)
        own = own if own.learned else replace(own, typical=round((low / 2 + high / 2) / step) * step)
    # A missing date has been filled in with the typical one, which may lie between two days.
    moments = np.array(cuts) if column is None else column.floats()[~column.missing & (column.floats() != own.typical)]
    return Field(own, conditions, low, high, step, has_times=own.kind == "date" and bool((moments % DAY).any()))


def _range_around(points: list[float], own: ColumnSchema) -> tuple[float, float, float]:
    """For a model without its rows: round ends a little beyond all that it knows of the column, and a step."""
    values = own.profile.values if own.profile else ()
    points = [*points, *values, *([] if own.typical is None else [float(own.typical)])] or [0.0]
    least, most = max(min(points), -1e300), min(max(points), 1e300)
    margin = (most - least) / 8 or (DAY * 100 if own.kind == "date" else abs(most) / 2 or 1.0)
    step = 10.0 ** math.floor(math.log10(10 * margin / _STEPS))
    if values and (least, most) == (values[0], values[-1]) and least < most:
        return least, most, step if any(value % 1 for value in values) else 1.0
    low = math.floor((least - margin) / step) * step
    return max(low, 0.0) if least > 0 else low, math.ceil((most + margin) / step) * step, step


def _options(
    own: ColumnSchema, conditions: list[Condition], column: Column | None, cases: Cases | None
) -> tuple[Label, ...]:
    if own.kind != "category":
        return own.attribute.levels or (False, True)
    known = [*own.categories, *profile.categories_of(conditions)]
    if cases is not None and column is not None and not own.learned:
        known += profile.common_categories(column, cases)
    by_text = {label_text(label): label for label in known}
    return tuple(by_text[text] for text in sorted(by_text))
