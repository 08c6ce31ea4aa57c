"""Both main learners on real tables with named columns, text and gaps. Needs the data folder, as DATA.

Usage: real_tables.py DATA [METHOD ...]. Each table is a CSV under DATA/real/binary or DATA/real/multiclass, with the
target last. `seconds` is the CPU time of one fit.
"""

import sys
import warnings
from pathlib import Path

import pandas as pd
from common import cross_validate, show

from roughcut import RoughcutWarning
from roughcut.learners.methods import make_learner


def read(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def main(data: Path, methods: list[str]) -> None:
    warnings.simplefilter("ignore", RoughcutWarning)
    for method in methods:
        learner = make_learner(method, {"random_state": 0}, {})
        for kind in ("binary", "multiclass"):
            tables = {path.name.split(".")[0]: read(path) for path in sorted((data / "real" / kind).iterdir())}
            cross_validate(learner, *min(tables.values(), key=lambda table: table[0].size))  # Compiles the kernels.
            figures = pd.DataFrame({name: cross_validate(learner, *table) for name, table in tables.items()}).T
            figures.loc["mean"] = figures.mean()
            show(f"{method}, {kind} tables", figures[["auc", "rules", "conditions", "seconds"]])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["weighted", "rough-set"])
