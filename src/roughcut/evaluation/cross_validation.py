"""Cross-validation in which everything is learned again inside each training fold."""

import time
import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.distribution import run_all
from roughcut._core.errors import RoughcutError, RoughcutWarning
from roughcut._core.text import counted
from roughcut.evaluation.folds import outer_splits
from roughcut.evaluation.held_out import coverage_of, evaluate_rules
from roughcut.evaluation.result import Evaluation
from roughcut.rules import RuleSet
from roughcut.rules.scoring import Scorer
from roughcut.table import Cases, Label, label_text
from roughcut.table.column import positions_in
from roughcut.table.screening import without_identifiers
from roughcut.table.target import class_position, usual_positive


@dataclass(frozen=True)
class FoldResult:
    probabilities: Array
    predicted: Array
    seconds: float
    threshold: float | None = None
    n_rules: float | None = None
    n_conditions: float | None = None
    coverage: float | None = None


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    cv: Any = 5,
    positive: Any = None,
    threshold: float | str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Evaluation:
    """Cross-validate any scikit-learn classifier. A `RuleSet` is not refitted, but scored on these rows as it is.

    Folds are stratified. With `groups` (one column or several), no group is split, in a learner's inner folds
    either. `cv` is a number of folds or a splitter. `positive` and `threshold` replace the model's own. Folds run
    through joblib, on `n_jobs` threads unless another backend is active.
    """
    if isinstance(model, RuleSet):
        return evaluate_rules(model.adjusted(threshold, positive), X, y, sample_weight, groups)
    trial = Trial.of(model, X, Cases.of(X, y, sample_weight, groups), positive, threshold)
    splits = outer_splits(trial.cases, cv, random_state)
    with warnings.catch_warnings(action="ignore", category=RoughcutWarning):
        folds = run_all([partial(trial.run, *split) for split in splits], n_jobs, "cross-validating, folds")
    return trial.pool([test for _, test in splits], folds)


