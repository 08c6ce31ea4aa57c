"""Models of points: the printed card is the model, on a credit scale too, and in every export."""

import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from databases import duckdb_query, postgres_rows, sqlite_rows
from helpers import CLASSIFIERS, patients, quietly
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import EVERY_ROW, made_up
from measured import patients_job

import roughcut as rc
from roughcut.evaluation.thresholds import saved_choice_lines
from roughcut.rules import Condition, Premise, Rule
from roughcut.rules.text.bands import bands_of
from roughcut.rules.text.card import card_of
from roughcut.table import Attribute
from roughcut.table.schema import ColumnSchema
from roughcut.table.target import Classes

pytestmark = quietly

each_model = pytest.mark.parametrize("kind", ["card", "scaled card", "scaled sum"])


@cache
def fitted(kind):
    X, y = patients(700)
    X = X.assign(age=X.age.mask((y == "ill") & (X.index % 5 == 0), -7))
    X["level"] = (np.random.default_rng(0).normal(size=700) + (y == "ill")).round(2)
    method = "scorecard" if "card" in kind else "weighted"
    model = CLASSIFIERS[method](positive="ill", special={"age": [-7, -8]}, threshold=0.3).fit(X, y).rules_
    return (model.on_credit_scale() if "scaled" in kind else model), X


def is_in_band(text, value):
    """As a person reads the card."""
    if pd.isna(value):
        return "missing" in text
    text = text.removesuffix(" (or missing)")
    if isinstance(value, str | bool):
        return str(value) in re.split(", | or ", text)
    if text.startswith("code") or value in (-7, -8):
        return text.startswith("code") and f"{value:g}" in text.split()
    if text in ("missing", "any value", "not a code"):
        return text != "missing"
    tests = {"above": ">", "after": ">", "from": ">=", "up to": "<=", "below": "<", "before": "<", "": "=="}
    read = pd.Timestamp if isinstance(value, pd.Timestamp) else float
    parts = [part.rpartition(" ") for part in text.split(", ")]
    return all(eval(f"value {tests[word]} end", {"value": value, "end": read(end)}) for word, _, end in parts)


@pytest.mark.parametrize("kind", ["card", "scaled card"])
def test_the_card_can_be_applied_by_hand(kind):
    model, X = fitted(kind)
    card, text = card_of(model), " ".join(str(model).split())
    risks, start = dict(card.risks), re.match(r"Start from (\d+)", card.instruction)
    cut_off, way = re.search(r"A total of (\d+) or (more|less) predicts ill", text).groups()
    assert all(f"{band} {points}" in text for _, band, points in card.rows)
    answers = zip(model.points(X), model.predict_proba(X)[:, 0], model.predict(X), strict=True)
    for row, (expected, risk, decision) in zip(X.to_dict("records"), answers, strict=True):
        total = float(start[1]) if start else 0
        for block in card.blocks:
            [points] = [float(own) for band, own in block.lines if is_in_band(band, row[block.title])]
            total += points
        assert total == expected
        assert (decision == "ill") == (total >= int(cut_off) if way == "more" else total <= int(cut_off))
        if kind == "card" and 0.001 < risk < 0.999:
            assert float(risks[f"{total:g}"][:-1]) == pytest.approx(100 * risk, abs=0.5)


ends = st.sampled_from([None, -9.0, -8.0, -7.0, 0.0, 2.0])


@given(st.lists(st.tuples(ends, ends, st.booleans(), st.booleans(), st.booleans(), st.integers(-2, 2)), max_size=5))
def test_each_number_lies_in_one_band_with_the_points_of_its_rules(items):
    attribute, summary = Attribute("x", "number", special=(-8.0, -7.0)), Classes(("a", "b")).summary((1, 1))
    rules = [
        Rule(Premise((Condition(attribute, low, high, low_closed, high_closed, missing=gap),)), (points,), summary)
        for low, high, low_closed, high_closed, gap, points in items
        if None in (low, high) or low < high or (low == high and low_closed and high_closed)
    ]

    def meets(own, value):
        if np.isnan(value) or value in attribute.special:
            return own.missing if np.isnan(value) else own.low == own.high == value
        above = own.low is None or value > own.low or (own.low_closed and value == own.low)
        return above and (own.high is None or value < own.high or (own.high_closed and value == own.high))

    bands = bands_of(ColumnSchema(attribute), rules)
    for value in [*np.arange(-10, 3, 0.5).tolist(), np.nan]:
        expected = sum(rule.weight for rule in rules if meets(rule.conditions[0], value))
        assert [band.points for band in bands if is_in_band(band.text, value)] == [expected]


