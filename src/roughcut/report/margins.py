"""Margins around plots. Fitting them takes longer than drawing, so plots that need the same ones share them."""

import math
from collections.abc import Hashable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.layout_engine import ConstrainedLayoutEngine

# Half the width of a digit, as a share of an axis in a small plot, on the generous side.
_HALF_DIGIT = 0.018
# Labels that stick out this much more than another plot's still end within the blank edge of the image.
_SLACK = 0.012


class Margins:
    """Fits plots of one size into their figures."""

    def __init__(self) -> None:
        self._boxes: dict[Hashable, Any] = {}

    def fit(self, ax: Axes) -> None:
        needs = _needs(ax)
        if needs not in self._boxes:
            figure: Any = ax.figure
            ConstrainedLayoutEngine().execute(figure)
            self._boxes[needs] = ax.get_position(original=True)
        ax.set_position(self._boxes[needs])


def _needs(ax: Axes) -> Hashable:
    """What decides how much room the texts around the axes take."""
    legend = ax.get_legend()
    names = () if legend is None else tuple(text.get_text() for text in legend.get_texts())
    across, up = _tick_labels(ax.xaxis), _tick_labels(ax.yaxis)
    is_slanted = any(tick.label1.get_rotation() for tick in ax.xaxis.majorTicks[:1])
    return (
        names,
        ax.get_ylabel(),
        # A long title can be wider than the axes.
        ax.get_xlabel() if len(ax.get_xlabel()) > 20 else None,
        tuple(across.items()) if is_slanted else _overhang({at: len(text) for at, text in across.items()}),
        max((len(text) for text in up.values()), default=0),
        "." in "".join(up.values()),
        None if names else _overhang(dict.fromkeys(up, 3)),
        ax.yaxis.get_major_formatter().get_offset(),
    )


def _tick_labels(axis: Axis) -> dict[float, str]:
    """Each label that shows, by its place along the axis from 0 to 1."""
    ticks, (low, high) = list(axis.get_majorticklocs()), axis.get_view_interval()
    labels = zip(ticks, axis.get_major_formatter().format_ticks(ticks), strict=True)
    return {(tick - low) / (high - low): text for tick, text in labels if min(low, high) <= tick <= max(low, high)}


def _overhang(lengths: dict[float, int]) -> int:
    """How far labels of these lengths reach beyond the end of their axis, in steps that make no difference."""
    return math.ceil(max([0, *(at + length * _HALF_DIGIT - 1 for at, length in lengths.items())]) / _SLACK)
