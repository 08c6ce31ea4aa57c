"""Changes against trying every row that there can be."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import RULE_LEARNERS, patients, quietly
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import EVERY_ROW, SPREADS, SUMS, TYPICAL, VALUES, made_up
from measured import each_kind, patients_job

import roughcut as rc
from roughcut.rules import Condition, Premise
from roughcut.rules.changes import bounds, search
from roughcut.rules.changes.turning import NONE_CAN

pytestmark = quietly


def applied(X, changes):
    X = X.copy()
    for row, name, old, new in changes.dropna(subset="attribute").itertuples(index=False):
        cell = X.iloc[row, X.columns.get_loc(name)]
        assert pd.isna(cell) if old is None else cell == old
        X.iloc[row, X.columns.get_loc(name)] = new
    return X


def distances(old, new):
    """How many cells differ, how far in all, and whether only ordinary values come in; for rows that broadcast."""
    count, size, allowed = 0, 0.0, True
    for name, values in VALUES.items():
        numbering = {"nan": -1, "unseen": -2, "-7.0": -3} | {str(v): at for at, v in enumerate(values)}
        numbering |= {f"{v}.0": at for at, v in enumerate(values)} | {"None": -1}
        before, after = (np.vectorize(lambda cell, of=numbering: of[str(cell)])(own(name)) for own in (old, new))
        start = np.where(before == -1, TYPICAL[name], before) if name == "age" else before
        far = np.where((start < 0) | (name == "job"), 1, abs(after - start) / SPREADS.get(name, 2))
        count, size = count + (before != after), size + far * (before != after)
        allowed = allowed & ((before == after) | (after >= 0))
    return count, size, allowed


@pytest.mark.parametrize("kind", [*SUMS, "first", "vote"])
@settings(max_examples=max(settings().max_examples // 5, 5))
@given(st.integers(0, 10**6), st.sets(st.sampled_from(list(VALUES)), max_size=2), st.sampled_from("ABC"))
def test_the_fewest_and_then_the_smallest(kind, seed, fixed, to):
    model, X = made_up(seed, kind), EVERY_ROW[seed % 5 :: 5]
    to = {"A": "<=-0.17", "B": ">=0.33", "C": ">=1.01"}[to] if kind == "number" else min(to, model.classes[-1])

    def reach(rows):
        found = model.predict(rows)
        return found == to if kind != "number" else found <= float(to[2:]) if "<" in to else found >= float(to[2:])

    count, size, allowed = distances(lambda name: X[name].to_numpy()[:, None], lambda name: EVERY_ROW[name].to_numpy())
    for name in fixed:
        allowed &= X[name].map(str).to_numpy()[:, None] == EVERY_ROW[name].map(str).to_numpy()
    least = np.where(allowed & reach(EVERY_ROW), 100 * count + size, np.inf).min(axis=1)
    changes = model.changes(X, to, fixed, among=EVERY_ROW)
    changed, can = applied(X, changes), np.isfinite(least)
    assert changes.row[changes.new == NONE_CAN].tolist() == np.flatnonzero(~can).tolist()
    assert reach(changed).tolist() == can.tolist()
    count, size, allowed = distances(lambda name: X[name].to_numpy(), lambda name: changed[name].to_numpy())
    assert allowed.all()
    assert (100 * count + size)[can] == pytest.approx(least[can])


@pytest.mark.parametrize("method", [*RULE_LEARNERS, "credit scale"])
def test_applying_them_turns_every_learner(method):
    X, y = patients(200)
    model = RULE_LEARNERS.get(method, RULE_LEARNERS["weighted"])().fit(X, y).rules_
    model = model.on_credit_scale() if method == "credit scale" else model.with_threshold(0.4)
    for rows in (X, X[:30]):
        changes = model.changes(rows, fixed="smoker")
        made, turned = changes.dropna(subset="attribute"), model.predict(applied(rows, changes)) != model.predict(rows)
        assert np.flatnonzero(turned).tolist() == made.row.unique().tolist()
        assert turned.mean() > 0.8
        assert set(changes.row) == set(range(len(rows)))
        assert "smoker" not in set(made.attribute)
        assert all(isinstance(age, int) and 18 <= age < 90 for age in made.new[made.attribute == "age"])
        assert all(day == day.normalize() for day in made.new[made.attribute == "seen"])


def test_only_values_that_occur():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"term": rng.choice([36, 60], 200)})
    model = rc.WeightedRuleClassifier(random_state=0).fit(X, X.term > 40).rules_
    assert (model.changes(X).new == 96 - X.term).all()
    assert model.changes({"term": 60}, among=X).to_numpy().tolist() == [[0, "term", 60, 36]]
    assert model.changes({"term": 60}, among={"term": [60]}).new.tolist() == [NONE_CAN]


def test_a_value_survives_a_column_of_single_precision():
    X = pd.DataFrame({"share": np.arange(200) % 20 / 20})
    model = rc.WeightedRuleClassifier(random_state=0, slopes=False).fit(X, X.share > 0.27).rules_
    rule = replace(model[0], premise=Premise((Condition(model.attributes[0], low=0.3),)))
    model, rows = replace(model, combiner=replace(model.combiner, rules=(rule,))), X[:20].astype(np.float32)
    assert (model.predict(model.changes(rows).new.to_frame("share").astype(np.float32)) != model.predict(rows)).all()


@each_kind
def test_a_bound_on_a_number(kind):
    job = patients_job(kind, 300)
    model = job.fit().rules_
    bound = float(np.median(model.predict(job.X)))
    changes = model.changes(job.X, f"<={bound}")
    assert changes.row.unique().tolist() == np.flatnonzero(model.predict(job.X) > bound).tolist()
    assert (model.predict(applied(job.X, changes)) <= bound).all()


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    X, y = patients(200)
    model = rc.WeightedRuleClassifier(random_state=0).fit(X, y).rules_
    monkeypatch.setattr(search, "MOST_TRIES", 0)
    with pytest.warns(rc.RoughcutWarning, match="too many ways"):
        changes = model.changes(X, "well")
    assert set(model.predict(applied(X, changes))) == {"well"}


def test_refusals():
    for kind, more, message in [
        ("many", {}, "Name the class"),
        ("two", {"to": "C"}, "'C'"),
        ("two", {"fixed": ["aeg"]}, "Did you mean 'age'"),
        ("number", {"to": 3}, "a bound such as"),
    ]:
        with pytest.raises(rc.RoughcutError, match=message):
            made_up(0, kind).changes(EVERY_ROW, **more)


def test_a_single_row_is_offered_only_a_term_that_loans_have():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"term": rng.choice([12, 36, 60], 600)})
    rules = rc.WeightedRuleClassifier(random_state=0).fit(X, np.where(X.term == 60, "bad", "good")).rules_
    assert rules.changes({"term": [60]}, to="good").new.tolist() == [36]


@pytest.mark.parametrize("slopes", [True, False])
def test_advice_is_round_in_range_and_the_same_among_any_rows(slopes):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"ratio": rng.uniform(10, 50, 1500), "loan": rng.integers(1000, 90_000, 1500)})
    X["when"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 10**8, 1500), "s")
    y = X.ratio / 10 + X.loan / 20_000 + 3 * (X.when > "2021-06-10") + rng.logistic(size=1500) > 7
    model = rc.WeightedRuleClassifier(slopes=slopes, random_state=0).fit(X, y).rules_
    changes = model.changes(X[:200])
    assert (model.predict(applied(X[:200], changes)) != model.predict(X[:200])).all()
    is_round = {"ratio": lambda new: new == round(new, 1), "loan": lambda new: isinstance(new, int) and not new % 10}
    is_round["when"] = lambda new: new == new.normalize()
    assert set(changes.attribute) == set(X)
    for _, name, _, new in changes.itertuples(index=False):
        assert is_round[name](new)
        assert X[name].min() <= new <= X[name].max()
    for row in range(10):
        assert model.changes(X[row : row + 1]).new.tolist() == changes.new[changes.row == row].tolist()


@pytest.mark.parametrize("kind", [*SUMS[:3], "first", "vote"])
@given(st.integers(0, 10**6))
@settings(max_examples=5)
def test_round_values_turn_whatever_any_value_can(kind, seed):
    model, X = made_up(seed, kind), EVERY_ROW[seed % 5 :: 5]
    found, best = (model.changes(X, "A", among=among) for among in (None, EVERY_ROW))
    assert found.row[found.new == NONE_CAN].tolist() == best.row[best.new == NONE_CAN].tolist()


def test_commas_part_fixed_columns():
    changes = made_up(0, "two").changes(EVERY_ROW, fixed=["age,job", "stage"])
    assert set(changes.attribute.dropna()) == {"debt"}


def test_among_many_classes_the_bounds_and_the_pieces_change_no_answer(monkeypatch):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 8, (1500, 3)), columns=list("abc"))
    model = rc.WeightedRuleClassifier(random_state=0).fit(X, (X.sum(axis=1) // 3).clip(1, 6)).rules_
    found = model.changes(X[:30], 3)
    assert set(model.predict(applied(X[:30], found))) == {3}
    monkeypatch.setattr(search, "_GAINS_AT_ONCE", 2000)
    assert model.changes(X[:30], 3).equals(found)
    monkeypatch.setattr(bounds, "_margins", lambda model, goal: [])
    assert model.changes(X[:30], 3).equals(found)
