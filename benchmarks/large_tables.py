"""Weighted rules beside LightGBM on a million rows, and their memory on ten million."""

import time

import numpy as np
import pandas as pd
from common import python, seconds, show
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score

import roughcut as rc

ROWS = 1_000_000


def risk_table(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """A second kind: skewed columns with gaps, a rare class, and smooth effects beside sharp ones."""
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(n_rows, 20))
    odds = np.log(X[:, :4]) @ [0.8, -0.6, 0.5, 0.3] + 1.5 * ((X[:, 4] > 2) & (X[:, 5] < 1)) + np.sin(X[:, 6]) - 4
    X[rng.random(n_rows) < 0.1, 1] = np.nan
    return X, rng.random(n_rows) < 1 / (1 + np.exp(-odds))


def measure(X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    train, test = (X[:ROWS], y[:ROWS]), (X[ROWS:], y[ROWS:])
    one, two = (rc.WeightedRuleClassifier(random_state=0, n_jobs=n_jobs) for n_jobs in (1, 2))
    peer = LGBMClassifier(n_jobs=1, verbose=-1)
    figures = {"fit": seconds(lambda: one.fit(*train)), "LightGBM fit": seconds(lambda: peer.fit(*train), 1)}
    figures |= {
        name: seconds(lambda own=own: own.predict_proba(train[0]), 2)
        for name, own in (("predict", one), ("LightGBM predict", peer))
    }
    figures |= {
        name: roc_auc_score(test[1], own.predict_proba(test[0])[:, 1])
        for name, own in (("AUC", one), ("LightGBM AUC", peer))
    }
    on_the_clock = [seconds(lambda own=own: own.fit(*train), 5, time.perf_counter) for own in (one, two)]
    return figures | {
        "two threads, times faster": on_the_clock[0] / on_the_clock[1],
        "same model": one.rules_ == two.rules_,
    }


tables = {
    f"make_classification {seed}": lambda seed=seed: make_classification(
        ROWS + 200_000, 20, n_informative=8, random_state=seed
    )
    for seed in range(3)
}
tables["risk"] = lambda: risk_table(ROWS + 200_000)
show(
    "A million rows x 20 (CPU seconds)",
    pd.DataFrame({name: measure(*make()) for name, make in tables.items()}, dtype=float),
)

elapsed, peak = python(
    "import numpy as np, roughcut as rc; r = np.random.default_rng(0); X = r.random((10**7, 20));"
    "y = X[:, 0] + X[:, 1] * X[:, 2] > r.random(len(X)) + 0.25; rc.WeightedRuleClassifier(random_state=0).fit(X, y)"
)
print(f"\nTen million rows x 20, an input of {10**7 * 160 / 2**20:.0f} MB: {elapsed:.1f} s, peak {peak:.0f} MB")
