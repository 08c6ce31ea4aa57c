"""Each feature through Python and the command line, on tables of each shape at a usual size and at ten times that.

Prints the seconds on the clock and the peak memory, which needs Linux. One process holds the table and does all runs,
each after one on a tiny table. So the time leaves out the start of a process, which `command_line.py` measures, and
the memory includes what the process already held. Name shapes or features to run only those:

    python benchmarks/shapes.py long wide predict changes --size 10 --interface command --patience 5
"""

import argparse
import multiprocessing
import os
import re
import tempfile
import time
import warnings
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from common import noisy_table, show

import roughcut as rc
import roughcut.cli


class Shape(NamedTuple):
    rows: int
    columns: int
    levels: int = 0
    classes: int = 2
    gaps: float = 0


class Feature(NamedTuple):
    """A call in Python and, if there is one, the command that does the same."""

    call: str
    command: str | None = None


# Each with what grows tenfold.
SHAPES = {
    "small": (Shape(200, 10), "rows"),
    "long": (Shape(100_000, 20), "rows"),
    "wide": (Shape(500, 200), "columns"),
    "categorical": (Shape(20_000, 8, levels=500), "levels"),
    "many-class": (Shape(5000, 10, classes=10), "classes"),
    "gappy": (Shape(2000, 12, levels=5, gaps=0.3), "rows"),
}
TINY = Shape(120, 4)
FIT, FIT_OTHER = "fit t.csv --target y --folds 0", "fit others.csv --folds 0"
FEATURES = {
    "read": Feature("rc.read_table('t.csv')", "convert t.csv t.parquet"),
    "weighted": Feature("rc.WeightedRuleClassifier(random_state=0).fit(X, y)", FIT),
    "bags": Feature("rc.WeightedRuleClassifier(n_bags=3, random_state=0).fit(X, y)", f"{FIT} --bags 3"),
    "rough-set": Feature("rc.RoughSetClassifier(random_state=0).fit(X, y)", f"{FIT} --method rough-set"),
    "mlem2": Feature("rc.MLEM2Classifier().fit(X, y)", f"{FIT} --method mlem2"),
    "bit-string": Feature(
        "rc.BitStringClassifier(population_size=600).fit(X, y)", f"{FIT} --method bit-string --set population_size=600"
    ),
    "dominance": Feature(
        "rc.DominanceClassifier(preferences={'x0': 'gain', 'x3': 'gain'}).fit(X, others.event)",
        f"{FIT_OTHER} --target event --ignore time --ignore claims --method dominance --gain x0 --gain x3",
    ),
    "fuzzy-rough": Feature("rc.FuzzyRoughClassifier().fit(X, y).predict(X[:1000])"),
    "scorecard": Feature(
        "rc.ScorecardClassifier(random_state=0).fit(X, others.event)",
        f"{FIT_OTHER} --target event --ignore time --ignore claims --method scorecard",
    ),
    "ordered": Feature(
        "rc.WeightedRuleClassifier(random_state=0).fit(X, pd.Categorical(others.claims, ordered=True))",
        f"{FIT_OTHER} --target claims --ignore time --ignore event --ordered claims=0,1,2,3",
    ),
    "number": Feature(
        "rc.WeightedRuleRegressor(random_state=0).fit(X, others.time)",
        f"{FIT_OTHER} --target time --ignore event --ignore claims",
    ),
    "counts": Feature(
        "rc.WeightedRuleRegressor(loss='poisson', random_state=0).fit(X, others.claims, exposure=others.time)",
        f"{FIT_OTHER} --target claims --exposure time --ignore event",
    ),
    "survival": Feature(
        "rc.WeightedRuleSurvival(random_state=0).fit(X, others[['time', 'event']])",
        f"{FIT_OTHER} --target time --event event --ignore claims",
    ),
    "folder": Feature("rc.fit('parts', 'y', folds=0)", "fit parts --target y --folds 0"),
    "validated": Feature("str(rc.fit('t.csv', 'y'))", "fit t.csv --target y"),
    "refit": Feature("model.refit(X, y)", "refit m.json t.csv"),
    "predict": Feature("model.predict_proba(X)", "predict m.json t.csv"),
    "explain": Feature("model.explain(X)", "predict m.json t.csv --explain"),
    "reasons": Feature("model.reasons(X, towards='class0')", "predict m.json t.csv --reasons 4 --towards class0"),
    "changes": Feature("model.changes(X[:1000], to='class0')", "predict m.json few.csv --changes-to class0"),
    "monitor": Feature("str(rc.monitor(model, X))", "monitor m.json t.csv"),
    "evaluate": Feature("str(rc.evaluate(model, X, y)), rc.rules_on(model, X, y)", "evaluate m.json t.csv"),
    "export": Feature("model.to_sql(), model.to_python()", "show m.json --format sql"),
    "report": Feature(
        "rc.write_report('t.html', model, X, y, evaluation=rc.evaluate(model, X, y))",
        "fit t.csv --target y --report t.html",
    ),
    "analyze": Feature("rc.analyze(X, y, max_reducts=20)", "analyze t.csv --target y --max-reducts 20"),
    "mdlp": Feature("rc.Discretizer(method='mdlp').fit_transform(X, y)"),
    "reduct": Feature("rc.ReductSelector().fit(X, y)"),
    "fuzzy-reduct": Feature("rc.FuzzyRoughSelector().fit(X, y)", "analyze t.csv --target y --fuzzy"),
    "pack": Feature("rc.BooleanConverter().fit_transform(X)", "convert t.csv p.parquet --pack --target y"),
    "compare": Feature(
        "rc.compare(['weighted', 'naive-bayes'], [(X, y)], cv=2)",
        "compare t.csv --target y --method weighted,naive-bayes --folds 2",
    ),
}


