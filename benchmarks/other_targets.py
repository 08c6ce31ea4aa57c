"""Numbers, counts and times to an event, beside their peers. Needs the data folder, as DATA.

Usage: other_targets.py DATA. Each table is a CSV under DATA/real/regression, count or survival. The target is last, or
a time and an event are, and counts may have a column `exposure`. Scores are by scikit-learn and scikit-survival.
`seconds` is the CPU time to fit every table once.
"""

import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import seconds, show
from imodels import FIGSRegressor
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import d2_tweedie_score, r2_score
from sklearn.model_selection import KFold, StratifiedKFold
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

import roughcut as rc

ROWS = 1_000_000
MODELS = {
    "regression": {
        "roughcut": rc.WeightedRuleRegressor(random_state=0),
        "FIGS": FIGSRegressor(max_rules=16),
        "LightGBM": LGBMRegressor(n_jobs=1, verbose=-1),
    },
    "count": {
        "roughcut": rc.WeightedRuleRegressor(loss="poisson", random_state=0),
        "Poisson regression": PoissonRegressor(alpha=1e-4, max_iter=500),
        "LightGBM": LGBMRegressor(objective="poisson", n_jobs=1, verbose=-1),
    },
    "survival": {
        "roughcut": rc.WeightedRuleSurvival(random_state=0),
        "Cox": CoxPHSurvivalAnalysis(alpha=1.0),
        "survival forest": RandomSurvivalForest(min_samples_leaf=15, low_memory=True, random_state=0),
    },
}


def read(path: Path, kind: str) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The predictors, the target and the exposures."""
    X = pd.read_csv(path, keep_default_na=False, na_values=[""])
    if kind == "survival":
        y = Surv.from_arrays(X.pop("event") > 0, X.pop("time"))
    else:
        y = X.pop(X.columns[-1]).to_numpy(float)
    return X, y, X.pop("exposure").to_numpy() if "exposure" in X else np.ones(len(X))


def as_numbers(X: pd.DataFrame) -> np.ndarray:
    """For the peers: one-hot categories, the median for a gap, and standard scores."""
    numbers = pd.get_dummies(X, dtype=float)
    numbers = numbers.fillna(numbers.median())
    return ((numbers - numbers.mean()) / (numbers.std() + 1e-12)).to_numpy()


def cross_validate(model: Any, kind: str, X: pd.DataFrame, y: np.ndarray, exposures: np.ndarray) -> dict[str, float]:
    ours = type(model).__module__.startswith("roughcut")
    rows = X.iloc if ours else as_numbers(X)
    splitter = (StratifiedKFold if kind == "survival" else KFold)(5, shuffle=True, random_state=0)
    folds = []
    for train, test in splitter.split(X, y["event"] if kind == "survival" else None):
        target, more = y[train], {}
        if kind == "count":
            more = {"exposure" if ours else "sample_weight": exposures[train]}
            target = target if ours else target / exposures[train]
        started = time.process_time()
        fitted = clone(model).fit(rows[train], target, **more)
        fold = {"seconds": time.process_time() - started}
        fold["score"] = score(kind, y[test], fitted.predict(rows[test]), exposures[test])
        folds.append(fold | ({"rules": len(fitted.rules_), "conditions": fitted.rules_.n_conditions} if ours else {}))
    return dict(pd.DataFrame(folds).mean())


def score(kind: str, y: np.ndarray, predicted: np.ndarray, exposures: np.ndarray) -> float:
    if kind == "survival":
        return concordance_index_censored(y["event"], y["time"], predicted)[0]
    if kind == "count":
        return d2_tweedie_score(y / exposures, predicted, sample_weight=exposures, power=1)
    return r2_score(y, predicted)


def interval_coverage(X: pd.DataFrame, y: np.ndarray) -> dict[str, float]:
    """The share of held-out rows inside their intervals, by level."""
    inside = {level: np.empty(len(y)) for level in (0.5, 0.8, 0.9, 0.95)}
    for train, test in KFold(5, shuffle=True, random_state=0).split(X):
        model = rc.WeightedRuleRegressor(intervals=True, random_state=0).fit(X.iloc[train], y[train])
        for level, own in inside.items():
            low, high = model.predict_interval(X.iloc[test], level).T
            own[test] = (low <= y[test]) & (y[test] <= high)
    return {str(level): own.mean() for level, own in inside.items()}


def million_rows(kind: str) -> dict[str, float]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(ROWS + 20_000, 20))
    effect = 0.5 * X[:, 0] - 0.4 * np.abs(X[:, 1]) + 0.8 * ((X[:, 2] > 0.5) & (X[:, 3] < 0)) + 0.3 * X[:, 4] * X[:, 5]
    times, ends = rng.exponential(np.exp(-effect)), rng.exponential(2, len(X))
    y = {
        "regression": lambda: effect + rng.normal(0, 0.5, len(X)),
        "count": lambda: rng.poisson(np.exp(effect - 2)).astype(float),
        "survival": lambda: Surv.from_arrays(times < ends, np.minimum(times, ends)),
    }[kind]()
    figures = {}
    for name in MODELS[kind].keys() & {"roughcut", "LightGBM"}:
        model = MODELS[kind][name]
        figures[f"{name} fit"] = seconds(lambda model=model: model.fit(X[:ROWS], y[:ROWS]), 1)
        figures[f"{name} predict"] = seconds(lambda model=model: model.predict(X[:ROWS]), 1)
        figures[f"{name} score"] = score(kind, y[ROWS:], model.predict(X[ROWS:]), np.ones(len(X) - ROWS))
    return figures


def main(data: Path) -> None:
    warnings.simplefilter("ignore")
    for kind, models in MODELS.items():
        tables = {path.name.split(".")[0]: read(path, kind) for path in sorted((data / "real" / kind).iterdir())}
        cross_validate(models["roughcut"], kind, *min(tables.values(), key=lambda table: table[0].size))  # Compiles.
        means = {}
        for name, model in models.items():
            figures = pd.DataFrame([cross_validate(model, kind, *table) for table in tables.values()])
            means[name] = dict(figures.mean()) | {"seconds": figures["seconds"].sum()}
        show(f"{kind} tables", pd.DataFrame(means).T)
        if kind == "regression":
            held = {name: interval_coverage(X, y) for name, (X, y, _) in tables.items()}
            show("The share of rows inside their intervals", pd.DataFrame(held).T)
    show("A million rows x 20 (CPU seconds)", pd.DataFrame({kind: million_rows(kind) for kind in MODELS}).sort_index())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
