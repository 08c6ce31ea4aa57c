"""Rows that depend on each other in less tidy ways still give an honest score, and single out nobody."""

import numpy as np
import pandas as pd
import pytest
from helpers import RULE_LEARNERS, quietly

import roughcut as rc
from roughcut.table.guards import Guards

pytestmark = quietly
weighted = RULE_LEARNERS["weighted"]


def noise(rng, n_rows, n_columns=4):
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns)).round(2)).add_prefix("v")


def left_out(cases):
    return [column.name for column in cases.table if column.attribute.kind == "ignored"]


@pytest.mark.parametrize(
    ("visits", "flipped"),
    [(np.random.default_rng(0).geometric(1 / 12, 100), 0), ([16] * 100, 0), ([6] * 18, 0), ([6] * 100, 0.08)],
    ids=["uneven", "many visits", "few patients", "some labels flipped"],
)
def test_patients_who_keep_their_class_are_units(visits, flipped):
    rng, who = np.random.default_rng(1), np.repeat(np.arange(len(visits)), visits)
    y = rng.integers(0, 2, len(visits))[who] ^ (rng.random(len(who)) < flipped)
    cases = Guards().cases(noise(rng, len(who)).assign(patient=[f"P{own}" for own in who]), y)
    assert (left_out(cases), cases.unit_columns) == (["patient"], ("patient",))


def test_sites_with_tens_of_rows_stay_even_if_they_fix_the_class():
    rng, site = np.random.default_rng(0), np.repeat(np.arange(30), 20)
    assert not left_out(Guards().cases(noise(rng, 600).assign(site=[f"S{own}" for own in site]), site % 2))


def test_of_units_that_cross_the_folds_follow_the_smaller():
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(150), 4)
    doctor = rng.integers(0, 60, 600)
    X = noise(rng, 600).assign(doctor=[f"D{own}" for own in doctor], ward=[f"W{own % 6}" for own in doctor])
    X = X.assign(patient=[f"P{own}" for own in patient], sex=rng.choice(["M", "F"], 150)[patient])
    y = X.v0 + rng.normal(size=600) > 0
    with pytest.warns(rc.RoughcutWarning, match="'doctor'.*cannot stay together"):
        cases = Guards().cases(X, y)
    assert (left_out(cases), cases.groups.tolist()) == (["doctor", "patient"], patient.tolist())
    assert rc.evaluate(weighted(), X, y, groups=rng.integers(0, 20, 600)).auc > 0.7


@pytest.mark.parametrize("n_cases", [300, 20_000])
@pytest.mark.parametrize("odd", ["source", "loaded"])
def test_near_copies_stay_together(odd, n_cases):
    rng = np.random.default_rng(0)
    who = rng.permutation(np.repeat(np.arange(n_cases), 2))
    cells = pd.Series(who).duplicated() if odd == "source" else rng.random(len(who))
    X, y = noise(rng, n_cases).iloc[who].assign(**{odd: np.array(cells)}), rng.integers(0, 2, n_cases)[who]
    cases = Guards().cases(X, y)
    assert cases.near_copies == odd
    assert pd.Series(cases.groups).groupby(who).nunique().max() == 1
    assert Guards(copies=False).cases(X, y).groups is None
    if n_cases == 300:
        result = rc.evaluate(weighted(), X, y)
        assert (result.validation, result.auc) == ("grouped", pytest.approx(0.5, abs=0.05))


def test_coarse_copies_of_which_one_is_lost():
    rng, rows = np.random.default_rng(0), np.r_[:300, :299]
    X = pd.DataFrame({"age": rng.integers(18, 80, 300), "sex": rng.choice(["M", "F"], 300)})
    assert Guards().cases(X.iloc[rows], rng.integers(0, 2, 300)[rows]).copies.multiple == 2


def test_a_counter_with_a_row_entered_twice_but_not_a_measurement():
    rng = np.random.default_rng(0)
    X = noise(rng, 600).assign(policy=np.r_[5000:5599, 5007], income=rng.integers(0, 15_000, 600))
    assert left_out(Guards().cases(X, rng.integers(0, 2, 600))) == ["policy"]


@pytest.mark.parametrize("decimals", [3, 6])
def test_training_rows_are_known_after_rounding(decimals):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 12)))
    y = X[0] + rng.normal(size=600) > 0
    model = weighted().fit(X[:300], y[:300])
    assert rc.evaluate(model, X[:300].round(decimals), y[:300]).validation == "random"
    assert rc.evaluate(model, X[300:].round(decimals), y[300:]).validation == "as-is"


@pytest.mark.parametrize("form", ["%Y%m%d", "%Y%m", "%Y-%m"])
def test_dates_in_other_forms_get_the_score_on_later_rows(form):
    rng = np.random.default_rng(3)
    days = pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(0, 730, 800), "D")
    y = rng.random(800) < rng.beta(0.7, 0.7, 30)[days.month + 12 * (days.year - 2022)]
    written = days.strftime(form)
    result = rc.evaluate(weighted(), noise(rng, 800).assign(day=written if "-" in form else written.astype(int)), y)
    assert result.later.auc < 0.7 < result.auc


def test_copies_do_not_make_a_lone_value_common(tmp_path):
    rng = np.random.default_rng(0)
    job = np.append(rng.choice(["clerk", "nurse", "driver"], 299), "astronaut")
    X, y = noise(rng, 300).assign(job=job), (job == "clerk") ^ (rng.random(300) < 0.1)
    frame = pd.concat([X.assign(y=y)] * 5)
    rc.fit(frame, "y", folds=0, output=tmp_path / "model.json", report=tmp_path / "page.html")
    for name in ("model.json", "page.html"):
        assert "clerk" in (tmp_path / name).read_text()
        assert "astronaut" not in (tmp_path / name).read_text()


def test_a_page_holds_no_columns_only_value(tmp_path):
    X = noise(np.random.default_rng(0), 300).assign(payout=[9876543] + [np.nan] * 299)
    model = rc.WeightedRuleClassifier(keep_rules=["payout is missing AND v0 > 0"]).fit(X, X.v0 > 0)
    rc.write_report(tmp_path / "page.html", model, X, X.v0 > 0, evaluation=None)
    assert "9876543" not in (tmp_path / "page.html").read_text()
