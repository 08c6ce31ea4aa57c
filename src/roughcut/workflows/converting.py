"""Writing a table in another format, packed or unpacked on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from roughcut._core.errors import RoughcutError, note
from roughcut._core.files import atomic_file
from roughcut.formats.options import ReadOptions, find_column
from roughcut.formats.reading import open_table
from roughcut.formats.writing import output_format, write_table
from roughcut.workflows.outputs import FilePath, check_outputs
from roughcut.workflows.roles import Roles


@dataclass(frozen=True)
class Pack:
    """Pack all columns but the target and `passthrough`, with the converter's `parameters`, and write the key."""

    key: Path
    passthrough: Sequence[str]
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Unpack:
    """Undo the packing that wrote this key."""

    key: Path


def convert(
    source: FilePath,
    destination: Path,
    options: ReadOptions,
    roles: Roles,
    *,
    format: str | None = None,
    formulas: str | None = None,
    packing: Pack | Unpack | None = None,
) -> pd.DataFrame:
    """Write the table to the destination, and give back what was written."""
    key_written = packing.key if isinstance(packing, Pack) else None
    key_read = packing.key if isinstance(packing, Unpack) else None
    check_outputs([destination, key_written], [source, key_read])
    writing: dict[str, Any] = {"format": output_format(destination, format), "formulas": formulas}
    frame = _read_whole(source, options, roles, keep_numerals=writing["format"] == "csv" and packing is None)
    if frame.attrs.get("preferences"):
        note("The new file does not keep the directions of the criteria. Give them again with --gain and --cost.")
    if isinstance(packing, Pack):
        return _write_packed(frame, destination, packing, writing)
    if isinstance(packing, Unpack):
        frame = _unpacked(frame, packing.key)
    write_table(frame, destination, **writing)
    return frame


def _read_whole(source: FilePath, options: ReadOptions, roles: Roles, keep_numerals: bool) -> pd.DataFrame:
    with open_table(source, replace(options, missing_kinds=True)) as file:
        ignored = {find_column(name, file.raw.names) for name in roles.ignore}
        if len(ignored) == len(file.raw.names):
            raise RoughcutError("Every column is ignored, so there is nothing to write.")
        frame = file.faithful_frame([name for name in file.raw.names if name not in ignored], keep_numerals)
    if roles.target is not None:
        frame.attrs["target"] = find_column(roles.target, frame.columns)
    return frame


def _write_packed(frame: pd.DataFrame, destination: Path, pack: Pack, writing: dict[str, Any]) -> pd.DataFrame:
    # Imported here, as a plain conversion should not wait for scikit-learn.
    from roughcut.learners.packing import BooleanConverter
    from roughcut.learners.packing.key import key_of

    target = frame.attrs.get("target") or _assumed_target(frame)
    passed = [target, *(find_column(name, frame.columns) for name in pack.passthrough)]
    converter = BooleanConverter(passthrough=passed, **pack.parameters)
    packed = pd.DataFrame(converter.fit_transform(frame))
    with atomic_file(pack.key) as file:
        file.write(key_of(converter, target))
        write_table(packed, destination, target=target, **writing)
    return packed


def _unpacked(frame: pd.DataFrame, key: Path) -> pd.DataFrame:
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
