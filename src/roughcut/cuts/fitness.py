"""The fitness of a choice of cuts: how well its granules predict the rows that they were not counted on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.statistics import cross_table
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.cuts.kernels import score_cuts
from roughcut.table import Cases
from roughcut.table.folds import Folds

# Handing a task to a thread costs about as much as scoring this many rows.
_ROWS_PER_TASK = 40_000
_MEMORY_BYTES = 1 << 26


class _Layout(NamedTuple):
    """The arguments of `score_cuts` that one set of folds gives, in their order. It describes them."""

    ranks: Array
    base: Array
    n_base: int
    cells: Array
    weights: Array
    by_fold: Array
    n_folds: int


class Fitness:
    """Scores populations of cuts by inner cross-validation, and remembers the members that it has seen.

    `ranks` is (axis, row), and `base` gives each row's granule under the cuts that are not searched.
    """

    def __init__(
        self,
        ranks: Array,
        base: Array,
        cases: Cases,
        folds: Sequence[Folds],
        objective: str,
        smoothing: float,
        threads: Threads = ONE_THREAD,
    ) -> None:
        self._threads, self._n_rows = threads, len(cases)
        self._smoothing, self._by_accuracy = float(smoothing), objective == "accuracy"
        self._layouts = [_layout(ranks, base, cases, one) for one in folds]
        self._known: dict[bytes, float] = {}

    def __call__(self, population: Array) -> Array:
        if len(self._known) * (population[0].size + 100) > _MEMORY_BYTES:
            self._known.clear()
        keys = [member.tobytes() for member in population]
        fresh = {key: index for index, key in enumerate(keys) if key not in self._known}
        if fresh:
            members = population[list(fresh.values())]
            n_tasks = min(self._threads.count, len(members), 1 + len(members) * self._n_rows // _ROWS_PER_TASK)
            if n_tasks == 1:
                scores = self._score(members)
            else:
                scores = np.concatenate(self._threads.map(self._score, np.array_split(members, n_tasks)))
            self._known.update(zip(fresh, scores.tolist(), strict=True))
        return np.array([self._known[key] for key in keys])

    def _score(self, members: Array) -> Array:
        scores = np.empty((len(self._layouts), len(members)))
        for layout, out in zip(self._layouts, scores, strict=True):
            score_cuts(members, *layout, self._smoothing, self._by_accuracy, out)
        # Rounded, or the order in which granules were summed could decide between equal members.
        return np.asarray((scores.sum(axis=0) / len(scores)).round(12))


def _layout(ranks: Array, base: Array, cases: Cases, folds: Folds) -> _Layout:
    rows = np.flatnonzero((folds.of_row >= 0) & (cases.fit_weights > 0))
    fold, y, fit_weights = folds.of_row[rows], cases.y[rows], cases.fit_weights[rows]
    present, fold = np.unique(fold, return_inverse=True)
    by_fold = np.zeros((len(present) + 1, len(cases.classes) + 1))
    by_fold[:-1, :-1] = cross_table(fold, len(present), y, len(cases.classes), fit_weights)
    by_fold[:, -1] = by_fold.sum(axis=1)
    by_fold[-1] = by_fold.sum(axis=0)
    return _Layout(
        ranks=np.ascontiguousarray(ranks[:, rows]),
        base=base[rows].astype(np.uint32),
        n_base=int(base.max()) + 1,
        cells=(fold * by_fold.shape[1] + y).astype(np.uint32),
        weights=fit_weights,
        by_fold=by_fold,
        n_folds=max(1, int((present < folds.count).sum())),
    )
