"""What a report works out before any browser sees it."""

import html
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, RULE_LEARNERS, patients, quietly

import roughcut as rc
from roughcut._core.errors import note
from roughcut.evaluation.calibration import lift_section
from roughcut.evaluation.held_out import cases_for
from roughcut.report.model_page.effects import effects_of
from roughcut.report.model_page.fields import fields_of
from roughcut.report.model_page.notes import notes_of
from roughcut.report.model_page.subject import Subject
from roughcut.report.model_page.texts import as_typed
from roughcut.report.page import report_page
from roughcut.rules.grammar import value_text
from roughcut.workflows.page_notes import recorded_notes


@quietly
def test_an_effect_is_that_on_the_typical_case_and_its_band_holds_every_other():
    X, y = patients(300)
    X = X[["age", "dose"]].assign(visits=np.arange(300) % 17.0)
    kept = ["age > 50 AND dose > 4", "30 < age <= 70 AND dose <= 6 AND visits > 8"]
    rules = RULE_LEARNERS["weighted"](positive="ill").fit(X, y).rules_
    texts = [f"+1.5 IF {premise} THEN ill is more likely" for premise in kept]
    texts.append("-0.2 IF visits > 5 AND age > 30 THEN ill is less likely, for each 10 of age above 30, up to 60")
    rules = rules.with_rules([*rules, *texts])
    typical = {own.name: own.typical for own in rules.schema.used}
    cases = pd.concat([pd.DataFrame([typical]), X[:60]])

    def log_odds(name, value):
        chances = rules.predict_proba(cases.assign(**{name: value}))[:, rules.classes.index("ill")]
        return np.log(chances / (1 - chances))

    effects = effects_of(rules, fields_of(Subject(rules)), 9, None)
    assert len(effects) == 3
    for effect in effects:
        name = effect.field.name
        changes = np.array([log_odds(name, value) for value in effect.probes.column.values])
        changes -= log_odds(name, typical[name])
        assert effect.values[:, 0] == pytest.approx(changes[:, 0], abs=1e-9)
        assert ((effect.low - 1e-9 <= changes) & (changes <= effect.high + 1e-9)).all()
        assert np.ptp(changes, axis=1).max() > 1


@quietly
def test_the_effect_in_a_vote_is_a_mean_over_the_rows():
    X, y = patients(100)
    rules = RULE_LEARNERS["mlem2"]().fit(X, y).rules_
    subject = Subject(rules, cases_for(rules, X, y))
    effects = effects_of(rules, fields_of(subject), 9, subject.cases)
    [age] = [own for own in effects if own.field.name == "age"]
    expected = [rules.predict_proba(X.assign(age=value)).mean(axis=0) for value in age.probes.column.values]
    assert age.values == pytest.approx(np.array(expected))


@pytest.mark.parametrize("n_wild", [1, 30])
def test_notes_on_a_page_single_out_no_row(tmp_path, n_wild):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.integers(1, 90, 900), "code": rng.choice(["secret", "open"], 900)})
    frame["price"] = frame["size"] + rng.normal(0, 5, 900).round(1)
    frame.loc[776 : 775 + n_wild, "price"], frame.loc[5, "code"] = 987654, "SECRET"
    frame.assign(id=range(900)).to_csv(tmp_path / "t.csv", index=False)
    with warnings.catch_warnings(action="ignore"), recorded_notes() as notes:
        rules = rc.fit(tmp_path / "t.csv", "price", folds=0).rules
    rc.write_report(tmp_path / "page.html", rules, notes=notes)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    shown = page[page.index('id="notes"') : page.index('id="rules"')]
    for text in ("987,654", "row 777", "SECRET"):
        assert text in " ".join(notes)
        assert text not in shown
    for text in ("far beyond all others", "Left out column &#39;id&#39;", "1 spelling was merged"):
        assert text in shown


def test_a_recorded_note_still_reaches_the_caller():
    with pytest.warns(rc.RoughcutWarning, match="Mind"), recorded_notes() as notes:
        note("Mind this.")
    assert notes == ["Mind this."]
    with warnings.catch_warnings(action="error"), pytest.raises(rc.RoughcutWarning), recorded_notes():
        note("Mind this.")


@pytest.mark.parametrize("text", ['a, 12" pipe', '"', "a\\xa0, b", "two  spaces", "no\N{NO-BREAK SPACE}break", "a,\\"])
def test_any_value_reads_as_typed(text):
    assert as_typed(f"x = {value_text(text)}") in (f"x = {text}", f'x = "{text}"', f"x = \u201c{text}\u201d")


def test_control_characters_stay_spelled_out():
    assert as_typed(value_text("a\u202eb\n")) == '"a\\u202eb\\n"'


