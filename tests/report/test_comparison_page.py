"""A comparison in words and in a real browser, and users' text on its page and on that of drift."""

from types import SimpleNamespace

import pandas as pd
import pytest
from helpers import patients, quietly

import roughcut as rc
from roughcut.evaluation import Comparison
from roughcut.evaluation.comparison_text import distinct_texts

pytestmark = quietly

PIPE, HEADER, SCRIPT = '12" pipe, bent', "net\N{NO-BREAK SPACE}$", "<script>alert(1)</script>"


def comparison_of(scores):
    """From each method's AUC on each table, with None where it failed."""
    frame = pd.DataFrame(scores).rename(index="table {}".format)
    cells = {(table, method): frame.at[table, method] for table in frame.index for method in frame.columns}
    results = {
        pair: SimpleNamespace(score=score, score_se=0.01, design="by hand", reasons=())
        for pair, score in cells.items()
        if pd.notna(score)
    }
    return Comparison(list(frame.index), list(frame.columns), results, dict.fromkeys(cells.keys() - results, "Broken."))


@pytest.fixture
def tab(tab):
    page, faults = tab
    faults.clear()
    yield page
    assert not faults


def show(tab, path):
    """Nothing may need scrolling sideways, on paper or on a phone."""
    tab.goto(path.as_uri())
    for media, width in (("print", 670), ("screen", 375)):
        tab.emulate_media(media=media)
        tab.set_viewport_size({"width": width, "height": 700})
        assert tab.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize(
    ("key", "values", "expected"),
    [
        ("auc", [0.9998, 1.0, float("nan")], ["0.9998", "1.0000", "-"]),
        ("auc", [0.9998, 0.5], ["0.9998", "0.5000"]),
        ("auc", [0.1 + 0.2, 0.3], ["0.300", "0.300"]),
        ("accuracy", [0.91231, 0.91244], ["91.23%", "91.24%"]),
        ("rmse", [1234.2, 1234.4], ["1,234.2", "1,234.4"]),
    ],
)
def test_figures_that_differ_read_differently(key, values, expected):
    assert distinct_texts(key, values) == expected


@pytest.mark.parametrize(
    ("scores", "said", "unsaid"),
    [
        ({"a": [0.8], "b": [0.81]}, "b has the highest AUC, 0.810.\nNext is a, with 0.800.\nThe lead is small", "tied"),
        ({"a": [0.8], "b": [0.9]}, "b has the highest AUC, 0.900.", "could be chance"),
        ({"a": [0.8], "b": [0.8]}, "a and b share the highest AUC", "Next is"),
        ({"a": [0.4], "b": [0.5]}, "That is no better than chance.", "Next is"),
        ({"a": [0.8], "b": [None]}, "none can be called the best.\nThere is no score for b.", "highest"),
        ({"a": [0.7] * 6, "b": [0.8] * 6}, "beyond chance, b beats a.", "needs six"),
        ({"a": [0.7] * 5 + [None], "b": [0.8] * 6}, "needs six", "beats"),
        ({"a": [0.7, 0.7], "b": [0.8, 0.8], "c": [0.9, None]}, "Friedman's test was not run", "Mean ranks"),
    ],
)
def test_the_summary_fits_the_case(scores, said, unsaid):
    text = str(comparison_of(scores))
    assert said in text
    assert unsaid not in text


def test_the_page_and_the_text_name_the_best_and_what_was_left_out(tab, tmp_path):
    scores = {PIPE: [1.0, 0.9, 0.7, 0.9], HEADER: [0.9998, 0.9, 0.8, 0.6], "w" * 90: [0.6, 0.6, None, 0.5]}
    comparison = comparison_of(scores | {SCRIPT: [None] * 4})
    rc.write_comparison(tmp_path / "page.html", comparison)
    show(tab, tmp_path / "page.html")
    wins = f"{PIPE} has the highest AUC on 2, {HEADER} on 1 and the highest AUC is shared on 1."
    assert wins in tab.text_content("#summary")
    best = [section.locator(".best .name").all_text_contents() for section in tab.locator(".one-table").all()]
    assert best == [[PIPE], [PIPE, HEADER], [HEADER], [PIPE]]
    assert tab.locator("td[data-label=AUC]").all_inner_texts()[:2] == ["1.0000", "0.9998"]
    for text in (tab.inner_text("#tests"), str(comparison)):
        assert f"leaves out the method {SCRIPT}," in text
        assert f"leaves out the table table 2, which has no score for {'w' * 90}." in text
    assert [*PIPE.split(), "best", "1.0000"] in [line.split()[:5] for line in str(comparison).splitlines()]


def test_a_real_comparison_has_its_curves_and_its_names_as_typed(tab, tmp_path):
    X, y = patients(80)
    comparison = rc.compare({PIPE: "tree", HEADER: "logistic"}, {HEADER: (X, y)}, cv=2)
    rc.write_comparison(tmp_path / "page.html", comparison)
    show(tab, tmp_path / "page.html")
    assert tab.text_content(".table-name") == HEADER
    tab.goto(tab.get_attribute(".curves img", "src"))
    assert f"{HEADER} {comparison.scores().iloc[0, 1]:.3f}" in tab.evaluate("document.documentElement.textContent")


def test_the_page_of_drift_shows_text_as_typed(tab, tmp_path):
    X = pd.DataFrame({HEADER: [PIPE, "rod"] * 50})
    model = rc.MLEM2Classifier().fit(X, X[HEADER] == PIPE)
    rc.monitor(model, X.replace({"rod": '3" nail, new'}), report=tmp_path / "page.html")
    show(tab, tmp_path / "page.html")
    for part in ("#verdict", "#indices", ".gallery", "#categories", "#rules"):
        assert HEADER in tab.text_content(part)
    assert PIPE in tab.text_content(".gallery")
    assert PIPE in tab.text_content("#rules")
    assert '3" nail, new' in tab.text_content("#categories")
