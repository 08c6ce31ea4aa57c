"""Drift from Python: the index, each learner and target, and what is planted."""

import json
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import ROOT, RULE_LEARNERS, patients, quietly
from measured import each_kind, patients_job

import roughcut as rc
from roughcut.monitoring.stability import chance_level, psi_terms

pytestmark = quietly


@pytest.fixture(scope="module")
def model():
    return rc.WeightedRuleClassifier(random_state=0).fit(*patients(1500))


def plain_psi(then, now):
    return sum((new - old) * math.log(new / old) for old, new in zip(then, now, strict=True))


def assert_unmoved(drift):
    """On the very rows of the fit."""
    assert len(drift.psi)
    assert drift.psi.max() < 1e-6
    assert not drift.score_psi > 1e-6
    assert drift.rules["now"].tolist() == pytest.approx(drift.rules["then"].tolist())
    assert not drift.alarm


def test_psi_of_a_number_and_of_the_score_by_the_definition(model):
    old, new = patients(1500)[0], patients(900, seed=1)[0].assign(dose=lambda X: X.dose + 0.7)
    drift, rules = rc.monitor(model, new), model.rules_

    def shares(values, edges):
        bins = pd.cut(pd.Series(values), [-np.inf, *edges, np.inf])
        counts = bins.value_counts(dropna=False, sort=False)
        return counts / counts.sum()

    edges = rules.schema["dose"].profile.edges
    assert drift.psi["dose"] == pytest.approx(plain_psi(shares(old.dose, edges), shares(new.dose, edges)), abs=1e-4)
    assert drift.bins("dose")["now"].tolist() == pytest.approx(shares(new.dose, edges).tolist())
    at = rules.classes.index(rules.positive)
    scores = [shares(rules.predict_proba(X)[:, at], rules.score_profile.edges) for X in (old, new)]
    assert drift.score_psi == pytest.approx(plain_psi(*scores), abs=1e-4)
    matched = (rules.design(new) != 0).mean().tolist()
    assert drift.rules["now"].sort_index().tolist() == pytest.approx(matched)


def test_an_empty_bin_counts_as_half_a_row_and_never_as_more_than_was_due():
    terms = psi_terms(np.array([0.6, 0.399, 0.001, 0, 0]), np.array([0.9, 0, 0, 0.1, 0]), 1000, 100)
    expected = [plain_psi([0.6], [0.9]), plain_psi([0.399], [0.005]), 0, plain_psi([0.0005], [0.1]), 0]
    assert terms.tolist() == pytest.approx(expected)


@pytest.mark.parametrize("n_rows", [20, 60, 300])
def test_chance_is_rarely_passed_and_not_far_too_high(n_rows):
    rng, shares = np.random.default_rng(0), np.full(10, 0.1)
    pairs = zip(rng.multinomial(1000, shares, 3000) / 1000, rng.multinomial(n_rows, shares, 3000) / n_rows, strict=True)
    found = np.array([psi_terms(then, now, 1000, n_rows).sum() for then, now in pairs])
    level = chance_level(10, 1000, n_rows, 1)
    assert (found > level).mean() < 0.01
    assert (found > level / 2).mean() > 0.005


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("method", RULE_LEARNERS)
def test_each_learner(method, n_classes):
    X, y = patients(500, n_classes=n_classes)
    model, fresh = RULE_LEARNERS[method]().fit(X, y), patients(1000, seed=5)[0]
    assert_unmoved(rc.monitor(model, X))
    drift = rc.monitor(model.rules_, fresh)
    assert drift.psi.max() < 0.1
    assert not drift.score_psi > 0.1
    assert not drift.alarm
    aged = rc.monitor(model, fresh.assign(age=fresh.age + 25))
    assert (aged.alarm, aged.psi.index[0]) == (True, "age")


def test_rules_that_learned_noise_by_heart_raise_no_alarm_on_fresh_rows():
    X, fresh = (patients(n_rows, seed)[0][["age", "smoker", "stage"]] for n_rows, seed in ((400, 0), (2000, 1)))
    model = rc.MLEM2Classifier().fit(X, np.random.default_rng(0).random(400) < 0.4)
    drift = rc.monitor(model, fresh)
    assert drift.bins().index.tolist() == ["up to 0.5", "over 0.5"]
    assert drift.score_psi < 0.1


