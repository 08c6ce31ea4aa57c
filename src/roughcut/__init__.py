"""A few readable IF-THEN rules from a table, and an honest account of how well they predict.

Names are imported on first use, so that the command line and a saved model start without scikit-learn or Numba.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from roughcut import search as search
    from roughcut import sets as sets
    from roughcut._core.errors import RoughcutError as RoughcutError
    from roughcut._core.errors import RoughcutWarning as RoughcutWarning
    from roughcut.evaluation import Evaluation as Evaluation
    from roughcut.evaluation import evaluate as evaluate
    from roughcut.formats import read_table as read_table
    from roughcut.learners.discretizer import Discretizer as Discretizer
    from roughcut.learners.rough_set import RoughSetClassifier as RoughSetClassifier
    from roughcut.learners.weighted import WeightedRuleClassifier as WeightedRuleClassifier
    from roughcut.rules import Condition as Condition
    from roughcut.rules import Rule as Rule
    from roughcut.rules import RuleSet as RuleSet
    from roughcut.sets import DecisionTable as DecisionTable
    from roughcut.table import Missing as Missing

__version__ = "0.1.0"

_PACKAGES = ("search", "sets")
_HOMES = {
    "Condition": "rules",
    "DecisionTable": "sets",
    "Discretizer": "learners.discretizer",
    "Evaluation": "evaluation",
    "Missing": "table",
    "RoughSetClassifier": "learners.rough_set",
    "RoughcutError": "_core.errors",
    "RoughcutWarning": "_core.errors",
    "Rule": "rules",
    "RuleSet": "rules",
    "WeightedRuleClassifier": "learners.weighted",
    "MLEM2Classifier": "learners.mlem2",
    "blank_values": "table.blanking",
    "ReductSelector": "learners.reduct_selector",
    "evaluate": "evaluation",
    "read_table": "formats",
}

if not TYPE_CHECKING:
    __all__ = [*_HOMES, *_PACKAGES]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return importlib.import_module(f"roughcut.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"roughcut.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'roughcut' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_PACKAGES, "__version__"])
