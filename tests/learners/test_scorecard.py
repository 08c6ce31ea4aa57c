"""The search for a card of whole points."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import patients, quietly, reference
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

import roughcut as rc
from roughcut.learners.scorecard.points import RIDGE, whole_points

pytestmark = quietly


def card(X, y, **settings):
    return rc.ScorecardClassifier(random_state=0, **settings).fit(X, y).rules_


def on(rules, name):
    return [rule for rule in rules if rule.conditions[0].name == name]


def best_deviance(points, design, y):
    totals = points @ design

    def deviance(fitted):
        log_odds = fitted[0] + fitted[1] * totals
        return 2 * (np.logaddexp(0, log_odds) - y * log_odds).sum() + RIDGE * fitted[1] ** 2 * (points @ points)

    return minimize(deviance, [0, 0.5], bounds=[(None, None), (0.001, None)]).fun


@pytest.mark.parametrize("seed", range(4))
def test_the_points_are_the_best_of_all_whole_numbers(seed):
    rng = np.random.default_rng(seed)
    design = (rng.random((3, 200)) < 0.4) * 1.0
    y = (rng.random(200) < expit(rng.normal(size=3) @ design)) * 1.0
    deviances = {own: best_deviance(np.array(own), design, y) for own in product(range(-2, 3), repeat=3)}
    for limits, allows in (
        ({}, lambda own: True),
        ({"fixed": {0: 2}}, lambda own: own[0] == 2),
        ({"signs": [1, -1, 0], "needed": [1]}, lambda own: own[0] >= 0 > own[1]),
    ):
        found = whole_points(design, y, np.ones(200), max_points=2, **limits)
        assert allows(found.points)
        assert found.deviance == pytest.approx(min(value for own, value in deviances.items() if allows(own)), abs=0.01)


def test_a_true_card_is_found_with_round_cuts():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.uniform(0, 100, 6000), "b": rng.choice(list("xyz"), 6000), "c": rng.normal(size=6000)})
    risk = expit(-2 + 3 * (X.a > 60) + 1.5 * (X.b == "x"))
    rules = card(X, rng.random(6000) < risk, max_rules=2, positive=True)
    assert [str(rule.premise) for rule in rules] == ["a > 60", 'b = "x"']
    assert rules[0].weight == 2 * rules[1].weight
    assert np.abs(rules.predict_proba(X)[:, 1] - risk).max() < 0.04


@pytest.mark.parametrize(("max_rules", "max_points"), [(10, 5), (3, 1), (0, 5)])
def test_limits(max_rules, max_points):
    rules = card(*patients(600), max_rules=max_rules, max_points=max_points, min_support=60)
    assert min(max_rules, 3) <= len(rules) <= max_rules
    for rule in rules:
        assert len(rule.conditions) == 1
        assert rule.slope is None
        assert abs(rule.weight) in range(1, max_points + 1)
        assert rule.support >= 60


def test_noise_gets_no_items_also_in_groups():
    n_lucky = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X, y = pd.DataFrame(rng.normal(size=(300, 8))).add_prefix("x"), rng.random(300) < 0.3
        n_lucky += bool(len(rules := card(X, y)))
        assert len(rules) or rules.predict_proba(X)[:, 1] == pytest.approx(y.mean(), abs=0.005)
    assert n_lucky <= 2  # Noise passes the test of the folds a few times in a hundred.
    groups = np.repeat(np.arange(60), 5)
    visits = X.iloc[groups] + rng.normal(0, 0.01, (300, 8))
    assert not len(rc.ScorecardClassifier(random_state=0).fit(visits, y[groups], groups=groups).rules_)


def test_each_special_code_has_its_own_points_and_is_in_no_range():
    rng = np.random.default_rng(0)
    months = np.where(rng.random(5000) < 0.3, rng.choice([-7, -8, 50], 5000), rng.integers(0, 45, 5000) * 2 + 1)
    risk = expit(np.select([months == -7, months == -8, months == 50, months > 30], [-2.5, 2.5, 1, -1], 0.3))
    X = pd.DataFrame({"months": months})
    rules = card(X, rng.random(5000) < risk, special={"months": [-7, -8, 50]}, monotone={"months": "down"})
    codes = pd.DataFrame({"months": [-7, -8, 50]})
    assert rules.predict_proba(codes)[:, 1] == pytest.approx(expit([-2.5, 2.5, 1]), abs=0.07)
    for rule, matched in zip(rules, rules.design(codes).to_numpy().T, strict=True):
        assert matched.sum() == (str(rule.premise) in ("months = -7", "months = -8", "months = 50"))


def test_forced_columns_get_points_and_directions_hold():
    X, y = patients(500)
    X["noise"] = np.random.default_rng(1).normal(size=500)
    assert not on(card(X, y, max_rules=4), "noise")
    rules = card(X, y, max_rules=4, force=["noise", "age"], monotone={"noise": "down", "age": "up"}, positive="ill")
    assert len(rules) == 4
    for name, way, values in (("noise", -1, np.linspace(-3, 3, 50)), ("age", 1, np.linspace(18, 90, 50))):
        steps = way * np.diff(rules.points(X.iloc[[0] * 50].assign(**{name: values})))
        assert steps.min() == 0 < steps.max()


def test_kept_rules_and_fixed_cuts_stay_as_given():
    rules = card(*patients(500), keep_rules=["dose > 4.123"], fixed_cuts={"age": [61.7]})
    assert "dose > 4.123" in [str(rule.premise) for rule in rules]
    assert [str(rule.premise) for rule in on(rules, "age")] == ["age > 61.7"]


@pytest.mark.parametrize(
    ("n_classes", "settings", "message"),
    [
        (3, {}, "needs two classes"),
        (2, {"max_points": 0}, "max_points"),
        (2, {"force": ["age", "dose"], "max_rules": 1}, "max_rules is 1"),
        (2, {"force": "constant"}, "cannot be forced in"),
        (2, {"force": "agee"}, "agee"),
        (2, {"keep_rules": "IF age > 40 THEN ill is more likely, for each 1 of age above 40, up to 70"}, "no slopes"),
    ],
)
def test_refusals(n_classes, settings, message):
    X, y = patients(200, n_classes=n_classes)
    with pytest.raises(rc.RoughcutError, match=message):
        card(X.assign(constant=1), y, **settings)


def test_its_score_on_real_tables():
    folds, scores = StratifiedKFold(5, shuffle=True, random_state=0), []
    for name in ("compas", "credit_data", "framingham", "hmeq", "iranian_churn", "titanic"):
        path = reference("data", "real", "binary", f"{name}.csv.gz")
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
        X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
        scores.append(cross_val_score(rc.ScorecardClassifier(random_state=0), X, y, cv=folds, scoring="roc_auc"))
    assert np.mean(scores) >= 0.827


def test_the_risks_of_a_long_table_are_those_of_all_its_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((400_000, 2)) < 0.5, columns=["smoker", "diabetic"])
    y = rng.random(len(X)) < expit(1.4 * X.smoker + 0.7 * X.diabetic - 1)
    risks = card(X, y).predict_proba(X)[:, 1]
    exact = LogisticRegression(tol=1e-8).fit(totals := (2 * X.smoker + X.diabetic).to_frame(), y)
    assert risks == pytest.approx(exact.predict_proba(totals)[:, 1], abs=0.001)
    assert not len(card(X, rng.random(len(X)) < 0.3))
