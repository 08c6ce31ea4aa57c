"""The entries that test one column: every step at a coarse cut, sets of categories, and slopes between two cuts."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.coarse import Axis
from roughcut.learners.weighted.effects import shares_between
from roughcut.learners.weighted.entries import Entry, Ramp, Test, Tests, allowed_bins, opposites
from roughcut.learners.weighted.grain import Grain
from roughcut.learners.weighted.rule_kernels import MOST_CATEGORIES
from roughcut.learners.weighted.task import Task
from roughcut.table.gaps import short_decimals
from roughcut.table.schema import FEWEST_ROWS
from roughcut.table.special import OffTheScale

# A slope's far end leaves this share of the rows beyond it, and gives up so much of its last stretch to be round.
_TAIL_SHARE, _TAIL_SLACK = 0.003, 0.2
# Categories are ranked as if each had this many more rows at the mean.
_PRIOR_ROWS = 20


class Offer(NamedTuple):
    """Entries of one axis, and each one's amount in each of its bins."""

    entries: list[Entry]
    by_bin: Array


def steps(tests: Tests, at: int, found: Iterable[Test]) -> Offer:
    """Those of the axis at this position, and the `found` ones."""
    axis, bins = tests.axes[at], np.arange(tests.axes[at].n_bins + 1)
    if isinstance(axis.partition, OffTheScale):
        own = [bins == 0]
    elif axis.partition.attribute.on_scale:
        below = bins < np.arange(1, axis.n_bins)[:, None]
        own = [below, below | (bins == axis.n_bins)] if axis.support[-1] else [below]
    else:
        ranks = np.append(np.argsort(_by_mean_target(axis, tests.task)), np.nan)
        sizes = np.arange(2, min(MOST_CATEGORIES, axis.n_bins - 1) + 1)[:, None]
        own = [bins == bins[:-1, None], ranks < sizes, ranks >= axis.n_bins - sizes]
    sets = _smaller_sides(axis, np.vstack([*own, bins == axis.n_bins, *map(allowed_bins, found)]), tests.task)
    supports = (sets * axis.support).sum(axis=1)
    leave_rows_out = (supports < axis.support.sum()) | isinstance(axis.partition, OffTheScale)
    sets = sets[_are_enough(supports, tests.task) & leave_rows_out]
    entries = list(filter(None, (tests.entry(((at, own),)) for own in dict.fromkeys(map(np.ndarray.tobytes, sets)))))
    allowed = np.frombuffer(b"".join(entry.tests[0][1] for entry in entries), dtype=bool)
    return Offer(entries, allowed.reshape(len(entries), len(bins)).astype(np.float64))


def slopes(tests: Tests, at: int) -> Offer:
    """A slope's amount in a bin is its mean there."""
    axis, bins, entries = tests.axes[at], np.arange(tests.axes[at].n_bins + 1), list[Entry]()
    if axis.numbers is None or len(axis.partition.cuts) < 2:
        return Offer([], np.empty((0, len(bins))))
    knots, first_bins, chosen = _knots(axis, axis.numbers, tests.task.grain)
    supports = np.append(np.cumsum(axis.support[-2::-1])[::-1], 0)
    lows, all_highs = list[float](), list[float]()
    for first in chosen:
        if _are_enough(supports[first_bins[first]], tests.task):
            low, start = knots[first], ((at, ((bins >= first_bins[first]) & (bins < axis.n_bins)).tobytes()),)
            # Over a single bin, or a single whole number, a step says the same more plainly.
            highs = [knots[last] for last in chosen if last - first >= 2 and 1e-200 < knots[last] - low < 1e200]
            entries += [Entry(start, 1.0, axis.direction, Ramp(at, low, high)) for high in highs]
            lows += [low] * len(highs)
            all_highs += highs
    clipped = np.minimum(np.fmax(axis.numbers, knots[0]), knots[-1])
    means = np.bincount(axis.codes, clipped, len(bins)) / np.maximum(np.bincount(axis.codes, minlength=len(bins)), 1)
    means[-1] = np.nan
    return Offer(entries, shares_between(means, np.array(lows)[:, None], np.array(all_highs)[:, None]))


def _smaller_sides(axis: Axis, sets: Array, task: Task) -> Array:
    """A condition that most rows meet is better said of the few that do not, so that the base is the usual case."""
    others = opposites(axis, sets)
    inside, outside = (sets * axis.support).sum(axis=1), (others * axis.support).sum(axis=1)
    return np.where(((outside < inside) & _are_enough(outside, task))[:, None], others, sets)


def _are_enough(supports: Array, task: Task) -> Array:
    return (supports > 0) & (supports >= task.min_support)


def _knots(axis: Axis, numbers: Array, grain: Grain) -> tuple[list[float], list[int], list[int]]:
    """Where slopes can end; the first bin above each of those; and the positions of the ones to try."""
    is_whole = axis.is_whole
    cuts = axis.partition.cuts
    # Between whole numbers, a slope starts from the one below its cut, and can reach the one above the last.
    knots = (np.floor(cuts) if is_whole else cuts).tolist()
    knots += [knots[-1] + 1] if is_whole and (cuts[-1] % 1 or knots[-1] - knots[-2] <= 1) else []
    first_bins = list(range(1, len(knots) + 1))
    chosen = np.unique(np.linspace(0, len(knots) - 1, min(len(knots), grain.knots)).round().astype(int)).tolist()
    known = numbers[np.isfinite(numbers)]
    n_beyond = max(FEWEST_ROWS, int(_TAIL_SHARE * len(known)))
    if not (grain.tails and axis.movable and len(known) > 4 * n_beyond):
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
