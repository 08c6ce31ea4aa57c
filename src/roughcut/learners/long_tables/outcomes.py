"""Reading each batch's outcomes and weights as those of the drawn rows were read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut.formats.parts.drawing import Text
from roughcut.formats.parts.named import Named
from roughcut.formats.parts.passes import Batch, naming_rows
from roughcut.table import Column, Table
from roughcut.table.arrow_cells import distinct_texts
from roughcut.table.column import as_series, positions_in
from roughcut.table.labels import read_labels
from roughcut.table.measured import Survival
from roughcut.table.measured_reading import read_events, refuse_rows
from roughcut.table.schema import ColumnSchema, Schema
from roughcut.table.target import Classes, Target

# The code of a row without a class, and of one whose class is not learned.
NO_CLASS, LEFT_OUT = -1, -2


def schema_like(columns: Sequence[Column]) -> Schema:
    """One that reads further rows as these were read."""
    return Schema(
        tuple(ColumnSchema(own.attribute, own.form, used=True, learned=True, categories=own.levels) for own in columns)
    )


@dataclass(frozen=True, eq=False)
class OutcomeReader:
    """`meanings` has the class or the event for each text. The `numbers` of the target and the weight have a schema.

    The `durations` among them are read as seconds.
    """

    target: Target
    named: Named
    meanings: Mapping[Text, float]
    numbers: Schema
    durations: frozenset[str]

    @classmethod
    def of(cls, target: Target, named: Named, drawn: Batch, frame: pd.DataFrame) -> Self:
        """The `drawn` rows, which are typed in the frame, hold every way in which a class or an event is written."""
        names = (
            [named.exposure, named.weight]
            if isinstance(target, Classes)
            else [named.target, named.exposure, named.weight]
        )
        numeric = [name for name in names if name]
        numbers = schema_like(Table.of(frame[numeric]).columns if numeric else ())
        durations = frozenset(name for name in numeric if frame[name].dtype.kind == "m")
        if isinstance(target, Classes):
            codes, labels = read_labels(frame[named.target], len(frame))
            known = positions_in(target.labels, labels)[codes]
            values = np.where(codes < 0, NO_CLASS, np.where(known < 0, LEFT_OUT, known))
        elif isinstance(target, Survival):
            values = read_events(frame[named.stratum], target.occurred)[0]
        else:
            return cls(target, named, {}, numbers, durations)
        codes, texts = distinct_texts(named.stratum, drawn.cells[named.stratum])
        distinct, rows = np.unique(codes, return_index=True)
        return cls(
            target, named, {texts[at]: values[row] for at, row in zip(distinct, rows, strict=True)}, numbers, durations
        )

    @property
    def columns(self) -> list[str]:
        return [self.named.stratum, *(own.name for own in self.numbers)]

    def read(self, batch: Batch) -> tuple[Array, Array]:
        """Each row's outcome as the target holds it, and its weight. A row without an outcome may have any weight."""
        numbers = {name: self._series(column) for name, column in batch.columns(self.numbers).items()}
        with naming_rows(batch):
            y = self._outcomes(batch, numbers)
            if self.named.weight is None:
                return y, np.broadcast_to(1.0, len(y))
            weights = numbers[self.named.weight].to_numpy(np.float64)
            is_bad = self.target.known(y) & ~(np.isfinite(weights) & (weights >= 0))
            refuse_rows(is_bad, numbers[self.named.weight], "weight", "weights must be finite and not negative")
        return y, weights

    def _series(self, column: Column) -> pd.Series:
        series = as_series(replace(column, marks=None)).rename(column.name)
        return pd.to_timedelta(series, unit="s") if column.name in self.durations else series

    def _outcomes(self, batch: Batch, numbers: Mapping[str, pd.Series]) -> Array:
        named = self.named
        if isinstance(self.target, Classes):
            return self._meant(batch, NO_CLASS)
        if isinstance(self.target, Survival):
            # One batch could not tell which value marks an event, so only its times are checked here.
            y = Survival().read({named.target: numbers[named.target], "": np.zeros(len(batch))}, len(batch))[1]
            y["amount"] = self._meant(batch, np.nan)
            return y
        return self.target.read({name: numbers[name] for name in (named.target, named.exposure) if name}, len(batch))[1]

    def _meant(self, batch: Batch, gap: float) -> Array:
        codes, texts = distinct_texts(self.named.stratum, batch.cells[self.named.stratum])
        return np.array([self.meanings.get(text, gap) for text in texts])[codes]
