"""Both main learners on real tables with named columns, text and gaps. Needs the data folder, as DATA.

Usage: real_tables.py DATA [METHOD ...]. Each table is a CSV under DATA/real/binary or DATA/real/multiclass, with the
target last. `seconds` is the CPU time of one fit. Recurrence is measured on tables of up to 13,000 rows.
Ordered classes are tried on the tables under DATA/ordinal.
"""

import sys
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from common import cross_validate, real_table, seconds, show
from lightgbm import LGBMClassifier
from sklearn.model_selection import StratifiedKFold

from roughcut import RoughcutWarning
from roughcut.learners.methods import make_learner


def absolute_error(model: Any, X: pd.DataFrame, y: pd.Series) -> float:
    """The mean distance, in classes, between the prediction and the truth."""
    ranks = pd.Series(pd.factorize(y, sort=True)[0])
    classes = ranks.astype(pd.CategoricalDtype(sorted(set(ranks)), ordered=True))
    folds = StratifiedKFold(5, shuffle=True, random_state=0).split(X, ranks)
    errors = [
        (model.fit(X.iloc[train], classes[train]).predict(X.iloc[test]) - ranks[test]).abs().mean()
        for train, test in folds
    ]
    return sum(errors) / len(errors)


def beside_lightgbm(tables: dict[str, tuple[pd.DataFrame, pd.Series]]) -> pd.DataFrame:
    """The CPU seconds of one fit. LightGBM gets its categories ready made, which is its fastest way."""
    ours, peer, times = make_learner("weighted", {"random_state": 0}, {}), LGBMClassifier(n_jobs=1, verbose=-1), {}
    for name, (X, y) in tables.items():
        coded = X.astype({own: "category" for own in X if X[own].dtype.kind not in "ifb"})
        coded.columns = [f"c{at}" for at in range(X.shape[1])]
        times[name] = {"roughcut": seconds(partial(ours.fit, X, y)), "LightGBM": seconds(partial(peer.fit, coded, y))}
    figures = pd.DataFrame(times).T
    figures.loc["all"] = figures.sum()
    return figures.assign(ratio=figures.LightGBM / figures.roughcut)


def main(data: Path, methods: list[str]) -> None:
    warnings.simplefilter("ignore", RoughcutWarning)
    for method in methods:
        learner = make_learner(method, {"random_state": 0}, {})
        for kind in ("binary", "multiclass"):
            tables = {path.name.split(".")[0]: real_table(path) for path in sorted((data / "real" / kind).iterdir())}
            cross_validate(learner, *min(tables.values(), key=lambda table: table[0].size))  # Compiles the kernels.
            figures = pd.DataFrame(
                {name: cross_validate(learner, X, y, recurrence=len(X) <= 13_000) for name, (X, y) in tables.items()}
            ).T
            figures.loc["mean"] = figures.mean()
            show(f"{method}, {kind} tables", figures[["auc", "rules", "conditions", "recurrence", "seconds"]])
            if (method, kind) == ("weighted", "binary"):
                show("Fitting each table once", beside_lightgbm(tables))
        tables = {path.stem: real_table(path) for path in sorted((data / "ordinal").glob("*.csv"))}
        errors = pd.Series({name: absolute_error(learner, *table) for name, table in tables.items()})
        show(f"{method}, ordered classes", errors.to_frame("mean absolute error"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["weighted", "rough-set"])
