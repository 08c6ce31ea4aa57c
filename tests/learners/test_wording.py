"""Conditions and figures read as a person would write them, for every learner."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import RULE_LEARNERS, each_rule_learner, patients, quietly

import roughcut as rc
from roughcut.evaluation.recurrence import recurrences
from roughcut.rules import Premise
from roughcut.rules.model.matching import Matcher, tallies
from roughcut.table import Cases

pytestmark = quietly


def households():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"children": rng.integers(0, 4, 400), "cars": rng.integers(0, 3, 400)})
    X["owner"] = rng.choice(["Yes", "No"], 400)
    return X, np.where((X.children == 1) | ((X.cars >= 2) & (X.owner == "Yes")), "buys", "leaves")


@each_rule_learner
def test_whole_numbers_and_positive_sets(make):
    X, y = households()
    rules = make().fit(X, y).rules_
    premises = " ".join(rules.to_frame().conditions)
    assert "children" in premises
    assert not re.search(r"\d\.\d|is not", premises)
    # The rewording moved no training row.
    cases = Cases.of(rules.read(X), y)
    counts = tallies([rule.premise for rule in rules], cases, covered=rules.combiner.covered)
    assert counts.sum(axis=1).tolist() == [rule.support for rule in rules]


def test_the_stored_condition_is_the_printed_one():
    X = pd.DataFrame({"children": [0, 1, 2, 3] * 30})
    rules = RULE_LEARNERS["mlem2"]().fit(X, X.children == 1).rules_
    assert sorted(rules.to_frame().conditions) == ["children <= 0", "children = 1", "children >= 2"]
    assert not rules.design({"children": [1.7]}).any(axis=None)
    assert "(children, 0.5..1.5)" in rules.to_lers()


def test_a_lers_file_gives_the_whole_numbers_back(tmp_path):
    X = pd.DataFrame({"x": [0, 1, 2, 4, 6, 7] * 10})
    rules = RULE_LEARNERS["mlem2"]().fit(X, ["a", "b", "a", "b", "a", "b"] * 10).rules_
    (tmp_path / "rules.lers").write_text(rules.to_lers())
    assert list(map(str, rc.RuleSet.load(tmp_path / "rules.lers"))) == list(map(str, rules))


def test_the_published_form_and_a_users_cuts_stay():
    X, y = households()
    published = rc.RoughSetClassifier(cuts="equal-width", n_partitions=2, shorten=False, smoothing=0).fit(X, y)
    assert "children > 1.5" in str(published.rules_)
    assert "children <= 1.5" in str(rc.RoughSetClassifier(fixed_cuts={"children": [0.5, 1.5]}).fit(X, y).rules_)


def test_a_negation_stays_where_it_also_holds_rare_categories():
    job = np.array(["clerk", "nurse"] * 100 + [f"rare {own}" for own in range(12)])
    rules = RULE_LEARNERS["rough-set"]().fit({"job": job}, job == "clerk").rules_
    assert rules.predict({"job": job}).tolist() == (job == "clerk").tolist()


def test_the_table_shows_one_classs_rate_beside_the_overall_one():
    X, y = patients(600)
    for method in ("weighted", "rough-set"):
        rules = RULE_LEARNERS[method](positive="ill").fit(X, y).rules_
        frame = rules.to_frame()
        assert frame.rate.tolist() == pytest.approx([rule.counts["ill"] / rule.support for rule in rules])
        assert frame.overall_rate.tolist() == pytest.approx([(y == "ill").mean()] * len(rules))
        assert re.search(rf"600 +{(y == 'ill').mean():.0%}  all training rows", str(rules))
    weighted = RULE_LEARNERS["weighted"](positive="ill").fit(X, y).rules_
    assert all(("ill is more likely" if rule.weight > 0 else "ill is less likely") in str(rule) for rule in weighted)


def test_certain_on_few_rows_says_so():
    rules = RULE_LEARNERS["mlem2"]().fit({"x": ["a"] * 12 + ["b"] * 50}, [0] * 12 + [1] * 50).rules_
    assert re.findall(r"\(certain.*", str(rules)) == ["(certain, but on only 12 rows)", "(certain)"]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_rough_set_rules_are_an_ordered_list(n_classes):
    X, y = patients(900, n_classes=n_classes)
    rules = RULE_LEARNERS["rough-set"]().fit(X, y).rules_
    first = rules.design(X).to_numpy().argmax(axis=1)
    assert [rule.support for rule in rules] == np.bincount(first).tolist()
    assert [rule.support for rule in rules] == rc.rules_on(rules, X, y).new_support.tolist()
    assert [bool(rule.conditions) for rule in rules] == [True] * (len(rules) - 1) + [False]
    assert "OTHERWISE" in str(rules)
    assert "If no rule applies" not in str(rules)
    # No condition is idle: without it, its rule would take rows from a later one.
    for at, rule in enumerate(rules):
        for dropped in rule.conditions:
            others = Premise(tuple(own for own in rule.conditions if own != dropped))
            wider = Matcher([others], rules.read(X)).covers()[0]
            assert (wider & (first > at)).any()


def test_recurrence_counts_the_folds_with_a_twin():
    X, y = patients(400)
    result = rc.fit(X.assign(outcome=y), "outcome", folds=3)
    own = result.rules.design(X)
    twins = [
        [fold.design(X).corrwith(own[rule]).abs().max() >= 0.8 for rule in own] for fold in result.evaluation.fold_rules
    ]
    assert result.recurrence == np.sum(twins, axis=0).tolist()
    assert max(result.recurrence) > min(result.recurrence)
    assert [rule["recurrence"] for rule in result.to_dict()["rules"]] == result.recurrence
    assert f" {result.recurrence[0]}/3  IF " in str(result)
    assert recurrences(result.rules, rc.evaluate(result.rules, X, y), X) is None
