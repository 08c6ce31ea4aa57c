"""Matplotlib plots. Each draws on `ax`, or on a new figure's, and returns it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from roughcut._core.errors import RoughcutError
from roughcut._core.text import amount, printable
from roughcut.evaluation import Evaluation
from roughcut.evaluation.held_out import cases_for
from roughcut.report import profile
from roughcut.rules import RuleSet
from roughcut.rules.grammar import outcome_text
from roughcut.table import Cases, Label, label_text
from roughcut.table.attribute import DATE_RANGE

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from roughcut.search import SearchResult

__all__ = [
    "plot_calibration",
    "plot_confusion",
    "plot_convergence",
    "plot_cuts",
    "plot_importances",
    "plot_regions",
    "plot_roc",
    "plot_rules",
    "plot_sizes",
]

# Safe for colour-blind readers. With two classes, the positive one is orange.
COLOURS = ("#2563a8", "#d2600f", "#0b8a6b", "#b0559b", "#5aa9dd", "#b58b00", "#555555", "#8a5a2b")
_GREY = "#98a2ad"
_CURVE_POINTS = 400
_FEW_BARS = 8


def _text(label: Any, limit: int = 28) -> str:
    """Users' text, kept from being read as a formula or, in a legend, hidden."""
    text = printable(label_text(label))
    text = text if len(text) <= limit else text[: limit - 1] + "\N{HORIZONTAL ELLIPSIS}"
    return ("\N{HAIR SPACE}" if text.startswith("_") else "") + text.replace("$", r"\$")


def _axes(ax: Axes | None, **labels: Any) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.set(**labels)
    return ax


