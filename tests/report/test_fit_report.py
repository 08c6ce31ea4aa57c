"""The report as the commands write it."""

from pathlib import Path

import pytest
from helpers import patients

import roughcut as rc
from roughcut.cli.apply import show


def test_fit_gives_the_page_its_test_score_and_its_notes(tmp_path):
    X, y = patients(400)
    frame, page = (
        X.assign(outcome=y, **{"No.": range(400), "ward": [at // 4 for at in range(400)]}),
        tmp_path / "page.html",
    )
    with pytest.warns(rc.RoughcutWarning, match="Left out column 'No.'"):
        fit = rc.fit(frame[:300], "outcome", ignore="seen", group="ward", folds=2, test=frame[300:], report=page)
    text = page.read_text(encoding="utf-8").replace("&#39;", "'")
    assert f"On the test table it is {fit.test.auc:.3f}" in text
    assert "Left out column 'No.': it only numbers the rows" in text
    assert "Left out before learning: seen (as asked) and No.</dd>" in text
    assert "Rows with the same ward are one group, and stay together." in text

    fit.rules.save(tmp_path / "model.json")
    show(model=Path(tmp_path / "model.json"), output=page)
    assert f"its AUC was {fit.evaluation.auc:.3f}" in page.read_text(encoding="utf-8")
