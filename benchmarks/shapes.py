"""Each feature through each interface, on tables of each shape at a usual size and at ten times that.

Prints seconds and peak memory. Give names of shapes or features to run only those. A run is a process of its own;
for Python, the time is that of the call alone.
"""

import os
import sys
import tempfile
from pathlib import Path

import pandas as pd
from common import noisy_table, process, show

PATIENCE = 30

# Rows, columns, levels of a category, classes and the share of gaps; and which of them grows tenfold.
SHAPES = {
    "small": ((200, 10, 0, 2, 0), 0),
    "long": ((100_000, 20, 0, 2, 0), 0),
    "wide": ((500, 200, 0, 2, 0), 1),
    "categorical": ((20_000, 8, 500, 2, 0), 2),
    "many-class": ((5000, 10, 0, 10, 0), 3),
    "gappy": ((2000, 12, 5, 2, 0.3), 0),
}
# A call in Python, and the command that does the same.
FEATURES = {
    "read": ("rc.read_table('t.csv')", "convert t.csv t.parquet"),
    "weighted": ("rc.WeightedRuleClassifier(random_state=0).fit(X, y)", "fit t.csv --target y --folds 0 -o m.json"),
    "rough-set": (
        "rc.RoughSetClassifier(random_state=0).fit(X, y)",
        "fit t.csv --target y --folds 0 --method rough-set",
    ),
    "mlem2": ("rc.MLEM2Classifier().fit(X, y)", "fit t.csv --target y --folds 0 --method mlem2"),
    "bit-string": (
        "rc.BitStringClassifier(population_size=600).fit(X, y)",
        "fit t.csv --target y --folds 0 --method bit-string --set population_size=600",
    ),
    "number": ("rc.WeightedRuleRegressor().fit(X.drop(columns='x0'), X.x0)", "fit t.csv --target x0 --folds 0"),
    "scorecard": ("rc.ScorecardClassifier().fit(X, y == 'class0')", None),
    "survival": (
        "rc.WeightedRuleSurvival().fit(X.drop(columns='x0'), {'time': X.x0.abs(), 'event': y == 'class0'})",
        None,
    ),
    "folder": ("rc.fit('parts', 'y', folds=0, n_jobs=1)", "fit parts --target y --folds 0"),
    "refit": ("model.refit(X, y)", "refit m.json t.csv"),
    "reasons": ("model.reasons(X, towards='class0')", "predict m.json t.csv --reasons 4 --towards class0"),
    "changes": ("model.changes(X[:1000], to='class0')", None),
    "monitor": ("str(rc.monitor(model, X))", "monitor m.json t.csv"),
    "predict": ("model.predict_proba(X)", "predict m.json t.csv"),
    "explain": ("model.explain(X)", "predict m.json t.csv --explain"),
    "evaluate": ("str(rc.evaluate(model, X, y)), rc.rules_on(model, X, y)", "evaluate m.json t.csv"),
    "export": ("model.to_sql(), model.to_python()", "show m.json --format sql"),
    "report": (
        "rc.write_report('t.html', model, X, y, evaluation=rc.evaluate(model, X, y))",
        "fit t.csv --target y --report t.html",
    ),
    "analyze": ("rc.analyze(X, y, max_reducts=20)", "analyze t.csv --target y --max-reducts 20"),
    "mdlp": ("rc.Discretizer(method='mdlp').fit_transform(X, y)", None),
    "reduct": ("rc.ReductSelector().fit(X, y)", None),
    "pack": ("rc.BooleanConverter().fit_transform(X)", "convert t.csv p.parquet --pack --target y"),
    "compare": (
        "rc.compare(['weighted', 'naive-bayes'], [(X, y)], cv=2)",
        "compare t.csv --target y --method weighted,naive-bayes --folds 2",
    ),
}
CALL = """
import pathlib, time, warnings, pandas as pd, roughcut as rc
warnings.simplefilter("ignore")
X = rc.read_table("t.csv")
y, model = X.pop("y"), rc.RuleSet.load("m.json")
[getattr(rc, name) for name in rc.__all__ if name in {call!r}]
started = time.perf_counter()
{call}
pathlib.Path("seconds").write_text(str(time.perf_counter() - started))
"""


def measured(feature: str, interface: str) -> str:
    call, command = FEATURES[feature]
    if interface == "command" and command is None:
        return ""
    arguments = ["-c", CALL.format(call=call)] if interface == "Python" else ["-m", "roughcut", *command.split()]
    try:
        elapsed, peak = process("timeout", PATIENCE, sys.executable, *arguments)
    except RuntimeError as error:
        return f">{PATIENCE} s" if "exit status 124" in str(error) else "failed"
    return f"{float(Path('seconds').read_text()) if interface == 'Python' else elapsed:.2f} s, {peak:.0f} MB"


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    features = [name for name in FEATURES if name in sys.argv] or list(FEATURES)
    for shape in [name for name in SHAPES if name in sys.argv] or SHAPES:
        (usual, growing), columns = SHAPES[shape], {}
        for factor in (1, 10):
            frame = noisy_table(*(size * factor if at == growing else size for at, size in enumerate(usual)))
            frame.to_csv("t.csv", index=False)
            Path("parts").mkdir(exist_ok=True)
            for half in (0, 1):
                frame[half::2].to_parquet(f"parts/{half}.parquet", index=False)
            process(sys.executable, "-m", "roughcut", *FEATURES["weighted"][1].split())
            columns |= {
                f"{interface} x{factor}": [measured(name, interface) for name in features]
                for interface in ("Python", "command")
            }
        show(f"{shape}: {usual}", pd.DataFrame(columns, features))
