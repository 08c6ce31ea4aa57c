"""The compiled search for the minimal premises of one class, for all its rows at once.

It is Murakami and Uno's MMCS, as in `all_reducts`, but over *items*: pairs of an attribute and a value. So a premise
that many rows share is found once, and no two rows are compared unless both meet the premise so far.

A node lists rows in segments: the `PASSIVE` ones, which the premise covers and which are only counted; the `SEEDS`,
whose local reduct it may become; the `OPPONENTS`, which it has yet to shut out; and, for each of its items, the
opponents that this item alone shuts out. If one of those last segments runs empty, the premise is not minimal.
"""

from typing import NamedTuple

from roughcut._core.arrays import Array
from roughcut._core.kernel import bare_kernel, inline_kernel

# Cells that hold no item. The first meets no condition, and the second every one.
NO_ITEM, ANY_ITEM = -1, -2
PASSIVE, SEEDS, OPPONENTS, WITNESSES = 0, 1, 2, 3
# The places in `Walk.status`.
DEPTH, N_FOUND, HAS_LONGER = 0, 1, 2
# The `Walk.n_branches` of a node that has not been looked at.
FRESH = -1
_PIVOTS_TRIED = 32


class ItemTable(NamedTuple):
    """Distinct rows, with their cells as items. The items of one attribute are neighbours."""

    items: Array  # [attribute, row]
    attribute_of: Array  # By item.
    y: Array
    weights: Array  # How many rows of the table each stands for.


class Walk(NamedTuple):
    """All the state of a search, so that it can pause. The first five have a line for each depth."""

    rows: Array
    edges: Array  # Where each segment of `rows` starts, and where the last ends.
    branches: Array  # The items still to try.
    n_branches: Array
    premise: Array  # The item being tried, or NO_ITEM.
    banned: Array  # By item: whether it waits among the branches of some node.
    reach: Array  # By item, scratch that is kept at zero.
    listed: Array  # Scratch for the items of one attribute.
    status: Array


class Found(NamedTuple):
    """Premises of at least `shortest` items, and the rows of each class that they cover."""

    premises: Array  # Starts as NO_ITEM, and is as wide as the longest premise that is wanted.
    counts: Array  # Starts as zeros.
    shortest: int


@inline_kernel
def _differences(table: ItemTable, seed: int, other: int) -> int:
    """How many of the seed's items shut out the other row."""
    count = 0
    for attribute in range(len(table.items)):
        own, theirs = table.items[attribute, seed], table.items[attribute, other]
        count += (own >= 0) & (theirs != own) & (theirs != ANY_ITEM)
    return count


@inline_kernel
def _choose_pivot(table: ItemTable, walk: Walk, depth: int) -> int:
    """Move to the front an opponent that is much like a seed, as few items then shut it out. Returns that row."""
    rows, first = walk.rows[depth], walk.edges[depth, OPPONENTS]
    seed, best, fewest = rows[first - 1], first, len(table.items) + 1
    for at in range(first, min(first + _PIVOTS_TRIED, walk.edges[depth, WITNESSES])):
        count = _differences(table, seed, rows[at])
        if count < fewest:
            best, fewest = at, count
    rows[first], rows[best] = rows[best], rows[first]
    return int(rows[first])


@inline_kernel
def _meet(cells: Array, rows: Array, walk: Walk, n_listed: int) -> int:
    """Put first the listed items that some of these rows meet. Returns how many they are."""
    for at in range(n_listed):
        walk.reach[walk.listed[at]] = 1
    n_met = 0
    for row in rows:
        item = cells[row]
        if item == ANY_ITEM:
            n_met = n_listed
        elif item >= 0:
            n_met += walk.reach[item]
            walk.reach[item] = 0
        if n_met == n_listed:
            break
    n_moved = 0
    for at in range(n_listed):
        item = walk.listed[at]
        if n_met == n_listed or not walk.reach[item]:
            walk.listed[at], walk.listed[n_moved] = walk.listed[n_moved], item
            n_moved += 1
        walk.reach[item] = 0
    return n_met


@inline_kernel
def _list_items(cells: Array, walk: Walk, depth: int, pivot: int) -> int:
    """List the seeds' items on one attribute that shut out the pivot and leave the premise minimal."""
    rows, edges, n_listed = walk.rows[depth], walk.edges[depth], 0
    for row in rows[edges[SEEDS] : edges[OPPONENTS]]:
        item = cells[row]
        if item >= 0 and item != cells[pivot] and not walk.banned[item] and not walk.reach[item]:
            walk.reach[item], walk.listed[n_listed] = 1, item
            n_listed += 1
    for at in range(n_listed):
        walk.reach[walk.listed[at]] = 0
    for segment in range(WITNESSES + depth - 1, OPPONENTS, -1):
        if n_listed:
            n_listed = _meet(cells, rows[edges[segment] : edges[segment + 1]], walk, n_listed)
    return n_listed


@inline_kernel
def _record(table: ItemTable, cells: Array, walk: Walk, depth: int, last_items: Array, found: Found) -> None:
    """Keep the premise with each of these items as its last, and count the rows of all in one pass."""
    first = walk.status[N_FOUND]
    stop = walk.status[N_FOUND] = first + len(last_items)
    for place in range(first, stop):
        for at in range(depth):
            found.premises[place, at] = walk.premise[at]
        found.premises[place, depth] = last_items[place - first]
        walk.reach[last_items[place - first]] = place + 1
    for row in walk.rows[depth, : walk.edges[depth, OPPONENTS]]:
        item = cells[row]
        if item == ANY_ITEM:
            for place in range(first, stop):
                found.counts[place, table.y[row]] += table.weights[row]
        elif item >= 0 and walk.reach[item]:
            found.counts[walk.reach[item] - 1, table.y[row]] += table.weights[row]
    for item in last_items:
        walk.reach[item] = 0


