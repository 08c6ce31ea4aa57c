"""No chart cuts off or overprints a text, or loses a class, whatever the names."""

from functools import cache, partial
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from helpers import quietly
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

import roughcut as rc
from roughcut.report.plots.names import fitted_names, width_of
from roughcut.report.rendering import image

pytestmark = quietly

AMOUNT = 'Amount in $ (net of "fees" in $x^$) that was still owed at the end of the last quarter'
SHORT = ("$a^$", '12" pipe', "_no\N{NO-BREAK SPACE}break")
LONG = tuple(f"Malignant growth of kind {at} in the lymph nodes" for at in range(7))


@cache
def job(classes):
    rng, n_rows = np.random.default_rng(0), 25 * len(classes) + 100
    y = np.arange(n_rows) % len(classes)
    X = pd.DataFrame(
        {
            AMOUNT: 1e9 + (y + rng.normal(0, 0.3, n_rows)).round(1),
            "place": rng.choice([*SHORT, *LONG], n_rows),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n_rows), "D"),
        }
    )
    y = pd.Series(np.array(classes)[y], name="kind")
    model = rc.MLEM2Classifier().fit(X, y)
    return model, X, y, rc.evaluate(model, X, y, cv=2, time=False)


def charts_of(classes):
    model, X, y, result = job(classes)
    return {
        "roc": partial(rc.plots.plot_roc, result),
        "confusion": partial(rc.plots.plot_confusion, result),
        "regions": partial(rc.plots.plot_regions, model, X, y),
        **{f"cuts of {name[:6]}": partial(rc.plots.plot_cuts, model, X, y, name) for name in X},
    }


def shown_ticks(axis):
    low, high = sorted(axis.get_view_interval())
    labels = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=True)
    return [label for at, label in labels if low <= at <= high]


def legend_texts(ax):
    return ax.get_legend().get_texts() if ax.get_legend() else []


def assert_legible(ax):
    """The figure must have been drawn."""
    across, up = shown_ticks(ax.xaxis), shown_ticks(ax.yaxis)
    titles = [ax.xaxis.label, ax.yaxis.label, ax.xaxis.offsetText, ax.yaxis.offsetText]
    boxes = {
        own: own.get_window_extent() for own in (*across, *up, *titles, *legend_texts(ax), *ax.texts) if own.get_text()
    }
    for text, box in boxes.items():
        assert Bbox.union([box, ax.figure.bbox.padded(1)]).bounds == pytest.approx(ax.figure.bbox.padded(1).bounds), (
            text
        )
        assert text.get_fontsize() >= 6
    for first, second in combinations(boxes, 2):
        if first in across and second in across and first.get_rotation() == 45:
            # Slanted texts lie side by side, though their upright boxes cross.
            apart = abs(boxes[first].x1 - boxes[second].x1) / 2**0.5
            assert apart >= first.get_fontsize() * ax.figure.dpi / 72, (first, second)
        else:
            assert not boxes[first].padded(-0.5).overlaps(boxes[second].padded(-0.5)), (first, second)
    for group in (across, up, legend_texts(ax)):
        assert len({text.get_text() for text in group}) == len(group)
    assert min(ax.bbox.size / ax.figure.bbox.size) > 0.3


@pytest.fixture
def on_a_page(monkeypatch):
    """Draws a chart as small as a page has any, and checks it as it was written."""
    save = Figure.savefig

    def save_and_check(figure, *arguments, **settings):
        save(figure, *arguments, **settings)
        assert_legible(figure.axes[0])

    def draw(chart):
        axes = []
        image(lambda ax: axes.append(chart(ax=ax)), (3.5, 2.5))
        return axes[0]

    monkeypatch.setattr(Figure, "savefig", save_and_check)
    return draw


@pytest.mark.parametrize("classes", [LONG[:3], SHORT + LONG], ids=["three", "ten"])
@pytest.mark.parametrize("chart", ["roc", "confusion", "regions", "cuts of Amount", "cuts of place", "cuts of seen"])
def test_every_class_is_named(on_a_page, chart, classes):
    ax = on_a_page(charts_of(classes)[chart])
    has_legend = chart == "roc" or (chart.startswith("cuts") and len(classes) == 3)
    assert len(legend_texts(ax) if has_legend else shown_ticks(ax.yaxis)) == len(classes)
    if chart == "confusion":
        assert sum(int(text.get_text()) for text in ax.texts) == len(job(classes)[2])


