import numpy as np
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from roughcut.report.margins import Margins


def test_shared_margins_cut_off_no_text():
    margins, rng = Margins(), np.random.default_rng(0)
    for width, height in 10 ** rng.uniform((0, 0), (5, 3), (20, 2)):
        figure = Figure((3.5, 2.5), dpi=72)
        FigureCanvasSVG(figure)
        ax = figure.add_subplot(xlim=(0, width), ylim=(0, height), xlabel="across", ylabel="up")
        ax.locator_params(nbins=5)
        margins.fit(ax)
        assert all(figure.bbox.padded(0.5).contains(*corner) for corner in ax.get_tightbbox().corners())
