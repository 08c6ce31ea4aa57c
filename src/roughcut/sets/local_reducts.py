"""Local reducts (Skowron): the minimal sets of a row's own values that shut out the rows which it must be told from.

Those rows are its *opponents*. One row's reducts come from the search that lists a table's reducts. Those of all rows
come from `local_kernels`, the shortest first, so that a search that is stopped still has all up to some length.
"""

import time
from collections.abc import Iterator, Sequence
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


class Sides(NamedTuple):
    """For one class, by row: whether its local reducts are wanted, and whether they must shut it out.

    With `excuses`, some opponents cannot be told from a seed, and that seed's reducts need not shut them out.
    """

    seeds: Array
    opponents: Array
    excuses: bool


class Premises(NamedTuple):
    """Premises of one length as lines of rising items, the rows of each class that they cover, and their own class."""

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

    def fit_weights(self, state: Array, candidates: Sequence[int], measure: str) -> Array:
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
        """The distinct premises that the local reducts of all rows give."""
        deadline = time.monotonic() + max_seconds
        unfinished = {label: self._sides(label, kind) for label in range(self._table.n_classes)}
        by_length = [self._without_conditions(unfinished, kind)]
        unfinished = {label: own for label, own in unfinished.items() if own.seeds.any() and own.opponents.any()}
        room = limit - len(by_length[0].labels)
        if room < 0:
            return Listing([], 0, "limit")
        with Progress("listing rules") as progress:
            while unfinished and len(by_length) - 1 != max_conditions:
                length, batches, n_found = len(by_length), [], 0
                for batch in self._of_length(length, unfinished):
                    batches.append(batch)
                    n_found += len(batch.labels)
                    progress.update(f"{limit - room + n_found:,} found, of up to {length} conditions")
                    if n_found > room:
                        return Listing(by_length, length - 1, "limit")
                    if time.monotonic() > deadline:
                        return Listing(by_length, length - 1, "max_seconds")
                found = Premises(*map(np.concatenate, zip(*batches, strict=True)))
                found = _for_each_class_covered(found) if kind == "decision" else found
                room -= len(found.labels)
                if room < 0:
                    return Listing(by_length, length - 1, "limit")
                by_length.append(found)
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

    def _of_length(self, length: int, unfinished: dict[int, Sides]) -> Iterator[Premises]:
        """Batches of the premises of this length. A class that has no longer ones is taken out of `unfinished`."""
        from roughcut.sets.local_kernels import DEPTH, HAS_LONGER, N_FOUND, Found, advance

        size = len(self._items.attribute_of) + _PREMISES_PER_BATCH
        found = Found(np.zeros((size, length), np.int32), np.zeros((size, self._table.n_classes), np.int64))
        for label, sides in list(unfinished.items()):
            walk = self._start(sides, length)
            while walk.status[DEPTH] >= 0:
                advance(self._items, walk, found, sides.excuses, _CELLS_PER_BATCH)
                count, walk.status[N_FOUND] = walk.status[N_FOUND], 0
                yield Premises(np.sort(found.premises[:count]), found.counts[:count].copy(), np.full(count, label))
                found.counts[:count] = 0
            if not walk.status[HAS_LONGER]:
                del unfinished[label]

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


def _for_each_class_covered(found: Premises) -> Premises:
    """Each premise once for every class among its rows, whichever classes it was found for."""
    is_mixed = np.count_nonzero(found.counts, axis=1) > 1
    mixed = np.flatnonzero(is_mixed)
    firsts = mixed[np.unique(found.items[mixed], axis=0, return_index=True)[1]]
    distinct = np.append(np.flatnonzero(~is_mixed), firsts)
    places, labels = np.nonzero(found.counts[distinct])
    return Premises(found.items[distinct[places]], found.counts[distinct[places]], labels)
