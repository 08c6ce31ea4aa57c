"""Fuzzy rough sets: rows are similar to a degree, so numbers need no cuts.

`space` scales the columns and compares rows a block at a time, `leaves` finds the most similar row of another class
without comparing all pairs, `memberships` turns similarities into approximations, and `quickreduct` picks attributes.
"""

from roughcut.sets.fuzzy.memberships import FuzzyApproximation
from roughcut.sets.fuzzy.table import FuzzyTable

__all__ = ["FuzzyApproximation", "FuzzyTable"]
