"""`with_rules`: printed rules read back, and every edit is either understood or named."""

import functools
import math
import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import patients, quietly
from measured import KINDS, patients_job

import roughcut as rc

pytestmark = quietly
CLASSIFIERS = {
    "two": (2, lambda: rc.WeightedRuleClassifier(positive="ill", random_state=0)),
    "many": (3, lambda: rc.WeightedRuleClassifier(random_state=0)),
    "ordered": (3, lambda: rc.WeightedRuleClassifier(random_state=0)),
    "bag": (2, lambda: rc.WeightedRuleClassifier(n_bags=2, max_rules=6, random_state=0)),
    "balanced": (2, lambda: rc.WeightedRuleClassifier(class_weight={"ill": 4}, random_state=0)),
    "card": (2, lambda: rc.ScorecardClassifier()),
    "scaled": (2, lambda: rc.WeightedRuleClassifier(random_state=0)),
    "list": (2, lambda: rc.RoughSetClassifier(positive="ill", random_state=0)),
    "list of many": (3, lambda: rc.RoughSetClassifier(random_state=0)),
    "mlem2": (2, lambda: rc.MLEM2Classifier(missing="do-not-care")),
    "bit-string": (2, lambda: rc.BitStringClassifier(population_size=12, random_state=0)),
}
REFITTED = [*(name for name in CLASSIFIERS if name != "bit-string"), *KINDS]


@functools.cache
def fitted(name):
    """A model, its rows, its outcomes, and any exposure as a keyword."""
    if name in KINDS:
        job = patients_job(name, 300)
        return job.fit().rules_, job.X, job.y, job.more
    n_classes, learner = CLASSIFIERS[name]
    X, y = patients(120 if name in ("mlem2", "bit-string") else 300, n_classes=n_classes)
    y = y.astype(pd.CategoricalDtype(["well", "ill", "grave"], ordered=True)) if name == "ordered" else y
    rules = learner().fit(X, y).rules_
    return rules.on_credit_scale(600, 50, 20) if name == "scaled" else rules, X, y, {}


def answers(rules, X):
    return rules.predict_proba(X) if rules.target.task == "classes" else rules.predict(X)


@pytest.mark.parametrize("name", [*CLASSIFIERS, *KINDS])
def test_a_printed_model_reads_back_as_itself(name):
    rules = fitted(name)[0]
    warnings.simplefilter("error", rc.RoughcutWarning)
    for text in (str(rules), rules.to_text(width=50), str(rules).replace("\n", "\r\n"), "\n".join(map(str, rules))):
        assert rules.with_rules(text) == rules
    assert rules.with_rules(list(rules)) == rules


@pytest.mark.parametrize(
    ("name", "line", "scores"),
    [
        ("two", "+0.125 IF age > 33 THEN ill is more likely", (0.125,)),
        ("two", "\u22120.5 fixed if age>33 and smoker = true then well", (-0.5,)),
        ("two", "7. IF age > 33", (0.0,)),
        ("many", "+1 IF age > 33 THEN ill is more likely (and well: -0.5)", (0.0, 1.0, -0.5)),
        ("ordered", "-1 IF age > 33 THEN a lower class", (-1.0,)),
        ("gamma", "+50% IF age > 33", (math.log(1.5),)),
        ("survival", "2 IF age > 33 THEN the risk is higher", (math.log(2),)),
        ("list", "0.25 IF age > 33 THEN well", (0.25, 0.75)),
        ("mlem2", "6 IF age > 33 THEN well", (0.0, 6.0)),
    ],
)
def test_a_typed_weight_is_in_the_printed_units(name, line, scores):
    assert fitted(name)[0].with_rules(line)[0].scores == pytest.approx(scores)


@pytest.mark.parametrize("line", ["IF dose > 1.25", "dose > 1.25", "1.25 < dose <= 90", "(dose > 1.25 or missing)"])
def test_a_rule_is_found_wherever_it_is_added(line):
    rules = fitted("two")[0]
    lines = [*str(rules).splitlines(), "", "Measured by: folds."]
    for at, before in enumerate(lines, 1):
        if not before or before.endswith((".", "likely", "rows")):
            edited = rules.with_rules("\n".join([*lines[:at], line, *lines[at:]]))
            assert len(edited) == len(rules) + 1, before


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("two", "IF agee > 3 THEN ill", "no column 'agee'. Did you mean 'age'"),
        ("two", "IF age > old", "'old' is not one"),
        ("two", "IF age > 1,000", "without commas"),
        ("two", "IF age != -7", "cannot leave out a value"),
        ("two", "IF age in {-7, -8}", "takes no list"),
        ("two", "IF age > 3 OR smoker = True", "cannot have OR"),
        ("two", "if region = north or age > 3 then ill", "cannot have OR"),
        ("two", "IF seen > 01/02/2021", "year-month-day"),
        ("survival", "+0.5 fixed IF age > 3", "has no sign"),
        ("list", "0.99 fixed IF age > 3 THEN well", "opposite ways"),
        ("two", "IF age > 3 THEN sick", "no class 'sick'"),
        ("two", "something else", "Cannot read"),
        ("two", "3 IF age > 3", r"Write \+3"),
        ("two", "4 120 45% IF age > 3", "Cannot find the weight"),
        ("two", "-1 IF age > 3 THEN ill", "opposite ways"),
        ("two", "fixed IF age > 3", "has no weight"),
        ("two", "IF dose>1", "same conditions as line 2"),
        ("two", "IF always THEN ill", "one or more conditions"),
        ("two", "IF age > 3 THEN ill is more likely, for each 1 of age above 5, up to 9", "needs the condition"),
        ("two", "... and 3 more rules, not shown.", "hides some"),
        ("two", "IF age > 3 THEN ill\n  THEN ill is less likely", "whose start is gone"),
        ("many", "+1 IF age > 3", "name the class"),
        ("ordered", "IF age > 3 THEN ill", "a higher class"),
        ("poisson", "0 IF age > 3", "above 0"),
        ("card", "\nattribute band points", "Edit the table of rules"),
    ],
)
def test_a_line_that_cannot_be_read_is_named(name, line, cause):
    with pytest.raises(rc.RoughcutError, match=f"^Line {3 + line.count(chr(10))}: .*{cause}"):
        fitted(name)[0].with_rules(f"# My rules\nIF dose > 1\n{line}")


