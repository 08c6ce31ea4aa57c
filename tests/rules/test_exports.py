"""The printed text, the model file and each export give exactly `predict`."""

import csv
import io
import os
import re
import sqlite3
import uuid
from contextlib import closing
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest
from helpers import CLASSIFIERS, RULE_LEARNERS, each_rule_learner, patients, quietly
from hypothesis import given, settings
from hypothesis import strategies as st

import roughcut as rc
from roughcut.report.views import view
from roughcut.rules.model.matching import design_of
from roughcut.rules.text.parsing import parse_rule

pytestmark = quietly

AWKWARD = [
    "it's",
    'say "x"',
    "a<=b",
    "x; DROP TABLE t; --",
    "'''\nimport os",
    "\\",
    "=1+1",
    "é %s {0}",
    "select",
    "row",
]


def awkward_case(seed, method, n_classes, threshold):
    """A fitted model with awkward names, and rows on its cuts, with gaps and with unseen categories."""
    rng = np.random.default_rng(seed)
    X, y = patients(160, seed, n_classes)
    X["region"] = X.region.map(
        dict(zip(["north", "south", "east", "NA"], rng.permutation(AWKWARD).tolist(), strict=False))
    )
    X["ward"] = pd.Categorical(rng.integers(1, 4, 160))
    X.columns = rng.permutation(AWKWARD)[:7].tolist()
    labels = [rng.permutation(AWKWARD).tolist(), [7, -1, 0], [False, True, True]][seed % 3]
    y = y.map(dict(zip(["well", "ill", "grave"], labels, strict=False)))
    if method == "dominance":
        y = y.astype(pd.CategoricalDtype(list(dict.fromkeys(labels)), ordered=True))
    ways = dict(zip(X, ["gain", "cost", "none", "gain", "gain", "cost"], strict=False))
    extra = {
        "dominance": {"preferences": ways, "missing": ["mv2", "mv1.5"][seed % 2]},
        "mlem2": {"missing": ["lost", "*"][seed % 2]},
        "bit-string": {"n_generations": 2, "population_size": 30, "abstain_label": [None, "none"][seed % 2]},
    }
    model = CLASSIFIERS[method](threshold=threshold, positive=y[0], **extra.get(method, {})).fit(X, y).rules_
    new = X.sample(80, random_state=seed).reset_index(drop=True)
    new.iloc[:8, 2] = "unseen"
    for condition in (own for rule in model for own in rule.conditions if own.attribute.kind in ("number", "date")):
        for end in {condition.low, condition.high} - {None}:
            new.loc[rng.integers(80), condition.name] = condition.attribute.value_at(end)
    new.iloc[8:10, 1] = [np.inf, -np.inf]
    new = new.astype({new.columns[4]: "boolean"}).mask(rng.random(new.shape) < 0.1)
    return model, new


def in_sqlite(model, frame):
    with closing(sqlite3.connect(":memory:")) as database:
        dates = {name: own.map(str, na_action="ignore") for name, own in frame.items() if own.dtype.kind == "M"}
        frame.astype(object).assign(**dates).infer_objects().to_sql('my "rows"', database, index=False)
        return pd.read_sql(model.to_sql('my "rows"', "sqlite"), database)


def in_duckdb(model, frame):
    with duckdb.connect() as database:
        database.register("data", frame.astype({frame.columns[-1]: "Int64"}))
        return database.execute(model.to_sql(dialect="duckdb")).df()


def in_postgres(model, frame):
    if "ROUGHCUT_TEST_POSTGRES" not in os.environ:
        pytest.skip("needs psycopg, and a server's connection string in ROUGHCUT_TEST_POSTGRES")
    import psycopg
    from psycopg.sql import SQL, Identifier

    table, types = uuid.uuid4().hex, ["float8", "float8", "text", "text", "boolean", "timestamp", "integer"]
    with psycopg.connect(os.environ["ROUGHCUT_TEST_POSTGRES"]) as database, database.cursor() as cursor:
        columns = SQL(", ").join(Identifier(name) + SQL(f" {kind}") for name, kind in zip(frame, types, strict=True))
        cursor.execute(SQL("CREATE TEMPORARY TABLE {} ({})").format(Identifier(table), columns))
        rows = frame.astype({frame.columns[-1]: "Int64"}).astype(object).where(frame.notna(), None).to_numpy().tolist()
        cursor.executemany(f'INSERT INTO "{table}" VALUES ({", ".join(["%s"] * 7)})', rows)
        cursor.execute(model.to_sql(table, "postgresql"))
        return pd.DataFrame(cursor.fetchall(), columns=[own.name for own in cursor.description])


