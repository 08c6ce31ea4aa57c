"""Every reduct, without comparing pairs of rows.

Reducts are the minimal sets that meet every entry of the discernibility matrix. Only its minimal entries matter,
and they are found on demand: a candidate that meets all known entries and still fails shows a new one. This is
"dualize and advance" (Gunopulos and others), and candidates come from Murakami and Uno's MMCS. Sets are bit masks.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from roughcut._core.errors import check_count, check_number, note
from roughcut._core.progress import Progress
from roughcut.sets.criteria import Criterion

# A round starts again, with all entries known by then, once it has wasted more candidates than starting again costs:
# about one for each entry and each reduct so far, and this many besides.
_RESTART_COST = 50


class Reducts(list[list[str]]):
    """A list of reducts that knows whether it holds them all, as `DecisionTable.reducts` gives it.

    Parameters
    ----------
    reducts : iterable of lists of str, default=()
        The names of the attributes in each reduct.
    stopped : {"limit", "max_seconds"} or None, default=None
        The limit that stopped the search, if one did.
    """

    def __init__(self, reducts: Iterable[list[str]] = (), stopped: str | None = None) -> None:
        super().__init__(reducts)
        self.stopped = stopped

    @property
    def complete(self) -> bool:
        """Whether the search finished, so that no reduct is left out."""
        return self.stopped is None


class _OutOfTime(Exception):
    pass


class _Branch(NamedTuple):
    """A point in the search for transversals. Sets of entries are bit masks too."""

    chosen: int
    own_entries: list[int]  # For each chosen attribute, the entries that it alone meets. With none, it is not needed.
    allowed: int  # The attributes that may still be added.
    unmet: int


class _Failing(NamedTuple):
    """Attributes for which the criterion fails: those of a state, and some that have not had to be added to it yet."""

    state: Any
    pending: list[int]


def named_reducts(criterion: Criterion, names: Sequence[str], limit: int, max_seconds: float) -> Reducts:
    """Reducts as users get them: by their attributes' names, with a warning if a limit stopped the search."""
    check_limits(limit, max_seconds)
    found, stopped = all_reducts(criterion, limit, max_seconds)
    if stopped:
        note(f"The list of reducts is not complete: {why_stopped(stopped, limit, max_seconds)}.")
    return Reducts(([names[position] for position in reduct] for reduct in found), stopped)


def check_limits(limit: int, max_seconds: float) -> None:
    check_count("limit", limit)
    check_number("max_seconds", max_seconds, above=True)


def why_stopped(stopped: str, limit: int, max_seconds: float) -> str:
    cause = f"at the limit of {limit:,}" if stopped == "limit" else f"after {max_seconds:g} seconds"
    return f"the search stopped {cause}"


def all_reducts(criterion: Criterion, limit: int, max_seconds: float) -> tuple[list[list[int]], str | None]:
    """Reducts, the shortest first, and which limit stopped the search, if one did."""
    found, stopped = list[int](), None
    search = _by_entries if criterion.monotone else _by_size
    with Progress("listing reducts") as progress:
        # The first step may wait for Numba, which must not use up the time for searching.
        criterion.add(criterion.empty, [0] if criterion.n_attributes else [])
        deadline = time.monotonic() + max_seconds
        try:
            for reduct in search(criterion, deadline):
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
        lowest_bit = mask & -mask
        members.append(lowest_bit.bit_length() - 1)
        mask ^= lowest_bit
    return members


def _check_clock(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise _OutOfTime


def _by_size(criterion: Criterion, deadline: float) -> Iterator[int]:
    """Try every subset, the smallest first, that holds no reduct already found."""
    found: list[int] = []
    for size in range(criterion.n_attributes + 1):
        for subset in combinations(range(criterion.n_attributes), size):
            _check_clock(deadline)
            mask = sum(1 << attribute for attribute in subset)
            is_minimal = all(mask & reduct != reduct for reduct in found)
            if is_minimal and criterion.holds(criterion.add(criterion.empty, subset)):
                found.append(mask)
                yield mask


def _by_entries(criterion: Criterion, deadline: float) -> Iterator[int]:
    """Test the transversals of the known entries, round after round, until none fails."""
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
                if n_stale > _RESTART_COST + len(entries) + len(confirmed):
                    break
                continue
            failing = _still_failing(criterion, _Failing(criterion.empty, []), _members(candidate))
            if failing is None:
                confirmed.add(candidate)
                yield candidate
            else:
                entry, _ = _entry(criterion, failing, _members(everything & ~candidate), suffice=True)
                fresh.append(entry)
        if not fresh:
            return
        entries = sorted(entries + fresh, key=int.bit_count)


def _still_failing(criterion: Criterion, start: _Failing, more: list[int]) -> _Failing | None:
    """The set with more attributes, or None if the criterion then holds."""
    pending = start.pending + more
    if criterion.surely_fails(start.state, pending):
        return _Failing(start.state, pending)
    state = criterion.add(start.state, pending)
    return None if criterion.holds(state) else _Failing(state, [])


def _entry(criterion: Criterion, failing: _Failing, others: list[int], suffice: bool) -> tuple[int, _Failing]:
    """Add to a failing set all it can take and still fail. Returns what is left over, and the set reached.

    What is left over is a minimal entry of the matrix. `suffice` says that all `others` are known to make it hold.
    """
    if not suffice and (wider := _still_failing(criterion, failing, others)):
        return 0, wider
    if len(others) == 1:
        return 1 << others[0], failing
    first, failing = _entry(criterion, failing, others[: len(others) // 2], suffice=False)
    second, failing = _entry(criterion, failing, others[len(others) // 2 :], suffice=not first)
    return first | second, failing


def _transversals(entries: list[int], n_attributes: int, deadline: float) -> Iterator[int]:
    """The minimal sets of attributes that meet every entry."""
    meets = [0] * n_attributes
    for number, entry in enumerate(entries):
        for attribute in _members(entry):
            meets[attribute] |= 1 << number
    pending = [_Branch(chosen=0, own_entries=[], allowed=(1 << n_attributes) - 1, unmet=(1 << len(entries)) - 1)]
    while pending:
        _check_clock(deadline)
        chosen, own_entries, allowed, unmet = pending.pop()
        if not unmet:
            yield chosen
            continue
        # Some attribute must meet the first unmet entry. Each may be joined only by those tried before it.
        first_unmet = (unmet & -unmet).bit_length() - 1
        branches = entries[first_unmet] & allowed
        allowed &= ~branches
        for attribute in _members(branches):
            missed = ~meets[attribute]
            remaining = [own & missed for own in own_entries]
            if all(remaining):
                remaining.append(unmet & meets[attribute])
                pending.append(_Branch(chosen | 1 << attribute, remaining, allowed, unmet & missed))
            allowed |= 1 << attribute
