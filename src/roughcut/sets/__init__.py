"""Rough-set theory (Pawlak): granules, approximations, membership and dependency."""

from roughcut.sets.approximation import Approximation
from roughcut.sets.decision_table import DecisionTable

__all__ = ["Approximation", "DecisionTable"]
