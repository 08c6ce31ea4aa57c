import re

import numpy as np
import pandas as pd
import pytest
from helpers import patients
from sklearn.model_selection import RepeatedStratifiedKFold, ShuffleSplit, StratifiedKFold

import roughcut as rc
from roughcut.cuts.methods import METHODS


def fitted(X, y, **settings):
    return rc.RoughSetClassifier(random_state=0, **settings).fit(X, y)


def test_the_published_form_has_a_rule_per_granule_whose_probability_is_its_plausibility():
    X, y = patients()
    X = X[["age", "smoker", "region"]].dropna()
    model = fitted(X, y[X.index], cuts="genetic", n_partitions=4, cv=1, shorten=False, smoothing=0)
    assert len(model.cuts_["age"]) == 3
    granules = y[X.index].groupby([np.searchsorted(model.cuts_["age"], X.age), X.smoker, X.region])
    assert len(model.rules_) == granules.ngroups
    assert model.predict_proba(X)[:, 0] == pytest.approx(
        granules.transform(lambda own: (own == "ill").mean()).astype(float)
    )
    assert sum(rule.certain for rule in model.rules_) == (granules.nunique() == 1).sum()


@pytest.mark.parametrize("cuts", [*METHODS, rc.search.Genetic(selection="tournament", generations=5)], ids=str)
def test_every_way_to_cut_gives_short_rules_that_predict(cuts):
    X, y = patients(900)
    model = fitted(X[:600], y[:600], cuts=cuts)
    assert rc.evaluate(model.rules_, X[600:], y[600:]).auc > (0.6 if cuts == "discernibility" else 0.8)
    assert len(model.rules_) <= 30
    assert not model.rules_.abstains(X[:600]).any()
    assert model.explain(X[:600]).rule.nunique() == len(model.rules_)


def test_the_default_finds_the_attributes_cuts_and_groups_that_matter():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((1500, 6))).add_prefix("a").assign(colour=rng.choice(list("pqrs"), 1500))
    model = fitted(X, (X.a2 > 0.5) & X.colour.isin(["p", "s"]))
    assert [name for name, cuts in model.cuts_.items() if cuts] == ["a2", "colour"]
    assert sorted(map(sorted, model.cuts_["colour"])) == [["p", "s"], ["q", "r"]]
    assert (model.rules_.n_conditions, model.rules_[-1].conditions) == (2, ())
    assert all(rule.certain for rule in model.rules_)


def test_a_noise_column_of_many_categories_is_left_out():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(2000), "code": rng.integers(0, 400, 2000).astype(str)})
    assert fitted(X, rng.random(2000) < 0.2 + 0.6 * (X.x > 0.5)).cuts_["code"] == []


def test_fixed_cuts_of_every_kind():
    X, y = patients()
    fixed = {"age": [40.25, 65], "stage": ["II"], "seen": ["2021-06-01"], "region": [["north"]]}
    cuts = fitted(X, y, fixed_cuts=fixed).cuts_
    assert (cuts["age"], cuts["stage"], cuts["seen"]) == ([40.25, 65], ["II"], [pd.Timestamp("2021-06-01")])
    assert cuts["region"] == [["north"], ["NA", "east", "south"]]
    with pytest.raises(rc.RoughcutError, match="Did you mean 'age'"):
        fitted(X, y, fixed_cuts={"agee": [1]})


@pytest.mark.parametrize(
    "settings",
    [
        {"objective": "accuracy"},
        {"cv": StratifiedKFold(3)},
        {"cv": ShuffleSplit(1, test_size=0.3, random_state=0)},
        {"cv": RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0)},
        {"n_restarts": 2},
    ],
    ids=str,
)
def test_other_fitnesses(settings):
    X, y = patients()
    model = fitted(X, y, **settings)
    assert 0.75 < model.search_.fitness < 1
    assert model.rules_ == fitted(X, y, n_jobs=2, **settings).rules_


def test_words():
    X = pd.DataFrame({"age": np.arange(90)})
    rules = fitted(X, X.age // 30).rules_
    assert set(rules.to_frame(words=True).conditions) <= {"age is low", "age is low to medium", "age is high", "always"}
    assert re.search(r"age: low is x <= 29; medium is .*29.* x <= 59; high is x >", rules.to_text(words=True))


def test_a_large_table_is_searched_on_a_sample_and_counted_whole():
    rng = np.random.default_rng(0)
    X = rng.random((150_000, 2))
    y = rng.random(150_000) < np.where(X[:, 0] > 0.8, 0.04, 0.002)
    model = fitted(X, y, cuts=rc.search.Genetic(generations=3))
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.02)
    assert sum(rule.support for rule in model.rules_) >= 150_000