@pytest.mark.parametrize("chart", ["roc", "confusion", "cuts of Amount"])
def test_a_new_figure_grows_to_hold_thirty_classes(chart):
    ax = charts_of(tuple(f"class {at}" for at in range(30)))[chart]()
    ax.figure.draw_without_rendering()
    assert_legible(ax)
    assert len(legend_texts(ax) or shown_ticks(ax.yaxis)) == 30
    plt.close(ax.figure)


@pytest.mark.parametrize("chart", ["roc", "confusion"])
def test_a_users_figure_keeps_its_size_and_names_are_as_typed(chart):
    figure, ax = plt.subplots(figsize=(5, 4), layout="constrained")
    charts_of(SHORT + LONG)[chart](ax=ax)
    figure.draw_without_rendering()
    assert_legible(ax)
    assert figure.get_size_inches().tolist() == [5, 4]
    texts = {text.get_text() for text in legend_texts(ax) or shown_ticks(ax.yaxis)}
    assert texts > {r"\$a^\$", '12" pipe', "\N{HAIR SPACE}_no\N{NO-BREAK SPACE}break"}
    plt.close(figure)


def test_the_charts_of_a_model_and_of_several_methods(on_a_page):
    model, X, y, result = job(SHORT + LONG)
    on_a_page(partial(rc.plots.plot_importances, model))
    assert f"30 of {len(model.rules_)}" in on_a_page(partial(rc.plots.plot_rules, model)).get_ylabel().replace(
        "\n", " "
    )
    ax = on_a_page(partial(rc.plots.plot_roc, dict.fromkeys(SHORT + LONG, result)))
    assert [text.get_text()[-5:] for text in legend_texts(ax)] == [f"{result.auc:.3f}"] * 10
    on_a_page(partial(rc.plots.plot_calibration, rc.evaluate(model.rules_, X, y, positive=LONG[0])))
    on_a_page(partial(rc.plots.plot_sizes, pd.DataFrame({"rules": [1, 2], "auc": [0.9998, 1], "auc_se": 1e-4})))
    with pytest.raises(rc.RoughcutError, match="support"):
        rc.plots.plot_rules(model, figure="suport")


def test_the_charts_of_a_number_and_of_a_time(on_a_page):
    X = job(SHORT + LONG)[1]
    X, y = X.drop(columns=AMOUNT), X[AMOUNT] + X.place.str.len()
    model = rc.WeightedRuleRegressor(max_rules=3).fit(X, y)
    on_a_page(partial(rc.plots.plot_predicted, rc.evaluate(model, X, y)))
    on_a_page(partial(rc.plots.plot_cuts, model, X, y, "place"))
    times = pd.DataFrame({"days": 1e6 * (y - y.min() + 1), "died": X.index % 4 > 0})
    result = rc.evaluate(rc.WeightedRuleSurvival(max_rules=3).fit(X, times), X, times)
    on_a_page(partial(rc.plots.plot_survival, result))


@pytest.mark.parametrize("names", [LONG, ["w" * 40 + letter + "w" * 40 for letter in "ab"]])
def test_names_that_are_cut_are_still_told_apart(names):
    shown = fitted_names(list(names), 60, 10)
    assert len(set(shown)) == len(names)
    assert max(width_of(name, 10) for name in shown) <= 60


def test_confusion_tables_follow_the_declared_order():
    order = ["low", "medium", "high"]
    X = pd.DataFrame({"x": np.repeat([0, 1, 2], [10, 20, 30])})
    y = pd.Series(pd.Categorical.from_codes(X.x, order, ordered=True))
    model = rc.MLEM2Classifier().fit(X, y)
    result = rc.evaluate(model.rules_, X.replace({0: 1}), y)
    expected = [[0, 10, 0], [0, 20, 0], [0, 0, 30]]
    assert result.confusion.to_dict("split") == {"index": order, "columns": order, "data": expected}
    assert (list(result.to_dict()["classes"]), result.to_dict()["confusion"]) == (order, expected)
    assert [line.split()[1] for line in str(result).splitlines() if "actually" in line] == order
    for chart in (partial(rc.plots.plot_confusion, result), partial(rc.plots.plot_regions, model, X, y)):
        assert [text.get_text() for text in chart(ax=Figure().add_subplot()).get_yticklabels()] == order