cases = given(st.integers(0, 10**6), st.sampled_from([2, 3]), st.sampled_from([None, 0.3]))
fewer = settings(max_examples=settings().max_examples // 8)


@pytest.mark.parametrize("run", [in_sqlite, in_duckdb, in_postgres])
@pytest.mark.parametrize("method", [*RULE_LEARNERS, "dominance"])
@fewer
@cases
def test_sql(method, run, seed, n_classes, threshold):
    model, new = awkward_case(seed, method, n_classes, threshold)
    found, expected = run(model, new), model.predict(new).tolist()
    as_text = model.decision.abstain_label is not None
    assert found["prediction"].tolist() == (list(map(str, expected)) if as_text else expected)
    assert found.filter(regex="^probability_").to_numpy(dtype=float) == pytest.approx(
        model.predict_proba(new), abs=1e-12
    )


@pytest.mark.parametrize("method", [*RULE_LEARNERS, "dominance"])
@fewer
@cases
def test_python_and_the_model_file(method, tmp_path_factory, seed, n_classes, threshold):
    model, new = awkward_case(seed, method, n_classes, threshold)
    marked = rc.blank_values(new, 0.1, missing=list(rc.Missing)[seed % 3])
    source, namespace = model.to_python(), {}
    exec(source, namespace)
    assert set(re.findall(r"(?m)^(?:import|from) (\w+)", source)) == {"math", "datetime"}
    for frame in (new, marked):
        rows = frame.to_dict("records")
        assert [namespace["predict"](row) for row in rows] == model.predict(frame).tolist()
        assert np.array([list(namespace["predict_proba"](row).values()) for row in rows]) == pytest.approx(
            model.predict_proba(frame), abs=1e-12
        )
    path = tmp_path_factory.mktemp("model") / "model.json"
    model.save(path)
    assert rc.RuleSet.load(path) == model


@pytest.mark.parametrize("method", ["weighted", "rough-set"])
def test_the_printed_text_applied_by_hand_gives_the_probabilities(method):
    X, y = patients(500)
    model = RULE_LEARNERS[method]().fit(X, y).rules_
    text, table = model.to_text(width=10_000), model.read(X)
    lines = re.findall(r"(?m)^ *\d+ +(\S+) .*? ((?:IF|OTHERWISE) .*)$", text)
    numbers = np.array([float(number) for number, _ in lines])
    read = [parse_rule(rule, model.schema, model.target) for _, rule in lines]
    fires = design_of(
        [replace(rule, premise=own.premise, slope=own.slope) for rule, own in zip(model, read, strict=True)], table
    )
    if method == "weighted":
        by_hand = 1 / (1 + np.exp(-float(re.search(r"Start from (\S+)", text)[1]) - numbers @ fires))
    else:
        by_hand = numbers[fires.argmax(axis=0)]
    assert by_hand == pytest.approx(model.predict_proba(X)[:, model.decision.positive], abs=1e-12)


@each_rule_learner
def test_tables_of_rules_keep_text_as_text(make):
    X = pd.DataFrame({"=cmd()": ["<b>|x", "\x1b[31m*y*"] * 30})
    model = make().fit(X, ["@SUM(1)", "-"] * 30).rules_
    cells = [cell for row in csv.reader(io.StringIO(view(model, "csv", False, {}))) for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    assert {"'@SUM(1)", "-"} & set(cells)
    assert not re.search(r"(?<!\\)(<b>|\|x|\*y)|\x1b", model.to_markdown())
    assert "<b>" not in model._repr_html_()
    assert "\x1b" not in str(model)


def test_sql_of_very_many_rules_and_of_nan():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.integers(0, 9, (4000, 5))).add_prefix("a").astype(str), rng.integers(0, 2, 4000)
    model = rc.MLEM2Classifier().fit(X, y).rules_
    assert len(model) > 2000
    assert in_sqlite(model, X[:20])["prediction"].tolist() == model.predict(X[:20]).tolist()
    model = rc.RoughSetClassifier().fit({"x": [1.0, 2, 9] * 20}, ["low", "low", "high"] * 20).rules_
    query = model.to_sql(dialect="duckdb")
    assert duckdb.execute(f"WITH data AS (SELECT 'NaN'::DOUBLE AS x) {query}").df()["prediction"][0] == "low"


def test_exports_take_a_csv_file_as_their_own_tools_load_it(tmp_path):
    (tmp_path / "t.csv").write_text("x,smoker,y\n" + "1,Yes,ill\n2,No,well\n9,No,ill\nNA,No,odd\n" * 20)
    frame, namespace = rc.read_table(tmp_path / "t.csv"), {}
    model = rc.RoughSetClassifier(random_state=0).fit(frame[["x", "smoker"]], frame.y).rules_
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    exec(model.to_python(), namespace)
    assert [namespace["predict"](row) for row in rows] == frame.y.tolist()
    assert in_sqlite(model, pd.DataFrame(rows))["prediction"].tolist() == frame.y.tolist()
    by_smoker = rc.MLEM2Classifier().fit(frame[["smoker"]], frame.smoker).rules_.to_sql(dialect="duckdb")
    found = duckdb.execute(f"WITH data AS (FROM read_csv(?)) {by_smoker}", [str(tmp_path / "t.csv")]).df()
    assert found["prediction"].tolist() == frame.smoker.tolist()
