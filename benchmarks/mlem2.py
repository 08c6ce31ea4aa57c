"""MLEM2 beside RIPPER, its memory, and what pruning does."""

import warnings

import pandas as pd
from common import binned, cross_validate, keel, python, seconds, show
from wittgenstein import RIPPER

import roughcut as rc

warnings.simplefilter("ignore")
times = {}
for name in ("german", "spambase", "magic"):
    X, y = keel(name)
    coarse = binned(X)
    ours = seconds(lambda coarse=coarse, y=y: rc.MLEM2Classifier().fit(coarse, y))
    theirs = seconds(
        lambda coarse=coarse, y=y: RIPPER(random_state=0).fit(
            coarse.astype(str).astype(object), y, pos_class=y.iloc[-1]
        ),
        1,
    )
    times[name] = {"MLEM2": ours, "RIPPER": theirs, "times faster": theirs / ours}
show("Binned tables (CPU seconds)", pd.DataFrame(times).T)

raw = {"complete": X} | {f"35% {kind.name.lower()}": rc.blank_values(X, missing=kind) for kind in rc.Missing}
show(
    "Raw numeric magic (CPU seconds)",
    pd.Series({name: seconds(lambda own=own: rc.MLEM2Classifier().fit(own, y), 1) for name, own in raw.items()}),
)

tables = {name: keel(name) for name in ("iris", "wine", "pima", "tic-tac-toe", "german")}
for title, prepare in (("raw", lambda X: X), ("binned", binned)):
    for prune in (False, True):
        found = pd.DataFrame(
            {name: cross_validate(rc.MLEM2Classifier(prune=prune), prepare(X), y) for name, (X, y) in tables.items()}
        )
        show(
            f"Covering tables, {title}, prune={prune}", found.assign(mean=found.mean(axis=1)).loc[["accuracy", "rules"]]
        )

elapsed, peak = python(
    "import numpy as np, roughcut as rc; r = np.random.default_rng(0); X = r.random((100_000, 20)).round(3);"
    "y = X[:, 0] + X[:, 1] * X[:, 2] > 0.7; X[r.random(X.shape) < 0.05] = np.nan; rc.MLEM2Classifier().fit(X, y)"
)
print(f"\n100,000 rows x 20 with 5% gaps: {elapsed:.0f} s, peak {peak:.0f} MB")
