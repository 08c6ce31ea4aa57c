"""Dominance from a file to its rules, and all that is then done with them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import quietly

import roughcut as rc

ISF = """**ATTRIBUTES
+ price: (continuous)
+ state: [poor, fair, good]
+ rank: [first, second, third]
decision: rank
**PREFERENCES
price: cost
state: gain
rank: cost
**EXAMPLES
"""
ROWS = "10 good first\n20 fair second\n30 poor third\n" * 6 + "15 good third\n"
ORDERED = "--ordered outcome=well,ill --ordered stage=I,II,III --target outcome --ignore seen"


def test_an_isf_file_gives_the_directions_of_the_criteria_and_of_the_classes(run):
    Path("flats.isf").write_text(ISF + ROWS)
    found = json.loads(run("analyze flats.isf --json")[0])["dominance"]
    assert (found["classes"], found["n_violations"]) == (["third", "second", "first"], 6)
    assert found["violations"][0] == {"row": 19, "dominates": 2, "class": "third", "other_class": "second"}
    assert "row 19 (class third) is no worse than row 2 (class second)" in run("analyze flats.isf")[0]
    assert "IF price <= 10 THEN rank is first or better" in run("fit flats.isf --method dominance --folds 0")[0]
    frame = rc.read_table("flats.isf")
    [fold, *_] = rc.evaluate(
        rc.DominanceClassifier(), frame.drop(columns="rank"), frame["rank"], cv=2, copies=False
    ).fold_rules
    assert "classes are third, second, first" in str(fold)


def test_what_is_not_stated_is_asked_for(run):
    fit = "fit data.csv --method dominance --folds 0"
    assert "--gain COLUMN" in run(f"{fit} {ORDERED}", fails=True)
    assert "--ordered outcome=" in run(f"{fit} --target outcome --gain age", fails=True)
    assert "--ordered region=" in run(f"{fit} {ORDERED} --gain region", fails=True)
    assert "both a gain and a cost" in run(f"{fit} {ORDERED} --gain age,dose --cost age", fails=True)
    assert "--method dominance" in run(f"fit data.csv {ORDERED} --gain age", fails=True)


def test_a_saved_model_explains_changes_and_monitors_and_refuses_the_rest(run):
    run(f"fit data.csv --method dominance {ORDERED} --gain age,dose,stage,smoker --folds 0 -o model.json")
    assert "THEN outcome is at least ill" in run("predict model.json data.csv --explain")[0]
    run("monitor model.json data.csv")
    run("evaluate model.json data.csv")
    assert "gives no reasons" in run("predict model.json data.csv --reasons 2", fails=True)
    assert "no weights to fit" in run("refit model.json data.csv", fails=True)
    model, rows = rc.RuleSet.load("model.json"), pd.read_csv("data.csv").dropna()[:8].reset_index(drop=True)
    changes = model.changes(rows, to="well")
    for row, attribute, new in zip(changes["row"], changes["attribute"], changes["new"], strict=True):
        rows.loc[row, attribute] = new
    assert len(changes)
    assert set(model.predict(rows)) == {"well"}


@quietly
def test_every_method_beside_dominance_gets_its_mean_absolute_error(run):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 30, (150, 2)), columns=["a", "b"])
    frame["y"] = 10 * np.digitize(frame.a - frame.b + rng.normal(0, 6, 150), [-8, 0, 8])
    frame.to_csv("marks.csv", index=False)
    printed, _ = run("compare marks.csv --target y --method dominance,tree --gain a --cost b --json --checkpoint kept")
    model, X = rc.DominanceClassifier(preferences={"a": "gain", "b": "cost"}), frame[["a", "b"]]
    ours, tree = (own["mae"] for own in json.loads(printed)["results"])
    assert ours == pytest.approx(rc.evaluate(model, X, frame.y).mae)
    assert 0 < tree < 1
    rules = model.fit(X, frame.y).rules_
    assert rc.evaluate(rules, X, frame.y).mae == pytest.approx(np.abs(rules.predict(X) - frame.y).mean() / 10)
    checked = rc.rules_on(rules, X, frame.y)
    assert checked.new_plausibility.tolist() == pytest.approx(checked.plausibility.tolist())
