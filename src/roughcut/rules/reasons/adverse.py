"""Which outcome reasons lead to, and how far each rule moves a row that way."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, listing
from roughcut.rules.model.combiners import Sum
from roughcut.rules.model.links import Cumulative
from roughcut.rules.model.model import Model
from roughcut.table import label_text
from roughcut.table.target import Classes

_SIGNS = {"higher": 1.0, "lower": -1.0}


@dataclass(frozen=True)
class Adverse:
    """The position of a class or, for another target, the `sign` of the direction."""

    position: int | None = None
    sign: float = 1.0


def adverse_outcome(model: Model, towards: Any) -> Adverse:
    if not isinstance(model.target, Classes):
        if towards not in (None, *_SIGNS):
            raise RoughcutError(
                f"This model predicts {model.target.kind}, so reasons lead towards 'higher' or 'lower', "
                f"not {towards!r}."
            )
        return Adverse(sign=_SIGNS[towards or "higher"])
    labels, combiner = model.target.labels, model.combiner
    if isinstance(combiner, Sum) and isinstance(combiner.link, Cumulative):
        ends = {"lower": combiner.link.order[0], "higher": combiner.link.order[-1]}
        if towards is None:
            return Adverse(ends["lower" if model.decision.positive == ends["lower"] else "higher"])
        is_direction = towards in ends and towards not in map(label_text, labels)
        position = ends[towards] if is_direction else model.target.position(towards)
        if position not in ends.values():
            raise RoughcutError(
                f"The classes are ordered, and {labels[position]!r} lies between others. "
                "Ask for reasons towards 'higher' or 'lower'."
            )
        return Adverse(position)
    if towards is None and model.decision.positive is None:
        raise RoughcutError(
            f"This model has no positive class, so name the adverse one of {listing(labels)} with towards= "
            "(--towards). For SQL, make it the positive class, with with_threshold or fit --positive."
        )
    return Adverse(model.decision.positive if towards is None else model.target.position(towards))


def pushes(combiner: Sum, adverse: Adverse, reference: Array) -> list[float]:
    """How far each rule moves a row towards the outcome. `reference` has the predictions of the case to compare with.

    Among several totals, it is the adverse class's less the others', which count by their chances in that case. By
    Jensen's inequality, every row in which the class is likelier than there has then moved towards it.
    """
    if adverse.position is None:
        direction = [adverse.sign]
    elif len(combiner.base) == 1:
        direction = [1.0 if combiner.link.raised_by(1.0) == adverse.position else -1.0]
    else:
        others = np.where(np.arange(len(reference)) == adverse.position, 0, reference + np.finfo(float).tiny)
        direction = (-others / others.sum()).tolist()
        direction[adverse.position] = 1.0
    return [sum(part * score for part, score in zip(direction, rule.scores, strict=True)) for rule in combiner.rules]
