"""Rough-set theory (Pawlak): granules, approximations, membership, dependency and reducts."""

from roughcut.sets.approximation import Approximation
from roughcut.sets.decision_table import DecisionTable, Reducts
from roughcut.sets.incomplete import block, blocks, characteristic_sets, probabilistic_approximation
from roughcut.table.blanking import blank_values

__all__ = [
    "Approximation",
    "DecisionTable",
    "Reducts",
    "blank_values",
    "block",
    "blocks",
    "characteristic_sets",
    "probabilistic_approximation",
]
