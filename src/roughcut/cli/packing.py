"""Packing a file, and the key that undoes it."""

from pathlib import Path
from typing import Any

import pandas as pd

from roughcut._core.errors import note
from roughcut._core.files import atomic_file
from roughcut.formats.options import find_column
from roughcut.formats.writing import write_table


def pack_file(
    frame: pd.DataFrame,
    destination: Path,
    key: Path,
    passthrough: list[str],
    settings: dict[str, Any],
    writing: dict[str, Any],
) -> pd.DataFrame:
    from roughcut.learners.packing import BooleanConverter
    from roughcut.learners.packing.key import key_of

    target = frame.attrs.get("target") or _assumed_target(frame)
    passed = [target, *(find_column(name, frame.columns) for name in passthrough)]
    converter = BooleanConverter(passthrough=passed, **settings)
    packed = pd.DataFrame(converter.fit_transform(frame))
    with atomic_file(key) as file:
        file.write(key_of(converter, target))
        write_table(packed, destination, target=target, **writing)
    return packed


def unpacked(frame: pd.DataFrame, key: Path) -> pd.DataFrame:
    from roughcut.learners.packing.key import converter_from

    converter, target = converter_from(key)
    restored = pd.DataFrame(converter.inverse_transform(frame))
    restored.attrs["target"] = target
    return restored


def _assumed_target(frame: pd.DataFrame) -> str:
    note(
        f"Took the last column, {frame.columns[-1]!r}, as the target, which is never packed. Choose "
        "another with --target."
    )
    return str(frame.columns[-1])