@dataclass(frozen=True)
class Trial:
    """One model on one table. Ours take the typed table; others get `X` as the caller gave it."""

    model: Any
    X: Any
    cases: Cases
    positive: Label | None
    threshold: Any

    @classmethod
    def of(cls, model: Any, X: Any, cases: Cases, positive: Any = None, threshold: Any = None) -> "Trial":
        from sklearn.base import clone
        from sklearn.model_selection import StratifiedGroupKFold

        from roughcut.learners.base import RuleClassifier
        from roughcut.learners.estimator import TableClassifier

        if isinstance(model, TableClassifier):
            X, cases = None, replace(cases, table=without_identifiers(cases.table))
        if (
            cases.groups is not None
            and hasattr(model, "estimator")
            and isinstance(getattr(model, "cv", ""), int | None)
        ):
            # A search over settings would split the groups in folds of its own.
            model = clone(model).set_params(cv=StratifiedGroupKFold(model.cv or 5))
        usual = cases.classes[usual_positive(cases.classes, cases.counts)] if len(cases.classes) == 2 else None
        own = usual if getattr(model, "positive", None) is None else model.positive
        if isinstance(model, RuleClassifier):
            # The same in every fold, as directions and the threshold refer to it.
            model = clone(model).set_params(positive=own)
        positive = own if positive is None else positive
        return cls(
            model,
            X,
            cases,
            None if positive is None else cases.classes[class_position(cases.classes, positive)],
            threshold,
        )

    def run(self, train: Array, test: Array) -> FoldResult:
        from sklearn.base import clone

        cases, model = self.cases, clone(self.model)
        labels = pd.Series(cases.classes).to_numpy()[cases.y[train]]
        present = [cases.classes[at] for at in np.unique(cases.y[train])]
        if self.positive not in (None, *present):
            raise RoughcutError(
                f"Class {self.positive!r} lies in too few rows or groups: one fold has none of it to learn from."
            )
        if isinstance(getattr(model, "class_weight", None), dict):
            absent = {label_text(label) for label in cases.classes if label not in present}
            model.set_params(class_weight={k: v for k, v in model.class_weight.items() if label_text(k) not in absent})
        started = time.perf_counter()
        model.fit(
            self._rows(train), pd.Series(labels, dtype="category") if self.X is None else labels, **self._extras(train)
        )
        seconds = time.perf_counter() - started
        known = positions_in(cases.classes, list(model.classes_))[:-1]
        probabilities = np.zeros((len(test), len(cases.classes)))
        rules = getattr(model[-1] if hasattr(model, "steps") else model, "rules_", None)
        if isinstance(rules, RuleSet):
            rules = rules.adjusted(self.threshold, self.positive)
            rows = model[:-1].transform(self._rows(test)) if len(getattr(model, "steps", ())) > 1 else self._rows(test)
            probabilities[:, known], steps = Scorer(rules, rules.read(rows)).score()
            predicted = known[rules.decide(probabilities[:, known])]
            coverage = coverage_of(rules, steps, cases.weights[test])
            return FoldResult(
                probabilities, predicted, seconds, rules.threshold, len(rules), rules.n_conditions, coverage
            )
        probabilities[:, known] = _scores(model, self._rows(test))
        codes, named = pd.factorize(np.asarray(model.predict(self._rows(test))))
        return FoldResult(probabilities, positions_in(cases.classes, list(named))[codes], seconds)

    def pool(self, tests: list[Array], folds: list[FoldResult]) -> Evaluation:
        def mean(name: str) -> float | None:
            values = [getattr(fold, name) for fold in folds]
            return None if None in values else round(float(np.mean(values)), 12)

        cases, rows = self.cases, np.concatenate(tests)
        design = f"{len(folds)}-fold cross-validation" if len(folds) > 1 else "One split into training and test rows"
        times_tested, units = np.bincount(rows)[rows], cases.groups
        if times_tested.max() > 1:
            # A row that is tested again is no new evidence.
            design = f"{len(folds)} overlapping splits into training and test rows"
            units = np.arange(len(cases)) if units is None else units
        if cases.groups is not None:
            design += f" with each of {counted(len(np.unique(cases.groups)), 'group')} kept whole"
        result = Evaluation(
            classes=cases.classes,
            y=cases.y[rows],
            probabilities=np.concatenate([fold.probabilities for fold in folds]),
            predicted=np.concatenate([fold.predicted for fold in folds]),
            weights=cases.weights[rows] / times_tested,
            folds=np.repeat(np.arange(len(tests)), list(map(len, tests))),
            groups=None if units is None else units[rows],
            positive=self.positive,
            design=design + ", learning anew in each fold",
            **{name: mean(name) for name in ("threshold", "n_rules", "n_conditions", "coverage", "seconds")},
        )
        if self.threshold in (None, "auto") or result.n_rules is not None:
            return result
        return replace(result, threshold=self.threshold, predicted=result.decisions_at(self.threshold))

    def _rows(self, rows: Array) -> Any:
        from sklearn.utils import _safe_indexing  # Public and documented, despite its name.

        if self.X is None:
            return self.cases.table.take(rows)
        rows = rows if self.cases.rows is None else self.cases.rows[rows]
        return _safe_indexing(pd.DataFrame(self.X) if isinstance(self.X, dict) else self.X, rows)

    def _extras(self, train: Array) -> dict[str, Array]:
        """The weights and groups, for the model or for each step of a pipeline that takes them."""
        from sklearn.utils.validation import has_fit_parameter

        weights, groups = self.cases.weights, self.cases.groups
        given = {"sample_weight": weights if (weights != 1).any() else None, "groups": groups}
        steps = [(f"{name}__", step) for name, step in getattr(self.model, "steps", ())] or [("", self.model)]
        searches = hasattr(self.model, "cv") and hasattr(self.model, "estimator")
        extras = {
            prefix + name: values[train]
            for prefix, step in steps
            for name, values in given.items()
            if values is not None and hasattr(step, "fit") and (searches or has_fit_parameter(step, name))
        }
        if given["sample_weight"] is not None and f"{steps[-1][0]}sample_weight" not in extras:
            raise RoughcutError(f"{type(steps[-1][1]).__name__} takes no sample weights.")
        return extras


def _scores(model: Any, X: Any) -> Array:
    """Probabilities or, from a model that has none, its margins squeezed into the same shape and order."""
    from scipy.special import softmax

    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    margins = model.decision_function(X)
    return np.asarray(softmax(np.column_stack([0 * margins, margins]) if margins.ndim == 1 else margins, axis=1))
