"""The records of arrays that MLEM2's kernels read and write. The words in them are explained in `kernels`."""

from typing import NamedTuple

from roughcut._core.arrays import Array


class Index(NamedTuple):
    """A table laid out for MLEM2. It is only read."""

    codes: Array  # [attribute, row]
    by_row: Array  # [row, attribute]
    weights: Array
    n_classes: int
    ranged: Array  # Whether the attribute is cut into intervals. The others are symbolic.
    offsets: Array
    # The values that an attribute-concept cell stands for; see `ConceptValues`.
    has_concept_values: Array
    concept_starts: Array
    concept_values: Array
    # By value: the size of the block of a symbol or of the interval up to the value, and of the interval from it.
    size_up_to: Array
    size_from: Array
    # The rows with each value of a ranged attribute, which begin at `row_starts[value]`.
    sorted_rows: Array
    row_starts: Array


class Conditions(NamedTuple):
    """The rule T, by attribute: it allows the values from `low` to `high`. A symbol is both, and counts as `high`."""

    low: Array
    high: Array
    # The step at which that end last moved, or 0 if the rule leaves it open.
    low_step: Array
    high_step: Array
    admits: Array  # [attribute, -code]: whether a missing cell with that code meets the condition.
    failures: Array  # By row, how many of the conditions it fails, so 0 in the block [T].


class Goal(NamedTuple):
    """The goal G, with its size by value, from which the overlap of any pair follows."""

    rows: Array  # Its rows come first, among some that have since left.
    holds: Array  # Whether each row of the table is in it.
    by_value: Array
    by_missing: Array  # [attribute, -code]


class Bookmarks(NamedTuple):
    """What one step leaves for the next. The goal only shrinks, so no search need go back over old ground."""

    used: Array  # The rule's attributes come first.
    # By ranged attribute: the goal's second highest and second lowest values lie no further out than these.
    next_high: Array
    next_low: Array
    # By attribute and class: where in `concept_values` the values within the rule's interval begin and end.
    first_concept: Array
    last_concept: Array
    most_overlap: Array  # By symbolic attribute: no symbol has more than this.


class Ends(NamedTuple):
    """Some of a rule's pairs, each as the low or the high end of its attribute's condition."""

    attributes: Array
    is_low: Array
