"""The rough-set classifier: the search against tuned NumPy, each search's accuracy, and growth. Takes DATA."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import BINARY, cross_validate, disputes, python, seconds, show, suite

import roughcut as rc


def numpy_fitness(columns: np.ndarray, cells: np.ndarray, cuts: list[np.ndarray]) -> float:
    """The same five-fold AUC, from searchsorted, bincount and a sort of the granules. `cells` is 2 * fold + class."""
    keys, size = np.zeros(len(cells), dtype=np.intp), 1
    for column, own in zip(columns, cuts, strict=True):
        keys += size * np.searchsorted(own, column)
        size *= len(own) + 1
    tested = np.bincount(keys * 10 + cells, minlength=size * 10).reshape(size, 5, 2)
    tested = tested[tested.reshape(size, 10).any(axis=1)].transpose(1, 2, 0)
    trained, total = tested.sum(axis=0) - tested, 0.0
    for (misses, hits), (others, own) in zip(tested, trained, strict=True):
        scores = (own + 2 * own.sum() / (own.sum() + others.sum())) / (own + others + 2)
        level = np.unique(scores, return_inverse=True)[1]
        misses, hits = np.bincount(level, misses), np.bincount(level, hits)
        total += hits @ (np.cumsum(misses) - misses / 2) / (hits.sum() * misses.sum())
    return total / 5


def against_numpy(X: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    rng, columns = np.random.default_rng(0), X.to_numpy(dtype=float).T.copy()
    cells = 2 * (rng.permutation(len(y)) % 5) + y.to_numpy()
    draws = [
        [np.array([0.5]) if own.max() == 1 else np.sort(rng.choice(own, 3)) for own in columns] for _ in range(2000)
    ]
    theirs = seconds(lambda: [numpy_fitness(columns, cells, cuts) for cuts in draws], 2)
    ours = seconds(lambda: rc.RoughSetClassifier(cuts="genetic", n_partitions=4, random_state=0).fit(X, y), 5)
    return {"whole fit": ours, "2,000 NumPy calls": theirs, "times faster": theirs / ours}


X, y, pairs = disputes(Path(sys.argv[1]))
balanced = y.groupby(y).sample(892, random_state=0).index
show(
    "20 x 100 genetic search, four partitions (CPU seconds)",
    pd.DataFrame({1784: against_numpy(X.loc[balanced], y[balanced]), len(y): against_numpy(X, y)}).T,
)

searches = {}
for cuts in ("auto", "genetic", "swarm", "hill-climbing", "annealing", "mdlp"):
    model = rc.RoughSetClassifier(cuts=cuts, random_state=0)
    searches[cuts] = suite(model, BINARY).loc["mean", ["auc", "rules", "seconds"]].to_dict()
    searches[cuts] |= {
        "disputes by pair": cross_validate(model, X, y, pairs)["auc"],
        "random folds": cross_validate(model, X, y)["auc"],
    }
show("Binary suite, and the disputes from 1946 on", pd.DataFrame(searches).T)

rng = np.random.default_rng(0)
noise = [
    rc.evaluate(rc.RoughSetClassifier(random_state=0), rng.random((n, 7)), rng.random(n) < 0.5).auc
    for n in [300, 1784] * 10
]
print(f"\nPure noise: mean AUC {np.mean(noise):.3f}")

FIT = (
    "import numpy as np, roughcut as rc; r = np.random.default_rng(0); X = r.random(({}, 20)); y = X[:, 0] + "
    "X[:, 1] * X[:, 2] > r.random(len(X)) + 0.25; rc.RoughSetClassifier(random_state=0).fit(X, y)"
)
show(
    "Whole process, 20 columns",
    pd.DataFrame({n: python(FIT.format(n)) for n in (10_000, 100_000, 1_000_000)}, ["seconds", "peak MB"]).T,
)
