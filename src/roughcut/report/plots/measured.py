"""Plots for a number, a count and a time to an event. They show bands of rows, and no row by itself."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from roughcut._core.errors import RoughcutError
from roughcut.evaluation import RegressionEvaluation, SurvivalEvaluation
from roughcut.report import profile
from roughcut.report.plots.style import COLOURS, GREY, legend_above, plain_text, prepared_axes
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
    bands, what = result.tame.bands(n_bands), plain_text(result.target.name or "value", 24)
    what = f"rate of {what}" if isinstance(result.target, Counts) else what
    ax = prepared_axes(ax, xlabel=f"Predicted {what}", ylabel=f"Actual {what}")
    ends = [bands[["predicted", "low"]].min().min(), bands[["predicted", "high"]].max().max()]
    ax.plot(ends, ends, color=GREY, linestyle="dashed", linewidth=0.9)
    ax.vlines(bands["predicted"], bands["low"], bands["high"], COLOURS[0], linewidth=1.2, alpha=0.5)
    ax.plot(bands["predicted"], bands["actual"], "o", color=COLOURS[0], markersize=4)
    for axis in (ax.xaxis, ax.yaxis):
        _short_ticks(axis, ends)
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
    ax = prepared_axes(ax, xlabel="Time", ylabel="Still without the event", ylim=(0, 1.02))
    for name, curve in result.curves(n_groups).items():
        label = f"{name} risk" if name in _GROUP_COLOURS else str(name)
        ax.step(curve.index, curve, where="post", color=_GROUP_COLOURS.get(str(name)), label=label)
    ax.set_xlim(left=0)
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    legend_above(ax, ncols=3)
    return ax


def draw_means(ax: Axes, found: profile.Bins, cases: Cases, scale: float) -> None:
    """The target's mean or rate in each bin of an attribute, whose edges are divided by `scale`."""
    cases = replace(cases, y=tamed(cases.y, cases.target, cases.frequencies))
    means, target = profile.mean_outcomes(found, cases), cases.target
    name = plain_text(target.name or "value", 18)
    label = "Events per unit of time" if isinstance(target, Survival) else f"Mean {name}"
    ax.set_ylabel(f"Rate of {name}" if isinstance(target, Counts) else label)
    if found.edges is None:
        ax.plot(range(len(means)), means, "o", color=COLOURS[0])
        ax.set_xlim(-0.6, len(means) - 0.4)
    else:
        ax.stairs(means, found.edges / scale, baseline=None, color=COLOURS[0], linewidth=1.6)
    ax.axhline(cases.tally[1] / (cases.tally[2] or 1), color=GREY, linewidth=0.8)
    _short_ticks(ax.yaxis, means[np.isfinite(means)])


def _short_ticks(axis: Any, values: Any) -> None:
    axis.set_major_locator(MaxNLocator(5))
    if len(values) and np.abs(values).max() >= 10_000 and np.ptp(values) > 0.01 * np.abs(values).max():
        axis.set_major_formatter(EngFormatter(sep=""))
