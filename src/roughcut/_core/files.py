"""Writing a file whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from roughcut._core.errors import RoughcutError

_drafts: set[Path] = set()


@contextmanager
def atomic_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` only if the block ends without an error."""
    check_destination(path)
    if Path(path).exists() and not Path(path).is_file():
        # A pipe or a device, such as /dev/stdout, must be written to and never replaced.
        with open(path, "wb") as file:
            yield file
        return
    target = Path(path).resolve()
    draft = target.with_name(f".roughcut-{uuid.uuid4().hex}.part")
    _drafts.add(draft)
    try:
        with draft.open("xb") as file:
            yield file
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)


def remove_drafts() -> None:
    """Remove the files that are still being written, for a process that is about to end without unwinding."""
    for draft in list(_drafts):
        with suppress(OSError):
            draft.unlink()


def check_destination(path: str | os.PathLike[str]) -> None:
    target = Path(path)
    if target.is_dir():
        raise RoughcutError(f"{target} is a folder. Give the name of a file to write.")
    if not target.parent.is_dir():
        raise RoughcutError(f"Cannot write {target}: the folder {target.parent} does not exist.")
