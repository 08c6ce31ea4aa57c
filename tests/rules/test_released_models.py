"""Models that release 0.2.0 saved, one of each kind. `predictions.txt` has what each then gave for `rows.csv`."""

import json

import numpy as np
import pytest
from helpers import ROOT, quietly
from measured import KINDS

import roughcut as rc

FOLDER = ROOT / "tests" / "models" / "format-2"
PREDICTED = dict(line.split(" ", 1) for line in (FOLDER / "predictions.txt").read_text().splitlines())
each_model = pytest.mark.parametrize("path", sorted(FOLDER.glob("*.json")), ids=lambda path: path.stem)


@quietly
@each_model
def test_it_predicts_as_it_did(path):
    model, rows = rc.RuleSet.load(path), rc.read_table(FOLDER / "rows.csv")
    exposure = {"exposure": rows["years"]} if path.stem == "poisson" else {}
    found = model.predict(rows, **exposure) if path.stem in KINDS else model.predict_proba(rows)
    assert found == pytest.approx(np.array(json.loads(PREDICTED[path.stem])), abs=1e-9)


@each_model
def test_it_opens_whole(path, tmp_path):
    rc.RuleSet.load(path).save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(path.read_text())
