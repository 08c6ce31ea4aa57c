"""How much of a learner's restraint a refit carries over."""

import numpy as np

from roughcut.rules.model.model import Model
from roughcut.table import Cases

# The deviance that a condition which was tuned on the rows typically gains by luck.
_TUNING_GAIN = 3.0


def has_training_tally(model: Model, cases: Cases) -> bool:
    """A model keeps no rows, so its tally is the only sign that these are the ones that it was fitted on."""
    return len(cases.tally) == len(model.tally) and bool(np.allclose(cases.tally, model.tally, rtol=1e-9))


def share_kept(original: Model, cases: Cases, gain: float) -> float:
    """All of it, unless a plain fit gains more on the original weights than luck explains (James and Stein)."""
    weights = [rule for rule in original.rules for score in rule.scores if score]
    luck = float(len(weights))
    if has_training_tally(original, cases):
        luck += _TUNING_GAIN * sum(len(rule.conditions) for rule in weights)
    return 1.0 if gain <= luck else luck / gain
