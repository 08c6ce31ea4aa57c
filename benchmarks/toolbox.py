"""Reducts, approximations, cuts and rules from local reducts.

Takes the Python of an environment with scikit-rough==0.1.3 and scikit-learn<1.6.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from common import binned, keel, python, seconds, show

import roughcut as rc

PEER = """
import json, sys, time, numpy as np, pandas as pd
from skrough.algorithms.reducts import get_approx_reduct_greedy_heuristic
from skrough.dataprep import prepare_factorized_data
from skrough.disorder_measures import entropy
from skrough.rough import get_approximations

frame = pd.read_csv(sys.argv[1]).astype(sys.argv[2])

def reduct():
    get_approx_reduct_greedy_heuristic(frame.iloc[:, :-1].to_numpy(), frame["y"].to_numpy(), entropy, 0.0)

def approximations():
    x, sizes, y, n_classes = prepare_factorized_data(frame, "y")
    [get_approximations(x, sizes, np.flatnonzero(y == k), range(x.shape[1])) for k in range(n_classes)]

def seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started

print(json.dumps([min(seconds(work) for _ in range(7)) for work in (reduct, approximations)]))
"""


def approximations(X: pd.DataFrame, y: pd.Series) -> list[rc.sets.Approximation]:
    table = rc.DecisionTable(X, y)
    return [table.approximate(label) for label in table.classes]


def beside_peer(path: Path, dtype: str) -> dict[str, float]:
    frame = pd.read_csv(path).astype(dtype)
    X, y = frame.iloc[:, :-1], frame["y"]
    theirs = json.loads(subprocess.run([sys.argv[1], "-c", PEER, path, dtype], capture_output=True, check=True).stdout)
    ours = (
        seconds(lambda: rc.DecisionTable(X, y).reduct(measure="entropy"), 7),
        seconds(lambda: approximations(X, y), 7),
    )
    return {
        "reduct": ours[0],
        "peer's": theirs[0],
        "faster": theirs[0] / ours[0],
        "approximations": ours[1],
        "the peer's": theirs[1],
        "times faster": theirs[1] / ours[1],
    }


def alone(X: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    coarse = binned(X)
    figures = {
        "all reducts": seconds(lambda: rc.DecisionTable(coarse, y).reducts()),
        "how many": len(rc.DecisionTable(coarse, y).reducts()),
    }
    return figures | {
        method: seconds(lambda own=method: rc.Discretizer(method=own).fit(X, y))
        for method in ("mdlp", "chimerge", "discernibility")
    }


def local_rules(X: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    coarse = binned(X)
    rules = rc.DecisionTable(coarse, y).rules()
    return {
        "seconds": seconds(lambda: rc.DecisionTable(coarse, y).rules()),
        "rules": len(rules),
        "premises": len({rule.premise for rule in rules}),
    }


show(
    "All rules from local reducts (CPU seconds)",
    pd.DataFrame({name: local_rules(*keel(name)) for name in ("tic-tac-toe", "mushroom", "phoneme", "magic")}).T,
)

tables, beside = {name: keel(name) for name in ("spambase", "magic", "letter")}, {}
with tempfile.TemporaryDirectory() as folder:
    for name, (X, y) in tables.items():
        binned(X).apply(lambda column: column.cat.codes).assign(y=pd.factorize(y)[0]).to_csv(
            path := Path(folder, "table.csv"), index=False
        )
        beside |= {(name, dtype): beside_peer(path, dtype) for dtype in ("int64", "category")}
show("Beside scikit-rough, from a frame (CPU seconds)", pd.DataFrame(beside).T)
show("CPU seconds", pd.DataFrame({name: alone(*table) for name, table in tables.items()}).T)

REDUCT = (
    "import numpy as np, roughcut as rc; X = np.random.default_rng(0).integers(0, 4, ({}, 50), "
    "dtype=np.int8); rc.DecisionTable(X, X[:, :12].sum(axis=1) > 18).reduct()"
)
show(
    "A greedy reduct of 50 columns, whole process",
    pd.DataFrame({n: python(REDUCT.format(n)) for n in (100, 100_000, 1_000_000)}, ["seconds", "peak MB"]).T,
)
