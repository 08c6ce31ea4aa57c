"""Plots of a fitted model by itself: its rules, its attributes and its search."""

from typing import Any

from matplotlib.axes import Axes

from roughcut._core.errors import RoughcutError, check_choice
from roughcut.report.fitted import rules_of
from roughcut.report.plots.layout import name_rows, number_ticks, percent_ticks, plot_width, set_titles
from roughcut.report.plots.names import readable
from roughcut.report.plots.style import COLOURS, prepared_axes
from roughcut.search import SearchResult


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
    ax = prepared_axes(ax, "Choices of cuts tried", "Best fitness so far")
    ax.step(*result.history.T, where="post", color=COLOURS[0])
    number_ticks(ax.xaxis, plot_width(ax), whole=True)
    number_ticks(ax.yaxis)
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
    shares = rules_of(model).importances()
    shares = shares[shares > 0]
    shown, ax = shares.iloc[:most], prepared_axes(ax)
    ax.barh(range(len(shown)), shown, 0.6, color=COLOURS[0])
    width = name_rows(ax, list(map(readable, shown.index)))
    part = f" (largest {len(shown)} of {len(shares):,})" if len(shown) < len(shares) else ""
    set_titles(ax, f"Share of the rules' influence{part}", width=width)
    percent_ticks(ax.xaxis, 4)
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
        What the bars show: any numeric column of `RuleSet.to_frame`. There "coverage" is the share of its class's
        rows that a rule covers.
    most : int, default=30
        The most rules to show, from the first.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    frame = rules_of(model).to_frame()
    if len(frame):
        check_choice("figure", figure, list(frame.select_dtypes(["number", "bool"]).columns))
    shown = frame.iloc[:most]
    ax = prepared_axes(ax, up=f"Rule (first {len(shown)} of {len(frame):,})" if len(shown) < len(frame) else "Rule")
    ax.barh(range(len(shown)), shown[figure], 0.6, color=[COLOURS[int(value > 0)] for value in shown[figure]])
    width = name_rows(ax, list(map(str, shown["rule"])))
    set_titles(ax, figure, width=width)
    number_ticks(ax.xaxis, width)
    return ax
