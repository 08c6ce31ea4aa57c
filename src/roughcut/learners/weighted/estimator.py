"""What the weighted estimators share: checking the settings, and connecting the steps."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from roughcut._core.distribution import run_all
from roughcut._core.errors import RoughcutError, check_choice, check_count, check_number, note
from roughcut._core.threads import Threads
from roughcut.cuts.methods import given_partitions
from roughcut.learners.base import RuleLearner
from roughcut.learners.weighted.assembly import average
from roughcut.learners.weighted.every_row import on_every_row
from roughcut.learners.weighted.guidance import (
    note_flips,
    note_unforced,
    read_directions,
    read_forbidden,
    read_forced,
    read_kept,
)
from roughcut.learners.weighted.objectives import Finish, Objective
from roughcut.learners.weighted.plan import BAG_PARTS, Model, Plan
from roughcut.rules import Condition, Sum
from roughcut.table import Cases
from roughcut.table.rare_classes import has_rare_events
from roughcut.table.schema import FEWEST_ROWS

# A bag is too large to read anyway, so its members may have more rules.
MEMBER_RULES = 48
# Unless more are asked for, the search finds this many longer rules, from which the compact ones are then chosen.
SEARCHED_RULES = 16
# By default, a list that several classes share has at most this many for each.
SHARED_RULES = 12
# Of a longer table, a sample of this size proposes the rules. Passes over `every_row` then complete and weigh them.
SEARCH_ROWS = 50_000
# The search has a bit for each condition in 16.
_MOST_CONDITIONS = 16
# More rules or bags than this are taken for a slip, as the fit would run for very long.
_LARGEST_COUNT = 1000


class WeightedRuleLearner(RuleLearner):
    """A subclass has these parameters, and hands `_sum` the objective of its target."""

    method = "weighted"
    max_rules: int | None
    max_conditions: int
    min_support: float
    slopes: bool
    n_bags: int
    fixed_cuts: Mapping[Any, Any] | None
    keep_rules: Any
    monotone: Mapping[Any, Any] | None
    force: Any
    forbid: Any = None
    n_jobs: int | None

    def _sum(self, cases: Cases, objective: Objective, threads: Threads) -> Sum:
        plan, rng = self._plan(cases, objective), self._generator()
        sample = partial(cases.sample, SEARCH_ROWS, rng, threads)
        searched = sample() if self.n_bags == 1 else None
        terms, self.routes_ = (
            self._bagging(plan, cases, rng) if searched is None else plan.learn(searched, rng, threads)
        )
        if cases.n_observations > SEARCH_ROWS:
            proposed = {(term.label, term.columns) for term in terms}
            terms = on_every_row(terms, plan, cases, searched or sample(), rng, threads)
            added = Counter(
                objective.label(cases, term.label) for term in terms if (term.label, term.columns) not in proposed
            )
            self.routes_ = [replace(route, added=added[route.label]) for route in self.routes_]
        note_flips(plan.kept, terms, cases.target, objective.is_scale)
        note_unforced(plan.forced, terms)
        return objective.finished(terms, Finish(cases, sample, plan.support, self.n_bags > 1, threads))

    def _bagging(self, plan: Plan, cases: Cases, rng: np.random.Generator) -> Model:
        pool_size = SEARCH_ROWS * BAG_PARTS // (BAG_PARTS - 1)
        jobs = [partial(plan.learn_on_a_bag, cases.sample(pool_size, seed), seed) for seed in rng.spawn(self.n_bags)]
        members = run_all(jobs, self.n_jobs, "fitting, bags")
        routes = [replace(route, bag=bag) for bag, member in enumerate(members) for route in member.routes]
        return Model(average([member.terms for member in members]), routes)

    def _shown_to_learner(self, cases: Cases) -> Cases:
        if not has_rare_events(cases) or self._prescribed(cases) or self.force:
            return super()._shown_to_learner(cases)
        note(f"Under {FEWEST_ROWS} cases have an event. Rules for so few would point to them, so none were learned.")
        return self._without_any_column(cases)

    def _prescribed(self, cases: Cases) -> list[Condition]:
        kept = read_kept(self.keep_rules, cases, self.max_conditions)
        return [*super()._prescribed(cases), *(condition for rule in kept for condition in rule.conditions)]

    def _plan(self, cases: Cases, objective: Objective) -> Plan:
        usual_rules = objective.max_rules if self.n_bags == 1 else MEMBER_RULES
        max_rules = usual_rules if self.max_rules is None else self.max_rules
        check_count("max_rules", max_rules, 0, _LARGEST_COUNT)
        check_count("max_conditions", self.max_conditions, 1, _MOST_CONDITIONS)
        check_count("n_bags", self.n_bags, 1, _LARGEST_COUNT)
        check_number("min_support", self.min_support)
        check_choice("slopes", self.slopes, (False, True))
        kept, outputs = read_kept(self.keep_rules, cases, self.max_conditions), range(cases.target.n_outputs)
        n_kept = max(sum(rule.label in (None, label) for rule in kept) for label in outputs)
        if n_kept > max_rules:
            raise RoughcutError(f"There are more rules to keep than max_rules, which is {max_rules}. Raise it.")
        tested = {condition.name for rule in kept for condition in rule.conditions}
        forced = [name for name in read_forced(self.force, cases.table) if name not in tested]
        if n_kept + len(forced) > max_rules:
            raise RoughcutError(f"Each forced column needs a rule, but max_rules is {max_rules}. Raise it.")
        is_limited = self.max_rules is not None
        min_support = self.min_support * (cases.counts.sum() if self.min_support < 1 else 1)
        least_support = objective.least_support(cases)
        return Plan(
            objective=objective,
            max_rules=max_rules,
            searched_rules=max_rules if is_limited or self.n_bags > 1 else min(max_rules, SEARCHED_RULES + len(kept)),
            max_shared=max_rules if is_limited else SHARED_RULES * len(outputs),
            max_conditions=self.max_conditions,
            min_support=max(min_support, least_support) if objective.is_drawn_to_small_rules else min_support,
            least_support=least_support,
            stratum_counts=cases.counts,
            fixed=given_partitions(cases.table, self.fixed_cuts),
            directions=read_directions(self.monotone, cases.table),
            kept=kept,
            forced=forced,
            forbidden=read_forbidden(self.forbid, cases.table, kept),
            slopes=self.slopes,
            is_bagged=self.n_bags > 1,
        )
