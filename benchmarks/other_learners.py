"""The bit-string classifier beside NumPy's matrix products, packing beside copying, and the fuzzy learners."""

import numpy as np
import pandas as pd
from common import keel, seconds, show
from sklearn.datasets import load_iris, make_classification
from sklearn.pipeline import make_pipeline

import roughcut as rc
from roughcut.learners.bit_string.bits import Bits
from roughcut.table import Cases


class MatrixScorer:
    """The same scores from one matrix product per camp."""

    def __init__(self, bits: Bits, cases: Cases, penalty: float) -> None:
        self.rows = np.zeros((bits.length, len(cases)), dtype=np.float32)
        self.rows[bits.of_row, np.arange(len(cases))] = 1
        self.of_class, self.penalty = cases.y == np.arange(len(cases.classes))[:, None], penalty

    def __call__(self, masks: np.ndarray, labels: np.ndarray, needed: np.ndarray, inverted: bool) -> np.ndarray:
        fires = (masks != inverted).astype(np.float32) @ self.rows >= needed[masks.sum(axis=1), None].astype(np.float32)
        hits = fires & self.of_class[labels]
        right = np.count_nonzero(hits, axis=1)
        wrong = np.count_nonzero(fires, axis=1) - right
        fitness = right - self.penalty * wrong
        quality, tokens = fitness / (right + self.penalty * wrong + 10), np.zeros(len(masks))
        ranked = np.argsort(-quality, kind="stable")[: np.count_nonzero(fitness > 0)]
        tokens[ranked] = np.diff(np.count_nonzero(np.logical_or.accumulate(hits[ranked]), axis=1), prepend=0)
        return np.array([fitness, quality, tokens])


class MatrixClassifier(rc.BitStringClassifier):
    _scorer = MatrixScorer


def bit_string(n_rows: int) -> dict[str, float]:
    X, y = make_classification(n_rows, 20, n_informative=8, random_state=0)
    packed, plain = rc.BitStringClassifier(random_state=0), MatrixClassifier(random_state=0)
    ours, theirs = seconds(lambda: packed.fit(X, y), 5), seconds(lambda: plain.fit(X, y), 3 if n_rows < 10_000 else 1)
    return {
        "packed": ours,
        "matrix products": theirs,
        "times faster": theirs / ours,
        "same model": packed.rules_ == plain.rules_,
    }


def packing(X: np.ndarray | pd.DataFrame) -> dict[str, float]:
    converter = rc.BooleanConverter().fit(X)
    return {
        "copy": seconds(X.copy, 5),
        "transform": seconds(lambda: converter.transform(X), 5),
        "fit and transform": seconds(lambda: converter.fit_transform(X), 5),
    }


show(
    "A whole bit-string fit (CPU seconds)",
    pd.DataFrame({n_rows: bit_string(n_rows) for n_rows in (1000, 100_000)}, dtype=float).T,
)
codes = np.random.default_rng(0).integers(0, 5, (1_000_000, 30))
show(
    "Packing a million rows x 30 (CPU seconds)",
    pd.DataFrame({"array": packing(codes), "frame": packing(pd.DataFrame(codes))}).T,
)

anfis = {}
for name in ("monk-2", "tic-tac-toe"):
    packed = make_pipeline(rc.BooleanConverter(handle_unknown="reserve"), rc.AnfisClassifier())
    for form, model in (("raw", rc.AnfisClassifier()), ("packed", packed)):
        result = rc.evaluate(model, *keel(name))
        anfis[name, form] = {"accuracy": result.accuracy, "seconds": result.seconds}
show("ANFIS, raw and packed in threes", pd.DataFrame(anfis).T)

few = {}
for name, (X, y) in {
    "iris": load_iris(return_X_y=True),
    "monk-2": keel("monk-2"),
    "phoneme": keel("phoneme"),
    "banana": keel("banana"),
}.items():
    scores = []
    for seed in range(30):
        train = pd.Series(y).groupby(y).sample(5, random_state=seed).index
        models, rows = (rc.AnfisClassifier(), rc.MegaFuzzificationClassifier(random_state=seed)), np.asarray(X)
        scores.append(
            [
                own.fit(rows[train], y[train]).score(np.delete(rows, train, axis=0), np.delete(y, train))
                for own in models
            ]
        )
    few[name] = np.mean(scores, axis=0)
show("Accuracy with five rows per class, mean of 30 draws", pd.DataFrame(few, ["ANFIS", "with diffusion"]).T)
