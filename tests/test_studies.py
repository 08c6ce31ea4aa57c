"""The small form of each study, on made-up tables of the right shape."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)

    def write(name, n_rows, columns):
        frame = pd.DataFrame({column: rng.integers(*span, n_rows) for column, span in columns.items()})
        (folder / name).parent.mkdir(exist_ok=True)
        frame.assign(y=(frame.iloc[:, -1].rank(pct=True) + rng.normal(0, 0.1, n_rows) > 0.6).astype(int)).to_csv(
            folder / name, index=False
        )

    write(
        "mid/dyads-1885-1991.csv",
        2000,
        {"state_a": (1, 9), "state_b": (1, 9), "year": (1945, 1992), "trade": (0, 50), "distance": (0, 99)},
    )
    write("hiv/kenya-antenatal.csv", 200, {"parity": (0, 4), "age": (15, 45)})
    write("uci/bankruptcy.csv", 60, {"a": (0, 99), "b": (0, 99)})
    write("uci/monk1-test.csv", 120, dict.fromkeys("abcdef", (1, 4)))
    return folder


@pytest.mark.parametrize(
    ("script", "result", "column"),
    [
        ("optimised_cuts", "disputes", "AUC"),
        ("incomplete_data", "incomplete-counts", "rules"),
        ("boolean_conversion", "packing-accuracy", "tree"),
        ("bit_string", "bit-string-accuracy", "three camps"),
    ],
)
def test_small_form(data, tmp_path, script, result, column):
    done = subprocess.run(
        [sys.executable, ROOT / "studies" / f"{script}.py", data, "--out", tmp_path, "--small"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert pd.read_csv(tmp_path / f"{result}.csv")[column].mean() > 0.7
