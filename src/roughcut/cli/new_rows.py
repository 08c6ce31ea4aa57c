"""Files that are read for a saved model, or to be converted."""

import warnings
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

import pandas as pd

from roughcut._core.errors import RoughcutError, RoughcutWarning
from roughcut.cli.inputs import Labelled, labelled_rows, resolved_roles
from roughcut.cli.options import Roles, Types
from roughcut.cli.reading_options import Reading
from roughcut.formats.options import find_column
from roughcut.formats.raw import Declared
from roughcut.formats.reading import TableFile, open_table
from roughcut.rules import RuleSet
from roughcut.table import label_text


def read_testing(data: str, reading: Reading, roles: Roles, model: RuleSet) -> Labelled:
    marks = dict.fromkeys(mark for own in model.schema for mark in own.form.marks)
    with open_table(data, replace(reading, na=[*(reading.na or ()), *marks]).options()) as file:
        roles = resolved_roles(replace(roles, target=roles.target or model.target.name), file)
        X = _with_other_columns(file.frame_by(model.schema), file, model)
        kinds = {type(label) for label in model.classes}
        kind = "boolean" if kinds == {bool} else "category" if str in kinds else "number"
        file.expect({str(roles.target): Declared(kind, tuple(map(label_text, model.classes)))})
        frame = file.frame(
            [name for name in file.raw.names if name in (roles.target, roles.weight, *(roles.group or ()))]
        )
    return labelled_rows(file.raw.source, frame, X, roles)


def _with_other_columns(X: pd.DataFrame, file: TableFile, model: RuleSet) -> pd.DataFrame:
    """Columns that no rule uses can show that rows are copies or units, but must not stop them from being scored."""
    others = [own.name for own in model.schema if not own.used and own.name in file.raw.names]
    with suppress(RoughcutError), warnings.catch_warnings(action="ignore", category=RoughcutWarning):
        return X.assign(**file.frame(others)) if others else X
    return X


def read_whole(data: str, reading: Reading, types: Types, target: str | None, keep_numerals: bool) -> pd.DataFrame:
    with open_table(data, reading.options(missing_kinds=True, **types.options())) as file:
        ignored = [find_column(name, file.raw.names) for name in types.ignore or ()]
        if len(set(ignored)) == len(file.raw.names):
            raise RoughcutError("Every column is ignored, so there is nothing to write.")
        frame = file.faithful_frame([name for name in file.raw.names if name not in ignored], keep_numerals)
    if target is not None:
        frame.attrs["target"] = find_column(target, frame.columns)
    return frame


def open_for_predicting(data: str, reading: Reading) -> AbstractContextManager[TableFile]:
    return open_table(data, reading.options(keep_empty_rows=True))
