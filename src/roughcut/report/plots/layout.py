"""Titles, ticks and legends that fit the room of a plot. Sizes are in points.

A figure that roughcut made grows to hold them. In a user's own figure, the letters shrink instead.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator, PercentFormatter

from roughcut.report.plots.names import drawable, fitted, fitted_names, is_whole, n_lines_of, width_of

SMALLEST_LETTERS = 6.0
_GROWING = "roughcut"
_POINTS_PER_INCH = 72
# The share of a figure's width and height that Matplotlib gives to axes before they are laid out.
_AXES_SHARE = 0.775
# A line of text, with the space to the next, as a multiple of the size of its letters.
_LINE = 1.35
# What an axis takes beside the plot, in lines: its title, and its numbers.
_LINES_BESIDE, _LINES_BELOW = 4.6, 3.6
# The most of the width that the names of rows may take, and of the height that slanted names may.
_ROW_NAMES_SHARE, _SLANTED_SHARE = 0.38, 0.42
# A legend's sample of a line, with the space around it, as a multiple of the size of its letters.
_LEGEND_KEY = 3.6
_SLANTED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
_LEGEND: dict[str, Any] = {
    "frameon": False,
    "handlelength": 1.9,
    "handletextpad": 0.5,
    "columnspacing": 1.1,
    "labelspacing": 0.3,
}


class Room(NamedTuple):
    width: float
    height: float


def letter_size(setting: Any = "medium") -> float:
    return float(FontProperties(size=setting).get_size_in_points())


def let_grow(figure: Figure) -> None:
    figure.set_gid(_GROWING)


def _may_grow(ax: Axes) -> bool:
    return ax.figure.get_gid() == _GROWING


def room_of(ax: Axes) -> Room:
    """What the axes have together with their texts."""
    whole, box = ax.figure.bbox, ax.get_position(original=True)
    scale = _POINTS_PER_INCH / ax.figure.dpi
    return Room(
        scale * whole.width * min(box.width / _AXES_SHARE, 1), scale * whole.height * min(box.height / _AXES_SHARE, 1)
    )


def grow(ax: Axes, width: float = 0, height: float = 0) -> Room:
    """Make the room at least this large, if the figure may grow."""
    if _may_grow(ax):
        figure: Any = ax.figure
        figure.set_size_inches(np.maximum(figure.get_size_inches(), np.array([width, height]) / _POINTS_PER_INCH))
    return room_of(ax)


def plot_width(ax: Axes) -> float:
    """What is left beside an upright axis of numbers."""
    return room_of(ax).width - _LINES_BESIDE * _LINE * letter_size()


def set_titles(ax: Axes, across: str = "", up: str = "", width: float | None = None) -> None:
    """The axes' titles, which may hold users' text. `width` is that of the plot, if names take part of the room."""
    size = letter_size(rcParams["axes.labelsize"])
    if across:
        ax.set_xlabel(drawable(fitted(across, width or plot_width(ax), size, 2)))
    if up:
        ax.set_ylabel(drawable(fitted(up, room_of(ax).height - _LINES_BELOW * _LINE * size, size, 2)))


def height_lost_to(ax: Axes, column_names: Sequence[str]) -> float:
    """The most that these names take from the plot. Nothing, if the figure can grow by as much."""
    widest = max((width_of(name, letter_size()) for name in column_names), default=0)
    return 0 if _may_grow(ax) else min(widest, _SLANTED_SHARE * min(room_of(ax)))


def name_rows(ax: Axes, names: list[str], taken: float = 0) -> float:
    """Name the rows at 0, 1, 2 and so on, from the top down. Gives the width that is left for the plot.

    `taken` is the height of what stands above or below the plot, besides numbers and a title.
    """
    size, n_rows = letter_size(rcParams["ytick.labelsize"]), max(len(names), 1)
    width, taken = _ROW_NAMES_SHARE * room_of(ax).width, taken + (_LINES_BELOW + 1) * _LINE * size
    shown = fitted_names(names, width, size, 2)
    wanted = n_rows * _LINE * size * n_lines_of(shown)
    room = grow(ax, height=taken + wanted)
    if room.height < taken + wanted - 1:
        slot = max(room.height - taken, size) / n_rows
        size = float(np.clip(slot / _LINE, SMALLEST_LETTERS, size))
        step = math.ceil(_LINE * size / slot - 1e-9)
        shown = fitted_names(names, width, size)
    else:
        step = 1
    ax.set_yticks(range(0, len(names), step), map(drawable, shown[::step]), fontsize=size)
    ax.set_ylim(n_rows - 0.5, -0.5)
    widest = max((width_of(name, size) for name in shown), default=0)
    return room.width - widest - (2 + n_lines_of([ax.get_ylabel()]) * bool(ax.get_ylabel())) * _LINE * size


def name_columns(ax: Axes, names: list[str], width: float) -> None:
    """Name the columns at 0, 1, 2 and so on, in a plot of this width. Names that do not fit level are slanted."""
    size, slot = letter_size(rcParams["xtick.labelsize"]), width / max(len(names), 1)
    ax.set_xlim(-0.5, max(len(names), 1) - 0.5)
    level = fitted_names(names, slot - size / 2, size, 2)
    if is_whole(names, level):
        ax.set_xticks(range(len(names)), map(drawable, level), fontsize=size)
        return
    is_upright = slot < math.sqrt(2) * _LINE * size
    size = float(np.clip(slot / _LINE, SMALLEST_LETTERS, size))
    step, room = math.ceil(_LINE * size / slot - 1e-9), room_of(ax)
    shown = fitted_names(names, _SLANTED_SHARE * min(room), size)
    grow(ax, height=room.height + max(width_of(name, size) for name in shown) - _LINE * size)
    turn: dict[str, Any] = {"rotation": 90} if is_upright else _SLANTED
    ax.set_xticks(range(0, len(names), step), map(drawable, shown[::step]), fontsize=size, **turn)


def number_ticks(axis: Axis, length: float | None = None, whole: bool = False) -> None:
    """Short numbers, with no common factor in a corner. Along a level axis of this `length`, as many as fit."""
    low, high = sorted(axis.get_view_interval())
    largest, decimals = max(abs(low), abs(high)), 3 - math.floor(math.log10(high - low))
    if 10_000 <= largest < 1e15 and high - low > 0.01 * largest:
        axis.set_major_formatter(EngFormatter(sep=""))
    else:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(float(value), decimals) + 0.0:.15g}"))
    size = letter_size(rcParams["xtick.labelsize"])
    for n_bins in range(5, 1, -1):
        axis.set_major_locator(MaxNLocator(n_bins, steps=[1, 2, 5, 10], integer=whole))
        ticks = axis.get_majorticklocs()
        widest = max(width_of(text, size) for text in axis.get_major_formatter().format_ticks(list(ticks)))
        # The numbers at the ends stick out, and take their room from the plot.
        if length is None or (ticks[1] - ticks[0]) / (high - low) * (length - widest) > widest + size / 2:
            return
    slant(axis)


def slant(axis: Axis) -> None:
    """Turn the labels of a level axis, which are too long to stand side by side."""
    labels = axis.get_majorticklabels()
    for label in labels:
        label.set(**_SLANTED)
    widest = max((width_of(label.get_text(), letter_size()) for label in labels), default=0)
    grow(axis.axes, height=room_of(axis.axes).height + widest / 2)


def percent_ticks(axis: Axis, n_bins: int = 5) -> None:
    axis.set_major_locator(MaxNLocator(n_bins, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(PercentFormatter(1, 0 if max(axis.get_view_interval()) > 0.05 else None))


def legend_above(
    ax: Axes, marks: Sequence[Any], names: list[str], endings: Sequence[str] = (), width: float | None = None
) -> None:
    """In as many columns as fit. Names are cut if need be, and their `endings`, such as a score, are not."""
    size, width, endings = letter_size("small"), width or plot_width(ax), endings or [""] * len(names)
    beside = _LEGEND_KEY * size + max(width_of(ending, size) for ending in endings)
    # A long list in one column would push the plot away.
    fewest_columns = 1 if len(names) <= 12 else 2
    shown = fitted_names(names, width / fewest_columns - beside, size)
    n_columns = max(int(width / (beside + max(width_of(name, size) for name in shown))), fewest_columns)
    height = math.ceil(len(names) / n_columns) * _LINE * size + size
    grow(ax, height=room_of(ax).height + height - 2 * _LINE * size)
    texts = [drawable(name + ending) for name, ending in zip(shown, endings, strict=True)]
    ax.legend(
        marks,
        texts,
        ncols=n_columns,
        fontsize=size,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        borderaxespad=0,
        **_LEGEND,
    )


def legend_under_diagonal(ax: Axes, marks: Sequence[Any], names: list[str], endings: Sequence[str]) -> None:
    """In the corner that ROC curves leave empty, or above them if it is too small."""
    size, texts = letter_size(), [name + ending for name, ending in zip(names, endings, strict=True)]
    across = ((_LEGEND_KEY + 1) * size + max(width_of(text, size) for text in texts)) / plot_width(ax)
    up = (len(texts) + 1) * _LINE * size / (room_of(ax).height - _LINES_BELOW * _LINE * size)
    if across + up < 1:
        ax.legend(marks, list(map(drawable, texts)), loc="lower right", **_LEGEND)
    else:
        legend_above(ax, marks, names, endings)
