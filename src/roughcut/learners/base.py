"""What the rule learners share: ending in a RuleSet, and predicting through it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from roughcut._core.arrays import Array
from roughcut._core.threads import Threads
from roughcut.learners.estimator import TableClassifier
from roughcut.learners.preparation import Preparation
from roughcut.rules import Combiner, Condition, Decision, RuleSet
from roughcut.table import Cases, Table
from roughcut.table.partition import as_list
from roughcut.table.schema import Schema
from roughcut.table.table import matched_cells


class RuleClassifier(TableClassifier):
    """A classifier whose whole fitted model is `rules_`. A subclass names its method and implements `_learn`."""

    method: ClassVar[str]
    tells_missing_apart: ClassVar[bool] = False
    positive: Any
    threshold: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the rules. Rows that share a value of `groups` stay together wherever the learner validates."""
        table = Table.of(X)
        cases = self._cases(table, y, sample_weight, groups)
        # Fail on a mistyped class or threshold before the work, not after it.
        self._decision(cases)
        preparation = Preparation(cases, self._is_exact(), self.tells_missing_apart, self._prescribed(cases))
        with Threads(getattr(self, "n_jobs", None)) as threads:
            rules = self._learn(preparation.cases, threads)
        schema = preparation.schema(rules.schema, table)
        self.rules_ = replace(rules, schema=schema)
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
        if self.rules_.decision.abstain_label is not None:
            return self.rules_.predict(table)
        return np.asarray(self.classes_[self.rules_.decision.choose(self.predict_proba(table))])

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

    def _is_exact(self) -> bool:
        """Whether the method is defined on every value as it is, however few rows have it."""
        return self.tells_missing_apart

    def _prescribed(self, cases: Cases) -> list[Condition]:
        """Conditions that the user has asked for, whose categories and gaps the learner must be able to name."""
        fixed_cuts = getattr(self, "fixed_cuts", None)
        conditions = []
        for name, groups in fixed_cuts.items() if isinstance(fixed_cuts, Mapping) else ():
            attribute = cases.table.columns[cases.table.position(name)].attribute
            if attribute.kind == "category":
                conditions += [Condition(attribute, values=tuple(as_list(group))) for group in as_list(groups)]
        return conditions

    def _read(self, X: Any) -> Table:
        """As scikit-learn expects, an estimator needs all its columns. Its `rules_` need only those that they use."""
        check_is_fitted(self, "rules_")
        if not isinstance(X, Table):
            needed = [attribute.name for attribute in self.attributes_ if attribute.kind != "ignored"]
            matched_cells(X, self.attributes_, self.rules_.schema.named, needed, type(self).__name__)
        return self.rules_.read(X)

    def _positive(self, cases: Cases) -> int | None:
        return cases.target.positive(self.positive, cases.counts)

    def _decision(self, cases: Cases) -> Decision:
        return Decision.likeliest(cases.prior, self._positive(cases)).changed(cases.target, self.threshold)

    def _rule_set(
        self, cases: Cases, combiner: Combiner, decision: Decision | None = None, schema: Schema | None = None
    ) -> RuleSet:
        """The model of these rules. `fit` completes its schema."""
        return RuleSet(
            combiner=combiner,
            schema=schema or Schema.plain(cases.table.attributes, cases.table.named),
            target=cases.target,
            class_counts=tuple(cases.counts.tolist()),
            decision=decision or self._decision(cases),
            method=self.method,
        )
