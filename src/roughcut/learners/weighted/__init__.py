"""A few overlapping rules whose weights add up."""

from roughcut.learners.weighted.classifier import WeightedRuleClassifier

__all__ = ["WeightedRuleClassifier"]
