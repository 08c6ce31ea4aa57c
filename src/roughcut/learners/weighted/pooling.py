"""Which columns, cuts and rules of the search go into the pool."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.bins import Bins
from roughcut.learners.weighted.coarse import Axis
from roughcut.learners.weighted.effects import Fitted
from roughcut.learners.weighted.entries import Test, Tests
from roughcut.learners.weighted.pool import Pool
from roughcut.learners.weighted.records import Shape
from roughcut.learners.weighted.wide import most_telling


@dataclass(frozen=True, eq=False)
class Found:
    """A rule of the search, over these bins. If it `is_exact`, its cuts must not move."""

    bins: Bins
    shape: Shape
    is_exact: bool


def pool_for(fitted: Fitted, found: list[Found], slopes: bool) -> Pool:
    """For the task of this fit. The cuts of the rules that were found come first."""
    task, wanted, exact = fitted.task, dict[int, list[float]](), dict[int, list[float]]()
    for rule in found:
        for at, allowed in rule.shape.conditions():
            cuts, sharp = rule.bins.partitions[at].cuts, rule.bins.sharp.get(at, ())
            ends = cuts[np.diff(allowed[: len(cuts) + 1]) != 0].tolist()
            wanted.setdefault(at, []).extend(ends)
            exact.setdefault(at, []).extend(cut for cut in ends if rule.is_exact or cut in sharp)
    # A column comes with its special codes.
    names = [own.attribute.name for own in task.bins.partitions]
    chosen = {names[at] for at in (*wanted, *_promising_columns(fitted, task.grain.most_columns - len(wanted)))}
    columns = [at for at, name in enumerate(names) if name in chosen]
    axes = [Axis.of(task, at, wanted.get(at, ()), exact.get(at, ())) for at in columns]
    tests = Tests(task, axes)
    return Pool(tests, _nearest_tests(found, tests, columns), slopes)


def with_rules(common: Pool, found: list[Found]) -> Pool:
    """A copy of a pool of all columns, which also has these rules, at the cuts that it has already."""
    pool = common.copy()
    pool.add_parts_of(_nearest_tests(found, pool.tests, list(range(len(pool.tests.axes)))))
    return pool


def _nearest_tests(found: list[Found], tests: Tests, columns: list[int]) -> list[tuple[Test, ...]]:
    """`columns` has the position in the bins of each of the tests' axes."""
    task, axes = tests.task, tests.axes

    @cache
    def fine_support(bins: Bins, at: int) -> Array:
        return np.bincount(bins.table.codes[at], task.support, bins.partitions[at].n_parts + 1)

    def nearest(bins: Bins, at: int, allowed: Array) -> Test:
        position = columns.index(at)
        return position, axes[position].nearest(bins.partitions[at], allowed, fine_support(bins, at)).tobytes()

    return [tuple(sorted(nearest(rule.bins, *own) for own in rule.shape.conditions())) for rule in found]


def _promising_columns(fitted: Fitted, count: int) -> list[int]:
    """Those in which one cut best explains what the fit leaves."""
    table = fitted.task.bins.table
    if len(table.codes) <= fitted.task.grain.most_columns:
        return list(range(len(table.codes)))
    return most_telling(table, *fitted.task.derivatives(fitted.fit.predictions), count).tolist()
