"""A model of a number, a count or a time gives the same answers by hand, from its file, and in every export."""

import json
import re
import warnings
from dataclasses import replace
from functools import partialmethod

import numpy as np
import pandas as pd
import pytest
from databases import duckdb_query, postgres_rows, records, sqlite_rows
from helpers import quietly
from measured import KINDS, each_kind, patients_job

import roughcut as rc

pytestmark = quietly

EXTRAS = {
    "squared": {"interval": 0.85},
    "gamma": {"interval": 0.9},
    "poisson": {},
    "survival": {"times": [0, 33.3, 120]},
}
OPTIONS = {
    "squared": "--interval 0.85",
    "gamma": "--interval 0.9",
    "poisson": "",
    "survival": "--at 0 --at 33.3 --at 120",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """For each kind, a model, its training file and new rows."""
    folder = tmp_path_factory.mktemp("measured")
    for kind in KINDS:
        job = patients_job(kind, 700)
        job.frame.to_csv(folder / f"{kind}.csv", index=False)
        patients_job(kind, 150, seed=1).frame.to_csv(folder / f"{kind}-new.csv", index=False)
        roles = dict(zip(job.options.replace("--", "").split()[::2], job.options.split()[1::2], strict=True))
        with warnings.catch_warnings(action="ignore", category=rc.RoughcutWarning):
            rc.fit(folder / f"{kind}.csv", **roles, output=folder / f"{kind}.json", n_jobs=1)
    return folder


def expected_columns(folder, kind):
    rules = rc.RuleSet.load(folder / f"{kind}.json")
    X = rc.read_table(folder / f"{kind}-new.csv")
    columns = {"prediction": rules.predict(X)}
    if kind == "poisson":
        columns["rate"] = rules.predict(X, exposure=1)
    elif kind == "survival":
        columns |= zip(
            ["survival_0", "survival_33.3", "survival_120"], rules.predict_survival(X, [0, 33.3, 120]).T, strict=True
        )
    else:
        columns |= zip(
            ["prediction_low", "prediction_high"], rules.predict_interval(X, EXTRAS[kind]["interval"]).T, strict=True
        )
    return rules, pd.DataFrame(columns)


@each_kind
@pytest.mark.parametrize("database", ["sqlite", "duckdb", "postgres"])
def test_sql(folder, kind, database, monkeypatch):
    (rules, expected), path = expected_columns(folder, kind), folder / f"{kind}-new.csv"
    monkeypatch.setattr(rc.RuleSet, "to_sql", partialmethod(rc.RuleSet.to_sql, **EXTRAS[kind]))
    if database == "duckdb":
        found = duckdb_query(rules, "SELECT * FROM read_csv(?)", str(path))
    else:
        found = (sqlite_rows if database == "sqlite" else postgres_rows)(rules, records(path))
    assert found[expected.columns].to_numpy(float) == pytest.approx(expected.to_numpy(), rel=1e-12)


@each_kind
def test_python(folder, kind):
    (rules, expected), code = expected_columns(folder, kind), {}
    exec(rules.to_python(), code)
    others = {
        "survival": lambda row: code["predict_survival"](row, EXTRAS[kind]["times"]),
        "poisson": lambda row: [code["predict"](row, 1)],
    }.get(kind, lambda row: code["predict_interval"](row, EXTRAS[kind]["interval"]))
    found = [[code["predict"](row), *others(row)] for row in records(folder / f"{kind}-new.csv")]
    assert np.array(found) == pytest.approx(expected.to_numpy(), rel=1e-12)


@each_kind
def test_predict_evaluate_and_show(folder, kind, run):
    (rules, expected), model, new = expected_columns(folder, kind), folder / f"{kind}.json", folder / f"{kind}-new.csv"
    run(f"predict {model} {new} {OPTIONS[kind]} --explain -o out.csv")
    found = pd.read_csv("out.csv")
    assert found[expected.columns].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-12)
    assert found.explanation.str.startswith("base").all()
    figures, key = json.loads(run(f"evaluate {model} {new} --json")[0]), next(iter(rules.quality))
    assert figures[key] == pytest.approx(rules.quality[key], abs=0.15)
    assert "new support" in run(f"evaluate {model} {new}")[0]
    assert "Its score when fitted" in run(f"show {model}")[0]
    for format in ("csv", "markdown"):
        assert rules.to_frame().conclusion[0] in run(f"show {model} --format {format}")[0]


