"""One model on the folds of one table. Everything is learned again inside each training fold."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut.evaluation.fold_plan import FoldPlan
from roughcut.evaluation.validated import Validated
from roughcut.evaluation.wrappers import final_learner, fit_arguments, search_in
from roughcut.rules import RuleSet
from roughcut.rules.model.model import Scored, score
from roughcut.table import Table
from roughcut.table.times import as_dates

KEPT_RULES = "this holds only if the kept rules came from other rows"


@dataclass(frozen=True)
class FoldResult:
    """The tested rows' `predicted` classes, as positions, with their `probabilities`; or their numbers or risks.

    `date_used` is the position of the date column that the fold's rules rest on most, if they use any. `ranks`
    has each class's place in the order that they rest on. A checkpoint keeps every field but the `rules`.
    """

    predicted: Array
    probabilities: Array | None = None
    seconds: float = 0.0
    threshold: float | None = None
    n_rules: float | None = None
    n_conditions: float | None = None
    coverage: float | None = None
    matched_in_part: float = 0.0
    date_used: int | None = None
    ranks: Array | None = None
    rules: RuleSet | None = None


@dataclass(frozen=True)
class Trial(ABC):
    """Our learners take the typed table of the `plan`. Other models get `X` as the caller gave it."""

    model: Any
    X: Any
    plan: FoldPlan

    def run(self, train: Array, test: Array) -> FoldResult:
        from sklearn import config_context
        from sklearn.base import clone

        # Each step's weights and groups are passed by its name, which routing would refuse.
        with config_context(enable_metadata_routing=False):
            model, started = clone(self.model), time.perf_counter()
            self._fit(model, train)
            seconds = time.perf_counter() - started
            return replace(self._tested(model, test), seconds=seconds)

    def pool(self, folds: list[FoldResult]) -> Validated:
        plan, cases, tests = self.plan, self.plan.cases, [test for _, test in self.plan.splits]
        rows = np.concatenate(tests)
        times_tested, blocks = np.bincount(rows)[rows], plan.blocks
        if times_tested.max() > 1 and blocks is None:
            blocks = np.arange(len(cases))  # A row that is tested again is no new evidence.
        design = f"{plan.heading}, learning anew in each fold"
        if getattr(final_learner(self.model), "keep_rules", None):
            design += f"; {KEPT_RULES}"
        how = {
            "weights": cases.weights[rows] / times_tested,
            "weight_kind": cases.weight_kind,
            "folds": np.repeat(np.arange(len(tests)), list(map(len, tests))),
            "groups": None if blocks is None else blocks[rows],
            "positions": cases.positions[rows],
            "people": None if cases.copies is None else cases.people[rows] / times_tested,
            "design": design,
            "validation": plan.kind,
            "reasons": plan.reasons,
            "fold_rules": tuple(fold.rules for fold in folds if fold.rules is not None),
            **{name: mean_of(folds, name) for name in ("n_rules", "n_conditions", "coverage", "seconds")},
        }
        return self._evaluation(cases.y[rows], np.concatenate([fold.predicted for fold in folds]), folds, how)

    @abstractmethod
    def _fit(self, model: Any, train: Array) -> None: ...

    @abstractmethod
    def _tested(self, model: Any, test: Array) -> FoldResult: ...

    @abstractmethod
    def _evaluation(self, y: Array, predicted: Array, folds: list[FoldResult], how: dict[str, Any]) -> Validated:
        """`how` has the fields of every evaluation."""

    def _fit_arguments(self, model: Any, train: Array, weights: Array) -> dict[str, Array]:
        # Our learners are told of copies by a parameter. A search needs them as groups, for its splitter.
        groups = self.plan.cases.groups if search_in(model) is None else self.plan.blocks
        return fit_arguments(
            model, weights[train] if (weights != 1).any() else None, None if groups is None else groups[train]
        )

    def _scored_by_rules(self, model: Any, rules: RuleSet, test: Array) -> Scored:
        rows = self._rows(test)
        rows = model[:-1].transform(rows) if len(getattr(model, "steps", ())) > 1 else rows
        return score(rules, rules.read(rows))

    def _with_rules(self, result: FoldResult, rules: RuleSet) -> FoldResult:
        return replace(
            result,
            n_rules=len(rules),
            n_conditions=rules.n_conditions,
            date_used=date_used(rules, self.plan.cases.table),
            rules=rules if self.X is None else None,
        )

    def _rows(self, rows: Array) -> Any:
        from sklearn.utils import _safe_indexing  # Public and documented, despite its name.

        if self.X is None:
            return self.plan.cases.table.take(rows)
        X = pd.DataFrame(self.X) if isinstance(self.X, dict) else self.X
        return _safe_indexing(X, self.plan.cases.positions[rows])


def fitted_rules(model: Any) -> RuleSet | None:
    rules = getattr(model[-1] if hasattr(model, "steps") else model, "rules_", None)
    return rules if isinstance(rules, RuleSet) else None


def mean_of(folds: list[FoldResult], name: str) -> Any:
    values = [getattr(fold, name) for fold in folds]
    return None if None in values else round(float(np.mean(values)), 12)


def date_used(rules: RuleSet, table: Table) -> int | None:
    """The position of the column of dates that these rules rest on most, if they use any."""
    used = {own.name for own in rules.schema.used}
    dates = {column.name: at for at, column in enumerate(table) if column.name in used and as_dates(column)}
    return next(dates[name] for name in rules.importances().index if name in dates) if dates else None
