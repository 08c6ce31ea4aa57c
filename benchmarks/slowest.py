"""The slowest pairs of a feature and a shape from `shapes.py`, in CPU seconds on one thread.

Give names to run only those. Each runs once on a small table first, which leaves out compiling. A page is timed
alone, and as the whole of `fit --report`, which also reads the file, fits and cross-validates.
"""

import io
import sys
import tempfile
import warnings
from collections.abc import Callable
from contextlib import chdir, redirect_stderr, redirect_stdout

import pandas as pd
from common import noisy_table, seconds

import roughcut as rc
from roughcut.cli import main

Work = Callable[[], object]


def mlem2(X: pd.DataFrame, y: pd.Series) -> Work:
    return lambda: rc.MLEM2Classifier().fit(X, y)


def bit_string(X: pd.DataFrame, y: pd.Series) -> Work:
    return lambda: rc.BitStringClassifier(population_size=600, random_state=0).fit(X, y)


def analyze(X: pd.DataFrame, y: pd.Series) -> Work:
    # With time enough to find all 20 reducts, so that every machine does the same work.
    return lambda: rc.analyze(X, y, max_reducts=20, max_seconds=600)


def page(X: pd.DataFrame, y: pd.Series) -> Work:
    model = rc.WeightedRuleClassifier(random_state=0).fit(X, y).rules_
    return lambda: rc.write_report("t.html", model, X, y, evaluation=rc.evaluate(model, X, y))


def command(X: pd.DataFrame, y: pd.Series) -> Work:
    X.assign(y=y).to_csv("t.csv", index=False)

    def run() -> None:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as messages:
            try:
                main(["fit", "t.csv", "--target", "y", "--report", "t.html", "--jobs", "1"])
            except SystemExit as stop:
                if stop.code:
                    raise RuntimeError(messages.getvalue()) from stop

    return run


# What to time, and the table's rows, columns, levels of a category and classes.
CASES = {
    "mlem2": (mlem2, (100_000, 20, 0, 2)),
    "bit-string": (bit_string, (20_000, 8, 5000, 2)),
    "analyze": (analyze, (1_000_000, 20, 0, 2)),
    "wide-page": (page, (500, 2000, 0, 2)),
    "wide-command": (command, (500, 2000, 0, 2)),
    "many-class-page": (page, (5000, 10, 0, 100)),
    "many-class-command": (command, (5000, 10, 0, 100)),
}


def timed(prepare: Callable[[pd.DataFrame, pd.Series], Work], *shape: int) -> float:
    X = noisy_table(*shape, gaps=0)
    y = X.pop("y")
    return seconds(prepare(X, y), repeats=1)


warnings.simplefilter("ignore")
with tempfile.TemporaryDirectory() as folder, chdir(folder):
    for name in [name for name in CASES if name in sys.argv] or CASES:
        prepare, shape = CASES[name]
        timed(prepare, *map(min, shape, (1000, 10, 200, 3)))
        print(f"{name:20}{timed(prepare, *shape):8.2f}", flush=True)
