"""`refit` against independent fits and known truths."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import patients, python, quietly
from hypothesis import given, settings
from hypothesis import strategies as st
from measured import each_kind, job_of, learner
from scipy.optimize import minimize
from scipy.special import expit, softmax

import roughcut as rc

pytestmark = quietly
RULES = ["IF a > 0", "IF kind = x", "IF b > 0 THEN {}, for each 1 of b above 0, up to 2"]
WEIGHTS = np.array([0.8, -0.6, 0.4])


def table(n_rows, seed=0):
    """Rows, and the amount of each of the `RULES` in them."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"a": rng.normal(size=n_rows), "b": rng.normal(size=n_rows), "kind": rng.choice(list("xyz"), n_rows)}
    )
    return X, np.column_stack([X.a > 0, X.kind == "x", X.b.clip(0, 2)]).astype(float), rng


def bare(X, y):
    return rc.WeightedRuleClassifier(max_rules=0, random_state=0).fit(X[:200], y[:200]).rules_


def weights(rules):
    return np.array([rule.weight for rule in rules])


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([None, 0.25, 1.5]))
def test_new_rules_get_the_weights_of_a_ridge_logistic_regression(seed, fixed):
    X, design, rng = table(400, seed)
    y, counts = (rng.random(400) < expit(design @ WEIGHTS)).astype(int), rng.integers(1, 4, 400)
    lines = ["IF a > 0" if fixed is None else f"{fixed} fixed IF a > 0", RULES[1]]
    found = bare(X, y).with_rules(lines).refit(X, y, counts)

    def loss(own):
        totals = own[0] + design[:, :2] @ [own[1] if fixed is None else fixed, own[2]]
        return counts @ (np.logaddexp(0, totals) - y * totals) + 0.15 * own[1:] @ own[1:]

    base, first, second = minimize(loss, np.zeros(3)).x
    assert [*found.combiner.base, *weights(found)] == pytest.approx([base, fixed or first, second], abs=0.02)


@each_kind
def test_the_true_weights_of_a_measured_target_are_found(kind):
    X, design, _ = table(6000)
    job = job_of(kind, X, design @ WEIGHTS)
    rules = learner(kind, max_rules=0).fit(X, job.y, **job.more).rules_
    higher = {"survival": "the risk", "poisson": "the rate of claims"}.get(kind, "cost") + " is higher"
    found = rules.with_rules([line.format(higher) for line in RULES]).refit(X, job.y, **job.more)
    assert weights(found) == pytest.approx(WEIGHTS, abs=0.08)
    if kind == "survival":
        time, truth = found.combiner.link.curve.times[2], np.exp(design @ WEIGHTS) / 100
        assert found.predict_survival(X, [time])[:, 0] == pytest.approx(np.exp(-time * truth), abs=0.05)
    else:
        assert found.predict(X, **job.more).mean() == pytest.approx(job.y.mean(), rel=0.01)


def test_ordered_classes_get_their_true_weights_and_thresholds():
    X, design, rng = table(8000)
    ranks = np.searchsorted([-0.5, 1.0], design @ WEIGHTS + rng.logistic(size=len(X)))
    y = pd.Series(pd.Categorical.from_codes(ranks, ["low", "mid", "high"], ordered=True))
    found = bare(X, y).with_rules([line.format("a higher class") for line in RULES]).refit(X, y)
    assert weights(found) == pytest.approx(WEIGHTS, abs=0.1)
    assert found.combiner.link.thresholds == pytest.approx([-0.5, 1.0], abs=0.1)


def test_many_classes_get_their_true_probabilities():
    X, design, rng = table(8000)
    truth = softmax(np.column_stack([design[:, 0], -design[:, 1], design[:, 1]]), axis=1)
    y = np.array(list("pqr"))[(rng.random((len(X), 1)) > truth.cumsum(axis=1)).sum(axis=1)]
    found = bare(X, y).with_rules(["IF a > 0 THEN p", "IF kind = x"]).refit(X, y)
    assert found.predict_proba(X) == pytest.approx(truth, abs=0.03)
    assert found[0].scores[1:] == (0, 0)


@pytest.fixture(scope="module")
def model():
    X, design, rng = table(3000)
    y = (rng.random(len(X)) < expit(design @ WEIGHTS)).astype(int)
    return bare(X, y).with_rules(RULES[:2]).refit(X, y), X, y


def test_the_weights_follow_rows_that_have_changed_but_do_not_turn_round(model):
    X, design, rng = table(8000, seed=1)
    y = (rng.random(len(X)) < expit(design @ [2, 0.5, 0] - 2)).astype(int)
    with pytest.warns(rc.RoughcutWarning, match='Rule 2 .*kind = "x".* no effect in the stated direction'):
        found = model[0].refit(X, y)
    assert weights(found) == pytest.approx([2, 0], abs=0.12)
    assert found.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.003)
    assert found.tally == tuple(np.bincount(y))
    assert found.with_rules(RULES[:2]).refit(X, y)[1].weight == pytest.approx(0.5, abs=0.12)


def test_a_column_that_was_not_used_is_learned_from_the_rows(model):
    rules, X, y = model
    X = X.assign(kind=X.kind.mask(X.index < 8))
    found = bare(X, y).with_rules("IF kind in {x, z}").refit(X, y)
    own = found.schema["kind"]
    assert (own.categories, own.typical, own.fills_gaps) == (("x", "y", "z"), X.kind.mode()[0], True)
    assert not rules.with_rules(rules[:1]).refit(X, y).schema["kind"].categories


