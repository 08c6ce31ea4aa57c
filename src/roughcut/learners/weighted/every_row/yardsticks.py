"""What a sample tells about the whole table: how widely its rows scatter, and what a new rule must gain there."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.every_row.scoring import Residuals, Scorer
from roughcut.table import Cases

# Keeps a division finite where the rules are exact.
_LEAST_DISPERSION = 1e-4


@dataclass(frozen=True, kw_only=True, eq=False)
class Yardsticks:
    """A sum over the sample times `scale` estimates that over all rows, of which it has the share `sampled`.

    A deviance over the `dispersion` is a chi-square if the rows are independent. Groups and copies make it `clustering`
    times too large. `explained` is the deviance that the sample's rules save on all rows. By output, `scatter` is the
    root mean square of a row's gradient, `curvature` the mean curvature, and `seen` the share of all the evidence that
    the sample holds. That is most of it for a rare class, whose rows the sample favours.
    """

    scale: float
    sampled: float
    seen: Array
    dispersion: float
    clustering: float
    explained: float
    scatter: Array
    curvature: Array

    @classmethod
    def of(cls, cases: Cases, sample: Cases, scorer: Scorer, residuals: Residuals) -> Self:
        weight = float(cases.counts @ cases.class_weights)
        scale = weight / float(sample.fit_weights.sum())
        # How many rows each one of the sample stands for, apart from its own weight.
        sizes = np.bincount(sample.strata, minlength=len(cases.counts))
        stands_for = (cases.counts / np.maximum(sizes, 1))[sample.strata]
        gradients = residuals.gradients * (scale / stands_for)
        squares, curvatures = gradients**2 @ stands_for, scale * residuals.curvatures.sum(axis=1)
        dispersion = max(float(squares.sum() / curvatures.sum()), _LEAST_DISPERSION)
        return cls(
            scale=scale,
            sampled=float(min(len(sample) / stands_for.sum(), 1)),
            seen=np.minimum((gradients**2).sum(axis=1) / np.maximum(squares, 1e-300), 1).round(9),
            dispersion=round(dispersion, 9),
            clustering=clustering_of(cases),
            explained=scale * _explained(sample, scorer),
            scatter=np.sqrt(np.maximum(squares, _LEAST_DISPERSION * curvatures) / stands_for.sum()).round(9) + 1e-9,
            curvature=curvatures / stands_for.sum(),
        )


def _explained(sample: Cases, scorer: Scorer) -> float:
    predictions, loss, saved = scorer.loss.joint_predictions(scorer.totals(sample.table)), scorer.loss, 0.0
    for label, predicted in zip(scorer.outputs, predictions, strict=True):
        own = scorer.responder(sample, label)
        saved += (
            loss.null_deviance(own.targets, own.weights) - loss.deviances(own.targets, own.weights, predicted).sum()
        )
    return max(float(saved), 0.0) / len(scorer.outputs)


def clustering_of(cases: Cases) -> float:
    """At worst, the rows of a group all say the same."""
    copies = 1 if cases.copies is None else _most_copies(cases)
    if cases.groups is None:
        return copies
    sizes = np.bincount(cases.groups)
    others = float((sizes * (sizes - 1.0)).sum()) / len(cases)
    # Rows that only stand in for the table have met that share of their groups' other rows.
    return max(copies, 1 + others * (1 if cases.whole is None else cases.whole.n_rows / len(cases)))


def _most_copies(cases: Cases) -> float:
    """The rows for each case, in the stratum that has the most. Often only a rare class has been copied."""
    rows, people = (np.bincount(cases.strata, own) for own in (cases.frequencies, cases.people))
    return float((rows[people > 0] / people[people > 0]).max())
