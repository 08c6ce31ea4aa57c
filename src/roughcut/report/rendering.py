"""What the HTML pages share: templates, plots as images, and writing the file."""

import base64
import io
import os
import warnings
from collections.abc import Callable
from typing import Any

import jinja2
import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from roughcut._core.files import atomic_file
from roughcut._core.text import amount, percent, printable
from roughcut._core.version import __version__
from roughcut.report.margins import Margins

# Lines and texts are measured in points. A shaded matrix is made of pixels.
_SVG_DPI, _PIXEL_DPI = 72, 100
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "roughcut",
    "font.size": 9.5,
    "font.family": "sans-serif",
    "axes.edgecolor": "#98a2ad",
    "axes.labelcolor": "#44505c",
    "xtick.color": "#44505c",
    "ytick.color": "#44505c",
}


def image(
    draw: Callable[[Any], object],
    size: tuple[float, float] = (4.2, 3.0),
    box: tuple[float, float, float, float] | None = None,
    margins: Margins | None = None,
) -> str:
    """A plot as the address of an SVG image that the page carries.

    `box` fixes where the axes lie in it. Give the same `margins` for a series of like plots.
    """
    # The browser draws the text with its own fonts, so letters that Matplotlib's lack do not matter.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support|constrained_layout")
        figure, content = Figure(size, dpi=_SVG_DPI), io.BytesIO()
        figure.set_layout_engine("none")
        FigureCanvasSVG(figure)  # So that texts are measured as they will be written.
        ax = figure.add_axes(box) if box else figure.add_subplot()
        draw(ax)
        if not box:
            (margins or Margins()).fit(ax)
        figure.savefig(
            content,
            format="svg",
            dpi=_PIXEL_DPI,
            transparent=True,
            metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")),
        )
    return "data:image/svg+xml;base64," + base64.b64encode(content.getvalue()).decode()


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("roughcut.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"amount": amount, "percent": percent, "printable": printable}
    return environment.get_template(template).render(version=__version__, **values)


def save_page(page: str, path: str | os.PathLike[str]) -> None:
    with atomic_file(path) as file:
        file.write(page.encode())
