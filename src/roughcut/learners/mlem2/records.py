"""The records of arrays that MLEM2's kernels read and write. The words in them are explained in `kernels`."""

from typing import NamedTuple

from roughcut._core.arrays import Array


class Index(NamedTuple):
    """A table laid out for growing rules. It is only read."""

    by_row: Array  # [row, attribute]
    weights: Array
    is_weighted: bool  # If not, all are 1, and need not be fetched.
    n_classes: int
    ranged: Array  # Whether the attribute is cut into intervals.
    symbolic: Array  # The positions of the others.
    offsets: Array
    has_gaps: bool  # Whether a ranged attribute has lost or attribute-concept cells.
    # The values that an attribute-concept cell stands for; see `ConceptValues`.
    has_concept_values: Array
    concept_starts: Array
    concept_values: Array
    # By value: the size of the block of a symbol or of the interval up to the value, and of the interval from it.
    size_up_to: Array
    size_from: Array
    # Where in `Goal.tallies` an attribute's value 0 is. Its missing codes come before that.
    tally_offsets: Array
    # The places in `Goal.tallies` under which a row counts, which begin at `cell_starts[row]`.
    cells: Array
    cell_starts: Array


class Blocks(NamedTuple):
    """A table laid out for finding blocks, which are sets of rows with 64 rows to a word. It is only read."""

    sorted_rows: Array  # [attribute, place]: all rows, in the order of their codes.
    places: Array  # The place at which a code's rows begin, at `code_offsets[attribute] + code`.
    code_offsets: Array
    n_values: Array
    before: Array  # [attribute, k, word]: the rows before the place k * stride.
    stride: int
    n_classes: int
    concept_starts: Array
    concept_values: Array


class Conditions(NamedTuple):
    """The rule T, by attribute: it allows the values from `low` to `high`. A symbol is both, and counts as `high`."""

    low: Array
    high: Array
    # The step at which that end last moved, or 0 if the rule leaves it open.
    low_step: Array
    high_step: Array


class Goal(NamedTuple):
    """The goal G."""

    rows: Array  # Its rows come first, among some that have since left.
    state: Array  # By row of the table: 0 outside the goal, and otherwise 1 more than the groups it is in, up to 3.
    tallies: Array  # Its size by symbol and by missing code.


class Queues(NamedTuple):
    """For each ranged attribute, the goal's rows in the order of their values, among some that are not in it."""

    rows: Array
    values: Array
    starts: Array


class Groups(NamedTuple):
    """The goal's rows at each end of each interval, and those with the next value inwards. Arrays are [attribute, k].

    k is 0 at the high end and 1 at the low end, and 2 more for the next value.
    """

    value: Array
    size: Array
    # The group is the goal's rows at the places of the queue from `start`, going inwards, until just before `stop`.
    start: Array
    stop: Array


class Bookmarks(NamedTuple):
    """What one step leaves for the next. The goal only shrinks, so no search need go back over old ground."""

    counts: Array  # The steps so far, the attributes in `used`, the rows in `Goal.rows`, and the goal's size.
    used: Array  # The rule's attributes come first.
    admits: Array  # [attribute, -code]: whether a missing cell with that code meets the condition.
    # By attribute and class: where in `concept_values` the values within the rule's interval begin and end.
    first_concept: Array
    last_concept: Array
    most_overlap: Array  # By symbolic attribute: no symbol has more than this.
    # By ranged attribute: its best pair, the lost rows that this allows for, and whether its groups have changed since.
    offers: Array  # [attribute, (value, whether it raises the low end)]
    lost: Array
    stale: Array
    # A knock-out among those pairs. The winner is node 1, the players of node n are 2n and 2n + 1, and the second half
    # of the nodes are the attributes.
    bracket: Array  # [node, (rows that the goal would lose, size of the block, attribute)]


class Ends(NamedTuple):
    """Some of a rule's pairs, each as the low or the high end of its attribute's condition."""

    attributes: Array
    is_low: Array
