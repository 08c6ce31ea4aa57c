"""Where a command's results, notes and errors go."""

import json
import math
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from roughcut._core.files import atomic_file
from roughcut._core.text import printable
from roughcut.cli.process import discard


def tell(message: str) -> None:
    try:
        print(printable(message), file=sys.stderr, flush=True)
    except OSError:  # Nobody reads the notes any more, but the work and its files are still wanted.
        discard(sys.stderr)


def json_text(value: Any) -> str:
    return json.dumps(_finite(value), indent=1, allow_nan=False)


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
