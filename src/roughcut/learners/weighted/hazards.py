"""Cox's proportional hazards as Poisson's loss (Whitehead, 1980).

Give each row the baseline hazard that it has lived through as its exposure, and its event as the count. The gradient
is then that of the partial likelihood. The baseline depends on the risks, so the two are fitted in turn.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.statistics import quantile_positions
from roughcut._core.text import significant
from roughcut.rules.model.survival_curve import SurvivalCurve
from roughcut.table.gaps import short_decimals
from roughcut.table.row_keys import occurrences
from roughcut.table.schema import FEWEST_ROWS, ROWS_FOR_ANONYMITY

# The saved curve has a point after about each of this many parts of the events, and of the time.
_EVENT_PARTS, _TIME_PARTS = 10, 6
# A point may move by this share of such a part to a rounder time.
_SLACK = 0.35
_CHANCE_DIGITS = 3
# Counts of events are written out as ties up to about this many rows in all.
_MOST_TIES = 2_000_000
# So that the chance of surviving stays above 0 as a float.
_LARGEST_HAZARD = 600.0


@dataclass(frozen=True, eq=False)
class RiskSets:
    """The distinct `times`, each row's position among them, and the rows with an event.

    Tied events follow Efron: they leave the risk set one after another, in an unknown order. `gone` is the share of
    its ties that have left before each event.
    """

    times: Array
    time_of_row: Array
    event_rows: Array
    gone: Array

    @classmethod
    def of(cls, y: Array) -> Self:
        times, time_of_row = np.unique(y["exposure"], return_inverse=True)
        event_rows = np.flatnonzero(y["amount"])
        ties = time_of_row[event_rows]
        return cls(times, time_of_row, event_rows, occurrences(ties) / np.bincount(ties, minlength=1)[ties])

    def exposures(self, risks: Array, weights: Array) -> Array:
        """The baseline hazard that each row has lived through."""
        steps, ties = self._steps(risks, weights), self.time_of_row[self.event_rows]
        exposures = np.cumsum(np.bincount(ties, steps, len(self.times)))[self.time_of_row]
        exposures[self.event_rows] -= np.bincount(ties, steps * self.gone, len(self.times))[ties]
        return exposures

    def lived_through(self, risks: Array, weights: Array) -> tuple[Array, Array]:
        """At each of the times, the exposure of a row that is censored then, and the mean of those with an event."""
        steps, ties, n_times = self._steps(risks, weights), self.time_of_row[self.event_rows], len(self.times)
        hazards = np.cumsum(np.bincount(ties, steps, n_times))
        return hazards, hazards - np.bincount(ties, steps * self.gone, n_times)

    def cumulative_hazards(self, risks: Array, weights: Array) -> Array:
        """The baseline's, at each of the times."""
        return np.cumsum(np.bincount(self.time_of_row[self.event_rows], self._steps(risks, weights), len(self.times)))

    def _steps(self, risks: Array, weights: Array) -> Array:
        """What each event adds to the baseline. Tied events share their weights evenly."""
        ties, n_times, weighed = self.time_of_row[self.event_rows], len(self.times), weights * risks
        at_risk = np.cumsum(np.bincount(self.time_of_row, weighed, n_times)[::-1])[::-1]
        leaving = np.bincount(ties, weighed[self.event_rows], n_times)
        mean_weights = np.bincount(ties, weights[self.event_rows])[ties] / np.bincount(ties)[ties]
        return np.asarray(mean_weights / (at_risk[ties] - self.gone * leaving[ties]))


def coarse_curve(y: Array, risks: Array, weights: Array, people: Array, counts: Array) -> SurvivalCurve:
    """The baseline at a few round times. Several `people` have their event between any two, so none is singled out.

    A row that `counts` for several cases is as many ties.
    """
    sets, fewest = RiskSets.of(y), FEWEST_ROWS if people.sum().round(6) >= ROWS_FOR_ANONYMITY else 1
    events, leaving = (np.bincount(sets.time_of_row, own) for own in (people * y["amount"], people))
    had_event = np.append(0, np.cumsum(events))
    times = _round_times(sets.times, events, leaving, fewest)
    # The last time always stays, so they are thinned from there back.
    kept = [times[-1]]
    for time in times[-2::-1]:
        before, after = had_event[np.searchsorted(sets.times, [time, kept[-1]], side="right")]
        kept += [time] if min(before, after - before) >= fewest - 1e-6 else []
    hazards = np.append(0, _cumulative_hazards(y, risks, weights, counts))[
        np.searchsorted(sets.times, kept, side="right")
    ]
    chances = np.minimum.accumulate([_round_chance(hazard) for hazard in hazards[::-1]])
    return SurvivalCurve(tuple(kept[::-1]), tuple(chances.tolist()))


def _cumulative_hazards(y: Array, risks: Array, weights: Array, counts: Array) -> Array:
    times = np.where(y["amount"] > 0, np.minimum(counts, max(1, _MOST_TIES // len(y))), 1).astype(np.intp)
    rows = np.repeat(np.arange(len(y)), times)
    return RiskSets.of(y[rows]).cumulative_hazards(risks[rows], (weights / times)[rows])


def _round_times(times: Array, events: Array, leaving: Array, fewest: int) -> list[float]:
    """Rising. The last is about the latest to which `fewest` people were followed."""
    end = times[::-1][min(int(np.searchsorted(np.cumsum(leaving[::-1]), fewest - 1e-6)), len(times) - 1)]
    slacks = np.array([[-_SLACK], [_SLACK]])
    by_events = times[quantile_positions(events, (np.arange(1, _EVENT_PARTS) + slacks) / _EVENT_PARTS)]
    by_time = end * (np.arange(1, _TIME_PARTS) + slacks) / _TIME_PARTS
    low, high = np.hstack([by_events, by_time, [[end * 0.97], [end]]])
    found = np.where(low < high, short_decimals(low, np.nextafter(high, np.inf)), low)
    common = times[leaving >= fewest]
    if leaving[leaving >= fewest].sum() > 0.9 * leaving.sum():
        # Times that were recorded in whole years or visits are round already, and nothing happens between them.
        found = common[np.minimum(np.searchsorted(common, found), len(common) - 1)]
    last = end if end in common else found[-1]
    return [*np.unique(found[found < last]).tolist(), float(last)]


def _round_chance(hazard: float) -> float:
    """Near 1, the digits that count are those of its distance from 1."""
    chance = float(np.exp(-min(hazard, _LARGEST_HAZARD)))
    return (
        significant(chance, _CHANCE_DIGITS) if chance < 0.5 else round(1 - significant(1 - chance, _CHANCE_DIGITS), 15)
    )
