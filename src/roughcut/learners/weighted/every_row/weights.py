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
_LARGEST_STEP, _MOST_DAMPINGS = 2.0, 10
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


def newton_step(terms: list[Term], gradients: Array, curvatures: Array, signs: Array, prices: Array) -> Step:
    """Each weight keeps its entry of `signs`, unless that is 0. A term that is not worth its price is left out."""
    # A slope is taken at its full reach, so that all weights are alike in size.
    steps = np.array([term.slope.steps if term.slope else 1.0 for term in terms])
    weights = steps * [term.weight for term in terms]
    ridges = np.array([RIDGE if term.conditions else 0.0 for term in terms])
    pulls, curvatures = gradients / steps - ridges * weights, curvatures / np.outer(steps, steps)
    curvatures += np.diag(ridges + _DAMPING * np.diagonal(curvatures) + 1e-12)

    variances = _damped_inverse(curvatures, pulls)
    best, is_free = weights + variances @ pulls, np.ones(len(terms), dtype=bool)
    # A weight that is still on its way cannot be judged.
    prices = np.where(np.abs(best - weights) < _LARGEST_STEP / 2, prices, 0)
    while True:
        worths = (best**2 / np.where(is_free, np.diagonal(variances), np.inf)).round(3)
        shortfalls = np.where(signs * best < 0, np.inf, prices - worths)
        shortfalls[~is_free] = 0
        if shortfalls[going := int(shortfalls.argmax())] <= 0:
            break
        # The others take over what they can of its work.
        loadings = variances[going] / variances[going, going]
        best, variances = best - best[going] * loadings, variances - np.outer(loadings, variances[going])
        is_free[going] = False

    size, weights = float(np.abs(best - weights).max()), np.where(is_free, best, 0).round(_DECIMALS)
    moved = [replace(term, weight=float(own)) for term, own in zip(terms, weights / steps, strict=True)]
    staying = [term for term, stays in zip(moved, is_free, strict=True) if stays or term.kept]
    return Step(staying, size, {term.key: worth for term, worth in zip(terms, worths.tolist(), strict=True)})


def _damped_inverse(curvatures: Array, pulls: Array) -> Array:
    """With more curvature for each weight that would move too far."""
    for _ in range(_MOST_DAMPINGS):
        variances = np.linalg.inv(curvatures)
        excess = np.abs(variances @ pulls) / _LARGEST_STEP - 1
        if excess.max() < 0.1:
            break
        curvatures = curvatures + np.diag(np.maximum(excess, 0) / np.diagonal(variances))
    return variances
