"""The score is that of the model on rows that it has not seen, and says how it was got."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from helpers import CLASSIFIERS, RULE_LEARNERS, patients, quietly
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

import roughcut as rc
from roughcut.evaluation.fold_plan import plan_folds
from roughcut.table import Cases, Table

weighted = RULE_LEARNERS["weighted"]


def smooth(rng, n_rows):
    X = rng.normal(size=(n_rows, 5)).round(2)
    return X, rng.random(n_rows) < expit(X[:, 0] + 0.8 * (X[:, 1] > 0) - 0.5 * X[:, 2] - 0.4)


def spells():
    """Spells of 100 days, in which the class is mostly one or the other. The past says nothing of the next."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"day": pd.date_range("2018-01-01", periods=1000), "z": rng.random(1000)})
    return X, rng.random(1000) < 0.15 + 0.7 * (np.arange(1000) // 100 % 2)


def test_later_rows():
    X, y = spells()
    later = rc.evaluate(weighted(), X, y, time="day")
    assert (later.validation, len(later.y), later.later) == ("time", 500, None)
    assert later.auc < 0.6
    with pytest.warns(rc.RoughcutWarning, match="On later rows the AUC is"):
        both = rc.evaluate(weighted(), X, y)
    assert (both.auc > 0.75, both.later.auc, both.to_dict()["later"]["auc"]) == (True, later.auc, later.auc)
    assert "on later rows" in str(both)
    assert rc.evaluate(weighted(), X, y, time=False).later is None
    with pytest.raises(rc.RoughcutError, match="must hold dates"):
        rc.evaluate(weighted(), X, y, time=["a", "b"] * 500)


@pytest.mark.parametrize("grouped", [False, True])
def test_no_fold_learns_from_its_future_or_from_its_own_groups(grouped):
    rng = np.random.default_rng(0)
    times, groups = rng.integers(0, 30, (400, 1)), rng.integers(0, 40, 400)
    cases = Cases.of(times, rng.random(400) < 0.5, groups=groups if grouped else None)
    splits = plan_folds(cases, 5, 0, Table.of(times).columns[0]).splits
    assert len(splits) == 5
    assert all(times[train].max() < times[test].min() for train, test in splits)
    assert any(set(groups[train]) & set(groups[test]) for train, test in splits) != grouped


def test_the_interval_holds_the_delivered_models_auc():
    rng = np.random.default_rng(0)
    (new_X, new_y), held = smooth(rng, 4000), []
    for X, y in (smooth(rng, 150) for _ in range(60)):
        low, high = rc.evaluate(weighted(), X, y).auc_interval
        held.append(low <= roc_auc_score(new_y, weighted().fit(X, y).predict_proba(new_X)[:, 1]) <= high)
        assert high - low < 0.5
    assert np.mean(held) >= 0.9


@quietly
@pytest.mark.parametrize("method", ["weighted", "mlem2", "anfis"])
def test_a_fitted_learner_is_scored_as_it_is_on_new_rows_only(method):
    rng = np.random.default_rng(0)
    (X, y), (new_X, new_y) = smooth(rng, 200), smooth(rng, 200)
    model = CLASSIFIERS[method]().fit(X, y)
    result = rc.evaluate(model, new_X, ~new_y)
    assert (result.validation, "new to it" in str(result)) == ("as-is", True)
    assert result.auc == pytest.approx(roc_auc_score(~new_y, model.predict_proba(new_X)[:, 1]))
    assert rc.evaluate(model, new_X, new_y, cv=2).validation == "random"
    for rows in (X[::-1].astype(np.float32), np.vstack([X[:2], new_X[2:]])):
        assert "fitted again" in rc.evaluate(model, rows, y).reasons[0]


def test_in_a_coarse_table_new_rows_match_old_ones_by_chance():
    rng = np.random.default_rng(0)
    X = rng.integers(0, (50, 2, 3), (900, 3))
    y = rng.random(900) < X[:, 0] / 50
    model = weighted().fit(X[:600], y[:600])
    assert rc.evaluate(model, X[600:], y[600:]).validation == "as-is"
    assert (
        rc.evaluate(model, X[:600], y[:600]).validation == rc.evaluate(model, X[:300], y[:300]).validation == "random"
    )


@quietly
def test_a_models_own_rules_stay_calibrated_and_its_score_says_what_it_assumes():
    rng = np.random.default_rng(0)
    (X, y), (new_X, new_y) = smooth(rng, 600), smooth(rng, 5000)
    first = weighted().fit(X, y)
    again = weighted(keep_rules=list(first.rules_)).fit(X, y)
    assert log_loss(new_y, again.predict_proba(new_X)) < log_loss(new_y, first.predict_proba(new_X)) + 0.005
    assert "only if the kept rules came from other rows" in str(rc.evaluate(again, X, y, cv=2)).splitlines()[0]


def test_a_kept_rule_that_the_data_turn_round_is_pointed_out():
    X, y = patients()
    with pytest.warns(rc.RoughcutWarning, match="'age > 60' was given for the class 'well', but it is flipped"):
        weighted(keep_rules=["IF age > 60 THEN well"]).fit(X, y)
    rules = weighted(keep_rules=["IF age > 60 THEN ill"]).fit(X, y).rules_
    assert any(str(rule.premise) == "age > 60" and rule.decision == "ill" for rule in rules)


@pytest.mark.parametrize("routing", [False, True])
def test_wrappers_get_the_positive_class_the_weights_and_the_groups(routing):
    X, y = patients(150)
    more = {"groups": X.index // 3, "sample_weight": np.linspace(0.5, 2, 150), "cv": 2, "time": False}
    alone = rc.evaluate(weighted(positive="well"), X, y, **more)
    with sklearn.config_context(enable_metadata_routing=routing):
        piped = rc.evaluate(make_pipeline(weighted(positive="well")), X, y, **more)
        searched = rc.evaluate(GridSearchCV(weighted(positive="well"), {"max_rules": [4]}, cv=2), X, y, **more)
    assert (piped.positive, piped.auc, piped.sensitivity) == ("well", alone.auc, alone.sensitivity)
    assert searched.positive == "well"


def test_given_folds_that_split_copies_say_so():
    X, y = smooth(np.random.default_rng(0), 100)
    with pytest.warns(rc.RoughcutWarning, match="They split copies"):
        result = rc.evaluate(weighted(copies=True), np.tile(X, (2, 1)), np.tile(y, 2), cv=KFold(2))
    assert result.validation == "given"


def test_a_date_that_only_folds_use_is_not_laid_to_the_model():
    X, y = spells()
    with pytest.warns(rc.RoughcutWarning, match=r"The rules of \d of the 3 folds use the date 'day'"):
        rc.evaluate(weighted().fit(X, X["z"] > 0.5), X, y, cv=3)
