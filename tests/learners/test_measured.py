"""Rules for a number, a count and a time to an event: what they find, and what they refuse."""

import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import quietly
from measured import each_kind, job_of, learner, patients_job
from sklearn.metrics import r2_score

import roughcut as rc

pytestmark = quietly


def uniform(n_rows, n_columns=4, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).integers(0, 200, (n_rows, n_columns))).add_prefix("a")


def totals(model, X):
    return model.predict(X) if getattr(model, "loss", "") == "squared" else np.log(model.predict(X))


@each_kind
def test_a_planted_rule_comes_back_with_its_weight(kind):
    X = uniform(6000)
    [rule] = job_of(kind, X, 1.5 * ((X.a0 > 122) & (X.a1 < 77))).fit().rules_
    assert [own.name for own in rule.conditions] == ["a0", "a1"]
    assert (rule.conditions[0].low, rule.conditions[1].high) == pytest.approx((122, 76), abs=2)
    assert rule.weight == pytest.approx(1.5, abs=0.1)


@each_kind
@pytest.mark.parametrize("n_rows", [500, 8000])
def test_a_smooth_effect_is_followed_and_not_flattened(kind, n_rows):
    X = uniform(n_rows)
    effect = (X.a0 - X.a1) / 100
    # On few rows, one sample's slope has a standard error of about 0.1.
    found = [totals(job_of(kind, X, effect, seed).fit(), X) for seed in range(3 if n_rows < 1000 else 1)]
    assert np.mean([np.corrcoef(own, effect)[0, 1] for own in found]) > 0.96
    assert np.mean([np.polyfit(effect, own, 1)[0] for own in found]) == pytest.approx(1, abs=0.15)


def test_a_slope_may_hold_under_a_condition_and_reaches_into_a_long_tail():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"area": rng.lognormal(4, 0.7, 3000).round(), "town": rng.choice(["a", "b", "c"], 3000)})
    truth = X.area * np.where(X.town == "a", 5, 2)
    model = learner("squared").fit(X, truth + rng.normal(0, 20, 3000))
    assert any(rule.slope and len(rule.conditions) == 2 for rule in model.rules_)
    assert model.score(X, truth) > 0.96
    assert len(model.rules_) <= 8


def test_slopes_of_a_column_share_no_start_and_no_end():
    X = uniform(4000)
    rules = job_of("squared", X, np.sqrt(X.a0) - np.abs(X.a1 - 80) / 30).fit().rules_
    slopes = [rule.slope for rule in rules if rule.slope and len(rule.conditions) == 1]
    assert (
        len({(own.name, own.low) for own in slopes}) == len({(own.name, own.high) for own in slopes}) == len(slopes) > 2
    )


@each_kind
@pytest.mark.parametrize("shape", ["plain", "wide", "twice", "survey"])
def test_noise_gets_no_rules(kind, shape):
    sizes = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = uniform(*((50, 30) if shape == "wide" else (200, 4)), seed=seed)
        job = job_of(kind, X, rng.normal(0, 1, len(X)), seed)  # A hidden effect makes the tails heavy.
        rows = np.tile(np.arange(len(X)), 2 if shape == "twice" else 1)
        more = {name: own.iloc[rows] for name, own in job.more.items()}
        weights = rng.lognormal(0, 1, len(X)) if shape == "survey" else None
        sizes.append(len(learner(kind).fit(X.iloc[rows], job.y.iloc[rows], weights, **more).rules_))
    assert sizes.count(0) >= 18


@each_kind
def test_each_rule_shows_the_figures_of_its_rows_and_singles_out_none(kind):
    job = patients_job(kind)
    rules = job.fit().rules_
    amounts = job.y.died if kind == "survival" else job.y
    exposures = job.y.days if kind == "survival" else job.more.get("exposure", pd.Series(1, job.X.index))
    for rule, (_, column) in zip(rules, rules.design(job.X).items(), strict=True):
        assert 5 <= rule.support == (column > 0).sum() <= len(job.X) - 5
        assert rule.mean == pytest.approx(amounts[column > 0].sum() / exposures[column > 0].sum())


