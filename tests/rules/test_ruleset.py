import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, RULE_LEARNERS, each_rule_learner, patients, quietly
from hypothesis import given
from hypothesis import strategies as st

import roughcut as rc
from roughcut.rules import Step
from roughcut.table import Attribute
from roughcut.table.schema import Schema

pytestmark = quietly

X, KIND = Attribute("x", "number"), Attribute("kind", "category")
HIGH, LOW, RED = rc.Condition(X, low=5), rc.Condition(X, high=2, missing=True), rc.Condition(KIND, values=("red",))
ROWS = pd.DataFrame({"x": [6, 6, 5, np.nan], "kind": ["red", "blue", "blue", "red"]})
MODELS = ROOT / "tests" / "models"


def model(rules, *steps, **settings):
    usual = {
        "schema": Schema.plain((X, KIND)),
        "classes": ("a", "b"),
        "class_counts": (6, 4),
        "fallback": (0.6, 0.4),
        "positive": "b",
    }
    return rc.RuleSet(rules=tuple(rules), steps=steps, **usual | settings)


def chances(rules):
    return rules.predict_proba(ROWS)[:, 1].tolist()


def test_the_first_rule_that_matches():
    rules = [rc.Rule((RED,), "b", probabilities=(0.1, 0.9)), rc.Rule((HIGH,), "a", probabilities=(0.8, 0.2))]
    table = model(rules, Step.over("first", 2))
    assert chances(table) == [0.9, 0.2, 0.4, 0.9]
    assert table.explain(ROWS).rule.tolist() == [1, 2, 0, 1]
    assert [rule.decision for rule in table.with_threshold(0.2)] == ["b", "b"]


def test_a_sum_of_log_odds():
    summed = model(
        [rc.Rule((HIGH,), "b", weight=2), rc.Rule((RED,), "a", weight=-0.5)], Step.over("log-odds", 2, (0, -1))
    )
    totals = np.array([0.5, 1, -1, -1.5])
    assert chances(summed) == pytest.approx(1 / (1 + np.exp(-totals)))
    assert summed.explain(ROWS).groupby("row").contribution.sum().tolist() == totals.tolist()
    turned = summed.with_threshold(0.3).adjusted(positive="a")
    assert chances(turned) == pytest.approx(chances(summed))
    assert (turned.threshold, turned[0].weight) == (0.7, -2)


def test_a_vote_then_a_partial_vote():
    rules = [rc.Rule((HIGH, RED), "b", weight=4), rc.Rule((LOW, rc.Condition(KIND, values=("blue",))), "a", weight=12)]
    assert chances(model(rules, Step.over("vote", 2), Step.over("partial-vote", 2))) == [1, 0.25, 0, 0.25]


def test_a_mean_of_votes_that_may_abstain():
    rules = [rc.Rule((HIGH, LOW, RED), "b", weight=3, at_least=2), rc.Rule((HIGH,), "a"), rc.Rule((RED,), "a")]
    voting = model(rules, Step("vote", ((0, 1), (2,))), abstain_label="?")
    assert chances(voting) == [0.375, 0, 0.4, 0.5]
    assert voting.predict(ROWS).tolist() == ["a", "a", "?", "a"]
    assert replace(voting, tie_order=("b", "a")).predict(ROWS)[3] == "b"


def test_figures_of_a_rule():
    frame = model([rc.Rule((HIGH,), "b", {"a": 1, "b": 3})], Step.over("vote", 1)).to_frame().iloc[0]
    assert (frame.support, frame.plausibility, frame.coverage, frame.certain) == (4, 0.75, 0.75, False)
    assert (frame.plausibility_low, frame.plausibility_high) == pytest.approx((0.3006, 0.9544), abs=1e-4)


@pytest.mark.parametrize("size", [0, 1, 11, 44])
@pytest.mark.parametrize("kind", ["first", "log-odds", "vote"])
def test_models_of_any_size_print_and_predict(size, kind):
    rules = [rc.Rule((rc.Condition(X, low=at),), "b", probabilities=(0.5, 0.5)) for at in range(size)]
    sized = model(rules, Step.over(kind, size, (0, 0) if kind == "log-odds" else None))
    assert str(sized).count("IF ") == sized.to_markdown().count("| x >") == len(sized.to_frame()) == size
    assert ("24 more rules" in repr(sized)) == (size == 44)
    assert set(sized.explain(ROWS).row) == {0, 1, 2, 3}
    assert sized.predict_proba(ROWS[:0]).shape == (0, 2)


@pytest.mark.parametrize("method", RULE_LEARNERS)
def test_models_saved_in_format_1_still_open(method):
    saved, expected = (
        rc.RuleSet.load(MODELS / f"format-1-{method}.json"),
        rc.read_table(MODELS / "format-1-predictions.csv"),
    )
    assert saved.predict_proba(expected)[:, 0] == pytest.approx(expected[f"{method} probability"], abs=1e-12)
    assert saved.predict(expected).tolist() == expected[f"{method} prediction"].tolist()


@each_rule_learner
def test_a_model_file_is_strict_json_without_rows(make, tmp_path):
    X, y = patients(100)
    make().fit(X.assign(name=[f"person {at}" for at in range(100)]), y).rules_.save(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text()
    assert json.loads(text, parse_constant=pytest.fail)["format"] == 2
    assert "person" not in text
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]


@pytest.mark.parametrize(
    "content",
    [b"", b"{", b"[1]", b'{"format": 1}', b"\x80\x04pickle", b'{"a":' * 100_000],
    ids=lambda own: repr(own[:12]),
)
def test_what_is_no_model_is_refused(content, tmp_path):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(rc.RoughcutError, match="damaged or is not a roughcut model"):
        rc.RuleSet.load(tmp_path / "model.json")


def test_a_later_format_is_named(tmp_path):
    (tmp_path / "model.json").write_text('{"format": 3}')
    with pytest.raises(rc.RoughcutError, match=r"format 3.*Upgrade"):
        rc.RuleSet.load(tmp_path / "model.json")


@given(
    st.sampled_from(list(RULE_LEARNERS)),
    st.randoms(use_true_random=False),
    st.sampled_from([None, -1, 0, 1e308, "x", [], {}, [0], True]),
)
def test_a_damaged_model_is_refused_or_works(tmp_path_factory, method, random, value):
    content = place = json.loads((MODELS / f"format-1-{method}.json").read_text())
    while True:
        key = random.choice(list(place) if isinstance(place, dict) else range(len(place)))
        if not (isinstance(place[key], dict | list) and place[key] and random.random() < 0.85):
            break
        place = place[key]
    place[key], path = value, tmp_path_factory.mktemp("model") / "model.json"
    path.write_text(json.dumps(content))
    try:
        loaded = rc.RuleSet.load(path)
        found = loaded.predict_proba(patients(20)[0])
    except rc.RoughcutError:
        return
    assert found.sum(axis=1) == pytest.approx(1)
    assert all([str(loaded), loaded.to_sql(), loaded.to_python(), loaded.to_markdown()])
