"""Finished folds on disk, so that an interrupted comparison can resume. The files hold numbers, and no code."""

import os
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from roughcut._core.files import atomic_file
from roughcut.evaluation.trial import FoldResult


class Checkpoint:
    """A folder with a file per fold. Its key covers the model, the rows and the split, so a stale one is never used."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)

    def get(self, key: str) -> FoldResult | None:
        try:
            with self._path(key).open("rb") as file, np.load(file, allow_pickle=False) as stored:
                return FoldResult(**{name: own if own.ndim else own.item() for name, own in stored.items()})
        except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile):
            return None

    def put(self, key: str, fold: FoldResult) -> None:
        with atomic_file(self._path(key)) as file:
            figures = vars(replace(fold, rules=None))
            np.savez(file, **{name: value for name, value in figures.items() if value is not None})

    def remove(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self._folder / f"fold-{key}.npz"
