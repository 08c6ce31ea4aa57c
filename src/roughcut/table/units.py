"""Whether a column's values mark units, such as patients with a few visits each."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.statistics import quantile_positions
from roughcut.table.cases import Cases
from roughcut.table.row_keys import first_rows

# A unit has many values with few rows each. Postcodes and sites with tens of rows each are predictors.
MANY_VALUES = 20
FEW_ROWS = 15
# A column that also fixes the class marks units with this few values, and with this many rows for most of them.
FEWEST_VALUES = 15
_MOST_ROWS = 19
# A handful of rows that nearly always share their class are one unit too, even if it differs this often.
_HANDFUL = 8
_SLIPS_IN_A_HANDFUL = 0.4
# A column is constant within units if it differs there at most this share as often as it does between them.
_SLIPS = 0.1
# Unless this many pairs would have differed by chance, their agreeing proves nothing.
_LEAST_EXPECTED = 12
# Numbered units lie in no order: next numbers differ at least this share as much as any two do.
_UNORDERED = 0.6
# How many pairs of rows, and how many other columns, are compared.
_PAIRS = 2000
_COLUMNS = 100


@dataclass(frozen=True)
class Constant:
    """What is constant within the units: an `example` in words, and whether the `target`, or `everything`, is."""

    example: str
    target: bool
    everything: bool


@dataclass(frozen=True)
class Sizes:
    """How many values a column has, and how many rows share one: the median `by_row`, and that `by_value`."""

    n_values: int
    by_row: float
    by_value: float

    @classmethod
    def of(cls, codes: Array, frequencies: Array) -> Self:
        """Missing codes (-1) do not count."""
        sizes = np.sort(np.bincount(codes + 1, frequencies, 2)[1:])
        sizes = sizes[sizes > 0]
        if not len(sizes):
            return cls(0, 0, 0)
        return cls(len(sizes), float(sizes[quantile_positions(sizes, 0.5)]), float(np.median(sizes)))

    @property
    def are_small(self) -> bool:
        """Whether these are units if anything is constant within them."""
        return self.n_values >= MANY_VALUES and self.by_row <= FEW_ROWS

    @property
    def may_be_units(self) -> bool:
        """Whether they are if the class is. A few frequent visitors can hold half of all rows."""
        is_uneven = self.by_value <= FEW_ROWS and self.by_row <= 3 * FEW_ROWS
        return self.n_values >= FEWEST_VALUES and (self.by_row <= _MOST_ROWS or is_uneven)


def constant_within(cases: Cases, position: int, codes: Array, ordered: bool) -> Constant | None:
    """What is constant among the rows that share a value of the column at `position`, beyond chance.

    If the `codes` are `ordered` like the numbers that they stand for, anything that merely follows those numbers is
    constant too, as the class is within each dose. That does not count.
    """
    sizes = Sizes.of(codes, cases.frequencies)
    if not sizes.may_be_units:
        return None
    leader = first_rows(codes + 1)[codes + 1]
    followers = np.flatnonzero((codes >= 0) & (leader != np.arange(len(codes))))
    leaders = np.unique(leader[followers])
    # A few rows that were entered twice do not make a column of measurements into units.
    if len(leaders) < MANY_VALUES / 2 or (ordered and len(followers) < len(codes) / 4):
        return None
    rng = np.random.default_rng(0)
    followers = rng.permutation(followers)[:_PAIRS]
    leaders = leaders[np.argsort(codes[leaders])][:_PAIRS]
    pairs = _Pairs(followers, leader[followers], rng.permutation(leader[followers]), leaders if ordered else None)
    others = [own for at, own in enumerate(cases.table) if at != position and own.attribute.kind != "ignored"]
    others = others[:_COLUMNS]
    slips = _SLIPS_IN_A_HANDFUL if sizes.by_row <= _HANDFUL and not ordered else _SLIPS
    target = pairs.constant(cases.outcome_codes, on_scale=False, slips=slips)
    names = [own.name for own in others if pairs.constant(own.values, own.attribute.on_scale)]
    if not (target or (names and sizes.are_small)):
        return None
    everything = all(_differ(own.values[pairs.rows], own.values[pairs.partners]).mean() <= _SLIPS for own in others)
    return Constant("the target" if target else repr(names[0]), target, everything)


@dataclass(frozen=True, eq=False)
class _Pairs:
    """`rows`, each with a row of its own unit and of any unit; and a row of each unit, `in_order` of their numbers."""

    rows: Array
    partners: Array
    strangers: Array
    in_order: Array | None

    def constant(self, values: Array, on_scale: bool, slips: float = _SLIPS) -> bool:
        within = _differ(values[self.rows], values[self.partners]).sum()
        between = _differ(values[self.rows], values[self.strangers]).sum()
        if between < _LEAST_EXPECTED or within > slips * between:
            return False
        return self.in_order is None or _unordered(values[self.in_order], on_scale)


def _differ(first: Array, second: Array) -> Array:
    return (first != second) & ~(np.isnan(first) & np.isnan(second))


def _unordered(values: Array, on_scale: bool) -> bool:
    """Whether neighbours in this sequence are about as unlike as any two of its values."""
    ranks = np.unique(values, return_inverse=True)[1]
    steps = np.abs(np.diff([ranks, np.random.default_rng(0).permutation(ranks)]))
    neighbours, any_two = (steps if on_scale else steps > 0).mean(axis=1)
    return bool(neighbours >= _UNORDERED * any_two > 0)
