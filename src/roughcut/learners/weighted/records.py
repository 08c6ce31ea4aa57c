"""What the kernels of the search take and give. Numba compiles named tuples, and no other kind of record.

Its cache does not notice an edit here: after reordering fields, clear it.
"""

from typing import NamedTuple, Self

import numpy as np

from roughcut._core.arrays import Array

# In place of an attribute, marks a slot of a rule that holds no condition.
FREE = -1


class BinnedTable(NamedTuple):
    """`codes[attribute, row]` (uint8) are bins. The next four have an entry for each attribute."""

    codes: Array
    n_bins: Array  # Also the code of a missing value.
    has_missing: Array
    n_levels: Array  # The number of categories, or 0 on a scale. If above `n_bins`, the last bin pools the rest.
    direction: Array  # 1 or -1 if the prediction may only rise or fall with the attribute, or else 0.
    width: int  # The length of a histogram that holds any attribute's codes.
    forbidden: Array  # Each line is a pair of attributes that no rule may test together.


class Shape(NamedTuple):
    """A rule as a fixed number of slots, each of which may hold a condition."""

    attributes: Array  # Each slot's attribute, or FREE.
    allowed: Array  # allowed[slot, bin] (uint8) is 1 for the bins that meet the condition.
    lengths: Array  # How many conditions each is charged as: 0 if free, and above 1 for two ends or a set.

    @classmethod
    def empty(cls, n_slots: int, width: int) -> Self:
        return cls(np.full(n_slots, FREE), np.zeros((n_slots, width), np.uint8), np.zeros(n_slots))

    def copy(self) -> Self:
        return type(self)(self.attributes.copy(), self.allowed.copy(), self.lengths.copy())

    def conditions(self) -> list[tuple[int, Array]]:
        """The attribute and the allowed bins of each slot in use."""
        return [(at, bins) for at, bins in zip(self.attributes.tolist(), self.allowed, strict=True) if at != FREE]


class Packing(NamedTuple):
    """How gradients and curvatures were turned into integers."""

    ridge: float  # In the units of a packed curvature.
    curvature_share: float  # One such unit as a share of all rows' curvature.
    gain_unit: float  # Turns a gain among packed sums into deviance.
    base_step: float  # The Newton step of the base, which was taken out of the gradients.
    total_curvature: float


class Scoring(NamedTuple):
    """What a rule is worth: its gain in deviance, if its weight has this `sign`, less the prices of its conditions."""

    sign: int
    first_price: float
    later_price: float
    min_support: float
    packing: Packing


class Search(NamedTuple):
    """`signals[0, row]` is a packed gradient and curvature. `signals[-1, row]` is the support, if that is limited."""

    signals: Array
    attributes: Array  # The only ones to try.
    revise: bool  # Whether a condition may be replaced or dropped once it is there.


class Choice(NamedTuple):
    """The best condition for a slot, or FREE for none, and the net gain of the whole rule with it."""

    net: float
    attribute: int
    length: float


class Scratch(NamedTuple):
    """The working arrays of one search."""

    inside: Array  # Histograms by attribute, signal and bin: of the covered rows,
    wider: Array  # and of those that one condition less would cover.
    cumulative: Array  # Running sums of one attribute's histograms.
    growing: Array  # The allowed bins of a set of categories, as it grows.
    trial: Array  # Those of the best condition on one attribute,
    winner: Array  # and on any.
    rows: Array  # The rows to add to the histograms,
    values: Array  # and their signals.

    @classmethod
    def of(cls, table: BinnedTable, n_signals: int) -> Self:
        n_attributes, n_rows = table.codes.shape
        inside, wider = np.empty((2, n_attributes, n_signals, table.width), np.int64)
        growing, trial, winner = np.zeros((3, table.width), np.uint8)
        cumulative = np.empty((n_signals, table.width + 1), np.int64)
        rows, values = np.empty(n_rows + 1, np.uint32), np.empty(n_rows, np.int64)
        return cls(inside, wider, cumulative, growing, trial, winner, rows, values)


class Boosting(NamedTuple):
    """One step of boosting, which adds a rule of at most `n_slots` conditions to each of several ensembles."""

    sign: int
    n_slots: int
    price: float
    ridge: float
    rate: float
    steps: Array  # Written: for each ensemble in turn, what the totals gain outside its new rule and inside it.
    step_of_row: Array  # Written: for the rows of each ensemble in turn, their position in `steps` (uint8).
