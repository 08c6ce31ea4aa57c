"""Where the order of the classes and the directions come from, and what is said when they look wrong."""

import numpy as np
import pandas as pd
import pytest
from helpers import quietly

import roughcut as rc
from roughcut.formats.options import ReadOptions
from roughcut.workflows.converting import convert
from roughcut.workflows.roles import Roles

pytestmark = quietly
X = pd.DataFrame({"x": np.random.default_rng(1).permutation(60)})
RISING, FALLING = 1 + X["x"] // 20, 3 - X["x"] // 20


def isf_file(folder, preferences):
    rows = "".join(f"{x} {label}\n" for x, label in zip(X["x"], FALLING, strict=True))
    head = "**ATTRIBUTES\n+ x: (continuous)\n+ cls: [1, 2, 3]\ndecision: cls\n"
    path = folder / "t.isf"
    path.write_text(f"{head}**PREFERENCES\n{preferences}\n**EXAMPLES\n{rows}**END\n")
    return path


@pytest.mark.parametrize("name", ["cls", None, "y", "x"])
def test_a_files_target_stays_a_cost_under_any_name(tmp_path, name):
    frame = rc.read_table(isf_file(tmp_path, "x: gain\ncls: cost"))
    rows, y = frame[["x"]], frame["cls"].rename(name)
    assert rc.DominanceTable(rows, y).quality() == 1
    assert rc.DominanceClassifier().fit(rows, y).score(rows, y) == 1
    assert rc.analyze(rows, y)["dominance"]["quality"] == 1
    assert rc.evaluate(rc.DominanceClassifier(), rows, y, cv=3).accuracy > 0.8


def test_a_columns_cost_leaves_classes_of_the_same_name_alone():
    stated = {"preferences": {"x": "cost"}}
    assert FALLING.name == "x"
    assert rc.DominanceTable(X, FALLING, **stated).classes == (1, 2, 3)
    assert rc.DominanceClassifier(**stated).fit(X, FALLING).score(X, FALLING) == 1
    assert rc.analyze(X, FALLING, **stated)["dominance"]["quality"] == 1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataConversionWarning")
def test_a_frame_of_one_column_keeps_its_order_and_name():
    y, stated = pd.DataFrame({"g": pd.Categorical(FALLING, [3, 2, 1], ordered=True)}), {"preferences": {"x": "gain"}}
    assert rc.DominanceTable(X, y, **stated).classes == (3, 2, 1)
    model = rc.DominanceClassifier(**stated).fit(X, y)
    assert (model.score(X, FALLING), model.rules_.target.name) == (1, "g")


@pytest.mark.parametrize("n_good", [40, 50, 60])
def test_the_spelling_of_two_classes_changes_no_prediction(n_good):
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 20, (200, 3))
    good = (rows[:100].sum(axis=1) + rng.normal(0, 6, 100)).argsort().argsort() < n_good
    first, second = (
        rc.DominanceClassifier().fit(rows[:100], np.where(good, yes, no)).predict(rows[100:]) == yes
        for yes, no in (("good", "bad"), ("excellent", "poor"))
    )
    assert (first == second).all()


def test_a_wrong_order_is_warned_of():
    recoded, stated = RISING.map({1: 2, 2: 0, 3: 1}), {"preferences": {"x": "gain"}}
    with pytest.warns(UserWarning, match="order of the classes"):
        rc.DominanceClassifier(**stated).fit(X, recoded)
    with pytest.warns(UserWarning, match="quality is 0.000"):
        rc.DominanceTable(X, recoded, **stated).quality()


def test_gaps_that_leave_no_rules_are_warned_of():
    gaps = X.astype(float)
    gaps.iloc[[RISING.argmin(), RISING.argmax()]] = np.nan
    with pytest.warns(UserWarning, match="No rules were found.*mv2"):
        rc.DominanceClassifier(preferences={"x": "gain"}).fit(gaps, RISING)


def test_a_files_directions_are_read_in_any_case(tmp_path):
    assert rc.read_table(isf_file(tmp_path, "X: Cost\ncls: NONE")).attrs["preferences"] == {"x": "cost"}


@pytest.mark.parametrize("line", ["cls: cost;", "cls cost", "other: gain"])
def test_a_direction_that_cannot_be_read_is_refused(tmp_path, line):
    with pytest.raises(rc.RoughcutError, match="line 7"):
        rc.read_table(isf_file(tmp_path, f"x: gain\n{line}"))


def test_converting_says_that_the_directions_are_lost(tmp_path):
    with pytest.warns(UserWarning, match="does not keep the directions"):
        convert(isf_file(tmp_path, "x: gain"), tmp_path / "t.csv", ReadOptions(), Roles())
