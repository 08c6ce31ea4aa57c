"""Scorecards on six real tables, beside FasterRisk if it is installed (it needs NumPy 2.2 or older). Takes DATA."""

import importlib.util
import sys
import warnings
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from common import cross_validate, show
from sklearn.base import BaseEstimator

import roughcut as rc

TABLES = ("compas", "credit_data", "framingham", "hmeq", "iranian_churn", "titanic")


class FasterRisk(BaseEstimator):
    """Ten items among the deciles and the gaps, with points from -5 to 5."""

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        from fasterrisk.fasterrisk import RiskScoreClassifier, RiskScoreOptimizer

        self.cuts_ = {name: X[name].quantile(np.arange(1, 10) / 10).unique() for name in X}
        self.varies_ = np.ptp(self._items(X), axis=0) > 0
        search = RiskScoreOptimizer(X=self._items(X)[:, self.varies_], y=2.0 * y - 1, k=10, lb=-5, ub=5)
        search.optimize()
        self.card_ = RiskScoreClassifier(*(own[0] for own in search.get_models()))
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        risks = self.card_.predict_prob(self._items(X)[:, self.varies_])
        return np.column_stack([1 - risks, risks])

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)

    def _items(self, X: pd.DataFrame) -> np.ndarray:
        steps = [X[name] <= cut for name, cuts in self.cuts_.items() for cut in cuts]
        return np.column_stack([*steps, X.isna()]).astype(float)


def table(name: str) -> tuple[pd.DataFrame, pd.Series]:
    path = Path(sys.argv[1]) / "real" / "binary" / f"{name}.csv.gz"
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    return frame.iloc[:, :-1], frame.iloc[:, -1]


warnings.simplefilter("ignore")
models = {"scorecard": rc.ScorecardClassifier(random_state=0)}
for name in TABLES:
    models["scorecard"].fit(*table(name))  # Compiles.
if importlib.util.find_spec("fasterrisk"):
    models["FasterRisk"] = FasterRisk()
seconds = {}
for title, model in models.items():
    results = pd.DataFrame({name: cross_validate(model, *table(name)) for name in TABLES}).T
    results.loc["mean"] = results.mean()
    show(title, results.drop(columns="conditions"))
    seconds[title] = results.loc["mean", "seconds"]
if "FasterRisk" in seconds:
    print(f"\nFasterRisk takes {seconds['FasterRisk'] / seconds['scorecard']:.0f} times as long.")
