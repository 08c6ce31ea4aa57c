"""Rough-set theory (Pawlak): granules, approximations, membership, dependency and reducts."""

from roughcut.sets.all_reducts import Reducts
from roughcut.sets.approximation import Approximation
from roughcut.sets.characteristic import block, blocks, characteristic_sets, probabilistic_approximation
from roughcut.sets.decision_table import DecisionTable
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
