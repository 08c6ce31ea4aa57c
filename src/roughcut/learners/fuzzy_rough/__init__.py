"""The estimators that rest on fuzzy rough sets."""

from roughcut.learners.fuzzy_rough.classifier import FuzzyRoughClassifier
from roughcut.learners.fuzzy_rough.selector import FuzzyRoughSelector

__all__ = ["FuzzyRoughClassifier", "FuzzyRoughSelector"]
