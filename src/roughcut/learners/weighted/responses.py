"""How the rows of any part of a table become the targets and weights of a loss, all on one scale."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from roughcut._core.arrays import Array
from roughcut.table import Cases
from roughcut.table.measured import rates_of

# An event before the first that the baseline knows has still lived through this much hazard.
_LEAST_HAZARD = 1e-9


@dataclass(frozen=True, eq=False)
class Response:
    """The fields of a `Task` that depend on the target."""

    targets: Array
    weights: Array


class Responder(Protocol):
    """It holds no rows, so that it can be sent to where they are."""

    def __call__(self, part: Cases, output: int) -> Response: ...


def of_class(part: Cases, output: int) -> Response:
    return Response((part.y == output).astype(np.float64), np.array(part.fit_weights))


@dataclass(frozen=True, eq=False)
class OfRanks:
    ranks: Array

    def __call__(self, part: Cases, output: int) -> Response:
        return Response(self.ranks[part.y], np.array(part.fit_weights))


@dataclass(frozen=True)
class OfRates:
    centre: float
    scale: float
    usual_exposure: float

    def __call__(self, part: Cases, output: int) -> Response:
        targets = (rates_of(part.y) - self.centre) / self.scale
        return Response(targets, part.fit_weights * part.y["exposure"] / self.usual_exposure)


@dataclass(frozen=True, eq=False)
class OfHazards:
    """The baseline hazard that a row has lived through by each of the `times`, if it is censored or has its event."""

    times: Array
    until_censored: Array
    until_event: Array

    def __call__(self, part: Cases, output: int) -> Response:
        times, events = part.y["exposure"], part.y["amount"]
        at = np.maximum(np.searchsorted(self.times, times, side="right") - 1, 0)
        is_tied = (events > 0) & (self.times[at] == times)
        exposures = np.maximum(np.where(is_tied, self.until_event[at], self.until_censored[at]), _LEAST_HAZARD)
        return Response(events / exposures, part.fit_weights * exposures)
