"""The weighted learner's kernels against their plain twins."""

import numba
import numpy as np
import pytest
from helpers import python
from hypothesis import given
from hypothesis import strategies as st
from plain import weighted as plain
from scipy.optimize import minimize

from roughcut.learners.weighted.losses import Logistic
from roughcut.learners.weighted.records import FREE, BinnedTable, Boosting, Scoring, Search, Shape
from roughcut.learners.weighted.refit import Regression
from roughcut.learners.weighted.rule_kernels import boost, improve_rule, pack
from roughcut.learners.weighted.weight_kernels import merge_rows

seeds, signs = st.integers(0, 10**6), st.sampled_from([1, -1])


def binned(codes, n_bins, n_levels):
    n_bins = np.array(n_bins)
    has_missing, width = codes.max(axis=1) == n_bins, int(n_bins.max()) + 1
    return BinnedTable(
        codes, n_bins, has_missing, np.array(n_levels), np.zeros_like(n_bins), width, np.empty((0, 2), np.int64)
    )


@pytest.mark.kernel
@given(seeds, signs, st.sampled_from([0, 25]))
def test_a_rules_gain_is_as_defined_and_no_one_sided_change_improves_it(seed, sign, min_support):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, 5, (6, 80)).astype(np.uint8)
    table = binned(codes, n_bins=[4, 4, 4, 5, 5, 4], n_levels=[0, 0, 0, 0, 0, 4])
    gradients, curvatures = rng.normal(size=80) + (codes[0] > 1) * (codes[5] == 2), rng.uniform(0.1, 0.25, 80)
    signals, rule, failed = np.ones((2, 80), dtype=np.int64), Shape.empty(3, 6), np.empty(80, np.uint16)
    scoring = Scoring(sign, 1.0, 1.0, float(min_support), pack(gradients.copy(), curvatures, 2.0, signals[0]))
    net = improve_rule(table, Search(signals, np.arange(6), revise=True), scoring, rule, failed)

    def gain(conditions):
        cover = plain.covers(codes.tolist(), conditions)
        return plain.gain(cover, gradients.tolist(), curvatures.tolist(), 2, sign) * (sum(cover) >= min_support)

    found = {attribute: set(np.flatnonzero(allowed)) for attribute, allowed in rule.conditions()}
    assert (failed == 0).tolist() == plain.covers(codes.tolist(), found)
    assert net == pytest.approx(gain(found) - rule.lengths.sum(), rel=1e-4, abs=1e-6)
    assert not rule.lengths[rule.attributes == FREE].any()
    sides = [set(range(cut)) for cut in range(1, 5)] + [set(range(cut, 5)) for cut in range(1, 5)]
    for attribute, length in zip(rule.attributes, rule.lengths, strict=True):
        others = {at: allowed for at, allowed in found.items() if at != attribute}
        for at in {3, 4} - set(others):
            best = max(gain(others | {at: side}) for side in sides)
            assert best - (rule.lengths.sum() - length) - 1 <= net + 1e-3


@pytest.mark.kernel
@given(seeds, signs)
def test_a_boosting_step_is_a_damped_newton_step_on_each_ensembles_best_split(seed, sign):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, 2, (2, 30)).astype(np.uint8)
    gradients, curvatures = rng.normal(size=(2, 30)), rng.uniform(0.1, 0.25, (2, 30))
    step = Boosting(sign, 1, 0.0, 2.0, 0.5, np.empty(4), np.empty(60, np.uint8))
    boost(binned(codes, [2, 2], [0, 0]), step, gradients.flatten(), curvatures.ravel(), np.array([[0], [1]]))
    for own, taken in enumerate(step.steps[step.step_of_row].reshape(2, 30)):
        halves = [codes[own] == 0, codes[own] == 1]
        best = max(halves, key=lambda cover: plain.gain(cover, gradients[own], curvatures[own], 2, sign))
        assert taken == pytest.approx(plain.boosting_steps(best, gradients[own], curvatures[own], 2, 0.5))


