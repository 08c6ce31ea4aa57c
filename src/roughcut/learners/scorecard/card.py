"""From the checked settings to the card's rules."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut._core.text import significant
from roughcut._core.threads import Threads
from roughcut.learners.scorecard.choosing import Card, Choice, best_addition, best_card
from roughcut.learners.scorecard.every_row import with_points_of_all_rows
from roughcut.learners.scorecard.items import offered, opposite
from roughcut.learners.scorecard.rounding import with_round_cuts
from roughcut.learners.weighted.assembly import Term
from roughcut.learners.weighted.estimator import SEARCH_ROWS
from roughcut.learners.weighted.guidance import required_sign
from roughcut.learners.weighted.plan import Plan
from roughcut.learners.weighted.routes import ALONE
from roughcut.learners.weighted.totals import totals_of
from roughcut.rules import Condition, Premise, Rule, Sum
from roughcut.rules.model.combiners import spread
from roughcut.rules.model.links import Points
from roughcut.rules.model.matching import Matcher, tallies
from roughcut.table import Cases

# The guide may have more rules than the card, so that there is something to choose from.
_GUIDE_RULES = 16
# Nobody reads the guide, so it need not be made compact.
_GUIDE_EFFORT = replace(ALONE, compacts=False)
# The labels' share in the targets, beside the guide's predictions.
_LABELS_SAY = 0.5
# The deviance that an item must gain against such targets.
_PRICE = 1.5


def learn_card(
    plan: Plan, max_points: int, sample: Cases, cases: Cases, rng: np.random.Generator, threads: Threads
) -> Sum:
    """The search uses the `sample`, and the final points and the rules' counts all `cases`."""
    if any(rule.slope for rule in plan.kept):
        raise RoughcutError("A scorecard has no slopes. Keep a plain condition, such as 'age > 60'.")
    [outcome], size = plan.objective.outputs, max(plan.max_rules, _GUIDE_RULES)
    guide, [route] = replace(plan, max_rules=size, searched_rules=size).learn(sample, rng, threads, _GUIDE_EFFORT)
    log_odds, response = totals_of(guide, sample.table), plan.objective.response(sample, outcome)
    # Where a few rules explain the rows, all that the labels could add is noise.
    say = _LABELS_SAY if route.name in ("distilled", "direct") else 0.0
    kept = list(dict.fromkeys(rule.conditions[0] for rule in plan.kept))
    conditions, covers = _candidates(plan, guide, kept, sample, cases)
    directions = {sample.table.names[at]: way for at, way in plan.directions.items()}
    choice = Choice(
        covers=covers,
        signs=np.array([required_sign((own,), directions) for own in conditions], dtype=np.int64),
        targets=say * response.targets + (1 - say) * expit(log_odds),
        weights=response.weights,
        n_kept=len(kept),
        max_items=plan.max_rules,
        max_points=max_points,
        price=_PRICE,
    )
    card = best_card(choice, log_odds)
    scoring = {conditions[item].name for item, points in zip(card.items, card.fit.points, strict=True) if points}
    if not scoring.issuperset(plan.forced):
        conditions, choice = _with_columns_forced(plan.forced, conditions, choice, card)
        card = best_card(choice, log_odds)
    fixed = {sample.table.names[at] for at in plan.fixed}
    movable = [at for at in card.items if conditions[at] not in kept and conditions[at].name not in fixed]
    is_usable = partial(_is_usable, plan, sample, cases)
    conditions, card = with_round_cuts(card, conditions, choice, sample.table, movable, is_usable)
    if cases.n_observations > SEARCH_ROWS:
        card = with_points_of_all_rows(card, conditions, choice, outcome, cases, threads)
    return _as_sum(card, conditions, kept, plan, cases)


def _candidates(
    plan: Plan, guide: list[Term], kept: list[Condition], sample: Cases, cases: Cases
) -> tuple[list[Condition], Array]:
    """The kept conditions, the guide's and others on its columns, with the rows of the sample that each covers."""
    table = sample.table
    conditions = [*kept, *(own for term in guide for own in term.conditions)]
    names = [own.name for term in guide if not term.kept for own in term.conditions]
    for at in sorted({table.position(name) for name in (*names, *plan.forced)}):
        conditions += offered(table.columns[at], sample, plan.fixed.get(at))
    conditions = list(dict.fromkeys(conditions))
    covers = Matcher([Premise((own,)) for own in conditions], table).covers()
    usable = [at for at, cover in enumerate(covers) if at < len(kept) or _is_usable(plan, sample, cases, cover)]
    return [conditions[at] for at in usable], np.ascontiguousarray(covers[usable]).view(np.uint8)


def _is_usable(plan: Plan, sample: Cases, cases: Cases, cover: Array) -> bool:
    """Whether an item may cover these rows of the sample."""
    n_rows, share = float(cases.counts.sum()), sample.weights @ cover / sample.weights.sum()
    is_large = plan.support.allows(share * n_rows, n_rows, False)
    return bool(cover.any() and not cover.all() and is_large)


def _with_columns_forced(
    names: list[str], conditions: list[Condition], choice: Choice, card: Card
) -> tuple[list[Condition], Choice]:
    """Each column keeps its first item on the `card`, or else gets the one that would add most to it."""
    scoring = {item: int(np.sign(own)) for item, own in zip(card.items, card.fit.points, strict=True) if own}
    signs, needed = choice.signs.copy(), []
    for name in names:
        own = [at for at, condition in enumerate(conditions) if condition.name == name]
        if not own:
            raise RoughcutError(f"Column {name!r} cannot be forced in, as no condition on it parts the rows.")
        present = [(item, sign) for item, sign in scoring.items() if item in own]
        kept = [item for item in own if item < choice.n_kept]
        item, sign = present[0] if present else best_addition(choice, card, kept or own)
        signs[item] = sign
        needed.append(item)
    first = list(dict.fromkeys([*range(choice.n_kept), *needed]))
    if len(first) > choice.max_items:
        raise RoughcutError(
            f"There are more rules and columns to keep than max_rules, which is {choice.max_items}. Raise it."
        )
    order = list(dict.fromkeys([*first, *range(len(conditions))]))
    moved = replace(choice, covers=choice.covers[order], signs=signs[order], n_kept=len(first))
    return [conditions[at] for at in order], replace(moved, needed=tuple(map(order.index, needed)))


def _as_sum(card: Card, conditions: list[Condition], kept: list[Condition], plan: Plan, cases: Cases) -> Sum:
    """Adding is easier than taking off, so an item with negative points gives way to its opposite where it can."""
    [outcome], table, n_rows = plan.objective.outputs, cases.table, float(cases.counts.sum())
    base, items = card.fit.base, []
    for item, points in zip(card.items, card.fit.points.tolist(), strict=True):
        own = conditions[item]
        other = opposite(own, table.columns[table.position(own.name)]) if points < 0 and own not in kept else None
        if other and tallies([Premise((other,))], cases).sum() >= plan.min_support:
            own, points, base = other, -points, base + points * card.fit.scale
        items.append((Premise((own,)), points))
    link = Points.rounded(outcome, base, card.fit.scale)
    rules = [
        Rule(premise, (points,), cases.target.summary(tally, link.raised_by(points)))
        for (premise, points), tally in zip(items, tallies([premise for premise, _ in items], cases), strict=True)
    ]
    return Sum(tuple(sorted(rules, key=lambda rule: -significant(spread(rule, n_rows), 9))), (0.0,), link)
