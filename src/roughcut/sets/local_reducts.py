"""Local reducts (Skowron): the minimal sets of a row's own values that shut out the rows which it must be told from.

Those rows are its *opponents*. One row's reducts come from the search that lists a table's reducts. Those of all rows
come from `local_kernels`, in such a way that a search that is stopped still has all up to some length.
"""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.progress import Progress
from roughcut.sets.incomplete import DO_NOT_CARE, LOST, IncompleteTable

if TYPE_CHECKING:
    from roughcut.sets.local_kernels import ItemTable, Walk

KINDS = ("decision", "certain", "possible")
# A batch that reads this many cells is short enough for the clock and Ctrl-C to be heeded between batches.
_CELLS_PER_BATCH = 1 << 24
_PREMISES_PER_BATCH = 1 << 12
_LENGTHS_AT_ONCE, _SHARE_OF_TIME_AT_ONCE = 16, 0.5


class _Stopped(Exception):
    """Its text is the name of the limit."""


class Sides(NamedTuple):
    """For one class, by row: whether its local reducts are wanted, and whether they must shut it out.

    With `excuses`, some opponents cannot be told from a seed, and that seed's reducts need not shut them out.
    """

    seeds: Array
    opponents: Array
    excuses: bool


class Premises(NamedTuple):
    """Premises as lines of rising items, the rows of each class that they cover, and their own class."""

    items: Array
    counts: Array
    labels: Array


class Listing(NamedTuple):
    """All premises of at most `longest` items, and the limit that kept longer ones out, if one did."""

    by_length: list[Premises]
    longest: int
    stopped: str | None


class Separation:
    """The criterion for one row: no opponent may be left. A state is the opponents that are."""

    monotone = True
    measures: tuple[str, ...] = ("dependency",)

    def __init__(self, tells_apart: Array) -> None:
        """`tells_apart[attribute, opponent]`."""
        self._tells_apart = tells_apart
        self.n_attributes, self.empty = len(tells_apart), np.arange(tells_apart.shape[1])

    def add(self, state: Array, attributes: Sequence[int]) -> Array:
        for attribute in attributes:
            state = state[~self._tells_apart[attribute, state]]
        return state

    def kept(self, state: Array) -> int:
        return len(self.empty) - len(state)

    def holds(self, state: Array) -> bool:
        return not len(state)

    def surely_fails(self, state: Array, attributes: Sequence[int]) -> bool:
        return False

    def left_after(self, state: Array, candidates: Sequence[int], measure: str) -> Array:
        return np.array([len(self.add(state, [attribute])) for attribute in candidates])


