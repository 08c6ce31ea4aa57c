"""Scoring a fitted model on a long table. Rows with nearly the same score and outcome are merged into counts.

They are placed on a grid, which is made coarser until few enough cells are filled. A random row of each cell then
stands for all the cell's rows, so every figure is found as it is for any table of counts.
"""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import logit

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, RoughcutWarning, listing, note
from roughcut._core.text import counted
from roughcut.evaluation.held_out import cases_for, evaluate_fitted, rule_tallies, with_dependence
from roughcut.evaluation.segments import column_of
from roughcut.formats.parts import finding
from roughcut.formats.parts.drawing import Drawn, draw, held_rows
from roughcut.formats.parts.layout import Parts
from roughcut.formats.parts.named import Named, Training
from roughcut.formats.parts.passes import Batch, add_up, header_of, naming_rows
from roughcut.formats.raw import Declared
from roughcut.formats.reading import TableFile
from roughcut.formats.room import stacked
from roughcut.learners.long_tables.outcomes import OutcomeReader
from roughcut.rules import RuleSet
from roughcut.rules.model.model import score
from roughcut.table import Cases, Column, label_text
from roughcut.table.arrow_cells import text_hashes
from roughcut.table.guards import Guards
from roughcut.table.measured import Measured, Quantity, Survival, with_exposure
from roughcut.table.row_hash import uniforms
from roughcut.table.schema import Schema
from roughcut.table.target import Classes
from roughcut.table.unlabelled import Unlabelled, value_for
from roughcut.table.unseen import Unseen
from roughcut.table.weight_sums import Size
from roughcut.table.weights import stated_kind

MOST_CELLS = 100_000
# The finest grid has this many steps to a unit. After so many doublings, only the sign of a number is left.
_STEPS, _MOST_DOUBLINGS = 1 << 16, 30
# With more values than this in the column to report by, too few rows could be merged.
_MOST_SEGMENTS = 1000
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SURE = 1e-15
_TIED = (
    "Some rows look like copies, or like one unit's. In so large a table each still counts as a case of its own, so "
    "the intervals are too narrow. Remove the copies, or give --group."
)


@dataclass(frozen=True, eq=False)
class _Cells:
    """For each filled cell: the row that stands for it, with its place and its lot, and the weight of all its rows.

    `squares` are the sums of their squared weights.
    `labels` never merge. `points` has the steps on each axis of the finest grid, which has been `doubled` so often.
    """

    rows: pa.Table
    places: Array
    lots: Array
    weights: Array
    squares: Array
    labels: Array
    points: Array
    doubled: int = 0

    def __add__(self, other: Self) -> "_Cells":
        names = ("places", "lots", "weights", "squares", "labels", "points")
        both = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in names}
        rows = stacked("the table", [self.rows, other.rows])
        return _Cells(rows, **both, doubled=max(self.doubled, other.doubled)).merged()

    def merged(self) -> "_Cells":
        for doubled in range(self.doubled, _MOST_DOUBLINGS + 1):
            keys = self.labels
            for axis in self.points.T:
                keys = _mixed(keys, axis >> doubled)
            cells, filled = pd.factorize(keys)
            if len(filled) <= MOST_CELLS:
                break
        lowest = np.full(len(filled), np.inf)
        np.minimum.at(lowest, cells, self.lots)
        won = np.flatnonzero(self.lots == lowest[cells])
        won = np.sort(won[np.unique(cells[won], return_index=True)[1]])
        weights, squares = (np.bincount(cells, own)[cells[won]] for own in (self.weights, self.squares))
        return _Cells(
            self.rows.take(won),
            self.places[won],
            self.lots[won],
            weights,
            squares,
            self.labels[won],
            self.points[won],
            doubled,
        )


def _mixed(keys: Array, more: Array) -> Array:
    keys = (keys + more.astype(np.uint64)) * _MIXER
    return np.asarray(keys ^ (keys >> np.uint64(29)))


@dataclass(frozen=True, eq=False)
class _Sums:
    cells: _Cells
    size: Size
    unlabelled: Unlabelled
    by_rule: Array
    unseen: Unseen

    def __add__(self, other: Self) -> "_Sums":
        names = ("cells", "size", "unlabelled", "by_rule", "unseen")
        return _Sums(*(getattr(self, name) + getattr(other, name) for name in names))


