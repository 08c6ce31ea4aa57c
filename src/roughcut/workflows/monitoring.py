"""Watching new rows for drift, from a frame or from a file of any length."""

import operator
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.distribution import on_scheduler
from roughcut._core.errors import RoughcutError, check_number
from roughcut._core.progress import Progress
from roughcut.formats.options import ReadOptions, find_column, read_options
from roughcut.formats.parts.finding import parts_if_large
from roughcut.formats.parts.passes import Batch, add_up, header_of
from roughcut.formats.reading import open_table
from roughcut.monitoring import Drift
from roughcut.monitoring.bins import Bins
from roughcut.monitoring.counts import Counts, Part, count
from roughcut.monitoring.findings import findings_of
from roughcut.monitoring.stability import USUAL_LIMIT
from roughcut.report.fitted import rules_of
from roughcut.rules import RuleSet
from roughcut.table import Attribute, Column, label_text
from roughcut.table.reader import read_columns
from roughcut.table.schema import ColumnSchema, Schema
from roughcut.table.table import column_names
from roughcut.table.texts import Complaint
from roughcut.table.unread import is_path, is_unread
from roughcut.table.weights import read_weights, stated_kind
from roughcut.workflows.outputs import FilePath, check_outputs
from roughcut.workflows.roles import weights_as_in_fit


def monitor(
    rules: Any,
    X: Any,
    *,
    sample_weight: Any = None,
    weight_kind: str | None = None,
    limit: float | None = None,
    reading: Mapping[str, Any] | None = None,
    report: FilePath | None = None,
    n_jobs: int = -1,
    scheduler: str | None = None,
) -> Drift:
    """Compare new rows, without labels, with those that a model was fitted on, exactly as `roughcut monitor` does.

    It measures the population stability index (PSI) of the prediction and of each attribute that the rules use,
    each rule's share of the rows, new categories and missing values. The training rows are not needed, as a model
    holds their profile.

    Parameters
    ----------
    rules : RuleSet, fitted learner, str or path
        The model, or its file.
    X : table, str or path
        A frame, as `RuleSet.read` takes it, or a file. A CSV or Parquet file is read in batches, and so are a folder,
        a glob, an Arrow dataset, a lazy Polars frame and a Dask DataFrame.
    sample_weight : array-like of shape (n_rows,) or str, optional
        Each row's weight, or the name of the column that holds it. For a file, only a name.
    weight_kind : {"counts", "survey"}, optional
        What the weights are, which settles how much is put down to chance. By default, whole numbers are counts.
    limit : float, optional
        The PSI past which there is an alarm, unless chance explains it; by default 0.25. A model of which no PSI can
        be measured refuses a limit, as it could never be passed.
    reading : dict, optional
        How to read a file: keywords of `read_table`, such as `{"na": ["-999"]}`.
    report : str or path, optional
        Write one self-contained HTML page here.
    n_jobs : int, default=-1
        Cores that read the parts of a long table, or -1 for all. The result is the same.
    scheduler : str, optional
        Read those parts on the workers of the Dask scheduler at this address.

    Returns
    -------
    Drift
        The figures, with the worst first.

    Examples
    --------
    >>> from roughcut import WeightedRuleClassifier
    >>> X, y = {"age": [30, 40, 60, 70] * 50}, ["well", "well", "ill", "ill"] * 50
    >>> model = WeightedRuleClassifier(random_state=0).fit(X, y)
    >>> monitor(model, X).alarm, monitor(model, {"age": [40, 60, 70, 80] * 50}).alarm
    (False, True)
    """
    check_outputs([report], filter(is_path, [rules, X]))
    model = RuleSet.load(rules) if is_path(rules) else rules_of(rules, "monitor")
    options = read_options(reading, only_frames=not is_unread(X))
    if sample_weight is None and model.weighted_by and (column := weights_as_in_fit(model, *_header(X, options))):
        sample_weight, weight_kind = column.name, weight_kind or column.kind
    kind, limit = stated_kind(weight_kind, sample_weight), _checked_limit(limit, model)
    if is_unread(X):
        with on_scheduler(scheduler):
            counts = _counts_of_unread(model, X, options, sample_weight, n_jobs)
    else:
        counts = _total(model, [_part_of_frame(model, X, sample_weight)])
    drift = Drift(findings_of(model, counts, limit, kind))
    if report is not None:
        from roughcut.report.drift_page import write_drift

        write_drift(report, drift.findings)
    return drift


