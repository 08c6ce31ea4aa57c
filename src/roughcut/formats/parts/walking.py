"""The files that a folder or a glob names. None is passed over in silence, and none is read twice."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from roughcut._core.errors import RoughcutError, listing, note


def files_in(given: str | os.PathLike[str]) -> list[Path] | None:
    """Those of a folder or a glob, with part 2 before part 10. None if this names neither."""
    path = Path(given)
    if not path.is_dir() and (path.exists() or not glob.has_magic(str(given))):
        return None
    root = root_of(str(given))
    matches = [path] if path.is_dir() else map(Path, matches_of(str(given)))
    found = {own for match in matches for own in _files_under(match, root)}
    return _each_once(sorted(found, key=lambda own: [_in_natural_order(name) for name in own.parts]))


def matches_of(pattern: str) -> Iterator[str]:
    """As `glob`, whose ** would go round a loop of links, and pass over a folder that it may not read."""
    start, stars, rest = pattern.replace(os.sep, "/").partition("**/")
    if not stars or start[-1:] not in ("", "/"):
        for folders in filter(glob.has_magic, map(str, Path(pattern).parents)):
            for folder in map(Path, glob.glob(folders)):
                _check_link(folder)
        yield from glob.glob(pattern)
        return
    for top in map(Path, glob.glob(start) if start else ["."]):
        for folder in _folders_under(top, top, frozenset()):
            yield from matches_of(os.path.join(glob.escape(str(folder)), rest))


def _folders_under(folder: Path, root: Path, above: frozenset[Path]) -> Iterator[Path]:
    """It and all that it holds. Links are followed, but not back to a folder `above`."""
    if _is_hidden(folder, root) or (real := folder.resolve()) in above:
        return
    yield folder
    for own in folder.iterdir():
        if own.is_dir():
            yield from _folders_under(own, root, above | {real})
        elif not _is_hidden(own, root) and not own.suffix:  # It may have led to a folder.
            _check_link(own)


def _files_under(match: Path, root: Path) -> Iterator[Path]:
    inside = (own for folder in _folders_under(match, root, frozenset()) for own in folder.iterdir())
    for path in inside if match.is_dir() else [match]:
        if not _is_hidden(path, root):
            _check_link(path)
            if path.is_file():
                yield path


def _check_link(path: Path) -> None:
    if path.is_symlink() and not path.exists():
        raise RoughcutError(f"{path} is a link to {path.readlink()}, which is not there. Mend it, or move it away.")


def _each_once(paths: list[Path]) -> list[Path]:
    """A link such as `latest` must not make a part count twice. A part keeps the name that needs no link."""
    by_file, real = dict[Path, Path](), {path: path.resolve() for path in paths}
    for path in sorted(paths, key=lambda own: sum(step.is_symlink() for step in (own, *own.parents))):
        by_file.setdefault(real[path], path)
    if again := [str(path) for path in paths if by_file[real[path]] != path]:
        note(
            f"Left out {listing(again, 3)}: links lead there to files that are read already.",
            shareable="Left out links to files that are read already.",
        )
    return [path for path in paths if by_file[real[path]] == path]


def root_of(given: str) -> Path:
    """The folder itself, or that in which a glob begins."""
    path = Path(given)
    while not path.is_dir() and path != path.parent:
        path = path.parent
    return path


def _is_hidden(path: Path, root: Path) -> bool:
    """Writers keep their marks and unfinished files under such names."""
    return any(name.startswith((".", "_")) and "=" not in name for name in path.relative_to(root).parts)


def _in_natural_order(name: str) -> list[Any]:
    return [int(piece) if at % 2 else piece for at, piece in enumerate(re.split(r"([0-9]+)", name))] + [name]
