"""The Matplotlib plots."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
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


def test_calibration_counts_the_cases_that_a_row_stands_for():
    y, chances = np.array([1, 0, 1, 0]), np.array([0.2, 0.2, 0.7, 0.7])
    result = rc.Evaluation(
        classes=(0, 1),
        y=y,
        probabilities=np.column_stack([1 - chances, chances]),
        predicted=y,
        positive=1,
        weights=np.array([200.0, 800, 700, 300]),
        folds=np.zeros(4, int),
    )
    ax = rc.plots.plot_calibration(result)
    ends = np.array(ax.collections[0].get_segments())[:, :, 1]
    plt.close(ax.figure)
    assert ends == pytest.approx(np.array([[0.176, 0.226], [0.671, 0.728]]), abs=1e-3)


def test_the_cuts_of_counts_take_their_exposure_and_need_no_rule():
    X, years = patients(200)[0][["dose"]], np.full(200, 4.0)
    claims = np.arange(200) % 3
    model = learner("poisson").fit(X, claims, exposure=years)
    ax = rc.plots.plot_cuts(model, X, claims, "dose", exposure=years)
    plt.close(ax.figure)
    assert len(model.rules_) == 0 < len(ax.patches)
    assert ax.lines[0].get_ydata()[0] == pytest.approx(claims.sum() / years.sum())
    with pytest.raises(rc.RoughcutError, match="needs classes"):
        rc.plots.plot_regions(model, X, claims)
