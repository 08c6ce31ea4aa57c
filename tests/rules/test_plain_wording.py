"""Wordings that once misled."""

import warnings

import numpy as np
import pandas as pd
import pytest

import roughcut as rc
from roughcut.monitoring import text as drift_text
from roughcut.rules.text.card import _risk_lines
from roughcut.rules.text.row_figures import share_text


@pytest.mark.parametrize(
    ("share", "text"), [(1e-9, "<0.1%"), (0.0007, "<0.1%"), (0.001, "0.1%"), (0.9993, ">99.9%"), (0.999, "99.9%")]
)
def test_a_tiny_share_reads_the_same_everywhere(share, text):
    assert share_text(share) == drift_text.share_text(share) == _risk_lines([0], [share])[0][1] == text


@pytest.mark.parametrize(
    ("y", "best", "worst"),
    [([3, 3, 2, 2, 1, 1], 1, 3), (pd.Categorical(list("bbccaa"), list("acb"), ordered=True), "a", "b")],
)
def test_limits_on_a_cost_say_better_and_worse(y, best, worst, tmp_path):
    learner = rc.DominanceClassifier(preferences={"income": "gain", "risk": "cost"}, missing="mv1.5")
    rules = learner.fit({"income": [1, 2, 3, 4, 5, 6]}, pd.Series(y, name="risk")).rules_
    assert {f"IF income >= 5 THEN {best} or better", f"IF income <= 2 THEN {worst} or worse"} < set(map(str, rules))
    assert "at least" not in rules.to_text()
    rules.save(tmp_path / "model.json")
    assert rc.RuleSet.load(tmp_path / "model.json").to_text() == rules.to_text()


@pytest.mark.parametrize("n_wild", [5, 20])
def test_many_wild_values_get_a_hint_unless_a_rule_explains_them(n_wild):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=400), "flag": np.arange(400) < n_wild})
    y = np.where(X.flag, 99999, X.x + rng.normal(size=400))
    with pytest.warns(rc.RoughcutWarning, match=f"In {n_wild} rows, the target lies far .* 99,999 in row 1"):
        rc.WeightedRuleRegressor().fit(X[["x"]], y)
    with warnings.catch_warnings(action="error", category=rc.RoughcutWarning):
        assert "flag" in rc.WeightedRuleRegressor().fit(X, y).rules_.to_text()
