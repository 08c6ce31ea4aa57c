"""What the rule learners share: ending in a RuleSet, and predicting through it."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from roughcut._core.arrays import Array
from roughcut._core.threads import Threads
from roughcut.learners.estimator import TableClassifier
from roughcut.rules import Rule, RuleSet, Step
from roughcut.table import Cases
from roughcut.table.target import class_position, usual_positive


class RuleClassifier(TableClassifier):
    """A classifier whose whole fitted model is `rules_`. A subclass names its method and implements `_learn`."""

    method: ClassVar[str]
    tells_missing_apart: ClassVar[bool] = False
    positive: Any
    threshold: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the rules. Rows that share a value of `groups` stay together wherever the learner validates."""
        cases = self._cases(X, y, sample_weight, groups)
        # Fail on a mistyped class or threshold before the work, not after it.
        self._rule_set(cases, (), (Step.over("first", 0),)).with_threshold(self.threshold)
        with Threads(getattr(self, "n_jobs", None)) as threads:
            self.rules_ = self._learn(cases, threads).with_threshold(self.threshold)
        return self

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the rules' influence, in the order of the columns."""
        check_is_fitted(self, "rules_")
        return self.rules_.importances()[[attribute.name for attribute in self.attributes_]].to_numpy()

    def predict_proba(self, X: Any) -> Array:
        """A probability for each row and class, in the order of `classes_`."""
        table = self._read(X)
        return self.rules_.predict_proba(table, n_jobs=getattr(self, "n_jobs", None))

    def predict(self, X: Any) -> Array:
        """The class of each row, at the model's threshold."""
        table = self._read(X)
        if self.rules_.abstain_label is not None:
            return self.rules_.predict(table)
        return np.asarray(self.classes_[self.rules_.decide(self.predict_proba(table))])

    def coverage(self, X: Any) -> float:
        """The share of rows that the rules speak for. The rest get the fallback."""
        table = self._read(X)
        return float(1 - self.rules_.abstains(table).mean())

    def explain(self, X: Any) -> pd.DataFrame:
        """Which rules fired for each row, and what each contributed. See `RuleSet.explain`."""
        check_is_fitted(self, "rules_")
        return self.rules_.explain(X)

    def _learn(self, cases: Cases, threads: Threads) -> RuleSet:
        raise NotImplementedError

    def _positive(self, cases: Cases) -> int | None:
        if self.positive is not None:
            return class_position(cases.classes, self.positive)
        return usual_positive(cases.classes, cases.counts) if len(cases.classes) == 2 else None

    def _rule_set(self, cases: Cases, rules: tuple[Rule, ...], steps: tuple[Step, ...], **settings: Any) -> RuleSet:
        positive = self._positive(cases)
        usual: dict[str, Any] = {
            "attributes": cases.table.attributes,
            "classes": cases.classes,
            "class_counts": tuple(cases.counts.tolist()),
            "fallback": tuple(cases.prior.tolist()),
            "positive": None if positive is None else cases.classes[positive],
            "named": cases.table.named,
            "target": cases.target,
            "method": self.method,
        }
        return RuleSet(rules=rules, steps=steps, **(usual | settings))
