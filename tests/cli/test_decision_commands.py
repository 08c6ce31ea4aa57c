"""The options that choose a threshold, and --by."""

import json
from pathlib import Path

import pytest
from helpers import patients, quietly

import roughcut as rc
from roughcut.workflows.evaluating import evaluate_model

pytestmark = quietly

FIT = "fit data.csv --target outcome --folds 3 --jobs 1 --no-later"


def write_new(name="new.csv"):
    X, y = patients(200, 1)
    X.assign(outcome=y, ward=X.index % 3, bed=X.index % 25).to_csv(name, index=False)


@pytest.mark.parametrize("method", ["--max-rules 4", "--method rough-set --cuts equal-frequency"])
def test_a_budget_is_saved_kept_and_shown(run, method):
    figures = json.loads(run(f"{FIT} {method} --budget 0.3 -o model.json --json")[0])
    rules, choice = rc.RuleSet.load("model.json"), figures["choice"]
    flagged = (rules.predict(rc.read_table("data.csv")) == rules.positive).mean()
    assert rules.threshold == figures["threshold"] == choice["threshold"]
    assert 0 < flagged <= 0.3
    assert choice["delivered_flagged"] == pytest.approx(flagged)
    assert figures["sensitivity"] == choice["sensitivity"]
    shown = run("show model.json")[0]
    assert "Threshold chosen for a budget of 30% on 240 held-out rows." in shown
    assert f"flags {flagged:.1%}" in shown
    rules.with_threshold(0.011).save("other.json")
    assert "budget" not in run("show other.json")[0]


def test_the_learner_the_test_and_the_page_decide_at_the_chosen_threshold(run):
    write_new()
    result = rc.fit("data.csv", "outcome", costs=(9, 1), folds=2, test="new.csv", later=False, report="page.html")
    threshold, rows = result.evaluation.choice.threshold, rc.read_table("data.csv").drop(columns="outcome")
    assert result.test.threshold == result.rules.threshold == threshold < 0.5
    assert (result.learner.predict(rows) == result.rules.predict(rows)).all()
    assert f"at least {threshold}" in Path("page.html").read_text(encoding="utf-8")
    assert str(result).count("the rows that chose it") == 1
    assert "Lift by" not in str(result)


def test_evaluate_chooses_on_new_rows_as_the_call_does(run):
    write_new()
    run(f"{FIT} --max-rules 4 --budget 0.3 -o model.json")
    out, notes = run("evaluate model.json new.csv --sensitivity 0.9 --by ward -o found.json")
    result = evaluate_model("model.json", "new.csv", sensitivity=0.9, by="ward", output="call.json")
    assert out == f"{result}\n"
    assert Path("call.json").read_bytes() == Path("found.json").read_bytes()
    assert result.evaluation.sensitivity >= 0.9
    assert result.evaluation.by_group["rows"].to_dict() == {"0": 67, "1": 67, "2": 66}
    assert "Lift by tenths" in out
    assert "budget" not in run("show found.json")[0]
    assert "training rows" not in notes
    assert "training rows" in run("evaluate model.json data.csv --sensitivity 0.9")[1]


def test_by_an_ignored_column_on_the_folds_and_the_test_rows(run):
    write_new()
    line = "fit new.csv --target outcome --folds 2 --max-rules 3 --ignore bed --type bed=category --by bed --json"
    figures = json.loads(run(f"{line} --test new.csv -o model.json")[0])
    assert "bed" not in [own.name for own in rc.RuleSet.load("model.json").attributes]
    assert (
        [own["rows"] for own in figures["by_group"]] == [own["rows"] for own in figures["test"]["by_group"]] == [8] * 25
    )
    assert "no figures by group" in run(f"{line} --ignore ward --test data.csv")[1]


def test_fit_takes_values_of_their_own(run):
    result = rc.fit("data.csv", "outcome", folds=2, later=False, by=["a", "b", None] * 80, lift=True)
    assert result.evaluation.by_group["rows"].to_dict() == {"a": 80, "b": 80, "(missing)": 80}
    assert "Lift by tenths" in str(result)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{FIT} --budget 0.1 --threshold 0.5", "only one"),
        (f"{FIT} --budget 0.1 --folds 0", "--folds 0"),
        (f"{FIT} --by region --folds 0", "need --test"),
        (f"{FIT} --by regoin", "region"),
        (f"{FIT} --costs 5", "2 numbers"),
        (f"{FIT} --scale 600,x,20", "3 numbers"),
        ("fit data.csv --target dose --budget 0.1", "no threshold"),
        ("fit data.csv --target stage --budget 0.1", "--positive"),
        ("evaluate model.json data.csv -o new.json", "new threshold"),
    ],
)
def test_refusals(run, line, message):
    assert message in run(line, fails=True)


def test_a_model_remembers_the_column_of_its_weights(run):
    X, y = patients(400)
    X.assign(outcome=y, w=(y == "well") * 4.5 + 1).to_csv("w.csv", index=False)
    run("fit w.csv --target outcome --weight w --folds 0 -o w.json")
    for command in ("evaluate", "monitor", "refit"):
        out, notes = run(f"{command} w.json w.csv --json")
        assert out == run(f"{command} w.json w.csv --weight w --json")[0]
        assert "weighted by 'w', as they were in fit" in notes
        assert "so each row counts once" in run(f"{command} w.json data.csv")[1]


def test_show_saves_a_model_on_a_credit_scale(run):
    run("fit data.csv --target outcome --folds 0 -o model.json")
    run("show model.json --scale 600,50,20 -o scaled.json")
    assert rc.RuleSet.load("scaled.json") == rc.RuleSet.load("model.json").on_credit_scale(600, 50, 20)
