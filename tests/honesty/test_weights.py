"""Counts give what the rows written out give, and survey weights add no evidence."""

import numpy as np
import pandas as pd
import pytest
from helpers import RULE_LEARNERS, patients, quietly

import roughcut as rc

pytestmark = quietly


def table_of_counts(seed, total=1500):
    rng = np.random.default_rng(seed)
    X = pd.MultiIndex.from_product([list("abcd"), ["f", "m"], [0, 1], [0, 1]], names=["deck", "sex", "child", "y"])
    X = X.to_frame(index=False)
    y = X.pop("y")
    chance = 0.2 + 0.4 * (X.sex == "f") + 0.2 * (X.deck == "a")
    shares = np.where(y, chance, 1 - chance) * np.repeat(rng.random(16), 2)
    return X, y, rng.multinomial(total, shares / shares.sum())


def counted_patients(seed):
    return *patients(120, seed), np.random.default_rng(seed).integers(0, 5, 120)


@pytest.mark.parametrize("table", [table_of_counts, counted_patients])
@pytest.mark.parametrize("method", ["weighted", "rough-set", "mlem2"])
def test_a_count_of_k_is_k_rows(table, method):
    make = RULE_LEARNERS[method]
    for seed in range(2):
        X, y, counts = table(seed)
        rows = X.index.repeat(counts)
        assert str(make().fit(X, y, counts).rules_) == str(make().fit(X.loc[rows], y[rows]).rules_)
    counted, written = rc.evaluate(make(), X, y, sample_weight=counts), rc.evaluate(make(), X.loc[rows], y[rows])
    assert (counted.auc, *counted.auc_interval) == pytest.approx((written.auc, *written.auc_interval))
    assert counted.auc > (0.55 if method == "mlem2" else 0.65)
    assert counted.confusion.equals(written.confusion)
    rules = make().fit(X, y).rules_
    counted, written = rc.evaluate(rules, X, y, sample_weight=counts), rc.evaluate(rules, X.loc[rows], y[rows])
    assert counted.auc_interval == pytest.approx(written.auc_interval)


def test_counts_too_large_to_write_out():
    X, y, counts = table_of_counts(0, total=10**9)
    model = RULE_LEARNERS["weighted"](weight_kind="counts")
    result = rc.evaluate(model, X, y, sample_weight=counts, cv=2)
    fitted = rc.evaluate(model.fit(X, y, counts).rules_, X, y, sample_weight=counts, weight_kind="counts")
    assert result.confusion.to_numpy().sum() == 10**9
    assert result.auc == pytest.approx(fitted.auc, abs=0.01)
    assert np.ptp(fitted.auc_interval) < 0.001


@pytest.mark.parametrize("method", ["weighted", "rough-set"])
def test_the_scale_of_survey_weights_does_not_matter(method):
    X, y = patients(200)
    weights, model = np.random.default_rng(0).integers(500, 3000, 200), RULE_LEARNERS[method](weight_kind="survey")
    rules = model.fit(X, y, weights).rules_
    assert str(rules) == str(RULE_LEARNERS[method]().fit(X, y, weights / 7777).rules_)
    assert sum(rules.tally) == pytest.approx(200)
    X, y = patients(200, seed=1)
    weighted = rc.evaluate(rules, X, y, sample_weight=weights, weight_kind="survey")
    assert weighted.auc_se >= 0.9 * rc.evaluate(rules, X, y).auc_se


@pytest.mark.parametrize(
    ("weights", "kind"), [([1, 5], "counts"), ([100, 900], "counts"), ([500, 500], "counts"), ([500.5, 900], "survey")]
)
def test_what_weights_are_taken_for(weights, kind):
    X, y = patients(60)
    assert rc.MLEM2Classifier().fit(X, y, weights * 30).weight_kind_ == kind


@pytest.mark.parametrize(
    ("weights", "kind", "message"),
    [([101, 900], None, "--weight-kind"), ([1.5, 2], "counts", "whole numbers"), ([1, 2], "rows", "must be one of")],
)
def test_weights_that_are_refused(weights, kind, message):
    with pytest.raises(rc.RoughcutError, match=message):
        rc.MLEM2Classifier(weight_kind=kind).fit(*patients(60), weights * 30)
