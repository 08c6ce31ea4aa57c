"""Dominance: its speed and memory and, given a folder of ordinal tables, its errors beside monotone weighted rules."""

import sys
import warnings
from pathlib import Path

import pandas as pd
from common import keel, python, seconds, show
from sklearn.model_selection import StratifiedKFold

import roughcut as rc

warnings.simplefilter("ignore")
X, y = keel("phoneme")
preferences = {name: "cost" if at < 2 else "gain" for at, name in enumerate(X)}
model = rc.DominanceClassifier(preferences=preferences, epsilon=0)
times = {
    "approximations": seconds(lambda: rc.DominanceTable(X, y, preferences=preferences).quality()),
    "approximations and rules": seconds(lambda: model.fit(X, y)),
}
show(f"phoneme, {len(model.rules_)} rules (CPU seconds)", pd.Series(times))

LARGE = (
    "import numpy as np, roughcut as rc; r = np.random.default_rng(0); X = r.random((100_000, 10));"
    "y = np.digitize(X.sum(axis=1) + r.normal(0, 0.3, 100_000), [4.5, 5.5]); p = dict.fromkeys(range(10), 'gain');"
)
for title, job in (
    ("quality and pairs", "t = rc.DominanceTable(X, y, preferences=p); t.quality(); t.violations(limit=100)"),
    ("rules", "rc.DominanceClassifier(preferences=p).fit(X, y)"),
):
    elapsed, peak = python(LARGE + job)
    print(f"100,000 rows x 10, {title}: {elapsed:.0f} s, peak {peak:.0f} MB")

for path in sorted(Path(sys.argv[1]).glob("*.csv")) if len(sys.argv) > 1 else ():
    frame = pd.read_csv(path)
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1].astype(pd.CategoricalDtype(ordered=True))
    shared = {"keep_classes": True, "copies": False}
    models = {
        f"dominance, epsilon {own}": rc.DominanceClassifier(preferences=dict.fromkeys(X, "gain"), epsilon=own, **shared)
        for own in (0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2)
    }
    models["monotone weighted"] = rc.WeightedRuleClassifier(monotone=dict.fromkeys(X, "up"), random_state=0, **shared)
    found = rc.compare(models, [(X, y)], cv=StratifiedKFold(5, shuffle=True, random_state=0))
    show(path.stem, found.to_frame().set_index("method")[["mae", "accuracy", "auc", "rules"]])
