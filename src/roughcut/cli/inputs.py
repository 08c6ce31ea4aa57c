"""From the files and column options of a command to labelled rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from roughcut._core.errors import RoughcutError, check_choice, listing, note
from roughcut._core.text import counted
from roughcut.cli.options import Roles, Types
from roughcut.cli.reading_options import Reading
from roughcut.formats.options import find_column, matching_name
from roughcut.formats.raw import Declared
from roughcut.formats.reading import TableFile, open_table
from roughcut.table.column import without_marks

# A target of whole numbers with more values than this is a quantity, not a set of classes.
_MOST_NUMBERED_CLASSES = 20


@dataclass(frozen=True)
class Labelled:
    """`keep_columns` and `keep_classes` are what the user's types say to the learners' guards."""

    source: str
    X: pd.DataFrame
    y: pd.Series
    sample_weight: pd.Series | None
    groups: pd.DataFrame | None
    time: pd.Series | None = None
    keep_columns: tuple[str, ...] = ()
    keep_classes: bool = False


def read_training(
    data: str,
    reading: Reading,
    roles: Roles,
    types: Types,
    missing_kinds: bool = False,
    targets: Sequence[str] = (),
    time: str | None = None,
) -> Labelled:
    """Every row of the file, with or without a class, so that notes can name rows by their place in it.

    `targets` are names of which the first that the file has is its target.
    """
    options = types.options()
    with open_table(data, reading.options(missing_kinds=missing_kinds, **options)) as file:
        names = file.raw.names
        present = [name for name in targets if matching_name(name, names)]
        if present or (targets and not file.raw.target):
            roles = replace(roles, target=(present or targets)[0])
        roles, time = resolved_roles(roles, file), time and find_column(time, names)
        ignored = [find_column(name, names) for name in types.ignore or ()]
        if roles.target in ignored:
            raise RoughcutError(f"Column {roles.target!r} is the target, so it cannot be ignored.")
        taken = [roles.target, roles.weight, *(roles.group or ())]
        predictors = set(file.without_ignored([name for name in names if name not in (*ignored, *taken)]))
        frame = file.frame([name for name in names if name in predictors or name in (*taken, time)])
    X = frame[[name for name in frame.columns if name in predictors]]
    if not X.shape[1]:
        raise RoughcutError(f"{file.raw.source} has no column left to predict {roles.target!r} from.")
    typed = {find_column(name, names): kind for name, kind in options["types"].items()}
    typed |= {find_column(name, names): "ordered" for name in options["ordered"]}
    rows = _with_roles(file.raw.source, frame, X, roles)
    _refuse_a_quantity(rows.y, typed.get(str(roles.target)))
    return replace(
        rows,
        time=frame[time] if time else None,
        keep_columns=tuple(name for name in typed if name in predictors),
        keep_classes=roles.target in typed,
    )


def resolved_roles(roles: Roles, file: TableFile) -> Roles:
    """The roles in the file's own spelling, each for a different column."""
    names, target = file.raw.names, roles.target or file.raw.target
    if target is None:
        raise RoughcutError(
            f"{file.raw.source} does not say which column to predict. Name it with --target. The columns "
            f"are {listing(names, 12)}."
        )
    group = list(dict.fromkeys(find_column(name, names) for name in roles.group or ()))
    if roles.weight_kind is not None:
        check_choice("--weight-kind", roles.weight_kind, ("counts", "survey"))
        if not roles.weight:
            raise RoughcutError("--weight-kind says what the column of --weight means. Name that column too.")
    weight = roles.weight and find_column(roles.weight, names)
    found = replace(roles, target=find_column(target, names), group=group, weight=weight)
    if found.target in (*group, found.weight) or found.weight in group:
        raise RoughcutError("A column can be only one of the target, the weight and a group.")
    file.expect(
        {name: Declared("category") for name in group} | ({found.weight: Declared("number")} if found.weight else {})
    )
    return found


def labelled_rows(source: str, frame: pd.DataFrame, X: pd.DataFrame, roles: Roles) -> Labelled:
    """The rows that have a class."""
    known = without_marks(frame[str(roles.target)])[0].notna().to_numpy()
    if known.any() and not known.all():
        note(f"Left out {counted(int((~known).sum()), 'row')} without a value for {roles.target!r}.")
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
    return Labelled(source, X, y, weights, frame[roles.group] if roles.group else None)


def _refuse_a_quantity(y: pd.Series, stated_type: str | None) -> None:
    if stated_type == "number":
        found = "is a number, as --type says"
    elif stated_type is None and y.dtype.kind in "iu" and y.nunique() > _MOST_NUMBERED_CLASSES:
        found = f"looks like a number: it has {y.nunique():,} different whole values"
    else:
        return
    raise RoughcutError(
        f"The target {y.name!r} {found}. Rules predict classes, so cut it into a few ranges first. If its values "
        f"are classes, give --type {y.name}=category."
    )
