"""The report, in a real browser."""

import shutil

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from helpers import CLASSIFIERS, RULE_LEARNERS, patients, quietly
from measured import each_kind, learner, patients_job
from playwright.sync_api import sync_playwright

import roughcut as rc

pytestmark = quietly

SCRIPT = "<script>alert(1)</script>"
SET_FIELDS = """(values) => {
  for (const label of document.querySelectorAll("#case label")) {
    const [name, field] = label.children, value = values[name.textContent];
    if (field.tagName === "SELECT") {
      const at = [...field.options].findIndex((option) => option.textContent === (value ?? "(missing)"));
      field.selectedIndex = at < 0 ? field.length - 2 : at;
    } else field.value = value ?? "";
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const lines = [...document.querySelectorAll("#probabilities p")];
  return [document.getElementById("prediction").textContent, lines.map((line) => Number(line.dataset.probability))];
}"""


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_report(browser, tmp_path):
    page, faults = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

    def open_report(model, X, y, evaluation, **more):
        rc.write_report(tmp_path / "page.html", model, X, y, evaluation=evaluation, source=SCRIPT, **more)
        page.goto((tmp_path / "page.html").as_uri())
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        return page

    yield open_report
    page.close()
    assert not faults


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("method", RULE_LEARNERS)
def test_what_if_gives_predict_proba_and_text_stays_text(open_report, method, n_classes):
    X, y = patients(260, n_classes=n_classes)
    X = (
        X.rename(columns={"age": SCRIPT})
        .replace({"north": "</script>$x^$"})
        .assign(name=[f"person {at}" for at in range(260)])
    )
    model = RULE_LEARNERS[method](positive="ill", threshold=0.3).fit(X[:200], y[:200])
    page = open_report(model, X[:200], y[:200], rc.evaluate(model.rules_, X[200:], y[200:]))
    assert SCRIPT in page.inner_text("#rule-table")
    assert "person" not in page.content()
    new = X[120:].copy()
    for at, cut in enumerate({c.high for rule in model.rules_ for c in rule.conditions if c.name == SCRIPT} - {None}):
        new.iloc[at, 0] = cut
    typed = (
        new.assign(seen=new.seen.dt.strftime("%Y-%m-%dT%H:%M"))
        .astype(object)
        .map(lambda own: None if pd.isna(own) else str(own))
    )
    shown = [
        page.evaluate(SET_FIELDS, {k: None if pd.isna(v) else v for k, v in row.items()})
        for row in typed.to_dict("records")
    ]
    assert [label for label, _ in shown] == model.predict(new).tolist()
    assert np.array([probabilities for _, probabilities in shown]) == pytest.approx(model.predict_proba(new), abs=1e-12)


@pytest.mark.parametrize("method", ["scorecard", "weighted"])
def test_a_model_of_points_has_its_card_and_its_total(open_report, method):
    X, y = patients(300)
    X = X.drop(columns="seen").rename(columns={"age": SCRIPT}).replace({"north": SCRIPT + "!"})
    model = CLASSIFIERS[method](positive="ill").fit(X, y).rules_
    model = model if method == "scorecard" else model.on_credit_scale()
    page = open_report(model, X, y, None)
    assert SCRIPT in page.inner_text("#bands")
    assert "Risk of ill" in page.inner_text("#risks")
    new = X[:20]
    for row, total, expected in zip(new.to_dict("records"), model.points(new), model.predict_proba(new), strict=True):
        _, shown = page.evaluate(SET_FIELDS, {name: None if pd.isna(own) else str(own) for name, own in row.items()})
        assert shown == pytest.approx(expected, abs=1e-12)
        assert float(page.inner_text("#points")) == pytest.approx(total)


def test_what_if_with_limits_on_ordered_classes(open_report):
    X, y = patients(200, n_classes=3)
    X = X.drop(columns="seen").rename(columns={"age": SCRIPT})
    y = y.astype(pd.CategoricalDtype(["well", "ill", "grave"], ordered=True))
    model = rc.DominanceClassifier(preferences=dict.fromkeys([SCRIPT, "dose", "stage", "smoker"], "gain"))
    page = open_report(model.fit(X[:150], y[:150]), X[:150], y[:150], rc.evaluate(model.rules_, X[150:], y[150:]))
    assert "outcome is at least ill" in page.inner_text("#rule-table")
    rows = [
        {name: None if pd.isna(own) else str(own) for name, own in row.items()} for row in X[170:].to_dict("records")
    ]
    assert [page.evaluate(SET_FIELDS, row)[0] for row in rows] == model.predict(X[170:]).tolist()


