"""How well a model predicts rows that nothing was tuned on."""

from roughcut.evaluation.cross_validation import evaluate
from roughcut.evaluation.held_out import evaluate_rules, rules_on
from roughcut.evaluation.result import Evaluation, OperatingPoint

__all__ = ["Evaluation", "OperatingPoint", "evaluate", "evaluate_rules", "rules_on"]
