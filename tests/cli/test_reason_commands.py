"""`predict` and `show` give the reasons, changes and points that Python does."""

import io

import pandas as pd
import pytest
from helpers import quietly

import roughcut as rc

pytestmark = quietly


@pytest.mark.parametrize("method", ["weighted", "scorecard"])
def test_predict(run, method):
    run(f"fit data.csv --target outcome --method {method} --folds 0 -o model.json")
    model, X = rc.RuleSet.load("model.json"), rc.read_table("data.csv")
    out, _ = run("predict model.json data.csv --reasons 2 --towards ill --changes-to well --fixed age")
    found, reasons = pd.read_csv(io.StringIO(out)), model.reasons(X, 2, towards="ill")
    for rank, own in reasons.groupby("rank"):
        lines = found.filter(like=f"reason_{rank}").dropna().reset_index()
        assert lines.to_numpy().tolist() == own[["row", "reason", "attribute", "effect"]].to_numpy().tolist()
    changes = model.changes(X, "well", "age")
    assert found.changes.dropna().index.tolist() == changes.row.unique().tolist()
    for row, name, _, new in changes.itertuples(index=False):
        assert f"{name} from " in found.changes[row] or name is None
        assert str(new).removesuffix(" 00:00:00") in found.changes[row]
    assert found["points"].tolist() == model.points(X).tolist() if method == "scorecard" else "points" not in found
    assert run("show model.json --format sql --reasons 2")[0] == model.to_sql(reasons=2) + "\n"


def test_options_that_need_another(run):
    run("fit data.csv --target outcome --folds 0 -o model.json")
    assert "only with --changes-to" in run("predict model.json data.csv --fixed age", fails=True)
    assert "only with --reasons" in run("predict model.json data.csv --towards ill", fails=True)
    assert "only to --format sql" in run("show model.json --reasons 2", fails=True)
