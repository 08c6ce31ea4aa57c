"""The report of a fit, with the notes that were given on the way."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from roughcut._core.errors import RoughcutWarning
from roughcut.formats.parts.named import Training
from roughcut.workflows.fit_result import FitResult
from roughcut.workflows.outputs import FilePath


@contextmanager
def recorded_notes(wanted: bool = True) -> Iterator[list[str]]:
    """Lists each note, even one that the caller has silenced. The caller still gets them as it has asked to."""
    notes: list[str] = []
    if not wanted:
        yield notes
        return
    filters, show = list(warnings.filters), warnings.showwarning

    def record(message: Warning | str, category: type[Warning], filename: str, lineno: int, *more: Any) -> None:
        if issubclass(category, RoughcutWarning):
            notes.append(str(message))
        with warnings.catch_warnings():
            warnings.filters, warnings.showwarning = filters, show
            warnings.warn_explicit(message, category, filename, lineno)

    with warnings.catch_warnings(action="always", category=RoughcutWarning):
        warnings.showwarning = record  # type: ignore[assignment]
        yield notes


def write_fit_report(
    path: FilePath, result: FitResult, rows: Training, notes: Sequence[str], ignored: Sequence[str]
) -> None:
    from roughcut.report.page import write_report  # Only a fit with a report needs all that it imports.

    write_report(
        path,
        result.learner,
        rows.X,
        rows.y,
        exposure=rows.exposure,
        evaluation=result.evaluation,
        test=result.test,
        sample_weight=rows.sample_weight,
        source=Path(result.source).name,
        notes=notes,
        ignored=ignored,
        words=result.words,
    )
