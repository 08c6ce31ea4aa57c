from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import patients, quietly
from scipy.special import expit

import roughcut as rc


def fitted(X, y, **settings):
    return rc.WeightedRuleClassifier(random_state=0, **settings).fit(X, y)


def uniform(n_rows, n_columns=8, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.random((n_rows, n_columns))).add_prefix("a"), rng


@pytest.mark.parametrize(("n_classes", "max_rules", "max_conditions"), [(2, None, 4), (2, 3, 2), (3, 5, 1)])
def test_limits_hold_with_no_duplicate_or_dead_rule(n_classes, max_rules, max_conditions):
    X, y = patients(700, n_classes=n_classes)
    rules = fitted(X, y, max_rules=max_rules, max_conditions=max_conditions, min_support=40).rules_
    covers = rules.design(X).to_numpy().T
    receivers = [rules.combiner.receiver(rule) for rule in rules]
    assert np.bincount(receivers).max() <= (max_rules or 16)
    assert all(len(rule.conditions) <= max_conditions and rule.weight and 40 <= rule.support < 700 for rule in rules)
    for a, b in combinations(range(len(rules)), 2):
        assert receivers[a] != receivers[b] or len(set(covers[a] == covers[b])) == 2


@pytest.mark.parametrize("n_rows", [300, 3000])
def test_few_rules_where_few_do(n_rows):
    X, rng = uniform(n_rows)
    flips = rng.random(n_rows) < 0.08
    assert len(fitted(X, (X.a0 > 0.4) & (X.a1 < 0.7)).rules_) == 1
    assert len(fitted(X, ((X.a0 > 0.4) & (X.a1 < 0.7)) ^ flips).rules_) <= 2
    assert np.mean([len(fitted(X, rng.random(n_rows) < 0.5).rules_) for _ in range(6)]) < 1


def test_xor_an_exact_interval_and_missingness():
    X, rng = uniform(4000)
    xor = (X.a2 > 0.5) ^ (X.a5 > 0.5)
    assert fitted(X[:2000], xor[:2000]).score(X[2000:], xor[2000:]) > 0.98
    assert fitted(X, X.a0.between(0.3712, 0.5531)).score(X, X.a0.between(0.3712, 0.5531)) == 1
    gaps = rng.random(4000) < 0.2
    rules = fitted(X.assign(a3=X.a3.mask(gaps)), gaps, keep_columns=True).rules_
    assert list(map(str, rules)) == ["IF a3 is missing THEN True is more likely"]


def test_a_few_of_hundreds_of_categories():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": rng.integers(0, 600, 20_000).astype(str)})
    risky = ["17", "230", "404", "599"]
    rules = fitted(X, rng.random(20_000) < np.where(X.shop.isin(risky), 0.9, 0.1)).rules_
    assert str(rules[0]) == 'IF shop in {"17", "230", "404", "599"} THEN True is more likely'
    assert len(rules) <= 2


@pytest.mark.parametrize("n_rows", [1500, 120_000])
def test_probabilities_are_calibrated(n_rows):
    X, rng = uniform(n_rows + 20_000)
    y = rng.random(len(X)) < expit(4 * X.a0 - 3 * X.a1 + 2 * (X.a2 > 0.6) - 3)
    chances = pd.Series(fitted(X[:n_rows], y[:n_rows]).predict_proba(X[n_rows:])[:, 1])
    bins = pd.qcut(chances, 5, duplicates="drop")
    assert (chances - y[n_rows:].to_numpy()).groupby(bins, observed=True).mean().abs().max() < 0.05


@quietly
def test_guidance():
    X, y = patients(600)
    keep = [
        "dose > 7 AND region in {north, east}",
        "IF 30 < age <= 40.5 THEN ill",
        "(stage >= II or missing)",
        "seen is missing",
    ]
    model = fitted(X, y, keep_rules=keep, fixed_cuts={"age": [30, 40.5, 65]}, max_rules=9)
    texts = set(model.rules_.to_frame().conditions)
    assert {'dose > 7 AND region in {"east", "north"}', "30 < age <= 40.5"} <= texts
    assert {'(stage >= "II" or missing)', "seen is missing"} <= texts
    assert len(model.rules_) <= 9
    ends = {end for rule in model.rules_ for c in rule.conditions if c.name == "age" for end in (c.low, c.high)}
    ends |= {rule.slope.high for rule in model.rules_ if rule.slope and rule.slope.name == "age"}
    assert ends <= {None, 30, 40.5, 65}
    assert set(fitted(X, y, keep_rules=list(model.rules_)).rules_.to_frame().conditions) >= texts
    for wrong, cause in [
        ("agee > 3", "Did you mean 'age'"),
        ("region = nort", "Did you mean 'north'"),
        ("age is old", "holds numbers"),
    ]:
        with pytest.raises(rc.RoughcutError, match=cause):
            fitted(X, y, keep_rules=[wrong])


@pytest.mark.parametrize(("n_classes", "n_bags"), [(2, 1), (2, 3), (3, 1)])
@pytest.mark.parametrize("positive", [0, 1])
def test_a_direction_holds_even_against_the_data(n_classes, n_bags, positive):
    X, rng = uniform(1200, 3)
    y = (np.sin(9 * X.a0) + X.a0 + X.a1 + rng.normal(0, 0.3, 1200) > 1).astype(int) + (n_classes == 3) * (X.a2 > 0.7)
    model = fitted(X, y, monotone={"a0": "up", "a1": "down"}, positive=positive, n_bags=n_bags)
    for name, way in (("a0", 1), ("a1", -1)):
        chances = np.array(
            [model.predict_proba(X[:200].assign(**{name: value}))[:, positive] for value in np.linspace(0, 1, 30)]
        )
        assert (way * np.diff(chances, axis=0) >= -1e-12).all()


def test_bags_importances_and_sizes():
    X, y = patients(500)
    X = X.assign(noise=np.random.default_rng(1).random(500))
    one, bagged = fitted(X, y), fitted(X, y, n_bags=4)
    assert len(bagged.rules_) > 16 >= len(fitted(X, y, n_bags=4, max_rules=4).rules_)
    assert bagged.rules_ == fitted(X, y, n_bags=4, n_jobs=2).rules_
    assert one.feature_importances_.sum() == pytest.approx(1)
    assert one.feature_importances_[0] > 3 * one.feature_importances_[-1]
    sizes = rc.score_by_size(one, X, y, sizes=[1, 8])
    assert sizes.auc[1] > sizes.auc[0] + 0.1


def test_two_threads_give_the_same_model_of_a_large_table():
    X, rng = uniform(80_000)
    y = rng.random(80_000) < expit(8 * (X.a0 - 0.5) * (X.a1 - 0.3) + 4 * X.a2 - 2)
    assert fitted(X, y).rules_ == fitted(X, y, n_jobs=2).rules_


def test_a_small_table_of_counts_gives_its_shares():
    counted = pd.DataFrame({"sex": list("ffmm"), "lived": [1, 0, 1, 0], "n": [344, 126, 367, 1364]})
    model = rc.WeightedRuleClassifier(weight_kind="counts", random_state=0).fit(
        counted[["sex"]], counted.lived, counted.n
    )
    assert model.predict_proba(counted[["sex"]])[::2, 1] == pytest.approx([344 / 470, 367 / 1731], abs=0.01)