def test_names_and_values_that_look_like_the_text_around_them():
    X, y = patients(300)
    X = X.rename(columns={"age": "# of years", "dose": "Target x: y", "region": "and then"})
    X["and then"] = X["and then"].map({"north": "a,  b; THEN c", "south": 'q"\n', "east": "IF x, IF y"})
    rules = rc.WeightedRuleClassifier(random_state=0).fit(X, y).rules_
    assert [rules.with_rules(rules.to_text(width=width)) for width in (30, 100)] == [rules, rules]
    assert len(rules.with_rules("# A comment\n# of years > 3\nTarget x: y > 1")) == 2


def test_other_text_is_not_passed_over_in_silence():
    rules, card = fitted("two")[0], fitted("card")[0]
    with pytest.warns(rc.RoughcutWarning, match="other text on lines? 1"):
        assert rules.with_rules(str(rules).replace("Start from", "Start from 1 or")) == rules
    with pytest.warns(rc.RoughcutWarning, match="bands on lines .* are not the model's"):
        assert card.with_rules(str(card).replace("up to", "up to 1", 1)) == card


def test_an_edited_model_applies_and_saves_before_any_refit(tmp_path):
    rules, X, *_ = fitted("two")
    edited = rules.with_rules(["+1 IF region = south", "-2 IF age is missing"])
    X = X.assign(age=X.age.mask(X.index < 5))
    totals = rules.combiner.base[0] + (X.region.fillna(rules.schema["region"].typical) == "south") - 2 * X.age.isna()
    edited.save(tmp_path / "edited.json")
    loaded = rc.RuleSet.load(tmp_path / "edited.json")
    np.testing.assert_allclose(loaded.predict_proba(X)[:, 0], 1 / (1 + np.exp(-totals)))
    assert edited.score_profile is None


@pytest.mark.parametrize("name", REFITTED)
def test_an_unedited_model_comes_back(name):
    rules, X, y, more = fitted(name)
    again = rules.with_rules(str(rules)).refit(X, y, **more)
    assert [rule.premise for rule in again] == [rule.premise for rule in rules]
    assert [rule.support for rule in again] == [rule.support for rule in rules]
    np.testing.assert_allclose(answers(again, X), answers(rules, X), rtol=0.03, atol=0.03)
    assert again.schema.used == rules.schema.used


@pytest.mark.parametrize("name", REFITTED)
def test_an_edited_model_is_counted_anew_and_keeps_a_fixed_weight(name, tmp_path):
    rules, X, y, more = fitted(name)
    added = "IF dose > 7.25 THEN ill" if name == "mlem2" else "IF dose > 7.25"
    again = rules.with_rules([added, *rules[1:]], fixed=[2]).refit(X, y, **more)
    assert again[1].scores == rules[1].scores
    assert again[0].support == again.design(X)["rule_1"].sum() > 0
    assert type(getattr(again.combiner, "link", None)) is type(getattr(rules.combiner, "link", None))
    if name in ("card", "scaled"):
        assert all(rule.weight % 1 == 0 for rule in again if not rule.slope)
        assert again.combiner.link == rules.combiner.link or name == "card"
    again.save(tmp_path / "again.json")
    assert rc.RuleSet.load(tmp_path / "again.json") == again
    assert rc.monitor(again, X).psi.max() < 0.05


def test_or_may_stand_in_a_name_or_a_category():
    X = pd.DataFrame({"own or rent": ["this or that", "neither"] * 20, "age": range(40)})
    rules = rc.WeightedRuleClassifier(random_state=0).fit(X, X.age % 2).rules_
    assert len(rules.with_rules("IF own or rent = this or that AND age > 3 or missing")[0].conditions) == 2


def test_a_cut_changed_in_both_the_band_and_the_rule_needs_no_note():
    X = pd.DataFrame({"bmi": np.arange(400) / 10})
    card = rc.ScorecardClassifier(random_state=0).fit(X, X.bmi > 27).rules_
    bands, rules = str(card).split("as rules")
    with pytest.warns(rc.RoughcutWarning, match="not the model's"):
        card.with_rules("as rules".join([bands.replace("27", "25"), rules]))
    warnings.simplefilter("error", rc.RoughcutWarning)
    assert str(card.with_rules(str(card).replace("27", "25"))[0].premise) == "bmi > 25"


@pytest.mark.parametrize("name", ["two", "card", "list", "survival"])
def test_a_new_rule_shows_no_counts_before_a_refit(name):
    edited = fitted(name)[0].with_rules("IF age > 33")
    [line] = [own for own in str(edited).splitlines() if "IF age" in own]
    assert set(line.split("IF")[0].split()[2:]) == {"-"}
    assert edited.with_rules(str(edited)) == edited


def test_a_rate_too_small_to_print_says_so_and_reads_back():
    X = {"x": [0] * 4000 + [1] * 4000}
    rules = rc.WeightedRuleClassifier(keep_rules="x = 0", copies=False).fit(X, [1] + [0] * 3999 + [1, 0] * 2000).rules_
    assert "<0.1%" in str(rules)
    assert rules.with_rules(str(rules)).predict_proba(X) == pytest.approx(rules.predict_proba(X))
