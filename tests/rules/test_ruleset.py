import functools
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, RULE_LEARNERS, each_rule_learner, patients, quietly
from hypothesis import given
from hypothesis import strategies as st

import roughcut as rc
from roughcut.rules import Decision, First, Premise, Sum, Vote
from roughcut.rules.model.links import Logit, Softmax
from roughcut.rules.model.rule import rule_for_one_class
from roughcut.table import Attribute
from roughcut.table.schema import Schema
from roughcut.table.target import Classes

pytestmark = quietly

X, KIND = Attribute("x", "number"), Attribute("kind", "category")
HIGH, LOW, RED = rc.Condition(X, low=5), rc.Condition(X, high=2, missing=True), rc.Condition(KIND, values=("red",))
ROWS = pd.DataFrame({"x": [6, 6, 5, np.nan], "kind": ["red", "blue", "blue", "red"]})
MODELS = ROOT / "tests" / "models"


TARGET, RATES = Classes(("a", "b")), (0.6, 0.4)


def model(combiner, **decision):
    return rc.RuleSet(
        combiner=combiner,
        schema=Schema.plain((X, KIND)),
        target=TARGET,
        tally=(6, 4),
        decision=Decision(**{"base_rates": RATES, "preference": (0, 1), "positive": 1} | decision),
    )


def rule(conditions, label, *scores, counts=(0, 0)):
    return rc.Rule(Premise(conditions), scores, TARGET.summary(counts, TARGET.position(label)))


def voter(conditions, label, weight=1, at_least=None, counts=(0, 0)):
    return rule_for_one_class(Premise(conditions, at_least), weight, TARGET.summary(counts, TARGET.position(label)))


def chances(rules):
    return rules.predict_proba(ROWS)[:, 1].tolist()


SUMMED = model(Sum((rule((HIGH,), "b", 2), rule((RED,), "a", -0.5)), (-1,), Logit(1)))


def test_the_first_rule_that_matches():
    table = model(First((rule((RED,), "b", 0.1, 0.9), rule((HIGH,), "a", 0.8, 0.2)), RATES))
    assert chances(table) == [0.9, 0.2, 0.4, 0.9]
    assert table.explain(ROWS).rule.tolist() == [1, 2, 0, 1]
    assert [(own.decision, own.scores) for own in table.with_threshold(0.2)] == [("b", (0.1, 0.9)), ("b", (0.8, 0.2))]


def test_a_sum_of_log_odds():
    totals = np.array([0.5, 1, -1, -1.5])
    assert chances(SUMMED) == pytest.approx(1 / (1 + np.exp(-totals)))
    assert SUMMED.explain(ROWS).groupby("row").contribution.sum().tolist() == totals.tolist()


def test_another_positive_class_rewrites_no_weight():
    cautious = SUMMED.with_threshold(0.25)
    turned = cautious.with_threshold("same", positive="a")
    assert (turned.positive, turned.threshold, turned.combiner) == ("a", 0.75, SUMMED.combiner)
    assert turned.predict(ROWS).tolist() == cautious.predict(ROWS).tolist() == ["b", "b", "b", "a"]
    assert "The probability of class = b is" in " ".join(str(turned).split())
    assert "Predict class = a where its probability is at least 0.75" in str(turned)


def test_the_design_has_a_column_for_each_rule():
    design = SUMMED.design(ROWS.set_axis(list("pqrs")))
    assert design.to_dict("list") == {"rule_1": [1, 1, 0, 0], "rule_2": [1, 0, 0, 1]}
    assert list(design.index) == list("pqrs")
    assert 1 / (1 + np.exp(1 - design.to_numpy() @ [own.weight for own in SUMMED])) == pytest.approx(chances(SUMMED))


def test_a_vote_then_a_partial_vote():
    rules = voter((HIGH, RED), "b", 4), voter((LOW, rc.Condition(KIND, values=("blue",))), "a", 12)
    voting = model(Vote((rules,), RATES, partial_matching=True))
    assert chances(voting) == [1, 0.25, 0, 0.25]
    assert voting.explain(ROWS[:2])[["rule", "contribution"]].to_numpy().tolist() == [[1, 4], [1, 2], [2, 6]]


