"""Rare patterns that the search for cuts cannot see.

A *pocket* is a small set of rows whose classes are far from what the model expects of them. The search misses one if
it is too rare for the sample, or if it is one of many categories, which the search only knows in a few groups.

`residuals` says what a pocket is, `suspects` finds where one may lie by passes over all rows, and `finding` connects
them. The passes and the placing of exact cuts are those of the weighted learner.
"""

from roughcut.learners.rough_set.pockets.finding import Pocket, find_pockets, may_have_pockets, with_their_cuts
from roughcut.learners.rough_set.pockets.residuals import Expectation

__all__ = ["Expectation", "Pocket", "find_pockets", "may_have_pockets", "with_their_cuts"]
