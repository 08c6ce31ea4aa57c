"""What a newcomer meets: the help, the names, and a fit on one screen."""

import inspect
import pydoc
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from helpers import patients, quietly

import roughcut as rc
from roughcut.cli import main
from roughcut.cli.app import app
from roughcut.cli.panels import COMMANDS, FIRST_STEPS, LAYOUTS
from roughcut.learners.methods import METHODS, learner_class

pytestmark = quietly
PROGRAM = typer.main.get_command(app)
SCREEN_LINES, SCREEN_COLUMNS = 40, 100


def options_of(name):
    return [own for own in PROGRAM.commands[name].params if own.param_type_name == "option"]


def help_of(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--help"])
    return capsys.readouterr().out


@pytest.mark.parametrize("name", PROGRAM.commands)
def test_each_option_is_in_one_panel_and_its_sentence_is_shown_whole(name, capsys, monkeypatch):
    panels = [names.split() for names in LAYOUTS[name].panels.values()]
    assert sorted(option for panel in panels for option in panel) == sorted(own.opts[0] for own in options_of(name))
    assert all(len(panel) <= 7 for panel in panels[:1])
    shown = help_of(name, capsys, monkeypatch)
    assert max(map(len, shown.splitlines())) <= 80
    for own in PROGRAM.commands[name].params:
        assert re.fullmatch(r"[A-Z].*\.", own.help)
        assert own.help in " ".join(shown.split())
    assert all(flag in shown for own in options_of(name) for flag in (*own.opts, *own.secondary_opts))


def test_the_programs_help_says_where_to_begin_and_has_every_command(capsys, monkeypatch):
    shown = help_of("", capsys, monkeypatch)
    assert sorted(name for names in COMMANDS.values() for name in names) == sorted(PROGRAM.commands)
    assert all(re.search(rf"(?m)^  {name}  +[A-Z].*\.$", shown) for name in PROGRAM.commands)
    assert shown.index("roughcut demo") < shown.index("Learn rules:")
    with pytest.raises(SystemExit, match="2"):
        main([])
    assert capsys.readouterr().out == shown


def test_every_example_in_the_help_is_a_valid_command():
    for example in [*FIRST_STEPS, *(own for layout in LAYOUTS.values() for own in layout.examples)]:
        _, name, *arguments = shlex.split(example)
        PROGRAM.commands[name].make_context(name, arguments)


def documented_keywords():
    """The manual's table of the options whose keyword has another name."""
    page = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| (`--.*`) \| `(\w+)=.*` \|$", page)
    return {option: keyword for options, keyword in rows for option in re.findall(r"--[\w-]+", options)}


@pytest.mark.parametrize("name", ["fit", "predict", "refit", "evaluate", "monitor", "analyze"])
def test_python_and_the_command_line_use_the_same_names(name):
    takers = [rc.evaluate_model if name == "evaluate" else getattr(rc, name), rc.read_table]
    if name == "fit":
        takers += [rc.WeightedRuleRegressor, *map(learner_class, METHODS)]
    keywords = {keyword for own in takers for keyword in inspect.signature(own).parameters}
    # These two take the columns themselves, as scikit-learn does, in place of their names.
    by_value = {"monitor": {"--weight"}, "analyze": {"--target", "--ignore"}}.get(name, set())
    flags, other = {own.opts[0] for own in options_of(name)} - {"--json", *by_value}, documented_keywords()
    assert {flag for flag in flags if other.get(flag, flag[2:].replace("-", "_")) not in keywords} == set()


def test_the_package_lists_its_public_names_and_says_where_to_start():
    assert set(dir(rc)) == {*rc.__all__, "__version__"}
    assert not [name for name in rc.__all__ if name.startswith("_")]
    opening = pydoc.getdoc(rc)
    assert "rc.fit(" in opening
    assert {name for line in re.findall(r"(?m)^    (\w+(?:, \w+)+),?$", opening) for name in line.split(", ")} < {
        *rc.__all__
    }


@pytest.fixture(scope="module")
def twelve_causes():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 2, (1500, 12)), columns=[f"sign_{at}" for at in range(12)])
    return X, (X.sum(axis=1) - 6).to_numpy(), rng


@pytest.mark.parametrize("kind", ["classes", "ordered", "number", "counts", "survival"])
def test_twelve_rules_fit_on_one_screen(kind, twelve_causes, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(SCREEN_COLUMNS))
    X, total, rng = twelve_causes
    noisy = total + rng.logistic(size=len(X))
    y, settings = {
        "classes": (np.where(noisy > 0, "yes", "no"), {}),
        "ordered": (pd.cut(noisy, [-99, -1, 1, 99], labels=["low", "middle", "high"]), {}),
        "number": (noisy, {}),
        "counts": (rng.poisson(np.exp(total / 3)), {"loss": "poisson"}),
        "survival": (rng.exponential(np.exp(-total / 2)), {"event": "ended"}),
    }[kind]
    frame = X.assign(y=y, **{"ended": rng.random(len(X)) < 0.8} if kind == "survival" else {})
    result = rc.fit(frame, "y", parameters={"max_rules": 12}, folds=2, n_jobs=1, **settings)
    text = str(result)
    assert text.count(" IF ") == len(result.rules) == 12
    assert len(text.splitlines()) <= SCREEN_LINES
    assert max(map(len, text.splitlines())) <= SCREEN_COLUMNS
    assert f"{result.evaluation.score:.3f}  95% interval" in text
    assert "typical value" in text
    assert "--details" in text.splitlines()[-1]
    assert str(result.evaluation) in result.to_text(details=True)


def test_details_are_one_option_and_one_keyword(run):
    short, long = (run(f"fit data.csv --target outcome --folds 2 {more}")[0] for more in ("", "--details"))
    assert long == f"{rc.fit('data.csv', 'outcome', folds=2, details=True)}\n"
    for detail in ("Gini", "Brier score", "actually ill", "Folds are drawn at random"):
        assert detail in long
        assert detail not in short


def test_the_short_text_keeps_what_changes_belief_and_says_what_it_hides():
    X, y = patients(300)
    frame = X.assign(outcome=y, ward=np.arange(300) % 30)
    result = rc.fit(frame, "outcome", method="mlem2", group="ward", folds=2, n_jobs=1)
    text, n_rules = str(result), len(result.rules)
    assert f"... and {n_rules - text.count(' IF ')} more rules, not shown." in text
    assert result.to_text(details=True).count(" IF ") == n_rules > 30
    assert "Rows of one group stay together" in text
    assert re.search(r"calibration slope +0\.\d+ .* too extreme", text)


def test_a_fit_without_rules_gives_the_true_cause():
    X, y = patients(240)

    def text(y, **parameters):
        return " ".join(str(rc.fit(X.assign(y=y), "y", parameters=parameters, folds=0, n_jobs=1)).split())

    assert "--max-rules is 0" in text(y, max_rules=0)
    assert "othing was found" not in text(y, max_rules=0)
    assert "within the limits of --min-support." in text(y, min_support=239)
    assert "Nothing was found that tells the classes apart." in text(np.random.default_rng(0).permutation(y))
