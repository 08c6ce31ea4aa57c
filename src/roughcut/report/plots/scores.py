"""Plots of how well a model predicts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from roughcut._core.arrays import Array
from roughcut._core.errors import check_count
from roughcut._core.text import amount, counted
from roughcut.evaluation import Evaluation
from roughcut.evaluation.class_order import in_order
from roughcut.evaluation.comparison_text import distinct_texts
from roughcut.evaluation.measures import heading_of
from roughcut.report.calibration import calibration_bands
from roughcut.report.plots.layout import (
    SMALLEST_LETTERS,
    grow,
    height_lost_to,
    legend_under_diagonal,
    letter_size,
    name_columns,
    name_rows,
    number_ticks,
    percent_ticks,
    plot_width,
    set_titles,
)
from roughcut.report.plots.names import readable, width_of
from roughcut.report.plots.style import COLOURS, GREY, N_LINE_STYLES, line_style, prepared_axes
from roughcut.table import Label

_CURVE_POINTS = 400
# A confusion matrix of more classes is only shaded.
_MOST_COUNTED = 15


def plot_roc(results: Evaluation | Mapping[str, Evaluation], ax: Axes | None = None) -> Axes:
    """Plot the ROC curve of one evaluation, or those of several.

    With more than two classes, one evaluation gives a curve for each class, and several give each one's mean curve.

    Parameters
    ----------
    results : Evaluation or dict of {str: Evaluation}
        What `evaluate` gave, alone or by the name to show.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    ax = prepared_axes(ax, "1 - specificity (false alarms)", "Sensitivity", xlim=(0, 1), ylim=(0, 1.005))
    ax.plot((0, 1), (0, 1), color=GREY, linestyle=":", linewidth=1)
    if isinstance(results, Evaluation) and results.positive is None:
        _draw_class_curves(ax, results)
    else:
        named, lines = {"AUC": results} if isinstance(results, Evaluation) else results, []
        for number, result in enumerate(named.values()):
            points = _mean_curve(result) if result.positive is None else _class_curve(result, result.positive)
            lines += ax.plot(*points, **line_style(number))
        scores = distinct_texts("auc", [result.auc for result in named.values()])
        legend_under_diagonal(ax, lines, list(map(readable, named)), [f" {score}" for score in scores])
    percent_ticks(ax.xaxis, 6)
    percent_ticks(ax.yaxis, 6)
    return ax


def _draw_class_curves(ax: Axes, result: Evaluation) -> None:
    """Every tested class has a curve. If there are more than can be told apart, the smallest are grey."""
    sizes = np.bincount(result.y, minlength=len(result.classes))
    tested = [at for at in in_order(len(sizes), result.ranks) if sizes[at]]
    largest = np.argsort(-sizes, kind="stable")[:N_LINE_STYLES]
    lines, names, grey = list[Any](), list[str](), list[Any]()
    for at in tested:
        points = _class_curve(result, result.classes[at])
        if at in largest:
            lines += ax.plot(*points, **line_style(len(lines)))
            names.append(readable(result.classes[at]))
        else:
            grey += ax.plot(*points, color=GREY, linewidth=0.5, zorder=1)
    if grey:
        lines.append(grey[0])
        names.append(counted(len(grey), "other"))
    legend_under_diagonal(ax, lines, names, [""] * len(names))


def _class_curve(result: Evaluation, label: Label) -> tuple[Array, Array]:
    """One class's rates of false alarms and of finds, thinned to as many points as can be seen."""
    roc = result.roc_of(label)
    roc = roc.iloc[np.unique(np.linspace(0, len(roc) - 1, _CURVE_POINTS).astype(int))]
    return 1 - roc["specificity"].to_numpy(), roc["sensitivity"].to_numpy()


def _mean_curve(result: Evaluation) -> tuple[Array, Array]:
    false_alarms = np.linspace(0, 1, 101)
    curves = [_class_curve(result, result.classes[at]) for at in np.unique(result.y)]
    return false_alarms, np.mean([np.interp(false_alarms, *curve) for curve in curves], axis=0)


def plot_calibration(result: Evaluation, ax: Axes | None = None, n_bins: int = 10) -> Axes:
    """Plot the predicted probability against how often it came true, with 95% intervals.

    Parameters
    ----------
    result : Evaluation
        What `evaluate` gave.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.
    n_bins : int, default=10
        The most bins of probability. They hold about equally many rows, by their row weights.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    check_count("n_bins", n_bins)
    bands = calibration_bands(result, n_bins)[::-1]
    predicted, observed, low, high = (bands[name].to_numpy() for name in ("predicted", "actual", "low", "high"))
    top = min(1.0, 1.1 * max(predicted.max(), high.max()))
    what = "the likeliest class" if result.positive is None else f"class {readable(result.positive)}"
    ax = prepared_axes(
        ax,
        f"Predicted probability of {what}",
        "Observed share",
        xlim=(-0.01 * top, 1.01 * top),
        ylim=(-0.01 * top, 1.01 * top),
    )
    ax.plot((0, 1), (0, 1), color=GREY, linestyle=":", linewidth=1)
    ax.errorbar(
        predicted,
        observed,
        (observed - low, high - observed),
        color=COLOURS[0],
        marker="o",
        markersize=4,
        elinewidth=0.8,
    )
    percent_ticks(ax.xaxis)
    percent_ticks(ax.yaxis)
    return ax


def plot_confusion(result: Evaluation, ax: Axes | None = None, threshold: float | None = None) -> Axes:
    """Plot the confusion matrix, shaded by the shares of each true class. Ordered classes keep their order.

    Parameters
    ----------
    result : Evaluation
        What `evaluate` gave.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.
    threshold : float, default=None
        For two classes, a threshold to use in place of the model's.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    confusion = (result.point if threshold is None else result.at(threshold)).confusion
    counts, names = confusion.to_numpy(), list(map(readable, confusion.index))
    ax, size = prepared_axes(ax, up="Actual"), letter_size()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    # As a multiple of the size of its letters.
    cell = max(width_of(amount(count), 1) for count in np.unique(counts)) + 0.4
    wanted = len(names) * max(1.2 * size, 0.8 * size * cell if len(names) <= _MOST_COUNTED else 0)
    # The names of the rows, and their title, take up to about half of the width.
    grow(ax, width=wanted + min(max(width_of(name, size) for name in names), wanted) + 4.5 * size)
    width = name_rows(ax, names, taken=height_lost_to(ax, names))
    name_columns(ax, names, width)
    set_titles(ax, "Predicted", width=width)
    size = min(size, width / len(names) / cell, letter_size(ax.get_yticklabels()[0].get_fontsize()))
    if size >= SMALLEST_LETTERS and len(ax.get_yticks()) == len(names) <= _MOST_COUNTED:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.6 else "black" if count else GREY
            ax.text(column, row, amount(count), ha="center", va="center", color=colour, fontsize=size, in_layout=False)
    return ax


def plot_sizes(scores: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot the cross-validated score against the number of rules, with one standard error to each side.

    Parameters
    ----------
    scores : DataFrame
        What `score_by_size` gave.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    error = next(str(name) for name in scores.columns if str(name).endswith("_se"))
    key = error.removesuffix("_se")
    ax = prepared_axes(ax, "Rules", f"Cross-validated {heading_of(key)}")
    ax.errorbar(scores["rules"], scores[key], scores[error], color=COLOURS[0], marker="o", markersize=4, elinewidth=0.8)
    number_ticks(ax.xaxis, plot_width(ax), whole=True)
    number_ticks(ax.yaxis)
    return ax
