"""For more than two classes: weights found for each class against the rest, fitted again to one softmax."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.selection import Selection, bounds
from roughcut.learners.weighted.weight_kernels import fit_weights

_SWEEPS = 6


def joint_weights(selections: list[Selection], costs: Array) -> list[Array]:
    """Each class's weights, the base first. One class at a time takes a Newton step with the others held."""
    total = sum(selection.task.targets for selection in selections)
    weights = [selection.fit.weights.copy() for selection in selections]

    def design(selection: Selection) -> Array:
        return np.asarray(selection.fit.patterns.design.take(selection.fit.patterns.of_row, axis=1))

    def odds(selection: Selection, own: Array) -> Array:
        patterns = selection.fit.patterns
        return np.asarray(np.exp(np.clip((own[:, None] * patterns.design).sum(axis=0), -30, 30))[patterns.of_row])

    chances = np.empty(len(costs))
    for _ in range(_SWEEPS):
        everyone = sum(odds(selection, own) for selection, own in zip(selections, weights, strict=True))
        for selection, own in zip(selections, weights, strict=True):
            others = np.maximum(everyone - odds(selection, own), 1e-12 * everyone)
            hits, sizes = costs * selection.task.targets, costs * total
            fit_weights(
                design(selection),
                -np.log(others),
                hits,
                sizes,
                bounds(selection.rules),
                selection.prices.ridge,
                1,
                own,
                chances,
            )
            everyone = others + odds(selection, own)
    return weights
