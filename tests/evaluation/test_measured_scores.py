"""The scores of numbers, counts and times, and Cox's loss, against scikit-learn and scikit-survival."""

import numpy as np
import pandas as pd
import pytest
from helpers import quietly
from hypothesis import given
from hypothesis import strategies as st
from measured import each_kind, job_of, learner, patients_job
from sklearn import metrics
from sklearn.linear_model import PoissonRegressor, Ridge

import roughcut as rc
from roughcut._core.concordance import concordance
from roughcut.evaluation.metrics import kaplan_meier
from roughcut.table.measured import outcomes

pytestmark = quietly


def sksurv(module):
    """A part of scikit-survival, which cannot be installed on the newest Python."""
    return pytest.importorskip(f"sksurv.{module}")


def records(y):
    return sksurv("util").Surv.from_arrays(y.died, y.days)


@pytest.mark.kernel
@given(st.lists(st.tuples(*(st.integers(0, most) for most in (4, 1, 3)), st.integers(1, 3)), min_size=1, max_size=14))
def test_concordance_against_its_definition(rows):
    pairs = [
        (weight * other_weight, (risk > other_risk) + (risk == other_risk) / 2)
        for time, event, risk, weight in rows
        for other_time, other_event, other_risk, other_weight in rows
        if event and (time < other_time or (time == other_time and not other_event))
    ]
    expected = sum(weight * right for weight, right in pairs) / sum(own for own, _ in pairs) if pairs else np.nan
    assert concordance(*np.array(rows, dtype=float).T)[0] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("unit", [1, 20], ids=["few ties", "many ties"])
def test_hazard_ratios_and_survival_are_those_of_cox_regression(unit):
    X = pd.DataFrame(np.random.default_rng(0).random((12_000, 2)) < 0.4, columns=["a", "b"])
    y = job_of("survival", X, 1.4 * X.a - 0.9 * X.b).y
    y = records(y.assign(days=np.ceil(y.days / unit) * unit))
    model = learner("survival").fit(X, y)
    design = model.rules_.design(X)
    peer = sksurv("linear_model").CoxPHSurvivalAnalysis(ties="efron").fit(design, y)
    assert np.exp([rule.weight for rule in model.rules_]) == pytest.approx(np.exp(peer.coef_), rel=0.01)
    for _, rows in X.groupby(["a", "b"]):
        times, expected = sksurv("nonparametric").kaplan_meier_estimator(y["event"][rows.index], y["time"][rows.index])
        early = times <= 200
        assert model.predict_survival(rows[:1], times[early])[0] == pytest.approx(
            expected[early], abs=0.04 + unit / 2000
        )


def test_harrells_c_and_kaplan_meier():
    model, new = patients_job("survival").fit(), patients_job("survival", seed=1)
    expected = sksurv("metrics").concordance_index_censored(new.y.died, new.y.days, model.predict(new.X))[0]
    result = rc.evaluate(model, new.X, new.y)
    assert (result.concordance, model.score(new.X, records(new.y))) == pytest.approx((expected, expected))
    assert result.validation == "as-is"
    times, surviving = sksurv("nonparametric").kaplan_meier_estimator(new.y.died, new.y.days)
    assert kaplan_meier(outcomes(new.y.died, new.y.days), np.ones(500), times, 0) == pytest.approx(surviving)
    assert result.curves(times=[50]).iloc[0].is_monotonic_decreasing


@pytest.mark.parametrize(("kind", "power"), [("squared", 0), ("gamma", 2), ("poisson", 1)])
def test_the_figures_of_numbers_and_counts(kind, power):
    model, new = patients_job(kind).fit(), patients_job(kind, seed=1)
    weights, years = np.arange(500) % 3 + 1, new.more.get("exposure", 1)
    result, predicted = (
        rc.evaluate(model, new.X, new.y, sample_weight=weights, **new.more),
        model.predict(new.X, **new.more),
    )
    explained = metrics.d2_tweedie_score(new.y / years, predicted / years, sample_weight=weights * years, power=power)
    assert result.deviance_explained == pytest.approx(explained)
    assert result.rmse == pytest.approx(metrics.root_mean_squared_error(new.y, predicted, sample_weight=weights))
    assert result.mae == pytest.approx(metrics.mean_absolute_error(new.y, predicted, sample_weight=weights))
    assert result.score == pytest.approx(
        explained if power == 1 else metrics.r2_score(new.y, predicted, sample_weight=weights)
    )
    assert result.score_interval[0] < result.score < result.score_interval[1]
    assert result.rmse < result.baseline_rmse
    assert "predicting the mean" in str(result)


@each_kind
def test_copies_and_groups_do_not_leak(kind):
    rng = np.random.default_rng(0)
    X, who = pd.DataFrame(rng.normal(size=(120, 3))).add_prefix("c"), np.repeat(np.arange(120), 4)
    job = job_of(kind, X, rng.normal(size=120))
    more = {name: own.iloc[who] for name, own in job.more.items()}
    for rows, groups in ((X.iloc[who], None), (X.iloc[who] + rng.normal(0, 0.01, (480, 3)), who)):
        result = rc.evaluate(learner(kind), rows, job.y.iloc[who], groups=groups, **more)
        assert result.validation == "grouped"
        assert result.score_interval[0] <= result.measure.chance
        assert result.score < result.measure.chance + 0.03


@each_kind
def test_later_rows_show_that_an_effect_has_turned(kind):
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(size=1000)})
    job = job_of(kind, X, X.x * np.where(X.index < 600, 1, -0.5))
    early, later = (rc.evaluate(learner(kind), X, job.y, time=time, **job.more) for time in (None, X.index))
    assert later.validation == "time"
    assert later.score < later.measure.chance < early.score


@each_kind
def test_compare_has_baselines_that_suit(kind):
    job = patients_job(kind)
    X = job.X.join(list(job.more.values())) if job.more else job.X
    settings = {"loss": None if kind == "survival" else kind, "exposure": "years" if job.more else None}
    found = rc.compare(["weighted", "tree", "linear", "boosting"], {"patients": (X, job.y)}, cv=3, **settings)
    assert not found.errors
    assert (found.scores().iloc[0] > found.measure.chance + 0.05).all()
    assert found.scores().iloc[0, 0] == rc.evaluate(learner(kind), job.X, job.y, cv=3, **job.more).score
    assert found.measure.name in str(found)


@pytest.mark.parametrize("kind", ["squared", "poisson", "survival"])
def test_other_libraries_models_are_evaluated(kind):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)))
    if kind == "survival":
        model = sksurv("linear_model").CoxPHSurvivalAnalysis()
    else:
        model = Ridge() if kind == "squared" else PoissonRegressor(alpha=0)
    job = job_of(kind, X, X[0])
    ours, theirs = (rc.evaluate(own, X, job.y, **job.more) for own in (learner(kind), model))
    assert theirs.score == pytest.approx(ours.score, abs=0.05)
