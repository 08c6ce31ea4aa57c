"""A special code that training hardly had counts as the typical value, everywhere, and is marked."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from databases import postgres_rows, sqlite_rows
from helpers import quietly

import roughcut as rc

pytestmark = quietly


@cache
def fitted(has_gaps):
    """-8 is common and risky, -9 is in two rows and -7 in none. Any gaps are risky too."""
    rng = np.random.default_rng(0)
    months = rng.integers(0, 61, 2000).astype(float)
    months[:200], months[200:202], months[202 : 202 + 200 * has_gaps] = -8, -9, np.nan
    y = np.where(months >= 0, months, 70) / 10 + rng.logistic(size=2000) > 4
    y[200:202] = False
    with pytest.warns(rc.RoughcutWarning, match="code -9 in months, -7 in months"):
        rules = rc.WeightedRuleClassifier(special={"months": [-7, -8, -9]}, random_state=0).fit({"months": months}, y)
    return rules.rules_, {"months": months}, y


@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.parametrize("how", ["frame", "array", "python", "sqlite", "postgres"])
def test_it_counts_as_the_typical_value(has_gaps, how, tmp_path):
    fitted(has_gaps)[0].save(tmp_path / "model.json")
    model, source, values = rc.RuleSet.load(tmp_path / "model.json"), {}, [-7, -9, -8, 0]
    typical, rows = model.schema["months"].typical, [{"months": str(own)} for own in values]
    expected = model.predict_proba({"months": [typical, typical, -8, 0]})
    exec(model.to_python(), source)
    found = {
        "frame": lambda: model.predict_proba({"months": values}),
        "array": lambda: model.predict_proba(np.array(values, dtype=float)[:, None]),
        "python": lambda: [list(source["predict_proba"](row).values()) for row in rows],
        "sqlite": lambda: sqlite_rows(model, rows).filter(regex="^probability_"),
        "postgres": lambda: postgres_rows(model, rows).filter(regex="^probability_"),
    }[how]()
    assert np.array(found, dtype=float) == pytest.approx(expected)
    assert len(set(expected[:, 0])) == 3


def test_its_rows_are_marked(tmp_path):
    model = fitted(False)[0]
    (tmp_path / "new.csv").write_text("id,months\n1,-8\n2,5\n" + "3,-7\n" * 30)
    with pytest.warns(rc.RoughcutWarning, match=r"-7 in column 'months' \(30 rows\)"):
        rc.predict(model, tmp_path / "new.csv", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").unseen.fillna("").tolist() == ["", "", *["months"] * 30]
    with pytest.warns(rc.RoughcutWarning, match="learned nothing"):
        model.predict({"months": [-7]})


def test_an_edit_gives_a_code_its_own_effect_or_takes_it_away():
    model, X, y = fitted(False)
    edited = model.with_rules([*(own for own in model if "-8" not in str(own)), "+9 fixed IF months = -7"]).refit(X, y)
    named, dropped, typical = edited.predict_proba({"months": [-7, -8, edited.schema["months"].typical]})[:, 1]
    assert dropped == typical < 0.9 < named
