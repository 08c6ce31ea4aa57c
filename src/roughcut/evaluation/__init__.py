"""How well a model predicts rows that nothing was tuned on."""

from roughcut.evaluation.comparison import Comparison, compare
from roughcut.evaluation.cross_validation import evaluate
from roughcut.evaluation.held_out import evaluate_rules, rules_on
from roughcut.evaluation.operating_point import OperatingPoint
from roughcut.evaluation.regression import RegressionEvaluation
from roughcut.evaluation.result import Evaluation
from roughcut.evaluation.significance import friedman_test, wilcoxon_test
from roughcut.evaluation.sizes import score_by_size
from roughcut.evaluation.survival import SurvivalEvaluation
from roughcut.evaluation.thresholds import ThresholdChoice
from roughcut.evaluation.validated import Validated

__all__ = [
    "Comparison",
    "Evaluation",
    "OperatingPoint",
    "RegressionEvaluation",
    "SurvivalEvaluation",
    "ThresholdChoice",
    "Validated",
    "compare",
    "evaluate",
    "evaluate_rules",
    "friedman_test",
    "rules_on",
    "score_by_size",
    "wilcoxon_test",
]
