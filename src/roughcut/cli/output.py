"""Where a command's results, notes and errors go."""

import json
import math
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from roughcut._core.errors import RoughcutError
from roughcut._core.files import atomic_file, check_destination
from roughcut._core.text import printable
from roughcut.cli.process import discard


def tell(message: str) -> None:
    try:
        print(printable(message), file=sys.stderr, flush=True)
    except OSError:  # Nobody reads the notes any more, but the work and its files are still wanted.
        discard(sys.stderr)


def json_text(value: Any) -> str:
    return json.dumps(_finite(value), indent=1, allow_nan=False)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace an input."""
    taken = [Path(path) for path in inputs if path is not None and path != "-"]
    # C4.5 keeps a table in two files.
    taken += [
        path.with_suffix(own)
        for path in taken
        if path.suffix in (".names", ".data", ".test")
        for own in (".names", ".data")
    ]
    for output in filter(None, outputs):
        check_destination(output)
        for other in taken:
            if output.resolve() == other.resolve() or (output.is_file() and other.exists() and output.samefile(other)):
                raise RoughcutError(
                    f"Writing {output} would overwrite {other}, which this command uses. Choose another name."
                )
        taken.append(output)


def refuse_endings(output: Path | None, endings: Iterable[str], remedy: str) -> None:
    if output is not None and output.suffix.lower() in endings:
        raise RoughcutError(f"This command writes no {output.suffix} file. {remedy}")


def write(pieces: Iterable[bytes], output: Path | None) -> None:
    if output is None or str(output) == "-":
        sys.stdout.buffer.writelines(pieces)
    else:
        with atomic_file(output) as file:
            file.writelines(pieces)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
