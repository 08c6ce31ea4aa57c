"""The README's plot: accuracy against conditions on the real binary tables, beside readable peers and black boxes.

Usage: accuracy_by_size.py DATA [CACHE]. The peers take about half an hour; a folder as CACHE keeps their figures.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import cross_validate, real_table
from joblib import Memory
from peers import make_peer, peer_conditions
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

import roughcut as rc

DEFAULT = None
# The sizes at which each model is tried: the most rules, or the most splits.
PEERS = {
    "tuned LightGBM": [DEFAULT],
    "LightGBM": [DEFAULT],
    "logistic regression": [DEFAULT],
    "decision tree": [4, 8, 16, 32],
    "EBM": [DEFAULT],
    "FIGS": [4, 8, 16, 32],
    "RuleFit": [4, 8, 16],
}
OURS = {
    "roughcut, weighted rules": (rc.WeightedRuleClassifier, [3, 6, 10, DEFAULT]),
    "roughcut, rough-set list": (rc.RoughSetClassifier, [2, 4, 7, DEFAULT]),
}


def peer_figures(name: str, size: int | None, path: Path) -> dict[str, float]:
    X, y = real_table(path)
    X = X.astype({own: "category" for own in X if X[own].dtype.kind not in "ifb"})
    X.columns = [f"c{at}" for at in range(X.shape[1])]
    codes, folds = np.unique(y, return_inverse=True)[1], []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, codes):
        fitted = make_peer(name, size).fit(X.iloc[train], codes[train])
        auc = roc_auc_score(codes[test], fitted.predict_proba(X.iloc[test])[:, 1])
        folds.append({"auc": auc, "conditions": peer_conditions(fitted)})
    return dict(pd.DataFrame(folds).mean())


def our_figures(name: str, size: int | None, path: Path) -> dict[str, float]:
    limit = {} if size is DEFAULT else {"max_rules": size}
    figures = cross_validate(OURS[name][0](random_state=0, **limit), *real_table(path))
    return {"auc": figures["auc"], "conditions": figures["conditions"]}


def measure(data: Path, cache: str | None) -> pd.DataFrame:
    """A row for each model, size and table."""
    paths = sorted((data / "real" / "binary").iterdir())
    runs = [(Memory(cache, verbose=0).cache(peer_figures), name, sizes) for name, sizes in PEERS.items()]
    runs += [(our_figures, name, sizes) for name, (_, sizes) in OURS.items()]
    return pd.DataFrame(
        {"model": name, "size": str(size or "default"), "table": path.name.split(".")[0], **figures(name, size, path)}
        for figures, name, sizes in runs
        for size in sizes
        for path in paths
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    results = measure(Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else None)