def test_no_slope_is_lost_for_leaving_out_few_rows():
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({"age": rng.integers(18, 80, 1200), "z": rng.normal(size=1200).round(2)})
        y, weights = 0.2 * X.age + 5 * np.sin(2 * X.z) + rng.normal(0, 2, 1200), rng.uniform(1, 3, 1200)
        assert learner("squared").fit(X, y, weights).score(X, y) > 0.82


def test_no_mean_gives_one_row_away():
    job = patients_job("squared")
    job.X = job.X.assign(x=np.arange(500) % 100 / 2, odd=job.X.index == 98)
    kept = ["x > 45", "x > 45 AND odd = false", "odd = true", "x > 20"]
    means = job.fit(keep_rules=kept).rules_.to_frame().set_index("conditions")["mean"]
    assert means[["x > 45", "x > 45 AND odd = False"]].isna().sum() == 1
    assert np.isnan(means["odd = True"])
    assert means["x > 20"] == pytest.approx(job.y[job.X.x > 20].mean())


@pytest.mark.parametrize("n_odd", [1, 4])
def test_no_rule_sets_a_few_rows_apart(n_odd):
    X = pd.DataFrame({"x": [0] * n_odd + [1, 2] * 100, "flag": [True] * n_odd + [False] * 200})
    rules = learner("squared", keep_wild=True).fit(X, 50 * X.flag + X.x).rules_
    assert all(5 <= rule.support <= len(X) - 5 for rule in rules)


@each_kind
def test_counts_as_weights_are_the_rows_written_out(kind):
    job = patients_job(kind, 200)
    counts = np.random.default_rng(0).integers(0, 3, 200)
    rows = np.repeat(np.arange(200), counts)
    weighed = learner(kind, copies=False).fit(job.X, job.y, counts, **job.more)
    more = {name: own.iloc[rows] for name, own in job.more.items()}
    written = learner(kind, copies=False).fit(job.X.iloc[rows], job.y.iloc[rows], **more)
    assert str(weighed.rules_) == str(written.rules_)


@each_kind
def test_directions_kept_rules_bags_and_threads(kind):
    X = uniform(800)
    job = job_of(kind, X, np.sin(X.a0 / 25) + X.a1 / 200 * (X.a0 > 100))
    model = job.fit(monotone={"a0": "up", "a1": "up"}, keep_rules=["a2 > 150"], max_rules=6)
    assert len(model.rules_) <= 6
    assert "a2 > 150" in model.rules_.to_frame().conditions.tolist()
    for name in ("a0", "a1"):
        assert (model.predict(X.assign(**{name: X[name] + 17})) >= model.predict(X) - 1e-9).all()
    bag, alone = job.fit(n_bags=3), job.fit()
    assert len(bag.rules_) > len(alone.rules_)
    assert np.corrcoef(totals(bag, X), totals(alone, X))[0, 1] > 0.85
    assert job.fit(n_jobs=2).rules_ == alone.rules_


@each_kind
def test_printed_rules_can_be_kept(kind):
    job = patients_job(kind)
    rules = job.fit().rules_
    again = job.fit(keep_rules=list(map(str, rules)), max_rules=len(rules)).rules_
    assert {str(rule.premise) for rule in again} == {str(rule.premise) for rule in rules}
    assert np.corrcoef(again.predict(job.X), rules.predict(job.X))[0, 1] > 0.95


@pytest.mark.parametrize("kind", ["squared", "gamma", "poisson"])
@pytest.mark.parametrize("wild", [1e9, 1e4])
def test_one_wild_value_leaves_the_model_sound(kind, wild):
    job = patients_job(kind)
    clean = job.fit()
    job.y = job.y.astype(float).mask(job.y.index == 7, wild * job.y.mean())
    with pytest.warns(rc.RoughcutWarning, match="In row 8, the target lies far beyond"):
        found = job.fit()
    assert np.corrcoef(found.predict(job.X), clean.predict(job.X))[0, 1] > 0.9
    assert found.predict(job.X).mean() == pytest.approx(clean.predict(job.X).mean(), rel=0.05)


