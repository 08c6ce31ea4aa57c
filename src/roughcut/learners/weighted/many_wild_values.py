"""Wild values that are too many to be tamed. They may be a true group, so they stay."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from roughcut._core.errors import note
from roughcut._core.text import counted, figure
from roughcut.rules import RuleSet
from roughcut.rules.model.model import score
from roughcut.table import Cases
from roughcut.table.wild_values import MOST_WILD, far_ends


@dataclass(frozen=True)
class _FarRows:
    """The rules' absolute `error` on them, their `distance` from the median, and the `first` one's place and value."""

    n_rows: int = 0
    error: float = 0.0
    distance: float = 0.0
    first: tuple[int, float] = (0, 0.0)

    def __add__(self, other: Self) -> Self:
        first = self.first if self.n_rows else other.first
        return type(self)(self.n_rows + other.n_rows, self.error + other.error, self.distance + other.distance, first)


def note_many_wild_values(cases: Cases, rules: RuleSet) -> None:
    """Unless the rules find their group, they drown all else. A long table is read again only if it has any."""
    amounts = cases.y["amount"]
    if cases.whole:
        extremes = cases.whole.extremes
        amounts = np.concatenate([extremes.y["amount"], amounts[~np.isin(cases.positions, extremes.positions)]])
    low, high = far_ends(amounts)
    if np.count_nonzero((amounts < low) | (amounts > high)) <= MOST_WILD:
        return
    find = partial(_far_rows, rules, low, high, float(np.median(amounts)))
    far = cases.add_up(find, cases.table.names)
    if far.error > far.distance / 2:
        rows, (place, amount) = counted(far.n_rows, "row"), far.first
        note(
            f"In {rows}, the target lies far beyond all others, such as {figure(amount)} in row {place + 1}. So many "
            "wild values are learned as they are, and can hide the rules for the other rows. If they are slips or "
            "codes, correct them or make them missing.",
            shareable=f"In {rows}, the target lies far beyond all others. So many wild values are learned as they "
            "are, and can hide the rules for the other rows.",
        )


def _far_rows(rules: RuleSet, low: float, high: float, median: float, part: Cases) -> _FarRows:
    amounts = part.y["amount"]
    rows = np.flatnonzero(((amounts < low) | (amounts > high)) & (part.weights > 0))
    if not len(rows):
        return _FarRows()
    predicted = score(rules, part.table.take(rows)).predictions[:, 0] * part.y["exposure"][rows]
    error, distance = (float(np.abs(amounts[rows] - own).sum()) for own in (predicted, median))
    return _FarRows(len(rows), error, distance, (int(part.positions[rows[0]]), float(amounts[rows[0]])))
