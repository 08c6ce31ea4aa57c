"""A comparison as CSV and as a page."""

import os
import re
from dataclasses import dataclass
from functools import partial

import pandas as pd

from roughcut._core.text import counted
from roughcut.evaluation import Comparison, Evaluation
from roughcut.evaluation import comparison_text as text
from roughcut.formats.csv_output import frame_csv
from roughcut.report.model_page.texts import as_typed, plain_name, without_cells

# The errors of other libraries start with their type.
_FOREIGN_ERROR = re.compile(r"([A-Za-z_]\w*):( |$)")


@dataclass(frozen=True)
class _Table:
    """One table's part of the page. `is_mean` says that each ROC curve is the mean over the classes."""

    name: str
    design: str
    rows: list[list[str]]
    marks: list[str]
    failures: list[tuple[str, str]]
    roc: str | None
    is_mean: bool


def comparison_csv(comparison: Comparison) -> bytes:
    return frame_csv(comparison.to_frame())


def write_comparison(path: str | os.PathLike[str], comparison: Comparison) -> None:
    """Write a comparison as one page that opens offline.

    It opens with a summary in words. Then come each table's figures, with the best method marked and any ROC curves,
    and the tests of whether the methods differ.

    Parameters
    ----------
    path : str or path
        The HTML file to write. An existing file is replaced.
    comparison : Comparison
        What `compare` gave.
    """
    from roughcut.report.rendering import render, save_page

    frame, scores, measure = comparison.to_frame(), comparison.scores(), comparison.measure
    wilcoxon, friedman = comparison.tests()
    page = render(
        "comparison.html",
        comparison=comparison,
        summary=text.summary_sentences(frame, scores, measure, wilcoxon, friedman),
        tables=[_table(comparison, name, frame[frame["table"] == name]) for name in comparison.tables],
        wilcoxon_title=text.wilcoxon_title(measure),
        wilcoxon=[] if wilcoxon is None else text.wilcoxon_rows(wilcoxon, measure),
        friedman=text.friedman_sentences(friedman, scores),
        few_tables=text.few_tables(scores),
        as_typed=as_typed,
        plain_name=plain_name,
        counted=counted,
    )
    save_page(page, path)


def _table(comparison: Comparison, name: str, figures: pd.DataFrame) -> _Table:
    from roughcut.report.plots import plot_roc
    from roughcut.report.rendering import image

    # Those that failed somewhere go last, so the others keep their colours from plot to plot.
    methods = sorted(comparison.methods, key={method for _, method in comparison.errors}.__contains__)
    results = {own: comparison.results[name, own] for own in methods if (name, own) in comparison.results}
    of_classes = {method: own for method, own in results.items() if isinstance(own, Evaluation)}
    return _Table(
        name=name,
        design=next((result.design for result in results.values()), ""),
        rows=text.comparison_rows(figures),
        marks=text.best_marks(figures.set_index("method")[comparison.measure.key]),
        failures=text.failures({pair: _shareable(error) for pair, error in comparison.errors.items()}, name),
        roc=image(partial(plot_roc, of_classes), (4.4, 3.6)) if of_classes else None,
        is_mean=any(result.positive is None for result in of_classes.values()),
    )


def _shareable(error: str) -> str:
    """Our own messages put cells in quotes. Another library's may hold them in any form."""
    if foreign := _FOREIGN_ERROR.match(error):
        return f"{foreign[1]}. Its message is left off, as it may quote the table."
    return without_cells(error, ())