def test_a_tiny_price_or_a_huge_exposure_is_wild_too():
    prices, claims = patients_job("gamma"), patients_job("poisson")
    prices.y = prices.y.mask(prices.y.index == 7, 1e-12)
    with pytest.warns(rc.RoughcutWarning, match="In row 8, the target"):
        assert prices.fit().score(prices.X, prices.y) > 0.4
    clean, years = claims.fit().predict(claims.X), claims.more["exposure"]
    with pytest.warns(rc.RoughcutWarning, match="In row 8, the exposure"):
        model = learner("poisson").fit(claims.X, claims.y, exposure=years.mask(years.index == 7, 9999))
    assert model.predict(claims.X).mean() == pytest.approx(clean.mean(), rel=0.05)
    fleet = np.where(years.index == claims.y.argmax(), 1000, 1)
    with warnings.catch_warnings(action="error", category=rc.RoughcutWarning):
        learner("poisson").fit(claims.X, claims.y * fleet, exposure=years * fleet)


def test_a_wild_value_stays_out_of_the_intervals_and_is_set_apart_in_the_score():
    job = patients_job("squared", 300)
    frame = job.frame.assign(cost=job.y.mask(job.y.index == 7, 1e7))
    result = rc.fit(frame, "cost", n_jobs=1)
    estimator = learner("squared", intervals=True).fit(job.X, frame.cost)
    assert max(own.predict_interval(job.X, 0.99).max() for own in (result.rules, estimator)) < 20
    assert result.evaluation.score < 0.1 < 0.4 < result.evaluation.tame.score
    assert "without 1 wild value" in str(result)


def test_durations_count_in_days():
    job = patients_job("survival")
    model = learner("survival").fit(job.X, job.y.assign(days=pd.to_timedelta(job.y.days, "D")))
    for times in (pd.to_timedelta([50], "D"), [pd.Timedelta(days=50)], np.array([50], "m8[D]"), 50):
        assert model.predict_survival(job.X, times) == pytest.approx(job.fit().predict_survival(job.X, [50]))


def test_counts_over_an_exposure_are_scored_with_it():
    job = patients_job("poisson")
    model = job.fit()
    assert model.score(job.X, job.y, **job.more) == pytest.approx(r2_score(job.y, model.predict(job.X, **job.more)))
    with pytest.raises(rc.RoughcutError, match="needs one too"):
        model.score(job.X, job.y)


@each_kind
def test_a_copy_of_the_target_gets_a_note(kind):
    job = patients_job(kind)
    copy = (job.y.days / 30.4).round(1) if kind == "survival" else job.y * (1 + job.X.age * (kind == "poisson"))
    with pytest.warns(rc.RoughcutWarning, match="all but copied by 'copy'"):
        learner(kind).fit(job.X.assign(copy=copy), job.y)


@pytest.mark.parametrize(("kind", "shift"), [("squared", 0), ("squared", 1e12), ("gamma", 0)])
@pytest.mark.parametrize("scale", [1e-9, 1e12])
def test_the_units_of_the_target_do_not_matter(kind, scale, shift):
    job, scale = patients_job(kind), 1 if shift else scale
    found, plain = learner(kind).fit(job.X, job.y * scale + shift), job.fit()
    assert (found.predict(job.X) - shift) / scale == pytest.approx(plain.predict(job.X), rel=0.03)
    assert "nan" not in str(found.rules_)


@pytest.mark.parametrize("kind", ["squared", "gamma", "poisson"])
@pytest.mark.parametrize("value", [3.0, 0.1, 1234.5678, 1e-9])
def test_a_constant_is_predicted(kind, value):
    model = learner(kind).fit(uniform(100), np.full(100, value))
    assert len(model.rules_) == 0
    assert model.predict(uniform(3)) == pytest.approx(value, rel=1e-6, abs=0)


