"""The search, for many rows at once: one change, then two, and so on, by branch and bound."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.rules.changes.bounds import bounds_of, most_bounds
from roughcut.rules.changes.drawing_back import draw_back
from roughcut.rules.changes.goals import Goal
from roughcut.rules.changes.moves import Moves

# After so many sets of changes for one row, only the most promising are followed.
MOST_TRIES = 30_000
_BEAM = 8
_FIRST_WAVE = 32
_CELLS_AT_ONCE = 1 << 21
# Each row has a gain for each move and bound.
_GAINS_AT_ONCE = 1 << 23
_FEW_BOUNDS, _CACHED_CELLS = 3, 1 << 16
_SIZE_DIGITS = 9


@dataclass(frozen=True, eq=False)
class _Paths:
    """Sets of moves, each for a row, with their size."""

    rows: Array
    moves: Array
    sizes: Array

    def __getitem__(self, which: Array | slice) -> Self:
        return type(self)(self.rows[which], self.moves[which], self.sizes[which])


class Found(NamedTuple):
    """`settings[row]` turns a row, unless it changes nothing. Where the search was `cut_short`, a better may exist."""

    settings: Array
    cut_short: Array

    @property
    def is_turned(self) -> Array:
        return np.asarray((self.settings >= 0).any(axis=1))


class _Search:
    """What a row gets does not depend on the other rows."""

    def __init__(self, moves: Moves, goal: Goal) -> None:
        self._moves, self._goal, n_rows = moves, goal, moves.table.n_rows
        self._bounds = bounds_of(moves, goal)
        self.settings = np.full((n_rows, len(moves.levers)), -1, dtype=np.int32)
        self.cut_short = np.zeros(n_rows, dtype=bool)
        self._sizes, self._tries = np.full(n_rows, np.inf), np.zeros(n_rows, dtype=np.intp)
        self._n_reached = np.zeros(n_rows, dtype=np.intp)
        # By lever and row: the most that one of its moves gains for each bound, and the size of its smallest move.
        self._best = np.array([self._bounds.gains[:, span].max(axis=1) for span in moves.spans])
        self._smallest = np.array([moves.sizes[:, span].min(axis=1) for span in moves.spans])
        self._ahead = self._most_ahead()

    @property
    def found(self) -> Array:
        return np.isfinite(self._sizes)

    def run(self) -> Found:
        hopeful = (self._ahead[-1, 0] >= self._bounds.needs).all(axis=1)
        for n_changes in range(1, len(self._moves.levers) + 1):
            rows = np.flatnonzero(hopeful & ~self.found & ~self.cut_short)
            self._n_reached[rows] = n_changes
            self._try_all(self._starts(rows), n_changes)
        self._follow_the_nearest(np.flatnonzero(self.cut_short))
        self._try_again_below_the_size_found()
        return Found(self.settings, self.cut_short)

    def _try_again_below_the_size_found(self) -> None:
        """Where the beam needed no more changes than were being tried, the smaller ways may be few enough."""
        n_changes = (self.settings >= 0).sum(axis=1)
        again = self.cut_short & (n_changes == self._n_reached)
        self.cut_short[again], self._tries[again] = False, 0
        for count in np.unique(n_changes[again]).tolist():
            self._try_all(self._starts(np.flatnonzero(again & (n_changes == count))), count)

    def _most_ahead(self) -> Array:
        """`[n, lever, row, bound]`: the most that up to n moves can gain, with that lever and the later ones."""
        n_levers = len(self._moves.levers)
        ahead = np.zeros((n_levers + 1, n_levers + 1, *self._bounds.needs.shape))
        for at in reversed(range(n_levers)):
            ahead[1:, at] = np.maximum(ahead[1:, at + 1], self._best[at] + ahead[:-1, at + 1])
        return ahead

    def _starts(self, rows: Array) -> _Paths:
        return _Paths(rows, np.zeros((len(rows), 0), dtype=np.intp), np.zeros(len(rows)))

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
        """By path and move, whether the goal may still be reached with it and so many more, at a smaller size."""
        moves, bounds = self._moves, self._bounds
        needs, room = bounds.needs[paths.rows], self._sizes[paths.rows] - paths.sizes
        for made in paths.moves.T:
            needs -= bounds.gains[paths.rows, made]
        last_lever = moves.lever_of[paths.moves].max(axis=1, initial=-1)
        possible = np.zeros((len(paths.rows), len(moves.lever_of)), dtype=bool)
        for at, span in enumerate(moves.spans[: len(moves.spans) - n_left]):
            own = np.flatnonzero((last_lever < at) & (self._smallest[at, paths.rows] < room))
            wanted = needs[own] - self._ahead[n_left, at + 1, paths.rows[own]] if n_left else needs[own]
            # Mostly, not even the lever's best move for each bound would do.
            has_hope = (self._best[at, paths.rows[own]] >= wanted).all(axis=1)
            own, rows = own[has_hope], paths.rows[own[has_hope]]
            is_small = moves.sizes[rows, span] < room[own, None]
            possible[own, span] = _gain_enough(bounds.gains[:, span], rows, wanted[has_hope], is_small)
        return possible

    def _longer(self, paths: _Paths, possible: Array) -> _Paths:
        parents, moves = np.divmod(np.flatnonzero(possible), possible.shape[1])
        rows = paths.rows[parents]
        sizes = paths.sizes[parents] + self._moves.sizes[rows, moves]
        return _Paths(rows, np.column_stack([paths.moves[parents], moves]), sizes)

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
        n_cells = len(rows) * _BEAM * len(lever_of) * self._moves.model.target.n_outputs
        for some in np.array_split(rows, n_cells // _CELLS_AT_ONCE + 1):
            paths = self._starts(some)
            while len(paths.rows):
                is_new = (lever_of[paths.moves][:, :, None] != lever_of).all(axis=1)
                paths = self._longer(paths, is_new & np.isfinite(self._moves.sizes[paths.rows]))
                nearness = self._keep_the_smallest(paths)
                paths = paths[_firsts(paths.rows, -nearness, _BEAM)]
                paths = paths[~self.found[paths.rows]]


def least_changes(moves: Moves, goal: Goal) -> Found:
    """Searched for as many rows at a time as can be held."""
    n_rows, per_row = len(moves.sizes), max(len(moves.lever_of), len(moves.levers) ** 2) * most_bounds(moves.model)
    pieces = np.array_split(np.arange(n_rows), min(n_rows * per_row // _GAINS_AT_ONCE + 1, n_rows))
    settings, cut_short = zip(*(_Search(moves.of_rows(rows), goal).run() for rows in pieces), strict=True)
    found = Found(np.concatenate(settings), np.concatenate(cut_short))
    draw_back(moves, goal, found.settings, found.cut_short)
    return found


def _gain_enough(gains: Array, rows: Array, wanted: Array, is_open: Array) -> Array:
    """Which of the moves that are open to each path (first axis) gain what it has `wanted`, by every bound."""
    if wanted.shape[1] <= _FEW_BOUNDS:
        for bound, own in enumerate(wanted.T):
            is_open &= gains[rows, :, bound] >= own[:, None]
        return is_open
    # The bound that one move misses by most rules out many others too, which spares testing them by all bounds.
    paths = np.arange(len(rows))
    for _ in range(_FEW_BOUNDS):
        paths = paths[is_open[paths].any(axis=1)]
        hardest = (gains[rows[paths], is_open[paths].argmax(axis=1)] - wanted[paths]).argmin(axis=1)
        is_open[paths] &= gains[rows[paths], :, hardest] >= wanted[paths, hardest, None]
    paths, moves = np.nonzero(is_open)
    for start in range(0, len(paths), step := _CACHED_CELLS // wanted.shape[1] + 1):
        some, their_moves = paths[start : start + step], moves[start : start + step]
        is_open[some, their_moves] = (gains[rows[some], their_moves] >= wanted[some]).all(axis=1)
    return is_open


def _places(rows: Array, keys: Array) -> tuple[Array, Array]:
    """The order by row and then key, in which the earlier of equal keys is first; and each one's place in its row."""
    order = np.lexsort((keys, rows))
    return order, np.arange(len(order)) - np.searchsorted(rows[order], rows[order])


def _firsts(rows: Array, keys: Array, n: int) -> Array:
    """The positions of each row's n smallest keys."""
    order, places = _places(rows, keys)
    return order[places < n]