@each_kind
def test_the_printed_rules_and_the_explanation_give_the_prediction(folder, kind):
    rules, X = rc.RuleSet.load(folder / f"{kind}.json"), rc.read_table(folder / f"{kind}-new.csv")
    text, design, expected = (
        rules.to_text(width=500),
        rules.design(X),
        rules.predict(X.drop(columns="years", errors="ignore")),
    )
    start = float(re.search(r"Start from (-?[\d.]*\d)", text)[1])
    printed = np.array(re.findall(r"(?m)^ *\d+ +([-+\d.]+)%? .* IF ", text), dtype=float)
    ratios = 1 + printed / 100 if kind == "gamma" else printed
    assert (
        start + design @ printed if kind == "squared" else start * (ratios**design).prod(axis=1)
    ).to_numpy() == pytest.approx(expected)
    totals = rules.explain(X).groupby("row").contribution.sum().to_numpy()
    assert (totals if kind == "squared" else np.exp(totals)) == pytest.approx(expected)
    if kind == "survival":
        chances, times = np.array(re.findall(r"([\d.]+) at ([\d.]*\d)", text), dtype=float).T
        assert rules.predict_survival(X, times) == pytest.approx(chances ** expected[:, None])


@each_kind
def test_a_model_comes_back_whole_from_its_file(kind, tmp_path):
    rules = patients_job(kind).fit(**({"intervals": True} if kind in ("squared", "gamma") else {})).rules_
    rules.save(tmp_path / "model.json")
    assert rc.RuleSet.load(tmp_path / "model.json") == rules
    with pytest.raises(rc.RoughcutError, match="has no classes"):
        rules.predict_proba(patients_job(kind).X)
    with pytest.raises(rc.RoughcutError, match="another target"):
        replace(rules, target=replace(rules.target, name="other"))


@pytest.mark.parametrize(
    ("values", "options", "task", "words"),
    [
        (np.arange(200) % 73, "", "number", "73 whole values were taken for a number"),
        (np.arange(200) % 40, "--type y=category", "classes", "Target y: 0 (5"),
        (np.arange(200) % 5, "", "classes", "5 values were taken for classes"),
        (np.arange(200) % 5, "--type y=number", "number", "y, a number"),
        (np.arange(200) % 5, "--loss poisson", "counts", "y, a count"),
        (np.arange(200) / 7, "", "number", "y, a number"),
        (np.full(200, 5), "", "number", "0 rules"),
    ],
)
def test_the_command_picks_the_task_and_says_so(run, values, options, task, words):
    pd.DataFrame({"x": np.arange(200) % 9 / 2, "y": values}).to_csv("table.csv", index=False)
    assert words in run(f"fit table.csv --target y --folds 2 {options}")[0]
    assert json.loads(run(f"fit table.csv --target y --folds 0 --json {options}")[0])["task"] == task


@each_kind
def test_compare_and_the_other_options_of_fit(folder, kind, run):
    options, data = patients_job(kind, 20).options, folder / f"{kind}.csv"
    assert "boosting" in run(f"compare {data} {options} --folds 2 --report page.html")[0]
    out = run(f"fit {data} {options} --folds 2 --sizes --test {folder / f'{kind}-new.csv'} --words")[0]
    assert "score by size" in out
    assert "The model as it is, on 150" in out


def test_an_exposure_keeps_its_way_of_writing(run):
    frame = patients_job("poisson").frame
    frame.to_csv("old.csv", sep=";", decimal=",", index=False)
    run("fit old.csv --target claims --exposure years --folds 0 -o model.json")
    rules = rc.RuleSet.load("model.json")
    found = sqlite_rows(rules, records("old.csv", ";"))
    assert (found.prediction / found.rate).to_numpy() == pytest.approx(frame.years)
