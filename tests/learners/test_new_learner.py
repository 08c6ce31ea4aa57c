"""A new learner takes one class and one line in `METHODS`. Everything else then works as it is."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import patients, quietly
from typer.testing import CliRunner

import roughcut as rc
from roughcut._core.statistics import cross_table
from roughcut.cli.app import app
from roughcut.learners.base import RuleClassifier
from roughcut.learners.methods import METHODS, learner_class, make_learner
from roughcut.rules import First, Premise, Rule
from roughcut.rules.model.condition import condition_of_parts
from roughcut.rules.model.links import Link, Softmax
from roughcut.table.candidates import candidate_partition

pytestmark = quietly

AGES = np.random.default_rng(0).permutation(np.r_[20:40, 60:80]).astype(float)
X, Y = {"age": AGES}, np.where(AGES > 50, "ill", "well")


class Halves(RuleClassifier):
    """A rule for each half of the first column."""

    method = "halves"

    def _learn(self, cases, threads):
        column = cases.table.columns[0]
        halves = candidate_partition(column, cases, 2)
        # The last code is that of a missing value.
        counts = cross_table(halves.codes(column), halves.n_parts + 1, cases.y, len(cases.classes), cases.weights)[:-1]
        rules = tuple(
            Rule(
                Premise((condition_of_parts(halves, [part]),)),
                tuple((own / own.sum()).tolist()),
                cases.target.summary(own, own.argmax()),
            )
            for part, own in enumerate(counts)
        )
        return self._rule_set(cases, First(rules, tuple(cases.prior.tolist())))


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setitem(METHODS, "halves", f"{__name__}.Halves")


def test_it_fits_predicts_and_prints():
    model = Halves().fit(X, Y)
    assert list(map(str, model.rules_)) == ["IF age <= 50 THEN well", "IF age > 50 THEN ill"]
    assert "age > 50" in str(model.rules_)
    assert model.predict({"age": [25, 75]}).tolist() == ["well", "ill"]
    assert model.explain({"age": [25, 75]})["rule"].tolist() == [1, 2]
    assert Halves(positive="well", threshold=0).fit(X, Y).predict({"age": [75]}).tolist() == ["well"]


def test_it_is_evaluated_and_reported(tmp_path):
    result = rc.evaluate(Halves(), X, Y)
    assert (result.auc, result.n_rules, result.coverage) == (1, 2, 1)
    rc.write_report(tmp_path / "page.html", Halves().fit(X, Y), X, Y, evaluation=result)
    assert "has 2 rules" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_its_model_is_saved_loaded_and_exported_without_its_class(tmp_path):
    rules = Halves().fit(X, Y).rules_
    rules.save(tmp_path / "model.json")
    loaded = rc.RuleSet.load(tmp_path / "model.json")
    assert (loaded, str(loaded), loaded.method) == (rules, str(rules), "halves")
    assert loaded.predict(X).tolist() == Y.tolist()
    assert "age" in loaded.to_sql("data")


def test_one_line_gives_it_a_name(registered):
    assert make_learner("halves", {"threshold": 0.3}, {"random_state": 0}).get_params()["threshold"] == 0.3
    assert rc.compare(["halves"], [(X, Y)]).scores().to_numpy().tolist() == [[1]]


def test_the_command_line_fits_it_by_that_name(registered, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("age,outcome\n" + "".join(f"{age},{label}\n" for age, label in zip(AGES, Y, strict=True)))
    done = CliRunner().invoke(app, ["fit", str(path), "--target", "outcome", "--method", "halves"])
    assert done.exit_code == 0, done.output
    assert "age > 50" in done.output


@pytest.mark.parametrize("name", METHODS)
def test_each_learner_has_the_name_that_it_is_listed_under(name):
    assert learner_class(name).method == name


def test_a_link_that_the_exports_do_not_know_is_refused(tmp_path):
    class Unknown(Link):
        outputs, predictions, sentence = Softmax.outputs, Softmax.predictions, Softmax.sentence

    rules = rc.WeightedRuleClassifier().fit(*patients(200, n_classes=3)).rules_
    rules = replace(rules, combiner=replace(rules.combiner, link=Unknown()))
    for export in (rules.to_python, rules.to_sql, lambda: rules.save(tmp_path / "model.json")):
        with pytest.raises(rc.RoughcutError, match="or its link"):
            export()
