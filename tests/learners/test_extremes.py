"""Very many categories, columns or classes."""

import warnings
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from measured import each_kind, job_of

import roughcut as rc
from roughcut.learners.unnamed_categories import explained_by_categories
from roughcut.learners.weighted import plan
from roughcut.table import Cases, Table
from roughcut.table.candidates import VERY_WIDE, candidate_partition, cut_columns


def notes_of(fit):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit()
    return [str(own.message) for own in caught if "categories of" in str(own.message)]


def postcodes(n_codes=1000, n_rows=20_000):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, n_codes, n_rows)
    return pd.DataFrame({"zip": [f"z{at}" for at in codes], "age": rng.normal(size=n_rows)}), rng.random(n_codes)[codes]


def test_postcodes_beyond_the_limit_are_pointed_out():
    X, risk = postcodes()
    [message] = notes_of(lambda: rc.WeightedRuleClassifier(random_state=0).fit(X, risk < 0.5))
    assert all(words in message for words in ("1,000 categories of 'zip'", "limit of 253", "max_rules", "merge them"))


def test_the_rough_set_learner_learns_the_postcodes():
    X, risk = postcodes()
    model = rc.RoughSetClassifier(random_state=0)
    assert not notes_of(lambda: model.fit(X, risk < 0.3))
    assert model.score(X, risk < 0.3) > 0.98


@each_kind
def test_any_target_gets_the_note_but_only_with_cause(kind):
    X, risk = postcodes(n_rows=12_000)
    assert len(notes_of(job_of(kind, X, 6 * (risk - 0.5)).fit)) == 1
    assert not notes_of(job_of(kind, X, X.age / 2).fit)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(-5, 5), st.integers(1, 3)), min_size=2, max_size=8))
def test_what_categories_explain_is_a_sum_over_pairs_of_cases(rows):
    sites, residuals, counts = map(np.array, zip(*rows, strict=True))
    cases = Cases.of({"site": sites}, np.zeros(len(rows)), counts, check_target=False, weight_kind="counts")
    found = explained_by_categories(cases.table.columns[0], residuals[None] * 1.0, cases.weights, cases)[0]
    sites, residuals = np.repeat(sites, counts), np.repeat(residuals - np.average(residuals, weights=counts), counts)
    by_site = (residuals[sites == site] for site in set(sites))
    assert found == pytest.approx(sum(a * b / len(own) for own in by_site for a, b in permutations(own, 2)), abs=1e-9)


CELLS = st.sampled_from([0.0, 1.0, 1.0, 2.5, -3.0, 1e9, np.inf, np.nan])


@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=2, max_size=12), st.integers(2, 6))
def test_columns_are_cut_at_once_as_they_are_one_by_one(rows, n_parts):
    cases = Cases.of(np.array(rows), np.arange(len(rows)) % 2, check_target=False)
    for column, (partition, codes) in zip(cases.table, cut_columns(cases.table.columns, cases, n_parts), strict=True):
        assert partition.cuts.tolist() == candidate_partition(column, cases, n_parts).cuts.tolist()
        assert partition.n_parts <= n_parts
        parts = [partition.n_parts if np.isnan(value) else (value > partition.cuts).sum() for value in column.values]
        assert codes.tolist() == parts


def wide_table():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, VERY_WIDE + 500)).round(3)).add_prefix("g")
    return X.assign(g5=np.arange(30) % 3, g9=pd.Categorical(list("abcde") * 6)), np.arange(30) % 2


@pytest.mark.parametrize("learner", [rc.WeightedRuleClassifier, rc.RoughSetClassifier])
def test_a_very_wide_table_gives_its_one_telling_column_and_no_other(learner):
    X, y = wide_table()
    assert len(learner(random_state=0).fit(X, y).rules_) == 0
    X["g1234"] += 8 * y
    model = learner(random_state=0).fit(X, y)
    assert {own.name for rule in model.rules_ for own in rule.conditions} == {"g1234"}
    assert model.predict(X.iloc[:, ::-1]).tolist() == y.tolist()


def test_a_very_wide_frame_is_typed_as_its_columns_are():
    X = wide_table()[0]
    for wide, narrow in zip(Table.of(X), Table.of(X.iloc[:, :12]), strict=False):
        assert (wide.attribute, wide.values.tolist()) == (narrow.attribute, narrow.values.tolist())


@pytest.mark.parametrize("distance", [0, 3])
def test_many_classes_are_learned_unless_they_are_noise(distance, monkeypatch):
    monkeypatch.setattr(plan, "MANY_CLASSES", 50)
    rng, y = np.random.default_rng(0), np.arange(1200) % 60
    X = distance * rng.normal(size=(60, 6))[y] + rng.normal(size=(len(y), 6))
    model = rc.WeightedRuleClassifier(random_state=0).fit(X[:600], y[:600])
    if distance:
        assert "brief" in {route.name for route in model.routes_}
        assert model.score(X[600:], y[600:]) > 0.75
        assert rc.WeightedRuleClassifier(random_state=0, n_jobs=2).fit(X[:600], y[:600]).rules_ == model.rules_
    else:
        assert len(model.rules_) == 0
