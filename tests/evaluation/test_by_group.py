"""`evaluate(by=)`: each group's figures are those of its own rows."""

import numpy as np
import pandas as pd
import pytest
from helpers import patients, quietly
from scipy.stats import binomtest, sem, t
from sklearn.metrics import roc_auc_score

import roughcut as rc

pytestmark = quietly


@pytest.fixture(scope="module")
def rules():
    return rc.WeightedRuleClassifier(max_rules=4, positive="ill").fit(*patients(300, 1)).rules_


def with_interval(line, name):
    return line[[name, f"{name}_low", f"{name}_high"]].tolist()


def test_the_figures_are_those_of_each_groups_rows(rules):
    X, y = patients(400)
    groups = rc.evaluate(rules, X, y, by="region").by_group
    regions = X["region"].fillna("(missing)")
    assert set(groups.index) == set(regions)
    for region, line in groups.iterrows():
        own, ill = X[regions == region], y[regions == region].to_numpy() == "ill"
        flags, chances = rules.predict(own) == "ill", rules.predict_proba(own)[:, rules.classes.index("ill")]
        for name, happened in {
            "flagged": flags,
            "false_alarms": flags[~ill],
            "misses": ~flags[ill],
            "actual": ill,
        }.items():
            wilson = binomtest(int(happened.sum()), len(happened)).proportion_ci(method="wilson")
            assert with_interval(line, name) == pytest.approx([happened.mean(), *wilson])
        expected = len(own), roc_auc_score(ill, chances), chances.mean()
        assert line[["rows", "auc", "predicted"]].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("how", [{}, {"time": "seen"}, {"groups": np.arange(200) // 4}])
def test_rows_stay_aligned_when_some_are_left_out_or_written_out(how):
    X, y = patients(200)
    counts, known = np.arange(200) % 4, y.mask(np.arange(200) % 7 == 0)
    learner = rc.RoughSetClassifier(cuts="equal-frequency", positive="ill")
    groups = rc.evaluate(learner, X, known, sample_weight=counts, by=y.to_numpy(), cv=2, **how).by_group
    assert groups["actual"].to_dict() == {"ill": 1, "well": 0}
    assert "time" in how or groups["rows"].sum() == counts[known.notna()].sum()


def test_survey_weights_and_repeated_rows_add_no_evidence(rules):
    X, y = patients(200)
    plain = rc.evaluate(rules, X, y, by="smoker").by_group
    weighted = rc.evaluate(rules, X, y, by="smoker", sample_weight=np.where(X.smoker, 9.5, 0.5)).by_group
    pd.testing.assert_frame_equal(plain.filter(regex="rows|misses"), weighted.filter(regex="rows|misses"))
    again = np.repeat(np.arange(200), 4)
    repeated = rc.evaluate(rules, X.iloc[again], y.iloc[again], by="smoker", groups=again).by_group
    assert repeated["actual_high"].tolist() == pytest.approx(plain["actual_high"].tolist(), abs=0.005)


def test_tiny_groups_are_pooled_and_many_values_banded(rules):
    X, y = patients(200)
    result = rc.evaluate(rules, X, y, by=["big"] * 150 + ["next"] * 47 + ["lone", "pair", "pair"])
    assert result.by_group["rows"].to_dict() == {"big": 150, "next, with 3 other rows": 50}
    assert "lone" not in str(result) + str(result.to_dict())
    bands = rc.evaluate(rules, X, y, by=np.arange(1, 201)).by_group["rows"]
    assert list(bands.items())[:2] == [("up to 40", 40), ("over 40 to 80", 40)]
    assert rc.evaluate(rules, X, y, by="seen").by_group.index[0].startswith("up to 2020-")
    assert rc.evaluate(rules, X, y, by="stage").by_group.index.tolist() == ["I", "II", "III", "(missing)"]


def test_another_threshold_changes_the_groups_flags(rules):
    result = rc.evaluate(rules, *patients(200), by="smoker")
    assert (result.by_group["flagged"] < 1).all()
    assert (result.with_threshold(0).by_group["flagged"] == 1).all()


def test_a_groups_name_stays_text(rules):
    result = rc.evaluate(rules, *patients(100), by=["<b>\x1b[2J", "plain"] * 50)
    assert "\x1b" not in str(result)
    assert "&lt;b&gt;" in result._repr_html_()


@pytest.mark.parametrize(
    ("by", "message"), [("regoin", "region"), ([1, 2], "each of the 100 rows"), (1.5, "one column")]
)
def test_mistakes(rules, by, message):
    with pytest.raises(rc.RoughcutError, match=message):
        rc.evaluate(rules, *patients(100), by=by)


def test_many_classes_have_errors_but_no_flags():
    result = rc.evaluate(rc.RoughSetClassifier(cuts="equal-frequency"), *patients(200, n_classes=3), by="smoker", cv=2)
    groups = result.by_group
    assert np.average(groups["errors"], weights=groups["rows"]) == pytest.approx(1 - result.accuracy)
    assert "flagged" not in str(result)


def test_numbers_and_counts():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=400)})
    side, y, exposure = np.arange(400) % 2, X.x + rng.normal(size=400), rng.uniform(0.5, 2, 400)
    rules = rc.WeightedRuleRegressor(max_rules=2).fit(X, y).rules_
    line, own = rc.evaluate(rules, X, y, by=side).by_group.loc["1"], y[1::2]
    assert with_interval(line, "actual") == pytest.approx([own.mean(), *t.interval(0.95, 199, own.mean(), sem(own))])
    assert line["rmse"] == pytest.approx(np.sqrt(np.mean((own - rules.predict(X[1::2])) ** 2)))
    counts, learner = rng.poisson(exposure * (1 + 2 * side)), rc.WeightedRuleRegressor(loss="poisson", max_rules=2)
    result = rc.evaluate(learner, X, counts, exposure=exposure, by=side, cv=2)
    assert result.by_group.loc["1", "actual"] == pytest.approx(counts[1::2].sum() / exposure[1::2].sum())
    assert "rates for a unit of exposure" in str(result)


