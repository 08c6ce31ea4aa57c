"""Results have a short repr, their whole text as `str`, and tables in a notebook."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from helpers import patients, quietly

import roughcut as rc

pytestmark = quietly

MARKUP = "<b>a&b"


@pytest.fixture(scope="module")
def rows():
    X, y = patients(150)
    return X, np.where(y == y[0], MARKUP, "other")


@pytest.fixture(scope="module")
def evaluation(rows):
    return rc.evaluate(rc.MLEM2Classifier(), *rows, cv=2)


@pytest.fixture(scope="module")
def comparison(rows):
    models = {MARKUP: "tree", "logistic": "logistic", "bayes": "naive-bayes"}
    return rc.compare(models, {MARKUP: rows, "second": patients(100, 1), "one class": (rows[0], [0] * 150)}, cv=2)


def test_an_evaluation_is_one_line_and_prints_in_full(evaluation):
    low, high = evaluation.auc_interval
    figures = f"AUC {evaluation.auc:.3f} ({low:.3f} to {high:.3f}), accuracy {evaluation.accuracy:.1%}"
    assert repr(evaluation) == f"<Evaluation: {figures}, random validation>"
    for part in ("2-fold cross-validation", "sensitivity", "of the rows match a rule", "actually other", "at random"):
        assert part in str(evaluation)


def test_an_evaluation_of_one_class_says_that_it_has_no_auc(rows):
    X, y = rows
    result = rc.evaluate(rc.MLEM2Classifier().fit(X, y).rules_, X[y == "other"], y[y == "other"])
    assert repr(result).startswith("<Evaluation: AUC not defined, accuracy ")


def test_a_comparison_is_one_line_and_prints_in_full(comparison):
    assert repr(comparison) == "<Comparison: 3 methods on 3 tables, 3 failures>"
    failed = f"{MARKUP}, logistic and bayes failed: The target has only one class"
    for part in ("std. error", failed, "Wilcoxon's signed-rank test", "Friedman's test over 2 tables"):
        assert part in str(comparison)


@pytest.mark.parametrize(("name", "n_tables"), [("evaluation", 3), ("comparison", 4)])
def test_a_notebook_shows_the_same_as_tables_and_text_stays_text(request, name, n_tables):
    result = request.getfixturevalue(name)
    shown = result._repr_html_()
    assert shown.count("<table>") == n_tables
    assert MARKUP in str(result)
    assert "<b>" not in shown
    assert html.unescape(re.sub("<[^>]*>", " ", shown)).split() == str(result).split()


def test_other_records_are_one_short_line(evaluation, comparison):
    table = rc.DecisionTable(pd.DataFrame({"a": np.arange(900) // 2}), np.arange(900) % 3 == 0)
    assert repr(table.approximate(False)) == (
        "<Approximation: externally undefinable; rows in lower 300, upper 900, boundary 600, outside 0>"
    )
    assert re.fullmatch(r"<Friedman: 3 methods on 2 tables, p = [\d.]+, 0 pairs differ>", repr(comparison.friedman()))
    search = rc.search.HillClimbing(max_evaluations=50).run(rc.search.Problem(lambda points: points.sum(axis=1), 30))
    for record in (table, evaluation.point, search):
        assert len(repr(record)) < 170
        assert "\n" not in repr(record)
