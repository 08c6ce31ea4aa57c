"""The training rows as a model's conditions see them, in counts that give away no row."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.statistics import cross_table
from roughcut.rules import Condition, RuleSet
from roughcut.rules.grammar import outcome_text
from roughcut.rules.model.condition import tester
from roughcut.sets.granules import granulate
from roughcut.table import Cases, Column, Label, label_text
from roughcut.table.column import positions_in
from roughcut.table.schema import FEWEST_ROWS
from roughcut.table.summary import ValueCounts

_BINS = 30
_STEPS = 40
# So many far values at each end would squeeze the rest into one bar.
_TAIL_SHARE = 0.005
_CATEGORIES = 12
# The mean of fewer rows than this share would jump about.
_STEADY_SHARE = 0.04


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
class Bins:
    """The `codes` of the `known` rows of a column. Bins lie between `edges`, or else are the categories in `labels`."""

    known: Array
    codes: Array
    edges: Array | None = None
    labels: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.labels) if self.edges is None else len(self.edges) - 1

    def sums(self, values: Array) -> Array:
        return np.bincount(self.codes, values[self.known], len(self))


def bins_of(column: Column, cases: Cases, cuts: list[float]) -> Bins:
    attribute, known = column.attribute, np.flatnonzero(~column.missing)
    values, edges, labels = column.values[known], None, list[str]()
    if attribute.kind in ("number", "date"):
        edges = _edges(column, cases, cuts)
        # Values beyond the ends join the bars there.
        codes = np.clip(np.searchsorted(edges, values) - 1, 0, len(edges) - 2)
    elif attribute.kind == "ordered":
        codes, labels = values.astype(np.intp), list(map(label_text, attribute.levels))
    else:
        labels = list(map(label_text, common_categories(column, cases)))
        codes = positions_in(labels, column.levels)[values]
        if (codes < 0).any():
            codes, labels = np.where(codes < 0, len(labels), codes), [*labels, "(others)"]
    return Bins(known, codes.astype(np.intp), edges, tuple(labels))


def common_categories(column: Column, cases: Cases) -> list[Label]:
    known = ~column.missing
    sizes = np.bincount(column.values[known], cases.people[known], len(column.levels))
    largest = np.argsort(-sizes, kind="stable")[:_CATEGORIES]
    return [column.levels[code] for code in largest if sizes[code] >= _fewest(cases)]


def class_shares(bins: Bins, cases: Cases) -> Array:
    """By bin and class, the share of the class's rows. No bar stands for so few rows that it would give one away."""
    counts = cross_table(bins.codes, len(bins), cases.y[bins.known], len(cases.classes), cases.weights[bins.known])
    if bins.edges is not None:
        counts = _spread_over_thin_bars(counts, bins.sums(cases.people), _fewest(cases))
    return np.asarray(counts / np.maximum(counts.sum(axis=0), 1e-300))


def mean_outcomes(bins: Bins, cases: Cases) -> Array:
    """A measured target's mean or rate in each bin. Thin neighbours share one, and a thin category has none."""
    sums = np.column_stack([bins.sums(cases.y[part] * cases.weights) for part in ("amount", "exposure")])
    sizes = bins.sums(cases.people)
    if bins.edges is not None:
        sums = _spread_over_thin_bars(sums, sizes, max(_fewest(cases), _STEADY_SHARE * sizes.sum()))
    is_shown = (sums[:, 1] > 0) & ((sizes if bins.edges is None else sizes.sum()) >= _fewest(cases))
    return np.where(is_shown, sums[:, 0] / np.where(is_shown, sums[:, 1], 1), np.nan)


def round_range(column: Column, cases: Cases, cuts: list[float]) -> tuple[float, float, float]:
    """Round ends that take in the cuts and most rows, but not the few most extreme, and a step to go between them."""
    counts = ValueCounts.of(column, cases.weights, cases.people)
    if not len(counts.values) or counts.rows.sum() < 2 * _fewest(cases):
        return min([0.0, *cuts]), max([1.0, *cuts]), 1.0
    n_outside = max(_fewest(cases), _TAIL_SHARE * counts.rows.sum())
    from_ends = (np.searchsorted(np.cumsum(rows), n_outside) for rows in (counts.rows, counts.rows[::-1]))
    from_below, from_above = (min(int(own), (len(counts.values) - 1) // 2) for own in from_ends)
    inner = np.clip([counts.values[from_below], counts.values[-1 - from_above]], -1e300, 1e300).tolist()
    low, high = min([inner[0], *cuts]), max([inner[1], *cuts])
    step = 10.0 ** math.floor(math.log10((high - low) / _STEPS or 1))
    step = max(step, 1.0) if not (counts.values % 1).any() else step
    first, last = math.ceil(inner[0] / step), math.floor(inner[1] / step)
    if cuts:
        first, last = min(first, math.floor(cuts[0] / step)), max(last, math.floor(cuts[-1] / step) + 1)
    thin = set(counts.values[counts.rows < _fewest(cases)].tolist())
    while first < last and first * step in thin:
        first += 1
    while first < last and last * step in thin:
        last -= 1
    return first * step, max(last, first + 1) * step, step


def _edges(column: Column, cases: Cases, cuts: list[float]) -> Array:
    low, high, step = round_range(column, cases, cuts)
    if column.attribute.kind == "number" and step == 1 and high - low <= _BINS:
        return np.arange(low - 0.5, high + 1)
    return np.linspace(low, high, _BINS + 1)


def _fewest(cases: Cases) -> int:
    return FEWEST_ROWS if cases.can_hide else 0


def _spread_over_thin_bars(counts: Array, sizes: Array, fewest: float) -> Array:
    """Neighbouring bars share their counts evenly, in runs that each stand for enough rows."""
    run_of_bar, run, size = np.zeros(len(sizes), dtype=np.intp), 0, 0.0
    for bar, own in enumerate(sizes):
        run_of_bar[bar], size = run, size + own
        if size >= fewest or not size:
            run, size = run + 1, 0.0
    if size:  # The last run is short, and joins the last one that holds any row.
        full = np.flatnonzero(np.bincount(run_of_bar, sizes)[:-1])
        run_of_bar = np.minimum(run_of_bar, full[-1] if len(full) else 0)
    sums = np.add.reduceat(counts, np.flatnonzero(np.diff(run_of_bar, prepend=-1)))
    return (sums / np.bincount(run_of_bar)[:, None])[run_of_bar]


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
            columns.append(granulate(((tester(own, column)(values), 2) for own in conditions), len(cases)))
    counts = cross_table(*granulate(columns, len(cases)), cases.y, len(cases.classes), cases.weights)
    sizes, present = counts.sum(axis=1) / counts.sum(), counts > 0
    lower, upper = sizes @ (present & (present.sum(axis=1, keepdims=True) == 1)), sizes @ present
    return pd.DataFrame(
        {"lower": lower, "boundary": upper - lower, "outside": 1 - upper},
        pd.Index([outcome_text(model.target.name, label) for label in cases.classes]),
    ).clip(0, 1)


def typical_value(column: Column, cases: Cases, conditions: list[Condition]) -> Any:
    """For a model that has recorded none: the median, or the commonest category if the rules name it."""
    if column.attribute.on_scale:
        return ValueCounts.of(column, cases.weights, cases.people).typical(_fewest(cases))
    values = column.values[~column.missing]
    commonest = column.levels[int(np.bincount(values).argmax())] if len(values) else None
    return commonest if commonest in categories_of(conditions) or column.attribute.kind == "boolean" else None
