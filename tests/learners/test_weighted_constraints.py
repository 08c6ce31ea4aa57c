"""Special codes, forbidden pairs and forced columns."""

import numpy as np
import pandas as pd
import pytest
from databases import duckdb_query, sqlite_rows
from helpers import patients, reference
from measured import each_kind, job_of
from scipy.special import expit

import roughcut as rc
from roughcut.rules.model.condition import names_a_code, within

pytestmark = pytest.mark.filterwarnings("ignore:(No rule names|Too few rows, or none, have) the code")

CODES = {"months": [-8, -7, 999]}


def coded(n_rows=4000, seed=0):
    """The effect falls with the months. -7 is better than any of them, -8 and a gap worse, and 999 in between."""
    rng = np.random.default_rng(seed)
    months = rng.integers(0, 80, n_rows).astype(float)
    months = np.where(rng.random(n_rows) < 0.4, rng.choice([-8, -7, 999, np.nan], n_rows), months)
    effect = np.select(
        [months == -8, months == -7, months == 999, np.isnan(months)], [2, -2, 0.7, 1.5], 1 - months / 40
    )
    X = pd.DataFrame({"months": months, "debt": rng.normal(size=n_rows).round(2)})
    return X, effect, rng.random(n_rows) < expit(effect + X.debt)


def assert_codes_stand_apart(rules, name, codes):
    conditions = [own for rule in rules for own in rule.conditions if own.name == name]
    for condition in conditions:
        assert within(condition, np.array(codes, dtype=float)).sum() == names_a_code(condition)


def columns_of(rules):
    return [{condition.name for condition in rule.conditions} for rule in rules]


@pytest.mark.parametrize(
    "more", [{}, {"monotone": {"months": "down"}}, {"n_bags": 2}, {"fixed_cuts": {"months": [20, 50]}}]
)
def test_each_code_gets_its_own_effect(more):
    X, _, y = coded()
    rules = rc.WeightedRuleClassifier(special=CODES, positive=True, random_state=0, **more).fit(X, y).rules_
    assert_codes_stand_apart(rules, "months", CODES["months"])
    new = pd.DataFrame({"months": [-8, -7, 999, np.nan, 10, 65], "debt": 0.0})
    assert rules.predict_proba(new)[:, 1] == pytest.approx(expit([2, -2, 0.7, 1.5, 0.75, -0.625]), abs=0.1)
    # The weights were fitted to the rows that the printed rules cover.
    fitted = pd.Series(rules.predict_proba(X)[:, 1] - y).groupby(
        X.months.where(~X.months.between(0, 80), 0), dropna=False
    )
    assert fitted.mean().abs().max() < 0.05


@each_kind
def test_codes_stand_apart_for_every_target(kind):
    X, effect, _ = coded(2000)
    rules = job_of(kind, X, effect / 2).fit(special=CODES).rules_
    assert_codes_stand_apart(rules, "months", CODES["months"])
    worse, early, late, better = rules.predict(pd.DataFrame({"months": [-8, 5, 70, -7], "debt": 0.0}))
    assert worse > early > late > better


def test_every_form_keeps_the_codes_out_of_the_ranges(tmp_path):
    X, _, y = coded()
    rules = rc.WeightedRuleClassifier(special=CODES, random_state=0).fit(X, y).rules_
    assert "In months, -8, -7 or 999 is a special code" in " ".join(str(rules).split())
    new = pd.DataFrame({"months": [-9, -8, -7.5, -7, 0, 40, 998, 999, np.nan], "debt": 0.5})
    expected = rules.predict_proba(new)[:, 1]
    rules.save(tmp_path / "model.json")
    assert rc.RuleSet.load(tmp_path / "model.json").predict_proba(new)[:, 1] == pytest.approx(expected)
    exec(rules.to_python(), namespace := {})
    assert [namespace["predict_proba"](row)[True] for row in new.to_dict("records")] == pytest.approx(expected)
    new.to_csv(tmp_path / "new.csv", index=False)
    in_duckdb = duckdb_query(rules, "SELECT * FROM read_csv(?)", str(tmp_path / "new.csv"))
    for found in sqlite_rows(rules, new.to_dict("records"), "REAL"), in_duckdb:
        assert found.filter(like="True").iloc[:, 0].tolist() == pytest.approx(expected)