def write_files(folder: Path, shape: Shape) -> None:
    """The table, its first rows, its two halves, its columns with other targets, and a model."""
    (folder / "parts").mkdir(parents=True)
    frame, rng = noisy_table(*shape), np.random.default_rng(1)
    X, risk = frame.drop(columns="y"), np.exp(frame.x0.fillna(0) / 2)
    others = X.assign(
        event=(frame.y == "class0").astype(int),
        time=(rng.exponential(1 / risk) + 0.01).round(2),
        claims=np.minimum(rng.poisson(risk), 3),
    )
    for name, rows in {"t.csv": frame, "few.csv": frame[:1000], "others.csv": others}.items():
        rc.write_table(rows, folder / name)
    for half in (0, 1):
        frame[half::2].to_parquet(folder / "parts" / f"{half}.parquet", index=False)
    X = rc.read_table(folder / "t.csv").drop(columns="y")
    pd.to_pickle({"X": X, "y": frame.y, "others": others[["event", "time", "claims"]]}, folder / "frames.pickle")
    rc.WeightedRuleClassifier(random_state=0).fit(X, frame.y).rules_.save(folder / "m.json")


@lru_cache(maxsize=2)
def names_in(folder: Path) -> dict[str, Any]:
    """What the calls in Python may use."""
    return pd.read_pickle(folder / "frames.pickle") | {"rc": rc, "pd": pd, "model": rc.RuleSet.load(folder / "m.json")}


def load(folder: Path) -> None:
    names_in(folder)


def silence() -> None:
    warnings.simplefilter("ignore")
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)


def run(folder: Path, feature: Feature, interface: str) -> str:
    os.chdir(folder)
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from what is held now.
    started = time.perf_counter()
    try:
        if interface == "Python":
            exec(feature.call, names_in(folder))
        else:
            roughcut.cli.main(feature.command.split())
    except rc.RoughcutError:
        return "refused"
    except SystemExit as stop:
        if stop.code:
            return "refused"
    elapsed, peak = time.perf_counter() - started, re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return f"{elapsed:.2f} s, {int(peak[1]) / 1024:.0f} MB"


class Worker:
    """A process for the runs, which is replaced if one takes longer than the `patience`."""

    def __init__(self, tiny: Path, patience: float) -> None:
        self._tiny, self._patience = tiny, patience
        self._start()

    def _start(self) -> None:
        self._pool = multiprocessing.get_context("spawn").Pool(1, silence)

    def stop(self) -> None:
        self._pool.terminate()

    def measured(self, folder: Path, feature: Feature, interface: str) -> str:
        if interface == "command" and feature.command is None:
            return ""
        self._pool.apply(run, (self._tiny, feature, interface))
        self._pool.apply(load, (folder,))
        try:
            return self._pool.apply_async(run, (folder, feature, interface)).get(self._patience)
        except multiprocessing.TimeoutError:
            self.stop()
            self._start()
            return f">{self._patience:g} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help=", ".join([*SHAPES, *FEATURES]))
    parser.add_argument("--size", type=int, nargs="+", choices=(1, 10), default=(1, 10))
    parser.add_argument("--interface", nargs="+", choices=("Python", "command"), default=("Python", "command"))
    parser.add_argument("--patience", type=float, default=30, help="the seconds after which a run is given up")
    parser.add_argument("--skip", nargs="+", choices=FEATURES, default=(), metavar="FEATURE")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {*SHAPES, *FEATURES}:
        parser.error(f"there is no shape or feature called {', '.join(sorted(unknown))}")
    chosen = [name for name in FEATURES if name in arguments.names] or FEATURES
    features = [name for name in chosen if name not in arguments.skip]
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as root:
        write_files(tiny := Path(root, "tiny"), TINY)
        for name in [name for name in SHAPES if name in arguments.names] or SHAPES:
            (usual, growing), columns = SHAPES[name], {}
            worker = Worker(tiny, arguments.patience)
            for size in arguments.size:
                shape = usual._replace(**{growing: size * getattr(usual, growing)})
                write_files(folder := Path(root, f"{name}-{size}"), shape)
                for interface in arguments.interface:
                    found = [worker.measured(folder, FEATURES[own], interface) for own in features]
                    columns[f"{interface} x{size}"] = found
            worker.stop()
            show(f"{name}: {usual}, whose {growing} grow", pd.DataFrame(columns, features))


if __name__ == "__main__":
    main()
