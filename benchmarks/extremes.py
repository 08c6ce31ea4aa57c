"""Tables of extreme shapes, through Python and the command line: very many columns, and very many classes."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import roughcut, seconds, show

import roughcut as rc

LEARNERS = {"weighted": rc.WeightedRuleClassifier, "rough-set": rc.RoughSetClassifier}


def wide(n_columns: int) -> pd.DataFrame:
    """30 rows, whose class one column tells."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, n_columns)).round(3)).add_prefix("g")
    y = pd.Series(np.arange(30) % 2, name="y")
    frame["g7"] += 5 * y
    return pd.concat([frame, y], axis=1)


def many_classes(n_classes: int) -> pd.DataFrame:
    """Ten rows around each class's centre, in ten columns."""
    rng, y = np.random.default_rng(0), np.arange(10 * n_classes) % n_classes
    points = rng.normal(size=(n_classes, 10))[y] + 0.3 * rng.normal(size=(len(y), 10))
    return pd.DataFrame(points.round(3)).add_prefix("x").assign(y=[f"k{at}" for at in y])


def measure(frame: pd.DataFrame, method: str, folder: Path) -> dict[str, float]:
    X, y, model = frame.drop(columns="y"), frame["y"], LEARNERS[method](random_state=0)
    data, saved = folder / "table.csv", folder / "model.json"
    frame.to_csv(data, index=False)
    return {
        "fit": seconds(partial(model.fit, X, y), 1),
        "predict": seconds(partial(model.predict, X), 1),
        "command: fit and validate": roughcut("fit", data, "--target", "y", "--method", method, "-o", saved)[0],
        "command: predict": roughcut("predict", saved, data, "-o", folder / "predicted.csv")[0],
        "rules": len(model.rules_),
    }


warnings.simplefilter("ignore", rc.RoughcutWarning)
tables = {"99,999 columns": wide(99_999), "20,000 columns": wide(20_000), "1,000 classes": many_classes(1000)}
with tempfile.TemporaryDirectory() as temporary:
    for method in LEARNERS:
        measure(many_classes(12), method, Path(temporary))  # Compiles the kernels.
        figures = {name: measure(frame, method, Path(temporary)) for name, frame in tables.items()}
        show(f"{method} (Python in CPU seconds, commands on the clock)", pd.DataFrame(figures).T)
