"""A few readable IF-THEN rules from a table, and an honest account of how well they predict.

Start with `fit`, which does all that the command `roughcut fit` does::

    import roughcut as rc

    result = rc.fit("loans.csv", "default")  # A file or a frame, and the column to predict.
    print(result)                            # The rules, and how well they predict.
    result.rules.predict(new_rows)           # A RuleSet also explains, saves and exports.

Whole jobs, as on the command line
    fit, predict, refit, evaluate_model, monitor, compare, analyze
The model
    RuleSet, with its Rule, Condition and Slope
Estimators for scikit-learn, which `evaluate` cross-validates
    WeightedRuleClassifier, WeightedRuleRegressor, WeightedRuleSurvival, ScorecardClassifier, RoughSetClassifier,
    MLEM2Classifier, DominanceClassifier
Rough-set theory
    DecisionTable, DominanceTable, FuzzyTable
Files, reports and pictures
    read_table, write_table, write_report, plots

`dir(roughcut)` lists every public name, and `help` on a name gives its parameters.
"""

import importlib
from typing import TYPE_CHECKING, Any

from roughcut._core.version import __version__ as __version__

if TYPE_CHECKING:
    from roughcut import search as search
    from roughcut import sets as sets
    from roughcut._core.errors import RoughcutError as RoughcutError
    from roughcut._core.errors import RoughcutWarning as RoughcutWarning
    from roughcut.analysis import analyze as analyze
    from roughcut.evaluation import Comparison as Comparison
    from roughcut.evaluation import Evaluation as Evaluation
    from roughcut.evaluation import RegressionEvaluation as RegressionEvaluation
    from roughcut.evaluation import SurvivalEvaluation as SurvivalEvaluation
    from roughcut.evaluation import compare as compare
    from roughcut.evaluation import evaluate as evaluate
    from roughcut.evaluation import friedman_test as friedman_test
    from roughcut.evaluation import rules_on as rules_on
    from roughcut.evaluation import score_by_size as score_by_size
    from roughcut.evaluation import wilcoxon_test as wilcoxon_test
    from roughcut.formats import read_table as read_table
    from roughcut.formats.writing import write_table as write_table
    from roughcut.learners.bit_string import BitStringClassifier as BitStringClassifier
    from roughcut.learners.discretizer import Discretizer as Discretizer
    from roughcut.learners.dominance import DominanceClassifier as DominanceClassifier
    from roughcut.learners.fuzzy import AnfisClassifier as AnfisClassifier
    from roughcut.learners.fuzzy import MegaFuzzificationClassifier as MegaFuzzificationClassifier
    from roughcut.learners.fuzzy import mega_trend_diffusion as mega_trend_diffusion
    from roughcut.learners.fuzzy_rough import FuzzyRoughClassifier as FuzzyRoughClassifier
    from roughcut.learners.fuzzy_rough import FuzzyRoughSelector as FuzzyRoughSelector
    from roughcut.learners.mlem2 import MLEM2Classifier as MLEM2Classifier
    from roughcut.learners.packing import BooleanConverter as BooleanConverter
    from roughcut.learners.reduct_selector import ReductSelector as ReductSelector
    from roughcut.learners.rough_set import RoughSetClassifier as RoughSetClassifier
    from roughcut.learners.scorecard import ScorecardClassifier as ScorecardClassifier
    from roughcut.learners.weighted import WeightedRuleClassifier as WeightedRuleClassifier
    from roughcut.learners.weighted import WeightedRuleRegressor as WeightedRuleRegressor
    from roughcut.learners.weighted import WeightedRuleSurvival as WeightedRuleSurvival
    from roughcut.monitoring import Drift as Drift
    from roughcut.report import plots as plots
    from roughcut.report.comparison_page import write_comparison as write_comparison
    from roughcut.report.page import write_report as write_report
    from roughcut.rules import Condition as Condition
    from roughcut.rules import Rule as Rule
    from roughcut.rules import RuleSet as RuleSet
    from roughcut.rules import Slope as Slope
    from roughcut.sets import DecisionTable as DecisionTable
    from roughcut.sets.dominance import DominanceTable as DominanceTable
    from roughcut.sets.fuzzy import FuzzyTable as FuzzyTable
    from roughcut.table import Missing as Missing
    from roughcut.table.blanking import blank_values as blank_values
    from roughcut.workflows.evaluating import ModelEvaluation as ModelEvaluation
    from roughcut.workflows.evaluating import evaluate_model as evaluate_model
    from roughcut.workflows.fit_result import FitResult as FitResult
    from roughcut.workflows.fitting import fit as fit
    from roughcut.workflows.monitoring import monitor as monitor
    from roughcut.workflows.predicting import predict as predict
    from roughcut.workflows.refit_result import RefitResult as RefitResult
    from roughcut.workflows.refitting import refit as refit

_MODULES = {"plots": "report.plots", "search": "search", "sets": "sets"}
_HOMES = {
    "AnfisClassifier": "learners.fuzzy",
    "BitStringClassifier": "learners.bit_string",
    "BooleanConverter": "learners.packing",
    "Comparison": "evaluation",
    "Condition": "rules",
    "DecisionTable": "sets",
    "Discretizer": "learners.discretizer",
    "DominanceClassifier": "learners.dominance",
    "DominanceTable": "sets.dominance",
    "Drift": "monitoring",
    "Evaluation": "evaluation",
    "FitResult": "workflows.fit_result",
    "FuzzyRoughClassifier": "learners.fuzzy_rough",
    "FuzzyRoughSelector": "learners.fuzzy_rough",
    "FuzzyTable": "sets.fuzzy",
    "MLEM2Classifier": "learners.mlem2",
    "MegaFuzzificationClassifier": "learners.fuzzy",
    "Missing": "table",
    "ModelEvaluation": "workflows.evaluating",
    "ReductSelector": "learners.reduct_selector",
    "RefitResult": "workflows.refit_result",
    "RegressionEvaluation": "evaluation",
    "RoughSetClassifier": "learners.rough_set",
    "RoughcutError": "_core.errors",
    "RoughcutWarning": "_core.errors",
    "Rule": "rules",
    "RuleSet": "rules",
    "ScorecardClassifier": "learners.scorecard",
    "Slope": "rules",
    "SurvivalEvaluation": "evaluation",
    "WeightedRuleClassifier": "learners.weighted",
    "WeightedRuleRegressor": "learners.weighted",
    "WeightedRuleSurvival": "learners.weighted",
    "analyze": "analysis",
    "blank_values": "table.blanking",
    "compare": "evaluation",
    "evaluate": "evaluation",
    "evaluate_model": "workflows.evaluating",
    "fit": "workflows.fitting",
    "friedman_test": "evaluation",
    "mega_trend_diffusion": "learners.fuzzy",
    "monitor": "workflows.monitoring",
    "predict": "workflows.predicting",
    "read_table": "formats",
    "refit": "workflows.refitting",
    "rules_on": "evaluation",
    "score_by_size": "evaluation",
    "wilcoxon_test": "evaluation",
    "write_comparison": "report.comparison_page",
    "write_report": "report.page",
    "write_table": "formats.writing",
}

if not TYPE_CHECKING:
    __all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    """Names are imported on first use, so that a command or a saved model starts without scikit-learn or Numba."""
    if name in _MODULES:
        return importlib.import_module(f"roughcut.{_MODULES[name]}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"roughcut.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'roughcut' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_MODULES, "__version__"])
