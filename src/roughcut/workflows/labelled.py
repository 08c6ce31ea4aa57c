"""From a table and the roles of its columns to labelled rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.errors import RoughcutError
from roughcut.formats.options import ReadOptions, find_column, matching_name
from roughcut.formats.parts.drawing import draw
from roughcut.formats.parts.finding import parts_if_large
from roughcut.formats.reading import TableFile, open_table
from roughcut.learners.long_tables.long_table import LongTable
from roughcut.table.column import without_marks
from roughcut.table.target import Classes, Target
from roughcut.table.unlabelled import Unlabelled, value_for
from roughcut.table.unread import is_path, is_unread
from roughcut.workflows.outputs import FilePath
from roughcut.workflows.roles import Roles
from roughcut.workflows.tasks import chosen_kind, why_chosen

# What messages call a table that has no file.
FRAME = "The table"


@dataclass(frozen=True)
class Labelled:
    """`keep_columns` and `keep_classes` are what the user's types say to the learners' guards.

    `y` holds the `kind` of target, with the `event` or the `exposure`. `why` explains that kind, if it was guessed.
    Of a `long` table, these are only the rows that were drawn.
    """

    source: str
    X: pd.DataFrame
    y: pd.Series
    sample_weight: pd.Series | None
    groups: pd.DataFrame | None
    time: pd.Series | None = None
    keep_columns: tuple[str, ...] = ()
    keep_classes: bool = False
    event: pd.Series | None = None
    exposure: pd.Series | None = None
    kind: Target = field(default_factory=Classes)
    why: str = ""
    by: pd.Series | None = None
    long: LongTable | None = None

    @property
    def outcomes(self) -> pd.Series | pd.DataFrame:
        """As a learner takes them."""
        return self.y if self.event is None else pd.concat([self.y, self.event], axis=1)

    @property
    def group_names(self) -> tuple[str, ...]:
        return () if self.groups is None else tuple(self.groups.columns)

    def with_classes(self) -> Self:
        if not isinstance(self.kind, Classes):
            raise RoughcutError(
                f"The target {self.y.name!r} looks like a number, with {self.y.nunique():,} different values. This "
                f"needs classes, so cut it into a few ranges. If its values are classes, give "
                f"--type {self.y.name}=category."
            )
        return self


@dataclass(frozen=True)
class Drawing:
    """How to draw from a table that is too long to be read whole. See `draw`."""

    seed: int
    even_samples: float
    n_jobs: int | None


def files_among(*tables: Any) -> list[FilePath]:
    if not all(table is None or isinstance(table, pd.DataFrame) or is_unread(table) for table in tables):
        raise RoughcutError(
            "Give each table as the name of a file, or as a pandas frame. A folder, a glob, an Arrow dataset, a lazy "
            "Polars frame or a Dask DataFrame will do too."
        )
    return list(filter(is_path, tables))


def read_training(
    data: Any, options: ReadOptions, roles: Roles, targets: Sequence[str] = (), drawing: Drawing | None = None
) -> Labelled:
    """Every row of the table, with or without a class, so that notes can name rows by their place in it.

    `targets` are names of which the first that the file has is its target.
    """
    if isinstance(data, pd.DataFrame):
        roles = roles_in_frame(roles, data)
        return _training_rows(FRAME, data, roles.predictors(list(data.columns)), roles, {})
    parts = drawing and parts_if_large(data, options, drawing.n_jobs)
    with open_table(parts or data, options) as file:
        names = file.raw.names
        present = [name for name in targets if matching_name(name, names)]
        if present or (targets and not file.raw.target):
            roles = replace(roles, target=(present or targets)[0])
        roles = roles_in_file(roles, file)
        predictors = file.without_ignored(roles.predictors(names))
        needed = {*predictors, *roles.describing_rows, roles.time, roles.by}
        columns, named, drawn = [name for name in names if name in needed], roles.named(), None
        if drawing and parts:
            drawn = draw(parts, columns, named.stratum, drawing.seed, drawing.even_samples)
        frame = (named.expected_in(drawn.rows.file) if drawn else file).frame(columns)
    stated_types = {find_column(name, names): kind for name, kind in options.types.items()}
    stated_types |= {find_column(name, names): "ordered" for name in options.ordered}
    rows = _training_rows(file.raw.source, frame, predictors, roles, stated_types)
    if drawn is None:
        return rows
    return replace(rows, long=LongTable(drawn, frame.assign(**{named.target: rows.y}), named, predictors))


def _training_rows(
    source: str, frame: pd.DataFrame, predictors: list[str], roles: Roles, stated_types: dict[str, str]
) -> Labelled:
    if not predictors:
        raise RoughcutError(f"{source} has no column left to predict {roles.target!r} from.")
    # A copy holds its numbers in one block, which makes each later step far faster on a table wider than long.
    X = frame[predictors].copy() if len(predictors) > len(frame) else frame[predictors]
    rows = _with_roles(source, frame, X, roles)
    stated_type = stated_types.get(str(roles.target))
    kind = chosen_kind(rows.y, roles, stated_type)
    return replace(
        rows,
        kind=kind,
        why=why_chosen(rows.y, kind, roles, stated_type),
        time=frame[roles.time] if roles.time else None,
        keep_columns=tuple(name for name in stated_types if name in predictors),
        keep_classes=roles.target in stated_types and isinstance(kind, Classes),
    )


def roles_in_file(roles: Roles, file: TableFile) -> Roles:
    """The roles in the file's spelling. It then reads groups as categories, and weights and exposures as numbers."""
    found = roles.found_in(file.raw.source, file.raw.names, file.raw.target)
    found.named().expected_in(file)
    return found


def roles_in_frame(roles: Roles, frame: pd.DataFrame) -> Roles:
    """The roles in the frame's spelling."""
    if not all(isinstance(name, str) for name in frame.columns) or frame.columns.has_duplicates:
        raise RoughcutError("Each column of the frame needs a name of its own, as text.")
    return roles.found_in(FRAME, list(frame.columns), frame.attrs.get("target"))


def labelled_rows(source: str, frame: pd.DataFrame, X: pd.DataFrame, roles: Roles) -> Labelled:
    """The rows that have an outcome."""
    known = without_marks(frame[str(roles.target)])[0].notna().to_numpy()
    if known.any() and not known.all():
        Unlabelled.at(np.flatnonzero(~known)).note(value_for(roles.target))
        frame, X = frame[known], X[known]
    return _with_roles(source, frame, X, roles)


def _with_roles(source: str, frame: pd.DataFrame, X: pd.DataFrame, roles: Roles) -> Labelled:
    y = without_marks(frame[str(roles.target)])[0].infer_objects().rename(roles.target)
    if y.isna().all():
        raise RoughcutError(f"{source}: the target {roles.target!r} is empty in every row.")
    if y.dtype.kind == "f" and (y.dropna() % 1 == 0).all() and y.abs().max() < 2**53:
        # Gaps made floats of the classes 0 and 1.
        y = y.astype("Int64" if y.hasnans else "int64")
    weights = None
    if roles.weight:
        weights = frame[roles.weight].copy()
        weights.attrs["weight_kind"] = roles.weight_kind
    event, exposure, by = (frame[name] if name else None for name in (roles.event, roles.exposure, roles.by))
    groups = frame[list(roles.group)] if roles.group else None
    return Labelled(source, X, y, weights, groups, event=event, exposure=exposure, by=by)