ONES = np.ones(30)


def but(value):
    return [*ONES[:4], value, *ONES[5:]]


@pytest.mark.parametrize(
    ("kind", "y", "more", "message"),
    [
        ("squared", but("n/a?"), {}, r"row 5, the target is 'n/a\?', but it must hold numbers"),
        ("squared", but(np.inf), {}, "row 5.*finite"),
        ("squared", ONES, {"exposure": ONES}, "loss='poisson'"),
        ("gamma", but(0), {}, "row 5.*above zero"),
        ("poisson", but(-1), {}, "row 5.*cannot be negative"),
        ("poisson", ONES, {"exposure": but(0)}, "row 5, the exposure is 0, but its count is above zero"),
        ("poisson", ONES, {"exposure": but(-2)}, "exposure cannot be negative"),
        ("poisson", ONES, {"exposure": ONES[1:]}, "equally long"),
        ("poisson", 0 * ONES, {}, "no events"),
        ("survival", ONES, {}, "two columns"),
        ("survival", np.c_[but(-1), ONES], {}, "row 5.*time cannot be negative"),
        ("survival", np.c_[ONES, np.arange(30) % 3], {}, "3 different values"),
        ("survival", np.c_[ONES, np.arange(30) % 2 + 1], {}, "Say which value"),
        ("survival", np.c_[ONES, 0 * ONES], {}, "No row has the event"),
        ("survival", {"days": ONES, "alive": np.arange(30) % 2}, {}, "Say which value"),
        ("survival", {"days": ONES, "died": ["yes", None] * 15}, {}, "only 'yes' and missing values"),
    ],
)
def test_bad_targets_are_refused(kind, y, more, message):
    with pytest.raises(rc.RoughcutError, match=message):
        learner(kind).fit(uniform(30), y, **more)


@pytest.mark.parametrize(
    ("words", "positive"),
    [
        (("Dead", "alive"), None),
        (("relapse", "censored"), None),
        ((1, 0), None),
        ((2, 1), 2),
        ((0, 1), 0),
        (("A", "B"), "A"),
    ],
)
def test_events_may_be_written_in_any_way(words, positive):
    job = patients_job("survival", 200)
    y = job.y.assign(died=np.where(job.y.died, *words))
    model = learner("survival", positive=positive).fit(job.X, y)
    assert model.predict(job.X) == pytest.approx(job.fit().predict(job.X))
    assert rc.evaluate(model, job.X, y, cv=2).score == rc.evaluate(job.fit(), job.X, job.y, cv=2).score


def test_rows_without_a_count_or_any_exposure_are_left_out():
    job = patients_job("poisson", 200)
    years = job.more["exposure"].mask((job.y == 0) & (job.y.index < 50), 0)
    with pytest.warns(rc.RoughcutWarning, match="without any exposure"):
        model = learner("poisson").fit(job.X, job.y, exposure=years)
    assert model.rules_.support == (years > 0).sum() < 200
    assert model.predict(job.X, exposure=years).sum() == pytest.approx(job.y.sum(), rel=0.01)


@pytest.mark.parametrize("kind", ["squared", "gamma"])
def test_intervals_hold_what_they_claim_for_low_and_high_predictions(kind):
    old, new = (job_of("gamma", X := uniform(n_rows, seed=n_rows), X.a0 / 100, n_rows) for n_rows in (3000, 20_000))
    model = learner(kind, intervals=True).fit(old.X, old.y)
    for level in (0.5, 0.85, 0.95):
        low, high = model.predict_interval(new.X, level).T
        inside = (low <= new.y) & (new.y <= high)
        assert inside.mean() == pytest.approx(level, abs=0.025)
        assert inside.groupby(new.X.a0 > 100).mean().tolist() == pytest.approx([level] * 2, abs=0.05)
    with pytest.raises(rc.RoughcutError, match="intervals=True"):
        old.fit().predict_interval(new.X)
