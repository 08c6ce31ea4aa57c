"""Slopes, rules that serve several classes, and ordered classes, by their definitions and in every form."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from databases import duckdb_query, postgres_rows, sqlite_rows
from scipy.special import expit, softmax

import roughcut as rc
from roughcut.rules import Decision, First, Premise, Sum
from roughcut.rules.model.links import Cumulative, Logit, Softmax
from roughcut.table import Attribute
from roughcut.table.schema import Schema
from roughcut.table.target import Classes

AGE, DEBT = Attribute("age", "number"), Attribute("debt", "number")
X = pd.DataFrame({"age": [20, 40, 45, 70, np.inf, np.nan], "debt": [-9, -5, 0, np.nan, 2500, 9000]})
# What each of the three rules of `model` counts for each row.
AMOUNTS = np.array([[0, 0, 0.5, 3, 3, 0], [0, 0, 0.005, 0, 2.505, 4.005], [1, 1, 0, 0, 0, 0]]).T


def model(labels, scores, base, link):
    target = Classes(labels, "y")
    premises = [rc.Condition(AGE, low=40), rc.Condition(DEBT, low=-5), rc.Condition(AGE, high=40)]
    slopes = [rc.Slope("age", 40, 70, 10, spread=1), rc.Slope("debt", -5, 4000, 1000, spread=1), None]
    rules = [
        rc.Rule(Premise((condition,)), own, target.summary([5] * len(labels), 0), slope)
        for condition, own, slope in zip(premises, scores, slopes, strict=True)
    ]
    return rc.RuleSet(
        combiner=Sum(tuple(rules), base, link),
        schema=Schema.plain([AGE, DEBT]),
        target=target,
        tally=(10,) * len(labels),
        decision=Decision.likeliest(np.full(len(labels), 1 / len(labels))),
    )


def two_classes():
    ill = expit(-1 + AMOUNTS @ [0.5, -0.25, 0.75])
    return model(("ill", "well"), [(0.5,), (-0.25,), (0.75,)], (-1,), Logit(0)), np.c_[ill, 1 - ill]


def shared_rules():
    scores = [(0.5, 0, -0.5), (0.1, 0.2, 0), (1, 0, 0)]
    return model(("a", "b", "c"), scores, (0, 1, 0), Softmax()), softmax(np.array([0, 1, 0]) + AMOUNTS @ scores, axis=1)


def ordered_classes():
    total = AMOUNTS @ [0.5, -0.25, 0.75]
    medium_up, high = expit(total + 0.5), expit(total - 1)
    rules = model(("high", "low", "medium"), [(0.5,), (-0.25,), (0.75,)], (0,), Cumulative((1, 2, 0), (-0.5, 1)))
    return rules, np.c_[high, 1 - medium_up, medium_up - high]


each_kind = pytest.mark.parametrize("make", [two_classes, shared_rules, ordered_classes])


@each_kind
def test_every_form_gives_the_probabilities_of_the_definition(make, tmp_path):
    rules, expected = make()
    assert rules.design(X).to_numpy() == pytest.approx(AMOUNTS)
    assert rules.predict_proba(X) == pytest.approx(expected)
    rules.save(tmp_path / "model.json")
    assert rc.RuleSet.load(tmp_path / "model.json") == rules
    exec(rules.to_python(), namespace := {})
    rows = X.to_dict("records")
    assert np.array([list(namespace["predict_proba"](row).values()) for row in rows]) == pytest.approx(expected)
    X.to_parquet(tmp_path / "rows.parquet")
    for found in (
        sqlite_rows(rules, rows, "REAL"),
        duckdb_query(rules, "FROM read_parquet(?)", f"{tmp_path}/rows.parquet"),
    ):
        assert found.filter(like="probability").to_numpy(float) == pytest.approx(expected)


@each_kind
def test_postgresql(make):
    rules, expected = make()
    found = postgres_rows(rules, X.astype(str).fillna("").to_dict("records"))
    assert found.filter(like="probability").to_numpy(float) == pytest.approx(expected)


@each_kind
def test_the_contributions_add_up_to_the_totals(make):
    rules, _ = make()
    totals = rules.explain(X).pivot_table("contribution", "row", "class", "sum", fill_value=0).to_numpy()
    assert totals == pytest.approx(rules.combiner.base + AMOUNTS @ [rule.scores for rule in rules])


def test_the_words():
    assert list(map(str, two_classes()[0])) == [
        "IF age > 40 THEN ill is more likely, for each 10 of age above 40, up to 70",
        "IF debt > -5 THEN ill is less likely, for each 1000 of debt above -5, up to 4000",
        "IF age <= 40 THEN ill is more likely",
    ]
    assert "IF age <= 40 THEN a higher class" in str(ordered_classes()[0])
    assert "threshold is -0.5 for medium, 1 for high" in " ".join(str(ordered_classes()[0]).split())
    assert "up to 70 (and c: -0.5)" in shared_rules()[0].to_text(width=200)
    assert shared_rules()[0].to_frame()["weight_c"].tolist() == [-0.5, 0, 0]


def test_impossible_slopes_and_thresholds_are_refused(tmp_path):
    rules = two_classes()[0]
    with pytest.raises(rc.RoughcutError, match="rising ends"):
        rc.Slope("age", 70, 40)
    with pytest.raises(rc.RoughcutError, match="needs the condition 'age > 50'"):
        replace(rules, combiner=rules.combiner.with_each(lambda rule: replace(rule, slope=rc.Slope("age", 50, 70))))
    with pytest.raises(rc.RoughcutError, match="Only a sum"):
        replace(rules, combiner=First((replace(rules[0], scores=(0.5, 0.5)),), (0.5, 0.5)))
    ordered_classes()[0].save(tmp_path / "model.json")
    content = json.loads((tmp_path / "model.json").read_text())
    content["combiner"]["thresholds"].reverse()
    (tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(rc.RoughcutError, match="damaged"):
        rc.RuleSet.load(tmp_path / "model.json")
