"""From an objective to tasks: one for each of its outputs, on the whole table or on a bag of its rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.progress import Progress
from roughcut._core.text import counted
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.learners.weighted.assembly import Support, Term, terms_of
from roughcut.learners.weighted.bins import Bins
from roughcut.learners.weighted.compaction import as_found, compact
from roughcut.learners.weighted.effects import Fitted, shares_between
from roughcut.learners.weighted.guidance import Kept, required_sign
from roughcut.learners.weighted.kept import select_beside_kept
from roughcut.learners.weighted.many_classes import MANY_CLASSES, learn_many
from roughcut.learners.weighted.objectives import Objective
from roughcut.learners.weighted.overlaps import without_overlaps
from roughcut.learners.weighted.pooling import pool_for
from roughcut.learners.weighted.required import with_required_rules
from roughcut.learners.weighted.routes import ALONE, IN_A_BAG, Effort, Learned, RouteName
from roughcut.learners.weighted.task import Candidate, Task
from roughcut.learners.weighted.validation import Validation
from roughcut.rules import Premise
from roughcut.rules.model.matching import Matcher
from roughcut.table import Cases, Label, Table
from roughcut.table.folds import assign_folds
from roughcut.table.partition import Partition
from roughcut.table.weights import effective_size

# A bag leaves out one of this many parts of the rows: enough to vary the rules, and little enough to find them.
BAG_PARTS = 4
# With more classes than this, a rule's weights for them all could not be read.
_MOST_SHARING = 8
# Each inner fold costs a member of the teacher. With fewer rows than this in each, there is no validation.
_FOLDS, _FEWEST_ROWS_PER_FOLD = 4, 3
# Weights that keep this share of the rows' evidence are as good as even.
_EVEN_WEIGHTS = 0.8
# On a smaller table, handing a search to a thread takes longer than the search.
_CELLS_FOR_THREADS = 100_000
# Keeps a division finite where a stratum has no weight.
_LEAST_COUNT = 1e-300

_SENTENCES: dict[RouteName, str] = {
    "none": "No rule was found that predicts better than noise could.",
    "significant": "A few rules explain the rows, so only those that noise could not give were taken.",
    "distilled": "The rows are few or noisy, so the rules imitate a boosted ensemble that cross-validation preferred.",
    "direct": "The rows hold more than a few rules can say, so more were fitted to them, up to the limit.",
    "brief": "Of so many classes only a few were cross-validated, so the rules imitate a short boosted ensemble.",
}


@dataclass(frozen=True)
class Route:
    """How the rules were learned in one `bag`, for the class `label` if any. As text, it is a sentence."""

    label: Label | None
    name: RouteName
    even_weights: bool = False
    bag: int = 0
    added: int = 0

    def __str__(self) -> str:
        evened = " The row weights were too uneven to confirm a rule, and were evened out among rows of like outcome."
        added = f" That was on a sample. Passes over all rows then added {counted(self.added, 'rule')}."
        return _SENTENCES[self.name] + (evened if self.even_weights else "") + (added if self.added else "")


class Model(NamedTuple):
    """One model, or one member of a bag, before its weights are rounded."""

    terms: list[Term]
    routes: list[Route]


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The checked settings, which apply alike to the whole table, a sample or a bag."""

    objective: Objective
    max_rules: int
    # How many the search finds for each class, before they are made compact; and the most in a list for all classes.
    searched_rules: int
    max_shared: int
    max_conditions: int
    min_support: float
    # The fewest rows on either side of a rule, whatever the settings.
    least_support: float
    stratum_counts: Array
    fixed: dict[int, Partition]
    directions: dict[int, int]
    kept: list[Kept]
    forced: list[str]
    forbidden: list[tuple[str, str]]
    slopes: bool
    is_bagged: bool

    @property
    def support(self) -> Support:
        """What the finished rules must keep to."""
        return Support(max(self.min_support, self.least_support), self.least_support)

    def learn(self, cases: Cases, rng: np.random.Generator, threads: Threads, effort: Effort = ALONE) -> Model:
        least_share = min(self.min_support, self.least_support) / self.stratum_counts.sum()
        labels = self.objective.outputs
        bins = Bins.of(cases, self.fixed, self.directions, threads, least_share).forbidding(self.forbidden)
        # Dealt only if they are needed, and then the same for every class.
        folds = cache(partial(_folds, cases, bins, int(rng.integers(1 << 62))))
        # Threads share the classes if there are several, and otherwise the searches.
        inner = threads if len(labels) == 1 and bins.table.codes.size >= _CELLS_FOR_THREADS else ONE_THREAD
        outer = threads if len(labels) > 1 else ONE_THREAD
        seeds = dict(zip(labels, rng.spawn(len(labels)), strict=True))

        def task_of(label: int) -> Task:
            progress.update(f"class {labels.index(label) + 1} of {len(labels)}" if len(labels) > 1 else "rules")
            return self._task(cases, bins, label, seeds[label])

        def learn_class(label: int, n_searches: int) -> Learned:
            validation = Validation(
                folds if len(cases) >= _FEWEST_ROWS_PER_FOLD * _FOLDS else None, cases.groups, n_searches
            )
            return select_beside_kept(task_of(label), validation, effort, seeds[label], inner)

        with Progress("fitting") as progress:
            if len(labels) > MANY_CLASSES and effort.compacts and not self.kept:
                shares = cases.counts / cases.counts.sum()
                found = learn_many(task_of, learn_class, shares, Validation(folds, cases.groups), rng, outer)
            else:
                found = _learn_each(learn_class, labels, outer)
            outputs = self._compacted(found) if effort.compacts else [as_found(own.selection) for own in found.values()]
            outputs = with_required_rules(outputs, self.forced, self.most_rules)
            outputs = [self.objective.refined(*pair, cases) for pair in zip(outputs, found.values(), strict=True)]
            terms = terms_of(self.objective.loss, labels, outputs, np.array(cases.fit_weights))
        routes = [Route(self.objective.label(cases, at), own.route, own.even_weights) for at, own in found.items()]
        return Model(terms, routes)

    def learn_on_a_bag(self, cases: Cases, rng: np.random.Generator) -> Model:
        return self.learn(_bag(cases, rng), rng, ONE_THREAD, IN_A_BAG)

    @property
    def most_rules(self) -> int:
        """In the shared list, or for each output."""
        return self.max_shared if self.shares_rules else self.max_rules

    @property
    def shares_rules(self) -> bool:
        """One list of rules serves a few classes. Many classes, or ones with kept rules, each get their own."""
        return 1 < len(self.objective.outputs) <= _MOST_SHARING and not self.kept

    def _compacted(self, found: dict[int, Learned]) -> list[Fitted]:
        room = self.most_rules - len(self.forced)
        if self.shares_rules:
            ways = [self.objective.way(label) * self.objective.way(self.objective.outputs[0]) for label in found]
            return compact(list(found.values()), ways, room, self.slopes)
        brief = next((own.selection for own in found.values() if own.route == "brief"), None)
        # One pool can serve all classes if it holds every column, and no direction makes them differ.
        is_common = brief and not self.directions and len(brief.task.bins.partitions) <= brief.task.grain.most_columns
        common = pool_for(as_found(brief), [], self.slopes) if brief and is_common else None
        return [without_overlaps(compact([own], [1], room, self.slopes, common)[0]) for own in found.values()]

    def _task(self, cases: Cases, bins: Bins, label: int, rng: np.random.Generator, may_even: bool = True) -> Task:
        objective = self.objective
        way, response = objective.way(label), objective.response(cases, label)
        directions = {cases.table.columns[at].name: way * direction for at, direction in self.directions.items()}
        is_uneven = effective_size(cases.weights) < _EVEN_WEIGHTS * len(cases)
        task = Task(
            bins=bins.turned(way),
            loss=objective.loss,
            targets=response.targets,
            weights=response.weights,
            support=cases.weights * (self.stratum_counts / np.maximum(cases.counts, _LEAST_COUNT))[cases.strata],
            kept=tuple(
                _candidate(rule, cases.table, directions)
                for rule in self.kept
                if rule.label in (None, label) or objective.is_scale
            ),
            has_heavy_tails=objective.has_heavy_tails,
            grain=objective.grain,
            max_rules=min(self.searched_rules, self.max_rules - len(self.forced)),
            max_conditions=self.max_conditions,
            min_support=self.min_support,
        )
        if is_uneven and may_even:
            task = replace(task, evened=lambda: self._task(_evened(cases), bins, label, rng, may_even=False))
        return objective.settled(task, cases, rng)


