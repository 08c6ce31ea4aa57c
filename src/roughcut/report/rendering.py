"""What the HTML pages share: templates, plots as images, and writing the file."""

import base64
import io
import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import jinja2

from roughcut._core.files import atomic_file
from roughcut._core.text import amount, percent, printable
from roughcut._core.version import __version__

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


def image(draw: Callable[[Any], object], size: tuple[float, float] = (4.2, 3.0)) -> str:
    """A plot as the address of an SVG image that the page carries."""
    import matplotlib  # It is slow to import, and most pages do without it.
    from matplotlib.backends.backend_svg import FigureCanvasSVG
    from matplotlib.figure import Figure

    from roughcut.report.plots.layout import let_grow

    # The browser draws the text with its own fonts, so letters that Matplotlib's lack do not matter.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support|constrained_layout")
        figure, content = Figure(size, dpi=_SVG_DPI, layout="constrained"), io.BytesIO()
        FigureCanvasSVG(figure)  # So that texts are measured as they will be written.
        let_grow(figure)
        draw(figure.add_subplot())
        figure.savefig(
            content,
            format="svg",
            dpi=_PIXEL_DPI,
            transparent=True,
            metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")),
        )
    return "data:image/svg+xml;base64," + base64.b64encode(content.getvalue()).decode()


def render(template: str, filters: Mapping[str, Callable[..., str]] | None = None, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("roughcut.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"amount": amount, "percent": percent, "printable": printable, **(filters or {})}
    return environment.get_template(template).render(version=__version__, **values)


def save_page(page: str, path: str | os.PathLike[str]) -> None:
    with atomic_file(path) as file:
        file.write(page.encode())
