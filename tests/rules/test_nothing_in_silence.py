"""What a user has stated is used or refused, and never passed over."""

import numpy as np
import pandas as pd
import pytest
from helpers import quietly

import roughcut as rc
from roughcut.cli.options import Learning, Types
from roughcut.table.measured_reading import read_events
from roughcut.table.weights import WeightColumn

pytestmark = quietly


@pytest.mark.parametrize(
    ("values", "occurred", "expected"),
    [
        ([True, False], 0, [0, 1]),
        ([0, 1], "no", [1, 0]),
        ([True, False], 1, [1, 0]),
        ([0, 1], "dead", [0, 1]),
        ([1, 1], 0, [0, 0]),
        ([1, 1], 2, [0, 0]),
        (["dead", "dead"], "alive", [0, 0]),
    ],
)
def test_the_value_that_marks_an_event_holds_also_where_no_row_spells_it_so(values, occurred, expected):
    assert read_events(pd.Series(values), occurred)[0].tolist() == expected


@pytest.mark.parametrize("occurred", [2, "censored"])
def test_a_value_that_could_be_either_one_is_refused(occurred):
    with pytest.raises(rc.RoughcutError, match="no value of the event"):
        read_events(pd.Series([0, 1]), occurred)


@pytest.fixture(scope="module")
def votes():
    return rc.MLEM2Classifier().fit({"r": list("abcabc"), "x": [1, 2, 3.5, 4, 5, 6]}, list("ynnynn")).rules_


@pytest.mark.parametrize("premise", ["r in {b, c}", "r is not a", "x > 2", "x <= 2", "x = 2", "x is missing"])
def test_lers_refuses_a_condition_that_it_would_change(votes, premise):
    with pytest.raises(rc.RoughcutError, match="cannot hold rule 1"):
        votes.with_rules(f"2 IF {premise} THEN n").to_lers()


def test_lers_takes_an_edited_rule_once_it_has_its_rows(votes):
    edited = votes.with_rules("2 IF 1.5 <= x < 4.5 AND r = b THEN n")
    with pytest.raises(rc.RoughcutError, match="Refit the model"):
        edited.to_lers()
    refitted = edited.refit({"r": list("abb"), "x": [1, 2, 3]}, list("ynn"))
    assert refitted.to_lers().endswith("2, 2, 2\n(x, 1.5..4.5) & (r, b) -> (class, n)\n")


def test_changes_takes_files(votes, tmp_path):
    rows, path = pd.DataFrame({"r": ["a", "b"], "x": [1, 2]}), tmp_path / "rows.csv"
    rows.to_csv(path, index=False)
    assert votes.changes(path, among=path)["new"].tolist() == ["b", "a"]


@pytest.fixture(scope="module")
def claims():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"young": rng.integers(0, 2, 200), "years": rng.integers(1, 5, 200) + 0.5})
    rows["claims"] = rng.poisson(rows.years * (1 + 3 * rows.young))
    return rc.fit(rows, "claims", exposure="years", folds=0, n_jobs=1).rules, rows


def test_records_bring_their_exposure(claims):
    rules, rows = claims
    assert rules.predict(rows.to_dict("records")) == pytest.approx(rules.predict(rows, exposure=1) * rows.years)


def test_a_refitted_model_names_the_weights_of_its_new_rows(claims):
    rules, rows = claims
    weighted = rc.refit(rules, rows.assign(w=1 + rows.index % 2), weight="w").rules
    assert weighted.weighted_by == WeightColumn("w", "counts")
    assert rc.refit(weighted, rows).rules.weighted_by is None
    assert weighted.refit(rows, rows.claims).weighted_by is None


def test_an_option_that_is_repeated_for_one_column_loses_nothing():
    settings = Learning(special=["x=-7", "x=-8,-9"], fixed_cuts=["dose=4", "dose=8"]).settings()
    assert settings == {"special": {"x": ["-7", "-8", "-9"]}, "fixed_cuts": {"dose": ["4", "8"]}}
    with pytest.raises(rc.RoughcutError, match="both 'up' and 'down'"):
        Learning(monotone=["age=up", "age=down"]).settings()
    with pytest.raises(rc.RoughcutError, match="Keep one"):
        Types(ordered=["stage=I,II", "stage=II,I"]).keywords()


def test_the_value_of_set_may_hold_an_equals_sign():
    assert Learning(set=['keep-rules=["smoker = true"]']).settings() == {"keep_rules": ["smoker = true"]}
