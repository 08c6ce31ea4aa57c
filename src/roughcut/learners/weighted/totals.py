"""The sum of some terms for each row of a short table. A pass over a long one has `every_row.scoring`."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.assembly import Term
from roughcut.rules import Premise
from roughcut.rules.model.matching import Matcher
from roughcut.table import Table


def totals_of(terms: list[Term], table: Table) -> Array:
    """The terms are all of one output. They are added in their order, with no kernel to compile."""
    totals = np.zeros(table.n_rows)
    for term, cover in zip(terms, Matcher([Premise(own.conditions) for own in terms], table).covers(), strict=True):
        steps = term.slope.amounts(table.columns[table.position(term.slope.name)].floats()) if term.slope else 1
        totals += term.weight * cover * steps
    return totals
