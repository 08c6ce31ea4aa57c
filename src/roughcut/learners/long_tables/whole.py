"""All the rows of a long table, as `Cases` asks for them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.formats.parts.layout import Parts
from roughcut.formats.parts.passes import Batch, add_up
from roughcut.learners.long_tables.rows import RowReader
from roughcut.rules.preparation import as_learners_see_it
from roughcut.table import Cases
from roughcut.table.cases import Sums
from roughcut.table.schema import Schema
from roughcut.table.weights import WeightKind
from roughcut.table.wild_values import tamed


@dataclass(frozen=True, kw_only=True, eq=False)
class WholeInParts:
    """`own_weights` are those that the pilot's rows have in the table. See `Whole` for the rest."""

    parts: Parts
    reader: RowReader
    own_weights: Array
    n_rows: int
    counts: Array
    held_out_counts: Array
    tally: Array
    category_sizes: Mapping[str, Mapping[str | None, float]]
    extremes: Cases

    @property
    def weight_kind(self) -> WeightKind:
        return self.reader.weight_kind

    @property
    def weight_scale(self) -> float:
        return self.reader.weight_scale

    @property
    def n_observations(self) -> float:
        return float(self.counts.sum()) if self.weight_kind == "counts" else self.n_rows

    def sample(self, cases: Cases, size: int, rng: np.random.Generator) -> Cases:
        # A row was drawn with all the cases that it counts, so they are one observation of the table.
        kind: WeightKind = "counts" if (self.own_weights == 1).all() else "survey"
        pilot = replace(cases, whole=None, weights=self.own_weights, weight_kind=kind)
        shares = pilot.counts / pilot.counts.sum()
        factors = self.counts / self.counts.sum() / np.where(shares > 0, shares, np.inf)
        return replace(pilot, class_weights=cases.class_weights * factors).sample(size, rng)

    def add_up(self, cases: Cases, function: Callable[[Cases], Sums], columns: Collection[str]) -> Sums:
        reader = replace(
            self.reader,
            outcomes=replace(self.reader.outcomes, target=cases.target),
            schema=Schema(tuple(own for own in self.reader.schema if own.name in columns)),
            class_weights=cases.class_weights,
        )
        return add_up(self.parts, partial(_of_batch, reader, function), reader.columns, "a pass over all rows")

    def read_by(self, schema: Schema) -> Self:
        return replace(self, reader=replace(self.reader, schema=schema, finish=as_learners_see_it))

    def tamed(self, cases: Cases) -> Cases:
        """The pilot tells what is usual, and the extremes of all rows what is not."""
        given, is_extreme = self.extremes, np.isin(cases.positions, self.extremes.positions)
        outcomes = np.concatenate([given.y, cases.y[~is_extreme]])
        frequencies = np.concatenate([given.frequencies, np.ones(len(outcomes) - len(given))])
        tame = replace(given, y=tamed(outcomes, cases.target, frequencies)[: len(given)])
        y, changed = cases.y.copy(), np.flatnonzero(tame.y != given.y)
        y[is_extreme] = tame.y[np.searchsorted(tame.positions, cases.positions[is_extreme])]
        reader = replace(self.reader, other_outcomes={int(tame.positions[at]): tame.y[at] for at in changed})
        whole = replace(self, reader=reader, extremes=tame, tally=self.tally - (given.tally - tame.tally))
        return replace(cases, y=y, whole=whole)


def _of_batch(reader: RowReader, function: Callable[[Cases], Sums], batch: Batch) -> Sums:
    cases = reader.read(batch, drops=False)[0]
    return function(cases) if len(cases) else None  # type: ignore[return-value]
