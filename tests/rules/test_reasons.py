"""Reasons against their definition, and the same in SQL."""

import math
from dataclasses import replace
from functools import partial
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from databases import duckdb_query, postgres_rows, sqlite_rows
from helpers import patients, quietly
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import ATTRIBUTES, EVERY_ROW, SUMS, TYPICAL, VALUES, made_up
from measured import each_kind, patients_job

import roughcut as rc
from roughcut.rules import Condition, Premise, Rule, Sum
from roughcut.rules.model.links import Logit

pytestmark = quietly
seeds, few = st.integers(0, 10**6), settings(max_examples=max(settings().max_examples // 5, 5))


def total_towards_the_adverse(model, rows):
    """From the predictions alone."""
    if not hasattr(model.target, "labels"):
        return model.predict(rows)
    logs = np.log(model.predict_proba(rows))
    if len(model.combiner.base) == 1:
        return logs[:, -1] - np.log(np.exp(logs[:, :-1]).sum(axis=1))
    others = model.predict_proba(TYPICAL)[0, :-1]
    return logs[:, -1] - logs[:, :-1] @ others / others.sum()


def shapley_values(model, rows):
    names, values = list(VALUES), pd.DataFrame(0.0, rows.index, list(VALUES))
    for size in range(len(names) + 1):
        for own in combinations(names, size):
            total = total_towards_the_adverse(model, rows.assign(**{n: TYPICAL[n] for n in names if n not in own}))
            for name in names:
                share = 1 / len(names) / math.comb(len(names) - 1, size - (name in own))
                values[name] += total * (share if name in own else -share)
    return values


def against_the_typical(reasons):
    return reasons[reasons.reason.str.contains("typical")]


@pytest.mark.parametrize("kind", SUMS)
@few
@given(seeds)
def test_effects_are_shapley_values_in_order(kind, seed):
    model = made_up(seed, kind)
    values = shapley_values(model, EVERY_ROW).round(9)
    expected = [
        (row, rank, name, pytest.approx(effect, abs=1e-8))
        for row, own in enumerate(values.to_dict("records"))
        for rank, (name, effect) in enumerate(sorted(own.items(), key=lambda pair: -pair[1])[:3], 1)
        if effect > 0
    ]
    found = against_the_typical(model.reasons(EVERY_ROW, 3))
    assert list(found.drop(columns="reason").itertuples(index=False, name=None)) == expected


@pytest.mark.parametrize("kind", ["two", "many", "ordered", "first"])
@few
@given(seeds)
def test_a_riskier_row_has_a_reason(kind, seed):
    model = made_up(seed, kind)
    risks, reasons = model.predict_proba(EVERY_ROW)[:, -1], model.reasons(EVERY_ROW)
    rises = risks - model.predict_proba(TYPICAL)[0, -1]
    assert set(np.flatnonzero(rises > 1e-9)) <= set(reasons.row)
    assert not reasons.reason.str.contains("is different").any()
    if kind == "first":
        sums = against_the_typical(reasons).groupby("row").effect.sum()
        assert sums.to_numpy() == pytest.approx(rises[rises > 1e-9])


def by_hand(base, *rules):
    model = made_up(0, "two").with_threshold(None)
    made = tuple(Rule(Premise(tuple(own)), (weight,), model[0].summary) for weight, *own in rules)
    return replace(model, combiner=Sum(made, (base,), Logit(1)))


def test_the_words():
    age, debt, job, stage = (partial(Condition, own) for own in ATTRIBUTES.values())
    model = by_hand(
        -0.5,
        (-3, debt(high=2)),
        (1, age(low=3), job(values=("b",), negated=True)),
        (0.25, age(low=4)),
        (0.5, stage(high=0)),
    )
    rows = {"age": [5, np.nan, 4], "debt": [-7, np.nan, 3], "job": ["x", "b", "a"], "stage": ["I", "II", "II"]}
    assert model.reasons(rows)[["row", "effect", "reason"]].to_numpy().tolist() == [
        [0, 3, "debt is the special code -7 (typical: 1)"],
        [0, 0.75, "age is above 4 (typical: 2)"],
        [0, 0.5, "job is a new or rare category (typical: b)"],
        [0, 0.5, "stage is I (typical: II)"],
        [1, 3, "debt is missing (typical: 1)"],
        [2, 3, "debt is above 2 (typical: 1)"],
        [2, 0.5, "age is above 3 (typical: 2)"],
        [2, 0.5, "job is a (typical: b)"],
    ]
    assert against_the_typical(model.reasons(rows, towards="A")).empty


def test_a_flagged_row_has_a_reason_where_the_typical_case_is_flagged_too():
    model = by_hand(1, (-2, Condition(ATTRIBUTES["age"], low=3)))
    found = model.reasons({"age": [2, 5]})
    assert found.to_numpy().tolist() == [[0, 1, "age", 2, "age is at most 3 (a case that passes: 4)"]]


def assert_same_in_sql(model, rows, dialect, tmp_path):
    asking = SimpleNamespace(to_sql=partial(model.to_sql, reasons=3))
    rows = rows.reset_index(drop=True).assign(position=range(len(rows)))
    records = rows.astype(object).where(rows.notna(), "").map(str).to_dict("records")
    if dialect == "duckdb":
        rows.to_parquet(tmp_path / "rows.parquet")
        found = duckdb_query(asking, "FROM read_parquet(?)", str(tmp_path / "rows.parquet"))
    else:
        found = (sqlite_rows if dialect == "sqlite" else postgres_rows)(asking, records)
    lines = [
        (int(row["position"]), rank, row[f"{name}_attribute"], row[f"{name}_effect"], row[name])
        for row in found.to_dict("records")
        for rank in (1, 2, 3)
        if pd.notna(row.get(name := f"reason_{rank}"))
    ]
    assert sorted(lines) == list(model.reasons(rows, 3).itertuples(index=False, name=None))
    if not hasattr(model.target, "labels"):
        assert found.prediction.tolist() == pytest.approx(model.predict(rows)[found.position.astype(int)])
    return found


each_dialect = pytest.mark.parametrize("dialect", ["sqlite", "duckdb", "postgres"])


@each_dialect
@pytest.mark.parametrize("kind", [*SUMS, "first"])
def test_sql_gives_the_same_reasons(kind, dialect, tmp_path):
    for seed in range(max(settings().max_examples // 20, 2)):
        assert_same_in_sql(made_up(seed, kind), EVERY_ROW[seed % 3 :: 3], dialect, tmp_path)


@each_dialect
def test_points_in_sql_and_on_a_credit_scale(dialect, tmp_path):
    X, y = patients(300)
    card = rc.ScorecardClassifier(positive="ill").fit(X, y).rules_
    scaled = card.on_credit_scale()
    for model in (card, scaled):
        found = assert_same_in_sql(model, X, dialect, tmp_path).astype({"position": int}).sort_values("position")
        assert found["points"].tolist() == model.points(X).tolist()
    assert set(scaled.reasons(X, 6).row) == set(card.reasons(X, 6).row)
    assert scaled.reasons(X, 1).attribute.tolist() == card.reasons(X, 1).attribute.tolist()


@each_dialect
def test_a_model_without_rules_gives_no_reasons(dialect, tmp_path):
    assert assert_same_in_sql(by_hand(1), EVERY_ROW[:3], dialect, tmp_path)["reason_1"].isna().all()
    assert list(by_hand(1).reasons(EVERY_ROW[:0])) == ["row", "rank", "attribute", "effect", "reason"]


@each_kind
def test_the_two_directions_add_up_to_the_distance(kind):
    job = patients_job(kind, 300)
    model = job.fit().rules_
    up, down = (model.reasons(job.X, 6, towards=way).groupby("row").effect.sum() for way in ("higher", "lower"))
    totals = model.predict(job.X) if kind == "squared" else np.log(model.predict(job.X))
    assert np.ptp(totals - up.sub(down, fill_value=0).reindex(job.X.index, fill_value=0)) < 1e-9


def test_refusals():
    many = made_up(0, "many")
    for model, more, message in [
        (made_up(0, "vote"), {}, "vote"),
        (many, {"n": 0}, "number of reasons"),
        (many, {"towards": "D"}, "'D'"),
        (replace(many, decision=replace(many.decision, positive=None, threshold=None)), {}, "no positive class"),
        (made_up(0, "ordered"), {"towards": "B"}, "lies between"),
        (made_up(0, "number"), {"towards": "B"}, "'higher' or 'lower'"),
    ]:
        with pytest.raises(rc.RoughcutError, match=message):
            model.reasons(EVERY_ROW, **more)
