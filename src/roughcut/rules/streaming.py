"""Applying a model to a table that is not in memory."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, note
from roughcut.formats.options import ReadOptions, matching_name
from roughcut.formats.parts.finding import parts_if_large, parts_of
from roughcut.formats.parts.joined import joined_parts
from roughcut.formats.parts.passes import Batch, add_up, header_of, naming_rows
from roughcut.formats.reading import TableFile, open_table
from roughcut.rules.model.model import Model, exposure_schema, predicted_outcomes, score
from roughcut.table.measured import read_exposures
from roughcut.table.schema import Schema
from roughcut.table.unseen import Unseen

# Each row in must give a row out.
_OPTIONS = ReadOptions(keep_empty_rows=True)


@dataclass(frozen=True, eq=False)
class _Answers:
    by_batch: list[Array]
    unseen: Unseen

    def __add__(self, other: Self) -> Self:
        return type(self)(self.by_batch + other.by_batch, self.unseen + other.unseen)


def used_columns(schema: Schema, X: Any) -> pd.DataFrame:
    """All rows of those columns, if they fit in memory."""
    if parts := parts_of(X, _OPTIONS):
        return TableFile(joined_parts(parts, header_of(parts).names_for(schema) or None), _OPTIONS).frame_by(schema)
    with open_table(X, _OPTIONS) as file:
        return file.frame_by(schema)


def answers(model: Model, X: Any, n_jobs: int | None, *, probabilities: bool, reads_exposure: bool = False) -> Array:
    """The probabilities or the predictions of all rows, of which only a batch is held at a time."""
    parts = parts_if_large(X, _OPTIONS, n_jobs)
    with open_table(parts or X, _OPTIONS) as file:
        own = exposure_schema(model) if reads_exposure else None
        exposure = Schema((own,) if own and matching_name(own.name, file.raw.names) else ())
        answer = partial(_answer, model, probabilities, exposure)
        if parts:
            found = add_up(parts, answer, [*file.names_for(model.schema), *file.names_for(exposure)], "predicting")
        else:
            found, first_row = _Answers([], Unseen(model.schema)), 0
            for cells, _ in file.batches_with_gaps():
                found, first_row = found + answer(Batch(cells, file, first_row, first_row)), first_row + len(cells)
            if not first_row:
                raise RoughcutError(f"There are no rows in {file.raw.source}.")
    if found.unseen.is_news:
        note(str(found.unseen))
    return np.concatenate(found.by_batch)


def _answer(model: Model, probabilities: bool, exposure: Schema, batch: Batch) -> _Answers:
    table, unseen = batch.table(model.schema)
    scored = score(model, table)
    found = scored.predictions if probabilities else predicted_outcomes(model, scored)
    for column in batch.columns(exposure).values():
        with naming_rows(batch):
            found = found * read_exposures(pd.Series(column.floats(), name=column.name))
    return _Answers([found], unseen)