def test_a_mean_of_votes_that_may_abstain():
    vote = Vote(((voter((HIGH, LOW, RED), "b", 3, at_least=2), voter((HIGH,), "a")), (voter((RED,), "a"),)), RATES)
    voting = model(vote, abstain_label="?")
    assert chances(voting) == [0.375, 0, 0.4, 0.5]
    assert voting.predict(ROWS).tolist() == ["a", "a", "?", "a"]
    assert model(vote, preference=(1, 0)).predict(ROWS)[3] == "b"


@pytest.mark.parametrize(
    "build",
    [
        lambda: model(Sum((rule((HIGH,), "b", 1, 2),), (0,), Logit(1))),
        lambda: model(Sum((rule((HIGH,), "b", np.nan),), (0,), Logit(1))),
        lambda: model(Sum((), (0,), Softmax())),
        lambda: model(First((rule((HIGH,), "b", 0.5, 0.6),), RATES)),
        lambda: model(Vote(((voter((HIGH,), "b", -1),),), RATES)),
        lambda: model(Vote(((voter((HIGH,), "b", at_least=2),),), RATES)),
        lambda: model(Vote(((voter((rc.Condition(Attribute("z", "number"), 1),), "b"),),), RATES)),
        lambda: model(Vote(((voter((rc.Condition(X, 5, 2),), "b"),),), RATES)),
        lambda: model(Vote(((voter((rc.Condition(KIND, 5),), "b"),),), RATES)),
        lambda: model(SUMMED.combiner, positive=None, threshold=0.5),
        lambda: model(SUMMED.combiner, positive=2),
        lambda: model(SUMMED.combiner, preference=(0, 0)),
        lambda: replace(SUMMED, tally=(0, 0)),
        lambda: replace(SUMMED, target=Classes(("p", "q"))),
        lambda: replace(SUMMED, schema=Schema.plain((X, KIND, X))),
    ],
)
def test_an_impossible_model_cannot_be_built(build):
    with pytest.raises(rc.RoughcutError):
        build()


def test_figures_of_a_rule():
    frame = model(Vote(((voter((HIGH,), "b", counts=(1, 3)),),), RATES)).to_frame().iloc[0]
    assert (frame.support, frame.plausibility, frame.coverage, frame.certain) == (4, 0.75, 0.75, False)
    assert (frame.plausibility_low, frame.plausibility_high) == pytest.approx((0.3006, 0.9544), abs=1e-4)


def test_a_rule_shows_itself_briefly():
    short, long = voter((HIGH,), "b", 2, counts=(1, 3)), voter((HIGH, RED) * 40, "b")
    assert repr(short) == "<Rule: IF x > 5 THEN b; weight 2, support 4>"
    assert len(repr(long)) < 160
    assert "<td>0.75</td>" in short._repr_html_()
    assert "IF x &gt; 5" in short._repr_html_()


@pytest.mark.parametrize("size", [0, 1, 11, 44])
@pytest.mark.parametrize(
    "combine", [lambda own: First(own, RATES), lambda own: Sum(own, (0, 0), Softmax()), lambda own: Vote((own,), RATES)]
)
def test_models_of_any_size_print_and_predict(size, combine):
    sized = model(combine(tuple(voter((rc.Condition(X, low=at),), "b") for at in range(size))))
    assert str(sized).count("IF ") == sized.to_markdown().count("| x >") == len(sized.to_frame()) == size
    assert ("14 more rules" in repr(sized)) == (size == 44)
    assert set(sized.explain(ROWS).row) == {0, 1, 2, 3}
    assert sized.predict_proba(ROWS[:0]).shape == (0, 2)
    assert sized.design(ROWS).shape == (4, size)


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


@functools.cache
def saved_text(method, version):
    if version == 1:
        return (MODELS / f"format-1-{method}.json").read_text()
    with tempfile.TemporaryDirectory() as folder:
        RULE_LEARNERS[method]().fit(*patients(60)).rules_.save(f"{folder}/model.json")
        return Path(folder, "model.json").read_text()


@given(
    st.sampled_from(list(RULE_LEARNERS)),
    st.sampled_from([1, 2]),
    st.randoms(use_true_random=False),
    st.sampled_from([None, -1, 0, 1e308, "x", [], {}, [0], True]),
)
def test_a_damaged_model_is_refused_or_works(tmp_path_factory, method, version, random, value):
    content = place = json.loads(saved_text(method, version))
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
