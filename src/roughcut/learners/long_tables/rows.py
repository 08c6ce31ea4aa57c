"""From a batch of cells to the cases that a learner's pass takes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from roughcut._core.arrays import Array
from roughcut.formats.parts.passes import Batch
from roughcut.learners.long_tables.long_table import Choice
from roughcut.learners.long_tables.outcomes import NO_CLASS, OutcomeReader
from roughcut.table import Cases, Column, Table
from roughcut.table.schema import ColumnSchema, Schema
from roughcut.table.target import Classes
from roughcut.table.unlabelled import Unlabelled
from roughcut.table.weights import WeightKind


@dataclass(frozen=True, kw_only=True, eq=False)
class RowReader:
    """It reads the columns of the `schema` and may `finish` each. It takes the usable rows that are `kept`.

    Weights are multiplied by the `weight_scale`. The rows at some places have `other_outcomes` than those written.
    """

    outcomes: OutcomeReader
    schema: Schema
    class_weights: Array
    kept: Choice | None = None
    finish: Callable[[ColumnSchema, Column], Column] | None = None
    weight_kind: WeightKind = "counts"
    weight_scale: float = 1.0
    other_outcomes: dict[int, Any] = field(default_factory=dict)

    @property
    def columns(self) -> set[str]:
        return {*self.outcomes.columns, *(own.name for own in self.schema), *(self.kept.columns if self.kept else ())}

    def read(self, batch: Batch, drops: bool = True) -> tuple[Cases, Unlabelled]:
        """With the rows that have no outcome, whether kept or not.

        Unless it `drops` the rows that are not kept, they only lose their weight, which saves copying all others.
        """
        target, (y, weights) = self.outcomes.target, self.outcomes.read(batch)
        for place, outcome in self.other_outcomes.items():
            y[batch.places == place] = outcome
        known, is_weighted = target.known(y), self.outcomes.named.weight is not None
        unlabelled = Unlabelled.at(batch.places[y == NO_CLASS if isinstance(target, Classes) else ~known])
        usable = known & (weights > 0) if is_weighted else known
        weights = weights * self.weight_scale if is_weighted else weights
        if self.kept and not (is_kept := self.kept(batch)).all():
            usable, weights = (usable & is_kept, weights) if drops else (usable, weights * is_kept)
        rows, places = None if usable.all() else usable, batch.places
        if rows is not None:
            y, weights, places = y[rows], weights[rows], places[rows]
        table = Table(tuple(self._finished(own, rows) for own in batch.columns(self.schema).values()), len(y))
        cases = Cases(table, y, target, weights, self.class_weights, rows=places, weight_kind=self.weight_kind)
        return cases, unlabelled

    def _finished(self, column: Column, rows: Array | None) -> Column:
        column = column if column.marks is None else replace(column, marks=None)
        column = column if rows is None else column.take(rows)
        return self.finish(self.schema[column.name], column) if self.finish else column