def test_a_kept_rule_may_name_a_code_beside_a_direction():
    X, _, y = coded()
    settings = {"special": CODES, "monotone": {"months": "down"}, "keep_rules": ["months = -7", "months <= 30"]}
    rules = rc.WeightedRuleClassifier(positive=True, random_state=0, **settings).fit(X, y).rules_
    supports = rules.to_frame().set_index("conditions").support
    assert supports["months = -7"] == (X.months == -7).sum()
    assert supports["months <= 30"] == X.months.between(0, 30).sum()


def test_the_codes_of_a_real_credit_file():
    X = pd.read_csv(reference("data", "real", "binary", "heloc.csv.gz"), keep_default_na=False, na_values=[""])
    y, codes = X.pop(X.columns[-1]), [-9, -8, -7]
    # This copy has gaps where the codes were.
    X, numbers = X.fillna({"MSinceMostRecentDelq": -7}).fillna(-8), X.columns
    rules = rc.WeightedRuleClassifier(special=dict.fromkeys(numbers, codes), random_state=0).fit(X, y).rules_
    for name in numbers:
        assert_codes_stand_apart(rules, name, codes)
    assert any(names_a_code(own) for rule in rules for own in rule.conditions)


def interacting(n_rows=3000):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)).round(2), columns=["a", "b", "c", "noise"])
    X["kind"] = rng.choice(["x", "y", "z"], n_rows)
    effect = 2.5 * ((X.a > 0) & (X.b > 0)) + 2.5 * ((X.a < 0) & (X.c > 0)) - 1.2
    return X, effect, rng.random(n_rows) < expit(effect)


@pytest.mark.parametrize("more", [{}, {"n_bags": 2}])
def test_no_rule_tests_a_forbidden_pair_and_others_still_meet(more):
    X, _, y = interacting()
    assert {"a", "b"} in columns_of(rc.WeightedRuleClassifier(random_state=0, **more).fit(X, y).rules_)
    tested = columns_of(rc.WeightedRuleClassifier(forbid=[("b", "a")], random_state=0, **more).fit(X, y).rules_)
    assert not any({"a", "b"} <= own for own in tested)
    assert any({"a", "c"} <= own for own in tested)


@each_kind
def test_forbid_and_force_hold_for_every_target(kind):
    X, effect, _ = interacting(1500)
    tested = columns_of(
        job_of(kind, X, effect / 2).fit(forbid=["a", "b", "c"], force=["noise", "kind"], max_rules=6).rules_
    )
    assert all(len(own & {"a", "b", "c"}) <= 1 for own in tested)
    assert {"noise", "kind", "b"} <= set().union(*tested)
    assert len(tested) <= 6


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("max_rules", [1, 4, None])
def test_a_forced_column_is_tested_within_the_limit(n_classes, max_rules):
    X, y = patients(n_classes=n_classes)
    X["noise"] = np.random.default_rng(5).normal(size=len(X)).round(2)
    rules = rc.WeightedRuleClassifier(force="noise", max_rules=max_rules, random_state=0).fit(X, y).rules_
    assert "noise" in set().union(*columns_of(rules))
    assert len(rules) <= (max_rules or 36)


def test_a_column_that_cannot_be_forced_is_named():
    X, _, y = interacting(300)
    with pytest.warns(rc.RoughcutWarning, match="'same' was to be forced in"):
        rc.WeightedRuleClassifier(force=["same"], random_state=0).fit(X.assign(same=1), y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"forbid": [("a", "a")]}, "two different"),
        ({"forbid": [("a", "bb")]}, "'bb'"),
        ({"forbid": [("a", "b")], "keep_rules": ["a > 0 AND b > 0"]}, "forbidden"),
        ({"force": ["a", "b"], "max_rules": 1}, "Each forced column"),
        ({"special": {"kind": [1]}}, "does not hold numbers"),
        ({"special": {"a": ["none"]}}, "must be numbers"),
    ],
)
def test_bad_constraints_are_refused(settings, message):
    X, _, y = interacting(100)
    with pytest.raises(rc.RoughcutError, match=message):
        rc.WeightedRuleClassifier(**settings).fit(X, y)


def test_a_column_is_not_forced_in_against_its_direction():
    X, _, _ = interacting(500)
    with pytest.warns(rc.RoughcutWarning, match="'a' was to be forced in"):
        model = rc.WeightedRuleClassifier(force="a", monotone={"a": "down"}, positive=True).fit(X, X.a > 0)
    assert "a" not in set().union(*columns_of(model.rules_))
