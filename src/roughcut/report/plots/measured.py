"""Plots for a number, a count and a time to an event. They show bands of rows, and no row by itself."""

from dataclasses import replace

from matplotlib.axes import Axes

from roughcut._core.errors import RoughcutError
from roughcut.evaluation import RegressionEvaluation, SurvivalEvaluation
from roughcut.report import profile
from roughcut.report.plots.layout import legend_above, number_ticks, percent_ticks, plot_width, set_titles
from roughcut.report.plots.names import readable
from roughcut.report.plots.style import COLOURS, GREY, line_style, prepared_axes
from roughcut.table import Cases
from roughcut.table.measured import Counts, Survival
from roughcut.table.wild_values import tamed

_GROUP_COLOURS = {"low": COLOURS[0], "middle": COLOURS[6], "high": COLOURS[1]}


def plot_predicted(result: RegressionEvaluation, ax: Axes | None = None, n_bands: int = 20) -> Axes:
    """Plot what was predicted against what was so, for bands of held-out rows with like predictions.

    Parameters
    ----------
    result : RegressionEvaluation
        What `evaluate` gave for a number or a count.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.
    n_bands : int, default=20
        The most bands. See `RegressionEvaluation.bands`.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    if not isinstance(result, RegressionEvaluation):
        raise RoughcutError("This plot needs the evaluation of a number or a count.")
    bands, what = result.tame.bands(n_bands), readable(result.target.name or "value")
    if bands.empty:
        raise RoughcutError("This plot needs at least five tested rows.")
    what = f"rate of {what}" if isinstance(result.target, Counts) else what
    ax = prepared_axes(ax, f"Predicted {what}", f"Actual {what}")
    ends = [bands[["predicted", "low"]].min().min(), bands[["predicted", "high"]].max().max()]
    ax.plot(ends, ends, color=GREY, linestyle="dashed", linewidth=0.9)
    ax.vlines(bands["predicted"], bands["low"], bands["high"], COLOURS[0], linewidth=1.2, alpha=0.5)
    ax.plot(bands["predicted"], bands["actual"], "o", color=COLOURS[0], markersize=4)
    number_ticks(ax.xaxis, plot_width(ax))
    number_ticks(ax.yaxis)
    return ax


def plot_survival(result: SurvivalEvaluation, ax: Axes | None = None, n_groups: int = 3) -> Axes:
    """Plot the Kaplan-Meier curves of held-out rows, in groups by their predicted risk.

    Parameters
    ----------
    result : SurvivalEvaluation
        What `evaluate` gave for a time to an event.
    ax : matplotlib Axes, default=None
        Where to draw. By default, in a new figure.
    n_groups : int, default=3
        The most groups. See `SurvivalEvaluation.curves`.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.
    """
    if not isinstance(result, SurvivalEvaluation):
        raise RoughcutError("This plot needs the evaluation of a time to an event.")
    ax = prepared_axes(ax, "Time", "Still without the event", ylim=(0, 1.02))
    lines, names = [], []
    for number, (name, curve) in enumerate(result.curves(n_groups).items()):
        style = {"color": _GROUP_COLOURS[name]} if name in _GROUP_COLOURS else line_style(number)
        lines += ax.step(curve.index, curve, where="post", **style)
        names.append(f"{name} risk" if name in _GROUP_COLOURS else str(name))
    ax.set_xlim(left=0)
    number_ticks(ax.xaxis, plot_width(ax))
    percent_ticks(ax.yaxis, 6)
    legend_above(ax, lines, names)
    return ax


def draw_means(ax: Axes, found: profile.Bins, cases: Cases, scale: float) -> None:
    """The target's mean or rate in each bin of an attribute, whose edges are divided by `scale`."""
    cases = replace(cases, y=tamed(cases.y, cases.target, cases.frequencies))
    means, target = profile.mean_outcomes(found, cases), cases.target
    name = readable(target.name or "value")
    label = "Events per unit of time" if isinstance(target, Survival) else f"Mean {name}"
    set_titles(ax, up=f"Rate of {name}" if isinstance(target, Counts) else label)
    if found.edges is None:
        ax.plot(range(len(means)), means, "o", color=COLOURS[0])
    else:
        ax.stairs(means, found.edges / scale, baseline=None, color=COLOURS[0], linewidth=1.6)
    ax.axhline(cases.tally[1] / (cases.tally[2] or 1), color=GREY, linewidth=0.8)
    number_ticks(ax.yaxis)
