"""From suspects to pockets, and from pockets to cuts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import Threads
from roughcut.cuts.axes import FEW_CATEGORIES
from roughcut.cuts.optimised import SEARCH_ROWS
from roughcut.learners.rough_set.pockets.residuals import Expectation, Residuals
from roughcut.learners.rough_set.pockets.suspects import Conditions, Suspects
from roughcut.rules import Condition
from roughcut.rules.model.condition import condition_of_parts
from roughcut.table import Cases, Column, Table
from roughcut.table.attribute import UNNAMED
from roughcut.table.partition import Partition

MOST_POCKETS = 6
# A pass gives one box for each pair of columns, so a second pocket of that pair needs another.
_MOST_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class Pocket:
    """Its `rows` meet the conditions, and those of no earlier pocket. It passes as one by the chi-square `lead`."""

    conditions: Conditions
    rows: Array
    label: int
    lead: float


def may_have_pockets(cases: Cases) -> bool:
    """Whether the search for cuts saw only some rows, or only groups of some column's categories."""
    return cases.n_observations > SEARCH_ROWS or any(map(_has_many_categories, cases.table))


def find_pockets(
    cases: Cases, expectation: Expectation, fixed: Mapping[int, Partition], rng: np.random.Generator, threads: Threads
) -> list[Pocket]:
    """The most telling first. The columns in `fixed` keep the user's cuts."""
    usable = [at for at, column in enumerate(cases.table) if column.attribute.kind != "ignored"]
    residuals, pockets = Residuals(cases, expectation, len(usable)), list[Pocket]()
    suspects = Suspects(residuals, usable, fixed) if cases.n_observations > SEARCH_ROWS else None
    pooled = [column for at, column in enumerate(cases.table) if at not in fixed and _has_many_categories(column)]
    for _ in range(_MOST_ROUNDS if suspects else 1):
        proposed = [own for column in pooled for own in _odd_categories(residuals, column)]
        proposed += suspects.forms(rng, threads) if suspects else ()
        waiting = [max((_judged(residuals, own, label) for own in forms), key=_lead) for label, forms in proposed]
        n_before = len(pockets)
        while (waiting := [own for own in waiting if own.lead]) and len(pockets) < MOST_POCKETS:
            pockets.append(max(waiting, key=_lead))
            residuals.take(pockets[-1].rows)
            waiting = [_judged(residuals, own.conditions, own.label) for own in waiting]
        if len(pockets) in (n_before, MOST_POCKETS):
            break
    return pockets


def _lead(pocket: Pocket) -> float:
    return pocket.lead


def _has_many_categories(column: Column) -> bool:
    return column.attribute.kind == "category" and len(column.levels) > FEW_CATEGORIES


def _judged(residuals: Residuals, conditions: Conditions, label: int) -> Pocket:
    table = residuals.cases.table
    rows = residuals.rows_meeting(conditions)
    verdicts = residuals.judge(rows, np.zeros_like(rows), 1, label, residuals.significance(len(conditions)))
    in_order = tuple(sorted(conditions, key=lambda condition: table.position(condition.name)))
    # A pocket must leave some rows to the other rules.
    return Pocket(in_order, rows, label, float(verdicts.lead[0]) * (2 * len(rows) < table.n_rows))


def _odd_categories(residuals: Residuals, column: Column) -> Iterator[tuple[int, list[Conditions]]]:
    """The categories that are each a pocket, in one condition for those with more of a class, and one for less."""
    rows, n_levels = np.flatnonzero(column.values >= 0), len(column.levels)
    each = Partition(column.attribute, groups=tuple((level,) for level in column.levels))
    for label in residuals.outputs:
        price = residuals.significance(1, n_levels)
        leads, has_more = residuals.judge(rows, column.values[rows], n_levels, label, price)
        for way in (True, False) if len(residuals.outputs) == 1 else (True,):
            passing = np.flatnonzero((leads > 0) & (has_more == way)).tolist()
            if odd := [at for at in passing if column.levels[at] != UNNAMED]:
                yield label, [(condition_of_parts(each, odd),)]


def with_their_cuts(partitions: Mapping[int, Partition], pockets: list[Pocket], table: Table) -> dict[int, Partition]:
    """Finer partitions, in which each pocket is a union of granules."""
    finer = dict(partitions)
    for condition in (condition for pocket in pockets for condition in pocket.conditions):
        at = table.position(condition.name)
        finer[at] = _divided(finer.get(at) or Partition(condition.attribute), condition, table.columns[at])
    return dict(sorted(finer.items()))


def _divided(partition: Partition, condition: Condition, column: Column) -> Partition:
    if condition.attribute.on_scale:
        ends = [end for end in (condition.low, condition.high) if end is not None]
        return replace(partition, cuts=np.union1d(partition.cuts, ends))
    named = set(condition.values or ())
    halves = (
        tuple(label for label in group if (label in named) == is_named)
        for group in partition.groups or (column.levels,)
        for is_named in (False, True)
    )
    return replace(partition, groups=tuple(filter(None, halves)))
