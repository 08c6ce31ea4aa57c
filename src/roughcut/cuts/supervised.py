"""The classical discretisers that use the classes. All cut midway between neighbouring values."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import chdtri, xlogy

from roughcut._core.arrays import Array
from roughcut._core.progress import Progress
from roughcut._core.statistics import cross_table
from roughcut.cuts.baselines import halfway
from roughcut.cuts.supervised_kernels import best_discerning_cut, merge_by_chi_square
from roughcut.sets.granules import granulate
from roughcut.table import Cases
from roughcut.table.partition import Partition

CHI_MERGE_SIGNIFICANCE = 0.05


def _runs(values: Array, cases: Cases) -> tuple[Array, Array, Array]:
    """Class weights of each run of values, with neighbours of one same class merged, and the gaps between the runs.

    Neither method ever cuts inside such a run (Fayyad and Irani).
    """
    order = np.argsort(values)[: len(values) - np.isnan(values).sum()]
    ranked, y = values[order], cases.y[order]
    if not len(ranked):
        return np.zeros((0, len(cases.classes))), ranked, ranked
    starts = np.flatnonzero(np.append(True, ranked[1:] > ranked[:-1]))
    least, most = np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts)
    starts = starts[1:][np.minimum(least[1:], least[:-1]) != np.maximum(most[1:], most[:-1])]
    runs = np.repeat(np.arange(len(starts) + 1), np.diff(starts, prepend=0, append=len(ranked)))
    return (
        cross_table(runs, len(starts) + 1, y, len(cases.classes), cases.fit_weights[order]),
        ranked[starts - 1],
        ranked[starts],
    )


def _bits(counts: Array) -> Array:
    """The entropy of class weights (first axis), times their sum."""
    sizes = counts.sum(axis=0)
    return np.asarray((xlogy(sizes, sizes) - xlogy(counts, counts).sum(axis=0)) / np.log(2))


def mdlp(values: Array, cases: Cases, n_parts: int | None) -> Array:
    """Fayyad and Irani: cut where the entropy falls most, as long as that pays for describing the cut.

    With `n_parts`, only the cuts that gain most are made.
    """
    counts, below, above = _runs(values, cases)
    reached = np.ascontiguousarray(np.cumsum(np.vstack([np.zeros(counts.shape[1]), counts]), axis=0).T)

    def best_cut(start: int, stop: int) -> list[tuple[float, int, int, int]]:
        whole = reached[:, stop] - reached[:, start]
        size = whole.sum()
        if stop - start < 2 or size <= 1:
            return []
        left = reached[:, start + 1 : stop] - reached[:, start, None]
        at = int((_bits(left) + _bits(reached[:, stop, None] - reached[:, start + 1 : stop])).round(9).argmin())
        parts = np.column_stack([whole, left[:, at], reached[:, stop] - reached[:, start + 1 + at]])
        bits, n_classes = _bits(parts), (parts > 0).sum(axis=0)
        spent = n_classes * bits / np.maximum(parts.sum(axis=0), 1e-300)
        price = (
            np.log2(size - 1)
            + n_classes[0] * np.log2(3)
            + np.log2(1 - 2 * 3.0 ** -n_classes[0])
            - (spent[0] - spent[1:].sum())
        )
        gain = float(bits[0] - bits[1:].sum())
        return [(gain, start, start + 1 + at, stop)] if gain > price else []

    pending, chosen = best_cut(0, len(counts)), list[int]()
    while pending and len(chosen) + 1 < (n_parts or np.inf):
        _, start, cut, stop = pending.pop(pending.index(max(pending)))
        chosen.append(cut - 1)
        pending += best_cut(start, cut) + best_cut(cut, stop)
    chosen.sort()
    return halfway(below[chosen], above[chosen])


def chi_merge(values: Array, cases: Cases, n_parts: int | None) -> Array:
    """Kerber: merge the two most alike neighbours until all differ at the 5% level and at most `n_parts` are left."""
    counts, below, above = _runs(values, cases)
    stays = np.ones(len(below), dtype=bool)
    if len(below):
        limit = chdtri(max(1, np.count_nonzero(cases.counts) - 1), CHI_MERGE_SIGNIFICANCE)
        merge_by_chi_square(counts, limit, n_parts or len(counts), stays)
    return halfway(below[stays], above[stays])


def discernibility(cases: Cases, columns: list[int], others: Mapping[int, Partition]) -> dict[int, Array]:
    """Nguyen and Skowron's global method: take the cut that separates the most pairs of rows of different classes
    not yet separated, until none is left. The `others` columns, and missing values, separate rows from the start.
    """
    table, n_classes = cases.table, len(cases.classes)
    ranks, domains = np.empty((len(columns), len(cases)), dtype=np.int32), []
    for own, at in zip(ranks, columns, strict=True):
        own[:], domain = pd.factorize(table.columns[at].floats(), sort=True)
        domains.append(domain)
    given = [(partition.codes(table.columns[at]), partition.n_parts + 1) for at, partition in others.items()]
    granules, count = granulate([*given, *((own < 0, 2) for own in ranks if own.min() < 0)], len(cases))
    orders, weights = np.argsort(ranks, axis=1).astype(np.int32), np.array(cases.fit_weights, dtype=np.float64)
    chosen: list[list[int]] = [[] for _ in columns]
    with Progress("discernibility cuts") as progress:
        while orders.size:
            progress.update(f"{sum(map(len, chosen)):,} cuts")
            cells, n_cells = granulate([(granules, count), (cases.y, n_classes)], len(cases))
            masses = np.bincount(granules, weights), np.bincount(cells, weights, n_cells)
            # Rows whose granule has one class can add nothing any more.
            mixed = masses[0][granules] > masses[1][cells] * (1 + 1e-12)
            orders = orders[mixed[orders]].reshape(len(columns), -1)
            at, cut = best_discerning_cut(ranks, orders, granules, cells, weights, *masses)
            if at < 0:
                break
            chosen[at].append(cut)
            granules, count = granulate([(granules, count), (ranks[at] > cut, 2)], len(cases))
    gaps = [np.array(sorted(own), dtype=np.intp) for own in chosen]
    return {at: halfway(domain[own], domain[own + 1]) for at, domain, own in zip(columns, domains, gaps, strict=True)}
