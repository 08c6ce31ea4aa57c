"""What a model does with new rows that are written differently, or hold what it has never seen."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from databases import ERRORS, duckdb_query, postgres_rows, records, sqlite_rows
from helpers import ROOT, RULE_LEARNERS, patients, quietly

import roughcut as rc

pytestmark = quietly

RNG = np.random.default_rng(0)
AMOUNTS = RNG.integers(200, 9000, 300)
LEVELS = np.where(AMOUNTS > 4000, "high", "low")


def write(name, separator=",", **columns):
    pd.DataFrame(columns).to_csv(name, index=False, sep=separator)
    return name


def exported(model):
    exec(model.to_python(), namespace := {})
    return namespace["predict"]


def test_the_number_form_holds_for_one_new_row(run):
    incomes = [f"{amount:,}".replace(",", ".") for amount in AMOUNTS]
    run.fit(write("t.tsv", "\t", income=incomes, rate=[f"{amount % 7},5" for amount in AMOUNTS], y=LEVELS))
    model = rc.RuleSet.load("model.json")
    assert "In income, the number 1234.5 is written 1.234,5." in " ".join(str(model).split())
    for income, level in (("8.500", "high"), ("8500", "high"), ("8,500", "low")):
        assert run.predict(write("new.tsv", "\t", income=[income], rate=[1])).prediction[0] == level
        assert model.predict({"income": income})[0] == exported(model)({"income": income}) == level
        assert sqlite_rows(model, [{"income": income}]).prediction[0] == level
    write("new.tsv", "\t", income=["8.500"], rate=["1.5"])
    assert "--decimal" in run("predict model.json new.tsv", fails=True)
    assert run.predict("new.tsv", "--decimal", ".").prediction[0] == "low"
    # Other programs take 8.500 for eight and a half.
    with pytest.raises(rc.RoughcutError, match="a point in this column parted thousands"):
        model.predict(pd.read_csv("t.tsv", sep="\t"))
    with pytest.raises(ERRORS, match="may be in thousands"):
        duckdb_query(model, "FROM 't.tsv'")


def test_percentages_and_shares_are_not_mixed_up(run):
    percentages = AMOUNTS // 100
    write("signs.csv", share=[f"{own}%" for own in percentages], y=LEVELS)
    write("shares.csv", share=percentages / 100, y=LEVELS)
    pd.read_csv("shares.csv").to_excel("shares.xlsx", index=False)
    run.fit("signs.csv")
    model = rc.RuleSet.load("model.json")
    assert model.predict({"share": [85, "85%", "0.85%"]}).tolist() == ["high", "high", "low"]
    for name in ("shares.csv", "shares.xlsx"):
        assert "may be a share or a percentage" in run(f"predict model.json {name}", fails=True)
    with pytest.raises(ERRORS, match="needs its % sign"):
        sqlite_rows(model, records("shares.csv"), "REAL")
    run.fit("shares.csv")
    assert "in fit this column held plain numbers" in run("predict model.json signs.csv", fails=True)
    rescaled = rc.read_table("signs.csv").drop(columns="y") / 100
    assert RULE_LEARNERS["weighted"]().fit(rescaled, LEVELS).rules_.predict({"share": 0.85})[0] == "high"


def test_the_date_form_holds_for_one_new_row(run):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(AMOUNTS // 25, "D")
    run.fit(write("t.csv", day=days.strftime("%d/%m/%Y"), y=LEVELS))
    for day, level in (("01/12/2024", "high"), ("12/01/2024", "low"), ("1-12-2024", "high"), ("12/25/2024", "high")):
        assert run.predict(write("new.csv", day=[day])).prediction[0] == level
    assert run.predict(write("new.csv", day=["01/12/2024"]), "--month-first").prediction[0] == "low"
    run.fit(write("t.csv", day=days, y=LEVELS))
    assert "--day-first" in run("predict model.json new.csv", fails=True)


def test_unseen_categories_are_counted_marked_or_refused(run):
    sex = np.where(AMOUNTS > 4000, "M", "F")
    run.fit(write("t.csv", sex=sex, y=LEVELS))
    write("few.csv", sex=["Male", *sex[:29]])
    assert "1 of 30 rows holds an unseen value" in run("predict model.json few.csv")[1]
    assert run.predict("few.csv").unseen.tolist() == ["sex"] + [""] * 29
    with pytest.warns(rc.RoughcutWarning, match="'Male' in column 'sex', where it knows 'F', 'M'"):
        rc.RuleSet.load("model.json").predict({"sex": ["Male"]})
    message = run("predict model.json", write("most.csv", sex=["Male"] * 11 + ["F"] * 9), "-o", "out.csv", fails=True)
    assert "'Male'" in message
    assert not Path("out.csv").exists()
    assert len(run.predict("most.csv", "--allow-unseen")) == 20
    assert len(run.predict(write("short.csv", sex=["Male"] * 19))) == 19


@pytest.mark.parametrize("n_unseen", [290_000, 310_000])
@pytest.mark.parametrize("at_the_end", [False, True])
def test_a_long_file_is_judged_whole(run, n_unseen, at_the_end):
    run.fit(write("t.csv", sex=np.where(AMOUNTS > 4000, "Mann", "Frau"), y=LEVELS))
    cells = ["Male"] * n_unseen + ["Mann"] * (600_000 - n_unseen)
    write("new.csv", sex=cells[::-1] if at_the_end else cells)
    outcome = run("predict model.json new.csv -o out.csv", fails=n_unseen > 300_000)
    assert f"{n_unseen:,} of 600,000 rows" in "".join(outcome)


@pytest.mark.filterwarnings("error::roughcut.RoughcutWarning")
def test_the_fitted_file_is_never_refused_however_rare_its_categories(run):
    shop = [*["big"] * 60, *["small"] * 60, *(f"shop {at // 4}" for at in range(180))]
    y = [*["high"] * 60, *["low"] * 60, *[None] * 170, *["low"] * 10]
    run.fit(write("t.csv", shop=shop, y=y), "--type", "shop=category")
    assert len(run.predict("t.csv")) == len(rc.RuleSet.load("model.json").predict({"shop": shop})) == 300


@pytest.mark.parametrize("method", RULE_LEARNERS)
def test_a_two_goes_with_the_one(method):
    strokes = (AMOUNTS > 4000).astype(int)
    model = RULE_LEARNERS[method]().fit({"strokes": strokes}, LEVELS)
    assert model.predict({"strokes": [0, 1, 2]}).tolist() == ["low", "high", "high"]


@pytest.mark.parametrize("method", ["weighted", "rough-set", "bit-string"])
def test_a_gap_counts_as_the_typical_value_unless_gaps_tell_the_class(method):
    X, y = patients(600, seed=1)
    X["refused"] = np.where((y == "ill") & (X.index % 5 < 2), np.nan, X.index % 7)
    rules = RULE_LEARNERS[method]().fit(X, y).rules_
    assert {own.name for rule in rules for own in rule.conditions if own.missing} == {"refused"}
    assert str(rules).count("typical value") == 1
    assert abs(rules.schema["age"].typical - X.age.median()) <= 1
    for name in {"age", "region", "smoker"} & {own.name for own in rules.schema.used}:
        with_gaps, typical = (X.assign(**{name: value}) for value in (None, rules.schema[name].typical))
        assert np.array_equal(rules.predict_proba(with_gaps), rules.predict_proba(typical))
    checked = rc.rules_on(rules, X, y)
    assert checked.new_support.tolist() == checked.support.tolist()


def test_gaps_that_tell_the_class_only_together_are_kept():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["a", "b"])
    group = rng.choice(4, 2000, p=[0.05, 0.05, 0.05, 0.85])  # Both are gaps; only a; only b; neither.
    y = np.where(group == 3, rng.random(2000) < 0.5, group == 0)
    X = X.mask(np.column_stack([np.isin(group, (0, 1)), np.isin(group, (0, 2))]))
    assert RULE_LEARNERS["weighted"]().fit(X, y).score(X[group < 3], y[group < 3]) == 1


def test_only_the_columns_that_the_rules_use_are_needed(run):
    run.fit(write("t.csv", amount=AMOUNTS, remark=np.nan, size=AMOUNTS % 3, y=LEVELS))
    model = rc.RuleSet.load("model.json")
    for columns in ({}, {"remark": ["call back"], "size": ["big"]}):
        assert run.predict(write("new.csv", amount=[5000], **columns)).prediction[0] == "high"
        assert model.predict({"amount": [5000]} | columns)[0] == "high"
    assert "lacks the column 'amount'" in run("predict model.json", write("new.csv", size=[1], remark=[1]), fails=True)


@pytest.mark.parametrize(
    ("content", "n_rows"),
    [
        ("amount,b\n1,1\n,\n9000,2\n\n", 3),
        ('amount,b\n1,"x\ny"\n,\n\n9000,2\n', 3),
        ('amount\n1\n""\n9000\n', 3),
        ("amount\n1\n\n9000\n\n", 3),
        ("who,amount\nAnn,1\nBo,9000\nTotal,9001\n", 2),
    ],
)
def test_one_row_comes_out_for_each_row_in(run, content, n_rows):
    run.fit(write("t.csv", amount=AMOUNTS, y=np.where(AMOUNTS > 4000, "+ve", "-ve")))
    Path("new.csv").write_text(content)
    found = run.predict("new.csv").prediction.tolist()
    assert (len(found), found[0], found[-1]) == (n_rows, "-ve", "+ve")


@pytest.mark.parametrize(
    ("name", "cell"), [("stage", "IV"), ("age", "old"), ("age", "4,5"), ("seen", "soon"), ("smoker", "2")]
)
@pytest.mark.parametrize("database", [sqlite_rows, postgres_rows, "duckdb"])
def test_what_predict_refuses_no_export_scores(run, database, name, cell):
    X, y = patients(300)
    model = RULE_LEARNERS["mlem2"]().fit(X, y).rules_
    X[:1].assign(**{name: cell}).to_csv("new.csv", index=False)
    with pytest.raises(ValueError, match=cell):
        exported(model)(records("new.csv")[0])
    with pytest.raises(ERRORS, match=cell):
        duckdb_query(model, "FROM 'new.csv'") if database == "duckdb" else database(model, records("new.csv"))


def test_codes_that_a_database_has_merged_are_not_scored(run):
    run.fit(write("t.csv", version=np.where(AMOUNTS > 4000, "1.1", "1.10"), y=LEVELS), "--type", "version=category")
    model = rc.RuleSet.load("model.json")
    assert sqlite_rows(model, records("t.csv")).prediction.tolist() == LEVELS.tolist()
    with pytest.raises(ERRORS, match="load the column as text"):
        duckdb_query(model, "FROM 't.csv'")
    with pytest.raises(rc.RoughcutError, match="as text"):
        model.predict(pd.read_csv("t.csv"))


@pytest.mark.parametrize("database", [sqlite_rows, postgres_rows])
def test_categories_of_a_frame_stay_as_they_were_spelled(database):
    X = pd.DataFrame({"word": ["", " a", "a", "n/a", "Rose", "rose", None] * 20})
    y = list("pqrstuv") * 20
    model = RULE_LEARNERS["rough-set"]().fit(X, y).rules_
    rows = [{"word": None if pd.isna(word) else word} for word in X.word[1:7]]
    assert model.predict(X).tolist() == y
    assert database(model, rows).prediction.tolist() == list(map(exported(model), rows)) == y[1:7]


def test_long_names_stay_apart_in_postgresql():
    name, start = "Средний доход домохозяйства за последний год", "Удовлетворенность обслуживанием "
    y = np.char.add(start, LEVELS)
    model = RULE_LEARNERS["weighted"]().fit({name: AMOUNTS}, y).rules_
    found = postgres_rows(model, [{name: amount} for amount in AMOUNTS.tolist()])
    assert (found.prediction.tolist(), len(set(found.columns))) == (y.tolist(), 4)


def test_the_query_reads_each_column_once_and_has_a_line_for_each_rule():
    X, y = patients(400)
    model = RULE_LEARNERS["weighted"]().fit(X, y).rules_
    for dialect in ("sqlite", "duckdb", "postgres"):
        query = model.to_sql(dialect=dialect)
        lines = [line for line in query.splitlines() if "-- rule" in line]
        assert all(f"THEN {rule.weight:g} " in line for rule, line in zip(model, lines, strict=True))
        assert query.count('AS "age"') == 1
        assert not [line for line in lines if "CAST" in line]


def test_escape_codes_reach_no_terminal(run):
    run.fit(write("t.csv", k=["\x1b]0;t\x07", "b"] * 30, y=["\x1b[31mp", "q"] * 30))
    for name in ("text", "markdown", "csv", "sql", "python"):
        assert "\x1b" not in run(f"show model.json --format {name}")[0]
    assert sqlite_rows(rc.RuleSet.load("model.json"), records("t.csv")).prediction[0] == "\x1b[31mp"


def test_a_model_file_as_an_editor_saves_it(run):
    run.fit(write("t.csv", amount=AMOUNTS, y=LEVELS))
    content = json.loads(Path("model.json").read_text())
    for encoding in ("utf-8-sig", "utf-16"):
        Path("edited.json").write_text(json.dumps(content), encoding)
        assert rc.RuleSet.load("edited.json") == rc.RuleSet.load("model.json")
    Path("edited.json").write_text(json.dumps(content | {"target": content["target"] | {"counts": [0, 0]}}))
    assert "counts no training row" in run("show edited.json", fails=True)


@pytest.mark.parametrize("method", RULE_LEARNERS)
def test_a_model_of_format_1_predicts_as_it_did_in_every_way(run, method):
    path = ROOT / "tests" / "models" / "format-1-predictions.csv"
    expected = pd.read_csv(path)[f"{method} prediction"].tolist()
    rc.RuleSet.load(path.with_name(f"format-1-{method}.json")).save("model.json")
    model = rc.RuleSet.load("model.json")
    assert run.predict(path).prediction.tolist() == expected
    assert (
        sqlite_rows(model, records(path)).prediction.tolist() == list(map(exported(model), records(path))) == expected
    )


def test_a_rule_that_lowers_its_class_says_so_in_every_view():
    X = pd.DataFrame({"k": ["u"] * 120 + ["v"] * 50 + ["w"] * 30})
    rules = RULE_LEARNERS["weighted"](keep_rules="k = u THEN a").fit(X, ["big"] * 120 + ["a"] * 50 + ["m"] * 30).rules_
    n_against = sum(rule.weight < 0 for rule in rules)
    views = [" ".join(map(str, rules)), str(rules), rules.to_markdown(), rules.to_frame().to_csv()]
    assert [view.count("less likely") for view in views] == [n_against] * 4
    assert n_against


def test_random_gaps_are_not_cut_out_as_a_sliver_around_the_typical_value():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(50, 10, (30_000, 2)).round(2), columns=["a", "c"])
    y = (X.a > 55) - 2 * (X.c < 42) + rng.normal(size=len(X))
    model = rc.WeightedRuleRegressor(random_state=0).fit(X.assign(c=X.c.mask(rng.random(len(X)) < 0.1)), y)
    predicted = model.predict(pd.DataFrame({"a": 50, "c": [*np.arange(4900, 5100) / 100, np.nan]}))
    assert predicted[:-1] == pytest.approx(0, abs=0.05)
    assert predicted[-1] == pytest.approx(-2 * (X.c < 42).mean(), abs=0.08)
