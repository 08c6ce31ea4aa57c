"""The peers of the weighted rules on real tables, each ready for text columns and gaps."""

from typing import Any

import numpy as np
import pandas as pd
from imodels import FIGSClassifier, RuleFitClassifier
from interpret.glassbox import ExplainableBoostingClassifier
from lightgbm import LGBMClassifier, early_stopping
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier


class TunedLightGBM(ClassifierMixin, BaseEstimator):
    """The better of 4 and 24 leaves, at a rate of 0.05, stopped early on a fifth of the rows, then fitted to all."""

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> "TunedLightGBM":
        X_fit, X_check, y_fit, y_check = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
        tried = [
            LGBMClassifier(num_leaves=leaves, learning_rate=0.05, n_estimators=2000, n_jobs=1, verbose=-1).fit(
                X_fit, y_fit, eval_set=[(X_check, y_check)], callbacks=[early_stopping(50, verbose=False)]
            )
            for leaves in (4, 24)
        ]
        best = min(tried, key=lambda model: model.best_score_["valid_0"]["binary_logloss"])
        self.best_ = clone(best).set_params(n_estimators=best.best_iteration_).fit(X, y)
        self.classes_ = self.best_.classes_
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.best_.predict_proba(X)


def on_plain_numbers(*steps: Any) -> Pipeline:
    """Categories become columns of 0 and 1. A gap gets the median, and a column that marks it."""
    prepared = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), make_column_selector(dtype_include="category")),
        remainder=SimpleImputer(strategy="median", add_indicator=True),
    )
    return make_pipeline(prepared, *steps)


def make_peer(name: str, size: int | None) -> Any:
    """A peer by its name. `size` limits the splits of a tree or of FIGS, and the rules of RuleFit."""
    match name:
        case "decision tree":
            assert size is not None
            return on_plain_numbers(
                DecisionTreeClassifier(max_leaf_nodes=size + 1, min_samples_leaf=10, random_state=0)
            )
        case "FIGS":
            return on_plain_numbers(FIGSClassifier(max_rules=size, random_state=0))
        case "RuleFit":
            return on_plain_numbers(RuleFitClassifier(max_rules=size, include_linear=False, cv=False, random_state=0))
        case "logistic regression":
            return on_plain_numbers(StandardScaler(), LogisticRegression(max_iter=1000))
        case "LightGBM":
            return LGBMClassifier(n_jobs=1, verbose=-1)
        case "tuned LightGBM":
            return TunedLightGBM()
        case "EBM":
            return ExplainableBoostingClassifier(outer_bags=1, n_jobs=1, random_state=0)
    raise KeyError(name)


def peer_conditions(fitted: Any) -> float:
    """A tree's split counts once, though it is part of several rules, which favours trees. NaN without rules."""
    model = fitted[-1] if isinstance(fitted, Pipeline) else fitted
    if isinstance(model, DecisionTreeClassifier):
        return model.get_n_leaves() - 1
    if isinstance(model, FIGSClassifier):
        return model.complexity_
    if isinstance(model, RuleFitClassifier):
        return sum(len(rule.agg_dict) for rule in model.rules_)
    return np.nan
