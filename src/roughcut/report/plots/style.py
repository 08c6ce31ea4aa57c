"""What all plots share: colours, axes, legends and safe text."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from roughcut._core.text import printable
from roughcut.table import Label, label_text

# Safe for colour-blind readers. With two classes, the positive one is orange.
COLOURS = ("#2563a8", "#d2600f", "#0b8a6b", "#b0559b", "#5aa9dd", "#b58b00", "#555555", "#8a5a2b")
GREY = "#98a2ad"


def plain_text(label: Any, limit: int = 28) -> str:
    """Users' text, kept from being read as a formula or, in a legend, hidden."""
    text = printable(label_text(label))
    text = text if len(text) <= limit else text[: limit - 1] + "\N{HORIZONTAL ELLIPSIS}"
    return ("\N{HAIR SPACE}" if text.startswith("_") else "") + text.replace("$", r"\$")


def prepared_axes(ax: Axes | None, **labels: Any) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.set(**labels)
    return ax


def class_colours(classes: tuple[Label, ...], positive: Label | None, sizes: Any) -> list[tuple[int, str]]:
    """The positions of the largest classes, each with its colour. The positive class comes last."""
    order = sorted(
        np.argsort(-np.asarray(sizes), kind="stable")[: len(COLOURS)], key=lambda at: (classes[at] == positive, at)
    )
    return list(zip(order, COLOURS, strict=False))


def legend_above(ax: Axes, **settings: Any) -> None:
    ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), fontsize="small", borderaxespad=0, **settings)
