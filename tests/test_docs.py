"""The manual's examples print what it shows, its links and lists are whole, and it builds as a site."""

import re
import subprocess
import sys

import manual
import pytest
import typer
from manual import PAGES, ROOT

import roughcut as rc
from roughcut.cli.app import app


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", manual.TERMINAL_WIDTH)


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("page", [page for page in PAGES if manual.examples(read(page))], ids=lambda page: page.name)
def test_examples(page):
    if "from sksurv" in read(page):
        pytest.importorskip("sksurv", reason="needs the data of scikit-survival")
    stale = [f"{example.source}{printed}" for example, printed in manual.stale_examples(read(page))]
    assert not stale, f"Run `python tests/manual.py {page}`, as these now print:\n\n" + "\n".join(stale)


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("stale", "fresh"),
    [
        ("```pycon\n>>> 1 + 1\n3\n>>> 4\n```", "```pycon\n>>> 1 + 1\n2\n>>> 4\n4\n```"),
        (
            "```console\n$ roughcut --version\nroughcut 0\n```",
            f"```console\n$ roughcut --version\nroughcut {rc.__version__}\n```",
        ),
        (
            "```pycon\n>>> print('a', 'b', 'score 2', 'c', sep='\\n\\n')\n...\n\nscore 1\n\n...\n```",
            "```pycon\n>>> print('a', 'b', 'score 2', 'c', sep='\\n\\n')\n...\n\nscore 2\n\n...\n```",
        ),
    ],
)
def test_stale_output_is_found_and_refreshed(stale, fresh):
    assert manual.refreshed(stale) == fresh
    assert not manual.stale_examples(fresh)


@pytest.mark.usefixtures("folder")
def test_a_failing_command_fails_its_page():
    with pytest.raises(AssertionError, match=r"absent\.json"):
        manual.stale_examples("```console\n$ roughcut show absent.json\n```")


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", read(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    """The site checks its own links, but the pages are also read in the repository, and it has no README."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_option_is_documented():
    commands = read(ROOT / "docs" / "command-line.md")
    options = {
        name for command in typer.main.get_command(app).commands.values() for own in command.params for name in own.opts
    }
    assert [name for name in options if name.startswith("--") and name not in commands] == []


def public_names():
    """Each public class and function, by its shortest name."""
    found = {}
    for prefix, module in {"": rc, "sets.": rc.sets, "search.": rc.search, "plots.": rc.plots}.items():
        for name in module.__all__:
            if callable(getattr(module, name)):
                found.setdefault(getattr(module, name), f"roughcut.{prefix}{name}")
    return list(found.values())


def test_the_site_builds_with_every_public_name_and_needs_no_network(tmp_path):
    """A broken link or anchor, a page outside the navigation and a malformed docstring each fail the build."""
    command = [sys.executable, "-m", "sphinx", "-W", "-q", ROOT / "docs", tmp_path]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr

    reference = "".join(map(read, tmp_path.glob("reference/*.html")))
    names = [*public_names(), "roughcut.RuleSet.reasons", "roughcut.MLEM2Classifier.fit", "roughcut.Evaluation.auc"]
    assert [name for name in names if f'id="{name}"' not in reference] == []

    from_elsewhere = re.compile(r"""(?:src=|<link [^>]*href=|url\(|@import )["']?(?:https?:)?//""")
    files = [*tmp_path.rglob("*.html"), *tmp_path.rglob("*.css")]
    assert [file.name for file in files if from_elsewhere.search(read(file))] == []
