"""The CSV of `roughcut predict`: the input's cells, then what the model says."""

import codecs
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, note
from roughcut._core.progress import Progress
from roughcut._core.text import counted
from roughcut.formats.csv_output import PLAIN_CSV, CsvStyle, csv_header, csv_lines
from roughcut.formats.options import ReadOptions, matching_name
from roughcut.formats.raw import text_columns
from roughcut.formats.reading import TableFile, open_table
from roughcut.rules import RuleSet
from roughcut.rules.changes.choices import choices_of
from roughcut.rules.changes.goals import read_goal
from roughcut.rules.changes.turning import changes_in_words, note_unproven, read_fixed, turned
from roughcut.rules.model.measured_answers import Extras, result_columns, result_names
from roughcut.rules.model.model import exposure_schema, predicted_outcomes, score, with_exposure_column
from roughcut.rules.model.points import scale_of, total_points
from roughcut.rules.reasons.plan import plan_reasons
from roughcut.rules.reasons.ranking import rank_reasons
from roughcut.rules.text.explanation import explain_in_words
from roughcut.table import Column, Label, Table, label_text
from roughcut.table.measured import read_exposures
from roughcut.table.numerals import shown_mark
from roughcut.table.reader import completed
from roughcut.table.target import Classes
from roughcut.table.unseen import Unseen, can_be_unseen
from roughcut.workflows.outputs import FilePath

UNSEEN = "unseen"


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """What the user has asked for, and whether the output goes to a `terminal`."""

    extras: Extras
    explain: bool
    allow_unseen: bool
    terminal: bool
    like_input: bool = False
    reasons: int | None = None
    towards: Label | None = None
    changes_to: Label | None = None
    fixed: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.towards is not None and self.reasons is None:
            raise RoughcutError("--towards applies only with --reasons.")
        if self.fixed and self.changes_to is None:
            raise RoughcutError("--fixed applies only with --changes-to.")


@dataclass(frozen=True)
class _Batch:
    """The file's `cells`, its used `columns` with their gaps, the `table` that the rules take, and any `exposures`."""

    cells: pa.Table
    columns: dict[str, Column]
    table: Table
    exposures: Array | None = None


class _Changes:
    """The column of changes."""

    def __init__(self, model: RuleSet, wishes: Wishes) -> None:
        self._model, self._goal, self.n_unproven = model, read_goal(model, wishes.changes_to), 0
        self._fixed = read_fixed(model, wishes.fixed)

    def of(self, batch: _Batch) -> pa.Array:
        turn = turned(self._model, batch.table, self._goal, choices_of(self._model, self._fixed, batch.columns))
        self.n_unproven += turn.n_unproven
        return pa.array(changes_in_words(turn, batch.columns, batch.table.n_rows), pa.string())


def prediction_csv(
    model: RuleSet, data: FilePath, options: ReadOptions, wishes: Wishes
) -> Generator[bytes, None, None]:
    """The output piece by piece, so that memory does not grow with the file."""
    with open_table(data, replace(options, keep_empty_rows=True)) as file:
        yield from _pieces(model, file, wishes, _style_of(file, options) if wishes.like_input else PLAIN_CSV)


def _style_of(file: TableFile, options: ReadOptions) -> CsvStyle:
    """Where no number shows the decimal mark, semicolons stand for a decimal comma."""
    raw, usual = file.raw, CsvStyle(";", ",") if file.raw.semicolons else PLAIN_CSV
    head = None if raw.exact else next(raw.stream(), None)
    shown = (shown_mark(column) for _, column in (() if head is None else text_columns(head)))
    return CsvStyle(raw.separator or usual.separator, options.decimal or next(filter(None, shown), usual.decimal))


