"""Passes over all rows of a table that is longer than the sample."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from measured import each_kind, job_of
from plain import weighted as plain
from plain.weighted import logistic_regression
from scipy.special import expit

import roughcut as rc
from roughcut.learners.weighted import estimator
from roughcut.learners.weighted.every_row import admission, rounds
from roughcut.learners.weighted.every_row.grid import SIDE, fill_pairs
from roughcut.learners.weighted.every_row.kernels import add_up_parts, best_box, fill_slope
from roughcut.learners.weighted.every_row.partitions import EvenPartition, indexed
from roughcut.table import Attribute, Column
from roughcut.table import cases as cases_module
from roughcut.table.partition import Partition

N_ROWS = 200_000


@pytest.fixture
def small_sample(monkeypatch):
    """As if the table were ten times as long."""
    monkeypatch.setattr(estimator, "SEARCH_ROWS", 5000)


def long_table(n_rows=N_ROWS, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n_rows, 6)).round(4)).add_prefix("c")
    X["site"] = pd.Categorical.from_codes(rng.integers(0, 1500, n_rows), [f"s{at}" for at in range(1500)])
    X.loc[rng.random(n_rows) < 0.3, "c5"] = np.nan
    return X, rng.random(n_rows) < expit(3 * X.c0 - 4)


def classifier(**more):
    return rc.WeightedRuleClassifier(**{"random_state": 0, "positive": True} | more)


@pytest.mark.parametrize("seed", range(3))
def test_two_hundred_rows_in_a_million_get_their_rule(seed):
    X, y = long_table(1_000_000)
    hit = (X.c1 > 0.986) & (X.c2 > 0.986)
    model = classifier(random_state=seed).fit(X.drop(columns="site"), y | hit)
    assert (model.predict(X[hit]) == 1).mean() > 0.97
    assert (model.predict(X[~hit]) == 1).sum() < 10


PATTERNS = {
    "corner": lambda X: (X.c1 > 0.975) & (X.c2 < 0.025),
    "inner": lambda X: X.c1.between(0.4, 0.43) & X.c2.between(0.7, 0.73),
    "three": lambda X: (X.c1 > 0.9) & (X.c2 > 0.9) & (X.c3 < 0.09),
    "sliver": lambda X: X.c3.between(0.5, 0.5006),
    "category": lambda X: X.site == "s77",
    "gap": lambda X: X.c5.isna() & (X.c1 < 0.002),
}


@pytest.mark.parametrize("name", PATTERNS)
def test_a_rare_pattern_of_any_shape_is_found(name, small_sample):
    X, y = long_table()
    hit = PATTERNS[name](X)
    model = classifier().fit(X, y | hit)
    assert (model.predict(X[hit]) == 1).mean() > 0.9
    assert (model.predict(X[~hit]) == 1).sum() < 0.1 * hit.sum()


@each_kind
def test_a_rare_pattern_is_found_for_every_target(kind, small_sample):
    X = long_table()[0].drop(columns="site")
    hit = PATTERNS["corner"](X)
    model = job_of(kind, X, X.c0 + 2 * hit).fit()
    inside, outside = model.predict(X[hit]), model.predict(X[hit].assign(c1=0.5))
    effects = inside - outside if kind == "squared" else np.log(inside / outside)
    assert np.mean(np.abs(effects - 2) < 0.3) > 0.9


@pytest.mark.parametrize("seed", [3, 8])
def test_a_pocket_gets_its_rule_though_its_few_rows_in_the_sample_have_bent_the_others(seed, small_sample):
    X = long_table()[0].drop(columns="site")
    hit = PATTERNS["corner"](X)
    job = job_of("gamma", X, X.c0 + 2 * hit)
    model = rc.WeightedRuleRegressor(loss="gamma", random_state=seed).fit(job.X, job.y)
    assert np.median(np.log(model.predict(X[hit]) / 100) - X.c0[hit]) == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize("ordered", [False, True])
def test_a_rare_pattern_is_found_among_several_classes(ordered, small_sample):
    X = long_table()[0].drop(columns="site")
    hit, ranks = PATTERNS["corner"](X), np.digitize(X.c0 + np.random.default_rng(1).logistic(size=N_ROWS), [0.5, 2.5])
    y = pd.Series(pd.Categorical(np.where(hit, 2, ranks), ordered=ordered))
    assert (classifier(positive=None).fit(X, y).predict(X[hit]) == 2).mean() > 0.9


def test_the_weights_are_those_of_all_rows(small_sample):
    X, y = long_table()
    y |= (X.c3 > 0.5) & (np.random.default_rng(1).random(N_ROWS) < 0.1)
    rules = classifier().fit(X, y).rules_
    _, best = logistic_regression(rules.design(X), y)
    assert np.abs(rules.predict_proba(X)[:, 1] - best).mean() < 0.0015


def test_an_effect_too_faint_for_the_sample_is_found(small_sample):
    X = long_table()[0]
    model = classifier().fit(X, np.random.default_rng(2).random(N_ROWS) < expit(0.12 * (X.c1 > 0.5)))
    [rule] = model.rules_
    assert [own.name for own in rule.conditions] == ["c1"]
    assert abs(rule.weight) == pytest.approx(0.12, abs=0.03)
    assert str(model.routes_[0]).endswith("Passes over all rows then added 1 rule.")


@pytest.mark.parametrize("rate", [0.5, 0.005])
def test_noise_gets_no_rules(rate, small_sample):
    assert not classifier().fit(long_table()[0], np.random.default_rng(1).random(N_ROWS) < rate).rules_


def test_the_luck_of_groups_gets_no_rules(small_sample):
    rng = np.random.default_rng(0)
    groups = rng.integers(0, 1000, N_ROWS)
    X = pd.DataFrame(rng.random((1000, 3))[groups]).add_prefix("c").assign(own=rng.random(N_ROWS))
    model = classifier(keep_columns=True, copies=False).fit(
        X, rng.random(N_ROWS) < rng.random(1000)[groups], groups=groups
    )
    assert not model.rules_


@pytest.mark.parametrize(
    "constraint",
    [{"forbid": ["c1", "c2"]}, {"max_conditions": 1}, {"min_support": 1000}, {"monotone": {"c1": "down", "c2": "up"}}],
)
def test_an_added_rule_keeps_what_the_user_prescribed(constraint, small_sample):
    X, y = long_table()
    hit = PATTERNS["corner"](X)
    assert classifier(**constraint).fit(X, y | hit).predict_proba(X[hit])[:, 1].mean() < 0.4


@pytest.mark.filterwarnings("ignore:No rule names the code")
def test_an_added_rule_keeps_fixed_cuts_and_special_codes(small_sample):
    X, y = long_table()
    hit = PATTERNS["corner"](X)
    X.loc[X.c4 < 0.1, "c2"] = -7
    rules = classifier(fixed_cuts={"c1": [0.5, 0.97]}, special={"c2": [-7]}).fit(X, y | (hit & (X.c2 >= 0))).rules_
    [rule] = [rule for rule in rules if len(rule.conditions) == 2]
    assert rule.conditions[0].low == 0.97
    assert rule.support == ((X.c1 > 0.97) & X.c2.between(0, rule.conditions[1].high)).sum()


def test_at_the_limit_a_missed_rule_takes_the_place_of_a_weaker_one(small_sample):
    X = long_table()[0].drop(columns="site")
    hit = PATTERNS["corner"](X)
    job = job_of("squared", X, 3 * (X.c0 > 0.5) + 0.15 * (X.c3 > 0.5) + 6 * hit)
    assert [{own.name for own in rule.conditions} for rule in job.fit(max_rules=2).rules_] == [{"c0"}, {"c1", "c2"}]


def test_the_model_depends_on_neither_the_parts_nor_the_threads(small_sample, monkeypatch):
    X, y = long_table()
    y |= PATTERNS["corner"](X)
    first = classifier().fit(X, y).rules_
    monkeypatch.setattr(cases_module, "_PART_ROWS", 30_011)
    assert classifier(n_jobs=2).fit(X, y).rules_ == first


@pytest.mark.kernel
@given(st.integers(0, 10**6))
def test_the_sums_and_the_best_box_are_as_defined(seed):
    rng = np.random.default_rng(seed)
    codes, units = rng.choice([0, 1, 2, 3, SIDE - 1], (3, 40)).astype(np.uint8), rng.integers(-2, 3, 40)
    moments, pairs = np.column_stack([units, units**2]).astype(float), np.array([[2, 1], [2, 0], [2, 2], [0, 1]])
    moments *= rng.choice([1, 10**7])  # Too large to share a float.
    sums, singles = np.empty((4, SIDE, SIDE, 2)), np.zeros((SIDE, 2))
    fill_pairs(codes, pairs, moments, sums)
    for pair, own in zip(pairs.tolist(), sums, strict=True):
        assert {cell: tuple(own[cell]) for cell in np.ndindex(SIDE, SIDE) if own[cell].any()} == {
            cell: both for cell, both in plain.pair_sums(codes.tolist(), pair, moments.tolist()).items() if any(both)
        }
    add_up_parts(codes[2].astype(np.int32), moments, singles)
    expected = plain.pair_sums(codes.tolist(), (2, 0), moments.tolist())
    assert {cell: tuple(sums[1][cell]) for cell in expected} == expected
    assert singles.tolist() == sums[1].sum(axis=1).tolist()

    ranges, below = np.array([[0, 1], [0, 3], [2, 4], [3, SIDE]]), np.zeros((SIDE + 1, SIDE + 1, 2))
    below[1:, 1:] = sums[1].cumsum(axis=0).cumsum(axis=1)
    best = max(plain.box_chi_square(expected, first, second) for first in ranges for second in ranges)
    assert plain.box_chi_square(expected, *ranges[list(best_box(below, ranges, ranges))]) == pytest.approx(best)


@pytest.mark.kernel
def test_a_slopes_amounts_are_those_of_the_model():
    values, amounts = np.array([np.nan, -np.inf, 2, 3, 7, 9, np.inf, 5]), np.empty(8)
    cover = (values > 2) & (values != 5)
    fill_slope(cover, values, 2.0, 7.0, 2.0, amounts)
    assert amounts.tolist() == (cover * rc.Slope("x", 2, 7, 2).amounts(values)).tolist()


def test_rules_that_were_the_luck_of_the_sample_are_dropped(small_sample):
    X = long_table()[0].drop(columns="site")
    y = np.digitize(X.c0 + np.random.default_rng(1).logistic(size=N_ROWS), [0.5, 2.5])
    assert {own.name for rule in classifier(positive=None).fit(X, y).rules_ for own in rule.conditions} == {"c0"}


def test_one_search_finds_two_patterns_in_one_pair_of_columns(small_sample, monkeypatch):
    monkeypatch.setattr(rounds, "_ROWS_FOR_MORE_SEARCHES", 0)
    X, y = long_table()
    first, second = PATTERNS["corner"](X), (X.c1 < 0.025) & (X.c2 > 0.975)
    model = classifier().fit(X, y | first | second)
    assert (model.predict(X[first | second]) == 1).mean() > 0.9


def test_a_box_across_the_middle_of_two_columns_is_found():
    X, y = long_table(1_000_000)
    hit = X.c1.between(0.493, 0.507) & X.c2.between(0.243, 0.257)
    model = classifier().fit(X.drop(columns="site"), y | hit)
    assert (model.predict(X[hit]) == 1).mean() > 0.9


def test_such_a_box_is_found_among_twenty_columns():
    rng = np.random.default_rng(1)
    X = rng.random((1_000_000, 20))
    y = rng.random(len(X)) < expit(3 * X[:, 0] - 2 * (X[:, 1] > 0.5) - 2)
    hit = (np.abs(X[:, [5, 9]] - rng.uniform(0.2, 0.8, 2)) < 0.00707).all(axis=1)
    assert classifier(random_state=1).fit(X, y | hit).predict_proba(X[hit])[:, 1].mean() > 0.9


def test_a_rule_must_pay_to_stay_though_the_sample_has_all_of_a_rare_class(monkeypatch):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(300_000, 10))
    y = rng.random(len(X)) < np.exp(1.5 * (X[:, 0] > 1) + X[:, 1]) / 7700
    rules = classifier().fit(X, y).rules_
    assert {own.name for rule in rules for own in rule.conditions} >= {"x0", "x1"}
    monkeypatch.setattr(admission, "_STAYING", 0)
    assert len(rules) < len(classifier().fit(X, y).rules_)


def test_a_very_rare_class_does_not_shield_the_luck_of_the_others():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300_000, 10))
    y = np.where(rng.random(len(X)) < 1 / 3000, 2, rng.random(len(X)) < expit(X[:, 0]))
    assert {own.name for rule in classifier(positive=None).fit(X, y).rules_ for own in rule.conditions} == {"x0"}


@pytest.mark.kernel
@given(st.integers(0, 10**6))
def test_the_fast_codes_are_those_of_the_cuts(seed):
    rng = np.random.default_rng(seed)
    cuts = np.unique(rng.standard_cauchy(rng.integers(2, 30)) ** 3 + rng.choice([0, 1e15]))
    beside = [np.nextafter(cuts, way) for way in (-np.inf, np.inf)]
    values = np.concatenate([cuts, *beside, rng.normal(size=20), [np.nan, -np.inf, np.inf]])
    column = Column(Attribute("x", "number"), values)
    expected = [len(cuts) + 1 if np.isnan(value) else sum(cut < value for cut in cuts) for value in values]
    assert indexed(Partition(column.attribute, cuts)).codes(column).tolist() == expected
    even = EvenPartition(column.attribute, np.linspace(-1, 1, 5))
    assert even.codes(replace(column, values=np.array([-9, -0.7, 0.2, 0.9, np.inf, np.nan]))).tolist() == [
        0,
        1,
        3,
        4,
        5,
        6,
    ]


@pytest.mark.filterwarnings("ignore:The rules do not tell enough")
def test_a_long_table_names_as_many_postcodes_as_it_may():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 1000, 50_000)
    X, y = pd.DataFrame({"zip": [f"z{own}" for own in codes]}), (rng.random(1000) < 0.5)[codes]
    assert classifier().fit(X, y).score(X, y) > 0.6


def test_the_last_pass_counts_the_rows_of_the_rules(small_sample, monkeypatch):
    monkeypatch.delattr("roughcut.learners.weighted.assembly.tallies")
    X, y = long_table()
    y |= PATTERNS["corner"](X)
    rules = classifier().fit(X, y).rules_
    covers = rules.design(X).to_numpy().T != 0
    assert [rule.summary.counts for rule in rules] == [((own & ~y).sum(), (own & y).sum()) for own in covers]


def test_noise_in_which_only_the_rare_class_is_copied_gets_no_rules():
    X = np.random.default_rng(0).normal(size=(300_000, 10))
    X, y = np.vstack([X, *[X[:100]] * 9]), np.r_[np.arange(len(X)) < 100, np.ones(900, dtype=bool)]
    with pytest.warns(rc.RoughcutWarning, match="look like copies"):
        assert not len(classifier().fit(X, y).rules_)


@pytest.mark.parametrize("seed", [3, 7])
def test_a_condition_that_only_dodges_a_few_rows_of_the_sample_is_dropped(seed):
    rng, n_rows = np.random.default_rng(seed), 1_000_000
    X = pd.DataFrame({name: rng.normal(50, 10, n_rows).round(2) for name in "abcd"})
    X["k"] = pd.Categorical.from_codes(rng.integers(0, 4, n_rows), list("ABCDZ"))
    y = rng.random(n_rows) < expit((X.a.to_numpy() > 55) - 3)
    X.loc[n_rows - 200 :, "k"], y[-200:] = "Z", True
    rules = rc.WeightedRuleClassifier(random_state=seed).fit(X, y).rules_
    assert {condition.name for rule in rules for condition in rule.conditions} == {"a", "k"}


def test_a_thin_exception_that_is_real_stays(small_sample):
    X, rng = long_table()[0].drop(columns="site"), np.random.default_rng(1)
    is_excepted = (X.c0 > 0.5) & (X.c1 > 0.99)
    model = classifier().fit(X, rng.random(len(X)) < np.where((X.c0 > 0.5) & ~is_excepted, 0.9, 0.1))
    assert model.predict_proba(X[is_excepted])[:, 1].mean() == pytest.approx(0.1, abs=0.04)
