"""Models and pages hold nothing that singles out a row."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import roughcut as rc
from roughcut.evaluation.metrics import full_bands
from roughcut.evaluation.recurrence import n_recurrences
from roughcut.table import Table

pytestmark = pytest.mark.filterwarnings("ignore::roughcut.RoughcutWarning")


def table(n_rows=200):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 3)).round(3), columns=["a", "b", "c"])
    frame["kind"], frame["site"] = rng.choice(["u", "v"], n_rows), rng.choice(["north", "south"], n_rows)
    return frame.assign(y=np.where(3 * frame.a + rng.logistic(size=n_rows) > 0, "flu", "cold"))


def priced(n_rows=200):
    frame = table(n_rows)
    return frame.assign(y=(100 + 10 * frame.a + np.random.default_rng(1).normal(size=n_rows)).round(2))


def text_of(page):
    return html.unescape(re.sub(r"<(script|style|svg)\b.*?</\1>", "", page.read_text(encoding="utf-8"), flags=re.S))


@pytest.fixture
def page(tmp_path):
    return tmp_path / "page.html"


@pytest.fixture(scope="module")
def rules():
    return rc.fit(table(), "y", folds=0).rules


def test_a_small_band_joins_its_smaller_neighbour():
    assert full_bands(np.array([0, 2, 3, 7, 9]), np.array([9, 1, 6, 8, 2])).tolist() == [0, 1, 1, 2, 2]


def test_no_band_is_one_row_with_a_prediction_of_its_own():
    kinds = np.repeat(["low", "middle", "high"], [60, 30, 60])
    y = np.repeat([10, 50, 90], [60, 30, 60]) + np.random.default_rng(0).normal(size=150)
    X, rows = pd.DataFrame({"kind": kinds}), np.r_[0:45, 60, 90:135]
    model = rc.WeightedRuleRegressor().fit(X, y).rules_
    assert sorted(rc.evaluate(model, X.iloc[rows], y[rows]).bands()["rows"]) == [45, 46]
    assert rc.evaluate(model, X[:4], y[:4]).bands().empty


def test_lift_counts_copies_once(rules):
    frame = pd.concat([table(20)] * 6)
    assert rc.evaluate(rules, frame.drop(columns="y"), frame.y, copies=True).lift["rows"].min() >= 30
    assert rc.evaluate(rules, table(4).drop(columns="y"), table(4).y).lift is None


def test_a_tiny_test_table_is_left_off_the_page(page):
    rc.fit(priced()[2:], "y", test=priced()[:2], folds=0, report=page)
    assert "Its figures are left off" in text_of(page)
    assert "RMSE" not in text_of(page)


def test_one_person_copied_is_no_group():
    frame = priced(80)
    frame.loc[0, "site"] = "ALONE"
    result = rc.fit(pd.concat([frame] * 5, ignore_index=True), "y", by="site", folds=2)
    assert len(result.evaluation.by_group) == 2
    assert "ALONE" not in str(result.evaluation)


@pytest.mark.parametrize("method", ["weighted", "rough-set"])
def test_a_rare_class_is_neither_learned_nor_named(page, method):
    frame = table()
    frame.loc[:2, "y"] = ["Huntington", "Fabry", "Fabry"]
    with pytest.warns(rc.RoughcutWarning, match="3 rows of 2 classes with under 5 cases: 'Fabry', 'Huntington'"):
        result = rc.fit(frame, "y", method=method, folds=2, test=frame, report=page)
    assert result.rules.classes == result.evaluation.classes == ("cold", "flu")
    assert not re.search("Huntington|Fabry", page.read_text(encoding="utf-8"))
    assert "none of the data's rows" in text_of(page)


def test_a_rare_class_that_is_asked_for_is_owned_up_to(page):
    frame = table()
    frame.loc[:1, "y"] = "Fabry"
    rc.fit(frame, "y", parameters={"keep_classes": True}, folds=0, report=page)
    assert "names a class of under five cases" in text_of(page)


@pytest.mark.parametrize("method", ["weighted", "scorecard", "rough-set", "bit-string"])
def test_no_rule_tells_four_cases_from_all_others(method):
    frame = table(100)
    frame["y"] = np.where(frame.a.rank() <= 4, "Fabry", "well")
    with pytest.warns(rc.RoughcutWarning, match="none were learned"):
        result = rc.fit(frame, "y", method=method, folds=2)
    assert not any(rule.conditions for own in (result.rules, *result.evaluation.fold_rules) for rule in own)


def test_no_figure_depends_on_how_wild_a_value_is(tmp_path, page):
    seen = []
    for wild in (1e6, 7e6):
        frame = priced()
        frame.loc[20, "y"] = wild
        result = rc.fit(frame, "y", folds=2, by="site", report=page, output=tmp_path / "model.json")
        seen.append((page.read_text(encoding="utf-8"), (tmp_path / "model.json").read_text(encoding="utf-8")))
    assert seen[0] == seen[1]
    assert "leave out 1 wild value" in text_of(page)
    later = str(replace(result.evaluation, later=result.evaluation.tame))
    assert later.index("without 1 wild value") < later.index("on later rows")


def test_notes_name_no_folder_and_no_option(tmp_path, page):
    folder, frame = tmp_path / "secret study", table()
    folder.mkdir()
    frame.loc[0, "site"] = frame.site[0].title()
    (folder / "t.csv").write_text("A title\n\n" + frame.assign(id=range(200)).to_csv(index=False), encoding="utf-8")
    tested = table(300)[200:].drop(columns="site")
    tested.loc[:205, "y"] = "other"
    tested.to_csv(folder / "TEST.CSV", index=False)
    rc.fit(folder / "t.csv", "y", test=folder / "TEST.CSV", by="site", folds=0, report=page)
    text = text_of(page)
    notes = text[text.index('id="notes"') :].partition("</dd>")[0]
    assert "secret" not in text
    assert not re.search("--|\N{HORIZONTAL ELLIPSIS}", notes)
    for part in ("table in t.csv", "TEST.CSV has no column", "1 spelling was merged", "know the class of 6 rows"):
        assert part in notes


def test_the_page_tells_of_a_guess_and_of_training_rows_in_the_test(page):
    frame = table().assign(y=lambda own: own.a.round().clip(-1, 1).astype(int))
    with pytest.warns(rc.RoughcutWarning, match="All the test table's rows are also training rows"):
        rc.fit(frame, "y", test=frame[:50], folds=0, report=page)
    assert "also training rows" in text_of(page)
    assert "Its 3 values were taken for classes.<" in text_of(page)
    rc.fit(frame[50:], "y", test=frame[:50], folds=0, report=page)
    assert "also training rows" not in text_of(page)


def test_a_comparison_quotes_no_cell(page):
    frame = table(60)
    X = frame[["a"]].assign(code=["SECRET", *["open"] * 59])
    comparison = rc.compare({"logistic": LogisticRegression()}, {"t": (X, frame.y)}, cv=2)
    assert re.search("SECRET|'open'", str(comparison))
    rc.write_comparison(page, comparison)
    assert not re.search("SECRET|'open'", text_of(page))
    assert "ValueError" in text_of(page)


@pytest.mark.parametrize("n_rows", [4, 5])
def test_drift_shows_no_shares_of_a_handful(rules, page, n_rows):
    rc.monitor(rules, table(n_rows), report=page)
    assert ("Then and now" in text_of(page)) == (n_rows == 5)


@pytest.mark.parametrize("frame", [table(), priced()])
def test_a_rule_that_points_the_other_way_has_not_recurred(frame):
    opposite = frame.y.map({"flu": "cold", "cold": "flu"}) if frame.y.dtype.kind != "f" else -frame.y
    model, other = (rc.fit(frame.assign(y=y), "y", folds=0).rules for y in (frame.y, opposite))
    rows = Table.of(frame.drop(columns="y"))
    assert n_recurrences(model.rules, model, [model, other], rows).tolist() == [1] * len(model)


def test_dominance_rules_have_no_calibration():
    frame = table(60)
    X, y = frame[["a", "b"]], (frame.y == "flu").astype(int)
    learner = rc.DominanceClassifier(preferences={"a": "gain", "b": "gain"})
    for result in (rc.evaluate(learner, X, y, cv=2), rc.evaluate(learner.fit(X, y).rules_, X, y)):
        assert not re.search("calibration|Brier", str(result))


def test_weights_that_count_copies_are_not_called_rows():
    frame = table().assign(w=np.random.default_rng(0).integers(1000, 30000, 200))
    text = str(rc.fit(frame, "y", weight="w", weight_kind="counts", copies=True, folds=2, lift=True).evaluation)
    assert "weighted rows" in text
    assert "is scored as" not in text


def test_a_band_of_whole_numbers_ends_at_no_ones_value(rules):
    frame = table(60)
    salaries, ages = 20_001 + 1000 * np.arange(60), 20 + np.arange(60)
    labels = [rc.evaluate(rules, frame.drop(columns="y"), frame.y, by=by).by_group.index[0] for by in (salaries, ages)]
    assert labels == ["up to 32000", "up to 31"]


def test_a_survival_curve_ends_at_no_ones_time():
    frame = table(60).assign(y=np.arange(1, 61) * 10.37, died=1)
    assert rc.fit(frame, "y", event="died", folds=2).evaluation.curves().index[-1] == 580


def test_groups_do_not_place_a_class_whose_rules_are_withheld(page):
    frame = table(100).assign(y=["Fabry"] * 3 + ["well"] * 97)
    rc.fit(frame, "y", by="site", folds=2, report=page)
    assert "north" not in text_of(page)
    assert "figures by group are left off" in text_of(page)


def test_a_threshold_keeps_no_figures_of_a_handful(rules, page):
    chosen = rc.evaluate_model(rules, table().groupby("y").head(2), sensitivity=0.5, report=page).rules
    assert "threshold_precision" not in chosen.quality
    assert "on 4 labelled rows" in text_of(page)
    assert "It flags" not in text_of(page)


def test_a_refitted_rule_of_a_few_cases_is_owned_up_to(rules, page):
    frame = table()
    own = [f"a > {frame.a.nlargest(3).iloc[-1]}", "a > 0"]
    refitted = rc.refit(rules, frame, rules=own, report=page).rules
    assert "matches under five cases" in text_of(page)
    rc.write_report(page, refitted)
    assert "matches under five cases" in text_of(page)
    rc.refit(rules, frame, rules=own[1:], report=page)
    assert "none of the data's rows" in text_of(page)


def test_a_note_quotes_a_rule_in_full(page):
    model = rc.fit(table().assign(y=lambda own: own.a + 3 * (own.kind == "u")), "y", folds=0).rules
    [named] = {value for rule in model for own in rule.conditions if own.name == "kind" for value in own.values}
    rc.write_report(page, model, notes=[f'Rule 1 (IF kind = "{named}") matches no row, unlike "SECRET".'])
    assert f'(IF kind = "{named}") matches no row' in text_of(page)
    assert "SECRET" not in text_of(page)


def test_a_comparison_leaves_out_a_rare_class_as_fit_does():
    frame = table(100)
    frame.loc[:2, "y"] = "Fabry"
    comparison = rc.compare(["scorecard", "tree"], {"t": (frame.drop(columns="y"), frame.y)}, cv=2)
    assert [own.classes for own in comparison.results.values()] == [("cold", "flu")] * 2
    assert comparison.results["t", "scorecard"].auc == rc.fit(frame, "y", method="scorecard", folds=2).evaluation.auc


def test_no_page_names_a_folder_of_its_table(rules, tmp_path, page):
    (inner := tmp_path / "secret study" / "parts" / "secret ward").mkdir(parents=True)
    (inner / "a.csv").write_text("A title\n\n" + table().to_csv(index=False), encoding="utf-8")
    for job in (
        lambda: rc.fit(inner.parent, "y", folds=0, report=page),
        lambda: rc.fit(inner.parent / "*" / "*.csv", "y", folds=0, report=page),
        lambda: rc.refit(rules, inner / "a.csv", report=page),
        lambda: rc.evaluate_model(rules, inner.parent, report=page),
    ):
        job()
        assert "above the table in a.csv" in text_of(page)
        assert "secret" not in text_of(page)


def test_a_page_says_what_its_rows_were_used_for(rules, page):
    gappy = table(300)[200:].assign(y=lambda rows: rows.y.mask(rows.index == 200))
    rc.evaluate_model(rules, gappy, report=page)
    assert "In the test table: Left out 1 row" in text_of(page)
    rc.refit(rules, table(60), test=gappy, report=page)
    for part in ("This is a refit", "In the test table: Left out 1 row"):
        assert part in text_of(page)
    assert "The table" not in text_of(page)


@pytest.mark.parametrize("learner", [rc.WeightedRuleClassifier, rc.ScorecardClassifier])
def test_no_learned_rule_is_about_under_five_cases(learner):
    """Four rows at the end of a column are all that stand out."""
    X, y = {"x": np.arange(400) / 7, "z": np.arange(400) % 2}, np.arange(400) >= 396
    y[[30, 150]] = True
    for rule in learner(random_state=0, keep_columns=True).fit(X, y).rules_:
        assert 5 <= rule.support <= (400 if rule.slope else 395)


def test_a_few_events_get_no_rules():
    X = table().drop(columns="y")
    happened = (X.a.rank() <= 4).astype(int)
    for learner, y in (
        (rc.WeightedRuleSurvival(), np.c_[np.where(happened, 1, 9) + X.b.abs(), happened]),
        (rc.WeightedRuleRegressor(loss="poisson"), happened),
    ):
        with pytest.warns(rc.RoughcutWarning, match="Under 5 cases have an event"):
            assert not len(learner.fit(X, y).rules_)


def test_twenty_cases_are_hidden_however_often_they_are_copied():
    for copies in (3, 6, 7):
        assert rc.fit(pd.concat([table(20)] * copies, ignore_index=True), "y", folds=0).rules.schema.anonymous
