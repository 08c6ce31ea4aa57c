"""A comparison as CSV and as a page."""

import os
from functools import partial

from roughcut.evaluation import Comparison, Evaluation
from roughcut.evaluation.comparison_text import FEW_TABLES, comparison_rows, friedman_sentences, wilcoxon_rows
from roughcut.formats.csv_output import frame_csv


def comparison_csv(comparison: Comparison) -> bytes:
    return frame_csv(comparison.to_frame())


def write_comparison(path: str | os.PathLike[str], comparison: Comparison) -> None:
    """Write a comparison as one page that opens offline.

    It shows each table's figures and any ROC curves, and the tests of whether the methods differ.

    Parameters
    ----------
    path : str or path
        The HTML file to write. An existing file is replaced.
    comparison : Comparison
        What `compare` gave.
    """
    from roughcut.report.plots import plot_roc
    from roughcut.report.rendering import image, render, save_page

    frame, tables = comparison.to_frame(), []
    # Those that failed somewhere go last, so the others keep their colours from plot to plot.
    methods = sorted(comparison.methods, key={method for _, method in comparison.errors}.__contains__)
    for table in comparison.tables:
        results = {own: comparison.results[table, own] for own in methods if (table, own) in comparison.results}
        errors = {method: error for (own, method), error in comparison.errors.items() if own == table}
        of_classes = {method: own for method, own in results.items() if isinstance(own, Evaluation)}
        roc = of_classes and image(partial(plot_roc, of_classes), (4.4, 3.8))
        design = next((result.design for result in results.values()), "")
        tables.append(
            {
                "name": table,
                "rows": comparison_rows(frame[frame["table"] == table]),
                "roc": roc,
                "errors": errors,
                "design": design,
            }
        )
    wilcoxon, friedman = comparison.tests()
    page = render(
        "comparison.html",
        comparison=comparison,
        tables=tables,
        wilcoxon=wilcoxon is not None and wilcoxon_rows(wilcoxon, comparison.measure),
        friedman=friedman_sentences(friedman) if friedman else [],
        few_tables=FEW_TABLES,
    )
    save_page(page, path)
