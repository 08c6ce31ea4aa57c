"""Rules that the search need not have found: one for each forced column, and for each special code that differs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roughcut._core.threads import ONE_THREAD
from roughcut.learners.weighted.effects import Effect, Fitted
from roughcut.learners.weighted.selection import Penalty, Selection
from roughcut.table.special import OffTheScale

# The user has named the code, so no search can flatter it. This is the chi-square that one test in twenty reaches.
_CODE_PRICE = 3.84
# What a second end, or a further category, must gain.
_LATER_PRICE = 2.0


class _Addition(NamedTuple):
    gain: float
    output: int
    fitted: Fitted


def with_required_rules(outputs: list[Fitted], forced: list[str], max_rules: int) -> list[Fitted]:
    """The search has left room for the forced columns. Codes get what room remains, in the columns that are used."""
    outputs, bins = list(outputs), outputs[0].task.bins
    for name in forced:
        if name not in _tested(outputs) and (best := _best_addition(outputs, bins.positions(name), kept=True)):
            outputs[best.output] = best.fitted
    for at, partition in enumerate(bins.partitions):
        if isinstance(partition, OffTheScale) and partition.attribute.name in _tested(outputs):
            best = _best_addition(outputs, [at], kept=False) if _n_rules(outputs) < max_rules else None
            if best and best.gain > _CODE_PRICE:
                outputs[best.output] = best.fitted
    return outputs


def _tested(outputs: list[Fitted]) -> set[str]:
    return {condition.name for own in outputs for effect in own.effects for condition in effect.conditions}


def _n_rules(outputs: list[Fitted]) -> int:
    return len({(frozenset(effect.conditions), effect.slope) for own in outputs for effect in own.effects})


def _best_addition(outputs: list[Fitted], attributes: list[int], kept: bool) -> _Addition | None:
    """One condition on these attributes, for the output that gains most by it."""
    additions = []
    for output, own in enumerate(outputs if attributes else ()):
        task, penalty = replace(own.task, kept=()), Penalty(own.ridge, first=0.0, later=_LATER_PRICE)
        selection = Selection(task, penalty, np.random.default_rng(0), ONE_THREAD)
        for rule in selection.steps_beside(own.fit.predictions, attributes):
            assert rule.shape is not None
            effect = Effect(task.bins.conditions(rule.shape), rule.cover, rule.sign, kept=kept)
            fitted = Fitted.of(own.task, [*own.effects, effect], np.append(own.fit.coefficients, 0.0), own.ridge)
            additions.append(_Addition(round(own.fit.deviance - fitted.fit.deviance, 6), output, fitted))
    return max(additions, key=lambda addition: addition.gain, default=None)
