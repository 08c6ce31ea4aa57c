"""Whether a table holds more than noise. A search for cuts finds some that look good even where it does not.

Either of two tests will do. Single columns may follow the class more closely than they follow shuffled classes,
which finds weak effects. Or the granules may be purer than any choice of that many cuts would make them by chance,
which finds concepts such as XOR. Both count rows, not weights, as weights add no evidence.
"""

import math
from collections.abc import Mapping

import numpy as np
from scipy.special import gammaln, xlogy
from scipy.stats import hypergeom

from roughcut._core.arrays import Array
from roughcut._core.statistics import cross_table
from roughcut.cuts.baselines import equal_frequency
from roughcut.learners.rough_set.grid import Grid
from roughcut.table import Cases, Column
from roughcut.table.candidates import VERY_WIDE
from roughcut.table.folds import TEXTBOOK_ROWS
from roughcut.table.partition import Partition
from roughcut.table.row_keys import occurrences

# A statistic counts if at most one of this many shuffles reaches it: a level of 0.7% for each of the two.
_SHUFFLES = 299
_BINS = 16
# Of a very wide table, about so many columns meet the shuffles. An exact test then looks for a single strong one.
_SHUFFLED_COLUMNS = 300
# The odds by which the granules must beat noise.
_ODDS = 100.0
# The search chooses among at most this many cuts of a column.
_CUTS_PER_COLUMN = 64


def beats_chance(cases: Cases, partitions: Mapping[int, Partition], rng: np.random.Generator) -> bool:
    """`cases` has a row for each observation, and `partitions` are what the search found."""
    if len(cases) < TEXTBOOK_ROWS:
        return True
    is_wide = len(cases.table.columns) > VERY_WIDE
    return (
        _granules_beat_chance(cases, partitions)
        or (is_wide and _a_cut_beats_chance(cases, partitions))
        or _columns_beat_shuffles(cases, rng)
    )


def _a_cut_beats_chance(cases: Cases, partitions: Mapping[int, Partition]) -> bool:
    """Fisher's exact test of each cut, against all cuts of all columns that could have done as well (Tarone)."""
    effect, n_classes = _design_effect(cases), len(cases.classes)
    # Each has two tails, and of two classes one tells the same as the other.
    n_tests = 2 * len(cases.table.columns) * (n_classes if n_classes > 2 else 1)
    for at, partition in partitions.items():
        codes = partition.codes(cases.table.columns[at]).astype(np.intp)
        counts = np.rint(cross_table(codes, partition.n_parts + 1, cases.y, n_classes) / effect).astype(np.int64)
        below, sizes, total = counts.cumsum(axis=0)[: len(partition.cuts)], counts.sum(axis=0), int(counts.sum())
        for hits, size in zip(below.T, sizes.tolist(), strict=True):
            n_below, any_number = below.sum(axis=1), np.arange(1, total)
            tails = hypergeom.sf(hits - 1, total, size, n_below), hypergeom.cdf(hits, total, size, n_below)
            p_value = np.min(tails, initial=1)
            n_able = (hypergeom.pmf(np.minimum(any_number, size), total, size, any_number) <= 1.001 * p_value).sum()
            if p_value * n_tests * np.clip(n_able, 1, _CUTS_PER_COLUMN) < 1 / _ODDS:
                return True
    return False


def _granules_beat_chance(cases: Cases, partitions: Mapping[int, Partition]) -> bool:
    """By the Bayes factor of the granules against one class distribution, less the cost of naming their cuts."""
    grid = Grid.of(cases, partitions)
    counts = cross_table(grid.granule_of_row, len(grid.counts), cases.y, len(cases.classes)) / _design_effect(cases)
    counts = counts[:, counts.any(axis=0)]
    shares = counts.sum(axis=0) / counts.sum()
    # Each granule's shares are drawn around those of the table, with the weight of one row per class.
    prior = shares * len(shares)
    apart = (gammaln(counts + prior) - gammaln(prior)).sum()
    apart -= (gammaln(counts.sum(axis=1) + prior.sum()) - gammaln(prior.sum())).sum()
    naming = _cost_of_choosing(len(partitions), len(cases.table.columns))
    naming += sum(_cost_of_naming(partition, cases.table.columns[at]) for at, partition in partitions.items())
    return bool(apart - xlogy(counts, shares).sum() - naming > math.log(_ODDS))


