import io
import sys

import pandas as pd
import pytest

from roughcut.cli import main


class Commands:
    """Runs the command line in a folder of its own."""

    def __init__(self, capfd):
        self._capfd = capfd

    def __call__(self, line, *more, fails=False):
        """The output and the notes or, with `fails`, the message."""
        self._capfd.readouterr()
        with pytest.raises(SystemExit) as end:
            main([*line.split(), *map(str, more)])
        sys.stdout.flush()
        out, err = self._capfd.readouterr()
        assert bool(end.value.code) == fails, err
        return err if fails else (out, err)

    def fit(self, data, *options):
        return self(f"fit {data} --target y --folds 0 --jobs 1 -o model.json", *options)

    def predict(self, data, *options):
        out, _ = self(f"predict model.json {data}", *options)
        return pd.read_csv(io.StringIO(out), dtype=str, keep_default_na=False, skip_blank_lines=False)


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    return Commands(capfd)