@each_kind
def test_each_target(kind):
    job = patients_job(kind)
    model, fresh = job.fit(), patients(1000, seed=5)[0]
    assert_unmoved(rc.monitor(model, job.X))
    assert rc.monitor(model, fresh).score_psi < 0.1
    assert rc.monitor(model, fresh.assign(age=fresh.age + 40)).score_psi > 0.25


@pytest.mark.parametrize(
    ("name", "change", "label"),
    [
        ("age", lambda X: X.age.mask(X.index % 3 == 0), "(missing)"),
        ("region", lambda X: X.region.mask(X.index % 3 == 0, "west"), "(new or rare)"),
        ("stage", lambda X: X.stage.mask(X.stage == "II", "III"), "II"),
        ("smoker", lambda X: X.smoker | (X.index % 2 == 0), "False"),
        ("seen", lambda X: X.seen + pd.Timedelta(days=2000), "over 2022-"),
    ],
)
def test_drift_is_found_where_it_was_planted(model, name, change, label):
    drift = rc.monitor(model, patients(1000, seed=2)[0].assign(**{name: change}))
    assert drift.attributes.query("verdict == 'drifted'").index.tolist() == [name]
    assert np.isfinite(drift.psi).all()
    assert drift.psi.is_monotonic_decreasing
    assert drift.bins(name)["psi"].idxmax().startswith(label)
    assert name in drift.rules["conditions"].iloc[0]


def test_new_categories_and_gaps_are_listed(model):
    X = patients(1000, seed=2)[0]
    X.loc[:29, "region"], X.loc[30:31, "region"], X.loc[:99, "age"] = "west", "moon", np.nan
    drift = rc.monitor(model, X)
    assert drift.new_categories.to_numpy().tolist() == [["region", "west", 0.03], ["region", "moon", 0.002]]
    assert drift.missing.reset_index().iloc[0].tolist()[:3] == ["age", 0, 0.1]
    assert "west, moon" in str(drift)
    assert "dose" not in str(drift).split("Missing values:")[1].split("\n\n")[0]


def test_categories_that_were_always_rare_are_no_news():
    X, y = patients(600)
    X.loc[:59, "region"] = [f"village {at}" for at in range(60)]
    weights = np.where(X.index < 60, 3, 1)
    drift = rc.monitor(rc.WeightedRuleClassifier(random_state=0).fit(X, y, weights), X, sample_weight=weights)
    assert_unmoved(drift)
    assert len(drift.new_categories) == 60
    assert "New categories" not in str(drift)


def test_special_codes_have_bins_of_their_own():
    X, y = patients(800)
    X.loc[:79, "age"] = -7
    model = rc.WeightedRuleClassifier(random_state=0)
    model.special = {"age": [-7, -8]}
    model.fit(X, y)
    assert rc.monitor(model, X).psi["age"] < 1e-6
    bins = rc.monitor(model, X.replace({"age": {-7: -8}})).bins("age")
    assert bins.loc[["code -7", "code -8"], ["then", "now"]].to_numpy().tolist() == [[0.1, 0], [0, 0.1]]


@pytest.mark.parametrize("kind", list(rc.Missing))
def test_each_kind_of_missing_value_is_a_gap(kind):
    X, y = patients(200)
    X = X[["age", "region"]].dropna().astype(object)
    X.iloc[:20, 0] = kind
    drift = rc.monitor(rc.MLEM2Classifier(alpha=0.5).fit(X, y[X.index]), X)
    assert drift.missing.loc["age", ["then", "now"]].tolist() == pytest.approx([20 / len(X)] * 2, abs=1e-6)
    assert drift.psi.max() < 1e-6
    assert not drift.alarm


def test_few_rows_raise_no_alarm_by_chance_but_do_for_a_gross_change(model):
    drifts = [rc.monitor(model, patients(25, seed)[0]) for seed in range(1, 30)]
    assert all(drift.psi.max() > 0.25 and not drift.alarm for drift in drifts[:5])
    assert not any(drift.alarm for drift in drifts)
    assert "chance alone" in drifts[0].notes[0]
    assert rc.monitor(model, patients(25)[0].assign(region="west")).alarm


