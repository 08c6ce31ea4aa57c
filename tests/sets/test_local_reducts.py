import sqlite3
import warnings
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import incomplete_frame, small_tables
from hypothesis import given
from hypothesis import strategies as st
from plain import local_reducts as plain

import roughcut as rc
from roughcut.sets import local_reducts

KINDS = st.sampled_from(local_reducts.KINDS)
CELLS = st.sampled_from([("a", "b"), ("a", "b", "c"), ("a", "b", "a", "b", "?", "*", "-")])
TABLES = CELLS.flatmap(lambda cells: small_tables(cells, max_rows=14, max_attributes=5))


def frame_of(rows):
    return incomplete_frame(rows, [False] * len(rows[0]))


def as_plain(rules):
    found = {
        (tuple((int(own.name[1:]), *own.values) for own in rule.conditions), rule.decision): +Counter(rule.counts)
        for rule in rules
    }
    assert len(found) == len(rules)
    return found


def noise(n_rows=60, width=6, seed=0, cells="abc"):
    rng = np.random.default_rng(seed)
    return rng.choice(list(cells), (n_rows, width)).tolist(), rng.choice(list("ABC"), n_rows).tolist()


@given(TABLES, KINDS)
def test_local_reducts_are_those_of_the_definition(table, kind):
    rows, decisions = table
    ours = rc.DecisionTable(frame_of(rows), decisions)
    for case in range(len(rows)):
        found = ours.local_reducts(case, kind=kind)
        assert found.complete
        expected = plain.local_reducts(rows, decisions, case, kind)
        assert sorted(found) == sorted([f"x{at}" for at in sorted(own)] for own in expected)


@pytest.mark.kernel
@given(TABLES, KINDS)
def test_rules_and_votes_are_those_of_the_definition(table, kind):
    rows, decisions = table
    rules, expected = rc.DecisionTable(frame_of(rows), decisions).rules(kind), plain.rules(rows, decisions, kind)
    assert as_plain(rules) == expected
    assert rules.predict(frame_of(rows)).tolist() == [plain.winner(expected, decisions, row) for row in rows]


@pytest.mark.kernel
@pytest.mark.parametrize("kind", local_reducts.KINDS)
@pytest.mark.parametrize("cells", ["ab", "abc", "aaabbbccc?*"])
def test_a_search_that_pauses_at_every_step_finds_the_same(kind, cells, monkeypatch):
    monkeypatch.setattr(local_reducts, "_CELLS_PER_BATCH", 1)
    rows, decisions = noise(cells=cells)
    assert as_plain(rc.DecisionTable(frame_of(rows), decisions).rules(kind)) == plain.rules(rows, decisions, kind)


@given(small_tables(("a", "b"), max_attributes=3), st.sampled_from(["certain", "possible"]))
def test_no_minimal_rule_inside_an_approximation_is_left_out(table, kind):
    rows, decisions = table
    ours, expected = rc.DecisionTable(frame_of(rows), decisions), set()
    for label, cells in product(ours.classes, product(("a", "b", "?"), repeat=len(rows[0]))):
        inside = set(getattr(ours.approximate(label), "lower" if kind == "certain" else "upper"))
        premise = plain.premise_of(cells, range(len(cells)))
        shorter = [plain.covered(rows, set(premise) - {pair}) for pair in premise]
        if set() < plain.covered(rows, premise) <= inside and not any(own <= inside for own in shorter):
            expected.add((premise, label))
    assert set(as_plain(ours.rules(kind))) == expected


@pytest.mark.parametrize(("missing", "mark"), [(None, "gap"), ("lost", "?"), ("do-not-care", "*")])
def test_empty_cells_are_read_as_the_table_reads_them(missing, mark):
    rows, decisions = noise(30, 4, cells="aabb_")
    X = frame_of(rows).mask(lambda frame: frame == "_")
    marked = [[mark if cell == "_" else cell for cell in row] for row in rows]
    rules, expected = (
        rc.DecisionTable(X, decisions, missing=missing).rules(),
        plain.rules(marked, decisions, "decision"),
    )
    assert len(rules) == len(expected)
    assert rules.design(X).sum().tolist() == [rule.support for rule in rules]
    assert rules.predict(X).tolist() == [plain.winner(expected, decisions, row) for row in marked]