def _shown_classes(classes: tuple[Label, ...], positive: Label | None, sizes: Any) -> list[tuple[int, str]]:
    order = sorted(
        np.argsort(-np.asarray(sizes), kind="stable")[: len(COLOURS)], key=lambda at: (classes[at] == positive, at)
    )
    return list(zip(order, COLOURS, strict=False))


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
    ax = _axes(ax, xlabel="False alarms (1 - specificity)", ylabel="Found (sensitivity)", xlim=(0, 1), ylim=(0, 1.005))
    ax.plot((0, 1), (0, 1), color=_GREY, linestyle=":", linewidth=1)

    def curve(result: Evaluation, label: Label) -> tuple[Any, Any]:
        roc = result.roc_of(label)
        roc = roc.iloc[np.unique(np.linspace(0, len(roc) - 1, _CURVE_POINTS).astype(int))]
        return 1 - roc["specificity"].to_numpy(), roc["sensitivity"].to_numpy()

    if isinstance(results, Evaluation) and results.positive is None:
        for at, colour in _shown_classes(results.classes, None, np.bincount(results.y, minlength=len(results.classes))):
            ax.plot(*curve(results, results.classes[at]), color=colour, label=_text(results.classes[at]))
    else:
        for number, (name, result) in enumerate(
            ({"AUC": results} if isinstance(results, Evaluation) else results).items()
        ):
            if result.positive is None:
                grid = np.linspace(0, 1, 101)
                points = (
                    grid,
                    np.mean(
                        [np.interp(grid, *curve(result, result.classes[at])) for at in np.unique(result.y)], axis=0
                    ),
                )
            else:
                points = curve(result, result.positive)
            style: Any = {
                "color": COLOURS[number % len(COLOURS)],
                "linestyle": ("-", "--", ":")[number // len(COLOURS) % 3],
            }
            ax.plot(*points, label=f"{_text(name)} {result.auc:.3f}", **style)
    ax.legend(loc="lower right", frameon=False)
    ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    return ax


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
    from roughcut._core.statistics import wilson_interval

    column = result.probabilities.argmax(axis=1) if result.positive is None else result.classes.index(result.positive)
    chances, hits = result.probabilities[np.arange(len(result.y)), column], result.y == column
    bins = np.unique(
        np.searchsorted(np.quantile(chances, np.arange(1, n_bins) / n_bins), chances), return_inverse=True
    )[1]
    predicted, observed = (
        np.bincount(bins, result.weights * own) / np.bincount(bins, result.weights) for own in (chances, hits)
    )
    low, high = np.array([wilson_interval(*pair) for pair in zip(observed, np.bincount(bins), strict=True)]).T
    top = min(1.0, 1.1 * max(predicted.max(), high.max()))
    what = "the likeliest class" if result.positive is None else f"class {_text(result.positive)}"
    ax = _axes(
        ax,
        xlabel=f"Predicted probability of {what}",
        ylabel="Observed share",
        xlim=(-0.01 * top, 1.01 * top),
        ylim=(-0.01 * top, 1.01 * top),
    )
    ax.plot((0, 1), (0, 1), color=_GREY, linestyle=":", linewidth=1)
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
    ax, labels = _axes(ax, xlabel="Predicted", ylabel="Actual"), [_text(label, 14) for label in result.classes]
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


def plot_cuts(model: Any, X: Any, y: Any, attribute: str, ax: Axes | None = None) -> Axes:
    """Plot one attribute's distribution within each class, with the cuts that the rules make on it.

    Parameters
    ----------
    model : RuleSet or fitted learner of rules
        The model.
    X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
        Rows with the model's columns.
    y : array-like of shape (n_samples,)
        Their classes.
    attribute : str
        The column to show.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    rules = _rules_of(model)
    return draw_cuts(rules, cases_for(rules, X, y), attribute, ax)


def draw_cuts(model: RuleSet, cases: Cases, attribute: str, ax: Axes | None) -> Axes:
    column = cases.table.columns[cases.table.position(attribute)]
    cuts = profile.cuts_of(profile.conditions_by_attribute(model).get(column.name, []))
    found, shown = (
        profile.distribution(column, cases, cuts),
        _shown_classes(cases.classes, model.positive, cases.counts),
    )
    ax, scale = (
        _axes(ax, xlabel=_text(column.name, 45), ylabel="Share of the class"),
        86400 if column.attribute.kind == "date" else 1,
    )
    for number, (at, colour) in enumerate(shown):
        name, width = _text(outcome_text(model.target.name, cases.classes[at]), 20), 0.8 / len(shown)
        if found.edges is None or len(found.edges) <= _FEW_BARS:
            places = np.arange(len(found.labels)) if found.edges is None else found.edges[1:] - 0.5
            ax.bar(places - 0.4 + (number + 0.5) * width, found.shares[:, at], width, color=colour, label=name)
        else:
            ax.stairs(found.shares[:, at], found.edges / scale, fill=True, color=colour, alpha=0.22)
            ax.stairs(found.shares[:, at], found.edges / scale, color=colour, label=name)
    if found.edges is None:
        slanted = sum(map(len, found.labels)) > 30
        ax.set_xticks(
            range(len(found.labels)),
            [_text(own, 12) for own in found.labels],
            rotation=40 * slanted,
            ha="right" if slanted else "center",
        )
    elif scale > 1:
        ax.xaxis_date()
        ax.set_xlim(np.clip(found.edges[[0, -1]], DATE_RANGE[0], DATE_RANGE[1] - scale) / scale)
        ax.tick_params(axis="x", rotation=30)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=len(found.edges) <= _FEW_BARS))
    ax.vlines(
        np.array(cuts) / scale,
        0,
        1,
        "#1c2733",
        "dashed",
        transform=ax.get_xaxis_transform(),
        linewidth=0.9,
        alpha=min(1, 12 / max(len(cuts), 1) + 0.05),
    )
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    ax.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.legend(
        frameon=False,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=min(len(shown), 3),
        fontsize="small",
        borderaxespad=0,
    )
    return ax


def plot_regions(model: Any, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Plot each class's lower approximation, boundary and outside, in the granules that the conditions make.

    Parameters
    ----------
    model : RuleSet or fitted learner of rules
        The model.
    X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
        Rows with the model's columns.
    y : array-like of shape (n_samples,)
        Their classes.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    rules = _rules_of(model)
    return draw_regions(profile.regions(rules, cases_for(rules, X, y)), ax)


def draw_regions(regions: pd.DataFrame, ax: Axes | None) -> Axes:
    ax, regions, start = _axes(ax, xlabel="Share of all rows", xlim=(0, 1)), regions.iloc[:20][::-1], np.zeros(1)
    for name, title, colour in (
        ("lower", "surely", COLOURS[0]),
        ("boundary", "possibly", "#a9c7e6"),
        ("outside", "surely not", "#e3e7ec"),
    ):
        ax.barh(range(len(regions)), regions[name], 0.6, start, color=colour, label=title)
        start = start + regions[name].to_numpy()
    ax.set_yticks(range(len(regions)), [_text(label, 16) for label in regions.index])
    ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    ax.legend(
        frameon=False,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=3,
        fontsize="small",
        borderaxespad=0,
        columnspacing=1,
    )
    return ax


def plot_convergence(search: Any, ax: Axes | None = None) -> Axes:
    """Plot the best fitness so far against the choices of cuts tried.

    Parameters
    ----------
    search : SearchResult or fitted estimator
        The result of a search, or a model that has one as ``search_``.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    result: SearchResult | None = getattr(search, "search_", search)
    if not hasattr(result, "history") or result is None:
        raise RoughcutError("This model's cuts came from no search, so there is no convergence to plot.")
    ax = _axes(ax, xlabel="Choices of cuts tried", ylabel="Best fitness so far")
    ax.step(*result.history.T, where="post", color=COLOURS[0])
    return ax


def plot_importances(model: Any, ax: Axes | None = None, most: int = 10) -> Axes:
    """Plot the attributes with the largest shares of the rules' influence.

    Parameters
    ----------
    model : RuleSet or fitted learner of rules
        The model.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.
    most : int, default=10
        The most attributes to show.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    shares = _rules_of(model).importances()
    shares, ax = shares[shares > 0].iloc[:most][::-1], _axes(ax, xlabel="Share of the rules' influence")
    ax.barh(range(len(shares)), shares, 0.6, color=COLOURS[0])
    ax.set_yticks(range(len(shares)), [_text(name, 22) for name in shares.index])
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    return ax


def plot_rules(model: Any, ax: Axes | None = None, figure: str = "weight", most: int = 30) -> Axes:
    """Plot a bar for each rule, by its number.

    Parameters
    ----------
    model : RuleSet or fitted learner of rules
        The model.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.
    figure : str, default="weight"
        What the bars show: any numeric column of `RuleSet.to_frame`.
    most : int, default=30
        The most rules to show, from the first.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    frame, ax = _rules_of(model).to_frame().iloc[:most], _axes(ax, xlabel=figure, ylabel="Rule")
    ax.barh(frame["rule"], frame[figure], 0.6, color=[COLOURS[int(value > 0)] for value in frame[figure]])
    ax.set_yticks(frame["rule"])
    ax.invert_yaxis()
    return ax


def plot_sizes(scores: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot the cross-validated AUC against the number of rules, with one standard error to each side.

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
    ax = _axes(ax, xlabel="Rules", ylabel="Cross-validated AUC")
    ax.errorbar(
        scores["rules"], scores["auc"], scores["auc_se"], color=COLOURS[0], marker="o", markersize=4, elinewidth=0.8
    )
    return ax


def _rules_of(model: Any) -> RuleSet:
    rules = getattr(model, "rules_", model)
    if not isinstance(rules, RuleSet):
        raise RoughcutError("This plot needs a RuleSet, or a fitted learner of rules.")
    return rules
