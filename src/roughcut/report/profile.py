"""The training rows as a model's conditions see them, in counts that give away no row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut.rules import Condition, RuleSet
from roughcut.rules.text import outcome
from roughcut.sets.granules import class_table, granulate
from roughcut.table import Cases, Column, Label, label_text
from roughcut.table.column import positions_in

_BINS = 30
_CATEGORIES = 12


def conditions_by_attribute(model: RuleSet) -> dict[str, list[Condition]]:
    """For the attributes that some rule tests, the most important first."""
    found: dict[str, list[Condition]] = {}
    for condition in dict.fromkeys(condition for rule in model for condition in rule.conditions):
        found.setdefault(condition.name, []).append(condition)
    return {str(name): found[name] for name in model.importances().index if name in found}


def cuts_of(conditions: list[Condition]) -> list[float]:
    return sorted({end for own in conditions if own.low != own.high for end in (own.low, own.high) if end is not None})


def categories_of(conditions: list[Condition]) -> list[Label]:
    return list(dict.fromkeys(value for own in conditions for value in own.values or ()))


@dataclass(frozen=True)
class Distribution:
    """`shares[bin, class]` of each class's rows. Bins lie between `edges`, or else are the categories in `labels`."""

    shares: Array
    edges: Array | None = None
    labels: tuple[str, ...] = ()


def distribution(column: Column, cases: Cases, cuts: list[float]) -> Distribution:
    attribute, known = column.attribute, np.flatnonzero(~column.missing)
    values, edges, labels = column.values[known], None, list[str]()
    if attribute.kind in ("number", "date"):
        finite = values[np.isfinite(values)].astype(np.float64)
        # A few far values would squeeze the rest into one bar, so they join the bars at the ends.
        ends = [*(np.quantile(finite, (0.005, 0.995), method="nearest") if len(finite) else (0.0,)), *cuts]
        low, high = np.clip((min(ends), max(ends)), -1e300, 1e300)
        if attribute.kind == "number" and high - low <= _BINS and not (finite % 1).any():
            edges = np.arange(np.floor(low) - 0.5, np.ceil(high) + 1)
        else:
            edges = np.linspace(low, high if high > low else low + 1, _BINS + 1)
        codes = np.clip(np.searchsorted(edges, values) - 1, 0, len(edges) - 2)
    elif attribute.kind == "ordered":
        codes, labels = values.astype(np.intp), list(map(label_text, attribute.levels))
    else:
        sizes = np.bincount(values, minlength=len(column.levels))
        # A category of a row or two could name a person.
        common = [code for code in np.argsort(-sizes, kind="stable")[:_CATEGORIES] if sizes[code] >= 3]
        labels = [label_text(column.levels[code]) for code in common]
        codes = positions_in(labels, column.levels)[values]
        if (codes < 0).any():
            codes, labels = np.where(codes < 0, len(labels), codes), [*labels, "(others)"]
    count = len(labels) if edges is None else len(edges) - 1
    counts = class_table(codes.astype(np.intp), count, cases.y[known], len(cases.classes), cases.weights[known])
    return Distribution(counts / np.maximum(counts.sum(axis=0), 1e-300), edges, tuple(labels))


def regions(model: RuleSet, cases: Cases) -> pd.DataFrame:
    """For each class, the share of rows in its lower approximation, boundary and outside, under the model's cuts."""
    columns = []
    for name, conditions in conditions_by_attribute(model).items():
        column = cases.table.columns[cases.table.position(name)]
        values, cuts = column.floats() if column.attribute.on_scale else column.values, cuts_of(conditions)
        if len(cuts) > 32:
            side: Any = "right" if any(own.low_closed or not own.high_closed for own in conditions) else "left"
            columns.append(
                (np.where(column.missing, len(cuts) + 1, np.searchsorted(cuts, values, side)), len(cuts) + 2)
            )
        else:
            columns.append(granulate(((own.tester(column)(values), 2) for own in conditions), len(cases)))
    counts = class_table(*granulate(columns, len(cases)), cases.y, len(cases.classes), cases.weights)
    sizes, present = counts.sum(axis=1) / counts.sum(), counts > 0
    lower, upper = sizes @ (present & (present.sum(axis=1, keepdims=True) == 1)), sizes @ present
    return pd.DataFrame(
        {"lower": lower, "boundary": upper - lower, "outside": 1 - upper},
        pd.Index([outcome(model, label) for label in cases.classes]),
    ).clip(0, 1)


def typical_value(column: Column, conditions: list[Condition]) -> Any:
    """A rounded median, or the commonest of the categories that the rules name, to start a what-if from."""
    values = column.values[~column.missing]
    if not column.attribute.on_scale:
        commonest = column.levels[int(np.bincount(values).argmax())] if len(values) else None
        return commonest if commonest in categories_of(conditions) or column.attribute.kind == "boolean" else None
    if not np.isfinite(values).any():
        return None
    median = float(np.quantile(values[np.isfinite(values)], 0.5, method="lower"))
    if column.attribute.kind == "date":
        return median // 86400 * 86400
    return median if median % 1 == 0 else float(f"{median:.3g}")
