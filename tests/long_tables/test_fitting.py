"""Learning from a table that is never held in memory, and its honest score."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.dataset as ds
import pytest
from in_parts import PREDICTORS, written

import roughcut as rc
from roughcut.evaluation.one_part import OnePart
from roughcut.formats.parts import finding
from roughcut.formats.parts.named import Training
from roughcut.learners.long_tables.long_table import read_by_names, seed_from

TARGETS = {
    "classes": {"target": "bad"},
    "number": {"target": "loss"},
    "gamma": {"target": "loss", "loss": "gamma"},
    "counts": {"target": "claims", "exposure": "years"},
    "survival": {"target": "months", "event": "ended"},
}


def table_for(loans, roles):
    return loans[[*PREDICTORS, *(name for role, name in roles.items() if role != "loss")]]


def assert_counts_of_all_rows(rules, frame, **roles):
    checked = rc.evaluate_model(rules, frame, **roles).each_rule
    np.testing.assert_allclose(checked["support"], checked["new_support"], rtol=1e-9)


def test_a_short_table_gives_the_model_of_its_frame(loans):
    frame = loans[[*PREDICTORS, "bad"]][:600]
    in_parts, whole = rc.fit(written(frame), "bad", folds=2), rc.fit(frame, "bad", folds=2)
    assert in_parts.rules == whole.rules
    by_name = rc.RoughSetClassifier(random_state=0).fit("parts", "bad").rules_
    assert by_name == rc.RoughSetClassifier(random_state=0).fit(frame[PREDICTORS], frame["bad"]).rules_


@pytest.mark.parametrize("roles", TARGETS.values(), ids=TARGETS)
def test_each_kind_of_target_is_learned_counted_and_scored_as_in_memory(loans, roles):
    frame = table_for(loans, roles)
    result, whole = rc.fit(written(frame), **roles), rc.fit(frame, **roles, folds=0)
    assert result.to_dict()["n_rows"] == len(frame)
    assert result.rules.tally == pytest.approx(whole.rules.tally)
    assert_counts_of_all_rows(result.rules, frame)
    assert "One held-out part of" in str(result)
    exact, streamed = rc.evaluate_model(result.rules, frame), rc.evaluate_model(result.rules, "parts")
    assert exact.evaluation.score == pytest.approx(rc.evaluate_model(whole.rules, frame).evaluation.score, abs=0.015)
    assert result.evaluation.score == pytest.approx(exact.evaluation.score, abs=0.06)
    assert "were merged" in str(streamed)
    assert streamed.n_rows == len(frame)
    assert streamed.evaluation.score == pytest.approx(exact.evaluation.score, abs=0.003)
    pd.testing.assert_frame_equal(streamed.each_rule, exact.each_rule)


def test_the_model_does_not_depend_on_the_parts_the_format_or_the_threads(loans, monkeypatch):
    polars = pytest.importorskip("polars")
    frame = loans[[*PREDICTORS, "bad"]]
    expected = rc.fit(written(frame), "bad", folds=0, n_jobs=1).rules
    monkeypatch.setattr(finding, "LARGE_BYTES", 1000)
    one_file = f"{written(frame, 'one', 1)}/part-0.parquet"
    for source in (written(frame, "text", 7, "csv"), ds.dataset("parts"), polars.from_pandas(frame).lazy(), one_file):
        assert (
            rc.WeightedRuleClassifier(random_state=0, n_jobs=2, threshold="auto").fit(source, "bad").rules_ == expected
        )


def test_what_the_pilot_has_missed_is_found_and_what_few_rows_have_is_not_named(loans):
    frame = loans[[*PREDICTORS, "loss"]].copy()
    frame.loc[5000:5029, "region"], frame.loc[7000:7004, "region"] = "isle", "rock"
    frame.loc[5000:5029, "loss"] += 20
    frame.loc[::3001, "region"] = "castle"
    rules = rc.WeightedRuleRegressor(random_state=0).fit(written(frame), "loss").rules_
    assert set(rules.schema["region"].categories) == {"east", "north", "west", "isle", "rock"}
    assert rules.predict(frame[5000:5030]).mean() == pytest.approx(frame["loss"][5000:5030].mean(), abs=3)


def test_rare_classes_gaps_slips_and_counters_are_handled_as_in_memory(loans):
    frame = loans[[*PREDICTORS, "bad"]].assign(serial=np.arange(len(loans)) * 7)
    frame.loc[::300, "bad"], frame.loc[1::100, "bad"], frame.loc[7777, "bad"] = "fraud", None, "yse"
    with pytest.warns(rc.RoughcutWarning) as notes:
        rules = rc.WeightedRuleClassifier(random_state=0).fit(written(frame), "bad").rules_
    said = " ".join(str(own.message) for own in notes)
    assert all(own in said for own in ("Left out row 7778:", "Left out 120 rows without", "column 'serial'"))
    assert dict(zip(rules.classes, rules.tally, strict=True)) == frame["bad"].drop(7777).value_counts().to_dict()


def test_a_wild_value_is_tamed_and_a_wrong_one_named_wherever_it_is(loans):
    frame = loans[[*PREDICTORS, "loss"]].copy()
    frame.loc[9001, "loss"] = 1e9
    with pytest.warns(rc.RoughcutWarning, match="In row 9002, the target lies far beyond"):
        rules = rc.WeightedRuleRegressor(random_state=0).fit(written(frame), "loss").rules_
    assert np.abs(rules.predict(loans) - loans["loss"]).mean() < 5
    frame.loc[9001, "loss"] = -1
    with pytest.raises(rc.RoughcutError, match=r"part-2.parquet, row 1002, the target 'loss' is -1"):
        rc.WeightedRuleRegressor(loss="gamma", random_state=0).fit(written(frame, "wrong"), "loss")


def test_many_wild_values_are_counted_in_all_rows_unless_a_rule_explains_them(loans):
    frame = loans[[*PREDICTORS, "loss"]].copy()
    frame.loc[1000::1500, "loss"] = 1e7
    for table in (written(frame), frame):
        with pytest.warns(rc.RoughcutWarning, match="In 8 rows, the target .* 10,000,000 in row 1001"):
            rc.fit(table, "loss", folds=0)
    frame["loss"] = loans["loss"] + 1e7 * (loans["age"] == 79)
    assert rc.fit(written(frame, "explained"), "loss").evaluation.score > 0.99


@pytest.mark.parametrize("scale", [1, 0.37])
def test_weights_count_as_they_do_in_memory(loans, scale):
    frame = loans[[*PREDICTORS, "bad"]].assign(w=scale * (np.arange(len(loans)) % 3) * (1 + (loans["bad"] == "yes")))
    settings = {"target": "bad", "weight": "w", "folds": 0, "copies": False}
    result, whole = rc.fit(written(frame), **settings), rc.fit(frame, **settings)
    assert result.learner.weight_kind_ == whole.learner.weight_kind_
    assert result.learner.n_samples_fit_ == whole.learner.n_samples_fit_
    assert result.rules.tally == pytest.approx(whole.rules.tally)
    assert_counts_of_all_rows(result.rules, frame, weight="w")
    assert np.abs(result.rules.predict_proba(frame) - whole.rules.predict_proba(frame)).mean() < 0.04
    exact, streamed = (rc.evaluate_model(result.rules, own, weight="w").evaluation for own in (frame, "parts"))
    assert streamed.accuracy == pytest.approx(exact.accuracy)


@pytest.mark.parametrize("kind", ["classes", "counts"])
def test_survey_weights_have_one_scale_in_the_held_out_rows_and_the_others(loans, kind):
    frame = table_for(loans, TARGETS[kind]).assign(w=np.random.default_rng(0).lognormal(size=len(loans)))
    rules = rc.fit(written(frame), **TARGETS[kind], weight="w").rules
    weights = frame["w"] / frame["w"].mean()
    sums = weights.groupby(frame["bad"]).sum() if kind == "classes" else weights @ frame.assign(n=1)[["n", "claims"]]
    assert rules.tally[:2] == pytest.approx(list(sums))
    assert [rule.support for rule in rules] == pytest.approx(list(weights @ (rules.design(frame) != 0)))


def test_the_copies_that_one_row_counts_need_no_group(loans):
    frame = loans[["loss", "debt", "years", "bad"]].assign(w=1 + np.arange(len(loans)) % 4)
    with pytest.warns(rc.RoughcutWarning, match="look like copies"):
        assert "Give --group" not in str(rc.fit(written(frame), "bad", weight="w"))


def test_the_held_out_rows_do_not_shape_the_rules(loans):
    frame = loans[[*PREDICTORS, "loss"]].copy()
    result = rc.fit(written(frame), "loss")
    long = read_by_names(Training("parts", "loss"), seed_from(np.random.default_rng(0)), 1, 1)[0]
    places = long.drawn.rows.places[OnePart.of(long).tested]
    np.testing.assert_array_equal(frame["loss"][places], result.evaluation.y["amount"])
    frame.loc[places, "loss"] += 30
    changed = rc.fit(written(frame, "changed"), "loss")
    np.testing.assert_array_equal(changed.rules.predict(frame), result.rules.predict(frame))
    assert changed.evaluation.score < 0 < result.evaluation.score


def test_no_group_is_split_and_later_rows_are_tested_by_earlier_ones(loans):
    firm, day = np.arange(len(loans)) % 12, np.arange(len(loans)) // 100
    by_firm = loans[PREDICTORS].assign(firm=firm, size=np.sqrt(firm), y=firm * 7 % 12 + loans["years"] / 100)
    assert rc.fit(written(by_firm), "y").evaluation.score > 0.9
    assert rc.fit("parts", "y", group="firm").evaluation.score < 0.5
    turning = loans[PREDICTORS].assign(day=day, y=(loans["age"] < 40) ^ (day >= 90))
    result = rc.fit(written(turning, "turning"), "y", time="day")
    assert (result.evaluation.validation, result.evaluation.auc) == ("time", 0)
    assert (result.rules.predict(turning) == turning["y"]).mean() > 0.97
    assert_counts_of_all_rows(result.rules, turning)


def test_thresholds_groups_intervals_sizes_and_the_page_use_the_drawn_rows(loans):
    written(loans)
    only = {"ignore": [name for name in loans if name not in (*PREDICTORS, "bad")]}
    with (
        pytest.warns(rc.RoughcutWarning, match="on a sample"),
        pytest.warns(rc.RoughcutWarning, match="also training rows"),
    ):
        result = rc.fit(
            "parts", "bad", budget=0.2, by="region", test="parts", report="page.html", sizes=True, folds=2, **only
        )
    assert (result.rules.predict(loans) == "yes").mean() == pytest.approx(0.2, abs=0.04)
    assert list(result.evaluation.by_group.index) == ["east", "north", "west"]
    assert result.test.by_group["rows"].to_dict() == loans["region"].value_counts().to_dict()
    assert "One held-out part" in Path("page.html").read_text(encoding="utf-8")
    rules = rc.fit(written(loans[[*PREDICTORS, "loss"]], "numbers"), "loss").rules
    low, high = rules.predict_interval("numbers").T
    assert loans["loss"].between(low, high).mean() == pytest.approx(0.9, abs=0.03)


def test_evaluate_takes_the_names_of_columns(loans):
    frame, learner = loans[[*PREDICTORS, "bad"]], rc.WeightedRuleClassifier(random_state=0)
    result = rc.fit(written(frame), "bad")
    assert rc.evaluate(learner, "parts", "bad").auc == result.evaluation.auc
    assert rc.evaluate(result.learner, "parts", "bad").validation == "held-out"
    exact = rc.evaluate(result.rules, frame, frame["bad"])
    pd.testing.assert_frame_equal(rc.evaluate(result.rules, "parts", "bad").confusion, exact.confusion)
    assert rc.evaluate(learner, written(frame[:300], "short"), "bad", cv=2, by="region").validation == "random"
    with pytest.raises(rc.RoughcutError, match="give y as the name of its column"):
        learner.fit("parts", frame["bad"])


@pytest.mark.parametrize("roles", TARGETS.values(), ids=TARGETS)
def test_merged_rows_with_survey_weights_have_the_intervals_of_all_rows(loans, roles):
    frame = table_for(loans, roles).assign(w=loans["years"] ** 2 * np.where(loans["bad"] == "yes", 1, 9))
    rules = rc.fit(frame[:1500], **roles, weight="w", folds=0).rules
    exact, streamed = (rc.evaluate_model(rules, own, weight="w").evaluation for own in (frame, written(frame)))
    assert "were merged" in str(streamed)
    assert streamed.weights.sum() == pytest.approx(len(frame))
    assert streamed.score_se == pytest.approx(exact.score_se, rel=0.05)
    assert streamed.score_interval == pytest.approx(exact.score_interval, abs=0.005)
    if roles["target"] == "bad":
        pd.testing.assert_frame_equal(streamed.confusion, exact.confusion)
        assert "12,000 labelled rows" in str(streamed.threshold_for(budget=0.3))


def test_copies_widen_the_interval_of_a_long_table_or_are_spoken_of(loans, monkeypatch):
    frame = loans[[*PREDICTORS, "bad"]]
    rules = rc.fit(frame[:900], "bad", folds=0).rules
    copied = pd.concat([frame[900:1200]] * 40, ignore_index=True)
    exact = rc.evaluate(rules, copied[PREDICTORS], copied["bad"]).auc_interval
    assert rc.evaluate(rules, written(copied), "bad").auc_interval == pytest.approx(exact)
    assert rc.evaluate_model(rules, "parts").evaluation.auc_interval == pytest.approx(exact)
    counts = frame.dropna().drop_duplicates(PREDICTORS).assign(w=1000)
    exact, streamed = (
        rc.evaluate_model(rules, own, weight="w").evaluation for own in (counts, written(counts, "counts"))
    )
    assert streamed.auc_interval == pytest.approx(exact.auc_interval)
    monkeypatch.setattr(finding, "LARGE_BYTES", 1000)
    assert "too narrow" in str(rc.evaluate(rules, "parts", "bad"))
    assert "too narrow" in str(rc.evaluate_model(rules, "counts", weight="w"))
    assert "too narrow" not in str(rc.evaluate(rules, "parts", "bad", copies=False))
    assert "too narrow" not in str(rc.evaluate(rules, written(frame, "plain"), "bad"))


def test_copies_of_a_rare_class_are_held_out_together(loans):
    frame = loans[["age", "loss", "years"]].assign(y=0)
    frame = pd.concat([frame[30:], *[frame[:30].assign(y=1)] * 20]).sample(frac=1, random_state=0, ignore_index=True)
    with pytest.warns(rc.RoughcutWarning, match="look like copies"):
        result = rc.fit(written(frame), "y")
    assert "held out together" in str(result)
    assert list(result.rules.tally) == [len(loans) - 30, 600]
    long = read_by_names(Training("parts", "y"), 0, 1, 1)[0]
    part, drawn = OnePart.of(long, result.learner), long.drawn.rows
    tested, learned = (frame.iloc[drawn.places[rows]] for rows in (part.tested, part.rest.kept(drawn)))
    assert tested["y"].any()
    assert tested.merge(learned).empty


@pytest.mark.parametrize(("n_copies", "n_shared"), [(4, 0), (30, 1)])
def test_a_dozen_rare_cases_with_copies_get_no_rules(loans, n_copies, n_shared):
    frame = loans[["age", "loss", "years"]].assign(y=0)
    frame = pd.concat([frame[: n_shared - 12], *[frame[-12:].assign(y=1)] * n_copies], ignore_index=True)
    for table in (written(frame), frame):
        with pytest.warns(rc.RoughcutWarning, match="look like copies"):
            assert not len(rc.fit(table, "y", folds=0).rules)


def test_a_rare_class_of_a_few_round_values_is_not_taken_for_copies(loans):
    frame, rng = loans[["age", "loss", "years"]].assign(y=0), np.random.default_rng(0)
    rare = {"age": rng.choice([20, 30, 40], 120), "loss": rng.choice([0.0, 50], 120), "years": rng.choice([1, 2], 120)}
    frame = pd.concat([frame, pd.DataFrame(rare).assign(y=1)], ignore_index=True)
    assert len(rc.fit(frame, "y", folds=0).rules)


@pytest.mark.parametrize("seed", range(4))
def test_the_rows_that_are_held_out_do_not_decide_which_class_is_the_rarer(loans, seed):
    is_case = np.arange(len(loans)) < len(loans) // 2 - 1
    frame = loans[PREDICTORS].assign(arm=np.where(np.random.default_rng(0).permutation(is_case), "case", "control"))
    result = rc.fit(written(frame), "arm", random_state=seed)
    assert result.evaluation.validation == "held-out"
    assert result.rules.positive == result.evaluation.positive == "case"
