"""The entries that test one column: every step at a coarse cut, sets of categories, and slopes between two cuts."""

from collections.abc import Iterable, Iterator

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.coarse import Axis
from roughcut.learners.weighted.effects import slope_between
from roughcut.learners.weighted.entries import Entry, Test, Tests, allowed_bins
from roughcut.learners.weighted.rule_kernels import MOST_CATEGORIES
from roughcut.learners.weighted.task import Task
from roughcut.table.gaps import short_decimals
from roughcut.table.schema import FEWEST_ROWS

# A slope ends at no more than this many of a column's cuts.
_MOST_KNOTS = 14
# Its farthest end leaves this share of the rows beyond it, and may come in by so much of its last stretch to be round.
_TAIL_SHARE, _TAIL_SLACK = 0.003, 0.2
# Categories are ranked as if each had this many more rows at the mean.
_PRIOR_ROWS = 20


def steps(tests: Tests, at: int, found: Iterable[Test]) -> Iterator[tuple[Entry, Array]]:
    """Those of the axis at this position and the `found` ones, each with its amount in each bin."""
    axis, bins = tests.axes[at], np.arange(tests.axes[at].n_bins + 1)
    if axis.partition.attribute.on_scale:
        sets = [bins < cut for cut in range(1, axis.n_bins)]
        sets += [own | (bins == axis.n_bins) for own in sets if axis.support[-1]]
    else:
        sets = [bins == own for own in range(axis.n_bins)]
        order = _by_mean_target(axis, tests.task)
        sizes = range(2, min(MOST_CATEGORIES, axis.n_bins - 1) + 1)
        sets += [np.isin(bins, end[:size]) for end in (order, order[::-1]) for size in sizes]
    offered = [*((at, own.tobytes()) for own in (*sets, bins == axis.n_bins)), *found]
    for test in dict.fromkeys(map(tests.smaller_side, offered)):
        support = axis.support[allowed_bins(test)].sum()
        if tests.is_enough(support) and support < axis.support.sum() and (entry := tests.entry((test,))):
            yield entry, allowed_bins(test).astype(np.float64)


def slopes(tests: Tests, at: int) -> Iterator[tuple[Entry, Array]]:
    """Each with its mean amount in each bin."""
    axis = tests.axes[at]
    if axis.numbers is None or len(axis.partition.cuts) < 2:
        return
    is_whole = axis.movable and not (axis.numbers > np.floor(axis.numbers)).any()
    knots, first_bins, chosen = _knots(axis, axis.numbers, is_whole, tests.task.grain.tails)
    clipped = np.minimum(np.fmax(axis.numbers, knots[0]), knots[-1])
    n_rows = np.maximum(np.bincount(axis.codes, minlength=axis.n_bins + 1), 1)
    means = np.bincount(axis.codes, clipped, axis.n_bins + 1) / n_rows
    means[-1] = np.nan
    bins, name = np.arange(axis.n_bins + 1), axis.partition.attribute.name
    for first in chosen:
        above, low = (bins >= first_bins[first]) & (bins < axis.n_bins), knots[first]
        # Over a single bin, or a single whole number, a step says the same more plainly.
        highs = [knots[last] for last in chosen if last - first >= 2 and 1e-200 < knots[last] - low < 1e200]
        if highs and tests.is_enough(axis.support[above].sum()):
            start, shares = ((at, above.tobytes()),), np.minimum(np.fmax(means - low, 0) / (np.c_[highs] - low), 1)
            for high, own in zip(highs, shares, strict=True):
                yield Entry(start, 1.0, axis.direction, slope_between(name, low, high, is_whole), at), own


def _knots(axis: Axis, numbers: Array, is_whole: bool, tails: bool) -> tuple[list[float], list[int], list[int]]:
    """Where slopes can end; the first bin above each of those; and the positions of the ones to try."""
    cuts = axis.partition.cuts
    # Between whole numbers, a slope starts from the one below its cut, and can reach the one above the last.
    knots = (np.floor(cuts) if is_whole else cuts).tolist()
    knots += [knots[-1] + 1] if is_whole and (cuts[-1] % 1 or knots[-1] - knots[-2] <= 1) else []
    first_bins = list(range(1, len(knots) + 1))
    chosen = np.unique(np.linspace(0, len(knots) - 1, min(len(knots), _MOST_KNOTS)).round().astype(int)).tolist()
    known = numbers[np.isfinite(numbers)]
    n_beyond = max(FEWEST_ROWS, int(_TAIL_SHARE * len(known)))
    if not (tails and axis.movable and len(known) > 4 * n_beyond):
        return knots, first_bins, chosen
    bottom, top = np.partition(known, [n_beyond - 1, -n_beyond])[[n_beyond - 1, -n_beyond]].tolist()
    if top > knots[-1]:
        knots, first_bins = [*knots, _round_end(top, knots[-1], is_whole)], [*first_bins, axis.n_bins]
        chosen = [*chosen, len(knots) - 1]
    if bottom < knots[0]:
        knots, first_bins = [_round_end(bottom, knots[0], is_whole), *knots], [0, *first_bins]
        chosen = [0, *(at + 1 for at in chosen)]
    return knots, first_bins, chosen


def _round_end(far: float, near: float, is_whole: bool) -> float:
    below, above = np.sort([[far], [far + _TAIL_SLACK * (near - far)]], axis=0)
    end = float(short_decimals(below, above)[0])
    return far if is_whole and end % 1 else end


def _by_mean_target(axis: Axis, task: Task) -> Array:
    """Its categories in the order of their mean targets, with small ones drawn towards the middle."""
    targets, weights = task.targets, task.weights
    excess = np.bincount(axis.codes, weights * (targets - np.average(targets, weights=weights)), axis.n_bins)
    means = excess / (np.bincount(axis.codes, weights, axis.n_bins) + _PRIOR_ROWS)
    return np.argsort(means[: axis.n_bins].round(9), kind="stable")