def test_what_if_with_slopes_and_ordered_classes(open_report):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(18, 80, 600), "dose": rng.random(600).round(2)})
    y = pd.cut(X.age / 10 - 3 * X.dose + rng.logistic(size=600), [-99, 2, 4.5, 99], labels=["low", "medium", "high"])
    model = RULE_LEARNERS["weighted"]().fit(X, y)
    assert any(rule.slope for rule in model.rules_)
    page = open_report(model, X, y, rc.evaluate(model, X, y, cv=2))
    assert "IF age > " in page.inner_text("#rule-table")
    assert "2/2" in page.inner_text("#rule-table")
    new = pd.DataFrame({"age": [1, 33.5, 60, 200], "dose": [0.5, -1, 0.25, 9]})
    shown = [page.evaluate(SET_FIELDS, row)[1] for row in new.astype(str).to_dict("records")]
    assert np.array(shown) == pytest.approx(model.predict_proba(new), abs=1e-12)


@each_kind
def test_what_if_gives_the_prediction_of_any_other_target(open_report, kind):
    job = patients_job(kind)
    job.X = job.X.drop(columns="seen").rename(columns={"age": SCRIPT})
    job.y = job.y.rename(columns={"days": SCRIPT + "!"}) if kind == "survival" else job.y.rename(SCRIPT + "!")
    model = job.fit(**({"intervals": True} if kind in ("squared", "gamma") else {}))
    page = open_report(model, job.X, job.y, rc.evaluate(model, job.X, job.y, cv=2, **job.more), **job.more)
    assert ("Kaplan-Meier" if kind == "survival" else "Predicted against actual") in page.inner_text("#quality")
    for at in range(12):
        row = job.X.iloc[[at]]
        page.evaluate(SET_FIELDS, {name: None if pd.isna(own) else str(own) for name, own in row.iloc[0].items()})
        assert float(page.get_attribute("#prediction", "data-value")) == pytest.approx(model.predict(row)[0], rel=1e-12)
    if model.rules_.intervals:
        assert f"between {model.predict_interval(row)[0, 0]:.4g} and" in page.inner_text("#probabilities")
    if kind == "survival":
        time, shown = page.inner_text("#probabilities p >> nth=0").split()[-2:]
        assert shown == f"{model.predict_survival(row, [float(time)])[0, 0]:.1%}"


def test_the_slider_and_the_rule_table(open_report):
    X, y = patients(300)
    model = RULE_LEARNERS["rough-set"]().fit(X, y)
    result = rc.evaluate(model, X, y, positive="ill")
    page = open_report(model, X, y, result)
    for step in (20, 73):
        page.fill("#threshold", str(step))
        assert (
            list(map(int, page.locator("#confusion tbody td").all_inner_texts()))
            == result.at(step / 100).confusion.to_numpy().ravel().tolist()
        )
    page.click("text=Support >> nth=0")
    supports = [float(cell.get_attribute("data-sort")) for cell in page.locator("td[data-label=support]").all()]
    assert supports == sorted((rule.support for rule in model.rules_), reverse=True)
    page.fill("#rule-filter", "STAGE")
    assert (
        page.locator("#rule-table tbody tr:visible").count()
        == model.rules_.to_frame().conditions.str.contains("stage").sum()
        > 0
    )


def test_a_model_without_rules_or_a_score(open_report):
    X, y = np.zeros((40, 1)), [0, 1] * 20
    assert "have not been tested" in open_report(RULE_LEARNERS["weighted"]().fit(X, y), X, y, None).inner_text("header")


def test_each_plot_draws_on_the_axes_that_it_is_given():
    X, y = patients(200, n_classes=3)
    model = RULE_LEARNERS["rough-set"]().fit(X, y)
    result = rc.evaluate(model, X, y, cv=2)
    arguments = dict.fromkeys(["plot_roc", "plot_calibration", "plot_confusion"], (result,))
    arguments |= dict.fromkeys(["plot_convergence", "plot_importances", "plot_rules"], (model,))
    arguments |= {
        "plot_cuts": (model, X, y, "seen"),
        "plot_regions": (model, X, y),
        "plot_predicted": (rc.evaluate(learner("squared"), X, X.age, cv=2),),
        "plot_survival": (rc.evaluate(learner("survival"), X, patients_job("survival", 200).y, cv=2),),
        "plot_sizes": (rc.score_by_size(model, X, y, sizes=[2], cv=2),),
    }
    assert set(arguments) == set(rc.plots.__all__)
    figure, axes = plt.subplots(len(arguments))
    for ax, (name, own) in zip(axes, arguments.items(), strict=True):
        assert getattr(rc.plots, name)(*own, ax=ax) is ax
        assert ax.has_data()
    plt.close(figure)
