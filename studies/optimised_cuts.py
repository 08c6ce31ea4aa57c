"""Crossingham (2008), and Crossingham and Marwala: rough sets over optimised cuts, on disputes and on HIV."""

import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from study import Study

import roughcut as rc
from roughcut.search import Annealing, Genetic, HillClimbing, Swarm

study = Study(__doc__)
DRAWS, budget = (1, 100) if study.small else (10, None)
METHODS = {
    "genetic": Genetic(max_evaluations=budget),
    "genetic, tournament": Genetic(selection="tournament", max_evaluations=budget),
    "swarm": Swarm(max_evaluations=budget),
    "hill climbing": HillClimbing(max_evaluations=budget),
    "annealing": Annealing(max_evaluations=budget),
    "equal width": "equal-width",
    "equal frequency": "equal-frequency",
}
PUBLISHED_FORM = {"n_partitions": 4, "shorten": False, "smoothing": 0}


def one_draw(X: pd.DataFrame, y: pd.Series, cuts: object, seed: int) -> tuple[dict, rc.RuleSet, rc.Evaluation]:
    """Balance, split 70/30, and fit with the search kept to the training rows; then with it tuned on the test rows."""
    kept = y.groupby(y).sample(y.value_counts().min(), random_state=seed).index
    X, y = X.loc[kept], y[kept]
    train, test = train_test_split(np.arange(len(y)), test_size=0.3, stratify=y, random_state=seed)
    started = time.perf_counter()
    model = rc.RoughSetClassifier(cuts=cuts, cv=1, random_state=seed, **PUBLISHED_FORM).fit(
        X.iloc[train], y.iloc[train]
    )
    seconds, honest = time.perf_counter() - started, rc.evaluate(model.rules_, X.iloc[test], y.iloc[test])
    # With this one split as its inner fold, the search's own fitness is the figure that the publications report.
    tuned = rc.RoughSetClassifier(cuts=cuts, cv=[(train, test)], random_state=seed, **PUBLISHED_FORM).fit(X, y).search_
    figures = {"AUC": honest.auc, "AUC tuned on the test rows": tuned.fitness if tuned else honest.auc}
    return figures | {"rules": len(model.rules_), "seconds": seconds}, model.rules_, honest


def experiment(name: str, X: pd.DataFrame, y: pd.Series, pictures: bool = True) -> None:
    draws = {method: [one_draw(X, y, cuts, seed) for seed in range(DRAWS)] for method, cuts in METHODS.items()}
    study.table(
        name, pd.DataFrame({method: pd.DataFrame([own[0] for own in runs]).mean() for method, runs in draws.items()}).T
    )
    if not pictures:
        return
    firsts = {method: runs[0][2] for method, runs in draws.items()}
    study.table(f"{name}-confusion", pd.concat({method: result.confusion for method, result in firsts.items()}))
    rc.plots.plot_roc(firsts)
    study.picture(f"{name}-roc")
    numeric = [column for column in X.select_dtypes("number") if X[column].nunique() > 2]
    for ax, column in zip(
        plt.subplots(1, len(numeric), figsize=(3.3 * len(numeric), 2.8), layout="constrained")[1], numeric, strict=True
    ):
        rc.plots.plot_cuts(draws["genetic"][0][1], X, y, column, ax)
    study.picture(f"{name}-cuts")
    (study.out / f"{name}-rules.txt").write_text(draws["genetic"][0][1].to_text(words=True), encoding="utf-8")


X, y = study.read("mid/dyads-1885-1991.csv")
X, y = X[X.year >= 1946], y[X.year >= 1946]
pairs, X = X[["state_a", "state_b"]], X.drop(columns=["state_a", "state_b", "year"])
experiment("disputes", X, y)

women, hiv = study.read("hiv/kenya-antenatal.csv")
possible = women.notna().all(axis=1) & (women.age >= 12) & (women.parity <= women.age - 12)
experiment("hiv", women[possible], hiv[possible])

rng = np.random.default_rng(0)
for n_rows in (300, 1784):
    experiment(
        f"noise-{n_rows}",
        X.sample(n_rows, random_state=0).reset_index(drop=True),
        pd.Series(rng.permutation(n_rows) % 2),
        False,
    )

models = {
    method: rc.RoughSetClassifier(cuts=cuts, random_state=0, **PUBLISHED_FORM) for method, cuts in METHODS.items()
}
models["the default"] = rc.RoughSetClassifier(random_state=0)
tables = {"random folds": (X, y), "folds by pair": (X, y, pairs)}
study.table("disputes-by-pair", rc.compare(models, tables, cv=2 if study.small else 5).scores().T)
