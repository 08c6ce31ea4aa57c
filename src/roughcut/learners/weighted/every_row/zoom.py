"""From a suspect box to a rule: its rows are fetched, its cuts made exact, and further conditions tried."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.every_row.covers import Covers
from roughcut.learners.weighted.every_row.grid import Axis, best_side
from roughcut.learners.weighted.every_row.scoring import Scorer
from roughcut.learners.weighted.every_row.weights import RIDGE
from roughcut.learners.weighted.losses import Loss
from roughcut.rules import Condition, Premise
from roughcut.rules.model.condition import condition_of_value
from roughcut.rules.model.matching import Matcher
from roughcut.table import Cases, Column, Table
from roughcut.table.candidates import readable_cuts
from roughcut.table.row_hash import uniforms
from roughcut.table.table import joined

# A cut may move to a rounder place that fits worse by this chi-square.
_SLACK = 1.0
# Each cut is placed this many times, as the others move too.
_SWEEPS = 2
_NEWTON_STEPS, _LARGEST_STEP, _SMALL_STEP = 12, 1.5, 1e-3


@dataclass(frozen=True, eq=False)
class Fetching:
    """A pass that keeps the rows of each of the `regions`, or its entry of `shares` of them, by part and region."""

    regions: list[Premise]
    shares: list[float]
    seed: int

    def __call__(self, part: Cases) -> list[list[Cases]]:
        covered = map(np.flatnonzero, Matcher(self.regions, part.table).covers())
        drawn = (
            rows[uniforms(part.positions[rows], self.seed) < share]
            for rows, share in zip(covered, self.shares, strict=True)
        )
        return [[part.take(rows) for rows in drawn]]


class RuleFit(NamedTuple):
    """A rule's best weight beside the others as they are, and what that gains. The last two add up over its rows."""

    conditions: tuple[Condition, ...]
    weight: float
    gain: float
    gradient: float
    support: float