@pytest.mark.parametrize("path", sorted((ROOT / "tests" / "models").glob("*.json")), ids=lambda path: path.stem)
def test_every_saved_model_has_a_page(path: Path, tmp_path):
    rules = rc.RuleSet.load(path)
    rc.write_report(tmp_path / "page.html", rules)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.count('<td class="rule"') == len(rules)
    assert page.count('<figure class="effect') == len(rules.schema.used)


def page_text(rules, **more):
    return html.unescape(report_page(Subject(rules, **more)))


@quietly
def test_a_rule_that_the_typical_case_misses_has_its_figure_and_its_condition():
    X, y = patients(200)
    rules = (
        RULE_LEARNERS["weighted"](positive="ill")
        .fit(X[["dose", "smoker"]], y.where(X.smoker | (X.dose > 5), "well"))
        .rules_
    )
    other = not rules.schema["smoker"].typical
    page = page_text(rules.with_rules([f"+1.53 IF smoker = {other} AND dose > 1 THEN ill is more likely"]))
    assert "other cases: 0 to +1.53</span>" in page
    assert "other cases: -1.53 to 0</span>" in page  # The typical dose is above 1, so a lower one can lose the rule.
    assert f"Rule 1 (+1.53) counts only where smoker = {other}, unlike the typical case." in page
    assert "Rule 1 (+1.53) counts only where dose > 1, as in the typical case." in page
    assert '<span class="range">(0 to +1.53)' in page


@quietly
@pytest.mark.parametrize("folds", [False, True])
def test_the_rows_that_match_only_in_part_are_counted(folds):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.choice(list("abcd"), (160, 4)), columns=list("pqrs")), rng.choice(["no", "yes"], 160)
    rules = rc.MLEM2Classifier().fit(X[:80], y[:80]).rules_
    result = rc.evaluate(rc.MLEM2Classifier(), X, y, cv=2) if folds else rc.evaluate(rules, X[80:], y[80:])
    in_full = []
    for fold, own in enumerate(result.fold_rules or [rules]):
        rows = result.positions[result.folds == fold] if folds else np.arange(80, 160)
        strict = replace(own, combiner=replace(own.combiner, partial_matching=False))
        in_full.append(rc.evaluate(strict, X.iloc[rows], y[rows]).coverage)
    assert 0 < result.matched_in_part == pytest.approx(result.coverage - np.mean(in_full))
    assert f"{np.mean(in_full):.1%} in full, {result.matched_in_part:.1%} only in part" in page_text(rules, test=result)


@quietly
def test_the_readers_routine_notes_are_known_as_such(tmp_path):
    rng = np.random.default_rng(0)
    lines = [f"{rng.choice(['Süd', 'Süd', 'SÜD', 'Nord'])};0{at % 3}123;{at % 7},5 €;{at % 2}" for at in range(90)]
    (tmp_path / "t.csv").write_text("\n".join(["Export", "", "Ort;PLZ;Preis;y", *lines, "Süd;01123;1,5 €;"]), "cp1252")
    with recorded_notes() as given:
        rules = rc.fit(tmp_path / "t.csv", "y", folds=0, copies=False).rules
    notes = notes_of(Subject(rules, notes=given))
    assert len(notes.routine) == 5
    assert any(note.startswith("Left out 1 row") for note in notes.in_view)


@quietly
def test_the_value_of_the_event_is_named():
    X, y = patients(120)
    frame = X[["dose"]].assign(months=np.arange(120) % 30 + 1, status=np.where(y == "ill", "Left", "Active"))
    rules = rc.fit(frame, "months", event="status", positive="Left", folds=0).rules
    assert "(where status is Left)" in page_text(rules)


def test_the_thresholds_of_the_lift_table_have_equal_digits():
    lift = pd.DataFrame({"threshold": [0.235, 0.13659, 0]}).assign(
        rows=9, predicted=0, actual=0, lift=1, flagged=1, found=1
    )
    assert [row[0] for row in lift_section(lift, "ill", "rows").rows[1:]] == ["0.23500", "0.13659", "0.00000"]


@quietly
def test_a_test_table_is_scored_in_the_models_own_order():
    levels, X = ["low", "middle", "high"], {"dose": np.random.default_rng(0).normal(size=150)}
    steps = np.digitize(X["dose"] + np.random.default_rng(1).normal(size=150), [-0.6, 0.6])
    y = np.array(levels)[steps]
    rules = rc.WeightedRuleClassifier().fit(X, pd.Categorical(y, levels, ordered=True)).rules_
    result = rc.evaluate(rules, X, y)
    assert result.confusion.index.tolist() == levels
    assert result.mae == pytest.approx(np.abs([levels.index(own) for own in rules.predict(X)] - steps).mean())
    assert "Mean absolute error" in page_text(rules, test=result)