@pytest.mark.parametrize("scale", [(600, 50, 20), (500, 1, 50), (-10, 0.25, 1)])
@pytest.mark.parametrize("kind", ["card", "sum"])
def test_a_credit_scale_follows_its_definition_and_keeps_the_risks(kind, scale):
    (model, X), (points, odds, double) = fitted(kind), scale
    scaled = model.on_credit_scale(*scale)
    start = float(re.search(r"Start from (\S+) ", str(scaled))[1])
    totals = start + scaled.design(X).to_numpy() @ [rule.weight for rule in scaled]
    ill, well = scaled.predict_proba(X).T
    assert scaled.points(X) == pytest.approx(totals)
    assert well / ill == pytest.approx(odds * 2 ** ((totals - points) / double))
    assert ill == pytest.approx(model.predict_proba(X)[:, 0], abs=0.04)
    assert (scaled.positive, scaled.threshold) == ("ill", 0.3)
    assert double == 1 or all(own % 1 == 0 for own in [start, *(rule.weight for rule in scaled if not rule.slope)])
    assert scaled.on_credit_scale(*scale).points(X) == pytest.approx(totals)


def test_more_points_speak_against_whichever_class_is_positive():
    model, X = fitted("sum")
    turned = model.with_threshold(positive="well").on_credit_scale()
    assert np.corrcoef(turned.points(X), model.on_credit_scale().points(X))[0, 1] < -0.999


def test_a_scale_that_is_too_coarse_gets_decimals_and_a_note():
    with pytest.warns(rc.RoughcutWarning, match="decimal"):
        fitted("sum")[0].on_credit_scale(10, 1, 1)


def test_rounding_to_a_scale_is_no_drift():
    X = pd.DataFrame(np.random.default_rng(0).random((4000, 3)) < 0.5, columns=list("abc"))
    card = CLASSIFIERS["scorecard"]().fit(X, X @ [1, 1.4, 2] + np.random.default_rng(1).logistic(size=4000) > 3).rules_
    for double in (5, 7, 20):
        scaled = card.on_credit_scale(600, 50, double)
        risks = scaled.predict_proba(X)[:, 1]
        shares = np.bincount(np.searchsorted(scaled.score_profile.edges, risks)) / len(X)
        assert shares == pytest.approx(scaled.score_profile.shares, abs=0.002)
        assert [edge for edge in scaled.score_profile.edges if edge != float(f"{edge:.5g}")] == []


@each_model
def test_the_file_and_python_agree(kind, tmp_path):
    model, X = fitted(kind)
    model.save(tmp_path / "model.json")
    loaded, source = rc.RuleSet.load(tmp_path / "model.json"), {}
    assert (loaded, str(loaded)) == (model, str(model))
    exec(loaded.to_python(), source)
    rows = X.astype(object).where(X.notna(), None).to_dict("records")
    assert list(map(source["points"], rows)) == pytest.approx(model.points(X), abs=1e-8)
    assert list(map(source["predict"], rows)) == model.predict(X).tolist()
    found = np.array([list(source["predict_proba"](row).values()) for row in rows])
    assert found == pytest.approx(model.predict_proba(X), abs=1e-12)


@each_model
@pytest.mark.parametrize("database", ["sqlite", "duckdb", "postgres"])
def test_sql_agrees(kind, database, tmp_path):
    model, X = fitted(kind)
    X = X[:150].replace({"NA": "south"})
    rows = X.astype(object).map(lambda own: "" if pd.isna(own) else str(own)).to_dict("records")
    X.to_parquet(tmp_path / "rows.parquet")
    found = {
        "sqlite": lambda: sqlite_rows(model, rows),
        "duckdb": lambda: duckdb_query(model, "SELECT * FROM read_parquet(?)", str(tmp_path / "rows.parquet")),
        "postgres": lambda: postgres_rows(model, rows),
    }[database]()
    assert found["prediction"].tolist() == model.predict(X).tolist()
    assert found.filter(regex="^probability_").to_numpy(float) == pytest.approx(model.predict_proba(X), abs=1e-12)


@each_model
def test_markdown_and_notebooks_show_the_card(kind):
    model, _ = fitted(kind)
    for text in (model.to_markdown(), model._repr_html_()):
        assert "risk of ill" in text
        assert "code -7" in text


def test_a_file_with_an_impossible_scale_is_refused(tmp_path):
    fitted("card")[0].save(path := tmp_path / "model.json")
    stored = json.loads(path.read_text())
    stored["combiner"]["scale"]["double"] = 0
    path.write_text(json.dumps(stored))
    with pytest.raises(rc.RoughcutError, match="damaged"):
        rc.RuleSet.load(path)


def test_refusals():
    model, X = fitted("sum")
    others = {
        "has 3 classes": CLASSIFIERS["weighted"]().fit(*patients(100, n_classes=3)),
        "does not add up": CLASSIFIERS["mlem2"]().fit(*patients(40)),
        "predicts a number": patients_job("squared", 100).fit(),
    }
    for message, other in others.items():
        with pytest.raises(rc.RoughcutError, match=message):
            other.rules_.on_credit_scale()
    for scale in ((600, 0, 20), (600, 50, -20), (np.nan, 50, 20), ("600", 50, 20)):
        with pytest.raises(rc.RoughcutError, match="The scale's"):
            model.on_credit_scale(*scale)
    with pytest.raises(rc.RoughcutError, match="has no points"):
        model.points(X)
    assert "attribute" not in str(replace(model, combiner=replace(model.combiner, rules=())).on_credit_scale())


