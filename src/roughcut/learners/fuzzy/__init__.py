"""Fuzzy learners for small tables. They are networks, and end in no RuleSet."""

from roughcut.learners.fuzzy.classifiers import AnfisClassifier, MegaFuzzificationClassifier
from roughcut.learners.fuzzy.diffusion import Diffusion, mega_trend_diffusion

__all__ = ["AnfisClassifier", "Diffusion", "MegaFuzzificationClassifier", "mega_trend_diffusion"]
