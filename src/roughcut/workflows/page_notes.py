"""The notes that were given on the way, and the names of files, as a page may show them."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from roughcut._core.errors import Note, RoughcutWarning
from roughcut.formats.parts.walking import files_in
from roughcut.workflows.labelled import FRAME
from roughcut.workflows.outputs import FilePath


@contextmanager
def recorded_notes(wanted: bool = True, files: Sequence[FilePath] = ()) -> Iterator[list[str]]:
    """Lists each note, even one that the caller has silenced, and without the folders of these `files`.

    The caller still gets them as it has asked to.
    """
    notes: list[str] = []
    if not wanted:
        yield notes
        return
    filters, show, folders = list(warnings.filters), warnings.showwarning, _folders_of(files)

    def record(message: Warning | str, category: type[Warning], filename: str, lineno: int, *more: Any) -> None:
        if issubclass(category, RoughcutWarning):
            notes.append(_without_folders(message.args[0] if isinstance(message, Warning) else message, folders))
        with warnings.catch_warnings():
            warnings.filters, warnings.showwarning = filters, show
            warnings.warn_explicit(message, category, filename, lineno)

    with warnings.catch_warnings(action="always", category=RoughcutWarning):
        warnings.showwarning = record  # type: ignore[assignment]
        yield notes


def _folders_of(files: Sequence[FilePath]) -> list[str]:
    """Those above the files and their parts, the longest first. A path may be cited as it was given or in full."""
    parts = [part for file in files for part in files_in(file) or ()]
    paths = {own for file in map(Path, [*files, *parts]) for own in (file, file.absolute(), file.resolve())}
    folders = {f"{folder}{os.sep}" for path in paths for folder in path.parents if folder.name}
    folders |= {
        os.fspath(file).rstrip("/" + os.sep).removesuffix(Path(file).name) for file in files if Path(file).parent.name
    }
    return sorted(folders, key=len, reverse=True)


def _without_folders(text: str, folders: Sequence[str]) -> Note:
    def shortened(wording: str) -> str:
        for folder in folders:
            wording = wording.replace(folder, "")
        return wording

    shareable = text.shareable if isinstance(text, Note) else None
    return Note.of(shortened(str(text)), shareable and shortened(shareable))


def of_test_table(notes: Sequence[str]) -> list[str]:
    """On a page, they would otherwise read as notes on the training rows."""
    opening = "In the test table: "
    wordings = [text.shareable if isinstance(text, Note) else None for text in notes]
    return [Note.of(opening + text, own and opening + own) for text, own in zip(notes, wordings, strict=True)]


def source_on_page(source: str) -> str | None:
    return None if source == FRAME else Path(source).name
