"""`analyze --fuzzy` prints what the one Python call finds."""

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import roughcut as rc
from roughcut.cli.app import app

AGES = pd.DataFrame({"[age]": [20, 30, 40, 60], "state": ["well", "well", "ill", "ill"]})


def test_analyze_fuzzy(tmp_path):
    AGES.to_csv(tmp_path / "ages.csv", index=False)
    command = ["analyze", str(tmp_path / "ages.csv"), "--target", "state", "--fuzzy", "--similarity", "range"]
    found = rc.analyze(AGES[["[age]"]], AGES.state, fuzzy=True, similarity="range")
    assert json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout) == found
    assert found["steps"] == [{"attribute": "[age]", "dependency": 0.4375}]
    assert found["classes"][0] == {"class": "ill", "rows": 2, "lower": 1, "upper": 3.25, "accuracy": 1 / 3.25}
    assert [own["row"] for own in found["doubtful_rows"]] == [2, 3, 1, 4]
    assert "[age] 0.4375" in " ".join(CliRunner().invoke(app, command).stdout.split())


@pytest.mark.parametrize("settings", [{"fuzzy": True, "beta": 0.8}, {"fuzzy": True, "cuts": "mdlp"}, {"t_norm": "min"}])
def test_no_option_is_ignored(settings):
    with pytest.raises(rc.RoughcutError, match="--fuzzy"):
        rc.analyze(AGES[["[age]"]], AGES.state, **settings)
