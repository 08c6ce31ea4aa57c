"""The search, for many rows at once: one change, then two, and so on, by branch and bound."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.rules.changes.bounds import bounds_of
from roughcut.rules.changes.goals import Goal
from roughcut.rules.changes.moves import Moves

# After so many sets of changes for one row, only the most promising are followed.
MOST_TRIES = 30_000
_BEAM = 8
_FIRST_WAVE = 32
_CELLS_AT_ONCE = 1 << 21
_SIZE_DIGITS = 9


@dataclass(frozen=True, eq=False)
class _Paths:
    """Sets of moves, each for a row, with their size and what they still need by each bound (last axis)."""

    rows: Array
    moves: Array
    sizes: Array
    needs: Array

    def __getitem__(self, which: Array | slice) -> Self:
        return type(self)(self.rows[which], self.moves[which], self.sizes[which], self.needs[which])


class Search:
    """After `run`, `settings[row]` turns each row that is `found`. Where it was `cut_short`, a better one may exist.

    What a row gets does not depend on the other rows.
    """

    def __init__(self, moves: Moves, goal: Goal) -> None:
        self._moves, self._goal, n_rows = moves, goal, moves.table.n_rows
        self._bounds = bounds_of(moves, goal)
        self.settings = np.full((n_rows, len(moves.levers)), -1, dtype=np.int32)
        self.cut_short = np.zeros(n_rows, dtype=bool)
        self._sizes, self._tries = np.full(n_rows, np.inf), np.zeros(n_rows, dtype=np.intp)
        self._n_reached = np.zeros(n_rows, dtype=np.intp)
        self._ahead = [self._most_ahead(bound.gains) for bound in self._bounds]

    @property
    def found(self) -> Array:
        return np.isfinite(self._sizes)

    def run(self) -> None:
        hopeful = np.ones(len(self._sizes), dtype=bool)
        for bound, ahead in zip(self._bounds, self._ahead, strict=True):
            hopeful &= ahead[-1, :, 0] >= bound.needs
        for n_changes in range(1, len(self._moves.levers) + 1):
            rows = np.flatnonzero(hopeful & ~self.found & ~self.cut_short)
            self._n_reached[rows] = n_changes
            self._try_all(self._starts(rows), n_changes)
        self._follow_the_nearest(np.flatnonzero(self.cut_short))
        self._try_again_below_the_size_found()
        while self._draw_back():
            pass

    def _try_again_below_the_size_found(self) -> None:
        """Where the beam needed no more changes than were being tried, the smaller ways may be few enough."""
        n_changes = (self.settings >= 0).sum(axis=1)
        again = self.cut_short & (n_changes == self._n_reached)
        self.cut_short[again], self._tries[again] = False, 0
        for count in np.unique(n_changes[again]).tolist():
            self._try_all(self._starts(np.flatnonzero(again & (n_changes == count))), count)

    def _most_ahead(self, gains: Array) -> Array:
        """`[n, row, lever]`: the most that up to n moves can gain, with that lever and the later ones."""
        n_levers = len(self._moves.levers)
        ahead = np.zeros((n_levers + 1, len(gains), n_levers + 1))
        for at in reversed(range(n_levers)):
            best = gains[:, self._moves.lever_of == at].max(axis=1)
            ahead[1:, :, at] = np.maximum(ahead[1:, :, at + 1], best + ahead[:-1, :, at + 1])
        return ahead

    def _starts(self, rows: Array) -> _Paths:
        needs = np.array([bound.needs[rows] for bound in self._bounds]).reshape(len(self._bounds), len(rows)).T
        return _Paths(rows, np.zeros((len(rows), 0), dtype=np.intp), np.zeros(len(rows)), needs)

    def _try_all(self, paths: _Paths, n_more: int) -> None:
        """Every way to add so many moves, each with a later lever than the one before."""
        if not len(paths.rows):
            return
        if not n_more:
            self._try_the_smallest_first(paths)
            return
        for part in self._parts(paths):
            possible = self._may_follow(part, n_more - 1)
            np.add.at(self._tries, part.rows, np.count_nonzero(possible, axis=1))
            self.cut_short |= self._tries > MOST_TRIES
            possible[self.cut_short[part.rows]] = False
            self._try_all(self._longer(part, possible), n_more - 1)

    def _parts(self, paths: _Paths) -> list[_Paths]:
        """Few enough to handle at once. A row's paths stay together."""
        starts = np.unique(np.searchsorted(paths.rows, paths.rows[:: _CELLS_AT_ONCE // len(self._moves.lever_of) + 1]))
        return [paths[start:stop] for start, stop in zip(starts, [*starts[1:], None], strict=True)]

    def _may_follow(self, paths: _Paths, n_left: int) -> Array:
        lever_of = self._moves.lever_of
        possible = np.isfinite(self._moves.sizes)[paths.rows] & (lever_of + n_left < len(self._moves.levers))
        if self.found[paths.rows].any():
            possible &= self._moves.sizes[paths.rows] < (self._sizes[paths.rows] - paths.sizes)[:, None]
        if paths.moves.shape[1]:
            possible &= lever_of > lever_of[paths.moves[:, -1:]]
        first, last = paths.rows[0], paths.rows[-1] + 1
        for bound, ahead, needs in zip(self._bounds, self._ahead, paths.needs.T, strict=True):
            at_best = bound.gains[first:last] + ahead[n_left, first:last][:, lever_of + 1]
            possible &= at_best[paths.rows - first] >= needs[:, None]
        return possible

    def _longer(self, paths: _Paths, possible: Array) -> _Paths:
        parents, moves = np.nonzero(possible)
        rows, needs = paths.rows[parents], paths.needs[parents]
        for at, bound in enumerate(self._bounds):
            needs[:, at] -= bound.gains[rows, moves]
        sizes = paths.sizes[parents] + self._moves.sizes[rows, moves]
        return _Paths(rows, np.column_stack([paths.moves[parents], moves]), sizes, needs)

    def _try_the_smallest_first(self, paths: _Paths) -> None:
        """In ever larger waves, so that a row which is soon turned spares the model the rest."""
        order, places = _places(paths.rows, paths.sizes.round(_SIZE_DIGITS))
        stop = _FIRST_WAVE
        while len(order):
            wave, sizes_before = paths[order[places < stop]], self._sizes.copy()
            self._keep_the_smallest(wave)
            is_open = (places >= stop) & (self._sizes == sizes_before)[paths.rows[order]]
            order, places, stop = order[is_open], places[is_open], stop * 4

    def _keep_the_smallest(self, paths: _Paths) -> Array:
        """Of each row's paths that reach the goal. Gives how near every path has come."""
        settings = self._moves.settings(paths.rows, paths.moves)
        scored = self._moves.scored(paths.rows, settings)
        reached = np.flatnonzero(self._goal.is_reached(self._moves.model, scored))
        best = reached[_firsts(paths.rows[reached], paths.sizes[reached].round(_SIZE_DIGITS), 1)]
        self.settings[paths.rows[best]], self._sizes[paths.rows[best]] = settings[best], paths.sizes[best]
        return self._goal.nearness(scored)

    def _follow_the_nearest(self, rows: Array) -> None:
        """A beam search, for the rows that had too many ways to try."""
        lever_of = self._moves.lever_of
        for some in np.array_split(rows, len(rows) * _BEAM * len(lever_of) // _CELLS_AT_ONCE + 1):
            paths = self._starts(some)
            while len(paths.rows):
                is_new = (lever_of[paths.moves][:, :, None] != lever_of).all(axis=1)
                paths = self._longer(paths, is_new & np.isfinite(self._moves.sizes[paths.rows]))
                nearness = self._keep_the_smallest(paths)
                paths = paths[_firsts(paths.rows, -nearness, _BEAM)]
                paths = paths[~self.found[paths.rows]]

    def _draw_back(self) -> bool:
        """Take each change back towards the old value while the goal still holds. Says whether any was."""
        improved = False
        for at, lever in enumerate(self._moves.levers):
            rows = np.flatnonzero((self.settings[:, at] >= 0) & (self.cut_short | lever.slopes))
            if not len(rows):
                continue
            undone = self.settings[rows]
            undone[:, at] = -1
            needless = self._reach(rows, undone)
            self.settings[rows[needless], at] = -1
            improved |= bool(needless.any())
            if lever.rows.attribute.on_scale:
                improved |= self._halve_the_way(at, rows[~needless])
        return improved

    def _halve_the_way(self, at: int, rows: Array) -> bool:
        lever = self._moves.levers[at]
        old = lever.rows.values[rows]
        rows = rows[np.isfinite(old) & ~np.isin(old, lever.rows.attribute.special)]
        settings, old, points = self.settings[rows], lever.rows.values[rows], lever.options.values
        start = settings[:, at].copy()
        enough = start
        too_little = np.where(points[start] > old, points.searchsorted(old, "right") - 1, points.searchsorted(old))
        while (is_open := np.abs(enough - too_little) > 1).any():
            settings[:, at] = middle = np.where(is_open, (enough + too_little) // 2, enough)
            works = self._reach(rows, settings)
            enough, too_little = np.where(works, middle, enough), np.where(works, too_little, middle)
        self.settings[rows, at] = enough
        return bool((enough != start).any())

    def _reach(self, rows: Array, settings: Array) -> Array:
        return self._goal.is_reached(self._moves.model, self._moves.scored(rows, settings))


def _places(rows: Array, keys: Array) -> tuple[Array, Array]:
    """The order by row and then key, in which the earlier of equal keys is first; and each one's place in its row."""
    order = np.lexsort((keys, rows))
    return order, np.arange(len(order)) - np.searchsorted(rows[order], rows[order])


def _firsts(rows: Array, keys: Array, n: int) -> Array:
    """The positions of each row's n smallest keys."""
    order, places = _places(rows, keys)
    return order[places < n]
