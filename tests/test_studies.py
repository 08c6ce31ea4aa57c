"""The small form of each study, on made-up tables of the right shape."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, quietly

import roughcut as rc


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


def run_study(script, data, out, result):
    command = [sys.executable, ROOT / "studies" / f"{script}.py", data, "--out", out, "--small"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return pd.read_csv(out / f"{result}.csv")


@pytest.mark.parametrize(
    ("script", "result", "score"),
    [
        ("optimised_cuts", "disputes", "AUC"),
        ("boolean_conversion", "packing-accuracy", "tree"),
        ("bit_string", "bit-string-accuracy", "three camps"),
    ],
)
def test_a_study_of_scores_finds_the_planted_concept(data, tmp_path, script, result, score):
    assert 0.7 < run_study(script, data, tmp_path, result)[score].mean() <= 1


@quietly
def test_the_study_of_incomplete_data_counts_the_rules_of_each_setting(data, tmp_path):
    counts = run_study("incomplete_data", data, tmp_path, "incomplete-counts")
    assert counts.groupby(["symbol", "kind"]).size().tolist() == [11] * 6
    # A setting that never reached the learner would leave the counts the same for all its values.
    for setting, others in {
        "symbol": ["kind", "alpha"],
        "kind": ["symbol", "alpha"],
        "alpha": ["symbol", "kind"],
    }.items():
        assert counts.groupby(others)["conditions"].nunique().max() > 1, setting
    X = rc.read_table(data / "uci" / "bankruptcy.csv")
    y = X.pop("y")
    for row in counts.itertuples():
        blanked = rc.blank_values(X, 0.35, missing=row.symbol, random_state=0)
        rules = rc.MLEM2Classifier(approximation=row.kind, alpha=row.alpha).fit(blanked, y).rules_
        assert (row.rules, row.conditions) == (len(rules), rules.n_conditions)
