"""What the estimators share: reading the input, and predicting through a RuleSet."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut._core.threads import Threads
from roughcut.rules import Rule, RuleSet, Step
from roughcut.table import Cases, Table
from roughcut.table.column import positions_in
from roughcut.table.target import class_position, read_labels, read_weights, usual_positive


class TableEstimator(BaseEstimator):
    """An estimator that takes tables as they come: with text, dates and missing values."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _remember_columns(self, table: Table) -> None:
        self.attributes_ = table.attributes
        self.n_features_in_ = len(table.columns)
        if table.named:
            self.feature_names_in_ = np.array(table.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _read(self, X: Any) -> Table:
        check_is_fitted(self, "attributes_")
        return Table.like(X, self.attributes_, hasattr(self, "feature_names_in_"), type(self).__name__)

    def _generator(self) -> np.random.Generator:
        seed = getattr(self, "random_state", None)
        try:
            return np.random.default_rng(seed.randint(1 << 31) if isinstance(seed, np.random.RandomState) else seed)
        except (TypeError, ValueError):
            raise RoughcutError(f"random_state must be None or a whole number of at least 0, not {seed!r}.") from None


class TableClassifier(ClassifierMixin, TableEstimator):
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, for labels of any type. A prediction of the abstention label is wrong."""
        predicted = self.predict(X)
        (codes, labels), (guesses, guessed) = read_labels(y, len(predicted)), read_labels(predicted, len(predicted))
        right = positions_in(labels, guessed)[guesses] == codes
        return float(np.average(right[codes >= 0], weights=read_weights(sample_weight, len(codes))[codes >= 0]))

    def _cases(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Cases:
        if y is not None and len(getattr(y, "shape", ())) == 2:
            y = column_or_1d(y, warn=True)
        cases = Cases.of(X, y, sample_weight, groups, getattr(self, "class_weight", None))
        cases = replace(cases, table=cases.table.without_identifiers())
        self._remember_columns(cases.table)
        self.classes_ = _in_own_type(y, cases)
        return cases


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


def _in_own_type(y: Any, cases: Cases) -> Array:
    """The classes as the caller gave them: dates stay dates, and int8 stays int8."""
    dtype = getattr(y, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "biufUM":
        return np.array(cases.classes, dtype=dtype)
    if isinstance(cases.classes[0], str):
        originals = {
            str(own): own for own in pd.Series(y if isinstance(y, pd.Series | list) else np.asarray(y)).unique()
        }
        return np.fromiter((originals.get(str(label), label) for label in cases.classes), dtype=object)
    uniform = len(set(map(type, cases.classes))) == 1
    return np.array(cases.classes, dtype=None if uniform else object)
