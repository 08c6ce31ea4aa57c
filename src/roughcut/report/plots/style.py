"""What all plots share: colours, lines and axes."""

from typing import Any

from matplotlib.axes import Axes

from roughcut.report.plots.layout import let_grow, set_titles

# Safe for colour-blind readers. With two classes, the positive one is orange.
COLOURS = ("#2563a8", "#d2600f", "#0b8a6b", "#b0559b", "#5aa9dd", "#b58b00", "#555555", "#8a5a2b")
GREY = "#98a2ad"
_LINES = ("-", "--", ":", "-.")
N_LINE_STYLES = len(COLOURS) * len(_LINES)


def prepared_axes(ax: Axes | None, across: str = "", up: str = "", **settings: Any) -> Axes:
    """`across` and `up` are the titles of the axes."""
    if ax is None:
        import matplotlib.pyplot as plt

        figure, ax = plt.subplots(layout="constrained")
        let_grow(figure)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set(**settings)
    set_titles(ax, across, up)
    return ax


def line_style(number: int) -> dict[str, Any]:
    """When the colours run out, they come again with other dashes."""
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": _LINES[number // len(COLOURS) % len(_LINES)]}
