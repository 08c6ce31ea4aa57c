"""Which rows meet which rules, a block of rows at a time."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.rules.condition import Condition
from roughcut.rules.rule import Rule
from roughcut.table import Cases, Missing, Table

Result = TypeVar("Result")

_BLOCK_CELLS = 1 << 23
_BLOCK_ROWS = 1 << 15


class Matcher:
    """Applies rules to a table. A condition that several rules share is tested once.

    With `missing_kinds`, a cell marked as lost meets no condition, and one marked otherwise meets all.
    """

    def __init__(self, rules: Sequence[Rule], table: Table, missing_kinds: bool = False) -> None:
        self._table, self._missing_kinds = table, missing_kinds
        numbers: dict[Condition, int] = {}
        listed = [[numbers.setdefault(c, len(numbers) + 1) for c in rule.conditions] for rule in rules]
        longest = max(map(len, listed), default=0)
        # Row 0 of a block's results is never met, and pads the shorter rules.
        self._slots = np.zeros((len(rules), longest), dtype=np.intp)
        for slots, own in zip(self._slots, listed, strict=True):
            slots[: len(own)] = own
        self._n_conditions = len(numbers)
        self.needed = np.array([rule.needed for rule in rules], dtype=np.min_scalar_type(longest))[:, None]
        self._columns = {column.name: column for column in table}
        self._testers: dict[str, list[tuple[int, Callable[[Array], Array]]]] = {}
        for condition, number in numbers.items():
            tester = condition.tester(self._columns[condition.name])
            self._testers.setdefault(condition.name, []).append((number, tester))

    def map(self, function: Callable[[slice, Array], Result], threads: Threads = ONE_THREAD) -> list[Result]:
        """Call `function(rows, met)` on each block, where `met[rule, row]` counts the conditions that hold."""
        size = int(np.clip(_BLOCK_CELLS // (len(self._slots) + self._n_conditions + 1), 256, _BLOCK_ROWS))
        n_rows = self._table.n_rows
        blocks = [slice(start, min(start + size, n_rows)) for start in range(0, max(n_rows, 1), size)]
        return threads.map(lambda rows: function(rows, self._count_met(rows)), blocks)

    def covers(self) -> Array:
        """Whether each rule (first axis) covers each row."""
        return np.concatenate(self.map(lambda rows, met: met >= self.needed), axis=1)

    def _count_met(self, rows: slice) -> Array:
        holds = np.zeros((self._n_conditions + 1, rows.stop - rows.start), dtype=np.uint8)
        for name, testers in self._testers.items():
            column = self._columns[name].take(rows)
            values = column.floats() if column.attribute.on_scale else column.values
            marks = column.marks if self._missing_kinds else None
            for number, tester in testers:
                met = tester(values)
                if marks is not None:
                    met = np.where(marks > 0, marks != Missing.LOST.code, met)
                holds[number] = met.view(np.uint8)
        counts = np.zeros((len(self._slots), holds.shape[1]), dtype=self.needed.dtype)
        for slot in self._slots.T:
            counts += holds[slot]
        return counts


def class_counts(
    rules: Sequence[Rule], cases: Cases, missing_kinds: bool = False, threads: Threads = ONE_THREAD
) -> Array:
    """The weight of each class (second axis) among the rows that each rule covers."""
    matcher, n_classes = Matcher(rules, cases.table, missing_kinds), len(cases.classes)

    def count(rows: slice, met: Array) -> Array:
        # With the rows sorted by class, each class is one run to add up.
        y, weights = cases.y[rows].astype(np.uint16), cases.weights[rows]
        order, ends = np.argsort(y, kind="stable"), np.cumsum(np.bincount(y, minlength=n_classes))
        covered = (met >= matcher.needed).take(order, axis=1)
        masses = covered if (weights == 1).all() else covered * weights[order]
        return np.stack(
            [
                run.sum(axis=1, dtype=np.uint32 if masses is covered else None)
                for run in np.split(masses, ends[:-1], axis=1)
            ],
            axis=1,
        )

    return np.asarray(sum(matcher.map(count, threads), np.zeros((len(rules), n_classes))))
