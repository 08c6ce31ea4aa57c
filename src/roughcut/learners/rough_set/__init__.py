"""One rough-set table over optimised cuts."""

from roughcut.learners.rough_set.classifier import RoughSetClassifier

__all__ = ["RoughSetClassifier"]
