"""Comparing methods on tables that are files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from roughcut.evaluation import Comparison, compare
from roughcut.formats.options import ReadOptions
from roughcut.workflows.labelled import read_training
from roughcut.workflows.roles import Roles


def compare_files(
    methods: list[str], paths: list[str], options: ReadOptions, roles: Roles, targets: Sequence[str], **keywords: Any
) -> Comparison:
    """`compare`, with its `keywords`. Each file's target is the first of `targets` that it has."""
    short_names = [Path(path).name for path in paths]
    names = short_names if len(set(short_names)) == len(paths) else paths
    tables = [read_training(path, replace(options, missing_kinds=True), roles, targets) for path in paths]
    return compare(
        methods,
        {name: (rows.X, rows.y, rows.groups) for name, rows in zip(names, tables, strict=True)},
        keep_columns=sorted({name for rows in tables for name in rows.keep_columns}),
        keep_classes=any(rows.keep_classes for rows in tables),
        **keywords,
    )
