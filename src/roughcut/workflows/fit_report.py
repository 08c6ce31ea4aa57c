"""The report of a fit."""

from collections.abc import Sequence

from roughcut.formats.parts.named import Training
from roughcut.workflows.fit_result import FitResult
from roughcut.workflows.outputs import FilePath
from roughcut.workflows.page_notes import source_on_page


def write_fit_report(
    path: FilePath, result: FitResult, rows: Training, notes: Sequence[str], ignored: Sequence[str]
) -> None:
    from roughcut.report.page import write_report  # Only a fit with a report needs all that it imports.

    guess = [f"The kind of target was guessed. {result.why}"] if result.why else []
    write_report(
        path,
        result.learner,
        rows.X,
        rows.y,
        exposure=rows.exposure,
        evaluation=result.evaluation,
        test=result.test,
        sample_weight=rows.sample_weight,
        source=source_on_page(result.source),
        notes=[*guess, *notes],
        ignored=ignored,
        words=result.words,
    )
