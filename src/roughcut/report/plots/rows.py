"""Plots of labelled rows, as a model's conditions divide them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateFormatter, AutoDateLocator
from matplotlib.patches import Patch

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.evaluation.class_order import in_order, ranks_of
from roughcut.evaluation.held_out import cases_for
from roughcut.report import profile
from roughcut.report.fitted import rules_of
from roughcut.report.model_page.texts import as_typed
from roughcut.report.plots.layout import (
    height_lost_to,
    legend_above,
    letter_size,
    name_columns,
    name_rows,
    number_ticks,
    percent_ticks,
    plot_width,
    set_titles,
    slant,
)
from roughcut.report.plots.measured import draw_means
from roughcut.report.plots.names import readable
from roughcut.report.plots.style import COLOURS, GREY, prepared_axes
from roughcut.rules import RuleSet
from roughcut.rules.grammar import outcome_text, value_text
from roughcut.table import Cases, Table
from roughcut.table.attribute import DATE_RANGE
from roughcut.table.measured import Measured, with_exposure

_FEW_BARS = 8
# More classes than this would hide each other, so each gets a row of its own.
_MOST_OVERLAID = 3
_MOST_ROWS = 40
_ROW_COLOUR = "#6f9fd0"
_REGIONS = {"lower": ("surely", COLOURS[0]), "boundary": ("possibly", "#a9c7e6"), "outside": ("surely not", "#e3e7ec")}
_SECONDS_PER_DAY = 86400


def plot_cuts(model: Any, X: Any, y: Any, attribute: str, ax: Axes | None = None, *, exposure: Any = None) -> Axes:
    """Plot one attribute's distribution within each class, with the cuts that the rules make on it.

    Four or more classes get a row each. For any other target, it shows the mean or the rate along the attribute.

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
    exposure : array-like of shape (n_samples,), default=None
        For counts, the exposure of each row.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    rules = rules_of(model)
    cases = cases_for(rules, X, with_exposure(y, exposure))
    if cases.table.columns[cases.table.position(attribute)].attribute.kind == "ignored":
        whole = Table.of(X)  # A model reads only the columns that its rules test.
        cases = replace(cases, table=whole if cases.rows is None else whole.take(cases.rows))
    return draw_cuts(rules, cases, attribute, ax)


def draw_cuts(model: RuleSet, cases: Cases, attribute: str, ax: Axes | None) -> Axes:
    column = cases.table.columns[cases.table.position(attribute)]
    cuts = profile.cuts_of(profile.conditions_by_attribute(model).get(column.name, []))
    found, ax = profile.bins_of(column, cases, cuts), prepared_axes(ax)
    # Our dates count seconds, and Matplotlib's count days.
    scale = _SECONDS_PER_DAY if column.attribute.kind == "date" else 1
    width = plot_width(ax)
    if isinstance(model.target, Measured):
        draw_means(ax, found, cases, scale)
    elif len(cases.classes) <= _MOST_OVERLAID:
        _draw_overlaid_classes(ax, found, cases, model, scale)
    else:
        width = _draw_rows_of_classes(ax, found, cases, model, scale)
    set_titles(ax, readable(column.name), width=width)
    if found.edges is None:
        name_columns(ax, list(map(readable, found.labels)), width)
    elif scale > 1:
        ax.set_xlim(np.clip(found.edges[[0, -1]], DATE_RANGE[0], DATE_RANGE[1] - scale) / scale)
        _date_ticks(ax)
    else:
        number_ticks(ax.xaxis, width, whole=len(found.edges) <= _FEW_BARS)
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


def _date_ticks(ax: Axes) -> None:
    locator = AutoDateLocator(minticks=2, maxticks=6)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(AutoDateFormatter(locator))
    slant(ax.xaxis)


def _class_positions(model: RuleSet, cases: Cases) -> list[int]:
    """In their declared order, if they have one."""
    return in_order(len(cases.classes), ranks_of(cases.target.classes, [model]))