def _pieces(model: RuleSet, file: TableFile, wishes: Wishes, style: CsvStyle) -> Iterator[bytes]:
    marks_unseen, terminal = can_be_unseen(model.schema), wishes.terminal
    plan = None if wishes.reasons is None else plan_reasons(model, wishes.reasons, wishes.towards)
    changes = None if wishes.changes_to is None else _Changes(model, wishes)
    added = result_names(model, wishes.extras) + ["points"] * bool(scale_of(model))
    added += ["rules", "explanation"] * wishes.explain + (plan.column_names if plan else [])
    added += ["changes"] * bool(changes) + [UNSEEN] * marks_unseen
    header = csv_header([*_renamed(file.raw.names, added), *added], terminal=terminal, style=style)
    if wishes.like_input and not terminal:
        header = codecs.BOM_UTF8 + header  # Without it, Excel takes UTF-8 for the system's own encoding.
    unseen, must_check, n_blank = Unseen(model.schema), not wishes.allow_unseen, 0
    with Progress("predicting") as progress:
        for batch in _batches(model, file):
            cells, table = batch.cells, batch.table
            marked = unseen.add(completed(model.schema, batch.columns, len(cells), may_have_gaps=False))
            if must_check and unseen.are_most:
                _check_unseen(model, file)
                must_check = False
            n_blank += _count_blank_rows(batch)
            columns = [*cells.columns, *_answers(model, table, batch.exposures, wishes)]
            columns += rank_reasons(model, plan, table).columns() if plan else []
            columns += [changes.of(batch)] if changes else []
            columns += [_names_by_row(marked, len(cells))] if marks_unseen else []
            # The header waits for the first rows, so that a file that cannot be read gives no output at all.
            yield header + csv_lines(columns, terminal=terminal, style=style)
            header = b""
            if not terminal:
                progress.update(f"{unseen.n_rows:,} rows")
    yield header
    note_unproven(changes.n_unproven if changes else 0)
    if n_blank:
        note(
            f"In {counted(n_blank, 'row')}, every column that the rules use is missing. Such a row is still predicted, "
            "so remove it if it is not a case."
        )
    if unseen.n_marked or unseen.rows_by_code:
        note(f"{unseen} The output's column {UNSEEN!r} marks those rows.")


def _count_blank_rows(batch: _Batch) -> int:
    """Such as a spacer, or a row of units. One missing value alone is no sign of that."""
    if len(batch.columns) < 2:
        return 0
    first, *others = batch.columns.values()
    rows = np.flatnonzero(first.missing)
    for column in others:
        rows = rows[column.take(rows).missing]
    return len(rows)


def _check_unseen(model: RuleSet, file: TableFile) -> None:
    """Refuse a file in which most rows hold an unseen value. It is judged whole, as its first rows may be unlike it."""
    unseen = Unseen(model.schema)
    for _, table in file.batches_by(model.schema):
        unseen.add(table)
    if unseen.are_most:
        raise RoughcutError(f"In {file.raw.source}, {unseen} Spell them as in fit, or go on with --allow-unseen.")


def _batches(model: RuleSet, file: TableFile) -> Iterator[_Batch]:
    """Each with its rows' exposures, if the model and the file have them."""
    exposure, first_row = exposure_schema(model), 0
    if exposure is not None and not matching_name(exposure.name, file.raw.names):
        note(f"{file.raw.source} has no column {exposure.name!r}, so each prediction is for an exposure of 1.")
        exposure = None
    schema = model.schema if exposure is None else with_exposure_column(model)
    for cells, (columns,) in file.batches_with_gaps(schema):
        table, exposures = completed(schema, columns, len(cells)), None
        if exposure is not None:
            rows = range(first_row, first_row + len(cells))
            exposures = read_exposures(pd.Series(table.columns[-1].floats(), rows, name=exposure.name))
            table = replace(table, columns=table.columns[:-1])
        yield _Batch(cells, columns, table, exposures)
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
    points = [total_points(model, table)] if scale_of(model) else []
    return [pa.array(map(label_text, labels), pa.string()).take(codes), *scored.predictions.T, *points, *explanations]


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