def test_a_count_is_so_many_copies_but_a_survey_weight_is_not(model):
    X = patients(30, seed=3)[0]
    counts = np.arange(30) % 3 * 40
    weighted, copied = rc.monitor(model, X, sample_weight=counts), rc.monitor(model, X.loc[X.index.repeat(counts)])
    pd.testing.assert_frame_equal(weighted.attributes, copied.attributes)
    survey = rc.monitor(model, X.assign(w=counts), sample_weight="w", weight_kind="survey")
    assert survey.bins()["now"].tolist() == pytest.approx(weighted.bins()["now"].tolist())
    assert (weighted.alarm, survey.alarm, survey.n_rows) == (True, False, 20)


def test_other_frames(model):
    X = patients(200, seed=4)[0]
    assert rc.monitor(model, pa.Table.from_pandas(X)).to_dict() == rc.monitor(model, X).to_dict()
    array = X[["age", "dose"]].to_numpy()
    assert_unmoved(rc.monitor(rc.WeightedRuleClassifier(random_state=0).fit(array, X.age > 50), array))


def test_a_model_without_a_profile_still_gives_the_shares_of_its_rules(tmp_path):
    X, y = patients(200)
    X = X[["age", "region"]].fillna("south")
    (tmp_path / "rules.lers").write_text(rc.MLEM2Classifier().fit(X, y).rules_.to_lers())
    drift = rc.monitor(tmp_path / "rules.lers", X)
    assert (drift.psi.empty, math.isnan(drift.score_psi), drift.alarm) == (True, True, False)
    assert drift.rules["now"].tolist() == pytest.approx(drift.rules["then"].tolist())
    assert "holds no profile" in str(drift)
    with pytest.raises(rc.RoughcutError, match="no PSI could pass a limit"):
        rc.monitor(tmp_path / "rules.lers", X, limit=0.25)


@pytest.mark.parametrize("method", RULE_LEARNERS)
def test_a_model_of_format_one(method):
    drift = rc.monitor(ROOT / "tests" / "models" / f"format-1-{method}.json", patients(300)[0])
    plain = json.loads(json.dumps(drift.to_dict(), allow_nan=False))
    assert (plain["score"], plain["attributes"]) == (None, [])
    assert any(rule["now"] > 0 for rule in plain["rules"])
    assert all(gap["then"] is None for gap in plain["missing"])


def test_what_has_no_profile_is_said(model):
    X = patients(300)[0]
    drift = rc.monitor(replace(model.rules_, score_profile=None), X)
    assert "no profile of its predictions" in str(drift)
    with pytest.raises(rc.RoughcutError, match="no profile of its predictions"):
        drift.bins()
    noise = rc.WeightedRuleClassifier(random_state=0).fit(X[["dose"]], X.index % 2)
    assert "No PSI can be measured" in str(rc.monitor(noise, X))


def test_refusals(model):
    X = patients(50)[0]
    for arguments, more, message in [
        ((rc.WeightedRuleClassifier(), X), {}, "fitted learner"),
        ((model, X[:0]), {}, "no new rows"),
        ((model, X.drop(columns="age")), {}, "lacks the column 'age'"),
        ((model, X), {"limit": -1}, "limit must be"),
        ((model, X), {"reading": {"na": ["x"]}}, "A frame is used as it is"),
        ((model, "new.csv"), {"sample_weight": np.ones(50)}, "name of the column"),
    ]:
        with pytest.raises(rc.RoughcutError, match=message):
            rc.monitor(*arguments, **more)


def test_text_stays_text(model):
    drift = rc.monitor(model, patients(50)[0].assign(region="<b>\x1b[2J"))
    assert "\x1b" not in str(drift)
    assert "<b>" in str(drift)
    assert "&lt;b&gt;" in drift._repr_html_()
    assert "<b>" not in drift._repr_html_()


def test_rows_that_take_turns_are_not_taken_for_drift():
    """Every second row of this table is a control in an odd month."""
    rng, places = np.random.default_rng(0), np.arange(100_000)
    y = places % 2
    X = pd.DataFrame({"dose": rng.normal(size=len(y)) + 2 * y, "age": rng.normal(size=len(y)) + places % 10 // 2})
    drift = rc.monitor(rc.WeightedRuleClassifier(max_rules=4, random_state=0).fit(X, y), X)
    assert drift.psi.max() < 0.002
    assert drift.score_psi < 0.005
