"""How often the 95% interval holds the score that the delivered model has on 10,000 new rows.

Usage: intervals.py [RUNS]. With the default of 200 runs for each design, it takes about twenty minutes.
"""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from common import show
from scipy.special import expit
from sklearn.metrics import d2_tweedie_score, roc_auc_score

import roughcut as rc


@dataclass(frozen=True)
class Design:
    """`signal` scales the effects, and `spread` is that of the logarithms of the survey weights."""

    n_rows: int
    signal: float
    spread: float = 0.0
    kind: str = "classes"

    def rows(self, n_rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        X = rng.normal(size=(n_rows, 6)).round(2)
        effect = self.signal * (X[:, 0] - 0.6 * X[:, 1] + 1.2 * ((X[:, 2] > 0) & (X[:, 3] < 0.5)))
        if self.kind == "classes":
            return X, rng.random(n_rows) < expit(effect - 0.7)
        if self.kind == "survival":
            times, ends = rng.exponential(np.exp(-effect)), rng.exponential(2, n_rows)
            return X, np.column_stack([np.minimum(times, ends), times < ends])
        if self.kind == "counts":
            return X, rng.poisson(np.exp(effect - 1))
        return X, effect + (rng.lognormal(0, 0.7, n_rows) if self.kind == "skewed" else rng.normal(size=n_rows))

    def learner(self) -> Any:
        if self.kind in ("classes", "survival"):
            return (rc.WeightedRuleClassifier if self.kind == "classes" else rc.WeightedRuleSurvival)(random_state=0)
        return rc.WeightedRuleRegressor(loss="poisson" if self.kind == "counts" else "squared", random_state=0)

    def score(self, model: Any, X: np.ndarray, y: np.ndarray) -> float:
        if self.kind == "classes":
            return roc_auc_score(y, model.predict_proba(X)[:, 1])
        return d2_tweedie_score(y, model.predict(X), power=1) if self.kind == "counts" else model.score(X, y)


DESIGNS = [
    *(Design(60, 2.0), Design(100, 1.0), Design(150, 2.0), Design(300, 0.5), Design(300, 1.0)),
    *(Design(1000, 0.4), Design(1000, 2.0), Design(400, 1.0, spread=0.7), Design(600, 1.5, spread=1.5)),
    *(
        Design(n_rows, signal, kind=kind)
        for kind in ("number", "skewed", "counts", "survival")
        for n_rows, signal in ((100, 0.8), (300, 0.3), (1000, 0.6))
    ),
]


def measure(design: Design, n_runs: int) -> dict[str, float]:
    rng = np.random.default_rng(0)
    new_X, new_y = design.rows(10_000, rng)
    runs = []
    for _ in range(n_runs):
        X, y = design.rows(design.n_rows, rng)
        weights = rng.lognormal(0, design.spread, design.n_rows) if design.spread else None
        model = design.learner()
        low, high = rc.evaluate(model, X, y, sample_weight=weights).score_interval
        truth = design.score(model.fit(X, y, weights), new_X, new_y)
        runs.append({"score": truth, "width": high - low, "held": low <= truth <= high})
    return vars(design) | dict(pd.DataFrame(runs).mean())


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 200
    show("The interval against the truth", pd.DataFrame([measure(design, runs) for design in DESIGNS]))
