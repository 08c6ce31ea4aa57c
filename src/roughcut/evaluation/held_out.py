"""A fitted rule set, and each of its rules, on new labelled rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, listing, note
from roughcut._core.text import counted
from roughcut.evaluation.result import Evaluation
from roughcut.rules import RuleSet
from roughcut.rules.matching import class_counts
from roughcut.rules.scoring import Scorer
from roughcut.table import Cases
from roughcut.table.column import positions_in


def evaluate_rules(model: RuleSet, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Evaluation:
    """Score a fitted model as it is. The figures are honest only if it has not seen these rows."""
    cases = cases_for(model, X, y, sample_weight, groups)
    if unknown := cases.classes[len(model.classes) :]:
        note(f"The model does not know the class {listing(unknown)}; such rows count as errors.")
    probabilities, steps = Scorer(model, cases.table).score()
    return Evaluation(
        classes=cases.classes,
        y=cases.y,
        probabilities=np.pad(probabilities, ((0, 0), (0, len(unknown)))),
        predicted=model.decide(probabilities),
        weights=cases.weights,
        folds=np.zeros(len(cases), dtype=np.intp),
        groups=cases.groups,
        positive=model.positive,
        threshold=model.threshold,
        design=f"The model as it is, on {counted(len(cases), 'labelled row')}",
        n_rules=len(model),
        n_conditions=model.n_conditions,
        coverage=coverage_of(model, steps, cases.weights),
    )


def coverage_of(model: RuleSet, steps: Array, weights: Array) -> float | None:
    """The share of the rows that some rule speaks for. None for a sum of log-odds, which answers every row."""
    return None if model.kind == "log-odds" else float(np.average(steps < len(model.steps), weights=weights))


def rules_on(model: RuleSet, X: Any, y: Any, sample_weight: Any = None) -> pd.DataFrame:
    """The table of rules, with each one's `new_support` and `new_plausibility` on these rows."""
    cases = cases_for(model, X, y, sample_weight, None)
    counts = class_counts(model.rules, cases, model.missing_kinds)
    support = counts.sum(axis=1)
    hits = counts[np.arange(len(model)), [model.classes.index(rule.decision) for rule in model]] if model else support
    return model.to_frame().assign(new_support=support, new_plausibility=hits / np.where(support > 0, support, np.nan))


def cases_for(model: RuleSet, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Cases:
    """The rows, with the model's classes first and any others after them."""
    cases = Cases.of(model.read(X), y, sample_weight, groups, check_target=False)
    unknown = [
        label for label, at in zip(cases.classes, positions_in(model.classes, cases.classes), strict=False) if at < 0
    ]
    if len(unknown) == len(cases.classes):
        raise RoughcutError(
            f"The target holds {listing(unknown)}, but the model's classes are {listing(model.classes)}."
        )
    classes = (*model.classes, *unknown)
    return replace(
        cases, classes=classes, y=positions_in(classes, cases.classes)[cases.y], class_weights=np.ones(len(classes))
    )