@dataclass(frozen=True, eq=False)
class _Pass:
    """Amounts are measured from the `centre`, and they and the exposures in their `units`."""

    model: RuleSet
    outcomes: OutcomeReader
    centre: float
    units: tuple[float, float]

    def __call__(self, batch: Batch) -> _Sums:
        model, target, by = self.model, self.outcomes.target, self.outcomes.named.by
        y, weights = self.outcomes.read(batch)
        rows = np.flatnonzero(target.known(y) & (weights > 0))
        table, unseen = batch.table(model.schema)
        cases = Cases(table.take(rows), y[rows], target, weights[rows], np.ones(target.n_strata))
        labels, axes = self._grid(cases)
        labels = _mixed(labels, text_hashes(by, batch.cells[by])[rows]) if by else labels
        # The lowest lot is a row's with a chance in proportion to its weight.
        lots = -np.log1p(-uniforms(batch.places[rows], 0)) / cases.weights
        points = np.floor(np.arcsinh(np.column_stack(axes)) * _STEPS).astype(np.int64)
        own = cases.weights
        cells = _Cells(batch.cells.take(rows), batch.places[rows], lots, own, own**2, labels, points).merged()
        by_rule = rule_tallies(model, cases)
        return _Sums(cells, Size.of(cases.weights), Unlabelled.at(batch.places[~target.known(y)]), by_rule, unseen)

    def _grid(self, cases: Cases) -> tuple[Array, list[Array]]:
        """What must be equal for two rows to merge, and what must be close."""
        scored, y, target = score(self.model, cases.table), cases.y, cases.target
        predictions, labels = scored.predictions, np.zeros(len(y), dtype=np.uint64)
        if isinstance(target, Classes):
            for own in (y, self.model.decision.choose(predictions), np.where(scored.in_part, 2, scored.answered)):
                labels = _mixed(labels, own)
            positive, n_classes = self.model.decision.positive, predictions.shape[1]
            shares = [predictions.max(axis=1) if positive is None else predictions[:, positive]]
            if n_classes > 2:
                shares += [predictions[np.arange(len(y)), np.minimum(y, n_classes - 1)]]
                shares += [predictions @ uniforms(np.arange(n_classes), 1)]
            return labels, [logit(np.clip(own, _SURE, 1 - _SURE)) for own in shares]
        amounts, exposures = (y["amount"] - self.centre) / self.units[0], y["exposure"] / self.units[1]
        if isinstance(target, Quantity) and not target.relative:
            return labels, [(predictions[:, 0] - self.centre) / self.units[0], amounts]
        usual = 1.0 if isinstance(target, Survival) else self.units[0] / self.units[1]
        axes = [np.log(np.maximum(predictions[:, 0] / usual, _SURE))]
        if isinstance(target, Quantity):
            return labels, [*axes, np.log(y["amount"] / self.units[0])]
        return _mixed(labels, y["amount"] > 0), [*axes, amounts, exposures]


@dataclass(frozen=True, eq=False)
class LongCheck:
    """The merged `rows`, with their weights, and their `by`. The rules' tallies and the sizes are exact.

    Survey weights are scaled to add up to the table's rows, and have the `heaviness` of `Evaluation`. `are_tied` says
    that rows look like copies or like one unit's, which merged rows cannot allow for.
    """

    rows: Training
    weight_kind: str
    by: Column | None
    is_weighted: bool
    heaviness: Array | None
    are_tied: bool
    by_rule: Array
    n_rows: int
    n_scored: int

    def evaluation_of(self, model: RuleSet) -> Any:
        """The model must have the scores of that which merged the rows. It may decide otherwise."""
        rows, guards = self.rows, {"weight_kind": self.weight_kind, "copies": False, "keep_columns": True}
        with warnings.catch_warnings(action="ignore", category=RoughcutWarning):
            result = evaluate_fitted(
                model, rows.X, with_exposure(rows.y, rows.exposure), rows.sample_weight, None, guards
            )
        merged = f"Rows with nearly the same score and outcome were merged, into {counted(len(rows.y), 'count')}."
        design = f"The model as it is, on {counted(self.n_scored, 'labelled row')}"
        reasons = (merged, *(result.reasons if self.is_weighted else ()), *[_TIED] * self.are_tied)
        if self.heaviness is not None:
            at = result.positions
            result = replace(result, weights=rows.sample_weight[at], heaviness=self.heaviness[at])
        return replace(result, design=design, reasons=reasons)._split_by(self.by)


def declared_target(model: RuleSet) -> Declared:
    """How to read the target, so that its values are the model's classes, or numbers."""
    if not isinstance(model.target, Classes):
        return Declared("number")
    kinds = {type(label) for label in model.classes}
    kind = "boolean" if kinds == {bool} else "category" if str in kinds else "number"
    return Declared(kind, tuple(map(label_text, model.classes)))


def typed_for(model: RuleSet, file: TableFile, named: Named, only_used: bool = False) -> tuple[Training, pd.DataFrame]:
    """The rows as the model reads them, and a frame of the named columns."""
    named.expected_in(file).expect({named.target: declared_target(model)})
    frame = file.frame([name for name in file.raw.names if name in (*named.describing_rows, named.by)])
    X = file.frame_by(model.schema)
    return named.training(X if only_used else with_other_columns(X, file, model.schema), frame), frame