@inline_kernel
def _expand(table: ItemTable, walk: Walk, depth: int, found: Found) -> None:
    """List a node's branches, and keep the premises of a wanted length that one more item completes."""
    pivot, items_to_go, n_branches = _choose_pivot(table, walk, depth), found.premises.shape[1] - depth, 0
    opponents = walk.rows[depth, walk.edges[depth, OPPONENTS] : walk.edges[depth, WITNESSES]]
    for attribute in range(len(table.items) if items_to_go else 0):
        cells = table.items[attribute]
        n_listed = 0 if cells[pivot] == ANY_ITEM else _list_items(cells, walk, depth, pivot)
        if not n_listed:
            continue
        n_open = _meet(cells, opponents, walk, n_listed)
        walk.status[HAS_LONGER] |= (items_to_go == 1) & (n_open > 0)
        if n_open < n_listed and depth + 1 >= found.shortest:
            _record(table, cells, walk, depth, walk.listed[n_open:n_listed], found)
        if depth + 1 < len(walk.premise):
            for item in walk.listed[:n_open]:
                walk.branches[depth, n_branches], walk.banned[item] = item, True
                n_branches += 1
    walk.n_branches[depth] = n_branches


@inline_kernel
def _copy(cells: Array, rows: Array, item: int, wildcard: int, wanted: bool, out: Array, length: int) -> int:
    """Append the rows that have the item or the wildcard, or else those that have neither. Returns the new length."""
    for row in rows:
        # Always write, and move on only for a wanted row: a branch here would often be mispredicted.
        out[length] = row
        length += ((cells[row] == item) | (cells[row] == wildcard)) == wanted
    return length


@inline_kernel
def _descend(table: ItemTable, walk: Walk, depth: int, item: int) -> None:
    """Make the node below, whose premise has this item too."""
    cells, rows, edges = table.items[table.attribute_of[item]], walk.rows[depth], walk.edges[depth]
    out, new_edges, seeds = walk.rows[depth + 1], walk.edges[depth + 1], rows[edges[SEEDS] : edges[OPPONENTS]]
    length = _copy(cells, rows[: edges[SEEDS]], item, ANY_ITEM, True, out, 0)
    # A seed with a gap here is still covered, but the premise is no longer made of its own values.
    new_edges[SEEDS] = length = _copy(cells, seeds, ANY_ITEM, ANY_ITEM, True, out, length)
    new_edges[OPPONENTS] = length = _copy(cells, seeds, item, item, True, out, length)
    for segment in range(OPPONENTS, WITNESSES + depth):
        length = _copy(cells, rows[edges[segment] : edges[segment + 1]], item, ANY_ITEM, True, out, length)
        new_edges[segment + 1] = length
    opponents = rows[edges[OPPONENTS] : edges[WITNESSES]]
    new_edges[WITNESSES + depth + 1] = _copy(cells, opponents, item, ANY_ITEM, False, out, length)
    walk.premise[depth], walk.premise[depth + 1], walk.n_branches[depth + 1] = item, NO_ITEM, FRESH


@inline_kernel
def _excuse_pivot(table: ItemTable, walk: Walk, depth: int) -> bool:
    """Let the pivot be covered, and keep the seeds that nothing tells from it. Returns whether there are any."""
    rows, edges = walk.rows[depth], walk.edges[depth]
    last = edges[OPPONENTS]
    pivot = rows[last]
    for at in range(edges[SEEDS], last + 1):
        if at == last or _differences(table, rows[at], pivot):
            rows[at], rows[edges[SEEDS]] = rows[edges[SEEDS]], rows[at]
            edges[SEEDS] += 1
    edges[OPPONENTS] += 1
    return bool(edges[SEEDS] < edges[OPPONENTS])


@inline_kernel
def _record_excused(table: ItemTable, walk: Walk, depth: int, found: Found) -> None:
    """Keep a premise whose last opponent was excused."""
    place = walk.status[N_FOUND]
    walk.status[N_FOUND] += 1
    for at in range(depth):
        found.premises[place, at] = walk.premise[at]
    for row in walk.rows[depth, : walk.edges[depth, OPPONENTS]]:
        found.counts[place, table.y[row]] += table.weights[row]


@bare_kernel
def advance(table: ItemTable, walk: Walk, found: Found, excuses: bool, budget: int) -> None:
    """Go on until the depth is -1, about `budget` cells have been read, or `found` may lack room for a node's premises.

    If it `excuses`, a premise may cover the opponents that nothing tells from its seed. The walk needs a line for each
    item of the longest premise, and in that case one more.
    """
    depth = walk.status[DEPTH]
    while depth >= 0 and budget > 0 and walk.status[N_FOUND] + len(walk.banned) < len(found.counts):
        budget -= walk.edges[depth, WITNESSES + depth] + len(table.items)
        if walk.premise[depth] != NO_ITEM:
            walk.banned[walk.premise[depth]], walk.premise[depth] = False, NO_ITEM
        if walk.n_branches[depth] == FRESH:
            budget -= walk.edges[depth, WITNESSES + depth] * len(table.items)
            _expand(table, walk, depth, found)
        elif walk.n_branches[depth]:
            walk.n_branches[depth] -= 1
            _descend(table, walk, depth, walk.branches[depth, walk.n_branches[depth]])
            depth += 1
        elif not (excuses and _excuse_pivot(table, walk, depth)):
            depth -= 1
        elif walk.edges[depth, OPPONENTS] < walk.edges[depth, WITNESSES]:
            walk.n_branches[depth] = FRESH
        else:
            if depth >= found.shortest:
                _record_excused(table, walk, depth, found)
            depth -= 1
    walk.status[DEPTH] = depth
