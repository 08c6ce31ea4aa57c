import re
from fractions import Fraction
from math import inf

import numpy as np
import pandas as pd
import pytest
from helpers import incomplete_frame, oracle, patients, quietly, reference, small_tables
from hypothesis import given
from hypothesis import strategies as st
from plain import mlem2 as plain

import roughcut as rc
from roughcut.learners.mlem2 import index, induction

pytestmark = quietly

EXAMPLES = ["productivity", "flu_cough", "flu_nausea", "flu_inconsistent", "trip_numeric", "numeric_missing"]


def example_named(name):
    return next(own for own in oracle("mlem2_examples.json")["examples"] if own["id"] == name)


def frame_of(example, rows):
    names = example["attributes"]
    return incomplete_frame(rows, [name in example["numeric"] for name in names]).set_axis(names, axis=1)


def table_of(example):
    return frame_of(example, example["rows"]), pd.Series([row[-1] for row in example["rows"]], name=example["decision"])


def printed_rules(model, label):
    lines = [line for line in model.rules_.to_lers().splitlines() if not line.startswith("!")]
    found = [
        (rule, [int(n) for n in numbers.split(",")]) for numbers, rule in zip(lines[::2], lines[1::2], strict=True)
    ]
    return [own for own in found if label is None or own[0].endswith(f", {label})")]


def expected_rules(rules):
    return [(re.sub(r"(?<=\d)\.0(?=\.\.|\))", "", own["rule"]), own["numbers"]) for own in rules]


@pytest.mark.parametrize("name", EXAMPLES)
def test_worked_examples(name):
    example = example_named(name)
    X, y = table_of(example)
    for pair, cases in example["blocks"].items():
        attribute, value = pair[1:-1].split(", ")
        if attribute in example["numeric"]:
            low, high = map(float, value.split(".."))
            value = (low, None if high == max(cell for cell in X[attribute] if isinstance(cell, float)) else high)
        assert (rc.sets.block(X, y, attribute, value) + 1).tolist() == cases
    assert [(own + 1).tolist() for own in rc.sets.characteristic_sets(X, y)] == list(
        example["characteristic_sets"].values()
    )
    for label, shares in example["probabilities"].items():
        assert rc.DecisionTable(X, y).membership(label).tolist() == [float(Fraction(share)) for share in shares]
    for result in example["results"]:
        for alpha in result["alphas"]:
            label, kind = result["concept"], result["kind"]
            assert (rc.sets.probabilistic_approximation(X, y, label, kind=kind, alpha=alpha) + 1).tolist() == result[
                "approximation"
            ]
            model = rc.MLEM2Classifier(approximation=kind, alpha=alpha).fit(X, y)
            assert printed_rules(model, label) == expected_rules(result["rules"])
            assert (model.uncovered_[label] + 1).tolist() == result["uncovered"]


@pytest.mark.parametrize("name", ["productivity", "trip_numeric"])
def test_lers_classification(name):
    example = example_named(name)
    model = rc.MLEM2Classifier().fit(*table_of(example))
    for case in example["classification"]["cases"]:
        row = frame_of(example, [case["case"]])
        assert model.predict(row)[0] == case["predicted"]
        assert model.rules_.abstains(row)[0] == (case["matching"] == "none")
        votes = model.explain(row).query("rule > 0").groupby("class")["contribution"].sum().to_dict()
        assert votes == pytest.approx({label: vote for label, vote in case["support"].items() if vote})


def test_bankruptcy():
    example = oracle("mlem2_examples.json")["bankruptcy"]
    for run in example["runs"]:
        rows = [[run["missing"] if cell == "*" else cell for cell in row] for row in example["rows"]]
        model = rc.MLEM2Classifier().fit(*table_of(example | {"rows": rows}))
        assert {"rules": len(model.rules_), "conditions": model.rules_.n_conditions} == run["computed"]
        assert printed_rules(model, None) == expected_rules(run["rules"])


@pytest.mark.kernel
@given(
    st.one_of(
        small_tables(cells=(1, 2, 3, 5, 8, "?", "*", "-"), max_rows=14), small_tables(cells=(1, 2, 3, 5), max_rows=20)
    ),
    st.lists(st.booleans(), min_size=4, max_size=4),
    st.sampled_from(["singleton", "subset", "concept"]),
    st.sampled_from([0.001, 0.5, 0.6, 1.0]),
)
def test_rules_are_exactly_those_of_the_plain_twin(drawn, numeric, kind, alpha):
    (rows, decisions), numeric = drawn, numeric[: len(drawn[0][0])]
    model = rc.MLEM2Classifier(approximation=kind, alpha=alpha).fit(incomplete_frame(rows, numeric), decisions)

    def pair(own):
        # A cutpoint between two whole numbers is stated as the number on the condition's side of it.
        halves = model.rules_.schema[own.name].rounded_cuts
        low = -inf if own.low is None else own.low - 0.5 * (own.low - 0.5 in halves)
        interval = (low, inf if own.high is None else own.high + 0.5 * own.high_closed)
        return int(own.name[1:]), int(own.values[0]) if own.values else interval

    expected = [
        (label, conditions, len(block), sum(decisions[case] == label for case in block))
        for label in sorted(set(decisions))
        for conditions, block in plain.rules(
            rows, decisions, numeric, plain.approximation(rows, decisions, label, kind, alpha)
        )
    ]
    assert [(r.decision, list(map(pair, r.conditions)), r.support, r.strength) for r in model.rules_] == expected


