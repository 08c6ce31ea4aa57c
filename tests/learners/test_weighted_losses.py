"""Each loss, with nothing else known of its target, goes through every stage of the weighted learner."""

import numpy as np
import pandas as pd
import pytest

from roughcut._core.threads import ONE_THREAD
from roughcut.learners.weighted.assembly import terms_of
from roughcut.learners.weighted.bins import Bins
from roughcut.learners.weighted.compaction import compact
from roughcut.learners.weighted.kept import select_beside_kept
from roughcut.learners.weighted.measured_losses import Gamma, Poisson, Squared
from roughcut.learners.weighted.refit import Regression
from roughcut.learners.weighted.routes import ALONE
from roughcut.learners.weighted.task import Task
from roughcut.learners.weighted.validation import Validation
from roughcut.table import Cases

each_loss = pytest.mark.parametrize(
    ("loss", "distribution"), [(Squared(), "normal"), (Poisson(), "poisson"), (Gamma(), "exponential")]
)


def table(n_rows):
    return pd.DataFrame(np.random.default_rng(0).integers(0, 200, (n_rows, 4)), columns=list("abcd"))


def learn(loss, distribution, X, totals):
    rng, ones = np.random.default_rng(1), np.ones(len(X))
    targets = getattr(rng, distribution)(loss.inverse_link(np.asarray(totals, dtype=float))).astype(float)
    bins = Bins.of(Cases.of(X, targets > np.median(targets)), {}, {}, ONE_THREAD)
    task = Task(bins=bins, loss=loss, targets=targets, weights=ones, support=ones, max_rules=16, max_conditions=4)
    return select_beside_kept(task, Validation(lambda: np.arange(len(X)) % 4), ALONE, rng, ONE_THREAD)


@each_loss
def test_a_planted_rule_is_recovered_with_its_exact_cuts_and_its_weight(loss, distribution):
    X = table(6000)
    learned = learn(loss, distribution, X, 0.5 + 3 * ((X.a > 122) & (X.b < 77)))
    rule, base = terms_of(loss, [0], compact([learned], [1], 16, slopes=True), np.ones(len(X)))
    assert learned.route == "significant"
    assert list(map(str, rule.conditions)) == ["a > 122.5", "b <= 76.5"]
    assert (base.weight, rule.weight) == pytest.approx((0.5, 3), abs=0.1)


@each_loss
def test_a_smooth_effect_on_few_rows_is_distilled(loss, distribution):
    X = table(400)
    totals = (X.a + X.b - X.c) / 150
    learned = learn(loss, distribution, X, totals)
    assert learned.route == "distilled"
    assert np.corrcoef(loss.link(learned.selection.fit.predictions), totals)[0, 1] > 0.85
    [compacted] = compact([learned], [1], 16, slopes=True)
    assert any(effect.slope for effect in compacted.effects)
    assert np.corrcoef(loss.link(compacted.fit.predictions), totals)[0, 1] > 0.9


@each_loss
def test_noise_gets_no_rules(loss, distribution):
    learned = learn(loss, distribution, table(400), np.ones(400))
    assert (learned.route, learned.selection.rules) == ("none", [])
    assert learned.selection.fit.predictions == pytest.approx(learned.selection.task.targets.mean())


@each_loss
def test_merging_rows_keeps_their_deviance(loss, distribution):
    rng = np.random.default_rng(0)
    covers, weights = rng.integers(2, size=(5, 200), dtype=np.uint8), rng.integers(0, 3, 200).astype(float)
    targets = getattr(rng, distribution)(1.0 + covers[0]).astype(float)
    whole = Regression.of(loss, covers, np.zeros(6, np.int64), targets, weights).fit(np.zeros(6), 1.0)
    for fit in (whole, whole.without(0, 1.0)):
        assert fit.deviance == pytest.approx(loss.deviances(targets, weights, fit.predictions).sum())
