"""Which columns, cuts and rules of the search go into the pool."""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.bins import Bins
from roughcut.learners.weighted.coarse import Axis
from roughcut.learners.weighted.effects import Fitted
from roughcut.learners.weighted.entries import Test, Tests
from roughcut.learners.weighted.pool import Pool
from roughcut.learners.weighted.records import Shape


@dataclass(frozen=True, eq=False)
class Found:
    """A rule of the search, over these bins. If it `is_exact`, its cuts must not move."""

    bins: Bins
    shape: Shape
    is_exact: bool


class Pooling:
    """The `pool` for the task of a fit. The cuts of the earlier rules come first."""

    def __init__(self, fitted: Fitted, found: list[Found], slopes: bool) -> None:
        task, wanted, exact = fitted.task, dict[int, list[float]](), dict[int, list[float]]()
        for rule in found:
            for at, allowed in rule.shape.conditions():
                cuts, sharp = rule.bins.partitions[at].cuts, rule.bins.sharp.get(at, ())
                ends = cuts[np.diff(allowed[: len(cuts) + 1]) != 0].tolist()
                wanted.setdefault(at, []).extend(ends)
                exact.setdefault(at, []).extend(cut for cut in ends if rule.is_exact or cut in sharp)
        self._support, self._fine_supports = task.support, dict[tuple[Bins, int], Array]()
        chosen = {*wanted, *_promising_columns(fitted, task.grain.most_columns - len(wanted))}
        # A column comes with its special codes.
        names = [own.attribute.name for own in task.bins.partitions]
        chosen_names = {names[at] for at in chosen}
        self._columns = [at for at, name in enumerate(names) if name in chosen_names]
        self._axes = [Axis.of(task, at, wanted.get(at, ()), exact.get(at, ())) for at in self._columns]
        self.pool = Pool(Tests(task, self._axes), list(map(self._tests, found)), slopes)

    def add(self, found: list[Found]) -> None:
        """More rules, at the cuts that the pool has already."""
        self.pool.add_parts_of(list(map(self._tests, found)))

    def with_rules(self, found: list[Found]) -> Self:
        """As `add`, but this pool stays as it is."""
        other = copy(self)
        other.pool, other._fine_supports = self.pool.copy(), dict(self._fine_supports)
        other.add(found)
        return other

    def _tests(self, rule: Found) -> tuple[Test, ...]:
        tests = (
            self._nearest(rule.bins, at, allowed) for at, allowed in rule.shape.conditions() if at in self._columns
        )
        return tuple(sorted(tests))

    def _nearest(self, bins: Bins, at: int, allowed: Array) -> Test:
        partition, position = bins.partitions[at], self._columns.index(at)
        if (bins, at) not in self._fine_supports:
            self._fine_supports[bins, at] = np.bincount(bins.table.codes[at], self._support, partition.n_parts + 1)
        return position, self._axes[position].nearest(partition, allowed, self._fine_supports[bins, at]).tobytes()


def _promising_columns(fitted: Fitted, count: int) -> list[int]:
    """Those in which one cut best explains what the fit leaves."""
    table = fitted.task.bins.table
    if len(table.codes) <= fitted.task.grain.most_columns:
        return list(range(len(table.codes)))
    gradients, curvatures = fitted.task.derivatives(fitted.fit.predictions)
    scores = []
    for codes in table.codes:
        below, size = (np.cumsum(np.bincount(codes, own)) for own in (gradients, curvatures))
        scores.append((below**2 / (size * (1 - size / max(size[-1], 1e-300)) + 1)).max())
    return list(np.argsort(-np.round(scores, 6), kind="stable")[: max(count, 0)].tolist())
