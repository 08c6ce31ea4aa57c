"""The order of the classes of an evaluation, and errors counted in steps of that order."""

from collections.abc import Iterable, Sequence

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.statistics import cross_table
from roughcut.rules import Limits, RuleSet, Sum
from roughcut.rules.model.links import Cumulative
from roughcut.table import Label
from roughcut.table.column import positions_in
from roughcut.table.target import Classes


def order_of(model: RuleSet) -> tuple[int, ...]:
    """The positions of the classes from the lowest, if the rules rest on their order. Otherwise none."""
    match model.combiner:
        case Limits(order=order) | Sum(link=Cumulative(order=order)):
            return order
    return ()


def ranks_of(target: Classes, models: Iterable[RuleSet]) -> Array | None:
    """Each class's place in the order, if three or more came with one, or the models have one for them."""
    labels: Sequence[Label] = target.labels
    ranked: Sequence[Label] = [label for label in target.ranked if label in labels]
    for model in models if len(ranked) < len(labels) else ():
        if order := order_of(model):
            are_numbers = not any(isinstance(label, str) for label in labels)
            own = [model.classes[index] for index in order]
            ranked = sorted(labels) if are_numbers and len(own) < len(labels) else own
    return positions_in(ranked, labels)[:-1] if len(ranked) == len(labels) > 2 else None


def in_order(n_classes: int, ranks: Array | None) -> list[int]:
    """The classes' positions, from the lowest class up if they have an order."""
    return list(range(n_classes)) if ranks is None else np.argsort(ranks).tolist()


def crossed_in_order(
    classes: Sequence[Label], ranks: Array | None, y: Array, predicted: Array, weights: Array
) -> tuple[Array, tuple[Label, ...]]:
    """The rows by true and predicted class, and those classes, from the lowest up if they have an order."""
    order = in_order(len(classes), ranks)
    counts = cross_table(y, len(classes), predicted, len(classes), weights)
    return counts[np.ix_(order, order)], tuple(classes[at] for at in order)


def mean_steps(ranks: Array, y: Array, predicted: Array, weights: Array) -> float:
    return float(np.average(np.abs(ranks[y] - ranks[predicted]), weights=weights))


def steps_row(ranks: Array, y: Array, predicted: Array, weights: Array) -> list[str]:
    """With the error of the best single class, which is the median."""
    least = min(mean_steps(ranks, y, np.array(label), weights) for label in range(len(ranks)))
    error = mean_steps(ranks, y, predicted, weights)
    return ["MAE", f"{error:.3f}", f"classes off on average; always naming the median class gives {least:.3f}"]
