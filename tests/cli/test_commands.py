import io
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, RULE_LEARNERS, patients, python, quietly, reference

import roughcut as rc

pytestmark = quietly


def test_the_readme_shows_what_the_demo_prints(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    printed = run("demo")[0].splitlines()
    shown = re.search(r"(?ms)^```text\n(.*?)^```", (ROOT / "README.md").read_text(encoding="utf-8"))[1].splitlines()
    assert any("THEN fast" in line for line in shown)
    assert [line for line in shown if line not in printed] == []


@pytest.mark.parametrize("method", RULE_LEARNERS)
def test_from_file_to_predictions(run, method):
    options = "--target outcome --ordered stage=I,II,III --positive ill --threshold 0.3 --folds 2 -o model.json --json"
    figures = json.loads(run(f"fit data.csv --method {method} {options} --test data.csv --report page.html")[0])
    model, frame = rc.RuleSet.load("model.json"), rc.read_table("data.csv")
    assert (figures["n_rules"], figures["n_conditions"], model.threshold, model.positive) == (
        len(model),
        model.n_conditions,
        0.3,
        "ill",
    )
    assert (
        0.7
        < figures["auc"]
        < figures["test"]["auc"]
        == json.loads(run("evaluate model.json data.csv --json")[0])["auc"]
    )
    predicted = pd.read_csv(
        io.StringIO(run("predict model.json data.csv --explain")[0]), dtype=str, keep_default_na=False
    )
    assert predicted.iloc[:, :7].equals(pd.read_csv("data.csv", dtype=str, keep_default_na=False))
    assert predicted.prediction.tolist() == model.predict(frame).tolist()
    assert predicted.probability_ill.astype(float).tolist() == model.predict_proba(frame)[:, 0].tolist()
    fired = model.explain(frame).query("rule > 0").groupby("row").rule.agg(lambda own: " ".join(map(str, own)))
    assert predicted.rules[fired.index].tolist() == fired.tolist()
    assert "new support" in run("evaluate model.json data.csv")[0]
    assert len(re.findall("IF |OTHERWISE ", run("show model.json")[0])) == len(model)
    assert run("show model.json --format sql --table t --dialect duckdb")[0].strip() == model.to_sql("t", "duckdb")
    assert run("show model.json --format python")[0] == model.to_python()
    assert len(pd.read_csv(io.StringIO(run("show model.json --format csv --words")[0]))) == len(model)


def test_column_roles_and_learning_options(run):
    frame = pd.read_csv("data.csv").assign(site=np.arange(240) % 12, wing=np.arange(240) % 24 // 12, w=2)
    frame.loc[0, "outcome"] = None
    frame.to_csv("data.csv")
    options = (
        "--group site --group wing --weight w --ignore dose --balance --positive ill --max-rules 4 "
        "--monotone age=up --cut age=40,60.5 --sizes"
    )
    out, err = run(f"fit data.csv --target OUTCOME {options} -o model.json --keep", "smoker = true")
    assert [own.name for own in rc.RuleSet.load("model.json").attributes if own.kind != "ignored"] == [
        "age",
        "region",
        "stage",
        "smoker",
        "seen",
    ]
    assert all(
        part in out for part in ("24 groups", "239 rows that weigh 478", "IF smoker = True", " 60.5", "score by size")
    )
    assert all(part in err for part in ("only numbers the rows", "1 row without"))


def test_a_rare_class_gets_a_threshold_that_is_saved(run):
    out, _ = run("fit --target dispute -o model.json --folds 2 --details", reference("data", "mid", "dyads.csv"))
    assert rc.RuleSet.load("model.json").threshold == 0.05
    assert "predicted at threshold 0.05" in out


def test_predict_reads_by_the_models_types_and_copies_cells_through(run):
    rows = [
        f"{code},{note},{size},{label}"
        for code, note, size, label in [("007", "=a", "1.50", "+"), ("7", "b", "-99", "-")] * 20
    ]
    Path("train.csv").write_text("\n".join(["code,note,size,class", *rows]))
    run("fit train.csv --target class --ignore note --na -99 --method mlem2 --folds 0 -o model.json")
    Path("new.csv").write_text("SIZE;prediction;code\n;=cmd();7\n-99;-1,5;007\n")
    out, _ = run("predict model.json new.csv")
    assert out.splitlines() == [
        "SIZE,prediction_input,code,prediction,probability_+,probability_-,unseen",
        ",'=cmd(),7,-,0,1,",
        '-99,"-1,5",007,+,1,0,',
    ]


@pytest.mark.parametrize("name", ["bank-35", "echo-35", "image-35", "m-global"])
def test_lers_files_as_they_are(run, name):
    run(
        "fit --method mlem2 --missing lost --approximation subset --alpha 0.5 -o model.json",
        reference("data", "formats", "lers", f"{name}.txt"),
    )
    assert run("show model.json --format lers")[0].count("->") == len(rc.RuleSet.load("model.json"))


def test_analyze(run):
    Path("flu.csv").write_text(
        "headache,pain,fever,flu\nno,yes,high,yes\nyes,no,high,yes\nyes,yes,very,yes\nno,yes,none,no\nyes,no,high,no\nno,yes,very,yes\n"
    )
    found = json.loads(run("analyze flu.csv --target flu --json")[0])
    assert (found["core"], found["reducts"], found["dependency"]) == (
        ["fever"],
        [["headache", "fever"], ["pain", "fever"]],
        4 / 6,
    )
    assert (found["conflicts"][0]["first_rows"], found["classes"][1]["accuracy"]) == ([2, 5], 0.6)
    out, _ = run("analyze data.csv --target outcome --cuts mdlp")
    assert all(
        part in out for part in ("cut by mdlp", "characteristic sets", "Dependency", "Significance", "Core", "Reducts")
    )


def test_compare(run):
    Path("other.csv").write_text(Path("data.csv").read_text().replace("outcome", "y"))
    command = "compare data.csv other.csv --target outcome --target y --method weighted,tree --method mdlp --folds 2"
    assert all(part in run(command)[0] for part in ("Wilcoxon", "Friedman", "conditions"))
    run(f"{command} -o out.csv --report page.html")
    assert pd.read_csv("out.csv").auc.tolist() == pytest.approx(
        [row["auc"] for row in json.loads(run(f"{command} --json")[0])["results"]]
    )
    assert Path("page.html").read_text().count("<img") == 2


@pytest.mark.parametrize("suffix", ["csv", "parquet", "lers"])
def test_convert_packs_and_unpacks(run, suffix):
    run(f"convert data.csv packed.{suffix} --pack --target outcome --passthrough dose")
    assert rc.read_table(f"packed.{suffix}").shape == (240, 4)
    run(f"convert packed.{suffix} back.csv --unpack")
    pd.testing.assert_frame_equal(rc.read_table("back.csv"), rc.read_table("data.csv"))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit data.csv --target outcom", "Did you mean 'outcome'?"),
        ("fit data.csv", "--target"),
        ("fit absent.csv --target y", "no file absent.csv"),
        ("fit empty.csv --target y", "is empty"),
        ("fit data.csv --target dose --method mlem2 -o out", "needs classes"),
        ("analyze data.csv --target dose", "looks like a number"),
        ("fit data.csv --target region --loss gamma", "must hold numbers"),
        ("fit data.csv --target dose --balance", "does not apply to a number"),
        ("fit data.csv --target age --event region", "different values"),
        ("fit data.csv --target age --loss gamma --exposure dose", "is for counts"),
        ("fit data.csv --target outcome --positive sick", "no class 'sick'"),
        ("fit data.csv --target outcome --method forest", "no method 'forest'"),
        ("fit data.csv --target outcome --cuts genetic", "use --method rough-set"),
        ("fit data.csv --target outcome --method mlem2 --max-rules 3", "does not apply"),
        ("fit data.csv --target outcome --method mlem2 --alpha 0", "alpha must be"),
        ("fit data.csv --target outcome --set colour=red", "no setting 'colour'"),
        ("fit data.csv --target outcome --ordered stage=I,II", "'III' is not one of the ordered levels"),
        ("fit data.csv --target outcome --weight region", "is not a number"),
        ("fit data.csv --target outcome --sheet 2", "does not apply"),
        ("fit data.csv --target outcome -o data.csv", "would overwrite"),
        ("fit data.csv --target outcome -o nowhere/out", "does not exist"),
        ("predict data.csv data.csv -o out", "not a roughcut model"),
        ("predict absent.json data.csv", "No such file"),
        ("predict model.json short.csv -o out", "lacks the columns 'dose'"),
        ("predict model.json bad.csv -o out", "line 242, column 'age'"),
        ("show model.json --format lers", "MLEM2 only"),
        ("show model.json --table t", "only to --format sql"),
        ("convert data.csv ./data.csv", "would overwrite"),
        ("convert data.csv out", "Cannot tell a format"),
        ("convert short.csv out --to lers", "no space"),
        ("convert short.csv out --to csv", "--formulas"),
        ("convert data.csv out --to csv --unpack", "no key"),
    ],
)
def test_a_mistake_gets_a_clear_line_and_leaves_no_file(run, command, message):
    run("fit data.csv --target outcome --folds 0 -o model.json")
    Path("empty.csv").touch()
    Path("short.csv").write_text("age,remark\n3,=a b\n")
    Path("bad.csv").write_text(Path("data.csv").read_text() + "old,,,,,,\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    lines = [line for line in run(command, fails=True).splitlines() if not line.startswith("Note")]
    assert len(lines) == 1
    assert message in lines[0]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_standard_input(run):
    command = [sys.executable, "-m", "roughcut", "convert", "-", "out.arff"]
    subprocess.run(command, input=Path("data.csv").read_bytes(), check=True, capture_output=True)
    assert rc.read_table("out.arff").shape == (240, 7)


@pytest.mark.parametrize("command", ["predict model.json t.csv", "evaluate model.json t.csv", "show model.json"])
def test_a_saved_model_is_used_without_loading_a_learner(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = patients()
    X.assign(y=y).to_csv("t.csv", index=False)
    rc.fit("t.csv", "y", folds=0).rules.save("model.json")
    code = f"""
import atexit, sys, roughcut.cli
atexit.register(lambda: print(sorted({{"sklearn", "numba"}} & set(sys.modules))))
roughcut.cli.main({command.split()})
"""
    assert python(code)[0].endswith("\n[]\n")
