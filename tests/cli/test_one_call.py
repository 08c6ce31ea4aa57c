"""`rc.fit` does all that the command does."""

import json
from pathlib import Path

import pandas as pd
import pytest
from helpers import patients, quietly
from sklearn.metrics import roc_auc_score

import roughcut as rc
from roughcut.cli import main

pytestmark = quietly


@pytest.fixture
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = patients(400)
    frame = X.assign(outcome=y, ward=[f"w{row % 40}" for row in range(400)], note=range(400))
    frame[:250].to_csv("train.csv", index=False)
    frame[250:].to_csv("test.csv", index=False)
    return rc.read_table("train.csv"), rc.read_table("test.csv")


def printed(line, capfd):
    with pytest.raises(SystemExit, match="0"):
        main(line.split())
    return capfd.readouterr().out


def test_the_call_gives_the_commands_text_figures_and_files(tables, capfd):
    line = "fit train.csv --target outcome --group ward --ignore note --max-rules 3 --folds 3 --test test.csv --seed 4"
    roles = {"group": "ward", "ignore": "note", "test": "test.csv"}
    files = {"output": "call.json", "report": "call.html"}
    result = rc.fit("train.csv", "outcome", parameters={"max_rules": 3}, folds=3, random_state=4, **roles, **files)
    assert printed(f"{line} -o command.json --report command.html", capfd) == f"{result}\n"
    assert Path("call.json").read_bytes() == Path("command.json").read_bytes()
    assert Path("call.html").stat().st_size == Path("command.html").stat().st_size
    figures = json.loads(printed(f"{line} --json", capfd))
    assert figures.keys() == result.to_dict().keys()
    assert (figures["auc"], figures["test"]["auc"]) == (result.evaluation.auc, result.test.auc)
    assert len(repr(result)) < 80
    assert "<table>" in result._repr_html_()


def test_the_test_score_comes_from_the_test_rows(tables):
    train, test = tables
    by_file = rc.fit("train.csv", "outcome", ignore=["ward", "note"], folds=0, test="test.csv")
    by_frame = rc.fit(train, "outcome", ignore=["ward", "note"], folds=0, test=test)
    assert by_file.rules.rules == by_frame.rules.rules
    assert by_file.evaluation is None

    def auc(rows):
        return roc_auc_score(rows.outcome == by_file.rules.classes[1], by_file.rules.predict_proba(rows)[:, 1])

    assert by_file.test.auc == by_frame.test.auc == pytest.approx(auc(test))
    assert by_file.test.auc != pytest.approx(auc(train))


@pytest.mark.parametrize(
    ("data", "keywords", "message"),
    [
        ("train.csv", {}, "which column to predict"),
        ("train.csv", {"target": "outcome", "reading": {"seperator": ";"}}, "separator"),
        ("train.csv", {"target": "outcome", "output": "train.csv"}, "would overwrite"),
        ("train.csv", {"target": "outcome", "parameters": {"alpha": 1}}, "does not apply"),
        (pd.DataFrame({"x": [1, 2], "y": [0, 1]}), {"target": "y", "reading": {"na": ["1"]}}, "how to read a file"),
        (pd.DataFrame([[1, 0], [2, 1]]), {"target": "1"}, "needs a name"),
    ],
)
def test_mistakes(tables, data, keywords, message):
    with pytest.raises(rc.RoughcutError, match=message):
        rc.fit(data, **keywords)


def test_numbered_groups_give_the_same_folds_from_a_file_and_a_frame(tables):
    frame = tables[0].assign(ward=[row % 30 for row in range(250)]).drop(columns="note")
    frame.to_csv("numbered.csv", index=False)
    by_file, by_frame = (rc.fit(data, "outcome", group="ward", folds=3) for data in ("numbered.csv", frame))
    assert (by_file.rules.rules, by_file.evaluation.auc) == (by_frame.rules.rules, by_frame.evaluation.auc)


def test_a_stated_type_adds_to_the_kept_columns(tables):
    keywords = {"parameters": {"keep_columns": ["note"]}, "reading": {"types": {"age": "number"}}}
    assert rc.fit("train.csv", "outcome", folds=0, **keywords).learner.keep_columns == ["note", "age"]


def test_another_threshold_drops_the_accuracy_of_the_old_one(tables, capfd):
    rc.fit("train.csv", "outcome", folds=2).rules.with_threshold(0.02).save("model.json")
    assert rc.RuleSet.load("model.json").quality.keys() == {"auc", "auc_low", "auc_high"}
    assert "Its score when fitted: AUC" in printed("show model.json", capfd)


def test_predict_writes_what_the_command_does(tables, capfd):
    rules = rc.fit("train.csv", "outcome", ignore=["ward", "note"], folds=0, output="model.json").rules
    line = "predict model.json test.csv --explain --reasons 2 --threshold 0.3 --changes-to well --fixed age"
    wishes = {"explain": True, "reasons": 2, "threshold": 0.3, "changes_to": "well", "fixed": "age"}
    rc.predict("model.json", "test.csv", "named.csv", **wishes)
    with open("opened.csv", "wb") as file:
        rc.predict(rules, Path("test.csv"), file, **wishes)
    assert Path("named.csv").read_text() == Path("opened.csv").read_text() == printed(line, capfd)
    expected = rules.with_threshold(0.3).predict(tables[1])
    assert pd.read_csv("named.csv")["prediction"].tolist() == expected.tolist()


def test_predict_refuses_what_it_cannot_do_and_leaves_the_input(tables):
    rules, before = rc.fit("train.csv", "outcome", folds=0).rules, Path("test.csv").read_bytes()
    for data, output, more, message in [
        (tables[1], "out.csv", {}, "model's own predict"),
        ("test.csv", "test.csv", {}, "would overwrite"),
        ("test.csv", "out.xlsx", {}, "writes no .xlsx"),
        ("test.csv", "out.csv", {"reading": {"seperator": ";"}}, "separator"),
    ]:
        with pytest.raises(rc.RoughcutError, match=message):
            rc.predict(rules, data, output, **more)
    assert Path("test.csv").read_bytes() == before
    assert not list(Path().glob("out.*"))


def test_predict_counts_the_rows_that_tell_the_rules_nothing(tmp_path):
    X, y = patients(400)
    rules = rc.WeightedRuleClassifier(random_state=0).fit(X, y).rules_
    header, *lines = X[:3].to_csv(index=False).splitlines()
    blank = "," * (X.shape[1] - 1)
    (tmp_path / "new.csv").write_text("\n".join([header, blank, *lines, blank, ""]))
    with pytest.warns(rc.RoughcutWarning, match="In 2 rows, every column that the rules use is missing"):
        rc.predict(rules, tmp_path / "new.csv", tmp_path / "out.csv")
    assert len(pd.read_csv(tmp_path / "out.csv")) == 5