def _class_names(model: RuleSet, cases: Cases, positions: list[int]) -> list[str]:
    """As `outcome_text` names them, but without the quotes that a rule needs."""
    names = []
    for label in (cases.classes[at] for at in positions):
        is_telling = outcome_text(model.target.name, label) == value_text(label)
        names.append(readable(label) if is_telling else f"{readable(model.target.name or 'class')} = {readable(label)}")
    return names


def _bar_places(found: profile.Bins) -> Array | None:
    """The middles of separate bars, for categories and a few whole numbers. Others make one outline."""
    if found.edges is None:
        return np.arange(len(found.labels))
    return found.edges[1:] - 0.5 if len(found.edges) <= _FEW_BARS else None


def _draw_overlaid_classes(ax: Axes, found: profile.Bins, cases: Cases, model: RuleSet, scale: float) -> None:
    shares, places, positions = profile.class_shares(found, cases), _bar_places(found), _class_positions(model, cases)
    if len(positions) == 2:
        positions.sort(key=lambda at: cases.classes[at] == model.positive)
    marks, width = list[Any](), 0.8 / len(positions)
    for number, (at, colour) in enumerate(zip(positions, COLOURS, strict=False)):
        if places is not None:
            ax.bar(places - 0.4 + (number + 0.5) * width, shares[:, at], width, color=colour)
        elif found.edges is not None:
            ax.stairs(shares[:, at], found.edges / scale, fill=True, color=colour, alpha=0.22)
            ax.stairs(shares[:, at], found.edges / scale, color=colour)
        marks.append(Patch(color=colour))
    set_titles(ax, up="Share of the class")
    percent_ticks(ax.yaxis, 4)
    legend_above(ax, marks, _class_names(model, cases, positions))


def _draw_rows_of_classes(ax: Axes, found: profile.Bins, cases: Cases, model: RuleSet, scale: float) -> float:
    """Each row is as high as its class's tallest bar. Gives the width that the classes' names leave."""
    shares, places = profile.class_shares(found, cases), _bar_places(found)
    largest = np.argsort(-cases.counts, kind="stable")[:_MOST_ROWS]
    positions = [at for at in _class_positions(model, cases) if at in largest]
    if len(positions) < len(cases.classes):
        set_titles(ax, up=f"The largest {len(positions)} of {len(cases.classes):,} classes")
    for row, at in enumerate(positions):
        # Rows are counted from the top down, so bars rise towards lower numbers.
        floor, heights = row + 0.42, 0.84 * shares[:, at] / (shares[:, at].max(initial=0) or 1)
        ax.axhline(floor, color=GREY, linewidth=0.4)
        if places is not None:
            is_seen = heights > 0
            ax.bar(places[is_seen], -heights[is_seen], 0.7, floor, color=_ROW_COLOUR)
        elif found.edges is not None:
            ax.stairs(floor - heights, found.edges / scale, baseline=floor, fill=True, color=_ROW_COLOUR)
    return name_rows(ax, _class_names(model, cases, positions), height_lost_to(ax, found.labels))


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
    if isinstance(rules.target, Measured):
        raise RoughcutError(f"This plot needs classes, and the target is {rules.target.kind}.")
    cases = cases_for(rules, X, y)
    return draw_regions(profile.regions(rules, cases).iloc[_class_positions(rules, cases)], ax)


def draw_regions(regions: pd.DataFrame, ax: Axes | None) -> Axes:
    ax, shown, start = prepared_axes(ax, xlim=(0, 1)), regions.iloc[:_MOST_ROWS], np.zeros(1)
    if len(shown) < len(regions):
        set_titles(ax, up=f"The first {len(shown)} of {len(regions):,} classes")
    for region, (_, colour) in _REGIONS.items():
        ax.barh(range(len(shown)), shown[region], 0.6, start, color=colour)
        start = start + shown[region].to_numpy()
    width = name_rows(ax, list(map(as_typed, shown.index)), taken=2 * letter_size())
    set_titles(ax, "Share of all rows", width=width)
    percent_ticks(ax.xaxis, 2)
    marks = [Patch(color=colour) for _, colour in _REGIONS.values()]
    legend_above(ax, marks, [name for name, _ in _REGIONS.values()], width=width)
    return ax
