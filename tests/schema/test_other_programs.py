"""Rows that another program has read first get the same answer or an error, and never another class."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from databases import ERRORS, duckdb_query, postgres_rows, records, sqlite_rows
from helpers import RULE_LEARNERS, quietly

import roughcut as rc

pytestmark = quietly

RANKS = np.random.default_rng(0).permutation(300)
LEVELS = np.where(RANKS >= 150, "high", "low")


def fitted(run, cells, *options, y=LEVELS, **more):
    pd.DataFrame({"x": cells, **more, "y": y}).to_csv("t.csv", index=False, sep=";")
    run.fit("t.csv", *options)
    return rc.RuleSet.load("model.json")


def ways(model):
    """Each way to score one cell."""
    exec(model.to_python(), namespace := {})
    return [
        lambda cell: model.predict({"x": [cell]})[0],
        lambda cell: namespace["predict"]({"x": cell}),
        lambda cell: sqlite_rows(model, [{"x": cell}], "").prediction[0],
        lambda cell: duckdb_query(model, "SELECT ? AS x", cell).prediction[0],
    ]


def answers(model, cell):
    found = set()
    for way in ways(model):
        try:
            found.add(way(cell))
        except (ValueError, *ERRORS):
            found.add("refused")
    return found


def grouped(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    ("values", "misread", "true"),
    [
        ((RANKS // 15 + 1) * 1000, [15.0, 15], 950),
        (np.where(RANKS < 9, 500, (RANKS // 15 + 1) * 1000), [15.0], 500.0),
        (np.where(RANKS == 0, 3.5, RANKS * 11 + 1000), [4.126], 4.5),
    ],
    ids=["whole thousands", "some under a thousand", "one decimal comma"],
)
def test_a_point_that_parted_thousands(run, values, misread, true):
    model = fitted(run, [grouped(own).removesuffix(",0") for own in values.tolist()], "--decimal", ",")
    assert all(answers(model, cell) == {"refused"} for cell in misread)
    assert answers(model, true) == {"low"}
    assert answers(model, 15000.0) == answers(model, "15.000") == {"high"}
    assert model.predict({"x": values}).tolist() == LEVELS.tolist()


def test_exports_refuse_a_decimal_point_where_fit_had_commas(run):
    model = fitted(run, [grouped(round(own / 40 + 1, 3)) for own in RANKS.tolist()], "--decimal", ",")
    assert answers(model, "7,14") == {"high"}
    for way in ways(model)[1:]:
        with pytest.raises((ValueError, *ERRORS), match="decimal comma"):
            way("7.14")


@pytest.mark.parametrize("options", [(), ("--ordered", "x=None,Mild,Severe")])
@pytest.mark.parametrize("method", ["weighted", "rough-set", "bit-string"])
def test_a_category_that_pandas_reads_as_a_gap(run, method, options):
    pain = np.array(["None", "Mild", "Severe", "Severe"])[RANKS % 4]
    model = fitted(run, pain, "--method", method, *options, y=np.where(pain == "None", "well", "ill"))
    frame = pd.read_csv("t.csv", sep=";")
    assert frame.x.isna().sum() == 75
    assert model.predict(frame).tolist() == frame.y.tolist()
    assert answers(model, None) == answers(model, "None") == {"well"}


def test_such_a_category_beside_gaps_that_tell_the_class(run):
    pain = np.array(["None", "Mild", "Severe", ""])[RANKS % 4]
    model = fitted(run, pain, y=np.where(pain == "", "well", "ill"), z=1)
    with pytest.warns(rc.RoughcutWarning, match="keep_default_na"):
        model.predict(pd.read_csv("t.csv", sep=";"))


def test_another_column_shows_the_other_order_of_day_and_month(run):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(RANKS, "D")
    fitted(run, days.strftime("%d/%m/%Y"), born=np.where(RANKS % 2, "25/03/1980", "26/03/1980"))
    pd.DataFrame({"x": ["12/01/2024"], "born": ["03/25/1980"]}).to_csv("new.csv", index=False)
    assert "--month-first" in run("predict model.json new.csv", fails=True)
    assert run.predict("new.csv", "--month-first").prediction[0] == "high"
    pd.DataFrame({"x": ["12/01/2024"], "born": ["25/03/1980"]}).to_csv("new.csv", index=False)
    assert run.predict("new.csv").prediction[0] == "low"


def test_years_of_two_digits_and_days_that_do_not_exist(run):
    model = fitted(run, (pd.Timestamp("2024-01-01") + pd.to_timedelta(RANKS, "D")).strftime("%d/%m/%y"))
    with pytest.raises(rc.RoughcutError, match="years of two digits"):
        model.predict(pl.read_csv("t.csv", separator=";", try_parse_dates=True))
    assert answers(model, "2024-02-30") == answers(model, "30/02/24") == {"refused"}
    assert answers(model, "2024-02-29") == answers(model, "29/02/24") == {"low"}


def test_a_phrase_in_any_letter_case(run):
    model = fitted(run, np.where(LEVELS == "high", "Month to month", "Once a year"))
    assert answers(model, "Month to Month") == {"high"}
    assert answers(model, "Once a Year") == {"low"}


def test_columns_that_differ_only_in_case(run):
    model = fitted(run, RANKS / 4, X=RANKS % 7)
    for dialect in ("sqlite", "duckdb"):
        with pytest.raises(rc.RoughcutError, match="only in letter case"):
            model.to_sql(dialect=dialect)
    assert postgres_rows(model, records("t.csv", ";")).prediction.tolist() == LEVELS.tolist()


def test_small_percentages_that_have_lost_their_sign(run):
    model = fitted(run, [f"{own / 10}%" for own in RANKS])
    assert model.predict({"x": RANKS / 10}).tolist() == LEVELS.tolist()
    with pytest.raises(rc.RoughcutError, match="share or a percentage"):
        model.predict({"x": RANKS / 1000})


def test_a_minus_before_the_currency(run):
    model = fitted(run, [f"-${150 - own}.25" if own < 150 else f"${own}.25" for own in RANKS])
    assert model.schema["x"].kind == "number"
    assert answers(model, "-$531.24") == answers(model, "$-531.24") == {"low"}
    assert answers(model, "$531.24") == {"high"}


def test_a_model_with_no_rules_reads_no_column(run):
    model = fitted(run, RANKS % 2)
    assert len(model) == 0
    assert len(model.predict(rc.read_table("t.csv", schema=model.schema))) == 300


def test_no_bit_stands_for_a_lone_value():
    values = np.where(RANKS == 0, 7654.25, RANKS % 3)
    rules = RULE_LEARNERS["bit-string"]().fit({"x": values}, values > 0).rules_
    cuts = {end for rule in rules for own in rule.conditions for end in (own.low, own.high)} - {None}
    assert cuts
    assert max(cuts) < 2


@pytest.mark.parametrize(("spell", "other"), [("{:,}".format, "2.500,50"), (grouped, "2,500.50")])
def test_a_number_with_both_marks_the_other_way_round(run, spell, other):
    model = fitted(run, [spell(own * 10 + 0.25) for own in RANKS.tolist()])
    assert answers(model, other) == {"high", "refused"}
