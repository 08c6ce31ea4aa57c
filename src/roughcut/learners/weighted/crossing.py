"""New entries for the pool, each a chosen rule crossed with one more column, as in Friedman's MARS.

The search knows no slopes. This finds a slope that holds only under a condition, and a better cut or condition for a
rule now that slopes stand beside it.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.effects import Fitted
from roughcut.learners.weighted.entries import Entry
from roughcut.learners.weighted.pool import Pool

# A rule is crossed with the best entry of each of this many columns.
_PARTNERS = 4
# Keeps a gain finite where an entry is constant within the rule.
_RIDGE = 1.0
# Gains are rounded, so that their last digits decide nothing.
_DECIMALS = 5


def crossed_entries(pool: Pool, positions: list[int], fitted: Fitted, price: float) -> Iterator[Entry]:
    """For the entries at these positions, which are the last of the `fitted` effects."""
    gradients, curvatures = fitted.task.derivatives(fitted.fit.predictions)
    singles = pool.entries[: pool.n_singles]
    axes, are_slopes = np.array([own.tests[0][0] for own in singles]), np.array([bool(own.slope) for own in singles])
    weights = fitted.fit.coefficients[len(fitted.fit.coefficients) - len(positions) :]
    for position, weight in zip(positions, weights, strict=True):
        entry = pool.entries[position]
        # A part of the rule is to replace it, so it is shown what the rule explains as well.
        without = gradients + curvatures * weight * pool.column(position)
        stems = [*((stem, gradients) for stem in _whole(pool, entry)), *((stem, without) for stem in _parts(entry))]
        for stem, own in stems:
            gains = _gains(pool, pool.tests.amounts(stem), own, curvatures)
            gains[np.isin(axes, [at for at, _ in stem.tests]) | (are_slopes & bool(stem.slope))] = 0
            for _ in range(_PARTNERS):
                if gains[best := int(gains.argmax())] < price:
                    break
                gains[axes == axes[best]] = 0
                yield from _crossed(pool, stem, singles[best])


def _whole(pool: Pool, entry: Entry) -> Iterator[Entry]:
    """The rule itself, if it has room for one more condition, and the other side of a single step."""
    if len(entry.tests) < pool.tests.task.max_conditions:
        yield entry
        if len(entry.tests) == 1 and not entry.slope:
            yield replace(entry, tests=(pool.tests.opposite(entry.tests[0]),))


def _parts(entry: Entry) -> Iterator[Entry]:
    """The rule without each of its conditions in turn."""
    for test in entry.tests if len(entry.tests) > 1 else ():
        part = replace(entry, tests=tuple(other for other in entry.tests if other != test))
        yield replace(part, slope=None, slope_axis=None) if test[0] == entry.slope_axis else part


def _gains(pool: Pool, amounts: Array, gradients: Array, curvatures: Array) -> Array:
    """Of each single entry times these amounts, beside the amounts themselves."""
    gradients, curvatures = gradients * amounts, curvatures * amounts * amounts
    pulls, (sizes, squares) = pool.products_of_singles(gradients)[0], pool.products_of_singles(curvatures)
    means = sizes / max(curvatures.sum(), 1e-300)
    gains = (pulls - gradients.sum() * means) ** 2 / (np.maximum(squares - sizes * means, 0) + _RIDGE)
    return np.asarray(gains.round(_DECIMALS))


def _crossed(pool: Pool, stem: Entry, partner: Entry) -> Iterator[Entry]:
    [test], sloped = partner.tests, partner if partner.slope else stem
    for side in [test] if partner.slope else [test, pool.tests.opposite(test)]:
        if entry := pool.tests.entry(tuple(sorted((*stem.tests, side))), sloped.slope, sloped.slope_axis):
            yield entry
