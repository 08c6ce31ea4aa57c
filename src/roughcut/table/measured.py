"""Targets that are measured, and not named: a quantity, counts over an exposure, and the time until an event.

All three hold a row's outcome alike, as an *amount* over an *exposure*: a value over 1, a count over its exposure, or
an event (0 or 1) over the time for which the case was followed.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice
from roughcut._core.statistics import quantile_positions
from roughcut._core.text import significant
from roughcut.table.attribute import Attribute, Label
from roughcut.table.form import PLAIN, Form
from roughcut.table.measured_reading import read_events, read_numbers, refuse_rows, split_columns, time_and_event
from roughcut.table.row_hash import spread_rows
from roughcut.table.row_keys import pair_codes
from roughcut.table.schema import ColumnSchema
from roughcut.table.target import Target, name_of

OUTCOME = np.dtype([("amount", np.float64), ("exposure", np.float64)])
LossName = Literal["squared", "gamma", "poisson"]
LOSSES = ("squared", "gamma", "poisson")
# Folds are balanced over this many bands of the target, of at least so many rows each.
_MOST_BANDS, _ROWS_PER_BAND = 5, 20
# The quantiles of a longer column are taken from an evenly spaced sample.
_ROWS_FOR_BANDS = 50_000
# The last digits of a sum depend on the order in which it was added up.
_SUM_DIGITS = 13


@dataclass(frozen=True)
class Outcomes:
    """Sums over a rule's training rows: their weight (`support`), their amounts (`total`) and their `exposure`."""

    target: "Measured"
    support: float
    total: float
    exposure: float
    # A measured target has one output.
    about: ClassVar[int] = 0

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, self.tally)) or min(self.support, self.exposure) < 0:
            raise RoughcutError("A rule needs finite sums, and no negative support or exposure.")

    @property
    def tally(self) -> tuple[float, ...]:
        return self.support, self.total, self.exposure

    @property
    def n_outputs(self) -> int:
        return 1

    @property
    def mean(self) -> float:
        """The mean of a quantity, or the rate of counts or events for each unit of exposure or time."""
        return self.total / self.exposure if self.exposure else math.nan

    def is_of(self, target: Target) -> bool:
        return self.target == target


