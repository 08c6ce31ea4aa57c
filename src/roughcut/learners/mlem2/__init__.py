"""MLEM2: rules from incomplete data."""

from roughcut.learners.mlem2.classifier import MLEM2Classifier

__all__ = ["MLEM2Classifier"]
