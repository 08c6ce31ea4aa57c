import sys

import pytest
from helpers import patients

from roughcut.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs a command in a folder that holds data.csv. Gives its output and its notes, or with `fails` its message."""
    monkeypatch.chdir(tmp_path)
    X, y = patients(240)
    X.assign(outcome=y).to_csv("data.csv", index=False)

    def run(*arguments, fails=False):
        capfd.readouterr()
        with pytest.raises(SystemExit) as end:
            main(arguments[0].split() + list(map(str, arguments[1:])))
        sys.stdout.flush()
        out, err = capfd.readouterr()
        assert bool(end.value.code) == fails, err
        return err if fails else (out, err)

    return run
