"""Dominance-based rough sets (Greco, Matarazzo and Slowinski): cones, and approximations of unions of classes."""

from roughcut.sets.dominance.table import DominanceTable

__all__ = ["DominanceTable"]
