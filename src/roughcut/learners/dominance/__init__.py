"""VC-DomLEM: at-least and at-most rules for ordered classes."""

from roughcut.learners.dominance.classifier import DominanceClassifier

__all__ = ["DominanceClassifier"]
