"""Files whose values are easy to merge, round or lose."""

import datetime
import decimal
import json
import uuid
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from databases import duckdb_query, postgres_rows, records, sqlite_rows
from helpers import RULE_LEARNERS, quietly

import roughcut as rc

pytestmark = quietly

DAYS = datetime.date(2020, 1, 2), datetime.date(9999, 12, 31)
MOMENTS = datetime.datetime(2020, 1, 2, 3, 4, 5), datetime.datetime(2021, 1, 2)
ARROW = [
    *((kind, (1, 100)) for kind in (pa.int8(), pa.uint8(), pa.int32(), pa.uint64(), pa.float32(), pa.float64())),
    (pa.float16(), (np.float16(0.1), np.float16(0.3))),
    (pa.int64(), (2**60, 2**60 + 1)),
    (pa.uint64(), (2**64 - 2, 2**64 - 1)),
    (pa.decimal128(9, 2), (decimal.Decimal("1.10"), decimal.Decimal("2.25"))),
    (pa.decimal128(30, 0), (decimal.Decimal(10**25), decimal.Decimal(10**25 + 1))),
    (pa.bool_(), (False, True)),
    *((kind, ("a", "b")) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *((pa.dictionary(pa.int8(), pa.string(), ordered), ("z", "a")) for ordered in (False, True)),
    (pa.string(), ("2020-01-02", "9999-12-31")),
    *((kind, (b"\xff\x00", b"ab")) for kind in (pa.binary(), pa.binary(2))),
    (pa.uuid(), (uuid.UUID(int=2**127).bytes, uuid.UUID(int=1).bytes)),
    *((kind, DAYS) for kind in (pa.date32(), pa.date64())),
    *((pa.timestamp(unit, zone), MOMENTS) for unit in ("s", "ms", "ns") for zone in (None, "Asia/Tokyo")),
    *((kind, (datetime.time(9, 30), datetime.time(17))) for kind in (pa.time32("s"), pa.time64("ns"))),
    (pa.duration("ms"), (datetime.timedelta(hours=1), datetime.timedelta(days=2))),
]


@pytest.mark.parametrize("options", [(), ("--na", "-999"), ("--type", "x=category")], ids=str)
@pytest.mark.parametrize(("kind", "values"), ARROW, ids=lambda own: str(own)[:40])
def test_whatever_fit_reads_predict_and_evaluate_read_alike(run, kind, values, options):
    y = ["p", "q", "r"] * 10
    columns = {"x": pa.array([*values, None] * 10, kind), "nested": [[1, 2]] * 30, "nothing": pa.nulls(30), "y": y}
    pq.write_table(pa.table(columns), "t.parquet")
    run.fit("t.parquet", "--ignore", "nested", *options)
    found = run.predict("t.parquet")
    assert (found.prediction.tolist(), found.nested[0]) == (y, "[1, 2]")
    assert json.loads(run("evaluate model.json t.parquet --json")[0])["accuracy"] == 1
    # The output holds the cells as text.
    found[["x", "y"]].to_csv("t.csv", index=False)
    assert run.predict("t.csv").prediction.tolist() == y


def test_a_nested_column_is_refused_with_a_way_on(run):
    pq.write_table(pa.table({"x": [[1], [2]], "y": ["p", "q"]}), "t.parquet")
    assert "--ignore" in run("fit t.parquet --target y", fails=True)


@pytest.mark.parametrize(
    ("fitted", "written"),
    [
        ([True, False], [["TRUE", "FALSE"], ["1", "0"], ["1.0", "0.0"], ["T", "F"]]),
        (pd.Categorical([1, 2]), [["1.0", "2.0"], [" 1", "2 "]]),
        (["007", "012"], [["7", "12"], ["7.0", "12.0"]]),
        (["Yes", "No"], [["yes", "NO"], ["TRUE", "FALSE"]]),
        ([1e5, 2e5], [["1e+05", "2e+05"], ["1.00E+05", "200000.0"], ["100,000.00", "200,000.00"]]),
        (
            pd.to_datetime(["2020-01-13", "2021-01-13"]),
            [["2020-01-13 00:00:00", "2021-01-13T00:00:00Z"], ["1/13/2020", "1/13/2021"]],
        ),
        (["a", None], [["a", ""], ["a", "NA"], ["a", "<NA>"], ["a", "#N/A"], ["a", "nan"]]),
    ],
    ids=lambda own: str(own)[:30],
)
def test_each_way_that_programs_write_one_value(run, fitted, written):
    X = pd.DataFrame({"x": pd.Series(fitted).repeat(20)})
    RULE_LEARNERS["weighted"]().fit(X, np.repeat(["p", "q"], 20)).rules_.save("model.json")
    for cells in written:
        pd.DataFrame({"x": cells, "z": 1}).to_csv("new.csv", index=False)
        out, notes = run("predict model.json new.csv")
        assert (run.predict("new.csv").prediction.tolist(), notes) == (["p", "q"], ""), out


def test_lazy_frames_and_record_batches():
    x, y = [1, 2, 8, 9] * 10, [0, 0, 1, 1] * 10
    for X in (pl.DataFrame({"x": x}).lazy(), pa.record_batch({"x": x})):
        assert RULE_LEARNERS["weighted"]().fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize(
    "cells",
    [
        ["250.0", "250.00"],
        ["1E2", "2E3"],
        ["12345678901234567.89", "1.5"],
        ["1234567890123456789", "-1"],
        ["1e999", "1"],
        ["2024-01-01 00:00:00.123456789", "2024-01-01 00:00:00.123456788"],
    ],
    ids=str,
)
def test_convert_merges_and_rounds_nothing(run, cells):
    pd.DataFrame({"x": cells, "price": ["1.50", "2.25"]}).to_csv("t.csv", index=False)
    run("convert t.csv copy.csv")
    run("convert t.csv t.parquet")
    assert Path("copy.csv").read_text() == Path("t.csv").read_text()
    assert pq.read_table("t.parquet").to_pydict() == {"x": cells, "price": [1.5, 2.25]}


def test_convert_keeps_long_whole_numbers_beside_gaps(run):
    cells = pa.table({"x": [2**60 + 1, None], "at": pa.array([1, 2], pa.timestamp("ns"))})
    pq.write_table(cells, "t.parquet")
    run("convert t.parquet copy.parquet")
    assert pq.read_table("copy.parquet").equals(cells)
    assert "finer than" in run("convert t.parquet t.arff", fails=True)


@pytest.mark.parametrize(
    ("spellings", "n_categories"),
    [
        (["AABB", "AaBb", "aabb", "Aabb"], 4),
        (["MPa", "mPa"], 2),
        (["yes", "YES", "Yes", "yes."], 1),
        (["new york", "New York", "New york", "NEW YORK"], 1),
    ],
    ids=str,
)
def test_spellings_merge_only_if_their_case_says_nothing(run, spellings, n_categories):
    pd.DataFrame({"x": spellings, "y": 1}).to_csv("t.csv", index=False)
    assert rc.read_table("t.csv").x.nunique() == n_categories


def test_a_sheets_numbers_stay_numbers_beside_decimal_commas(run):
    pd.DataFrame({"dose": ["1,5", "2,5", 1.234], "level": [1.234, 2.125, 3.125]}).to_excel("t.xlsx", index=False)
    for options in ({}, {"decimal": ","}):
        assert rc.read_table("t.xlsx", **options).to_dict("list") == {
            "dose": [1.5, 2.5, 1.234],
            "level": [1.234, 2.125, 3.125],
        }
    pd.DataFrame({"dose": ["1,234", 2.5, 3.5], "y": 1}).to_excel("t.xlsx", index=False)
    with pytest.raises(rc.RoughcutError, match="--decimal"):
        rc.read_table("t.xlsx")


def test_the_first_visible_sheet_and_its_merged_cells(run):
    book = openpyxl.Workbook()
    book.active.append(["code", "word"])
    book.active.sheet_state, sheet = "hidden", book.create_sheet("Data")
    for row in ([], [None, "site", "n"], [None, "north", 1], [None, None, 2], [None, "south", 3], [None, None, 4]):
        sheet.append(row)
    sheet.merge_cells("B3:B4")
    book.active = 1
    book.save("t.xlsx")
    assert rc.read_table("t.xlsx").site.fillna("gap").tolist() == ["north", "north", "south", "gap"]


@pytest.mark.parametrize("method", RULE_LEARNERS)
@pytest.mark.parametrize("far", ["12/31/9999 23:59:59", "02/01/1500"])
def test_far_dates_work_in_every_command(run, far, method):
    ends, y = [far, "01/15/2020", "03/25/2021"] * 20, ["p", "q", "q"] * 20
    pd.DataFrame({"end": ends, "y": y}).to_csv("t.csv", index=False)
    run.fit("t.csv", "--method", method, "--report", "page.html")
    for name in ("copy.csv", "t.parquet", "t.arff"):
        run("convert t.csv", name)
        assert run.predict(name).prediction.tolist() == y
    model = rc.RuleSet.load("model.json")
    for found in (
        sqlite_rows(model, records("t.csv")),
        duckdb_query(model, "FROM read_csv('t.csv', all_varchar=true)"),
    ):
        assert found.prediction.tolist() == y
    assert "Dependency: 1.000" in run("analyze t.csv --target y")[0]
    assert postgres_rows(model, records("t.csv")).prediction.tolist() == y


def test_columns_of_one_name_can_be_told_apart(run):
    Path("t.csv").write_text("a,a,a_2,y\n" + "1,1,0,p\n1,2,0,q\n" * 20)
    assert "--rename-duplicates" in run("fit t.csv --target y", fails=True)
    assert "IF a_3" in run.fit("t.csv", "--rename-duplicates")[0]
    assert run.predict("t.csv", "--rename-duplicates").prediction[:2].tolist() == ["p", "q"]


def test_bit_strings_learn_from_gaps():
    X = pd.DataFrame({"x": [9999, np.nan, np.nan] * 30})
    assert RULE_LEARNERS["bit-string"]().fit(X, X.x > 0).score(X, X.x > 0) == 1
