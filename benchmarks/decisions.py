"""Reasons for a million rows against `predict`, and changes for a thousand, in Python and as commands."""

import os
import tempfile
import warnings

import numpy as np
import pandas as pd
from common import roughcut, seconds, show

import roughcut as rc

MANY_ROWS, FEW_ROWS, TRAINING_ROWS = 1_000_000, 1000, 5000
FIXED = ["age", "region"]


def applicants(n_rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Whole numbers, decimals, categories and gaps; and a risk with slopes, steps and interactions."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(0, 1, (n_rows, 6)).round(3)).add_prefix("ratio_")
    X["age"], X["arrears"] = rng.integers(18, 80, n_rows), rng.poisson(0.6, n_rows)
    X["income"] = np.where(rng.random(n_rows) < 0.05, np.nan, rng.lognormal(10.3, 0.5, n_rows).round(-2))
    X["region"] = pd.Categorical.from_codes(rng.integers(0, 4, n_rows), ["north", "south", "east", "west"])
    X["home"] = pd.Categorical.from_codes(rng.integers(0, 3, n_rows), ["own", "rent", "other"])
    risk = 0.8 * X.ratio_0 - 0.6 * X.ratio_1 + 1.2 * (X.ratio_2 > 1) + 1.5 * ((X.ratio_3 > 0) & (X.ratio_4 < 0))
    risk += 0.7 * X.arrears - 0.02 * X.age + (X.income < 25_000) + 0.6 * (X.region == "north") - (X.home == "own")
    return X, (risk + rng.logistic(size=n_rows)).to_numpy()


def models(X: pd.DataFrame, risk: np.ndarray) -> dict[str, tuple[rc.RuleSet, str]]:
    """Each with what its changes are to reach."""
    two = np.where(risk > 1.5, "bad", "good")
    grades = pd.cut(risk, [-np.inf, 0, 2, np.inf], labels=["good", "fair", "bad"])
    weighted = rc.WeightedRuleClassifier(random_state=0, positive="bad")
    return {
        "weighted rules": (weighted.fit(X, two).rules_, "good"),
        "scorecard": (rc.ScorecardClassifier(positive="bad").fit(X, two).rules_, "good"),
        "ordered list": (rc.RoughSetClassifier(random_state=0, positive="bad").fit(X, two).rules_, "good"),
        "three classes": (weighted.fit(X, np.asarray(grades)).rules_, "good"),
        "a number": (rc.WeightedRuleRegressor(random_state=0).fit(X, risk).rules_, "<=0"),
    }


def in_python(model: rc.RuleSet, to: str, X: pd.DataFrame) -> dict[str, float]:
    predict, reasons = seconds(lambda: model.predict(X), 5), seconds(lambda: model.reasons(X), 5)
    changes = seconds(lambda: model.changes(X[:FEW_ROWS], to, FIXED))
    return {"rules": len(model), "predict": predict, "reasons": reasons, "ratio": reasons / predict, "changes": changes}


def as_commands(model: rc.RuleSet, to: str) -> dict[str, float]:
    model.save("model.json")
    predict, _ = roughcut("predict", "model.json", "many.csv")
    reasons, peak = roughcut("predict", "model.json", "many.csv", "--reasons", 4)
    start, _ = roughcut("predict", "model.json", "few.csv")
    changes, _ = roughcut("predict", "model.json", "few.csv", "--changes-to", to, *(f"--fixed={own}" for own in FIXED))
    figures = {"predict": predict, "reasons": reasons, "ratio": reasons / predict, "peak MB": peak}
    return figures | {"predict, few": start, "changes": changes}


warnings.simplefilter("ignore", rc.RoughcutWarning)
rows, risks = applicants(MANY_ROWS)
fitted = models(rows[:TRAINING_ROWS], risks[:TRAINING_ROWS])
what = f"predict and reasons for {MANY_ROWS:,} rows, changes for {FEW_ROWS:,}"
show(f"In Python, CPU seconds: {what}", pd.DataFrame({name: in_python(*own, rows) for name, own in fitted.items()}).T)
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    rows.to_csv("many.csv", index=False)
    rows[:FEW_ROWS].to_csv("few.csv", index=False)
    show(f"Whole commands, seconds: {what}", pd.DataFrame({name: as_commands(*own) for name, own in fitted.items()}).T)
