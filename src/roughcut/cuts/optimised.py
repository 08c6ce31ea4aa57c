"""The search for cuts (Crossingham and Marwala), kept inside the training rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.distribution import run_all
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.cuts.axes import Axis, category_axis, scale_axes
from roughcut.cuts.baselines import equal_frequency, equal_width
from roughcut.cuts.fitness import Fitness
from roughcut.cuts.kernels import MISSING_CUT, MISSING_RANK, NO_CUT, split_gains
from roughcut.cuts.space import CutSpace
from roughcut.search import Problem, Search, SearchResult
from roughcut.sets.granules import granulate
from roughcut.table import Cases
from roughcut.table.candidates import VERY_WIDE
from roughcut.table.folds import inner_folds
from roughcut.table.partition import Partition

# More rows than this hardly move a cut, so the search runs on a sample. The rules then count every row.
SEARCH_ROWS = 60_000
# What a cut must add to the fitness, times the square root of the rows: about a tenth of the AUC's standard error.
CUT_PRICE = 0.05
_GREEDY_CUTS = 24
_GREEDY_RIDGE = 8.0
# Of a very wide table, only so many columns are searched.
_PROMISING_COLUMNS = 300


@dataclass(frozen=True, kw_only=True)
class CutSearch:
    """A search for cuts and its fitness. Without `n_partitions`, it also chooses their number and groups categories."""

    search: Search
    n_partitions: int | None
    objective: str
    cv: Any
    smoothing: float
    n_restarts: int

    def run(
        self, cases: Cases, fixed: Mapping[int, Partition], rng: np.random.Generator, threads: Threads
    ) -> tuple[dict[int, Partition], SearchResult]:
        """The partitions, by column position, of the columns in use. Those in `fixed` stay as they are."""
        columns = cases.table.columns
        open_columns = [at for at, c in enumerate(columns) if at not in fixed and c.attribute.kind != "ignored"]
        categories = [at for at in open_columns if not columns[at].attribute.on_scale]
        kept = dict(fixed)
        if self.n_partitions is not None:
            kept |= {at: Partition.by_category(columns[at]) for at in categories}
        if isinstance(self.cv, Integral):
            cases = cases.sample(SEARCH_ROWS, rng)
            columns = cases.table.columns
        axes = scale_axes(sorted(set(open_columns) - set(categories)), cases, threads)
        kept_codes = [(partition.codes(columns[at]), partition.n_parts + 1) for at, partition in kept.items()]
        codes = (
            [axis.ranks for axis in axes]
            + [Partition.by_category(columns[at]).codes(columns[at]) for at in categories]
            + [c for c, _ in kept_codes]
        )
        folds = inner_folds(cases, self.cv, codes, rng)
        axes += [category_axis(at, cases, folds[0].of_row) for at in categories if at not in kept]
        axes = [axis for axis in axes if np.ptp(axis.ranks)]
        ranks = np.array([axis.ranks for axis in axes], dtype=np.uint8).reshape(len(axes), len(cases))
        base = granulate(kept_codes, len(cases))[0]

        if len(axes) > VERY_WIDE and self.n_partitions is None:
            best = _most_promising(ranks, base, cases)
            axes, ranks = [axes[at] for at in best], ranks[best]

        space = CutSpace(axes, self.n_partitions)
        price = CUT_PRICE / np.sqrt(_effective_rows(cases)) if space.free else 0.0
        starts = list(_baseline_cuts(axes, cases, self.n_partitions))
        if space.free:
            starts = [*_greedy_cuts(axes, ranks, base, cases, space.slots), *starts]
        points = np.array([space.encode(cuts) for cuts in starts])

        def explore(seed: np.random.Generator, own_threads: Threads = ONE_THREAD) -> SearchResult:
            fitness = Fitness(ranks, base, cases, folds, self.objective, self.smoothing, own_threads)

            def objective(points: Array) -> Array:
                population = space.decode(points)
                return fitness(population) - price * (population != NO_CUT).sum(axis=(1, 2))

            return self.search.run(Problem(objective, space.dimensions, points, space.draw), seed)

        if self.n_restarts == 1:
            result = explore(rng, threads)
        else:
            jobs = [partial(explore, seed) for seed in rng.spawn(self.n_restarts)]
            result = max(run_all(jobs, threads.asked, "searching, restarts"), key=lambda found: found.fitness)
        for axis, cuts in zip(axes, space.decode(result.best[None])[0], strict=True):
            if cuts[0] != NO_CUT:
                kept[axis.position] = axis.partition(cuts)
        return dict(sorted(kept.items())), result


def _effective_rows(cases: Cases) -> float:
    """The size of a balanced table whose AUC is as noisy as this one's."""
    shares = np.bincount(cases.y) / len(cases)
    shares = shares[shares > 0]
    return max(1.0, float(cases.weights.sum()) * min(1.0, len(shares) ** 2 / float((1 / shares).sum())))


