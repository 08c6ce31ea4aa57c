"""Similarities between scaled rows. Values are stored as (attribute, row), with NaN for a gap."""

import math
from typing import NamedTuple

from roughcut._core.arrays import Array
from roughcut._core.kernel import bare_kernel, inline_kernel, inner_bare_kernel

# How attributes are joined. `SUM` subtracts each unlikeness from 1, and leaves it to the caller to make a mean of that.
MIN, PRODUCT, LUKASIEWICZ, SUM = range(4)
# How unlikeness grows with distance: in a line up to 1, in a line without end, or as a bell curve falls.
CAPPED, ENDLESS, BELL = range(3)

# So many rows of every attribute stay in the processor's cache while all queries pass over them.
_TILE = 512


class Leaves(NamedTuple):
    """Rows in runs of one class, each with the box that holds it. A gap opens its box at both ends."""

    values: Array
    starts: Array
    labels: Array
    low: Array
    high: Array


class Scratch(NamedTuple):
    """Room for a number per leaf (`bounds`, `distances`), and per row of a leaf. `bits` is `trial` read as integers."""

    bounds: Array
    distances: Array
    joined: Array
    trial: Array
    bits: Array


@inline_kernel
def _unlikeness(difference: float, shape: int) -> float:
    distance = abs(difference) if difference == difference else 0.0
    if shape == BELL:
        return 1.0 - math.exp(-0.5 * distance * distance)
    return 1.0 if shape == CAPPED and distance > 1.0 else distance


@inline_kernel
def _joined(similarity: float, unlikeness: float, join: int) -> float:
    if join == MIN:
        return min(similarity, 1.0 - unlikeness)
    if join == PRODUCT:
        return similarity * (1.0 - unlikeness)
    left = similarity - unlikeness
    return 0.0 if join == LUKASIEWICZ and left < 0.0 else left


@inline_kernel
def _join_each(similarities: Array, column: Array, value: float, shape: int, join: int) -> None:
    for at in range(len(similarities)):
        similarities[at] = _joined(similarities[at], _unlikeness(column[at] - value, shape), join)


@inner_bare_kernel
def _join_column(similarities: Array, column: Array, value: float, shape: int, join: int) -> None:
    """Join one more attribute into `similarities`. Constants give each case a loop of its own, which is vectorised."""
    if shape == BELL:
        _join_each(similarities, column, value, BELL, join)
    elif shape == ENDLESS:
        _join_each(similarities, column, value, ENDLESS, SUM)
    elif join == LUKASIEWICZ:
        _join_each(similarities, column, value, ENDLESS, LUKASIEWICZ)
    elif join == MIN:
        _join_each(similarities, column, value, CAPPED, MIN)
    elif join == PRODUCT:
        _join_each(similarities, column, value, CAPPED, PRODUCT)
    else:
        _join_each(similarities, column, value, CAPPED, SUM)


@inline_kernel
def _fill(numbers: Array, value: float) -> None:
    for at in range(len(numbers)):
        numbers[at] = value


@bare_kernel
def compare_rows(queries: Array, values: Array, shapes: Array, join: int, similarities: Array) -> None:
    """Write the similarity of each query to each row."""
    for start in range(0, values.shape[1], _TILE):
        for query in range(queries.shape[1]):
            own = similarities[query, start : start + _TILE]
            _fill(own, 1.0)
            for at in range(len(shapes)):
                _join_column(own, values[at, start : start + _TILE], queries[at, query], shapes[at], join)


@inline_kernel
def _outside(value: float, low: float, high: float) -> float:
    """How far a value lies outside a box. A gap lies inside."""
    return low - value if value < low else value - high if value > high else 0.0


@inline_kernel
def _bound_leaves(leaves: Leaves, query: Array, label: int, shapes: Array, join: int, scratch: Scratch) -> int:
    """Write how similar each leaf's rows can be on the attributes of `shapes`, and return the most promising leaf."""
    bounds, distances = scratch.bounds, scratch.distances
    for leaf in range(len(bounds)):
        bounds[leaf] = 0.0 if leaves.labels[leaf] == label else 1.0
    for at in range(len(shapes)):
        value, low, high = query[at], leaves.low[at], leaves.high[at]
        for leaf in range(len(bounds)):
            distances[leaf] = _outside(value, low[leaf], high[leaf])
        _join_column(bounds, distances, 0.0, shapes[at], join)
    first, highest = 0, 0.0
    for leaf in range(len(bounds)):
        if bounds[leaf] > highest:
            first, highest = leaf, bounds[leaf]
    return first


@inline_kernel
def _search_leaf(
    leaves: Leaves, leaf: int, query: Array, shapes: Array, join: int, scratch: Scratch, best: Array
) -> float:
    """Raise `best` by the rows of one leaf, and return the least of it."""
    start, stop, n_chosen = leaves.starts[leaf], leaves.starts[leaf + 1], len(shapes) - len(best)
    joined, trial, bits = scratch.joined[: stop - start], scratch.trial[: stop - start], scratch.bits
    _fill(joined, 1.0)
    for at in range(n_chosen):
        _join_column(joined, leaves.values[at, start:stop], query[at], shapes[at], join)
    least = 1.0
    for candidate in range(len(best)):
        at = n_chosen + candidate
        distance = _outside(query[at], leaves.low[at, leaf], leaves.high[at, leaf])
        if _joined(scratch.bounds[leaf], _unlikeness(distance, shapes[at]), join) > best[candidate]:
            for row in range(len(trial)):
                trial[row] = joined[row]
            _join_column(trial, leaves.values[at, start:stop], query[at], shapes[at], join)
            # Floats from 0 up sort as their bits do, and only the largest of integers is found by vector instructions.
            largest = 0
            for row in range(len(trial)):
                largest = max(largest, bits[row])
            bits[0] = largest
            best[candidate] = max(best[candidate], trial[0])
        least = min(least, best[candidate])
    return least


@bare_kernel
def search_rivals(
    leaves: Leaves, queries: Array, labels: Array, shapes: Array, join: int, scratch: Scratch, best: Array
) -> None:
    """Raise `best[query, candidate]` to the largest similarity with a row of another class. `join` is a t-norm.

    `queries` is (query, attribute). The last attributes are the candidates, each of which is joined to all the first.
    """
    n_leaves, n_chosen = len(leaves.labels), len(shapes) - best.shape[1]
    for query in range(len(queries)):
        first = _bound_leaves(leaves, queries[query], labels[query], shapes[:n_chosen], join, scratch)
        least = 0.0
        # Leaves that are close in the list are close in space, so it goes outwards from the first, on either side.
        for step in range(2 * max(first + 1, n_leaves - first)):
            leaf = first + (step + 1) // 2 if step % 2 else first - step // 2
            if 0 <= leaf < n_leaves and scratch.bounds[leaf] > least:
                least = _search_leaf(leaves, leaf, queries[query], shapes, join, scratch, best[query])
