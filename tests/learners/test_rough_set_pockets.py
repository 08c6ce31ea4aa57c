"""Rare patterns that the search for cuts cannot see: too few rows for the sample, or one of many categories."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import roughcut as rc
from roughcut.cuts import methods

N_ROWS = 200_000
# Fewer evaluations keep the tests quick, and leave the passes over all rows as they are.
SEARCH = rc.search.Annealing(max_evaluations=60)


def long_table(n_rows=N_ROWS):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((n_rows, 5)).round(4)).add_prefix("c")
    X["site"] = pd.Categorical.from_codes(rng.integers(0, 1500, n_rows), [f"s{at}" for at in range(1500)])
    X.loc[rng.random(n_rows) < 0.3, "c4"] = np.nan
    return X, rng.random(n_rows) < expit(3 * X.c0 - 4)


def classifier(**more):
    return rc.RoughSetClassifier(**{"cuts": SEARCH, "random_state": 0} | more)


def assert_finds(model, X, hit):
    predicted = model.predict(X).astype(bool)
    assert predicted[hit].mean() > 0.93
    assert predicted[~hit].sum() < 0.1 * hit.sum()


def test_two_hundred_rows_in_a_million_get_their_rule():
    X, y = long_table(1_000_000)
    X, hit = X.drop(columns="site"), (X.c1 > 0.986) & (X.c2 > 0.986)
    model = rc.RoughSetClassifier(random_state=0).fit(X, y | hit)
    assert_finds(model, X, hit)
    assert model.rules_[0].weight > 0.95
    assert sum(rule.support for rule in model.rules_) == len(X)


PATTERNS = {
    "corner": lambda X: (X.c1 > 0.975) & (X.c2 < 0.025),
    "beside the main effect": lambda X: (X.c0 < 0.025) & (X.c2 < 0.025),
    "inner": lambda X: X.c1.between(0.4, 0.43) & X.c2.between(0.7, 0.73),
    "three": lambda X: (X.c1 > 0.9) & (X.c2 > 0.9) & (X.c3 < 0.09),
    "band": lambda X: X.c1.between(0.5122, 0.5127),
    "category": lambda X: X.site == "s77",
    "gap": lambda X: X.c4.isna() & (X.c1 < 0.002),
    "two of one pair": lambda X: (X.c1 > 0.975) & ((X.c2 < 0.025) | (X.c2 > 0.975)),
}


@pytest.mark.parametrize("name", PATTERNS)
def test_a_rare_pattern_of_any_shape_is_found(name):
    X, y = long_table()
    hit = PATTERNS[name](X)
    assert_finds(classifier().fit(X, y | hit), X, hit)


@pytest.mark.parametrize(
    "settings", [{"shorten": False}, {"smoothing": 0}, {"max_rules": 3}, {"fixed_cuts": {"c0": [0.5]}}], ids=str
)
def test_a_rare_pattern_survives_other_settings(settings):
    X, y = long_table()
    X, hit = X[["c0", "c1", "c2"]], PATTERNS["corner"](X)
    model = classifier(**settings).fit(X, y | hit)
    assert (model.predict(X[hit]) == 1).mean() > 0.93
    assert len(model.rules_) <= settings.get("max_rules", np.inf)
    assert model.cuts_["c0"] == settings.get("fixed_cuts", model.cuts_)["c0"]


def test_a_rare_pattern_is_found_among_several_classes():
    X = long_table()[0]
    hit, ranks = PATTERNS["corner"](X), np.digitize(X.c0 + np.random.default_rng(1).logistic(size=N_ROWS), [0.5, 2.5])
    assert (classifier().fit(X, np.where(hit, 2, ranks)).predict(X[hit]) == 2).mean() > 0.93


def test_noise_gets_no_rules_but_for_a_pocket(monkeypatch):
    monkeypatch.setattr(methods, "AUTO", SEARCH)
    X = long_table(70_000)[0]
    noise, hit = np.random.default_rng(1).random(len(X)) < 0.2, (X.c1 > 0.97) & (X.c2 > 0.97)
    assert len(classifier(cuts="auto").fit(X, noise).rules_) == 0
    assert_finds(classifier(cuts="auto").fit(X, noise | hit), X, hit)


def test_the_model_does_not_depend_on_threads():
    X, y = long_table()
    y |= PATTERNS["inner"](X)
    assert classifier(n_jobs=2).fit(X, y).rules_ == classifier().fit(X, y).rules_


def test_a_discretizer_sets_rare_patterns_apart():
    X, y = long_table()
    hit = PATTERNS["corner"](X) | PATTERNS["category"](X)
    parts = rc.Discretizer(method=SEARCH, random_state=0).fit_transform(X, y | hit)
    shares = hit.groupby([pd.Series(own).fillna(-1) for own in parts.T]).transform("mean")
    assert (shares[hit] > 0.9).mean() > 0.9


def sites(n_rows=30_000):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"site": [f"s{at}" for at in rng.integers(0, 300, n_rows)], "age": rng.normal(size=n_rows)})
    return X, rng.random(n_rows) < expit(X.age / 2 - 2.5)


@pytest.mark.parametrize("odd", [("s7",), ("s123", "s250", "s7")])
@pytest.mark.parametrize("class_weight", [None, {True: 2}])
def test_a_few_of_three_hundred_sites_are_named(odd, class_weight):
    X, y = sites()
    hit = X.site.isin(odd)
    model = classifier(class_weight=class_weight).fit(X, y | hit)
    first = model.rules_[0]
    assert ([own.values for own in first.conditions], first.support, first.certain) == ([odd], hit.sum(), True)


def test_the_rows_of_one_group_are_no_evidence_for_their_site():
    X, y = sites()
    model = classifier().fit(X, y | (X.site == "s7"), groups=X.site)
    assert all(own.values != ("s7",) for rule in model.rules_ for own in rule.conditions)


def test_a_pure_pocket_does_not_make_the_other_rules_sure_of_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.normal(50, 10, 150_000).round(2) for name in "abcd"})
    X["k"] = rng.choice(list("ABCD"), len(X))
    y = rng.random(len(X)) < 1 / (1 + np.exp(3 - (X.a.to_numpy() > 55)))
    X.loc[len(X) - 200 :, "k"], y[-200:] = None, True
    assert rc.RoughSetClassifier(random_state=0).fit(X, y).predict_proba(X)[:, 1].min() > 0.02
