"""The rounds of passes: fit the weights to all rows, and add the rules that the sample was too small to show."""

import math
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut._core.progress import Progress
from roughcut._core.threads import Threads
from roughcut.learners.weighted.assembly import Term
from roughcut.learners.weighted.every_row.grid import Axis, Box, Grid, Moments
from roughcut.learners.weighted.every_row.scoring import Scorer
from roughcut.learners.weighted.every_row.weights import Step, newton_step, sample_curvatures, with_exact_sizes
from roughcut.learners.weighted.every_row.yardsticks import Yardsticks
from roughcut.learners.weighted.every_row.zoom import Fetching, Rows, region_around, sharpened
from roughcut.learners.weighted.guidance import required_sign
from roughcut.learners.weighted.plan import Plan
from roughcut.learners.weighted.responses import of_class
from roughcut.rules import Condition, Premise
from roughcut.rules.model.matching import Matcher
from roughcut.table import Cases

# Rules are sought in so many rounds, with so many suspects in each. The weights may then take a few more passes.
_MOST_ROUNDS, _MOST_SUSPECTS, _MOST_PASSES = 4, 6, 7
# After a step this small in every weight, the error is below what matters.
_SMALL_STEP = 0.5
# Gradients are counted in units of this many times their scatter, which makes at least three in five of them 0.
_UNIT = 2.5
# The time of a pass grows with the pairs times the outputs. Of a wider table, the most suspect columns are paired.
_MOST_PAIRS = 1200
# The best of N boxes of noise has a chi-square near 2 ln N. A suspect exceeds that by this much, as noise does about
# once in a hundred fits. A side of a box can be chosen in about this many ways.
_MARGIN, _WAYS = 5.0, 100
# A box with this chi-square in the sample was there for its search to take, which found it not worth its price.
_SHOWS_IN_THE_SAMPLE = 15.0
# The rows of a *pocket* are off by this many times the scatter on average. It is worth a rule however few they are.
# Its box holds other rows too, and so need only be off by the second.
_POCKET, _AROUND_A_POCKET = 0.9, 0.15
# So many rows of a suspect's region are enough to place its cuts.
_FETCHED_ROWS = 20_000
# A box with fewer rows than this in the sample may hold a pocket that the sample could not show.
_RARE_ROWS = 250
# Exact cuts can make a box gain this many times as much.
_SHARPENING = 3.0


class _Sums(NamedTuple):
    by_term: Array
    moments: Moments | None

    def __add__(self, other: Self) -> "_Sums":  # type: ignore[override]
        both = self.moments + other.moments if self.moments and other.moments else None
        return _Sums(self.by_term + other.by_term, both)


@dataclass(frozen=True)
class _Pass:
    scorer: Scorer
    grid: Grid | None

    def __call__(self, part: Cases) -> _Sums:
        residuals = self.scorer.residuals(part)
        return _Sums(residuals.by_term, self.grid.moments(part, residuals.gradients) if self.grid else None)


def on_every_row(
    terms: list[Term], plan: Plan, cases: Cases, sample: Cases, rng: np.random.Generator, threads: Threads
) -> list[Term]:
    """The terms that were learned on the sample, with any that it missed, and with weights that fit all the cases."""
    with Progress("fitting") as progress:
        rounds = _Rounds(terms, plan, cases, sample, rng, threads)
        searches = bool(rounds.axes)
        for number in range(1, _MOST_PASSES + 1):
            progress.update(f"all rows, round {number}")
            step, boxes = rounds.take_a_pass(searches)
            is_settled = not rounds.drop_needless(step) and step.size < _SMALL_STEP
            has_grown = searches and rounds.add_rules(rounds.suspects(boxes, step), step)
            searches = has_grown and number < _MOST_ROUNDS
            if is_settled and not has_grown:
                break
    return rounds.scorer.terms


