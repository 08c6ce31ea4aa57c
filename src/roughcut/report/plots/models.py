"""Plots of a fitted model by itself: its rules, its attributes and its search."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from roughcut._core.errors import RoughcutError
from roughcut.report.fitted import rules_of
from roughcut.report.plots.style import COLOURS, plain_text, prepared_axes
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
    ax = prepared_axes(ax, xlabel="Choices of cuts tried", ylabel="Best fitness so far")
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
    shares = rules_of(model).importances()
    shares, ax = shares[shares > 0].iloc[:most][::-1], prepared_axes(ax, xlabel="Share of the rules' influence")
    ax.barh(range(len(shares)), shares, 0.6, color=COLOURS[0])
    ax.set_yticks(range(len(shares)), [plain_text(name, 22) for name in shares.index])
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
        What the bars show: any numeric column of `RuleSet.to_frame`. There "coverage" is the share of its class's
        rows that a rule covers.
    most : int, default=30
        The most rules to show, from the first.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    frame, ax = rules_of(model).to_frame().iloc[:most], prepared_axes(ax, xlabel=figure, ylabel="Rule")
    ax.barh(frame["rule"], frame[figure], 0.6, color=[COLOURS[int(value > 0)] for value in frame[figure]])
    ax.set_yticks(frame["rule"])
    ax.invert_yaxis()
    return ax
