"""Checking where a job will write, before it starts."""

import os
from collections.abc import Iterable
from pathlib import Path

from roughcut._core.errors import RoughcutError
from roughcut._core.files import check_destination

FilePath = str | os.PathLike[str]

_TABLES = (".csv", ".tsv", ".parquet", ".pq", ".parq")


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[FilePath | None]) -> None:
    """Refuse an output that cannot be written or that would replace an input."""
    from roughcut.formats.parts.walking import matches_of  # Its package loads pandas, which --help must not wait for.

    taken = [Path(path) for path in inputs if path is not None and path != "-"]
    # C4.5 keeps a table in two files.
    taken += [
        path.with_suffix(own)
        for path in taken
        if path.suffix in (".names", ".data", ".test")
        for own in (".names", ".data")
    ]
    taken += [match for path in taken if not path.exists() for match in map(Path, matches_of(str(path)))]
    for output in map(Path, filter(None, outputs)):
        check_destination(output)
        for other in taken:
            if other.is_dir() and output.suffix.lower() in _TABLES and output.resolve().is_relative_to(other.resolve()):
                raise RoughcutError(f"{output} would become a part of the table in {other}. Write it somewhere else.")
            if output.resolve() == other.resolve() or (output.is_file() and other.exists() and output.samefile(other)):
                raise RoughcutError(
                    f"Writing {output} would overwrite {other}, which is in use here. Choose another name."
                )
        taken.append(output)


def refuse_endings(output: FilePath | None, endings: Iterable[str], remedy: str) -> None:
    if output is not None and (ending := Path(output).suffix).lower() in endings:
        raise RoughcutError(f"This command writes no {ending} file. {remedy}")
