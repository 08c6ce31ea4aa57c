"""All that `roughcut predict` does: write a table out again, with a model's predictions added."""

from collections.abc import Mapping, Sequence
from contextlib import closing, nullcontext
from typing import Any, BinaryIO

from roughcut._core.errors import RoughcutError
from roughcut._core.files import atomic_file
from roughcut.formats.options import read_options
from roughcut.rules import RuleSet
from roughcut.rules.model.measured_answers import Extras
from roughcut.table import Label
from roughcut.table.unread import is_path, is_unread
from roughcut.workflows.outputs import FilePath, check_outputs, refuse_endings
from roughcut.workflows.prediction_csv import Wishes, prediction_csv

_NOT_CSV = (".xlsx", ".parquet", ".arff", ".gz", ".json")


def predict(
    model: RuleSet | FilePath,
    data: Any,
    output: FilePath | BinaryIO,
    *,
    explain: bool = False,
    reasons: int | None = None,
    towards: Label | None = None,
    changes_to: Label | None = None,
    fixed: str | Sequence[str] = (),
    interval: float | None = None,
    times: Sequence[float] | None = None,
    positive: Label | None = None,
    threshold: float | None = None,
    allow_unseen: bool = False,
    like_input: bool = False,
    reading: Mapping[str, Any] | None = None,
) -> None:
    """Write a file's rows as CSV with their predictions, exactly as `roughcut predict` does.

    The rows pass through in batches, so the file may be larger than memory. For a frame, use `RuleSet.predict`.

    Parameters
    ----------
    model : RuleSet, str or path
        The model, or its file.
    data : str or path
        A file, a folder or a glob. An Arrow dataset, a lazy Polars frame or a Dask DataFrame will do too.
    output : str, path or binary file
        Where to write. A named file is replaced only when all rows are done.
    explain : bool, default=False
        Add the rules behind each prediction.
    reasons : int, optional
        Add up to this many reasons. See `RuleSet.reasons`.
    towards : label, optional
        The class that the reasons push towards, or "higher" or "lower".
    changes_to : label, optional
        Add the least changes that reach this class, or a bound such as "<=100". See `RuleSet.changes`.
    fixed : str or list of str, default=()
        The columns that those changes must leave as they are.
    interval : float, optional
        For a number, add a range that holds this share of the true values.
    times : list of float, optional
        For survival, add the chance of being without the event at these times.
    positive : label, optional
        The class to find, in place of the model's own.
    threshold : float, optional
        The probability from which it is predicted, in place of the model's own.
    allow_unseen : bool, default=False
        Go on even if most rows hold a category that the model never saw.
    like_input : bool, default=False
        Write for a spreadsheet, with the input's separator and decimal mark.
    reading : dict, optional
        How to read the file: keywords of `read_table`.
    """
    if not is_unread(data):
        raise RoughcutError("predict reads a file or a folder. For a table in memory, use the model's own predict.")
    file: Any = output
    if is_path(output):
        check_outputs([file], [own for own in (model, data) if is_path(own)])
        refuse_endings(file, _NOT_CSV, "Write CSV, and use roughcut convert.")
    rules = model if isinstance(model, RuleSet) else RuleSet.load(model)
    rules = rules.with_threshold("same" if threshold is None else threshold, positive)
    wishes = Wishes(
        extras=Extras.of(rules, interval, times),
        explain=explain,
        allow_unseen=allow_unseen,
        terminal=not is_path(output) and file.isatty(),
        like_input=like_input,
        reasons=reasons,
        towards=towards,
        changes_to=changes_to,
        fixed=[fixed] if isinstance(fixed, str) else fixed,
    )
    pieces = prediction_csv(rules, data, read_options(reading), wishes)
    with closing(pieces), atomic_file(file) if is_path(output) else nullcontext(file) as destination:
        destination.writelines(pieces)
