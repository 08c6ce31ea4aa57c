"""The rounds of passes: fit the weights to all rows, and add the rules that the sample was too small to show."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import combinations, compress
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.progress import Progress
from roughcut._core.threads import Threads
from roughcut.learners.weighted.assembly import Term
from roughcut.learners.weighted.every_row.admission import Admission, Rival
from roughcut.learners.weighted.every_row.covers import Covers
from roughcut.learners.weighted.every_row.grid import SIDE, Axis, Box, Grid, Moments, NarrowAxis
from roughcut.learners.weighted.every_row.scoring import Scorer
from roughcut.learners.weighted.every_row.slivers import Sliver, slivers_of
from roughcut.learners.weighted.every_row.weights import newton_step, sample_curvatures, with_exact_sizes
from roughcut.learners.weighted.every_row.yardsticks import Yardsticks
from roughcut.learners.weighted.every_row.zoom import Fetching, Rows, RuleFit, region_around, sharpened
from roughcut.learners.weighted.plan import Plan
from roughcut.learners.weighted.responses import of_class
from roughcut.rules import Condition, Premise
from roughcut.rules.model.matching import Matcher
from roughcut.table import Cases

# Rules are sought in so many rounds, with so many suspects in each. The weights may then take a few more.
_MOST_SEARCHES, _MOST_SUSPECTS, _MOST_ROUNDS = 4, 6, 7
# A rare rule seldom hides another, so on a longer table it is not worth a further search.
_ROWS_FOR_MORE_SEARCHES = 5_000_000
# After a step this small in every weight, the error is below what matters.
_SMALL_STEP = 0.5
# Gradients are counted in units of this many times their scatter, which makes at least three in five of them 0.
_UNIT = 2.5
# The time of a pass grows with the pairs times the outputs. Of a wider table, the most suspect columns are paired.
_MOST_PAIRS = 1200
# So few pairs can afford twice the bins. In a shorter table, where those show a box of 200 rows, more can for once.
_FEW_PAIRS, _FEW_PAIRS_AT_FIRST = 70, 500
# So many rows of a suspect's region are enough to place its cuts.
_FETCHED_ROWS = 20_000
# The rows beside a cut tell where it lies only if the weight is about this large.
_STRONG = 0.7
_MANY_CONDITIONS = 3
# A sliver has at most so many rows of the sample, and at most this share of as many as its rule.
_SLIVER_ROWS, _SLIVER_SHARE = 40, 0.1


@dataclass(frozen=True, eq=False)
class _Sums:
    by_term: Array
    tallies: Array
    moments: Moments | None

    def __add__(self, other: Self) -> "_Sums":
        both = self.moments + other.moments if self.moments and other.moments else None
        return _Sums(self.by_term + other.by_term, self.tallies + other.tallies, both)


@dataclass(frozen=True)
class _Pass:
    scorer: Scorer
    grid: Grid | None

    def __call__(self, part: Cases) -> _Sums:
        residuals = self.scorer.residuals(part)
        moments = self.grid.moments(part, residuals.gradients) if self.grid else None
        return _Sums(residuals.by_term, residuals.tallies, moments)


def on_every_row(
    terms: list[Term], plan: Plan, cases: Cases, sample: Cases, rng: np.random.Generator, threads: Threads
) -> list[Term]:
    """The terms that were learned on the sample, with any that it missed, and with weights that fit all the cases."""
    with Progress("fitting") as progress:
        rounds = _Rounds(terms, plan, cases, sample, rng, threads)
        searches = bool(rounds.axes)
        for number in range(1, _MOST_ROUNDS + 1):
            progress.update(f"all rows, round {number}")
            if number == 2 and searches:
                rounds.axes = _axes(plan, cases, sample, _FEW_PAIRS)
            boxes = rounds.take_a_step(searches)
            blurred = rounds.blurred_rules() if number == 1 else []
            slivers = rounds.new_slivers() if number <= _MOST_SEARCHES else []
            has_changed = rounds.zoom_in([*blurred, *slivers, *rounds.suspects(boxes)])
            is_worth_it = cases.n_observations <= _ROWS_FOR_MORE_SEARCHES or rounds.has_common_additions
            searches = has_changed and is_worth_it and number < _MOST_SEARCHES
            if rounds.step_size < _SMALL_STEP and not has_changed:
                break
    return [replace(term, tally=rounds.tallies.get(term.conditions)) for term in rounds.scorer.terms]


class _Rounds:
    """The `scorer` holds the model as it stands. The `tallies` of the last pass are by the terms' conditions."""

    def __init__(
        self, terms: list[Term], plan: Plan, cases: Cases, sample: Cases, rng: np.random.Generator, threads: Threads
    ) -> None:
        self._plan, self._cases, self._sample, self._rng, self._threads = plan, cases, sample, rng, threads
        scorer = Scorer([], plan.objective.outputs, plan.objective.loss, of_class).with_terms(terms)
        self.scorer = replace(scorer, responder=plan.objective.responder(sample, scorer.totals(sample.table)))
        residuals = self.scorer.residuals(sample)
        self._sticks = Yardsticks.of(cases, sample, self.scorer, residuals)
        is_shorter = cases.n_observations <= _ROWS_FOR_MORE_SEARCHES
        self.axes = _axes(plan, cases, sample, _FEW_PAIRS_AT_FIRST if is_shorter else _FEW_PAIRS)
        directions = {cases.table.names[at]: way for at, way in plan.directions.items()}
        self._admission = Admission(plan, self._sticks, len(self.axes), directions)

        # The sample's weights were shrunk on purpose. That stays, as far as the sample holds all there is to know.
        seen = np.array([self._admission.seen(term) for term in self.scorer.terms])
        shrinking = (seen * self._sticks.scale * residuals.by_term[:, 0]).tolist()
        self._shrinking = {term.key: own for term, own in zip(self.scorer.terms, shrinking, strict=True)}
        # What each added rule had to gain, what each term is worth, and the scorer of the last pass.
        self._prices, self._worths, self._before = dict[Hashable, float](), dict[Hashable, float](), self.scorer
        self._sizes, self._looked_at = dict[Premise, float](), set[Hashable]()
        self.tallies = dict[tuple[Condition, ...], Array]()
        self.step_size = math.inf

    @property
    def has_common_additions(self) -> bool:
        return not self._are_rare([term for term in self.scorer.terms if self._prices.get(term.key)]).all()

    def take_a_step(self, searches: bool) -> list[Box]:
        """Move the weights after one pass. If it `searches`, give the boxes of the residuals before the move."""
        grid, sticks, terms = self._grid() if searches else None, self._sticks, self.scorer.terms
        sums = self._add_up(grid)
        self.tallies = {term.conditions: own for term, own in zip(terms, sums.tallies, strict=True)}
        gradients = sums.by_term[:, 0] - [self._shrinking.get(term.key, 0.0) for term in terms]
        are_rare = np.array([not term.slope for term in terms]) & self._are_rare(terms)
        estimated = sticks.scale * sample_curvatures(self.scorer, self._sample)
        curvatures = with_exact_sizes(estimated, sums.by_term[:, 1], are_rare)
        signs = np.array([self._admission.sign(term) or 0 for term in terms])
        prices = np.array([self._prices.get(term.key, self._admission.price_of_staying(term)) for term in terms])
        step = newton_step(terms, gradients / sticks.dispersion, curvatures / sticks.dispersion, signs, prices)
        self._before, self.scorer = self.scorer, self.scorer.with_terms(step.terms)
        self._worths, self.step_size = step.worths, step.size
        return list(grid.boxes(sums.moments, self._admission.significance(2))) if grid and sums.moments else []

    def blurred_rules(self) -> list[Term]:
        """The strong rules with too few rows in the sample to have their cuts in the right place."""
        steps = (own for own in self.scorer.terms if abs(own.weight) > _STRONG and not (own.slope or own.kept))
        # Of a rule for several classes, its largest weight.
        by_rule = {term.rule: term for term in sorted(steps, key=lambda term: abs(term.weight))}
        terms = [term for term in by_rule.values() if self._has_cuts(term) and not self._plan.is_bagged]
        return list(compress(terms, self._are_rare(terms)))

    def new_slivers(self) -> list[Sliver]:
        """Those of the rules that nobody has asked for, and that have not been looked at yet."""
        terms = {own.rule: own for own in self.scorer.terms if not (own.slope or self._admission.is_wanted(own))}
        fresh, found = [own for rule, own in terms.items() if rule not in self._looked_at], []
        self._looked_at.update(terms)
        for term in () if self._plan.is_bagged else fresh:
            most = min(_SLIVER_ROWS * self._sticks.scale, _SLIVER_SHARE * self._size(Premise(term.conditions)))
            found += [own for own in slivers_of(term) if self._size(own.region) <= most]
        return found

    def _are_rare(self, terms: list[Term]) -> Array:
        return np.array([self._admission.is_rare(self._size(Premise(term.conditions))) for term in terms], dtype=bool)

    def _has_cuts(self, term: Term) -> bool:
        are_known = term.columns <= self.axes.keys()
        return are_known and any(own.low != own.high and not self.axes[own.name].fixed for own in term.conditions)

    def suspects(self, boxes: list[Box]) -> list[Box]:
        """Those that may hide a rule, the likeliest first. No two are likely to show the same one."""
        admission, found = self._admission, list[Box]()
        boxes = sorted((box for box in boxes if admission.lead(box) > 0), key=admission.lead, reverse=True)
        if not boxes:
            return []
        after, before = (own.residuals(self._sample).gradients for own in (self.scorer, self._before))
        explained_since = self._sticks.scale * (before - after)
        covers = Covers(self._sample.table)
        rivals = {output: self._rival(output) for output in {box.output for box in boxes}}
        for box in (box for box in boxes if not any(map(box.may_echo, found))):
            rows = covers.rows(box.conditions)
            n_rows = self._n_rows(rows)
            # That is known only from the sample, so it adds to the doubt. Of a pocket it has too few rows to tell.
            if not (admission.is_rare(n_rows) and admission.is_pocket(box.output, box.total / n_rows)):
                since = explained_since[box.output].take(rows)
                box = replace(box, total=box.total - float(since.sum()), variance=box.variance + float(since @ since))
            if admission.may_pay(box, n_rows, rivals[box.output]):
                found.append(box)
            if len(found) == _MOST_SUSPECTS:
                break
        return found

    def zoom_in(self, places: list[Term | Sliver | Box]) -> bool:
        """Fetch the rows around these in one pass, and say whether that has changed or added a rule."""
        regions = [self._region(own) for own in places]
        if not regions:
            return False
        shares = [round(min(_FETCHED_ROWS / self._size(region), 1), 6) for region in regions]
        by_part = self._cases.add_up(Fetching(regions, shares, self._seed()), self._all_columns(), self._threads)
        fetched = zip(places, zip(*by_part, strict=True), shares, strict=True)
        changes = [self._mend(own, list(pieces), share) for own, pieces, share in fetched]
        return any(changes)

    def _mend(self, place: Term | Sliver | Box, pieces: list[Cases], share: float) -> bool:
        if isinstance(place, Term):
            return self._recut(place, pieces, share)
        if isinstance(place, Box):
            return self._add_a_rule(place, pieces, share)
        price = self._admission.significance(1) * self._sticks.dispersion * share
        if wider := place.let_in(self.scorer, pieces, price):
            self.scorer = wider
        return wider is not None

    def _region(self, place: Term | Sliver | Box) -> Premise:
        if isinstance(place, Sliver):
            return place.region
        if isinstance(place, Box):
            return region_around(place.conditions, {side.axis.name: side.axis for side in place.sides})
        around = region_around(place.conditions, self.axes).conditions
        # One of so many conditions may be needless, which shows only on the rows that fail it.
        return Premise(around, len(around) - 1 if len(around) >= _MANY_CONDITIONS else None)

    def _recut(self, term: Term, pieces: list[Cases], share: float) -> bool:
        """The `pieces` are this share of the rows around the rule."""
        others = self.scorer.with_terms([own for own in self.scorer.terms if own != term])
        rows = Rows.of(pieces, others, others.outputs.index(term.label), self._sticks.dispersion)
        before = rows.fit(term.conditions)
        shorter = (
            combinations(term.conditions, len(term.conditions) - 1) if len(term.conditions) >= _MANY_CONDITIONS else ()
        )
        after = self._sharpened(max([before, *map(rows.fit, shorter)], key=lambda fit: fit.gain), rows)[-1]
        recut = replace(term, conditions=self._in_order(after.conditions), weight=after.weight)
        if after.gain < before.gain + self._admission.significance(1) or not self._admission.allows(
            recut, after.support / share
        ):
            return False
        of_other_classes = [replace(own, conditions=recut.conditions) for own in others.terms if own.rule == term.rule]
        self._prices |= {own.key: 0.0 for own in (recut, *of_other_classes)}
        self.scorer = others.with_terms(
            [*(own for own in others.terms if own.rule != term.rule), recut, *of_other_classes]
        )
        return True

    def _sharpened(self, start: RuleFit, rows: Rows) -> list[RuleFit]:
        names, admission = [own.name for own in start.conditions], self._admission
        further = [axis for axis in self.axes.values() if not admission.forbids([*names, axis.name])]
        return sharpened(start, rows, self.axes, further, self._plan.max_conditions, admission.significance(1))

    def _in_order(self, conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        return tuple(sorted(conditions, key=lambda condition: self._cases.table.position(condition.name)))

    def _add_a_rule(self, box: Box, pieces: list[Cases], share: float) -> bool:
        """The most exact form of the box that is admitted. The `pieces` are this share of the rows around it."""
        admission, rows = self._admission, Rows.of(pieces, self.scorer, box.output, self._sticks.dispersion)
        start = rows.fit(box.conditions)
        fits = [start, *self._sharpened(start, rows)]
        if share < 1 and fits[-1].gain < start.gain + admission.significance(1):
            fits = [start]  # Some of its rows cannot place a faint rule's cuts better than the grid did.
        for fit in reversed(fits):
            conditions = self._in_order(fit.conditions)
            term, support = Term(self.scorer.outputs[box.output], conditions, fit.weight), fit.support / share
            if (box.is_narrow and fit is start) or not admission.allows(term, support):
                continue
            if admission.is_pocket(box.output, fit.gradient * self._sticks.dispersion / fit.support):
                # Its worth by the curvature will say little, as it has few exceptions, so it is not judged again.
                gain, price, lasting_price = fit.gain / share, admission.price_of_a_pocket(conditions), 0.0
            else:
                gain = max(fit.gain, admission.gain(box, support)) if share < 1 else fit.gain
                price = lasting_price = admission.price(len(conditions))
            rival = self._rival(box.output)
            if gain > max(price, rival.worth if rival else 0):
                self._drop(rival.terms if rival else [])
                self._prices[term.key] = lasting_price
                self.scorer = self.scorer.with_terms([*self.scorer.terms, term])
                return True
        return False

    def _rival(self, output: int) -> Rival | None:
        of_the_sample = {key: worth for key, worth in self._worths.items() if key not in self._prices}
        return self._admission.rival(self.scorer.outputs[output], self.scorer.terms, of_the_sample)

    def _drop(self, terms: list[Term]) -> None:
        self.scorer = self.scorer.with_terms([term for term in self.scorer.terms if term not in terms])

    def _n_rows(self, rows: Array) -> float:
        """About how many of all rows are like these of the sample. It may have missed one."""
        return self._sticks.scale * (float(self._sample.fit_weights.take(rows).sum()) + 1)

    def _size(self, premise: Premise) -> float:
        if premise not in self._sizes:
            self._sizes[premise] = self._n_rows(np.flatnonzero(Matcher([premise], self._sample.table).covers()))
        return self._sizes[premise]

    def _grid(self) -> Grid:
        axes, units, paired = list(self.axes.values()), _UNIT * self._sticks.scatter, list(range(len(self.axes)))
        grid = Grid(axes, np.empty((0, 2), dtype=np.int64), units, self._seed())
        room = int(math.sqrt(2 * _MOST_PAIRS / len(units))) if self._plan.max_conditions > 1 else 0
        if 1 < room < len(paired) and (moments := self._add_up(grid).moments):
            ranked = sorted(grid.boxes(moments), key=lambda box: -box.chi_square)
            paired = list(dict.fromkeys(axes.index(box.sides[0].axis) for box in ranked))
        pairs = combinations(sorted(paired[:room]), 2)
        allowed = [pair for pair in pairs if not self._admission.forbids({axes[at].name for at in pair})]
        narrow = filter(None, map(NarrowAxis.beside, axes))
        return replace(grid, axes=[*axes, *narrow], pairs=np.array(allowed, dtype=np.int64).reshape(-1, 2))

    def _add_up(self, grid: Grid | None) -> _Sums:
        columns = self._all_columns() if grid else self.scorer.columns
        return self._cases.add_up(_Pass(self.scorer, grid), columns, self._threads)

    def _all_columns(self) -> set[str]:
        return self.scorer.columns | self.axes.keys()

    def _seed(self) -> int:
        return int(self._rng.integers(1 << 62))


def _axes(plan: Plan, cases: Cases, sample: Cases, few_pairs: int) -> dict[str, Axis]:
    """By name, those of the columns that a new rule could test."""
    usable = [at for at, column in enumerate(cases.table) if column.attribute.kind != "ignored" and plan.max_rules]
    side = 2 * SIDE if math.comb(len(usable), 2) * len(plan.objective.outputs) <= few_pairs else SIDE
    axes = (Axis.of(cases.table.columns[at], sample.table.columns[at], plan.fixed.get(at), side) for at in usable)
    return {axis.name: axis for axis in axes if len(axis.paired_ranges)}