def _header(X: Any, options: ReadOptions) -> tuple[str, list[str]]:
    """What messages call the table, and its columns. A pipe can be read only once, so it shows none."""
    if not is_unread(X):
        return "the table", column_names(X)
    if is_path(X) and (str(X) == "-" or Path(X).is_fifo()):
        return "a pipe, without --weight,", []
    with open_table(X, options) as file:
        return file.raw.source, file.raw.names


def _checked_limit(limit: float | None, model: RuleSet) -> float:
    if limit is None:
        return USUAL_LIMIT
    check_number("limit", limit)
    if not (Bins.of_score(model) or any(own.profile for own in model.schema.used)):
        cause = "holds no profile of its training rows" if model.schema.used else "uses no column"
        raise RoughcutError(f"This model {cause}, so no PSI could pass a limit. Fit it again, or give no limit.")
    return float(limit)


def _total(model: RuleSet, parts: Iterable[Part]) -> Counts:
    return reduce(operator.add, (count(model, part) for part in parts))


def _part_of_frame(model: RuleSet, X: Any, sample_weight: Any) -> Part:
    columns, n_rows = read_columns(model.schema, X)
    if not n_rows:
        raise RoughcutError("There are no new rows to compare.")
    if isinstance(sample_weight, str):
        sample_weight = read_columns(_weight_schema(sample_weight), X)[0][sample_weight].floats()
    return Part(columns, read_weights(sample_weight, n_rows))


def _counts_of_unread(model: RuleSet, X: Any, options: ReadOptions, weight: Any, n_jobs: int) -> Counts:
    if not isinstance(weight, str | None):
        raise RoughcutError("For a file, sample_weight is the name of the column that holds the weights.")
    if not (parts := parts_if_large(X, options, n_jobs)):
        with closing(_parts_of_file(model, X, options, weight)) as batches:
            return _total(model, batches)
    name = None if weight is None else find_column(weight, parts.layout.names)
    columns = [*header_of(parts).names_for(model.schema), *filter(None, [name])]
    return add_up(parts, partial(_count_batch, model, name), columns, "monitoring")


def _count_batch(model: RuleSet, weight: str | None, batch: Batch) -> Counts:
    weights = read_weights(None, len(batch))
    if weight is not None:
        column = batch.columns(_weight_schema(weight))[weight]
        weights = _checked_weights(column, batch.file.raw.complaint(batch.first_row))
    return count(model, Part(batch.columns(model.schema), weights))


def _parts_of_file(model: RuleSet, path: FilePath, options: ReadOptions, weight: Any) -> Generator[Part, None, None]:
    with open_table(path, options) as file, Progress("monitoring") as progress:
        name = None if weight is None else find_column(weight, file.raw.names)
        schemas, n_rows = [model.schema] if name is None else [model.schema, _weight_schema(name)], 0
        for cells, (columns, *more) in file.batches_with_gaps(*schemas):
            if name is None:
                yield Part(columns, read_weights(None, len(cells)))
            else:
                yield Part(columns, _checked_weights(more[0][name], file.raw.complaint(n_rows)))
            n_rows += len(cells)
            progress.update(f"{n_rows:,} rows")
        if not n_rows:
            raise RoughcutError(f"{file.raw.source} has a header but no rows.")


def _weight_schema(name: str) -> Schema:
    return Schema((ColumnSchema(Attribute(name, "number"), used=True),))


def _checked_weights(column: Column, complaint: Complaint) -> Array:
    """Unlike a whole table, one batch may have no weight above zero, and its fault is named by its line."""
    weights = column.floats()
    if (bad := ~np.isfinite(weights) | (weights < 0)).any():
        row = int(bad.argmax())
        cell = "" if np.isnan(weights[row]) else label_text(weights[row])
        raise complaint(column.name, row, cell, "is not a weight, which must be finite and not negative.")
    return weights
