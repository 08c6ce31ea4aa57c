"""Noise of any shape gets no rules, and a score near chance."""

import numpy as np
import pandas as pd
import pytest
from helpers import RULE_LEARNERS, quietly

import roughcut as rc

pytestmark = quietly


def measurements(rng, n_rows, n_columns):
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns)).round(2)).add_prefix("c")


def levels(rng, n_rows, *sizes):
    return pd.DataFrame({f"k{at}": rng.integers(0, size, n_rows) for at, size in enumerate(sizes)})


def with_coins(rng, X, share=0.5, **more):
    return X, rng.random(len(X)) < share, more


def repeated(rng, X, times):
    rows = rng.permutation(np.repeat(np.arange(len(X)), times))
    return X.iloc[rows], (rng.random(len(X)) < 0.5)[rows], {}


def visits(rng, named):
    who = np.repeat(np.arange(60), rng.integers(2, 9, 60))
    X = measurements(rng, 60, 2).iloc[who].assign(pulse=rng.normal(size=len(who)))
    y = (rng.random(60) < 0.5)[who]
    return (X.assign(name=[f"person {at}" for at in who]), y, {}) if named else (X, y, {"groups": who})


SHAPES = {
    "narrow": lambda rng: with_coins(rng, measurements(rng, 200, 1)),
    "wide": lambda rng: with_coins(rng, measurements(rng, 40, 40)),
    "month and weekday": lambda rng: with_coins(rng, levels(rng, 1000, 12, 7).astype(str)),
    "age and sex": lambda rng: with_coins(rng, levels(rng, 500, 60, 2)),
    "rare": lambda rng: with_coins(rng, measurements(rng, 500, 3), share=0.04),
    "three classes": lambda rng: (levels(rng, 300, 20, 2), rng.integers(0, 3, 300), {}),
    "twice": lambda rng: repeated(rng, measurements(rng, 150, 4), 2),
    "coarse, twice": lambda rng: repeated(rng, levels(rng, 300, 60, 2), 2),
    "up to five times": lambda rng: repeated(rng, levels(rng, 200, 5, 5, 5, 5), rng.integers(1, 6, 200)),
    "survey": lambda rng: with_coins(rng, levels(rng, 150, 5, 5, 5), sample_weight=rng.lognormal(7, 1, 150)),
    "counts": lambda rng: with_coins(rng, measurements(rng, 150, 3), sample_weight=rng.integers(1, 9, 150)),
    "groups": lambda rng: visits(rng, named=False),
    "units": lambda rng: visits(rng, named=True),
}
each_shape = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


@each_shape
@pytest.mark.parametrize("method", ["weighted", "rough-set"])
def test_no_rules(shape, method):
    tables = [shape(np.random.default_rng(seed)) for seed in range(20)]
    sizes = [len(RULE_LEARNERS[method]().fit(X, y, **more).rules_) for X, y, more in tables]
    assert sizes.count(0) >= 18


@each_shape
def test_a_learner_that_memorises_scores_about_chance(shape):
    tables = [shape(np.random.default_rng(seed)) for seed in range(4)]
    aucs = [rc.evaluate(rc.MLEM2Classifier(), X, y, **more).auc for X, y, more in tables]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("method", ["weighted", "rough-set"])
def test_what_is_not_noise_keeps_its_rules(method):
    rng, make = np.random.default_rng(0), RULE_LEARNERS[method]
    X = levels(rng, 200, 2, 2, 2, 2)
    assert make().fit(X, X.k0 != X.k1).score(X, X.k0 != X.k1) == 1
    X = measurements(rng, 30, 4)
    assert make().fit(X, X.c0 > 0).score(X, X.c0 > 0) == 1
    X = measurements(rng, 1000, 4)
    y = rng.random(1000) < np.where(X.c0 > 0, 0.6, 0.4)
    for weights in (None, rng.lognormal(0, 1.5, 1000)):
        assert make().fit(X, y, weights).feature_importances_[0] > 0
