"""The Matplotlib plots."""

import matplotlib.pyplot as plt
from helpers import RULE_LEARNERS, patients, quietly
from measured import learner, patients_job

import roughcut as rc

pytestmark = quietly


def test_each_plot_draws_on_the_axes_that_it_is_given():
    X, y = patients(200, n_classes=3)
    model = RULE_LEARNERS["rough-set"]().fit(X, y)
    result = rc.evaluate(model, X, y, cv=2)
    arguments = dict.fromkeys(["plot_roc", "plot_calibration", "plot_confusion"], (result,))
    arguments |= dict.fromkeys(["plot_convergence", "plot_importances", "plot_rules"], (model,))
    arguments |= {
        "plot_cuts": (model, X, y, "seen"),
        "plot_regions": (model, X, y),
        "plot_predicted": (rc.evaluate(learner("squared"), X, X.age, cv=2),),
        "plot_survival": (rc.evaluate(learner("survival"), X, patients_job("survival", 200).y, cv=2),),
        "plot_sizes": (rc.score_by_size(model, X, y, sizes=[2], cv=2),),
    }
    assert set(arguments) == set(rc.plots.__all__)
    figure, axes = plt.subplots(len(arguments))
    for ax, (name, own) in zip(axes, arguments.items(), strict=True):
        assert getattr(rc.plots, name)(*own, ax=ax) is ax
        assert ax.has_data()
    plt.close(figure)
