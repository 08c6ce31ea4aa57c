"""Negative numbers as accounts write them are the same numbers, in `fit` and in every way to predict."""

import numpy as np
import pandas as pd
import pytest
from databases import ERRORS, duckdb_query, postgres, postgres_rows, records, sqlite_rows
from helpers import quietly

import roughcut as rc

pytestmark = quietly

AMOUNTS = (np.random.default_rng(0).permutation(300) - 170) * 12.25
LEVELS = np.where(AMOUNTS < -1100, "low", "high").tolist()
# How the size of a negative number is written, and that of any other.
SPELLINGS = {
    "brackets": ("({:.2f})", "{:.2f}"),
    "last dash": ("{:.2f}-", "{:.2f}"),
    "sign inside": ("(${:,.2f})", "${:,.2f}"),
    "sign outside": (" $ ({:,.2f})", " $ {:,.2f} "),
    "per cent": ("({:.2f}%)", "{:.2f}%"),
    "comma, last dash": ("{:,.2f}-", "{:,.2f} "),
    "comma, dash before the sign": ("{:,.2f}- €", "{:,.2f} €"),
    "comma, brackets": ("({:,.2f}\N{NO-BREAK SPACE}€)", "{:,.2f}\N{NO-BREAK SPACE}€"),
}


def table(spelling):
    negative, other = SPELLINGS[spelling]
    cells = [(negative if own < 0 else other).format(abs(own)) for own in AMOUNTS]
    if "comma" in spelling:
        cells = [own.translate(str.maketrans(",.", ".,")) for own in cells]
    return pd.DataFrame({"x": cells, "y": LEVELS})


def fitted(run, frame, *options):
    frame.to_csv("t.csv", index=False, sep=";")
    run.fit("t.csv", *options)
    return rc.RuleSet.load("model.json")


def read(tmp_path, cells, **options):
    pd.DataFrame({"x": cells, "y": "a"}).to_csv(tmp_path / "t.csv", index=False)
    return rc.read_table(tmp_path / "t.csv", **options).x.tolist()


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_way_gives_the_same_numbers(run, spelling):
    model = fitted(run, table(spelling))
    assert rc.read_table("t.csv").x.tolist() == AMOUNTS.tolist()
    rows = records("t.csv", ";")
    exec(model.to_python(), namespace := {})
    assert run.predict("t.csv").prediction.tolist() == LEVELS
    assert [model.predict({"x": [row["x"]]})[0] for row in rows[:20]] == LEVELS[:20]
    assert list(map(namespace["predict"], rows)) == LEVELS
    assert sqlite_rows(model, rows).prediction.tolist() == LEVELS
    assert duckdb_query(model, "FROM read_csv('t.csv', delim=';', all_varchar=true)").prediction.tolist() == LEVELS


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_in_postgresql(run, spelling):
    with postgres():
        model = fitted(run, table(spelling))
    assert postgres_rows(model, records("t.csv", ";")).prediction.tolist() == LEVELS


def test_in_parquet_text(tmp_path):
    table("sign inside").to_parquet(tmp_path / "t.parquet")
    assert rc.read_table(tmp_path / "t.parquet").x.tolist() == AMOUNTS.tolist()


def test_a_model_of_plain_numbers_reads_a_ledger(run):
    fitted(run, pd.DataFrame({"x": AMOUNTS, "y": LEVELS}))
    table("brackets").to_csv("new.csv", index=False)
    assert run.predict("new.csv").prediction.tolist() == LEVELS


def test_a_mark_in_brackets_stays_a_missing_value(run):
    model = fitted(run, table("brackets"), "--na", "(blank)")
    found = sqlite_rows(model, [{"x": "(blank)"}, {"x": None}]).probability_low.tolist()
    assert found[0] == found[1]


@pytest.mark.parametrize("cell", ["(-5)", "(5", "5--", "()", "(5)-", "2500.-"])
def test_half_a_sign_or_two_are_refused(run, cell):
    model = fitted(run, table("brackets"))
    exec(model.to_python(), namespace := {})
    with pytest.raises(rc.RoughcutError, match="is not a number"):
        model.predict({"x": [cell]})
    with pytest.raises(ValueError, match="cannot be read"):
        namespace["predict"]({"x": cell})
    with pytest.raises(ERRORS):
        sqlite_rows(model, [{"x": cell}])


NOT_AMOUNTS = {
    "grades": [f"{at}{sign}" for at in range(1, 13) for sign in ("", "-")],
    "answers": ["(1)", "(2)", "(3)", "(4)"],
    "area codes": [f"({at})" if at % 2 else str(at) for at in range(201, 241)],
    "age bands": [f"{at}-" for at in range(0, 105, 5)],
    "bands of per cent": ["0%-", "10%-", "20%-", "30%-"],
    "bands of shares": ["0.00-", "0.25-", "0.50-", "0.75-"],
    "whole prices": [f"€ {at},-" if at % 2 else f"€ {at},50" for at in range(10, 60)],
    "pairs and a zero": ["0", *(f"({at},{at + 11})" for at in range(10, 60))],
}


@pytest.mark.parametrize("cells", NOT_AMOUNTS.values(), ids=NOT_AMOUNTS)
def test_other_brackets_and_dashes_are_no_minus_signs(tmp_path, cells):
    assert read(tmp_path, cells * 10) == cells * 10


def test_a_lone_sign_is_refused_until_the_type_is_given(tmp_path):
    cells = [*map(str, range(40)), "45-"]
    with pytest.raises(rc.RoughcutError, match="'45-' is not a number"):
        read(tmp_path, cells)
    assert read(tmp_path, cells, types={"x": "number"}) == [*range(40), -45]


def test_brackets_beside_minus_signs_mean_something_else(tmp_path):
    with pytest.raises(rc.RoughcutError, match=r"'\(5.5\)' is not a number"):
        read(tmp_path, [*map(str, range(-20, 40)), "(5.5)", "(6.5)", "(7.5)"])


def test_pairs_are_no_amounts_and_settle_no_decimal_mark(tmp_path):
    pairs = [f"({at},{at + 10})" for at in range(40)]
    assert read(tmp_path, pairs) == pairs
    pd.DataFrame({"at": pairs, "x": [f"{at + 1}.250" for at in range(40)]}).to_csv(tmp_path / "t.csv", index=False)
    assert rc.read_table(tmp_path / "t.csv").x.tolist() == [at + 1.25 for at in range(40)]


def test_a_ledger_settles_the_decimal_mark_of_its_file(tmp_path):
    rates = ["(12,5 %)", "(3,7 %)", "(1,1 %)", "2,0 %", "3,0 %", "4,5 %"]
    pd.DataFrame({"x": ["1.234", "950", "12.500"] * 2, "rate": rates}).to_csv(tmp_path / "t.csv", index=False)
    assert rc.read_table(tmp_path / "t.csv").x.tolist() == [1234, 950, 12500] * 2
