"""Matplotlib plots. Each draws on `ax`, or on a new figure's, and returns it.

A new figure grows to hold many names. Make one of your own with ``layout="constrained"``, which leaves room for them.
"""

from roughcut.report.plots.measured import plot_predicted, plot_survival
from roughcut.report.plots.models import plot_convergence, plot_importances, plot_rules
from roughcut.report.plots.rows import plot_cuts, plot_regions
from roughcut.report.plots.scores import plot_calibration, plot_confusion, plot_roc, plot_sizes

__all__ = [
    "plot_calibration",
    "plot_confusion",
    "plot_convergence",
    "plot_cuts",
    "plot_importances",
    "plot_predicted",
    "plot_regions",
    "plot_roc",
    "plot_rules",
    "plot_sizes",
    "plot_survival",
]
