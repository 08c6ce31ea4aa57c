"""From the rules that the search found to a model with far fewer conditions.

Step rules spend most of their conditions on imitating smooth effects, and which steps they pick is an accident of the
sample. So the rules are chosen again from a `pool`, at a price for each condition, to follow the same targets.
"""

from dataclasses import replace

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.crossing import cross
from roughcut.learners.weighted.effects import Effect, Fitted
from roughcut.learners.weighted.pool import Pool
from roughcut.learners.weighted.pooling import Found, pool_for, with_rules
from roughcut.learners.weighted.records import Shape
from roughcut.learners.weighted.routes import Learned
from roughcut.learners.weighted.selection import Penalty, Selection
from roughcut.learners.weighted.stepwise import Approximation, Stepwise
from roughcut.learners.weighted.task import Candidate, Task

# The deviance that a condition must gain against a teacher's predictions. See `Grain` for the other prices.
_STUDENT_PRICE = 0.8
# The routes whose rules are not meant to be exact.
_INEXACT = ("distilled", "direct", "brief")
# A rule that several classes share has several weights, so its least price is this many times as high. Each class
# explains again what the others do, so the share counts for this much.
_SHARED_FACTOR, _SHARED_SHARE = 1.3, 0.35
# A class gets a weight in such a rule if that gains this share of the price.
_WEIGHT_SHARE = 0.3
# Rules of the search that leave only this share of the compact ones' deviance spell out an exact concept, and stand.
_FAR_BETTER = 0.5
# So they do if the compact ones explain only this share as much. The approximation undervalues a rule that is exact.
_FAR_WORSE = 0.7
# Keeps a rule without exceptions from claiming certainty.
_RIDGE = 0.2


def as_found(selection: Selection) -> Fitted:
    """The search's own rules."""
    task, (base, *weights) = selection.task, selection.fit.coefficients
    effects = [_kept_effect(rule) for rule in task.kept]
    for at, rule in enumerate(selection.searched, len(effects)):
        assert rule.shape is not None
        shape, cover, sign = rule.shape, rule.cover, rule.sign
        if _says_less_than_its_opposite(shape, cover, task):
            shape, cover, sign = shape._replace(allowed=1 - shape.allowed), 1 - cover, -sign
            base, weights[at] = base + weights[at], -weights[at]
        effects.append(Effect(task.bins.conditions(shape), cover, sign))
    return Fitted.of(task, effects, np.array([base, *weights]), selection.penalty.ridge)


def compact(
    outputs: list[Learned], ways: list[int], max_rules: int, slopes: bool, common: Pool | None = None
) -> list[Fitted]:
    """The outputs share their rules. `ways` are 1 or -1, by how each follows the first one's directions.

    Briefly taught classes start from the `common` pool, as making one for each of so many would take most of the time.
    """
    selections = [own.selection for own in outputs]
    original = [as_found(selection) for selection in selections]
    if not any(selection.searched for selection in selections):
        return original
    max_rules = int(min(max_rules, sum(own.earned for own in outputs if own.route != "none")))
    found = [
        Found(own.selection.task.bins, rule.shape, is_exact=own.route not in _INEXACT)
        for own in outputs
        for rule in own.selection.rules
        if rule.shape
    ]

    pool = with_rules(common, found) if common and outputs[0].route == "brief" else pool_for(original[0], found, slopes)

    def chosen_under(penalty: Penalty) -> Stepwise:
        stepwise = Stepwise(pool, _approximation(original), np.array(ways), penalty, max_rules).improve()
        if rounds := original[0].task.grain.crossings:
            cross(stepwise, rounds)
        return stepwise

    if all(own.route not in _INEXACT for own in outputs):
        # Significant rules may be exact, which the approximation does not see. They stand unless they are beaten.
        penalty, n_kept = selections[0].penalty, len(selections[0].task.kept)
        chosen = chosen_under(penalty)
        rivals = _fitted(chosen, original, ways, penalty)
        rivals_cost = sum(own.fit.deviance for own in rivals) + chosen.price + penalty.price(n_kept, n_kept)
        stand = sum(selection.penalised_deviance for selection in selections) <= rivals_cost + penalty.later / 2
        return original if stand and sum(len(own.effects) for own in original) <= max_rules else rivals

    price = _price(outputs)
    penalty = Penalty(_RIDGE, first=price, later=price)
    compacted = _fitted(chosen_under(penalty), original, ways, penalty)
    if [own.route for own in outputs] == ["direct"] and _is_far_better(original[0], compacted[0]):
        return original
    return list(map(_with_less_shrinkage, compacted, outputs))