class _Rounds:
    def __init__(
        self, terms: list[Term], plan: Plan, cases: Cases, sample: Cases, rng: np.random.Generator, threads: Threads
    ) -> None:
        self._plan, self._cases, self._sample, self._rng, self._threads = plan, cases, sample, rng, threads
        objective = plan.objective
        scorer = Scorer([], objective.outputs, objective.loss, of_class).with_terms(terms)
        self.scorer = replace(scorer, responder=objective.responder(sample, scorer.totals(sample.table)))
        residuals = self.scorer.residuals(sample)
        self._sticks = sticks = Yardsticks.of(cases, sample, self.scorer, residuals)
        # The sample's weights were shrunk on purpose. That stays, as far as the sample holds all there is to know.
        held = (sticks.seen * sticks.scale * residuals.by_term[:, 0]).tolist()
        self._held = {(term.label, term.rule): own for term, own in zip(self.scorer.terms, held, strict=True)}
        self._prices: dict[object, float] = {}
        self._moves = np.zeros((len(objective.outputs), len(sample)))
        columns = zip(cases.table, sample.table, strict=True)
        axes = [
            Axis.of(*own, plan.fixed.get(at)) for at, own in enumerate(columns) if own[0].attribute.kind != "ignored"
        ]
        self.axes = [axis for axis in axes if len(axis.paired_ranges)] if plan.max_rules else []
        self._directions = {cases.table.names[at]: way for at, way in plan.directions.items()}

    def take_a_pass(self, searches: bool) -> tuple[Step, list[Box]]:
        """Move the weights. The boxes are those of the weights before."""
        before, sticks, grid = self.scorer, self._sticks, self._grid() if searches else None
        sums = self._add_up(grid)
        held = [self._held.get((term.label, term.rule)) for term in before.terms]
        gradients = sums.by_term[:, 0] - [own or 0.0 for own in held]
        are_new = np.array([own is None for own in held])
        curvatures = with_exact_sizes(
            sticks.scale * sample_curvatures(before, self._sample), sums.by_term[:, 1], are_new
        )
        signs = np.array([self._sign(term.label, term.conditions) or 0 for term in before.terms])
        step = newton_step(before.terms, gradients / sticks.dispersion, curvatures / sticks.dispersion, signs)
        self.scorer = before.with_terms(step.terms)
        if grid is None or sums.moments is None:
            return step, []
        changes = self.scorer.residuals(self._sample).gradients - before.residuals(self._sample).gradients
        self._moves = sticks.scale * changes
        return step, list(grid.boxes(sums.moments))

    def drop_needless(self, step: Step) -> bool:
        """Take out the added rule that falls shortest of its price now that all weights have been fitted again."""
        shortfalls = [
            self._prices.get((term.label, term.rule), 0.0) - worth
            for term, worth in zip(step.terms, step.worths, strict=True)
        ]
        if (shortfall := max(shortfalls)) > 0:
            self.scorer = self.scorer.with_terms(
                [*step.terms[: (at := shortfalls.index(shortfall))], *step.terms[at + 1 :]]
            )
        return shortfall > 0

    def suspects(self, boxes: list[Box], step: Step) -> list[tuple[Box, float]]:
        """Those that may hide a rule, each with about how many rows it has. No two share a column."""
        sticks, found, taken = self._sticks, list[tuple[Box, float]](), set[str]()
        beyond_chance = [box for box in boxes if box.chi_square > self._significance(len(box.sides))]
        # A second side must add more than choosing it could.
        beyond_chance.sort(key=lambda box: -round(box.chi_square - self._significance(len(box.sides)), 6))
        covers = Matcher([Premise(box.conditions) for box in beyond_chance], self._sample.table).covers()
        for box, cover in zip(beyond_chance, covers, strict=True):
            names = {side.axis.name for side in box.sides}
            if names & taken or len(found) == _MOST_SUSPECTS:
                continue
            # The step has explained some of it since.
            box = replace(box, total=box.total + float(self._moves[box.output] @ cover))
            n_rows = sticks.scale * (float(self._sample.fit_weights @ cover) + 1)
            if box.chi_square > self._significance(len(box.sides)) and self._may_pay(box, n_rows, step):
                found.append((box, n_rows))
                taken |= names
        return found

    def add_rules(self, suspects: list[tuple[Box, float]], step: Step) -> bool:
        if not suspects:
            return False
        regions = [region_around(box) for box, _ in suspects]
        sizes = self._sticks.scale * (Matcher(regions, self._sample.table).covers() @ self._sample.fit_weights + 1)
        shares = np.minimum(_FETCHED_ROWS / sizes, 1).round(6)
        by_part = self._cases.add_up(Fetching(regions, shares, self._seed()), self._columns(), self._threads)
        has_grown = False
        for at, (box, _) in enumerate(suspects):
            rows = Rows.of([own[at] for own in by_part], self.scorer, box.output, self._sticks.dispersion)
            has_grown |= self._add_rule(box, rows, float(shares[at]), step)
        return has_grown

    def _add_rule(self, box: Box, rows: Rows, share: float, step: Step) -> bool:
        """`rows` are this share of those in the region around the box."""
        label, sticks = self.scorer.outputs[box.output], self._sticks
        names, later_price = {side.axis.name for side in box.sides}, self._significance(1)
        allowed = [axis for axis in self.axes if not self._is_forbidden(names | {axis.name})]
        choices = [box.conditions, *sharpened(box, rows, allowed, self._plan.max_conditions, later_price)]
        if share < 1 and rows.weight_and_gain(choices[-1])[1] < rows.weight_and_gain(choices[0])[1] + later_price:
            choices = choices[:1]  # A part of its rows cannot place a faint rule's cuts better than the grid did.
        for conditions in reversed(choices):
            (weight, gain), cover = rows.weight_and_gain(conditions), rows.cover(conditions)
            support, sign = float(rows.support @ cover) / share, self._sign(label, conditions)
            if sign is None or sign * weight < 0 or self._is_forbidden({own.name for own in conditions}):
                continue
            if support <= 0 or support < self._plan.min_support:
                continue
            offset = abs(float(rows.derivatives()[0] @ cover)) * sticks.dispersion / (support * share)
            is_pocket = offset > _POCKET * sticks.scatter[box.output]
            price = self._significance(len(conditions)) if is_pocket else self._price(len(conditions))
            gain = max(gain, self._gain(box, support) if conditions == box.conditions else 0) if share < 1 else gain
            if gain / (share if is_pocket else 1) > price and self._make_room(label, gain / share**is_pocket, step):
                columns = self._cases.table.names
                term = Term(label, tuple(sorted(conditions, key=lambda own: columns.index(own.name))), weight)
                # Its worth by the curvature says little of a rule that has few exceptions.
                self._prices[term.label, term.rule] = 0.0 if is_pocket else price
                self.scorer = self.scorer.with_terms([*self.scorer.terms, term])
                return True
        return False

    def _may_pay(self, box: Box, n_rows: float, step: Step) -> bool:
        sticks, label, gain = self._sticks, self.scorer.outputs[box.output], self._gain(box, n_rows)
        is_pocket = abs(box.total) / n_rows > _AROUND_A_POCKET * sticks.scatter[box.output]
        is_rare = n_rows / sticks.scale < _RARE_ROWS
        was_unseen = gain * sticks.seen < _SHOWS_IN_THE_SAMPLE
        weakest = self._weakest(label, step)
        if weakest is not None and _SHARPENING * gain < weakest[1]:
            return False
        return (is_pocket and is_rare) or (was_unseen and _SHARPENING * gain > self._price(len(box.sides)))

    def _gain(self, box: Box, n_rows: float) -> float:
        """About the deviance that its rule would save."""
        sticks = self._sticks
        return box.total**2 / min(box.variance, n_rows * float(sticks.curvature[box.output]) * sticks.dispersion)

    def _significance(self, n_conditions: int) -> float:
        n_boxes = len(self.scorer.outputs) * math.comb(len(self.axes), n_conditions) * _WAYS**n_conditions
        return (2 * math.log(max(n_boxes, 1)) + _MARGIN) * self._sticks.clustering

    def _price(self, n_conditions: int) -> float:
        """As in the sample's own search, a condition must gain a share of all that the rules explain."""
        usual = self._plan.objective.grain.share_price * self._sticks.explained / self._sticks.dispersion
        return max(self._significance(n_conditions), round(n_conditions * usual, 3))

    def _weakest(self, label: int, step: Step) -> tuple[Term, float] | None:
        """If there is no room for another rule, the one that would have to go, and what it is worth."""
        plan, terms = self._plan, [term for term in self.scorer.terms if term.conditions]
        rivals = [term for term in terms if plan.shares_rules or term.label == label]
        if plan.is_bagged or len({term.rule for term in rivals}) < plan.most_rules:
            return None
        known = {(term.label, term.rule): float(own) for term, own in zip(step.terms, step.worths, strict=True)}
        worths = dict.fromkeys((term.rule for term in rivals), 0.0)
        for term in rivals:
            stays = (
                term.kept
                or (term.label, term.rule) in self._prices
                or any(own.name in plan.forced for own in term.conditions)
            )
            worths[term.rule] += math.inf if stays else known[term.label, term.rule]
        weakest = min(rivals, key=lambda term: worths[term.rule])
        return weakest, worths[weakest.rule]

    def _make_room(self, label: int, gain: float, step: Step) -> bool:
        if (found := self._weakest(label, step)) is None:
            return True
        weakest, worth = found
        if gain > worth:
            shared = self._plan.shares_rules
            others = [
                own for own in self.scorer.terms if own.rule != weakest.rule or not (shared or own.label == label)
            ]
            self.scorer = self.scorer.with_terms(others)
        return gain > worth

    def _sign(self, label: int, conditions: tuple[Condition, ...]) -> int | None:
        """The sign that keeps the directions: 0 if either does, and None if neither."""
        try:
            return self._plan.objective.way(label) * required_sign(conditions, self._directions)
        except RoughcutError:
            return None

    def _is_forbidden(self, names: set[str]) -> bool:
        return any({first, second} <= names for first, second in self._plan.forbidden)

    def _grid(self) -> Grid:
        units, no_pairs = _UNIT * self._sticks.scatter, np.empty((0, 2), dtype=np.int64)
        grid, paired = Grid(self.axes, no_pairs, units, self._seed()), list(range(len(self.axes)))
        room = int(math.sqrt(2 * _MOST_PAIRS / len(units))) if self._plan.max_conditions > 1 else 0
        if 1 < room < len(paired) and (moments := self._add_up(grid).moments):
            ranked = sorted(grid.boxes(moments), key=lambda box: -box.chi_square)
            paired = list(dict.fromkeys(self.axes.index(box.sides[0].axis) for box in ranked))
        pairs = combinations(sorted(paired[:room]), 2)
        allowed = [pair for pair in pairs if not self._is_forbidden({self.axes[at].name for at in pair})]
        return replace(grid, pairs=np.array(allowed, dtype=np.int64).reshape(-1, 2))

    def _add_up(self, grid: Grid | None) -> _Sums:
        columns = self._columns() if grid else self.scorer.columns
        return self._cases.add_up(_Pass(self.scorer, grid), columns, self._threads)

    def _columns(self) -> set[str]:
        return self.scorer.columns | {axis.name for axis in self.axes}

    def _seed(self) -> int:
        return int(self._rng.integers(1 << 62))