def _baseline_cuts(axes: Sequence[Axis], cases: Cases, n_partitions: int | None) -> Iterator[list[Any]]:
    """Equal frequency and equal width, moved to the nearest candidates, so that no search ends far below them."""
    for n_parts in (n_partitions,) if n_partitions else (2, 4):
        if n_partitions is None and 2 ** len(axes) > len(cases) ** 2:
            return
        for method in (equal_frequency, equal_width):
            cuts = []
            for axis in axes:
                if not axis.finest.attribute.on_scale or axis.n_cuts < n_parts:
                    cuts.append(np.arange(axis.n_cuts))
                    continue
                wanted = method(cases.table.columns[axis.position].floats(), cases.weights, n_parts)
                cuts.append(np.abs(axis.finest.cuts[:, None] / 2 - wanted / 2).argmin(axis=0))
            yield cuts


def _gains(ranks: Array, granules: Array, cases: Cases) -> Array:
    """By axis and cut, how well it splits all granules at once. As float32, so that no last digit decides."""
    gains, fit_weights = np.zeros((len(ranks), MISSING_RANK + 1)), np.array(cases.fit_weights)
    order, ends, ridge = np.argsort(granules), np.cumsum(np.bincount(granules)), _GREEDY_RIDGE * fit_weights.mean()
    split_gains(ranks, order, ends, cases.y.astype(np.intp), fit_weights, cases.prior, ridge, gains)
    return gains.astype(np.float32)


def _most_promising(ranks: Array, base: Array, cases: Cases) -> Array:
    """The positions of the axes that have the best single cuts."""
    return np.sort(np.argsort(-_gains(ranks, base, cases).max(axis=1), kind="stable")[:_PROMISING_COLUMNS])


def _greedy_cuts(axes: Sequence[Axis], ranks: Array, base: Array, cases: Cases, slots: Array) -> Iterator[list[Any]]:
    """No cut, then again and again one more: the cut that best splits all granules at once."""
    cuts: list[list[int]] = [[] for _ in axes]
    yield [[] for _ in axes]
    allowed = np.arange(MISSING_RANK + 1) < np.array([axis.n_cuts for axis in axes]).reshape(-1, 1)
    allowed[:, MISSING_CUT] = ranks.max(axis=1) == MISSING_RANK
    granules, count = base, int(base.max()) + 1
    for _ in range(_GREEDY_CUTS):
        if not allowed.any() or count > max(len(cases) / 3, 4):
            return
        gains = _gains(ranks, granules, cases)
        axis, cut = divmod(int(np.where(allowed, gains, -1).argmax()), allowed.shape[1])
        cuts[axis].append(cut)
        allowed[axis, cut] = False
        allowed[axis] &= len(cuts[axis]) < slots[axis]
        granules, count = granulate([(granules, count), (ranks[axis] > cut, 2)], len(cases))
        yield [list(own) for own in cuts]
