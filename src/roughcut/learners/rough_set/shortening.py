"""From many full-length granules to a few short rules.

A tree over the granules first merges neighbours whose probabilities hardly differ. Each of its leaves then drops or
widens the conditions that it does not need, and a rule that earlier ones have made idle is removed.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy
from sklearn.tree import DecisionTreeClassifier

from roughcut._core.arrays import Array
from roughcut.cuts.axes import main_contrast
from roughcut.learners.rough_set.grid import Grid

# The log likelihood of the smoothed counts, in nats, that one more rule must add.
RULE_PRICE = 0.25
# On a large table the smallest difference is significant, so a rule must also add this share of all that is known.
_SHARE_PRICE = 5e-4
# How far a rule's plausibility may move when it takes in more rows, in standard errors.
_DRIFT = 0.5


@dataclass(eq=False)
class Box:
    """The parts that a rule allows of each attribute, missing last, and the probabilities that it gives."""

    allowed: list[Array]
    probabilities: Array


def information(masses: Array, prior: Array) -> Array:
    """How much each row of class weights says beyond the prior, in nats."""
    sizes = masses.sum(axis=-1, keepdims=True)
    return np.asarray(xlogy(masses, masses / np.maximum(sizes * prior, 1e-300)).sum(axis=-1))


def shorten(grid: Grid, masses: Array, max_rules: int) -> list[Box]:
    """Boxes to try in order, the most telling first. `masses[granule, class]` are the smoothed class weights."""
    if not grid.partitions or max_rules < 2:
        return []
    price = max(RULE_PRICE, _SHARE_PRICE * information(masses, masses.sum(axis=0) / masses.sum()).sum())
    boxes = _leaves(grid, masses, max_rules, price)
    owner = np.argmax([_failures(box, grid).sum(axis=0) == 0 for box in boxes], axis=0)
    logs = np.log(np.maximum([box.probabilities for box in boxes], 1e-300))
    for number, box in enumerate(boxes):
        if (owner == number).any():
            # Granules that earlier rules answer count too, so that each rule stays true when read on its own.
            losses = np.maximum((masses * (logs[owner] - logs[number])).sum(axis=1), 0)
            owner[_widen(box, grid, losses, price) & (owner > number)] = number
    kept = np.unique(owner)
    for number in kept:
        own = masses[owner == number].sum(axis=0)
        if own.sum() > 0:
            boxes[number].probabilities = own / own.sum()
    return [boxes[number] for number in kept] if len(kept) > 1 else []


def _orderings(grid: Grid, masses: Array) -> list[tuple[int, Array]]:
    """Ways to line up each attribute's parts, so that a threshold gives a valid condition."""
    prior, found = masses.sum(axis=0) / masses.sum(), []
    for attribute, (partition, parts) in enumerate(zip(grid.partitions, grid.parts, strict=True)):
        places = np.arange(partition.n_parts + 1.0)
        if not partition.attribute.on_scale:
            totals = np.stack([np.bincount(parts, column, len(places)) for column in masses.T], axis=1)[:-1]
            rates = totals @ main_contrast(totals, prior) / np.maximum(totals.sum(axis=1), 1e-300)
            places[np.argsort(rates, kind="stable")] = places[:-1].copy()
        found.append((attribute, places))
        if parts.max() == partition.n_parts:
            found.append((attribute, np.append(places[:-1], -1)))
    return found


