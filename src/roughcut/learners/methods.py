"""The rule learners by name. A new learner needs its module and one line here."""

import importlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from roughcut._core.errors import RoughcutError, unknown_name

if TYPE_CHECKING:
    from roughcut.learners.base import RuleLearner

# Named, not imported, so that the command line can list them without loading NumPy. The first is the default.
METHODS = {
    "weighted": "roughcut.learners.weighted.WeightedRuleClassifier",
    "scorecard": "roughcut.learners.scorecard.ScorecardClassifier",
    "rough-set": "roughcut.learners.rough_set.RoughSetClassifier",
    "mlem2": "roughcut.learners.mlem2.MLEM2Classifier",
    "dominance": "roughcut.learners.dominance.DominanceClassifier",
    "bit-string": "roughcut.learners.bit_string.BitStringClassifier",
}
DEFAULT_METHOD = next(iter(METHODS))
# Only the weighted method learns anything but classes.
_MEASURED = {
    "number": "roughcut.learners.weighted.WeightedRuleRegressor",
    "counts": "roughcut.learners.weighted.WeightedRuleRegressor",
    "survival": "roughcut.learners.weighted.WeightedRuleSurvival",
}


def learner_class(method: str, task: str = "classes") -> type["RuleLearner"]:
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)
    if task != "classes" and method != DEFAULT_METHOD:
        raise RoughcutError(
            f"The method {method} needs classes, but the target is {'a time' if task == 'survival' else 'a number'}. "
            f"Use --method {DEFAULT_METHOD}, or cut the target into a few ranges. If its values are classes, give "
            "--type TARGET=category."
        )
    module, _, name = (METHODS[method] if task == "classes" else _MEASURED[task]).rpartition(".")
    return getattr(importlib.import_module(module), name)


def make_learner(
    method: str, settings: Mapping[str, Any], where_taken: Mapping[str, Any], task: str = "classes"
) -> "RuleLearner":
    """A learner with `settings`, all of which must apply to it, and with those of `where_taken` that do."""
    learner = learner_class(method, task)()
    own = learner.get_params()
    for name in settings.keys() - own.keys():
        takers = [other for other in METHODS if name in learner_class(other)().get_params()]
        if method in takers or (name in learner_class(DEFAULT_METHOD, "number")().get_params() and not takers):
            target = {"number": "a number", "survival": "a time to an event"}.get(task, task)
            raise RoughcutError(f"The setting {name.replace('_', '-')} does not apply to {target}. Leave it out.")
        if not takers:
            raise unknown_name("setting", name, own)
        option = "preferences (--gain, --cost)" if name == "preferences" else name.removeprefix("n_").replace("_", "-")
        raise RoughcutError(
            f"The setting {option} does not apply to the method {method}. "
            f"Leave it out, or use --method {' or '.join(takers)}."
        )
    return learner.set_params(**{name: value for name, value in where_taken.items() if name in own} | dict(settings))
