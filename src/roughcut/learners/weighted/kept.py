"""Learning beside rules that the user keeps.

They may have been found on these very rows, where the targets then flatter them as they would any searched rule. So
their weights follow a reference model, learned without them or with only those that a search could not fake.
"""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from roughcut._core.threads import Threads
from roughcut.learners.weighted.routes import FINAL_RIDGE, STUDENT_PENALTY, Effort, Learned, select_rules
from roughcut.learners.weighted.selection import Selection
from roughcut.learners.weighted.task import Candidate, Task
from roughcut.learners.weighted.validation import Validation, gain_by_chance

# The deviance that a condition tuned on these rows typically gains by luck.
_TUNING_GAIN = 3.0
# The targets' least say in the weights of kept rules, so that even a weak rule points the way that the data do.
_LEAST_SAY = 0.15


def select_beside_kept(
    task: Task, validation: Validation, effort: Effort, rng: np.random.Generator, threads: Threads
) -> Learned:
    """As `select_rules`, with the weights of any kept rules shrunk towards the reference. `rng` is not advanced."""

    def select(kept: tuple[Candidate, ...]) -> Learned:
        return select_rules(replace(task, kept=kept), validation, effort, deepcopy(rng), threads)

    without = select(())
    if not task.kept:
        return without
    proven = tuple(rule for rule in task.kept if _adds_beyond_chance(rule, without.selection, task))
    learned = select(task.kept)
    if len(proven) < len(task.kept):
        _shrink(learned.selection, (select(proven) if proven else without).selection, task)
    return learned


def _adds_beyond_chance(rule: Candidate, reference: Selection, task: Task) -> bool:
    """A score test: whether a kept rule improves on the reference by more than a searched rule could by chance."""
    (gradients, curvatures), covered = task.derivatives(reference.fit.predictions), rule.cover > 0
    share = curvatures[covered].sum() / curvatures.sum()
    gain = (gradients @ (covered - share)) ** 2 / (curvatures.sum() * share * (1 - share) + FINAL_RIDGE)
    return bool(gain > gain_by_chance(task, 1))


def _shrink(selection: Selection, reference: Selection, task: Task) -> None:
    """The targets keep a say, as far as the kept rules gain more than tuning explains (James and Stein)."""
    gain = task.deviance(reference.fit.predictions) - task.deviance(selection.fit.predictions)
    tuning = _TUNING_GAIN * sum(len(rule.conditions) for rule in task.kept)
    say = max(_LEAST_SAY, 1 - tuning / max(gain, tuning))
    blend = (1 - say) * reference.fit.predictions + say * task.targets
    selection.refit_and_prune(blend, replace(STUDENT_PENALTY, ridge=FINAL_RIDGE))