def test_a_limit_keeps_whole_lengths_and_says_so():
    rows, decisions = noise()
    table = rc.DecisionTable(frame_of(rows), decisions)
    everything = table.rules()
    short = [rule for rule in everything if len(rule.conditions) <= 3]
    with warnings.catch_warnings(action="error"):
        assert table.rules(limit=len(everything)) == everything
        assert list(table.rules(max_conditions=3)) == short
    with pytest.warns(rc.RoughcutWarning, match="at the limit of .* all the rules of up to 3 conditions"):
        stopped = table.rules(limit=len(short) + 1)
    assert list(stopped) == short
    assert "stopped" in stopped.method
    with pytest.warns(rc.RoughcutWarning, match="after 1e-09 seconds. Not even"):
        assert not table.rules(max_seconds=1e-9)
    with pytest.warns(rc.RoughcutWarning, match="at the limit of 1"):
        assert table.local_reducts(0, limit=1).stopped == "limit"


@pytest.mark.kernel
def test_a_rule_can_have_more_conditions_than_a_word_has_bits():
    X = np.vstack([np.eye(70), np.zeros(70)])
    table = rc.DecisionTable(X, [0] * 70 + [1])
    assert [len(rule.conditions) for rule in table.rules()] == [1] * 70 + [70]
    assert table.local_reducts(70) == [table.attributes]


@pytest.mark.parametrize("missing", [None, "lost", "do-not-care"])
def test_rules_on_every_kind_of_column_are_saved_and_exported(missing, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "dose": rng.choice([0.1, 0.1 + 0.2, 7, np.nan], 40),
            "flower": rng.choice(np.array(["rose", "Rose", "it's", None]), 40),
            "smokes": rng.random(40) < 0.5,
            "size": pd.Categorical(rng.choice(["S", "M", "L"], 40), ["S", "M", "L"], ordered=True),
            "day": pd.to_datetime(rng.choice(["2020-01-01", "2021-06-30"], 40)),
        }
    )
    rules = rc.DecisionTable(X, pd.Series(rng.choice(["ill", "well"], 40), name="state"), missing=missing).rules()
    assert rules.target.name == "state"
    assert rules.design(X).sum().tolist() == [rule.support for rule in rules]
    rules.save(tmp_path / "rules.json")
    assert rc.RuleSet.load(tmp_path / "rules.json") == rules
    assert rules.with_rules(rules.to_text()).predict(X).tolist() == rules.predict(X).tolist()
    module = {}
    exec(rules.to_python(), module)
    assert [module["predict"](row) for row in X.to_dict("records")] == rules.predict(X).tolist()
    database = sqlite3.connect(":memory:")
    X.to_sql("cases", database)
    answers = pd.read_sql(rules.to_sql(dialect="sqlite", table="cases"), database)
    database.close()
    assert answers["prediction"].tolist() == rules.predict(X).tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda table: table.local_reducts(2), "row must be a whole number from 0 to 1"),
        (lambda table: table.local_reducts(0, kind="sure"), "kind"),
        (lambda table: table.rules("sure"), "kind"),
        (lambda table: table.rules(limit=0), "limit"),
        (lambda table: table.rules(max_conditions=0), "max_conditions"),
        (lambda table: table.rules(), "Column 'x' holds inf"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(rc.RoughcutError, match=message):
        call(rc.DecisionTable({"x": [1, np.inf]}, ["a", "b"]))


@pytest.mark.parametrize(("missing", "share"), [("do-not-care", 4 / 7), ("lost", 1)])
def test_a_new_rows_gap_is_read_as_stated_though_the_table_had_none(missing, share):
    table = rc.DecisionTable({"a": list("uuvvv"), "b": list("ppqqq")}, ["yes"] * 2 + ["no"] * 3, missing=missing)
    with warnings.catch_warnings(action="ignore"):
        assert table.rules().predict_proba({"a": [None], "b": ["p"]})[0, 1] == pytest.approx(share)