def region_around(conditions: tuple[Condition, ...], axes: Mapping[str, Axis]) -> Premise:
    return Premise(tuple(filter(None, (axes[condition.name].around(condition) for condition in conditions))))


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows as one output sees them, with the others held. Their weights make the deviance a chi-square."""

    table: Table
    loss: Loss
    targets: Array
    weights: Array
    predictions: Array
    support: Array
    _rising: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, pieces: list[Cases], scorer: Scorer, output: int, dispersion: float) -> Self:
        y, weights = (np.concatenate([getattr(own, name) for own in pieces]) for name in ("y", "weights"))
        cases = replace(pieces[0], table=joined([own.table for own in pieces]), y=y, weights=weights, rows=None)
        predictions = scorer.loss.joint_predictions(scorer.totals(cases.table))[output]
        response = scorer.responder(cases, scorer.outputs[output])
        return cls(cases.table, scorer.loss, response.targets, response.weights / dispersion, predictions, weights)

    @cached_property
    def covers(self) -> Covers:
        return Covers(self.table)

    def rising(self, name: str) -> Array:
        """The rows with a finite value of this column, in its order."""
        if name not in self._rising:
            values = self.column(name).floats()
            finite = np.flatnonzero(np.isfinite(values))
            self._rising[name] = finite[np.argsort(values[finite])]
        return self._rising[name]

    def column(self, name: str) -> Column:
        return self.table.columns[self.table.position(name)]

    @cached_property
    def derivatives(self) -> tuple[Array, Array]:
        return self.loss.derivatives(self.targets, self.weights, self.predictions)

    def fit(self, conditions: tuple[Condition, ...]) -> RuleFit:
        rows = self.covers.rows(conditions)
        targets, weights, before = self.targets[rows], self.weights[rows], self.predictions[rows]
        weight, after = 0.0, before
        for _ in range(_NEWTON_STEPS):
            gradient, curvature = (float(own.sum()) for own in self.loss.derivatives(targets, weights, after))
            step = float(np.clip((gradient - RIDGE * weight) / (curvature + RIDGE), -_LARGEST_STEP, _LARGEST_STEP))
            if abs(step) < _SMALL_STEP:
                break
            weight += step
            after = self.loss.shifted(before, np.array([weight]), np.zeros(len(rows), np.uint8))
        gain = (self.loss.deviances(targets, weights, before) - self.loss.deviances(targets, weights, after)).sum()
        gradient, support = self.loss.derivatives(targets, weights, before)[0].sum(), self.support[rows].sum()
        return RuleFit(conditions, round(weight, 6), round(float(gain), 3), float(gradient), float(support))


def sharpened(
    start: RuleFit, rows: Rows, axes: Mapping[str, Axis], further: list[Axis], max_conditions: int, price: float
) -> list[RuleFit]:
    """The rule with exact cuts, and then with each condition on a `further` axis that gains the price."""
    movable = {name for name, axis in axes.items() if not axis.fixed}
    found = [rows.fit(_with_exact_cuts(start.conditions, rows, movable, start.weight))]
    while len(found[-1].conditions) < max_conditions and (
        longer := _with_one_more(found[-1].conditions, rows, further)
    ):
        if (fit := rows.fit(_with_exact_cuts(longer, rows, movable, start.weight))).gain < found[-1].gain + price:
            break
        found.append(fit)
    return found


def _with_one_more(conditions: tuple[Condition, ...], rows: Rows, axes: list[Axis]) -> tuple[Condition, ...] | None:
    inside, tested = rows.covers.rows(conditions), {condition.name for condition in conditions}
    derivatives, best, best_gain = [own[inside] for own in rows.derivatives], None, 0.0
    for axis in (own for own in axes if own.name not in tested):
        codes = axis.codes(rows.column(axis.name).take(inside))
        by_part = np.column_stack([np.bincount(codes, own, axis.partition.n_parts + 1) for own in derivatives])
        if (found := best_side(axis, by_part)) and (gain := round(found[1][0] ** 2 / (found[1][1] + 1), 6)) > best_gain:
            best, best_gain = found[0], gain
    return None if best is None else (*conditions, best.axis.condition(best.start, best.stop))


def _with_exact_cuts(
    conditions: tuple[Condition, ...], rows: Rows, movable: set[str], way: float
) -> tuple[Condition, ...]:
    """`way` has the sign of the rule's weight."""
    placed = list(conditions)
    for _ in range(_SWEEPS):
        for at, condition in enumerate(conditions):
            for end in (own for own in ("low", "high") if getattr(condition, own) is not None):
                if condition.name in movable and condition.low != condition.high:
                    without = (*placed[:at], _with_end(placed[at], end, None), *placed[at + 1 :])
                    cut = _best_cut(rows, rows.covers.mask(without), condition.name, end == "high", way)
                    placed[at] = placed[at] if cut is None else _with_end(placed[at], end, cut)
    for at, condition in enumerate(placed):
        # The gaps alone may be what a range "or missing" is for.
        only_gaps = (*placed[:at], condition_of_value(condition.attribute, np.nan), *placed[at + 1 :])
        if condition.missing and rows.fit(only_gaps).gain >= rows.fit(tuple(placed)).gain - _SLACK:
            placed[at] = only_gaps[at]
    return tuple(placed)


def _with_end(condition: Condition, end: str, cut: float | None) -> Condition:
    return replace(condition, low=cut) if end == "low" else replace(condition, high=cut)


def _best_cut(rows: Rows, cover: Array, name: str, keeps_below: bool, way: float) -> float | None:
    column, order = rows.column(name), rows.rising(name)
    order = order.compress(cover.take(order))
    ranked = column.floats()[order]
    gaps = np.flatnonzero(ranked[1:] > ranked[:-1])
    if not len(gaps):
        return None
    # The rows beyond the cut are taken from all, so that gaps which meet the condition stay on either side.
    covered = np.flatnonzero(cover)
    sums = [(own.take(covered).sum(), np.cumsum(own.take(order))) for own in rows.derivatives]
    gradients, curvatures = (whole - (below[-1] - below[gaps] if keeps_below else below[gaps]) for whole, below in sums)
    gains = (np.maximum(np.sign(way) * gradients, 0) ** 2 / (curvatures + 1)).round(6)
    best = int(gains.argmax())
    worse = np.flatnonzero(gains < gains[best] - _SLACK)
    first, last = worse[worse < best].max(initial=-1) + 1, worse[worse > best].min(initial=len(gaps)) - 1
    return float(readable_cuts(column.attribute, ranked[gaps[[first]]], ranked[gaps[[last]] + 1])[0])
