"""`roughcut refit`, from the text that `show` prints to the saved model."""

import json
from pathlib import Path

import pandas as pd
import pytest
from helpers import patients, quietly
from measured import each_kind, patients_job

import roughcut as rc


@pytest.fixture
def shown(run):
    X, y = patients(200, seed=1)
    X.assign(outcome=y).to_csv("new.csv", index=False)
    run("fit data.csv --target outcome --folds 2 --budget 0.3 --max-rules 3 --jobs 1 -o model.json")
    return run("show model.json")[0]


@quietly
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_edit_is_fitted_compared_and_saved(run, shown, encoding):
    Path("rules.txt").write_text(f"{shown}region = south\nIF seen > 2021-06-01 AND stage = III\n", encoding=encoding)
    out, err = run("refit model.json data.csv --rules rules.txt --test new.csv -o edited.json")
    result, old = rc.refit("model.json", "data.csv", rules="rules.txt", test="new.csv"), rc.RuleSet.load("model.json")
    assert out == f"{result}\n"
    assert rc.RuleSet.load("edited.json") == result.rules
    assert len(result.rules) == len(old) + 2
    new = rc.read_table("new.csv")
    assert [result.before.auc, result.after.auc] == [
        rc.evaluate(own, new, new.outcome).auc for own in (old, result.rules)
    ]
    assert result.held_out
    assert "chosen for the old weights" in err
    assert "other text" not in err


def test_no_score_on_seen_rows_passes_for_honest(run, shown):
    pd.read_csv("data.csv", keep_default_na=False).sample(80, random_state=0).to_csv("part.csv", index=False)
    for rows in ("data.csv", "data.csv --test data.csv", "data.csv --test part.csv", "new.csv --test data.csv"):
        assert "(not an honest score)" in run(f"refit model.json {rows}")[0]
        assert json.loads(run(f"refit model.json {rows} --json")[0])["held_out"] is False


def test_faults_name_the_file_and_leave_it_alone(run, shown):
    Path("rules.txt").write_text("IF age > 60\nIF agee > 3")
    assert "rules.txt: Line 2: There is no column" in run("refit model.json data.csv --rules rules.txt", fails=True)
    assert "would overwrite" in run("refit model.json data.csv --rules rules.txt -o rules.txt", fails=True)
    Path("rules.txt").write_text("")
    assert "holds no rule" in run("refit model.json data.csv --rules rules.txt", fails=True)


@each_kind
def test_measured_targets(run, kind):
    job = patients_job(kind, 200)
    job.frame.to_csv("job.csv", index=False)
    patients_job(kind, 200, seed=1).frame.to_csv("new.csv", index=False)
    run(f"fit job.csv {job.options} --folds 2 --max-rules 3 --jobs 1 -o model.json")
    Path("rules.txt").write_text(run("show model.json")[0] + "IF dose > 7\n")
    figures = json.loads(run("refit model.json job.csv --rules rules.txt --test new.csv --json -o tested.json")[0])
    assert figures["held_out"]
    assert [rule["was"] for rule in figures["rules"]] == [1, 2, 3, None]
    err = run("refit model.json job.csv --rules rules.txt -o untested.json")[1]
    is_number = kind in ("squared", "gamma")
    assert (rc.RuleSet.load("tested.json").intervals is not None) == ("no prediction intervals" in err) == is_number
    assert rc.RuleSet.load("untested.json").intervals is None
