"""Runs the examples of the manual, and compares what they print with what their page shows.

To write the present output into the pages, run `python tests/manual.py [PAGE ...]`, and then read the diff.

A `python` block is just run. In a `pycon` block all output must be shown. In a `console` block a command may show
none, and must then only succeed. `...` stands for any text.
"""

import contextlib
import difflib
import doctest
import io
import os
import re
import shlex
import sys
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

from roughcut import RoughcutWarning
from roughcut.cli import main

ROOT = Path(__file__).resolve().parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
EXAMPLE_TABLE = ROOT / "docs" / "example-table.md"
TERMINAL_WIDTH = "100"

BLOCK = re.compile(r"(?ms)^```(?P<language>python|pycon|console)\n(?P<body>.*?)^```")
# A line of only three dots continues a statement if more of it follows, and is otherwise output that is left out.
PROMPTED = {
    "pycon": re.compile(r"(?m)^(?P<source>>>> .*\n(?:(?:\.\.\.\n)*\.\.\. .*\n)*)(?P<shown>(?:(?!>>> ).*\n)*)"),
    "console": re.compile(r"(?m)^\$ (?P<source>(?:.*\\\n)*.*\n)(?P<shown>(?:(?!\$ ).*\n)*)"),
}


@dataclass(frozen=True)
class Example:
    language: str
    source: str
    shown: str = ""
    # Where `shown` starts in the page.
    position: int = 0

    def agrees_with(self, printed):
        if not self.shown.strip():
            return self.language != "pycon" or not printed.strip()
        shown = self.shown.replace("<BLANKLINE>", "")
        return doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)


def examples(text):
    found = []
    for block in BLOCK.finditer(text):
        language = block["language"]
        if language == "python":
            found.append(Example(language, block["body"]))
            continue
        for match in PROMPTED[language].finditer(text, *block.span("body")):
            found.append(Example(language, match["source"], match["shown"], match.start("shown")))
    return found


def run_command(line):
    program, *arguments = shlex.split(line.replace("\\\n", " "))
    assert program == "roughcut", f"A console block can only run roughcut: {line}"
    try:
        main(arguments)
    except SystemExit as end:
        return end.code
    return 0


def output_of(example, names):
    """What a user would see, with a command's notes among its results. Python's warnings are left out."""
    screen = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    failure = None
    with contextlib.redirect_stdout(screen), contextlib.redirect_stderr(screen), warnings.catch_warnings():
        warnings.simplefilter("ignore", RoughcutWarning)
        if example.language == "console":
            failure = run_command(example.source)
        elif example.language == "pycon":
            statement = "".join(f"{line[4:]}\n" for line in example.source.splitlines())
            exec(compile(statement, "<example>", "single"), names)
        else:
            exec(example.source, names)
    printed = screen.buffer.getvalue().decode()
    assert not failure, f"{example.source}{printed}"
    return printed


def stale_examples(text):
    """Run a page in the current folder. Gives each example that shows something else, with what it printed."""
    for example in examples(EXAMPLE_TABLE.read_text(encoding="utf-8")):
        output_of(example, {})
    names = {"__name__": "__main__"}
    results = [(example, output_of(example, names)) for example in examples(text)]
    return [(example, printed) for example, printed in results if not example.agrees_with(printed)]


def paragraphs(text):
    return re.split(r"\n{2,}", re.sub(r"(?m) +$", "", text).strip("\n"))


def excerpt_like(shown, printed):
    """The printed text, without the paragraphs that the page had left out."""
    old, new = paragraphs(shown), paragraphs(printed)
    if "..." not in old:
        return "\n\n".join(new) + "\n"
    closest = {max(new, key=lambda own: likeness(own, before)) for before in old if before != "..."}
    kept = []
    for paragraph in new:
        if paragraph in closest or kept[-1:] != ["..."]:
            kept.append(paragraph if paragraph in closest else "...")
    return "\n\n".join(kept) + "\n"


def likeness(one, other):
    return difflib.SequenceMatcher(None, one.split(), other.split(), autojunk=False).ratio()


def refreshed(text):
    for example, printed in reversed(stale_examples(text)):
        before, after = text[: example.position], text[example.position + len(example.shown) :]
        text = before + excerpt_like(example.shown, printed) + after
    return text


if __name__ == "__main__":
    os.environ |= {"COLUMNS": TERMINAL_WIDTH, "MPLBACKEND": "agg"}
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        old_text = page.read_text(encoding="utf-8")
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            new_text = refreshed(old_text)
        if new_text != old_text:
            page.write_text(new_text, encoding="utf-8")
            print(f"Refreshed {page}. Check that its words still fit.")