class LocalTable:
    """A table's distinct rows, as conditions see them. An *item* numbers an attribute's value among those of all."""

    def __init__(self, table: IncompleteTable) -> None:
        # A rule cannot know a new row's class, so an attribute-concept value meets every condition.
        self._table, self._of_row = replace(table, codes=np.maximum(table.codes, DO_NOT_CARE)).merged()
        self.domains = table.domains

    def criterion(self, row: int, kind: str) -> Separation | None:
        """What the row's reducts must do, or None if no attributes can."""
        codes, seed = self._table.codes, self._of_row[row]
        sides = self._sides(self._table.y[seed], kind)
        if not sides.seeds[seed]:
            return None
        own, theirs = codes[:, [seed]], codes[:, sides.opponents]
        tells_apart = (own > LOST) & (theirs != own) & (theirs != DO_NOT_CARE)
        return Separation(tells_apart[:, tells_apart.any(axis=0)])

    def premises(self, kind: str, max_conditions: int | None, limit: int, max_seconds: float) -> Listing:
        """The distinct premises that the local reducts of all rows give.

        One search for many lengths is several times quicker than one for each, but leaves nothing whole if it is
        stopped. So it gets a part of the time, and if it fails the lengths are taken one by one.
        """
        unfinished = {label: self._sides(label, kind) for label in range(self._table.n_classes)}
        by_length = [self._without_conditions(unfinished, kind)]
        unfinished = {label: own for label, own in unfinished.items() if own.seeds.any() and own.opponents.any()}
        if len(by_length[0].labels) > limit:
            return Listing([], 0, "limit")
        most = min(max_conditions or len(self.domains), len(self.domains))
        if unfinished:
            self._compile(next(iter(unfinished.values())))
        started, step = time.monotonic(), _LENGTHS_AT_ONCE
        while unfinished and len(by_length) <= most:
            lengths = range(len(by_length), min(len(by_length) + step, most + 1))
            room = limit - sum(len(own.labels) for own in by_length)
            deadline = started + max_seconds * (1 if len(lengths) == 1 else _SHARE_OF_TIME_AT_ONCE)
            try:
                found, unfinished = self._search(lengths, unfinished, kind, room, deadline)
                by_length += [_of_length(found, length) for length in lengths]
            except _Stopped as stop:
                if len(lengths) == 1:
                    return Listing(by_length, len(by_length) - 1, str(stop))
                step = 1
        return Listing(by_length, len(by_length) - 1, None)

    @cached_property
    def _has_conflict(self) -> Array:
        """Whether a row of another class meets all the row's values."""
        return np.asarray(np.count_nonzero(self._table.class_masses(), axis=1) > 1)

    @cached_property
    def _upper(self) -> Array:
        """By row and class, whether it meets all the values of some row of that class."""
        return self._table.unions(self._table.y[:, None] == np.arange(self._table.n_classes))

    def _sides(self, label: int, kind: str) -> Sides:
        members = self._table.y == label
        if kind == "possible":
            return Sides(members, ~self._upper[:, label], excuses=False)
        if kind == "certain":
            return Sides(members & ~self._has_conflict, ~members, excuses=False)
        return Sides(members, ~members, excuses=bool(self._has_conflict[members].any()))

    def _without_conditions(self, sides: dict[int, Sides], kind: str) -> Premises:
        """For the classes that have no opponent. Rseslib's vote leaves these to the fallback."""
        labels = [label for label, own in sides.items() if kind != "decision" and not own.opponents.any()]
        counts = np.bincount(self._table.y, self._table.weights).astype(np.int64)
        return Premises(np.zeros((len(labels), 0), np.int32), np.tile(counts, (len(labels), 1)), np.array(labels, int))

    def _compile(self, sides: Sides) -> None:
        """A search of no steps. The first one waits for Numba, which must not use up the time for searching."""
        from roughcut.sets.local_kernels import Found, advance

        no_room = Found(np.empty((0, 1), np.int32), np.empty((0, self._table.n_classes), np.int64), 1)
        advance(self._items, self._start(sides, 1), no_room, sides.excuses, 0)

    def _search(
        self, lengths: range, classes: dict[int, Sides], kind: str, room: int, deadline: float
    ) -> tuple[Premises, dict[int, Sides]]:
        """The premises of these lengths, padded in front with negative items, and the classes that may have longer."""
        from roughcut.sets.local_kernels import DEPTH, HAS_LONGER, N_FOUND, NO_ITEM, Found, advance

        size = len(self._items.attribute_of) + _PREMISES_PER_BATCH
        items, counts = (
            np.full((size, lengths[-1]), NO_ITEM, np.int32),
            np.zeros((size, self._table.n_classes), np.int64),
        )
        batches, n_found, unfinished = [], 0, {}
        with Progress("listing rules") as progress:
            for label, sides in classes.items():
                walk = self._start(sides, lengths[-1])
                while walk.status[DEPTH] >= 0:
                    advance(self._items, walk, Found(items, counts, lengths[0]), sides.excuses, _CELLS_PER_BATCH)
                    count = walk.status[N_FOUND]
                    batches.append(Premises(np.sort(items[:count]), counts[:count].copy(), np.full(count, label)))
                    items[:count], counts[:count], walk.status[N_FOUND] = NO_ITEM, 0, 0
                    n_found += count
                    progress.update(f"{n_found:,} of up to {lengths[-1]} conditions")
                    if n_found > room or time.monotonic() > deadline:
                        raise _Stopped("limit" if n_found > room else "max_seconds")
                if walk.status[HAS_LONGER]:
                    unfinished[label] = sides
        found = Premises(*map(np.concatenate, zip(*batches, strict=True)))
        found = _for_each_class_covered(found) if kind == "decision" else found
        if len(found.labels) > room:
            raise _Stopped("limit")
        return found, unfinished

    @cached_property
    def _items(self) -> "ItemTable":
        from roughcut.sets.local_kernels import ANY_ITEM, NO_ITEM, ItemTable

        codes, sizes = self._table.codes, np.array([len(domain) for domain in self.domains], dtype=np.int64)
        firsts = (np.cumsum(sizes) - sizes)[:, None]
        items = np.select([codes == LOST, codes == DO_NOT_CARE], [NO_ITEM, ANY_ITEM], codes + firsts)
        return ItemTable(
            items=np.ascontiguousarray(items, dtype=np.int32),
            attribute_of=np.repeat(np.arange(len(sizes)), sizes),
            y=self._table.y.astype(np.int32),
            weights=self._table.weights.astype(np.int64),
        )

    def _start(self, sides: Sides, length: int) -> "Walk":
        from roughcut.sets.local_kernels import FRESH, NO_ITEM, WITNESSES, Walk

        n_lines, n_items = length + sides.excuses, len(self._items.attribute_of)
        segments = [np.flatnonzero(own) for own in (~sides.seeds & ~sides.opponents, sides.seeds, sides.opponents)]
        walk = Walk(
            rows=np.empty((n_lines, len(sides.seeds) + 1), np.uint32),  # The kernel may write one past the last.
            edges=np.zeros((n_lines, WITNESSES + n_lines), np.int64),
            branches=np.empty((n_lines, n_items), np.int32),
            n_branches=np.full(n_lines, FRESH, np.int64),
            premise=np.full(n_lines, NO_ITEM, np.int32),
            banned=np.zeros(n_items, bool),
            reach=np.zeros(n_items, np.int32),
            listed=np.empty(n_items, np.int32),
            status=np.zeros(3, np.int64),
        )
        walk.rows[0, :-1] = np.concatenate(segments)
        walk.edges[0, 1 : WITNESSES + 1] = np.cumsum([len(own) for own in segments])
        return walk


def _of_length(found: Premises, length: int) -> Premises:
    chosen = np.count_nonzero(found.items >= 0, axis=1) == length
    return Premises(found.items[chosen, -length:], found.counts[chosen], found.labels[chosen])


def _for_each_class_covered(found: Premises) -> Premises:
    """Each premise once for every class among its rows, whichever classes it was found for."""
    is_mixed = np.count_nonzero(found.counts, axis=1) > 1
    mixed = np.flatnonzero(is_mixed)
    firsts = mixed[np.unique(found.items[mixed], axis=0, return_index=True)[1]]
    distinct = np.append(np.flatnonzero(~is_mixed), firsts)
    places, labels = np.nonzero(found.counts[distinct])
    return Premises(found.items[distinct[places]], found.counts[distinct[places]], labels)
