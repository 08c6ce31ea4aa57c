"""How often the 95% interval holds the AUC that the delivered model has on 10,000 new rows.

Usage: intervals.py [RUNS]. With the default of 200 runs for each design, it takes about ten minutes.
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from common import show
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import roughcut as rc


@dataclass(frozen=True)
class Design:
    """`signal` scales the log-odds, and `spread` is that of the logarithms of the survey weights."""

    n_rows: int
    signal: float
    spread: float = 0.0

    def rows(self, n_rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        X = rng.normal(size=(n_rows, 6)).round(2)
        log_odds = X[:, 0] - 0.6 * X[:, 1] + 1.2 * ((X[:, 2] > 0) & (X[:, 3] < 0.5))
        return X, rng.random(n_rows) < expit(self.signal * log_odds - 0.7)


DESIGNS = [
    *(Design(60, 2.0), Design(100, 1.0), Design(150, 2.0), Design(300, 0.5), Design(300, 1.0)),
    *(Design(1000, 0.4), Design(1000, 2.0), Design(400, 1.0, spread=0.7), Design(600, 1.5, spread=1.5)),
]


def measure(design: Design, n_runs: int) -> dict[str, float]:
    rng = np.random.default_rng(0)
    new_X, new_y = design.rows(10_000, rng)
    runs = []
    for _ in range(n_runs):
        X, y = design.rows(design.n_rows, rng)
        weights = rng.lognormal(0, design.spread, design.n_rows) if design.spread else None
        model = rc.WeightedRuleClassifier(random_state=0)
        low, high = rc.evaluate(model, X, y, sample_weight=weights).auc_interval
        truth = roc_auc_score(new_y, model.fit(X, y, weights).predict_proba(new_X)[:, 1])
        runs.append({"auc": truth, "width": high - low, "held": low <= truth <= high})
    return vars(design) | dict(pd.DataFrame(runs).mean())


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 200
    show("The interval against the truth", pd.DataFrame([measure(design, runs) for design in DESIGNS]))
