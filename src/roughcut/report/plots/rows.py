"""Plots of labelled rows, as a model's conditions divide them."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from roughcut.evaluation.held_out import cases_for
from roughcut.report import profile
from roughcut.report.fitted import rules_of
from roughcut.report.plots.measured import draw_means
from roughcut.report.plots.style import COLOURS, class_colours, legend_above, plain_text, prepared_axes
from roughcut.rules import RuleSet
from roughcut.rules.grammar import outcome_text
from roughcut.table import Cases
from roughcut.table.attribute import DATE_RANGE
from roughcut.table.measured import Measured

_FEW_BARS = 8
_SECONDS_PER_DAY = 86400


def plot_cuts(model: Any, X: Any, y: Any, attribute: str, ax: Axes | None = None) -> Axes:
    """Plot one attribute's distribution within each class, with the cuts that the rules make on it.

    For any other target, it shows the mean or the rate along the attribute.

    Parameters
    ----------
    model : RuleSet or fitted learner of rules
        The model.
    X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
        Rows with the model's columns.
    y : array-like of shape (n_samples,)
        Their outcomes.
    attribute : str
        The column to show.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    rules = rules_of(model)
    return draw_cuts(rules, cases_for(rules, X, y), attribute, ax)


def draw_cuts(model: RuleSet, cases: Cases, attribute: str, ax: Axes | None) -> Axes:
    column = cases.table.columns[cases.table.position(attribute)]
    cuts = profile.cuts_of(profile.conditions_by_attribute(model).get(column.name, []))
    found, ax = profile.bins_of(column, cases, cuts), prepared_axes(ax, xlabel=plain_text(column.name, 45))
    # Our dates count seconds, and Matplotlib's count days.
    scale = _SECONDS_PER_DAY if column.attribute.kind == "date" else 1
    if isinstance(model.target, Measured):
        draw_means(ax, found, cases, scale)
    else:
        _draw_classes(ax, found, cases, model, scale)
    if found.edges is None:
        slanted = sum(map(len, found.labels)) > 30
        ax.set_xticks(
            range(len(found.labels)),
            [plain_text(own, 12) for own in found.labels],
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
    return ax


def _draw_classes(ax: Axes, found: profile.Bins, cases: Cases, model: RuleSet, scale: float) -> None:
    shares, shown = profile.class_shares(found, cases), class_colours(cases.classes, model.positive, cases.counts)
    for number, (at, colour) in enumerate(shown):
        name, width = plain_text(outcome_text(model.target.name, cases.classes[at]), 20), 0.8 / len(shown)
        if found.edges is None or len(found.edges) <= _FEW_BARS:
            places = np.arange(len(found.labels)) if found.edges is None else found.edges[1:] - 0.5
            ax.bar(places - 0.4 + (number + 0.5) * width, shares[:, at], width, color=colour, label=name)
        else:
            ax.stairs(shares[:, at], found.edges / scale, fill=True, color=colour, alpha=0.22)
            ax.stairs(shares[:, at], found.edges / scale, color=colour, label=name)
    ax.set_ylabel("Share of the class")
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    ax.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    legend_above(ax, ncols=min(len(shown), 3))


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
    rules = rules_of(model)
    return draw_regions(profile.regions(rules, cases_for(rules, X, y)), ax)


def draw_regions(regions: pd.DataFrame, ax: Axes | None) -> Axes:
    ax, regions, start = (
        prepared_axes(ax, xlabel="Share of all rows", xlim=(0, 1)),
        regions.iloc[:20][::-1],
        np.zeros(1),
    )
    for name, title, colour in (
        ("lower", "surely", COLOURS[0]),
        ("boundary", "possibly", "#a9c7e6"),
        ("outside", "surely not", "#e3e7ec"),
    ):
        ax.barh(range(len(regions)), regions[name], 0.6, start, color=colour, label=title)
        start = start + regions[name].to_numpy()
    ax.set_yticks(range(len(regions)), [plain_text(label, 16) for label in regions.index])
    ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    legend_above(ax, ncols=3, columnspacing=1)
    return ax