def _cost_of_naming(partition: Partition, column: Column) -> float:
    """The logarithm of the number of partitions of this column that are as fine."""
    n_values = len(np.unique(column.values[~column.missing]))
    if partition.attribute.on_scale:
        return _cost_of_choosing(len(partition.cuts), min(n_values - 1, _CUTS_PER_COLUMN))
    return (n_values - 1) * math.log(max(partition.n_parts, 1))


def _cost_of_choosing(count: int, among: int) -> float:
    """The logarithm of the number of ways to choose this many things or fewer."""
    return math.log(max(1, sum(math.comb(max(among, 0), own) for own in range(1, count + 1))))


def _design_effect(cases: Cases) -> float:
    """How many rows are worth one observation, given how alike the classes within a group are."""
    if cases.groups is None:
        return 1.0
    counts = cross_table(cases.groups, int(cases.groups.max()) + 1, cases.y, len(cases.classes))
    shares = counts.sum(axis=0) / len(cases)
    excess = counts - counts.sum(axis=1, keepdims=True) * shares
    return max(1.0, float((excess**2).sum() / max(len(cases) * (1 - shares @ shares), 1e-12)))


def _columns_beat_shuffles(cases: Cases, rng: np.random.Generator) -> bool:
    """A permutation test of the strongest column, and of all columns together."""
    columns = [column for column in cases.table if column.attribute.kind != "ignored"]
    if len(columns) > VERY_WIDE:
        columns = columns[:: len(columns) // _SHUFFLED_COLUMNS]
    coded = [(_codes(column), column.attribute.on_scale) for column in columns]
    # Sorted, so that the order of the rows does not decide.
    order = np.lexsort([cases.y, *(codes for codes, _ in coded)])
    y, groups = cases.y[order], None if cases.groups is None else cases.groups[order]
    draws = np.array([y, *(_shuffled(y, groups, rng) for _ in range(_SHUFFLES))], dtype=np.int16)
    scores = [_scores(codes[order], on_scale, draws, len(cases.classes)) for codes, on_scale in coded if np.ptp(codes)]
    if not scores:
        return False
    best, trends = np.array(scores).transpose(1, 0, 2)
    # On one scale for all columns, as some have more values to choose among.
    best = (best - best[:, 1:].mean(axis=1, keepdims=True)) / np.maximum(best[:, 1:].std(axis=1, keepdims=True), 1e-3)
    return any((own[1:] >= own[0] - 1e-9).sum() <= 1 for own in (best.max(axis=0), trends.sum(axis=0)))


def _codes(column: Column) -> Array:
    """Categories, or bins of equal size with missing last. The classes have no say, or shuffles would be unfair."""
    if not column.attribute.on_scale:
        return column.values.astype(np.intp) + 1
    values = column.floats()
    cuts = equal_frequency(values, np.ones(len(values)), _BINS)
    return np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))


def _shuffled(y: Array, groups: Array | None, rng: np.random.Generator) -> Array:
    """The classes in random order. With groups, each takes its classes from one other, so that they stay as alike."""
    order = rng.permutation(len(y))
    if groups is None:
        return y[order]
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    by_group = order[np.argsort(codes[order], kind="stable")]
    donor = rng.permutation(len(sizes))[codes]
    return y[by_group[(np.cumsum(sizes) - sizes)[donor] + occurrences(codes) % sizes[donor]]]


def _scores(codes: Array, on_scale: bool, draws: Array, n_classes: int) -> tuple[Array, Array]:
    """For each draw of classes, two chi-squares of one column: of its best cut, and of its trend.

    Categories have no order, so both are of all the categories, the second with the spread of one degree of freedom.
    """
    counts = np.array([cross_table(codes, int(codes.max()) + 1, y, n_classes) for y in draws])
    counts = counts[:, counts[0].any(axis=1)]
    sizes, shares = counts[0].sum(axis=1), counts.sum(axis=1, keepdims=True) / len(codes)
    excess = (counts - sizes[:, None] * shares) / np.sqrt(np.maximum(shares, 1e-12))
    if not on_scale:
        whole = ((excess**2).sum(axis=2) / sizes).sum(axis=1)
        return whole, whole / math.sqrt(len(sizes) - 1)
    below = np.cumsum(sizes)[:-1]
    by_cut = (np.cumsum(excess, axis=1)[:, :-1] ** 2).sum(axis=2) / (below * (1 - below / len(codes)))
    ranks = np.cumsum(sizes) - sizes / 2 - len(codes) / 2
    return by_cut.max(axis=1), ((excess * ranks[:, None]).sum(axis=1) ** 2).sum(axis=1) / (sizes @ ranks**2)
