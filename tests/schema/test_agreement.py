"""A table of every kind of column, in any format and spelling, is scored alike in every way."""

import csv
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from databases import duckdb_query, postgres, postgres_rows, records, sqlite_rows
from helpers import RULE_LEARNERS, quietly
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import roughcut as rc

pytestmark = quietly

N_ROWS = 400
ORDER = "--ordered", "stage=low,mid,high"
QUICK = {"bit-string": ("--set", "n_generations=3", "--set", "population_size=30")}


def table(seed):
    """Each column matters. Gaps tell the class in `debt` and `job`, and nothing in the others."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 90, N_ROWS).astype(float),
            "debt": rng.integers(50, 400_000, N_ROWS) / 8,
            "rate": rng.integers(1, 160, N_ROWS) / 2,
            "smoker": rng.choice([True, False], N_ROWS).astype(object),
            "insured": rng.choice(["Yes", "No"], N_ROWS),
            "job": rng.choice(["clerk", "Self-employed", "farmer", "médecin"], N_ROWS),
            "code": rng.choice(["007", "012", "250"], N_ROWS),
            "stage": rng.choice(["low", "mid", "high"], N_ROWS),
            "born": pd.Timestamp("1969-06-01") + pd.to_timedelta(rng.integers(0, 900, N_ROWS), "D"),
            "seen": pd.Timestamp("2024-03-09") + pd.to_timedelta(rng.integers(0, 48, N_ROWS), "h"),
        }
    )
    gaps = rng.random(frame.shape) < np.where(frame.columns.isin(["debt", "job"]), 0.15, 0.02)
    signs = [frame.age > 60, frame.debt > 30_000, frame.rate > 40, frame.smoker.astype(bool), frame.insured == "No"]
    signs += [frame.job == "médecin", frame.code == "007", frame.stage == "high", frame.born > "1970-08-01"]
    risk = np.sum([*signs, frame.seen > "2024-03-10 03:00", 3 * gaps[:, 1], 3 * gaps[:, 5]], axis=0)
    return frame.mask(gaps).assign(y=np.where(risk > np.median(risk), "+ve", "-ve"))


def european(text):
    return text.translate(str.maketrans(",.", ".,"))


NUMBERS = {
    "plain": repr,
    "grouped": "{:,}".format,
    "money": "${:,}".format,
    "comma": lambda value: european(repr(value)),
    "comma, grouped": lambda value: european(f"{value:,}"),
    "comma, spaced": lambda value: european(f"{value:,}").replace(".", "\N{NO-BREAK SPACE}"),
}
DAYS = ["%Y-%m-%d", "%m/%d/%Y", "%-d/%-m/%Y", "%d.%m.%Y", "%d %b %Y", "%B %-d, %Y", "%Y/%m/%d", "%m/%d/%y", "%d-%b-%y"]
TIMES = {
    "iso": str,
    "utc": lambda at: f"{at:%Y-%m-%dT%H:%M:%S}Z",
    "zone": lambda at: str(at.tz_localize("UTC").tz_convert("Asia/Kolkata")),
    "local": lambda at: f"{at:%Y/%m/%d %-H:%M}",
}


@dataclass
class Spelling:
    number: str
    percent: bool
    day: str
    time: str
    truths: tuple
    mark: str
    untidy: bool

    @property
    def separator(self):
        return ";" if "comma" in self.number else ","

    @property
    def options(self):
        return ("--na", self.mark) if self.mark in ("-999", "unknown", "NA") else ()

    def write(self, frame, path):
        number = NUMBERS[self.number]
        cases = [str, str, str.upper, str.lower, " {} ".format, "{}.".format] if self.untidy else [str]
        spellers = {
            "age": lambda value, row: f"{value:.0f}",
            "debt": lambda value, row: number(value),
            "rate": lambda value, row: number(value).lstrip("$") + "%" * self.percent,
            "smoker": lambda value, row: self.truths[value],
            "code": lambda value, row: value,
            "born": lambda value, row: value.strftime(self.day),
            "seen": lambda value, row: TIMES[self.time](value),
            "y": lambda value, row: value,
        }
        with open(path, "w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter=self.separator)
            writer.writerow(frame.columns)
            for row, cells in enumerate(frame.to_dict("records")):
                writer.writerow(
                    self.mark
                    if pd.isna(value)
                    else spellers.get(name, lambda value, row: cases[row % len(cases)](value))(value, row)
                    for name, value in cells.items()
                )


spellings = st.builds(
    Spelling,
    number=st.sampled_from(list(NUMBERS)),
    percent=st.booleans(),
    day=st.sampled_from(DAYS),
    time=st.sampled_from(list(TIMES)),
    truths=st.sampled_from([("False", "True"), ("FALSE", "TRUE"), ("false", "true")]),
    mark=st.sampled_from(["", "", "?", "n/a", "NULL", "NA", "-999", "unknown"]),
    untidy=st.booleans(),
)
seeds = st.integers(0, 10**6)
fewer = settings(max_examples=settings().max_examples // 10, phases=[Phase.generate])


def fitted(run, method, path, *options):
    """The saved model, and the command's probabilities and predictions for the file that it was fitted on."""
    run.fit(path, "--method", method, *ORDER, *QUICK.get(method, ()), *options)
    found = run.predict(path)
    return rc.RuleSet.load("model.json"), found.filter(regex="^probability_").astype(float), found.prediction.tolist()


