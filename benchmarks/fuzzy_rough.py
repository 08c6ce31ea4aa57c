"""Fuzzy QuickReduct and FRNN, the latter beside fuzzy-rough-learn==0.2.2 where that is installed.

With --long, it also takes the time and the peak memory on 100,000 rows.
"""

import importlib.util
import sys
from typing import Any

import numpy as np
import pandas as pd
from common import keel, python, seconds, show
from sklearn.model_selection import StratifiedKFold

import roughcut as rc

LONG = """
import numpy as np, roughcut as rc
rng = np.random.default_rng(0)
X = rng.normal(size=(100_000, 10))
y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=len(X)) > 0
"""
LONG_JOBS = {
    "dependency": "rc.FuzzyTable(X, y).dependency()",
    "dependency, OWA": "rc.FuzzyTable(X, y).dependency(k=20)",
    "reduct": "rc.FuzzyTable(X, y).reduct()",
    "FRNN, 10,000 new rows": "rc.FuzzyRoughClassifier().fit(X, y).predict(X[:10_000])",
}


def quickreduct(name: str) -> dict[str, float]:
    X, y = keel(name)
    return {
        "attributes": X.shape[1],
        "kept": len(rc.FuzzyTable(X, y).reduct()),
        "FuzzyTable, s": seconds(lambda: rc.FuzzyTable(X, y).reduct(), 7),
        "FuzzyRoughSelector, s": seconds(lambda: rc.FuzzyRoughSelector().fit(X, y), 7),
    }


def ours(X: Any, y: Any, new: Any) -> Any:
    return rc.FuzzyRoughClassifier().fit(X, y).predict_scores(new)


def theirs(X: Any, y: Any, new: Any) -> Any:
    from frlearn.classifiers import FRNN

    return FRNN()(X, y)(new)


def frnn(name: str) -> dict[str, float]:
    """Accuracy, and the seconds to fit and predict one of five folds."""
    frame, labels = keel(name)
    X, y = frame.to_numpy(dtype=float), np.unique(labels, return_inverse=True)[1]
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    truth = np.concatenate([y[test] for _, test in folds])
    models = {"ours": ours} | ({"peer": theirs} if importlib.util.find_spec("frlearn") else {})
    figures, scores = {}, {}
    for side, model in models.items():

        def all_folds(model: Any = model) -> Any:
            return np.vstack([model(X[train], y[train], X[test]) for train, test in folds])

        scores[side] = all_folds()
        figures[f"{side}, accuracy"] = np.mean(scores[side].argmax(axis=1) == truth)
        figures[f"{side}, s"] = seconds(all_folds, 2) / len(folds)
    if "peer" in scores:
        figures["times as fast"] = figures["peer, s"] / figures["ours, s"]
        figures["scores agree"] = float(np.allclose(scores["ours"], scores["peer"], rtol=0, atol=1e-9))
    return figures


show("Fuzzy QuickReduct", pd.DataFrame({name: quickreduct(name) for name in ("wine", "pima", "wdbc")}).T)
show("FRNN", pd.DataFrame({name: frnn(name) for name in ("wine", "pima", "wdbc", "phoneme", "spambase")}).T)
if "--long" in sys.argv:
    measured = {name: python(LONG + job) for name, job in LONG_JOBS.items()}
    show("100,000 rows of 10 attributes", pd.DataFrame(measured, ["seconds", "MB"]).T)
