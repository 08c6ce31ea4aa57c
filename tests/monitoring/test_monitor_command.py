"""Drift from files: the stream, and the command."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import patients, python, quietly

import roughcut as rc
from roughcut.cli import main
from roughcut.monitoring import counts
from roughcut.workflows import monitoring

pytestmark = quietly


@pytest.fixture(scope="module")
def rules():
    return rc.WeightedRuleClassifier(random_state=0).fit(*patients(600)).rules_


@pytest.fixture
def run(rules, tmp_path, monkeypatch, capfd):
    """Runs the command beside same.csv and aged.csv, and gives its exit code, output and messages."""
    monkeypatch.chdir(tmp_path)
    rules.save("model.json")
    X = patients(600, seed=1)[0]
    X.to_csv("same.csv", index=False)
    X.assign(age=X.age + 30).to_csv("aged.csv", index=False)

    def run(arguments):
        with pytest.raises(SystemExit) as end:
            main(["monitor", "model.json", *arguments.split()])
        return end.value.code, *capfd.readouterr()

    return run


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_stream_gives_what_the_whole_frame_does(rules, tmp_path, monkeypatch, ending):
    X = patients(150_000, seed=1)[0].assign(padding="x" * 100)
    X["w"] = np.where(X.index < 70_000, 0, 0.5 + X.index % 3)
    X.loc[X.index % 997 == 0, "region"], X.loc[149_000:, "region"] = "west", "moon"
    path, sizes = tmp_path / f"long.{ending}", []
    X.to_csv(path, index=False) if ending == "csv" else X.to_parquet(path, row_group_size=20_000)
    whole = rc.monitor(rules, X, sample_weight=X.w)
    monkeypatch.setattr(
        monitoring, "count", lambda model, part: sizes.append(len(part.weights)) or counts.count(model, part)
    )
    streamed = rc.monitor(rules, path, sample_weight="w")
    assert len(sizes) > 1
    for table in ("attributes", "rules", "missing", "new_categories"):
        pd.testing.assert_frame_equal(getattr(streamed, table), getattr(whole, table))
    assert (streamed.score_psi, streamed.n_rows) == (pytest.approx(whole.score_psi), 80_000)


def test_identifiers_do_not_fill_the_memory(rules):
    drift = rc.monitor(rules, patients(3000)[0].assign(region=[f"id {at}" for at in range(3000)]))
    assert len(drift.new_categories) == 1000
    assert drift.bins("region").loc["(new or rare)", "now"] == 1


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("same.csv --limit 0.25", 0),
        ("aged.csv", 0),
        ("aged.csv --limit 0.25", 3),
        ("aged.csv --limit 50", 0),
        ("absent.csv --limit 0.25", 1),
        ("aged.csv --report aged.csv", 1),
        ("aged.csv --report model.json", 1),
    ],
)
def test_exit_code(run, arguments, code):
    assert run(arguments)[0] == code


def test_the_command_prints_what_python_gives_and_writes_its_page_despite_an_alarm(run, rules):
    drift = rc.monitor(rules, "aged.csv", limit=0.5)
    assert run("aged.csv --limit 0.5 --report page.html")[:2] == (3, f"{drift}\n")
    assert "Alarm" in Path("page.html").read_text()
    assert json.loads(run("aged.csv --limit 0.5 --json")[1]) == drift.to_dict()


def test_reading_options_and_gaps(run):
    X = pd.read_csv("same.csv", keep_default_na=False)
    X.assign(age=X.age.mask(X.index < 60, -999)).to_csv("marked.csv", index=False)
    gaps = json.loads(run("marked.csv --na -999 --json")[1])["missing"]
    assert (gaps[0]["attribute"], gaps[0]["now"]) == ("age", 0.1)


def test_a_bad_weight_and_an_empty_file_are_named(run):
    X = patients(20)[0]
    X.assign(w=[1, 2, -1, 1] * 5).to_csv("weighted.csv", index=False)
    assert "line 4, column 'w': '-1' is not a weight" in run("weighted.csv --weight W")[2]
    X.assign(w=0).to_csv("weighted.csv", index=False)
    assert "none with a weight above zero" in run("weighted.csv --weight w")[2]
    X[:0].to_csv("empty.csv", index=False)
    assert "no rows" in run("empty.csv")[2]


@pytest.mark.usefixtures("run")
def test_no_learner_is_loaded():
    code = """
import sys, roughcut
roughcut.monitor("model.json", "aged.csv", report="page.html").to_dict()
print(sorted({"sklearn", "numba"} & set(sys.modules)))
"""
    assert python(code)[0] == "[]\n"
