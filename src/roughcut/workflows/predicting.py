"""The CSV of `roughcut predict`: the input's cells, then what the model says."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, note
from roughcut._core.progress import Progress
from roughcut.formats.csv_output import csv_header, csv_lines
from roughcut.formats.options import ReadOptions, matching_name
from roughcut.formats.reading import TableFile, open_table
from roughcut.rules import RuleSet
from roughcut.rules.model.measured_answers import Extras, result_columns, result_names
from roughcut.rules.model.model import exposure_schema, predicted_outcomes, score, with_exposure_column
from roughcut.rules.text.explanation import explain_in_words
from roughcut.table import Table, label_text
from roughcut.table.measured import read_exposures
from roughcut.table.target import Classes
from roughcut.table.unseen import Unseen, watched_columns
from roughcut.workflows.outputs import FilePath

UNSEEN = "unseen"


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """What the user has asked for, and whether the output goes to a `terminal`."""

    extras: Extras
    explain: bool
    allow_unseen: bool
    terminal: bool


def prediction_csv(
    model: RuleSet, data: FilePath, options: ReadOptions, wishes: Wishes
) -> Generator[bytes, None, None]:
    """The output piece by piece, so that memory does not grow with the file."""
    with open_table(data, replace(options, keep_empty_rows=True)) as file:
        yield from _pieces(model, file, wishes)


def _pieces(model: RuleSet, file: TableFile, wishes: Wishes) -> Iterator[bytes]:
    marks_unseen, terminal = bool(watched_columns(model.schema)), wishes.terminal
    added = result_names(model, wishes.extras) + ["rules", "explanation"] * wishes.explain + [UNSEEN] * marks_unseen
    header = csv_header([*_renamed(file.raw.names, added), *added], terminal=terminal)
    unseen, must_check = Unseen(model.schema), not wishes.allow_unseen
    with Progress("predicting") as progress:
        for cells, table, exposures in _batches(model, file):
            marked = unseen.add(table)
            if must_check and unseen.are_most:
                _check_unseen(model, file)
                must_check = False
            columns = [*cells.columns, *_answers(model, table, exposures, wishes)]
            columns += [_names_by_row(marked, len(cells))] if marks_unseen else []
            # The header waits for the first rows, so that a file that cannot be read gives no output at all.
            yield header + csv_lines(columns, terminal=terminal)
            header = b""
            if not terminal:
                progress.update(f"{unseen.n_rows:,} rows")
    yield header
    if unseen.n_marked:
        note(f"{unseen} The output's column {UNSEEN!r} marks those rows.")


def _check_unseen(model: RuleSet, file: TableFile) -> None:
    """Refuse a file in which most rows hold an unseen value. It is judged whole, as its first rows may be unlike it."""
    unseen = Unseen(model.schema)
    for _, table in file.batches_by(model.schema):
        unseen.add(table)
    if unseen.are_most:
        raise RoughcutError(f"In {file.raw.source}, {unseen} Spell them as in fit, or go on with --allow-unseen.")


def _batches(model: RuleSet, file: TableFile) -> Iterator[tuple[pa.Table, Table, Array | None]]:
    """Each with its rows' exposures, if the model and the file have them."""
    exposure, first_row = exposure_schema(model), 0
    if exposure is None or not matching_name(exposure.name, file.raw.names):
        if exposure is not None:
            note(f"{file.raw.source} has no column {exposure.name!r}, so each prediction is for an exposure of 1.")
        yield from ((cells, table, None) for cells, table in file.batches_by(model.schema))
        return
    for cells, table in file.batches_by(with_exposure_column(model)):
        exposures = pd.Series(table.columns[-1].floats(), range(first_row, first_row + len(cells)), name=exposure.name)
        yield cells, replace(table, columns=table.columns[:-1]), read_exposures(exposures)
        first_row += len(cells)


def _answers(model: RuleSet, table: Table, exposures: Array | None, wishes: Wishes) -> list[Any]:
    scored = score(model, table, explain=wishes.explain)
    predicted, explanations = (
        predicted_outcomes(model, scored),
        explain_in_words(model, scored) if wishes.explain else (),
    )
    if not isinstance(model.target, Classes):
        return [*result_columns(model, predicted, exposures, wishes.extras), *explanations]
    codes, labels = pd.factorize(predicted)
    return [pa.array(map(label_text, labels), pa.string()).take(codes), *scored.predictions.T, *explanations]


def _names_by_row(marked: dict[str, Array], n_rows: int) -> pa.Array:
    """For each row, the columns in which it holds an unseen value."""
    if not marked:
        return pa.nulls(n_rows, pa.string())
    names = np.full(n_rows, "", dtype=object)
    for name, rows in marked.items():
        names[rows] = np.where(names[rows] == "", "", names[rows] + "; ") + name
    return pa.array(names, pa.string())


def _renamed(names: list[str], added: list[str]) -> list[str]:
    taken, result = {*names, *added}, list(names)
    for at, name in enumerate(names):
        if name in added:
            while result[at] in taken:
                result[at] += "_input"
            note(f"The input's column {name!r} is called {result[at]!r} in the output.")
    return result
