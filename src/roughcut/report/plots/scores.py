"""Plots of how well a model predicts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from roughcut._core.arrays import Array
from roughcut._core.statistics import wilson_interval
from roughcut._core.text import amount
from roughcut.evaluation import Evaluation
from roughcut.evaluation.measures import heading_of
from roughcut.report.plots.style import COLOURS, GREY, class_colours, plain_text, prepared_axes
from roughcut.table import Label

_CURVE_POINTS = 400
_LINES = ("-", "--", ":")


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
    ax = prepared_axes(
        ax, xlabel="False alarms (1 - specificity)", ylabel="Found (sensitivity)", xlim=(0, 1), ylim=(0, 1.005)
    )
    ax.plot((0, 1), (0, 1), color=GREY, linestyle=":", linewidth=1)
    if isinstance(results, Evaluation) and results.positive is None:
        for at, colour in class_colours(results.classes, None, np.bincount(results.y, minlength=len(results.classes))):
            label = results.classes[at]
            ax.plot(*_class_curve(results, label), color=colour, label=plain_text(label))
    else:
        named = {"AUC": results} if isinstance(results, Evaluation) else results
        for number, (name, result) in enumerate(named.items()):
            points = _mean_curve(result) if result.positive is None else _class_curve(result, result.positive)
            colour, line = COLOURS[number % len(COLOURS)], _LINES[number // len(COLOURS) % len(_LINES)]
            ax.plot(*points, label=f"{plain_text(name)} {result.auc:.3f}", color=colour, linestyle=line)
    ax.legend(loc="lower right", frameon=False)
    ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    return ax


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
        The most bins of probability. They hold about equally many rows.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    column = result.probabilities.argmax(axis=1) if result.positive is None else result.classes.index(result.positive)
    probabilities, hits = result.probabilities[np.arange(len(result.y)), column], result.y == column
    edges = np.quantile(probabilities, np.arange(1, n_bins) / n_bins)
    _, bins = np.unique(np.searchsorted(edges, probabilities), return_inverse=True)
    predicted, observed = (
        np.bincount(bins, result.weights * own) / np.bincount(bins, result.weights) for own in (probabilities, hits)
    )
    low, high = np.array([wilson_interval(*pair) for pair in zip(observed, np.bincount(bins), strict=True)]).T
    top = min(1.0, 1.1 * max(predicted.max(), high.max()))
    what = "the likeliest class" if result.positive is None else f"class {plain_text(result.positive)}"
    ax = prepared_axes(
        ax,
        xlabel=f"Predicted probability of {what}",
        ylabel="Observed share",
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
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1, 0 if top > 0.05 else None))
    return ax


def plot_confusion(result: Evaluation, ax: Axes | None = None, threshold: float | None = None) -> Axes:
    """Plot the confusion matrix, shaded by the shares of each true class.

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
    counts = (result.point if threshold is None else result.at(threshold)).confusion.to_numpy()
    ax, labels = (
        prepared_axes(ax, xlabel="Predicted", ylabel="Actual"),
        [plain_text(label, 14) for label in result.classes],
    )
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    ax.set_xticks(range(len(labels)), labels, rotation=0 if len(labels) < 4 else 60)
    ax.set_yticks(range(len(labels)), labels)
    for (row, column), count in np.ndenumerate(counts) if len(labels) <= 12 else ():
        ax.text(
            column,
            row,
            amount(count),
            ha="center",
            va="center",
            color="white" if shares[row, column] > 0.6 else "black",
        )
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
    ax = prepared_axes(ax, xlabel="Rules", ylabel=f"Cross-validated {heading_of(key)}")
    ax.errorbar(scores["rules"], scores[key], scores[error], color=COLOURS[0], marker="o", markersize=4, elinewidth=0.8)
    return ax