def with_other_columns(X: pd.DataFrame, file: TableFile, schema: Schema) -> pd.DataFrame:
    """Columns that no rule uses can show that rows are copies or units, but must not stop them from being scored."""
    others = _unused_columns(file, schema)
    with suppress(RoughcutError), warnings.catch_warnings(action="ignore", category=RoughcutWarning):
        if others:  # Joined at once, as `assign` takes time for each pair of columns.
            joined = pd.concat([X, file.frame(others)], axis=1)
            joined.attrs = X.attrs
            return joined
    return X


def _unused_columns(file: TableFile, schema: Schema) -> list[str]:
    present = set(file.raw.names) - set(file.raw.clashes)
    return [own.name for own in schema if not own.used and own.name in present]


def check_long(
    model: RuleSet, parts: Parts, named: Named, weight_kind: str | None, copies: bool | None = None
) -> LongCheck | None:
    """None if the table is short, or if its rows cannot be merged: the interval of groups needs each group's rows.

    So does that of copies and units. A table that has them is left to be read whole, unless it is large.
    """
    header = header_of(parts)
    columns = {*header.names_for(model.schema), *named.describing_rows, *filter(None, [named.by])}
    in_pilot = sorted({*columns, *_unused_columns(header, model.schema)})
    if named.groups or not (drawn := draw(parts, in_pilot, named.stratum, 0)):
        return None
    with naming_rows(drawn.rows), warnings.catch_warnings(action="ignore", category=RoughcutWarning):
        pilot, frame = typed_for(model, drawn.rows.file, named)
        cases = cases_for(model, pilot.X, with_exposure(pilot.y, pilot.exposure), pilot.sample_weight)
    if named.by and (frame[named.by].nunique() > _MOST_SEGMENTS or "survey" in (cases.weight_kind, weight_kind)):
        return None
    as_stated = replace(cases, weight_kind="survey") if weight_kind == "survey" else cases
    screened = with_dependence(as_stated, pilot.X, Guards(copies=copies))
    are_tied = screened.copies is not None or screened.groups is not None
    if are_tied and _cell_bytes(drawn) <= finding.LARGE_BYTES:
        return None
    each_batch = _Pass(model, OutcomeReader.of(cases.target, named, drawn.rows, frame), *_centre_and_units(cases))
    sums = add_up(drawn.parts, each_batch, columns, "scoring")
    kind = sums.size.kind(stated_kind(weight_kind, None))
    _note(model, cases, sums, named)
    with warnings.catch_warnings(action="ignore", category=RoughcutWarning):
        rows, frame = typed_for(
            model, held_rows(drawn.parts, sums.cells.rows, sums.cells.places).file, named, only_used=True
        )
    scale = sums.size.rows / sums.size.weight if kind == "survey" else 1
    return LongCheck(
        rows=rows._replace(sample_weight=sums.cells.weights * scale),
        weight_kind=kind,
        by=column_of(named.by, frame, len(frame), model) if named.by else None,
        is_weighted=named.weight is not None,
        heaviness=scale * sums.cells.squares / sums.cells.weights if kind == "survey" else None,
        are_tied=are_tied,
        by_rule=sums.by_rule * scale,
        n_rows=drawn.n_rows - sums.unlabelled.n_rows,
        n_scored=sums.size.rows,
    )


def _cell_bytes(drawn: Drawn) -> float:
    """About what the whole table takes, of which a lazy one shows only the columns that were drawn."""
    return float(drawn.parts.n_bytes or drawn.rows.cells.nbytes * drawn.n_rows / len(drawn.rows))


def _centre_and_units(cases: Cases) -> tuple[float, tuple[float, float]]:
    if not isinstance(cases.target, Measured):
        return 0.0, (1.0, 1.0)
    amounts, is_plain = cases.y["amount"], isinstance(cases.target, Quantity) and not cases.target.relative
    centre = float(np.median(amounts)) * is_plain
    sizes = (np.abs(own)[own != 0] for own in (amounts - centre, cases.y["exposure"]))
    amount, exposure = (float(np.median(own)) if len(own) else 1.0 for own in sizes)
    return centre, (amount, exposure)


def _note(model: RuleSet, pilot: Cases, sums: _Sums, named: Named) -> None:
    sums.unlabelled.note(value_for(named.target))
    if sums.unseen.is_news:
        note(str(sums.unseen), sums.unseen.shareable)
    if isinstance(model.target, Classes) and (unknown := pilot.classes[len(model.classes) :]):
        note(
            f"The model does not know the class {listing(unknown)}; such rows count as errors.",
            shareable="The model does not know the class of some rows; such rows count as errors.",
        )
