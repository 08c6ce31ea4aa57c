"""Columns that must not be predictors: those that name a row, count the rows, or name a unit such as a patient."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut.table.cases import Cases
from roughcut.table.column import Column, ignored_column
from roughcut.table.table import Table
from roughcut.table.times import are_months_or_days, are_years
from roughcut.table.units import FEW_ROWS, FEWEST_VALUES, MANY_VALUES, Constant, Sizes, constant_within

# Below this many rows, a column can be all distinct by chance.
_IDENTIFIER_ROWS = 20
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|index|key|row|no|nr|unnamed\W*\d*)\W*$|^id[\W_]|^\W*$)|[a-z]I[dD]$")
_TIME_NAME = re.compile(r"(?i:(^|[\W_])(year|yr|date)s?($|[\W_]))|[a-z](Year|Date)$")
_COUNTER_VALUES = 100
_COUNTER_REPEATS = 0.02
# A counter skips some numbers. The usual step between its values is at most this, and at most their number over
# this: a measurement that dense would be all distinct in about one table of 30,000.
_COUNTER_STEP = 30
# A look at this many rows rules out nearly every column of a long table.
_GLANCE_ROWS = 2000
_LONG_ROWS = 20_000
# In a very wide table of measurements, only the columns at its two ends are tried as numbered units.
_END_COLUMNS = 25


@dataclass(frozen=True, eq=False)
class Finding:
    """What is wrong with the column at `position`. `units` has a code per row, if rows must stay in one fold."""

    position: int
    reason: str
    left_out: bool = True
    units: Array | None = None
    n_units: int = 0
    fixes_class: bool = False


def screen(cases: Cases, kept: Collection[int]) -> list[Finding]:
    """A finding for each column that needs one, apart from those at the `kept` positions."""
    if len(cases) < _IDENTIFIER_ROWS:
        return []
    glance = glance_rows(len(cases))
    findings = []
    for at, column in enumerate(cases.table):
        if at in kept:
            continue
        if column.attribute.kind == "category":
            findings.append(_screen_categories(cases, at))
        elif column.attribute.kind == "number" and _may_be_a_key(column.values[glance], len(cases)):
            # Sorting a long column is slow, so a narrow range of its values must raise the suspicion first.
            suspect = len(cases) < _LONG_ROWS or _screen_whole_numbers(_middle_range(cases, at, glance), at)
            findings.append(_screen_whole_numbers(cases, at) if suspect else None)
    return [finding for finding in findings if finding]


def without_columns(table: Table, positions: Collection[int]) -> Table:
    """The table with these columns marked as ignored."""
    columns = [ignored_column(own.name, table.n_rows) if at in positions else own for at, own in enumerate(table)]
    return replace(table, columns=tuple(columns))


def glance_rows(n_rows: int) -> Array | slice:
    """All rows of a short table, and always the same few of a long one."""
    if n_rows <= _GLANCE_ROWS:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(n_rows, _GLANCE_ROWS, replace=False))


def _screen_categories(cases: Cases, at: int) -> Finding | None:
    column = cases.table.columns[at]
    if len(column.levels) < FEWEST_VALUES:
        return None
    if constant := constant_within(cases, at, column.values, ordered=False):
        return _unit(at, column.values, constant, left_out=True)
    if not Sizes.of(column.values, cases.frequencies).are_small:
        return None
    rows_each = np.bincount(column.values + 1)[1:]
    # Names that repeat now and then identify rows all the same.
    if (rows_each == 1).sum() >= 0.6 * rows_each.sum() and rows_each.max() <= max(1, 0.02 * rows_each.sum()):
        return Finding(at, "most rows have a value of their own, like an identifier")
    return None


def _may_be_a_key(values: Array, n_rows: int) -> bool:
    """Whether these few values are whole numbers, and varied enough that each may have few rows in the table."""
    if _has_fractions(values):
        return False
    known = values[~np.isnan(values)]
    sizes = np.unique(known, return_counts=True)[1]
    others_each = (sizes * (sizes - 1)).sum() / max(len(known), 1) * n_rows / len(values)
    return len(sizes) >= MANY_VALUES and others_each <= 4 * FEW_ROWS


def _has_fractions(values: Array) -> bool:
    return values.dtype.kind == "f" and bool((values > np.floor(values)).any() or np.isinf(values).any())


def _middle_range(cases: Cases, at: int, glance: Array | slice) -> Cases:
    """A few thousand rows whose values lie around the median, so that the rows of each value stay together."""
    column = cases.table.columns[at]
    known = np.sort(column.values[glance][~np.isnan(column.values[glance])])
    middle, reach = len(known) // 2, max(5, _GLANCE_ROWS**2 // len(cases))
    low, high = known[max(middle - reach, 0)], known[min(middle + reach, len(known) - 1)]
    return cases.take(np.flatnonzero((column.values >= low) & (column.values <= high)))


def _screen_whole_numbers(cases: Cases, at: int) -> Finding | None:
    column, n_columns = cases.table.columns[at], len(cases.table.columns)
    values = column.floats()
    if n_columns == 1 or _has_fractions(values):
        return None
    known = values[~np.isnan(values)]
    ranked = np.sort(known)
    distinct = ranked[np.append(True, ranked[1:] > ranked[:-1])]
    if len(distinct) < MANY_VALUES:
        return None
    named = bool(_IDENTIFIER_NAME.search(column.name))
    if not named and _tells_the_time(column, distinct):
        return None
    step = float(np.median(np.diff(distinct)))
    dense = step <= min(_COUNTER_STEP, max(1, len(distinct) / _COUNTER_STEP))
    if dense and len(distinct) >= _COUNTER_VALUES and len(known) - len(distinct) <= _repeats_of_a_counter(known, step):
        return Finding(at, "it only numbers the rows, with whole numbers that hardly ever repeat")
    if len(distinct) == len(known):
        # Measurements are often all distinct too, so a short or sparse column also needs an identifier's name.
        return Finding(at, "each row has a number of its own, like an identifier") if named else None
    if not named and _END_COLUMNS <= at < n_columns - _END_COLUMNS:
        return None
    codes = pd.factorize(values, sort=True)[0]
    constant = constant_within(cases, at, codes, ordered=not named)
    if constant and (named or dense):
        return _unit(at, codes, constant, left_out=True)
    # Scattered numbers may be a unit's own measurement, such as its income, and so a real predictor. If every other
    # column is constant too, the rows are plain copies, which are found later.
    if constant and constant.target and not constant.everything:
        return _unit(at, codes, constant, left_out=False)
    return None


def _repeats_of_a_counter(values: Array, step: float) -> float:
    """How many rows may have been entered twice: few, and far fewer than a measurement this dense would repeat."""
    by_chance = len(values) * math.log(2) / (2 * step)
    return max(0.0, min(_COUNTER_REPEATS * len(values), (by_chance - 10) / 4))


def _tells_the_time(column: Column, distinct: Array) -> bool:
    return are_years(distinct) or are_months_or_days(distinct) or bool(_TIME_NAME.search(column.name))


def _unit(at: int, codes: Array, constant: Constant, left_out: bool) -> Finding:
    n_units = int(np.count_nonzero(np.bincount(codes + 1)[1:]))
    reason = (
        f"its {n_units:,} values have few rows each, within which {constant.example} is constant, "
        "so it marks units such as people"
    )
    # A row that names no unit is a unit by itself.
    units = np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)
    return Finding(at, reason, left_out, units, n_units, constant.target)
