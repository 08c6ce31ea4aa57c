"""Joining the directions that the user states to those of the file."""

from collections.abc import Mapping
from dataclasses import replace

from roughcut._core.errors import RoughcutError
from roughcut.formats.options import find_column, matching_name
from roughcut.table.preferences import NO_DIRECTIONS, preferences_by_name
from roughcut.workflows.labelled import Labelled


def with_directions(rows: Labelled, stated: Mapping[str, str] | None, *, required: bool) -> Labelled:
    """The rows, whose frame carries the directions as that of an `.isf` file does. Each criterion is kept.

    A stated name may be several, parted by commas.
    """
    target = str(rows.y.name)
    names, directions = [*rows.X.columns, target], preferences_by_name(rows.X, target)
    said: dict[str, str] = {}
    for given, direction in (stated or {}).items():
        parts = [given] if matching_name(str(given), names) else str(given).split(",")
        for name in (find_column(str(part).strip(), names) for part in parts):
            if said.setdefault(name, direction) != direction:
                raise RoughcutError(f"{name!r} cannot be both a gain and a cost.")
    directions |= said
    if not directions:
        if required:
            raise RoughcutError(NO_DIRECTIONS)
        return rows
    X = rows.X.copy(deep=False)
    X.attrs["preferences"] = directions
    return replace(rows, X=X, keep_columns=(*rows.keep_columns, *(name for name in directions if name != target)))
