"""The manual's examples run, and its links and lists are whole."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from helpers import ROOT, patients, quietly

import roughcut as rc
from roughcut.cli.app import app

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


@quietly
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "(?:pycon|console)")], ids=lambda page: page.name
)
def test_examples(page, tmp_path, monkeypatch):
    """A page's Python session runs as a doctest, and then its `$ roughcut` lines, beside a patients.csv."""
    monkeypatch.chdir(tmp_path)
    X, y = patients(300)
    for name in ("patients.csv", "new.csv"):
        X.assign(outcome=y, hospital=X.index % 9).to_csv(name, index=False)
    session = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, page.name, str(page), 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(session).failed
    for command in re.findall(r"(?m)^\$ roughcut (.*)", "".join(blocks(page, "console"))):
        done = subprocess.run(f'"{sys.executable}" -m roughcut {command}', shell=True, capture_output=True, text=True)
        assert done.returncode == 0, (command, done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_and_option_is_documented():
    api, commands = (Path(ROOT, "docs", name).read_text(encoding="utf-8") for name in ("api.md", "command-line.md"))
    assert [name for name in rc.__all__ if name not in api] == []
    options = {
        name for command in typer.main.get_command(app).commands.values() for own in command.params for name in own.opts
    }
    assert [name for name in options if name.startswith("--") and name not in commands] == []
