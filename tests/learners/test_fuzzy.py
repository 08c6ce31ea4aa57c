import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.pipeline import make_pipeline

import roughcut as rc
from roughcut.learners.fuzzy.anfis import train


def test_diffusion_example():
    found = rc.mega_trend_diffusion([1, 2, 3, 4, 10])
    assert (*found, found.membership(2)) == pytest.approx((-8.07228, 5.5, 12.28614, 0.74212), abs=1e-5)
    assert rc.mega_trend_diffusion([3, 3]) == (3, 3, 3)


@pytest.mark.parametrize("n_rows", [10, 60])
def test_the_step_on_the_memberships_follows_the_numerical_gradient(n_rows):
    rng = np.random.default_rng(0)
    X, targets = rng.random((n_rows, 2)), np.eye(2)[rng.integers(0, 2, n_rows)]
    before, after = (train(X, targets, np.ones(n_rows), 2, epochs, 1e-3, 0.01) for epochs in (1, 2))
    slopes, loss = [], ((before.outputs(X) - targets) ** 2).sum()
    for own in (before.centres, before.widths):
        for at in np.ndindex(2, 2):
            own[at] += 1e-7
            slopes.append(((before.outputs(X) - targets) ** 2).sum() - loss)
            own[at] -= 1e-7
    move = np.append(before.centres - after.centres, before.widths - after.widths)
    assert move / 1e-3 == pytest.approx(np.array(slopes) / np.linalg.norm(slopes), abs=1e-3)


def test_both_learn_iris():
    X, y = load_iris(return_X_y=True)
    assert rc.evaluate(rc.AnfisClassifier(), X, y).accuracy > 0.93
    assert rc.MegaFuzzificationClassifier(random_state=0).fit(X[::10], y[::10]).score(X, y) > 0.85


def test_a_large_grid_is_refused_and_packing_helps():
    X = np.random.default_rng(0).integers(0, 2, (80, 12))
    with pytest.raises(rc.RoughcutError, match=r"BooleanConverter.*ReductSelector"):
        rc.AnfisClassifier().fit(X, X[:, 0])
    assert make_pipeline(rc.BooleanConverter(), rc.AnfisClassifier()).fit(X, X[:, 0]).score(X, X[:, 0]) > 0.95