def _leaves(grid: Grid, masses: Array, max_rules: int, price: float) -> list[Box]:
    orderings = _orderings(grid, masses)
    features = np.array([places[grid.parts[attribute]] for attribute, places in orderings], dtype=np.float32).T
    granule, label = np.nonzero(masses > 1e-6 * masses.sum(axis=1, keepdims=True))
    # Rounded, so that the last bit of a logarithm, which differs between machines, cannot choose a split.
    weights = masses[granule, label].astype(np.float32)
    # Grown well past the limit and then pruned, as a split may pay only through the splits below it.
    grower = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=6 * max_rules, random_state=0)
    tree = grower.fit(features[granule], label, sample_weight=weights, check_input=False).tree_
    totals = np.zeros((tree.node_count, masses.shape[1]))
    totals[:, grower.classes_] = tree.value[:, 0] * tree.weighted_n_node_samples[:, None]
    worth = information(totals, totals[0] / totals[0].sum())
    left, right = tree.children_left.tolist(), tree.children_right.tolist()
    splits = _pruned(left, right, worth.tolist(), price, max_rules)

    leaves = {}
    pending = [(0, [np.ones(partition.n_parts + 1, dtype=bool) for partition in grid.partitions])]
    while pending:
        node, allowed = pending.pop()
        if not splits[node]:
            leaves[node] = Box(allowed, totals[node] / totals[node].sum())
            continue
        attribute, places = orderings[tree.feature[node]]
        low = places <= tree.threshold[node]
        for child, side in ((left[node], low), (right[node], ~low)):
            side[-1] &= grid.parts[attribute].max() == len(side) - 1
            pending.append((child, [own & side if at == attribute else own for at, own in enumerate(allowed)]))
    return [leaves[node] for node in sorted(leaves, key=lambda node: (-worth[node].round(6), node))]


def _pruned(left: list[int], right: list[int], worth: list[float], price: float, max_leaves: int) -> list[bool]:
    """Which nodes stay split in the best subtree, at the lowest price from `price` up that keeps the limit."""
    while True:
        best, leaves, splits = [value - price for value in worth], [1] * len(left), [False] * len(left)
        for node in reversed(range(len(left))):
            if left[node] >= 0 and best[left[node]] + best[right[node]] > best[node]:
                best[node], splits[node] = best[left[node]] + best[right[node]], True
                leaves[node] = leaves[left[node]] + leaves[right[node]]
        if leaves[0] <= max_leaves:
            return splits
        price *= 1.1


def _failures(box: Box, grid: Grid) -> Array:
    return ~np.array([allowed[parts] for allowed, parts in zip(box.allowed, grid.parts, strict=True)])


def _widen(box: Box, grid: Grid, losses: Array, price: float) -> Array:
    """Drop each condition, or side of one, that changes neither the plausibility nor the predictions much.

    `losses` is what each granule would lose by coming under this rule. Returns which granules the box now covers.
    """
    failures = _failures(box, grid)
    n_failed = failures.sum(axis=0)
    counts = grid.counts[n_failed == 0].sum(axis=0)
    shares = counts / counts.sum()
    leeway = _DRIFT * np.sqrt(shares * (1 - shares) / counts.sum())
    for attribute in np.flatnonzero([not allowed.all() for allowed in box.allowed]):
        near = np.flatnonzero(failures[attribute] & (n_failed == 1))
        for wider in _wider(box.allowed[attribute], grid.partitions[attribute].attribute.on_scale):
            gained = near[wider[grid.parts[attribute, near]]]
            joined = counts + grid.counts[gained].sum(axis=0)
            # With no row to speak for it, only a certain rule reaches into new ground.
            supported = len(gained) > 0 or shares.max() == 1
            if supported and losses[gained].sum() < price and (np.abs(joined / joined.sum() - shares) <= leeway).all():
                n_failed -= failures[attribute] & wider[grid.parts[attribute]]
                box.allowed[attribute], counts = wider, joined
                break
    return np.asarray(n_failed == 0)


def _wider(allowed: Array, on_scale: bool) -> list[Array]:
    options = [np.ones_like(allowed)]
    inside = np.flatnonzero(allowed[:-1])
    if on_scale and len(inside) and inside[0] > 0 and inside[-1] < len(allowed) - 2:
        places = np.arange(len(allowed) - 1)
        options += [np.append(side, allowed[-1]) for side in (places <= inside[-1], places >= inside[0])]
    return options


def box_counts(box: Box, grid: Grid) -> Array:
    """The class weights of all the training rows inside a box."""
    return np.asarray(grid.counts[~_failures(box, grid).any(axis=0)].sum(axis=0))