def test_a_category_that_is_new_to_the_model_must_be_in_the_rows(model):
    rules, X, y = model
    edited, newer = rules.with_rules([*rules, "IF kind = w"]), X.assign(kind=X.kind.mask(X.index < 90, "w"))
    assert edited.refit(newer, y)[2].support == 90
    with pytest.raises(rc.RoughcutError, match="Rule 3: There is no category of 'kind' called 'w'"):
        edited.refit(X, y)


def test_rules_that_the_rows_cannot_weigh(model):
    rules, X, y = model
    for line, cause in (("IF a > 99", "matches no row"), ("IF a > -99", "matches every row")):
        with pytest.raises(rc.RoughcutError, match=f"Rule 3 .* {cause}"):
            rules.with_rules([*rules, line]).refit(X, y)
    with pytest.warns(rc.RoughcutWarning, match="matches no row, so it keeps its weight"):
        assert rules.refit(X[X.a <= 0], y[X.a <= 0])[0].weight == rules[0].weight
    with pytest.warns(rc.RoughcutWarning, match="divides the rows just as rule 1 does"):
        twice = rules.with_rules([*rules, "IF a <= 0"]).refit(X, y)
    assert twice.predict_proba(X) == pytest.approx(rules.predict_proba(X), abs=0.01)


def test_special_codes_stay_outside_an_added_range(model):
    _, X, y = model
    X = X.assign(b=X.b.mask(X.index < 300, -7))
    rules = rc.WeightedRuleClassifier(max_rules=0, special={"b": [-7]}).fit(X, y).rules_
    found = rules.with_rules("IF b <= 0\nIF b = -7").refit(X, y)
    assert [rule.support for rule in found] == [(X.b[300:] <= 0).sum(), 300]


def test_what_was_measured_is_dropped_and_the_threshold_stays(model):
    rules, X, y = model
    found = replace(rules.with_threshold(0.3), quality={"auc": 0.9}, validation="folds").refit(X, y)
    assert (found.quality, found.validation, found.threshold) == ({}, "", 0.3)


def test_the_rows_need_not_have_the_columns_of_dropped_rules(model):
    rules, X, y = model
    assert rules.with_rules(rules[:1]).refit(X[["a"]], y)[0].weight == pytest.approx(0.8, abs=0.15)
    assert len(rules.with_rules([]).refit(X, y)) == 0


def test_refusals(model):
    rules, X, y = model
    with pytest.raises(rc.RoughcutError, match="No row has the class 0"):
        rules.refit(X[y == 1], y[y == 1])
    with pytest.raises(rc.RoughcutError, match="exposure is for counts"):
        rules.refit(X, y, exposure=2)
    X, y = patients(60)
    with pytest.raises(rc.RoughcutError, match="bit-string are not counted"):
        rc.BitStringClassifier(population_size=12, random_state=0).fit(X, y).rules_.refit(X, y)


def test_editing_alone_loads_no_learner(model, tmp_path):
    model[0].save(path := tmp_path / "model.json")
    python(
        f"import sys, roughcut as rc; m = rc.RuleSet.load({str(path)!r}); m.with_rules(str(m)); "
        "assert not {'numba', 'sklearn'} & set(sys.modules)"
    )


def test_a_list_is_calibrated_on_rows_with_another_rate():
    X, y = patients(1500)
    rules = rc.RoughSetClassifier(positive="ill", random_state=0).fit(X[:1000], y[:1000]).rules_
    kept = (X.index >= 1000) & ((y == "well") | (X.index % 4 == 0))
    risks = rules.refit(X[kept], y[kept]).predict_proba(X[kept])[:, 0]
    assert risks.mean() == pytest.approx((y[kept] == "ill").mean(), abs=0.003)


def test_a_rule_of_a_list_is_not_turned_round():
    X, _, rng = table(400)
    y = np.where(X.a + rng.normal(size=400) > 0, "bad", "good")
    rules = rc.RoughSetClassifier(random_state=0).fit(X, y).rules_
    for label in ("bad", "good"):
        assert rules.with_rules(f"IF a > 0 THEN {label}")[0].decision == label
    assert rules.with_rules("IF a > 0 THEN bad").refit(X, y)[0].decision == "bad"
    with pytest.raises(rc.RoughcutError, match=r"Line 1 .* is to predict good"):
        rules.with_rules("IF a > 0 THEN good").refit(X, y)
    with pytest.warns(rc.RoughcutWarning, match="rule 1 now predicts"):
        rules.refit(X, np.where(y == "bad", "good", "bad"))


def test_gaps_and_reasons_follow_the_typical_value_of_newer_rows():
    X = pd.DataFrame({"k": np.arange(900) % 9})
    y = X.k + np.random.default_rng(0).logistic(size=900) > 5
    with pytest.warns(rc.RoughcutWarning, match="k from 4 to 6"):
        rules = rc.WeightedRuleClassifier(random_state=0).fit(X, y).rules_.refit(X + 2, y)
    assert rules.predict_proba({"k": [None]}).tolist() == rules.predict_proba({"k": [6]}).tolist()
    assert rules.reasons({"k": [5, 6, 7]}).reason.tolist() == ["k is above the typical 6"]


def test_a_moved_cut_is_one_changed_rule():
    X, _, rng = table(400)
    X["y"] = X.a + rng.normal(size=400) > 0
    old = bare(X.drop(columns="y"), X.y).with_rules(["IF a > 0.13", "IF a > 1.1", "IF b > 0"]).refit(X, X.y)
    result = rc.refit(old, X, "y", rules=["IF a > 1", "IF a > 0", "IF b <= 1"])
    assert ([own["was"] for own in result.to_dict()["rules"]], result.to_dict()["dropped"]) == ([2, 1, None], [3])
    assert "was a > 0.13" in str(result)
