"""One model on the folds of one table. Everything is learned again inside each training fold."""

import time
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.evaluation.fold_plan import FoldPlan
from roughcut.evaluation.held_out import coverage_of, decided
from roughcut.evaluation.result import Evaluation
from roughcut.evaluation.wrappers import final_learner, fit_arguments, is_ours, is_search, settled
from roughcut.rules import RuleSet
from roughcut.rules.model.model import score
from roughcut.table import Cases, Label, Table, label_text
from roughcut.table.column import positions_in
from roughcut.table.times import as_dates

KEPT_RULES = "this holds only if the kept rules came from other rows"


@dataclass(frozen=True)
class FoldResult:
    """`date_used` is the position of the date column that the fold's rules rest on most, if they use any."""

    probabilities: Array
    predicted: Array
    seconds: float
    threshold: float | None = None
    n_rules: float | None = None
    n_conditions: float | None = None
    coverage: float | None = None
    date_used: int | None = None
    rules: RuleSet | None = None


@dataclass(frozen=True)
class Trial:
    """Our classifiers take the typed table of the `plan`. Other models get `X` as the caller gave it."""

    model: Any
    X: Any
    plan: FoldPlan
    positive: Label | None
    threshold: Any

    @classmethod
    def of(cls, model: Any, X: Any, plan: FoldPlan, positive: Any = None, threshold: Any = None) -> Self:
        from sklearn.model_selection import StratifiedGroupKFold

        cases, model = plan.cases, settled(model, plan.cases)
        if plan.blocks is not None and is_search(model) and isinstance(model.cv, int | None):
            # A search over settings would split the groups in folds of its own.
            model.set_params(cv=StratifiedGroupKFold(model.cv or 5))
        learner = final_learner(model)
        takes_positive = is_ours(learner) and hasattr(learner, "positive")
        own = _positive_label(cases, learner.positive if takes_positive else None)
        if takes_positive:
            learner.set_params(positive=own)  # The same in every fold, as directions and the threshold refer to it.
        label = own if positive is None else _positive_label(cases, positive)
        return cls(model, None if is_ours(model) else X, plan, label, threshold)

    def run(self, train: Array, test: Array) -> FoldResult:
        from sklearn import config_context

        # Each step's weights and groups are passed by its name, which routing would refuse.
        with config_context(enable_metadata_routing=False):
            started = time.perf_counter()
            model = self._fitted(train)
            return self._tested(model, test, time.perf_counter() - started)

    def pool(self, folds: list[FoldResult]) -> Evaluation:
        def mean(name: str) -> Any:
            values = [getattr(fold, name) for fold in folds]
            return None if None in values else round(float(np.mean(values)), 12)

        plan, cases, tests = self.plan, self.plan.cases, [test for _, test in self.plan.splits]
        rows = np.concatenate(tests)
        times_tested, blocks = np.bincount(rows)[rows], plan.blocks
        if times_tested.max() > 1 and blocks is None:
            blocks = np.arange(len(cases))  # A row that is tested again is no new evidence.
        design = f"{plan.heading}, learning anew in each fold"
        if getattr(final_learner(self.model), "keep_rules", None):
            design += f"; {KEPT_RULES}"
        result = Evaluation(
            classes=cases.classes,
            y=cases.y[rows],
            probabilities=np.concatenate([fold.probabilities for fold in folds]),
            predicted=np.concatenate([fold.predicted for fold in folds]),
            weights=cases.weights[rows] / times_tested,
            weight_kind=cases.weight_kind,
            folds=np.repeat(np.arange(len(tests)), list(map(len, tests))),
            groups=None if blocks is None else blocks[rows],
            positive=self.positive,
            design=design,
            validation=plan.kind,
            reasons=plan.reasons,
            fold_rules=tuple(fold.rules for fold in folds if fold.rules is not None),
            **{name: mean(name) for name in ("threshold", "n_rules", "n_conditions", "coverage", "seconds")},
        )
        return result if result.n_rules is not None else result.with_threshold(self.threshold)

    def _fitted(self, train: Array) -> Any:
        from sklearn.base import clone

        cases, model = self.plan.cases, clone(self.model)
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
        # Our learners are told of copies by a parameter. A search needs them as groups, for its splitter.
        groups = self.plan.blocks if is_search(model) else cases.groups
        arguments = fit_arguments(
            model,
            cases.weights[train] if (cases.weights != 1).any() else None,
            None if groups is None else groups[train],
        )
        ranked = cases.target.ranked
        classes = pd.Series(labels, dtype=pd.CategoricalDtype(list(ranked) or None, ordered=bool(ranked)))
        model.fit(
            self._rows(train), classes if self.X is None or (ranked and is_ours(learner)) else labels, **arguments
        )
        return model

    def _tested(self, model: Any, test: Array, seconds: float) -> FoldResult:
        cases, rows = self.plan.cases, self._rows(test)
        known = positions_in(cases.classes, list(model.classes_))[:-1]
        probabilities = np.zeros((len(test), len(cases.classes)))
        rules = getattr(model[-1] if hasattr(model, "steps") else model, "rules_", None)
        if not isinstance(rules, RuleSet):
            probabilities[:, known] = _scores(model, rows)
            codes, named = pd.factorize(np.asarray(model.predict(rows)))
            return FoldResult(probabilities, positions_in(cases.classes, list(named))[codes], seconds)
        rules = decided(rules, self.threshold, self.positive)
        rows = model[:-1].transform(rows) if len(getattr(model, "steps", ())) > 1 else rows
        scored = score(rules, rules.read(rows))
        probabilities[:, known] = scored.probabilities
        return FoldResult(
            probabilities=probabilities,
            predicted=known[rules.decision.choose(scored.probabilities)],
            seconds=seconds,
            threshold=rules.threshold,
            n_rules=len(rules),
            n_conditions=rules.n_conditions,
            coverage=coverage_of(rules, scored, cases.weights[test]),
            date_used=date_used(rules, cases.table),
            rules=rules if self.X is None else None,
        )

    def _rows(self, rows: Array) -> Any:
        from sklearn.utils import _safe_indexing  # Public and documented, despite its name.

        if self.X is None:
            return self.plan.cases.table.take(rows)
        X = pd.DataFrame(self.X) if isinstance(self.X, dict) else self.X
        return _safe_indexing(X, self.plan.cases.positions[rows])


def _positive_label(cases: Cases, stated: Any) -> Label | None:
    index = cases.target.positive(stated, cases.counts)
    return None if index is None else cases.classes[index]


def date_used(rules: RuleSet, table: Table) -> int | None:
    """The position of the column of dates that these rules rest on most, if they use any."""
    used = {own.name for own in rules.schema.used}
    dates = {column.name: at for at, column in enumerate(table) if column.name in used and as_dates(column)}
    return next(dates[name] for name in rules.importances().index if name in dates) if dates else None


def _scores(model: Any, X: Any) -> Array:
    """Probabilities or, from a model that has none, its margins squeezed into the same shape and order."""
    from scipy.special import softmax

    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    margins = model.decision_function(X)
    return np.asarray(softmax(np.column_stack([0 * margins, margins]) if margins.ndim == 1 else margins, axis=1))
