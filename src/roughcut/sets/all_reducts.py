"""Every reduct, without comparing pairs of rows.

Reducts are the minimal sets that meet every entry of the discernibility matrix. Only its minimal entries matter,
and they are found on demand: a candidate that meets all known entries and still fails shows a new one. This is
"dualize and advance" (Gunopulos and others), and candidates come from Murakami and Uno's MMCS. Sets are bit masks.
"""

import time
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from roughcut._core.progress import Progress
from roughcut.sets.criteria import Criterion


class _OutOfTime(Exception):
    pass


def all_reducts(criterion: Criterion, limit: int, max_seconds: float) -> tuple[list[list[int]], str | None]:
    """Reducts, the shortest first, and which limit stopped the search, if one did."""
    found, stopped = list[int](), None
    with Progress("listing reducts") as progress:
        deadline = time.monotonic() + max_seconds
        try:
            for reduct in (_by_entries if criterion.monotone else _by_size)(criterion, deadline):
                if len(found) == limit:
                    stopped = "limit"
                    break
                found.append(reduct)
                progress.update(f"{len(found):,} found")
        except _OutOfTime:
            stopped = "max_seconds"
    return sorted(map(_members, found), key=lambda reduct: (len(reduct), reduct)), stopped


def _members(mask: int) -> list[int]:
    members = []
    while mask:
        members.append((mask & -mask).bit_length() - 1)
        mask &= mask - 1
    return members


def _check_clock(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise _OutOfTime


def _by_size(criterion: Criterion, deadline: float) -> Iterator[int]:
    found: list[int] = []
    for size in range(criterion.n_attributes + 1):
        for subset in combinations(range(criterion.n_attributes), size):
            _check_clock(deadline)
            mask = sum(1 << attribute for attribute in subset)
            if all(mask & reduct != reduct for reduct in found) and criterion.holds(
                criterion.add(criterion.empty, subset)
            ):
                found.append(mask)
                yield mask


def _by_entries(criterion: Criterion, deadline: float) -> Iterator[int]:
    everything = (1 << criterion.n_attributes) - 1
    entries: list[int] = []
    confirmed: set[int] = set()
    while True:
        fresh: list[int] = []
        n_stale = 0
        for candidate in _transversals(entries, criterion.n_attributes, deadline):
            if candidate in confirmed:
                continue
            if not all(candidate & entry for entry in fresh):
                n_stale += 1
                if n_stale > 50 + len(entries) + len(confirmed):
                    break
                continue
            state = criterion.add(criterion.empty, _members(candidate))
            if criterion.holds(state):
                confirmed.add(candidate)
                yield candidate
            else:
                fresh.append(_entry(criterion, state, _members(everything & ~candidate))[0])
        if not fresh:
            return
        entries = sorted(entries + fresh, key=int.bit_count)


def _entry(criterion: Criterion, state: Any, others: list[int]) -> tuple[int, Any]:
    """Add to a failing state all it can take and still fail. What is left over is a minimal entry of the matrix."""
    wider = criterion.add(state, others)
    if not criterion.holds(wider):
        return 0, wider
    if len(others) == 1:
        return 1 << others[0], state
    first, state = _entry(criterion, state, others[: len(others) // 2])
    second, state = _entry(criterion, state, others[len(others) // 2 :])
    return first | second, state


def _transversals(entries: list[int], n_attributes: int, deadline: float) -> Iterator[int]:
    """The minimal sets of attributes that meet every entry. Sets of entries are bit masks too."""
    meets = [0] * n_attributes
    for number, entry in enumerate(entries):
        for attribute in _members(entry):
            meets[attribute] |= 1 << number
    # Each chosen attribute keeps the entries that it alone meets. With none left, the set is not minimal.
    pending = [(0, list[int](), (1 << n_attributes) - 1, (1 << len(entries)) - 1)]
    while pending:
        _check_clock(deadline)
        chosen, own_entries, allowed, unmet = pending.pop()
        if not unmet:
            yield chosen
            continue
        branches = entries[(unmet & -unmet).bit_length() - 1] & allowed
        allowed &= ~branches
        for attribute in _members(branches):
            missed = ~meets[attribute]
            remaining = [own & missed for own in own_entries]
            if all(remaining):
                pending.append(
                    (chosen | 1 << attribute, [*remaining, unmet & meets[attribute]], allowed, unmet & missed)
                )
            allowed |= 1 << attribute
