"""A tree over the granules, whose leaves merge neighbours with much the same probabilities."""

import numpy as np
from scipy.special import xlogy
from sklearn.tree import DecisionTreeClassifier

from roughcut._core.arrays import Array
from roughcut.learners.rough_set.choices import order_of_parts
from roughcut.learners.rough_set.grid import Grid


def information(masses: Array, prior: Array) -> Array:
    """How much each row of class weights says beyond the prior, in nats."""
    sizes = masses.sum(axis=-1, keepdims=True)
    return np.asarray(xlogy(masses, masses / np.maximum(sizes * prior, 1e-300)).sum(axis=-1))


def _orderings(grid: Grid, masses: Array) -> list[tuple[int, Array]]:
    """Ways to line up each attribute's parts, so that a threshold gives a valid condition."""
    found = []
    for attribute, (partition, parts) in enumerate(zip(grid.partitions, grid.parts, strict=True)):
        places = np.append(np.argsort(order_of_parts(grid, attribute, masses)), partition.n_parts).astype(np.float64)
        found.append((attribute, places))
        if parts.max() == partition.n_parts:
            found.append((attribute, np.append(places[:-1], -1)))
    return found


def leaves(grid: Grid, masses: Array, max_rules: int, price: float) -> list[list[Array]]:
    """For each leaf that is worth the price, the most telling first, the parts that it allows of each attribute."""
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

    boxes = {}
    pending = [(0, [np.ones(partition.n_parts + 1, dtype=bool) for partition in grid.partitions])]
    while pending:
        node, allowed = pending.pop()
        if not splits[node]:
            boxes[node] = allowed
            continue
        attribute, places = orderings[tree.feature[node]]
        low = places <= tree.threshold[node]
        for child, side in ((left[node], low), (right[node], ~low)):
            side[-1] &= grid.parts[attribute].max() == len(side) - 1
            pending.append((child, [own & side if at == attribute else own for at, own in enumerate(allowed)]))
    return [boxes[node] for node in sorted(boxes, key=lambda node: (-worth[node].round(6), node))]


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
