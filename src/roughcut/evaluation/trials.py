"""What a trial does for classes, and for a measured target."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.evaluation.class_order import ranks_of
from roughcut.evaluation.fold_plan import FoldPlan
from roughcut.evaluation.held_out import coverage_of, decided, measured_evaluation, refuse_a_decision
from roughcut.evaluation.result import Evaluation
from roughcut.evaluation.trial import FoldResult, Trial, fitted_rules, mean_of
from roughcut.evaluation.validated import Validated
from roughcut.evaluation.wrappers import final_learner, is_ours, search_in, settled
from roughcut.rules import Limits
from roughcut.rules.model.measured_answers import curve_of
from roughcut.table import Cases, Label, label_text
from roughcut.table.column import positions_in
from roughcut.table.measured import Counts, Measured, Survival, rates_of
from roughcut.table.preferences import attached_preferences
from roughcut.table.wild_values import tamed


def trial_of(model: Any, X: Any, plan: FoldPlan, positive: Any = None, threshold: Any = None) -> Trial:
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

    cases, model = plan.cases, settled(model, plan.cases)
    search = search_in(model)
    if plan.blocks is not None and search is not None and isinstance(search.cv, int | None):
        # A search over settings would split the groups in folds of its own.
        splitter = GroupKFold if isinstance(cases.target, Measured) else StratifiedGroupKFold
        search.set_params(cv=splitter(search.cv or 5))
    learner, given = final_learner(model), None if is_ours(model) else X
    if is_ours(learner) and getattr(learner, "preferences", ()) is None:
        learner.set_params(preferences=attached_preferences(X, cases.target.name))  # A fold's rows carry none.
    takes_positive = is_ours(learner) and hasattr(learner, "positive")
    if isinstance(cases.target, Measured):
        refuse_a_decision(cases.target, positive, threshold)
        if takes_positive:
            learner.set_params(positive=None)  # The events have been read.
        if is_ours(learner) and _is_exposed(cases.target) and search is not None:
            learner.set_params(weight_kind="survey")  # Its weights will be exposures, which count no cases.
        return _MeasuredTrial(model, given, plan, cases.target)
    own = _positive_label(cases, learner.positive if takes_positive else None)
    if takes_positive:
        learner.set_params(positive=own)  # The same in every fold, as directions and the threshold refer to it.
    return _ClassTrial(model, given, plan, own if positive is None else _positive_label(cases, positive), threshold)


@dataclass(frozen=True)
class _ClassTrial(Trial):
    positive: Label | None
    threshold: Any

    def _fit(self, model: Any, train: Array) -> None:
        cases = self.plan.cases
        labels = pd.Series(cases.classes).to_numpy()[cases.y[train]]
        present = [cases.classes[at] for at in np.unique(cases.y[train])]
        if self.positive not in (None, *present):
            raise RoughcutError(
                f"Class {self.positive!r} lies in too few rows or groups: one fold has none of it to learn from."
            )
        learner = final_learner(model)
        if isinstance(getattr(learner, "class_weight", None), dict):
            absent = {label_text(label) for label in cases.classes if label not in present}
            learner.class_weight = {k: v for k, v in learner.class_weight.items() if label_text(k) not in absent}
        ranked = cases.target.classes.ranked
        classes = pd.Series(labels, dtype=pd.CategoricalDtype(list(ranked) or None, ordered=bool(ranked)))
        classes.name = cases.target.name
        y = classes if self.X is None or (ranked and is_ours(learner)) else labels
        model.fit(self._rows(train), y, **self._fit_arguments(model, train, cases.weights))

    def _tested(self, model: Any, test: Array) -> FoldResult:
        cases, rules = self.plan.cases, fitted_rules(model)
        known = positions_in(cases.classes, list(model.classes_))[:-1]
        probabilities = np.zeros((len(test), len(cases.classes)))
        if rules is None:
            rows = self._rows(test)
            probabilities[:, known] = _scores(model, rows)
            codes, named = pd.factorize(np.asarray(model.predict(rows)))
            return FoldResult(positions_in(cases.classes, list(named))[codes], probabilities)
        rules = decided(rules, self.threshold, self.positive)
        scored = self._scored_by_rules(model, rules, test)
        probabilities[:, known] = scored.predictions
        predicted, coverage = rules.decision.choose(scored.predictions), coverage_of(rules, scored, cases.weights[test])
        ranks = ranks_of(cases.target.classes, [rules])
        result = FoldResult(known[predicted], probabilities, threshold=rules.threshold, coverage=coverage, ranks=ranks)
        in_part = float(np.average(scored.in_part, weights=cases.weights[test]))
        return self._with_rules(replace(result, matched_in_part=in_part), rules)

    def _evaluation(self, y: Array, predicted: Array, folds: list[FoldResult], how: dict[str, Any]) -> Validated:
        learned_ranks = [fold.ranks for fold in folds if fold.ranks is not None]
        result = Evaluation(
            classes=self.plan.cases.classes,
            y=y,
            probabilities=np.concatenate([np.asarray(fold.probabilities) for fold in folds]),
            predicted=predicted,
            positive=self.positive,
            threshold=mean_of(folds, "threshold"),
            matched_in_part=mean_of(folds, "matched_in_part"),
            ranks=learned_ranks[-1] if learned_ranks else ranks_of(self.plan.cases.target.classes, ()),
            has_probabilities=not any(isinstance(own.combiner, Limits) for own in how["fold_rules"]),
            **how,
        )
        return result if result.n_rules is not None else result.with_threshold(self.threshold)


@dataclass(frozen=True)
class _MeasuredTrial(Trial):
    """Another library's model learns counts as rates, each weighted by its exposure, and predicts rates.

    So does a search over settings, which hands no exposure on when it scores a candidate.
    """

    target: Measured

    def _fit(self, model: Any, train: Array) -> None:
        cases, target = self.plan.cases, self.target
        y, weights, more = cases.y[train], cases.weights, {}
        given: Any
        try:
            target.check_learnable(y)
        except RoughcutError:
            raise RoughcutError("The events lie in too few rows or groups: one fold has none to learn from.") from None
        if _is_exposed(target) and is_ours(final_learner(model)) and search_in(model) is None:
            step = f"{model.steps[-1][0]}__" if hasattr(model, "steps") else ""
            given, more = pd.Series(y["amount"], name=target.name), {f"{step}exposure": y["exposure"]}
        elif isinstance(target, Survival):
            given = _as_records(y)
        else:
            given, weights = pd.Series(rates_of(y), name=target.name), weights * cases.y["exposure"]
        model.fit(self._rows(train), given, **self._fit_arguments(model, train, weights), **more)

    def _tested(self, model: Any, test: Array) -> FoldResult:
        if (rules := fitted_rules(model)) is None:
            return FoldResult(np.asarray(model.predict(self._rows(test)), dtype=np.float64).ravel())
        return self._with_rules(FoldResult(self._scored_by_rules(model, rules, test).predictions[:, 0]), rules)

    def _evaluation(self, y: Array, predicted: Array, folds: list[FoldResult], how: dict[str, Any]) -> Validated:
        cases = self.plan.cases
        y_all, weights = tamed(cases.y, self.target, cases.frequencies), cases.weights
        means = [
            (y_all["amount"][train] @ weights[train]) / ((y_all["exposure"][train] @ weights[train]) or 1)
            for train, _ in self.plan.splits
        ]
        if isinstance(self.target, Survival):
            how = how | {"baselines": tuple(map(curve_of, how["fold_rules"]))}
        return measured_evaluation(self.target, y, predicted, np.array(means)[how["folds"]], how)


def _is_exposed(target: Measured) -> bool:
    return isinstance(target, Counts) and target.exposed


def _as_records(y: Array) -> Array:
    """As scikit-survival takes them."""
    records = np.empty(len(y), [("event", bool), ("time", np.float64)])
    records["event"], records["time"] = y["amount"], y["exposure"]
    return records


def _positive_label(cases: Cases, stated: Any) -> Label | None:
    index = cases.target.classes.positive(stated, cases.counts)
    return None if index is None else cases.classes[index]


def _scores(model: Any, X: Any) -> Array:
    """Probabilities or, from a model that has none, its margins squeezed into the same shape and order."""
    from scipy.special import softmax

    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    margins = model.decision_function(X)
    return np.asarray(softmax(np.column_stack([0 * margins, margins]) if margins.ndim == 1 else margins, axis=1))