def line_holds(text, row):
    """For a line that tests several attributes."""
    for test in text.split(" AND "):
        test, *others = test.strip("()").split(" or ")
        name, operator, end = re.fullmatch(r"(\w+) (is not|\S+) (.+)", test).groups()
        value, end = row[name], end.strip('"')
        if pd.isna(value):
            holds = "missing" in others
        elif value == -7:
            holds = "code -7" in others or (operator, end) == ("=", "-7")
        else:
            operator = {"=": "==", "is not": "!="}.get(operator, operator)
            holds = eval(f"value {operator} end", {"value": value, "end": type(value)(end)})
        if not holds:
            return False
    return True


def total_by_hand(card, row):
    total = float(start[1]) if (start := re.match(r"Start from (\S+)", card.instruction)) else 0
    for block in card.blocks:
        for text, points in block.lines:
            slope = re.search(r"(?:, )?for each (\S+) of (\w+) above (\S+), up to (\S+)(?: .* counts as (.+)\))?", text)
            times, premise = 1, text[: slope.start()] if slope else text
            if slope:
                value = row[slope[2]]
                value = float(slope[5] or "-inf") if pd.isna(value) or value == -7 else value
                times = (np.clip(value, float(slope[3]), float(slope[4])) - float(slope[3])) / float(slope[1])
            if block.title not in row:
                times *= line_holds(premise, row)
            elif not slope and isinstance(row[block.title], str) and "any other" in text:
                times = not any(is_in_band(own, row[block.title]) for own, _ in block.lines if own != text)
            elif not slope:
                times = is_in_band(text, row[block.title])
            total += times * float(points)
    return total


@given(st.integers(0, 10**6), st.booleans())
@settings(max_examples=25)
def test_the_card_alone_gives_the_total_with_slopes_gaps_and_codes(seed, is_unlearned):
    model, X = made_up(seed, "two"), EVERY_ROW[seed % 3 :: 3].astype({"age": float, "debt": float})
    model = replace(model, combiner=replace(model.combiner, rules=tuple(own for own in model if not own.at_least)))
    if is_unlearned and "debt = -7" not in str(model):
        columns = (replace(own, unlearned_codes=own.attribute.special) for own in model.schema)
        model = replace(model, schema=replace(model.schema, columns=tuple(columns)))
    if card := card_of(model := model.on_credit_scale()):
        assert [total_by_hand(card, row) for row in X.to_dict("records")] == pytest.approx(model.points(X))


@pytest.mark.parametrize("double", [1, 3, 7, 20, 45])
def test_a_scaled_card_keeps_every_decision(double):
    card, X = fitted("card")
    risks = np.unique(card.predict_proba(X)[:, 0])
    for threshold in [None, *risks, *(risks * 0.999)]:
        model = card.with_threshold(threshold)
        assert (model.on_credit_scale(600, 50, double).predict(X) == model.predict(X)).all()


@pytest.mark.parametrize("kind", ["card", "sum"])
def test_a_budget_is_claimed_after_scaling_only_where_it_holds(kind):
    model, X = fitted(kind)
    chosen = rc.evaluate(model, X, patients(700)[1]).threshold_for(budget=0.1).apply(model)
    assert bool(saved_choice_lines(chosen.on_credit_scale())) == (kind == "card")


def test_a_credit_scale_reads_in_terms_of_the_risk():
    model, _ = fitted("scaled sum")
    text, totals = str(model), [float(own.lstrip("<>=")) for own, _ in card_of(model).risks]
    assert "well" not in text
    assert all(("ill is more" in own.conclusion) == (own.weight < 0) for own in model.to_frame().itertuples())
    assert set(np.diff(totals)) == {10}
    assert text.count("Start from") == 1
    assert " THEN " not in repr(model)


def test_a_card_names_the_two_values_of_a_flag_and_has_round_cuts():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"flag": rng.integers(0, 2, 2000), "bmi": rng.integers(2400, 2800, 2000) / 100})
    X["rarely more"] = np.where(X.index < 3, 2, rng.integers(0, 2, 2000))
    y = X.flag + X["rarely more"] + (X.bmi > 26) > 1
    card = rc.ScorecardClassifier(positive=True, random_state=0).fit(X, y).rules_
    bands = {own.title: [text.removesuffix(" (or missing)") for text, _ in own.lines] for own in card_of(card).blocks}
    assert bands == {"flag": ["0", "1"], "bmi": ["up to 26", "above 26"], "rarely more": ["below 1", "from 1"]}
    reasons = card.reasons(X)
    assert set(reasons.reason[reasons.attribute == "flag"]) <= {"flag is 1 (typical: 0)"}


def test_a_cut_just_past_a_round_amount_lies_on_it():
    X = pd.DataFrame({"due": np.repeat([50_000, 60_000, 66_000, 66_020, 70_000, 80_000], 50)})
    rules = rc.WeightedRuleClassifier(slopes=False, random_state=0).fit(X, X.due > 66_000).rules_
    assert [str(own.premise) for own in rules] in (["due > 66000"], ["due <= 66000"])
