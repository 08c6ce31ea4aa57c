"""Whole processes: start-up, reading, streaming and workers. With --only, just some of these parts.

The part `disputes` needs DATA, and `compare` the KEEL tables. For each command on each shape, see `shapes.py`.
"""

import argparse
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from common import BINARY, keel, python, roughcut, show

BOOST = """
import pickle, pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_score
X = pd.read_csv("disputes.csv")
y = X.pop("dispute")
print(cross_val_score(HistGradientBoostingClassifier(), X, y, cv=5, scoring="roc_auc"))
"""
APPLY = """
import pickle, sys, pandas as pd
X = pd.read_csv("few.csv")
X.assign(p=pickle.load(open("boosting.pickle", "rb")).predict_proba(X.drop(columns="dispute"))[:, 1]).to_csv(sys.stdout)
"""
READERS = {
    "roughcut": "import roughcut; roughcut.read_table('big.csv')",
    "Polars": "import polars; polars.read_csv('big.csv').to_pandas()",
    "DuckDB": "import duckdb; duckdb.execute(\"FROM read_csv('big.csv')\").df()",
    "PyArrow": "import pyarrow.csv; pyarrow.csv.read_csv('big.csv').to_pandas()",
}
COMMANDS = [
    "fit million.csv --target y --folds 0",
    "fit million.csv --target y",
    "predict model.json million.csv",
    "predict model.json million.csv --reasons 4",
    "predict model.json million.csv --explain",
    "evaluate model.json million.csv",
    "monitor model.json million.csv",
    "refit model.json million.csv",
    "convert million.csv million.parquet",
    "show model.json",
]


def best(run: Callable[[], tuple[float, float]], repeats: int = 5) -> tuple[float, float]:
    return min(run() for _ in range(repeats))


def report(title: str, runs: dict[object, tuple[float, float]]) -> None:
    show(title, pd.DataFrame(runs, ["seconds", "peak MB"]).T)


def write_rows(name: str, n_rows: int) -> None:
    """Decimals, whole numbers and categories: about 100 bytes a row."""
    if os.path.exists(name):
        return
    rng = np.random.default_rng(0)
    columns = {f"x{at}": rng.normal(0, 10, n_rows).round(5) for at in range(8)}
    columns |= {f"n{at}": rng.integers(0, 1000, n_rows) for at in range(3)}
    columns |= {
        f"c{at}": pa.array(["north", "south", "east", "west"]).take(rng.integers(0, 4, n_rows)) for at in range(3)
    }
    columns["y"] = (columns["x0"] + columns["x1"] > rng.normal(0, 10, n_rows)).astype(int)
    pa.csv.write_csv(pa.table(columns), name, pa.csv.WriteOptions(quoting_style="none"))


def fit_a_million() -> None:
    write_rows("million.csv", 1_000_000)
    roughcut("fit", "million.csv", "--target", "y", "--folds", 0, "-o", "model.json")


def demo() -> None:
    os.environ["NUMBA_CACHE_DIR"] = os.environ["XDG_CACHE_HOME"] = os.getcwd()
    report("demo", {"empty cache": roughcut("demo"), "warm": roughcut("demo")})


def disputes() -> None:
    python(BOOST + "pickle.dump(HistGradientBoostingClassifier().fit(X, y), open('boosting.pickle', 'wb'))")
    pd.read_csv("disputes.csv").head(100).to_csv("few.csv", index=False)
    report(
        "The disputes",
        {
            "roughcut fit": best(lambda: roughcut("fit", "disputes.csv", "--target", "dispute", "-o", "model.json")),
            "boosting, cross-validated": best(lambda: python(BOOST)),
            "roughcut predict": best(lambda: roughcut("predict", "model.json", "few.csv")),
            "boosting, unpickled and applied": best(lambda: python(APPLY)),
        },
    )


def reading() -> None:
    write_rows("big.csv", 10_000_000)
    report(
        f"Reading {os.path.getsize('big.csv') / 1e9:.2f} GB into pandas",
        {name: best(lambda own=own: python(own), 2) for name, own in READERS.items()},
    )


def commands() -> None:
    fit_a_million()
    report("A million rows", {command: roughcut(*command.split()) for command in COMMANDS})


def streaming() -> None:
    fit_a_million()
    write_rows("big.csv", 10_000_000)
    report("predict", {name: roughcut("predict", "model.json", name) for name in ("million.csv", "big.csv")})


def compare() -> None:
    for name in BINARY:
        X, y = keel(name)
        X.assign(y=y).to_csv(f"{name}.csv", index=False)
    comparison = ["compare", *(f"{name}.csv" for name in BINARY), "--target", "y", "--folds", 10]
    report("compare, by --jobs", {jobs: roughcut(*comparison, "--jobs", jobs) for jobs in (1, 2)})


def main() -> None:
    parts = {part.__name__: part for part in (demo, disputes, reading, commands, streaming, compare)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if "disputes" in arguments.only:
            shutil.copy(arguments.data / "mid" / "dyads.csv", Path(folder, "disputes.csv"))
        os.chdir(folder)
        for name in arguments.only:
            parts[name]()


if __name__ == "__main__":
    main()
