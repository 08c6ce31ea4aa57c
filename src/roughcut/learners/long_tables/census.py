"""What a sample cannot say: the exact counts of the strata and of the categories, and the farthest outcomes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.formats.parts.drawing import ValueSizes
from roughcut.formats.parts.passes import Batch
from roughcut.learners.long_tables.rows import RowReader
from roughcut.table import Cases, Table, label_text
from roughcut.table.measured import Counts, Quantity, rates_of
from roughcut.table.unlabelled import Unlabelled
from roughcut.table.weight_sums import Size
from roughcut.table.wild_values import MOST_WILD

# Of a column with more categories than this, only the pilot's are known.
_MOST_CATEGORIES = 50_000


@dataclass(frozen=True, eq=False)
class Census:
    """`counts` and `tally` are as in `Cases`. The `extremes` are the rows that could be wild, without their columns."""

    size: Size
    unlabelled: Unlabelled
    counts: Array
    tally: Array
    categories: Mapping[str, ValueSizes]
    extremes: Cases

    def __add__(self, other: Self) -> Self:
        both = {
            name: np.concatenate([getattr(self.extremes, name), getattr(other.extremes, name)])
            for name in ("y", "weights", "rows")
        }
        return type(self)(
            self.size + other.size,
            self.unlabelled + other.unlabelled,
            self.counts + other.counts,
            self.tally + other.tally,
            {name: own + other.categories[name] for name, own in self.categories.items()},
            _extremes(replace(self.extremes, table=Table((), len(both["y"])), **both)),  # type: ignore[arg-type]
        )


def census_of(reader: RowReader, batch: Batch) -> Census:
    cases, unlabelled = reader.read(batch)
    categories = {
        column.name: ValueSizes.of(column.values + 1, [None, *map(label_text, column.levels)], _MOST_CATEGORIES)
        for column in cases.table
    }
    size = (
        Size.of(cases.weights) if reader.outcomes.named.weight else Size(len(cases), len(cases), len(cases), np.ones(1))
    )
    return Census(size, unlabelled, cases.counts, cases.tally, categories, _extremes(cases))


def _extremes(cases: Cases) -> Cases:
    """A few more at each end than can be wild, so that the others' limits show. Of equal ones, the first."""
    rows = [np.arange(0)]
    if isinstance(cases.target, Quantity | Counts):
        is_exposed = isinstance(cases.target, Counts) and cases.target.exposed
        measures = [cases.y["amount"], *([cases.y["exposure"], rates_of(cases.y)] if is_exposed else [])]
        rows += [_lowest(sign * values) for values in measures for sign in (1, -1)]
    return replace(cases, table=Table((), len(cases))).take(np.unique(np.concatenate(rows)))


def _lowest(values: Array) -> Array:
    if len(values) <= MOST_WILD:
        return np.arange(len(values))
    near = np.flatnonzero(values <= np.partition(values, MOST_WILD)[MOST_WILD])
    return near[np.argsort(values[near], kind="stable")[: MOST_WILD + 1]]
