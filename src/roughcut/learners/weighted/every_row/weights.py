"""A Newton step on the weights, from the gradients of all rows and the curvatures of a sample.

The sample's weights are close already, so one step leaves an error far below what is printed.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from roughcut._core.arrays import Array
from roughcut.learners.weighted.assembly import Term
from roughcut.learners.weighted.every_row.scoring import Scorer
from roughcut.learners.weighted.losses import Multinomial
from roughcut.table import Cases

# As in the sample's own fit, it keeps a rule without exceptions from claiming certainty.
RIDGE = 0.2
# Adding the same to every class changes nothing, so the bases need this little to have a solution.
_DAMPING = 1e-6
# Far from the optimum the curvature misleads.
_LARGEST_STEP = 2.0
# With more terms, each class steps as if the others stood still, and so goes only this share of the way.
_MOST_COUPLED, _UNCOUPLED_SHARE = 400, 0.6
# So that the last digits of a sum, which depend on its order, decide nothing.
_DECIMALS = 7


@dataclass(frozen=True, eq=False)
class Step:
    """The new terms; the largest change to what one adds; and, by its key, the deviance that each is worth."""

    terms: list[Term]
    size: float
    worths: dict[Hashable, float]


def sample_curvatures(scorer: Scorer, sample: Cases) -> Array:
    """Between each two terms."""
    design, spans = scorer.design(sample.table), scorer.spans
    weights = np.array([term.weight for term in scorer.terms])
    predictions = scorer.loss.joint_predictions(np.array([weights[own] @ design[own] for own in spans]))
    responses = [scorer.responder(sample, label) for label in scorer.outputs]
    blocks = []
    for own, response, predicted in zip(spans, responses, predictions, strict=True):
        weighed = design[own] * np.sqrt(scorer.loss.derivatives(response.targets, response.weights, predicted)[1])
        blocks.append(weighed @ weighed.T)
    if not isinstance(scorer.loss, Multinomial) or len(spans) == 1:
        return np.asarray(block_diag(*blocks))
    if len(design) > _MOST_COUPLED:
        return np.asarray(block_diag(*blocks) / _UNCOUPLED_SHARE)
    for own, predicted in zip(spans, predictions, strict=True):
        design[own] *= predicted * np.sqrt(responses[0].weights)
    curvatures = -design @ design.T
    for own, block in zip(spans, blocks, strict=True):
        curvatures[own, own] = block
    return np.asarray(curvatures)


def with_exact_sizes(curvatures: Array, sizes: Array, known: Array) -> Array:
    """With these `sizes` on the diagonal where they are `known`. A rare rule may have no row in the sample at all."""
    diagonal = np.diagonal(curvatures)
    wanted = np.where(known, sizes, diagonal)
    factors = np.sqrt(wanted / np.where(diagonal > 0, diagonal, np.inf))
    scaled = curvatures * np.outer(factors, factors)
    np.fill_diagonal(scaled, wanted)
    return np.asarray(scaled)


def newton_step(terms: list[Term], gradients: Array, curvatures: Array, signs: Array) -> Step:
    """Each weight keeps its entry of `signs`, unless that is 0."""
    # A slope is taken at its full reach, so that all weights are alike in size.
    steps = np.array([term.slope.steps if term.slope else 1.0 for term in terms])
    weights = steps * [term.weight for term in terms]
    ridges = np.array([RIDGE if term.conditions else 0.0 for term in terms])
    pulls, curvatures = gradients / steps - ridges * weights, curvatures / np.outer(steps, steps)
    curvatures += np.diag(ridges + _DAMPING * np.diagonal(curvatures) + 1e-12)

    moves, free = np.zeros(len(terms)), np.ones(len(terms), dtype=bool)
    for _ in terms:
        held = curvatures[np.ix_(free, ~free)] @ moves[~free]
        moves[free] = np.linalg.solve(curvatures[np.ix_(free, free)], pulls[free] - held)
        if not (crossing := free & (signs * (weights + moves) < 0)).any():
            break
        moves[crossing], free = -weights[crossing], free & ~crossing
    size = float(np.abs(moves).max())
    weights = (weights + moves * min(1.0, _LARGEST_STEP / max(size, 1e-300))).round(_DECIMALS)
    moved = [replace(term, weight=float(own)) for term, own in zip(terms, weights / steps, strict=True)]
    worths = (weights**2 / np.diagonal(np.linalg.inv(curvatures))).round(3).tolist()
    return Step(moved, size, {term.key: worth for term, worth in zip(terms, worths, strict=True)})