@dataclass(frozen=True)
class Measured(Target):
    """A row's value is an `OUTCOME`. `edges` divide the rates into strata."""

    name: str | None = None
    edges: tuple[float, ...] = field(default=(), compare=False, kw_only=True)
    # What it is called in a message, and what its rules raise or lower; the braces stand for its name.
    kind: ClassVar[str]
    subject: ClassVar[str] = "{}"
    unknown: ClassVar[str] = "a value of the target"

    @property
    def n_outputs(self) -> int:
        return 1

    @property
    def n_strata(self) -> int:
        return len(self.edges) + 1

    def known(self, y: Array) -> Array:
        return np.asarray(~np.isnan(y["amount"] + y["exposure"]))

    def stratified(self, y: Array, frequencies: Array) -> Self:
        n_bands, some = int(min(_MOST_BANDS, frequencies.sum() // _ROWS_PER_BAND)), spread_rows(len(y), _ROWS_FOR_BANDS)
        rates = rates_of(y[some])
        order = np.argsort(rates)
        edges = np.unique(rates[order[quantile_positions(frequencies[some][order], np.arange(1, n_bands) / n_bands)]])
        return replace(self, edges=tuple(edges[edges < rates_of(y).max()].tolist()))

    def strata(self, y: Array) -> Array:
        rates, strata = rates_of(y), np.zeros(len(y), dtype=np.intp)
        for edge in self.edges:
            strata += rates > edge
        return strata

    def codes(self, y: Array) -> Array:
        return pair_codes(pd.factorize(y["amount"])[0], pd.factorize(y["exposure"])[0])

    def tally(self, covered: Array, y: Array, weights: Array) -> Array:
        """As `Outcomes` holds it."""
        return covered @ np.column_stack([weights, weights * y["amount"], weights * y["exposure"]])

    def summary(self, tally: Iterable[float], about: int = 0) -> Outcomes:
        support, total, exposure = (significant(own, _SUM_DIGITS) for own in tally)
        return Outcomes(self, int(support) if support.is_integer() else support, total, exposure)


@dataclass(frozen=True)
class Quantity(Measured):
    """A number, such as a price. If it is `relative`, it is above zero, and errors count as shares of it."""

    relative: bool = False
    task = "number"
    kind = "a number"

    def read(self, y: Any, n_rows: int) -> tuple[Self, Array]:
        [column] = split_columns(y, n_rows, (1,), "one number for each row")
        values = read_numbers(column, "target")
        if self.relative:
            refuse_rows(values <= 0, column, "target", "the gamma loss needs numbers above zero. Use another loss")
        return replace(self, name=name_of(column) or self.name), outcomes(values, 1.0)


@dataclass(frozen=True)
class Counts(Measured):
    """How often something happened, perhaps over an exposure, such as the years that a policy ran.

    `y` has the counts and then, if they are `exposed`, the exposures. `exposure` is the name of their column, if new
    rows may bring one too, and `form` is how it is written.
    """

    exposed: bool = False
    exposure: str | None = None
    form: Form = PLAIN
    task = "counts"
    kind = "a count"
    subject = "the rate of {}"

    def read(self, y: Any, n_rows: int) -> tuple[Self, Array]:
        column, *others = split_columns(y, n_rows, (1, 2), "one count for each row")
        counts = read_numbers(column, "count")
        refuse_rows(counts < 0, column, "count", "a count cannot be negative")
        target = replace(self, name=name_of(column) or self.name)
        if not others:
            return target, outcomes(counts, 1.0)
        exposures = read_exposures(others[0])
        refuse_rows((exposures == 0) & (counts > 0), others[0], "exposure", "its count is above zero. Correct one")
        exposures = np.where(exposures == 0, np.nan, exposures)  # Such a row says nothing about any rate.
        return replace(target, exposed=True, exposure=name_of(others[0])), outcomes(counts, exposures)

    @property
    def exposure_column(self) -> ColumnSchema | None:
        return None if self.exposure is None else ColumnSchema(Attribute(self.exposure, "number"), self.form, used=True)

    @property
    def unknown(self) -> str:  # type: ignore[override]
        return "a count, or without any exposure" if self.exposed else "a count"

    def check_learnable(self, y: Array) -> None:
        if not y["amount"].any():
            raise RoughcutError("Every count is zero: there are no events to learn from.")


@dataclass(frozen=True)
class Survival(Measured):
    """The time until an event, or until a case was last seen without it (right censoring).

    `name` is that of the column of times. The column `event` holds `occurred` where the event was seen.
    """

    event: str | None = None
    occurred: Label | None = None
    task = "survival"
    kind = "a time to an event"
    subject = "the risk"
    unknown = "a time, or without a value for the event"

    def read(self, y: Any, n_rows: int) -> tuple[Self, Array]:
        time_column, event_column = time_and_event(y, n_rows)
        events, occurred = read_events(event_column, self.occurred)
        times = read_numbers(time_column, "time")
        refuse_rows(times < 0, time_column, "time", "a time cannot be negative")
        names = {"name": name_of(time_column) or self.name, "event": name_of(event_column) or self.event}
        return replace(self, **names, occurred=occurred), outcomes(events, times)  # type: ignore[arg-type]

    def check_learnable(self, y: Array) -> None:
        if not y["amount"].any():
            raise RoughcutError("No row has the event: all are censored, so there is nothing to learn from.")

    @property
    def n_strata(self) -> int:
        return 2

    def stratified(self, y: Array, frequencies: Array) -> Self:
        return self

    def strata(self, y: Array) -> Array:
        return y["amount"].astype(np.intp)


def target_for_loss(loss: Any) -> Quantity | Counts:
    check_choice("loss", loss, LOSSES)
    return Counts() if loss == "poisson" else Quantity(relative=loss == "gamma")


def looks_like_survival(y: Any) -> bool:
    """Whether these are two columns, as a time and an event are."""
    if isinstance(y, dict):
        return len(y) == 2
    names = getattr(getattr(y, "dtype", None), "names", None)
    return len(names or ()) == 2 or np.shape(y)[1:] == (2,)


def with_exposure(y: Any, exposure: Any) -> Any:
    """The counts and their exposures as the two columns that `Counts` reads."""
    if exposure is None or y is None:
        return y
    [counts] = split_columns(y, None, (1,), "one count for each row")
    return pd.concat([counts, exposure_column(exposure, len(counts))], axis=1)


def exposure_column(exposure: Any, n_rows: int) -> pd.Series:
    """From a value for each row, or one for all."""
    if isinstance(exposure, str):
        raise RoughcutError(f"exposure takes a number for each row, such as frame[{exposure!r}], and not a name.")
    exposure = np.full(n_rows, exposure) if np.isscalar(exposure) else exposure
    return split_columns(exposure, n_rows, (1,), "one number for each row", "exposure")[0]


def read_exposures(column: pd.Series) -> Array:
    exposures = read_numbers(column, "exposure")
    refuse_rows(exposures < 0, column, "exposure", "an exposure cannot be negative")
    return exposures


def outcomes(amounts: Array, exposures: Array | float) -> Array:
    y = np.empty(len(amounts), OUTCOME)
    y["amount"], y["exposure"] = amounts, exposures
    return y


def rates_of(y: Array) -> Array:
    """A quantity itself, or a count for each unit of exposure."""
    return np.asarray(y["amount"] / y["exposure"])
