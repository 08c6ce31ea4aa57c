"""Labelled rows that are read for a model which is already fitted."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from roughcut._core.errors import RoughcutError, listing, note
from roughcut._core.text import printable
from roughcut.evaluation.merged import LongCheck, check_long, declared_target, with_other_columns
from roughcut.formats.options import ReadOptions, matching_name
from roughcut.formats.parts import finding
from roughcut.formats.parts.finding import parts_if_large
from roughcut.formats.parts.passes import header_of
from roughcut.formats.reading import open_table
from roughcut.rules import RuleSet
from roughcut.table import Table
from roughcut.table.measured import Counts, Survival
from roughcut.table.schema import Schema
from roughcut.table.target import Target
from roughcut.table.unread import is_path
from roughcut.workflows.labelled import FRAME, Labelled, labelled_rows, roles_in_file, roles_in_frame
from roughcut.workflows.roles import Roles, groups_as_in_fit, present_groups, weights_as_in_fit

# A smaller share of training rows in a test table hardly moves its score.
_TELLING_OVERLAP = 0.1


def read_testing(
    data: Any,
    options: ReadOptions,
    roles: Roles,
    model: RuleSet,
    *,
    if_present: bool = False,
    schema: Schema | None = None,
) -> Labelled:
    """The rows that have an outcome. With `if_present`, the table may lack the weight, the groups and `by`.

    A file is read by the `schema`, which by default is the model's.
    """
    schema = schema or model.schema
    roles = _with_the_targets_columns(roles, model.target)
    if isinstance(data, pd.DataFrame):
        roles = roles_in_frame(_settled(roles, model, FRAME, list(data.columns), if_present), data)
        return labelled_rows(FRAME, data, data[roles.predictors(list(data.columns))], roles)
    with open_table(data, _with_marks(options, schema)) as file:
        roles = roles_in_file(_settled(roles, model, file.raw.source, file.raw.names, if_present), file)
        X = with_other_columns(file.frame_by(schema), file, schema)
        file.expect({str(roles.target): declared_target(model)})
        frame = file.frame([name for name in file.raw.names if name in roles.describing_rows])
        if roles.by and roles.by not in frame:
            frame[roles.by] = X[roles.by] if roles.by in X else file.frame([roles.by])[roles.by]
    return labelled_rows(file.raw.source, frame, X, roles)


def check_if_long(
    data: Any, options: ReadOptions, roles: Roles, model: RuleSet, n_jobs: int | None, *, if_present: bool = False
) -> LongCheck | None:
    """The rows of a long table, merged by their scores. Any other is left to `read_testing`."""
    if not (parts := parts_if_large(data, _with_marks(options, model.schema), n_jobs)):
        return None
    file, roles = header_of(parts), _with_the_targets_columns(roles, model.target)
    source, names = file.raw.source, file.raw.names
    remembered = [name for name in model.grouped_by if matching_name(name, names)]
    if remembered and not roles.group and not 0 < parts.n_bytes <= finding.LARGE_BYTES:
        note(
            f"In fit, column {listing(remembered)} kept rows together. That needs all of {source} in memory, so here "
            "each row counts by itself, and the intervals are too narrow. Give --group to read it whole."
        )
        model = replace(model, grouped_by=())
    roles = roles_in_file(_settled(roles, model, source, names, if_present), file)
    return check_long(model, parts, roles.named(), roles.weight_kind)


def note_training_rows(learner: Any, tested: Labelled | LongCheck, is_same_table: bool) -> None:
    """Warn of a test table that the fitted learner has seen, in whole or in good part."""
    share = float(is_same_table)
    if not is_same_table and isinstance(tested, Labelled):
        with suppress(RoughcutError, TypeError):  # A column that no rule reads may hold anything.
            share = learner._seen_rows.share_seen(Table.of(tested.X))
    if share >= _TELLING_OVERLAP:
        how_many = "All" if share == 1 else f"About {min(share, 0.99):.0%} of"
        note(f"{how_many} the test table's rows are also training rows, so its figures are likely to be too good.")


def naming_table(evaluation: Any, data: Any) -> Any:
    """The evaluation of a model as it is, saying which file its rows came from."""
    if not is_path(data) or data == "-":
        return evaluation
    return replace(evaluation, design=f"{evaluation.design} of {printable(Path(data).name or str(data))}")


def _with_marks(options: ReadOptions, schema: Schema) -> ReadOptions:
    return replace(options, na=[*options.na, *dict.fromkeys(mark for own in schema for mark in own.form.marks)])


def _with_the_targets_columns(roles: Roles, target: Target) -> Roles:
    """By default, those that the model was fitted on."""
    roles = replace(roles, target=roles.target or target.name)
    if (roles.event and not isinstance(target, Survival)) or (roles.exposure and not isinstance(target, Counts)):
        raise RoughcutError(
            f"This model predicts {target.kind}, so it takes no --{'event' if roles.event else 'exposure'}."
        )
    if isinstance(target, Survival):
        if not (roles.event or target.event):
            raise RoughcutError("This model does not know the name of the column of events. Give it with --event.")
        return replace(roles, event=roles.event or target.event)
    return replace(roles, exposure=roles.exposure or target.exposure) if isinstance(target, Counts) else roles


def _settled(roles: Roles, model: RuleSet, source: str, names: list[str], if_present: bool) -> Roles:
    if not roles.weight and (column := weights_as_in_fit(model, source, names)):
        roles = replace(roles, weight=column.name, weight_kind=roles.weight_kind or column.kind)
    if not roles.group:
        roles = replace(roles, group=groups_as_in_fit(model, source, names))
    return _present(roles, source, names) if if_present else roles


def _present(roles: Roles, source: str, names: list[str]) -> Roles:
    """The roles without a weight, a group or a column to report by that the table lacks."""
    if roles.by and not matching_name(roles.by, names):
        note(f"{source} has no column {roles.by!r}, so it gets no figures by group.")
        roles = replace(roles, by=None)
    roles = replace(roles, group=present_groups(roles.group, source, names))
    if roles.weight and not matching_name(roles.weight, names):
        note(f"{source} has no column {roles.weight!r}, so each of its rows counts once.")
        return replace(roles, weight=None, weight_kind=None)
    return roles
