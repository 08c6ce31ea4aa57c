"""The rule learners by name. A new learner needs its module and one line here."""

import importlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from roughcut._core.errors import RoughcutError, unknown_name

if TYPE_CHECKING:
    from roughcut.learners.base import RuleClassifier

# Named, not imported, so that the command line can list them without loading NumPy. The first is the default.
METHODS = {
    "weighted": "roughcut.learners.weighted.WeightedRuleClassifier",
    "rough-set": "roughcut.learners.rough_set.RoughSetClassifier",
    "mlem2": "roughcut.learners.mlem2.MLEM2Classifier",
    "bit-string": "roughcut.learners.bit_string.BitStringClassifier",
}
DEFAULT_METHOD = next(iter(METHODS))


def learner_class(method: str) -> type["RuleClassifier"]:
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)
    module, _, name = METHODS[method].rpartition(".")
    return getattr(importlib.import_module(module), name)


def make_learner(method: str, settings: Mapping[str, Any], where_taken: Mapping[str, Any]) -> "RuleClassifier":
    """A learner with `settings`, all of which must apply to it, and with those of `where_taken` that do."""
    learner = learner_class(method)()
    own = learner.get_params()
    for name in settings.keys() - own.keys():
        takers = [other for other in METHODS if name in learner_class(other)().get_params()]
        if not takers:
            raise unknown_name("setting", name, own)
        raise RoughcutError(
            f"The setting {name.removeprefix('n_').replace('_', '-')} does not apply to the method {method}. "
            f"Leave it out, or use --method {' or '.join(takers)}."
        )
    return learner.set_params(**{name: value for name, value in where_taken.items() if name in own} | dict(settings))
