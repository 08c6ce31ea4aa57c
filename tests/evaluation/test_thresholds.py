"""Thresholds for an aim against a search by the definition, and the added figures against other libraries."""

import numpy as np
import pytest
from helpers import patients, quietly
from plain.weighted import logistic_regression
from scipy.stats import ks_2samp, linregress, somersd
from sklearn.linear_model import LinearRegression, PoissonRegressor
from sklearn.metrics import brier_score_loss

import roughcut as rc
from roughcut.evaluation.thresholds import Aim, Ranking, best_threshold

pytestmark = quietly


def evaluation_of(scores, y, weights=None, **fields):
    scores, y = np.asarray(scores, dtype=float), np.asarray(y, dtype=int)
    return rc.Evaluation(
        classes=(0, 1),
        positive=1,
        y=y,
        probabilities=np.column_stack([1 - scores, scores]),
        predicted=(scores > 0.5).astype(int),
        weights=np.ones(len(y)) if weights is None else np.asarray(weights, dtype=float),
        **{"folds": np.zeros(len(y), dtype=int), "validation": "as-is"} | fields,
    )


def tied_rows(seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(1, 20, 300) / 20
    return scores, rng.random(300) < scores, rng.integers(1, 5, 300)


@pytest.mark.parametrize("seed", range(5))
def test_each_aim_gets_the_best_flags_that_meet_it(seed):
    scores, y, weights = tied_rows(seed)
    result, options = evaluation_of(scores, y, weights), [scores >= level for level in np.unique(scores)]

    def size(flags):
        return weights[flags].sum()

    def cost(flags):
        return 5 * size(y & ~flags) + 2 * size(flags & ~y)

    best = {
        ("budget", 0.2): max((own for own in options if size(own) <= 0.2 * weights.sum()), key=size),
        ("sensitivity", 0.9): min((own for own in options if size(own & y) >= 0.9 * size(y)), key=size),
        ("precision", 0.7): max((own for own in options if size(own & y) >= 0.7 * size(own)), key=size),
        ("costs", (5, 2)): min(options[::-1], key=cost),
    }
    for (kind, wanted), flags in best.items():
        choice = result.threshold_for(**{kind: wanted})
        assert (result.decisions_at(choice.threshold) == flags).all()
        reached = size(flags) / weights.sum(), size(flags & y) / size(y), size(flags & y) / size(flags)
        assert (choice.flagged, choice.sensitivity, choice.precision) == pytest.approx(reached)
    assert choice.cost == pytest.approx(cost(flags) / weights.sum())


def test_a_budget_can_be_used_to_the_last_row():
    assert evaluation_of(np.arange(100) / 100, np.arange(100) % 2).threshold_for(budget=0.07).flagged == 0.07


def test_ties_are_stated_and_an_aim_out_of_reach_is_refused():
    result = evaluation_of([0.8] * 10 + [0.5] * 30 + [0.1] * 60, [1] * 8 + [0] * 82 + [1] * 10)
    text = str(result.threshold_for(budget=0.3))
    assert "flags 10.0%" in text
    assert "equal scores" in text
    assert "flags every row" in str(result.threshold_for(sensitivity=0.9))
    assert "flags no row" in str(result.threshold_for(costs=(1, 100)))
    assert "only 10 flags" in str(result.threshold_for(precision=0.8))
    with pytest.raises(rc.RoughcutError, match=r"10\.0% of the rows share the highest score"):
        result.threshold_for(budget=0.05)
    with pytest.raises(rc.RoughcutError, match=r"the most is 80\.0%"):
        result.threshold_for(precision=0.9)


@pytest.mark.parametrize(
    ("aims", "message"),
    [
        ({}, "Give one of"),
        ({"budget": 0.1, "precision": 0.5}, "only one"),
        ({"budget": 5}, "a share such as 0.05"),
        ({"costs": 5}, "two numbers"),
        ({"costs": (5, 0)}, "above 0"),
    ],
)
def test_mistaken_aims(aims, message):
    with pytest.raises(rc.RoughcutError, match=message):
        evaluation_of(*tied_rows(0)).threshold_for(**aims)


def test_the_aim_holds_for_the_delivered_models_other_scores_too():
    held_out = Ranking(np.arange(100) / 100, np.arange(100) >= 50, np.ones(100))
    delivered = held_out._replace(scores=np.repeat([0.1, 0.55, 0.93, 0.96], [50, 35, 10, 5]))
    assert 0.93 < best_threshold(Aim("budget", (0.1,)), held_out, delivered) <= 0.94
    assert 0.54 < best_threshold(Aim("sensitivity", (0.8,)), held_out, delivered) <= 0.55
    # No threshold that keeps the budget in the folds flags any row of this model.
    timid = held_out._replace(scores=np.repeat([0.1, 0.6], [92, 8]))
    assert 0.1 < best_threshold(Aim("budget", (0.1,)), held_out, timid) <= 0.6


def test_the_figures_agree_with_other_libraries():
    scores, y, weights = tied_rows(1)
    result = evaluation_of(scores, y, weights)
    scores, y = np.repeat(scores, weights), np.repeat(y, weights)
    (_, slope), _ = logistic_regression(np.log(scores / (1 - scores)), y)
    assert result.gini == pytest.approx(somersd(y, scores).statistic)
    assert result.ks == pytest.approx(ks_2samp(scores[y], scores[~y]).statistic)
    assert result.brier == pytest.approx(brier_score_loss(y, scores))
    assert result.calibration_slope == pytest.approx(slope, abs=1e-5)


def test_no_slope_where_it_would_mean_nothing():
    assert np.isnan(evaluation_of([0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1]).calibration_slope)
    only_base_rates = evaluation_of([0.4] * 3 + [0.41] * 3, [0, 1, 1, 0, 0, 1], folds=np.repeat([0, 1], 3))
    assert np.isnan(only_base_rates.calibration_slope)


def test_the_slopes_of_numbers_and_counts():
    rng = np.random.default_rng(0)
    X, exposure = rng.normal(size=(200, 4)), rng.uniform(0.5, 2, 200)
    counts = rng.poisson(exposure * np.exp(X[:, 0] / 2))
    numbers = rc.evaluate(LinearRegression(), X, X[:, 0] + rng.normal(size=200))
    assert numbers.calibration_slope == pytest.approx(linregress(numbers.predicted, numbers.y["amount"]).slope)
    rates = rc.evaluate(PoissonRegressor(), X, counts, exposure=exposure)
    over = rates.y["exposure"]
    poisson = PoissonRegressor(alpha=0, tol=1e-10)
    poisson.fit(np.log(rates.predicted / over)[:, None], rates.y["amount"] / over, over)
    assert rates.calibration_slope == pytest.approx(poisson.coef_.item(), abs=1e-5)


def test_lift_keeps_ties_together():
    even = evaluation_of(np.arange(100) / 100, np.arange(100) >= 80)
    assert even.lift["rows"].tolist() == [10] * 10
    assert even.lift["lift"].tolist() == [5, 5] + [0] * 8
    assert "not exact tenths" not in str(even)
    tied = evaluation_of([0.9] * 25 + [0.2] * 75, [1] * 20 + [0] * 75 + [1] * 5)
    assert tied.lift[["rows", "actual", "found"]].to_numpy().tolist() == [[25, 0.8, 0.8], [75, 5 / 75, 1]]
    assert tied.decisions_at(tied.lift["threshold"].iloc[0]).sum() == 25
    assert "not exact tenths" in str(tied)


def test_a_saved_model_keeps_only_its_latest_choice():
    X, y = patients(300)
    rules = rc.RoughSetClassifier(cuts="equal-frequency").fit(X[:150], y[:150]).rules_
    result = rc.evaluate(rules, X[150:], y[150:])
    choice = result.threshold_for(sensitivity=0.8)
    twice = choice.apply(result.threshold_for(costs=(3, 1)).apply(rules))
    assert twice == choice.apply(rules)
    assert (twice.predict(X[150:]) == rules.positive).mean() == pytest.approx(twice.quality["threshold_flagged"])
