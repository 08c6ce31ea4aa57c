"""The report, in a real browser."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from helpers import CLASSIFIERS, RULE_LEARNERS, patients, quietly
from measured import each_kind, patients_job

import roughcut as rc
from roughcut.report.views import view
from roughcut.rules.text.wording import wording_of
from roughcut.table.form import Form

pytestmark = quietly

SCRIPT = "<script>alert(1)</script>"
# Types each row into the panel, and reads what it then shows.
ENTER_ROWS = """(rows) => rows.map((values) => {
  for (const label of document.querySelectorAll("#case label")) {
    const field = label.control, value = values[label.textContent];
    if (field.tagName === "SELECT") {
      const at = [...field.options].findIndex((option) => option.textContent === (value ?? "(missing)"));
      field.selectedIndex = at < 0 ? field.length - 2 : at;
    } else field.value = value ?? "";
  }
  document.getElementById("case").dispatchEvent(new Event("input"));
  const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
  const prediction = document.getElementById("prediction");
  return {
    label: prediction.textContent,
    value: Number(prediction.dataset.value),
    points: all("#points", (own) => Number(own.textContent))[0],
    probabilities: all("#probabilities p", ({ dataset }) => [dataset.position, Number(dataset.probability)]),
    reasons: all("#reasons li", (line) => [line.firstChild.textContent, Number(line.dataset.effect)]),
  };
})"""


def entered(page, X):
    typed = X.assign(**{name: X[name].dt.strftime("%Y-%m-%d") for name in X.select_dtypes("datetime")})
    rows = [{name: None if pd.isna(own) else str(own) for name, own in row.items()} for row in typed.to_dict("records")]
    return pd.DataFrame(page.evaluate(ENTER_ROWS, rows))


def probabilities(shown):
    return np.array([[chance for _, chance in sorted(lines)] for lines in shown.probabilities])


def assert_same_reasons(shown, rules, X, by_class=False):
    """With several classes and no positive one, the panel gives the reasons for the class that it predicts."""
    goals = rules.predict(X).tolist() if by_class else [None] * len(X)
    frames = {goal: rules.reasons(X, towards=goal) for goal in set(goals)}
    for at, (goal, lines) in enumerate(zip(goals, shown.reasons, strict=True)):
        expected = frames[goal][frames[goal].row == at]
        assert [tuple(line) for line in lines] == list(zip(expected.reason, expected.effect, strict=True))
    assert shown.reasons.map(len).max() > 1


def with_edges(X, rules):
    """The rows, and some more that lie on each cut or have a category that was never seen."""
    ends = {(own.name, end) for rule in rules for own in rule.conditions for end in (own.low, own.high) if end}
    edges = [X[:4].assign(region="atlantis")] if "region" in X else []
    for at, (name, end) in enumerate(sorted(ends)[:40]):
        if X[name].dtype.kind in "ifM":
            value = pd.Timestamp(end, unit="s").floor("D") if name == "seen" else end
            edges.append(X.iloc[[at]].assign(**{name: value}))
    return pd.concat([X, *edges], ignore_index=True)


@cache
def fitted(method, n_classes):
    X, y = patients(260, n_classes=n_classes)
    X = X.rename(columns={"age": SCRIPT}).replace({"north": "</script>$x^$"})
    X = X.assign(name=[f"person {at}" for at in range(260)])
    return RULE_LEARNERS[method](positive="ill", threshold=0.3).fit(X[:200], y[:200]), X, y


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("method", RULE_LEARNERS)
def test_what_if_gives_predict_and_its_reasons_and_text_stays_text(open_report, method, n_classes):
    model, X, y = fitted(method, n_classes)
    page = open_report(model, X[:200], y[:200], rc.evaluate(model.rules_, X[200:], y[200:]))
    assert SCRIPT in page.inner_text("#rule-table")
    assert SCRIPT in page.inner_text("#effects")
    assert "person" not in page.content()
    new = with_edges(X[120:], model.rules_)
    shown = entered(page, new)
    assert shown.label.tolist() == model.predict(new).tolist()
    assert probabilities(shown) == pytest.approx(model.predict_proba(new), abs=1e-12)
    if isinstance(model.rules_.combiner, rc.rules.Vote):
        assert "gives no reasons" in page.inner_text("#what-if")
    else:
        assert_same_reasons(shown, model.rules_, new)


def test_reasons_for_the_predicted_one_of_several_classes(open_report):
    model, X, _ = fitted("weighted", 3)
    rules = replace(model.rules_, decision=replace(model.rules_.decision, positive=None, threshold=None))
    new = with_edges(X[160:], rules)
    assert_same_reasons(entered(open_report(rules), new), rules, new, by_class=True)


def test_codes_marks_and_a_typical_case_that_is_flagged(open_report, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"debt": rng.integers(0, 100, 500), "late": rng.integers(0, 9, 500)})
    X.loc[:59, "debt"], X.loc[60:79, "late"] = -7, -999
    is_bad = (X.debt == -7) | (X.debt + 8 * X.late.clip(0) + rng.normal(0, 10, 500) > 60)
    X.assign(bad=is_bad).to_csv(tmp_path / "t.csv", index=False)
    settings = {"parameters": {"special": {"debt": [-7, -8]}}, "reading": {"na": ["-999"]}, "positive": "True"}
    rules = rc.fit(tmp_path / "t.csv", "bad", folds=0, **settings).rules
    new = pd.concat([with_edges(X[40:140], rules), X[60:70].assign(debt=-8)], ignore_index=True)
    page = open_report(rules)
    assert "Special codes: -8, -7" in page.inner_text("#case").replace("-7, -8", "-8, -7")
    assert "a case that passes" in page.inner_text("#reasons")
    shown = entered(page, new)
    assert probabilities(shown) == pytest.approx(rules.predict_proba(new), abs=1e-12)
    assert_same_reasons(shown, rules, new)


@pytest.mark.parametrize("method", ["scorecard", "weighted"])
def test_a_model_of_points_has_its_card_and_its_total(open_report, method):
    X, y = patients(300)
    X = X.drop(columns="seen").rename(columns={"age": SCRIPT}).replace({"north": SCRIPT + "!"})
    model = CLASSIFIERS[method](positive="ill").fit(X, y).rules_
    model = model if method == "scorecard" else model.on_credit_scale()
    page, new = open_report(model, X, y), with_edges(X[:60], model)
    assert SCRIPT in page.inner_text("#bands")
    assert "Risk of ill" in page.inner_text("#risks")
    shown = entered(page, new)
    assert probabilities(shown) == pytest.approx(model.predict_proba(new), abs=1e-12)
    assert shown.points.tolist() == pytest.approx(model.points(new))
    assert_same_reasons(shown, model, new)


def test_what_if_with_limits_on_ordered_classes(open_report):
    X, y = patients(200, n_classes=3)
    X = X.drop(columns="seen").rename(columns={"age": SCRIPT})
    y = y.astype(pd.CategoricalDtype(["well", "ill", "grave"], ordered=True))
    model = rc.DominanceClassifier(preferences=dict.fromkeys([SCRIPT, "dose", "stage", "smoker"], "gain"))
    page = open_report(model.fit(X[:150], y[:150]), X[:150], y[:150], rc.evaluate(model.rules_, X[150:], y[150:]))
    assert "outcome is at least ill" in page.inner_text("#rule-table")
    assert "in order: well" in page.inner_text("#facts")
    assert page.locator("#threshold, #lift").count() == 0
    assert entered(page, X[170:]).label.tolist() == model.predict(X[170:]).tolist()


def test_what_if_with_slopes_and_ordered_classes(open_report):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(18, 80, 600), "dose": rng.random(600).round(2)})
    y = pd.cut(X.age / 10 - 3 * X.dose + rng.logistic(size=600), [-99, 2, 4.5, 99], labels=["low", "medium", "high"])
    model = RULE_LEARNERS["weighted"]().fit(X, y)
    assert any(rule.slope for rule in model.rules_)
    result = rc.evaluate(model, X, y, cv=2)
    page, is_low = open_report(model, X, y, result), result.y == result.classes.index("low")
    assert_has_the_figures_of(page, result)
    found = (result.predicted == result.y)[is_low].mean()
    assert f"low\t{is_low.sum()}\t{found:.1%}" in page.inner_text("#quality")
    assert "IF age > " in page.inner_text("#rule-table")
    assert "2/2" in page.inner_text("#rule-table")
    new = pd.concat([pd.DataFrame({"age": [1, 33.5, 60, 200], "dose": [0.5, -1, 0.25, 9]}), X[:40]], ignore_index=True)
    shown = entered(page, new)
    assert probabilities(shown) == pytest.approx(model.predict_proba(new), abs=1e-12)
    assert_same_reasons(shown, model.rules_, new)


@each_kind
def test_what_if_gives_the_prediction_of_any_other_target(open_report, kind):
    job = patients_job(kind)
    job.X = job.X.drop(columns="seen").rename(columns={"age": SCRIPT})
    job.y = job.y.rename(columns={"days": SCRIPT + "!"}) if kind == "survival" else job.y.rename(SCRIPT + "!")
    model = job.fit(**({"intervals": True} if kind in ("squared", "gamma") else {}))
    result = rc.evaluate(model, job.X, job.y, cv=2, by="smoker", **job.more)
    page, new = open_report(model, job.X, job.y, result, **job.more), with_edges(job.X[:40], model.rules_)
    assert ("Kaplan-Meier" if kind == "survival" else "Predicted against actual") in page.inner_text("#lift")
    assert_has_the_figures_of(page, result)
    shown, last = entered(page, new), new[-1:]
    assert shown.value.tolist() == pytest.approx(model.predict(new), rel=1e-12)
    assert_same_reasons(shown, model.rules_, new)
    if model.rules_.intervals:
        assert f"between {model.predict_interval(last)[0, 0]:.4g} and" in page.inner_text("#probabilities")
    if kind == "survival":
        time, chance = page.inner_text("#probabilities p >> nth=0").split()[-2:]
        assert f"at {time}" in page.inner_text("#lift")
        assert f"No event by {SCRIPT}! = {time}" in page.inner_text("#probabilities").replace("\xa0", " ")
        assert chance == f"{model.predict_survival(last, [float(time)])[0, 0]:.1%}"


def assert_has_the_figures_of(page, result, but=()):
    shown = " ".join(page.inner_text("main").split())
    for line in str(result).splitlines():
        text = " ".join(line.split()).removesuffix(":")
        assert text in shown or text.startswith(but)


def test_the_summary_has_the_terminals_figures(open_report):
    X, y = patients(400)
    frame = X.drop(columns="seen").assign(outcome=y, n=np.arange(400) % 3 + 1)
    settings = {"weight": "n", "positive": "ill", "budget": 0.2, "by": "region", "lift": True, "folds": 2}
    fit = rc.fit(frame[:300], "outcome", test=frame[300:], **settings)
    rows = frame[:300].drop(columns=["outcome", "n"])
    page = open_report(fit.learner, rows, y[:300], fit.evaluation, test=fit.test, sample_weight=frame.n[:300])
    header = page.inner_text("header")
    assert "300 rows that weigh 600" in header
    assert f"On the test table it is {fit.test.auc:.3f}" in header
    assert f"The threshold {fit.rules.threshold} was chosen for a budget of 20%" in header
    assert_has_the_figures_of(page, fit.test)
    assert_has_the_figures_of(page, fit.evaluation, but=("predicted at", "actually"))
    assert confusion(page) == fit.evaluation.confusion.to_numpy().ravel().tolist()
    recurs = page.locator("td[data-label=Recurs]").all_inner_texts()
    assert [text.strip() for text in recurs] == [f"{count}/2" for count in fit.recurrence]

    saved = view(fit.rules, "html", False, {})
    for text in (f"its AUC was {fit.evaluation.auc:.3f}", "rows that weigh 600", "a budget of 20%", 'id="effects"'):
        assert text in saved


def confusion(page):
    return list(map(int, page.locator("#confusion tbody td").all_inner_texts()))


def test_the_slider_is_named_and_the_what_if_follows_it(open_report):
    model, X, y = fitted("weighted", 2)
    result = rc.evaluate(model.rules_, X, y)
    page = open_report(model, X, y, result)
    slider = page.get_by_role("slider", name="Threshold")
    for step in (5, 30, 93):
        slider.fill(str(step))
        assert slider.get_attribute("aria-valuetext") == str(step / 100)
        assert confusion(page) == result.at(step / 100).confusion.to_numpy().ravel().tolist()
        assert entered(page, X[:40]).label.tolist() == model.rules_.with_threshold(step / 100).predict(X[:40]).tolist()
    page.get_by_role("button", name="Reset").press("Enter")
    assert entered(page, X[:40]).label.tolist() == model.predict(X[:40]).tolist()
    unnamed = """[...document.querySelectorAll("input, select, svg, img")]
      .filter((own) => !(own.labels?.length || own.ariaLabel || own.alt || own.ariaHidden)).length"""
    assert page.evaluate(unnamed) == 0


def test_the_slider_starts_at_the_decisions_that_were_made(open_report):
    model, X, y = fitted("mlem2", 3)
    rules = model.rules_.with_threshold(None)
    result = rc.evaluate(rules, X[200:], y[200:])
    tied = replace(result, probabilities=np.tile([0.5, 0.5, 0], (60, 1)))
    assert tied.at(0.5).sensitivity != tied.sensitivity
    page = open_report(rules, X[:200], y[:200], tied)
    assert f"Sensitivity {tied.sensitivity:.1%}" in page.inner_text("#threshold-figures")
    assert "the likeliest class" in page.inner_text("#threshold-value")
    assert "a row of a class above a row of any other" in page.inner_text("header")


def test_unfinished_input_is_flagged_and_never_scored(open_report):
    model, X, y = fitted("weighted", 2)
    page = open_report(model, X, y)
    number, date = page.get_by_label(SCRIPT, exact=True), page.get_by_label("seen", exact=True)
    for text in ("6,5", "5-", "1e999"):
        number.fill("")
        number.press_sequentially(text)
        assert number.get_attribute("aria-invalid") == "true"
        assert not page.is_visible("#prediction")
    number.fill("70")
    assert date.get_attribute("type") == "date"
    assert "UTC" in page.inner_text("#case")
    date.fill("")
    for keys in ("0315", "202"):
        page.keyboard.type(keys)
        assert "seen" in page.inner_text("#unfinished")
    page.keyboard.type("2")
    assert date.input_value() == "2022-03-15"
    assert page.is_visible("#prediction")
    assert "seen is after" in page.inner_text("#reasons")


@pytest.mark.parametrize(
    ("form", "read", "flagged"),
    [
        (Form(decimal=",", thousands="."), ["1.132,5", "1132,5", "1132.5"], ["1.132", "11.32,5", "1,132.5", "1,1,3"]),
        (Form(decimal=",", thousands="\xa0"), ["1 132,5", "1132,5"], ["11 32,5", "1.132,5"]),
        (Form(decimal=".", thousands=","), ["1,132.5", "1132.5"], ["6,5", "1.132,5"]),
    ],
)
def test_a_number_is_read_in_the_models_form_unless_it_could_be_two(open_report, form, read, flagged):
    rules = fitted("weighted", 2)[0].rules_
    rules = rules.with_rules(["+1 IF 1132.4 < dose <= 1132.6 THEN ill is more likely"])
    columns = tuple(replace(own, form=form) if own.name == "dose" else own for own in rules.schema)
    page = open_report(replace(rules, schema=replace(rules.schema, columns=columns)))
    assert "the starting value decides" in page.inner_text("#matched-count")
    for text in [*read, *flagged]:
        page.get_by_label("dose", exact=True).fill(text)
        assert page.is_visible("#prediction") == page.is_visible("#matched li") == (text in read)
        assert ("could be 1132 or 1,132" in page.inner_text("#case")) == (text == "1.132")


def test_routine_notes_are_folded_on_a_screen_but_not_on_paper(open_report):
    page = open_report(fitted("weighted", 2)[0], notes=["Skipped 2 lines above the table in t.csv.", "Mind this."])
    assert "Mind this" in page.inner_text("#notes")
    assert "Skipped" not in page.inner_text("#notes")
    page.emulate_media(media="print")
    printed = page.inner_text("#notes")
    page.emulate_media(media="screen")
    assert printed.count("Skipped") == 1


def test_inputs_and_results_agree_after_going_back(open_report, tmp_path):
    model, X, y = fitted("weighted", 2)
    result = rc.evaluate(model.rules_, X, y)
    page = open_report(model, X, y, result)
    page.get_by_label(SCRIPT, exact=True).fill("88")
    page.get_by_label("stage", exact=True).select_option("III")
    page.fill("#threshold", "90")
    (tmp_path / "other.html").write_text("<p>Elsewhere")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    shown = page.inner_text("#probabilities")
    values = page.evaluate(
        "[...document.querySelectorAll('#case label')].map((own) => [own.textContent, own.control.value])"
    )
    page.evaluate(ENTER_ROWS, [{}, dict(values)])
    assert page.inner_text("#probabilities") == shown
    assert confusion(page) == result.at(int(page.input_value("#threshold")) / 100).confusion.to_numpy().ravel().tolist()


@cache
def hundreds_of_rules():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.integers(0, 12, 1100).astype(str) for name in ("age", "stage", "allies", "foes")})
    return rc.MLEM2Classifier().fit(X, rng.choice(["war", "peace", "truce"], 1100)).rules_


def test_filters_and_sorting_reach_all_rules(open_report):
    rules = hundreds_of_rules()
    assert len(rules) > 600
    page = open_report(rules)

    def numbers():
        return list(map(int, page.locator("#rule-table tr:not([hidden]) td:first-child").all_text_contents()))

    def having(test):
        return [at for at, rule in enumerate(rules, 1) if test(rule)]

    def names(rule):
        return [own.name for own in rule.conditions]

    page.fill("#rule-filter", "AGE")
    assert numbers() == having(lambda rule: "age" in names(rule))
    page.fill("#rule-filter", "allies = 1")
    assert numbers() == having(lambda rule: 'allies = "1"' in str(rule)) != []
    page.fill("#rule-filter", "")
    page.select_option("#rule-attribute", "foes")
    page.select_option("#rule-class", "truce")
    expected = having(lambda rule: "foes" in names(rule) and rule.decision == "truce")
    assert numbers() == expected
    page.get_by_role("button", name="Support").press("Enter")
    assert numbers() == sorted(expected, key=lambda at: -rules[at - 1].support)
    page.get_by_role("button", name="Show all").press("Enter")
    assert page.locator("#rule-table tbody tr:visible").count() == len(expected)


def test_every_rule_that_counts_is_listed_and_the_largest_first(open_report):
    rules = hundreds_of_rules()
    page, case = open_report(rules), pd.DataFrame([{"age": "3", "stage": "new", "allies": "new", "foes": "new"}])
    assert entered(page, case).label[0] == wording_of(rules).outcome(rules.classes.index(rules.predict(case)[0]))
    votes = [float(text.removesuffix(", in part")) for text in page.locator("#matched .figure").all_inner_texts()]
    assert len(votes) == sum('age = "3"' in str(rule).replace("stage", "") for rule in rules) > 16
    assert votes == sorted(votes, reverse=True)


def test_names_and_values_read_as_typed_and_a_yes_no_column_has_both(open_report):
    rng, size = np.random.default_rng(0), "pipe\N{NO-BREAK SPACE}size"
    X = pd.DataFrame(
        {size: rng.choice(['12" pipe', "a\\b", "hose"], 300), "lined": rng.choice(["no"] * 3 + ["yes"], 300)}
    )
    y = np.where((X[size] != "hose") & (X.lined == "no") | (rng.random(300) < 0.1), "leak", "sound")
    rules = RULE_LEARNERS["weighted"](keep_rules=[f'{size} = "12"" pipe"', f"{size} = a\\b"]).fit(X, y).rules_
    page = open_report(rules, X, y)
    assert f'{size} = \u201c12" pipe\u201d' in page.inner_text("#rule-table")
    assert not any(text in page.inner_text("main") for text in ('""', "\\xa0", "\\\\"))
    assert page.get_by_label("lined", exact=True).locator("option").all_inner_texts()[:2] == ["no", "yes"]


def test_an_edited_model_says_what_has_not_been_counted(open_report):
    model, X, _ = fitted("weighted", 2)
    rules = model.rules_.with_rules([*model.rules_[:3], "+0.5 IF dose > 7 AND smoker = True THEN ill is more likely"])
    page = open_report(rules)
    assert "1 rule of it has not been refitted" in page.inner_text("header")
    assert page.locator("td[data-label=Support]").last.inner_text().strip() == "-"
    assert probabilities(entered(page, X[:30])) == pytest.approx(rules.predict_proba(X[:30]), abs=1e-12)


def test_a_model_without_rules_or_a_score(open_report):
    X, y = np.zeros((40, 1)), [0, 1] * 20
    assert "have not been tested" in open_report(RULE_LEARNERS["weighted"]().fit(X, y), X, y).inner_text("header")
