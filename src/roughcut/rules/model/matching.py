"""Which rows meet which premises, a block of rows at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.rules.model.condition import Condition, tester
from roughcut.rules.model.rule import Premise, Rule
from roughcut.table import Cases, Column, Missing, Table

Result = TypeVar("Result")

# A block's results should stay in the processor's cache.
_BLOCK_CELLS = 1 << 23
_MOST_BLOCK_ROWS = 1 << 15
_FEWEST_BLOCK_ROWS = 1024
# With this many conditions, blocks are so short that a call for each condition would take longer than the tests.
_MANY_CONDITIONS = 2000


@dataclass(frozen=True)
class Matches:
    """For a block of `rows`: `met[premise, row]` counts the conditions that hold, of those that are `needed`."""

    rows: slice
    met: Array
    needed: Array
    columns: Mapping[str, Column]

    @property
    def n_rows(self) -> int:
        return self.met.shape[1]

    def in_full(self) -> Array:
        return self.met >= self.needed

    def amounts(self, rules: Sequence[Rule]) -> list[Array]:
        """How many times each of these premises' rules counts for each row: 0 or 1, or a slope's steps."""
        amounts = list(self.in_full().view(np.uint8))
        for at, rule in enumerate(rules):
            if rule.slope:
                amounts[at] = amounts[at] * rule.slope.amounts(self.columns[rule.slope.name].take(self.rows).floats())
        return amounts

    def in_part(self) -> Array:
        """The share of each premise's conditions that hold."""
        return self.met / np.maximum(self.needed, 1)


class Matcher:
    """Applies premises to a table. A condition that several of them share is tested once.

    With `missing_kinds`, a cell marked as lost meets no condition, and one marked otherwise meets all.
    """

    def __init__(self, premises: Sequence[Premise], table: Table, missing_kinds: bool = False) -> None:
        self._table, self._missing_kinds = table, missing_kinds
        numbers: dict[Condition, int] = {}
        listed = [[numbers.setdefault(own, len(numbers) + 1) for own in premise.conditions] for premise in premises]
        longest = max(map(len, listed), default=0)
        # Row 0 of a block's results is never met, and pads the shorter premises.
        self._slots = np.zeros((len(premises), longest), dtype=np.intp)
        for slots, own in zip(self._slots, listed, strict=True):
            slots[: len(own)] = own
        self._n_conditions = len(numbers)
        self._needed = np.array([premise.needed for premise in premises], dtype=np.min_scalar_type(longest))[:, None]
        self._columns = {column.name: column for column in table}
        self._testers: dict[str, list[tuple[int | Array, Callable[[Array], Array]]]] = {}
        intervals: dict[str, dict[int, Condition]] = {}
        for condition, number in numbers.items():
            if len(numbers) >= _MANY_CONDITIONS and _is_plain_interval(condition):
                intervals.setdefault(condition.name, {})[number] = condition
            else:
                test = tester(condition, self._columns[condition.name])
                self._testers.setdefault(condition.name, []).append((number, test))
        for name, by_number in intervals.items():
            test = _joint_tester(list(by_number.values()))
            self._testers.setdefault(name, []).append((np.array(list(by_number)), test))

    def map(self, function: Callable[[Matches], Result], threads: Threads = ONE_THREAD) -> list[Result]:
        """Call the function on each block."""
        n_lines, n_rows = len(self._slots) + self._n_conditions + 1, self._table.n_rows
        size = int(np.clip(_BLOCK_CELLS // n_lines, _FEWEST_BLOCK_ROWS, _MOST_BLOCK_ROWS))
        blocks = [slice(start, min(start + size, n_rows)) for start in range(0, max(n_rows, 1), size)]
        return threads.map(
            lambda rows: function(Matches(rows, self._count_met(rows), self._needed, self._columns)), blocks
        )

    def covers(self) -> Array:
        """Whether each premise (first axis) covers each row."""
        return np.concatenate(self.map(Matches.in_full), axis=1)

    def _count_met(self, rows: slice) -> Array:
        holds = np.zeros((self._n_conditions + 1, rows.stop - rows.start), dtype=np.uint8)
        for name, testers in self._testers.items():
            column = self._columns[name].take(rows)
            values = column.floats() if column.attribute.on_scale else column.values
            marks = column.marks if self._missing_kinds else None
            for number, test in testers:
                met = test(values)
                if marks is not None:
                    met = np.where(marks > 0, marks != Missing.LOST.code, met)
                holds[number] = met.view(np.uint8)
        counts = np.zeros((len(self._slots), holds.shape[1]), dtype=self._needed.dtype)
        for slot in self._slots.T:
            counts += holds[slot]
        return counts


def _is_plain_interval(condition: Condition) -> bool:
    return condition.attribute.on_scale and condition.values is None and not condition.attribute.special


def _joint_tester(intervals: list[Condition]) -> Callable[[Array], Array]:
    """A function from points on a scale to whether each meets each interval (first axis)."""
    lows = np.array([-np.inf if own.low is None else own.low for own in intervals])
    highs = np.array([np.inf if own.high is None else own.high for own in intervals])
    low_open = np.array([own.low is not None and not own.low_closed for own in intervals])
    high_open = np.array([own.high is not None and not own.high_closed for own in intervals])
    missing = np.array([own.missing for own in intervals])

    def test(points: Array) -> Array:
        # Ranks among the points are small numbers, which are compared several times faster. Gaps rank last.
        distinct, ranks = np.unique(points, return_inverse=True)
        starts = np.where(low_open, distinct.searchsorted(lows, "right"), distinct.searchsorted(lows))
        stops = np.where(high_open, distinct.searchsorted(highs), distinct.searchsorted(highs, "right"))
        ranks, starts, stops = (own.astype(np.min_scalar_type(len(distinct))) for own in (ranks, starts, stops))
        met = (ranks >= starts[:, None]) & (ranks < stops[:, None])
        met[:, np.isnan(points)] = missing[:, None]
        return np.asarray(met)

    return test


def design_of(rules: Sequence[Rule], table: Table, missing_kinds: bool = False) -> Array:
    """By rule (first axis) and row, how many times the rule counts if it is taken by itself."""

    def amounts(matches: Matches) -> Array:
        return np.array(matches.amounts(rules), dtype=np.float64).reshape(len(rules), matches.n_rows)

    return np.concatenate(Matcher([rule.premise for rule in rules], table, missing_kinds).map(amounts), axis=1)


def tallies(
    premises: Sequence[Premise],
    cases: Cases,
    missing_kinds: bool = False,
    threads: Threads = ONE_THREAD,
    covered: Callable[[Matches], Array] = Matches.in_full,
) -> Array:
    """For each premise, the target's tally of the rows that it has `covered`. See `Target.tally`."""

    def tally_of(part: Cases) -> Array:
        def tally(matches: Matches) -> Array:
            return part.target.tally(covered(matches), part.y[matches.rows], part.weights[matches.rows])

        return np.asarray(np.sum(Matcher(premises, part.table, missing_kinds).map(tally), axis=0, dtype=np.float64))

    return cases.add_up(tally_of, columns_of(premises), threads)


def columns_of(premises: Sequence[Premise]) -> set[str]:
    return {condition.name for premise in premises for condition in premise.conditions}
