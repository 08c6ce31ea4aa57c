"""The README's plot: accuracy against conditions on the real binary tables, beside readable peers and black boxes.

Usage: accuracy_by_size.py DATA [CACHE]. The peers take about half an hour; a folder as CACHE keeps their figures.
"""

import sys
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import cross_validate, real_table, show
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
COLOURS = {
    "roughcut, weighted rules": "#d2600f",
    "roughcut, rough-set list": "#2563a8",
    "FIGS": "#0b8a6b",
    "RuleFit": "#b0559b",
    "decision tree": "#7b8794",
}
# Models without conditions are level lines. Each label is lifted by so many points, to keep clear of the others.
LABELS = {"tuned LightGBM": 3.5, "EBM": -0.5, "LightGBM": -0.5, "logistic regression": 0}
TICKS = [2, 5, 10, 20, 40]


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


def draw(means: pd.DataFrame, path: Path) -> None:
    figure, ax = plt.subplots(figsize=(8.2, 4.6), layout="constrained")
    for name, colour in COLOURS.items():
        own, is_ours = means.loc[name], name in OURS
        ax.plot(
            own.conditions, own.auc, "o-", color=colour, markersize=4, linewidth=2.2 if is_ours else 1.2, label=name
        )
    default = means.loc["roughcut, weighted rules", "default"]
    ax.annotate("default", (default.conditions, default.auc), (4, -12), textcoords="offset points", fontsize=8.5)
    for name, lift in LABELS.items():
        auc = means.loc[(name, "default"), "auc"]
        ax.axhline(auc, color="#1c2733", linestyle=":", linewidth=0.9)
        where = {"xycoords": ax.get_yaxis_transform(), "textcoords": "offset points"}
        ax.annotate(f"{name} {auc:.3f}", (1, auc), (4, lift), va="center", fontsize=8.5, **where)
    ax.set(xscale="log", xlabel="Conditions in the model", ylabel="Mean cross-validated AUC, 13 real tables")
    ax.set_xticks(TICKS, map(str, TICKS))
    ax.margins(y=0.08)
    ax.minorticks_off()
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=130)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    results = measure(Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else None)
    by_size = results.groupby(["model", "size"], sort=False)[["auc", "conditions"]].mean()
    show("Means over the tables", by_size)
    show("AUC by table", results[results["size"] == "default"].pivot(index="table", columns="model", values="auc"))
    draw(by_size, Path(__file__).parent.parent / "docs" / "accuracy-by-size.png")