def assert_same(found, probabilities, predictions):
    assert found["prediction"].tolist() == predictions
    assert found[probabilities.columns].to_numpy(dtype=float) == pytest.approx(probabilities.to_numpy(), abs=1e-12)


def by_python(model, rows):
    exec(model.to_python(), namespace := {})
    found = pd.DataFrame(map(namespace["predict_proba"], rows)).add_prefix("probability_")
    return found.assign(prediction=list(map(namespace["predict"], rows)))


def by_rules(model, frame):
    found = pd.DataFrame(model.predict_proba(frame), columns=model.classes).add_prefix("probability_")
    return found.assign(prediction=model.predict(frame))


@pytest.mark.parametrize("method", RULE_LEARNERS)
@fewer
@given(seeds, spellings)
def test_a_csv_file(run, method, seed, spelling):
    spelling.write(table(seed), "t.csv")
    model, *expected = fitted(run, method, "t.csv", *spelling.options)
    assert len(model.schema.used) >= 3
    rows, separator = records("t.csv", spelling.separator), spelling.separator
    for frame in (
        rc.read_table("t.csv", na=spelling.options[1:]),
        rc.read_table("t.csv", schema=model.schema),
        pd.DataFrame(rows),
        pd.read_csv("t.csv", sep=separator),
    ):
        assert_same(by_rules(model, frame), *expected)
        # A row by itself cannot say that its 0.5 was 0.5%.
        by_row = frame.assign(rate=[row["rate"] for row in rows]) if spelling.percent else frame
        assert_same(by_python(model, by_row.to_dict("records")), *expected)
    for found in (
        sqlite_rows(model, rows),
        sqlite_rows(model, rows, "NUMERIC"),
        duckdb_query(model, "FROM read_csv('t.csv', delim=?)", separator),
        duckdb_query(model, "FROM read_csv('t.csv', delim=?, all_varchar=true)", separator),
    ):
        assert_same(found, *expected)
        assert list(found) == [*rows[0], *expected[0].columns, "prediction"]
    in_python = RULE_LEARNERS[method](threshold="auto").set_params(**_settings(method))
    X = rc.read_table(
        "t.csv", na=spelling.options[1:], ordered={"stage": ["low", "mid", "high"]}, missing_kinds=method == "mlem2"
    )
    assert in_python.fit(X.drop(columns="y"), X.y).rules_ == model


def _settings(method):
    return {"n_generations": 3, "population_size": 30} if method == "bit-string" else {}


@pytest.mark.parametrize("method", RULE_LEARNERS)
@fewer
@given(seeds, spellings)
def test_a_csv_file_in_postgresql(run, method, seed, spelling):
    with postgres():
        spelling.write(table(seed), "t.csv")
    model, *expected = fitted(run, method, "t.csv", *spelling.options)
    rows = records("t.csv", spelling.separator)
    found = postgres_rows(model, rows)
    assert_same(found, *expected)
    assert list(found) == [*rows[0], *expected[0].columns, "prediction"]
    types = {"age": "real", "debt": "numeric", "rate": "float8", "smoker": "boolean", "born": "date"}
    types |= {"seen": "timestamptz", "stage": "varchar(9)"}
    typed = rc.read_table("t.csv", na=spelling.options[1:]).assign(seen=lambda own: own.seen.dt.tz_localize("UTC"))
    cells = typed.astype(object).where(typed.notna(), None)
    if spelling.percent:
        cells, types = cells.assign(rate=[row["rate"] for row in rows]), types | {"rate": "text"}
    assert_same(postgres_rows(model, cells.to_dict("records"), types), *expected)


WRITERS = {
    "t.parquet": lambda frame, path: frame.to_parquet(path),
    "packed.parquet": lambda frame, path: (
        frame.astype({"job": "category", "age": "float32"})
        .assign(
            seen=frame.seen.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"), born=frame.born.dt.strftime("%Y-%m-%d")
        )
        .to_parquet(path)
    ),
    "t.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "t.arff": rc.write_table,
    "t.csv.gz": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
}


@pytest.mark.parametrize("path", WRITERS)
@pytest.mark.parametrize("method", ["weighted", "mlem2"])
def test_each_format_is_scored_alike_by_the_model_of_each(run, method, path):
    frame = table(0)
    for name, write in WRITERS.items():
        write(frame, name)
    model, *expected = fitted(run, method, path, "--na", "-999")
    for other in WRITERS:
        assert_same(run.predict(other), *expected)
    assert_same(by_rules(model, frame), *expected)
    assert_same(by_python(model, frame.to_dict("records")), *expected)
    for name in ("t.parquet", "packed.parquet"):
        assert_same(duckdb_query(model, "FROM read_parquet(?)", name), *expected)


@fewer
@given(seeds, spellings)
def test_a_spelling_changes_no_model_and_a_plain_model_reads_any(run, seed, spelling):
    frame = table(seed)
    frame.to_csv("plain.csv", index=False)
    spelling.write(frame, "t.csv")
    _, *expected = fitted(run, "weighted", "plain.csv")
    if not spelling.percent:
        assert_same(run.predict("t.csv", *spelling.options), *expected)
    if not spelling.untidy:  # The commonest spelling names a category, and the names' order breaks ties.
        assert_same(run.fit("t.csv", *ORDER, *spelling.options) and run.predict("t.csv"), *expected)