@pytest.mark.kernel
@pytest.mark.parametrize("seed", range(3))
def test_characteristic_sets_where_values_share_a_bitset(seed):
    rng = np.random.default_rng(seed)
    rows = [
        [rng.choice(["?", "*", "-"]) if rng.random() < 0.3 else int(rng.integers(130)) for _ in range(2)]
        for _ in range(200)
    ]
    decisions = rng.choice(list("ABC"), 200).tolist()
    found = rc.sets.characteristic_sets(incomplete_frame(rows, [True, False]), decisions)
    assert [set(own.tolist()) for own in found] == plain.characteristic_sets(rows, decisions)


@pytest.mark.parametrize("kind", list(rc.Missing))
def test_nan_is_read_as_the_setting_says(kind):
    X, y = patients(80)
    X = X[["age", "smoker"]]
    by_setting = rc.MLEM2Classifier(missing=kind.name.lower().replace("_", "-")).fit(rc.blank_values(X, 0.2), y)
    by_cell = rc.MLEM2Classifier().fit(rc.blank_values(X, 0.2, missing=kind), y)
    assert by_setting.rules_.to_frame().equals(by_cell.rules_.to_frame())
    assert np.array_equal(
        by_setting.predict_proba(rc.blank_values(X)), by_cell.predict_proba(rc.blank_values(X, missing=kind))
    )


def test_a_test_rows_class_never_reaches_its_prediction():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.random((400, 4))), rng.integers(0, 2, 400)
    assert abs(rc.evaluate(rc.MLEM2Classifier(), rc.blank_values(X, missing="-"), y).auc - 0.5) < 0.08


def test_a_weight_is_that_many_copies():
    X, y = patients(60)
    weights = np.random.default_rng(0).integers(1, 4, 60)
    rows = np.repeat(np.arange(60), weights)
    assert rc.MLEM2Classifier().fit(X, y, weights).rules_ == rc.MLEM2Classifier().fit(X.iloc[rows], y.iloc[rows]).rules_


def test_pruning():
    rng = np.random.default_rng(0)
    X = rng.random((1600, 4))
    y = (X[:, 0] > 0.5) ^ (rng.random(1600) < 0.2)
    exact, pruned = (rc.MLEM2Classifier(prune=prune).fit(X[:600], y[:600]) for prune in (False, True))
    assert len(pruned.rules_) < len(exact.rules_) / 4
    assert pruned.score(X[600:], y[600:]) > exact.score(X[600:], y[600:]) + 0.02
    strong = rc.MLEM2Classifier(min_strength=10).fit(X[:600], y[:600])
    assert list(strong.rules_) == [rule for rule in exact.rules_ if rule.strength >= 10]


def test_blanking():
    X = pd.DataFrame(np.arange(600.0).reshape(150, 4))
    blanked = rc.blank_values(X, 0.35)
    assert (blanked.isna().to_numpy().sum(), blanked.isna().all(axis=1).sum()) == (210, 0)
    assert (rc.blank_values(X, 0.35, missing="*") == rc.Missing.DO_NOT_CARE).equals(blanked.isna())
    with pytest.raises(rc.RoughcutError, match="leave each row one"):
        rc.blank_values(X, 0.8)


@pytest.mark.parametrize("name", ["bank-35", "echo-35", "image-35", "m-global"])
def test_rule_files_read_back(name, tmp_path):
    frame = rc.read_table(reference("data", "formats", "lers", f"{name}.txt"))
    X, y = frame.drop(columns=frame.attrs["target"]), frame[frame.attrs["target"]]
    model = rc.MLEM2Classifier().fit(X, y)
    (tmp_path / "rules").write_text(model.rules_.to_lers())
    loaded = rc.RuleSet.load(tmp_path / "rules")
    assert loaded.to_lers() == model.rules_.to_lers()
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_a_rule_file_without_our_comments_has_closed_intervals(tmp_path):
    (tmp_path / "rules").write_text(
        "! from LERS\n1, 2, 2\n(Wind, 4..6) -> (Trip, yes)\n2, 3, 3\n(Wind,7..30) &\n(Sky,dark) -> (Trip,no)\n"
    )
    model = rc.RuleSet.load(tmp_path / "rules")
    assert model.predict({"Wind": [6, 30], "Sky": ["dark", "dark"]}).tolist() == ["yes", "no"]
    (tmp_path / "rules").write_text("1, 2, 2\n(Wind, 4..6) -> (Trip, yes)\n1, 2\n(Wind")
    with pytest.raises(rc.RoughcutError, match="line 3"):
        rc.RuleSet.load(tmp_path / "rules")


@pytest.mark.kernel
@pytest.mark.parametrize("marks", [(), ("?",), ("*",), ("-",), ("?", "*", "-")])
def test_the_short_cuts_for_long_tables_give_the_plain_twins_rules(marks, monkeypatch):
    monkeypatch.setattr(index, "_LEAST_STRIDE", 5)
    monkeypatch.setattr(induction, "_LEAST_PATIENCE", 2)
    monkeypatch.setattr(induction, "_REMEMBERED_ROWS", 1)
    rng, numeric = np.random.default_rng(len(marks)), [True, True, False, True]
    rows = [
        [str(rng.choice(marks)) if marks and rng.random() < 0.1 else int(rng.integers(n)) for n in (9, 6, 3, 2)]
        for _ in range(45)
    ]
    decisions = rng.choice(list("AB"), 45).tolist()
    model = rc.MLEM2Classifier().fit(incomplete_frame(rows, numeric), decisions)
    expected = [
        (label, [at for at, _ in conditions], len(block))
        for label in "AB"
        for conditions, block in plain.rules(
            rows, decisions, numeric, plain.approximation(rows, decisions, label, "concept", 1.0)
        )
    ]
    assert [(r.decision, [int(own.name[1:]) for own in r.conditions], r.support) for r in model.rules_] == expected