def test_survival_shows_a_risk_that_the_model_cannot_see():
    rng = np.random.default_rng(0)
    X, is_frail = pd.DataFrame({"x": rng.normal(size=800)}), np.arange(800) % 2
    times = rng.exponential(np.exp(-X.x - is_frail))
    y = pd.DataFrame({"time": np.minimum(times, 1.5), "event": times < 1.5})
    learner = rc.WeightedRuleSurvival(max_rules=2)
    groups = rc.evaluate(learner, X, y, by=is_frail, cv=2).by_group
    assert groups.loc["0", "actual_to_expected_high"] < 1 < groups.loc["1", "actual_to_expected_low"]
    assert groups.loc["1", "events"] == y.event[1::2].sum()
    whole = rc.evaluate(learner.fit(X, y).rules_, X, y, by=np.zeros(800))
    assert whole.by_group["actual_to_expected"].item() == pytest.approx(1, abs=0.05)
    assert f"{whole.concordance:.3f} (" in str(whole)


@pytest.mark.parametrize("is_saved", [True, False])
def test_each_special_code_is_a_group(is_saved):
    X, y = patients(300)
    X["months"] = np.where(X.index % 5 < 2, -7 - X.index % 5, X.index)
    model = rc.WeightedRuleClassifier(max_rules=1, special={"months": [-7, -8, -9]}, random_state=0)
    groups = rc.evaluate(model.fit(X, y).rules_ if is_saved else model, X, y, by="months").by_group["rows"]
    assert groups.tolist() == [36] * 5 + [60, 60]
    assert groups.index[-2:].tolist() == ["code -8", "code -7"]


def test_a_stray_row_leaves_a_group_its_name(rules):
    groups = rc.evaluate(rules, *patients(200), by=[None] + ["male"] * 49 + ["female"] * 150).by_group["rows"]
    assert groups.to_dict() == {"female": 150, "male, with 1 other row": 50}