@pytest.mark.kernel
@given(seeds, st.sampled_from([0, 3, 19]))
def test_rows_that_meet_the_same_rules_are_merged(seed, n_rules):
    rng = np.random.default_rng(seed)
    covers, targets, weights = (rng.random((n_rules, 90)) < 0.2).astype(np.uint8), *rng.uniform(0.1, 1, (2, 90))
    patterns, expected = merge_rows(covers, targets, weights), plain.merged(covers.T, targets, weights)
    assert len(patterns.targets) == len(expected)
    assert np.array_equal(patterns.design[:, patterns.of_row], [np.ones(90), *covers])
    for row, target, weight in zip(patterns.design[1:].T, patterns.targets, patterns.weights, strict=True):
        assert (target, weight) == pytest.approx(expected[tuple(row)])


@pytest.mark.kernel
@given(seeds, st.sampled_from([0, 3, 11]))
def test_weights_minimise_the_penalised_loss_within_their_signs(seed, n_rules):
    rng = np.random.default_rng(seed)
    covers = (rng.random((n_rules, 90)) < 0.4).astype(np.uint8)
    targets, weights, signs = rng.random(90), rng.uniform(0.5, 2, 90), np.append(0, rng.choice([-1, 0, 1], n_rules))
    fit = Regression.of(Logistic(), covers, signs, targets, weights).fit(np.zeros(n_rules + 1), 1.5)

    def deviance(coefficients):
        return sum(map(plain.logistic_deviance, targets, weights, coefficients[0] + coefficients[1:] @ covers))

    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]
    best = minimize(lambda own: deviance(own) + 1.5 * own[1:] @ own[1:], np.zeros(len(signs)), bounds=bounds, tol=1e-12)
    assert fit.coefficients == pytest.approx(best.x, abs=3e-3)
    assert fit.deviance == pytest.approx(deviance(fit.coefficients))


@pytest.mark.kernel
@given(seeds)
def test_the_logistic_loss_is_as_defined(seed):
    rng, loss = np.random.default_rng(seed), Logistic()
    totals, targets, weights = rng.normal(0, 2, 20), rng.choice([0, 0.3, 1], 20), rng.uniform(0.5, 2, 20)
    predictions = loss.inverse_link(totals)
    below, at, above = (np.vectorize(plain.logistic_deviance)(targets, weights, totals + h) for h in (-1e-3, 0, 1e-3))
    gradients, curvatures = loss.derivatives(targets, weights, predictions)
    assert predictions == pytest.approx(list(map(plain.probability, totals)))
    assert loss.link(predictions) == pytest.approx(totals)
    assert loss.deviances(targets, weights, predictions) == pytest.approx(at)
    assert gradients == pytest.approx((below - above) / 4e-3, abs=1e-5)
    assert curvatures == pytest.approx((below - 2 * at + above) / 2e-6, abs=1e-5)
    steps, step_of_row = rng.normal(size=3), rng.integers(3, size=20, dtype=np.uint8)
    shifted = loss.shifted(predictions, steps, step_of_row)
    assert shifted == pytest.approx(list(map(plain.probability, totals + steps[step_of_row])))


SUMS = """
import numpy as np
from roughcut.learners.weighted.losses import Logistic
from roughcut.learners.weighted.refit import Regression
from roughcut.learners.weighted.rule_kernels import pack

rng = np.random.default_rng(0)
covers, targets, weights = rng.integers(2, size=(10, 3000), dtype=np.uint8), rng.random(3000), rng.random(3000)
fit = Regression.of(Logistic(), covers, np.zeros(11, np.int64), targets, weights).fit(np.zeros(11), 1.0)
print(fit.coefficients.tolist(), fit.deviance, pack(targets, weights, 1.0, np.empty(3000, np.int64)))
"""


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="needs the compiler")
def test_sums_agree_to_the_last_digit_on_the_plainest_processor(tmp_path):
    assert python(SUMS, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path)) == python(SUMS)