def _learn_each(learn_class: Callable[[int, int], Learned], labels: list[int], threads: Threads) -> dict[int, Learned]:
    found = dict(zip(labels, threads.map(lambda label: learn_class(label, len(labels)), labels), strict=True))
    bare = [label for label, own in found.items() if not own.selection.searched]
    if len(bare) < len(labels):
        # One class has shown that the table is not noise, so the others need only the usual evidence.
        found.update(zip(bare, threads.map(lambda label: learn_class(label, 1), bare), strict=True))
    return found


def _folds(cases: Cases, bins: Bins, seed: int) -> Array:
    return assign_folds(cases, _FOLDS, bins.table.codes, np.random.default_rng(seed))


def _candidate(rule: Kept, table: Table, directions: dict[str, int]) -> Candidate:
    cover = Matcher([Premise(rule.conditions)], table).covers()[0].view(np.uint8)
    shares = None
    if slope := rule.slope:
        shares = shares_between(table.columns[table.position(slope.name)].floats(), slope.low, slope.high)
    sign = required_sign(rule.conditions, directions)
    return Candidate(cover, sign, conditions=rule.conditions, slope=rule.slope, slope_shares=shares)


def _evened(cases: Cases) -> Cases:
    """Each stratum keeps its share of the weights, which add up to the evidence that they hold."""
    weights = (cases.counts / np.maximum(np.bincount(cases.strata, minlength=len(cases.counts)), 1))[cases.strata]
    return replace(cases, weights=weights * effective_size(weights) / weights.sum())


def _bag(cases: Cases, rng: np.random.Generator) -> Cases:
    """All but one part of the rows, or of the groups, with the strata's shares of the whole."""
    parts = assign_folds(cases, BAG_PARTS, [rng.permutation(len(cases))], rng)
    bag = cases.take(np.flatnonzero(parts != rng.integers(BAG_PARTS)))
    if not (bag.counts[cases.counts > 0] > 0).all():
        return cases
    shares = (cases.counts / cases.counts.sum()) / np.maximum(bag.counts / bag.counts.sum(), _LEAST_COUNT)
    return replace(bag, class_weights=cases.class_weights * shares)
