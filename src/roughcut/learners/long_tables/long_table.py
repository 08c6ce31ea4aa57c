"""A long table as its drawn rows, typed, with the way back to all the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut.formats.options import ReadOptions
from roughcut.formats.parts.drawing import Drawn, draw
from roughcut.formats.parts.finding import parts_if_large
from roughcut.formats.parts.named import Named, Training
from roughcut.formats.parts.passes import Batch
from roughcut.formats.reading import open_table
from roughcut.table import Table
from roughcut.table.unread import are_names, is_unread, lazy_library


class Choice(Protocol):
    """Tells which rows of a batch are meant, from these `columns`."""

    @property
    def columns(self) -> Sequence[str]: ...

    def __call__(self, batch: Batch) -> Array: ...


@dataclass(frozen=True, eq=False)
class LongTable:
    """`frame` has the `drawn` rows. A learner gets only the rows that are `kept`, which by default are all."""

    drawn: Drawn
    frame: pd.DataFrame
    named: Named
    predictors: list[str]
    kept: Choice | None = None

    @property
    def pilot_rows(self) -> Array:
        """Positions in the `frame`."""
        lottery, rows = self.drawn.lottery, self.drawn.rows
        in_pilot = lottery.draws(rows.places) < lottery.rates_of(rows.cells)
        return np.flatnonzero(in_pilot if self.kept is None else in_pilot & self.kept(rows))

    def take(self, rows: Array) -> Training:
        frame = self.frame.iloc[rows].reset_index(drop=True)
        return self.named.training(frame[self.predictors], frame)

    def even_rows(self) -> Array:
        """Those of the pilot that every row had the same chance to be among."""
        lottery, rows = self.drawn.lottery, self.drawn.rows
        return np.flatnonzero(lottery.draws(rows.places) < lottery.rates_of(rows.cells).min())

    def weighted_pilot(self) -> Training:
        """With survey weights that make up for the favour to rare classes."""
        rows = self.pilot_rows
        pilot, rates = self.take(rows), self.drawn.lottery.rates_of(self.drawn.rows.cells)[rows]
        if rates.min() == rates.max():
            return pilot
        weights = pd.Series(rates.min() / rates) * (1 if pilot.sample_weight is None else pilot.sample_weight)
        weights.attrs["weight_kind"] = "survey"
        return pilot._replace(sample_weight=weights)


@dataclass(frozen=True, eq=False)
class Pilot(Table):
    """The pilot's columns, which tell a learner that they stand for a `long` table."""

    long: LongTable | None = None


def are_by_name(X: Any, y: Any) -> bool:
    """Whether `X` is still to be read, and holds `y`. A lazy Polars frame may also come with the values of `y`."""
    return is_unread(X) and (are_names(y) or lazy_library(X) != "polars")


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(1 << 16))


def training_rows(given: Training, learner: Any) -> Training:
    """The arguments of `fit` with values in the place of names. Of a long table, they are those of its pilot."""
    found: LongTable | Training = given.X if isinstance(given.X, LongTable) else given
    if are_by_name(given.X, given.y):
        seed = seed_from(learner._generator()) if learner.reads_parts else None
        found = read_by_names(given, seed, getattr(learner, "n_jobs", None))[0]
    if isinstance(found, Training):
        return found
    pilot = found.take(found.pilot_rows)
    table = Table.of(pilot.X)
    return pilot._replace(X=Pilot(table.columns, table.n_rows, table.named, found))


def read_by_names(
    given: Training, seed: int | None, n_jobs: int | None, even_samples: float = 0, **more: Any
) -> tuple[LongTable | Training, pd.DataFrame]:
    """A short table is read whole, and without a `seed` any table is. The frame has all the columns."""
    parts = None if seed is None else parts_if_large(given.X, ReadOptions(), n_jobs)
    with open_table(parts or given.X, ReadOptions()) as file:
        named = Named.of(given, file.raw.names, **more)
        predictors = [name for name in file.raw.names if name not in named.describing_rows]
        drawn = parts and draw(parts, file.raw.names, named.stratum, seed or 0, even_samples)
        frame = named.expected_in(drawn.rows.file if drawn else file).frame()
    predictors = [name for name in predictors if name in frame]
    return LongTable(drawn, frame, named, predictors) if drawn else named.training(frame[predictors], frame), frame
