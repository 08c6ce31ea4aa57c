"""The plans of `rules/reasons` as data for the page's script, which follows them as NumPy and SQL do."""

from collections.abc import Callable
from typing import Any

from roughcut._core.errors import RoughcutError
from roughcut.evaluation.class_order import order_of
from roughcut.report.model_page.texts import as_typed, plain_name
from roughcut.rules import Condition, Premise, RuleSet
from roughcut.rules.reasons.plan import Factor, Plan, plan_reasons
from roughcut.rules.reasons.shares import Share
from roughcut.rules.text.wording import wording_of
from roughcut.table.measured import Counts, Measured, Survival

N_REASONS = 4
# Each class needs a plan of its own, whose cost grows with the rules.
_MOST_CLASSES_TIMES_RULES = 1500


def reasons_data(model: RuleSet, number_of: Callable[[Condition], int]) -> dict[str, Any] | None:
    """None for a model that gives no reasons. With several classes and no positive one, each has its own plan."""
    by_class = not (isinstance(model.target, Measured) or order_of(model)) and model.decision.positive is None
    goals: list[Any] = [None]
    if by_class:
        commonest = sorted(range(len(model.classes)), key=lambda at: -model.tally[at])
        goals = [model.classes[at] for at in commonest[: max(_MOST_CLASSES_TIMES_RULES // max(len(model), 1), 1)]]
    try:
        plans = [plan_reasons(model, N_REASONS, towards) for towards in goals]
    except RoughcutError:
        return None
    premises: dict[Premise, int] = {}

    def premise_number(premise: Premise) -> int:
        return premises.setdefault(premise, len(premises))

    return {
        "byClass": by_class,
        "plans": [_plan(plan, _goal(model, plan), premise_number) for plan in plans],
        "premises": [list(map(number_of, premise.conditions)) for premise in premises],
    }


def _goal(model: RuleSet, plan: Plan) -> str:
    if order := order_of(model):
        return "a higher class" if plan.adverse == order[-1] else "a lower class"
    if plan.adverse is not None:
        return wording_of(model).outcome(plan.adverse)
    if isinstance(model.target, Survival):
        return "a higher risk"
    return "a higher rate" if isinstance(model.target, Counts) else f"a higher {model.target.name or 'number'}"


def _plan(plan: Plan, goal: str, number_of: Callable[[Premise], int]) -> dict[str, Any]:
    def share_data(share: Share) -> dict[str, Any]:
        return {
            "counted": [[number_of(premise), step] for premise, step in share.counted],
            "effects": share.effects,
            "times": share.times and {"premise": number_of(share.times[0]), "slope": vars(share.times[1])},
            "firstStep": share.first_step,
        }

    def factor_data(factor: Factor) -> dict[str, Any]:
        phrases = [
            [own.condition and number_of(Premise((own.condition,))), as_typed(own.text)] for own in factor.phrases
        ]
        return {"name": plain_name(factor.name), "shares": list(map(share_data, factor.shares)), "phrases": phrases}

    return {
        "n": plan.n,
        "goal": as_typed(goal),
        "adverse": plan.adverse,
        "partsInOne": plan.parts_in_one,
        "factors": list(map(factor_data, plan.factors)),
        "reserves": list(map(factor_data, plan.reserves)),
    }
