"""New entries for the pool, each a chosen rule crossed with one more column, as in Friedman's MARS.

The search knows no slopes. This finds a slope that holds only under a condition, and a better cut or condition for a
rule now that slopes stand beside it. It serves one output.
"""

from collections.abc import Iterator

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.entries import Entry, Tests
from roughcut.learners.weighted.pool import Pool
from roughcut.learners.weighted.pool_kernels import LEAST_GAIN, add_up_bins, in_units
from roughcut.learners.weighted.stepwise import Stepwise

# A rule is crossed with the best entry of each of this many columns.
_PARTNERS = 3
# Keeps a gain finite where an entry is constant within the rule.
_RIDGE = 1.0


def cross(stepwise: Stepwise, rounds: int) -> None:
    """In each round, cross the chosen rules and choose again."""
    partners = _Partners(stepwise.pool, stepwise.approximation.curvatures[0])
    for _ in range(rounds if stepwise.pool.singles else 0):
        before = stepwise.positions
        stepwise.pool.add(_crossings(stepwise, partners))
        stepwise.improve().widen_and_narrow()
        if stepwise.positions == before:
            break


class _Partners:
    """Finds the singles that gain most within a rule, which is their *stem*."""

    def __init__(self, pool: Pool, curvatures: Array) -> None:
        self._pool, self._curvatures = pool, curvatures
        self._singles = [pool.entries[at] for at in pool.singles]
        axes = np.array([own.tests[0][0] for own in self._singles])
        self._starts = np.searchsorted(axes, np.arange(len(pool.codes) + 1))
        self._are_steps = np.array([own.ramp is None for own in self._singles])
        self._sizes: dict[Entry, tuple[Array, Array]] = {}

    def of(self, stem: Entry, gradients: Array) -> Iterator[Entry]:
        gains = self._gains(stem, gradients) * (self._are_steps if stem.ramp else 1)
        for axis, _ in stem.tests:
            gains[self._starts[axis] : self._starts[axis + 1]] = 0
        for _ in range(_PARTNERS):
            if gains[best := int(gains.argmax())] <= 0:
                return
            axis = self._singles[best].tests[0][0]
            gains[self._starts[axis] : self._starts[axis + 1]] = 0
            yield self._singles[best]

    def _gains(self, stem: Entry, gradients: Array) -> Array:
        """Of each single times the stem, beside the stem itself."""
        amounts = self._pool.tests.amounts(stem)
        if stem not in self._sizes:
            curvatures = self._curvatures * amounts * amounts
            by_bin = self._by_bin(curvatures)
            sizes = self._pool.basis @ by_bin
            means = sizes / max(curvatures.sum(), 1e-300)
            self._sizes[stem] = means, np.maximum(self._pool.squared_basis @ by_bin - sizes * means, 0) + _RIDGE
        (means, spreads), gradients = self._sizes[stem], gradients * amounts
        gains = (self._pool.basis @ self._by_bin(gradients) - gradients.sum() * means) ** 2 / spreads
        return np.asarray((gains / LEAST_GAIN).round() * LEAST_GAIN)

    def _by_bin(self, values: Array) -> Array:
        unit, units = in_units(values)
        return unit * add_up_bins(self._pool.codes, self._pool.offsets, units)


def _crossings(stepwise: Stepwise, partners: _Partners) -> Iterator[Entry]:
    pool, (base, *weights) = stepwise.pool, stepwise.fit.coefficients[0]
    curvatures, pulls = stepwise.approximation.curvatures[0], stepwise.approximation.pulls[0]
    added = {at: weight * pool.column(at) for at, weight in zip(stepwise.positions, weights, strict=True)}
    gradients = pulls - curvatures * sum(added.values(), base)
    for position in stepwise.positions[pool.singles.start :]:
        # A part of the rule is to replace it, so it is shown what the rule explains as well.
        entry, without = pool.entries[position], gradients + curvatures * added[position]
        stems = [
            *((stem, gradients) for stem in _whole(pool.tests, entry)),
            *((stem, without) for stem in _parts(entry)),
        ]
        for stem, own in stems:
            for partner in partners.of(stem, own):
                yield from _crossed(pool.tests, stem, partner)


def _whole(tests: Tests, entry: Entry) -> Iterator[Entry]:
    """The rule itself, if it has room for one more condition, and the other side of a single step."""
    if len(entry.tests) < tests.task.max_conditions:
        yield entry
        if len(entry.tests) == 1 and not entry.ramp:
            yield entry._replace(tests=(tests.opposite(entry.tests[0]),))


def _parts(entry: Entry) -> Iterator[Entry]:
    """The rule without each of its conditions in turn."""
    for test in entry.tests if len(entry.tests) > 1 else ():
        ramp = entry.ramp if entry.ramp and entry.ramp.axis != test[0] else None
        yield Entry(tuple(other for other in entry.tests if other != test), 0.0, ramp=ramp)


def _crossed(tests: Tests, stem: Entry, partner: Entry) -> Iterator[Entry]:
    [test] = partner.tests
    for side in [test] if partner.ramp else [test, tests.opposite(test)]:
        if entry := tests.entry(tuple(sorted((*stem.tests, side))), partner.ramp or stem.ramp):
            yield entry
