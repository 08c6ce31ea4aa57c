"""Jang's adaptive network-based fuzzy inference system, with one output per class."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.linalg import solve
from scipy.special import softmax

from roughcut._core.arrays import Array
from roughcut._core.progress import Progress

_BLOCK_CELLS = 1 << 22
_NARROWEST = 0.02


@dataclass
class Network:
    """Gaussian memberships `[input, set]`, a rule for each combination, and `consequents[rule, input + 1, output]`.

    Inputs lie between 0 and 1. The output is `base` plus the rules' linear functions, weighted by their strengths.
    """

    centres: Array
    widths: Array
    consequents: Array
    base: Array

    def memberships(self, X: Array) -> Array:
        """`[row, input, set]`, scaled to add up to 1 for each input, so that the rules' strengths do too."""
        return np.asarray(softmax(-0.5 * ((X[:, :, None] - self.centres) / self.widths) ** 2, axis=2))

    def outputs(self, X: Array) -> Array:
        size = max(1, _BLOCK_CELLS // len(self.consequents))
        blocks = (X[at : at + size] for at in range(0, max(len(X), 1), size))
        return np.concatenate([self._outputs(_strengths(self.memberships(block)), _affine(block)) for block in blocks])

    def _outputs(self, strengths: Array, inputs: Array) -> Array:
        mixed = (strengths @ self.consequents.reshape(len(self.consequents), -1)).reshape(
            len(inputs), *self.consequents.shape[1:]
        )
        return np.asarray(self.base + np.einsum("ni,nik->nk", inputs, mixed))


def train(X: Array, targets: Array, weights: Array, n_sets: int, epochs: int, step: float, ridge: float) -> Network:
    """Hybrid learning: least squares for the consequents, then a gradient step of length `step` for the memberships."""
    network = _evenly_spread(X.shape[1], n_sets, np.average(targets, axis=0, weights=weights))
    sets_of_rules, inputs, least = _sets_of_rules(X.shape[1], n_sets), _affine(X), np.inf
    with Progress("training") as progress:
        for epoch in range(epochs):
            progress.update(f"epoch {epoch + 1} of {epochs}")
            strengths = _strengths(network.memberships(X))
            network.consequents = _least_squares(strengths, inputs, targets - network.base, weights, ridge)
            outputs = network._outputs(strengths, inputs)
            errors = weights[:, None] * (outputs - targets)
            loss = float((errors * (outputs - targets)).sum())
            if epoch == epochs - 1 or loss < 1e-12:
                break
            step, least = (step if loss < least else step / 2), min(loss, least)
            pulls = _pulls_on_rules(network, inputs, strengths, outputs, errors) @ sets_of_rules
            _move_sets(network, X, pulls.reshape(len(X), *network.centres.shape), step)
    return network


def _evenly_spread(n_inputs: int, n_sets: int, base: Array) -> Network:
    """Without consequents as yet. Neighbouring sets cross at a membership of one half."""
    centres = np.tile(np.linspace(0, 1, n_sets), (n_inputs, 1))
    widths = np.full_like(centres, 0.5 / (n_sets - 1) / np.sqrt(2 * np.log(2)))
    return Network(centres, widths, np.zeros(0), base)


def _sets_of_rules(n_inputs: int, n_sets: int) -> Array:
    """A line for each rule, with 1 for the set that it takes of each input."""
    choices = np.array(list(product(range(n_sets), repeat=n_inputs)), dtype=np.intp)
    return np.eye(n_sets)[choices].reshape(len(choices), -1)


def _pulls_on_rules(network: Network, inputs: Array, strengths: Array, outputs: Array, errors: Array) -> Array:
    """By row and rule, how the loss moves with the logarithm of the rule's strength."""
    by_coefficient = (inputs[:, :, None] * errors[:, None, :]).reshape(len(inputs), -1)
    of_each_rule = by_coefficient @ network.consequents.reshape(len(network.consequents), -1).T
    of_their_mean = (errors * (outputs - network.base)).sum(axis=1, keepdims=True)
    return np.asarray(strengths * (of_each_rule - of_their_mean))


def _move_sets(network: Network, X: Array, pulls: Array, step: float) -> None:
    """Down the gradient, by a step of this length. `pulls[row, input, set]` are on the memberships' logarithms."""
    distances = (X[:, :, None] - network.centres) / network.widths
    by_centre, by_width = (pulls * distances).sum(axis=0), (pulls * distances * distances).sum(axis=0)
    gradient = np.array([by_centre, by_width]) / network.widths
    of_centres, of_widths = step * gradient / (np.linalg.norm(gradient) + 1e-12)
    network.centres, network.widths = network.centres - of_centres, np.maximum(network.widths - of_widths, _NARROWEST)


def _affine(X: Array) -> Array:
    return np.column_stack([X - 0.5, np.ones(len(X))])


def _strengths(memberships: Array) -> Array:
    strengths = np.ones((len(memberships), 1))
    for own in memberships.transpose(1, 0, 2):
        strengths = (strengths[:, :, None] * own[:, None, :]).reshape(len(own), strengths.shape[1] * own.shape[1])
    return strengths


def _least_squares(strengths: Array, inputs: Array, targets: Array, weights: Array, ridge: float) -> Array:
    """Solved over the rows or over the parameters, whichever are fewer: a grid soon has far more of the latter."""
    root = np.sqrt(weights)[:, None]
    inputs, targets, shape = inputs * root, targets * root, (strengths.shape[1], inputs.shape[1], targets.shape[1])
    if len(inputs) < shape[0] * shape[1]:
        similarity = (strengths @ strengths.T) * (inputs @ inputs.T) + ridge * np.eye(len(inputs))
        duals = solve(similarity, targets, assume_a="pos", check_finite=False)
        return np.asarray(strengths.T @ (inputs[:, :, None] * duals[:, None, :]).reshape(len(inputs), -1)).reshape(
            shape
        )
    design = (strengths[:, :, None] * inputs[:, None, :]).reshape(len(inputs), -1)
    normal = design.T @ design + ridge * np.eye(design.shape[1])
    return np.asarray(solve(normal, design.T @ targets, assume_a="pos", check_finite=False)).reshape(shape)
