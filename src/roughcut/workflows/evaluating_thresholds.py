"""Choosing a fitted model's threshold, for `fit` and `evaluate`."""

import warnings
from typing import Any

from roughcut._core.errors import RoughcutError, RoughcutWarning, listing
from roughcut.evaluation import Evaluation
from roughcut.evaluation.thresholds import Aim
from roughcut.rules import RuleSet
from roughcut.table.labels import class_position
from roughcut.table.target import Classes


def check_aim(aim: Aim | None, rules: RuleSet) -> None:
    """Refuse an aim for a model that has no threshold to choose."""
    if aim is None:
        return
    if not isinstance(rules.target, Classes):
        raise RoughcutError(f"This model predicts {rules.target.kind}, so it has no threshold to choose for {aim}.")
    if rules.positive is None:
        raise RoughcutError(
            f"A threshold needs a positive class. Name one of {listing(rules.classes)} with --positive."
        )


def aimed_by_folds(aim: Aim, evaluation: Evaluation, rules: RuleSet, X: Any) -> Evaluation:
    """The cross-validation at the threshold that meets the aim there, and for the delivered `rules` on `X` too."""
    with warnings.catch_warnings(action="ignore", category=RoughcutWarning):  # Fitting has spoken of these rows.
        scores = rules.predict_proba(X)[:, class_position(rules.classes, rules.positive)]
    return evaluation._aimed_at(aim, scores[evaluation.positions])
