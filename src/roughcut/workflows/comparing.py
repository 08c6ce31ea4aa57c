"""Comparing methods on tables that are files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from roughcut._core.errors import RoughcutError, note
from roughcut.evaluation import Comparison, compare
from roughcut.evaluation.compared import one_kind
from roughcut.formats.options import ReadOptions
from roughcut.table.measured import with_exposure
from roughcut.table.measured_reading import read_events, read_numbers
from roughcut.workflows.directions import with_directions
from roughcut.workflows.labelled import Labelled, read_training
from roughcut.workflows.roles import Roles

_USUAL_METHODS = {"classes": ["weighted", "rough-set", "tree", "logistic", "boosting"]}
_USUAL_FOR_OTHERS = ["weighted", "tree", "linear", "boosting"]


def compare_files(
    methods: list[str],
    paths: list[str],
    options: ReadOptions,
    roles: Roles,
    targets: Sequence[str],
    positive: str | None,
    preferences: Mapping[str, str] | None = None,
    **keywords: Any,
) -> Comparison:
    """`compare`, with its `keywords`. Each file's target is the first of `targets` that it has."""
    if preferences and methods and "dominance" not in methods:
        raise RoughcutError("--gain and --cost are for the method dominance. Add --method dominance.")
    short_names = [Path(path).name for path in paths]
    names = short_names if len(set(short_names)) == len(paths) else paths
    read = [read_training(path, replace(options, missing_kinds=True), roles, targets) for path in paths]
    if preferences or "dominance" in methods:
        read = [with_directions(rows, preferences, required=True) for rows in read]
    tables = dict(zip(names, read, strict=True))
    kind = one_kind({name: rows.kind for name, rows in tables.items()})
    for name, rows in tables.items():
        if rows.why and kind.task != "classes":
            note(f"The target of {name}: {rows.why}")
    return compare(
        methods or _USUAL_METHODS.get(kind.task, _USUAL_FOR_OTHERS) + ["dominance"] * bool(preferences),
        {name: (rows.X, _outcomes(rows, positive), rows.groups) for name, rows in tables.items()},
        loss={"number": roles.loss or "squared", "counts": "poisson"}.get(kind.task),
        keep_columns=sorted({name for rows in read for name in rows.keep_columns}),
        keep_classes=any(rows.keep_classes for rows in read),
        **keywords,
    )


def _outcomes(rows: Labelled, positive: str | None) -> Any:
    """Numbers that the user has called classes stay so. `positive` is the value that marks an event."""
    if rows.event is not None:
        return np.column_stack([read_numbers(rows.y, "time"), read_events(rows.event, positive)[0]])
    if positive is not None:
        raise RoughcutError("In compare, --positive names the value that marks an event. Give --event with it.")
    return rows.y.astype("category") if rows.keep_classes else with_exposure(rows.outcomes, rows.exposure)
