"""The same rows give the same figures, however the target is written and whatever the learner is wrapped in."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import roughcut as rc

N_ROWS = 120
X = pd.DataFrame({"age": np.random.default_rng(0).normal(size=N_ROWS).round(2), "sex": ["f", "m"] * (N_ROWS // 2)})
AMOUNTS = (10 + 4 * (X["age"] > 0) + np.random.default_rng(1).normal(size=N_ROWS)).round(1)


def test_a_target_as_a_dict_has_figures_by_group():
    y = {"months": AMOUNTS.tolist(), "died": [True, True, False] * (N_ROWS // 3)}
    learner = rc.WeightedRuleSurvival(random_state=0)
    by_group = rc.evaluate(learner, X, y, by="sex", cv=2).by_group
    assert by_group["events"].to_dict() == {"f": 40, "m": 40}


def test_a_regressor_scores_the_target_as_it_learned_it():
    model = rc.WeightedRuleRegressor(random_state=0).fit(X, AMOUNTS)
    assert model.score(X, pd.to_timedelta(AMOUNTS, unit="D")) == pytest.approx(model.score(X, AMOUNTS))
    with_missing, weights = AMOUNTS.mask(X.index < 20), np.arange(1.0, N_ROWS + 1)
    assert model.score(X, with_missing, weights) == pytest.approx(model.score(X[20:], AMOUNTS[20:], weights[20:]))


@pytest.mark.parametrize("wrapping", ["search", "search of a pipeline", "pipeline that ends in a search"])
def test_a_search_over_counts_with_an_exposure_picks_the_better_setting(wrapping):
    rng = np.random.default_rng(2)
    days = rng.integers(100, 400, N_ROWS)
    claims = rng.poisson(days * np.where(X["age"] > 0, 0.03, 0.003))
    learner = rc.WeightedRuleRegressor(loss="poisson", random_state=0)
    if wrapping == "search of a pipeline":
        pipeline = make_pipeline(FunctionTransformer(), learner)
        model = GridSearchCV(pipeline, {"weightedruleregressor__max_rules": [0, 2]}, cv=2)
    else:
        search = GridSearchCV(learner, {"max_rules": [0, 2]}, cv=2)
        model = search if wrapping == "search" else make_pipeline(FunctionTransformer(), search)
    found, plain = (rc.evaluate(own, X, claims, exposure=days, cv=2).score for own in (model, learner))
    assert plain > 0.6
    assert found == pytest.approx(plain, abs=0.1)


class _RefusesKnownPatients(ClassifierMixin, BaseEstimator):
    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y):
        self.classes_, self.patients_ = np.unique(y), set(X["patient"])
        return self

    def predict_proba(self, X):
        assert self.patients_.isdisjoint(X["patient"])
        return np.full((len(X), 2), 0.5)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def test_a_search_at_the_end_of_a_pipeline_keeps_groups_whole():
    patients = np.arange(N_ROWS) % 20
    search = GridSearchCV(_RefusesKnownPatients(), {"setting": [0]}, cv=2, error_score="raise")
    model = make_pipeline(FunctionTransformer(), search)
    rows = X[["age"]].assign(patient=patients)
    assert rc.evaluate(model, rows, X["age"] > 0, groups=patients, keep_columns=True, cv=2).auc == 0.5


def test_a_resumed_comparison_keeps_the_order_of_the_classes(tmp_path):
    tables = {"grades": (X[["age"]], np.digitize(X["age"], [-0.5, 0.5]))}
    first = rc.compare(["dominance"], tables, cv=2, checkpoint=tmp_path)
    with pytest.warns(rc.RoughcutWarning, match="Resumed"):
        resumed = rc.compare(["dominance"], tables, cv=2, checkpoint=tmp_path)
    assert "mae" in first.to_frame()
    pd.testing.assert_frame_equal(resumed.to_frame(), first.to_frame())


def test_an_empty_reduct_is_pointed_out_with_a_remedy_that_works():
    rows, y = {"sex": ["f"] * 10 + ["m"] * 10}, ["ill"] * 8 + ["well"] * 10 + ["ill"] * 2
    with pytest.warns(rc.RoughcutWarning, match="No column was kept.*beta=0.7"):
        assert rc.ReductSelector().fit(rows, y).reduct_ == []
    assert rc.ReductSelector(beta=0.7).fit(rows, y).reduct_ == ["sex"]


def test_a_direction_may_be_an_integer_of_numpy():
    model = rc.WeightedRuleRegressor(monotone={"age": np.int64(-1)}, random_state=0).fit(X, AMOUNTS)
    assert np.diff(model.predict(X.assign(sex="f").sort_values("age"))).max() <= 0


@pytest.mark.parametrize("switch", ["slopes", "ordinal"])
def test_a_switch_in_words_is_not_taken_for_true(switch):
    with pytest.raises(rc.RoughcutError, match=f"{switch} must be one of False, True, not 'no'"):
        rc.WeightedRuleClassifier(**{switch: "no"}).fit(X, X["age"] > 0)
