"""A table with semicolons, decimal commas, customers and special codes, from the fit to the predictions."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest

import roughcut as rc
from roughcut.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::roughcut.RoughcutWarning")


def run(arguments):
    with pytest.raises(SystemExit, match=r"^0$"):
        main(arguments)


def export(seed):
    rng = np.random.default_rng(seed)
    customers = np.repeat(np.arange(100), 4)
    amounts = rng.uniform(10, 900, 100)[customers] + rng.uniform(0, 9, 400)
    fails = (rng.random(100)[customers] < amounts / 900) ^ (rng.random(400) < 0.05)
    months = np.where(rng.random(400) < 0.2, 999, rng.integers(0, 40, 400))
    columns = {
        "Kunde": customers,
        "Betrag": amounts.round(2),
        "Monate": months,
        "Art": rng.choice(["Bar", "Ziel", "Ziel", "ZIEL"], 400),
    }
    return pd.DataFrame({**columns, "Ausfall": np.where(fails, "Ja", "Nein")})


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder, test = tmp_path_factory.mktemp("export"), export(1)
    test.loc[[6, 9], "Ausfall"] = None
    for name, frame in {"op": export(0), "test": test}.items():
        frame.to_csv(folder / f"{name}.csv", sep=";", decimal=",", index=False)
    how = {"group": "Kunde", "folds": 0, "parameters": {"special": {"Monate": [999]}}, "output": folder / "m.json"}
    with warnings.catch_warnings(action="ignore"):
        return folder, rc.fit(folder / "op.csv", "Ausfall", test=folder / "test.csv", **how)


def test_a_model_remembers_its_groups(job):
    folder, fitted = job
    with pytest.warns(rc.RoughcutWarning, match="in column 'Kunde' stay together"):
        again = rc.evaluate_model(folder / "m.json", folder / "test.csv").evaluation
    assert again.score_interval == fitted.test.score_interval
    with pytest.warns(rc.RoughcutWarning, match="has no column 'Kunde'.*too narrow"):
        rc.evaluate_model(folder / "m.json", export(1).drop(columns="Kunde"))
    refitted = rc.refit(folder / "m.json", folder / "op.csv", test=folder / "test.csv")
    assert refitted.before.score_interval == fitted.test.score_interval
    assert refitted.rules.grouped_by == ("Kunde",)


def test_reports_hold_the_score_on_new_rows_and_no_other(job, monkeypatch):
    folder, fitted = job
    monkeypatch.chdir(folder)
    run(["evaluate", "m.json", "test.csv", "--report", "e.html"])
    run(["refit", "m.json", "op.csv", "--test", "test.csv", "--report", "r.html"])
    run(["refit", "m.json", "op.csv", "--report", "same.html"])
    evaluated, refitted, untested = ((folder / f"{name}.html").read_text("utf-8") for name in ("e", "r", "same"))
    assert f"its AUC is {fitted.test.score:.3f}" in evaluated
    for page in (evaluated, refitted):
        assert "398 labelled rows of test.csv" in page
        assert "Left out 2 rows without" in page
        assert "the first is" not in page
    assert "have not been tested" in untested


def test_rows_without_an_outcome_get_one_wording(job):
    path = job[0] / "test.csv"
    for call in (lambda: rc.evaluate_model(job[1].rules, path), lambda: rc.fit(path, "Ausfall", folds=0)):
        with pytest.warns(rc.RoughcutWarning, match=r"2 rows without a value for 'Ausfall' \(the first is row 7\)"):
            call()


def test_predictions_like_the_input(job, monkeypatch):
    monkeypatch.chdir(job[0])
    run(["predict", "m.json", "op.csv", "--reasons", "1", "-o", "plain.csv"])
    run(["predict", "m.json", "op.csv", "--reasons", "1", "--like-input", "-o", "like.csv"])
    written = (job[0] / "like.csv").read_text("utf-8")
    assert written.startswith("\ufeffKunde;Betrag;")
    like, plain = pd.read_csv(io.StringIO(written), sep=";", decimal=","), pd.read_csv("plain.csv")
    assert like["Betrag"].tolist() == export(0)["Betrag"].tolist()
    pd.testing.assert_frame_equal(like.drop(columns="Betrag"), plain.drop(columns="Betrag"))


def test_is_not_a_code_says_what_it_matches(job):
    rows = export(0)
    X = rows[["Betrag", "Monate"]]
    rules = job[1].rules.with_rules(["Monate is not a code"]).refit(X, rows["Ausfall"])
    assert "IF Monate is not a code" in str(rules)
    new = pd.DataFrame({"Betrag": 1.0, "Monate": [30, np.nan, 999]})
    for model in (rules, rules.with_rules([str(rules)]).refit(X, rows["Ausfall"])):
        assert np.ravel(model.design(new)).tolist() == [1, 1, 0]
    with pytest.raises(rc.RoughcutError, match="write 'is not a code'"):
        rules.with_rules(["Monate is not missing"])
    with pytest.raises(rc.RoughcutError, match="no special codes"):
        rules.with_rules(["Betrag is not a code"])


def test_letter_case_takes_one_short_sentence(job):
    rules = rc.fit(job[0] / "op.csv", "Ausfall", folds=0, parameters={"keep_rules": ["Art = Ziel"]}).rules
    assert "In Art, upper and lower case are read alike." in " ".join(str(rules).split())
    assert "is read as" not in str(rules)