def _is_far_better(original: Fitted, compacted: Fitted) -> bool:
    null, before, after = original.task.null_deviance, original.fit.deviance, compacted.fit.deviance
    return before < _FAR_BETTER * after or null - after < _FAR_WORSE * (null - before)


def _with_less_shrinkage(fitted: Fitted, learned: Learned) -> Fitted:
    """A teacher is as cautious as hundreds of rules must be, which would leave these few too unsure."""
    if learned.observed is None or fitted.task.kept:
        return fitted
    say = fitted.task.grain.targets_say
    targets = (1 - say) * fitted.task.targets + say * learned.observed
    return Fitted.of(replace(fitted.task, targets=targets), fitted.effects, fitted.fit.coefficients, fitted.ridge)


def _fitted(chosen: Stepwise, around: list[Fitted], ways: list[int], penalty: Penalty) -> list[Fitted]:
    """Each output's weights for the chosen entries, by its own loss."""
    pool, worth, kept = chosen.pool, chosen.worth, [effect for effect in around[0].effects if effect.kept]
    effects = [*kept, *(pool.tests.effect(pool.entries[at]) for at in chosen.positions[len(kept) :])]
    has_weight = (worth >= _WEIGHT_SHARE * penalty.later) | (worth == worth.max(axis=0))
    outputs = []
    for output, way in enumerate(ways):
        own = np.flatnonzero(has_weight[output])
        turned = [replace(effects[at], sign=way * effects[at].sign) for at in own]
        start = chosen.fit.coefficients[output, [0, *(own + 1)]]
        outputs.append(Fitted.of(around[output].task, turned, start, penalty.ridge))
    return outputs


def _price(outputs: list[Learned]) -> float:
    grain = outputs[0].selection.task.grain
    direct = [own.selection.task for own in outputs if own.route == "direct"]
    least = min((task.direct_price for task in direct), default=_STUDENT_PRICE)
    explained = sum(own.selection.task.null_deviance - own.selection.fit.deviance for own in outputs)
    if len(outputs) > 1:
        least, explained = least * _SHARED_FACTOR, explained * _SHARED_SHARE
    return round(max(least, grain.share_price * explained), 4)


def _approximation(outputs: list[Fitted]) -> Approximation:
    """Around these fits."""
    derivatives = np.array([own.task.derivatives(own.fit.predictions) for own in outputs])
    gradients, curvatures = derivatives[:, 0], derivatives[:, 1]
    totals = np.array([own.fit.regression.totals(own.fit.coefficients) for own in outputs])
    return Approximation(curvatures, curvatures * totals + gradients)


def _kept_effect(rule: Candidate) -> Effect:
    return Effect(rule.conditions, rule.amounts, rule.sign, rule.slope, kept=True)


def _says_less_than_its_opposite(shape: Shape, cover: Array, task: Task) -> bool:
    """One condition that most rows meet is better said of the few that do not, so that the base is the usual case."""
    conditions, outside = shape.conditions(), float(task.support[cover == 0].sum())
    if len(conditions) != 1 or not task.min_support <= outside < task.support.sum() / 2:
        return False
    [(attribute, allowed)] = conditions
    partition = task.bins.partitions[attribute]
    allowed = allowed[: partition.n_parts]
    # The opposite of a range with two ends, or of one beside special codes, would be two conditions.
    if partition.attribute.special:
        return False
    return bool(not partition.attribute.on_scale or allowed[0] or allowed[-1] or not allowed.any())
