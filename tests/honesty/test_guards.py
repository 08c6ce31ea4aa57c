"""Each guard acts where it should, says so, can be overridden, and leaves ordinary tables alone."""

import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import RULE_LEARNERS, each_rule_learner, patients, quietly, reference

import roughcut as rc
from roughcut.table.guards import Guards

weighted = RULE_LEARNERS["weighted"]


def left_out(X, y):
    return [column.name for column in Guards().cases(X, y).table if column.attribute.kind == "ignored"]


def visits(names):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(100), 3)
    X = pd.DataFrame({"patient": np.array(names)[who], "age": rng.integers(20, 70, 100)[who], "pulse": rng.random(300)})
    return X, (rng.random(100) < 0.3)[who]


@each_rule_learner
def test_a_counter_is_left_out_unless_it_is_kept(make):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"MRN": 9000 + rng.integers(1, 4, 200).cumsum(), "z": rng.random(200)}), np.arange(200) < 60
    with pytest.warns(rc.RoughcutWarning, match="'MRN': it only numbers the rows"):
        assert make().fit(X, y).feature_importances_[0] == 0
    assert rc.evaluate(make(keep_columns=["MRN"]), X, y, cv=2).auc > 0.85


@quietly
@pytest.mark.parametrize(
    ("values", "is_counter"),
    [
        (np.random.default_rng(0).permutation(300) + 1001, True),
        (np.r_[1:151, 90_001:90_151], True),
        (np.r_[np.nan, 1:300], True),
        (np.arange(30_000) * 2, True),
        (np.arange(99), False),
        (np.arange(300) // 2, False),
        (np.arange(300) / 4, False),
        (np.arange(1700, 2000), False),
        (pd.date_range("2020-01-01", periods=300), False),
        (pd.date_range("2020-01-01", periods=300).strftime("%Y%m%d").astype(int), False),
        (np.sort(np.random.default_rng(0).choice(10**6, 300, replace=False)), False),
        (np.random.default_rng(0).integers(0, 20_000, 30_000), False),
    ],
)
def test_what_is_a_counter(values, is_counter):
    X = pd.DataFrame({"a": values, "z": np.random.default_rng(1).random(len(values))})
    y = X.a.rank() > len(X) / 2
    assert left_out(X, y) == ["a"] * is_counter
    assert left_out(X[["a"]], y) == []


@pytest.mark.parametrize("names", [[f"Person {at}" for at in range(100)], range(5001, 5101)], ids=["text", "numbers"])
def test_a_unit_is_left_out_and_kept_in_one_fold(names):
    X, y = visits(names)
    with pytest.warns(rc.RoughcutWarning, match="Left out column 'patient'.*units"):
        result = rc.evaluate(rc.MLEM2Classifier(), X, y)
    assert (result.validation, len(set(result.groups))) == ("grouped", 100)
    assert pd.Series(result.folds).groupby(result.groups).nunique().max() == 1
    assert "'patient' stay together" in str(result)
    assert result.auc < 0.62
    kept = rc.evaluate(rc.MLEM2Classifier(keep_columns="patient"), X, y)
    assert (kept.validation, kept.auc > result.auc + 0.1) == ("random", True)


def test_what_is_not_a_unit():
    rng = np.random.default_rng(0)
    site, dose = rng.integers(0, 40, 1200), rng.integers(0, 400, 1200)
    X = pd.DataFrame({"site": site.astype(str), "county": (site // 8).astype(str), "dose": dose, "cost": dose * 1.5})
    assert left_out(X, (site % 3 == 0) & (dose > 99)) == left_out(X.assign(z=rng.random(1200)), dose > 200) == []


@quietly
def test_a_units_own_measurement_stays_a_predictor_but_ties_its_rows():
    cases = Guards().cases(*visits(np.random.default_rng(1).choice(90_000, 100, replace=False)))
    assert (cases.unit_columns, cases.table.columns[0].attribute.kind) == (("patient",), "number")


def test_copies_stay_in_one_fold_unless_they_are_said_to_be_cases():
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.random((200, 4)), (2, 1)), np.tile(rng.random(200) < 0.5, 2)
    with pytest.warns(rc.RoughcutWarning, match="copies of one case"):
        result = rc.evaluate(rc.MLEM2Classifier(), X, y)
    assert result.auc < 0.6 < 0.8 < rc.evaluate(rc.MLEM2Classifier(copies=False), X, y).auc
    assert result.to_dict()["reasons"] == ["Copies of a row stay together, and count as one observation."]


def test_a_coarse_table_whose_class_is_certain_holds_no_copies():
    rng = np.random.default_rng(0)
    site = rng.integers(0, 80, 4000)
    X = pd.DataFrame({"site": site.astype(str), "county": (site // 8).astype(str), "sex": rng.integers(0, 2, 4000)})
    assert Guards().cases(X, site % 3 == 0).copies is None


@pytest.mark.parametrize(
    "leak", [lambda y: y.map({"ill": "A", "well": "B"}), lambda y: (y == "ill") * (y.index + 0.5)], ids=["text", "sum"]
)
def test_a_column_that_copies_the_target_is_pointed_out(leak):
    X, y = patients()
    with pytest.warns(rc.RoughcutWarning, match="all but copied by 'leak'"):
        model = weighted().fit(X.assign(leak=leak(y)), y)
    assert model.feature_importances_[-1] > 0.5


def test_a_mistyped_label_is_named_and_left_out():
    X, y = patients(600)
    slip = y.mask(y.index == 41, "wel")
    with pytest.warns(rc.RoughcutWarning, match="row 42: the class 'wel'"):
        assert weighted().fit(X, slip).rules_ == weighted().fit(X.drop(41), y.drop(41)).rules_
    with pytest.warns(rc.RoughcutWarning, match="The model names it"):
        assert len(weighted(keep_classes=True).fit(X, slip).classes_) == 3
    rules = weighted().fit(X, y).rules_
    with pytest.warns(rc.RoughcutWarning, match="row 42"):
        assert rc.evaluate(rules, X, slip).auc == pytest.approx(rc.evaluate(rules, X, y).auc, abs=0.005)


def test_no_guard_drops_anything_from_a_real_table():
    paths = sorted(reference("data", "real").glob("*/*.csv*"))
    assert paths
    for path in paths:
        X = pd.read_csv(path, keep_default_na=False, na_values=[""])
        y = X.pop(X.columns[-1])
        y = y > y.median() if y.dtype.kind in "if" and y.nunique() > 2 else y
        with warnings.catch_warnings(action="ignore", category=rc.RoughcutWarning):
            cases = Guards().cases(X, y)
        assert "ignored" not in {attribute.kind for attribute in cases.table.attributes}, path.name
        assert (len(cases), cases.groups) == (len(X), None), path.name
        assert cases.copies is None or path.name.startswith("concrete"), path.name
