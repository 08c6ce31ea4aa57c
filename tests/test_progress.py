"""Progress shows to a person, and never in a log."""

import io
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from helpers import python

from roughcut._core import progress
from roughcut._core.progress import Progress

ERASE_LINE = "\x1b[2K"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def at_once(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")


def search():
    with Progress("searching") as line:
        line.update("[30] tried")


def on_a_terminal(run):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stderr", terminal := Terminal())
        run()
        assert sys.stderr is terminal
    return terminal.getvalue()


def test_a_short_run_shows_nothing():
    assert on_a_terminal(search) == ""


def test_a_long_run_shows_a_line_and_erases_it(at_once):
    shown = on_a_terminal(search)
    assert "searching: [30] tried (" in shown
    assert shown.endswith(ERASE_LINE)


def test_runs_in_other_threads_share_the_line(at_once):
    def nested():
        with Progress("folds"), ThreadPoolExecutor(1) as pool:
            pool.submit(search).result()

    assert "folds; searching: [30] tried" in on_a_terminal(nested)


def test_results_and_notes_pass_the_line_unchanged(at_once, capsys):
    note = "Note: [bold]" + "a long note " * 30 + "ends."

    def talkative():
        with Progress("predicting") as line:
            line.update("10 rows")
            print("a result")
            print(note, file=sys.stderr, flush=True)

    assert f"{ERASE_LINE}{note}\n" in on_a_terminal(talkative)
    assert capsys.readouterr().out == "a result\n"


def test_a_log_gets_nothing_and_rich_is_not_imported():
    code = """
import sys
from roughcut._core import progress
progress.QUIET_SECONDS = 0
with progress.Progress("searching") as line:
    line.update("30 tried")
print("rich" in sys.modules)
"""
    assert python(code, FORCE_COLOR="1") == ("False\n", "")


def test_a_notebook_gets_one_output_which_is_cleared(at_once, monkeypatch):
    display = Mock()
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=None)))
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=display))
    search()
    shown = [call.args[0]["text/plain"].split(" (")[0] for call in display.return_value.update.call_args_list]
    assert (display.call_count, shown) == (1, ["searching: [30] tried", ""])


def test_a_terminal_is_told_once_about_compiling(tmp_path):
    code = """
import sys, numpy, roughcut
sys.stderr.isatty = lambda: True
converter = roughcut.BooleanConverter()
converter.inverse_transform(converter.fit_transform(numpy.array([[4, 3, 2]])))
"""
    assert python(code, NUMBA_CACHE_DIR=str(tmp_path))[1].count("compiling") == 1
