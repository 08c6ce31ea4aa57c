"""From the files and column options of a command to labelled rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from roughcut._core.errors import RoughcutError, listing, note
from roughcut._core.text import counted
from roughcut.cli.options import Roles, Types
from roughcut.cli.reading_options import Reading
from roughcut.formats.options import find_column, matching_name
from roughcut.formats.raw import Declared
from roughcut.formats.reading import TableFile, open_table
from roughcut.table.column import without_marks


@dataclass(frozen=True)
class Labelled:
    source: str
    X: pd.DataFrame
    y: pd.Series
    sample_weight: pd.Series | None
    groups: pd.DataFrame | None


def read_training(
    data: str, reading: Reading, roles: Roles, types: Types, missing_kinds: bool = False, targets: Sequence[str] = ()
) -> Labelled:
    """`targets` are names of which the first that the file has is its target."""
    with open_table(data, reading.options(missing_kinds=missing_kinds, **types.options())) as file:
        present = [name for name in targets if matching_name(name, file.raw.names)]
        if present or (targets and not file.raw.target):
            roles = replace(roles, target=(present or targets)[0])
        roles = resolved_roles(roles, file)
        ignored = [find_column(name, file.raw.names) for name in types.ignore or ()]
        if roles.target in ignored:
            raise RoughcutError(f"Column {roles.target!r} is the target, so it cannot be ignored.")
        taken = [roles.target, roles.weight, *(roles.group or ())]
        kept = set(file.without_ignored([name for name in file.raw.names if name not in (*ignored, *taken)]))
        frame = file.frame([name for name in file.raw.names if name in kept or name in taken])
    X = frame.drop(columns=[name for name in frame.columns if name in taken])
    for name in [name for name in X.columns if _numbers_the_rows(X[name])]:
        if X.shape[1] > 1 and name == file.raw.names[0] and name not in types.options()["types"]:
            note(f"Left out column {name!r}: it only numbers the rows. Keep it with --type {name}=number.")
            X = X.drop(columns=name)
    if not X.shape[1]:
        raise RoughcutError(f"{file.raw.source} has no column left to predict {roles.target!r} from.")
    return labelled_rows(file.raw.source, frame, X, roles)


def resolved_roles(roles: Roles, file: TableFile) -> Roles:
    """The roles in the file's own spelling, each for a different column."""
    names, target = file.raw.names, roles.target or file.raw.target
    if target is None:
        raise RoughcutError(
            f"{file.raw.source} does not say which column to predict. Name it with --target. The columns "
            f"are {listing(names, 12)}."
        )
    group = list(dict.fromkeys(find_column(name, names) for name in roles.group or ()))
    found = Roles(find_column(target, names), group, roles.weight and find_column(roles.weight, names))
    if found.target in (*group, found.weight) or found.weight in group:
        raise RoughcutError("A column can be only one of the target, the weight and a group.")
    file.expect(
        {name: Declared("category") for name in group} | ({found.weight: Declared("number")} if found.weight else {})
    )
    return found


def labelled_rows(source: str, frame: pd.DataFrame, X: pd.DataFrame, roles: Roles) -> Labelled:
    y = frame[str(roles.target)]
    known = without_marks(y)[0].notna().to_numpy()
    if not known.any():
        raise RoughcutError(f"{source}: the target {roles.target!r} is empty in every row.")
    if not known.all():
        note(f"Left out {counted(int((~known).sum()), 'row')} without a value for {roles.target!r}.")
        frame, X, y = frame[known], X[known], y[known].infer_objects()
        if y.dtype.kind == "f" and (y % 1 == 0).all():
            y = y.astype(np.int64)
    return Labelled(
        source, X, y, frame[roles.weight] if roles.weight else None, frame[roles.group] if roles.group else None
    )


def _numbers_the_rows(column: pd.Series) -> bool:
    values = column.to_numpy() if column.dtype == np.int64 else np.zeros(0)
    return len(values) >= 20 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
