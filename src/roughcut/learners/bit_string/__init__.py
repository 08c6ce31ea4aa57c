"""A genetic classifier of bit masks that may abstain."""

from roughcut.learners.bit_string.classifier import BitStringClassifier

__all__ = ["BitStringClassifier"]
